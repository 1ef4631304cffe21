/* Adds the moments of each distance to its bin, in double. */
#include "sum/cpu/squares.h"

/* Moments come in fours, so a wider vector would not divide their number. */
enum { LANES = DOUBLES < 4 ? DOUBLES : 4 };
typedef double moment_vector __attribute__((vector_size(LANES * sizeof(double)), aligned(8)));

/* What one row's pairs add: the bin, in the low bits, and the powers that the moments are made
   of. */
typedef struct {
    union {
        double_bits vector[TILE_POINTS / DOUBLES];
        uint64_t one[TILE_POINTS];
    } bin;
    tile_values x, x2, x4, weight;
} row_terms;

/* The weight times 1, x, x^2 and so on. */
INLINE moment_vector first_powers(const row_terms *terms, size_t j) {
#if VECTOR_BYTES == 16
    return (moment_vector){terms->weight.one[j], terms->weight.one[j] * terms->x.one[j]};
#else
    static const moment_vector odd = {0, 1, 0, 1};
    static const moment_vector high = {0, 0, 1, 1};
    return (terms->x.one[j] * odd + (1 - odd)) * (terms->x2.one[j] * high + (1 - high)) *
           terms->weight.one[j];
#endif
}

INLINE void add_terms(const row_terms *terms, size_t count, size_t stride, double *window) {
    for (size_t j = 0; j < count; j++) {
        moment_vector *moments = (moment_vector *)&window[(uint32_t)terms->bin.one[j] * stride];
        const double onward = LANES == 4 ? terms->x4.one[j] : terms->x2.one[j];
        moment_vector power = first_powers(terms, j);
        UNROLL
        for (size_t v = 0; v < stride / LANES; v++) {
            moments[v] += power;
            power *= onward;
        }
    }
}

INLINE void add_row(const row_terms *terms, size_t count, int moments, double *window) {
    if (moments == 4)
        add_terms(terms, count, 4, window);
    else if (moments == 8)
        add_terms(terms, count, 8, window);
    else
        add_terms(terms, count, MOST_MOMENTS, window);
}

/* Sets the terms of one vector of pairs. A distance r is at scale * r - origin, in bins. */
INLINE void place_pairs(doubles square, doubles weight, double scale, double origin, size_t v,
                        row_terms *terms) {
    const doubles place = root_doubles(square) * scale - origin;
    const doubles rounded = place + ROUND_DOUBLE;
    const doubles offset = place - (rounded - ROUND_DOUBLE);
    terms->bin.vector[v] = (double_bits)rounded;
    terms->x.vector[v] = offset;
    terms->x2.vector[v] = offset * offset;
    terms->x4.vector[v] = (offset * offset) * (offset * offset);
    terms->weight.vector[v] = weight;
}

void KERNEL(measure_pairs)(const tile_pair *tiles, const binning *bins, int64_t first_bin,
                           double *window) {
    column_values column;
    load_values(tiles, &column);
    const double scale = 1 / bins->width;
    const double origin = (double)first_bin + bins->offset;
    const bool cut = isfinite(tiles->cutoff);
    for (int i = 0; i < tiles->row->count; i++) {
        if (cut && is_out_of_reach(tiles, i))
            continue;
        const tile_point row = tiles->points[tiles->row->first + (uint64_t)i];
        size_t count = (size_t)(tiles->own ? i : tiles->column->count);
        row_terms terms;
        if (cut) {
            double squares[TILE_POINTS + DOUBLES], weights[TILE_POINTS + DOUBLES];
            count = gather_within(tiles, &column, i, &column.weight, 0, squares, weights);
            store_doubles(&squares[count], (doubles){0});
            store_doubles(&weights[count], (doubles){0});
            for (size_t v = 0; v * DOUBLES < count; v++)
                place_pairs(load_doubles(&squares[v * DOUBLES]),
                            load_doubles(&weights[v * DOUBLES]) * row.weight, scale, origin, v,
                            &terms);
        } else {
            for (size_t v = 0; v * DOUBLES < count; v++)
                place_pairs(squares_from(&row, &column, v), column.weight.vector[v] * row.weight,
                            scale, origin, v, &terms);
        }
        add_row(&terms, count, bins->moments, window);
    }
}
