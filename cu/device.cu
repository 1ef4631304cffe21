/* Finds and starts a GPU, and keeps a pass's tiles and tally on it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.cuh"
#include "driver.cuh"

/* The oldest that the kernels are built for: Turing. */
constexpr int LEAST_CAPABILITY = 75;

debye_status cuda_failure(cudaError_t code, const char *doing, debye_error *error) {
    /* Reading the error clears it, so that it is not blamed on a later launch. */
    (void)cudaGetLastError();
    return FAIL(error, DEBYE_FAILED, "the GPU failed while %s: %s (%s)", doing,
                cudaGetErrorString(code), cudaGetErrorName(code));
}

/* The newest CUDA that the driver can run, as 1000 major + 10 minor. 0 when there is no driver. */
static int driver_version() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

static cudaError_t count_devices(int *count) {
    const cudaError_t code = cudaGetDeviceCount(count);
    (void)cudaGetLastError();
    return code;
}

bool gpu_is_installed(void) {
    int count = 0;
    const cudaError_t code = count_devices(&count);
    return code != cudaErrorNoDevice && code != cudaErrorStubLibrary &&
           (code != cudaErrorInsufficientDriver || driver_version() > 0);
}

debye_status gpu_describe(int index, gpu_description *gpu, debye_error *error) {
    int count = 0;
    const cudaError_t code = count_devices(&count);
    const int driver = code == cudaErrorInsufficientDriver ? driver_version() : 0;
    if (driver > 0)
        return FAIL(error, DEBYE_FAILED,
                    "the GPU's driver is for CUDA %d.%d and this debye was built with CUDA %d; "
                    "update the driver, build with an older toolkit, or set compute.device = "
                    "\"cpu\"",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (code != cudaSuccess)
        return FAIL(
            error, DEBYE_FAILED,
            "there is no GPU to use: %s (%s); check the driver and CUDA_VISIBLE_DEVICES, or "
            "set compute.device = \"cpu\"",
            cudaGetErrorString(code), cudaGetErrorName(code));
    if (index < 0 || index >= count)
        return FAIL(error, DEBYE_FAILED,
                    "there is no gpu:%d; this process sees %d, numbered from gpu:0", index, count);
    const char *doing = "describing itself";
    cudaDeviceProp found;
    int kilohertz = 0;
    int double_cost = 0;
    CUDA_TRY(cudaGetDeviceProperties(&found, index), doing);
    CUDA_TRY(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index), doing);
    CUDA_TRY(
        cudaDeviceGetAttribute(&double_cost, cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
        doing);
    if (10 * found.major + found.minor < LEAST_CAPABILITY)
        return FAIL(error, DEBYE_FAILED,
                    "gpu:%d (%.95s) has compute capability %d.%d and 7.5 is needed; set "
                    "compute.device = \"cpu\"",
                    index, found.name, found.major, found.minor);
    gpu->index = index;
    (void)snprintf(gpu->name, sizeof gpu->name, "%.95s", found.name);
    memcpy(gpu->uuid, found.uuid.bytes, sizeof gpu->uuid);
    gpu->memory = static_cast<double>(found.totalGlobalMem);
    gpu->multiprocessors = found.multiProcessorCount;
    gpu->shared_bytes = static_cast<int>(found.sharedMemPerBlockOptin);
    gpu->clock = 1e3 * kilohertz;
    gpu->double_cost = double_cost;
    return DEBYE_OK;
}

void *gpu_current(void) {
    CUcontext context = nullptr;
    call_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent", &context);
    return context;
}

void gpu_make_current(void *context) {
    call_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", static_cast<CUcontext>(context));
}

/* It can be loaded where the others can: on a card that the build has code for. */
static __global__ void empty_kernel() {
}

debye_status gpu_start(gpu_description *gpu, debye_error *error) {
    cudaFuncAttributes attributes;
    CUDA_TRY(cudaSetDevice(gpu->index), "starting");
    CUDA_TRY(cudaFuncGetAttributes(&attributes, empty_kernel), "loading its code");
    if (isinf(gpu->memory))
        return DEBYE_OK;
    size_t unused = 0;
    size_t total = 0;
    CUDA_TRY(cudaMemGetInfo(&unused, &total), "starting");
    gpu->memory = lesser(gpu->memory, 0.97 * static_cast<double>(unused));
    return DEBYE_OK;
}

template <typename Item>
static debye_status upload(gpu_pass *pass, gpu_buffer_kind kind, size_t count, const Item **items,
                           debye_error *error) {
    void *copy = nullptr;
    TRY(gpu_take(pass, kind, count * sizeof(Item), &copy, "finding memory for the atoms", error));
    CUDA_TRY(cudaMemcpy(copy, *items, count * sizeof(Item), cudaMemcpyHostToDevice),
             "taking the atoms");
    *items = static_cast<const Item *>(copy);
    return DEBYE_OK;
}

debye_status gpu_open(const hardware *machine, gpu_pass **pass, debye_error *error) {
    gpu_pass *self = *pass = static_cast<gpu_pass *>(calloc(1, sizeof(gpu_pass)));
    if (!self)
        return OUT_OF_MEMORY(error);
    self->gpu = machine->gpu;
    self->stream = cudaStreamPerThread;
    self->workspace = machine->workspace ? machine->workspace : &self->own_workspace;
    return DEBYE_OK;
}

debye_status gpu_copy(gpu_pass *pass, void *to, const void *from, size_t bytes,
                      debye_error *error) {
    CUDA_TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, pass->stream), "copying an array");
    CUDA_TRY(cudaStreamSynchronize(pass->stream), "working");
    return DEBYE_OK;
}

