/* What every engine must do on every device: closed forms, any size, any axis, weights, and the
   same bits each time. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "lattice.h"
#include "sum/engine.h"
#include "sum/histogram/tune.h"

enum { POINTS = 61 };

static double sinc(double x) {
    return x == 0 ? 1 : sin(x) / x;
}

/* The Fourier engine's cost goes as the cube of this. */
static double top_q(void) {
    return engine_is("fourier") ? 3 : 25;
}

/* I = own + pairs * sinc(q r), from q = 0, on an even and an uneven axis. */
static void expect_one_distance(const double *xyz, size_t count, double own, double pairs,
                                double r) {
    for (int uneven = 0; uneven < 2; uneven++) {
        double q[POINTS];
        double truth[POINTS];
        for (int k = 0; k < POINTS; k++) {
            q[k] = top_q() * pow(k / (POINTS - 1.0), 1 + uneven);
            truth[k] = own + pairs * sinc(q[k] * r);
        }
        model_system system = system_of(xyz, count, q, POINTS);
        expect_pattern(&system, truth, 1e-4);
        expect_pattern(&system, truth, 1e-9);
        pool_release(&system.memory);
    }
}

static void one_atom_scatters_alone(void **state) {
    (void)state;
    expect_one_distance((double[]){1, 2, 3}, 1, 1, 0, 0);
}

static void dimer_follows_its_closed_form(void **state) {
    (void)state;
    expect_one_distance((double[]){0, 0, 0, 0, 0, 2}, 2, 2, 2, 2);
}

/* Threads that add into one output without a reduction would leave about 4 of the 16. */
static void tetrahedron_loses_no_term(void **state) {
    (void)state;
    expect_one_distance((double[]){1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1}, 4, 4, 12, sqrt(8));
}

static void coincident_atoms_are_pairs(void **state) {
    (void)state;
    enum { HALF = 300 };
    static double xyz[6 * HALF];
    expect_one_distance(xyz, 2, 4, 0, 0);
    for (int i = HALF; i < 2 * HALF; i++)
        xyz[3 * i + 1] = 1.5;
    expect_one_distance(xyz, 2 * (size_t)HALF, 2.0 * HALF * HALF, 2.0 * HALF * HALF, 1.5);
}

static void position_does_not_matter(void **state) {
    (void)state;
    expect_one_distance((double[]){0x1p30, -0x1p25, 7, 0x1p30 + 3, -0x1p25 + 4, 7}, 2, 2, 2, 5);
}

/* Every term by the definition, with nothing of the library. */
static const double *brute_force(model_system *system) {
    const sum_job *job = &system->job;
    const sum_points *points = &job->points;
    double *truth = must_take(&system->memory, job->q_count, sizeof *truth);
    sum_complex *f = must_take(&system->memory, points->count, sizeof *f);
    for (size_t k = 0; k < job->q_count; k++) {
        for (size_t i = 0; i < points->count; i++) {
            f[i] = (sum_complex){0, 0};
            for (int c = 0; c < points->channels; c++) {
                const size_t component =
                    (size_t)point_group(points, i) * (size_t)points->channels + (size_t)c;
                f[i].re +=
                    point_weight(points, i, c) * job->factor[component * job->q_count + k].re;
                f[i].im +=
                    point_weight(points, i, c) * job->factor[component * job->q_count + k].im;
            }
        }
        long double sum = job->self[k];
        for (size_t i = 0; i < points->count; i++) {
            for (size_t j = 0; j < i; j++) {
                const double *a = &points->xyz[3 * i];
                const double *b = &points->xyz[3 * j];
                bool excluded = false;
                for (size_t n = 0; n < points->excluded_count; n++)
                    excluded = excluded ||
                               (points->excluded[2 * n] == j && points->excluded[2 * n + 1] == i);
                const double r =
                    sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
                sum += excluded ? 0
                                : 2 * (f[i].re * f[j].re + f[i].im * f[j].im) * sinc(job->q[k] * r);
            }
        }
        truth[k] = (double)sum;
    }
    return truth;
}

