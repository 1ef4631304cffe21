/* The lattice engine against the reference, on cells with no symmetry and runs of no shape. */
#include <string.h>

#include "harness.h"
#include "lattice.h"
#include "sum/engine.h"

enum { Q_COUNT = 40, MOST_SIZES = 3 };

typedef struct {
    size_t points, sizes;
    int groups, channels; /* no channels for unit weights */
    int32_t extent;
    bool shares_site;
} crystal_recipe;

static double draw(uint64_t *seed) {
    return scramble_real((*seed)++);
}

static cell_runs random_runs(size_t points, int32_t extent, uint64_t *seed, pool *memory) {
    cell_runs cut = {.corner = {-extent / 2, 1, -2}, .extent = {extent, extent + 1, extent + 2}};
    cell_run *runs = must_take(memory, points * cell_runs_rows(&cut), sizeof *runs);
    for (size_t n = 0; n < points * cell_runs_rows(&cut); n++) {
        const int32_t a = (int32_t)(draw(seed) * (extent + 3)),
                      b = (int32_t)(draw(seed) * (extent + 3));
        runs[n] = a < b ? (cell_run){a, b} : (cell_run){b, a};
    }
    cut.runs = runs;
    return cut;
}

static void add_factors(model_system *system) {
    sum_job *job = &system->job;
    const sum_points *points = &job->points;
    const size_t channels = (size_t)points->channels,
                 components = channels * (size_t)points->groups;
    double *q = must_take(&system->memory, Q_COUNT, sizeof *q);
    double *self = must_take(&system->memory, Q_COUNT, sizeof *self);
    sum_complex *factor = must_take(&system->memory, components * Q_COUNT, sizeof *factor);
    for (size_t k = 0; k < Q_COUNT; k++) {
        q[k] = 0.5 * (double)k;
        for (size_t a = 0; a < components; a++)
            factor[a * Q_COUNT + k] = (sum_complex){a % 2 ? -0.6 : 1, 0.1 * (double)a};
        for (size_t i = 0; i < points->count; i++) {
            for (size_t c = 0; c < channels; c++) {
                const sum_complex f = factor[(points->group[i] * channels + c) * Q_COUNT + k];
                self[k] += sum_copies(job->lattice, i) * pow(point_weight(points, i, (int)c), 2) *
                           (f.re * f.re + f.im * f.im);
            }
        }
    }
    job->q_count = Q_COUNT;
    job->q = q;
    job->factor = factor;
    job->self = self;
}

static model_system crystal_make(crystal_recipe recipe) {
    static const size_t first_two[] = {1, 0};
    static const double shares[MOST_SIZES] = {0.5, 0.3, 0.15}, whole = 1;
    model_system system = {0};
    pool *memory = &system.memory;
    uint64_t seed = 1000 * recipe.points + (uint64_t)recipe.extent;
    const size_t count = recipe.points, channels = (size_t)recipe.channels;
    double *xyz = must_take(memory, 3 * count, sizeof *xyz);
    double *weight = must_take(memory, count * channels, sizeof *weight);
    uint16_t *group = must_take(memory, count, sizeof *group);
    for (size_t i = 0; i < 3 * count; i++)
        xyz[i] = recipe.shares_site && i / 3 == 1 ? xyz[i - 3] : 4 * draw(&seed) - 2;
    for (size_t i = 0; i < count * channels; i++)
        weight[i] = i % 5 == 3 ? 0 : 1.5 * draw(&seed) - 0.5;
    for (size_t i = 0; i < count; i++)
        group[i] = (uint16_t)(i * (size_t)recipe.groups / count);
    cell_runs *sizes = must_take(memory, recipe.sizes, sizeof *sizes);
    for (size_t n = 0; n < recipe.sizes; n++)
        sizes[n] = random_runs(count, recipe.extent + 1 + (int32_t)n - (int32_t)recipe.sizes, &seed,
                               memory);
    sum_lattice *crystal = must_take(memory, 1, sizeof *crystal);
    *crystal = (sum_lattice){.edge = {{4.1, 0.2, -0.3}, {1.3, 4.9, 0.4}, {-0.9, 1.1, 3.7}},
                             .size_count = recipe.sizes,
                             .sizes = sizes,
                             .share = recipe.sizes > 1 ? shares : &whole};
    system.job.points = (sum_points){count,
                                     xyz,
                                     recipe.groups,
                                     group,
                                     channels ? recipe.channels : 1,
                                     channels ? weight : NULL,
                                     recipe.shares_site,
                                     .excluded = first_two};
    system.job.lattice = crystal;
    add_factors(&system);
    return system;
}

