/* What the kernels of a batch share: the batch as the GPU holds it, and how its memory is dealt
 * out.
 */
#ifndef DEBYE_CU_BATCH_CUH
#define DEBYE_CU_BATCH_CUH

#include <string.h>

#include "device.cuh"
#include "gpu_batch.h"

struct set_totals {
    double heaviest, sum, squares; /* of the weights */
    double least_variance;
    double faint_share; /* of the points: those whose weight is above 0, and under FAINT of the
                           heaviest */
};

constexpr double FAINT = 0x1p-8;

struct member_state {
    double heaviest;
    double mean[3], corner[3], side; /* of the points, and of a cube around them */
    double tile_radius;              /* the largest */
    double size[TERM_KINDS];         /* that no term of a gradient exceeds, but for its weights */
    double noise[TERM_KINDS];        /* the sum of the squared errors of those terms, over size^2 */
    double square[TERM_KINDS];       /* the norm of the derivatives, likewise */
    double error;                    /* of the values */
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
    uint64_t *keys; /* the low half is the point's number in the pattern */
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

EVERYWHERE size_t bytes_of(real_array array, size_t count) {
    return array.at ? count * (array.is_single ? sizeof(float) : sizeof(double)) : 0;
}

EVERYWHERE int pair_number(int a, int b) {
    return a > b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
}

EVERYWHERE int pair_count(const batch_view &batch) {
    return pair_number(batch.pattern.groups, 0);
}

EVERYWHERE bool is_weighted(const batch_view &batch) {
    return batch.pattern.weight || batch.arrays.weight.at;
}

/* The larger of a pair's groups. */
__device__ __forceinline__ int later_group(int pair) {
    int a = 0;
    while (pair_number(a + 1, 0) <= pair)
        a++;
    return a;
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

/* The place in the arrays of a point of the tiles. */
__device__ __forceinline__ size_t number_of(const batch_view &batch, const set_span &span,
                                            size_t point) {
    return span.offset + static_cast<uint32_t>(batch.keys[point]);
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

enum class joined_by { SUM, MOST };

template <joined_by How>
__device__ __forceinline__ double warp_join(double value) {
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2) {
        const double other = __shfl_xor_sync(ALL_LANES, value, lanes);
        value = How == joined_by::SUM ? value + other : fmax(value, other);
    }
    return value;
}

/* Every thread of the block calls it, and gets the result. */
template <joined_by How>
__device__ __forceinline__ double block_join(double value) {
    __shared__ double of_warp[WARP];
    value = warp_join<How>(value);
    if (blockDim.x == WARP)
        return value;
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    const unsigned lane = threadIdx.x % WARP;
    return warp_join<How>(lane < blockDim.x / WARP ? of_warp[lane]
                          : How == joined_by::SUM  ? 0
                                                   : -INFINITY);
}

__device__ __forceinline__ size_t thread_number() {
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/* With a thread for each of `count` things. */
template <typename... Parameters, typename... Arguments>
debye_status launch_each(const gpu_pass *pass, debye_error *error, void (*kernel)(Parameters...),
                         size_t count, Arguments... arguments) {
    constexpr unsigned THREADS = 256;
    return launch_on(pass->stream, "starting a step of a batch", error, kernel,
                     static_cast<unsigned>(divide_up(count, THREADS)), THREADS, 0, arguments...);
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

/* Deals out one buffer: see deal(). A copy costs as much as a small kernel, so short arrays are
 * gathered on the host, and go to the buffer's start in one. */
struct dealer {
    static constexpr size_t MOST_GATHERED = 48 << 10, ALIGNMENT = 128;
    cudaStream_t stream;
    char *start; /* NULL while the arrays are only being measured */
    char *gathered;
    size_t gathered_bytes = 0, used = MOST_GATHERED;
    cudaError_t code = cudaSuccess;

    template <typename Item>
    Item *take(size_t count) {
        char *at = start ? start + used : nullptr;
        used += divide_up(count * sizeof(Item), ALIGNMENT) * ALIGNMENT;
        return reinterpret_cast<Item *>(at);
    }

    /* Gives NULL for NULL. */
    template <typename Item>
    Item *copy(const Item *from, size_t count) {
        const size_t bytes = count * sizeof(Item), at = gathered_bytes;
        if (from && bytes <= MOST_GATHERED - at) {
            gathered_bytes += divide_up(bytes, ALIGNMENT) * ALIGNMENT;
            memcpy(gathered + at, from, bytes);
            return reinterpret_cast<Item *>(start ? start + at : nullptr);
        }
        Item *to = from ? take<Item>(count) : nullptr;
        if (to && code == cudaSuccess)
            code = cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream);
        return to;
    }

    real_array copy(real_array from, size_t count) {
        return {copy(static_cast<const char *>(from.at), bytes_of(from, count)), from.is_single};
    }
};

/* Calls `share` twice: to find how large the buffer must be, and to hand it out. */
template <typename Share>
debye_status deal(gpu_pass *pass, gpu_buffer_kind kind, Share share, bool *fits,
                  debye_error *error) {
    char gathered[dealer::MOST_GATHERED];
    dealer measuring = {pass->stream, nullptr, gathered};
    share(measuring);
    TRY(gpu_can_take(pass, kind, measuring.used, fits, error));
    if (!*fits)
        return DEBYE_OK;
    void *start = nullptr;
    TRY(gpu_take(pass, kind, measuring.used, &start, "finding memory for a batch", error));
    dealer dealing = {pass->stream, static_cast<char *>(start), gathered};
    share(dealing);
    CUDA_TRY(dealing.code, "taking a batch");
    if (dealing.gathered_bytes > 0)
        CUDA_TRY(cudaMemcpyAsync(start, gathered, dealing.gathered_bytes, cudaMemcpyHostToDevice,
                                 pass->stream),
                 "taking a batch");
    return DEBYE_OK;
}

/* batch_tiles.cu: orders the points as suits the grid. */
debye_status batch_make_tiles(const gpu_pass *pass, const batch_grid &grid, debye_error *error);

/* batch_values.cu: writes P of the members that are not done, and marks those whose estimate is
   allowed. */
debye_status batch_sum_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
                             debye_error *error);

/* batch_gradient.cu: likewise adds the derivatives of the sum over pairs to the totals. */
debye_status batch_pull_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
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
