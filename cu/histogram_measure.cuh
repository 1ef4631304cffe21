/* Measured pairs: distances in double, and each moment added to a 64-bit integer in shared memory,
   whose high half is touched only when the low one overflows. */
#ifndef DEBYE_CU_HISTOGRAM_MEASURE_CUH
#define DEBYE_CU_HISTOGRAM_MEASURE_CUH

#include "histogram_window.cuh"

struct measure_frame {
    const tile_point *points;
    const double *centre; /* of the row tile, less the columns' shift */
    double limit;         /* the cutoff's square, in bin widths */
    double scale;         /* to bin widths */
    int64_t first_bin;
    double one; /* the integer that stands for a moment of 1 */
    uint32_t pair;
    int *low; /* [half][moment][bin]; both halves are signed */
    wide *words;

    __device__ tile_point place(uint64_t index, const double *from) const {
        const tile_point &p = points[index];
        return {(p.x - from[0]) * scale, (p.y - from[1]) * scale, (p.z - from[2]) * scale,
                p.weight};
    }
};

/* For a pair outside the window, between two tiles that span more than one. */
template <int Moments>
__device__ __noinline__ void measure_singly(wide *words, double x, double weight) {
    for (int n = 0; n < Moments; n++, weight *= x) {
        const wide value = wide_from(weight);
        add_words<1>(&words[n], &value);
    }
}

/* With uniform weights, moment 0 is a plain count. */
template <int Moments, bool Uniform, bool Cut>
__device__ __forceinline__ void measure_tile(const block_state &state, const measure_frame &frame,
                                             const binning &bins, const column_entry &column,
                                             int first_row, int end_row) {
    const int size = bins.measured_bins;
    const double first_bin = static_cast<double>(frame.first_bin) + bins.offset;
    for (int j = threadIdx.x % WARP; j < column.count; j += WARP) {
        const tile_point own = frame.place(column.first + j, frame.centre);
        const int end = column.own ? min(end_row, j) : end_row;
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
            if (whole >= size) {
                const size_t word =
                    bin_word(&bins, frame.pair, frame.first_bin + static_cast<int64_t>(whole));
                measure_singly<Moments>(&frame.words[word], x, own.weight * p.weight);
                continue;
            }
            int *low = frame.low + __double2loint(rounded);
            double power = Uniform ? frame.one : frame.one * own.weight * p.weight;
            long long value[Moments];
            int before[Moments];
            if (Uniform)
                atomicAdd(low, 1);
            UNROLL
            for (int n = Uniform; n < Moments; n++) {
                if (n > 0)
                    power *= x;
                value[n] = __double_as_longlong(__dadd_rn(power, ROUND_DOUBLE)) -
                           __double_as_longlong(ROUND_DOUBLE);
                before[n] = atomicAdd(low + n * size, static_cast<int>(value[n]));
            }
            UNROLL
            for (int n = Uniform; n < Moments; n++) {
                const int carry = carry_of(before[n], value[n]);
                if (carry != 0)
                    atomicAdd(low + (Moments + n) * size, carry);
            }
        }
    }
    __syncwarp();
}

template <int Moments>
__device__ __forceinline__ void empty_window(const measure_frame &frame, const binning &bins,
                                             bool uniform, int used) {
    const double inverse = 1 / frame.one;
    for (int bin = threadIdx.x; bin < used; bin += THREADS) {
        wide values[Moments];
        bool any = false;
        UNROLL
        for (int n = 0; n < Moments; n++) {
            int &low = frame.low[n * bins.measured_bins + bin];
            int &high = frame.low[(Moments + n) * bins.measured_bins + bin];
            const long long sum = join_halves(high, low);
            low = high = 0;
            any = any || sum != 0;
            values[n] = wide_from(static_cast<double>(sum) * (uniform && n == 0 ? 1 : inverse));
        }
        if (any)
            add_words<Moments>(&frame.words[bin_word(&bins, frame.pair, frame.first_bin + bin)],
                               values);
    }
}

template <int Moments, bool Cut>
__device__ __forceinline__ void measure_strip(block_state &state, int *window, const tiling &tiled,
                                              const binning &bins, const tile_strip &strip,
                                              uint64_t unit, candidate own, wide *words) {
    const tile &row = tiled.tiles[strip.row];
    const bool uniform = strip.block->uniform;
    for (uint32_t number = 0; pick_window(state, own, measured_range(&bins)); number++) {
        measure_frame frame;
        frame.points = tiled.points;
        frame.centre = Cut ? state.centre : row.centre;
        frame.scale = 1 / bins.width;
        frame.limit = tiled.cutoff * frame.scale * tiled.cutoff * frame.scale;
        frame.first_bin = static_cast<int64_t>(window_least(state) * frame.scale) - 1;
        /* Drawn at random, so that two windows do not round one distance's moments alike. */
        frame.one = ldexp(1 + scramble_real(scramble(~unit) + number), bins.bits);
        frame.pair = strip.block->pair;
        frame.low = window;
        frame.words = words;
        const double spanned =
            window_most(state, tiled) * frame.scale - static_cast<double>(frame.first_bin);
        if (static_cast<int>(threadIdx.x) < row.count)
            state.row.measured[threadIdx.x] = frame.place(row.first + threadIdx.x, row.centre);
        __syncthreads();
        share_window(state, row.count, [&](const column_entry &column, int first, int end) {
            if (uniform)
                measure_tile<Moments, true, Cut>(state, frame, bins, column, first, end);
            else
                measure_tile<Moments, false, Cut>(state, frame, bins, column, first, end);
        });
        __syncthreads();
        empty_window<Moments>(frame, bins, uniform,
                              static_cast<int>(lesser(spanned + 2, bins.measured_bins)));
    }
}

#endif