static sum_options by(const char *method, double tolerance) {
    return (sum_options){.tolerance = tolerance, .method = method, .device = SUM_DEVICE_CPU};
}

static const crystal_recipe mixed = {
    .points = 3, .sizes = 3, .groups = 2, .channels = 2, .extent = 4, .shares_site = true};

static void expect_reference(model_system *system, const char *method, double tolerance) {
    const double *truth = system_truth_by(system, "reference", SUM_DEVICE_CPU, 1e-9);
    const sum_options options = by(method, tolerance);
    sum_result result = must_run(system, &options);
    const double found = system_error(system, result.intensity, truth);
    assert_true(found <= result.error_estimate + 1e-12 && result.error_estimate <= tolerance);
    pool_release(&result.memory);
}

static void lattice_equals_reference_on_a_triclinic_cell(void **state) {
    (void)state;
    const crystal_recipe recipes[] = {
        {.points = 1, .sizes = 1, .groups = 1, .extent = 9},
        {.points = 1, .sizes = 1, .groups = 1, .extent = 1},
        {.points = 6, .sizes = 1, .groups = 3, .extent = 4},
        {.points = 4, .sizes = 2, .groups = 1, .channels = 1, .extent = 4},
        mixed};
    for (size_t n = 0; n < sizeof recipes / sizeof *recipes; n++) {
        model_system system = crystal_make(recipes[n]);
        expect_reference(&system, "lattice", 1e-9);
        pool_release(&system.memory);
    }
}

static void widths_that_depend_on_distance_match_the_reference(void **state) {
    (void)state;
    model_system system = crystal_make(mixed);
    const sum_widths widths = {0.6, 1.5, 0.02, (const double[]){0.004, 0.01, 0.002, 0.006}, 0.01};
    system.job.widths = &widths;
    expect_reference(&system, "lattice", 1e-7);
    pool_release(&system.memory);
}

static void shells_hold_what_the_reference_counts(void **state) {
    (void)state;
    model_system system = crystal_make(mixed);
    const sum_shells axes[] = {{60, 0, 0.25}, {200, 3.07, 0.3}};
    for (size_t n = 0; n < 2; n++) {
        system.job.shells = axes[n];
        const sum_options counted = by("lattice", 1e-4), listed = by("reference", 1e-4);
        sum_result found = must_run(&system, &counted), truth = must_run(&system, &listed);
        double total = 0;
        for (size_t k = 0; k < 10 * axes[n].count; k++) {
            expect_near(found.pairs[k], truth.pairs[k], 1e-10);
            total += fabs(truth.pairs[k]);
        }
        assert_true(total > 100);
        pool_release(&found.memory);
        pool_release(&truth.memory);
    }
    pool_release(&system.memory);
}

static void any_engine_keeps_the_distances_of_a_mixture(void **state) {
    (void)state;
    model_system system = crystal_make(mixed);
    const double *truth = system_truth_by(&system, "reference", SUM_DEVICE_CPU, 1e-9);
    system.job.keeps_distances = true;
    for (int n = 0; n < 2; n++) {
        const sum_options options = by(n ? "histogram" : "lattice", 1e-6);
        sum_result kept = must_run(&system, &options), again;
        assert_int_equal(sum_from_distances(kept.distances, &system.job, &options, &again, NULL),
                         DEBYE_OK);
        assert_true(system_error(&system, kept.intensity, truth) <= 1e-6);
        assert_true(system_error(&system, again.intensity, truth) <= 1e-6);
        pool_release(&kept.memory);
        pool_release(&again.memory);
    }
    pool_release(&system.memory);
}

