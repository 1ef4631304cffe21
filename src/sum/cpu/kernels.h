/* The inner loops on the CPU. Their sources are compiled once for each set of vector instructions,
   and one of the resulting tables is chosen at run time. */
#ifndef DEBYE_SUM_CPU_KERNELS_H
#define DEBYE_SUM_CPU_KERNELS_H

#include "sum/axis_run.h"
#include "sum/broadened/levels.h"
#include "sum/counts.h"
#include "sum/fourier/blocks.h"
#include "sum/gradient/pair_function.h"

typedef struct {
    const double *r;
    const double *amplitude; /* one row for each sum wanted */
    size_t count;
    size_t rows, stride;
} sine_terms;

/* The pairs of one point. A profile is its real parts, and `stride` further its imaginary ones. */
typedef struct {
    const double *r, *amplitude;
    const double *const *profile; /* of each other point */
    size_t count;
    const double *own;
    size_t stride;
} profiled_terms;

typedef struct {
    const tile_point *points;
    const tile *row, *column;
    const double *shift; /* of the column */
    bool own;            /* the column is the row itself */
    double cutoff;       /* infinite when all their pairs are within it */
    uint32_t image;      /* tells apart the shifts of one column within a window */
} tile_pair;

/* The number that the column's first point has for its dither. */
static inline uint64_t first_dithered(const tile_pair *tiles) {
    return tiles->column->first + ((uint64_t)tiles->image << 40);
}

/* Gives the row of a strip with one of its columns, and says whether any of their pairs may be
   within the cutoff. */
static inline bool strip_pair(const tiling *tiled, const tile_strip *strip, uint32_t k,
                              tile_pair *tiles) {
    const uint32_t column = strip_column(strip, k);
    const tile_reach reach =
        tiles_reach(&tiled->tiles[strip->row], &tiled->tiles[column], strip->shift);
    const bool inside = reach.most * (1 + REACH_SLACK) < tiled->cutoff;
    *tiles = (tile_pair){.points = tiled->points,
                         .row = &tiled->tiles[strip->row],
                         .column = &tiled->tiles[column],
                         .shift = strip->shift,
                         .own = is_own_tile(strip, column),
                         .cutoff = inside ? INFINITY : tiled->cutoff};
    return reach.least <= tiled->cutoff * (1 + REACH_SLACK);
}

/* Whether no point of the column can be within the cutoff of one of the row. */
static inline bool is_out_of_reach(const tile_pair *tiles, int i) {
    const tile_point *p = &tiles->points[tiles->row->first + (uint64_t)i];
    const double at[3] = {p->x, p->y, p->z};
    double gap = 0;
    for (int k = 0; k < 3; k++) {
        const double apart = fabs(at[k] - tiles->shift[k] - tiles->column->centre[k]);
        gap += pow(greater(apart - tiles->column->half[k], 0), 2);
    }
    return gap > pow(tiles->cutoff * (1 + REACH_SLACK), 2);
}

/* A window of fine bins is one of these. Small counts keep it in the first-level cache, and an
   overflow shows in their total. */
typedef uint16_t fine_count;
typedef double fine_weight;
/* At order 2 a pair adds PACKED_ONE, plus its offset in steps from the edge of its fine bin. */
typedef uint64_t fine_packed;
#define PACKED_ONE ((uint64_t)1 << 36)
_Static_assert(((uint64_t)STRIP_TILES * TILE_POINTS * TILE_POINTS << (MOST_PACKED_SHIFT + 1)) <
                   PACKED_ONE / 2,
               "the offsets of a whole window must fit");
enum { CPU_FINE_BINS = 1 << 17 };

/* What 31 bits leave for a fraction of a step. */
enum { DITHER_BITS = 13 };
_Static_assert(CPU_FINE_BINS <= 1 << (30 - DITHER_BITS), "a place in a window must fit");

/* A point of the row, in steps from the centre of its tile. */
typedef struct {
    float x, y, z; /* times -2 */
    float square;
    int32_t dither;
    double weight;
} row_point;

/* A window that is being filled. */
typedef struct {
    count_window window;
    bool weighted;
    int shift; /* of the rule */
    void *fine;
    row_point row[TILE_POINTS]; /* at order 1 */
} open_window;

static inline void load_row(const tile_point *points, const tile *row, open_window *open) {
    for (int i = 0; i < row->count; i++) {
        const tile_point *point = &points[row->first + (uint64_t)i];
        const turned_point p = turn_point(point, row->centre, 1 / open->window.step);
        const int32_t dither = (int32_t)(row_dither(&open->window, i) >> (64 - DITHER_BITS));
        open->row[i] = (row_point){
            (float)(-2 * p.x), (float)(-2 * p.y), (float)(-2 * p.z), (float)p.square, dither,
            point->weight};
    }
}

/* Rows of a grid are this much longer than they need be, so that whole vectors can be added. */
enum { GRID_SLACK = 3, SPREAD_BATCH = 64 };

typedef struct {
    const k_block *block;
    const spread_kernel *kernel;
    double *grid; /* [x][y][z + GRID_SLACK][real, imaginary] */
} spreading;

/* How many nodes of a grid in one dimension a point is spread onto, or read from. */
enum { GRID_WIDTH = MOST_WIDTH };

/* The nodes that one point touches, from the first, and its weight at each. */
typedef struct {
    double weight[GRID_WIDTH];
    int64_t first;
} grid_stencil;

