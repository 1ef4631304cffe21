/* Compact tiles of points, and the numbering of their pairs as work units. */
#ifndef DEBYE_SUM_TILES_TILES_H
#define DEBYE_SUM_TILES_TILES_H

#include "sum/portable.h"

enum { TILE_POINTS = 256 };

typedef struct {
    double x, y, z, weight;
} tile_point;

/* Points of one set that lie close together. Kernels that work in float take their offsets from a
   tile's centre in double first: rounding x itself would cost 1e-4 of I(q) at 50,000 atoms. */
typedef struct {
    double centre[3];
    double half[3]; /* of the sides of the box around the points */
    double radius;  /* of the sphere around them */
    uint64_t first;
    int count;
    float weight; /* the sum of its points' weights */
} tile;

/* Whether the pairs of two tiles that each have one sign are negative. A sum that is too small for
   a float still has its sign. */
EVERYWHERE bool tiles_are_opposite(const tile *a, const tile *b) {
    return copysignf(1, a->weight) != copysignf(1, b->weight);
}

EVERYWHERE int tile_longest_axis(const tile *of) {
    const int axis = of->half[1] > of->half[0];
    return of->half[2] > greater(of->half[0], of->half[1]) ? 2 : axis;
}

/* Whether the parts of a tile, on the two sides of its middle, are far enough apart to be tiles of
   their own. Two points always have a gap between them, so a few are left together. */
EVERYWHERE bool is_wide_gap(const tile *whole, const tile parts[2]) {
    return whole->count > 8 && greater(parts[0].radius, parts[1].radius) < whole->radius / 4;
}

/* The units of one pair of sets: each tile of the smaller set, a row, against strips of columns.
   Within one set a row meets itself and the half of the tiles that follow it round a circle, so
   that all rows are as long. */
typedef struct {
    uint64_t first_unit;
    uint32_t pair;
    uint32_t first_row, rows;
    uint32_t column_set;
    uint32_t first_column, columns; /* all the tiles of the other set */
    uint32_t width;                 /* how many of them a row meets */
    uint32_t strips;                /* in a row */
    bool same_set;
    bool uniform;  /* all weights in both sets are 1 */
    bool one_sign; /* none of their tiles has weights of both signs */
} unit_block;

/* With a cutoff the units are listed: a row against consecutive tiles, moved by whole periods. */
typedef struct {
    uint32_t block, row;
    uint32_t first, count;
    int32_t shift[3];
} listed_unit;

/* Its pointers are all to host memory or all to device memory. */
typedef struct {
    const tile_point *points;
    const tile *tiles;
    const unit_block *blocks;
    uint64_t point_count, units;
    uint32_t tile_count, block_count;
    const listed_unit *listed; /* [units], or NULL when there is no cutoff */
    double cutoff;
    double period[3][3];
} tiling;

/* One work unit. */
typedef struct {
    const unit_block *block;
    uint32_t row;
    uint32_t start, count;
    bool shifted;
    double shift[3]; /* of the columns */
} tile_strip;

EVERYWHERE tile_strip tiling_strip(const tiling *tiled, uint64_t unit) {
    uint32_t low = 0;
    LAST_AT_MOST(low, tiled->block_count, tiled->blocks[middle].first_unit <= unit);
    const unit_block *block = &tiled->blocks[low];
    const uint32_t row = (uint32_t)((unit - block->first_unit) / block->strips);
    const uint64_t strip = (unit - block->first_unit) % block->strips;
    const uint32_t start = (uint32_t)(strip * block->width / block->strips);
    uint32_t end = (uint32_t)((strip + 1) * block->width / block->strips);
    /* Two tiles that face each other across the circle meet in the first one's row. */
    if (block->same_set && 2 * (end - 1) == block->columns && 2 * row >= block->columns)
        end--;
    const tile_strip found = {
        block,    block->first_row + row, block->same_set ? start + row : start, end - start, false,
        {0, 0, 0}};
    return found;
}

EVERYWHERE double listed_shift(const tiling *tiled, const listed_unit *unit, int axis) {
    return unit->shift[0] * tiled->period[0][axis] + unit->shift[1] * tiled->period[1][axis] +
           unit->shift[2] * tiled->period[2][axis];
}

EVERYWHERE tile_strip listed_strip(const tiling *tiled, uint64_t number) {
    const listed_unit *unit = &tiled->listed[number];
    const tile_strip found = {
        &tiled->blocks[unit->block],
        unit->row,
        unit->first,
        unit->count,
        unit->shift[0] != 0 || unit->shift[1] != 0 || unit->shift[2] != 0,
        {listed_shift(tiled, unit, 0), listed_shift(tiled, unit, 1), listed_shift(tiled, unit, 2)}};
    return found;
}

/* Whether a column is the row itself, in which each pair is met twice. */
EVERYWHERE bool is_own_tile(const tile_strip *strip, uint32_t column) {
    return column == strip->row && !strip->shifted;
}

EVERYWHERE uint32_t strip_column(const tile_strip *strip, uint32_t k) {
    return strip->block->first_column + (strip->start + k) % strip->block->columns;
}

/* What can be said of the distances between two tiles without looking at their points. */
typedef struct {
    double least, between_centres, most;
} tile_reach;

/* Bounds are rounded too, so a tile is given up only when it is past the cutoff by this share. */
#define REACH_SLACK 1e-9

/* With the second tile moved by `shift`. */
EVERYWHERE tile_reach tiles_reach(const tile *a, const tile *b, const double shift[3]) {
    double gap = 0;
    double centres = 0;
    double extent = 0;
    for (int k = 0; k < 3; k++) {
        const double apart = fabs(a->centre[k] - shift[k] - b->centre[k]);
        const double halves = a->half[k] + b->half[k];
        gap += greater(apart - halves, 0) * greater(apart - halves, 0);
        centres += apart * apart;
        extent += (apart + halves) * (apart + halves);
    }
    centres = sqrt(centres);
    const double radii = a->radius + b->radius;
    const tile_reach reach = {greater(sqrt(gap), centres - radii), centres,
                              lesser(sqrt(extent), centres + radii)};
    return reach;
}

#endif
