/* The sums of a batch: pairs to the moments of cells, cells to nodes, and nodes to q. */
#include "batch_product.cuh"
#include "batch_spread.cuh"

constexpr int VALUE_THREADS = 640, NODE_THREADS = 512;

/* Goes through a block's pairs with `count` words of shared memory, and adds word n to total(n). */
template <typename Pairs, typename Total>
__device__ __forceinline__ void sum_block(const batch_view &batch, const batch_grid &grid,
                                          const pair_launch &shape, const block_work &work,
                                          Pairs &pairs, int count, Total total) {
    for (int n = threadIdx.x; n < count; n += blockDim.x)
        pairs.words[n] = 0;
    __syncthreads();
    pairs.slab.go_through(batch, grid, shape, work, pairs);
    __syncthreads();
    for (int n = threadIdx.x; n < count; n += blockDim.x)
        if (pairs.words[n] != 0)
            add_to(total(n), pairs.words[n]);
}

template <bool Weighted>
static __global__ void __launch_bounds__(VALUE_THREADS)
    add_moments(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
                pair_launch shape, long long *moments) {
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    const cell_slab slab(grid, shape);
    const size_t first = work.row * (grid.end - grid.first) + slab.first - grid.first;
    moment_pairs<Weighted> pairs = {{batch, work}, slab, &moments[first * CELL_WORDS]};
    sum_block(batch, grid, shape, work, pairs, slab.count * CELL_WORDS,
              [&](int n) { return &pairs.totals[n]; });
}

template <typename Pairs>
static __global__ void __launch_bounds__(NODE_THREADS)
    spread_rest(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
                pair_launch shape, long long *shares) {
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    const node_slab slab(grid, shape);
    Pairs pairs({{batch, work}, batch, grid, slab, &shares[2 * work.row * grid.nodes]}, work);
    sum_block(batch, grid, shape, work, pairs, 2 * slab.count,
              [&](int n) { return pairs.total(slab.lowest + n % slab.count) + n / slab.count; });
}

/* The mass at each node, from the cells and from the pairs that were spread by themselves. */
struct node_product {
    size_t rows;
    int columns;
    cell_stencils stencils;
    const long long *moments, *shares; /* the second may be NULL */
    double *masses;

    __device__ inner_range inner(int first, int end) const {
        if (stencils.entries == 0)
            return {};
        return {BATCH_MOMENTS * stencils.cell_at(first - stencils.taps / 2 - 1),
                BATCH_MOMENTS * stencils.cell_at(end + stencils.taps / 2 + 1)};
    }

    __device__ double left(size_t member, int entry) const {
        const size_t cells = stencils.entries / BATCH_MOMENTS;
        const int m = entry % BATCH_MOMENTS;
        const long long *words =
            &moments[((blockIdx.z * rows + member) * cells + entry / BATCH_MOMENTS) * CELL_WORDS];
        const double low = m == 0 ? static_cast<double>(words[BATCH_MOMENTS]) / MOMENT_UNIT : 0;
        return (static_cast<double>(words[m]) + low) * (1 / (MOMENT_UNIT * 32)) * (32 >> m);
    }

    __device__ double right(int entry, int node) const {
        return stencils.at(static_cast<int>(blockIdx.z), entry / BATCH_MOMENTS, entry, node);
    }

    __device__ void put(size_t member, int node, double mass) const {
        const size_t at = (blockIdx.z * rows + member) * columns + node;
        if (shares)
            mass += (static_cast<double>(shares[2 * at]) +
                     static_cast<double>(shares[2 * at + 1]) / NODE_UNIT) /
                    NODE_UNIT;
        masses[at] = mass;
    }
};

/* Each pair of points is in P twice. */
static __global__ void combine_groups(const __grid_constant__ batch_view batch,
                                      const __grid_constant__ batch_grid grid, member_range members,
                                      const double *transformed) {
    const size_t count = batch.terms.q_count, k = thread_number() % count;
    const size_t index = thread_number() / count, member = members.first + index;
    if (index >= members.count || batch.state[member].is_done)
        return;
    double sum = 0;
    for (int a = 0, pair = 0; a < batch.pattern.groups; a++) {
        for (int b = 0; b <= a; b++, pair++) {
            const double scale =
                set_of(batch, member, a).heaviest * set_of(batch, member, b).heaviest;
            if (scale == 0)
                continue;
            const double variance =
                common_variance(batch, grid, member, a) + common_variance(batch, grid, member, b);
            sum += 2 * scale * batch.terms.product[pair * count + k] *
                   node_gain(grid, variance, batch.terms.q[k]) *
                   transformed[(pair * members.count + index) * count + k];
        }
    }
    batch.sums[member * count + k] = sum;
}

