/* How a distance touches the nodes of a batch's grid: by itself, or through the stencil of its
   cell.

   With lengths in steps, node x has the share N(x - r) x / r of a pair, where N is a Gaussian. The
   sum of those shares times sinc(q x), over the nodes of both signs, is the pair's damped sinc. */
#ifndef DEBYE_CU_BATCH_NODES_CUH
#define DEBYE_CU_BATCH_NODES_CUH

#include "batch.cuh"

/* Of the nodes x and -x together, at any r: the share, and its derivatives. */
__device__ inline series_point folded_share(double x, double r, double variance) {
    const double inverse = 1 / variance, peak = sqrt(inverse * (0.5 / M_PI)), y = x * r * inverse;
    if (y < 1) {
        /* sinh(y) / y, and its derivative over y. */
        double ratio = 1, slope = 0, term = 1;
        for (int n = 1; n <= 10; n++) {
            term /= 2 * n * (2 * n + 1);
            slope += 2 * n * term;
            ratio += term *= y * y;
        }
        const double exponent = (x * x + r * r) * inverse / 2;
        const double size = 2 * x * x * inverse * peak * exp(-exponent);
        return {size * ratio, size * inverse * (slope * x * x * inverse - ratio),
                size * inverse * (ratio * (exponent - 1.5) - slope * y * y)};
    }
    series_point sum = {};
    for (int sign = -1; sign <= 1; sign += 2) {
        const double apart = sign * x - r;
        const double share = sign * x / r * peak * exp(-apart * apart * inverse / 2);
        sum.value += share;
        sum.by_r += share * (apart * inverse - 1 / r) / r;
        sum.by_variance += share * (apart * apart * inverse - 1) * inverse / 2;
    }
    return sum;
}

/* One distance and its Gaussian, in steps. */
struct blurred_distance {
    double r, variance;

    /* `sum` is U_i + U_j, and `common` the part of it that is applied at each q. */
    __device__ blurred_distance(const batch_grid &grid, double distance, double sum, double common)
        : r(distance / grid.step),
          variance(
              SERIES_VARIANCE +
              (widths_variance(grid.has_widths ? &grid.widths : nullptr, sum, distance) - common) /
                  (grid.step * grid.step)) {
    }

    /* Then the shares of the nodes x and -x would cancel, and folded_share is needed. */
    __device__ bool is_near_zero() const {
        return 16 * r * r < variance;
    }

    __device__ int reach(const batch_grid &grid) const {
        return min(static_cast<int>(SERIES_REACH * sqrt(variance)) + 1, grid.margin - 1);
    }

    /* Calls visit(x, x - r, N(x - r) / r) for each node in reach. */
    template <typename Visit>
    __device__ void for_each_node(const batch_grid &grid, Visit visit) const {
        const int nearest = __double2int_rn(r), side = reach(grid);
        const double inverse = 1 / variance, bend = exp(-inverse);
        double apart = nearest - side - r, ratio = exp(-(apart + 0.5) * inverse);
        double weight = exp(-apart * apart * inverse / 2) * sqrt(inverse * (0.5 / M_PI)) / r;
        for (int x = nearest - side; x <= nearest + side; x++) {
            visit(x, apart, weight);
            apart += 1;
            weight *= ratio;
            ratio *= bend;
        }
    }
};

/* A grid's widths in float, for lengths in steps. */
struct float_widths {
    float delta1, delta2, qbroad_squared, strain_squared;
    float added; /* to every variance */

    __device__ float_widths(const batch_grid &grid, double common)
        : delta1(static_cast<float>(grid.widths.delta1 / grid.step)),
          delta2(static_cast<float>(grid.widths.delta2 / (grid.step * grid.step))),
          qbroad_squared(static_cast<float>(pow(grid.widths.qbroad * grid.step, 2))),
          strain_squared(static_cast<float>(pow(grid.widths.strain, 2))),
          added(static_cast<float>(SERIES_VARIANCE - common / (grid.step * grid.step))) {
    }
};

/* As blurred_distance, in float. */
struct float_gaussian {
    float r, over_r;
    float share; /* of U_i + U_j: see widths_share */
    float inverse, peak;
    int reach;

    __device__ __forceinline__ float_gaussian(const float_widths &widths, uint32_t node, float t,
                                              float sum)
        : r(static_cast<float>(node) + t), over_r(1 / r),
          share(fmaxf(1 + widths.qbroad_squared * r * r -
                          (widths.delta1 + widths.delta2 * over_r) * over_r,
                      0)) {
        const float variance = fmaf(sum, share, widths.added) + widths.strain_squared * r * r;
        const float rough = guess_inverse_root(variance);
        const float root = fmaf(rough / 2, fmaf(-variance * rough, rough, 1), rough);
        inverse = root * root;
        peak = root * static_cast<float>(M_2_SQRTPI / (2 * M_SQRT2));
        reach = static_cast<int>(FLOAT_NODE_REACH * variance * root) + 1;
    }

    /* Then the shares of the nodes x and -x cancel too much for float. */
    __device__ __forceinline__ bool is_near_zero() const {
        return !(64 * r * r * inverse >= 1);
    }

    /* Over its peak. */
    __device__ __forceinline__ float at(float apart) const {
        float value;
        asm("ex2.approx.ftz.f32 %0, %1;"
            : "=f"(value)
            : "f"(apart * apart * (inverse * static_cast<float>(-M_LOG2E / 2))));
        return value;
    }
};

/* From the derivatives in steps to the terms of a pair. */
__device__ __forceinline__ pair_terms terms_of(const batch_grid &grid, double distance, double sum,
                                               series_point at) {
    const double scale = 1 / (grid.step * grid.step);
    return terms_by_chain_rule(grid.has_widths ? &grid.widths : nullptr, grid.window_cutoff,
                               distance, sum, {at.value, at.by_r * scale, at.by_variance * scale});
}

/* For each cell, the shares that the nodes have of each coefficient of its polynomial. An entry is
   a cell, from the grid's first, times `each`, plus the coefficient. */
struct cell_stencils {
    double *shares; /* [layer][entry][tap] */
    int layers;     /* one for each pair of groups where there are widths, and otherwise one */
    int each, entries, taps;
    int first_cell, margin;
    double cell_in_steps;

    cell_stencils(const batch_view &batch, const batch_grid &grid, int coefficients)
        : shares(nullptr), layers(grid.has_widths ? pair_count(batch) : 1), each(coefficients),
          entries((grid.end - grid.first) * coefficients), taps(2 * grid.margin + 2),
          first_cell(grid.first), margin(grid.margin), cell_in_steps(grid.width / grid.step) {
    }

    size_t size() const {
        return static_cast<size_t>(layers) * entries * taps;
    }

    __device__ int first_node(int cell) const {
        return max(static_cast<int>((first_cell + cell) * cell_in_steps) - margin, 1);
    }

    __device__ double at(int pair, int cell, int entry, int node) const {
        const int tap = node - first_node(cell);
        const size_t row = static_cast<size_t>(layers > 1 ? pair : 0) * entries + entry;
        return tap >= 0 && tap < taps ? shares[row * taps + tap] : 0;
    }

    /* The cell, from the first, at about so many steps. */
    __device__ int cell_at(int steps) const {
        return static_cast<int>(fmin(fmax(steps / cell_in_steps - first_cell, 0.0),
                                     static_cast<double>(entries / each)));
    }
};

/* batch_nodes.cu. A force is for an offset in cells. */
debye_status fill_stencils(const gpu_pass *pass, const batch_grid &grid, term_kind kind,
                           const cell_stencils &stencils, debye_error *error);

#endif
