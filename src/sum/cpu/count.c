/* Counts dithered distances in a window of fine bins, in float, and sums the counts afterwards. */
#include "sum/cpu/vector.h"

typedef union {
    floats vector[TILE_POINTS / FLOATS];
    float one[TILE_POINTS];
} tile_floats;

typedef union {
    integers vector[TILE_POINTS / FLOATS];
    uint32_t one[TILE_POINTS];
} tile_integers;

/* A tile's points in steps from the centre of the row tile. */
typedef struct {
    tile_floats x, y, z;
    tile_floats square; /* of the length; beyond the origin, less the origin's */
    tile_integers dither;
    double weight[TILE_POINTS];
} column_points;

INLINE void place_point(const tile_point *point, const double centre[3], double scale, double less,
                        int j, column_points *column) {
    const turned_point p = turn_point(point, centre, scale);
    column->x.one[j] = (float)p.x;
    column->y.one[j] = (float)p.y;
    column->z.one[j] = (float)p.z;
    column->square.one[j] = (float)(p.square - less);
    column->weight[j] = point->weight;
}

static void load_column(const tile_pair *tiles, const count_window *window, double less,
                        column_points *restrict column) {
    const int count = tiles->column->count;
    const tile_point *points = &tiles->points[tiles->column->first];
    const double scale = 1 / window->step;
    double centre[3];
    for (int k = 0; k < 3; k++)
        centre[k] = tiles->row->centre[k] - tiles->shift[k];
    for (int j = 0; j < count; j++)
        place_point(&points[j], centre, scale, less, j, column);
    /* Spare lanes hold a point too, so that their bins are numbers. */
    int end = count;
    for (; end % FLOATS != 0; end++)
        place_point(&points[0], centre, scale, less, end, column);
    /* One random word serves two points. */
    for (int n = 0; n < end / 2; n++) {
        const uint64_t random = column_dither(window, first_dithered(tiles) + (uint64_t)n) &
                                ((1U << DITHER_BITS) - 1) * 0x100000001U;
        memcpy(&column->dither.one[2 * (size_t)n], &random, sizeof random);
    }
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
    return (CONVERT(place, integers) + (column->dither.vector[v] ^ row->dither)) >> DITHER_BITS;
}

INLINE void add_pair(void *fine, uint32_t bin, bool weighted, double weight, const double *other) {
    if (weighted)
        ((fine_weight *)fine)[bin] += weight * *other;
    else
        ((fine_count *)fine)[bin]++;
}

/* The bins of one row are found while those of the row before are counted, so that the vector and
   the memory units work side by side. */
