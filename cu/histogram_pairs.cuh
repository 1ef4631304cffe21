/* The inner loops of counted pairs: from a row and a column tile to shared atomics. */
#ifndef DEBYE_CU_HISTOGRAM_PAIRS_CUH
#define DEBYE_CU_HISTOGRAM_PAIRS_CUH

#include "histogram_window.cuh"

/* The part of a count_rule that a kernel is compiled for. An Order of 3 stands for all from 3 on.
   `Cut` is for units that are listed, and have a cutoff. */
template <int Order, bool Weighted, bool InDouble, bool Cut>
struct count_way {
    static constexpr int order = Order;
    static constexpr bool weighted = Weighted, in_double = InDouble, cut = Cut;
    /* A strip has too few pairs to overflow a plain count. */
    static constexpr bool can_overflow = Order > 1 || Weighted;
};

/* In float, dither is the fraction of a number in [1, 2). */
constexpr uint32_t FLOAT_ONE = 0x3f800000U, FLOAT_FRACTION = 0x7fffffU;
/* Those of ROUND_FLOAT, which a whole number that it has rounded is added to. */
constexpr uint32_t ROUND_FLOAT_BITS = 0x4b400000U;

/* A weight's size is rounded at random, so that equal weights do not share one error. */
template <typename Way, bool Row>
__device__ __forceinline__ point_bits bits_of(const count_rule &rule, uint64_t random,
                                              double weight) {
    const uint32_t dither = static_cast<uint32_t>(random >> 32);
    if (!Way::weighted)
        return {(dither & FLOAT_FRACTION) | (Row ? FLOAT_ONE : 0), 0};
    const int bits = Row ? row_weight_bits(&rule) : column_weight_bits(&rule);
    const uint64_t fixed = static_cast<uint64_t>(fabs(weight) * 0x1p62) >> (30 - bits);
    return {dither, static_cast<uint32_t>((fixed + static_cast<uint32_t>(random)) >> 32)};
}

/* What is not wanted goes to a word that nobody reads. A predicate would be compiled to a
   branch. */
__device__ __forceinline__ void add_at(const count_frame &frame, uint32_t address, uint32_t value,
                                       bool wanted) {
    address = wanted ? address : frame.ignored + 4 * (threadIdx.x % WARP);
    asm volatile("red.shared.add.u32 [%0], %1;" : : "r"(address), "r"(value));
}

/* Adds the powers of the offset s, which is between -1 and 1. Each word gains a constant too, which
   the count takes off again. */
__device__ __forceinline__ void add_powers(const count_frame &frame, uint32_t address, uint32_t k,
                                           bool wanted) {
    const float half = __uint_as_float(FLOAT_ONE - (frame.rule.shift << 23));
    const float s = fmaf(static_cast<float>(k & frame.mask), 2 * half, half - 1);
    add_at(frame, address, 1, wanted);
    add_at(frame, address + frame.plane, k & frame.mask, wanted);
    float power = s * (1 << (POWER_BITS - 1));
    UNROLL
    for (int n = 2; n < MOST_ORDER; n++) {
        if (n >= frame.rule.order)
            break;
        add_at(frame, address + n * frame.plane, __float_as_uint(fmaf(power, s, ROUND_FLOAT)),
               wanted);
        power *= s;
    }
}

/* Adds a pair at k steps, as counts.h says. Returns what it adds to the window's total. */
template <typename Way>
__device__ __forceinline__ uint32_t add_pair(const count_frame &frame, uint32_t k, point_bits row,
                                             point_bits column, bool wanted) {
    const uint32_t dither = row.dither ^ column.dither;
    const uint64_t product = static_cast<uint64_t>(row.weight) * column.weight + dither;
    const uint32_t weight = Way::weighted ? static_cast<uint32_t>(product >> 32) : 1;
    if constexpr (Way::order == 1) {
        add_at(frame, frame.counts + 4 * k, weight, wanted);
    } else if constexpr (Way::order == 2) {
        /* The sum of two even dithers, one in each of the low bytes. */
        const uint32_t moved = __dp4a(dither & (frame.mask * 0x101U), 0x101U, k);
        const uint32_t address = frame.counts + 4 * (moved >> frame.rule.shift);
        const uint32_t edge = moved & ~frame.mask;
        if constexpr (Way::weighted) {
            const uint32_t half_step = 1U << (29 - frame.rule.shift);
            const int share =
                static_cast<int>((k - edge) * (2 * half_step) + ((1U << 30) - half_step));
            const long long upper = static_cast<long long>(static_cast<int>(weight)) * share;
            add_at(frame, address, weight, wanted);
            add_at(frame, address + frame.plane, static_cast<uint32_t>((upper + dither) >> 32),
                   wanted);
        } else {
            add_at(frame, address, k - edge + frame.packed_one, wanted);
        }
    } else {
        add_powers(frame, frame.counts + 4 * (k >> frame.rule.shift), k, wanted);
    }
    return wanted ? weight : 0;
}

