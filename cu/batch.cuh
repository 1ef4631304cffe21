/* What the kernels of a batch share: the batch as the GPU holds it, and how they are started. */
#ifndef DEBYE_CU_BATCH_CUH
#define DEBYE_CU_BATCH_CUH

#include "gpu_batch.h"
#include "tiles.cuh"

struct set_totals {
    double heaviest, sum, squares; /* of the weights */
    double least_variance;
    double count, lightest; /* of the points that have any weight */
    double faint_share;     /* of the points: those whose weight is above 0, and under FAINT of the
                               heaviest */
};

constexpr double FAINT = 0x1p-8;

struct member_state {
    double heaviest;
    double mean[3];
    box bounds;
    double tile_radius;        /* the largest */
    double size[TERM_KINDS];   /* that no term of a gradient exceeds, but for its weights */
    double noise[TERM_KINDS];  /* the sum of the squared errors of those terms, over size^2 */
    double square[TERM_KINDS]; /* the norm of the derivatives, likewise */
    double error;              /* of the values */
    bool is_done;
};

/* What the host reads back. Numbers that are not negative are ordered as their bits are. */
struct batch_findings {
    batch_survey survey;
    unsigned is_unsound, members_left;
};

/* All its pointers are to the GPU's memory. The points are turned askew, so that no rounding is
   shared by the planes of a crystal, and are in the order of the tiles. */
struct batch_view {
    batch_pattern pattern;
    size_t members, point_count;
    batch_arrays arrays;
    double xyz_scale, variance_scale;

    bool is_periodic;
    periodic_cell cell;
    int images[3]; /* on each side */
    double cutoff;

    tile_point *points;
    double *variance;
    uint32_t *numbers; /* in the pattern */
    tile *tiles;
    set_totals *sets;
    member_state *state;
    batch_findings *findings;

    batch_terms terms;
    batch_curve curve;
    double *sums;   /* [member][q]: P */
    double *slopes; /* [member][q]: the derivative by P */
    /* Of a periodic batch, [set][2][q]: the sums of w T and of its square. */
    double *amplitudes;
    double *total[TERM_KINDS]; /* the derivatives that are wanted, in the order of the arrays */
    long long *tally;          /* [POINT_SUMS][point] */
};

struct gpu_batch {
    const sum_options *options;
    bool is_on_host;
    const uint32_t *first_point; /* the pattern's, on the host */
    batch_view view;
};

__device__ __forceinline__ double load(real_array array, size_t index) {
    return array.is_single ? static_cast<const float *>(array.at)[index]
                           : static_cast<const double *>(array.at)[index];
}

__device__ __forceinline__ void store(real_array array, size_t index, double value) {
    if (array.is_single)
        static_cast<float *>(array.at)[index] = static_cast<float>(value);
    else
        static_cast<double *>(array.at)[index] = value;
}

EVERYWHERE int pair_count(const batch_view &batch) {
    return static_cast<int>(sum_pair_index(batch.pattern.groups, 0));
}

EVERYWHERE bool is_weighted(const batch_view &batch) {
    return batch.pattern.weight || batch.arrays.weight.at;
}

/* One coordinate of a vector that was turned askew, as it was before. */
__device__ __forceinline__ double unturned(int k, const double turned[3]) {
    const double axis[] = {askew(0, k == 0, k == 1, k == 2), askew(1, k == 0, k == 1, k == 2),
                           askew(2, k == 0, k == 1, k == 2)};
    return dot_product(axis, turned);
}

/* Where some sets of a member are. */
struct set_span {
    size_t offset; /* of the member's copy of the pattern, in points */
    size_t first, end, first_tile;
    uint32_t tiles;
};

__device__ __forceinline__ set_span span_of(const batch_view &batch, size_t member, int group,
                                            int groups = 1) {
    const batch_pattern &pattern = batch.pattern;
    const size_t copy = member / pattern.members, offset = copy * pattern.points;
    const size_t set = member % pattern.members * pattern.groups + group;
    return {offset, offset + pattern.first_point[set], offset + pattern.first_point[set + groups],
            copy * pattern.tiles + pattern.first_tile[set],
            pattern.first_tile[set + groups] - pattern.first_tile[set]};
}

struct set_number {
    size_t member;
    int group;
};

/* The set of point or tile n, where `firsts` has the first of each set of the pattern. */
__device__ __forceinline__ set_number set_holding(const batch_view &batch, const uint32_t *firsts,
                                                  size_t n) {
    const batch_pattern &pattern = batch.pattern;
    const uint32_t sets = pattern.members * pattern.groups;
    uint32_t set = 0;
    LAST_AT_MOST(set, sets, firsts[middle] <= n % firsts[sets]);
    return {n / firsts[sets] * pattern.members + set / pattern.groups,
            static_cast<int>(set % pattern.groups)};
}