static void the_number_of_threads_changes_no_digit(void **state) {
    (void)state;
    model_system system =
        crystal_make((crystal_recipe){.points = 3, .sizes = 3, .groups = 2, .extent = 24});
    sum_options options = by("lattice", 1e-4);
    options.threads = 1;
    sum_result one = must_run(&system, &options);
    options.threads = 5;
    sum_result five = must_run(&system, &options);
    assert_memory_equal(one.pairs, five.pairs, sizeof(double) * 3 * Q_COUNT);
    pool_release(&one.memory);
    pool_release(&five.memory);
    pool_release(&system.memory);
}

static const char *chosen_for(crystal_recipe recipe) {
    model_system system = crystal_make(recipe);
    const sum_options options = by(NULL, 1e-4);
    sum_plan plan;
    assert_int_equal(sum_make_plan(&system.job, &options, &plan, NULL), DEBYE_OK);
    pool_release(&system.memory);
    return plan.method;
}

static void the_planner_lists_the_points_only_when_cells_are_few(void **state) {
    (void)state;
    assert_string_equal(
        chosen_for((crystal_recipe){.points = 4, .sizes = 1, .groups = 2, .extent = 30}),
        "lattice");
    assert_string_equal(
        chosen_for((crystal_recipe){.points = 3000, .sizes = 1, .groups = 2, .extent = 2}),
        "histogram");
}

static void lattice_refuses_points_that_are_on_none(void **state) {
    (void)state;
    const model_system system =
        system_of((const double[]){0, 0, 0, 2, 0, 0}, 2, (const double[]){1}, 1);
    const sum_options options = by("lattice", 1e-4);
    sum_plan plan;
    debye_error error;
    assert_int_equal(sum_make_plan(&system.job, &options, &plan, &error), DEBYE_BAD_INPUT);
    assert_non_null(strstr(error.message, "particle.shape"));
    pool memory = system.memory;
    pool_release(&memory);
}

static void validation_thins_a_large_lattice_and_finds_a_wrong_result(void **state) {
    (void)state;
    const sum_options options = by("lattice", 1e-6);
    for (int large = 0; large < 2; large++) {
        crystal_recipe recipe = mixed;
        recipe.extent = large ? 30 : 3;
        model_system system = crystal_make(recipe);
        sum_plan plan;
        sum_result result;
        sum_validation found;
        assert_int_equal(system_run(&system, &options, &plan, &result, NULL), DEBYE_OK);
        result.intensity[7] += 0.01 * fmax(result.intensity[7], system.job.self[7]);
        assert_int_equal(
            sum_validate(&system.job, &options, &plan, &result, large ? 0.1 : 30, &found, NULL),
            DEBYE_OK);
        assert_true(large ? found.error < 1e-6 && found.points > 50 && found.points < 5000
                          : found.error > 0.005);
        pool_release(&result.memory);
        pool_release(&system.memory);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lattice_equals_reference_on_a_triclinic_cell),
        cmocka_unit_test(widths_that_depend_on_distance_match_the_reference),
        cmocka_unit_test(shells_hold_what_the_reference_counts),
        cmocka_unit_test(any_engine_keeps_the_distances_of_a_mixture),
        cmocka_unit_test(the_number_of_threads_changes_no_digit),
        cmocka_unit_test(the_planner_lists_the_points_only_when_cells_are_few),
        cmocka_unit_test(lattice_refuses_points_that_are_on_none),
        cmocka_unit_test(validation_thins_a_large_lattice_and_finds_a_wrong_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
