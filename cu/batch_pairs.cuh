/* How the kernels of a batch go through its pairs.

   A block has one member, one pair of groups, and one slab of the distances, whose cells or nodes
   it holds in shared memory. Each of its warps takes units: two tiles and a shift. What a unit
   gives is added in integers, so the digits do not depend on how the units are shared out. */
#ifndef DEBYE_CU_BATCH_PAIRS_CUH
#define DEBYE_CU_BATCH_PAIRS_CUH

#include "batch.cuh"

/* The cells or nodes that a block holds. */
extern __shared__ __align__(16) int shared_words[];

/* The members that are worked on at a time. Their arrays are [pair of groups][member][...]. */
struct member_range {
    size_t first, count;
};

/* So many members' cells and nodes are held at a time. */
static inline size_t members_at_a_time(const batch_view &batch, size_t bytes_of_a_pair) {
    const size_t most = (size_t{160} << 20) / (bytes_of_a_pair * pair_count(batch)) + 1;
    return divide_up(batch.members, divide_up(batch.members, most));
}

struct pair_launch {
    member_range members;
    int slab; /* the cells or nodes in one */
    /* The blocks that share a slab's units: in this launch, in all, and in those before. */
    uint32_t parts, all_parts, first_part;
};

EVERYWHERE uint64_t image_count(const batch_view &batch) {
    return uint64_t{2U * batch.images[0] + 1} * (2 * batch.images[1] + 1) *
           (2 * batch.images[2] + 1);
}

/* Within one set a row meets itself and the half of the tiles that follow it round a circle. */
EVERYWHERE uint64_t columns_met(uint64_t tiles, bool is_same_set) {
    return is_same_set ? tiles / 2 + 1 : tiles;
}

struct block_work {
    size_t member;
    size_t row; /* in the arrays of the range */
    int row_group, column_group;
    set_span rows, columns;
    uint64_t units; /* of the pair of sets */
    uint32_t part;

    __device__ block_work(const batch_view &batch, const pair_launch &shape) {
        const int pair = static_cast<int>(blockIdx.y);
        member = shape.members.first + blockIdx.x / shape.parts;
        row = pair * shape.members.count + blockIdx.x / shape.parts;
        const int a = later_group(pair), b = pair - static_cast<int>(sum_pair_index(a, 0));
        const set_span first = span_of(batch, member, a), second = span_of(batch, member, b);
        /* A row is filled up to a whole tile, and a column only to a warp. */
        const bool is_larger = first.end - first.first >= second.end - second.first;
        row_group = is_larger ? a : b;
        column_group = is_larger ? b : a;
        rows = is_larger ? first : second;
        columns = is_larger ? second : first;
        units = image_count(batch) * rows.tiles * columns_met(columns.tiles, a == b);
        part = shape.first_part + blockIdx.x % shape.parts;
    }

    /* The part of U_i + U_j that is applied at each q. */
    __device__ double variance(const batch_view &batch, const batch_grid &grid) const {
        return common_variance(batch, grid, member, row_group) +
               common_variance(batch, grid, member, column_group);
    }

    __device__ bool is_idle(const batch_view &batch) const {
        return columns.tiles == 0 || part >= units || batch.state[member].is_done;
    }
};

struct pair_unit {
    const tile *row, *column;
    double shift[3]; /* of the column */
    bool is_own;     /* a tile with itself, in place */
    bool counts;
};

__device__ __forceinline__ pair_unit unit_of(const batch_view &batch, const block_work &work,
                                             uint64_t number) {
    const bool is_same_set = work.row_group == work.column_group;
    const uint32_t tiles = work.columns.tiles;
    const uint64_t width = columns_met(tiles, is_same_set), line = number / width;
    const auto offset = static_cast<uint32_t>(number - line * width);
    const auto image = static_cast<uint32_t>(batch.is_periodic ? line / work.rows.tiles : 0);
    const auto row = static_cast<uint32_t>(line - uint64_t{image} * work.rows.tiles);
    const auto in_place = static_cast<uint32_t>(image_count(batch) / 2);
    const bool is_itself = is_same_set && offset == 0;
    const bool is_met_already = is_same_set && 2 * offset == tiles && 2 * row >= tiles;
    pair_unit unit = {
        &batch.tiles[work.rows.first_tile + row],
        &batch.tiles[work.columns.first_tile + (is_same_set ? (row + offset) % tiles : offset)],
        {},
        is_itself && image == in_place,
        !is_met_already && !(is_itself && image < in_place)};
    uint32_t rest = image;
    for (int axis = 0; axis < 3 && batch.is_periodic; axis++) {
        const uint32_t count = 2 * batch.images[axis] + 1;
        const int whole = static_cast<int>(rest % count) - batch.images[axis];
        rest /= count;
        for (int k = 0; k < 3; k++)
            unit.shift[k] += whole * batch.cell.edge[axis][k];
    }
    return unit;
}

