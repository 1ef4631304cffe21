/* What lets a header serve C on the host and CUDA C++ on the device alike. */
#ifndef DEBYE_SUM_PORTABLE_H
#define DEBYE_SUM_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define EVERYWHERE static __host__ __device__ __forceinline__
#else
#define EVERYWHERE static inline
#endif

#if defined(__CUDA_ARCH__)
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* Unlike fmin and fmax, these compile to one instruction. No NaN reaches them. */
EVERYWHERE double lesser(double a, double b) {
    return a < b ? a : b;
}

EVERYWHERE double greater(double a, double b) {
    return a > b ? a : b;
}

EVERYWHERE size_t fewer(size_t a, size_t b) {
    return a < b ? a : b;
}

EVERYWHERE size_t divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

/* One coordinate of a point after a rotation of no significance, which leaves a crystal that was
   cut along its own axes askew to every grid. */
EVERYWHERE double askew(int along, double x, double y, double z) {
    if (along == 0)
        return 0.5886642172625745 * x - 0.6297763811129874 * y + 0.5068097760569243 * z;
    if (along == 1)
        return 0.7583345385750127 * x + 0.6473773574709729 * y - 0.07636284854641476 * z;
    return -0.280005655155147 * x + 0.429283434138949 * y + 0.8586690667859228 * z;
}

/* A binary search: raises `low` to the last index below `end` at which `holds` is true of
   `middle`. */
#define LAST_AT_MOST(low, end, holds)                                                              \
    for (uint32_t high = (end); high - (low) > 1;) {                                               \
        const uint32_t middle = (low) + (high - (low)) / 2;                                        \
        if (holds)                                                                                 \
            (low) = middle;                                                                        \
        else                                                                                       \
            high = middle;                                                                         \
    }

/* Random bits that depend on their key alone (the finaliser of SplitMix64), so that dither is the
   same however the work is shared out. */
EVERYWHERE uint64_t scramble(uint64_t key) {
    key = (key + 1) * 0x9e3779b97f4a7c15U;
    key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9U;
    key = (key ^ (key >> 27)) * 0x94d049bb133111ebU;
    return key ^ (key >> 31);
}

/* Uniform in [0, 1). */
EVERYWHERE double scramble_real(uint64_t key) {
    return (double)(scramble(key) >> 11) * 0x1p-53;
}

#endif
