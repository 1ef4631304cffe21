/* A GPU's batches against the CPU in double: the values and the gradients of every shape, with each
   feature in turn.

       test_batch [ATOMS [EVERY]]

   takes every EVERY-th system, and prints the worst error over what is allowed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sum/gradient.h"
#include "sum/portable.h"

enum { KINDS = 3, MOST_Q = 64 };

static size_t atoms = 700, every = 1;
static sum_context *context;
static double worst_value[2], worst_gradient[2], worst_distances;
static int distances_asked, distances_given;
static const double tolerances[] = {1e-4, 1e-9};

static sum_options on_gpu(double tolerance) {
    return (sum_options){tolerance, .device = SUM_DEVICE_GPU, .runs_together = true,
                         .context = context};
}

static void run_together(model_system *systems, size_t count, double tolerance, sum_result *results,
                         sum_plan *plans) {
    const sum_options options = on_gpu(tolerance);
    sum_item *items = POOL_ARRAY(&systems->memory, sum_item, count);
    assert_non_null(items);
    debye_status status = DEBYE_OK;
    debye_error error;
    for (size_t n = 0; n < count; n++) {
        results[n] = (sum_result){0};
        plans[n] = (sum_plan){0};
        items[n] = (sum_item){&systems[n].job, &options, &plans[n], &results[n], &status, &error};
    }
    if (sum_run_together(items, count, &options, &error) != DEBYE_OK || status != DEBYE_OK)
        fail_msg("%s", error.message);
}

/* A job that leaves the batch is given a plan of its own. */
static bool expect_values(model_system *system, const double *truth, size_t level) {
    sum_result result;
    sum_plan plan;
    run_together(system, 1, tolerances[level], &result, &plan);
    const double error = system_error(system, result.intensity, truth);
    expect_near(result.error_estimate, 0, tolerances[level]);
    /* The truth has its own error. */
    expect_near(error, 0, fmax(result.error_estimate, 1e-9));
    worst_value[level] = fmax(worst_value[level], plan.method ? 0 : error / tolerances[level]);
    pool_release(&result.memory);
    return !plan.method;
}

/* The distances are counted with no widths, and give the job's own sums. */
static void expect_distances(model_system *system, const double *truth) {
    system->job.keeps_distances = true;
    sum_result result;
    sum_plan plan;
    run_together(system, 1, tolerances[0], &result, &plan);
    system->job.keeps_distances = false;
    const double error = system_error(system, result.intensity, truth);
    assert_non_null(result.distances);
    expect_near(result.error_estimate, 0, tolerances[0]);
    expect_near(error, 0, fmax(result.error_estimate, 1e-9));
    worst_distances = fmax(worst_distances, plan.method ? 0 : error / tolerances[0]);
    distances_asked++;
    distances_given += !plan.method;
    pool_release(&result.memory);
}

static gradient_item make_item(model_system *system) {
    const size_t count = system->job.points.count;
    double *room = POOL_ARRAY(&system->memory, double, 5 * count + MOST_Q);
    assert_non_null(room);
    for (size_t k = 0; k < MOST_Q; k++)
        room[5 * count + k] = scramble_real(k + count) - 0.5;
    return (gradient_item){
        &system->job, room + 5 * count, {room, room + 3 * count, room + 4 * count}};
}

static gradient_item gradient_by(model_system *system, sum_options options) {
    const gradient_item item = make_item(system);
    debye_error error;
    if (sum_gradients(&item, 1, &options, &error) != DEBYE_OK)
        fail_msg("%s", error.message);
    return item;
}

static double gradient_error(const gradient_item *found, const gradient_item *truth) {
    const size_t count = truth->job->points.count;
    double worst = 0, norms[KINDS] = {0}, errors[KINDS] = {0};
    for (size_t n = 0; n < 5 * count; n++) {
        const size_t kind = n < 3 * count ? 0 : n / count - 2;
        norms[kind] = hypot(norms[kind], truth->total.position[n]);
        errors[kind] = hypot(errors[kind], found->total.position[n] - truth->total.position[n]);
    }
    /* The forces in a perfect periodic crystal cancel, and what is left is rounding. */
    for (size_t kind = norms[0] < 1e-7 * norms[1]; kind < KINDS; kind++)
        worst = isnan(errors[kind]) ? INFINITY : fmax(worst, errors[kind] / norms[kind]);
    return worst;
}

