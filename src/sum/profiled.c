/* Engine `direct` for points with profiles: each term is weighed by its two factors at once, so
   there is one sum however many groups there are. A unit is a pair of tiles and a run of the
   axis. */
#include "sum/cpu/kernels.h"
#include "sum/own_terms.h"
#include "sum/tiles/images.h"

/* What rounding leaves: of the sum of the terms' sizes, and of the sum. */
static const double error_of_terms = 4e-15, error_of_sum = 2e-14;
/* A column's profiles stay in the second-level cache over a run this long. */
enum { RUN = 256 };
/* Small jobs get small tiles, to have units for every thread. */
enum { SMALL_JOB = 2048, SMALL_TILE = 64 };

typedef struct {
    tiler tiles;
    const uint32_t *point; /* of the job, for each of the tiles */
    double *rate;          /* q / pi, padded as the profiles are */
} profiled;

static engine_cost cost(const task *work, const hardware *machine) {
    engine_cost found = tiler_cost(work, machine);
    const double each = (work->periodic ? 4e-8 : 4e-9) +
                        0.25 * machine->kernels->sine_seconds * (double)work->q_count;
    const double units = work->point_pairs / (SMALL_TILE * SMALL_TILE) + 1;
    found.seconds += work->point_pairs * each / lesser(machine->threads, units);
    found.bytes = 1.2 * found.bytes + sizeof(wide) * (double)work->q_count;
    /* Each unit is one pair of tiles. */
    if (work->periodic)
        found.bytes += sizeof(listed_unit) * images_expected(work).columns *
                       ((double)work->entries / TILE_POINTS + 1);
    return found;
}

static debye_status start(session *pass, debye_error *error) {
    const task *work = pass->work;
    profiled *self = pass->state = POOL_ARRAY(&pass->memory, profiled, 1);
    if (!self || !(self->rate = POOL_ARRAY(&pass->memory, double, work->profile_stride)))
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < work->q_count; k++)
        self->rate[k] = work->q[k] / M_PI;
    const bool small = !work->periodic && work->entries < SMALL_JOB;
    TRY(tiler_start_numbered(pass, small ? SMALL_TILE : TILE_POINTS, &self->tiles, &self->point,
                             error));
    TRY(tiler_number(pass, 1, &self->tiles, error));
    pass->tuning->chosen = true;
    pass->units = divide_up(work->q_count, RUN) * self->tiles.tiled.units;
    return session_make_tally(pass, work->q_count, error);
}

static void add_row(const session *pass, const tile_strip *strip, int i, size_t first_q,
                    double *sums) {
    const profiled *self = pass->state;
    const task *work = pass->work;
    const tiling *tiled = &self->tiles.tiled;
    const uint64_t own = tiled->tiles[strip->row].first + (uint64_t)i;
    const tile_point *p = &tiled->points[own];
    const tile *column = &tiled->tiles[strip_column(strip, 0)];
    const uint64_t end =
        is_own_tile(strip, strip_column(strip, 0)) ? own : column->first + (uint64_t)column->count;
    /* Keeps 1/r finite, and is too small to change a sinc. */
    const double least = 1e-10 / task_highest_q(work);

    double r[TILE_POINTS], amplitude[TILE_POINTS];
    const double *profile[TILE_POINTS];
    size_t count = 0;
    for (uint64_t j = column->first; j < end; j++) {
        const tile_point *s = &tiled->points[j];
        const double offset[3] = {s->x + strip->shift[0] - p->x, s->y + strip->shift[1] - p->y,
                                  s->z + strip->shift[2] - p->z};
        r[count] = greater(length_of(offset), least);
        if (r[count] >= work->cutoff)
            continue;
        const double window =
            work->periodic ? window_at(work->periodic->window, r[count] / work->periodic->cutoff)
                           : 1;
        amplitude[count] = window * p->weight * s->weight / r[count];
        profile[count++] = task_profile(work, self->point[j]) + first_q;
    }
    const profiled_terms terms = {r,
                                  amplitude,
                                  profile,
                                  count,
                                  task_profile(work, self->point[own]) + first_q,
                                  work->profile_stride};
    pass->machine->kernels->add_profiled(&terms, &self->rate[first_q],
                                         fewer(RUN, work->q_count - first_q), sums);
}

static void run_unit(session *pass, uint64_t unit, int thread) {
    (void)thread;
    const task *work = pass->work;
    const tiling *tiled = &((const profiled *)pass->state)->tiles.tiled;
    const size_t first_q = unit / tiled->units * RUN, count = fewer(RUN, work->q_count - first_q);
    const tile_strip strip = tiled->listed ? listed_strip(tiled, unit % tiled->units)
                                           : tiling_strip(tiled, unit % tiled->units);
    double sums[RUN] = {0};
    for (int i = 0; strip.count > 0 && i < tiled->tiles[strip.row].count; i++)
        add_row(pass, &strip, i, first_q, sums);
    for (size_t k = 0; k < count; k++)
        sums[k] /= work->q[first_q + k];
    session_add(pass, first_q, sums, count);
}

static debye_status finish(session *pass, const engine_sums *sums, debye_error *error) {
    const profiled *self = pass->state;
    const task *work = pass->work;
    for (size_t k = 0; k < work->q_count; k++) {
        /* Two profiles have a product of at most 2, and in the mean much less. */
        double size = 0;
        for (size_t i = 0; i < work->points->count; i++)
            size += fabs(task_profile(work, i)[k]) +
                    fabs(task_profile(work, i)[work->profile_stride + k]);
        const double share = pow(size / greater((double)work->entries, 1), 2);
        sums->value[k] = wide_value(pass->total.word[k]);
        sums->bound[k] =
            error_of_terms * share * term_sizes(work, &self->tiles.entries, 0, 0, work->q[k]) +
            error_of_sum * fabs(sums->value[k]);
        sums->variance[k] = share * rounding_variance(work, 0, 0);
    }
    return own_terms_take_off(pass, sums->value, error);
}

const engine profiled_engine = {
    .name = "direct",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .features = FEATURE_PERIODIC | FEATURE_SHARP_CUTOFF | FEATURE_PROFILES,
    .needs = FEATURE_PROFILES,
    .cost = cost,
    .start = start,
    .run_unit = run_unit,
    .finish = finish,
};
