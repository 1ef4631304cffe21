/* What a job keeps from one call on a GPU's arrays to the next: its model, and what its atoms are.
 */
#ifndef DEBYE_JOB_RESIDENT_H
#define DEBYE_JOB_RESIDENT_H

#include "job/job.h"
#include "sum/batch.h"

/* As array_model_run. It makes the job's resident model first, unless that fits the call. */
debye_status resident_run(debye_job *job, sum_batch *gpu, curve_kind which,
                          const debye_arrays *atoms, void *rows, size_t row_count,
                          const debye_array_derivatives *into, bool *is_done, debye_error *error);

/* Takes NULL too. */
void resident_release(struct resident_model *resident);

debye_status arrays_check_rows(size_t members, size_t rows, size_t given, debye_error *error);

#endif
