/* Checks and measures the members of a batch, and sorts the points of each set into tiles along a
   Morton curve. */
#include "batch.cuh"

/* Differences of larger coordinates would lose digits. */
constexpr double LARGEST_PLACE = 1e12;
/* A smaller set gains nothing from an order. */
constexpr uint32_t LEAST_SORTED_POINTS = 4 * BATCH_TILE_POINTS;
/* It is not the card's own, on which the digits would then depend. */
constexpr double USUAL_SHARED_BYTES = 96 << 10;
constexpr uint32_t SORT_THREADS = 1024;

struct given_point {
    double at[3], weight, variance;
    bool is_sound;
};

/* Of a cluster, it is measured from the member's first point. */
static __device__ given_point read_point(const batch_view &batch, const set_span &member,
                                         uint32_t number) {
    const batch_pattern &pattern = batch.pattern;
    const batch_arrays &arrays = batch.arrays;
    const size_t index = member.offset + number;
    const double factor = arrays.weight.at ? load(arrays.weight, index) : 1;
    given_point point = {{},
                         factor * (pattern.weight ? pattern.weight[number] : 1),
                         arrays.variance.at ? load(arrays.variance, index) * batch.variance_scale
                         : pattern.variance ? pattern.variance[number]
                                            : 0,
                         factor >= 0 && factor <= 1};
    point.is_sound &=
        point.weight >= 0 && point.weight <= 1 && point.variance >= 0 && point.variance < INFINITY;
    double p[3];
    for (int k = 0; k < 3; k++) {
        const double given = load(arrays.xyz, 3 * index + k);
        point.is_sound &= fabs(given) <= LARGEST_PLACE;
        p[k] = (given - (batch.is_periodic ? 0 : load(arrays.xyz, 3 * member.first + k))) *
               batch.xyz_scale;
    }
    for (int k = 0; k < 3; k++)
        point.at[k] = askew(k, p[0], p[1], p[2]);
    if (batch.is_periodic)
        period_wrap(&batch.cell, 0, point.at);
    return point;
}

static __device__ uint32_t number_in_order(const batch_view &batch, const set_span &span,
                                           size_t point) {
    return batch.pattern.order[point - span.offset];
}

struct bounding_box {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};

    __device__ void include(const double *at) {
        for (int k = 0; k < 3; k++) {
            low[k] = fmin(low[k], at[k]);
            high[k] = fmax(high[k], at[k]);
        }
    }
};

/* Over the points that have any weight. */
struct place_sums {
    double count, at[3], squares;
};

static __device__ double count_faint(const batch_view &batch, const set_span &member,
                                     const set_span &set, double heaviest) {
    double count = 0;
    for (size_t i = set.first + threadIdx.x; i < set.end; i += blockDim.x) {
        const double weight = read_point(batch, member, number_in_order(batch, set, i)).weight;
        count += weight > 0 && weight < FAINT * heaviest;
    }
    return block_join<joined_by::SUM>(count);
}

static __device__ set_totals survey_set(const batch_view &batch, const set_span &member, int group,
                                        bounding_box *bounds, place_sums *places) {
    const set_span set = span_of(batch, blockIdx.x, group);
    set_totals own = {0, 0, 0, INFINITY, 0};
    double most_variance = 0, lightest = 1;
    bool is_sound = true;
#pragma unroll 4
    for (size_t i = set.first + threadIdx.x; i < set.end; i += blockDim.x) {
        const given_point point = read_point(batch, member, number_in_order(batch, set, i));
        is_sound &= point.is_sound;
        bounds->include(point.at);
        if (point.weight > 0) {
            *places = {places->count + 1,
                       {places->at[0] + point.at[0], places->at[1] + point.at[1],
                        places->at[2] + point.at[2]},
                       places->squares + dot_product(point.at, point.at)};
            lightest = fmin(lightest, point.weight);
        }
        own = {fmax(own.heaviest, point.weight), own.sum + point.weight,
               own.squares + point.weight * point.weight, fmin(own.least_variance, point.variance),
               0};
        most_variance = fmax(most_variance, point.variance);
    }
    if (!is_sound)
        batch.findings->is_unsound = 1;
    if (set.first == set.end)
        return {};
    set_totals all = {block_join<joined_by::MOST>(own.heaviest),
                      block_join<joined_by::SUM>(own.sum), block_join<joined_by::SUM>(own.squares),
                      -block_join<joined_by::MOST>(-own.least_variance), 0};
    if (-block_join<joined_by::MOST>(-lightest) < FAINT * all.heaviest)
        all.faint_share = count_faint(batch, member, set, all.heaviest) /
                          static_cast<double>(set.end - set.first);
    most_variance = block_join<joined_by::MOST>(most_variance);
    if (threadIdx.x == 0) {
        batch_survey &survey = batch.findings->survey;
        lower_to(&survey.group[group].least_variance, all.least_variance);
        raise_to(&survey.group[group].most_variance, most_variance);
        raise_to(&survey.widest_spread, most_variance - all.least_variance);
    }
    return all;
}

