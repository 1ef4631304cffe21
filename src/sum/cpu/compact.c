/* The inner loops of histogram/compact.c. */
#include "sum/cpu/vector.h"

typedef double four __attribute__((vector_size(COMPACT_MOMENTS * sizeof(double)), aligned(8)));

/* Where a run of pairs go: the bin, in the low bits, and the offset from its centre. */
typedef struct {
    union {
        double_bits vector[TILE_POINTS / DOUBLES];
        uint64_t one[TILE_POINTS];
    } bin;
    tile_values offset;
} places;

INLINE void find_places(const compact_set *set, size_t first, size_t count, const double from[3],
                        places *found) {
    const double x = from[0], y = from[1], z = from[2];
    const double *xs = &set->x[first], *ys = &set->y[first], *zs = &set->z[first];
    for (size_t v = 0; v * DOUBLES < count; v++) {
        const doubles dx = load_doubles(&xs[v * DOUBLES]) - x;
        const doubles dy = load_doubles(&ys[v * DOUBLES]) - y;
        const doubles dz = load_doubles(&zs[v * DOUBLES]) - z;
        /* At a distance of 0 this rounds to even, which is bin 0. */
        const doubles place = root_doubles(dx * dx + dy * dy + dz * dz) - 0.5;
        const doubles rounded = place + ROUND_DOUBLE;
        found->bin.vector[v] = (double_bits)rounded;
        found->offset.vector[v] = place - (rounded - ROUND_DOUBLE);
    }
}

/* `weights` is NULL where all are 1. */
INLINE void add_places(const places *found, size_t count, const double *weights, double weight,
                       double *moments) {
    static const four odd = {0, 1, 0, 1}, high = {0, 0, 1, 1};
#pragma GCC unroll 4
    for (size_t j = 0; j < count; j++) {
        four *bin = (four *)&moments[COMPACT_MOMENTS * (size_t)(uint32_t)found->bin.one[j]];
        const double x = found->offset.one[j];
        const four linear = x * odd + (1 - odd), square = x * high * x + (1 - high);
        *bin += weights ? linear * square * (weight * weights[j]) : linear * square;
    }
}

void KERNEL(measure_sets)(const compact_set *rows, const compact_set *columns, double *moments) {
    for (size_t i = 0; i < rows->count; i++) {
        const double from[3] = {rows->x[i], rows->y[i], rows->z[i]};
        const size_t end = rows == columns ? i : columns->count;
        for (size_t first = 0; first < end; first += TILE_POINTS) {
            const size_t count = fewer(TILE_POINTS, end - first);
            places found;
            find_places(columns, first, count, from, &found);
            if (rows->is_uniform && columns->is_uniform)
                add_places(&found, count, NULL, 1, moments);
            else
                add_places(&found, count, &columns->weight[first], rows->weight[i], moments);
        }
    }
}

double KERNEL(spread_moments)(const compact_rule *rule, const double *moments, size_t cells,
                              double *grid) {
    four weight_of[COMPACT_MOMENTS], nodes, sizes = {0};
    memcpy(weight_of, rule->weight, sizeof weight_of);
    memcpy(&nodes, rule->node, sizeof nodes);
    for (size_t cell = 0; cell < cells; cell++) {
        /* Two sums, so that fewer additions wait for the one before. */
        doubles sum[2][GRID_WIDTH / DOUBLES] = {{{0}}};
        const grid_stencil *stencil = rule->stencils;
        for (size_t bin = 0; bin < rule->bins; bin++, moments += COMPACT_MOMENTS) {
            const four size = (moments[0] * weight_of[0] + moments[1] * weight_of[1] +
                               (moments[2] * weight_of[2] + moments[3] * weight_of[3])) /
                              (nodes + (double)(int64_t)(cell * rule->bins + bin));
            UNROLL
            for (int k = 0; k < COMPACT_MOMENTS; k++, stencil++) {
                sizes[k] += fabs(size[k]);
                UNROLL
                for (size_t v = 0; v < GRID_WIDTH / DOUBLES; v++)
                    sum[k % 2][v] += size[k] * load_doubles(&stencil->weight[v * DOUBLES]);
            }
        }
        double *touched = &grid[cell] + rule->stencils->first;
        UNROLL
        for (size_t v = 0; v < GRID_WIDTH / DOUBLES; v++)
            store_doubles(&touched[v * DOUBLES],
                          load_doubles(&touched[v * DOUBLES]) + (sum[0][v] + sum[1][v]));
    }
    return sizes[0] + sizes[1] + sizes[2] + sizes[3];
}
