/* Judges the spread of the pairs from a sample of the tiles, or from the density. */
#include "sum/histogram/geometry.h"

#include "sum/distances/spans.h"
#include "sum/distances/transform.h"
#include "sum/tiles/images.h"
#include "sum/widths.h"

/* The sets that can be counted, as one. */
static point_set counted_sets(const task *work, countable which) {
    point_set all = {0};
    for (const point_set *set = work->sets; set < work->sets + work->set_count; set++) {
        all.count += can_count(set, which) ? set->count : 0;
        all.squares += can_count(set, which) ? set->sizes * squares_share(set) : 0;
    }
    return all;
}

/* Where each set is spread evenly over the same volume, a sparse one has large tiles. `whole` is
   the radius of a tile that would hold all of a set. */
static void guess_radii(const task *work, double whole, geometry *shape) {
    double logarithms = 0;
    double before = 0;
    whole = greater(whole, 1 / task_highest_q(work));
    for (int n = 0, set = 0; n < SAMPLED_ROWS; n++) {
        const double point = (n + 0.5) * (double)work->entries / SAMPLED_ROWS;
        for (; set + 1 < work->set_count && before + (double)work->sets[set].count <= point; set++)
            before += (double)work->sets[set].count;
        const bool as_before = n > 0 && before <= point - (double)work->entries / SAMPLED_ROWS;
        shape->radii[n] = as_before ? shape->radii[n - 1]
                                    : whole / cbrt((double)work->sets[set].count / TILE_POINTS + 1);
        logarithms += log(shape->radii[n]);
    }
    shape->radius = exp(logarithms / SAMPLED_ROWS);
}

/* The radius of a ball that would hold all the points at the density that they have, which in a rod
   or a sheet is far more than that of their box. It is found from how far some of them are from
   their nearest few in a sample. */
static double dense_radius(const sum_points *points) {
    enum { PROBES = 16, NEAREST = 4, MOST_SAMPLES = 1 << 14 };
    const size_t samples =
        points->survey ? 0 : fewer(points->count * NEAREST / TILE_POINTS, MOST_SAMPLES);
    double sum = 0;
    for (uint64_t probe = 0; probe < PROBES && samples > PROBES; probe++) {
        const double *from = &points->xyz[3 * (scramble(~probe - 1) % points->count)];
        double squares[NEAREST] = {INFINITY, INFINITY, INFINITY, INFINITY};
        for (size_t n = 0; n < samples; n++) {
            const double *to = &points->xyz[3 * (size_t)(scramble_real(n) * (double)points->count)];
            double square =
                pow(to[0] - from[0], 2) + pow(to[1] - from[1], 2) + pow(to[2] - from[2], 2);
            for (int k = 0; k < NEAREST; k++) {
                const double further = greater(square, squares[k]);
                squares[k] = lesser(square, squares[k]);
                square = further;
            }
        }
        sum += sqrt(squares[NEAREST - 1]);
    }
    return samples > PROBES ? sum / PROBES * cbrt((double)samples / NEAREST) : INFINITY;
}

static geometry geometry_of_ball(const task *work, countable which) {
    /* Empty space between clusters does not make them any less dense. */
    bin_span spans[MOST_SPANS];
    binning bins = {.width = lesser(WIDEST_BIN / work->q_max, work->diameter / 1024)};
    find_spans(work, spans, &bins);
    const double radius =
        lesser((double)bins.slots * bins.width / 2, box_diagonal(&work->bounds) / (2 * sqrt(3)));
    geometry shape = {.tiles = (double)work->entries / TILE_POINTS + work->set_count};
    guess_radii(work, 1.5 * lesser(radius, dense_radius(work->points)), &shape);
    const point_set all = counted_sets(work, which);
    const double others = greater((double)all.count - (which.own_tile ? 1 : TILE_POINTS), 0);
    shape.pairs[0] = (double)all.count * others / 2;
    shape.slopes[0] = shape.pairs[0] * pow(all.squares / greater((double)all.count, 1), 2) *
                      slope_squared(work->q_max, radius / 1.5);
    return shape;
}

