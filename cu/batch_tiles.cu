/* Checks and measures the members of a batch, and puts the points of each set into tiles. */
#include "batch.cuh"

/* Differences of larger coordinates would lose digits. */
constexpr double LARGEST_PLACE = 1e12;
/* A smaller set gains nothing from an order. */
constexpr uint32_t LEAST_SORTED_POINTS = 4 * BATCH_TILE_POINTS;
/* It is not the card's own, on which the digits would then depend. */
constexpr double USUAL_SHARED_BYTES = 96 << 10;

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
                                        box *bounds, place_sums *places) {
    const set_span set = span_of(batch, blockIdx.x, group);
    set_totals own = {0, 0, 0, INFINITY, 0, 1, 0};
    double most_variance = 0;
    bool is_sound = true;
#pragma unroll 4
    for (size_t i = set.first + threadIdx.x; i < set.end; i += blockDim.x) {
        const given_point point = read_point(batch, member, number_in_order(batch, set, i));
        is_sound &= point.is_sound;
        box_include(bounds, point.at);
        if (point.weight > 0) {
            *places = {places->count + 1,
                       {places->at[0] + point.at[0], places->at[1] + point.at[1],
                        places->at[2] + point.at[2]},
                       places->squares + dot_product(point.at, point.at)};
            own.count++;
            own.lightest = fmin(own.lightest, point.weight);
        }
        own = {fmax(own.heaviest, point.weight),
               own.sum + point.weight,
               own.squares + point.weight * point.weight,
               fmin(own.least_variance, point.variance),
               own.count,
               own.lightest,
               0};
        most_variance = fmax(most_variance, point.variance);
    }
    if (!is_sound)
        batch.findings->is_unsound = 1;
    if (set.first == set.end)
        return {};
    set_totals all = {block_join<joined_by::MOST>(own.heaviest),
                      block_join<joined_by::SUM>(own.sum),
                      block_join<joined_by::SUM>(own.squares),
                      -block_join<joined_by::MOST>(-own.least_variance),
                      block_join<joined_by::SUM>(own.count),
                      -block_join<joined_by::MOST>(-own.lightest),
                      0};
    if (all.lightest < FAINT * all.heaviest)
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

static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    survey_members(const __grid_constant__ batch_view batch, double most_crowding) {
    const set_span member = span_of(batch, blockIdx.x, 0, batch.pattern.groups);
    box bounds = box_empty();
    place_sums places = {};
    double mean[3], heaviest = 0;
    for (int group = 0; group < batch.pattern.groups; group++) {
        const set_totals totals = survey_set(batch, member, group, &bounds, &places);
        heaviest = fmax(heaviest, totals.heaviest);
        if (threadIdx.x == 0)
            batch.sets[static_cast<size_t>(blockIdx.x) * batch.pattern.groups + group] = totals;
    }
    const double count = block_join<joined_by::SUM>(places.count);
    for (int k = 0; k < 3; k++) {
        bounds.low[k] = -block_join<joined_by::MOST>(-bounds.low[k]);
        bounds.high[k] = block_join<joined_by::MOST>(bounds.high[k]);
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
    for (int k = 0; k < 3; k++)
        state.mean[k] = mean[k];
    state.bounds = bounds;
}

static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    find_diameter(const __grid_constant__ batch_view batch) {
    const set_span member = span_of(batch, blockIdx.x, 0, batch.pattern.groups);
    const member_state &state = batch.state[blockIdx.x];
    double farthest = 0;
    for (size_t i = member.first + thread_in_member(); i < member.end; i += threads_in_member()) {
        const given_point point = read_point(batch, member, number_in_order(batch, member, i));
        double square = 0;
        for (int k = 0; k < 3; k++)
            square += (point.at[k] - state.mean[k]) * (point.at[k] - state.mean[k]);
        farthest = fmax(farthest, square);
    }
    farthest = block_join<joined_by::MOST>(farthest);
    if (threadIdx.x == 0)
        raise_to(&batch.findings->survey.diameter, 2 * sqrt(farthest));
}

/* For order_points: writes the points as they are in their sets, and those sets as their
   numbers. */
static __global__ void list_points(const __grid_constant__ batch_view batch) {
    const size_t i = thread_number();
    if (i >= batch.point_count)
        return;
    const set_number set = set_holding(batch, batch.pattern.first_point, i);
    const set_span whole = span_of(batch, set.member, 0, batch.pattern.groups);
    const given_point point = read_point(batch, whole, number_in_order(batch, whole, i));
    batch.points[i] = {point.at[0], point.at[1], point.at[2], point.weight};
    batch.numbers[i] = static_cast<uint32_t>(set.member * batch.pattern.groups + set.group);
}

/* A warp makes each tile. `order` may be NULL. */
static __global__ void make_tiles(const __grid_constant__ batch_view batch, size_t tiles,
                                  const uint32_t *order) {
    const size_t number = thread_number() / WARP;
    if (number >= tiles)
        return;
    const auto [member, group] = set_holding(batch, batch.pattern.first_tile, number);
    const set_span whole = span_of(batch, member, 0, batch.pattern.groups);
    const set_span set = span_of(batch, member, group);
    const size_t first = set.first + (number - set.first_tile) * BATCH_TILE_POINTS;
    const size_t count = fewer(BATCH_TILE_POINTS, set.end - first);
    for (size_t i = first + threadIdx.x % WARP; i < first + count; i += WARP) {
        batch.numbers[i] = number_in_order(batch, whole, order ? order[i] : i);
        const given_point point = read_point(batch, whole, batch.numbers[i]);
        batch.points[i] = {point.at[0], point.at[1], point.at[2], point.weight};
        batch.variance[i] = point.variance;
    }
    const tile made = warp_tile(batch.points, first, static_cast<int>(count));
    if (threadIdx.x % WARP == 0) {
        batch.tiles[number] = made;
        raise_to(&batch.state[member].tile_radius, made.radius);
    }
}

/* One member, as the engines take it. */
struct listed_member {
    double *xyz, *weight;
    uint16_t *group;
    point_set *sets;
    double *variances;
};

static __global__ void list_member(const __grid_constant__ batch_view batch, size_t member,
                                   listed_member to) {
    const set_span whole = span_of(batch, member, 0, batch.pattern.groups);
    const size_t n = thread_number();
    if (n < static_cast<size_t>(batch.pattern.groups)) {
        const set_totals &set = set_of(batch, member, static_cast<int>(n));
        const double scale = set.count > 0 ? set.heaviest : 1;
        const bool is_uniform = set.lightest == scale;
        const double sum = is_uniform ? set.count : set.sum / scale;
        to.sets[n] = {static_cast<size_t>(set.count),
                      scale,
                      is_uniform,
                      sum,
                      sum,
                      is_uniform ? set.count : set.squares / (scale * scale)};
        to.variances[n] = set.least_variance;
    }
    const size_t i = whole.first + n;
    if (i >= whole.end)
        return;
    const given_point point = read_point(batch, whole, number_in_order(batch, whole, i));
    /* The engines get the cell as it is given, so the points are turned back. */
    for (int k = 0; k < 3; k++)
        to.xyz[3 * n + k] = batch.is_periodic ? unturned(k, point.at) : point.at[k];
    to.weight[n] = point.weight;
    to.group[n] = static_cast<uint16_t>(set_holding(batch, batch.pattern.first_point, i).group);
}

/* Gives NULL for NULL. */
static real_array copy_array(dealer &room, real_array from, size_t count) {
    const size_t size = from.is_single ? sizeof(float) : sizeof(double);
    return {room.copy(static_cast<const char *>(from.at), count * size), from.is_single};
}

static void take_cell(const sum_periodic *periodic, batch_view *batch) {
    batch->is_periodic = periodic != nullptr;
    batch->cutoff = periodic ? periodic->cutoff - CUTOFF_MARGIN : INFINITY;
    if (!periodic)
        return;
    const periodic_cell cell = period_reduced(periodic);
    batch->cell.volume = cell.volume;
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
    pass->batch->first_point = pattern.first_point;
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
            batch.arrays = {copy_array(room, job->arrays.xyz, 3 * points),
                            copy_array(room, job->arrays.weight, points),
                            copy_array(room, job->arrays.variance, points)};
        batch.points = room.take<tile_point>(points);
        batch.variance = room.take<double>(points);
        batch.numbers = room.take<uint32_t>(points);
        batch.tiles = room.take<tile>(tiles);
        batch.sets = room.take<set_totals>(job->copies * sets);
        batch.state = room.take<member_state>(batch.members);
    };
    TRY(deal(pass, BUFFER_BATCH_POINTS, share, is_sound, error));
    if (!*is_sound)
        return DEBYE_OK;
    TRY(launch_members(pass, error, survey_members, batch.members, pattern.largest_member, batch,
                       job->most_crowding > 0 ? job->most_crowding : INFINITY));
    TRY(launch_points(pass, error, find_diameter, batch));
    TRY(gpu_copy(pass, &found, batch.findings, sizeof found, error));
    *survey = found.survey;
    *is_sound = !found.is_unsound;
    return DEBYE_OK;
}

debye_status gpu_batch_list(gpu_pass *pass, size_t member, sum_points *points, point_set *sets,
                            double *variances, box *bounds, bool *fits, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t groups = batch.pattern.groups, most = batch.pattern.largest_member;
    const uint32_t *first = &pass->batch->first_point[member % batch.pattern.members * groups];
    listed_member to = {};
    const auto share = [&](dealer &room) {
        to = {room.take<double>(3 * most), room.take<double>(most), room.take<uint16_t>(most),
              room.take<point_set>(groups), room.take<double>(groups)};
    };
    TRY(deal(pass, BUFFER_BATCH_GRIDS, share, fits, error));
    if (!*fits)
        return DEBYE_OK;
    *points = {first[groups] - *first,
               to.xyz,
               batch.pattern.groups,
               to.group,
               1,
               to.weight,
               0,
               nullptr,
               true,
               nullptr};
    /* Their padding is copied too. */
    CUDA_TRY(cudaMemsetAsync(to.sets, 0, groups * sizeof *sets, pass->stream), "listing a member");
    TRY(launch_each(pass, error, list_member, most + groups, batch, member, to));
    TRY(gpu_copy(pass, sets, to.sets, groups * sizeof *sets, error));
    TRY(gpu_copy(pass, bounds, &batch.state[member].bounds, sizeof *bounds, error));
    return gpu_copy(pass, variances, to.variances, groups * sizeof *variances, error);
}

debye_status batch_make_tiles(gpu_pass *pass, const batch_grid &grid, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t tiles = batch.members / batch.pattern.members * batch.pattern.tiles;
    /* Compact tiles pay only where some of their pairs can be passed over. */
    const double cell_bytes = grid.kind == CELLS_IN_FLOAT     ? 16
                              : grid.kind == CELLS_OF_MOMENTS ? 28
                                                              : 80;
    const uint32_t *order = nullptr;
    if (batch.pattern.largest_set >= LEAST_SORTED_POINTS &&
        batch.point_count <= GPU_MOST_TILED_POINTS &&
        (batch.is_periodic || grid.has_rest || cell_bytes * grid.end > USUAL_SHARED_BYTES)) {
        TRY(launch_each(pass, error, list_points, batch.point_count, batch));
        TRY(order_points(pass,
                         {batch.points, batch.numbers, static_cast<uint32_t>(batch.point_count),
                          static_cast<uint32_t>(batch.members * batch.pattern.groups),
                          batch.pattern.largest_set, BATCH_TILE_POINTS},
                         &order, error));
    }
    return launch_each(pass, error, make_tiles, WARP * tiles, batch, tiles, order);
}
