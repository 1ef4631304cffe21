/* The terms of a gradient between two tiles, in double. Each point of the row meets the column in
   three short loops: for the cells of the table, for their polynomials, and for the sums. */
#include "sum/cpu/vector.h"

typedef struct {
    tile_values at[3], weight;
    tile_values number; /* of the lane */
} column_points;

/* The pairs of one point of the row. */
typedef struct {
    double at[3];
    int count, vectors;
    union {
        double_bits vector[TILE_POINTS / DOUBLES];
        uint64_t one[TILE_POINTS];
    } cell, is_outside; /* the second marks the pairs that the table does not hold */
    tile_values r, place, term;
} point_pairs;

static void load_column(const tile_pair *tiles, column_points *column) {
    const tile_point *points = &tiles->points[tiles->column->first];
    for (int j = 0; j < tiles->column->count || j % DOUBLES != 0; j++) {
        const tile_point *point = &points[j < tiles->column->count ? j : 0];
        column->at[0].one[j] = point->x + tiles->shift[0];
        column->at[1].one[j] = point->y + tiles->shift[1];
        column->at[2].one[j] = point->z + tiles->shift[2];
        column->weight.one[j] = point->weight;
        column->number.one[j] = j;
    }
}

/* A pair that does not count gets cell 0, and so does one outside the table. Says whether there is
   any of those. Unless it `checks`, there are neither. */
INLINE bool find_cells(const column_points *restrict column, const term_table *table, double cutoff,
                       bool checks, point_pairs *restrict pairs) {
    const double scale = 1 / table->width, count = pairs->count, limit = cutoff * cutoff;
    const double low = (double)table->first - 0.5, high = (double)table->end - 0.5;
    double_bits any = {0};
    for (int v = 0; v < pairs->vectors; v++) {
        const doubles x = pairs->at[0] - column->at[0].vector[v];
        const doubles y = pairs->at[1] - column->at[1].vector[v];
        const doubles z = pairs->at[2] - column->at[2].vector[v];
        const doubles square = x * x + y * y + z * z;
        const doubles r = root_doubles(square), place = scale * r, rounded = place + ROUND_DOUBLE;
        double_bits cell = ((double_bits)rounded & UINT32_MAX) * CELL_COEFFICIENTS;
        if (checks) {
            const double_bits counts =
                (double_bits)(column->number.vector[v] < count) & (double_bits)(square < limit);
            const double_bits is_held = (double_bits)(place > low) & (double_bits)(place < high);
            cell &= counts & is_held;
            any |= pairs->is_outside.vector[v] = counts & ~is_held;
            pairs->r.vector[v] = r;
        }
        pairs->cell.vector[v] = cell;
        pairs->place.vector[v] = place - (rounded - ROUND_DOUBLE);
    }
    bool found = false;
    for (int lane = 0; lane < DOUBLES; lane++)
        found |= any[lane] != 0;
    return found;
}

#if VECTOR_BYTES > 16

/* Each four lanes of a vector work on four pairs of their own. */
#if VECTOR_BYTES == 64
#define WITHIN_FOURS(from, order) ((doubles)_mm512_permutex_pd(from, order))
#define EVEN_LANES _mm512_unpacklo_pd
#define ODD_LANES _mm512_unpackhi_pd
#define LOW_TWOS(a, b) _mm512_permutex2var_pd(a, (__m512i){0, 1, 8, 9, 4, 5, 12, 13}, b)
#define HIGH_TWOS(a, b) _mm512_permutex2var_pd(a, (__m512i){2, 3, 10, 11, 6, 7, 14, 15}, b)
#else
#define WITHIN_FOURS(from, order) ((doubles)_mm256_permute4x64_pd(from, order))
#define EVEN_LANES _mm256_unpacklo_pd
#define ODD_LANES _mm256_unpackhi_pd
#define LOW_TWOS(a, b) _mm256_permute2f128_pd(a, b, 0x20)
#define HIGH_TWOS(a, b) _mm256_permute2f128_pd(a, b, 0x31)
#endif

/* Four coefficients of one cell in each four lanes. */
INLINE doubles load_fours(const double *cells, const uint64_t *cell) {
    const __m256d low = _mm256_loadu_pd(&cells[cell[0]]);
#if VECTOR_BYTES == 64
    return _mm512_insertf64x4(_mm512_castpd256_pd512(low), _mm256_loadu_pd(&cells[cell[4]]), 1);
#else
    return low;
#endif
}

/* Each cell's two halves are joined by t^4, and then four cells are turned into four powers. */
INLINE void look_up(const double *cells, point_pairs *restrict pairs) {
    for (int v = 0; v < pairs->vectors; v++) {
        const doubles t = pairs->place.vector[v], t2 = t * t, t4 = t2 * t2;
        const doubles fourth[4] = {WITHIN_FOURS(t4, 0x00), WITHIN_FOURS(t4, 0x55),
                                   WITHIN_FOURS(t4, 0xaa), WITHIN_FOURS(t4, 0xff)};
        doubles c[4];
        UNROLL
        for (int n = 0; n < 4; n++) {
            const uint64_t *cell = &pairs->cell.one[v * DOUBLES + n];
            c[n] = load_fours(cells, cell) + fourth[n] * load_fours(cells + 4, cell);
        }
        const doubles first =
            EVEN_LANES(c[0], c[1]) + WITHIN_FOURS(t, 0x44) * ODD_LANES(c[0], c[1]);
        const doubles second =
            EVEN_LANES(c[2], c[3]) + WITHIN_FOURS(t, 0xee) * ODD_LANES(c[2], c[3]);
        pairs->term.vector[v] = LOW_TWOS(first, second) + t2 * HIGH_TWOS(first, second);
    }
}

