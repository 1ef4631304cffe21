/* Folds a window of counts into the moments of the bins. */
#ifndef DEBYE_CU_HISTOGRAM_FOLD_CUH
#define DEBYE_CU_HISTOGRAM_FOLD_CUH

#include <type_traits>

#include "histogram_pairs.cuh"
#include "histogram_sums.cuh"

/* From order 3 on, a fine bin is masses at Gauss's nodes that have the same moments. The error of
   that is a Legendre polynomial in the offset, so it vanishes in the mean over the windows. */
struct gauss_masses {
    double node[MOST_ORDER];               /* from -1 to 1 */
    double weight[MOST_ORDER][MOST_ORDER]; /* [node][n]: of the sum of s^n */
};

/* The sums of mass * x^n over one bin, and what its noise fields are made of. */
template <typename Real>
struct bin_sums {
    Real moment[MOST_MOMENTS];
    double mass; /* moment 0, exactly */
    double count, squares;

    __device__ __forceinline__ void add(Real power, Real x) {
        UNROLL
        for (int n = 0; n < MOST_MOMENTS; n++, power *= x)
            moment[n] += power;
    }
};

/* What one unit of a count, or of a node's mass, stands for. */
template <typename Way>
__device__ __forceinline__ double mass_unit(const count_rule &rule) {
    const int bits = Way::weighted ? rule.weight_bits : Way::order == 2 ? rule.shift + 1 : 0;
    return 1.0 / (1 << bits);
}

/* At order 2 a pair is shared between the node of its fine bin and the one below, so that their
   mean is its distance. The upper share is (k - m * bin + m - 1/2) / m, from -1 to 2. A weighted
   pair adds a quarter of that times its weight to its second word. */
struct node_shares {
    int64_t whole, upper;
};

template <typename Way>
__device__ __forceinline__ node_shares shares_at(const count_frame &frame, const uint32_t *word) {
    if (Way::weighted)
        return {*word, 4LL * static_cast<int>(word[frame.plane / 4])};
    const int count = static_cast<int>(*word >> packed_bits(&frame.rule));
    const int offsets = static_cast<int>(*word & ((1U << packed_bits(&frame.rule)) - 1));
    const int whole = count << (frame.rule.shift + 1);
    return {whole, 2 * offsets - whole - count};
}

/* The mass at the node of a fine bin, from its shares and those of the next. */
__device__ __forceinline__ int64_t node_mass(node_shares own, node_shares next) {
    return own.upper + next.whole - next.upper;
}

/* In units of mass_unit(). */
template <typename Way, typename Real>
__device__ __forceinline__ bin_sums<Real>
sum_nodes(const count_frame &frame, const fold_frame &fold, const uint32_t *counts, int bin) {
    const int first = first_node(&fold, &frame.window, bin);
    const int count = first_node(&fold, &frame.window, bin + 1) - first;
    const Real start = static_cast<Real>(fold.origin + first * fold.spacing - bin);
    const Real spacing = static_cast<Real>(fold.spacing);
    bin_sums<Real> sums = {};
    int64_t total = 0;
    float squares = 0;
    for (int k = 0; k < count; k++) {
        const uint32_t *word = &counts[first + k];
        const int64_t mass = Way::order == 1 ? *word
                                             : node_mass(shares_at<Way>(frame, word),
                                                         shares_at<Way>(frame, word + 1));
        const Real real =
            Way::weighted ? static_cast<Real>(mass) : static_cast<Real>(static_cast<int>(mass));
        total += mass;
        squares = fmaf(static_cast<float>(real), static_cast<float>(real), squares);
        sums.add(real, fma(static_cast<Real>(k), spacing, start));
    }
    sums.count = sums.mass = static_cast<double>(total);
    sums.squares = squares;
    return sums;
}

/* Each mass goes to the bin that it lies in, so a fine bin may be shared by two. */
__device__ __forceinline__ bin_sums<double> sum_gauss_masses(const count_frame &frame,
                                                             const fold_frame &fold,
                                                             const gauss_masses &gauss,
                                                             const uint32_t *counts, int bin) {
    const int first = first_node(&fold, &frame.window, bin);
    const int end = first_node(&fold, &frame.window, bin + 1);
    bin_sums<double> sums = {};
    for (int k = max(first - 1, 0); k <= end; k++) {
        const uint32_t count = counts[k];
        if (count == 0)
            continue;
        const double pairs = count;
        const double steps = frame.mask + 1.0;
        double powers[MOST_ORDER] = {pairs,
                                     (2.0 * counts[frame.plane / 4 + k] + pairs) / steps - pairs};
        UNROLL
        for (int n = 2; n < MOST_ORDER; n++) {
            if (n >= frame.rule.order)
                break;
            const uint32_t word = counts[n * (frame.plane / 4) + k] - count * ROUND_FLOAT_BITS;
            powers[n] = static_cast<int>(word) * (1.0 / (1 << (POWER_BITS - 1)));
        }
        for (int i = 0; i < frame.rule.order; i++) {
            const double x = fma(k + gauss.node[i] / 2, fold.spacing, fold.origin) - bin;
            if (x < -0.5 || x >= 0.5)
                continue;
            double mass = 0;
            UNROLL
            for (int n = 0; n < MOST_ORDER; n++)
                mass = fma(gauss.weight[i][n], powers[n], mass);
            sums.add(mass, x);
        }
        sums.count += k >= first && k < end ? pairs : 0;
        sums.squares += k >= first && k < end ? pairs * pairs : 0;
    }
    sums.mass = sums.moment[0];
    return sums;
}

/* A thread takes a bin. */
template <typename Way>
__device__ __forceinline__ void
fold_window(const binning &bins, const count_frame &frame, const gauss_masses &gauss,
            const uint32_t *counts, uint32_t pair, bool are_negative, const launch_sums &to) {
    using real = std::conditional_t<Way::in_double, double, float>;
    const fold_frame fold = fold_frame_of(&bins, &frame.window);
    const double unit = (are_negative ? -1 : 1) * mass_unit<Way>(frame.rule);
    const double noise = fabs(unit) * fold.spacing * fold.spacing;
    const real unblur[] = {static_cast<real>(fold.unblur[0]), static_cast<real>(fold.unblur[1]),
                           static_cast<real>(fold.unblur[2])};
    for (int bin = threadIdx.x; bin < fold.bins; bin += THREADS) {
        bin_sums<real> sums;
        if constexpr (Way::order > 2)
            sums = sum_gauss_masses(frame, fold, gauss, counts, bin);
        else
            sums = sum_nodes<Way, real>(frame, fold, counts, bin);
        if (sums.squares == 0 && sums.mass == 0)
            continue;
        const uint64_t slot = bin_slot(&bins, pair, fold.first_bin + bin);
        add_field(to, slot, 0, sums.mass * unit);
        UNROLL
        for (int n = 1; n < MOST_MOMENTS; n++)
            if (n < bins.moments)
                add_field(to, slot, n, UNBLURRED(sums.moment, n, unblur) * static_cast<real>(unit));
        add_field(to, slot, bins.moments, sums.count * noise);
        add_field(to, slot, bins.moments + 1, sums.squares * (noise * noise));
    }
}

#endif
