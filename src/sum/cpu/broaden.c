/* Adds the moments of each pair's Gaussian to its cell, in double: see broadened/levels.h. A vector
   holds one moment of several pairs, and is turned into several moments of one pair to be added. */
#include "sum/cpu/vector.h"

/* The pairs of one point of the row. */
typedef struct {
    tile_values square, variance, weight;
} row_pairs;

/* Where each pair goes, and what its moments are made of. */
typedef struct {
    union {
        double_bits vector[TILE_POINTS / DOUBLES];
        uint64_t one[TILE_POINTS];
    } level, bin; /* the second in its low bits */
    tile_values x, y, size;
} placed_pairs;

static void place_pairs(const row_pairs *pairs, int count, const level_grid *given,
                        placed_pairs *placed) {
    const level_grid grid = *given;
    const double per_cutoff = grid.window_cutoff > 0 ? 1 / grid.window_cutoff : 0;
    for (int v = 0; v * DOUBLES < count; v++) {
        const doubles square = at_least(pairs->square.vector[v], grid.least_r * grid.least_r);
        const doubles r = root_doubles(square), inverse = 1 / r;
        doubles variance = pairs->variance.vector[v], size = pairs->weight.vector[v] * inverse;
        if (grid.has_widths)
            variance *= at_least(1 + grid.qbroad * grid.qbroad * square -
                                     (grid.delta1 + grid.delta2 * inverse) * inverse,
                                 0);
        if (grid.strain > 0)
            variance += grid.strain * grid.strain * square;
        if (grid.window_cutoff > 0) {
            const rotation turn = rotation_by(r * per_cutoff);
            size *= ((1 - r * per_cutoff) * turn.cosine + M_1_PI * turn.sine) * turn.sine *
                    inverse * (M_1_PI * grid.window_cutoff);
        }
        const doubles shifted = variance + grid.shift;
        const double_bits level = (double_bits)shifted >> (52 - grid.bits);
        const double_bits middle = (level + level + 1) << (51 - grid.bits);
        const doubles scale = grid.fineness * (doubles)(INVERSE_ROOT_BITS - (middle >> 1));
        const doubles rounded = r * scale + ROUND_DOUBLE;
        placed->level.vector[v] = level - grid.first;
        placed->bin.vector[v] = (double_bits)rounded;
        placed->x.vector[v] = r * scale - (rounded - ROUND_DOUBLE);
        placed->y.vector[v] = (shifted - (doubles)middle) * scale * scale;
        placed->size.vector[v] = size;
    }
}

INLINE void add_vector(const placed_pairs *placed, int v, int lanes, const uint32_t *first_cell,
                       double *room) {
    const doubles x = placed->x.vector[v], y = placed->y.vector[v];
    doubles moments[CELL_MOMENTS] = {placed->size.vector[v], placed->size.vector[v] * x};
    UNROLL
    for (int n = 1; n + 1 < CELL_MOMENTS; n++)
        moments[n + 1] = x * moments[n] + (double)n * y * moments[n - 1];
    UNROLL
    for (int n = 0; n < CELL_MOMENTS; n += DOUBLES)
        transpose(&moments[n]);
    UNROLL
    for (int lane = 0; lane < DOUBLES; lane++) {
        if (lane >= lanes)
            break;
        const int j = v * DOUBLES + lane;
        const size_t cell = first_cell[placed->level.one[j]] + (uint32_t)placed->bin.one[j];
        double *sums = &room[cell * CELL_MOMENTS];
        UNROLL
        for (int n = 0; n < CELL_MOMENTS; n += DOUBLES)
            store_doubles(&sums[n], load_doubles(&sums[n]) + moments[n + lane]);
    }
}

static int keep_within(row_pairs *pairs, int count, double cutoff) {
    int kept = 0;
    for (int j = 0; j < count; j++) {
        const double square = pairs->square.one[j];
        pairs->square.one[kept] = square;
        pairs->variance.one[kept] = pairs->variance.one[j];
        pairs->weight.one[kept] = pairs->weight.one[j];
        kept += square < cutoff * cutoff;
    }
    return kept;
}

void KERNEL(broaden_pairs)(const tile_pair *tiles, const double *variances, const level_grid *grid,
                           double *room) {
    const int columns = tiles->column->count;
    tile_values x, y, z, weight, variance;
    for (int j = 0; j < (int)divide_up((size_t)columns, DOUBLES) * DOUBLES; j++) {
        const uint64_t at = tiles->column->first + (uint64_t)(j % columns);
        x.one[j] = tiles->points[at].x + tiles->shift[0];
        y.one[j] = tiles->points[at].y + tiles->shift[1];
        z.one[j] = tiles->points[at].z + tiles->shift[2];
        weight.one[j] = tiles->points[at].weight;
        variance.one[j] = variances[at];
    }
    const bool cut = isfinite(tiles->cutoff);
    for (int i = 0; i < tiles->row->count; i++) {
        if (cut && is_out_of_reach(tiles, i))
            continue;
        const tile_point row = tiles->points[tiles->row->first + (uint64_t)i];
        const double own = variances[tiles->row->first + (uint64_t)i];
        int count = tiles->own ? i : columns;
        row_pairs pairs;
        for (int v = 0; v * DOUBLES < count; v++) {
            const doubles dx = x.vector[v] - row.x, dy = y.vector[v] - row.y,
                          dz = z.vector[v] - row.z;
            pairs.square.vector[v] = dx * dx + dy * dy + dz * dz;
            pairs.variance.vector[v] = variance.vector[v] + own;
            pairs.weight.vector[v] = weight.vector[v] * row.weight;
        }
        count = cut ? keep_within(&pairs, count, tiles->cutoff) : count;
        placed_pairs placed;
        place_pairs(&pairs, count, grid, &placed);
        for (int v = 0; v < count / DOUBLES; v++)
            add_vector(&placed, v, DOUBLES, grid->first_cell, room);
        if (count % DOUBLES)
            add_vector(&placed, count / DOUBLES, count % DOUBLES, grid->first_cell, room);
    }
}
