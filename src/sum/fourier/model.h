/* The error model of the Fourier engine. docs/methods.md gives the reasoning. */
#ifndef DEBYE_SUM_FOURIER_MODEL_H
#define DEBYE_SUM_FOURIER_MODEL_H

#include "sum/fourier/points.h"

/* What the model knows of the points. Before they are sorted it has only the task. */
typedef struct {
    const task *work;
    const entry_list *list;
    double load;         /* the most points of a set in a cell */
    double coherence[2]; /* the largest of any set: with the grid, and with the central one */
} fourier_survey;

/* Chooses the period, the blur and the top mode, and lays out the modes. */
void fourier_choose_window(const task *work, fourier_tuning *tuning);

/* The modes of a cube up to the top. */
mode_lattice fourier_cube_modes(int top);

/* Chooses the kernels, for grids that have been chosen. False when float will not do. */
bool fourier_choose_widths(const fourier_survey *survey, fourier_tuning *tuning);

/* The integer that stands for a kernel's peak, where a grid holds integers. */
double fourier_grid_unit(const fourier_survey *survey, const k_block *block, int set);

/* Fills in the bounds and variances. power[set][bin] is the mean of |A|^2 in each bin of |n|. Bin 0
   has what is to be expected past the top. */
void fourier_errors(const fourier_survey *survey, const fourier_tuning *tuning, const double *power,
                    size_t bins, const engine_sums *sums, int threads);

#endif
