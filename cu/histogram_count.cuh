/* Counted pairs: one shared atomic each, on a dithered distance in float. Lengths are in pairs of
   steps, which saves halving in Newton's step. */
#ifndef DEBYE_CU_HISTOGRAM_COUNT_CUH
#define DEBYE_CU_HISTOGRAM_COUNT_CUH

#include "histogram_window.cuh"

/* Dither is the fraction of a float in [1, 2). */
constexpr int DITHER_BITS = 23;
constexpr uint32_t FLOAT_ONE = 0x3f800000U;

struct count_frame {
    const tile_point *points;
    const double *centre; /* of the row tile, less the columns' shift */
    uint64_t first_row;   /* point */
    double cutoff;
    count_window window;
    double scale;
    uint32_t counts; /* the shared address that a rounded place's bits, times 4, are added to */
};

static __device__ __noinline__ bool settle(const tile_point *row, const tile_point *column,
                                           const double *shift, double cutoff) {
    return is_within(row, column, shift, cutoff);
}

static __device__ __forceinline__ void count_at(uint32_t address) {
    asm volatile("red.shared.add.u32 [%0], 1;" : : "r"(address));
}

/* By a predicate: the compiler would make a branch. */
static __device__ __forceinline__ void count_if_below(uint32_t address, float value, float limit) {
    asm volatile("{ .reg .pred below; setp.lt.f32 below, %1, %2;"
                 "  @below red.shared.add.u32 [%0], 1; }"
                 :
                 : "r"(address), "f"(value), "f"(limit));
}

/* A lane takes Each points of a column tile, from `first` on, against some of the row's. */
template <int Each, count_form Form, bool Cut>
__device__ __forceinline__ void count_points(const block_state &state, const count_frame &frame,
                                             float most, uint64_t first, int first_row,
                                             int end_row) {
    const float twice_origin = frame.window.start;
    const float origin = twice_origin / 2;
    const double less = Form == BEYOND_ORIGIN ? static_cast<double>(origin) * origin : 0;
    float4 own[Each];
    uint32_t dither[Each];
    UNROLL
    for (int k = 0; k < Each; k++) {
        const uint64_t index = first + k * WARP + threadIdx.x % WARP;
        const turned_point p = turn_point(&frame.points[index], frame.centre, frame.scale);
        own[k] = make_float4(p.x, p.y, p.z, p.square - less);
        dither[k] = column_dither(&frame.window, index, DITHER_BITS);
    }
    const float origin_squared = origin * origin;
    /* With squares the origin is a whole number of steps, and goes into the address. */
    const uint32_t counts =
        frame.counts - (Form == BY_SQUARES ? 4 * static_cast<uint32_t>(twice_origin) : 0);
    const double limit = frame.cutoff * frame.scale * frame.cutoff * frame.scale - less;
    const float inside = static_cast<float>(limit - doubtful_square(most * frame.scale));
    const float outside = static_cast<float>(limit + doubtful_square(most * frame.scale));
#pragma unroll 2
    for (int i = first_row; i < end_row; i++) {
        uint32_t address[Each];
        float squares[Each];
        bool in_doubt = false;
        const float4 p = state.row.counted.point[i];
        const uint32_t row_bits = state.row.counted.dither[i];
        UNROLL
        for (int k = 0; k < Each; k++) {
            const float noise = __uint_as_float(row_bits ^ dither[k]);
            float square;
            if constexpr (Form == BY_DIFFERENCES) {
                const float dx = fmaf(0.5F, p.x, own[k].x);
                const float dy = fmaf(0.5F, p.y, own[k].y);
                const float dz = fmaf(0.5F, p.z, own[k].z);
                square = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 1e-9F)));
            } else {
                square =
                    fmaf(p.x, own[k].x, fmaf(p.y, own[k].y, fmaf(p.z, own[k].z, p.w))) + own[k].w;
            }
            float place;
            if constexpr (Form == BEYOND_ORIGIN) {
                const float whole = square + origin_squared;
                const float inverse = guess_inverse_root(whole);
                const float guess = fmaf(whole, inverse, -origin);
                const float left = fmaf(-guess, guess + twice_origin, square);
                place = __fmaf_rd(guess, 2, __fmaf_rd(left, inverse, noise));
            } else {
                const float inverse = guess_inverse_root(square);
                const float guess = square * inverse;
                place = __fmaf_rd(guess, 2, __fmaf_rd(fmaf(-guess, guess, square), inverse, noise));
                if constexpr (Form == BY_DIFFERENCES)
                    place = __fadd_rd(place, -twice_origin);
            }
            address[k] = 4 * __float_as_uint(__fadd_rd(place, ROUND_FLOAT)) + counts;
            squares[k] = square;
            if (!Cut)
                count_at(address[k]);
            else
                count_if_below(address[k], square, inside);
            in_doubt |= Cut && square >= inside && square < outside;
        }
        if (!in_doubt)
            continue;
        /* A pair is in or out by its true distance, which float seldom leaves in doubt. */
        UNROLL
        for (int k = 0; k < Each; k++)
            if (squares[k] >= inside && squares[k] < outside &&
                settle(&frame.points[frame.first_row + i],
                       &frame.points[first + k * WARP + threadIdx.x % WARP], state.shift,
                       frame.cutoff))
                count_at(address[k]);
    }
}