static bool expect_system(model_system *system) {
    const double *truth = system_truth_by(system, NULL, SUM_DEVICE_CPU, 2e-10);
    const gradient_item exact = gradient_by(system, (sum_options){1e-10, .device = SUM_DEVICE_CPU});
    if (!system->job.periodic && !system->job.variances)
        expect_distances(system, truth);
    bool is_taken = true;
    for (size_t level = 0; level < 2; level++) {
        is_taken &= expect_values(system, truth, level);
        const gradient_item found = gradient_by(system, on_gpu(tolerances[level]));
        const double share =
            gradient_error(&found, &exact) / (GRADIENT_TOLERANCES * tolerances[level]);
        expect_near(share, 0, 1);
        worst_gradient[level] = fmax(worst_gradient[level], share);
    }
    pool_release(&system->memory);
    return is_taken;
}

static const system_recipe axes[] = {{.q_max = 30, .q_count = MOST_Q},
                                     {.q_max = 4, .q_count = 50, .uneven = true},
                                     {.q_max = 12, .q_count = 1},
                                     {.q_max = 1, .q_count = MOST_Q},
                                     {.q_max = 0.12, .q_count = 20}};

enum { PLAIN, CONTRAST, DOPED, OCCUPIED, OWN_B, SHARPENED, OWN_B_SHARPENED, STRAINED, FEATURES };

static model_system make_with(system_recipe recipe, const char *shape, int feature) {
    recipe.shape = shape;
    recipe.atoms = recipe.atoms ? recipe.atoms : atoms;
    recipe.contrast = feature == CONTRAST;
    recipe.species = feature == CONTRAST ? 3 : feature == OCCUPIED || feature == SHARPENED ? 2 : 1;
    recipe.dopant = feature == DOPED ? 0.01 : 0;
    recipe.occupancy = feature == OCCUPIED ? 0.1 : 0;
    recipe.biso = feature == OWN_B || feature == OWN_B_SHARPENED ? 2 : 0;
    model_system system = system_make(&recipe);
    if (feature == SHARPENED || feature == OWN_B_SHARPENED)
        system_add_widths(&system, 0.01, 0.5, 4, 0.01);
    if (feature == STRAINED)
        system_add_strain(&system, 0.003);
    return system;
}

static void clusters_of_every_shape(void **state) {
    (void)state;
    for (size_t n = 0; shape_name(n / FEATURES); n += every) {
        const char *shape = shape_name(n / FEATURES);
        const bool is_vast = strcmp(shape, "two-clusters") == 0 ||
                             strcmp(shape, "stray-atom") == 0 || strcmp(shape, "dilute") == 0 ||
                             strcmp(shape, "rod-turned") == 0;
        /* No engine could give the truth of that. */
        if (is_vast && n % FEATURES >= OWN_B)
            continue;
        model_system system = make_with(axes[n % 5], shape, (int)(n % FEATURES));
        if (!expect_system(&system) && !is_vast)
            fail_msg("system %zu, a %s, was left to the engines", n, shape);
    }
    assert_true(2 * distances_given > distances_asked);
}

static void periodic_boxes(void **state) {
    (void)state;
    static const char *const shapes[] = {"gold", "triclinic-thermal", "liquid"};
    for (size_t n = 0; n < (size_t)3 * FEATURES; n += every) {
        system_recipe recipe = axes[n % 5];
        recipe.atoms = n % 4 == 1 ? 30 : atoms;
        recipe.cutoff = n % 7 < 3 ? 9 : 22;
        recipe.sharp = n % 3 == 1;
        model_system system = make_with(recipe, shapes[n / FEATURES], (int)(n % FEATURES));
        assert_true(expect_system(&system));
    }
}

/* With a B for each atom, a box is summed in float unless its even density is too large. */
static void boxes_with_own_b_are_summed_in_float_where_it_serves(void **state) {
    (void)state;
    for (size_t n = 0; n < 16; n += every) {
        const bool is_low = n & 1;
        const system_recipe recipe = {.atoms = n & 2 ? 108 : atoms,
                                      .q_max = 25,
                                      .q_count = MOST_Q,
                                      .cutoff = 22,
                                      .sharp = n & 4};
        model_system system =
            make_with(recipe, n & 8 ? "gold" : "liquid", n % 3 ? OWN_B : OWN_B_SHARPENED);
        ((double *)system.job.q)[0] = is_low ? 0.01 : system.job.q[0];
        sum_result result;
        sum_plan plan;
        run_together(&system, 1, tolerances[0], &result, &plan);
        assert_true(is_low ? result.error_estimate < 1e-8 : result.error_estimate > 1e-6);
        gradient_item forces[2];
        for (size_t level = 0; level < 2; level++) {
            const sum_options options = on_gpu(tolerances[level]);
            forces[level] = make_item(&system);
            forces[level].total.weight = forces[level].total.variance = NULL;
            assert_int_equal(sum_gradients(&forces[level], 1, &options, NULL), DEBYE_OK);
        }
        /* The forces of a crystal cancel, and may need double. */
        assert_true(n & 8 || gradient_error(&forces[0], &forces[1]) > 1e-8);
        pool_release(&result.memory);
        assert_true(expect_system(&system));
    }
}

