/* sum_gradient against the derivative of the definition, pair by pair, and its tables against its
   own sums over q. calc/test_gradient.c holds those to the reference engine, with every feature. */
#include <string.h>

#include "harness.h"
#include "sum/gradient.h"
#include "sum/hardware.h"

enum { KINDS = 3, MOST_Q = 8 };

typedef struct {
    size_t count;
    double *of[KINDS];
} derivatives;

static const double slopes[MOST_Q] = {0.7, -1.1, 0.4, 1.9, -0.6, 0, 1.3, -2.2};

static derivatives make_room(model_system *system) {
    const size_t count = system->job.points.count;
    double *room = POOL_ARRAY(&system->memory, double, 5 * count);
    assert_non_null(room);
    return (derivatives){count, {room, room + 3 * count, room + 4 * count}};
}

static derivatives gradient_by(model_system *system, sum_options options) {
    const derivatives found = make_room(system);
    debye_error error;
    if (sum_gradients(
            &(gradient_item){&system->job, slopes, {found.of[0], found.of[1], found.of[2]}}, 1,
            &options, &error) != DEBYE_OK)
        fail_msg("%s", error.message);
    return found;
}

static void add_pair(const sum_job *job, size_t i, size_t j, const derivatives *to) {
    const sum_points *points = &job->points;
    const double *p = &points->xyz[3 * i], *s = &points->xyz[3 * j];
    const double r = hypot(hypot(p[0] - s[0], p[1] - s[1]), p[2] - s[2]);
    const size_t ends[2] = {i, j};
    double value = 0, by_r = 0, by_variance = 0;
    for (size_t k = 0; k < job->q_count; k++) {
        const sum_complex f =
            job->factor[(points->group ? points->group[i] : 0) * job->q_count + k];
        const sum_complex g =
            job->factor[(points->group ? points->group[j] : 0) * job->q_count + k];
        const double q = job->q[k], sinc = sin(q * r) / (q * r);
        const double size = 2 * slopes[k] * (f.re * g.re + f.im * g.im);
        value += size * sinc;
        by_r += size * (cos(q * r) - sinc) / r;
        by_variance -= size * sinc * q * q / 2;
    }
    const double both = points->weight ? points->weight[i] * points->weight[j] : 1;
    for (size_t end = 0; end < 2; end++) {
        for (size_t k = 0; k < 3; k++)
            to->of[0][3 * ends[end] + k] += (end ? -1 : 1) * both * by_r * (p[k] - s[k]) / r;
        to->of[1][ends[end]] += value * (points->weight ? points->weight[ends[1 - end]] : 1);
        to->of[2][ends[end]] += both * by_variance;
    }
}

static derivatives by_definition(model_system *system) {
    const derivatives truth = make_room(system);
    for (size_t i = 0; i < truth.count; i++)
        for (size_t j = 0; j < i; j++)
            add_pair(&system->job, i, j, &truth);
    return truth;
}

static double norm_of(const derivatives *one, const derivatives *less, int kind) {
    double square = 0;
    for (size_t n = 0; n < one->count * (kind ? 1 : 3); n++)
        square += pow(one->of[kind][n] - (less ? less->of[kind][n] : 0), 2);
    return sqrt(square);
}

static void expect_within(model_system *system, const derivatives *truth, sum_options options) {
    const derivatives found = gradient_by(system, options);
    for (int kind = 0; kind < KINDS; kind++)
        expect_near(norm_of(&found, truth, kind) / norm_of(truth, NULL, kind), 0,
                    GRADIENT_TOLERANCES * options.tolerance);
}

static void expect_at_every_tolerance(model_system *system, const derivatives *truth) {
    static const double tolerances[] = {1e-2, 1e-6, 1e-9};
    for (size_t n = 0; n < 3; n++)
        expect_within(system, truth, (sum_options){.tolerance = tolerances[n]});
    for (size_t level = 0; level < hardware_best_instructions(); level++)
        expect_within(
            system, truth,
            (sum_options){.tolerance = 1e-9, .instructions = hardware_instructions(level)});
    pool_release(&system->memory);
}

static void clusters_have_the_derivative_of_the_definition(void **state) {
    (void)state;
    static const system_recipe recipes[] = {
        {.shape = "gold", .atoms = 900, .q_max = 25, .q_count = MOST_Q},
        {.shape = "rod", .atoms = 800, .q_max = 0.4, .q_count = 3},
        {.shape = "gold", .atoms = 100, .q_max = 1e-3, .q_count = 3},
        {.shape = "liquid",
         .atoms = 700,
         .q_max = 9,
         .q_count = MOST_Q,
         .species = 2,
         .channels = 1,
         .contrast = true,
         .uneven = true}};
    for (size_t n = 0; n < sizeof recipes / sizeof *recipes; n++) {
        model_system system = system_make(&recipes[n]);
        const derivatives truth = by_definition(&system);
        expect_at_every_tolerance(&system, &truth);
    }
}

static void an_atom_far_away_needs_no_long_table(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "liquid", .atoms = 200, .q_max = 20, .q_count = 5});
    ((double *)system.job.points.xyz)[0] = 1e9;
    const derivatives truth = by_definition(&system);
    expect_within(&system, &truth, (sum_options){.tolerance = 1e-9, .memory = 0x1p27});
    pool_release(&system.memory);
}

