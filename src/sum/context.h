/* What the planner and a run ask of a sum_context. Each call takes NULL for none. */
#ifndef DEBYE_SUM_CONTEXT_H
#define DEBYE_SUM_CONTEXT_H

#include "sum/hardware.h"

/* As gpu_describe, which takes milliseconds. The answer is kept. */
debye_status context_describe_gpu(sum_context *context, int index, gpu_description *gpu,
                                  debye_error *error);

/* The GPU's buffers, or NULL when there is no context to keep them. */
struct gpu_workspace *context_workspace(sum_context *context);

/* Where the plans of distances/gridding.c are kept, or NULL when there is no context. */
typedef struct gridding *_Atomic shared_gridding;
shared_gridding *context_gridding(sum_context *context);

/* Loading the driver and making a context. A job shorter than this never looks for a GPU. */
#define GPU_START_SECONDS 0.35

/* Adds the options' GPU to the machine if it can be used. Where there is one that cannot, the
   listener is warned. */
void context_look_for_gpu(const sum_options *options, hardware *machine);

/* Warns that a GPU which was not asked for by name cannot be used, and leaves it alone until
   sum_context_renew. */
void context_give_up_gpu(sum_context *context, const debye_error *cause);

bool context_has_given_up_gpu(const sum_context *context);

#endif
