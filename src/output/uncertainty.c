/* The uncertainty of a number that follows from several parameters of a fit. */
#include "output/results.h"

typedef struct {
    const fit_outcome *found;
    const size_t *rows;
    const double *slopes;
} row_sum;

/* A tied row moves with its source, or against it. */
static fit_contribution row_contribution(const void *context, size_t index) {
    const row_sum *sum = context;
    const size_t at = sum->rows[index];
    const joint_parameter *row = &sum->found->joint->rows[at];
    const double sign = row->source != NO_PARAMETER && row->times < 0 ? -1 : 1;
    return fit_contribution_of(sign * sum->slopes[index], sum->found->estimates[at].sigma,
                               sum->found->solved_as[at]);
}

double outcome_sigma(const fit_outcome *found, const size_t *rows, const double *slopes,
                     size_t count) {
    return fit_propagate(&found->solution, count, row_contribution,
                         &(row_sum){found, rows, slopes});
}
