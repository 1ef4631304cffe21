/* Makes the tiles of a task on the GPU, and samples its pairs.

   The ranks of a job, and a run that resumes it, must all get the same tiles on any card. So this
   file is compiled with no fused multiply-add. */
#include "tiles.cuh"

namespace {

constexpr unsigned SAMPLE_THREADS = 1024;

/* A task as the GPU holds it. Points of no weight are in a set after the last. */
struct held_task {
    sum_points points;
    const point_set *sets;
    int set_count;
    const uint32_t *first_tile; /* of each set */
    bool is_periodic;
    periodic_cell cell;
    double cutoff, highest_q;
    tile_point *tiled;
    tile *tiles;
};

__global__ void read_points(const __grid_constant__ held_task work, tile_point *points,
                            uint32_t *sets) {
    const size_t i = thread_number();
    if (i >= work.points.count)
        return;
    const int set = point_group(&work.points, i);
    const double *given = &work.points.xyz[3 * i], weight = point_weight(&work.points, i, 0);
    double at[] = {given[0], given[1], given[2]};
    if (work.is_periodic)
        period_wrap(&work.cell, 0, at);
    points[i] = {at[0], at[1], at[2], weight == 0 ? 0 : weight / work.sets[set].scale};
    sets[i] = weight == 0 ? work.set_count : set;
}

/* As the host's tiler marks them. */
__device__ bool has_gap(const tile_point *points, const tile &whole) {
    const int axis = tile_longest_axis(&whole);
    const double middle = whole.centre[axis];
    const auto side = [&](bool is_lower) {
        return warp_tile(points, whole.first, whole.count, [&](const double *at) {
            return ((axis == 0 ? at[0] : axis == 1 ? at[1] : at[2]) < middle) == is_lower;
        });
    };
    const tile parts[] = {side(true), side(false)};
    return parts[0].count > 0 && parts[1].count > 0 && is_wide_gap(&whole, parts);
}

/* A warp has each tile, which comes with its first point and its count. */
__global__ void fill_tiles(const __grid_constant__ held_task work, const tile_point *points,
                           const uint32_t *order) {
    const size_t number = thread_number() / WARP;
    if (number >= work.first_tile[work.set_count])
        return;
    const uint64_t first = work.tiles[number].first;
    const int count = work.tiles[number].count;
    for (int i = threadIdx.x % WARP; i < count; i += WARP)
        work.tiled[first + i] = points[order[first + i]];
    tile made = warp_tile(work.tiled, first, count);
    if (has_gap(work.tiled, made))
        made.radius = INFINITY;
    if (threadIdx.x % WARP == 0)
        work.tiles[number] = made;
}

/* A block has each pair of sets. */
__global__ void __launch_bounds__(SAMPLE_THREADS)
    sample_pairs(const __grid_constant__ held_task work, closeness *sums) {
    const int a = later_group(static_cast<int>(blockIdx.x));
    const int b = static_cast<int>(blockIdx.x - sum_pair_index(a, 0));
    const pair_sample sample = pair_sample_of(work.sets[a].count, work.sets[b].count, a == b);
    closeness sum = {};
    for (size_t n = threadIdx.x; n < sample.samples; n += blockDim.x) {
        size_t i, j;
        sampled_pair(&sample, n, &i, &j);
        const tile_point p = work.tiled[work.tiles[work.first_tile[a]].first + i];
        const tile_point s = work.tiled[work.tiles[work.first_tile[b]].first + j];
        double offset[] = {p.x - s.x, p.y - s.y, p.z - s.z};
        closeness_add(&sum, offset, p.weight * s.weight, work.is_periodic ? &work.cell : nullptr,
                      work.cutoff, work.highest_q);
    }
    sum = {block_join<joined_by::SUM>(sum.all), block_join<joined_by::SUM>(sum.sizes),
           block_join<joined_by::SUM>(sum.slopes)};
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

} // namespace

debye_status gpu_make_tiles(gpu_pass *pass, const task *work, const uint32_t *first_tile,
                            tile *tiles, closeness *sampled, const tile_point **points,
                            debye_error *error) {
    const sum_points &given = *work->points;
    const size_t count = given.count, tile_count = first_tile[work->set_count];
    held_task held = {
        given,      nullptr,      work->set_count,      nullptr, work->periodic != nullptr,
        work->cell, work->cutoff, task_highest_q(work), nullptr, nullptr};
    tile_point *unordered = nullptr;
    uint32_t *sets = nullptr;
    closeness *sums = nullptr;
    const auto share = [&](dealer &room) {
        held.sets = room.copy(work->sets, work->set_count);
        held.first_tile = room.copy(first_tile, work->set_count + 1);
        held.tiles = room.copy(tiles, tile_count);
        if (!given.is_on_gpu) {
            held.points.xyz = room.copy(given.xyz, 3 * count);
            held.points.group = room.copy(given.group, count);
            held.points.weight = room.copy(given.weight, count);
        }
        unordered = room.take<tile_point>(count);
        sets = room.take<uint32_t>(count);
        sums = room.take<closeness>(work->pair_count);
    };
    void *start = nullptr;
    TRY(gpu_take(pass, BUFFER_POINTS, work->entries * sizeof(tile_point), &start,
                 "finding memory for the atoms", error));
    *points = pass->tiled.points = held.tiled = static_cast<tile_point *>(start);
    TRY(deal(pass, BUFFER_GIVEN, share, nullptr, error));
    TRY(launch_each(pass, error, read_points, count, held, unordered, sets));

    size_t largest = 0;
    for (int set = 0; set < work->set_count; set++)
        largest = work->sets[set].count > largest ? work->sets[set].count : largest;
    const uint32_t *order = nullptr;
    TRY(order_points(pass,
                     {unordered, sets, static_cast<uint32_t>(count),
                      static_cast<uint32_t>(work->set_count + 1), static_cast<uint32_t>(largest),
                      TILE_POINTS},
                     &order, error));
    TRY(launch_each(pass, error, fill_tiles, WARP * tile_count, held, unordered, order));
    TRY(launch_on(pass->stream, "sampling the pairs", error, sample_pairs,
                  static_cast<unsigned>(work->pair_count), SAMPLE_THREADS, 0, held, sums));
    TRY(gpu_copy(pass, sampled, sums, work->pair_count * sizeof *sums, error));
    return gpu_copy(pass, tiles, held.tiles, tile_count * sizeof *tiles, error);
}
