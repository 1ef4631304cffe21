/* Counted pairs: takes the tiles of a strip a window at a time. */
#ifndef DEBYE_CU_HISTOGRAM_COUNT_CUH
#define DEBYE_CU_HISTOGRAM_COUNT_CUH

#include "histogram_fold.cuh"

template <typename Way>
__device__ __forceinline__ count_frame frame_of(const block_state &state, const tiling &tiled,
                                                const binning &bins, const tile &row,
                                                const picked_tiles &picked,
                                                const count_window &window, uint32_t *counts) {
    count_frame frame;
    frame.points = tiled.points;
    frame.tiles = tiled.tiles;
    frame.first_row = row.first;
    frame.rows = row.count;
    frame.columns = picked.count;
    frame.by_squares = window.whole && picked.most < far_steps(&bins.rule) * bins.step;
    frame.cutoff = tiled.cutoff;
    frame.window = window;
    frame.rule = bins.rule;
    frame.scale = (Way::in_double ? 1 : 0.5) / window.step;
    frame.counts = static_cast<uint32_t>(__cvta_generic_to_shared(counts)) -
                   (Way::in_double ? 0 : 4 * (ROUND_FLOAT_BITS >> bins.rule.shift));
    frame.ignored = static_cast<uint32_t>(__cvta_generic_to_shared(state.ignored));
    frame.plane = 4 * bins.fine_bins;
    frame.mask = (1U << bins.rule.shift) - 1;
    frame.packed_one = (1U << packed_bits(&bins.rule)) + (2U << bins.rule.shift);
    return frame;
}

template <typename Way>
__device__ __forceinline__ void load_row(block_state &state, const count_frame &frame,
                                         const tile &row) {
    const int i = static_cast<int>(threadIdx.x);
    if (i >= row.count)
        return;
    const uint64_t random = row_dither(&frame.window, i);
    if constexpr (Way::in_double) {
        state.row.in_double[i] = double_point_of(frame, row.centre, row.first + i, random);
    } else {
        const tile_point &point = frame.points[row.first + i];
        const turned_point p = turn_point(&point, row.centre, frame.scale);
        state.row.in_float.point[i] = make_float4(-2 * p.x, -2 * p.y, -2 * p.z, p.square);
        state.row.in_float.bits[i] = bits_of<Way, true>(frame.rule, random, point.weight);
    }
}

/* With a cutoff, it returns what this thread has added to the window's total. */
template <typename Way>
__device__ __forceinline__ uint64_t fill_window(block_state &state) {
    const count_frame frame = state.frame;
    uint64_t total = 0;
    share_window(state, frame.columns, frame.rows, [&](column_entry entry, int first, int end) {
        const tile &column = frame.tiles[entry.tile];
        if (Way::in_double || entry.near)
            total += count_tile<Way, BY_DIFFERENCES>(state, frame, column, entry.most, entry.own,
                                                     first, end);
        else if (frame.by_squares)
            total +=
                count_tile<Way, BY_SQUARES>(state, frame, column, entry.most, false, first, end);
        else
            total +=
                count_tile<Way, BEYOND_ORIGIN>(state, frame, column, entry.most, false, first, end);
    });
    return total;
}

/* The size of the weight of all pairs of two tiles, in units of its last bit. It is exact for
   equal weights. Otherwise the row with itself comes out low, by 32 at most. */
__device__ __forceinline__ uint64_t weight_between(const tile &row, const tile &column, bool own,
                                                   int bits) {
    const float size = fabsf(row.weight);
    const float weight = size * (own ? (size - 1) / 2 : fabsf(column.weight));
    return static_cast<uint64_t>(fmaxf(weight, 0) * static_cast<float>(1 << bits));
}

struct window_check {
    bool overflowed;
    int next_limit; /* of the tiles in the next window */
};

/* How many tiles the first window of a unit takes, where a word can overflow. */
constexpr int FIRST_TILE_LIMIT = 8;

