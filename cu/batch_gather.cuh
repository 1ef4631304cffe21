/* How a pair reads its terms of a batch's gradient: from the polynomial of its cell, or from the
   nodes. */
#ifndef DEBYE_CU_BATCH_GATHER_CUH
#define DEBYE_CU_BATCH_GATHER_CUH

#include "batch_cutoff.cuh"

/* What the tally holds for a term of the largest size, with weight 1. Widths can make a few terms
   larger than that. */
__device__ __forceinline__ double tally_unit(const batch_grid &grid, const member_state &state) {
    return 0x1p60 / (fmax(grid.most_partners, 0x1p16) * state.heaviest);
}

template <typename Real>
struct table_cell;

/* A cubic. The low bits of its last coefficient hold the square of a term's error, so that one load
   gives both. */
template <>
struct __align__(16) table_cell<float> {
    static constexpr int GIVEN = FLOAT_COEFFICIENTS + 1, EACH = 4;
    static constexpr int ERROR_SHIFT = 20;
    float c[FLOAT_COEFFICIENTS];

    /* Lengths are in cells. The rounding of a distance grows with it, and with the tiles. */
    __device__ void fill(const double *given, double scale, float r, float radius, bool is_force) {
        UNROLL
        for (int p = 0; p < FLOAT_COEFFICIENTS; p++)
            c[p] = static_cast<float>(given[p] * scale);
        const float dropped = static_cast<float>(given[FLOAT_COEFFICIENTS] * scale);
        const float rounding = 0x1p-48F * 0.3F * (r * r + 1.5F * radius * radius);
        const float of_term = 2 * dropped * dropped + 0x1p-28F * c[3] * c[3] +
                              rounding * (c[1] * c[1] + c[2] * c[2] / 3) + 0x1p-44F * c[0] * c[0];
        const float square =
            is_force ? of_term * (r * r + 0.25F) + 3 * rounding * c[0] * c[0] : of_term;
        constexpr uint32_t LOW_BITS = (1U << (32 - ERROR_SHIFT)) - 1;
        const uint32_t bits = (__float_as_uint(square) + (1U << ERROR_SHIFT) - 1) >> ERROR_SHIFT;
        c[3] = __uint_as_float(((__float_as_uint(c[3]) + LOW_BITS / 2) & ~LOW_BITS) | bits);
    }

    __device__ __forceinline__ float at(float t) const {
        return fmaf(t, fmaf(t, fmaf(t, c[3], c[2]), c[1]), c[0]);
    }

    __device__ __forceinline__ float noise() const {
        return __uint_as_float(__float_as_uint(c[3]) << ERROR_SHIFT);
    }
};

/* The padding spreads the cells over all the banks. */
template <>
struct __align__(16) table_cell<double> {
    static constexpr int GIVEN = CELL_COEFFICIENTS, EACH = 2;
    double c[CELL_COEFFICIENTS], padding[2];

    __device__ void fill(const double *given, double scale, float, float, bool) {
        UNROLL
        for (int p = 0; p < CELL_COEFFICIENTS; p++)
            c[p] = given[p] * scale;
    }

    __device__ __forceinline__ double at(double t) const {
        double sum = c[CELL_COEFFICIENTS - 1];
        UNROLL
        for (int p = CELL_COEFFICIENTS - 2; p >= 0; p--)
            sum = fma(sum, t, c[p]);
        return sum;
    }

    __device__ __forceinline__ double noise() const {
        return 0;
    }
};

__device__ __forceinline__ void add_to_tally(const batch_view &batch, int sum, size_t point,
                                             double value) {
    if (value != 0)
        add_to(&batch.tally[sum * batch.point_count + point], __double2ll_rn(value));
}

template <typename Real, bool IsForce, bool Weighted>
struct table_pairs {
    using real = Real;
    using sum = Real;
    static constexpr int EACH = table_cell<Real>::EACH, SUMS = IsForce ? 3 : 1;
    static constexpr auto READS = Weighted ? point_parts::WEIGHT : point_parts::PLACE;
    double row_scale, column_scale;
    const batch_view &batch;
    cell_slab slab;
    const table_cell<Real> *cells; /* the one after the slab's last is zero */
    int first_sum;
    double unit;
    Real noise;
    double all_noise;

