/* Engine `direct`: every term of every pair. A unit is a pair of tiles and a run of the axis.
   This file plans the runs and states the error; the kernels are cpu/sines.c and cu/direct.cu. */
#include "gpu.h"
#include "sum/cpu/kernels.h"
#include "sum/tiles/tiler.h"

/* The errors of the kernels; docs/methods.md has the reasons and the measurements. */
typedef struct {
    double of_terms;  /* times the sum of the terms' sizes: what is left where terms cancel */
    double of_sum;    /* times the sum: rounding while a thread adds up like terms */
    double of_radius; /* times the radius of a tile: the noise in a distance */
} precision;
static const precision in_single = {3e-8, 1.6e-5, 0x1p-24};
static const precision in_double = {2e-15, 2e-14, 0};

/* From a q to the middle of its chunk, and back. */
enum { BORROWED_STEPS = 134 };
/* Small jobs get small tiles, to have units for every thread. */
enum { SMALL_JOB = 2048, SMALL_TILE = 64 };
/* Distances that the CPU gathers before it turns to their sines. */
enum { GATHERED = 2048 };

typedef struct {
    tiler tiles;
    double *radius; /* of each set's largest tile */
    axis_run *runs;
    size_t run_count;
} direct;

/* The one parameter: from this q on, the GPU works in float. */
static double *single_from(const session *pass) {
    return &pass->tuning->value[0];
}

static void error_of(const session *pass, const precision *kind, int a, int b, double q,
                     double *bound, double *variance) {
    const direct *self = pass->state;
    const task *work = pass->work;
    const entry_list *entries = &self->tiles.entries;
    /* On an even axis a sine is built from larger phases, and has their errors. */
    const double larger = q + (is_tiny(q, work->q_step) ? 0 : BORROWED_STEPS * work->q_step);
    const double radius = (self->radius[a] + self->radius[b]) / 2;
    const double noise = kind->of_radius * radius * larger / q;
    /* A point's rounding is shared by its pairs in one unit, and drawn anew for the next. That of q
       is shared by the whole unit, whose pairs are in step while q is small. */
    const double phase = q * radius / 2;
    const double alike =
        2 * TILE_POINTS + TILE_POINTS * TILE_POINTS / 12.0 / (1 + phase * phase * phase * phase);
    *bound = kind->of_terms * term_sizes(work, entries, a, b, larger) * larger / q;
    *variance = alike * noise * noise * term_slopes(work, entries, a, b, larger) +
                rounding_variance(work, a, b);
}

static bool single_will_do(const session *pass, double q) {
    const task *work = pass->work;
    double bounds = 0;
    double variances = 0;
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++) {
            double bound = 0;
            double variance = 0;
            error_of(pass, &in_single, a, b, q, &bound, &variance);
            bounds += bound;
            variances += variance;
        }
    }
    const double off = 2 * (bounds + ESTIMATE_SIGMAS * sqrt(variances));
    return off / task_floor(work) + in_single.of_sum <= work->target;
}

/* Terms cancel most at small q, so that end of the axis is done in double. */
static double choose_single_from(const session *pass) {
    const task *work = pass->work;
    size_t first = work->q_count;
    while (first > 0 && single_will_do(pass, work->q[first - 1]))
        first--;
    if (first > 0 && work->q_step > 0) {
        /* Let the last chunk in double be full, if that spares one in float. */
        const size_t full = divide_up(first, GPU_DOUBLE_CHUNK) * GPU_DOUBLE_CHUNK;
        const size_t spare = (work->q_count - first) % GPU_SINGLE_CHUNK;
        first += first + spare <= full ? spare : 0;
    }
    return first < work->q_count ? work->q[first] : INFINITY;
}

static size_t list_runs(const session *pass, axis_run *runs) {
    const task *work = pass->work;
    size_t split = 0;
    while (split < work->q_count && work->q[split] < *single_from(pass))
        split++;
    size_t count = 0;
    for (size_t k = 0; k < work->q_count; k += runs[count++].count) {
        runs[count] = axis_run_from(work, k, k < split ? split : work->q_count);
        runs[count].single = k >= split;
    }
    return count;
}

static debye_status start(session *pass, bool has_single, debye_error *error) {
    const task *work = pass->work;
    direct *self = pass->state = POOL_ARRAY(&pass->memory, direct, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->radius = POOL_ARRAY(&pass->memory, double, (size_t)work->set_count);
    self->runs = POOL_ARRAY(&pass->memory, axis_run, work->q_count / RUN_POINTS + 3);
    if (!self->radius || !self->runs)
        return OUT_OF_MEMORY(error);
    const bool small = !has_single && work->entries < SMALL_JOB;
    TRY(tiler_start(pass, small ? SMALL_TILE : TILE_POINTS, &self->tiles, error));
    TRY(tiler_number(pass, 1, &self->tiles, error));
    for (int set = 0; set < work->set_count; set++)
        for (uint32_t t = self->tiles.first_tile[set]; t < self->tiles.first_tile[set + 1]; t++)
            self->radius[set] = greater(self->radius[set], self->tiles.tiled.tiles[t].radius);

    if (!pass->tuning->chosen)
        *single_from(pass) = has_single ? choose_single_from(pass) : INFINITY;
    pass->tuning->chosen = true;
    self->run_count = list_runs(pass, self->runs);
    pass->units = self->run_count * self->tiles.tiled.units;
    return session_make_tally(pass, work->pair_count * work->q_count, error);
}

static debye_status finish(session *pass, const engine_sums *sums, debye_error *error) {
    (void)error;
    const task *work = pass->work;
    size_t at = 0;
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++) {
            for (size_t k = 0; k < work->q_count; k++, at++) {
                const precision *kind = work->q[k] < *single_from(pass) ? &in_double : &in_single;
                sums->value[at] = wide_value(pass->total.word[at]);
                error_of(pass, kind, a, b, work->q[k], &sums->bound[at], &sums->variance[at]);
                sums->bound[at] += kind->of_sum * fabs(sums->value[at]);
            }
        }
    }
    return DEBYE_OK;
}