/* Puts two zeros after each of ten bits. */
static __device__ uint32_t spread_bits(uint32_t bits) {
    bits = (bits | bits << 16) & 0x030000ffU;
    bits = (bits | bits << 8) & 0x0300f00fU;
    bits = (bits | bits << 4) & 0x030c30c3U;
    return (bits | bits << 2) & 0x09249249U;
}

static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    survey_members(const __grid_constant__ batch_view batch, double most_crowding) {
    const set_span member = span_of(batch, blockIdx.x, 0, batch.pattern.groups);
    bounding_box bounds;
    place_sums places = {};
    double mean[3], heaviest = 0, side = 0;
    for (int group = 0; group < batch.pattern.groups; group++) {
        const set_totals totals = survey_set(batch, member, group, &bounds, &places);
        heaviest = fmax(heaviest, totals.heaviest);
        if (threadIdx.x == 0)
            batch.sets[static_cast<size_t>(blockIdx.x) * batch.pattern.groups + group] = totals;
    }
    const double count = block_join<joined_by::SUM>(places.count);
    for (int k = 0; k < 3; k++) {
        bounds.low[k] = -block_join<joined_by::MOST>(-bounds.low[k]);
        side = fmax(side, block_join<joined_by::MOST>(bounds.high[k]) - bounds.low[k]);
        mean[k] = block_join<joined_by::SUM>(places.at[k]) / count;
    }
    const double squares = block_join<joined_by::SUM>(places.squares);
    if (threadIdx.x != 0)
        return;
    const double gyration = sqrt(fmax(squares / count - dot_product(mean, mean), 0.0));
    if (heaviest == 0 || (count > 1 && count / most_crowding > gyration * gyration * gyration))
        batch.findings->is_unsound = 1;
    member_state &state = batch.state[blockIdx.x] = {};
    state.heaviest = heaviest;
    for (int k = 0; k < 3; k++) {
        state.mean[k] = mean[k];
        state.corner[k] = bounds.low[k];
    }
    state.side = side;
}

/* Gives each point its place on the curve, and finds the diameter. */
static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    make_keys(const __grid_constant__ batch_view batch) {
    const set_span member = span_of(batch, blockIdx.x, 0, batch.pattern.groups);
    const member_state &state = batch.state[blockIdx.x];
    const double scale = 1023 / (state.side + 1e-300);
    double farthest = 0;
    for (size_t i = member.first + thread_in_member(); i < member.end; i += threads_in_member()) {
        const uint32_t number = number_in_order(batch, member, i);
        const given_point point = read_point(batch, member, number);
        double square = 0;
        uint32_t code = 0;
        for (int k = 0; k < 3; k++) {
            square += (point.at[k] - state.mean[k]) * (point.at[k] - state.mean[k]);
            const double place = (point.at[k] - state.corner[k]) * scale;
            code |= spread_bits(static_cast<uint32_t>(fmin(fmax(place, 0.0), 1023.0))) << k;
        }
        farthest = fmax(farthest, square);
        batch.keys[i] = static_cast<uint64_t>(code) << 32 | number;
    }
    farthest = block_join<joined_by::MOST>(farthest);
    if (threadIdx.x == 0)
        raise_to(&batch.findings->survey.diameter, 2 * sqrt(farthest));
}

/* Some stages of a bitonic sort of each set, in the form whose comparisons all go one way. A block
   may run several only while their strides keep within it. */
