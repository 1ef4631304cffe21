/* Counts dithered distances in a window of fine bins, in float, and sums the counts afterwards. */
#include "sum/cpu/vector.h"

enum { VECTORS = TILE_POINTS / FLOATS };
/* What 31 bits leave for a fraction of a step. */
enum { DITHER_BITS = 13 };
_Static_assert(CPU_FINE_BINS <= 1 << (30 - DITHER_BITS), "a place in a window must fit");

typedef union {
    floats vector[VECTORS];
    float one[TILE_POINTS];
} tile_floats;

typedef union {
    integers vector[VECTORS];
    uint32_t one[TILE_POINTS];
} tile_integers;

/* A tile's points in steps from the centre of the row tile. */
typedef struct {
    tile_floats x, y, z;
    tile_floats square; /* of the length; beyond the origin, less the origin's */
    tile_integers dither;
} column_points;

typedef struct {
    float x, y, z; /* times -2 */
    float square;
    int32_t dither;
} row_point;

static void load_column(const tile_pair *tiles, const count_window *window, double less,
                        column_points *column) {
    const int count = tiles->column->count;
    const double scale = 1 / window->step;
    double centre[3];
    for (int k = 0; k < 3; k++)
        centre[k] = tiles->row->centre[k] - tiles->shift[k];
    for (int j = 0; j < (int)divide_up((size_t)count, FLOATS) * FLOATS; j++) {
        const uint64_t index = tiles->column->first + (uint64_t)(j < count ? j : 0);
        const turned_point p = turn_point(&tiles->points[index], centre, scale);
        column->x.one[j] = (float)p.x;
        column->y.one[j] = (float)p.y;
        column->z.one[j] = (float)p.z;
        column->square.one[j] = (float)(p.square - less);
        column->dither.one[j] = column_dither(window, index, DITHER_BITS);
    }
}

INLINE row_point load_row(const tile_pair *tiles, const count_window *window, int i) {
    const turned_point p = turn_point(&tiles->points[tiles->row->first + (uint64_t)i],
                                      tiles->row->centre, 1 / window->step);
    return (row_point){(float)(-2 * p.x), (float)(-2 * p.y), (float)(-2 * p.z), (float)p.square,
                       (int32_t)row_dither(window, i, DITHER_BITS)};
}

INLINE floats find_squares(const row_point *row, const column_points *column, int v,
                           count_form form) {
    const floats x = column->x.vector[v];
    const floats y = column->y.vector[v];
    const floats z = column->z.vector[v];
    if (form == BY_DIFFERENCES) {
        const floats dx = x + 0.5F * row->x;
        const floats dy = y + 0.5F * row->y;
        const floats dz = z + 0.5F * row->z;
        return dx * dx + dy * dy + dz * dz;
    }
    /* The row's square goes in first, where the sum is small and its last bits are random. */
    return (((row->square + row->x * x) + row->y * y) + row->z * z) + column->square.vector[v];
}

INLINE integers find_bins(const row_point *row, const column_points *column, int v, float start,
                          count_form form) {
    const floats square = find_squares(row, column, v, form);
    const float one = 1 << DITHER_BITS;
    const floats place = form == BEYOND_ORIGIN
                             ? one * square / (root_floats(square + start * start) + start)
                             : one * root_floats(square) - one * start;
    return (__builtin_convertvector(place, integers) + (column->dither.vector[v] ^ row->dither)) >>
           DITHER_BITS;
}

/* The bins of one row are found while those of the row before are counted, so that the vector and
   the memory units work side by side. */
INLINE void count_rows(const tile_pair *tiles, const count_window *window,
                       const column_points *column, float start, count_form form,
                       fine_count *counts) {
    tile_integers bins[2] = {0};
    const int count = tiles->column->count;
    const int whole = count / FLOATS;
    row_point row = load_row(tiles, window, 0);
    for (int v = 0; v * FLOATS < count; v++)
        bins[0].vector[v] = find_bins(&row, column, v, start, form);

    for (int i = 1; i <= tiles->row->count; i++) {
        const uint32_t *ready = bins[(i - 1) % 2].one;
        integers *next = bins[i % 2].vector;
        int v = 0;
        if (i < tiles->row->count) {
            row = load_row(tiles, window, i);
            for (; v < whole; v++) {
                next[v] = find_bins(&row, column, v, start, form);
                UNROLL
                for (int lane = 0; lane < FLOATS; lane++)
                    counts[ready[v * FLOATS + lane]]++;
            }
            if (v * FLOATS < count)
                next[v] = find_bins(&row, column, v, start, form);
        }
        for (int j = v * FLOATS; j < count; j++)
            counts[ready[j]]++;
    }
}

