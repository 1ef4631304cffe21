/* How a pair is added to the sums of a batch: to the moments of its cell, or to the nodes. */
#ifndef DEBYE_CU_BATCH_SPREAD_CUH
#define DEBYE_CU_BATCH_SPREAD_CUH

#include "batch_cutoff.cuh"

/* A node has a high and a low word. */
constexpr double NODE_UNIT = 0x1p24;

/* Adds to words in shared memory. One that wraps round gives what it lost to total(n). */
template <int Count, typename Total>
__device__ __forceinline__ void add_shared(int *words, int stride, const int *values, Total total) {
    int wraps[Count], any = 0;
    UNROLL
    for (int n = 0; n < Count; n++) {
        const int before = atomicAdd(&words[n * stride], values[n]);
        const auto after = static_cast<int>(static_cast<unsigned>(before) + values[n]);
        any |= wraps[n] = (before ^ after) & (values[n] ^ after);
    }
    if (any >= 0)
        return;
    UNROLL
    for (int n = 0; n < Count; n++)
        if (wraps[n] < 0)
            add_to(total(n), values[n] < 0 ? -(1LL << 32) : 1LL << 32);
}

/* Weights are summed as shares of the heaviest in their set. */
struct summed_pairs {
    using real = float;
    using sum = float;
    static constexpr int SUMS = 0;
    double row_scale, column_scale;
    int *words;

    __device__ summed_pairs(const batch_view &batch, const block_work &work)
        : row_scale(1 / fmax(set_of(batch, work.member, work.row_group).heaviest, 1e-300)),
          column_scale(1 / fmax(set_of(batch, work.member, work.column_group).heaviest, 1e-300)),
          words(shared_words) {
    }

    __device__ void keep(size_t, const float *) const {
    }
};

__device__ __forceinline__ int whole_of(float rounded) {
    return __float_as_int(rounded) - __float_as_int(ROUND_FLOAT);
}

template <bool Weighted>
struct moment_pairs : summed_pairs {
    static constexpr int EACH = 4;
    static constexpr auto READS = Weighted ? point_parts::WEIGHT : point_parts::PLACE;
    cell_slab slab;
    long long *totals; /* from the slab's first cell */

    __device__ __forceinline__ void add(const pair_unit &, int, int, near_point<float> a,
                                        near_point<float> b, bool counts, float *, float *) const {
        const pair_place<float> place = place_of(a, b);
        const uint32_t cell = place.cell - slab.first;
        if (!counts || cell >= static_cast<uint32_t>(slab.count))
            return;
        int values[CELL_WORDS];
        const float s = 2 * place.t, first = Weighted ? a.weight * MOMENT_UNIT : MOMENT_UNIT;
        const float second = Weighted ? b.weight : 1, rounded = fmaf(first, second, ROUND_FLOAT);
        values[0] = whole_of(rounded);
        values[BATCH_MOMENTS] =
            whole_of(fmaf(fmaf(first, second, ROUND_FLOAT - rounded), MOMENT_UNIT, ROUND_FLOAT));
        float power = first * second;
        UNROLL
        for (int m = 1; m < BATCH_MOMENTS; m++) {
            values[m] = whole_of(fmaf(power, s, ROUND_FLOAT));
            power *= s;
        }
        add_shared<BATCH_MOMENTS + Weighted>(&words[cell * CELL_WORDS], 1, values,
                                             [&](int n) { return &totals[cell * CELL_WORDS + n]; });
    }
};

/* The words are [high, low][node of the slab]. */
struct node_pairs : summed_pairs {
    static constexpr int EACH = 1;
    const batch_view &batch;
    const batch_grid &grid;
    node_slab slab;
    long long *totals; /* [node][high, low] */

    __device__ long long *total(int node) const {
        return &totals[2 * abs(node)];
    }
};

struct spread_pairs : node_pairs {
    static constexpr auto READS = point_parts::PLACE;
    double common_variance;

