/* The table of engines. */
#include "sum/engine.h"

static const engine *const engines[] = {
    &reference_engine,     &direct_cpu_engine,    &histogram_cpu_engine,
    &fourier_cpu_engine,   &lattice_engine,
#ifdef DEBYE_CUDA
    &direct_gpu_engine,    &histogram_gpu_engine, &fourier_gpu_engine,
#endif
    &profiled_engine,      &broadened_cpu_engine,
#ifdef DEBYE_CUDA
    &broadened_gpu_engine,
#endif
    &column_engine,        &compact_engine,
#ifdef DEBYE_CUDA
    &batch_engine,
#endif
};

const engine *engine_at(size_t index) {
    return index < sizeof engines / sizeof engines[0] ? engines[index] : NULL;
}

const char *sum_method_name(size_t index) {
    /* Every method runs on the CPU, and those come first, before any variant. */
    const engine *found = engine_at(index);
    return found && found->device == SUM_DEVICE_CPU && !found->needs ? found->name : NULL;
}