/* Calls visit(unit), with the whole warp, for each of the warp's units whose reach is wanted. */
template <typename Wanted, typename Visit>
__device__ __forceinline__ void for_each_unit(const batch_view &batch, const pair_launch &shape,
                                              const block_work &work, Wanted is_wanted,
                                              Visit visit) {
    const uint64_t count = work.units;
    const uint64_t stride = uint64_t{shape.all_parts} * (blockDim.x / WARP);
    uint64_t first = uint64_t{threadIdx.x / WARP} * shape.all_parts + work.part;
    for (; first < count; first += WARP * stride) {
        const uint64_t own = first + threadIdx.x % WARP * stride;
        bool is_taken = own < count;
        if (is_taken) {
            const pair_unit unit = unit_of(batch, work, own);
            is_taken = unit.counts && is_wanted(tiles_reach(unit.row, unit.column, unit.shift));
        }
        for (unsigned left = __ballot_sync(ALL_LANES, is_taken); left != 0; left &= left - 1)
            visit(unit_of(batch, work, first + (__ffs(static_cast<int>(left)) - 1) * stride));
    }
}

/* In cells, from the centre of the unit's row. */
template <typename Real>
struct near_point {
    Real x, y, z, weight, variance;
};

/* Each includes those before it. */
enum class point_parts { PLACE, WEIGHT, VARIANCE };

/* A place past a tile's end is far from every other, and so in no cell. */
template <typename Real>
__device__ __forceinline__ near_point<Real> point_in(const batch_view &batch, const pair_unit &unit,
                                                     bool is_column, int place, double scale,
                                                     double weight_scale) {
    const tile &of = is_column ? *unit.column : *unit.row;
    if (place >= of.count)
        return {static_cast<Real>(is_column ? -0x1p28 : 0x1p28), 0, 0, 0, 0};
    const tile_point &point = batch.points[of.first + place];
    const auto along = [&](double at, int k) {
        const double origin = is_column ? unit.row->centre[k] - unit.shift[k] : unit.row->centre[k];
        return static_cast<Real>(__dmul_rn(at - origin, scale));
    };
    return {along(point.x, 0), along(point.y, 1), along(point.z, 2),
            static_cast<Real>(point.weight * weight_scale),
            static_cast<Real>(batch.variance[of.first + place] * (scale * scale))};
}

/* Every kernel must find the same cell for a pair, so each rounding is spelt out. */
template <typename Real>
struct pair_place {
    Real apart[3];
    uint32_t cell;
    Real t; /* from the cell's middle */
};

__device__ __forceinline__ pair_place<float> place_of(near_point<float> a, near_point<float> b) {
    const float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    const float square = fmaf(x, x, fmaf(y, y, fmaf(z, z, 1e-20F)));
    const float inverse = guess_inverse_root(square), guess = __fmul_rn(square, inverse);
    const float rounded = __fadd_rn(guess, ROUND_FLOAT);
    return {{x, y, z},
            __float_as_uint(rounded) - __float_as_uint(ROUND_FLOAT),
            fmaf(fmaf(-guess, guess, square), inverse / 2, guess - (rounded - ROUND_FLOAT))};
}

__device__ __forceinline__ pair_place<double> place_of(near_point<double> a, near_point<double> b) {
    const double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    const double square = fma(x, x, fma(y, y, fma(z, z, 1e-40)));
    const double r = __dmul_rn(square, inverse_root(square)), rounded = __dadd_rn(r, ROUND_DOUBLE);
    return {
        {x, y, z}, static_cast<uint32_t>(__double2loint(rounded)), r - (rounded - ROUND_DOUBLE)};
}

template <typename Value>
__device__ __forceinline__ void pass_on(Value &value) {
    value = __shfl_sync(ALL_LANES, value, static_cast<int>(threadIdx.x + 1) % WARP);
}

/* Goes through the pairs of a unit. A lane keeps Pairs::EACH points of the row, while the points of
   the column go round the warp with their sums. Pairs has:

       real, sum, SUMS       the types of the places and of the sums, and how many sums a point has
       READS                 what it reads of the points
       row_scale, column_scale    of the weights
       add(unit, i, j, row point, column point, whether they count, row's sums, column's sums)
       keep(point, sums) */
