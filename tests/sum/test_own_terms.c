/* Points with their own variances, and with profiles. The argument is "cpu" or "gpu". */
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sum/engine.h"

static sum_device device = SUM_DEVICE_CPU;

static sum_options by(const char *method, double tolerance) {
    return (sum_options){.tolerance = tolerance, .method = method, .device = device};
}

/* Gives the plan, after holding the error to its estimate and that to the tolerance. */
static sum_plan expect_truth(const model_system *system, const double *truth, sum_options options) {
    sum_plan plan;
    sum_result result;
    debye_error error;
    if (system_run(system, &options, &plan, &result, &error) != DEBYE_OK)
        fail_msg("%s", error.message);
    const double found = system_error(system, result.intensity, truth);
    if (!(found <= result.error_estimate + 1e-13 && result.error_estimate <= options.tolerance))
        fail_msg("%s: error %g, estimate %g, tolerance %g", system->recipe.shape, found,
                 result.error_estimate, options.tolerance);
    pool_release(&result.memory);
    return plan;
}

static const double *reference_of(model_system *system) {
    return system_truth_by(system, "reference", SUM_DEVICE_CPU, 1e-9);
}

static void expect_broadened(model_system *system, double tightest) {
    static const char *const instructions[] = {"AVX-512", "AVX2", "portable"};
    const double *truth = reference_of(system);
    for (int n = 0; n < 3; n++) {
        sum_options options = by("histogram", n == 1 ? tightest : n == 2 ? 1e-2 : 1e-4);
        hardware machine;
        options.instructions = instructions[n];
        if (hardware_describe(&options, &machine, NULL) != DEBYE_OK)
            options.instructions = NULL;
        assert_true(engine_at((size_t)expect_truth(system, truth, options).engine)->needs);
    }
    pool_release(&system->memory);
}

/* 2 + 2 exp(-(0.01 + 0.03) q^2 / 2) sinc(q r), down to points that coincide. */
static void two_points_follow_the_formula(void **state) {
    (void)state;
    static const double q[] = {0, 1e-3, 0.4, 3, 11, 25}, own[] = {0.005, 0.015};
    static const double distances[] = {0, 1e-9, 0.03, 0.3, 2.5, 400};
    for (size_t n = 0; n < sizeof distances / sizeof *distances; n++) {
        const double xyz[] = {1, 2, 3, 1, 2, 3 + distances[n]};
        model_system system = system_of(xyz, 2, q, 6);
        system.job.variances = &(sum_variances){.own = own, .scale = 2};
        double truth[6];
        for (size_t k = 0; k < 6; k++) {
            const double phase = q[k] * (xyz[5] - xyz[2]);
            truth[k] = 2 + 2 * exp(-0.02 * q[k] * q[k]) * (phase > 0 ? sin(phase) / phase : 1);
        }
        (void)expect_truth(&system, truth, by("histogram", 1e-4));
        (void)expect_truth(&system, truth, by("histogram", 1e-8));
        (void)expect_truth(&system, truth, (sum_options){.tolerance = 1e-9, .method = "reference"});
        pool_release(&system.memory);
    }
}

static void clusters_meet_every_tolerance(void **state) {
    (void)state;
    const system_recipe recipes[] = {
        {.shape = "gold", .atoms = 700, .q_max = 25, .q_count = 25, .biso = 1.5},
        {.shape = "liquid",
         .atoms = 400,
         .q_max = 20,
         .q_count = 30,
         .biso = 80,
         .species = 3,
         .contrast = true,
         .occupancy = 0.2,
         .uneven = true},
        {.shape = "liquid", .atoms = 300, .q_max = 0.4, .q_count = 20, .biso = 30, .channels = 1}};
    for (size_t n = 0; n < sizeof recipes / sizeof *recipes; n++) {
        model_system system = system_make(&recipes[n]);
        expect_broadened(&system, 1e-9);
    }
}

/* Such axes go through the FFT, and the 15 pairs of species through it in two lots. */
static void many_species_on_a_long_axis(void **state) {
    (void)state;
    for (int n = 0; n < 3; n++) {
        model_system system = system_make(&(system_recipe){.shape = n ? "liquid" : "gold",
                                                           .atoms = 90,
                                                           .q_max = n == 2 ? 2 : 25,
                                                           .q_count = 1500,
                                                           .biso = n ? 40 : 1.5,
                                                           .species = 5,
                                                           .contrast = n == 1,
                                                           .uneven = n == 1});
        expect_broadened(&system, 1e-9);
    }
}