static void unequal_members_get_their_own_results(void **state) {
    (void)state;
    enum { COUNT = 7 };
    static const size_t sizes[COUNT] = {1, 129, 2, 40, 300, 33, 20};
    model_system systems[COUNT];
    sum_result results[COUNT];
    sum_plan plans[COUNT];
    gradient_item items[COUNT];
    for (size_t n = 0; n < COUNT; n++) {
        /* The last has an axis of its own, and the one before it weights of both signs. */
        systems[n] = system_make(&(system_recipe){
            "liquid", 400, n, 20, n == COUNT - 1 ? 9 : 30, .species = 1 + (int)n % 3,
            .contrast = true, .occupancy = n == 3 ? 0.5 : 0, .channels = n == 5});
        systems[n].job.points.count = sizes[n];
        items[n] = make_item(&systems[n]);
    }
    const sum_options options = on_gpu(1e-4);
    run_together(systems, COUNT, options.tolerance, results, plans);
    assert_int_equal(sum_gradients(items, COUNT, &options, NULL), DEBYE_OK);
    for (size_t n = 0; n < COUNT; n++) {
        const double *truth = system_truth_by(&systems[n], "reference", SUM_DEVICE_CPU, 1e-9);
        expect_near(system_error(&systems[n], results[n].intensity, truth), 0, 1e-5);
        const gradient_item exact =
            gradient_by(&systems[n], (sum_options){1e-9, .method = "reference"});
        expect_near(gradient_error(&items[n], &exact), 0, 1e-3);
        pool_release(&results[n].memory);
    }
    for (size_t n = 0; n < COUNT; n++)
        pool_release(&systems[n].memory);
}

static void unequal_members_keep_their_own_distances(void **state) {
    (void)state;
    enum { COUNT = 6 };
    static const size_t sizes[COUNT] = {1, 129, 2, 40, 300, 33};
    model_system systems[COUNT];
    sum_result results[COUNT], again;
    sum_plan plans[COUNT];
    for (size_t n = 0; n < COUNT; n++) {
        systems[n] =
            system_make(&(system_recipe){"gold-thermal", 400, n, 20, 30, .species = 1 + (int)n % 3,
                                         .contrast = n > 2, .occupancy = n == 4 ? 0.5 : 0});
        systems[n].job.points.count = sizes[n];
        systems[n].job.keeps_distances = true;
    }
    const sum_options options = on_gpu(1e-4);
    run_together(systems, COUNT, options.tolerance, results, plans);
    for (size_t n = 0; n < COUNT; n++) {
        assert_null(plans[n].method);
        systems[n].job.keeps_distances = false;
        for (size_t k = 0; k < systems[n].job.q_count; k++)
            ((double *)systems[n].job.q)[k] *= 0.97;
        system_add_widths(&systems[n], 0.01, 0, 2, 0.01);
        assert_int_equal(
            sum_from_distances(results[n].distances, &systems[n].job, &options, &again, NULL),
            DEBYE_OK);
        const double *truth = system_truth_by(&systems[n], "reference", SUM_DEVICE_CPU, 1e-9);
        expect_near(again.error_estimate, 0, options.tolerance);
        expect_near(system_error(&systems[n], again.intensity, truth), 0,
                    again.error_estimate + 1e-12);
        pool_release(&again.memory);
        pool_release(&results[n].memory);
    }
    for (size_t n = 0; n < COUNT; n++)
        pool_release(&systems[n].memory);
}

/* Every site of fcc is a centre of symmetry, and one atom is moved by far less than float can see.
 */
static void forces_that_cancel_are_summed_again(void **state) {
    (void)state;
    model_system system = system_make(
        &(system_recipe){.shape = "gold", .atoms = 108, .q_max = 10, .q_count = 4, .cutoff = 11});
    ((double *)system.job.points.xyz)[0] += 1e-4;
    const gradient_item exact = gradient_by(&system, (sum_options){1e-9, .method = "reference"});
    const gradient_item found = gradient_by(&system, on_gpu(1e-4));
    expect_near(gradient_error(&found, &exact), 0, 1e-6);
    pool_release(&system.memory);
}