/* A word of weights that wraps round takes 2^32 from their total, which is otherwise within 2^31 of
   what is expected. A packed count that wraps round is missing from the total too, and one that its
   offsets run into is above the capacity. The fullest bin says how many tiles would have fitted. */
template <typename Way>
__device__ __forceinline__ window_check check_window(block_state &state, const count_frame &frame,
                                                     const uint32_t *counts, uint64_t own_share,
                                                     int tiles) {
    const int below = Way::order == 2 && !Way::weighted ? packed_bits(&frame.rule) : 0;
    uint64_t missing = own_share;
    uint32_t own_peak = 0;
    for (int k = threadIdx.x; k < frame.window.used; k += THREADS) {
        missing -= counts[k] >> below;
        own_peak = max(own_peak, counts[k] >> below);
    }
    const int64_t slack = Way::weighted ? 1LL << 31 : 0;
    const bool is_short = static_cast<int64_t>(block_sum(state, missing)) > slack;
    const uint64_t peak = block_most(state, own_peak);
    if (is_short || peak > fine_capacity(&frame.rule))
        return {true, tiles / 3 + 1};
    const float fitted = static_cast<float>(tiles) *
                         static_cast<float>(fine_capacity(&frame.rule)) /
                         static_cast<float>(peak + 1);
    return {false, static_cast<int>(fminf(0.625F * fitted + 1, STRIP_TILES))};
}

/* Returns whether this thread's tile overflows a window on its own, and is yet to be done. */
template <typename Way>
__device__ __forceinline__ bool count_strip(block_state &state, uint32_t *counts,
                                            const tiling &tiled, const binning &bins,
                                            const gauss_masses &gauss, const tile_strip &strip,
                                            uint64_t unit, candidate own, const launch_sums &to) {
    const tile &row = tiled.tiles[strip.row];
    own.entry.near = own.reach.least < near_range(&bins);
    /* The windows of negative pairs come after the others. */
    const bool is_later =
        Way::weighted && own.waiting && tiles_are_opposite(&row, &tiled.tiles[own.entry.tile]);
    own.waiting &= !is_later;
    bool are_negative = false, left_over = false;
    int limit = Way::can_overflow ? FIRST_TILE_LIMIT : STRIP_TILES;
    for (uint32_t number = 0;; number++) {
        const picked_tiles picked = pick_window(state, tiled, own, counted_range(&bins), limit);
        if (picked.count == 0) {
            if (!Way::weighted || are_negative)
                return left_over;
            own.waiting = is_later;
            are_negative = true;
            continue;
        }
        if (threadIdx.x == 0)
            state.frame = frame_of<Way>(
                state, tiled, bins, row, picked,
                count_window_over(&bins, unit, number, picked.least, picked.most), counts);
        __syncthreads();
        const count_frame &frame = state.frame;
        load_row<Way>(state, frame, row);
        __syncthreads();
        const uint64_t added = fill_window<Way>(state);
        __syncthreads();

        bool overflowed = false;
        if constexpr (Way::can_overflow) {
            const uint64_t expected = Way::cut || !own.taken
                                          ? added
                                          : weight_between(row, tiled.tiles[own.entry.tile],
                                                           own.entry.own, bins.rule.weight_bits);
            const window_check check =
                check_window<Way>(state, frame, counts, expected, picked.count);
            overflowed = check.overflowed;
            limit = check.next_limit;
        }
        if (!overflowed)
            fold_window<Way>(bins, frame, gauss, counts, strip.block->pair, are_negative, to);
        else if (own.taken)
            (picked.count > 1 ? own.waiting : left_over) = true;
        __syncthreads();
        for (int word = 0; word < fine_words(&bins.rule); word++)
            for (int k = threadIdx.x; k < frame.window.used; k += THREADS)
                counts[word * bins.fine_bins + k] = 0;
    }
}

#endif