/* A rounding that many pairs share would show at the first minima of a large crystal, where the
 * terms cancel most. Here a core and a shell have few values of B, and of the weight. */
static void float_has_no_bias_in_a_large_crystal(void **state) {
    (void)state;
    static const double axes[] = {0.3, 25};
    for (size_t n = 0; device == SUM_DEVICE_GPU && n < 4; n++) {
        model_system system = system_make(&(system_recipe){.shape = n < 2 ? "gold" : "commensurate",
                                                           .atoms = 150000,
                                                           .q_max = axes[n % 2],
                                                           .q_count = 300,
                                                           .biso = 1,
                                                           .occupancy = 0.5});
        const sum_points *points = &system.job.points;
        for (size_t i = 0; i < points->count; i++) {
            const bool is_core =
                task_distance(&(task){.points = points}, i, points->count / 2) < 50;
            ((double *)points->weight)[i] = is_core ? 0.93 : 0.71;
            ((double *)system.job.variances->own)[i] = is_core ? 0.003 : 0.011;
        }
        if (n >= 2)
            system_add_widths(&system, 0, 0.5, 4, 0.01);
        (void)expect_truth(&system, system_truth_by(&system, "histogram", device, 1e-6),
                           by("histogram", 1e-4));
        pool_release(&system.memory);
    }
    if (device != SUM_DEVICE_GPU)
        skip();
}

/* The even density is taken off exactly, so at small q a bias of the terms would stand alone. */
static void float_has_no_bias_in_a_periodic_box(void **state) {
    (void)state;
    if (device != SUM_DEVICE_GPU)
        skip();
    for (size_t n = 0; n < 8; n++) {
        model_system system = system_make(&(system_recipe){.shape = n % 2 ? "gold" : "liquid",
                                                           .atoms = n < 4 ? 32000 : 500,
                                                           .q_max = n % 4 < 2 ? 20 : 2,
                                                           .q_count = 200,
                                                           .biso = 1,
                                                           .occupancy = 0.5,
                                                           .cutoff = n % 3 ? 75 : 25,
                                                           .sharp = n % 3 == 0});
        const sum_points *points = &system.job.points;
        for (size_t i = 0; i < points->count; i++) {
            ((double *)points->weight)[i] = i % 3 ? 0.93 : 0.71;
            ((double *)system.job.variances->own)[i] = i % 4 ? 0.003 : 0.011;
        }
        (void)expect_truth(&system, system_truth_by(&system, "histogram", device, 1e-7),
                           by("histogram", 1e-4));
        pool_release(&system.memory);
    }
}

/* A wide range of B at a tight tolerance has more levels than a small card's window holds. */
static void more_levels_than_a_window_holds(void **state) {
    (void)state;
    if (device != SUM_DEVICE_GPU)
        skip();
    model_system system = system_make(
        &(system_recipe){.shape = "liquid", .atoms = 300, .q_max = 30, .q_count = 12, .biso = 40});
    system_add_widths(&system, 0, 0, 6, 0.01);
    setenv("DEBYE_GPU_SHARED_KB", "48", 1);
    expect_broadened(&system, 1e-9);
    unsetenv("DEBYE_GPU_SHARED_KB");
}

/* One launch, for the sanitizers. */
static void three_tiles_in_small_windows(void **state) {
    (void)state;
    model_system system = system_make(
        &(system_recipe){.shape = "gold", .atoms = 530, .q_max = 20, .q_count = 8, .biso = 1});
    setenv("DEBYE_GPU_SHARED_KB", "48", 1);
    const sum_plan plan = expect_truth(&system, reference_of(&system), by("histogram", 1e-4));
    unsetenv("DEBYE_GPU_SHARED_KB");
    assert_true(engine_at((size_t)plan.engine)->needs);
    pool_release(&system.memory);
}

static const size_t first_pairs[] = {0, 1, 5, 2};

static void widths_and_excluded_pairs(void **state) {
    (void)state;
    static const double shapes[][3] = {{0, 6, 0}, {1.5, 1, 0.08}, {0, 0, 0.03}};
    for (size_t n = 0; n < 3; n++) {
        model_system system = system_make(&(system_recipe){.shape = "liquid",
                                                           .atoms = 300,
                                                           .q_max = 18,
                                                           .q_count = 20,
                                                           .biso = 3,
                                                           .species = 2,
                                                           .occupancy = 0.5});
        system_add_widths(&system, n == 1 ? 0.004 : 0, shapes[n][0], shapes[n][1], shapes[n][2]);
        system.job.points.excluded_count = 2;
        system.job.points.excluded = first_pairs;
        expect_broadened(&system, 1e-7);
    }
}