debye_status gpu_load(gpu_pass *self, const tiling *tiled, size_t words, debye_error *error) {
    self->word_count = words;
    if (tiled) {
        const bool has_points = self->tiled.points == tiled->points;
        self->tiled = *tiled;
        if (!has_points)
            TRY(upload(self, BUFFER_POINTS, tiled->point_count, &self->tiled.points, error));
        TRY(upload(self, BUFFER_TILES, tiled->tile_count, &self->tiled.tiles, error));
        TRY(upload(self, BUFFER_BLOCKS, tiled->block_count, &self->tiled.blocks, error));
        if (tiled->listed)
            TRY(upload(self, BUFFER_UNITS, tiled->units, &self->tiled.listed, error));
    }
    if (words == 0)
        return DEBYE_OK;
    void *start = nullptr;
    TRY(gpu_take(self, BUFFER_TALLY, words * sizeof(wide), &start, "finding memory for the sums",
                 error));
    self->words = static_cast<wide *>(start);
    CUDA_TRY(cudaMemset(self->words, 0, words * sizeof(wide)), "clearing the sums");
    return DEBYE_OK;
}

debye_status gpu_collect(gpu_pass *pass, const tally *total, debye_error *error) {
    constexpr size_t AT_A_TIME = 1 << 16;
    wide *words = static_cast<wide *>(malloc(AT_A_TIME * sizeof(wide)));
    if (!words)
        return OUT_OF_MEMORY(error);
    cudaError_t code = cudaSuccess;
    for (size_t first = 0; first < pass->word_count && code == cudaSuccess; first += AT_A_TIME) {
        const size_t count = fewer(AT_A_TIME, pass->word_count - first);
        code = cudaMemcpy(words, &pass->words[first], count * sizeof(wide), cudaMemcpyDeviceToHost);
        for (size_t k = 0; k < count && code == cudaSuccess; k++)
            total->word[first + k] += words[k];
    }
    free(words);
    CUDA_TRY(code, "handing back the sums");
    CUDA_TRY(cudaMemset(pass->words, 0, pass->word_count * sizeof(wide)), "clearing the sums");
    return DEBYE_OK;
}

void gpu_close(gpu_pass *pass) {
    if (!pass)
        return;
    /* A pass that was stopped may still have kernels at work. The sums have been collected or the
       pass has failed; either way an error here adds nothing. */
    (void)cudaStreamSynchronize(pass->stream);
    (void)cudaGetLastError();
    gpu_workspace_trim(pass);
    gpu_workspace_release(&pass->own_workspace);
    free(pass->fourier);
    free(pass->batch);
    free(pass);
}
