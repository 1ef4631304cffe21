/* Engine `histogram` on the GPU. One block stays on each multiprocessor, with nearly all its shared
   memory as a window of the histogram, and takes units until they or its time run out. */
#include "histogram_count.cuh"
#include "histogram_measure.cuh"

static __host__ __device__ int window_words(const binning &bins) {
    return max(fine_words(&bins.rule) * bins.fine_bins,
               2 * (bins.is_of_shells ? 1 : bins.moments) * bins.measured_bins);
}

/* With a number of Moments, the kernel counts nothing. */
template <typename Way, int Moments = 0>
__global__ void __launch_bounds__(THREADS, 1)
    fill_histogram(tiling tiled, binning bins, const __grid_constant__ gauss_masses gauss,
                   unsigned long long *next, uint64_t end, long long cycles, launch_sums to) {
    extern __shared__ uint32_t window[];
    __shared__ block_state state;
    const long long began = clock64();
    for (int k = threadIdx.x; k < window_words(bins); k += THREADS)
        window[k] = 0;

    if (threadIdx.x == 0)
        state.bins = bins;
    for (bool first = true;; first = false) {
        if (threadIdx.x == 0)
            state.unit = first || clock64() - began < cycles ? atomicAdd(next, 1ULL) : end;
        __syncthreads();
        const uint64_t unit = state.unit;
        if (unit >= end)
            return;
        const tile_strip strip = Way::cut ? listed_strip(&tiled, unit) : tiling_strip(&tiled, unit);
        const uint32_t index = strip_column(&strip, threadIdx.x);
        const tile &column = tiled.tiles[index];
        const tile &row = tiled.tiles[strip.row];
        const tile_reach reach = tiles_reach(&row, &column, strip.shift);
        const bool wanted = threadIdx.x < strip.count &&
                            (!Way::cut || reach.least <= tiled.cutoff * (1 + REACH_SLACK));
        const float most = static_cast<float>(reach.between_centres + row.radius + column.radius);
        candidate own = {{index, most, false, is_own_tile(&strip, index)}, reach, false, false};
        UNROLL
        for (int k = 0; k < 3; k++) {
            if (threadIdx.x == 0) {
                state.shift[k] = strip.shift[k];
                state.centre[k] = row.centre[k] - strip.shift[k];
            }
        }
        if (threadIdx.x == 0)
            state.strip = strip;
        bool measured = wanted;
        if constexpr (Moments == 0) {
            own.waiting = wanted && is_counted(&bins, strip.block, &reach);
            measured = wanted && !own.waiting;
            measured |= count_strip<Way>(state, window, tiled, bins, gauss, strip, unit, own, to);
        }
        own.waiting = measured;
        measure_strip<Moments, Way::cut>(state, reinterpret_cast<int *>(window), tiled, unit, own,
                                         to);
    }
}

template <bool Cut>
static auto kernel_for(const binning &bins) {
    using plain = count_way<1, false, false, Cut>;
    static constexpr decltype(&fill_histogram<plain>) measuring[] = {
        fill_histogram<plain, 4>, fill_histogram<plain, 6>, fill_histogram<plain, 8>,
        fill_histogram<plain, 10>, fill_histogram<plain, MOST_MOMENTS>};
    const count_rule &rule = bins.rule;
    if (bins.is_of_shells)
        return fill_histogram<plain, 1>;
    if (bins.step == 0)
        return measuring[bins.moments / 2 - 2];
    if (rule.in_double)
        return rule.order > 2 ? fill_histogram<count_way<3, false, true, Cut>>
                              : fill_histogram<count_way<2, false, true, Cut>>;
    if (rule.order == 2)
        return rule.weighted ? fill_histogram<count_way<2, true, false, Cut>>
                             : fill_histogram<count_way<2, false, false, Cut>>;
    return rule.weighted ? fill_histogram<count_way<1, true, false, Cut>> : fill_histogram<plain>;
}