static __global__ void __launch_bounds__(SORT_THREADS)
    sort_sets(const __grid_constant__ batch_view batch, uint32_t blocks_in_set, size_t first_size,
              size_t last_size, size_t first_stride, size_t last_stride) {
    const size_t number = blockIdx.x / blocks_in_set, groups = batch.pattern.groups;
    const set_span set = span_of(batch, number / groups, static_cast<int>(number % groups));
    const size_t thread = blockIdx.x % blocks_in_set * SORT_THREADS + threadIdx.x;
    uint64_t *keys = &batch.keys[set.first];
    for (size_t size = first_size; size <= last_size; size *= 2) {
        for (size_t stride = fewer(size / 2, first_stride); stride >= last_stride; stride /= 2) {
            const size_t low = 2 * thread - (thread & (stride - 1));
            const size_t high = 2 * stride == size ? low ^ (size - 1) : low + stride;
            if (high < set.end - set.first) {
                const uint64_t first = keys[low], second = keys[high];
                keys[low] = first < second ? first : second;
                keys[high] = first < second ? second : first;
            }
            __syncthreads();
        }
    }
}

static debye_status sort_points(const gpu_pass *pass, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    size_t whole = 2 * SORT_THREADS;
    while (whole < batch.pattern.largest_set)
        whole *= 2;
    const auto blocks = static_cast<uint32_t>(whole / (2 * SORT_THREADS));
    const auto run = [&](size_t first_size, size_t size, size_t first_stride, size_t last_stride) {
        return launch_on(pass->stream, "sorting a batch", error, sort_sets,
                         static_cast<unsigned>(batch.members * batch.pattern.groups * blocks),
                         SORT_THREADS, 0, batch, blocks, first_size, size, first_stride,
                         last_stride);
    };
    TRY(run(2, 2 * SORT_THREADS, SORT_THREADS, 1));
    for (size_t size = 4 * SORT_THREADS; size <= whole; size *= 2) {
        for (size_t stride = size / 2; stride > SORT_THREADS; stride /= 2)
            TRY(run(size, size, stride, stride));
        TRY(run(size, size, SORT_THREADS, 1));
    }
    return DEBYE_OK;
}

/* A warp makes each tile. */
static __global__ void make_tiles(const __grid_constant__ batch_view batch, size_t count) {
    constexpr int EACH = BATCH_TILE_POINTS / WARP;
    const batch_pattern &pattern = batch.pattern;
    const size_t number = thread_number() / WARP;
    if (number >= count)
        return;
    uint32_t in_pattern = 0;
    LAST_AT_MOST(in_pattern, pattern.members * pattern.groups,
                 pattern.first_tile[middle] <= number % pattern.tiles);
    const size_t member = number / pattern.tiles * pattern.members + in_pattern / pattern.groups;
    const set_span whole = span_of(batch, member, 0, pattern.groups);
    const set_span set = span_of(batch, member, static_cast<int>(in_pattern % pattern.groups));
    tile made = {};
    made.first = set.first + (number - set.first_tile) * BATCH_TILE_POINTS;
    made.count = static_cast<int>(fewer(BATCH_TILE_POINTS, set.end - made.first));

    bounding_box bounds;
    double at[EACH][3];
    UNROLL
    for (int n = 0; n < EACH; n++) {
        const int lane = n * WARP + static_cast<int>(threadIdx.x % WARP);
        const size_t i = made.first + (lane < made.count ? lane : 0);
        const given_point point = read_point(batch, whole, static_cast<uint32_t>(batch.keys[i]));
        for (int k = 0; k < 3; k++)
            at[n][k] = point.at[k];
        bounds.include(point.at);
        if (lane < made.count) {
            batch.points[i] = {point.at[0], point.at[1], point.at[2], point.weight};
            batch.variance[i] = point.variance;
        }
    }
    for (int k = 0; k < 3; k++) {
        const double low = -warp_join<joined_by::MOST>(-bounds.low[k]);
        const double high = warp_join<joined_by::MOST>(bounds.high[k]);
        made.centre[k] = (low + high) / 2;
        made.half[k] = (high - low) / 2;
    }
    double square = 0;
    UNROLL
    for (int n = 0; n < EACH; n++) {
        for (int k = 0; k < 3; k++)
            at[n][k] -= made.centre[k];
        square = fmax(square, dot_product(at[n], at[n]));
    }
    made.radius = sqrt(warp_join<joined_by::MOST>(square));
    if (threadIdx.x % WARP == 0) {
        batch.tiles[number] = made;
        raise_to(&batch.state[member].tile_radius, made.radius);
    }
}

