/* The histogram of pairs with their own variances, on the GPU: see broadened/levels.h.

   One block stays on each multiprocessor and takes units. Its shared memory is a window: the cells
   of every level, or of as many as fit, over one stretch of distances. Moments are rounded at
   random to integers. A window holds their low 32 bits, and the rare carry goes straight to the
   tally. Most cards are slow in double, so where the tolerance allows, all but the nearest pairs
   are in float. */
#include "broaden_pairs.cuh"

namespace {

/* From the nearest distance that is left, as far as there is room. For one thread. */
__device__ void place_window(block_state &state, const broadening &job, uint32_t columns) {
    const level_grid &grid = job.grid;
    double low = INFINITY, density = 0;
    for (uint32_t k = 0; k < columns; k++)
        low = lesser(low, state.from[k]);
    state.low = low;
    if (isinf(low))
        return;
    for (uint32_t level = state.first_level; level < state.first_level + state.levels; level++)
        if (level_cell(&grid, level, low, -1) < grid.first_cell[level + 1])
            density += level_scale(&grid, level);
    state.high = density > 0
                     ? low + (job.cells - SPARE_CELLS * static_cast<int>(state.levels)) / density
                     : INFINITY;
    state.start[0] = 0;
    for (uint32_t n = 0, level = state.first_level; n < state.levels; n++, level++) {
        const uint32_t first = level_cell(&grid, level, low, -1);
        const bool is_past = first == grid.first_cell[level + 1];
        const uint32_t end = is_past ? first : level_cell(&grid, level, state.high, 2);
        state.bin[n] = static_cast<int>(first - grid.first_cell[level]);
        state.start[n + 1] = state.start[n] + static_cast<int>(end - first);
    }
}

__device__ void empty_window(const block_state &state, int *window, const broadening &job,
                             wide *words) {
    const int count = state.start[state.levels] * CELL_MOMENTS;
    for (int n = threadIdx.x * AT_ONCE; n < count; n += THREADS * AT_ONCE) {
        const int cell = n / CELL_MOMENTS, moment = n % CELL_MOMENTS;
        int *sums = sums_of_cell(window, cell) + moment * WARP;
        int taken[AT_ONCE];
        UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            taken[k] = sums[k * WARP];
            sums[k * WARP] = 0;
        }
        if (!(taken[0] | taken[1] | taken[2] | taken[3]))
            continue;
        uint32_t level = 0;
        LAST_AT_MOST(level, state.levels, state.start[middle] <= cell);
        const size_t in_tally = job.grid.first_cell[state.first_level + level] +
                                static_cast<size_t>(state.bin[level] + cell - state.start[level]);
        add_integers(&words[in_tally * CELL_MOMENTS + moment],
                     {taken[0], taken[1], taken[2], taken[3]}, 62 - job.bits);
    }
}

/* A column is taken whole by a window that holds it. One that none can hold is taken in parts. */
template <bool InFloat>
__device__ __forceinline__ void add_levels(block_state &state, int *window, const broadening &job) {
    const tiling &tiled = job.tiled;
    const tile_strip strip =
        tiled.listed ? listed_strip(&tiled, state.unit) : tiling_strip(&tiled, state.unit);
    wide *words = &job.words[static_cast<size_t>(strip.block->pair) *
                             job.grid.first_cell[job.grid.count] * CELL_MOMENTS];
    if (threadIdx.x < strip.count) {
        const tile_reach reach = tiles_reach(
            &tiled.tiles[strip.row], &tiled.tiles[strip_column(&strip, threadIdx.x)], strip.shift);
        const double margin = (InFloat ? 1e-6 : REACH_SLACK) * reach.most + 2 * job.grid.least_r;
        const double least = greater(reach.least - margin, 0);
        state.from[threadIdx.x] = least < tiled.cutoff ? least : INFINITY;
        state.most[threadIdx.x] = lesser(reach.most, tiled.cutoff) + margin;
    }
    for (int k = 0; k < 3 && threadIdx.x == 0; k++)
        state.shift[k] = strip.shift[k];
    for (;;) {
        __syncthreads();
        if (threadIdx.x == 0)
            place_window(state, job, strip.count);
        __syncthreads();
        const double low = state.low, high = state.high;
        if (isinf(low))
            return;
        double left = threadIdx.x < strip.count ? state.from[threadIdx.x] : 0;
        for (uint32_t k = 0; k < strip.count; k++) {
            const double from = state.from[k], most = state.most[k];
            /* Tiles have few pairs near the ends of their reach, so those are cheap to cut off. */
            const bool is_part = most - from > high - low && from < low + (high - low) / 4;
            if (isinf(from) || !(most <= high || is_part || from == low))
                continue;
            if constexpr (InFloat)
                add_float_column(state, window, job, words, strip, k, from, high);
            else
                add_column(state, window, job, words, strip, k, from, high);
            if (threadIdx.x == k)
                left = most <= high ? INFINITY : high;
        }
        __syncthreads();
        empty_window(state, window, job, words);
        if (threadIdx.x < strip.count)
            state.from[threadIdx.x] = left;
    }
}

