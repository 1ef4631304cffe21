/* The gradients of a batch: slopes to samples at the nodes, nodes to the polynomials of cells, and
   those to a sum over each point's pairs. */
#include "batch_gather.cuh"
#include "batch_product.cuh"

constexpr int THREADS = 512;
/* The errors of the terms are added as if they were independent, which in a perfect crystal they
   are not quite. So they count this many times, and those of a cubic twice that. */
constexpr double SAFETY = 4;

/* In a box, float's bias is common to all the terms of a point, and the even density does not take
   it off. `bias` is their error for a unit density. The forces have none, by symmetry. */
static __device__ void start_noise(const batch_view &batch, const batch_grid &grid, size_t member,
                                   double bias) {
    member_state &state = batch.state[member];
    const set_span points = span_of(batch, member, 0, batch.pattern.groups);
    const auto count = static_cast<double>(points.end - points.first);
    const bool is_biased = grid.has_float_nodes && batch.is_periodic;
    const double each = is_biased ? bias * count / batch.cell.volume : 0;
    const double off[TERM_KINDS] = {0, each, each / (SERIES_VARIANCE * grid.step * grid.step)};
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        state.noise[kind] =
            batch.total[kind] ? count * pow(off[kind] / (SAFETY * state.size[kind]), 2) : 0;
        state.square[kind] = 0;
    }
}

/* Writes amplitudes[pair][member][q], and finds the sizes of the terms. Each derivative gains a
   frequency. */
static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    weigh_slopes(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
                 member_range members, double *amplitudes) {
    const size_t count = batch.terms.q_count, member = members.first + blockIdx.x;
    double size[TERM_KINDS] = {}, bias = 0;
    for (size_t k = threadIdx.x; k < count; k += blockDim.x) {
        const double q = batch.terms.q[k], frequency = q + grid.least_frequency;
        const double slope = batch.slopes[member * count + k];
        const double of_box =
            batch.is_periodic ? float_node_bias(grid.longest, grid.window_cutoff > 0, q, grid.q_max)
                              : 0;
        for (int a = 0, pair = 0; a < batch.pattern.groups; a++) {
            for (int b = 0; b <= a; b++, pair++) {
                const double variance = common_variance(batch, grid, member, a) +
                                        common_variance(batch, grid, member, b);
                const bool is_there =
                    span_of(batch, member, a).tiles && span_of(batch, member, b).tiles;
                const double amplitude = is_there ? slope * batch.terms.product[pair * count + k] *
                                                        node_gain(grid, variance, q)
                                                  : 0;
                amplitudes[(pair * members.count + blockIdx.x) * count + k] = amplitude;
                const double bare = fabs(amplitude) / node_gain(grid, 0, q);
                bias += bare * of_box;
                size[BY_WEIGHT] += bare;
                size[BY_POSITION] += bare * frequency;
                size[BY_VARIANCE] += bare * frequency * frequency;
            }
        }
    }
    UNROLL
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        const double whole = block_join<joined_by::SUM>(size[kind]);
        if (threadIdx.x != 0)
            continue;
        if (!(whole <= 1e200))
            batch.findings->is_unsound = 1;
        batch.state[member].size[kind] = fmax(whole, 1e-270);
    }
    bias = block_join<joined_by::SUM>(bias);
    if (threadIdx.x == 0)
        start_noise(batch, grid, member, bias);
}

/* The polynomials of the cells, from the samples. */
struct cell_product {
    size_t rows;
    int columns, nodes;
    cell_stencils stencils;
    const double *samples;
    double *cells;

    __device__ inner_range inner(int first, int end) const {
        return {stencils.first_node(first / stencils.each),
                min(stencils.first_node(end / stencils.each) + stencils.taps, nodes)};
    }

    __device__ double left(size_t member, int node) const {
        return samples[(blockIdx.z * rows + member) * nodes + node];
    }

    __device__ double right(int node, int entry) const {
        return stencils.at(static_cast<int>(blockIdx.z), entry / stencils.each, entry, node);
    }

    __device__ void put(size_t member, int entry, double value) const {
        cells[(blockIdx.z * rows + member) * columns + entry] = value;
    }
};

template <typename Real, bool IsForce, bool Weighted = true>
static __global__ void __launch_bounds__(THREADS)
    pull_cells(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
               pair_launch shape, term_kind kind, const double *polynomials) {
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    auto *cells = reinterpret_cast<table_cell<Real> *>(shared_words);
    member_state &state = batch.state[work.member];
    const cell_slab slab(grid, shape);
    const size_t first = work.row * (grid.end - grid.first) + slab.first - grid.first;
    const double scale = 1 / state.size[kind];
    const auto radius = static_cast<float>(state.tile_radius / grid.width);
    for (int n = threadIdx.x; n <= slab.count; n += blockDim.x) {
        table_cell<Real> cell = {};
        if (n < slab.count)
            cell.fill(&polynomials[(first + n) * cell.GIVEN], scale,
                      static_cast<float>(slab.first + n), radius, IsForce);
        cells[n] = cell;
    }
    __syncthreads();
    const int first_sum = IsForce ? SUM_X : kind == BY_WEIGHT ? SUM_WEIGHT : SUM_VARIANCE;
    table_pairs<Real, IsForce, Weighted> pairs = {1 / state.heaviest,
                                                  1 / state.heaviest,
                                                  batch,
                                                  slab,
                                                  cells,
                                                  first_sum,
                                                  tally_unit(grid, state) * state.heaviest,
                                                  0,
                                                  0};
    slab.go_through(batch, grid, shape, work, pairs);
    const double noise = warp_join<joined_by::SUM>(pairs.all_noise + pairs.noise);
    if (threadIdx.x % WARP == 0 && noise > 0)
        atomicAdd(&state.noise[kind], noise);
}

