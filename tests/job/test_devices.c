/* A GPU that is missing, unusable or will not start. The linker puts the functions here in place
   of those of cu/gpu.h, so that no card is needed. */
#include "../cu/gpu.h"
#include "base/error.h"
#include "support.h"

enum { ATOMS = 2500, FRAMES = 3 };
static const double apart = 1.5;

static enum { MISSING, UNUSABLE, WILL_NOT_START } card;
static int described, started;
static char callers_context, our_context;
static void *current;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
debye_status __wrap_gpu_describe(int index, gpu_description *gpu, debye_error *error);
debye_status __wrap_gpu_start(gpu_description *gpu, debye_error *error);
bool __wrap_gpu_is_installed(void);
void *__wrap_gpu_current(void);
void __wrap_gpu_make_current(void *context);

debye_status __wrap_gpu_describe(int index, gpu_description *gpu, debye_error *error) {
    described++;
    if (card != WILL_NOT_START)
        return FAIL(error, DEBYE_FAILED, "the driver is too old");
    *gpu = (gpu_description){.index = index,
                             .name = "a test's card",
                             .memory = 80e9,
                             .multiprocessors = 132,
                             .shared_bytes = 227 * 1024,
                             .clock = 2e9,
                             .double_cost = 2};
    return DEBYE_OK;
}

debye_status __wrap_gpu_start(gpu_description *gpu, debye_error *error) {
    (void)gpu;
    started++;
    current = &our_context;
    return FAIL(error, DEBYE_FAILED, "the card is busy");
}

bool __wrap_gpu_is_installed(void) {
    return card != MISSING;
}

void *__wrap_gpu_current(void) {
    return current;
}

void __wrap_gpu_make_current(void *context) {
    current = context;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Frames of a straight chain, with just enough work to repay the start of a GPU. */
static debye_status run_frames(const char *settings) {
    text_buffer frame = {0};
    text_add(&frame, "%d\n\n", ATOMS);
    for (int k = 0; k < ATOMS; k++)
        text_add(&frame, "C 0 0 %g\n", k * apart);
    write_file("chain.xyz", repeated(text_string(&frame), FRAMES));
    text_release(&frame);
    described = started = 0;
    current = &callers_context;
    use_settings("structure.file=chain.xyz output.frames=mean radiation=unit q.min=1 q.max=9 "
                 "q.count=1000 compute.threads=1 compute.method=direct");
    use_settings(settings);
    return debye_run(job, &failure);
}

static void assert_ran_on_cpu(void) {
    double wanted = ATOMS;
    for (int steps = 1; steps < ATOMS; steps++)
        wanted += (ATOMS - steps) * (dimer_intensity(1, steps * apart) - 2);
    assert_near(debye_result(job, "intensity")->column[1][0], wanted, 1e-4 * wanted);
    assert_contains(debye_report(job), "\"device\": \"cpu\"");
}

static void assert_warned_once(const char *warning) {
    assert_contains(warnings(), warning);
    assert_null(strstr(strstr(warnings(), warning) + 1, warning));
}

TEST(a_machine_with_no_gpu_draws_no_warning) {
    card = MISSING;
    assert_ok(run_frames("compute.device=auto"));
    assert_true(described > 0);
    assert_null(strstr(warnings(), "using the CPU"));
    assert_ran_on_cpu();
}

TEST(an_unusable_gpu_is_passed_over_with_the_reason) {
    card = UNUSABLE;
    assert_ok(run_frames("compute.device=auto"));
    assert_warned_once("using the CPU, because the driver is too old");
    assert_ran_on_cpu();
    assert_ends(run_frames("compute.device=gpu"), DEBYE_FAILED, "the driver is too old");
}

TEST(a_gpu_that_does_not_start_is_tried_once_in_each_run) {
    card = WILL_NOT_START;
    assert_ok(run_frames("compute.device=auto"));
    assert_warned_once("using the CPU, because the card is busy");
    assert_ran_on_cpu();
    assert_int_equal(started, 1);
    assert_ptr_equal(current, &callers_context);

    assert_ends(run_frames("compute.device=gpu"), DEBYE_FAILED, "the card is busy");
    assert_int_equal(described, 0);
    assert_ptr_equal(current, &callers_context);
    assert_ok(run_frames("compute.device=auto"));
    assert_int_equal(started, 1);
}

TEST(a_crystal_is_summed_on_the_cpu_when_a_gpu_is_named) {
    use_settings("structure.file=" SOURCE_DIR "/examples/gold.cif periodic=crystalline "
                 "periodic.diameter=20 q.values=[2.7]");
    const double on_cpu = run_column(1)[0];
    use_settings("compute.device=gpu");
    card = UNUSABLE;
    assert_ends(debye_run(job, &failure), DEBYE_FAILED, "the driver is too old");
    card = WILL_NOT_START;
    assert_near(run_column(1)[0], on_cpu, 0);
    assert_contains(debye_report(job), "\"method\": \"crystal\"");
    assert_contains(debye_report(job), "\"device\": \"cpu\"");
}

int main(void) {
    /* With no GPU engines, the planner never looks for a card. */
    if (!strstr(debye_back_ends(), "CUDA"))
        return 77;
    const struct CMUnitTest tests[] = {CASE(a_machine_with_no_gpu_draws_no_warning),
                                       CASE(an_unusable_gpu_is_passed_over_with_the_reason),
                                       CASE(a_gpu_that_does_not_start_is_tried_once_in_each_run),
                                       CASE(a_crystal_is_summed_on_the_cpu_when_a_gpu_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