#else

INLINE void look_up(const double *cells, point_pairs *restrict pairs) {
    for (int v = 0; v < pairs->vectors; v++) {
        const double *first = &cells[pairs->cell.vector[v][0]];
        const double *second = &cells[pairs->cell.vector[v][1]];
        doubles sum = {0};
        UNROLL
        for (int p = CELL_COEFFICIENTS - 1; p >= 0; p--)
            sum = sum * pairs->place.vector[v] + (doubles){first[p], second[p]};
        pairs->term.vector[v] = sum;
    }
}

#endif

/* Adds to the sums from `sum` on: three for a force, or else one. A force acts on the column's
   point in the other direction. */
INLINE void add_terms(const column_points *restrict column, const point_pairs *restrict pairs,
                      int i, double weight, int sum, tile_sums *row_sums, tile_sums *column_sums) {
    const int parts = sum == SUM_X ? 3 : 1;
    doubles total[3] = {{0}};
    for (int v = 0; v < pairs->vectors; v++) {
        const doubles own = pairs->term.vector[v] * column->weight.vector[v];
        const doubles other = pairs->term.vector[v] * (parts == 3 ? -weight : weight);
        UNROLL
        for (int k = 0; k < parts; k++) {
            const doubles along =
                parts == 3 ? pairs->at[k] - column->at[k].vector[v] : (doubles){0} + 1;
            double *to = &column_sums->of[sum + k][(size_t)v * DOUBLES];
            total[k] += own * along;
            store_doubles(to, load_doubles(to) + other * along);
        }
    }
    for (int k = 0; k < parts; k++)
        row_sums->of[sum + k][i] += sum_doubles(total[k]);
}

/* The pairs of a point that the table does not hold. */
typedef struct {
    pair_list list;
    size_t lane[TILE_POINTS];
} outside_pairs;

static void find_outside(const pair_function *function, const point_pairs *pairs, double variance,
                         const double *other_variances, outside_pairs *outside) {
    size_t count = 0;
    for (size_t j = 0; j < (size_t)pairs->count; j++) {
        outside->list.r[count] = pairs->r.one[j];
        outside->list.own[count] = variance + (other_variances ? other_variances[j] : 0);
        outside->lane[count] = j;
        count += pairs->is_outside.one[j] & 1;
    }
    outside->list.count = count;
    pair_function_at(function, &outside->list);
}

/* Whether every pair counts, fills a lane, and is in the table with a cell to spare. */
static bool is_plain(const tile_pair *tiles, const term_table *table) {
    const tile_reach reach = tiles_reach(tiles->row, tiles->column, tiles->shift);
    return !tiles->own && !isfinite(tiles->cutoff) && tiles->column->count % DOUBLES == 0 &&
           reach.least > (double)table->first * table->width &&
           reach.most < ((double)table->end - 1) * table->width;
}

void KERNEL(add_gradient)(const tile_pair *tiles, const pair_function *function,
                          const double *variances, tile_sums *row_sums, tile_sums *column_sums) {
    column_points column;
    point_pairs pairs;
    outside_pairs outside;
    load_column(tiles, &column);
    const bool checks = !is_plain(tiles, &function->table);
    for (int i = 0; i < tiles->row->count; i++) {
        if (isfinite(tiles->cutoff) && is_out_of_reach(tiles, i))
            continue;
        const uint64_t number = tiles->row->first + (uint64_t)i;
        const tile_point *point = &tiles->points[number];
        memcpy(pairs.at, (double[]){point->x, point->y, point->z}, sizeof pairs.at);
        pairs.count = tiles->own ? i : tiles->column->count;
        pairs.vectors = (pairs.count + DOUBLES - 1) / DOUBLES;
        const bool has_outside =
            checks ? find_cells(&column, &function->table, tiles->cutoff, true, &pairs)
                   : find_cells(&column, &function->table, tiles->cutoff, false, &pairs);
        outside.list.count = 0;
        if (has_outside)
            find_outside(function, &pairs, variances ? variances[number] : 0,
                         variances ? &variances[tiles->column->first] : NULL, &outside);
        for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
            if (!function->wants[kind])
                continue;
            if (function->table.end > 0)
                look_up(function->table.cells[kind], &pairs);
            else
                memset(&pairs.term, 0, (size_t)pairs.vectors * sizeof(doubles));
            for (size_t n = 0; n < outside.list.count; n++)
                pairs.term.one[outside.lane[n]] = outside.list.term[kind][n];
            if (kind == BY_POSITION)
                add_terms(&column, &pairs, i, point->weight, SUM_X, row_sums, column_sums);
            else if (kind == BY_WEIGHT)
                add_terms(&column, &pairs, i, point->weight, SUM_WEIGHT, row_sums, column_sums);
            else
                add_terms(&column, &pairs, i, point->weight, SUM_VARIANCE, row_sums, column_sums);
        }
    }
}