INLINE void count_rows(const tile_pair *tiles, const open_window *open, const column_points *column,
                       count_form form, bool weighted) {
    tile_integers bins[2] = {0};
    void *fine = open->fine;
    const float start = (float)open->window.start;
    const int rows = tiles->row->count;
    const int count = tiles->column->count;
    const int whole = count / FLOATS;
    for (int v = 0; v * FLOATS < count; v++)
        bins[0].vector[v] = find_bins(&open->row[0], column, v, start, form);

    for (int i = 1; i <= rows; i++) {
        const uint32_t *ready = bins[(i - 1) % 2].one;
        const double weight = open->row[i - 1].weight;
        integers *next = bins[i % 2].vector;
        int v = 0;
        if (i < rows) {
            const row_point row = open->row[i];
            for (; v < whole; v++) {
                next[v] = find_bins(&row, column, v, start, form);
                const size_t first = (size_t)v * FLOATS;
                UNROLL
                for (size_t j = first; j < first + FLOATS; j++)
                    add_pair(fine, ready[j], weighted, weight, &column->weight[j]);
            }
            if (v * FLOATS < count)
                next[v] = find_bins(&row, column, v, start, form);
        }
        for (int j = v * FLOATS; j < count; j++)
            add_pair(fine, ready[j], weighted, weight, &column->weight[j]);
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
INLINE uint32_t count_rows_within(const tile_pair *tiles, const open_window *open,
                                  const column_points *column, double less, count_form form,
                                  bool weighted) {
    const count_window *window = &open->window;
    void *fine = open->fine;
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
        const row_point row = open->row[i];
        uint32_t bins[TILE_POINTS + FLOATS];
        uint32_t *end = bins;
        for (int v = 0; v * FLOATS < count; v++) {
            const floats square = find_squares(&row, column, v, form);
            const unsigned there = count - v * FLOATS < FLOATS ? (1U << count % FLOATS) - 1 : ~0U;
            unsigned chosen = lanes_below(square, inside) & there;
            const unsigned doubtful = (lanes_below(square, outside) & there) ^ chosen;
            if (doubtful)
                chosen |= settle(tiles, i, v * FLOATS, doubtful);
            integers found = find_bins(&row, column, v, (float)window->start, form);
            /* A weighted pair takes its column along. */
            if (weighted)
                found = found * TILE_POINTS + (lane_numbers() + v * FLOATS);
            end = store_chosen(end, found, chosen);
        }
#pragma GCC unroll 4
        for (const uint32_t *bin = bins; bin < end; bin++)
            add_pair(fine, weighted ? *bin / TILE_POINTS : *bin, weighted, row.weight,
                     &column->weight[*bin % TILE_POINTS]);
        total += (uint32_t)(end - bins);
    }
    return total;
}

INLINE uint32_t count_by(const tile_pair *tiles, const open_window *open, count_form form) {
    const double less = form == BEYOND_ORIGIN ? open->window.start * open->window.start : 0;
    column_points column;
    memset(column.weight, 0, sizeof column.weight);
    load_column(tiles, &open->window, less, &column);
    if (isfinite(tiles->cutoff))
        return open->weighted ? count_rows_within(tiles, open, &column, less, form, true)
                              : count_rows_within(tiles, open, &column, less, form, false);
    if (open->weighted)
        count_rows(tiles, open, &column, form, true);
    else
        count_rows(tiles, open, &column, form, false);
    return (uint32_t)(tiles->row->count * tiles->column->count);
}

uint32_t KERNEL(count_pairs)(const tile_pair *tiles, const open_window *open) {
    const count_window *window = &open->window;
    if (window->start > far_steps(&(count_rule){.order = 1}))
        return count_by(tiles, open, BEYOND_ORIGIN);
    if (tiles_reach(tiles->row, tiles->column, tiles->shift).least < NEAR_STEPS * window->step)
        return count_by(tiles, open, BY_DIFFERENCES);
    return count_by(tiles, open, BY_SQUARES);
}

uint32_t KERNEL(total_count)(const open_window *open) {
    const fine_count *counts = open->fine;
    uint32_t total = 0;
    for (int k = 0; k < open->window.used; k++)
        total += counts[k];
    return total;
}

typedef fine_count fine_counts __attribute__((vector_size(FLOATS * sizeof(fine_count))));
typedef fine_weight fine_weights __attribute__((vector_size(FLOATS * sizeof(fine_weight))));

INLINE floats load_fine(const open_window *open, int k, bool weighted) {
    if (weighted) {
        fine_weights loaded;
        memcpy(&loaded, (const fine_weight *)open->fine + k, sizeof loaded);
        return CONVERT(loaded, floats);
    }
    fine_counts loaded;
    memcpy(&loaded, (const fine_count *)open->fine + k, sizeof loaded);
    const integers counts = CONVERT(loaded, integers);
    return CONVERT(counts, floats);
}

static double total_weight(const fine_weight *weights, int count) {
    doubles sums = {0};
    int k = 0;
    for (; k + DOUBLES <= count; k += DOUBLES)
        sums += load_doubles(&weights[k]);
    double total = sum_doubles(sums);
    for (; k < count; k++)
        total += weights[k];
    return total;
}

/* A window has at most 2^24 pairs, so a sum of counts is exact in float. */
INLINE void sum_moments(const open_window *open, int first, int count, float first_x, float step,
                        int moments, bool weighted, double *sums, double *squares) {
    _Static_assert(STRIP_TILES * TILE_POINTS * TILE_POINTS <= 1 << 24, "a float must hold them");
    floats square = {0};
    floats moment[MOST_MOMENTS] = {{0}};
    for (int k = 0; k < count; k += FLOATS) {
        const integers index = lane_numbers() + k;
        const floats x = first_x + step * CONVERT(index, floats);
        floats power = (floats)((integers)load_fine(open, first + k, weighted) & (index < count));
        square += power * power;
        UNROLL
        for (int n = 0; n < moments; n++, power *= x)
            moment[n] += power;
    }
    *squares = sum_floats(square);
    UNROLL
    for (int n = 0; n < moments; n++)
        sums[n] = sum_floats(moment[n]);
    if (weighted)
        sums[0] = total_weight((const fine_weight *)open->fine + first, count);
}

void KERNEL(sum_counts)(const open_window *open, int first, int count, double x, double step,
                        int moments, double *sums, double *squares) {
    if (moments <= 8)
        sum_moments(open, first, count, (float)x, (float)step, 8, open->weighted, sums, squares);
    else
        sum_moments(open, first, count, (float)x, (float)step, MOST_MOMENTS, open->weighted, sums,
                    squares);
}
