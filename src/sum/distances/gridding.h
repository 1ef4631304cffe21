/* Sums of many sines at many points, by a non-uniform FFT. A direct sum costs terms times points,
   and this about their sum. */
#ifndef DEBYE_SUM_DISTANCES_GRIDDING_H
#define DEBYE_SUM_DISTANCES_GRIDDING_H

#include "sum/cpu/kernels.h"
#include "sum/hardware.h"

/* The most that a sum of sines errs by, as a share of the sum of its amplitudes' sizes. */
#define GRIDDING_ERROR 1e-13

/* The kernel and the plans of the FFT, which a sum_context keeps for all its threads. */
typedef struct gridding gridding;

/* Takes NULL too. */
void gridding_destroy(gridding *self);

/* Sums of sines whose x are multiples of one step, tabulated in y. */
typedef struct {
    const spread_kernel *kernel;
    sine_terms terms; /* those of the sums, in order of x from 0 */
    double step;      /* of the table */
    size_t stride;
    const double *value; /* [row][stride]; there are GRID_WIDTH more before each row's y = 0 */
} sine_table;

/* Whether a table for terms up to `longest` is quicker than sum_sines on this axis. */
bool gridding_pays(const hardware *machine, const task *axis, size_t terms, double longest);

/* The same for a gridded_plan that is used so often that making it does not count. */
bool gridding_pays_if_reused(const hardware *machine, const task *axis, size_t terms,
                             double longest);

/* Whether a table can be made of terms up to `longest`, for y up to `most_y`. */
bool gridding_fits(double longest, double x_step, double most_y);

/* The terms' r are whole multiples of `x_step`, of either sign. */
debye_status sine_table_make(const hardware *machine, const sine_terms *terms, double x_step,
                             double most_y, pool *memory, sine_table *table, debye_error *error);

/* As sum_sines, but it writes value[row][q] and does not add. */
void sine_table_read(const hardware *machine, const sine_table *table, const task *axis,
                     double *value);

/* All that sums of sines at any x from 0 to axis->diameter have in common. Any number of threads
   may use it. */
typedef struct gridded_plan gridded_plan;

/* For where gridding_pays. It borrows the x and the axis. */
debye_status gridded_plan_make(const hardware *machine, const double *x, size_t count,
                               const task *axis, pool *memory, const gridded_plan **plan,
                               debye_error *error);

/* Writes value[row][q], from amplitude[row][x]. */
debye_status gridded_sines(const hardware *machine, const gridded_plan *plan,
                           const double *amplitude, size_t rows, double *value, debye_error *error);

/* ---- The steps, for code that spreads its own terms ---- */

/* An FFT is this many times as long as its terms: twice for their mirror images, and twice to
   oversample. The kernel is made for that. Its lengths are numbered in rising order. */
enum { FFT_PADDING = 4, FFT_LENGTHS = 31 };
size_t fft_length(int index);

debye_status gridding_kernel(const hardware *machine, spread_kernel *kernel, debye_error *error);

/* Writes one over the kernel's transform at each x, for a grid of this step. */
void gridding_gains(const hardware *machine, double step, const double *x, size_t count,
                    double *gains);

/* Fills in a table that has its terms and its step, which fit the FFT of that number. The
   amplitudes are multiplied by the gains. */
debye_status sine_table_fill(const hardware *machine, int index, const double *gains, double most_y,
                             pool *memory, sine_table *table, debye_error *error);

/* Writes value[row][point] for `count` points at these y. The rows are `stride` apart. */
void sine_table_interpolate(const hardware *machine, const sine_table *table, const double *y,
                            size_t count, size_t stride, double *value);

/* Where every sine is small, a table's error would not be. These say how many of the first points
   of an axis are such, and write their sums, which are direct. */
size_t gridding_small_points(const task *axis, double longest);
void gridding_sum_small(const hardware *machine, const sine_terms *terms, const task *axis,
                        size_t count, double *value);

#endif
