/* Swaps the thread's CUDA context between the caller's and that of the job's GPU. */
#include "sum/gpu_visit.h"

#include "base/error.h"
#include "gpu.h"
#include "sum/context.h"

static bool tell_caller(double fraction, void *context) {
    gpu_visit *visit = context;
    void *own = gpu_current();
    gpu_make_current(visit->callers_context);
    const bool goes_on = visit->given->progress(fraction, visit->given->progress_context);
    visit->callers_context = gpu_current();
    gpu_make_current(own);
    return goes_on;
}

debye_status gpu_visit_begin(gpu_visit *visit, const sum_options *options, bool measures_memory,
                             hardware *machine, debye_error *error) {
    *visit = (gpu_visit){.options = *options};
    TRY(hardware_find_gpu(options, machine, error));
    visit->given = options;
    visit->callers_context = gpu_current();
    visit->options.progress = options->progress ? tell_caller : NULL;
    visit->options.progress_context = visit;
    machine->workspace = context_workspace(options->context);
    if (!measures_memory)
        machine->gpu.memory = INFINITY;
    return gpu_start(&machine->gpu, error);
}

void gpu_visit_end(const gpu_visit *visit) {
    if (visit->given)
        gpu_make_current(visit->callers_context);
}