/* Of a lane's column points, from `first` on and one for each bit, those that are within the cutoff
   of the row's point i by their true distance. */
__device__ __forceinline__ unsigned settle(const block_state &state, int i, uint64_t first,
                                           unsigned doubtful) {
    const count_frame &frame = state.frame;
    for (unsigned left = doubtful; left != 0; left &= left - 1) {
        const int k = __ffs(static_cast<int>(left)) - 1;
        if (!is_within(&frame.points[frame.first_row + i],
                       &frame.points[first + k * WARP + threadIdx.x % WARP], state.shift,
                       frame.cutoff))
            doubtful ^= 1U << k;
    }
    return doubtful;
}

/* The steps past the window's start plus the dither, rounded down, and plus ROUND_FLOAT_BITS. */
template <count_form Form>
__device__ __forceinline__ uint32_t float_steps(float square, float noise, float twice_origin) {
    const float origin = twice_origin / 2;
    float place;
    if constexpr (Form == BEYOND_ORIGIN) {
        const float whole = square + origin * origin;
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
    /* The dither's 1 comes off here, and with squares the origin, a whole number of steps. */
    return __float_as_uint(
        __fadd_rd(place, ROUND_FLOAT - 1 - (Form == BY_SQUARES ? twice_origin : 0)));
}

/* A lane takes Each points of a column tile, from `first` on, against some of the row's. With a
   cutoff, it returns what they add to the window's total. */
template <typename Way, int Each, count_form Form>
__device__ __forceinline__ uint64_t count_in_float(const block_state &state,
                                                   const count_frame &frame, float most,
                                                   uint64_t first, int first_row, int end_row) {
    const float twice_origin = static_cast<float>(frame.window.start);
    const double less = Form == BEYOND_ORIGIN ? frame.window.start * frame.window.start / 4 : 0;
    float4 own[Each];
    point_bits bits[Each];
    UNROLL
    for (int k = 0; k < Each; k++) {
        const uint64_t index = first + k * WARP + threadIdx.x % WARP;
        const turned_point p = turn_point(&frame.points[index], state.centre, frame.scale);
        own[k] = make_float4(p.x, p.y, p.z, p.square - less);
        bits[k] = bits_of<Way, false>(frame.rule, column_dither(&frame.window, index),
                                      frame.points[index].weight);
    }
    const float limit = frame.cutoff * frame.scale * frame.cutoff * frame.scale - less;
    const float doubt = doubtful_square(most * frame.scale);
    uint64_t total = 0;
#pragma unroll 2
    for (int i = first_row; i < end_row; i++) {
        uint32_t steps[Each];
        float past[Each]; /* the cutoff, in its square */
        float closest = INFINITY;
        uint32_t added = 0;
        const float4 p = state.row.in_float.point[i];
        const point_bits row = state.row.in_float.bits[i];
        UNROLL
        for (int k = 0; k < Each; k++) {
            const uint32_t dither = row.dither ^ bits[k].dither;
            const float noise =
                __uint_as_float(Way::weighted ? (dither & FLOAT_FRACTION) | FLOAT_ONE : dither);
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
            steps[k] = float_steps<Form>(square, noise, twice_origin);
            past[k] = square - limit;
            closest = fminf(closest, fabsf(past[k]));
            added += add_pair<Way>(frame, steps[k], row, bits[k], !Way::cut || past[k] < -doubt);
        }
        /* A pair is in or out by its true distance, which float seldom leaves in doubt. */
        if (Way::cut && closest <= doubt) {
            unsigned chosen = 0;
            UNROLL
            for (int k = 0; k < Each; k++)
                chosen |= (fabsf(past[k]) <= doubt) << k;
            chosen = settle(state, i, first, chosen);
            UNROLL
            for (int k = 0; k < Each; k++)
                added += add_pair<Way>(frame, steps[k], row, bits[k], chosen >> k & 1);
        }
        total += Way::cut && Way::can_overflow ? added : 0;
    }
    return total;
}

/* As inverse_root, for sqrt(square) + more. */
__device__ __forceinline__ double root_plus(double square, double more) {
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(square));
    const double guess = __dmul_rn(square, inverse);
    const double off = fma(-guess, inverse, 1.0);
    return fma(guess * off, fma(off, 0.375, 0.5), __dadd_rn(guess, more));
}