/* The GPU's kernel for own variances has no strain, so there the job goes by channels. */
static void a_strain_is_right_on_either_device(void **state) {
    (void)state;
    for (int n = 0; n < 2; n++) {
        model_system system = system_make(&(system_recipe){.shape = "gold-thermal",
                                                           .atoms = 108,
                                                           .q_max = 12,
                                                           .q_count = 12,
                                                           .biso = 2,
                                                           .cutoff = n ? 11 : 0});
        system_add_strain(&system, 0.02);
        const sum_plan plan = expect_truth(&system, reference_of(&system), by("histogram", 1e-6));
        assert_int_equal(engine_at((size_t)plan.engine)->needs != 0, device == SUM_DEVICE_CPU);
        pool_release(&system.memory);
    }
}

static void periodic_boxes_with_either_window(void **state) {
    (void)state;
    for (int n = 0; n < 3; n++) {
        model_system system = system_make(&(system_recipe){.shape = "gold-thermal",
                                                           .atoms = n ? 32 : 256,
                                                           .q_max = 12,
                                                           .q_count = 16,
                                                           .biso = 2,
                                                           .species = 2,
                                                           .contrast = true,
                                                           .cutoff = n ? 25 : 9,
                                                           .sharp = n == 1});
        if (n == 2)
            system_add_widths(&system, 0, 0, 3, 0.02);
        expect_broadened(&system, 1e-8);
    }
}

/* The reference takes off the density and the excluded pairs as the others do, and channels do not.
 */
static void interpolation_agrees_with_the_reference(void **state) {
    (void)state;
    for (int n = 0; n < 3; n++) {
        model_system system = system_make(&(system_recipe){.shape = "gold-thermal",
                                                           .atoms = 108,
                                                           .q_max = 6,
                                                           .q_count = 12,
                                                           .biso = 2,
                                                           .species = 2,
                                                           .contrast = true,
                                                           .occupancy = 0.5,
                                                           .cutoff = n ? 11 : 0});
        system.job.points.excluded_count = 2;
        system.job.points.excluded = first_pairs;
        if (n == 2)
            system_add_widths(&system, 0.002, 0, 2, 0);
        const double *truth = reference_of(&system);
        system.job.keeps_distances = n > 0;
        const sum_options options = by(n ? "histogram" : "direct", 1e-6);
        assert_false(engine_at((size_t)expect_truth(&system, truth, options).engine)->needs);
        pool_release(&system.memory);
    }
}

/* The truth is by channels, as the reference would take a minute. On a GPU, the last round has
   windows too small for two tiles. */
static void a_large_crystal_repeats_to_the_last_digit(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "gold",
                                     .atoms = device == SUM_DEVICE_GPU ? 12000 : 3000,
                                     .q_max = 10,
                                     .q_count = 200,
                                     .biso = 1});
    system.job.keeps_distances = true;
    const double *truth = system_truth_by(&system, "histogram", device, 1e-7);
    system.job.keeps_distances = false;
    sum_result results[3];
    for (int n = 0; n < 3; n++) {
        sum_options options = by("histogram", 1e-4);
        options.threads = n + 1;
        setenv("DEBYE_GPU_SHARED_KB", n == 2 ? "48" : "0", 1);
        results[n] = must_run(&system, &options);
        assert_true(system_error(&system, results[n].intensity, truth) <=
                    results[n].error_estimate + 1e-7);
        assert_memory_equal(results[n].intensity, results[0].intensity, 200 * sizeof(double));
    }
    unsetenv("DEBYE_GPU_SHARED_KB");
    for (int n = 0; n < 3; n++)
        pool_release(&results[n].memory);
    pool_release(&system.memory);
}

