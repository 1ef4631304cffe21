/* Shares one buffer of the workspace among many arrays. */
#ifndef DEBYE_CU_DEALER_CUH
#define DEBYE_CU_DEALER_CUH

#include <string.h>

#include "device.cuh"

/* See deal(). A copy costs as much as a small kernel, so short arrays are gathered on the host, and
   go to the buffer's start in one. */
struct dealer {
    static constexpr size_t MOST_GATHERED = 48 << 10, ALIGNMENT = 128;
    cudaStream_t stream;
    char *start; /* NULL while the arrays are only being measured */
    char *gathered;
    size_t gathered_bytes = 0, used = MOST_GATHERED;
    cudaError_t code = cudaSuccess;

    template <typename Item>
    Item *take(size_t count) {
        char *at = start ? start + used : nullptr;
        used += divide_up(count * sizeof(Item), ALIGNMENT) * ALIGNMENT;
        return reinterpret_cast<Item *>(at);
    }

    /* Gives NULL for NULL. */
    template <typename Item>
    Item *copy(const Item *from, size_t count) {
        const size_t bytes = count * sizeof(Item), at = gathered_bytes;
        if (from && bytes <= MOST_GATHERED - at) {
            gathered_bytes += divide_up(bytes, ALIGNMENT) * ALIGNMENT;
            memcpy(gathered + at, from, bytes);
            return reinterpret_cast<Item *>(start ? start + at : nullptr);
        }
        Item *to = from ? take<Item>(count) : nullptr;
        if (to && code == cudaSuccess)
            code = cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream);
        return to;
    }
};

/* Calls `share` twice: to find how large the buffer must be, and to hand it out. With `fits`,
   a buffer that would crowd the GPU is not taken. */
template <typename Share>
debye_status deal(gpu_pass *pass, gpu_buffer_kind kind, Share share, bool *fits,
                  debye_error *error) {
    char gathered[dealer::MOST_GATHERED];
    dealer measuring = {pass->stream, nullptr, gathered};
    share(measuring);
    if (fits)
        TRY(gpu_can_take(pass, kind, measuring.used, fits, error));
    if (fits && !*fits)
        return DEBYE_OK;
    void *start = nullptr;
    TRY(gpu_take(pass, kind, measuring.used, &start, "finding memory", error));
    dealer dealing = {pass->stream, static_cast<char *>(start), gathered};
    share(dealing);
    CUDA_TRY(dealing.code, "taking its input");
    if (dealing.gathered_bytes > 0)
        CUDA_TRY(cudaMemcpyAsync(start, gathered, dealing.gathered_bytes, cudaMemcpyHostToDevice,
                                 pass->stream),
                 "taking its input");
    return DEBYE_OK;
}

#endif
