/* What a block of the histogram kernel keeps in shared memory, and how it picks the tiles of a
   strip that fit in one window. */
#ifndef DEBYE_CU_HISTOGRAM_WINDOW_CUH
#define DEBYE_CU_HISTOGRAM_WINDOW_CUH

#include "device.cuh"

constexpr int THREADS = 512;
constexpr int WARPS = THREADS / WARP;
static_assert(THREADS >= STRIP_TILES && THREADS >= TILE_POINTS, "a thread for each tile and point");

struct column_entry {
    uint64_t first; /* point */
    int count;
    float most; /* the furthest that it is from the row tile's centre, and that tile's radius */
    bool near;  /* too close for the far form of the distance */
    bool own;   /* the row tile itself */
};

struct block_state {
    union {
        struct {
            float4 point[TILE_POINTS]; /* -2 x, -2 y, -2 z and the squared length */
            uint32_t dither[TILE_POINTS];
        } counted;
        alignas(16) tile_point measured[TILE_POINTS];
    } row;
    column_entry columns[STRIP_TILES];
    /* With a cutoff: the columns' shift, and the row tile's centre less that. */
    double shift[3], centre[3];
    /* The bits of two distances: doubles that are not negative compare as integers. */
    unsigned long long least, most;
    unsigned long long unit;
    int count;
};

/* One thread's tile of the strip. */
struct candidate {
    column_entry entry;
    tile_reach reach;
    bool waiting;
};

/* Lists the nearest waiting tile, and those that end within `range` of where it begins. False when
   none is waiting. All threads of the block call it, and it separates one window from the next. */
__device__ __forceinline__ bool pick_window(block_state &state, candidate &own, double range) {
    __syncthreads();
    if (threadIdx.x == 0) {
        state.least = ~0ULL;
        state.most = 0;
        state.count = 0;
    }
    if (!__syncthreads_or(own.waiting))
        return false;
    if (own.waiting)
        atomicMin(&state.least,
                  static_cast<unsigned long long>(__double_as_longlong(own.reach.least)));
    __syncthreads();
    const double least = __longlong_as_double(static_cast<long long>(state.least));
    if (own.waiting && (own.reach.least == least || own.reach.most <= least + range)) {
        own.waiting = false;
        state.columns[atomicAdd(&state.count, 1)] = own.entry;
        atomicMax(&state.most,
                  static_cast<unsigned long long>(__double_as_longlong(own.reach.most)));
    }
    __syncthreads();
    return true;
}

__device__ __forceinline__ double window_least(const block_state &state) {
    return __longlong_as_double(static_cast<long long>(state.least));
}

__device__ __forceinline__ double window_most(const block_state &state, const tiling &tiled) {
    return lesser(__longlong_as_double(static_cast<long long>(state.most)), tiled.cutoff);
}

/* Gives each warp an equal stretch of the window's (column tile, row point) list, and calls
   visit(column, first row, end row) for each tile that it touches. */
template <typename Visit>
__device__ __forceinline__ void share_window(const block_state &state, int rows, Visit visit) {
    const int warp = static_cast<int>(threadIdx.x) / WARP;
    const int end = state.count * rows * (warp + 1) / WARPS;
    for (int at = state.count * rows * warp / WARPS; at < end;) {
        const int first = at % rows;
        const int count = min(rows - first, end - at);
        visit(state.columns[at / rows], first, first + count);
        at += count;
    }
}

#endif