template <typename Pairs>
__device__ __forceinline__ void meet_tiles(const batch_view &batch, const pair_unit &unit,
                                           double scale, Pairs &pairs) {
    using real = typename Pairs::real;
    using sum = typename Pairs::sum;
    constexpr int EACH = Pairs::EACH, SUMS = Pairs::SUMS;
    const int lane = static_cast<int>(threadIdx.x % WARP);
    const int rows = unit.row->count, columns = unit.column->count;
    const int lead = unit.is_own ? 0 : BATCH_TILE_POINTS;
    for (int first_row = 0; first_row < rows; first_row += EACH * WARP) {
        near_point<real> own[EACH];
        sum own_sums[EACH][SUMS + 1] = {};
        UNROLL
        for (int k = 0; k < EACH; k++)
            own[k] = point_in<real>(batch, unit, false, first_row + k * WARP + lane, scale,
                                    pairs.row_scale);
        for (int first = unit.is_own ? first_row : 0; first < columns; first += WARP) {
            near_point<real> other =
                point_in<real>(batch, unit, true, first + lane, scale, pairs.column_scale);
            sum other_sums[SUMS + 1] = {};
#pragma unroll 1
            for (int step = 0; step < WARP; step++) {
                const int j = first + ((lane + step) & (WARP - 1));
                UNROLL
                for (int k = 0; k < EACH; k++) {
                    const int i = first_row + k * WARP + lane;
                    pairs.add(unit, i, j, own[k], other, i < j + lead, own_sums[k], other_sums);
                }
                pass_on(other.x);
                pass_on(other.y);
                pass_on(other.z);
                if constexpr (Pairs::READS >= point_parts::WEIGHT)
                    pass_on(other.weight);
                if constexpr (Pairs::READS >= point_parts::VARIANCE)
                    pass_on(other.variance);
                UNROLL
                for (int n = 0; n < SUMS; n++)
                    pass_on(other_sums[n]);
            }
            if (first + lane < columns)
                pairs.keep(unit.column->first + first + lane, other_sums);
        }
        UNROLL
        for (int k = 0; k < EACH; k++)
            if (first_row + k * WARP + lane < rows)
                pairs.keep(unit.row->first + first_row + k * WARP + lane, own_sums[k]);
    }
}

/* The cells that a block holds. */
struct cell_slab {
    int first, count;

    __device__ cell_slab(const batch_grid &grid, const pair_launch &shape)
        : first(grid.first + static_cast<int>(blockIdx.z) * shape.slab),
          count(min(shape.slab, grid.end - first)) {
    }

    template <typename Pairs>
    __device__ void go_through(const batch_view &batch, const batch_grid &grid,
                               const pair_launch &shape, const block_work &work,
                               Pairs &pairs) const {
        const auto is_wanted = [&](tile_reach reach) {
            return reach.most >= (first - 1.5) * grid.width &&
                   reach.least <= (first + count + 0.5) * grid.width;
        };
        for_each_unit(batch, shape, work, is_wanted, [&](const pair_unit &unit) {
            meet_tiles(batch, unit, 1 / grid.width, pairs);
        });
    }
};

/* A pair that is in no cell, in double. */
struct exact_pair {
    double apart[3], distance;
    double row_weight, column_weight;
    double variance; /* U_i + U_j */
};

__device__ __forceinline__ exact_pair exact_pair_of(const batch_view &batch, const pair_unit &unit,
                                                    int i, int j) {
    const size_t row = unit.row->first + i, column = unit.column->first + j;
    const tile_point &p = batch.points[row], &s = batch.points[column];
    exact_pair pair = {
        {p.x - s.x - unit.shift[0], p.y - s.y - unit.shift[1], p.z - s.z - unit.shift[2]},
        0,
        p.weight,
        s.weight,
        batch.variance[row] + batch.variance[column]};
    pair.distance = length_of(pair.apart);
    return pair;
}

/* The nodes that a block holds: those nearest to its pairs, and a margin on each side. */
struct node_slab {
    int first, end; /* of the nearest nodes */
    int lowest, count;

    __device__ node_slab(const batch_grid &grid, const pair_launch &shape)
        : first(static_cast<int>(blockIdx.z) * shape.slab),
          end(min(first + shape.slab, grid.nodes - grid.margin)), lowest(first - grid.margin),
          count(end - first + 2 * grid.margin) {
    }

    template <typename Pairs>
    __device__ void go_through(const batch_view &batch, const batch_grid &grid,
                               const pair_launch &shape, const block_work &work,
                               Pairs &pairs) const {
        const auto is_wanted = [&](tile_reach reach) {
            const bool is_in_cells =
                (grid.first == 0 || reach.least > (grid.first + 1) * grid.width) &&
                (reach.most < (grid.end - 2) * grid.width ||
                 (grid.end > 0 && grid.window_cutoff > 0));
            return !is_in_cells && reach.most >= (first - 1) * grid.step &&
                   reach.least <= fmin(end * grid.step, batch.cutoff * (1 + REACH_SLACK));
        };
        for_each_unit(batch, shape, work, is_wanted, [&](const pair_unit &unit) {
            meet_tiles(batch, unit, 1 / grid.width, pairs);
        });
    }

    __device__ __forceinline__ bool is_nearest(uint32_t node) const {
        return node - first < static_cast<uint32_t>(end - first);
    }

