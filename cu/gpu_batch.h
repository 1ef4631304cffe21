/* The GPU's side of sum/batch.h, from C. */
#ifndef DEBYE_CU_GPU_BATCH_H
#define DEBYE_CU_GPU_BATCH_H

#include "gpu.h"
#include "sum/batch/grid.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As gpu_open, with the stream of batch_start. It borrows the options, for their progress. */
debye_status gpu_batch_open(const hardware *machine, const sum_options *options,
                            void *const *stream, gpu_pass **pass, debye_error *error);

/* The GPU in whose memory an address is, or -1. */
int gpu_holding(const void *address);

/* Checks and measures the members. A batch that does not fit in the GPU's memory is not sound
   either. */
debye_status gpu_batch_take(gpu_pass *pass, const batch_job *job, batch_survey *survey,
                            bool *is_sound, debye_error *error);

/* Gives one member as points on the GPU, which last until the next call here. Writes the survey and
   the least variance of each of its groups, and its box. */
debye_status gpu_batch_list(gpu_pass *pass, size_t member, sum_points *points, point_set *sets,
                            double *variances, box *bounds, bool *fits, debye_error *error);

/* The second grid is for the members whose error in float is more than is allowed. */
typedef struct {
    batch_grid grid[2];
    double allowed;
    const double *sums; /* [member][q] on the host: P, if an engine has made it; or NULL */
} batch_attempts;

debye_status gpu_batch_values(gpu_pass *pass, const batch_request *request,
                              const batch_attempts *values, double *errors, bool *is_done,
                              debye_error *error);

/* For a grid whose cells of moments take every pair. Writes them to the host, as
   words[pair of groups][member][cell][CELL_WORDS]. */
debye_status gpu_batch_count(gpu_pass *pass, const batch_grid *grid, long long *words,
                             bool *is_done, debye_error *error);

/* `values` is NULL unless the derivatives need them. */
debye_status gpu_batch_gradient(gpu_pass *pass, const batch_request *request,
                                const batch_attempts *values, const batch_attempts *pairs,
                                const batch_arrays *derivatives, bool *is_done, debye_error *error);

#ifdef __cplusplus
}
#endif

#endif
