/* What the kernels share: checked calls, a pass's memory, and exact addition to the tally. */
#ifndef DEBYE_CU_DEVICE_CUH
#define DEBYE_CU_DEVICE_CUH

#include <cuda_runtime.h>

#include "base/error.h"
#include "gpu.h"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

struct gpu_pass {
    gpu_description gpu;
    gpu_workspace *workspace; /* the job's, or else this one: */
    gpu_workspace own_workspace;
    tiling tiled; /* with pointers to the device */
    wide *words;
    size_t word_count;
    void *scratch; /* an engine's own */
    struct gpu_fourier *fourier;
    struct gpu_batch *batch;
    cudaStream_t stream; /* the thread's own, unless a batch is given the caller's */
};

/* A buffer of the workspace, which is the pass's until it closes. It holds anything. */
debye_status gpu_take(gpu_pass *pass, gpu_buffer_kind kind, size_t bytes, void **start,
                      const char *doing, debye_error *error);

/* Whether the buffer is that large already, or would leave the GPU a half of what it has free. */
debye_status gpu_can_take(const gpu_pass *pass, gpu_buffer_kind kind, size_t bytes, bool *can,
                          debye_error *error);

/* Frees the buffers that are too large to keep. An engine's pass leaves those of a batch, which may
   be what started it. */
void gpu_workspace_trim(const gpu_pass *pass);

debye_status cuda_failure(cudaError_t code, const char *doing, debye_error *error);

#define CUDA_TRY(call, doing)                                                                      \
    do {                                                                                           \
        const cudaError_t code_ = (call);                                                          \
        if (code_ != cudaSuccess)                                                                  \
            return cuda_failure(code_, (doing), error);                                            \
    } while (0)

/* A kernel's limit is shared by all threads, so it is always raised to the most that it can be. */
template <typename Kernel>
debye_status allow_shared(const char *doing, debye_error *error, Kernel kernel, size_t bytes) {
    cudaFuncAttributes attributes;
    CUDA_TRY(cudaFuncGetAttributes(&attributes, kernel), doing);
    if (bytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes))
        return DEBYE_OK;
    int device = 0, most = 0;
    CUDA_TRY(cudaGetDevice(&device), doing);
    CUDA_TRY(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), doing);
    CUDA_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  most - static_cast<int>(attributes.sharedSizeBytes)),
             doing);
    return DEBYE_OK;
}

/* The only way that a kernel is started. A launch that the device refuses, for its registers, its
   shared memory or its shape, would otherwise leave zeros that look like a result. */
template <typename... Parameters, typename... Arguments>
debye_status launch_on(cudaStream_t stream, const char *doing, debye_error *error,
                       void (*kernel)(Parameters...), dim3 grid, dim3 threads, size_t shared_bytes,
                       Arguments... arguments) {
    if (shared_bytes > 0)
        TRY(allow_shared(doing, error, kernel, shared_bytes));
    kernel<<<grid, threads, shared_bytes, stream>>>(arguments...);
    CUDA_TRY(cudaGetLastError(), doing);
    return DEBYE_OK;
}

/* On the thread's own stream. */
template <typename... Parameters, typename... Arguments>
debye_status launch(const char *doing, debye_error *error, void (*kernel)(Parameters...), dim3 grid,
                    dim3 threads, size_t shared_bytes, Arguments... arguments) {
    return launch_on(cudaStreamPerThread, doing, error, kernel, grid, threads, shared_bytes,
                     arguments...);
}

/* Adds values to consecutive words. The low halves all go out before any carry is waited for. */
template <int Count>
__device__ __forceinline__ void add_words(wide *words, const wide *values) {
    unsigned long long *halves = reinterpret_cast<unsigned long long *>(words);
    unsigned long long before[Count];
    UNROLL
    for (int n = 0; n < Count; n++)
        before[n] = atomicAdd(&halves[2 * n], static_cast<unsigned long long>(values[n]));
    UNROLL
    for (int n = 0; n < Count; n++) {
        const bool carry = before[n] + static_cast<unsigned long long>(values[n]) < before[n];
        atomicAdd(&halves[2 * n + 1], static_cast<unsigned long long>(values[n] >> 64) + carry);
    }
}

/* Shared atomics of 64 bits are eight times slower than those of 32, so a wide sum is kept as two
   signed halves. This is what the high one gains when `value` is added to a low one of `before`. */
__device__ __forceinline__ int carry_of(int before, long long value) {
    const long long biased = static_cast<unsigned>(before) ^ 0x80000000U;
    return static_cast<int>((biased + value) >> 32);
}

__device__ __forceinline__ long long join_halves(int high, int low) {
    return high * (1LL << 32) + low;
}

/* The hardware's guess, good to 2^-22 but not without bias: follow it with a step of Newton's. */
__device__ __forceinline__ float guess_inverse_root(float square) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
    return inverse;
}

/* To an ulp, for a positive normal number, without the library's branch for the others. */
__device__ __forceinline__ double inverse_root(double square) {
    double guess;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(square));
    const double off = fma(-square * guess, guess, 1.0);
    return fma(guess * off, fma(off, 0.375, 0.5), guess);
}

/* Adding one of these rounds a smaller number to a whole one, which is then in the low bits. */
constexpr float ROUND_FLOAT = 0x1.8p23F;
constexpr double ROUND_DOUBLE = 0x1.8p52;

#endif
