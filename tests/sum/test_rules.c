/* Each way of counting pairs, on systems that are too small for the tuner to choose it. The bins
   are set by hand, with windows that any GPU has room for, and the estimate must cover the error.
 */
#include <stdio.h>

#include "harness.h"
#include "sum/histogram/tune.h"

enum { WINDOW_WORDS = 9000 };
static const double q_max = 7;

typedef struct {
    count_rule rule;
    double fine_width;
    double most_error; /* that the estimate may give for any of the systems here */
} way;

static const way ways[] = {
    {{.order = 1}, 0.008, 5e-2},
    {{.order = 1, .weighted = true, .weight_bits = 19}, 0.008, 5e-2},
    {{.order = 2, .shift = 6}, 0.03, 5e-2},
    {{.order = 2, .shift = 7, .weighted = true, .weight_bits = 19}, 0.03, 5e-2},
    {{.order = 2, .shift = 8, .in_double = true}, 0.01, 5e-3},
    {{.order = 3, .shift = POWER_BITS, .in_double = true}, 0.03, 5e-3},
    {{.order = 4, .shift = POWER_BITS, .in_double = true}, 0.04, 1e-4},
    {{.order = 5, .shift = POWER_BITS, .in_double = true}, 0.05, 1e-5},
    {{.order = 6, .shift = POWER_BITS, .in_double = true}, 0.05, 1e-5},
};

static sum_result run_by(const model_system *system, const way *how) {
    sum_options options = engine_options();
    const bool on_gpu = options.device == SUM_DEVICE_GPU;
    histogram_tuning tuning = {.bins = {.width = 1 / q_max,
                                        .step = ldexp(how->fine_width, -how->rule.shift),
                                        .rule = how->rule,
                                        .moments = MOST_MOMENTS,
                                        .fine_bins = WINDOW_WORDS / fine_words(&how->rule),
                                        .measured_bins = WINDOW_WORDS / (2 * MOST_MOMENTS),
                                        .bits = on_gpu ? 37 : 0},
                               .tile_radius = 17,
                               .strip = STRIP_TILES,
                               .least_units = 1,
                               .tiles = system->recipe.channels ? HOST_TILES_BY_SIGN : HOST_TILES,
                               .joins_images = !on_gpu};
    tuning.bins.rule.weight_bits *= on_gpu;
    sum_plan plan;
    sum_result result;
    debye_error error;
    assert_int_equal(sum_make_plan(&system->job, &options, &plan, &error), DEBYE_OK);
    histogram_tuning_store(&tuning, &plan.tuning);
    options.tolerance = INFINITY;
    if (sum_run(&system->job, &options, &plan, &result, &error) != DEBYE_OK)
        fail_msg("%s", error.message);
    assert_true(histogram_tuning_load(&plan.tuning).bins.step == tuning.bins.step);
    return result;
}

static bool has_kernel(const count_rule *rule) {
    return engine_options().device == SUM_DEVICE_GPU || rule->order == (rule->in_double ? 2 : 1);
}

static void expect_every_way(model_system *system, const double *truth) {
    const bool weighted = system->job.points.weight != NULL;
    for (const way *how = ways; how < ways + sizeof ways / sizeof ways[0]; how++) {
        if (how->rule.weighted != weighted || !has_kernel(&how->rule))
            continue;
        sum_result result = run_by(system, how);
        sum_result again = run_by(system, how);
        const double error = system_error(system, result.intensity, truth);
        printf("order %d: error %.1e, estimated %.1e\n", how->rule.order, error,
               result.error_estimate);
        assert_true(error <= result.error_estimate + 2e-11);
        assert_true(result.error_estimate <= how->most_error);
        assert_memory_equal(result.intensity, again.intensity,
                            system->job.q_count * sizeof(double));
        pool_release(&result.memory);
        pool_release(&again.memory);
    }
    pool_release(&system->memory);
}

static void needs_histogram(void) {
    if (!engine_is("histogram"))
        skip(); /* It alone counts. */
}

static void expect_of(system_recipe recipe) {
    needs_histogram();
    recipe.q_max = q_max;
    recipe.q_count = 70;
    for (int weighted = 0; weighted < 2; weighted++) {
        recipe.occupancy = 0.2 * weighted;
        model_system system = system_make(&recipe);
        /* At this tolerance a CPU measures every pair, in double. */
        expect_every_way(&system, system_truth_by(&system, "histogram", SUM_DEVICE_CPU, 1e-10));
    }
}

static void a_crystal(void **state) {
    (void)state;
    expect_of((system_recipe){.shape = "gold", .atoms = 3000});
}

static void two_species_in_a_rod(void **state) {
    (void)state;
    expect_of((system_recipe){.shape = "rod", .atoms = 2000, .species = 2});
}

static void clusters_far_apart(void **state) {
    (void)state;
    expect_of((system_recipe){.shape = "two-clusters", .atoms = 1000});
}

