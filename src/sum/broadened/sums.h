/* Turns the moments in the levels into sums with their errors. */
#ifndef DEBYE_SUM_BROADENED_SUMS_H
#define DEBYE_SUM_BROADENED_SUMS_H

#include "sum/broadened/grid.h"

/* The tally is [pair][cell][CELL_MOMENTS]. */
debye_status grid_transform(const session *pass, const entry_list *entries, const level_grid *grid,
                            size_t grade, const engine_sums *sums, debye_error *error);

engine_cost grid_transform_cost(const task *work, const hardware *machine, const level_grid *grid,
                                double cells);

#endif