/* The place in the arrays of a point of the tiles. */
__device__ __forceinline__ size_t number_of(const batch_view &batch, const set_span &span,
                                            size_t point) {
    return span.offset + batch.numbers[point];
}

__device__ __forceinline__ const set_totals &set_of(const batch_view &batch, size_t member,
                                                    int group) {
    return batch.sets[member * batch.pattern.groups + group];
}

/* The part of a set's variances that is applied at each q, and not to each pair. With widths it is
   the same in all members, which then share their cells' stencils. */
__device__ __forceinline__ double common_variance(const batch_view &batch, const batch_grid &grid,
                                                  size_t member, int group) {
    if (!grid.has_widths)
        return set_of(batch, member, group).least_variance;
    return batch.findings->survey.group[group].least_variance * widths_share(&grid.widths, 0);
}

/* What the sum over the nodes is multiplied by at q. */
__device__ __forceinline__ double node_gain(const batch_grid &grid, double variance, double q) {
    return exp((SERIES_VARIANCE * grid.step * grid.step - variance) * q * q / 2);
}

__device__ __forceinline__ void raise_to(double *most, double value) {
    atomicMax(reinterpret_cast<unsigned long long *>(most), __double_as_longlong(value + 0.0));
}

__device__ __forceinline__ void lower_to(double *least, double value) {
    atomicMin(reinterpret_cast<unsigned long long *>(least), __double_as_longlong(value + 0.0));
}

__device__ __forceinline__ void add_to(long long *total, long long value) {
    atomicAdd(reinterpret_cast<unsigned long long *>(total),
              static_cast<unsigned long long>(value));
}

constexpr unsigned MOST_MEMBER_THREADS = 512;

/* With a block for each member, which has up to `items` things to do. */
template <typename... Parameters, typename... Arguments>
debye_status launch_members(const gpu_pass *pass, debye_error *error, void (*kernel)(Parameters...),
                            size_t members, size_t items, Arguments... arguments) {
    const size_t threads = fewer(WARP * divide_up(items, 8 * WARP), MOST_MEMBER_THREADS);
    return launch_on(pass->stream, "starting a step of a batch", error, kernel,
                     static_cast<unsigned>(members), static_cast<unsigned>(threads), 0,
                     arguments...);
}

/* With some blocks for each member, which share its points. */
template <typename... Parameters, typename... Arguments>
debye_status launch_points(const gpu_pass *pass, debye_error *error, void (*kernel)(Parameters...),
                           Arguments... arguments) {
    const batch_view &batch = pass->batch->view;
    const size_t warps = divide_up(batch.pattern.largest_member, 4 * WARP);
    const dim3 blocks(static_cast<unsigned>(batch.members),
                      static_cast<unsigned>(fewer(divide_up(warps, 4), 1024)));
    return launch_on(pass->stream, "starting a step of a batch", error, kernel, blocks,
                     static_cast<unsigned>(WARP * fewer(warps, 4)), 0, arguments...);
}

__device__ __forceinline__ size_t thread_in_member() {
    return blockIdx.y * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ size_t threads_in_member() {
    return gridDim.y * blockDim.x;
}

/* batch_tiles.cu: orders the points as suits the grid. */
debye_status batch_make_tiles(gpu_pass *pass, const batch_grid &grid, debye_error *error);

/* batch_values.cu: writes P of the members that are not done, and marks those whose estimate is
   allowed. */
debye_status batch_sum_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
                             debye_error *error);

/* batch_gradient.cu: likewise adds the derivatives of the sum over pairs to the totals. */
debye_status batch_pull_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
                              debye_error *error);

/* batch_values.cu: the words of gpu_batch_count. */
debye_status batch_count_pairs(gpu_pass *pass, const batch_grid &grid, long long *words, bool *fits,
                               debye_error *error);

/* batch_density.cu: the amplitudes of a periodic batch, and what its even density and overlaps add
   to P, or to the totals. */
debye_status batch_find_amplitudes(const gpu_pass *pass, debye_error *error);
debye_status batch_add_density(const gpu_pass *pass, debye_error *error);
debye_status batch_pull_density(const gpu_pass *pass, debye_error *error);

/* batch_curves.cu: writes the curve to rows[member][row]. It overwrites the slopes. */
debye_status batch_show(const gpu_pass *pass, double *rows, debye_error *error);

/* batch_curves.cu: from the weights on the curve, makes the slopes and starts the totals. `room` is
   [member][row]. `shown` is the curve, where the totals need it. */
debye_status batch_weigh(const gpu_pass *pass, real_array weights, const double *shown,
                         double *room, debye_error *error);

#endif