static void take_cell(const sum_periodic *periodic, batch_view *batch) {
    batch->is_periodic = periodic != nullptr;
    batch->cutoff = periodic ? periodic->cutoff - CUTOFF_MARGIN : INFINITY;
    if (!periodic)
        return;
    const periodic_cell cell = period_reduced(periodic);
    for (int axis = 0; axis < 3; axis++) {
        const double *edge = cell.edge[axis], *normal = cell.reciprocal[axis];
        batch->images[axis] =
            static_cast<int>(lesser(batch_images_along(&cell, periodic->cutoff, axis), 1e9));
        for (int k = 0; k < 3; k++) {
            batch->cell.edge[axis][k] = askew(k, edge[0], edge[1], edge[2]);
            batch->cell.reciprocal[axis][k] = askew(k, normal[0], normal[1], normal[2]);
        }
    }
}

debye_status gpu_batch_take(gpu_pass *pass, const batch_job *job, batch_survey *survey,
                            bool *is_sound, debye_error *error) {
    const batch_pattern &pattern = job->pattern;
    const size_t points = job->copies * pattern.points, tiles = job->copies * pattern.tiles;
    const size_t sets = static_cast<size_t>(pattern.members) * pattern.groups;
    batch_view &batch = pass->batch->view = {};
    pass->batch->is_on_host = job->is_on_host;
    batch.pattern = pattern;
    batch.members = job->copies * pattern.members;
    batch.point_count = points;
    batch.arrays = job->arrays;
    batch.xyz_scale = job->xyz_scale;
    batch.variance_scale = job->variance_scale;
    take_cell(job->periodic, &batch);
    batch_findings found = {};
    for (group_survey &group : found.survey.group)
        group.least_variance = INFINITY;
    const auto share = [&](dealer &room) {
        batch.findings = room.copy(&found, 1);
        batch.pattern.first_point = room.copy(pattern.first_point, sets + 1);
        batch.pattern.first_tile = room.copy(pattern.first_tile, sets + 1);
        batch.pattern.order = room.copy(pattern.order, pattern.points);
        batch.pattern.weight = room.copy(pattern.weight, pattern.points);
        batch.pattern.variance = room.copy(pattern.variance, pattern.points);
        if (job->is_on_host)
            batch.arrays = {room.copy(job->arrays.xyz, 3 * points),
                            room.copy(job->arrays.weight, points),
                            room.copy(job->arrays.variance, points)};
        batch.points = room.take<tile_point>(points);
        batch.variance = room.take<double>(points);
        batch.keys = room.take<uint64_t>(points);
        batch.tiles = room.take<tile>(tiles);
        batch.sets = room.take<set_totals>(job->copies * sets);
        batch.state = room.take<member_state>(batch.members);
    };
    TRY(deal(pass, BUFFER_BATCH_POINTS, share, is_sound, error));
    if (!*is_sound)
        return DEBYE_OK;
    TRY(launch_members(pass, error, survey_members, batch.members, pattern.largest_member, batch,
                       job->most_crowding > 0 ? job->most_crowding : INFINITY));
    TRY(launch_points(pass, error, make_keys, batch));
    TRY(gpu_copy(pass, &found, batch.findings, sizeof found, error));
    *survey = found.survey;
    *is_sound = !found.is_unsound;
    return DEBYE_OK;
}

debye_status batch_make_tiles(const gpu_pass *pass, const batch_grid &grid, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t tiles = batch.members / batch.pattern.members * batch.pattern.tiles;
    /* Compact tiles pay only where some of their pairs can be passed over. */
    const double cell_bytes = grid.kind == CELLS_IN_FLOAT     ? 16
                              : grid.kind == CELLS_OF_MOMENTS ? 28
                                                              : 80;
    if (batch.pattern.largest_set >= LEAST_SORTED_POINTS &&
        (batch.is_periodic || grid.has_rest || cell_bytes * grid.end > USUAL_SHARED_BYTES))
        TRY(sort_points(pass, error));
    return launch_each(pass, error, make_tiles, WARP * tiles, batch, tiles);
}
