/* Periodic cells, on every engine that has them. */
#include <string.h>

#include "harness.h"
#include "lattice.h"
#include "sum/engine.h"

static bool has_sharp_cutoff(void) {
    return !engine_is("fourier");
}

/* The Fourier engine's cost goes as the cube of this. */
static double top_q(void) {
    return engine_is("fourier") ? 3 : 20;
}

static void expect_reference(model_system *system, double tolerance) {
    expect_pattern(system, system_truth_by(system, "reference", SUM_DEVICE_CPU, 1e-9), tolerance);
}

/* The definition itself: the images of one point, less the even density by Simpson's rule. */
static double simple_cubic(double a, double cutoff, bool windowed, double q) {
    enum { STEPS = 4000 };
    const int most = (int)(cutoff / a) + 1;
    const int side = 2 * most + 1;
    double sum = 1;
    for (int n = -STEPS; n < side * side * side; n++) {
        const int at[3] = {n % side - most, n / side % side - most, n / side / side - most};
        const double r = n < 0 ? -n * cutoff / STEPS : a * hypot(hypot(at[0], at[1]), at[2]);
        const double simpson = n == -STEPS ? 1 : n % 2 ? 4 : 2;
        const double weight = n < 0 ? -4 * M_PI * r * r / pow(a, 3) * simpson * cutoff / STEPS / 3
                                    : r < cutoff - 1e-6;
        const double x = 2 * M_PI * r / cutoff;
        if (r > 0)
            sum += weight * (q > 0 ? sin(q * r) / (q * r) : 1) *
                   (windowed ? (1 - r / cutoff) * sin(x) / x + (1 - cos(x)) / (M_PI * x) : 1);
    }
    return sum;
}

/* A shell of the lattice lies on the cutoff of 9, and is outside. */
static void a_simple_cubic_lattice_gives_the_definition(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    const double q[] = {0, 0.5, 1, 2 * M_PI / 3, 2.5};
    for (int windowed = !has_sharp_cutoff(); windowed < 2; windowed++) {
        for (int cutoff = 9; cutoff <= 10; cutoff++) {
            model_system system = system_of((double[]){0.3, -7, 100}, 1, q, 5);
            system.job.periodic = &(sum_periodic){{{3, 0, 0}, {0, 3, 0}, {0, 0, 3}},
                                                  cutoff,
                                                  windowed ? SUM_WINDOW_POSITIVE : SUM_WINDOW_NONE};
            sum_options options = engine_options();
            options.tolerance = 1e-6;
            sum_result result = must_run(&system, &options);
            for (size_t k = 0; k < 5; k++)
                expect_near(result.intensity[k], simple_cubic(3, cutoff, windowed, q[k]),
                            1e-6 * fmax(1, result.intensity[k]));
            pool_release(&result.memory);
            pool_release(&system.memory);
        }
    }
}

static void a_supercell_gives_its_cell(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    static const char *const shapes[] = {"gold", "triclinic", "rod", "sheet", "commensurate"};
    for (size_t n = 0; n < 10; n++) {
        model_system system = system_make(&(system_recipe){
            .shape = shapes[n / 2],
            .atoms = engine_is("histogram") ? 1500
                     : engine_is("fourier") ? 250
                                            : 40,
            .q_max = top_q(),
            .q_count = 24,
            .cutoff = (n % 4 < 2 ? 3 * 4.078 : 17.3) * (has_sharp_cutoff() ? 1 : 3),
            .sharp = n % 2 && has_sharp_cutoff()});
        expect_pattern(&system, system_lattice_truth(&system),
                       n % 3                ? 1e-4
                       : has_sharp_cutoff() ? 1e-7
                                            : 1e-5);
        pool_release(&system.memory);
    }
}