/* As a share of the heaviest. */
static __device__ double mean_weight(const batch_view &batch, size_t member, int group) {
    const set_span set = span_of(batch, member, group);
    const set_totals &totals = set_of(batch, member, group);
    return totals.sum / (totals.heaviest * static_cast<double>(set.end - set.first));
}

/* Of a pair's shares in float: their rounding to integers, and the error of each. No point shares
   these with its other pairs, so they count a quarter as many deviations. A window leaves 1/13 of
   the pairs in the masses, and all of their rounding. */
static __device__ double node_variance(const batch_grid &grid) {
    return (grid.margin / 2.0 / (NODE_UNIT * NODE_UNIT) + 2e-14) / 16 *
           (grid.window_cutoff > 0 ? 13 : 1);
}

/* The truncation of the moments is bounded as if it had one sign, and so is the loss of the higher
   moments of faint pairs, which round to 0. The rounding of distances is random. Both hold for any
   factors, as |f_a f_b| is at most the mean of their squares. */
static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    estimate_errors(const __grid_constant__ batch_view batch,
                    const __grid_constant__ batch_grid grid, member_range members,
                    const long long *moments, const double *masses, double allowed) {
    constexpr double ERROR_OF_NODES = 2e-10;
    const size_t member = members.first + blockIdx.x;
    const size_t cells = grid.has_float_nodes ? grid.nodes : grid.end - grid.first;
    member_state &state = batch.state[member];
    const bool was_done = state.is_done;
    const auto width = static_cast<float>(grid.width), q = static_cast<float>(grid.q_max);
    const auto radius = static_cast<float>(state.tile_radius);
    double bound = 0, variance = 0;
    for (int a = 0; a < batch.pattern.groups && cells > 0; a++) {
        const set_totals &own = set_of(batch, member, a);
        double terms = 0;
        for (int b = 0; b < batch.pattern.groups && own.sum > 0; b++) {
            const set_totals &other = set_of(batch, member, b);
            const size_t first = (sum_pair_index(a, b) * members.count + blockIdx.x) * cells;
            const double mean_weights =
                other.sum > 0 ? mean_weight(batch, member, a) * mean_weight(batch, member, b) : 1;
            const auto of_node =
                static_cast<float>(grid.has_float_nodes ? node_variance(grid) / mean_weights : 0);
            double sizes = 0, noise = 0;
            for (size_t n = threadIdx.x; n < cells && other.sum > 0; n += blockDim.x) {
                const float count =
                    grid.has_float_nodes
                        ? fabsf(static_cast<float>(masses[first + n]))
                        : static_cast<float>(moments[(first + n) * CELL_WORDS]) / MOMENT_UNIT;
                const float r = static_cast<float>(grid.first + n) * width;
                const float rounding =
                    float_distance_noise(r, radius, width) *
                    fminf(0.44F * (q + 1 / static_cast<float>(grid.longest)), 1 / r);
                sizes += count * fminf(0.5F, 1.5F / (q * r));
                const float felt = fmaxf(1, FLOAT_NODE_GAIN / fmaxf(1, q * r));
                noise += count * (rounding * rounding + of_node * felt * felt);
            }
            const double scale = own.heaviest * other.heaviest;
            sizes = (a == b ? 2 : 1) * scale * block_join<joined_by::SUM>(sizes) / own.sum;
            const double faint = fmin(own.faint_share + other.faint_share, 1.0);
            const double lost =
                grid.has_float_nodes ? 0 : faint * width * q / (2 * MOMENT_UNIT * mean_weights);
            terms += (grid.truncation + lost) * sizes;
            noise = block_join<joined_by::SUM>(noise);
            if (other.sum > 0)
                variance = fmax(variance, noise * (scale / own.sum) * (scale / other.sum));
        }
        bound = fmax(bound, terms);
    }
    __syncthreads();
    if (threadIdx.x != 0 || was_done)
        return;
    const bool has_failed = grid.has_float_nodes && isinf(state.error);
    state.error = (grid.has_float_nodes ? grid.float_error : ERROR_OF_NODES) + bound +
                  FLOAT_DISTANCE_SIGMAS * 2 * sqrt(variance);
    state.is_done = cells == 0 || (state.error <= allowed && !has_failed);
    if (!state.is_done)
        atomicAdd(&batch.findings->members_left, 1U);
}

