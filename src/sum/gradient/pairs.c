/* Makes a function for each pair of sets, and sums it over the pairs of tiles. A unit is a tile and
   a strip of tiles, and the tally has a word for each sum of each point of the tiles. */
#include "sum/gradient/pairs.h"

#include <string.h>

#include "sum/cpu/kernels.h"
#include "sum/real_product.h"
#include "sum/tiles/images.h"
#include "sum/widths.h"

/* The tally holds a term of the largest possible size as this, which leaves 74 bits below it and
   room for 2^50 of them. */
static const double tally_size = 0x1p12;
/* About how many units a small job is to have. */
static const double wanted_units = 256;

typedef struct {
    const gradient_task *asked;
    tiler tiles;
    const uint32_t *number;    /* in the job, of each point of the tiles */
    double *variance;          /* their own, or NULL */
    pair_function *functions;  /* of each pair of sets */
    int sums, sum[POINT_SUMS]; /* those that are wanted */
    double scale[TERM_KINDS];  /* of the tally */
} gradient_pass;

static term_table table_of(const gradient_task *asked, int a, int b, double phase) {
    const bool has_table = !asked->work.variances && !gradient_is_reference(asked->options);
    return table_lay_out(&asked->work, has_table ? task_pairs_between(&asked->work, a, b) : 0,
                         phase);
}

/* `own` is the least and the most own variance of each set. */
static series_range range_of(const gradient_task *asked, int a, int b, double (*own)[2],
                             const term_table *table) {
    const task *work = &asked->work;
    const double common = task_set_variance(work, a) + task_set_variance(work, b);
    series_range range = {
        greater(work->diameter, (double)table->end * table->width), common + own[a][0] + own[b][0],
        common + own[a][1] + own[b][1],
        gradient_is_reference(asked->options) ? 0 : task_pairs_between(&asked->work, a, b)};
    if (work->widths) {
        range.least_variance *= widths_share(work->widths, 0);
        range.most_variance = widths_variance(work->widths, range.most_variance, range.longest);
    }
    return range;
}

static void survey_variances(const task *work, double (*own)[2]) {
    for (int set = 0; work->variances && set < work->set_count; set++)
        own[set][0] = work->sets[set].count ? INFINITY : 0;
    for (size_t i = 0; work->variances && i < work->points->count; i++) {
        double *range = own[point_group(work->points, i)];
        range[0] = lesser(range[0], task_own_variance(work, i));
        range[1] = greater(range[1], task_own_variance(work, i));
    }
}

static debye_status check_memory(const gradient_pass *self, double phase, double (*own)[2],
                                 debye_error *error) {
    const gradient_task *asked = self->asked;
    const task *work = &asked->work;
    const sinc_series series = {asked->job->q_count, .q = asked->job->q};
    const double tiles = tiler_cost(work, &asked->machine).bytes;
    double numbers = (double)work->pair_count * (double)series.count;
    for (int a = 0; a < work->set_count && sizeof(double) * numbers < asked->machine.memory; a++) {
        for (int b = 0; b <= a; b++) {
            const term_table table = table_of(asked, a, b, phase);
            const series_range range = range_of(asked, a, b, own, &table);
            numbers += (double)(series_sample_count(&series, &range) +
                                table.end * CELL_COEFFICIENTS * TERM_KINDS);
        }
    }
    const double bytes = sizeof(double) * numbers +
                         sizeof(pair_function) * (double)work->pair_count +
                         tiles * (1.5 + (double)self->sums * sizeof(wide) / sizeof(tile_point));
    const double taken = asked->options->memory_taken;
    if (bytes > asked->machine.memory)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the gradient takes %.0fM of memory, and %.0fM is allowed (compute.memory); "
                    "allow more, or take fewer atoms or species%s",
                    (bytes + taken) / 0x1p20, (asked->machine.memory + taken) / 0x1p20,
                    work->periodic ? ", or a shorter cutoff" : "");
    return DEBYE_OK;
}

static debye_status make_function(session *pass, int a, int b, double phase, double (*own)[2],
                                  debye_error *error) {
    const gradient_pass *self = pass->state;
    const gradient_task *asked = self->asked;
    const sum_job *job = asked->job;
    double *amplitude = POOL_ARRAY(&pass->memory, double, job->q_count);
    if (!amplitude)
        return OUT_OF_MEMORY(error);
    const sum_complex *f = &job->factor[(size_t)a * job->q_count];
    const sum_complex *g = &job->factor[(size_t)b * job->q_count];
    for (size_t k = 0; k < job->q_count; k++)
        amplitude[k] = asked->slope[k] * real_product(f[k], g[k]);
    pair_function *function = &self->functions[sum_pair_index((size_t)a, (size_t)b)];
    *function = (pair_function){
        .series = {job->q_count, job->q, .amplitude = amplitude},
        .widths = job->widths,
        .window_cutoff = task_window_frequency(pass->work) > 0 ? job->periodic->cutoff : 0,
        .variance = task_set_variance(pass->work, a) + task_set_variance(pass->work, b),
        .table = table_of(asked, a, b, phase)};
    memcpy(function->wants, asked->wants, sizeof function->wants);
    const series_range range = range_of(asked, a, b, own, &function->table);
    TRY(series_sample(&function->series, &range, asked->options, &pass->memory, error));
    return table_fill(function, task_highest_q(pass->work), pass->machine->threads, &pass->memory,
                      error);
}

