/* Lays out the levels for a target. */
#ifndef DEBYE_SUM_BROADENED_GRID_H
#define DEBYE_SUM_BROADENED_GRID_H

#include "sum/broadened/levels.h"
#include "sum/entries.h"

/* Of U_i + U_j, over a task's pairs and before any widths. */
typedef struct {
    double least, most;
} variance_range;

variance_range variance_range_of(const task *work);

/* The coarsest of the grades of levels and bins that keeps within the task's target. `entries` may
   be NULL, for a cost. */
size_t grid_choose_grade(const task *work, const entry_list *entries, variance_range range);

bool grid_has_grade(double grade);

/* A term errs by at most their product, times exp(shift q^2 / 2). `middle` is that of its level. */
double grid_error(size_t grade);

#define ERROR_KNEE 3.3
static inline double grid_error_rise(double middle, double q) {
    const double square = lesser(1, q * q * middle * (1 / (ERROR_KNEE * ERROR_KNEE)));
    return square * square * square * square;
}

/* All of a grid but its first_cell. */
level_grid grid_of_grade(const task *work, variance_range range, size_t grade);

/* Counts the cells, and writes first_cell[grid->count + 1] unless that is NULL. */
double grid_count_cells(const task *work, variance_range range, const level_grid *grid,
                        uint32_t *first_cell);

/* The variance of a sum at q, for each pair whose moments are rounded at random to whole
   numbers. */
double grid_rounding_variance(const task *work, const level_grid *grid, double q);

#endif