/* The weights are the coefficients of Lagrange's polynomials. */
static gauss_masses gauss_masses_of(int order) {
    /* Abramowitz and Stegun, table 25.4. Rounding a node does no harm. */
    static const double nodes[][MOST_ORDER] = {
        {-0.7745966692, 0, 0.7745966692},
        {-0.8611363116, -0.3399810436, 0.3399810436, 0.8611363116},
        {-0.9061798459, -0.5384693101, 0, 0.5384693101, 0.9061798459},
        {-0.9324695142, -0.6612093865, -0.2386191861, 0.2386191861, 0.6612093865, 0.9324695142}};
    gauss_masses gauss = {};
    for (int i = 0; order > 2 && i < order; i++) {
        const double *node = nodes[order - 3];
        double *weight = gauss.weight[i];
        gauss.node[i] = node[i];
        weight[0] = 1;
        for (int other = 0; other < order; other++)
            for (int n = order - 1; other != i && n >= 0; n--)
                weight[n] = ((n > 0 ? weight[n - 1] : 0) - node[other] * weight[n]) /
                            (node[i] - node[other]);
    }
    return gauss;
}

size_t gpu_window_bytes(const gpu_description *gpu) {
    return (static_cast<size_t>(gpu->shared_bytes) - sizeof(block_state)) / 256 * 256 - 256;
}

/* A pass's scratch is the next unit, the spans, and the sums of a launch. */
debye_status gpu_histogram(gpu_pass *pass, const binning *bins, uint64_t *next, uint64_t end,
                           double seconds, debye_error *error) {
    const size_t span_bytes = bins->span_count * sizeof(bin_span);
    const size_t limb_bytes = pass->word_count * sizeof(wide);
    const bool first = !pass->scratch;
    if (first)
        TRY(gpu_take(pass, BUFFER_SCRATCH, sizeof *next + span_bytes + limb_bytes, &pass->scratch,
                     "finding memory for the histogram", error));
    auto *taken = static_cast<unsigned long long *>(pass->scratch);
    auto *spans = reinterpret_cast<bin_span *>(taken + 1);
    const int fields = bins->moments + NOISE_FIELDS;
    const launch_sums sums = {reinterpret_cast<unsigned long long *>(spans + bins->span_count),
                              pass->word_count / fields, fields, pass->words};
    if (first) {
        CUDA_TRY(cudaMemcpy(spans, bins->spans, span_bytes, cudaMemcpyHostToDevice),
                 "taking the bins");
        CUDA_TRY(cudaMemset(sums.limbs, 0, limb_bytes), "clearing the sums");
    }
    CUDA_TRY(cudaMemcpy(taken, next, sizeof *next, cudaMemcpyHostToDevice), "taking work");

    binning on_device = *bins;
    on_device.spans = spans;
    if (bins->is_of_shells)
        on_device.measured_bins *= bins->moments;
    end = fewer(end, *next + MOST_UNITS);
    const size_t blocks = fewer(static_cast<size_t>(pass->gpu.multiprocessors), end - *next);
    TRY(launch("starting the histogram", error,
               pass->tiled.listed ? kernel_for<true>(*bins) : kernel_for<false>(*bins),
               static_cast<unsigned>(blocks), THREADS, sizeof(uint32_t) * window_words(on_device),
               pass->tiled, on_device, gauss_masses_of(bins->rule.order), taken, end,
               static_cast<long long>(seconds * pass->gpu.clock), sums));
    TRY(launch("adding up the histogram", error, move_to_tally,
               static_cast<unsigned>(divide_up(pass->word_count, THREADS)), THREADS, 0, sums));
    CUDA_TRY(cudaMemcpy(next, taken, sizeof *next, cudaMemcpyDeviceToHost),
             "filling the histogram");
    *next = fewer(*next, end);
    return DEBYE_OK;
}