static debye_status make_functions(session *pass, double phase, debye_error *error) {
    gradient_pass *self = pass->state;
    const task *work = pass->work;
    const sum_options *options = self->asked->options;
    double(*own)[2] = pool_take(&pass->memory, (size_t)work->set_count, sizeof *own);
    if (!own)
        return OUT_OF_MEMORY(error);
    survey_variances(work, own);
    TRY(check_memory(self, phase, own, error));
    self->functions = POOL_ARRAY(&pass->memory, pair_function, work->pair_count);
    if (!self->functions)
        return OUT_OF_MEMORY(error);
    for (int a = 0; a < work->set_count; a++) {
        if (a > 0 && options->progress && !options->progress(0, options->progress_context))
            return FAIL(error, DEBYE_STOPPED, "stopped");
        for (int b = 0; b <= a; b++)
            TRY(make_function(pass, a, b, phase, own, error));
    }
    return DEBYE_OK;
}

/* A term is at most the sum of the amplitudes, and each derivative gains a frequency. */
static void choose_scales(gradient_pass *self) {
    const task *work = &self->asked->work;
    const double frequency = greater(task_highest_q(work), 1 / greater(work->diameter, 1e-3));
    double most = 1e-270;
    for (size_t pair = 0; pair < work->pair_count; pair++) {
        const sinc_series *series = &self->functions[pair].series;
        double size = 0;
        for (size_t k = 0; k < series->count; k++)
            size += fabs(series->amplitude[k]) *
                    exp(-series->least_variance * series->q[k] * series->q[k] / 2);
        most = greater(most, size);
    }
    self->scale[BY_WEIGHT] = tally_size / most;
    self->scale[BY_POSITION] = self->scale[BY_WEIGHT] / frequency;
    self->scale[BY_VARIANCE] = self->scale[BY_POSITION] / frequency;
}

static debye_status start(session *pass, double phase, debye_error *error) {
    gradient_pass *self = pass->state;
    const task *work = pass->work;
    for (int sum = 0; sum < POINT_SUMS; sum++)
        if (self->asked->wants[kind_of_sum(sum)])
            self->sum[self->sums++] = sum;
    TRY(make_functions(pass, phase, error));
    choose_scales(self);
    TRY(tiler_start_numbered(pass, TILE_POINTS, &self->tiles, &self->number, error));
    const size_t count = self->tiles.tiled.point_count;
    self->variance = work->variances ? POOL_ARRAY(&pass->memory, double, count) : NULL;
    if (work->variances && !self->variance)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < count; n++) {
        self->tiles.points[n].weight = point_weight(&self->asked->job->points, self->number[n], 0);
        if (self->variance)
            self->variance[n] = task_own_variance(work, self->number[n]);
    }
    /* Without a table a pair takes so long that a unit must be short, to be stopped in time. */
    const double tiles = self->tiles.first_tile[work->set_count];
    const double meets = isfinite(work->cutoff) ? 2 * images_expected(work).columns : tiles;
    const double longest = gradient_is_reference(self->asked->options) ? 1
                           : work->variances                           ? 16
                                                                       : STRIP_TILES;
    TRY(tiler_number(pass, (uint32_t)lesser(longest, tiles * meets / wanted_units + 1),
                     &self->tiles, error));
    pass->units = self->tiles.tiled.units;
    return session_make_tally(pass, count * (size_t)self->sums, error);
}

/* With the lanes that fill the last vector. */
static void clear_sums(const gradient_pass *self, const tile *of, tile_sums *sums) {
    for (int n = 0; n < self->sums; n++)
        memset(sums->of[self->sum[n]], 0, 8 * divide_up((size_t)of->count, 8) * sizeof(double));
}

static void add_to_tally(session *pass, const tile *of, const tile_sums *sums) {
    const gradient_pass *self = pass->state;
    const size_t width = (size_t)self->sums;
    double words[POINT_SUMS * TILE_POINTS];
    for (size_t n = 0; n < width; n++)
        for (size_t i = 0; i < (size_t)of->count; i++)
            words[i * width + n] =
                self->scale[kind_of_sum(self->sum[n])] * sums->of[self->sum[n]][i];
    session_add(pass, of->first * width, words, (size_t)of->count * width);
}

