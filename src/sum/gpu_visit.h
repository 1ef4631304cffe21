/* Work on a GPU that leaves the caller's current CUDA context alone. */
#ifndef DEBYE_SUM_GPU_VISIT_H
#define DEBYE_SUM_GPU_VISIT_H

#include "sum/hardware.h"

/* It must not move. */
typedef struct {
    sum_options options; /* to work with: their progress callback runs in the caller's context */
    const sum_options *given;
    void *callers_context;
} gpu_visit;

/* Adds the GPU of the options to a machine that has been described, and starts it. To find how much
   of its memory is free takes as long as a small batch. End the visit after a failure too. */
debye_status gpu_visit_begin(gpu_visit *visit, const sum_options *options, bool measures_memory,
                             hardware *machine, debye_error *error);

void gpu_visit_end(const gpu_visit *visit);

#endif
