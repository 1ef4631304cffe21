/* What the engines and the batches share to make tiles on the GPU. */
#ifndef DEBYE_CU_TILES_CUH
#define DEBYE_CU_TILES_CUH

#include "dealer.cuh"
#include "threads.cuh"

/* On the GPU, and no more than GPU_MOST_TILED_POINTS. */
struct unordered_points {
    const tile_point *points;
    const uint32_t *set; /* of each point */
    uint32_t count, sets, largest_set;
    uint32_t capacity; /* of a tile */
};

/* order.cu: gives the points' numbers, set by set. All the tiles of a set but its last are full,
   and each is compact. The order depends only on the points, and lasts until the next call. */
debye_status order_points(gpu_pass *pass, const unordered_points &given, const uint32_t **order,
                          debye_error *error);

/* The tile round those of some points for which is_taken(position) holds. It is empty if there are
   none. The whole warp calls it. */
template <typename Taken>
__device__ __forceinline__ tile warp_tile(const tile_point *points, uint64_t first, int count,
                                          Taken is_taken) {
    const auto for_each_point = [&](auto visit) {
        for (int i = threadIdx.x % WARP; i < count; i += WARP) {
            const tile_point point = points[first + i];
            const double at[] = {point.x, point.y, point.z};
            if (is_taken(at))
                visit(at, point.weight);
        }
    };
    box bounds = box_empty();
    double taken = 0, weights = 0, square = 0;
    for_each_point([&](const double *at, double weight) {
        box_include(&bounds, at);
        taken++;
        weights += weight;
    });
    tile made = {};
    made.first = first;
    made.count = static_cast<int>(warp_join<joined_by::SUM>(taken));
    made.weight = static_cast<float>(warp_join<joined_by::SUM>(weights));
    for (int k = 0; k < 3 && made.count > 0; k++) {
        const double low = -warp_join<joined_by::MOST>(-bounds.low[k]);
        const double high = warp_join<joined_by::MOST>(bounds.high[k]);
        made.centre[k] = low / 2 + high / 2;
        made.half[k] = greater(high - made.centre[k], made.centre[k] - low);
    }
    for_each_point([&](const double *at, double) {
        const double apart[] = {at[0] - made.centre[0], at[1] - made.centre[1],
                                at[2] - made.centre[2]};
        square = greater(square, dot_product(apart, apart));
    });
    made.radius = sqrt(warp_join<joined_by::MOST>(square));
    return made;
}

__device__ __forceinline__ tile warp_tile(const tile_point *points, uint64_t first, int count) {
    return warp_tile(points, first, count, [](const double *) { return true; });
}

#endif
