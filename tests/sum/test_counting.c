/* The CPU's counting kernels put a distance where it belongs, in the mean. At the first minima of a
   million atoms, a bias of 1e-9 that varies with the distance is an error of 1e-4, and no run that
   a test has time for would show it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sum/cpu/kernels.h"
#include "sum/hardware.h"

enum { PAIRS = TILE_POINTS * TILE_POINTS };
static const double side = 8;
static int windows = 2500;

/* The mean of counted less true distances, in steps, between two cubes of points this far apart. */
static double bias_at(const cpu_kernels *kernels, double apart) {
    static tile_point points[2 * TILE_POINTS];
    static fine_count counts[CPU_FINE_BINS];
    tile tiles[2];
    for (int t = 0; t < 2; t++) {
        tiles[t] = (tile){.centre = {t * apart, 0, 0},
                          .half = {side / 2, side / 2, side / 2},
                          .radius = side,
                          .first = (uint64_t)t * TILE_POINTS,
                          .count = TILE_POINTS};
        for (uint64_t n = tiles[t].first; n < tiles[t].first + TILE_POINTS; n++)
            points[n] = (tile_point){t * apart + side * (scramble_real(3 * n) - 0.5),
                                     side * (scramble_real(3 * n + 1) - 0.5),
                                     side * (scramble_real(3 * n + 2) - 0.5), 1};
    }
    long double sum = 0;
    for (int n = 0; n < PAIRS; n++) {
        const tile_point *a = &points[n % TILE_POINTS];
        const tile_point *b = &points[TILE_POINTS + n / TILE_POINTS];
        sum += sqrt(pow(a->x - b->x, 2) + pow(a->y - b->y, 2) + pow(a->z - b->z, 2));
    }
    const tile_reach reach = tiles_reach(&tiles[0], &tiles[1], (double[3]){0});
    double bias = 0;
    for (int unit = 0; unit < windows; unit++) {
        const count_window window =
            count_window_over(&(binning){.step = 1e-3}, (uint64_t)unit, 0, reach.least, reach.most);
        open_window open = {.window = window, .fine = counts};
        load_row(points, &tiles[0], &open);
        kernels->count_pairs(
            &(tile_pair){points, &tiles[0], &tiles[1], (double[3]){0}, false, INFINITY, 0}, &open);
        int64_t moment = 0;
        for (int k = 0; k < window.used; k++)
            moment += (int64_t)k * counts[k];
        memset(counts, 0, (size_t)window.used * sizeof *counts);
        bias += (double)moment / PAIRS + window.start - (double)(sum / PAIRS) / window.step;
    }
    return bias / windows;
}

static void counted_distances_have_no_bias(void **state) {
    (void)state;
    if (!engine_is("histogram"))
        skip(); /* It alone counts. */
    const sum_options options = engine_options();
    hardware machine;
    debye_error error;
    assert_int_equal(hardware_describe(&options, &machine, &error), DEBYE_OK);
    /* Each form of the distance, and squares on both sides of a power of two. */
    static const double distances[] = {3, 40, 140, 175, 200, 240, 3e4};
    const double deviation = sqrt(1.1 / 6 / PAIRS / windows);
    double worst = 0;
    for (size_t n = 0; n < sizeof distances / sizeof distances[0]; n++) {
        const double bias = bias_at(machine.kernels, distances[n]);
        printf("%g A: %.1f deviations of %.1e steps\n", distances[n], bias / deviation, deviation);
        worst = fmax(worst, fabs(bias));
    }
    assert_true(worst < 4 * deviation);
}

/* More windows, as an argument, make the test sharper. */
int main(int argc, char **argv) {
    if (argc > 1)
        windows = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(counted_distances_have_no_bias)};
    return run_over_engines(1, argv, tests, 1);
}