/* Of the lanes that float cannot decide, those that are within the cutoff. */
static unsigned settle(const tile_pair *tiles, int i, int first, unsigned doubtful) {
    const tile_point *row = &tiles->points[tiles->row->first + (uint64_t)i];
    const tile_point *column = &tiles->points[tiles->column->first + (uint64_t)first];
    for (int lane = 0; lane < FLOATS; lane++)
        if (doubtful >> lane & 1 && !is_within(row, &column[lane], tiles->shift, tiles->cutoff))
            doubtful ^= 1U << lane;
    return doubtful;
}

/* For two tiles that the cutoff passes through. A pair is in or out by its true distance, before
   any dither. */
INLINE uint32_t count_rows_within(const tile_pair *tiles, const count_window *window,
                                  const column_points *column, double less, count_form form,
                                  fine_count *counts) {
    const double most = tiles_reach(tiles->row, tiles->column, tiles->shift).between_centres +
                        tiles->row->radius + tiles->column->radius;
    const double limit = pow(tiles->cutoff / window->step, 2) - less;
    const float inside = (float)(limit - doubtful_square(most / window->step));
    const float outside = (float)(limit + doubtful_square(most / window->step));
    const int count = tiles->column->count;
    uint32_t total = 0;
    for (int i = 0; i < tiles->row->count; i++) {
        if (is_out_of_reach(tiles, i))
            continue;
        const row_point row = load_row(tiles, window, i);
        uint32_t bins[TILE_POINTS + FLOATS];
        uint32_t *end = bins;
        for (int v = 0; v * FLOATS < count; v++) {
            const floats square = find_squares(&row, column, v, form);
            const unsigned there = count - v * FLOATS < FLOATS ? (1U << count % FLOATS) - 1 : ~0U;
            unsigned chosen = lanes_below(square, inside) & there;
            const unsigned doubtful = (lanes_below(square, outside) & there) ^ chosen;
            if (doubtful)
                chosen |= settle(tiles, i, v * FLOATS, doubtful);
            end = store_chosen(end, find_bins(&row, column, v, window->start, form), chosen);
        }
#pragma GCC unroll 4
        for (const uint32_t *bin = bins; bin < end; bin++)
            counts[*bin]++;
        total += (uint32_t)(end - bins);
    }
    return total;
}

INLINE uint32_t count_by(const tile_pair *tiles, const count_window *window, count_form form,
                         fine_count *counts) {
    const double less = form == BEYOND_ORIGIN ? (double)window->start * window->start : 0;
    column_points column;
    load_column(tiles, window, less, &column);
    if (isfinite(tiles->cutoff))
        return count_rows_within(tiles, window, &column, less, form, counts);
    count_rows(tiles, window, &column, window->start, form, counts);
    return (uint32_t)(tiles->row->count * tiles->column->count);
}

uint32_t KERNEL(count_pairs)(const tile_pair *tiles, const count_window *window,
                             fine_count *counts) {
    if (window->start > FAR_STEPS)
        return count_by(tiles, window, BEYOND_ORIGIN, counts);
    if (tiles_reach(tiles->row, tiles->column, tiles->shift).least < NEAR_STEPS * window->step)
        return count_by(tiles, window, BY_DIFFERENCES, counts);
    return count_by(tiles, window, BY_SQUARES, counts);
}

typedef fine_count fine_counts __attribute__((vector_size(FLOATS * sizeof(fine_count))));

INLINE void sum_moments(const fine_count *counts, int count, float first, float step, int moments,
                        double *sums, double *squares) {
    integers lanes;
    for (int lane = 0; lane < FLOATS; lane++)
        lanes[lane] = lane;
    integers total = {0};
    floats square = {0};
    floats moment[MOST_MOMENTS] = {{0}};
    for (int k = 0; k < count; k += FLOATS) {
        fine_counts loaded;
        memcpy(&loaded, &counts[k], sizeof loaded);
        const integers index = lanes + k;
        const integers own = __builtin_convertvector(loaded, integers) & (index < count);
        const floats x = first + step * __builtin_convertvector(index, floats);
        floats power = __builtin_convertvector(own, floats);
        total += own;
        square += power * power;
        UNROLL
        for (int n = 1; n < moments; n++) {
            power *= x;
            moment[n] += power;
        }
    }
    int64_t pairs = 0;
    float across = 0;
    for (int lane = 0; lane < FLOATS; lane++) {
        pairs += total[lane];
        across += square[lane];
    }
    sums[0] = (double)pairs;
    *squares = across;
    for (int n = 1; n < moments; n++) {
        across = 0;
        for (int lane = 0; lane < FLOATS; lane++)
            across += moment[n][lane];
        sums[n] = across;
    }
}

void KERNEL(sum_counts)(const fine_count *counts, int count, float x, float step, int moments,
                        double *sums, double *squares) {
    if (moments <= 8)
        sum_moments(counts, count, x, step, 8, sums, squares);
    else
        sum_moments(counts, count, x, step, MOST_MOMENTS, sums, squares);
}