    __device__ __forceinline__ void add(const pair_unit &, int, int, near_point<Real> a,
                                        near_point<Real> b, bool counts, Real *of_row,
                                        Real *of_column) {
        const pair_place<Real> place = place_of(a, b);
        const uint32_t index = counts ? place.cell - slab.first : UINT32_MAX;
        const table_cell<Real> cell = cells[min(index, static_cast<uint32_t>(slab.count))];
        const Real first = Weighted ? a.weight : 1, second = Weighted ? b.weight : 1;
        const Real term = cell.at(place.t), own = term * second, other = term * first;
        if constexpr (sizeof(Real) == sizeof(float))
            noise = fmaf(cell.noise(), first * first + second * second, noise);
        UNROLL
        for (int k = 0; k < SUMS; k++) {
            of_row[k] += IsForce ? own * place.apart[k] : own;
            of_column[k] += IsForce ? -other * place.apart[k] : other;
        }
    }

    /* The noise of a unit is kept apart, as float would lose it in that of many. */
    __device__ void keep(size_t point, const Real *sums) {
        UNROLL
        for (int k = 0; k < SUMS; k++)
            add_to_tally(batch, first_sum + k, point, sums[k] * unit);
        all_noise += noise;
        noise = 0;
    }
};

/* Real is that of the cells, since they decide which pairs are left. */
template <typename Real>
struct gathered_pairs {
    using real = Real;
    using sum = double;
    static constexpr int EACH = 1, SUMS = POINT_SUMS;
    static constexpr auto READS = point_parts::PLACE;
    double row_scale, column_scale;
    const batch_view &batch;
    const batch_grid &grid;
    const member_state &state;
    node_slab slab;
    double common_variance;
    const double *samples; /* times x, at node x */

    __device__ series_point gather(const blurred_distance &blurred) const {
        series_point sum = {};
        if (blurred.is_near_zero()) {
            for (int x = 1, last = __double2int_rn(blurred.r) + blurred.reach(grid); x <= last;
                 x++) {
                const series_point share = folded_share(x, blurred.r, blurred.variance);
                const double sample = samples[x] / x;
                sum = {sum.value + sample * share.value, sum.by_r + sample * share.by_r,
                       sum.by_variance + sample * share.by_variance};
            }
            return sum;
        }
        blurred.for_each_node(grid, [&](int x, double apart, double weight) {
            const double term = weight * samples[x], moment = term * apart;
            sum = {sum.value + term, sum.by_r + moment, fma(moment, apart, sum.by_variance)};
        });
        const double inverse = 1 / blurred.variance, over_r = 1 / blurred.r;
        return {sum.value, (sum.by_r * inverse - sum.value * over_r) * over_r,
                (sum.by_variance * inverse - sum.value) * inverse / 2};
    }

    __device__ __forceinline__ void add(const pair_unit &unit, int i, int j, near_point<Real> a,
                                        near_point<Real> b, bool counts, double *of_row,
                                        double *of_column) const {
        exact_pair pair;
        if (!counts || !slab.find(batch, grid, unit, i, j, a, b, &pair))
            return;
        const pair_terms terms =
            terms_of(grid, pair.distance, pair.variance,
                     gather({grid, pair.distance, pair.variance, common_variance}));
        UNROLL
        for (int n = 0; n < POINT_SUMS; n++) {
            const double term = terms.of[kind_of_sum(n)] * (n < SUM_WEIGHT ? pair.apart[n % 3] : 1);
            of_row[n] += term * pair.column_weight;
            of_column[n] += (n < SUM_WEIGHT ? -term : term) * pair.row_weight;
        }
    }

    __device__ void keep(size_t point, const double *sums) const {
        UNROLL
        for (int n = 0; n < POINT_SUMS; n++)
            if (batch.total[kind_of_sum(n)] && sums[n] != 0)
                add_to_tally(batch, n, point,
                             sums[n] / state.size[kind_of_sum(n)] * tally_unit(grid, state));
    }
};

/* As gathered_pairs, with weights as shares of the heaviest, lengths in steps, and samples over the
   size of the terms by weight. */
struct float_gathered_pairs {
    using real = float;
    using sum = float;
    static constexpr int EACH = 1, SUMS = POINT_SUMS;
    static constexpr auto READS = point_parts::VARIANCE;
    double row_scale, column_scale;
    const batch_view &batch;
    node_slab slab;
    float_widths widths;
    float_cutoff cutoff;
    const float *samples;
    float radius;               /* of the tiles */
    double to_size[TERM_KINDS]; /* from these units to shares of each kind's size */
    double unit;
    float noise[TERM_KINDS] = {};

