/* Adds the moments of each distance to its bin, in double. */
#include "sum/cpu/vector.h"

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
INLINE moment_vector first_powers(const row_terms *terms, int j) {
#if VECTOR_BYTES == 16
    return (moment_vector){terms->weight.one[j], terms->weight.one[j] * terms->x.one[j]};
#else
    static const moment_vector odd = {0, 1, 0, 1};
    static const moment_vector high = {0, 0, 1, 1};
    return (terms->x.one[j] * odd + (1 - odd)) * (terms->x2.one[j] * high + (1 - high)) *
           terms->weight.one[j];
#endif
}

/* Adds the first `count` terms, or with a list those that it names. */
INLINE void add_terms(const row_terms *terms, const uint8_t *list, int count, size_t stride,
                      double *window) {
    for (int n = 0; n < count; n++) {
        const int j = list ? list[n] : n;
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

INLINE void add_row(const row_terms *terms, const uint8_t *list, int count, int moments,
                    double *window) {
    if (moments == 4)
        add_terms(terms, list, count, 4, window);
    else if (moments == 8)
        add_terms(terms, list, count, 8, window);
    else
        add_terms(terms, list, count, MOST_MOMENTS, window);
}

static void add_row_within(const row_terms *terms, const tile_values *squares, int count,
                           double cutoff, int moments, double *window) {
    _Static_assert(TILE_POINTS <= UINT8_MAX + 1, "a column's number must fit");
    uint8_t list[TILE_POINTS];
    int listed = 0;
    for (int j = 0; j < count; j++) {
        list[listed] = (uint8_t)j;
        listed += squares->one[j] < cutoff * cutoff;
    }
    add_row(terms, list, listed, moments, window);
}

void KERNEL(measure_pairs)(const tile_pair *tiles, const binning *bins, int64_t first_bin,
                           double *window) {
    const int columns = tiles->column->count;
    tile_values x;
    tile_values y;
    tile_values z;
    tile_values weight;
    for (int j = 0; j < (int)divide_up((size_t)columns, DOUBLES) * DOUBLES; j++) {
        const tile_point *point = &tiles->points[tiles->column->first + (uint64_t)(j % columns)];
        x.one[j] = point->x + tiles->shift[0];
        y.one[j] = point->y + tiles->shift[1];
        z.one[j] = point->z + tiles->shift[2];
        weight.one[j] = point->weight;
    }
    const double scale = 1 / bins->width;
    const double origin = (double)first_bin + bins->offset;
    const bool cut = isfinite(tiles->cutoff);
    for (int i = 0; i < tiles->row->count; i++) {
        if (cut && is_out_of_reach(tiles, i))
            continue;
        const tile_point row = tiles->points[tiles->row->first + (uint64_t)i];
        const int count = tiles->own ? i : columns;
        row_terms terms;
        tile_values squares;
        for (int v = 0; v * DOUBLES < count; v++) {
            const doubles dx = x.vector[v] - row.x;
            const doubles dy = y.vector[v] - row.y;
            const doubles dz = z.vector[v] - row.z;
            squares.vector[v] = dx * dx + dy * dy + dz * dz;
            const doubles place = root_doubles(squares.vector[v]) * scale - origin;
            const doubles rounded = place + ROUND_DOUBLE;
            const doubles offset = place - (rounded - ROUND_DOUBLE);
            terms.bin.vector[v] = (double_bits)rounded;
            terms.x.vector[v] = offset;
            terms.x2.vector[v] = offset * offset;
            terms.x4.vector[v] = (offset * offset) * (offset * offset);
            terms.weight.vector[v] = weight.vector[v] * row.weight;
        }
        if (cut)
            add_row_within(&terms, &squares, count, tiles->cutoff, bins->moments, window);
        else
            add_row(&terms, NULL, count, bins->moments, window);
    }
}