/* Float cannot place the points of two small heaps that share a tile. */
static void values_that_float_would_spoil_are_summed_again(void **state) {
    (void)state;
    static const double xyz[] = {0, 0, 0, 0.1, 0, 0, 0, 0.15, 0, 900, 0, 0, 900, 0.1, 0.07};
    static const double q[] = {10, 20, 30};
    model_system system = system_of(xyz, 5, q, 3);
    const double *truth = system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9);
    sum_result result;
    sum_plan plan;
    run_together(&system, 1, 1e-4, &result, &plan);
    assert_null(plan.method);
    expect_near(system_error(&system, result.intensity, truth), 0, 1e-9);
    pool_release(&result.memory);
    pool_release(&system.memory);
}

/* Beside one heavy point, the higher moments of the others would round to 0. */
static void faint_points_are_summed_again(void **state) {
    (void)state;
    model_system system = system_make(&(system_recipe){
        .shape = "gold", .atoms = 3 * atoms, .q_max = 25, .q_count = MOST_Q, .occupancy = 0.5});
    const size_t count = system.job.points.count;
    for (size_t i = 0; i < count; i++)
        ((double *)system.job.points.weight)[i] = i ? 4e-4 : 1;
    for (size_t k = 0; k < MOST_Q; k++)
        ((double *)system.job.self)[k] = 1 + 4e-4 * (double)(count - 1);
    assert_true(
        expect_values(&system, system_truth_by(&system, "direct", SUM_DEVICE_CPU, 1e-9), 0));
    pool_release(&system.memory);
}

/* With less shared memory the distances are cut into more slabs, and the units shared out
 * otherwise. */
static void the_digits_do_not_depend_on_the_slabs(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "rod", .atoms = atoms, .q_max = 30, .q_count = 9});
    sum_result results[2];
    sum_plan plan;
    for (int n = 0; n < 2; n++) {
        setenv("DEBYE_GPU_SHARED_KB", n ? "48" : "1000", 1);
        run_together(&system, 1, 1e-4, &results[n], &plan);
    }
    assert_memory_equal(results[0].intensity, results[1].intensity, 9 * sizeof(double));
    const gradient_item first = gradient_by(&system, on_gpu(1e-4));
    const gradient_item again = gradient_by(&system, on_gpu(1e-4));
    assert_memory_equal(first.total.position, again.total.position,
                        5 * system.job.points.count * sizeof(double));
    assert_true(expect_system(&system));
    unsetenv("DEBYE_GPU_SHARED_KB");
    pool_release(&results[0].memory);
    pool_release(&results[1].memory);
}

static bool stop(double fraction, void *unused) {
    (void)fraction, (void)unused;
    return false;
}

static void it_stops_when_asked(void **state) {
    (void)state;
    model_system system =
        system_make(&(system_recipe){.shape = "gold", .atoms = 100, .q_max = 25, .q_count = 4});
    const gradient_item item = make_item(&system);
    sum_options options = on_gpu(1e-4);
    options.progress = stop;
    assert_int_equal(sum_gradients(&item, 1, &options, NULL), DEBYE_STOPPED);
    pool_release(&system.memory);
}

int main(int argc, char **argv) {
    if (!have_gpu())
        return SKIPPED;
    atoms = argc > 1 ? strtoul(argv[1], NULL, 10) : atoms;
    every = argc > 2 ? strtoul(argv[2], NULL, 10) : every;
    const listener nobody = {0};
    context = sum_context_create(&nobody);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clusters_of_every_shape),
        cmocka_unit_test(periodic_boxes),
        cmocka_unit_test(boxes_with_own_b_are_summed_in_float_where_it_serves),
        cmocka_unit_test(unequal_members_get_their_own_results),
        cmocka_unit_test(unequal_members_keep_their_own_distances),
        cmocka_unit_test(forces_that_cancel_are_summed_again),
        cmocka_unit_test(values_that_float_would_spoil_are_summed_again),
        cmocka_unit_test(faint_points_are_summed_again),
        cmocka_unit_test(it_stops_when_asked),
        cmocka_unit_test(the_digits_do_not_depend_on_the_slabs)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t level = 0; level < 2; level++)
        printf("at %g, the worst error over what is allowed: %.2g of values, %.2g of gradients\n",
               tolerances[level], worst_value[level], worst_gradient[level]);
    printf("of distances, %.2g; the batch gave %d of %d\n", worst_distances, distances_given,
           distances_asked);
    sum_context_destroy(context);
    return failed;
}
