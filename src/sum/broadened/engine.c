/* Engine `histogram` for points with their own variances: see levels.h. A unit is a tile and a
   strip of tiles. The kernels are cpu/broaden.c and cu/broaden.cu. */
#include "gpu.h"
#include "sum/broadened/sums.h"
#include "sum/cpu/kernels.h"
#include "sum/own_terms.h"
#include "sum/tiles/images.h"

enum { FEATURES = FEATURE_PERIODIC | FEATURE_SHARP_CUTOFF | FEATURE_WIDTHS | FEATURE_VARIANCES };
/* Cells are counted in 32 bits. */
static const double most_cells = 0x1p27;

typedef struct {
    tiler tiles;
    double *variance; /* of each point of the tiles */
    size_t grade;
    level_grid grid;
    int bits; /* on the GPU, of its integers */
    double nearest_in_float;
    double **rooms; /* on the CPU, [thread][cell][CELL_MOMENTS] */
} broadened;

static size_t words_of_a_pair(const level_grid *grid) {
    return CELL_MOMENTS * (size_t)grid->first_cell[grid->count];
}

/* But for the pairs. Writes the number of cells. */
static engine_cost cost_around(const task *work, const hardware *machine, double *cells) {
    const variance_range range = variance_range_of(work);
    const level_grid grid = grid_of_grade(work, range, grid_choose_grade(work, NULL, range));
    *cells = grid_count_cells(work, range, &grid, NULL);
    const engine_cost tiling_cost = tiler_cost(work, machine);
    const engine_cost to_q = grid_transform_cost(work, machine, &grid, *cells);
    const double terms = (double)work->points->excluded_count * (double)work->q_count;
    /* The points' variances and numbers take under half as much as their tiles. */
    const double held =
        1.5 * tiling_cost.bytes + sizeof(wide) * CELL_MOMENTS * *cells * (double)work->pair_count;
    return (engine_cost){
        .seconds = tiling_cost.seconds + to_q.seconds + 1e-8 * terms / machine->threads,
        .bytes = *cells < most_cells ? held + to_q.bytes : greater(held, 2 * machine->memory),
        .device_bytes = held};
}