template <count_form Form, bool Cut>
__device__ __forceinline__ void count_tile(const block_state &state, const count_frame &frame,
                                           const column_entry &column, int first_row, int end_row) {
    static_assert(TILE_POINTS == 8 * WARP, "a full tile is eight points a lane");
    if (column.count == TILE_POINTS) {
        count_points<8, Form, Cut>(state, frame, column.most, column.first, first_row, end_row);
        return;
    }
    int done = 0;
    if (column.count >= 4 * WARP) {
        count_points<4, Form, Cut>(state, frame, column.most, column.first, first_row, end_row);
        done = 4 * WARP;
    }
    for (; done + static_cast<int>(threadIdx.x % WARP) < column.count; done += WARP)
        count_points<1, Form, Cut>(state, frame, column.most, column.first + done, first_row,
                                   end_row);
    __syncwarp();
}

/* A thread takes a bin: sums its fine bins, zeroes them, and adds the moments to the tally. */
template <int Moments>
__device__ __forceinline__ void fold_window(const binning &bins, const count_window &window,
                                            uint32_t pair, uint32_t *counts, wide *words) {
    const double step = window.step / bins.width;
    const int64_t last = bin_of_fine(&bins, &window, window.used) + 1;
    for (int64_t bin = bin_of_fine(&bins, &window, 0) - 1 + threadIdx.x; bin <= last;
         bin += THREADS) {
        const int first = first_fine(&bins, &window, bin);
        const int count = first_fine(&bins, &window, bin + 1) - first;
        const float start =
            static_cast<float>(fine_place(&bins, &window, first) - static_cast<double>(bin));
        uint32_t total = 0;
        float squares = 0;
        float moments[Moments] = {};
        for (int k = 0; k < count; k++) {
            const uint32_t found = counts[first + k];
            counts[first + k] = 0;
            const float x = fmaf(static_cast<float>(k), static_cast<float>(step), start);
            float power = static_cast<float>(found);
            total += found;
            squares = fmaf(power, power, squares);
            UNROLL
            for (int n = 1; n < Moments; n++) {
                power *= x;
                moments[n] += power;
            }
        }
        if (total == 0)
            continue;
        double sums[Moments] = {static_cast<double>(total)};
        UNROLL
        for (int n = 1; n < Moments; n++)
            sums[n] = moments[n];
        double fields[Moments + NOISE_FIELDS];
        fold_counts(sums, squares, step, Moments, fields);
        wide values[Moments + NOISE_FIELDS];
        UNROLL
        for (int n = 0; n < Moments + NOISE_FIELDS; n++)
            values[n] = wide_from(fields[n]);
        add_words<Moments + NOISE_FIELDS>(&words[bin_word(&bins, pair, bin)], values);
    }
}

template <int Moments, bool Cut>
__device__ __forceinline__ void
count_strip(block_state &state, uint32_t *counts, const tiling &tiled, const binning &bins,
            const tile_strip &strip, uint64_t unit, candidate own, wide *words) {
    const tile &row = tiled.tiles[strip.row];
    own.entry.near = own.reach.least < NEAR_STEPS * bins.step;
    for (uint32_t number = 0; pick_window(state, own, counted_range(&bins)); number++) {
        count_frame frame;
        frame.points = tiled.points;
        frame.centre = Cut ? state.centre : row.centre;
        frame.first_row = row.first;
        frame.cutoff = tiled.cutoff;
        frame.window =
            count_window_over(&bins, unit, number, window_least(state), window_most(state, tiled));
        const bool by_squares =
            frame.window.whole && window_most(state, tiled) < FAR_STEPS * bins.step;
        frame.scale = 0.5 / frame.window.step;
        /* The dither's 1 comes off here too. */
        frame.counts = static_cast<uint32_t>(__cvta_generic_to_shared(counts)) -
                       4 * (__float_as_uint(ROUND_FLOAT) + 1);
        if (static_cast<int>(threadIdx.x) < row.count) {
            const turned_point p =
                turn_point(&tiled.points[row.first + threadIdx.x], row.centre, frame.scale);
            state.row.counted.point[threadIdx.x] =
                make_float4(-2 * p.x, -2 * p.y, -2 * p.z, p.square);
            state.row.counted.dither[threadIdx.x] =
                FLOAT_ONE | row_dither(&frame.window, static_cast<int>(threadIdx.x), DITHER_BITS);
        }
        __syncthreads();
        share_window(state, row.count, [&](const column_entry &column, int first, int end) {
            if (column.near)
                count_tile<BY_DIFFERENCES, Cut>(state, frame, column, first, end);
            else if (by_squares)
                count_tile<BY_SQUARES, Cut>(state, frame, column, first, end);
            else
                count_tile<BEYOND_ORIGIN, Cut>(state, frame, column, first, end);
        });
        __syncthreads();
        fold_window<Moments>(bins, frame.window, strip.block->pair, counts, words);
    }
}

#endif
