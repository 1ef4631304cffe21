/* How threads find their work, and join their results. */
#ifndef DEBYE_CU_THREADS_CUH
#define DEBYE_CU_THREADS_CUH

#include "device.cuh"

enum class joined_by { SUM, MOST };

template <joined_by How>
__device__ __forceinline__ double warp_join(double value) {
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2) {
        const double other = __shfl_xor_sync(ALL_LANES, value, lanes);
        value = How == joined_by::SUM ? value + other : fmax(value, other);
    }
    return value;
}

/* Every thread of the block calls it, and gets the result. */
template <joined_by How>
__device__ __forceinline__ double block_join(double value) {
    __shared__ double of_warp[WARP];
    value = warp_join<How>(value);
    if (blockDim.x == WARP)
        return value;
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    const unsigned lane = threadIdx.x % WARP;
    return warp_join<How>(lane < blockDim.x / WARP ? of_warp[lane]
                          : How == joined_by::SUM  ? 0
                                                   : -INFINITY);
}

__device__ __forceinline__ size_t thread_number() {
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/* With a thread for each of `count` things. */
template <typename... Parameters, typename... Arguments>
debye_status launch_each(const gpu_pass *pass, debye_error *error, void (*kernel)(Parameters...),
                         size_t count, Arguments... arguments) {
    constexpr unsigned THREADS = 256;
    return launch_on(pass->stream, "starting a kernel", error, kernel,
                     static_cast<unsigned>(divide_up(count, THREADS)), THREADS, 0, arguments...);
}

/* The larger of a pair's groups. */
__device__ __forceinline__ int later_group(int pair) {
    int a = 0;
    while (sum_pair_index(a + 1, 0) <= static_cast<size_t>(pair))
        a++;
    return a;
}

#endif
