/* What an engine that has the distances can do: widths that depend on r, shells, and sums from
   distances that were kept or added. */
#include <string.h>

#include <string.h>

#include "harness.h"
#include "lattice.h"
#include "sum/engine.h"

static void a_dimer_has_the_width_of_the_formula(void **state) {
    (void)state;
    require_features(FEATURE_WIDTHS);
    const double q[] = {0, 3, 11, 25};
    /* At r = 0 and r = 1.5 the share is 0; the onset is near 2.3. */
    static const double distances[] = {0, 1.5, 2.31, 2.5, 40, 3000};
    for (size_t n = 0; n < sizeof distances / sizeof *distances; n++) {
        const double r = distances[n];
        model_system system = system_of((double[]){0, 0, 0, 0, r, 0}, 2, q, 4);
        system_add_widths(&system, 0.01, 1, 3, 0.02);
        const double share = r > 0 ? fmax(0, 1 - 1 / r - 3 / (r * r) + pow(0.02 * r, 2)) : 0;
        double truth[4];
        for (size_t k = 0; k < 4; k++)
            truth[k] = 2 + 2 * exp(-0.02 * share * q[k] * q[k] / 2) *
                               (q[k] * r > 0 ? sin(q[k] * r) / (q[k] * r) : 1);
        expect_pattern(&system, truth, 1e-8);
        pool_release(&system.memory);
    }
}

/* A melt has pairs at every distance, the kink's too. */
static void widths_meet_every_tolerance(void **state) {
    (void)state;
    require_features(FEATURE_WIDTHS | FEATURE_DISTANCES);
    static const struct {
        double variance, delta1, delta2, qbroad, tolerance, cutoff;
        int channels;
    } cases[] = {{0.005, 0, 3, 0, 1e-4, 0, 0},    {0.005, 1.2, 0, 0.03, 1e-9, 0, 0},
                 {0.6, 0, 4, 0, 1e-6, 0, 0},      {0.01, 0, 0, 0.5, 1e-7, 0, 2},
                 {0.01, 0.02, 0, 0, 1e-5, 0, 2},  {0.008, 0.5, 2, 0.02, 1e-6, 9, 1},
                 {0.008, 0, 0, 0.02, 1e-4, 9, 2}, {0, 1, 1, 0.1, 1e-4, 0, 0}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        model_system system = system_make(&(system_recipe){.shape = "liquid",
                                                           .atoms = 150,
                                                           .seed = n,
                                                           .species = 2,
                                                           .channels = cases[n].channels,
                                                           .q_max = 25,
                                                           .q_count = 20,
                                                           .cutoff = cases[n].cutoff,
                                                           .sharp = n % 2});
        system.job.points.excluded_count = 2;
        system.job.points.excluded = (size_t[]){0, 1, 5, 17};
        system_add_widths(&system, cases[n].variance, cases[n].delta1, cases[n].delta2,
                          cases[n].qbroad);
        expect_pattern(&system, system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9),
                       cases[n].tolerance);
        pool_release(&system.memory);
    }
}

/* The last q makes the bins a hundredth of a width, and the rod is hundreds of widths long. */
static void widths_of_many_bins_match_the_formula(void **state) {
    (void)state;
    require_features(FEATURE_WIDTHS);
    enum { POINTS = 40, AXIS = 9 };
    const double q[AXIS] = {1e-3, 0.03, 0.1, 0.4, 1, 2, 4, 7, 120};
    double xyz[3 * POINTS] = {0};
    for (size_t i = 0; i < POINTS; i++)
        xyz[3 * i] = 0.3 * (double)(i * i);
    for (int n = 0; n < 2; n++) {
        const double qbroad = 0.02 * n;
        model_system system = system_of(xyz, POINTS, q, AXIS);
        system_add_widths(&system, 0.7, 0, 0, qbroad);
        double truth[AXIS];
        for (size_t k = 0; k < AXIS; k++) {
            truth[k] = POINTS;
            for (size_t i = 0; i < POINTS; i++) {
                for (size_t j = 0; j < i; j++) {
                    const double r = xyz[3 * i] - xyz[3 * j];
                    truth[k] += 2 * exp(-0.7 * (1 + pow(qbroad * r, 2)) * q[k] * q[k]) *
                                sin(q[k] * r) / (q[k] * r);
                }
            }
        }
        expect_pattern(&system, truth, 1e-9);
        pool_release(&system.memory);
    }
}

