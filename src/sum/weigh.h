/* From the sums and their errors to I(q) and its error estimate, by the scattering factors. */
#ifndef DEBYE_SUM_WEIGH_H
#define DEBYE_SUM_WEIGH_H

#include "sum/sum.h"

/* Writes the errors of D_ab at each q of the job: a bound on those that may add up, and the
   deviation of those that are independent from one pair of components to another. */
typedef void (*pair_errors)(int a, int b, double *bound, double *deviation, const void *context);

/* Fills in the intensity and the estimate of a result that has its pairs. */
debye_status weigh(const sum_job *job, int components, pair_errors errors, const void *context,
                   sum_result *result, debye_error *error);

#endif