__device__ __forceinline__ double_point double_point_of(const count_frame &frame,
                                                        const double *centre, uint64_t index,
                                                        uint64_t random) {
    const tile_point &p = frame.points[index];
    return {(p.x - centre[0]) * frame.scale,
            (p.y - centre[1]) * frame.scale,
            (p.z - centre[2]) * frame.scale,
            {static_cast<uint32_t>(random >> 32), 0}};
}

/* As count_in_float. */
template <typename Way, int Each>
__device__ __forceinline__ uint64_t count_in_double(const block_state &state,
                                                    const count_frame &frame, uint64_t first,
                                                    int first_row, int end_row) {
    double_point own[Each];
    UNROLL
    for (int k = 0; k < Each; k++) {
        const uint64_t index = first + k * WARP + threadIdx.x % WARP;
        own[k] = double_point_of(frame, state.centre, index, column_dither(&frame.window, index));
    }
    const double limit = frame.cutoff * frame.scale * frame.cutoff * frame.scale;
    /* Dither is the fraction of a double in [2^20, 2^20 + 1), and so its low word. */
    constexpr int HIGH_WORD = 0x41300000;
    const double rounding = ROUND_DOUBLE - 0x1p20 - frame.window.start;
    uint64_t total = 0;
#pragma unroll 2
    for (int i = first_row; i < end_row; i++) {
        const double_point p = state.row.in_double[i];
        double squares[Each];
        uint32_t steps[Each];
        UNROLL
        for (int k = 0; k < Each; k++) {
            const double dx = own[k].x - p.x, dy = own[k].y - p.y, dz = own[k].z - p.z;
            squares[k] = fma(dx, dx, fma(dy, dy, fma(dz, dz, 1e-30)));
        }
        UNROLL
        for (int k = 0; k < Each; k++) {
            const double noise =
                __hiloint2double(HIGH_WORD, static_cast<int>(p.bits.dither ^ own[k].bits.dither));
            steps[k] = __double2loint(__dadd_rd(root_plus(squares[k], noise), rounding));
        }
        uint32_t added = 0;
        UNROLL
        for (int k = 0; k < Each; k++)
            added += add_pair<Way>(frame, steps[k], p.bits, own[k].bits,
                                   !Way::cut || squares[k] < limit);
        total += Way::cut ? added : 0;
    }
    return total;
}

template <typename Way, int Each, count_form Form>
__device__ __forceinline__ uint64_t count_points(const block_state &state, const count_frame &frame,
                                                 float most, uint64_t first, int first_row,
                                                 int end_row) {
    if constexpr (Way::in_double)
        return count_in_double<Way, Each>(state, frame, first, first_row, end_row);
    else
        return count_in_float<Way, Each, Form>(state, frame, most, first, first_row, end_row);
}

/* In the row's own tile, a point meets only those before it. */
template <typename Way, count_form Form>
__device__ __forceinline__ uint64_t count_tile(const block_state &state, const count_frame &frame,
                                               const tile &column, float most, bool own,
                                               int first_row, int end_row) {
    static_assert(TILE_POINTS == 8 * WARP, "a full tile is eight points a lane");
    const uint64_t first = column.first;
    const int count = column.count;
    if constexpr (Way::order < 3)
        if (count == TILE_POINTS && !own)
            return count_points<Way, 8, Form>(state, frame, most, first, first_row, end_row);
    uint64_t total = 0;
    int done = 0;
#pragma unroll 1
    for (; done + 4 * WARP <= count && !own; done += 4 * WARP)
        total += count_points<Way, 4, Form>(state, frame, most, first + done, first_row, end_row);
#pragma unroll 1
    for (int j = done + static_cast<int>(threadIdx.x % WARP); j < count; j += WARP, done += WARP)
        total += count_points<Way, 1, Form>(state, frame, most, first + done, first_row,
                                            own ? min(end_row, j) : end_row);
    __syncwarp();
    return total;
}

#endif