template <bool InFloat>
__global__ void __launch_bounds__(THREADS, 1)
    fill_levels(const __grid_constant__ broadening job, unsigned long long *next, uint64_t end,
                long long cycles) {
    extern __shared__ int window[];
    __shared__ block_state state;
    const long long began = clock64();
    for (int n = threadIdx.x; n < job.cells * CELL_MOMENTS; n += THREADS)
        window[n] = 0;
    for (bool first = true;; first = false) {
        if (threadIdx.x == 0)
            state.unit = first || clock64() - began < cycles ? atomicAdd(next, 1ULL) : end;
        __syncthreads();
        if (state.unit >= end)
            return;
        for (uint32_t level = 0; level < job.grid.count; level += job.levels) {
            if (threadIdx.x == 0) {
                state.first_level = level;
                state.levels = min(job.levels, job.grid.count - level);
            }
            add_levels<InFloat>(state, window, job);
        }
    }
}

/* The parabola passes through W at three of Chebyshev's nodes. */
__global__ void make_knots(double knots_in_cutoff, float4 *knots) {
    const size_t n = thread_number();
    if (n >= KNOTS)
        return;
    const double side = sqrt(3.0) / 4;
    const auto at = [&](double t) {
        return window_at(SUM_WINDOW_POSITIVE, (static_cast<double>(n) + t) / knots_in_cutoff);
    };
    const double middle = at(0), below = at(-side), above = at(side);
    const auto high = static_cast<float>(middle);
    knots[n] = make_float4(high, static_cast<float>(middle - high),
                           static_cast<float>((above - below) / (2 * side)),
                           static_cast<float>((above + below - 2 * middle) / (2 * side * side)));
}

} // namespace

size_t gpu_broadened_cells(const gpu_description *gpu) {
    const size_t bytes = static_cast<size_t>(gpu->shared_bytes) - sizeof(block_state);
    return (bytes / (CELL_MOMENTS * sizeof(int)) - 2) / WARP * WARP;
}

/* At least half of a window is left for its stretch. */
size_t gpu_broadened_rounds(const gpu_description *gpu, uint32_t levels) {
    return divide_up(levels, fewer(MOST_LEVELS, gpu_broadened_cells(gpu) / (2 * SPARE_CELLS)));
}

debye_status gpu_broaden(gpu_pass *pass, const level_grid *grid, const double *variance, int bits,
                         double nearest_in_float, uint64_t *next, uint64_t end, double seconds,
                         debye_error *error) {
    const size_t variance_bytes = pass->tiled.point_count * sizeof *variance;
    const size_t level_bytes = (grid->count + 1) * sizeof *grid->first_cell;
    const bool first = !pass->scratch;
    if (first)
        TRY(gpu_take(pass, BUFFER_SCRATCH,
                     KNOTS * sizeof(float4) + sizeof *next + variance_bytes + level_bytes,
                     &pass->scratch, "finding memory for the variances", error));
    auto *knots = static_cast<float4 *>(pass->scratch);
    auto *counter = reinterpret_cast<unsigned long long *>(knots + KNOTS);
    auto *variances = reinterpret_cast<double *>(counter + 1);
    auto *first_cell = reinterpret_cast<uint32_t *>(variances + pass->tiled.point_count);
    if (first) {
        CUDA_TRY(cudaMemcpy(variances, variance, variance_bytes, cudaMemcpyHostToDevice),
                 "taking the variances");
        CUDA_TRY(cudaMemcpy(first_cell, grid->first_cell, level_bytes, cudaMemcpyHostToDevice),
                 "taking the levels");
    }
    CUDA_TRY(cudaMemcpy(counter, next, sizeof *next, cudaMemcpyHostToDevice), "taking work");

    broadening job = {pass->tiled,
                      *grid,
                      variances,
                      bits,
                      static_cast<int>(gpu_broadened_cells(&pass->gpu)),
                      static_cast<uint32_t>(
                          divide_up(grid->count, gpu_broadened_rounds(&pass->gpu, grid->count))),
                      nearest_in_float,
                      pass->words,
                      float_grid(*grid)};
    job.grid.first_cell = first_cell;
    job.in_float.knots = knots;
    if (first && grid->window_cutoff > 0)
        TRY(launch_each(pass, error, make_knots, KNOTS,
                        grid->window_cutoff * grid->fineness * job.in_float.knot_scale, knots));
    const size_t blocks = fewer(static_cast<size_t>(pass->gpu.multiprocessors), end - *next);
    TRY(launch("starting the histogram", error,
               isfinite(nearest_in_float) ? fill_levels<true> : fill_levels<false>,
               static_cast<unsigned>(blocks), THREADS, sizeof(int) * CELL_MOMENTS * job.cells, job,
               counter, end, static_cast<long long>(seconds * pass->gpu.clock)));
    CUDA_TRY(cudaMemcpy(next, counter, sizeof *next, cudaMemcpyDeviceToHost),
             "filling the histogram");
    *next = fewer(*next, end);
    return DEBYE_OK;
}
