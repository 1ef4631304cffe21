/* Orders points so that runs of them are compact, by the same tree as the host's tiler: a stretch
   is cut across its longest axis, into two that hold whole tiles.

   The points are sorted once along each axis. A cut then splits all three lists and keeps their
   order, so the ends of a stretch in the lists give its box. */
#define NVTX_DISABLE
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "tiles.cuh"

namespace {

struct stretch {
    uint32_t first, count;
};

/* Arrays of three times the count are [axis][place]. */
struct point_lists {
    const tile_point *points;
    uint32_t count, capacity;
    uint32_t *list;     /* the points' numbers */
    stretch *stretches; /* [place] */
    uint8_t *is_upper;  /* [point], after the next cut */
    uint32_t *flags;    /* the same along the lists, and then their running sum */

    __device__ uint32_t lower_count(stretch own) const {
        return own.count <= capacity ? own.count
                                     : (own.count + capacity - 1) / capacity / 2 * capacity;
    }
};

__device__ double coordinate(const tile_point &point, int axis) {
    return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

/* Above the 32 bits of the coordinate come the set and the axis. */
__global__ void make_keys(point_lists all, const uint32_t *set, int set_bits, uint64_t *keys) {
    const size_t i = thread_number();
    for (int axis = 0; axis < 3 && i < all.count; axis++) {
        const uint32_t bits = __float_as_uint(
            static_cast<float>(coordinate(all.points[i], axis) - coordinate(*all.points, axis)));
        const size_t at = axis * size_t{all.count} + i;
        keys[at] = (static_cast<uint64_t>(axis) << set_bits | set[i]) << 32 |
                   (bits >> 31 ? ~bits : bits | 1U << 31);
        all.list[at] = static_cast<uint32_t>(i);
    }
}

__global__ void find_sets(point_lists all, const uint64_t *keys) {
    const size_t place = thread_number();
    if (place >= all.count)
        return;
    const uint64_t set = keys[place] >> 32;
    uint32_t first = 0, last = 0;
    LAST_AT_MOST(first, all.count, keys[middle - 1] >> 32 < set);
    LAST_AT_MOST(last, all.count, keys[middle] >> 32 <= set);
    all.stretches[place] = {first, last + 1 - first};
}

__global__ void choose_sides(point_lists all) {
    const size_t place = thread_number();
    if (place >= all.count)
        return;
    const stretch own = all.stretches[place];
    const uint32_t *longest = all.list;
    double length = 0;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t *list = &all.list[axis * size_t{all.count}];
        const double side = coordinate(all.points[list[own.first + own.count - 1]], axis) -
                            coordinate(all.points[list[own.first]], axis);
        longest = side > length ? list : longest;
        length = greater(side, length);
    }
    all.is_upper[longest[place]] = place - own.first >= all.lower_count(own);
}

__global__ void flag_lists(point_lists all) {
    if (thread_number() < 3 * size_t{all.count})
        all.flags[thread_number()] = all.is_upper[all.list[thread_number()]];
}

__global__ void split_lists(point_lists all, uint32_t *next) {
    const size_t place = thread_number();
    if (place >= all.count)
        return;
    const stretch own = all.stretches[place];
    const uint32_t lower = all.lower_count(own);
    for (size_t start = 0; start < 3 * size_t{all.count}; start += all.count) {
        const uint32_t point = all.list[start + place];
        const uint32_t above = all.flags[start + place] - all.flags[start + own.first];
        next[start + (all.is_upper[point] ? own.first + lower + above : place - above)] = point;
    }
    all.stretches[place] = place - own.first < lower
                               ? stretch{own.first, lower}
                               : stretch{own.first + lower, own.count - lower};
}

} // namespace

debye_status order_points(gpu_pass *pass, const unordered_points &given, const uint32_t **order,
                          debye_error *error) {
    const char *doing = "sorting the atoms";
    point_lists all = {given.points, given.count, given.capacity, nullptr,
                       nullptr,      nullptr,     nullptr};
    const int length = static_cast<int>(3 * given.count);
    int set_bits = 0;
    while (given.sets > uint64_t{1} << set_bits)
        set_bits++;
    cub::DoubleBuffer<uint64_t> keys;
    cub::DoubleBuffer<uint32_t> lists;
    void *room_of_cub = nullptr;
    const auto sort = [&](size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(room_of_cub, bytes, keys, lists, length, 0,
                                               34 + set_bits, pass->stream);
    };
    const auto scan = [&](size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(room_of_cub, bytes, all.flags, all.flags, length,
                                             pass->stream);
    };
    size_t sort_bytes = 0, scan_bytes = 0;
    CUDA_TRY(sort(sort_bytes), doing);
    CUDA_TRY(scan(scan_bytes), doing);
    const auto share = [&](dealer &room) {
        for (int n = 0; n < 2; n++) {
            keys.d_buffers[n] = room.take<uint64_t>(length);
            lists.d_buffers[n] = room.take<uint32_t>(length);
        }
        all.stretches = room.take<stretch>(all.count);
        all.is_upper = room.take<uint8_t>(all.count);
        room_of_cub = room.take<char>(sort_bytes > scan_bytes ? sort_bytes : scan_bytes);
    };
    TRY(deal(pass, BUFFER_ORDER, share, nullptr, error));

    all.list = lists.Current();
    TRY(launch_each(pass, error, make_keys, all.count, all, given.set, set_bits, keys.Current()));
    CUDA_TRY(sort(sort_bytes), doing);
    TRY(launch_each(pass, error, find_sets, all.count, all, keys.Current()));
    all.flags = reinterpret_cast<uint32_t *>(keys.Alternate());
    for (size_t tiles = divide_up(given.largest_set, given.capacity); tiles > 1;
         tiles = divide_up(tiles, 2)) {
        all.list = lists.Current();
        TRY(launch_each(pass, error, choose_sides, all.count, all));
        TRY(launch_each(pass, error, flag_lists, length, all));
        CUDA_TRY(scan(scan_bytes), doing);
        TRY(launch_each(pass, error, split_lists, all.count, all, lists.Alternate()));
        lists.selector ^= 1;
    }
    *order = lists.Current();
    return DEBYE_OK;
}
