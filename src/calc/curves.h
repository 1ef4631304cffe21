/* Everything after the pair sums: I, S, G, p and g, with their partials. It is cheap, and changes
   nothing but its results, so that it can be done again and again with other parameters. */
#ifndef DEBYE_CALC_CURVES_H
#define DEBYE_CALC_CURVES_H

#include "calc/accumulator.h"
#include "calc/passes.h"

/* Where the curves are less certain than the tolerance says. Zeroed, it has no such place. */
typedef struct {
    double cancellation, cancelled_q; /* the most of <|f|^2> / |<f>|^2, and where */
    double magnification, gap_q;      /* the most of 1 / Z, and where */
    double least_wave_vector;         /* of a disordered box */
} curve_limits;

void limits_join(curve_limits *limits, const curve_limits *other);

typedef struct {
    curve_accumulator sum; /* release it when done, also after a failure */
    curve_limits limits;
} sample_curves;

/* Starts zeroed curves, as one frame. */
debye_status curves_begin(const curve_context *context, sample_curves *curves, debye_error *error);

/* Fills in the curves that come of PASS_PATTERN or PASS_PDF. `box` fits the model. */
debye_status curves_of_sums(const curve_context *context, const pair_pass *pass,
                            const box_pattern *box, const sum_options *options,
                            sample_curves *curves, debye_error *error);

/* Adds `weight` times the p or g of the result of PASS_SHELLS. */
debye_status curves_add_shells(const curve_context *context, const pair_pass *pass, double weight,
                               sample_curves *curves, debye_error *error);

#endif
