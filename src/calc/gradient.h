/* The derivatives of a weighted sum of one curve, by the atoms of a cluster or a periodic box. */
#ifndef DEBYE_CALC_GRADIENT_H
#define DEBYE_CALC_GRADIENT_H

#include "calc/calculator.h"
#include "sum/gradient.h"

/* The tolerance of the curve's values, where a derivative needs them too. */
#define GRADIENT_VALUE_TOLERANCE 1e-9

/* The sum is over the rows of the curve's table, of the weight times its first column. */
typedef struct {
    curve_kind curve;
    const double *weights;
    debye_derivatives into; /* for the atoms of the sample, in the lengths that they have */
} gradient_request;

/* Whether the derivatives by occupancy need the values of the curve, because it is divided by a sum
   over the atoms. The model's tolerance must then be GRADIENT_VALUE_TOLERANCE. */
bool gradient_needs_values(const curve_request *request, const gradient_request *wanted);

/* Refuses what has no exact derivative. */
debye_status gradient_check(const model_view *view, const gradient_request *wanted,
                            debye_error *error);

/* The grid is tabulated, and `box` fits the sample. The options have the gradient's tolerance. */
debye_status gradient_of_sample(const curve_context *context, const box_pattern *box,
                                const gradient_request *wanted, const sum_options *options,
                                debye_error *error);

/* The same in steps, so that sum_gradients can be given the pairs of many samples between the first
   two. It borrows `wanted`. Release it after a failure too. */
typedef struct backward backward;
debye_status backward_begin(const curve_context *context, const box_pattern *box,
                            const gradient_request *wanted, const sum_options *options,
                            backward **made, gradient_item *pairs, debye_error *error);
void backward_finish(const backward *self);
void backward_release(backward *self);

/* gradient_frames.c: does that for each admitted frame of a batch, and moves the pointers of
   `wanted` past their weights and atoms. */
debye_status gradient_of_frames(calculator *calc, frame_batch *batch, double tolerance,
                                gradient_request *wanted, debye_error *error);

#endif