static void any_cutoff_with_any_weights(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    if (engine_is("reference"))
        skip(); /* It is the truth here. */
    static const struct {
        size_t atoms;
        double cutoff, tolerance;
        int species, channels;
    } cases[] = {{4, 40, 1e-8, 2, 0},   {32, 25, 1e-4, 1, 2}, {30, 23, 1e-9, 1, 2},
                 {100, 14, 1e-2, 3, 0}, {600, 3, 1e-5, 2, 1}, {900, 9, 1e-4, 1, 0},
                 {30, 0.5, 1e-4, 1, 0}};
    for (size_t n = 0; n < 2 * sizeof cases / sizeof *cases; n++) {
        /* The Fourier engine's modes go further the shorter the cutoff and the tolerance are. */
        if (engine_is("fourier") && (n % 2 || cases[n / 2].cutoff < 14 || cases[n / 2].atoms == 30))
            continue;
        model_system system = system_make(&(system_recipe){.shape = "triclinic-thermal",
                                                           .atoms = cases[n / 2].atoms,
                                                           .seed = n,
                                                           .species = cases[n / 2].species,
                                                           .channels = cases[n / 2].channels,
                                                           .contrast = true,
                                                           .q_max = top_q(),
                                                           .q_count = 12,
                                                           .uneven = n % 4 == 0,
                                                           .cutoff = cases[n / 2].cutoff,
                                                           .sharp = n % 2});
        ((double *)system.job.q)[0] = 0;
        expect_reference(&system, cases[n / 2].tolerance);
        pool_release(&system.memory);
    }
}

static void neither_the_choice_of_edges_nor_of_images_matters(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    model_system system = system_make(&(system_recipe){
        .shape = "liquid", .atoms = 100, .q_max = top_q(), .q_count = 12, .cutoff = 13});
    const double *truth = system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9);
    sum_periodic skew = *system.job.periodic;
    double *xyz = (double *)system.job.points.xyz;
    for (size_t k = 0; k < 3; k++) {
        skew.edge[1][k] += 17 * skew.edge[0][k];
        skew.edge[2][k] = 5 * skew.edge[1][k] - skew.edge[2][k];
        for (size_t i = 0; i < system.job.points.count; i++)
            xyz[3 * i + k] += ((double)(i % 7) - 3) * skew.edge[i % 3][k];
    }
    system.job.periodic = &skew;
    expect_pattern(&system, truth, engine_is("fourier") ? 1e-4 : 1e-6);
    pool_release(&system.memory);
}

/* Two alternatives on either side of a face are no pair, and their further images are. */
static void an_excluded_pair_loses_its_nearest_image(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    const double q[] = {1, 2, 3};
    model_system system = system_of((double[]){0.25, 1, 1, 5.75, 1, 1}, 2, q, 3);
    system.job.periodic =
        &(sum_periodic){{{6, 0, 0}, {0, 6, 0}, {0, 0, 6}}, 15, SUM_WINDOW_POSITIVE};
    double *truth = (double *)system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9);
    const double x = 2 * M_PI * 0.5 / 15;
    for (size_t k = 0; k < 3; k++)
        truth[k] -= 2 * sin(q[k] / 2) / (q[k] / 2) *
                    ((1 - 0.5 / 15) * sin(x) / x + (1 - cos(x)) / (M_PI * x));
    system.job.points.excluded_count = 1;
    system.job.points.excluded = (size_t[]){0, 1};
    expect_pattern(&system, truth, 1e-5);
    pool_release(&system.memory);
}

/* Enough atoms for the histogram to count its pairs in float. A shell of 24 neighbours lies 2e-6
   inside the cutoff's margin or outside it, and one pair in a thousand on the wrong side would
   show.
 */
static void counted_pairs_are_cut_off_exactly(void **state) {
    (void)state;
    if (!engine_is("histogram"))
        skip();
    for (int n = 0; n < 3; n++) {
        model_system system =
            system_make(&(system_recipe){.shape = n == 1 ? "gold-turned" : "gold",
                                         .atoms = 30000,
                                         .q_max = 10,
                                         .q_count = 50,
                                         .cutoff = 4.078 * sqrt(19.5) + (n ? 3e-6 : -1e-6),
                                         .sharp = n < 2});
        ((double *)system.job.q)[0] = 0;
        expect_pattern(&system, system_lattice_truth(&system), 1e-4);
        pool_release(&system.memory);
    }
}

