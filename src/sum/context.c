/* What lasts from one sum of a job to the next: its GPU's description and buffers, or that the GPU
   failed; and the plans of its FFTs. */
#include "sum/context.h"

#include <stdlib.h>

#include "base/error.h"
#include "gpu.h"
#include "sum/distances/gridding.h"
#include "sum/forks.h"

struct sum_context {
    const listener *caller;
    gpu_description gpu; /* has no multiprocessors until it is described */
    gpu_workspace workspace;
    bool has_given_up_gpu;
    shared_gridding plans;
};

sum_context *sum_context_create(const listener *caller) {
    sum_context *context = forks_prepare() ? calloc(1, sizeof *context) : NULL;
    if (context)
        context->caller = caller;
    return context;
}

void sum_context_renew(sum_context *context) {
    context->has_given_up_gpu = false;
}

void sum_context_destroy(sum_context *context) {
    if (!context)
        return;
    gpu_workspace_release(&context->workspace);
    gridding_destroy(context->plans);
    free(context);
}

debye_status context_describe_gpu(sum_context *context, int index, gpu_description *gpu,
                                  debye_error *error) {
    if (!context)
        return gpu_describe(index, gpu, error);
    if (context->gpu.multiprocessors == 0 || context->gpu.index != index)
        TRY(gpu_describe(index, &context->gpu, error));
    *gpu = context->gpu;
    return DEBYE_OK;
}

gpu_workspace *context_workspace(sum_context *context) {
    return context ? &context->workspace : NULL;
}

shared_gridding *context_gridding(sum_context *context) {
    return context ? &context->plans : NULL;
}

void context_give_up_gpu(sum_context *context, const debye_error *cause) {
    if (!context || context->has_given_up_gpu)
        return;
    context->has_given_up_gpu = true;
    tell(context->caller, DEBYE_WARNING, "using the CPU, because %s", cause->message);
}

bool context_has_given_up_gpu(const sum_context *context) {
    return context && context->has_given_up_gpu;
}

void context_look_for_gpu(const sum_options *options, hardware *machine) {
    debye_error cause;
    if (!context_has_given_up_gpu(options->context) &&
        hardware_find_gpu(options, machine, &cause) != DEBYE_OK && gpu_is_installed())
        context_give_up_gpu(options->context, &cause);
}
