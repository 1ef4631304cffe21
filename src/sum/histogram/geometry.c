/* Judges the spread of the pairs from a sample of the tiles, or from the density. */
#include "sum/histogram/geometry.h"

#include "sum/distances/spans.h"
#include "sum/distances/transform.h"
#include "sum/tiles/images.h"

enum { SAMPLED_ROWS = 48 };

static double uniform_entries(const task *work) {
    double uniform = 0;
    for (int a = 0; a < work->set_count; a++)
        uniform += work->sets[a].uniform ? (double)work->sets[a].count : 0;
    return uniform;
}

static geometry geometry_of_ball(const task *work) {
    /* Empty space between clusters does not make them any less dense. */
    bin_span spans[MOST_SPANS];
    binning bins = {.width = lesser(WIDEST_BIN / work->q_max, work->diameter / 1024)};
    find_spans(work, spans, &bins);
    const double radius =
        lesser((double)bins.slots * bins.width / 2, box_diagonal(&work->bounds) / (2 * sqrt(3)));
    const double tiles = (double)work->entries / TILE_POINTS + work->set_count;
    geometry shape = {.radius = 1.5 * radius * cbrt(work->set_count / tiles), .tiles = tiles};
    const double uniform = uniform_entries(work);
    shape.pairs[0] = uniform * greater(uniform - TILE_POINTS, 0) / 2;
    shape.slopes[0] = shape.pairs[0] * slope_squared(work->q_max, radius / 1.5);
    return shape;
}

static void add_row(const task *work, const tiler *tiles, const tile *row, double stands_for,
                    geometry *shape) {
    for (int set = 0; set < work->set_count; set++) {
        if (!work->sets[set].uniform)
            continue;
        for (uint32_t t = tiles->first_tile[set]; t < tiles->first_tile[set + 1]; t++) {
            const tile *column = &tiles->tiled.tiles[t];
            if (column == row)
                continue;
            const double apart = tiles_reach(row, column, (double[3]){0}).between_centres;
            /* Between two tiles that overlap, the mean of 1/r^2 is about 3.5 / radius^2. */
            const double r = greater(apart, 0.53 * greater(row->radius, column->radius));
            const double pairs = stands_for * column->count / 2;
            for (int n = 0; n < RANGES && apart >= geometry_range(shape, n); n++) {
                shape->pairs[n] += pairs;
                shape->slopes[n] += pairs * slope_squared(work->q_max, r);
            }
        }
    }
}

static double typical_radius(const task *work, const tiling *tiled) {
    double logarithms = 0;
    for (uint32_t t = 0; t < tiled->tile_count; t++)
        logarithms +=
            tiled->tiles[t].count * log(tiled->tiles[t].radius + 1 / task_highest_q(work));
    return exp(logarithms / (double)tiled->point_count);
}

static geometry geometry_of_cell(const task *work, const tiler *tiles) {
    geometry shape = {.radius = tiles ? typical_radius(work, &tiles->tiled)
                                      : 0.87 * images_expected(work).side,
                      .tiles = (double)work->entries / TILE_POINTS + work->set_count};
    shape.pairs[0] = work->within * pow(uniform_entries(work), 2) / 2;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            if (work->sets[a].uniform && work->sets[b].uniform)
                shape.slopes[0] += 0.6 * term_slopes(work, tiles ? &tiles->entries : NULL, a, b,
                                                     task_highest_q(work));
    return shape;
}

static geometry geometry_of_tiles(const task *work, const tiler *tiles) {
    const tiling *tiled = &tiles->tiled;
    geometry shape = {.radius = typical_radius(work, tiled), .tiles = tiled->tile_count};

    /* The tiles of evenly spaced points, each standing for the points about it. */
    const double stands_for = (double)work->entries / SAMPLED_ROWS;
    int set = 0;
    uint32_t t = 0;
    for (int n = 0; n < SAMPLED_ROWS; n++) {
        const uint64_t point = (uint64_t)((n + scramble_real((uint64_t)n)) * stands_for);
        while (t + 1 < tiled->tile_count && tiled->tiles[t + 1].first <= point)
            t++;
        while (tiles->first_tile[set + 1] <= t)
            set++;
        if (work->sets[set].uniform)
            add_row(work, tiles, &tiled->tiles[t], stands_for, &shape);
    }
    return shape;
}

geometry geometry_of(const task *work, const tiler *tiles) {
    if (work->periodic)
        return geometry_of_cell(work, tiles);
    return tiles ? geometry_of_tiles(work, tiles) : geometry_of_ball(work);
}