static debye_status fill_cells(const gpu_pass *pass, const batch_grid &grid, member_range members,
                               long long *moments, debye_error *error) {
    return launch_pairs(pass, grid, members, needs_of_cells(grid, CELL_WORDS * sizeof(int)), error,
                        is_weighted(pass->batch->view) ? add_moments<true> : add_moments<false>,
                        moments);
}

debye_status batch_count_pairs(gpu_pass *pass, const batch_grid &grid, long long *words, bool *fits,
                               debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t count = pair_count(batch) * batch.members * grid.end * CELL_WORDS;
    long long *moments = nullptr;
    const auto share = [&](dealer &room) { moments = room.take<long long>(count); };
    TRY(deal(pass, BUFFER_BATCH_GRIDS, share, fits, error));
    if (!*fits)
        return DEBYE_OK;
    CUDA_TRY(cudaMemsetAsync(moments, 0, count * sizeof *moments, pass->stream),
             "clearing the sums");
    TRY(fill_cells(pass, grid, {0, batch.members}, moments, error));
    return gpu_copy(pass, words, moments, count * sizeof *moments, error);
}

debye_status batch_sum_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
                             debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t q_count = batch.terms.q_count, cells = grid.end - grid.first;
    const size_t moment_words = cells * CELL_WORDS,
                 share_words = grid.has_rest ? 2 * grid.nodes : 0;
    const size_t held =
        members_at_a_time(batch, 8 * (moment_words + share_words + grid.nodes + q_count));
    const size_t most_rows = held * pair_count(batch);
    cell_stencils stencils(batch, grid, BATCH_MOMENTS);
    long long *moments = nullptr;
    double *masses = nullptr, *transformed = nullptr;
    const auto share = [&](dealer &room) {
        stencils.shares = room.take<double>(stencils.size());
        moments = room.take<long long>(most_rows * (moment_words + share_words));
        masses = room.take<double>(most_rows * grid.nodes);
        transformed = room.take<double>(most_rows * q_count);
    };
    TRY(deal(pass, BUFFER_BATCH_GRIDS, share, fits, error));
    if (*fits && cells > 0)
        TRY(fill_stencils(pass, grid, BY_WEIGHT, stencils, error));

    for (size_t first = 0; *fits && first < batch.members; first += held) {
        const member_range members = {first, fewer(held, batch.members - first)};
        const size_t rows = members.count * pair_count(batch);
        long long *shares = grid.has_rest ? moments + rows * moment_words : nullptr;
        CUDA_TRY(cudaMemsetAsync(moments, 0, rows * (moment_words + share_words) * sizeof *moments,
                                 pass->stream),
                 "clearing the sums");
        if (cells > 0)
            TRY(fill_cells(pass, grid, members, moments, error));
        if (grid.has_rest)
            TRY(launch_pairs(pass, grid, members, needs_of_nodes(grid), error,
                             grid.has_float_nodes ? spread_rest<float_spread_pairs>
                                                  : spread_rest<spread_pairs>,
                             shares));
        TRY(launch_product(
            pass, node_product{members.count, grid.nodes, stencils, moments, shares, masses},
            pair_count(batch), error));
        TRY(transform_rows(pass, rows, masses, {grid.nodes, nullptr, grid.step},
                           {static_cast<int>(q_count), batch.terms.q, 0}, transformed, error));
        TRY(launch_each(pass, error, combine_groups, members.count * q_count, batch, grid, members,
                        transformed));
        TRY(launch_members(pass, error, estimate_errors, members.count,
                           (grid.has_float_nodes ? grid.nodes : cells) + 1, batch, grid, members,
                           moments, masses, allowed));
    }
    return DEBYE_OK;
}
