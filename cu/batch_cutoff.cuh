/* The cutoff and the window of a periodic batch, for pairs that touch the nodes in float. */
#ifndef DEBYE_CU_BATCH_CUTOFF_CUH
#define DEBYE_CU_BATCH_CUTOFF_CUH

#include "batch_nodes.cuh"
#include "batch_pairs.cuh"

struct float_window {
    float value;
    float by_r; /* the derivative by r, over r */
};

/* Lengths are in steps. */
struct float_cutoff {
    float inside, outside; /* between these, float cannot tell whether a pair counts */
    float over_window;     /* 0 unless there is a positive window */
    float over_window_low; /* its rounding, which would change the window's volume */

    __device__ float_cutoff(const batch_view &batch, const batch_grid &grid, size_t member) {
        const double radius = batch.state[member].tile_radius;
        const double doubt = 0x1p-20 * (grid.longest + 2 * radius);
        inside = static_cast<float>((batch.cutoff - doubt) / grid.step);
        outside = static_cast<float>((batch.cutoff + doubt) / grid.step);
        const double over = grid.window_cutoff > 0 ? grid.step / grid.window_cutoff : 0;
        over_window = static_cast<float>(over);
        over_window_low = static_cast<float>(over - over_window);
    }

    __device__ __forceinline__ bool holds(const batch_view &batch, const pair_unit &unit, int i,
                                          int j, const pair_place<float> &place) const {
        const float r = static_cast<float>(place.cell) + place.t;
        return r < inside ||
               (r < outside && exact_pair_of(batch, unit, i, j).distance < batch.cutoff);
    }

    /* As window_at and window_slope. */
    __device__ __forceinline__ float_window window(const float_gaussian &pair) const {
        if (over_window == 0)
            return {1, 0};
        constexpr auto PI = static_cast<float>(M_PI), OVER_PI = static_cast<float>(M_1_PI);
        const float x = fmaf(pair.r, over_window, pair.r * over_window_low);
        float sine, cosine;
        sincospif(x, &sine, &cosine);
        const float sinc = sine * OVER_PI / x, ramp = fmaf(1 - x, cosine, sine * OVER_PI);
        return {sinc * ramp, ramp * (cosine - sinc) * pair.over_r * pair.over_r -
                                 (1 - x) * (PI * sinc * over_window) * (PI * sinc * over_window)};
    }
};

#endif
