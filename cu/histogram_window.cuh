/* What a block of the histogram kernel keeps in shared memory, and how it picks the tiles of a
   strip that fit in one window. */
#ifndef DEBYE_CU_HISTOGRAM_WINDOW_CUH
#define DEBYE_CU_HISTOGRAM_WINDOW_CUH

#include "device.cuh"
#include "sum/counts.h"

constexpr int THREADS = 512;
constexpr int WARPS = THREADS / WARP;
static_assert(THREADS >= STRIP_TILES && THREADS >= TILE_POINTS, "a thread for each tile and point");

struct column_entry {
    uint32_t tile;
    float most; /* the furthest that it is from the row tile's centre, and that tile's radius */
    bool near;  /* too close for the far forms of the distance */
    bool own;   /* the row tile itself */
};

/* What a point gives to the dither and the weight of its pairs. */
struct alignas(8) point_bits {
    uint32_t dither, weight;
};

struct alignas(16) double_point {
    double x, y, z;
    point_bits bits;
};

struct shell_point {
    float4 at;
    long long weight;
};

/* What the inner loops need of a window of counts. */
struct count_frame {
    const tile_point *points;
    const tile *tiles;
    uint64_t first_row; /* point */
    int rows, columns;
    bool by_squares; /* for the tiles that are not near */
    double cutoff;
    count_window window;
    count_rule rule;
    double scale; /* to steps; in float to pairs of steps, which saves halving in Newton's step */
    uint32_t counts;  /* the shared address that 4 times a fine bin, with its bias, is added to */
    uint32_t ignored; /* the shared address of block_state::ignored */
    uint32_t plane;   /* bytes from one word of a fine bin to the next */
    uint32_t mask;    /* 2^shift - 1 */
    uint32_t packed_one;
};

/* The same of a window of moments. */
struct measure_frame {
    const tile_point *points;
    const double *centre; /* of the row tile, less the columns' shift */
    double limit;         /* the cutoff's square, in bin widths */
    double scale;         /* to bin widths */
    int64_t first_bin;
    double one; /* the integer that stands for a moment of 1 */
    bool uniform;
    uint32_t pair;
    int *low; /* [half][moment][bin]; both halves are signed */
    wide *words;

    __device__ tile_point place(uint64_t index, const double *from) const {
        const tile_point &p = points[index];
        return {(p.x - from[0]) * scale, (p.y - from[1]) * scale, (p.z - from[2]) * scale,
                p.weight};
    }
};

struct block_state {
    union {
        struct {
            float4 point[TILE_POINTS]; /* -2 x, -2 y, -2 z and the squared length */
            point_bits bits[TILE_POINTS];
        } in_float;
        double_point in_double[TILE_POINTS];
        alignas(16) tile_point measured[TILE_POINTS];
        shell_point of_shells[TILE_POINTS];
    } row;
    column_entry columns[STRIP_TILES];
    count_frame frame;
    binning bins;
    tile_strip strip;
    /* The columns' shift, and the row tile's centre less that. */
    double shift[3], centre[3];
    unsigned long long partial[WARPS];
    unsigned long long unit;
    uint32_t ignored[WARP];
    int next_piece; /* of the window */
};

/* One thread's tile of the strip. */
struct candidate {
    column_entry entry;
    tile_reach reach;
    bool waiting, taken;
};

/* Joins a value of each thread of the block, and gives all of them the result. Joining 0 must
   change nothing. */
template <typename Join>
__device__ __forceinline__ unsigned long long block_join(block_state &state,
                                                         unsigned long long value, Join join) {
    UNROLL
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, apart));
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        state.partial[threadIdx.x / WARP] = value;
    __syncthreads();
    value = threadIdx.x % WARP < WARPS ? state.partial[threadIdx.x % WARP] : 0;
    UNROLL
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, apart));
    return value;
}

__device__ __forceinline__ uint64_t block_sum(block_state &state, uint64_t value) {
    return block_join(state, value, [](auto a, auto b) { return a + b; });
}

__device__ __forceinline__ uint64_t block_most(block_state &state, uint64_t value) {
    return block_join(state, value, [](auto a, auto b) { return a > b ? a : b; });
}

struct picked_tiles {
    int count;
    double least, most;
};

/* Lists the nearest waiting tile and those that end within `range` of where it begins, or the first
   `limit` of these. All threads of the block call it, and it separates one window from the next. */
__device__ __forceinline__ picked_tiles pick_window(block_state &state, const tiling &tiled,
                                                    candidate &own, double range, int limit) {
    if (!__syncthreads_or(own.waiting))
        return {};
    /* Doubles that are not negative compare as integers. */
    const double least = __longlong_as_double(
        ~block_most(state, own.waiting ? ~__double_as_longlong(own.reach.least) : 0));
    const bool fits = own.waiting && (own.reach.least == least || own.reach.most <= least + range);
    const unsigned lanes = __ballot_sync(ALL_LANES, fits);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        state.partial[threadIdx.x / WARP] = __popc(lanes);
    __syncthreads();
    int place = __popc(lanes & ((1U << threadIdx.x % WARP) - 1));
    int count = 0;
    for (unsigned warp = 0; warp < STRIP_TILES / WARP; warp++) {
        place += warp < threadIdx.x / WARP ? static_cast<int>(state.partial[warp]) : 0;
        count += static_cast<int>(state.partial[warp]);
    }
    if (threadIdx.x == 0)
        state.next_piece = 0;
    own.taken = fits && place < limit;
    if (own.taken) {
        own.waiting = false;
        state.columns[place] = own.entry;
    }
    const double most = __longlong_as_double(
        block_most(state, own.taken ? __double_as_longlong(own.reach.most) : 0));
    return {min(count, limit), least, lesser(most, tiled.cutoff)};
}

/* Calls visit(column, first row, end row) for all of a window. Warps do not run equally fast, so
   each takes the next piece when it is free: whole tiles at first, and parts of them at the end. */
template <typename Visit>
__device__ __forceinline__ void share_window(block_state &state, int columns, int rows,
                                             Visit visit) {
    const int whole = max(columns - WARPS, 0);
    const int parts = max(4, WARPS / columns);
    for (;;) {
        int piece = 0;
        if (threadIdx.x % WARP == 0)
            piece = atomicAdd(&state.next_piece, 1);
        piece = __shfl_sync(ALL_LANES, piece, 0);
        const bool is_whole = piece < whole;
        const int column = is_whole ? piece : whole + (piece - whole) / parts;
        const int part = (piece - whole) % parts;
        if (column >= columns)
            return;
        visit(state.columns[column], is_whole ? 0 : rows * part / parts,
              is_whole ? rows : rows * (part + 1) / parts);
    }
}

#endif