/* With no shape, exp(rate x^2). With one, factor s exp(shape - s), s^2 = shape^2 - rate x^2. */
typedef struct {
    double rate, shape, factor;
} grid_gain;

/* A kernel may read COMPACT_SLACK numbers past the end of a set. */
enum { COMPACT_MOMENTS = 4, COMPACT_SLACK = 8 };

/* Points in bin widths. Bin b holds the sums of w x^n, with x = r - b - 1/2. */
typedef struct {
    double *x, *y, *z, *weight;
    size_t count;
    bool is_uniform;
} compact_set;

/* From such bins to a grid, which has a node for every `bins` of them. */
typedef struct {
    size_t bins;
    double node[COMPACT_MOMENTS];                    /* distances, from the start of a bin */
    double weight[COMPACT_MOMENTS][COMPACT_MOMENTS]; /* [n][k]: of moment n at distance k */
    const grid_stencil *stencils;                    /* [bin][k], in the first cell */
} compact_rule;

typedef struct cpu_kernels {
    const char *name;
    /* Seconds on one core, for the planner: a sine and its cosine; a term on an even axis; a
       counted pair; a measured pair, without its moments. */
    double sine_seconds, term_seconds, count_seconds, measure_seconds;

    /* Adds the sum of amplitude * sin(q r) / q, for each row and each q of the run. */
    void (*add_sines)(const sine_terms *terms, const axis_run *run, double *sums, size_t stride);

    /* Counts the dithered distances of two different tiles, which must fit in the window, and
       says how many there were. */
    uint32_t (*count_pairs)(const tile_pair *tiles, const open_window *open);

    /* The total of a window that is not weighted. */
    uint32_t (*total_count)(const open_window *open);

    /* Sums count * x^n and count^2 over some fine bins, the first at x and each `step` further. It
       may read the 16 that follow. */
    void (*sum_counts)(const open_window *open, int first, int count, double x, double step,
                       int moments, double *sums, double *squares);

    /* The same at order 2, in double and with no weights. Nothing can overflow. */
    void (*count_with_offsets)(const tile_pair *tiles, const open_window *open);
    void (*sum_nodes)(const open_window *open, int first, int count, double x, double step,
                      int moments, double *sums, double *squares);

    /* As measure_pairs, for a window that has only the weight in each bin. */
    void (*count_in_shells)(const tile_pair *tiles, const binning *bins, bool weighted,
                            int64_t first_bin, double *window);

    /* Adds the moments of two tiles' distances, which must fit, to a window from `first_bin` on. */
    void (*measure_pairs)(const tile_pair *tiles, const binning *bins, int64_t first_bin,
                          double *window);

    /* Adds up to SPREAD_BATCH points to a grid, each with its phase at the block's middle. */
    void (*spread_points)(const spreading *onto, const placed_point *points, size_t count);

    /* Adds the sum of amplitude * sin(pi rate r) * Re(own profile*) at each rate, in whole
       vectors. */
    void (*add_profiled)(const profiled_terms *terms, const double *rate, size_t count,
                         double *sums);

    /* Adds the pairs of two tiles to room[cell][CELL_MOMENTS], in about `broaden_seconds` each. */
    void (*broaden_pairs)(const tile_pair *tiles, const double *variances, const level_grid *grid,
                          double *room);
    double broaden_seconds;

    /* Adds the terms of two tiles' pairs to the sums of both. `variances` are the points' own, or
       NULL. */
    void (*add_gradient)(const tile_pair *tiles, const pair_function *function,
                         const double *variances, tile_sums *row_sums, tile_sums *column_sums);

    /* As pair_function_at, for a series that has samples. */
    void (*find_terms)(const pair_function *function, pair_list *pairs);

    /* Of points that lie `scale` times `at` nodes from node 0, which is not negative. */
    void (*find_stencils)(const spread_kernel *kernel, double scale, const double *at, size_t count,
                          grid_stencil *stencils);

    /* The first adds to the grid, and the second writes the values. */
    void (*spread_on_grid)(const grid_stencil *stencils, size_t count, const double *values,
                           double *grid);
    void (*read_from_grid)(const grid_stencil *stencils, size_t count, const double *grid,
                           double *values);

    /* Adds the sum of taps[t] * in[n + t] to each out[n]. */
    void (*convolve)(const double *in, const double *taps, int tap_count, size_t count,
                     double *out);

    void (*find_gains)(const grid_gain *gain, const double *at, size_t count, double *gains);

    /* Adds each pair of two sets, or of one that is given twice, to its bin. */
    void (*measure_sets)(const compact_set *rows, const compact_set *columns, double *moments);

    /* Adds each distance's weight over r to the grid, and gives the sum of their sizes. */
    double (*spread_moments)(const compact_rule *rule, const double *moments, size_t cells,
                             double *grid);
} cpu_kernels;

extern const cpu_kernels cpu_kernels_portable, cpu_kernels_avx2, cpu_kernels_avx512;

/* What add_sines takes for one distance over the task's whole axis. */
static inline double sines_seconds(const cpu_kernels *kernels, const task *work, size_t rows) {
    const double count = (double)work->q_count;
    if (work->q_step == 0)
        return 4e-9 +
               count * (0.6 * kernels->sine_seconds + 2 * (double)rows * kernels->term_seconds);
    return 4e-9 + (double)rows * (12 * kernels->sine_seconds * ceil(count / RUN_POINTS) +
                                  (count + 50) * kernels->term_seconds);
}

#endif
