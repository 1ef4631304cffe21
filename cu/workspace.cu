/* Keeps a job's buffers from one pass to the next. Getting and freeing them would take a brief pass
   as long as its kernel does. */
#include "device.cuh"
#include "driver.cuh"

/* A larger buffer goes back after its pass, which is long enough not to notice. */
constexpr size_t MOST_KEPT_BYTES = size_t{64} << 20;
/* A batch, or the making of tiles, fills this much in a few milliseconds. */
constexpr size_t MOST_KEPT_OF_BRIEF = size_t{320} << 20;

/* No two allocations of a process have the same, and what is not allocated has 0. */
static unsigned long long allocation_id(void *start) {
    unsigned long long id = 0;
    call_driver<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute", &id,
                                                 CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                 reinterpret_cast<CUdeviceptr>(start));
    return id;
}

/* After cudaDeviceReset, the address may have become one of the caller's own. */
static bool is_alive(const gpu_buffer &buffer) {
    return buffer.start && allocation_id(buffer.start) == buffer.id;
}

static void release(gpu_workspace *workspace, int kind) {
    gpu_buffer &buffer = workspace->buffers[kind];
    if (is_alive(buffer)) {
        void *const context = gpu_current();
        /* Nothing that is still needed is in it, so an error here adds nothing. */
        if (cudaSetDevice(buffer.device) == cudaSuccess)
            (void)(kind == BUFFER_PINNED ? cudaFreeHost(buffer.start) : cudaFree(buffer.start));
        (void)cudaGetLastError();
        gpu_make_current(context);
    }
    buffer = {};
}

debye_status gpu_take(gpu_pass *pass, gpu_buffer_kind kind, size_t bytes, void **start,
                      const char *doing, debye_error *error) {
    gpu_buffer &buffer = pass->workspace->buffers[kind];
    if (buffer.bytes < bytes || buffer.device != pass->gpu.index || !is_alive(buffer)) {
        release(pass->workspace, kind);
        void *made = nullptr;
        const size_t size = bytes > 0 ? bytes : 1;
        CUDA_TRY(kind == BUFFER_PINNED ? cudaMallocHost(&made, size) : cudaMalloc(&made, size),
                 doing);
        buffer = {made, size, allocation_id(made), pass->gpu.index};
    }
    *start = buffer.start;
    return DEBYE_OK;
}

debye_status gpu_can_take(const gpu_pass *pass, gpu_buffer_kind kind, size_t bytes, bool *can,
                          debye_error *error) {
    const size_t held = pass->workspace->buffers[kind].bytes;
    size_t unused = 0, total = 0;
    if (bytes > held)
        CUDA_TRY(cudaMemGetInfo(&unused, &total), "finding its free memory");
    *can = bytes <= held + unused / 2;
    return DEBYE_OK;
}

void gpu_workspace_trim(const gpu_pass *pass) {
    for (int kind = 0; kind < (pass->batch ? BUFFER_KINDS : BUFFER_BATCH_POINTS); kind++)
        if (pass->workspace->buffers[kind].bytes >
            (kind < BUFFER_GIVEN ? MOST_KEPT_BYTES : MOST_KEPT_OF_BRIEF))
            release(pass->workspace, kind);
}

void gpu_workspace_release(gpu_workspace *workspace) {
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        release(workspace, kind);
}
