/* Curves and gradients of atoms whose arrays stay on a GPU. The frames that a calculator has
   admitted say what the atoms are, and the arrays where they are. */
#ifndef DEBYE_CALC_ARRAYS_H
#define DEBYE_CALC_ARRAYS_H

#include "calc/array_curve.h"
#include "calc/calculator.h"

/* The caller sets the first group, and zeroes the rest. It must not move. */
typedef struct {
    calculator *calc;
    curve_kind which;
    bool has_occupancy, has_biso; /* in the arrays. In the frames they are then 1. */
    size_t members, points;       /* of all the frames */
    double xyz_scale;
    bool checks_unit; /* atoms that are as crowded as lengths in nm would make them are not done */

    bool is_possible; /* so far */
    pool memory;
    size_t added, added_points;
    size_t *sizes;
    uint16_t *group;
    double *weight, *variance;
    const calc_frame *frame; /* the last that was added */
    unit_cell cell;
    pair_pass outline;
    batch_job job;
    bool has_curve;
    array_curve curve;
} array_model;

debye_status array_model_open(array_model *self, debye_error *error);

/* Takes each prepared frame in turn. The last must be kept. */
debye_status array_model_add(array_model *self, const calc_frame *frame, debye_error *error);

void array_model_release(array_model *self);

/* Writes the curves to `rows`; or with `into`, takes those as the weights and writes the
   derivatives. What is not done is left to the host, which also finds what is wrong with bad input.
 */
debye_status array_model_run(array_model *self, sum_batch *batch, const debye_arrays *atoms,
                             void *rows, const debye_array_derivatives *into, bool *is_done,
                             debye_error *error);

#endif