/* Atoms at random come as near as the kink of the widths, which would take very narrow bins. */
static void a_second_pass_with_widths_keeps_to_the_memory_planned(void **state) {
    (void)state;
    enum { ATOMS = 60 };
    static const double q[] = {1, 5, 10, 15, 20, 25};
    double xyz[3 * ATOMS];
    for (size_t n = 0; n < sizeof xyz / sizeof *xyz; n++)
        xyz[n] = 8 * scramble_real(n);
    model_system system = system_of(xyz, ATOMS, q, 6);
    system_add_widths(&system, 0.5, 0, 3, 0);
    const sum_options options = by("histogram", 1e-6);
    sum_plan first;
    assert_int_equal(sum_make_plan(&system.job, &options, &first, NULL), DEBYE_OK);
    const sum_plan last = expect_truth(&system, reference_of(&system), options);
    assert_true(engine_at((size_t)last.engine)->needs);
    assert_true(last.bytes <= first.bytes + 1e7);
    pool_release(&system.memory);
}

static void many_gaussians_add_up_to_their_plain_sum(void **state) {
    (void)state;
    enum { TERMS = 600, POINTS = 7 };
    static const double axes[][POINTS] = {{0, 1e-4, 0.3, 1, 4, 11, 25}, {0}, {900, 2, 0.01}};
    double weight[TERMS], rate[TERMS], found[2 * POINTS];
    uint16_t group[TERMS];
    for (uint64_t i = 0; i < TERMS; i++) {
        weight[i] = scramble_real(i) - 0.2;
        rate[i] = i % 50 ? pow(10, 12 * scramble_real(~i) - 8) : 0;
        group[i] = i % 3 == 0;
    }
    for (size_t n = 0; n < sizeof axes / sizeof *axes; n++) {
        const sum_gaussian_terms terms = {TERMS, 2, group, weight, rate};
        assert_int_equal(sum_many_gaussians(&terms, axes[n], POINTS, found, NULL), DEBYE_OK);
        for (int at = 0; at < 2 * POINTS; at++) {
            long double wanted = 0;
            for (int i = 0; i < TERMS; i++)
                if (group[i] == at / POINTS)
                    wanted += weight[i] * exp(-rate[i] * pow(axes[n][at % POINTS], 2));
            assert_true(fabsl(found[at] - wanted) < 1e-15 * TERMS);
        }
    }
}

static void profiles_give_the_intensity_of_the_pairs_of_groups(void **state) {
    (void)state;
    for (int n = 0; n < 3; n++) {
        model_system system = system_make(&(system_recipe){.shape = "gold-thermal",
                                                           .atoms = 108,
                                                           .q_max = 9,
                                                           .q_count = n ? 13 : 300,
                                                           .species = 40,
                                                           .contrast = true,
                                                           .occupancy = 0.3,
                                                           .cutoff = n ? 14 : 0,
                                                           .sharp = n == 2,
                                                           .uneven = n == 1});
        system.job.points.excluded_count = 2;
        system.job.points.excluded = first_pairs;
        const double *truth = reference_of(&system);
        system.job.intensity_only = true;
        assert_true(
            engine_at((size_t)expect_truth(&system, truth, by("direct", 1e-9)).engine)->needs);
        (void)expect_truth(&system, truth, by("reference", 1e-9));
        (void)expect_truth(&system, truth, by("histogram", 1e-5));
        pool_release(&system.memory);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_points_follow_the_formula),
        cmocka_unit_test(clusters_meet_every_tolerance),
        cmocka_unit_test(many_species_on_a_long_axis),
        cmocka_unit_test(float_has_no_bias_in_a_large_crystal),
        cmocka_unit_test(float_has_no_bias_in_a_periodic_box),
        cmocka_unit_test(more_levels_than_a_window_holds),
        cmocka_unit_test(three_tiles_in_small_windows),
        cmocka_unit_test(widths_and_excluded_pairs),
        cmocka_unit_test(a_strain_is_right_on_either_device),
        cmocka_unit_test(periodic_boxes_with_either_window),
        cmocka_unit_test(interpolation_agrees_with_the_reference),
        cmocka_unit_test(a_large_crystal_repeats_to_the_last_digit),
        cmocka_unit_test(a_second_pass_with_widths_keeps_to_the_memory_planned),
    };
    const struct CMUnitTest on_the_cpu[] = {
        cmocka_unit_test(many_gaussians_add_up_to_their_plain_sum),
        cmocka_unit_test(profiles_give_the_intensity_of_the_pairs_of_groups),
    };
    device = argc > 1 && strcmp(argv[1], "gpu") == 0 ? SUM_DEVICE_GPU : SUM_DEVICE_CPU;
    if (device == SUM_DEVICE_GPU && !have_gpu())
        return SKIPPED;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return device == SUM_DEVICE_GPU ? failed
                                    : failed + cmocka_run_group_tests(on_the_cpu, NULL, NULL);
}