/* Sizes about those of a warp, a block and a tile, where a last part could be dropped. */
static void every_size_is_whole(void **state) {
    (void)state;
    static const size_t sizes[] = {1,   2,   3,   4,   5,   7,   8,   9,   15,  16,
                                   17,  31,  32,  33,  63,  64,  65,  127, 128, 129,
                                   255, 256, 257, 385, 511, 513, 769, 1025};
    const double q[] = {0.01, 0.51, 1.01, 1.51, 2.01};
    model_system liquid =
        system_make(&(system_recipe){.shape = "liquid", .atoms = 1200, .q_max = 1, .q_count = 1});
    for (size_t n = 0; n < sizeof sizes / sizeof sizes[0]; n++) {
        model_system system = system_of(liquid.job.points.xyz, sizes[n], q, 5);
        const double *truth = brute_force(&system);
        expect_pattern(&system, truth, 1e-3);
        expect_pattern(&system, truth, 1e-8);
        pool_release(&system.memory);
    }
    pool_release(&liquid.memory);
}

/* Lengths about those of a thread's chunk, a panel and a run. */
static void every_length_of_axis_is_whole(void **state) {
    (void)state;
    static const size_t lengths[] = {1,  2,  3,   4,   5,   31,  33,   64,  65,
                                     66, 97, 119, 120, 121, 193, 1921, 4001};
    for (size_t n = 0; n < 2 * (sizeof lengths / sizeof lengths[0]); n++) {
        model_system system = system_make(&(system_recipe){.shape = "liquid",
                                                           .atoms = 20,
                                                           .q_max = top_q(),
                                                           .q_count = lengths[n / 2],
                                                           .uneven = n % 2});
        const double *truth = brute_force(&system);
        expect_pattern(&system, truth, 1e-4);
        expect_pattern(&system, truth, 1e-9);
        pool_release(&system.memory);
    }
}

static void axis_may_be_in_any_order_and_begin_near_zero(void **state) {
    (void)state;
    const double jumbled[] = {2.5, 0, 1e-300, 0.75, 2.5, 1e-9, 0.1, 1e-5};
    double nearly_from_zero[8];
    for (int k = 0; k < 8; k++)
        nearly_from_zero[k] = 1e-9 + 0.3 * k;
    model_system liquid =
        system_make(&(system_recipe){.shape = "liquid", .atoms = 90, .q_max = 1, .q_count = 1});
    for (int n = 0; n < 2; n++) {
        model_system system = system_of(liquid.job.points.xyz, liquid.job.points.count,
                                        n ? jumbled : nearly_from_zero, 8);
        expect_pattern(&system, brute_force(&system), 1e-9);
        pool_release(&system.memory);
    }
    pool_release(&liquid.memory);
}

static void forward_intensity_is_the_squared_sum_of_factors(void **state) {
    (void)state;
    model_system system = system_make(&(system_recipe){.shape = "liquid",
                                                       .atoms = 400,
                                                       .species = 4,
                                                       .contrast = true,
                                                       .q_max = 1e-7,
                                                       .q_count = 1});
    sum_complex sum = {0, 0};
    for (size_t i = 0; i < system.job.points.count; i++) {
        sum.re += system.job.factor[system.job.points.group[i]].re;
        sum.im += system.job.factor[system.job.points.group[i]].im;
    }
    expect_pattern(&system, (double[]){sum.re * sum.re + sum.im * sum.im}, 1e-9);
    pool_release(&system.memory);
}

static void channels_of_signed_weights_and_excluded_pairs(void **state) {
    (void)state;
    static const size_t excluded[] = {0, 1, 5, 200, 17, 18, 1, 2};
    for (int channels = 0; channels <= 3; channels++) {
        model_system system = system_make(&(system_recipe){.shape = "shared-sites",
                                                           .atoms = 330,
                                                           .species = 1 + channels % 2 * 2,
                                                           .contrast = true,
                                                           .channels = channels,
                                                           .q_max = top_q(),
                                                           .q_count = 7});
        system.job.points.excluded = excluded;
        system.job.points.excluded_count = 4;
        const double *truth = brute_force(&system);
        expect_pattern(&system, truth, 1e-4);
        expect_pattern(&system, truth, 1e-9);
        pool_release(&system.memory);
    }
}