static void run_unit(session *pass, uint64_t unit, int thread) {
    (void)thread;
    const gradient_pass *self = pass->state;
    const tiling *tiled = &self->tiles.tiled;
    const tile_strip strip = tiled->listed ? listed_strip(tiled, unit) : tiling_strip(tiled, unit);
    tile_sums row_sums, column_sums;
    clear_sums(self, &tiled->tiles[strip.row], &row_sums);
    for (uint32_t k = 0; k < strip.count; k++) {
        tile_pair tiles;
        if (!strip_pair(tiled, &strip, k, &tiles))
            continue;
        clear_sums(self, tiles.column, &column_sums);
        pass->machine->kernels->add_gradient(&tiles, &self->functions[strip.block->pair],
                                             self->variance, &row_sums, &column_sums);
        add_to_tally(pass, tiles.column, &column_sums);
    }
    add_to_tally(pass, &tiled->tiles[strip.row], &row_sums);
}

/* Each pair is in L twice, and a point's own weight multiplies all but its own derivative. */
static void add_sum(const gradient_pass *self, size_t point, int sum, double value,
                    double *const *found) {
    const term_kind kind = kind_of_sum(sum);
    if (found[kind])
        found[kind][kind == BY_POSITION ? 3 * point + (size_t)sum : point] +=
            2 * value * (kind == BY_WEIGHT ? 1 : point_weight(&self->asked->job->points, point, 0));
}

static void take_off_excluded(const gradient_pass *self, size_t i, size_t j, double *const *found) {
    const task *work = &self->asked->work;
    const sum_points *points = &self->asked->job->points;
    double offset[3];
    for (size_t k = 0; k < 3; k++)
        offset[k] = points->xyz[3 * i + k] - points->xyz[3 * j + k];
    if (work->periodic)
        period_nearest(&work->cell, offset);
    if (length_of(offset) >= work->cutoff)
        return;
    const size_t pair =
        sum_pair_index((size_t)point_group(points, i), (size_t)point_group(points, j));
    pair_list one;
    one.count = 1;
    one.r[0] = length_of(offset);
    one.own[0] = task_own_variance(work, i) + task_own_variance(work, j);
    pair_function_at(&self->functions[pair], &one);
    for (const int *sum = self->sum; sum < self->sum + self->sums; sum++) {
        const bool is_force = *sum < SUM_WEIGHT;
        const double term = one.term[kind_of_sum(*sum)][0] * (is_force ? offset[*sum] : 1);
        add_sum(self, i, *sum, -term * point_weight(points, j, 0), found);
        add_sum(self, j, *sum, (is_force ? term : -term) * point_weight(points, i, 0), found);
    }
}

/* As if the errors of all the pairs of a point had one direction. The last 2 allows for points
   that have more pairs than the mean. */
static void estimate_errors(const gradient_pass *self, double *errors) {
    const task *work = &self->asked->work;
    double heaviest = 0;
    for (size_t i = 0; i < work->entries; i++)
        heaviest = greater(heaviest, fabs(point_weight(&self->asked->job->points, i, 0)));
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        double sum = 0;
        for (int a = 0; a < work->set_count; a++)
            for (int b = 0; b <= a; b++)
                sum += self->functions[sum_pair_index((size_t)a, (size_t)b)].table.error[kind] *
                       term_sizes(work, &self->tiles.entries, a, b, task_highest_q(work));
        errors[kind] = 4 * sum * heaviest * (kind == BY_WEIGHT ? 1 : heaviest) /
                       sqrt((double)work->entries) * 2;
    }
}

static debye_status sum_pairs(session *pass, double phase, double *const *found, double *errors,
                              debye_error *error) {
    static const engine method = {.name = "gradient", .run_unit = run_unit};
    const gradient_pass *self = pass->state;
    const sum_points *points = pass->work->points;
    TRY(start(pass, phase, error));
    uint64_t next = 0;
    TRY(session_run(pass, &method, self->asked->options, &next, pass->units, error));
    for (term_kind kind = 0; kind < TERM_KINDS; kind++)
        if (found[kind])
            memset(found[kind], 0, points->count * (kind == BY_POSITION ? 3 : 1) * sizeof(double));
    const wide *word = pass->total.word;
    for (size_t n = 0; n < self->tiles.tiled.point_count; n++)
        for (const int *sum = self->sum; sum < self->sum + self->sums; sum++)
            add_sum(self, self->number[n], *sum,
                    wide_value(*word++) / self->scale[kind_of_sum(*sum)], found);
    for (size_t n = 0; n < points->excluded_count; n++)
        take_off_excluded(self, points->excluded[2 * n], points->excluded[2 * n + 1], found);
    estimate_errors(self, errors);
    return DEBYE_OK;
}

debye_status gradient_of_pairs(const gradient_task *asked, double phase, double *const *found,
                               double *errors, debye_error *error) {
    gradient_pass self = {.asked = asked};
    session pass;
    session_open(&pass, &asked->work, &asked->machine, &(sum_tuning){0});
    pass.state = &self;
    const debye_status status = sum_pairs(&pass, phase, found, errors, error);
    session_close(&pass);
    return status;
}