/* Puts x times the scaled sample of each node x in shared memory, and gives the place of node 0. */
template <typename Real>
static __device__ const Real *hold_samples(const node_slab &slab, const double *samples,
                                           double scale) {
    Real *held = reinterpret_cast<Real *>(shared_words) - slab.lowest;
    for (int x = slab.lowest + threadIdx.x; x < slab.lowest + slab.count; x += blockDim.x)
        held[x] = static_cast<Real>(x * samples[abs(x)] * scale);
    __syncthreads();
    return held;
}

static __global__ void __launch_bounds__(THREADS)
    pull_float_nodes(const __grid_constant__ batch_view batch,
                     const __grid_constant__ batch_grid grid, pair_launch shape,
                     const double *samples) {
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    member_state &state = batch.state[work.member];
    const node_slab slab(grid, shape);
    const double *size = state.size, step = grid.step;
    float_gathered_pairs pairs = {
        1 / state.heaviest,
        1 / state.heaviest,
        batch,
        slab,
        {grid, work.variance(batch, grid)},
        {batch, grid, work.member},
        hold_samples<float>(slab, &samples[work.row * grid.nodes], 1 / size[BY_WEIGHT]),
        static_cast<float>(state.tile_radius / step),
        {size[BY_WEIGHT] / size[BY_POSITION] / step, 1,
         size[BY_WEIGHT] / size[BY_VARIANCE] / (step * step)},
        tally_unit(grid, state) * state.heaviest};
    slab.go_through(batch, grid, shape, work, pairs);
    UNROLL
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        const double noise =
            warp_join<joined_by::SUM>(pairs.noise[kind] * pow(pairs.to_size[kind], 2));
        if (threadIdx.x % WARP == 0 && batch.total[kind] && noise != 0)
            atomicAdd(&state.noise[kind], noise);
    }
}

template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    pull_rest(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
              pair_launch shape, const double *samples) {
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    const node_slab slab(grid, shape);
    const double *held = hold_samples<double>(slab, &samples[work.row * grid.nodes], 1);
    gathered_pairs<Real> pairs = {
        1, 1, batch, grid, batch.state[work.member], slab, work.variance(batch, grid), held};
    slab.go_through(batch, grid, shape, work, pairs);
}

/* Calls visit(kind, total, what the tally adds to it) for this thread's share of a member. Each
   pair is in the sum twice, and a point's own weight multiplies all but its own derivative. */
template <typename Visit>
__device__ __forceinline__ void for_each_derivative(const batch_view &batch, const batch_grid &grid,
                                                    const member_state &state, Visit visit) {
    const set_span member = span_of(batch, blockIdx.x, 0, batch.pattern.groups);
    const double unit = 2 / tally_unit(grid, state);
    for (size_t i = member.first + thread_in_member(); i < member.end; i += threads_in_member()) {
        const size_t number = number_of(batch, member, i);
        const auto found = [&](int sum) {
            return static_cast<double>(batch.tally[sum * batch.point_count + i]) * unit *
                   state.size[kind_of_sum(sum)] * (sum == SUM_WEIGHT ? 1 : batch.points[i].weight);
        };
        if (batch.total[BY_POSITION]) {
            const double force[] = {found(0), found(1), found(2)};
            UNROLL
            for (int k = 0; k < 3; k++)
                visit(BY_POSITION, batch.total[BY_POSITION][3 * number + k], unturned(k, force));
        }
        if (batch.total[BY_WEIGHT])
            visit(BY_WEIGHT, batch.total[BY_WEIGHT][number], found(SUM_WEIGHT));
        if (batch.total[BY_VARIANCE])
            visit(BY_VARIANCE, batch.total[BY_VARIANCE][number], found(SUM_VARIANCE));
    }
}

static __global__ void find_norms(const __grid_constant__ batch_view batch,
                                  const __grid_constant__ batch_grid grid) {
    member_state &state = batch.state[blockIdx.x];
    if (state.is_done)
        return;
    double square[TERM_KINDS] = {};
    for_each_derivative(batch, grid, state, [&](term_kind kind, double total, double added) {
        const double scale =
            state.size[kind] * state.heaviest * (kind == BY_WEIGHT ? 1 : state.heaviest);
        square[kind] += (total + added) / scale * ((total + added) / scale);
    });
    UNROLL
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        const double sum = warp_join<joined_by::SUM>(square[kind]);
        if (threadIdx.x % WARP == 0 && sum > 0)
            atomicAdd(&state.square[kind], sum);
    }
}

