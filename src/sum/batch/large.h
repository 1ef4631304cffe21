/* The large members of a batch whose arrays are on the GPU. The histogram engine counts their pairs
   in place, several times as fast as the kernels for batches add moments. */
#ifndef DEBYE_SUM_BATCH_LARGE_H
#define DEBYE_SUM_BATCH_LARGE_H

#include "gpu_batch.h"

typedef struct {
    gpu_pass *gpu;
    const sum_options *options;
    const batch_job *job;
    const batch_survey *survey;
} taken_batch;

/* Who sums the members soonest. The host's engines need a copy of the arrays. */
typedef enum { SUMMED_TOGETHER, SUMMED_IN_PLACE, SUMMED_FROM_HOST } batch_route;

/* `grid` is that of the kernels for batches. In place, it gives P as sums[member][q]. */
debye_status batch_sum_large(const taken_batch *batch, const batch_request *request,
                             double tolerance, const batch_grid *grid, pool *memory,
                             const double **sums, batch_route *route, debye_error *error);

#endif
