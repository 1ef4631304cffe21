/* The gradients of a batch: slopes to samples at the nodes, nodes to the polynomials of cells, and
   those to a sum over each point's pairs. */
#include "batch_nodes.cuh"
#include "batch_pairs.cuh"
#include "batch_product.cuh"

constexpr int THREADS = 512;
/* The errors of the terms are added as if they were independent, which in a perfect crystal they
 * are not quite. So they count this many times, and those of a cubic twice that. */
constexpr double SAFETY = 4;

/* What the tally holds for a term of the largest size, with weight 1. Widths can make a few terms
   larger than that. */
__device__ __forceinline__ double tally_unit(const batch_grid &grid, const member_state &state) {
    return 0x1p60 / (fmax(grid.most_partners, 0x1p16) * state.heaviest);
}

/* Writes amplitudes[pair][member][q], and finds the sizes of the terms. Each derivative gains a
   frequency. */
static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    weigh_slopes(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
                 member_range members, double *amplitudes) {
    const size_t count = batch.terms.q_count, member = members.first + blockIdx.x;
    double size[TERM_KINDS] = {};
    for (size_t k = threadIdx.x; k < count; k += blockDim.x) {
        const double q = batch.terms.q[k], frequency = q + grid.least_frequency;
        const double slope = batch.slopes[member * count + k];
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
        batch.state[member].noise[kind] = batch.state[member].square[kind] = 0;
    }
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
    static constexpr bool HAS_WEIGHTS = Weighted;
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

template <typename Real, bool IsForce, bool Weighted = true>
static __global__ void __launch_bounds__(THREADS)
    pull_cells(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
               pair_launch shape, term_kind kind, const double *polynomials) {
    extern __shared__ __align__(16) int words[];
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    auto *cells = reinterpret_cast<table_cell<Real> *>(words);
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

/* Real is that of the cells, since they decide which pairs are left. */
template <typename Real>
struct gathered_pairs {
    using real = Real;
    using sum = double;
    static constexpr int EACH = 1, SUMS = POINT_SUMS;
    static constexpr bool HAS_WEIGHTS = false;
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

template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    pull_rest(const __grid_constant__ batch_view batch, const __grid_constant__ batch_grid grid,
              pair_launch shape, const double *samples) {
    extern __shared__ __align__(16) int words[];
    const block_work work(batch, shape);
    if (work.is_idle(batch))
        return;
    const node_slab slab(grid, shape);
    double *held = reinterpret_cast<double *>(words) - slab.lowest;
    for (int x = slab.lowest + threadIdx.x; x < slab.lowest + slab.count; x += blockDim.x)
        held[x] = x * samples[work.row * grid.nodes + abs(x)];
    __syncthreads();
    gathered_pairs<Real> pairs = {1,
                                  1,
                                  batch,
                                  grid,
                                  batch.state[work.member],
                                  slab,
                                  common_variance(batch, grid, work.member, work.row_group) +
                                      common_variance(batch, grid, work.member, work.column_group),
                                  held};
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
            for (int k = 0; k < 3; k++) {
                const double axis[] = {askew(0, k == 0, k == 1, k == 2),
                                       askew(1, k == 0, k == 1, k == 2),
                                       askew(2, k == 0, k == 1, k == 2)};
                visit(BY_POSITION, batch.total[BY_POSITION][3 * number + k],
                      dot_product(axis, force));
            }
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

/* Only cells in float have noise. Each pair is in the sum twice. */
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
            TRY(launch_pairs(pass, grid, members, needs_of_nodes(grid), error, pull_rest<Real>,
                             samples));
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
    if (grid.kind == CELLS_IN_FLOAT)
        TRY(launch_points(pass, error, find_norms, batch, grid));
    TRY(launch_points(pass, error, add_tally, batch, grid, allowed));
    return launch_each(pass, error, mark_members, batch.members, batch, allowed);
}