/* Adds each column to the furthest range that it is past. */
static void add_row(const task *work, const tiler *tiles, countable which, const tile *row,
                    int row_set, geometry *shape) {
    const double stands_for = (double)work->entries / SAMPLED_ROWS;
    const double row_weight =
        stands_for * fabsf(row->weight) / row->count * squares_share(&work->sets[row_set]);
    for (int set = 0; set < work->set_count; set++) {
        if (!can_count(&work->sets[set], which))
            continue;
        const double weight = row_weight * squares_share(&work->sets[set]) / 2;
        for (uint32_t t = tiles->first_tile[set]; t < tiles->first_tile[set + 1]; t++) {
            const tile *column = &tiles->tiled.tiles[t];
            if (column == row && !which.own_tile)
                continue;
            const double *from = row->centre, *to = column->centre;
            const double apart =
                length_of((double[]){to[0] - from[0], to[1] - from[1], to[2] - from[2]});
            /* Between two tiles that overlap, the mean of 1/r^2 is about 3.5 / radius^2. */
            const double r = greater(apart, 0.53 * greater(row->radius, column->radius));
            int n = 0;
            while (n + 1 < RANGES && apart >= geometry_range(shape, n + 1))
                n++;
            shape->pairs[n] += stands_for * column->count / 2;
            shape->slopes[n] += weight * fabsf(column->weight) * slope_squared(work->q_max, r);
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

/* The tile of one of evenly spaced points, each standing for the points about it. */
static uint32_t sampled_row(const task *work, const tiling *tiled, int n) {
    const double place = (n + scramble_real((uint64_t)n)) * (double)work->entries / SAMPLED_ROWS;
    uint32_t found = 0;
    LAST_AT_MOST(found, tiled->tile_count, tiled->tiles[middle].first <= (uint64_t)place);
    return found;
}

static void take_radii(const task *work, const tiling *tiled, geometry *shape) {
    shape->radius = typical_radius(work, tiled);
    for (int n = 0; n < SAMPLED_ROWS; n++)
        shape->radii[n] = tiled->tiles[sampled_row(work, tiled, n)].radius;
}

static double mean_square(const point_set *set) {
    return set->sizes * squares_share(set) / (double)set->count;
}

static geometry geometry_of_cell(const task *work, const tiler *tiles, countable which) {
    geometry shape = {.tiles = (double)work->entries / TILE_POINTS + work->set_count};
    if (tiles)
        take_radii(work, &tiles->tiled, &shape);
    else
        guess_radii(work, 0.87 * cbrt(work->cell.volume), &shape);
    shape.pairs[0] = work->within * pow((double)counted_sets(work, which).count, 2) / 2;
    const point_set *sets = work->sets;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            if (can_count(&sets[a], which) && can_count(&sets[b], which))
                shape.slopes[0] +=
                    0.6 * mean_square(&sets[a]) * mean_square(&sets[b]) *
                    term_slopes(work, tiles ? &tiles->entries : NULL, a, b, task_highest_q(work));
    return shape;
}

static geometry geometry_of_tiles(const task *work, const tiler *tiles, countable which) {
    geometry shape = {.tiles = tiles->tiled.tile_count};
    take_radii(work, &tiles->tiled, &shape);
    for (int n = 0, set = 0; n < SAMPLED_ROWS; n++) {
        const uint32_t row = sampled_row(work, &tiles->tiled, n);
        while (tiles->first_tile[set + 1] <= row)
            set++;
        if (can_count(&work->sets[set], which))
            add_row(work, tiles, which, &tiles->tiled.tiles[row], set, &shape);
    }
    for (int n = RANGES - 1; n > 0; n--) {
        shape.pairs[n - 1] += shape.pairs[n];
        shape.slopes[n - 1] += shape.slopes[n];
    }
    /* The sample may have missed the few rows that reach just past a range. */
    for (int n = RANGES - 1; n > 0 && work->retried; n--)
        shape.slopes[n] = greater(shape.slopes[n], shape.slopes[n - 1] * 3 / SAMPLED_ROWS);
    return shape;
}

/* The sum over the pairs of a point's own channels of their weight^2, as the bins will show it. */
static double own_pairs(const task *work, countable which, size_t i) {
    const sum_points *points = work->points;
    const point_set *sets = &work->sets[(ptrdiff_t)point_group(points, i) * points->channels];
    double before = 0, sum = 0;
    for (int c = 0; c < points->channels; c++) {
        if (!can_count(&sets[c], which))
            continue;
        const double size =
            fabs(point_weight(points, i, c) / sets[c].scale) * squares_share(&sets[c]);
        sum += size * before;
        before += size;
    }
    return sum;
}

/* Two channels of one point are counted as a pair at r = 0, and taken off afterwards. They can have
   more noise than all other pairs, unless the widths have close pairs measured. */
static double slopes_of_channels(const task *work, countable which) {
    enum { SAMPLES = 256 };
    const size_t count = work->points->count;
    if (work->points->channels == 1 || count == 0 ||
        (work->widths && widths_onset(work->widths) > 0))
        return 0;
    double sum = 0;
    for (uint64_t n = 0; n < SAMPLES; n++)
        sum += own_pairs(work, which, scramble(n) % count);
    return sum / SAMPLES * (double)count * slope_squared(task_highest_q(work), 0);
}

geometry geometry_of(const task *work, const tiler *tiles, countable which) {
    geometry shape = work->periodic ? geometry_of_cell(work, tiles, which)
                     : tiles        ? geometry_of_tiles(work, tiles, which)
                                    : geometry_of_ball(work, which);
    const double extra = slopes_of_channels(work, which);
    /* Those lie within range 1, which in a ball holds about 20 tiles of each set. */
    if (extra > 0 && !work->periodic && !tiles) {
        shape.pairs[1] = shape.pairs[0] * shape.tiles / (shape.tiles + 20 * work->set_count);
        shape.slopes[1] = shape.slopes[0];
    }
    shape.slopes[0] += extra;
    return shape;
}

double geometry_split(const geometry *shape, double radius) {
    double parts = 0;
    for (int n = 0; n < SAMPLED_ROWS; n++) {
        const double ratio = shape->radii[n] / radius;
        parts += ratio > 1 ? lesser(1.5 * ratio * ratio * ratio, TILE_POINTS) : 1;
    }
    return parts / SAMPLED_ROWS;
}