/* The two channels of a point are at r = 0, and have more noise than all the other pairs. */
static void large_channels_are_counted_in_one_pass(void **state) {
    (void)state;
    if (!engine_is("histogram"))
        skip(); /* It alone counts. */
    const sum_options options = engine_options();
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        model_system system =
            system_make(&(system_recipe){.shape = "gold-thermal",
                                         .atoms = options.device == SUM_DEVICE_GPU ? 40000 : 9000,
                                         .channels = 2,
                                         .occupancy = is_signed ? 0 : 0.2,
                                         .q_max = 20,
                                         .q_count = 50});
        const double *truth = system_truth_by(&system, "histogram", options.device, 1e-8);
        sum_plan plan;
        sum_result result;
        assert_int_equal(system_run(&system, &options, &plan, &result, NULL), DEBYE_OK);
        assert_int_equal(result.passes, 1);
        assert_true(histogram_tuning_load(&plan.tuning).bins.rule.weighted);
        expect_near(system_error(&system, result.intensity, truth), 0, result.error_estimate);
        pool_release(&result.memory);
        pool_release(&system.memory);
    }
}

static void pair_sums_are_kept_apart_and_a_group_may_be_empty(void **state) {
    (void)state;
    const double q[] = {0.8};
    const sum_complex factor[] = {{1, 0}, {1, 0}, {1, 0}};
    model_system system = {.job = {.points = {.count = 3,
                                              .xyz = (double[]){0, 0, 0, 3, 0, 0, 0, 4, 0},
                                              .groups = 3,
                                              .group = (uint16_t[]){2, 0, 0},
                                              .channels = 1,
                                              .weight = (double[]){-2, 0.5, 0.5}},
                                   .q_count = 1,
                                   .q = q,
                                   .factor = factor,
                                   .self = (double[]){4.5}}};
    sum_options options = engine_options();
    options.tolerance = 1e-9;
    sum_result result = must_run(&system, &options);
    const double wanted[] = {2 * 0.25 * sinc(4), 0, 0, -sinc(2.4) - sinc(3.2), 0, 0};
    for (int pair = 0; pair < 6; pair++)
        expect_near(result.pairs[pair], wanted[pair], 1e-8);
    pool_release(&result.memory);
}

static void results_repeat_to_the_bit_on_any_number_of_threads(void **state) {
    (void)state;
    const size_t atoms = engine_is("histogram") ? 9000 : engine_is("reference") ? 200 : 1500;
    model_system system = system_make(&(system_recipe){
        .shape = "liquid", .atoms = atoms, .species = 2, .q_max = top_q(), .q_count = 70});
    sum_options options = engine_options();
    options.tolerance = 1e-3;
    options.threads = 1;
    sum_result first = must_run(&system, &options);
    for (options.threads = 2; options.threads < 8; options.threads += 3) {
        sum_result again = must_run(&system, &options);
        assert_memory_equal(first.pairs, again.pairs, 3 * system.job.q_count * sizeof(double));
        pool_release(&again.memory);
    }
    pool_release(&first.memory);
    pool_release(&system.memory);
}

static bool refuse(double fraction, void *calls) {
    (void)fraction;
    ++*(int *)calls;
    return false;
}

static void progress_can_stop_a_run(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "gold", .atoms = 100, .q_max = 2, .q_count = 9});
    int calls = 0;
    sum_options options = engine_options();
    options.progress = refuse;
    options.progress_context = &calls;
    sum_plan plan;
    sum_result result;
    debye_error error;
    assert_int_equal(system_run(&system, &options, &plan, &result, &error), DEBYE_STOPPED);
    assert_int_equal(calls, 1);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_atom_scatters_alone),
        cmocka_unit_test(dimer_follows_its_closed_form),
        cmocka_unit_test(tetrahedron_loses_no_term),
        cmocka_unit_test(coincident_atoms_are_pairs),
        cmocka_unit_test(position_does_not_matter),
        cmocka_unit_test(every_size_is_whole),
        cmocka_unit_test(every_length_of_axis_is_whole),
        cmocka_unit_test(axis_may_be_in_any_order_and_begin_near_zero),
        cmocka_unit_test(forward_intensity_is_the_squared_sum_of_factors),
        cmocka_unit_test(channels_of_signed_weights_and_excluded_pairs),
        cmocka_unit_test(large_channels_are_counted_in_one_pass),
        cmocka_unit_test(pair_sums_are_kept_apart_and_a_group_may_be_empty),
        cmocka_unit_test(results_repeat_to_the_bit_on_any_number_of_threads),
        cmocka_unit_test(progress_can_stop_a_run),
    };
    return run_over_engines(argc, argv, tests, sizeof tests / sizeof tests[0]);
}