static engine_cost cost_but_terms(const task *work, const hardware *machine) {
    engine_cost cost = tiler_cost(work, machine);
    const double words = (double)work->pair_count * (double)work->q_count;
    cost.seconds += 3e-8 * words;
    cost.bytes += sizeof(wide) * words;
    return cost;
}

static engine_cost cpu_cost(const task *work, const hardware *machine) {
    engine_cost cost = cost_but_terms(work, machine);
    const double units = pow(ceil((double)work->entries / SMALL_TILE), 2) / 2 + 1;
    cost.seconds += work->point_pairs * sines_seconds(machine->kernels, work, 1) /
                    lesser(machine->threads, units);
    return cost;
}

static debye_status cpu_start(session *pass, debye_error *error) {
    return start(pass, false, error);
}

static void cpu_unit(session *pass, uint64_t unit, int thread) {
    (void)thread;
    const direct *self = pass->state;
    const tiling *tiled = &self->tiles.tiled;
    const axis_run *run = &self->runs[unit / tiled->units];
    const tile_strip strip = tiling_strip(tiled, unit % tiled->units);
    if (strip.count == 0)
        return;
    const tile *row = &tiled->tiles[strip.row];
    const tile *column = &tiled->tiles[strip_column(&strip, 0)];
    /* Keeps 1/r finite, and is too small to change a sinc. */
    const double least = 1e-10 / pass->work->q_max;

    double r[GATHERED + TILE_POINTS];
    double amplitude[GATHERED + TILE_POINTS];
    double sums[RUN_POINTS] = {0};
    size_t count = 0;
    for (int i = 0; i < row->count; i++) {
        const tile_point *p = &tiled->points[row->first + (uint64_t)i];
        const tile_point *s = &tiled->points[column->first];
        for (int j = 0; j < (row == column ? i : column->count); j++, count++) {
            const double dx = p->x - s[j].x;
            const double dy = p->y - s[j].y;
            const double dz = p->z - s[j].z;
            r[count] = greater(sqrt(dx * dx + dy * dy + dz * dz), least);
            amplitude[count] = p->weight * s[j].weight / r[count];
        }
        if (count >= GATHERED || i + 1 == row->count) {
            pass->machine->kernels->add_sines(&(sine_terms){r, amplitude, count, 1, 0}, run, sums,
                                              0);
            count = 0;
        }
    }
    session_add(pass, strip.block->pair * pass->work->q_count + run->first, sums, run->count);
}

const engine direct_cpu_engine = {
    .name = "direct",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .cost = cpu_cost,
    .start = cpu_start,
    .run_unit = cpu_unit,
    .finish = finish,
};

#ifdef DEBYE_CUDA

static engine_cost gpu_cost(const task *work, const hardware *machine) {
    /* Operations in float that a term takes, on an uneven and an even axis. */
    const bool even = work->q_step > 0;
    const double single = even ? 2.8 : 10;
    const double twice = (even ? 4.2 : 30) * machine->gpu.double_cost;
    const double share = work->target < 2 * in_single.of_sum ? 1 : 0.08;
    const double terms = work->point_pairs * greater((double)work->q_count, even ? 65 : 32);
    engine_cost cost = cost_but_terms(work, machine);
    cost.seconds += 2e-3 + terms * (share * twice + (1 - share) * single) / gpu_rate(&machine->gpu);
    cost.device_bytes = cost.bytes + sizeof(double) * GPU_DIRECT_UNITS * RUN_POINTS;
    return cost;
}

static debye_status gpu_begin(session *pass, debye_error *error) {
    TRY(start(pass, true, error));
    const direct *self = pass->state;
    TRY(gpu_open(pass->machine, &pass->gpu, error));
    return gpu_load(pass->gpu, &self->tiles.tiled, pass->total.count, error);
}

static debye_status gpu_run(session *pass, uint64_t *next, uint64_t end, double seconds,
                            debye_error *error) {
    const direct *self = pass->state;
    const uint64_t tile_pairs = self->tiles.tiled.units;
    const double deadline = hardware_clock() + seconds;
    do {
        const axis_run *run = &self->runs[*next / tile_pairs];
        const uint64_t first = *next % tile_pairs;
        const size_t count =
            fewer(fewer(tile_pairs - first, end - *next), gpu_direct_batch(pass->gpu, run));
        TRY(gpu_direct(pass->gpu, run, pass->work->q_count, first, count, error));
        *next += count;
    } while (*next < end && hardware_clock() < deadline);
    return DEBYE_OK;
}

const engine direct_gpu_engine = {
    .name = "direct",
    .device = SUM_DEVICE_GPU,
    .automatic = true,
    .cost = gpu_cost,
    .start = gpu_begin,
    .run = gpu_run,
    .finish = finish,
};

#endif