/* Only float has noise. Each pair is in the sum twice. */
static __device__ bool is_accurate(const member_state &state, double allowed) {
    bool is_within = true;
    for (int kind = 0; kind < TERM_KINDS; kind++)
        is_within &= 2 * SAFETY * sqrt(state.noise[kind]) <= allowed * sqrt(state.square[kind]);
    return is_within;
}

static __global__ void add_tally(const __grid_constant__ batch_view batch,
                                 const __grid_constant__ batch_grid grid, double allowed) {
    const member_state &state = batch.state[blockIdx.x];
    if (!state.is_done && is_accurate(state, allowed))
        for_each_derivative(batch, grid, state,
                            [](term_kind, double &total, double added) { total += added; });
}

static __global__ void mark_members(const __grid_constant__ batch_view batch, double allowed) {
    if (thread_number() >= batch.members)
        return;
    member_state &state = batch.state[thread_number()];
    state.is_done |= is_accurate(state, allowed);
    if (!state.is_done)
        atomicAdd(&batch.findings->members_left, 1U);
}

template <typename Real>
static debye_status pull_members(gpu_pass *pass, const batch_grid &grid, bool *fits,
                                 debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t q_count = batch.terms.q_count;
    const cell_stencils outline(batch, grid, table_cell<Real>::GIVEN);
    cell_stencils stencils[TERM_KINDS] = {outline, outline, outline};
    const size_t held = members_at_a_time(batch, 8 * (q_count + grid.nodes + outline.entries));
    const size_t most_rows = held * pair_count(batch);
    double *amplitudes = nullptr, *samples = nullptr, *cells = nullptr;
    const auto share = [&](dealer &room) {
        for (int kind = 0; kind < TERM_KINDS; kind++)
            if (batch.total[kind] && outline.entries > 0)
                stencils[kind].shares = room.take<double>(outline.size());
        amplitudes = room.take<double>(most_rows * q_count);
        samples = room.take<double>(most_rows * grid.nodes);
        cells = room.take<double>(most_rows * outline.entries);
    };
    TRY(deal(pass, BUFFER_BATCH_GRIDS, share, fits, error));
    for (int kind = 0; kind < TERM_KINDS; kind++)
        if (stencils[kind].shares)
            TRY(fill_stencils(pass, grid, static_cast<term_kind>(kind), stencils[kind], error));
    /* In double the table, and not the weights, sets the speed. */
    const auto pull_forces = is_weighted(batch)
                                 ? pull_cells<Real, true>
                                 : pull_cells<Real, true, sizeof(Real) == sizeof(double)>;
    for (size_t first = 0; *fits && first < batch.members; first += held) {
        const member_range members = {first, fewer(held, batch.members - first)};
        TRY(launch_members(pass, error, weigh_slopes, members.count, q_count * pair_count(batch),
                           batch, grid, members, amplitudes));
        TRY(transform_rows(pass, members.count * pair_count(batch), amplitudes,
                           {static_cast<int>(q_count), batch.terms.q, 0},
                           {grid.nodes, nullptr, grid.step}, samples, error));
        for (int kind = 0; kind < TERM_KINDS; kind++) {
            if (!stencils[kind].shares)
                continue;
            const cell_product product = {members.count,  outline.entries, grid.nodes,
                                          stencils[kind], samples,         cells};
            TRY(launch_product(pass, product, pair_count(batch), error));
            TRY(launch_pairs(pass, grid, members, needs_of_cells(grid, sizeof(table_cell<Real>)),
                             error, kind == BY_POSITION ? pull_forces : pull_cells<Real, false>,
                             static_cast<term_kind>(kind), cells));
        }
        if (grid.has_rest)
            TRY(launch_pairs(pass, grid, members, needs_of_nodes(grid), error,
                             grid.has_float_nodes ? pull_float_nodes : pull_rest<Real>, samples));
    }
    return DEBYE_OK;
}

debye_status batch_pull_pairs(gpu_pass *pass, const batch_grid &grid, double allowed, bool *fits,
                              debye_error *error) {
    const batch_view &batch = pass->batch->view;
    CUDA_TRY(cudaMemsetAsync(batch.tally, 0, POINT_SUMS * batch.point_count * sizeof *batch.tally,
                             pass->stream),
             "clearing the sums");
    TRY((grid.kind == CELLS_IN_DOUBLE ? pull_members<double> : pull_members<float>)(pass, grid,
                                                                                    fits, error));
    if (!*fits)
        return DEBYE_OK;
    if (grid.kind == CELLS_IN_FLOAT || grid.has_float_nodes)
        TRY(launch_points(pass, error, find_norms, batch, grid));
    TRY(launch_points(pass, error, add_tally, batch, grid, allowed));
    return launch_each(pass, error, mark_members, batch.members, batch, allowed);
}
