/* Measured pairs: distances in double, and each moment added to a 64-bit integer in shared memory,
   whose high half is touched only when the low one overflows. */
#ifndef DEBYE_CU_HISTOGRAM_MEASURE_CUH
#define DEBYE_CU_HISTOGRAM_MEASURE_CUH

#include "histogram_shells.cuh"

/* Adds power * x^n to each moment n of a bin. With uniform weights, moment 0 is a plain count.
   Moments is their number, or 0 in a kernel that counts as well. That one takes four at a time:
   more would leave it short of registers, and the compiler would not interleave the counted
   pairs. */
template <int Moments>
__device__ __forceinline__ void add_moments(int *low, const binning &bins, bool uniform,
                                            double power, double x) {
    constexpr int AT_A_TIME = Moments > 0 ? Moments : 4;
    const int moments = Moments > 0 ? Moments : bins.moments;
    const int size = bins.measured_bins;
#pragma unroll 1
    for (int first = 0; first < moments; first += AT_A_TIME, low += AT_A_TIME * size) {
        /* Their number is even. */
        const bool all = first + AT_A_TIME <= moments;
        long long value[AT_A_TIME];
        int before[AT_A_TIME];
        UNROLL
        for (int n = 0; n < AT_A_TIME; n++, power *= x) {
            value[n] = __double_as_longlong(__dadd_rn(power, ROUND_DOUBLE)) -
                       __double_as_longlong(ROUND_DOUBLE);
            if (n == 0 && first == 0 && uniform)
                value[n] = 1;
            if (n < 2 || all)
                before[n] = atomicAdd(low + n * size, static_cast<int>(value[n]));
        }
        UNROLL
        for (int n = 0; n < AT_A_TIME; n++) {
            const int carry = n < 2 || all ? carry_of(before[n], value[n]) : 0;
            if (carry != 0)
                atomicAdd(low + (moments + n) * size, carry);
        }
    }
}

template <int Moments, bool Cut>
__device__ __forceinline__ void measure_tile(const block_state &state, const measure_frame &frame,
                                             const binning &bins, const tile &column, bool is_own,
                                             int first_row, int end_row) {
    const double first_bin = static_cast<double>(frame.first_bin) + bins.offset;
    for (int j = threadIdx.x % WARP; j < column.count; j += WARP) {
        const tile_point own = frame.place(column.first + j, frame.centre);
        const double weight = frame.one * own.weight;
        const int end = is_own ? min(end_row, j) : end_row;
        for (int i = first_row; i < end; i++) {
            const tile_point p = state.row.measured[i];
            const double dx = own.x - p.x, dy = own.y - p.y, dz = own.z - p.z;
            const double square = fma(dx, dx, fma(dy, dy, fma(dz, dz, 1e-30)));
            if (Cut && square >= frame.limit)
                continue;
            const double place = fma(square, inverse_root(square), -first_bin);
            const double rounded = place + ROUND_DOUBLE;
            const double whole = rounded - ROUND_DOUBLE;
            const double x = place - whole;
            if (whole >= bins.measured_bins) {
                const size_t word =
                    bin_word(&bins, frame.pair, frame.first_bin + static_cast<int64_t>(whole));
                measure_singly(&frame.words[word], bins.moments, x, own.weight * p.weight);
                continue;
            }
            add_moments<Moments>(frame.low + __double2loint(rounded), bins, frame.uniform,
                                 weight * p.weight, x);
        }
    }
    __syncwarp();
}

__device__ __forceinline__ void empty_window(const measure_frame &frame, const binning &bins,
                                             int moments, int used, const launch_sums &to) {
    const double inverse = 1 / frame.one;
    for (int bin = threadIdx.x; bin < used; bin += THREADS) {
        /* It is not used unless the bin holds something, and so lies in a span. */
        const uint64_t slot = bin_slot(&bins, frame.pair, frame.first_bin + bin);
#pragma unroll 2
        for (int n = 0; n < moments; n++) {
            int &low = frame.low[n * bins.measured_bins + bin];
            int &high = frame.low[(moments + n) * bins.measured_bins + bin];
            const double sum = static_cast<double>(join_halves(high, low));
            low = high = 0;
            if (sum != 0)
                add_field(to, slot, n, sum * (frame.uniform && n == 0 ? 1 : inverse));
        }
    }
}

/* One moment is that of shells. */
template <int Moments, bool Cut>
__device__ __forceinline__ void measure_strip(block_state &state, int *window, const tiling &tiled,
                                              uint64_t unit, candidate own, const launch_sums &to) {
    for (uint32_t number = 0;; number++) {
        const picked_tiles picked =
            pick_window(state, tiled, own, measured_range(&state.bins), STRIP_TILES);
        if (picked.count == 0)
            return;
        const binning bins = state.bins;
        const tile_strip &strip = state.strip;
        const tile &row = tiled.tiles[strip.row];
        measure_frame frame;
        frame.points = tiled.points;
        frame.centre = state.centre;
        frame.scale = 1 / bins.width;
        frame.limit = tiled.cutoff * frame.scale * tiled.cutoff * frame.scale;
        frame.first_bin = static_cast<int64_t>(picked.least * frame.scale) - 1;
        /* Drawn at random, so that two windows do not round one distance's moments alike. */
        frame.one = ldexp(1 + scramble_real(scramble(~unit) + number), bins.bits);
        frame.uniform = strip.block->uniform;
        frame.pair = strip.block->pair;
        frame.low = window;
        frame.words = to.words;
        const double spanned = picked.most * frame.scale - static_cast<double>(frame.first_bin);
        const int used = static_cast<int>(lesser(spanned + 2, bins.measured_bins));
        if (static_cast<int>(threadIdx.x) < row.count) {
            const tile_point placed = frame.place(row.first + threadIdx.x, row.centre);
            if constexpr (Moments == 1)
                state.row.of_shells[threadIdx.x] = shell_point_of(placed, ROW_ONE);
            else
                state.row.measured[threadIdx.x] = placed;
        }
        __syncthreads();
        share_window(state, picked.count, row.count, [&](column_entry entry, int first, int end) {
            const tile column = tiled.tiles[entry.tile];
            if constexpr (Moments == 1)
                count_shells<Cut>(state, frame, bins, row, used, column, entry, first, end);
            else
                measure_tile<Moments, Cut>(state, frame, bins, column, entry.own, first, end);
        });
        __syncthreads();
        empty_window(frame, bins, Moments == 1 ? 1 : bins.moments, used, to);
    }
}

#endif
