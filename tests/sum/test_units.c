/* Work units: that they count in 64 bits, and add the same in any
   order. */
#include <string.h>

#include "gpu.h"
#include "harness.h"
#include "lattice.h"
#include "sum/distances/distances.h"
#include "sum/distances/transform.h"

/* An engine's pass, driven by hand. */
typedef struct {
    pool memory;
    hardware machine;
    task work;
    sum_tuning tuning;
    session pass;
    const engine *method;
} by_hand;

static void begin(by_hand *self, const model_system *system, double tolerance) {
    const sum_options options = engine_options();
    sum_plan plan;
    debye_error error;
    *self = (by_hand){0};
    assert_int_equal(hardware_describe(&options, &self->machine, &error), DEBYE_OK);
    if (options.device == SUM_DEVICE_GPU)
        assert_int_equal(hardware_find_gpu(&options, &self->machine, &error), DEBYE_OK);
    assert_int_equal(sum_make_plan(&system->job, &options, &plan, &error), DEBYE_OK);
    assert_int_equal(task_make(&system->job, 2, &self->memory, &self->work, &error), DEBYE_OK);
    self->work.target = tolerance;
    self->method = engine_at((size_t)plan.engine);
    session_open(&self->pass, &self->work, &self->machine, &self->tuning);
    assert_int_equal(self->method->start(&self->pass, &error), DEBYE_OK);
}

static void run_range(by_hand *self, uint64_t next, uint64_t end) {
    debye_error error;
    assert_int_equal(session_run(&self->pass, self->method, &(sum_options){0}, &next, end, &error),
                     DEBYE_OK);
    if (self->pass.gpu)
        assert_int_equal(gpu_collect(self->pass.gpu, &self->pass.total, &error), DEBYE_OK);
}

static void end(by_hand *self) {
    session_close(&self->pass);
    pool_release(&self->memory);
}

static void units_add_the_same_in_any_order(void **state) {
    (void)state;
    const size_t atoms = engine_is("histogram") ? 6000 : engine_is("reference") ? 150 : 1200;
    model_system system = system_make(&(system_recipe){
        .shape = "liquid", .atoms = atoms, .species = 2, .q_max = 3, .q_count = 70});
    by_hand whole;
    by_hand parts;
    begin(&whole, &system, 1e-3);
    begin(&parts, &system, 1e-3);
    const uint64_t units = whole.pass.units;
    run_range(&whole, 0, units);
    for (uint64_t part = 7; part-- > 0;)
        run_range(&parts, units * part / 7, units * (part + 1) / 7);
    assert_memory_equal(whole.pass.total.word, parts.pass.total.word,
                        whole.pass.total.count * sizeof(wide));
    end(&whole);
    end(&parts);
    pool_release(&system.memory);
}

/* 100,281 atoms have 5.03e9 pairs. The first q is all but zero, where I counts them. */
static void more_than_2_to_the_32_pairs(void **state) {
    (void)state;
    const sum_options options = engine_options();
    if (options.device == SUM_DEVICE_CPU &&
        (!engine_is("histogram") || strcmp(options.instructions, "AVX2") != 0))
        skip(); /* The others would take minutes. */
    model_system system =
        system_make(&(system_recipe){.shape = "gold", .atoms = 100000, .q_max = 4, .q_count = 40});
    ((double *)system.job.q)[0] = 1e-7;
    assert_true(pow((double)system.job.points.count, 2) / 2 > 0x1p32);
    expect_pattern(&system, system_lattice_truth(&system), 1e-4);
    pool_release(&system.memory);
}

/* A rounding that a whole window or a plane of a crystal shares shows at the first minima, where
   all the pairs of a unit are in step. The noise of counting does not depend on I, so it is held to
   the floor at every q, as if each were such a minimum. A third of the tolerance is three
   deviations. */
static void counted_pairs_share_no_rounding(void **state) {
    (void)state;
    const sum_options options = engine_options();
    if (!engine_is("histogram") ||
        (options.device == SUM_DEVICE_CPU && strcmp(options.instructions, "portable") == 0))
        skip(); /* Only counted pairs are in question, and they take seconds. */
    model_system system = system_make(
        &(system_recipe){.shape = "gold", .atoms = 150000, .q_max = 0.3, .q_count = 60});
    const double *truth = system_lattice_truth(&system);
    sum_result result = must_run(&system, &options);
    for (size_t k = 0; k < system.job.q_count; k++)
        expect_near(result.intensity[k], truth[k], options.tolerance / 3 * system.job.self[k]);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

/* A group of 2^24 + 1000 atoms in a line, then a few of a second group. The last units pair those
   few with each other, so they must give a pattern that is known without the rest. */
static void atoms_past_2_to_the_24_are_the_right_ones(void **state) {
    (void)state;
    enum { MANY = (1 << 24) + 1000, FEW = 600 };
    const sum_options options = engine_options();
    if (options.device == SUM_DEVICE_CPU || engine_is("fourier"))
        skip(); /* Tiling this many takes too long for a test on a small machine. */
    const double q[] = {0.5, 1, 1.5, 2};
    model_system few =
        system_make(&(system_recipe){.shape = "liquid", .atoms = FEW, .q_max = 2, .q_count = 4});
    const size_t count = MANY + few.job.points.count;
    double *xyz = must_take(&few.memory, 3 * count, sizeof *xyz);
    uint16_t *group = must_take(&few.memory, count, sizeof *group);
    for (size_t i = 0; i < MANY; i++)
        xyz[3 * i] = 1e-5 * (double)i;
    memcpy(&xyz[3 * (size_t)MANY], few.job.points.xyz, 3 * few.job.points.count * sizeof *xyz);
    for (size_t i = MANY; i < count; i++)
        group[i] = 1;
    const model_system all = {
        .job = {.points = {count, xyz, 2, group, .channels = 1}, .q_count = 4, .q = q}};

    by_hand hand;
    begin(&hand, &all, 1e-7);
    assert_true(engine_is("histogram") || hand.pass.units > UINT32_MAX / 2);
    /* However the few are cut into tiles, they have no more units than this. */
    run_range(&hand, hand.pass.units - 3 * (uint64_t)FEW, hand.pass.units);
    double room[3][3 * 4] = {{0}};
    debye_error error;
    if (hand.method->finish) {
        assert_int_equal(
            hand.method->finish(&hand.pass, &(engine_sums){room[0], room[1], room[2]}, &error),
            DEBYE_OK);
    } else {
        sum_distances distances;
        assert_int_equal(hand.method->distribute(&hand.pass, &few.memory, &distances, &error),
                         DEBYE_OK);
        assert_int_equal(transform(&hand.machine, &distances.binned, &(term_shape){0}, &hand.work,
                                   room[0], NULL, &error),
                         DEBYE_OK);
    }
    const double *truth = system_truth_by(&few, "reference", SUM_DEVICE_CPU, 1e-9);
    for (size_t k = 0; k < 4; k++)
        expect_near(few.job.self[k] + 2 * room[0][sum_pair_index(1, 1) * 4 + k], truth[k],
                    1e-5 * FEW);
    end(&hand);
    pool_release(&few.memory);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_add_the_same_in_any_order),
        cmocka_unit_test(more_than_2_to_the_32_pairs),
        cmocka_unit_test(counted_pairs_share_no_rounding),
        cmocka_unit_test(atoms_past_2_to_the_24_are_the_right_ones),
    };
    return run_over_engines(argc, argv, tests, sizeof tests / sizeof tests[0]);
}
