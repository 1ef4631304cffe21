/* The pairs of a job with shells, of which only the weight in each bin is wanted. A distance in
   float decides the bin, unless it is so near an edge that double has to. */
#ifndef DEBYE_CU_HISTOGRAM_SHELLS_CUH
#define DEBYE_CU_HISTOGRAM_SHELLS_CUH

#include "histogram_sums.cuh"
#include "histogram_window.cuh"

/* In bin widths. The weight is an integer, with the given number standing for 1. */
__device__ __forceinline__ shell_point shell_point_of(const tile_point &placed, double one) {
    return {make_float4(static_cast<float>(placed.x), static_cast<float>(placed.y),
                        static_cast<float>(placed.z), 0),
            __double2ll_rn(placed.weight * one)};
}

/* What stands for a weight of 1 in a row. A column's is 8 frame.one, so that their product has 65
   bits more than the window's integers. */
constexpr double ROW_ONE = 0x1p62;

__device__ __forceinline__ void add_to_shell(const measure_frame &frame, int size, int bin,
                                             long long row_weight, long long column_weight) {
    if (frame.uniform) {
        atomicAdd(&frame.low[bin], 1);
        return;
    }
    const long long value = (__mul64hi(row_weight, column_weight) + 1) >> 1;
    const int carry = carry_of(atomicAdd(&frame.low[bin], static_cast<int>(value)), value);
    if (carry != 0)
        atomicAdd(&frame.low[size + bin], carry);
}

template <bool Cut>
__device__ __forceinline__ void settle_shell(const block_state &state, const measure_frame &frame,
                                             const binning &bins, const tile &row, int i,
                                             uint64_t column_point, long long column_weight) {
    const tile_point p = frame.place(row.first + i, row.centre);
    const tile_point own = frame.place(column_point, frame.centre);
    const double dx = own.x - p.x, dy = own.y - p.y, dz = own.z - p.z;
    const double square = fma(dx, dx, fma(dy, dy, fma(dz, dz, 1e-30)));
    if (Cut && square >= frame.limit)
        return;
    const int64_t bin = __double2ll_rn(fma(square, inverse_root(square), -bins.offset));
    if (bin - frame.first_bin < bins.measured_bins)
        add_to_shell(frame, bins.measured_bins, static_cast<int>(bin - frame.first_bin),
                     state.row.of_shells[i].weight, column_weight);
    else
        measure_singly(&frame.words[bin_word(&bins, frame.pair, bin)], 1, 0, own.weight * p.weight);
}

/* The cutoff is in the middle of a bin that is not read, so it need not be exact. */
template <bool Cut>
__device__ __forceinline__ void count_shells(const block_state &state, const measure_frame &frame,
                                             const binning &bins, const tile &row, int used,
                                             const tile &column, column_entry entry, int first_row,
                                             int end_row) {
    /* Each point is rounded by 2^-24 of its distance from the row's centre, and the distance gains
       nine times that at most. */
    const float doubt = 0x1.8p-21F * (entry.most * static_cast<float>(frame.scale) + 2);
    const auto first_bin = static_cast<float>(frame.first_bin);
    const auto offset = static_cast<float>(bins.offset);
    const float limit = sqrtf(static_cast<float>(frame.limit)) + 2 * doubt;
    for (int j = threadIdx.x % WARP; j < column.count; j += WARP) {
        const shell_point own =
            shell_point_of(frame.place(column.first + j, frame.centre), 8 * frame.one);
        const int end = entry.own ? min(end_row, j) : end_row;
        for (int first = first_row; first < end; first += WARP) {
            unsigned doubtful = 0;
#pragma unroll 4
            for (int i = first; i < min(first + WARP, end); i++) {
                const shell_point &p = state.row.of_shells[i];
                const float dx = own.at.x - p.at.x, dy = own.at.y - p.at.y, dz = own.at.z - p.at.z;
                const float square = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 1e-20F)));
                const float r = square * guess_inverse_root(square), place = r - first_bin - offset;
                const float rounded = place + ROUND_FLOAT;
                const unsigned bin = __float_as_uint(rounded) - __float_as_uint(ROUND_FLOAT);
                const bool is_sure = fabsf(place - (rounded - ROUND_FLOAT)) < 0.5F - doubt &&
                                     bin < static_cast<unsigned>(used);
                const bool counts = !Cut || r < limit;
                if (counts && is_sure)
                    add_to_shell(frame, bins.measured_bins, static_cast<int>(bin), p.weight,
                                 own.weight);
                doubtful |= static_cast<unsigned>(counts && !is_sure) << (i - first);
            }
            for (; doubtful != 0; doubtful &= doubtful - 1)
                settle_shell<Cut>(state, frame, bins, row,
                                  first + __ffs(static_cast<int>(doubtful)) - 1, column.first + j,
                                  own.weight);
        }
    }
    __syncwarp();
}

#endif
