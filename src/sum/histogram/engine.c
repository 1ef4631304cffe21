/* Engine `histogram`: the distribution of distances, then its transform. A unit is a tile and a
   strip of tiles. The kernels are cpu/windows.c and cu/histogram.cu. */
#include "gpu.h"
#include "sum/cpu/windows.h"
#include "sum/distances/spans.h"
#include "sum/distances/transform.h"
#include "sum/histogram/errors.h"
#include "sum/tiles/images.h"

enum {
    FEATURES = FEATURE_PERIODIC | FEATURE_SHARP_CUTOFF | FEATURE_WIDTHS | FEATURE_STRAIN |
               FEATURE_SHELLS | FEATURE_DISTANCES
};

typedef struct {
    tiler tiles;
    histogram_tuning tuning;
    binning bins;
    bin_span spans[MOST_SPANS];
    window_room *rooms;     /* one for each thread of the CPU */
    const uint64_t *joined; /* from images_join, or NULL where the units are the tiling's */
} histogram;

static size_t tally_words(const task *work, const binning *bins) {
    return work->pair_count * bins->slots * (size_t)(bins->moments + NOISE_FIELDS);
}

static engine_cost cost_on(const task *work, const hardware *machine,
                           const histogram_device *device, engine_cost tiling_cost) {
    bin_span spans[MOST_SPANS];
    histogram_tuning tuning = histogram_tune(work, NULL, device);
    find_spans(work, spans, &tuning.bins);
    const engine_cost to_q = transform_cost(work, machine, &tuning.bins);
    const double words =
        (double)work->pair_count * (double)tuning.bins.slots * (tuning.bins.moments + NOISE_FIELDS);
    const double sums = (double)work->pair_count * (double)work->q_count;
    return (engine_cost){
        .seconds = tiling_cost.seconds + tuning.seconds + to_q.seconds + 8e-9 * words + 4e-8 * sums,
        .bytes = tiling_cost.bytes + to_q.bytes + sizeof(wide) * words,
        /* A launch has sums of its own beside the tally. */
        .device_bytes = tiling_cost.device_bytes + 2 * sizeof(wide) * words,
    };
}

/* A tuning that has been chosen keeps its tiles. */
static tile_source tiles_to_use(const session *pass, tile_source wanted) {
    return pass->tuning->chosen ? histogram_tuning_load(pass->tuning).tiles : wanted;
}

