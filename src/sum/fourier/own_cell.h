/* The modes of a periodic system, and what is lost past the last of them. */
#ifndef DEBYE_SUM_FOURIER_OWN_CELL_H
#define DEBYE_SUM_FOURIER_OWN_CELL_H

#include "sum/fourier/blocks.h"
#include "sum/task.h"

/* Sets the period, the blur, the top and the modes. */
void own_cell_choose_modes(const task *work, fourier_tuning *tuning);

/* A bound on what the modes past `top`, in 1/angstrom, would add at q, for each unit of their mean
   power. */
double own_cell_tail(const task *work, double top, double q);

/* The share of a mode's power by which interpolating it onto shells may be wrong. */
double own_cell_interpolation(const task *work, const fourier_tuning *tuning);

#endif