/* The largest is counted, and the others are measured. */
static void a_strain_meets_the_tolerance(void **state) {
    (void)state;
    require_features(FEATURE_STRAIN | FEATURE_DISTANCES);
    for (int n = 0; n < 4; n++) {
        model_system system = system_make(&(system_recipe){.shape = n ? "liquid" : "gold",
                                                           .atoms = n ? 100 : 5000,
                                                           .q_max = 20,
                                                           .q_count = 20,
                                                           .cutoff = n > 1 ? 9 : 0,
                                                           .sharp = n == 3});
        system_add_strain(&system, n ? 0.04 : 0.003);
        expect_pattern(
            &system, system_truth_by(&system, n ? "reference" : "histogram", SUM_DEVICE_CPU, 1e-9),
            n ? 1e-7 : 1e-4);
        pool_release(&system.memory);
    }
}

/* The nearest neighbours are 0.001 past the onset, well within the dither of a counted pair. */
static void counted_pairs_take_widths_too(void **state) {
    (void)state;
    require_features(FEATURE_WIDTHS | FEATURE_DISTANCES);
    model_system system =
        system_make(&(system_recipe){.shape = "gold", .atoms = 8000, .q_max = 25, .q_count = 200});
    system_add_widths(&system, 0.01, 0, pow(4.078 / sqrt(2) - 1e-3, 2), 0);
    expect_pattern(&system, system_truth_by(&system, "histogram", SUM_DEVICE_CPU, 1e-8), 1e-4);
    pool_release(&system.memory);
}

static sum_result count_shells(model_system *system, sum_shells shells,
                               const sum_options *options) {
    system->job.shells = shells;
    return must_run(system, options);
}

/* In a simple cubic lattice of side 3 there are 6, 12, 8, 6 and 24 neighbours at 3 sqrt(n). The
   first are on the edge between two shells. */
static void shells_count_the_neighbours_of_a_lattice(void **state) {
    (void)state;
    require_features(FEATURE_SHELLS);
    model_system system = system_of((double[]){1, 2, 3}, 1, NULL, 0);
    system.job.periodic = &(sum_periodic){.edge = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}};
    const sum_options options = engine_options();
    sum_result result = count_shells(&system, (sum_shells){18, 0, 0.4}, &options);
    const double wanted[18] = {[8] = 6, [11] = 12, [13] = 8, [15] = 6, [17] = 24};
    for (size_t k = 0; k < 18; k++)
        expect_near(result.pairs[k], wanted[k], 0);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

static void shells_are_those_of_the_reference(void **state) {
    (void)state;
    require_features(FEATURE_SHELLS | FEATURE_DISTANCES);
    static const struct {
        const char *shape;
        size_t atoms;
        sum_shells shells;
        bool periodic;
    } cases[] = {
        {"liquid", 1500, {500, 0, 0.01}, false},      {"liquid", 400, {300, 1.234, 0.37}, false},
        {"two-clusters", 300, {50, 0, 0.5}, false},   {"shared-sites", 300, {9, 0, 5}, false},
        {"triclinic", 300, {900, 2.005, 0.01}, true}, {"dilute", 300, {9000, 0, 0.05}, false},
        {"one-point", 300, {3, 0, 0.01}, false}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        model_system system = system_make(&(system_recipe){.shape = cases[n].shape,
                                                           .atoms = cases[n].atoms,
                                                           .species = 2,
                                                           .channels = (int)(n % 3),
                                                           .cutoff = cases[n].periodic});
        system.job.points.excluded_count = 2;
        system.job.points.excluded = (size_t[]){0, 1, 5, 17};
        const sum_options options = engine_options();
        sum_plan plan;
        sum_result result;
        sum_validation found;
        system.job.shells = cases[n].shells;
        assert_int_equal(system_run(&system, &options, &plan, &result, NULL), DEBYE_OK);
        assert_int_equal(sum_validate(&system.job, &options, &plan, &result, 100, &found, NULL),
                         DEBYE_OK);
        assert_int_equal(found.points, system.job.points.count);
        expect_near(found.error, 0, 1e-10);
        pool_release(&result.memory);
        pool_release(&system.memory);
    }
}