static debye_status start(session *pass, const histogram_device *device, const tiler *tiles,
                          debye_error *error) {
    const task *work = pass->work;
    histogram *self = pass->state = POOL_ARRAY(&pass->memory, histogram, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->tiles = *tiles;
    self->tuning = histogram_tuning_load(pass->tuning);
    if (!pass->tuning->chosen || !histogram_tuning_serves(work, &self->tuning)) {
        self->tuning = histogram_tune(work, &self->tiles, device);
        self->tuning.tiles = tiles->source;
        self->tuning.joins_images = device->joins_images;
        histogram_tuning_store(&self->tuning, pass->tuning);
    }
    TRY(tiler_refine(pass, self->tuning.tile_radius, &self->tiles, error));
    const double longest =
        longest_strip(work, self->tiles.first_tile[work->set_count], self->tuning.least_units);
    const uint32_t strip = (uint32_t)lesser(self->tuning.strip, longest);
    TRY(tiler_number(pass, strip, &self->tiles, error));
    pass->units = self->tiles.tiled.units;
    if (self->tuning.joins_images && self->tiles.tiled.listed) {
        self->joined = images_join(&self->tiles.tiled, strip, &pass->memory, &pass->units);
        if (!self->joined)
            return OUT_OF_MEMORY(error);
    }
    self->bins = self->tuning.bins;
    self->bins.is_of_shells = work->shells.count > 0;
    find_spans(work, self->spans, &self->bins);
    return session_make_tally(pass, tally_words(work, &self->bins), error);
}

static debye_status distribute(session *pass, pool *memory, sum_distances *distances,
                               debye_error *error) {
    const histogram *self = pass->state;
    TRY(distances_of_tally(pass, &self->bins, memory, distances, error));
    histogram_errors(pass, &self->tiles, &self->tuning, &self->bins, distances);
    return DEBYE_OK;
}

/* The tuning must not depend on the number of threads, so it is made with the times of one. */
static histogram_device cpu_device(const hardware *machine, double threads) {
    const double count = machine->kernels->count_seconds / threads;
    const double measure = machine->kernels->measure_seconds / threads;
    return (histogram_device){
        .kernels = {{{.order = 1}, count, 0.6 * count},
                    {{.order = 1, .weighted = true}, 1.4 * count, count},
                    {{.order = 2, .in_double = true}, 1.05 * measure, 3.5 * count}},
        .fine_words = CPU_FINE_BINS,
        /* Wider fine bins leave fewer in use, and more of those in the cache. */
        .window_radii = INFINITY,
        .moment_bytes = CPU_MOMENT_BYTES,
        .moment_step = 4,
        /* Below this, counting gains little, and its noise would spoil finite differences. */
        .least_counted_target = 2e-7,
        .joins_images = true,
        /* Folding a window takes as long as counting three tiles. */
        .counted_units = 32,
        .unit_pairs = 2e5,
        .measure_seconds = measure,
        .moment_seconds = measure / 12,
        .shell_seconds = 0.6 * measure,
        .drop_seconds = 0.3 * measure,
        .counting_seconds = 3e-4,
        .reject_sides = 0.72,
        .field_seconds = 2e-9 / threads,
    };
}

static engine_cost cpu_cost(const task *work, const hardware *machine) {
    const double tiles = (double)work->entries / TILE_POINTS + work->set_count;
    const double busy = lesser(machine->threads, tiles * tiles / 2 + work->point_pairs / 1e6);
    const histogram_device device = cpu_device(machine, busy);
    engine_cost cost = cost_on(work, machine, &device, tiler_cost(work, machine));
    /* Only the part of its windows that a thread uses is ever given pages. */
    cost.bytes += busy * lesser(2.5 * CPU_MOMENT_BYTES, 3e5 + 500 * work->diameter * work->q_max);
    if (task_floor(work) < (double)work->entries)
        cost.bytes += busy * lesser(sizeof(fine_weight) * CPU_FINE_BINS, work->point_pairs);
    cost.device_bytes = 0;
    return cost;
}

static debye_status cpu_start(session *pass, debye_error *error) {
    const histogram_device device = cpu_device(pass->machine, 1);
    const tile_source source = tiles_to_use(pass, tiler_host_source(pass->work));
    tiler tiles;
    TRY(tiler_start_on_host(pass, source, &tiles, error));
    TRY(start(pass, &device, &tiles, error));
    histogram *self = pass->state;
    const size_t threads = fewer((size_t)pass->machine->threads, pass->units);
    self->rooms = windows_make(&pass->memory, &self->bins, threads);
    return self->rooms ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static void cpu_unit(session *pass, uint64_t unit, int thread) {
    histogram *self = pass->state;
    sweep_windows(pass, &self->tiles.tiled, &self->bins, self->joined ? self->joined[unit] : unit,
                  self->joined ? self->joined[unit + 1] : unit + 1, &self->rooms[thread]);
}

const engine histogram_cpu_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .features = FEATURES,
    .successor = &broadened_cpu_engine,
    .cost = cpu_cost,
    .start = cpu_start,
    .run_unit = cpu_unit,
    .distribute = distribute,
};

#ifdef DEBYE_CUDA

/* Times are in operations in float, as measured on an H100. */
static histogram_device gpu_device(const hardware *machine) {
    const gpu_description *gpu = &machine->gpu;
    const size_t bytes = gpu_window_bytes(gpu);
    const double operation = 1 / gpu_rate(gpu);
    const double in_double = gpu->double_cost * operation;
    histogram_device device = {
        .kernels = {{{.order = 1}, 18 * operation, 60 * operation},
                    {{.order = 1, .weighted = true}, 24 * operation, 80 * operation},
                    {{.order = 2}, 24 * operation, 100 * operation},
                    {{.order = 2, .weighted = true}, 36 * operation, 120 * operation},
                    {{.order = 2, .in_double = true},
                     15 * operation + 13 * in_double,
                     60 * operation + 30 * in_double}},
        .fine_words = (int)(bytes / sizeof(uint32_t)),
        .window_radii = 14,
        .moment_bytes = bytes,
        .moment_step = 2,
        .integers = true,
        .counts_own_tile = true,
        .counted_units = USUAL_UNITS,
        .measure_seconds = 20 * in_double,
        .moment_seconds = 14 * operation + 2 * in_double,
        .shell_seconds = 50 * operation + 0.5 * in_double,
        .reject_sides = 1.4,
        .window_seconds = 1e6 * operation,
        .field_seconds = 100 * operation + 4 * in_double,
    };
    for (int order = 3; order <= MOST_ORDER; order++)
        device.kernels[order + 2] = (count_kernel){{.order = order, .in_double = true},
                                                   (18 + 7 * order) * operation + 13 * in_double,
                                                   100 * order * in_double};
    return device;
}

/* The host takes over where the sorting would crowd the card, and to separate the signs. */
static tile_source tiles_for_gpu(const task *work, const hardware *machine) {
    const bool has_room = work->points->is_on_gpu ||
                          GPU_TILING_BYTES * (double)work->points->count < machine->gpu.memory / 2;
    const tile_source on_host = tiler_host_source(work);
    return on_host == HOST_TILES && has_room && tiler_suits_gpu(work) ? GPU_TILES : on_host;
}

static engine_cost gpu_cost(const task *work, const hardware *machine) {
    const histogram_device device = gpu_device(machine);
    const bool has_gpu_tiles = tiles_for_gpu(work, machine) == GPU_TILES;
    engine_cost tiling_cost = (has_gpu_tiles ? tiler_cost_on_gpu : tiler_cost)(work, machine);
    tiling_cost.device_bytes = greater(tiling_cost.device_bytes, tiling_cost.bytes);
    engine_cost cost = cost_on(work, machine, &device, tiling_cost);
    cost.seconds += has_gpu_tiles ? 6e-4 : 2e-3;
    if (work->points->is_on_gpu && !has_gpu_tiles)
        cost.device_bytes = INFINITY;
    return cost;
}

static debye_status gpu_begin(session *pass, debye_error *error) {
    const histogram_device device = gpu_device(pass->machine);
    const tile_source source = tiles_to_use(pass, tiles_for_gpu(pass->work, pass->machine));
    tiler tiles;
    TRY(gpu_open(pass->machine, &pass->gpu, error));
    TRY(source == GPU_TILES && tiler_suits_gpu(pass->work)
            ? tiler_start_on_gpu(pass, &tiles, error)
            : tiler_start_on_host(pass, source, &tiles, error));
    TRY(start(pass, &device, &tiles, error));
    const histogram *self = pass->state;
    return gpu_load(pass->gpu, &self->tiles.tiled, pass->total.count, error);
}

static debye_status gpu_run(session *pass, uint64_t *next, uint64_t end, double seconds,
                            debye_error *error) {
    const histogram *self = pass->state;
    return gpu_histogram(pass->gpu, &self->bins, next, end, seconds, error);
}

const engine histogram_gpu_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_GPU,
    .automatic = true,
    .features = FEATURES | FEATURE_POINTS_ON_GPU,
    .successor = &broadened_gpu_engine,
    .cost = gpu_cost,
    .start = gpu_begin,
    .run = gpu_run,
    .distribute = distribute,
};

#endif
