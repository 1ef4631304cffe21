/* A curve of any atoms with given species, as the terms and the linear map that a GPU's batch
   takes. It is curves.c in the form of sum/batch.h, where a group is a species. */
#ifndef DEBYE_CALC_ARRAY_CURVE_H
#define DEBYE_CALC_ARRAY_CURVE_H

#include "calc/passes.h"
#include "sum/batch.h"

typedef struct {
    pool memory; /* release it when done, also after a failure */
    bool is_too_large;
    batch_terms terms;
    batch_curve map;
} array_curve;

/* The grid is tabulated, and `box` fits the sample. The curve borrows from the grid. */
debye_status array_curve_make(const curve_context *context, const box_pattern *box,
                              curve_kind which, const batch_job *job, array_curve *made,
                              debye_error *error);

#endif
