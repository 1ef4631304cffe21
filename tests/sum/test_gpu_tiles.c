/* The tiles that a GPU makes: that they hold the points, are compact, and repeat. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "harness.h"
#include "sum/gpu_visit.h"
#include "sum/histogram/tune.h"

typedef struct {
    task work;
    hardware machine;
    gpu_visit visit;
    session pass;
    tiler host, gpu;
    tile_point *points; /* of the GPU's tiles */
} both_tilings;

static void make_both(model_system *system, both_tilings *self) {
    static const sum_options options = {.threads = 2, .device = SUM_DEVICE_GPU};
    assert_int_equal(hardware_describe(&options, &self->machine, NULL), DEBYE_OK);
    assert_int_equal(gpu_visit_begin(&self->visit, &options, true, &self->machine, NULL), DEBYE_OK);
    assert_int_equal(task_make(&system->job, 2, &system->memory, &self->work, NULL), DEBYE_OK);
    session *pass = &self->pass;
    session_open(pass, &self->work, &self->machine, NULL);
    assert_true(tiler_suits_gpu(&self->work));
    assert_int_equal(gpu_open(&self->machine, &pass->gpu, NULL), DEBYE_OK);
    assert_int_equal(tiler_start(pass, TILE_POINTS, &self->host, NULL), DEBYE_OK);
    assert_int_equal(tiler_start_on_gpu(pass, &self->gpu, NULL), DEBYE_OK);
    const size_t count = self->work.entries;
    self->points = POOL_ARRAY(&system->memory, tile_point, count);
    assert_int_equal(
        gpu_copy(pass->gpu, self->points, self->gpu.tiled.points, count * sizeof(tile_point), NULL),
        DEBYE_OK);
}

static void release_both(both_tilings *self) {
    session_close(&self->pass);
    gpu_visit_end(&self->visit);
}

static int by_bytes(const void *left, const void *right) {
    return memcmp(left, right, sizeof(tile_point));
}

/* Gives the mean radius of a point's tile. */
static double expect_boxes(const tiling *tiled, const tile_point *points) {
    double radii = 0;
    uint64_t next = 0;
    for (const tile *t = tiled->tiles; t < tiled->tiles + tiled->tile_count; t++) {
        assert_int_equal(t->first, next);
        assert_in_range(t->count, 1, TILE_POINTS);
        double weight = 0;
        for (; next < t->first + (uint64_t)t->count; next++) {
            const tile_point p = points[next];
            const double apart[] = {p.x - t->centre[0], p.y - t->centre[1], p.z - t->centre[2]};
            for (int k = 0; k < 3; k++)
                assert_true(fabs(apart[k]) <= t->half[k]);
            assert_true(length_of(apart) <= t->radius * (1 + 1e-15));
            weight += p.weight;
        }
        expect_near(t->weight, weight, 1e-4);
        radii += t->count * t->radius;
    }
    assert_int_equal(next, tiled->point_count);
    return radii / (double)next;
}

static void expect_as_the_hosts(model_system system) {
    both_tilings both;
    make_both(&system, &both);
    const double radius = expect_boxes(&both.gpu.tiled, both.points);
    assert_true(radius <= 1.15 * expect_boxes(&both.host.tiled, both.host.points));
    for (int a = 0; a < both.work.set_count; a++) {
        const size_t first = set_start(&both.host.entries, a), count = both.work.sets[a].count;
        assert_true(count == 0 || both.gpu.tiled.tiles[both.gpu.first_tile[a]].first == first);
        qsort(&both.points[first], count, sizeof(tile_point), by_bytes);
        qsort(&both.host.points[first], count, sizeof(tile_point), by_bytes);
        const double sizes = term_sizes(&both.work, &both.host.entries, a, 0, 10);
        expect_near(term_sizes(&both.work, &both.gpu.entries, a, 0, 10), sizes, 0.3 * sizes);
    }
    assert_memory_equal(both.points, both.host.points, both.work.entries * sizeof(tile_point));
    release_both(&both);
    pool_release(&system.memory);
}

static void every_shape(void **state) {
    (void)state;
    for (size_t n = 0; shape_name(n); n++)
        expect_as_the_hosts(
            system_make(&(system_recipe){shape_name(n), 12000, n, 10, 4, .species = 1 + (int)n % 3,
                                         .occupancy = n % 2 ? 0.3 : 0}));
}

static void a_periodic_box_with_empty_sites_and_an_empty_set(void **state) {
    (void)state;
    model_system system = system_make(&(system_recipe){
        "triclinic-thermal", 20000, 1, 10, 4, .species = 3, .occupancy = 0.5, .cutoff = 9});
    const sum_points *points = &system.job.points;
    for (size_t i = 0; i < points->count; i++) {
        ((double *)points->xyz)[3 * i] += 200;
        if (points->group[i] == 1 || i % 17 == 0)
            ((double *)points->weight)[i] = 0;
    }
    expect_as_the_hosts(system);
}

/* A crystal's planes are ties in the sort. */
static void the_order_repeats(void **state) {
    (void)state;
    model_system system = system_make(&(system_recipe){"gold", 30000, .q_max = 10, .q_count = 4});
    both_tilings first, again;
    make_both(&system, &first);
    release_both(&first);
    make_both(&system, &again);
    release_both(&again);
    assert_memory_equal(first.points, again.points, first.work.entries * sizeof(tile_point));
    /* A checkpoint's units are these tiles, so the order may not change in a later version. */
    uint64_t digest = 0;
    for (const tile_point *p = first.points; p < first.points + first.work.entries; p++)
        digest = scramble(digest + (uint64_t)llround(p->x + 1e3 * round(p->y) + 1e6 * round(p->z)));
    assert_int_equal(digest, 0xb0e84a827fbe4b64);
    pool_release(&system.memory);
}

/* A checkpoint's tuning says whose tiles its units are. The dither tells the two apart. */
static void a_tuning_keeps_its_tiles(void **state) {
    (void)state;
    model_system system = system_make(&(system_recipe){"gold", 30000, .q_max = 25, .q_count = 40});
    const double *truth = system_lattice_truth(&system);
    const sum_options options = {1e-4, "histogram", SUM_DEVICE_GPU, .threads = 2};
    sum_plan plan;
    sum_result results[3];
    assert_int_equal(system_run(&system, &options, &plan, &results[0], NULL), DEBYE_OK);
    histogram_tuning tuning = histogram_tuning_load(&plan.tuning);
    assert_int_equal(tuning.tiles, GPU_TILES);
    for (int n = 1; n < 3; n++) {
        tuning.tiles = n == 2 ? GPU_TILES : HOST_TILES;
        histogram_tuning_store(&tuning, &plan.tuning);
        assert_int_equal(sum_run(&system.job, &options, &plan, &results[n], NULL), DEBYE_OK);
        expect_near(system_error(&system, results[n].intensity, truth), 0, 1e-4);
    }
    assert_memory_not_equal(results[0].intensity, results[1].intensity, 40 * sizeof(double));
    assert_memory_equal(results[0].intensity, results[2].intensity, 40 * sizeof(double));
    for (int n = 0; n < 3; n++)
        pool_release(&results[n].memory);
    pool_release(&system.memory);
}

int main(void) {
    if (!have_gpu())
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape),
        cmocka_unit_test(a_periodic_box_with_empty_sites_and_an_empty_set),
        cmocka_unit_test(the_order_repeats), cmocka_unit_test(a_tuning_keeps_its_tiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