static void expect_as_reference(model_system *system) {
    const derivatives truth =
        gradient_by(system, (sum_options){.tolerance = 1e-9, .method = "reference"});
    expect_at_every_tolerance(system, &truth);
}

static void tables_and_samples_follow_windows_and_widths(void **state) {
    (void)state;
    const system_recipe liquid = {.shape = "liquid", .atoms = 400, .q_max = 12, .q_count = 4};
    for (int feature = 0; feature < 5; feature++) {
        system_recipe recipe = liquid;
        recipe.cutoff = feature < 2 ? 14 : 0;
        recipe.sharp = feature == 1;
        recipe.biso = feature >= 3 ? 4 : 0;
        recipe.atoms /= feature >= 3 ? 2 : 1;
        model_system system = system_make(&recipe);
        if (feature == 1 || feature == 2 || feature == 4)
            system_add_widths(&system, 0.02, 1, 4, 0.05);
        expect_as_reference(&system);
    }
}

/* One pair is too close for the samples, and one so close that the window's slope cancels. */
static void own_variances_follow_a_window_and_a_strain_down_to_close_pairs(void **state) {
    (void)state;
    for (int strained = 0; strained < 2; strained++) {
        model_system system = system_make(&(system_recipe){
            .shape = "liquid", .atoms = 61, .q_max = 12, .q_count = 4, .cutoff = 16, .biso = 4});
        double *xyz = (double *)system.job.points.xyz;
        for (int k = 0; k < 3; k++) {
            xyz[3 + k] = xyz[k] + 0.002;
            xyz[9 + k] = xyz[6 + k] + 0.02;
        }
        if (strained)
            system_add_strain(&system, 0.02);
        expect_as_reference(&system);
    }
}

/* Every site of fcc is a centre of symmetry. One atom is moved by so little that what is left of
   the forces is far below the error of the first table. */
static void terms_that_cancel_are_summed_again(void **state) {
    (void)state;
    model_system system = system_make(
        &(system_recipe){.shape = "gold", .atoms = 256, .q_max = 10, .q_count = 4, .cutoff = 15});
    ((double *)system.job.points.xyz)[0] += 1e-7;
    const derivatives truth =
        gradient_by(&system, (sum_options){.tolerance = 1e-9, .method = "reference"});
    expect_within(&system, &truth, (sum_options){.tolerance = 1e-5});
    pool_release(&system.memory);
}

/* U_a + U_b = 0.2 leaves 1e-21 of a term at q = 22, and the error must fall with it. */
static void terms_that_are_damped_to_nothing_keep_their_digits(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "liquid", .atoms = 100, .q_max = 22, .q_count = 1});
    const derivatives truth = by_definition(&system);
    for (size_t n = 0; n < 5 * truth.count; n++)
        truth.of[0][n] *= exp(-0.2 * 22 * 22 / 2);
    system_add_widths(&system, 0.1, 0, 0, 0);
    expect_within(&system, &truth, (sum_options){.tolerance = 1e-9, .method = "reference"});
    expect_at_every_tolerance(&system, &truth);
}

static void the_digits_do_not_depend_on_the_threads(void **state) {
    (void)state;
    for (int cutoff = 0; cutoff <= 12; cutoff += 12) {
        model_system system = system_make(&(system_recipe){.shape = "liquid",
                                                           .atoms = 2000,
                                                           .q_max = 10,
                                                           .q_count = MOST_Q,
                                                           .species = 2,
                                                           .cutoff = cutoff});
        const derivatives one = gradient_by(&system, (sum_options){1e-4, .threads = 1});
        const derivatives many = gradient_by(&system, (sum_options){1e-4, .threads = 3});
        assert_true(norm_of(&one, NULL, 0) > 0);
        assert_memory_equal(one.of[0], many.of[0], 5 * one.count * sizeof(double));
        pool_release(&system.memory);
    }
}

static bool stop(double fraction, void *context) {
    (void)fraction;
    (void)context;
    return false;
}

static void it_stops_when_asked_and_keeps_to_its_memory(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "gold", .atoms = 2000, .q_max = 25, .q_count = 4});
    const gradient_item item = {&system.job, slopes, {.position = make_room(&system).of[0]}};
    debye_error error;
    assert_int_equal(sum_gradients(&item, 1, &(sum_options){1e-4, .progress = stop}, &error),
                     DEBYE_STOPPED);
    assert_int_equal(sum_gradients(&item, 1, &(sum_options){1e-4, .memory = 1e5}, &error),
                     DEBYE_BAD_INPUT);
    assert_non_null(strstr(error.message, "compute.memory"));
    pool_release(&system.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clusters_have_the_derivative_of_the_definition),
        cmocka_unit_test(an_atom_far_away_needs_no_long_table),
        cmocka_unit_test(tables_and_samples_follow_windows_and_widths),
        cmocka_unit_test(own_variances_follow_a_window_and_a_strain_down_to_close_pairs),
        cmocka_unit_test(terms_that_cancel_are_summed_again),
        cmocka_unit_test(terms_that_are_damped_to_nothing_keep_their_digits),
        cmocka_unit_test(the_digits_do_not_depend_on_the_threads),
        cmocka_unit_test(it_stops_when_asked_and_keeps_to_its_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