/* `wanted` is about how many units a small job is to have. */
static debye_status start(session *pass, double wanted, debye_error *error) {
    const task *work = pass->work;
    broadened *self = pass->state = POOL_ARRAY(&pass->memory, broadened, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    const uint32_t *point = NULL;
    TRY(tiler_start_numbered(pass, TILE_POINTS, &self->tiles, &point, error));
    const variance_range range = variance_range_of(work);
    if (!pass->tuning->chosen || !grid_has_grade(pass->tuning->value[0]))
        *pass->tuning =
            (sum_tuning){true, {(double)grid_choose_grade(work, &self->tiles.entries, range)}};
    self->grade = (size_t)pass->tuning->value[0];
    self->grid = grid_of_grade(work, range, self->grade);
    if (!(grid_count_cells(work, range, &self->grid, NULL) < most_cells))
        return OUT_OF_MEMORY(error);
    uint32_t *first_cell = POOL_ARRAY(&pass->memory, uint32_t, self->grid.count + 1);
    self->variance = POOL_ARRAY(&pass->memory, double, self->tiles.tiled.point_count);
    if (!first_cell || !self->variance)
        return OUT_OF_MEMORY(error);
    (void)grid_count_cells(work, range, &self->grid, first_cell);
    self->grid.first_cell = first_cell;
    for (size_t n = 0; n < self->tiles.tiled.point_count; n++)
        self->variance[n] = task_variance(work, point[n]);

    const double rows = self->tiles.first_tile[work->set_count];
    const double columns = isfinite(work->cutoff) ? 2 * images_expected(work).columns : rows;
    TRY(tiler_number(pass, (uint32_t)lesser(STRIP_TILES, rows * columns / wanted + 1), &self->tiles,
                     error));
    pass->units = self->tiles.tiled.units;
    return session_make_tally(pass, work->pair_count * words_of_a_pair(&self->grid), error);
}

static debye_status finish(session *pass, const engine_sums *sums, debye_error *error) {
    const broadened *self = pass->state;
    TRY(grid_transform(pass, &self->tiles.entries, &self->grid, self->grade, sums, error));
    return own_terms_take_off(pass, sums->value, error);
}

static engine_cost cpu_cost(const task *work, const hardware *machine) {
    double cells = 0;
    engine_cost cost = cost_around(work, machine, &cells);
    const double tiles = (double)work->entries / TILE_POINTS + work->set_count;
    const double busy = lesser(machine->threads, tiles * tiles / 2 + work->point_pairs / 1e6);
    const double each = machine->kernels->broaden_seconds * (work->periodic ? 1.8 : 1);
    cost.seconds += each * work->point_pairs / busy;
    cost.bytes += ceil(busy) * sizeof(double) * CELL_MOMENTS * cells;
    cost.device_bytes = 0;
    return cost;
}

static debye_status cpu_start(session *pass, debye_error *error) {
    enum { LINE = 64 };
    TRY(start(pass, 256, error));
    broadened *self = pass->state;
    const size_t threads = fewer((size_t)pass->machine->threads, pass->units);
    self->rooms = POOL_ARRAY(&pass->memory, double *, threads);
    for (size_t n = 0; self->rooms && n < threads; n++) {
        double *room = POOL_ARRAY(&pass->memory, double, words_of_a_pair(&self->grid) + LINE);
        if (!room)
            return OUT_OF_MEMORY(error);
        self->rooms[n] = room + -(uintptr_t)room % LINE / sizeof(double);
    }
    return self->rooms ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static bool is_empty(const double *cell) {
    bool any = false;
    for (int n = 0; n < CELL_MOMENTS; n++)
        any |= cell[n] != 0;
    return !any;
}

/* Moves the cells between two distances from a thread's room to the tally. */
static void empty_room(session *pass, uint32_t pair, double least, double most, double *room) {
    const level_grid *grid = &((const broadened *)pass->state)->grid;
    for (uint32_t level = 0; level < grid->count; level++) {
        const size_t end = level_cell(grid, level, most, 2);
        for (size_t cell = level_cell(grid, level, least, -1); cell < end; cell++) {
            const size_t first = CELL_MOMENTS * cell;
            while (cell < end && !is_empty(&room[CELL_MOMENTS * cell]))
                cell++;
            const size_t count = CELL_MOMENTS * cell - first;
            session_add(pass, pair * words_of_a_pair(grid) + first, &room[first], count);
            memset(&room[first], 0, count * sizeof *room);
        }
    }
}

static void cpu_unit(session *pass, uint64_t unit, int thread) {
    const broadened *self = pass->state;
    const tiling *tiled = &self->tiles.tiled;
    const tile_strip strip = tiled->listed ? listed_strip(tiled, unit) : tiling_strip(tiled, unit);
    double least = INFINITY, most = 0;
    for (uint32_t k = 0; k < strip.count; k++) {
        tile_pair tiles;
        if (!strip_pair(tiled, &strip, k, &tiles))
            continue;
        const tile_reach reach = tiles_reach(tiles.row, tiles.column, tiles.shift);
        pass->machine->kernels->broaden_pairs(&tiles, self->variance, &self->grid,
                                              self->rooms[thread]);
        least = lesser(least, reach.least);
        most = greater(most, reach.most);
    }
    empty_room(pass, strip.block->pair, least, most, self->rooms[thread]);
}

const engine broadened_cpu_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .features = FEATURES | FEATURE_STRAIN,
    .needs = FEATURE_VARIANCES,
    .cost = cpu_cost,
    .start = cpu_start,
    .run_unit = cpu_unit,
    .finish = finish,
};

#ifdef DEBYE_CUDA

/* A moment is at most twice the finest level's scale, and must stay below 2^50. */
static double most_bits(const level_grid *grid) {
    return lesser(62, 48 - ceil(log2(level_scale(grid, 0))));
}

/* The fewest at which the noise of rounding stays within its share of the target. */
static double bits_needed(const task *work, const level_grid *grid) {
    static const double share_of_target = 0.3;
    double variance = grid_rounding_variance(work, grid, work->q_max);
    for (size_t k = 0; k < work->q_count; k += k / 8 + 1)
        variance = greater(variance, grid_rounding_variance(work, grid, work->q[k]));
    const double noise = 2 * ESTIMATE_SIGMAS * sqrt(work->point_pairs * variance);
    return greater(ceil(log2(noise / (share_of_target * work->target * task_floor(work)))), 0);
}

/* Of a term in float, with the roundings that the pairs of one point in a tile share. */
static const double float_noise = 0x1p-20, least_float_target = 3e-5;

/* Of a sum over so many pairs. The positive window leaves 0.03 of the squares of the terms. */
static double float_variance(const task *work, double pairs) {
    return (task_window_frequency(work) > 0 ? 0.03 : 1) * float_noise * float_noise * pairs;
}

/* The even density is taken off exactly, so any bias of the terms in float is left. The positive
   window leaves under 0.15 of their sizes. */
static double float_bias(const task *work, int a, int b, double q) {
    const double share = task_window_frequency(work) > 0 ? 0.15 : 1;
    return work->periodic ? 3e-10 * share * term_sizes(work, NULL, a, b, q) : 0;
}

/* A pair in float is out of bin 0, and its moments fit in 21 bits. */
static double nearest_in_float(const task *work, const level_grid *grid, double bits) {
    const double nearest = greater(1 / level_scale(grid, grid->count - 1), exp2(bits - 21));
    double error = 2 * ESTIMATE_SIGMAS * sqrt(float_variance(work, work->point_pairs));
    for (int a = 0; work->periodic && a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            error += 2 * float_bias(work, a, b, work->q[0]);
    const bool serves = !work->retried && work->target >= least_float_target &&
                        error < 0.6 * work->target * task_floor(work) &&
                        8 * nearest < work->diameter &&
                        work->diameter * level_scale(grid, 0) < 0x1p17;
    return serves ? nearest : INFINITY;
}

static engine_cost gpu_cost(const task *work, const hardware *machine) {
    const variance_range range = variance_range_of(work);
    const level_grid grid = grid_of_grade(work, range, grid_choose_grade(work, NULL, range));
    const double bits = bits_needed(work, &grid), room = (double)gpu_broadened_cells(&machine->gpu);
    double cells = 0;
    engine_cost cost = cost_around(work, machine, &cells);
    /* Two tiles span this share of the cells, and are gone through once for each window. */
    const double tiles = (double)work->entries * work->within / (TILE_POINTS * work->set_count);
    const double passes = greater((double)gpu_broadened_rounds(&machine->gpu, grid.count),
                                  lesser(1, 2 / cbrt(tiles)) * cells / room);
    /* A carry is slow, and comes whenever the moments, of about 2^bits / r, add up to 2^32. */
    const double carries = lesser(CELL_MOMENTS, exp2(bits - 32) * 8 / work->diameter);
    const double in_double = isfinite(nearest_in_float(work, &grid, bits)) ? 5
                             : work->periodic                              ? 200
                                                                           : 115;
    const double operations =
        200 + 3000 * carries + greater(in_double * machine->gpu.double_cost, 150);
    /* A warp takes as long when only some of its pairs are within the cutoff. */
    const double met = work->periodic ? images_looked_at(work, images_expected(work), 0.9) : 1;
    cost.seconds += 2e-3 + work->point_pairs * met * passes * operations / gpu_rate(&machine->gpu);
    cost.device_bytes = bits <= most_bits(&grid) ? cost.device_bytes : INFINITY;
    return cost;
}

static debye_status gpu_begin(session *pass, debye_error *error) {
    TRY(start(pass, 4096, error));
    broadened *self = pass->state;
    self->bits =
        (int)greater(lesser(bits_needed(pass->work, &self->grid), most_bits(&self->grid)), 0);
    self->nearest_in_float = nearest_in_float(pass->work, &self->grid, self->bits);
    TRY(gpu_open(pass->machine, &pass->gpu, error));
    return gpu_load(pass->gpu, &self->tiles.tiled, pass->total.count, error);
}

static debye_status gpu_run(session *pass, uint64_t *next, uint64_t end, double seconds,
                            debye_error *error) {
    const broadened *self = pass->state;
    return gpu_broaden(pass->gpu, &self->grid, self->variance, self->bits, self->nearest_in_float,
                       next, end, seconds, error);
}

static debye_status gpu_finish(session *pass, const engine_sums *sums, debye_error *error) {
    const broadened *self = pass->state;
    const task *work = pass->work;
    TRY(finish(pass, sums, error));
    const bool in_float = isfinite(self->nearest_in_float);
    for (size_t k = 0; k < work->q_count; k++) {
        const double each =
            ldexp(grid_rounding_variance(work, &self->grid, work->q[k]), -2 * self->bits) +
            (in_float ? float_variance(work, 1) : 0);
        for (int a = 0; a < work->set_count; a++) {
            for (int b = 0; b <= a; b++) {
                const size_t at = sum_pair_index((size_t)a, (size_t)b) * work->q_count + k;
                sums->variance[at] += each * task_pairs_between(work, a, b);
                sums->bound[at] += in_float ? float_bias(work, a, b, work->q[k]) : 0;
            }
        }
    }
    return DEBYE_OK;
}

const engine broadened_gpu_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_GPU,
    .automatic = true,
    .features = FEATURES,
    .needs = FEATURE_VARIANCES,
    .cost = gpu_cost,
    .start = gpu_begin,
    .run = gpu_run,
    .finish = gpu_finish,
};

#endif