    __device__ __forceinline__ void add(const pair_unit &unit, int i, int j, near_point<float> a,
                                        near_point<float> b, bool counts, float *of_row,
                                        float *of_column) {
        const pair_place<float> place = place_of(a, b);
        if (!counts || !slab.is_nearest(place.cell) || !cutoff.holds(batch, unit, i, j, place))
            return;
        const float both = a.variance + b.variance;
        const float_gaussian blurred(widths, place.cell, place.t, both);
        const float *near = &samples[place.cell];
        float value = 0, first = 0, second = 0, third = 0, squares = 0;
        float whole = static_cast<float>(-blurred.reach);
#pragma unroll 4
        for (int n = -blurred.reach; n <= blurred.reach; n++, whole++) {
            const float apart = whole - place.t, term = blurred.at(apart) * near[n];
            const float moment = term * apart, square = moment * apart;
            value += term;
            first += moment;
            second += square;
            third = fmaf(square, apart, third);
            squares = fmaf(term, term, squares);
        }
        const float over_r = blurred.over_r, scale = blurred.peak * over_r;
        const float by_variance = scale * (second * blurred.inverse - value) * blurred.inverse / 2;
        const float by_r = scale * (first * blurred.inverse - value * over_r) * over_r;
        const float slope =
            2 * widths.strain_squared +
            (blurred.share > 0
                 ? both * (2 * widths.qbroad_squared +
                           (widths.delta1 + 2 * widths.delta2 * over_r) * over_r * over_r * over_r)
                 : 0);
        const float terms[] = {fmaf(by_variance, slope, by_r), scale * value,
                               by_variance * blurred.share};
        const float_window window = cutoff.window(blurred);
        const float force = fmaf(terms[BY_POSITION], window.value, terms[BY_WEIGHT] * window.by_r);
        UNROLL
        for (int n = 0; n < POINT_SUMS; n++) {
            const float term =
                n < SUM_WEIGHT ? force * place.apart[n % 3] : terms[kind_of_sum(n)] * window.value;
            of_row[n] += term * b.weight;
            of_column[n] += (n < SUM_WEIGHT ? -term : term) * a.weight;
        }
        const float by_both =
            scale * (third * blurred.inverse - 3 * first) * blurred.inverse * blurred.inverse / 2 -
            by_variance * over_r;
        /* The window counts once and not squared, which allows for its own errors. */
        add_noise(blurred, scale * scale * squares, terms, by_variance, by_both, slope,
                  (a.weight * a.weight + b.weight * b.weight) * (window.value + 1e-3F));
    }

    /* Each node's term errs by 3e-7 of itself. The distance is rounded too, and the second
       derivative by it is about twice that by the variance. `by_both` is the derivative by the
       distance and the variance. */
    __device__ __forceinline__ void add_noise(const float_gaussian &blurred, float squares,
                                              const float *terms, float by_variance, float by_both,
                                              float slope, float weights) {
        const float r = blurred.r, of_nodes = blurred.is_near_zero() ? INFINITY : 1e-13F * squares;
        const float rounding = 0x1p-48F * 0.3F * (r * r + 1.5F * radius * radius);
        const float force = terms[BY_POSITION] * r, bend = 4 * by_variance * by_variance;
        const float by_width =
            of_nodes * blurred.inverse * blurred.inverse + rounding * by_both * by_both;
        noise[BY_POSITION] +=
            weights * (of_nodes * (blurred.inverse + blurred.over_r * blurred.over_r) +
                       by_width * (slope * r) * (slope * r) +
                       rounding * (bend + 3 * terms[BY_POSITION] * terms[BY_POSITION]));
        noise[BY_WEIGHT] += weights * (of_nodes + rounding * force * force);
        noise[BY_VARIANCE] += weights * by_width * fmaxf(1, blurred.share * blurred.share);
    }

    __device__ void keep(size_t point, const float *sums) const {
        UNROLL
        for (int n = 0; n < POINT_SUMS; n++)
            if (batch.total[kind_of_sum(n)])
                add_to_tally(batch, n, point, sums[n] * to_size[kind_of_sum(n)] * unit);
    }
};

#endif
