/* Everything after the pair sums: I, S, G, p and g, with their partials. It is cheap, and changes
   nothing but its results, so that it can be done again and again with other parameters. */
#ifndef DEBYE_JOB_CURVES_CURVES_H
#define DEBYE_JOB_CURVES_CURVES_H

#include "job/curves/passes.h"
#include "job/curves/sheet.h"

/* Where the curves mean less than they seem to. Zeroed, it has no doubt. */
typedef struct {
    double cancellation, cancelled_q; /* the most of <|f|^2> / |<f>|^2, and where */
    double magnification, gap_q;      /* the most of 1 / Z, and where */
    double least_wave_vector;         /* of a disordered box */
} curve_doubts;

void doubts_join(curve_doubts *doubts, const curve_doubts *other);

typedef struct {
    curve_sheet sheet; /* release it when done, also after a failure */
    curve_doubts doubts;
} sample_curves;

/* Starts zeroed curves, as one frame. */
debye_status curves_begin(const curve_model *model, sample_curves *curves, debye_error *error);

/* Fills in the curves that come of PASS_PATTERN or PASS_PDF. `box` is Z, for the pattern of a
   disordered box, and otherwise NULL. */
debye_status curves_of_sums(const curve_model *model, const pair_pass *pass, const double *box,
                            const sum_options *options, sample_curves *curves, debye_error *error);

/* Adds `weight` times the p or g of the result of PASS_SHELLS. */
debye_status curves_add_shells(const curve_model *model, const double *pairs, double weight,
                               sample_curves *curves, debye_error *error);

#endif