/* Many shells of this crystal lie on the edge between two bins, where float cannot decide. */
static void shells_of_a_large_crystal_are_exact(void **state) {
    (void)state;
    require_features(FEATURE_SHELLS | FEATURE_DISTANCES);
    enum { SIDE = 21, POINTS = SIDE * SIDE * SIDE, COUNT = 2500 };
    static double xyz[POINTS][3], wanted[COUNT];
    const sum_shells shells = {COUNT, 0.01, 0.02};
    memset(wanted, 0, sizeof wanted);
    for (int n = 0; n < POINTS; n++) {
        const int along[] = {n % SIDE, n / SIDE % SIDE, n / SIDE / SIDE};
        double pairs = n > 0, square = 0;
        for (int k = 0; k < 3; k++) {
            xyz[n][k] = 1000 + 3 * along[k];
            pairs *= (along[k] ? 2 : 1) * (SIDE - along[k]);
            square += along[k] * along[k];
        }
        const size_t bin = (size_t)(150 * sqrt(square) + 1e-7);
        if (bin < COUNT)
            wanted[bin] += pairs;
    }
    model_system system = system_of(*xyz, POINTS, NULL, 0);
    const sum_options options = engine_options();
    sum_result result = count_shells(&system, shells, &options);
    for (size_t k = 0; k < COUNT; k++)
        expect_near(result.pairs[k], wanted[k], 0);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

static double expect_from(const sum_distances *distances, const model_system *system,
                          const double *truth, double tolerance) {
    const sum_options options = engine_options();
    sum_result result;
    assert_int_equal(sum_from_distances(distances, &system->job, &options, &result, NULL),
                     DEBYE_OK);
    const double error = system_error(system, result.intensity, truth);
    if (!(error <= result.error_estimate + 1e-11 && result.error_estimate <= tolerance))
        fail_msg("error %g, estimated %g", error, result.error_estimate);
    pool_release(&result.memory);
    return error;
}

static void kept_distances_serve_another_axis_and_other_widths(void **state) {
    (void)state;
    require_features(FEATURE_DISTANCES);
    system_recipe recipe = {
        .shape = "gold-thermal", .atoms = 200, .species = 2, .q_max = 20, .q_count = 2};
    for (int periodic = 0; periodic < 2; periodic++) {
        recipe.cutoff = 11 * periodic;
        recipe.q_max = 20;
        recipe.q_count = 2;
        model_system first = system_make(&recipe);
        first.job.keeps_distances = true;
        sum_options options = engine_options();
        options.tolerance = 1e-6;
        sum_result kept = must_run(&first, &options);
        recipe.q_max = 19;
        recipe.q_count = 30;
        model_system other = system_make(&recipe);
        system_add_widths(&other, 0.005, 0, 2, 0.01);
        expect_from(kept.distances, &other,
                    system_truth_by(&other, "reference", SUM_DEVICE_CPU, 1e-9), 1e-5);
        ((double *)other.job.q)[3] = 20.1;
        sum_result beyond;
        assert_int_equal(sum_from_distances(kept.distances, &other.job, &options, &beyond, NULL),
                         DEBYE_OK);
        assert_true(isinf(beyond.error_estimate));
        pool_release(&beyond.memory);
        pool_release(&kept.memory);
        pool_release(&first.memory);
        pool_release(&other.memory);
    }
}

/* The parts differ in size and in their bins, and one has a gap in its distances. */
static void a_mixture_gives_the_mean(void **state) {
    (void)state;
    require_features(FEATURE_DISTANCES);
    enum { Q_COUNT = 25 };
    static const char *const shapes[] = {"one-point", "gold", "gold", "two-clusters", "rod"};
    sum_mixture mixture = {0};
    double truth[Q_COUNT] = {0};
    double self[Q_COUNT] = {0};
    model_system system = {0};
    for (size_t n = 0; n < 5; n++) {
        pool_release(&system.memory);
        system = system_make(&(system_recipe){.shape = shapes[n],
                                              .atoms = 1 + 60 * n,
                                              .species = 2,
                                              .q_max = 12,
                                              .q_count = Q_COUNT});
        const double *own = system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9);
        const double weight = 0.1 * (double)(n + 1);
        for (size_t k = 0; k < Q_COUNT; k++) {
            truth[k] += weight * own[k];
            self[k] += weight * system.job.self[k];
        }
        system.job.keeps_distances = true;
        sum_options options = engine_options();
        options.tolerance = n % 2 ? 1e-6 : 1e-8;
        sum_result part = must_run(&system, &options);
        assert_int_equal(sum_mix(&mixture, part.distances, weight, NULL), DEBYE_OK);
        pool_release(&part.memory);
    }
    system.job.self = self;
    expect_from(mixture.distances, &system, truth, 2e-6);
    pool_release(&mixture.memory);
    pool_release(&system.memory);
}