    /* Whether two points are a pair of this slab's, and in no cell. */
    template <typename Real>
    __device__ __forceinline__ bool find(const batch_view &batch, const batch_grid &grid,
                                         const pair_unit &unit, int i, int j, near_point<Real> a,
                                         near_point<Real> b, exact_pair *pair) const {
        const uint32_t cell = place_of(a, b).cell;
        if (cell >= static_cast<uint32_t>(grid.beyond) ||
            cell - grid.first < static_cast<uint32_t>(grid.end - grid.first))
            return false;
        *pair = exact_pair_of(batch, unit, i, j);
        const int nearest = __double2int_rn(pair->distance / grid.step);
        return pair->distance < batch.cutoff && nearest >= first && nearest < end;
    }
};

/* What a kernel holds in shared memory, and how long its pairs take. */
struct slab_needs {
    int items, extra; /* the cells or nodes in all, and those that a slab has besides its own */
    size_t item_bytes;
    double pair_seconds;
};

static inline slab_needs needs_of_cells(const batch_grid &grid, size_t bytes) {
    return {grid.end - grid.first, 1, bytes,
            (grid.kind == CELLS_IN_DOUBLE ? 3 : 1) * BATCH_CELL_SECONDS};
}

static inline slab_needs needs_of_nodes(const batch_grid &grid) {
    return {grid.nodes - grid.margin, 2 * grid.margin, 8, batch_pair_seconds(&grid)};
}

/* Starts a kernel whose first parameters are the batch, the grid and a pair_launch. Long work is
   cut into several launches, between which the caller may stop it. */
template <typename... Parameters, typename... Arguments>
debye_status launch_pairs(const gpu_pass *pass, const batch_grid &grid, member_range members,
                          slab_needs needs, debye_error *error, void (*kernel)(Parameters...),
                          Arguments... arguments) {
    constexpr double LAUNCH_SECONDS = 0.25;
    const char *doing = "starting the pairs of a batch";
    const batch_view &batch = pass->batch->view;
    const size_t room = (pass->gpu.shared_bytes - 1024) / needs.item_bytes - needs.extra;
    const size_t slabs = divide_up(needs.items, room), slab = divide_up(needs.items, slabs);
    const size_t bytes = (slab + needs.extra) * needs.item_bytes;

    const size_t tiles = divide_up(batch.pattern.largest_set, BATCH_TILE_POINTS);
    const size_t units = image_count(batch) * tiles * (tiles + 1) / 2;
    cudaFuncAttributes attributes;
    CUDA_TRY(cudaFuncGetAttributes(&attributes, kernel), doing);
    const size_t warps = fewer(units + 1, attributes.maxThreadsPerBlock / WARP);
    int at_once = 0;
    TRY(allow_shared(doing, error, kernel, bytes));
    CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&at_once, kernel,
                                                           static_cast<int>(WARP * warps), bytes),
             doing);
    /* Each block pays for its slab, so there are no more than will keep the GPU evenly busy. */
    const double resident = static_cast<double>(at_once) * pass->gpu.multiprocessors;
    const double sets =
        static_cast<double>(batch.pattern.largest_member) / batch.pattern.largest_set;
    const double items =
        static_cast<double>(members.count * slabs) * lesser(sets * sets, pair_count(batch));
    const double turns = static_cast<double>(units) / static_cast<double>(warps);
    const double waves = items == 1 && turns < 64 * resident ? 1 : 8;
    const auto parts =
        static_cast<uint32_t>(greater(lesser(waves * resident / items, ceil(turns)), 1));
    const double seconds = static_cast<double>(members.count) * grid.pairs * needs.pair_seconds *
                           3e13 / gpu_rate(&pass->gpu);
    const auto launches =
        static_cast<uint32_t>(greater(lesser(seconds / LAUNCH_SECONDS, turns / parts), 1));

    const sum_options *options = pass->batch->options;
    const dim3 blocks(static_cast<unsigned>(members.count * parts), pair_count(batch),
                      static_cast<unsigned>(slabs));
    for (uint32_t n = 0; n < launches; n++) {
        const double done =
            static_cast<double>(members.first) + static_cast<double>(members.count) * n / launches;
        if (seconds > LAUNCH_SECONDS / 4)
            CUDA_TRY(cudaStreamSynchronize(pass->stream), "summing a batch");
        if (options->progress && !options->progress(done / static_cast<double>(batch.members),
                                                    options->progress_context))
            return FAIL(error, DEBYE_STOPPED, "stopped");
        const pair_launch shape = {members, static_cast<int>(slab), parts, parts * launches,
                                   parts * n};
        TRY(launch_on(pass->stream, doing, error, kernel, blocks,
                      static_cast<unsigned>(WARP * warps), bytes, batch, grid, shape,
                      arguments...));
    }
    return DEBYE_OK;
}

#endif
