/* Jobs of sum.h that are given to a GPU as the members of a batch. */
#ifndef DEBYE_SUM_BATCH_JOBS_H
#define DEBYE_SUM_BATCH_JOBS_H

#include "sum/batch.h"
#include "sum/hardware.h"

/* Whether a job has nothing that a batch lacks. */
bool batch_can_take(const sum_job *job);

/* What one of many jobs takes for its points and pairs, where most of those go through cells, or
   else through nodes in float or in double. */
double batch_member_seconds(const gpu_description *gpu, const sum_points *points,
                            const sum_periodic *periodic, bool has_cells, bool in_float);

/* Some jobs that differ only in their points and factors. */
typedef struct {
    pool memory;
    size_t count;
    const size_t *chosen; /* their places in the list */
    batch_job job;
    batch_terms terms;
} joined_jobs;

/* Does something with the batch of those jobs, which has been given their points. */
typedef debye_status (*batch_step)(sum_batch *batch, const joined_jobs *joined, void *context,
                                   bool *is_done, debye_error *error);

/* Joins the jobs into as few batches as it can, and takes the step with each. Leaves in
   is_done[job] whether that went through. A GPU that was not named and does not start does none. */
debye_status batch_each(const sum_job *const *jobs, size_t count, const sum_options *options,
                        batch_step step, void *context, bool *is_done, debye_error *error);

#endif