static void a_drop_in_an_empty_box_is_a_particle_less_the_mean_density(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC | FEATURE_SHARP_CUTOFF);
    model_system system = system_make(&(system_recipe){
        .shape = "gold", .atoms = engine_is("reference") ? 200 : 8000, .q_max = 10, .q_count = 30});
    double *truth = (double *)system_lattice_truth(&system);
    for (size_t k = 0; k < system.job.q_count; k++) {
        const double x = 80 * system.job.q[k];
        truth[k] -= pow((double)system.job.points.count, 2) / pow(200, 3) * 4 * M_PI *
                    (sin(x) - x * cos(x)) / pow(system.job.q[k], 3);
    }
    system.job.periodic =
        &(sum_periodic){{{200, 0, 0}, {0, 200, 0}, {0, 0, 200}}, 80, SUM_WINDOW_NONE};
    expect_pattern(&system, truth, 1e-4);
    pool_release(&system.memory);
}

/* Small enough for a sanitizer: counted pairs with some in doubt and measured ones, or blocks in
   float beside the central one. */
static void every_path_is_taken_by_a_small_box(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    if (engine_is("reference"))
        skip();
    model_system system =
        system_make(&(system_recipe){.shape = "gold",
                                     .atoms = 4000,
                                     .q_max = 5,
                                     .q_count = 20,
                                     .cutoff = (has_sharp_cutoff() ? 3 : 10) * 4.078,
                                     .sharp = has_sharp_cutoff()});
    expect_pattern(&system, system_lattice_truth(&system), 1e-2);
    pool_release(&system.memory);
}

static void threads_change_no_digit(void **state) {
    (void)state;
    if (!engine_is("histogram"))
        skip();
    model_system system = system_make(&(system_recipe){
        .shape = "liquid", .atoms = 60000, .species = 2, .q_max = 8, .q_count = 30, .cutoff = 12});
    sum_options options = engine_options();
    options.threads = 1;
    sum_result one = must_run(&system, &options);
    options.threads = 3;
    sum_result three = must_run(&system, &options);
    assert_memory_equal(one.intensity, three.intensity, 30 * sizeof(double));
    pool_release(&one.memory);
    pool_release(&three.memory);
    pool_release(&system.memory);
}

static void validation_takes_a_subset_of_a_box(void **state) {
    (void)state;
    require_features(FEATURE_PERIODIC);
    if (engine_is("reference"))
        skip();
    model_system system = system_make(&(system_recipe){
        .shape = "liquid", .atoms = 4000, .q_max = 3, .q_count = 100, .cutoff = 30});
    const sum_options options = engine_options();
    sum_plan plan;
    sum_result result;
    sum_validation found;
    assert_int_equal(system_run(&system, &options, &plan, &result, NULL), DEBYE_OK);
    assert_int_equal(sum_validate(&system.job, &options, &plan, &result, 0.05, &found, NULL),
                     DEBYE_OK);
    assert_true(found.points > 100 && found.points < system.job.points.count);
    assert_true(found.error > 0 && found.error < options.tolerance);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

static void what_an_engine_lacks_is_refused_by_name(void **state) {
    (void)state;
    if (has_sharp_cutoff() && !engine_is("direct"))
        skip();
    model_system system = system_make(&(system_recipe){
        .shape = "gold", .atoms = 4, .q_max = 3, .q_count = 9, .cutoff = 9, .sharp = true});
    const sum_options options = engine_options();
    sum_plan plan;
    debye_error error;
    assert_int_equal(sum_make_plan(&system.job, &options, &plan, &error), DEBYE_BAD_INPUT);
    assert_non_null(strstr(error.message, engine_is("direct") ? "periodic cell" : "sharp cutoff"));
    assert_non_null(strstr(error.message, "\"histogram\""));
    pool_release(&system.memory);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_simple_cubic_lattice_gives_the_definition),
        cmocka_unit_test(a_supercell_gives_its_cell),
        cmocka_unit_test(any_cutoff_with_any_weights),
        cmocka_unit_test(neither_the_choice_of_edges_nor_of_images_matters),
        cmocka_unit_test(an_excluded_pair_loses_its_nearest_image),
        cmocka_unit_test(counted_pairs_are_cut_off_exactly),
        cmocka_unit_test(a_drop_in_an_empty_box_is_a_particle_less_the_mean_density),
        cmocka_unit_test(every_path_is_taken_by_a_small_box),
        cmocka_unit_test(threads_change_no_digit),
        cmocka_unit_test(validation_takes_a_subset_of_a_box),
        cmocka_unit_test(what_an_engine_lacks_is_refused_by_name),
    };
    return run_over_engines(argc, argv, tests, sizeof tests / sizeof tests[0]);
}