static void a_series_of_sincs_is_summed_on_any_axis(void **state) {
    (void)state;
    require_features(FEATURE_DISTANCES);
    enum { COUNT = 3, POINTS = 41 };
    const double x[COUNT] = {0, 0.7, 24.3};
    const double amplitude[2 * COUNT] = {1, -2, 3, 0, 0.5, 4};
    const sum_options options = engine_options();
    for (int even = 0; even < 2; even++) {
        double y[POINTS];
        double sums[2 * POINTS];
        for (int k = 0; k < POINTS; k++)
            y[k] = even ? 0.37 * k : k * k % 13;
        assert_int_equal(
            sum_series_at(&(sum_series){COUNT, 2, x, amplitude}, y, POINTS, &options, sums, NULL),
            DEBYE_OK);
        for (int k = 0; k < 2 * POINTS; k++) {
            double wanted = 0;
            for (int n = 0; n < COUNT; n++) {
                const double phase = x[n] * y[k % POINTS];
                wanted += amplitude[k / POINTS * COUNT + n] * (phase > 0 ? sin(phase) / phase : 1);
            }
            expect_near(sums[k], wanted, 1e-13);
        }
    }
}

/* Some of the points are 0, and some stand on nodes of the grid. */
static void many_uneven_points_of_a_series_are_as_exact_as_a_few(void **state) {
    (void)state;
    require_features(FEATURE_DISTANCES);
    enum { COUNT = 400, POINTS = 600 };
    double x[COUNT], amplitude[COUNT], y[POINTS], sums[POINTS];
    for (int n = 0; n < COUNT; n++) {
        x[n] = n == 0 ? 25.5 : fmod(7.31 * n, 25.5);
        amplitude[n] = n == 0 ? 50 : cos(n * n);
    }
    const sum_options options = engine_options();
    for (int start = 0; start <= 30; start += 30) {
        for (int k = 0; k < POINTS; k++)
            y[k] = start + (k % 2 ? fmod(0.7713 * k, 9) : k / 128.0);
        assert_int_equal(
            sum_series_at(&(sum_series){COUNT, 1, x, amplitude}, y, POINTS, &options, sums, NULL),
            DEBYE_OK);
        for (int k = 0; k < POINTS; k++) {
            double wanted = 0;
            for (int n = 0; n < COUNT; n++)
                wanted += amplitude[n] * (x[n] * y[k] > 0 ? sin(x[n] * y[k]) / (x[n] * y[k]) : 1);
            expect_near(sums[k], wanted, 1e-12);
        }
    }
}

/* These are so short that only a plan which is reused goes through the FFT. */
static void a_reused_plan_gives_the_sums_of_a_single_series(void **state) {
    (void)state;
    require_features(FEATURE_DISTANCES);
    enum { MOST = 250 };
    const sum_options options = engine_options();
    double x[MOST], amplitude[MOST], y[MOST], single[MOST], reused[MOST];
    for (size_t count = 1; count <= MOST; count += 1 + count / 3) {
        for (size_t n = 0; n < count; n++) {
            x[n] = fmod(7.31 * (double)n, 25.5);
            amplitude[n] = cos((double)(n * n));
        }
        for (size_t points = 1; points <= MOST; points += 1 + points / 2) {
            for (size_t k = 0; k < points; k++)
                y[k] = count % 2 ? 0.02 * (double)k : fmod(0.7713 * (double)k, 3);
            pool memory = {0};
            const sum_series_plan *plan = NULL;
            assert_int_equal(
                sum_plan_series(x, count, y, points, true, &options, &memory, &plan, NULL),
                DEBYE_OK);
            assert_int_equal(sum_planned_series(plan, amplitude, 1, &options, reused, NULL),
                             DEBYE_OK);
            assert_int_equal(sum_series_at(&(sum_series){count, 1, x, amplitude}, y, points,
                                           &options, single, NULL),
                             DEBYE_OK);
            for (size_t k = 0; k < points; k++)
                expect_near(reused[k], single[k], 1e-12);
            pool_release(&memory);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dimer_has_the_width_of_the_formula),
        cmocka_unit_test(widths_meet_every_tolerance),
        cmocka_unit_test(widths_of_many_bins_match_the_formula),
        cmocka_unit_test(a_strain_meets_the_tolerance),
        cmocka_unit_test(counted_pairs_take_widths_too),
        cmocka_unit_test(shells_count_the_neighbours_of_a_lattice),
        cmocka_unit_test(shells_are_those_of_the_reference),
        cmocka_unit_test(shells_of_a_large_crystal_are_exact),
        cmocka_unit_test(kept_distances_serve_another_axis_and_other_widths),
        cmocka_unit_test(a_mixture_gives_the_mean),
        cmocka_unit_test(a_series_of_sincs_is_summed_on_any_axis),
        cmocka_unit_test(many_uneven_points_of_a_series_are_as_exact_as_a_few),
        cmocka_unit_test(a_reused_plan_gives_the_sums_of_a_single_series),
    };
    return run_over_engines(argc, argv, tests, sizeof tests / sizeof tests[0]);
}