static void a_box_with_a_sharp_cutoff(void **state) {
    (void)state;
    expect_of((system_recipe){.shape = "gold", .atoms = 900, .cutoff = 11, .sharp = true});
}

/* A window holds many images of each tile, and in a crystal their distances are the same. */
static void a_small_cell_with_a_long_cutoff(void **state) {
    (void)state;
    expect_of((system_recipe){.shape = "gold", .atoms = 108, .species = 2, .cutoff = 45});
}

/* Measured pairs would be a million times as accurate as counted ones. */
static void weights_of_both_signs(void **state) {
    (void)state;
    needs_histogram();
    const system_recipe recipes[] = {
        {.shape = "gold", .atoms = 1500, .channels = 2},
        {.shape = "gold", .atoms = 108, .channels = 1, .cutoff = 30, .sharp = true}};
    for (size_t n = 0; n < 2; n++) {
        system_recipe recipe = recipes[n];
        recipe.q_max = q_max;
        recipe.q_count = 70;
        model_system system = system_make(&recipe);
        const double *truth = system_truth_by(&system, "histogram", SUM_DEVICE_CPU, 1e-10);
        sum_result result = run_by(&system, &ways[1]);
        assert_true(system_error(&system, result.intensity, truth) > 1e-7);
        pool_release(&result.memory);
        expect_every_way(&system, truth);
    }
}

/* Heaps of 40 atoms overflow a window of many tiles, and those of 400 one of a single tile. */
static void heaps_that_overflow_a_fine_bin(void **state) {
    (void)state;
    needs_histogram();
    enum { ATOMS = 2400 };
    static double xyz[3 * ATOMS];
    static double weight[ATOMS];
    const double q[] = {1e-6, 0.3, 0.6, 0.9};
    for (size_t n = 0; n < 4; n++) {
        const size_t heap = n % 2 ? 400 : 40;
        for (size_t i = 0; i < ATOMS; i++) {
            const size_t site = i / heap;
            xyz[3 * i] = 0.3 * (double)site;
            weight[i] = i % 2 ? 1 : 0.7;
        }
        model_system system = system_of(xyz, ATOMS, q, 4);
        system.job.points.weight = n / 2 ? weight : NULL;
        expect_every_way(&system, system_truth_by(&system, "direct", SUM_DEVICE_CPU, 1e-9));
    }
}

/* A GPU's times for a counted and a measured pair, roughly, with a window of this size. */
static histogram_device card_with(int kilobytes) {
    return (histogram_device){
        .kernels = {{{.order = 1}, 18, 60}, {{.order = 2}, 24, 100}},
        .fine_words = 256 * kilobytes,
        .window_radii = 14,
        .moment_bytes = 1024 * (size_t)kilobytes,
        .moment_step = 2,
        .integers = true,
        .counts_own_tile = true,
        .counted_units = USUAL_UNITS,
        .measure_seconds = 1000,
        .window_seconds = 1e6,
        .field_seconds = 300,
    };
}

static void expect_counted_as_planned(const char *shape) {
    model_system system =
        system_make(&(system_recipe){.shape = shape, .atoms = 150000, .q_max = 30, .q_count = 9});
    const sum_options options = engine_options();
    hardware machine;
    task work;
    session pass;
    tiler tiles;
    debye_error error;
    assert_int_equal(hardware_describe(&options, &machine, &error), DEBYE_OK);
    assert_int_equal(task_make(&system.job, 1, &system.memory, &work, &error), DEBYE_OK);
    work.target = options.tolerance;
    session_open(&pass, &work, &machine, NULL);
    assert_int_equal(tiler_start(&pass, TILE_POINTS, &tiles, &error), DEBYE_OK);
    for (int kilobytes = 52; kilobytes < 227; kilobytes *= 2) {
        const histogram_device card = card_with(kilobytes);
        const histogram_tuning tuned = histogram_tune(&work, &tiles, &card);
        assert_true(tuned.bins.step > 0 && tuned.bins.measure_within == 0);
        expect_near(histogram_tune(&work, NULL, &card).seconds / tuned.seconds, 1, 0.25);
    }
    session_close(&pass);
    pool_release(&system.memory);
}

static void a_small_window_counts_every_pair_at_the_planned_price(void **state) {
    (void)state;
    needs_histogram();
    expect_counted_as_planned("ceria");
    expect_counted_as_planned("rod");
    expect_counted_as_planned("sheet");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crystal),
        cmocka_unit_test(two_species_in_a_rod),
        cmocka_unit_test(clusters_far_apart),
        cmocka_unit_test(a_box_with_a_sharp_cutoff),
        cmocka_unit_test(a_small_cell_with_a_long_cutoff),
        cmocka_unit_test(weights_of_both_signs),
        cmocka_unit_test(heaps_that_overflow_a_fine_bin),
        cmocka_unit_test(a_small_window_counts_every_pair_at_the_planned_price),
    };
    return run_over_engines(argc, argv, tests, sizeof tests / sizeof tests[0]);
}