    __device__ spread_pairs(const node_pairs &base, const block_work &work)
        : node_pairs(base), common_variance(work.variance(batch, grid)) {
    }

    __device__ void add_share(int node, double share) const {
        const double high = share + ROUND_DOUBLE;
        const int values[] = {
            __double2loint(high),
            __double2loint(fma(share - (high - ROUND_DOUBLE), NODE_UNIT, ROUND_DOUBLE))};
        add_shared<2>(&words[node - slab.lowest], slab.count, values,
                      [&](int n) { return total(node) + n; });
    }

    __device__ void add(const pair_unit &unit, int i, int j, near_point<float> a,
                        near_point<float> b, bool counts, float *, float *) const {
        exact_pair pair;
        if (!counts || !slab.find(batch, grid, unit, i, j, a, b, &pair))
            return;
        double size =
            NODE_UNIT * (pair.row_weight * row_scale) * (pair.column_weight * column_scale);
        if (grid.window_cutoff > 0)
            size *= window_at(SUM_WINDOW_POSITIVE, pair.distance / grid.window_cutoff);
        const blurred_distance blurred(grid, pair.distance, pair.variance, common_variance);
        if (!blurred.is_near_zero()) {
            blurred.for_each_node(
                grid, [&](int x, double, double weight) { add_share(x, size * weight * x); });
            return;
        }
        for (int x = 1, last = __double2int_rn(blurred.r) + blurred.reach(grid); x <= last; x++)
            add_share(x, size * folded_share(x, blurred.r, blurred.variance).value);
    }
};

/* Only the high words are used. A share is rounded at random, so that faint pairs are not lost. */
struct float_spread_pairs : node_pairs {
    static constexpr auto READS = point_parts::VARIANCE;
    float_widths widths;
    float_cutoff cutoff;
    member_state &state;

    __device__ float_spread_pairs(const node_pairs &base, const block_work &work)
        : node_pairs(base), widths(grid, work.variance(batch, grid)),
          cutoff(batch, grid, work.member), state(batch.state[work.member]) {
    }

    __device__ __forceinline__ void add(const pair_unit &unit, int i, int j, near_point<float> a,
                                        near_point<float> b, bool counts, float *, float *) const {
        constexpr int AT_ONCE = 4;
        constexpr uint32_t GOLDEN_RATIO = 0x9e3779b9U, FLOAT_ONE = 0x3f800000U;
        const pair_place<float> place = place_of(a, b);
        if (!counts || !slab.is_nearest(place.cell) || a.weight * b.weight == 0 ||
            !cutoff.holds(batch, unit, i, j, place))
            return;
        const float_gaussian blurred(widths, place.cell, place.t, a.variance + b.variance);
        if (blurred.is_near_zero()) {
            state.error = INFINITY;
            return;
        }
        const float size = a.weight * b.weight * blurred.peak * static_cast<float>(NODE_UNIT) *
                           cutoff.window(blurred).value;
        uint32_t draw = (__float_as_uint(place.t) + 257 * i + j) * GOLDEN_RATIO;
        float apart = static_cast<float>(-blurred.reach);
        const int last = static_cast<int>(place.cell) + blurred.reach;
        for (int node = last - 2 * blurred.reach; node <= last; node += AT_ONCE) {
            int values[AT_ONCE];
            UNROLL
            for (int n = 0; n < AT_ONCE; n++, apart++, draw += GOLDEN_RATIO) {
                const float x = apart - place.t;
                const float share = blurred.at(x) * fmaf(x, blurred.over_r, 1);
                values[n] =
                    __float2int_rd(__fmaf_rd(share, size, __uint_as_float(FLOAT_ONE | draw >> 9))) -
                    1;
            }
            add_shared<AT_ONCE>(&words[node - slab.lowest], 1, values,
                                [&](int n) { return total(node + n); });
        }
    }
};

#endif
