/* Where the windows of one launch are added up. */
#ifndef DEBYE_CU_HISTOGRAM_SUMS_CUH
#define DEBYE_CU_HISTOGRAM_SUMS_CUH

#include "device.cuh"

/* Adding to the tally takes a carry, and strides through memory. So a launch adds its
   windows to two planes of plain integers, [limb][field][slot], which are moved to the tally at its
   end. */
struct launch_sums {
    unsigned long long *limbs;
    uint64_t slots; /* of all pairs of sets */
    int fields;
    wide *words; /* the tally */
};

/* Bits after the point of the high limb; the low one has 32 more. With so many units in a launch,
   of 2^24 pairs each, neither overflows. */
constexpr int LIMB_BITS = 20;
constexpr uint64_t MOST_UNITS = 1 << 17;

__device__ __forceinline__ void add_field(const launch_sums &to, uint64_t slot, int field,
                                          float value) {
    atomicAdd(&to.limbs[field * to.slots + slot], __float2ll_rn(value * (1 << LIMB_BITS)));
}

__device__ __forceinline__ void add_field(const launch_sums &to, uint64_t slot, int field,
                                          double value) {
    if (fabs(value) > 0x1p20) {
        const wide large = wide_from(value);
        add_words<1>(&to.words[slot * to.fields + field], &large);
        return;
    }
    const double scaled = value * (1 << LIMB_BITS);
    const double high = scaled + ROUND_DOUBLE;
    const double low = fma(scaled - (high - ROUND_DOUBLE), 0x1p32, ROUND_DOUBLE);
    const double limbs[] = {high, low};
    UNROLL
    for (int limb = 0; limb < 2; limb++) {
        const long long whole =
            __double_as_longlong(limbs[limb]) - __double_as_longlong(ROUND_DOUBLE);
        if (whole != 0)
            atomicAdd(&to.limbs[(limb * to.fields + field) * to.slots + slot], whole);
    }
}

/* For a pair outside the window, between two tiles that span more than one. */
static __device__ __noinline__ void measure_singly(wide *words, int moments, double x,
                                                   double weight) {
    for (int n = 0; n < moments; n++, weight *= x) {
        const wide value = wide_from(weight);
        add_words<1>(&words[n], &value);
    }
}

/* A thread takes a word of the tally. */
static __global__ void move_to_tally(launch_sums from) {
    const uint64_t count = from.slots * from.fields;
    const uint64_t at = static_cast<uint64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (at >= count)
        return;
    const wide high = static_cast<long long>(from.limbs[at]);
    const wide low = static_cast<long long>(from.limbs[count + at]);
    from.limbs[at] = from.limbs[count + at] = 0;
    from.words[at % from.slots * from.fields + at / from.slots] +=
        (high * (1LL << 32) + low) * (1 << (30 - LIMB_BITS));
}

#endif
