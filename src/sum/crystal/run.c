/* Each pair is spread onto even nodes in r by a Gaussian of its own variance plus a common one,
   which is divided out after the sine transform. */
#include <string.h>

#include "base/error.h"
#include "sum/crystal/pairs.h"
#include "sum/lattice/lattice.h"
#include "sum/widths.h"

static const double most_pairs = 1e11;
/* Between two reports of progress. */
static const double pairs_of_a_round = 4e6;
/* The part of the tolerance that the errors of the terms may use, and the least that one has. */
static const double term_share = 0.1, least_error = 1e-16;
/* Terms are gathered from this many steps on, where 1 / r is smooth. */
static const double first_gathered = 64;

/* About how many there are to spread, with no symmetry. */
static double count_pairs(const sum_job *job, double reach) {
    const double count = (double)job->points.count;
    return job->periodic
               ? 2 * M_PI / 3 * pow(reach, 3) * count * count / period_of(job->periodic).volume
               : 4 * count * (double)sum_point_count(job);
}

/* With four nodes in the period 2 pi / q, the first alias is at 3 q, where the common Gaussian is
   smaller than at q by exp(-4 variance q^2). */
static debye_status lay_out(crystal_sum *self, double allowed, debye_error *error) {
    const sum_job *job = self->job;
    const sum_crystal *crystal = self->crystal;
    double q_max = 1, variance = 0;
    for (size_t k = 0; k < job->q_count; k++)
        q_max = greater(q_max, job->q[k]);
    for (const double *u = crystal->tensor; u < crystal->tensor + 6 * job->points.count; u += 6)
        for (int k = 0; k < 3; k++)
            variance = greater(variance, 2 * (u[k] + fabs(u[3]) + fabs(u[4]) + fabs(u[5])));
    self->step = M_PI / (2 * q_max);
    self->blur = -log(allowed) / (M_PI * M_PI);
    self->tail = sqrt(-2.25 * log(allowed));
    variance *= (1 + pow(job->widths->qbroad * self->reach, 2)) / pow(self->step, 2);
    variance += pow(job->widths->strain * self->reach / self->step, 2);
    const double margin = self->tail * sqrt(self->blur + variance) + 3;
    const double nodes = self->reach / self->step + 2 * margin + 2;
    double pairs = count_pairs(job, self->reach), share = job->periodic ? 0 : 1;
    for (size_t a = 0; a < crystal->orbit_count; a++)
        share += 1.0 / crystal->orbits[a].rotation_count / (double)job->points.count;
    pairs *= share;
    if (!(pairs < most_pairs && nodes * SLICES * (double)self->rows < MOST_CRYSTAL_NODES))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the crystal has %.2g different pairs within %.4g A, on %.2g nodes, which is "
                    "too many to sum one by one; reduce the size, periodic.cutoff, r.max or B",
                    pairs, self->reach, nodes);
    self->parts =
        SLICES * (size_t)(pairs / (double)crystal_centre_count(self) / pairs_of_a_round + 1);
    self->margin = (size_t)margin;
    self->nodes = (size_t)nodes;
    /* The widths have a kink at their onset, and the window may have one where its taper starts. */
    const double first = ceil(greater(first_gathered, 4 * widths_onset(job->widths) / self->step));
    const double last = floor((self->reach - 2 * crystal->taper) / self->step) - 1;
    self->first_bin = (size_t)first;
    self->bins = allowed > MOMENTS_ERROR ? (size_t)greater(last - first, 0) : 0;
    return DEBYE_OK;
}

/* Joins the slices into a series of sincs, and writes its sums[row][q]. */
static debye_status transform_rows(const crystal_sum *self, const sum_options *options,
                                   pool *scratch, double *sums, debye_error *error) {
    const size_t count = self->nodes - self->margin;
    double *r = POOL_ARRAY(scratch, double, count);
    double *amplitude = pool_take(scratch, self->rows, count * sizeof(double));
    if (!r || !amplitude)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < count; n++)
        r[n] = (double)n * self->step;
    for (size_t row = 0; row < SLICES * self->rows; row++) {
        const double *zero = &self->spread[row * self->nodes + self->margin];
        for (size_t n = 0; n < count; n++)
            amplitude[row % self->rows * count + n] +=
                r[n] * (zero[n] - (n <= self->margin ? *(zero - n) : 0));
    }
    return sum_series_at(&(sum_series){count, self->rows, r, amplitude}, self->job->q,
                         self->job->q_count, options, sums, error);
}

/* Takes any even density off the sums, and divides the common Gaussian out. */
static void finish_sums(const crystal_sum *self, double *damped, double *sums) {
    const sum_job *job = self->job;
    const sum_points *points = &job->points;
    const size_t groups = (size_t)points->groups;
    for (size_t k = 0; k < job->q_count; k++) {
        const double square = job->q[k] * job->q[k];
        memset(damped, 0, groups * sizeof *damped);
        for (size_t a = 0; a < self->crystal->orbit_count; a++) {
            const size_t i = self->crystal->orbits[a].first;
            const double *u = &self->crystal->tensor[6 * i];
            damped[points->group ? points->group[i] : 0] +=
                (double)self->crystal->orbits[a].count * (points->weight ? points->weight[i] : 1) *
                exp(-greater(u[0] + u[1] + u[2], 0) * square / 6);
        }
        const double gain = exp(self->blur * self->step * self->step * square / 2);
        const double even =
            stack_chance_far(job->stacking) * sums[(self->rows - 1) * job->q_count + k];
        for (size_t a = 0; a < groups; a++) {
            for (size_t b = 0; b <= a; b++) {
                double *sum = &sums[sum_pair_index(a, b) * job->q_count + k];
                *sum = gain * (*sum - damped[a] * damped[b] * even);
            }
        }
    }
}

static debye_status run(crystal_sum *self, const sum_options *options, pool *scratch,
                        sum_result *result, debye_error *error) {
    /* Errors are in step only at the alias of a Bragg peak, which is under this many self terms. */
    const double gain = 1e3 + 10 * self->reach;
    const double allowed = greater(term_share * options->tolerance / gain, least_error);
    TRY(lay_out(self, allowed, error));
    TRY(stack_chances_make(self->job->stacking, self->reach, scratch, &self->stack, error));
    self->spread = pool_take(scratch, SLICES * self->rows, self->nodes * sizeof(double));
    double *damped = POOL_ARRAY(scratch, double, (size_t)self->job->points.groups);
    result->pairs = pool_take(&result->memory, self->rows, self->job->q_count * sizeof(double));
    self->gathered = POOL_ARRAY(scratch, moments *, self->crystal->orbit_count);
    if (!self->spread || !self->gathered || !damped || !result->pairs)
        return OUT_OF_MEMORY(error);
    TRY(crystal_spread_pairs(self, options, scratch, error));
    TRY(transform_rows(self, options, scratch, result->pairs, error));
    finish_sums(self, damped, result->pairs);
    result->error_estimate = allowed * gain;
    result->passes = 1;
    return DEBYE_OK;
}

static double reach_of(const sum_job *job, const sum_crystal *crystal) {
    if (!job->periodic)
        return crystal->longest + 1;
    const double cutoff = job->periodic->cutoff;
    if (crystal->diameter > 0)
        return lesser(cutoff + crystal->taper, crystal->diameter);
    return job->periodic->window == SUM_WINDOW_NONE ? cutoff + crystal->taper : cutoff;
}

static debye_status run_parts(const sum_job *job, const sum_crystal *crystal,
                              const sum_options *options, sum_result *result, debye_error *error) {
    const size_t count = sum_pair_index((size_t)job->points.groups, 0) * job->q_count;
    *result = (sum_result){.passes = 1};
    result->pairs = POOL_ARRAY(&result->memory, double, count);
    debye_status status = result->pairs ? DEBYE_OK : OUT_OF_MEMORY(error);
    for (size_t n = 0; status == DEBYE_OK && n < job->lattice->part_count; n++) {
        const sum_job own = lattice_part(job, n);
        sum_result part;
        status = sum_crystal_run(&own, crystal, options, &part, error);
        for (size_t at = 0; status == DEBYE_OK && at < count; at++)
            result->pairs[at] += job->lattice->part_share[n] * part.pairs[at];
        result->seconds += part.seconds;
        result->error_estimate = greater(result->error_estimate, part.error_estimate);
        pool_release(&part.memory);
    }
    return status;
}

debye_status sum_crystal_run(const sum_job *job, const sum_crystal *crystal,
                             const sum_options *options, sum_result *result, debye_error *error) {
    if (!job->periodic && job->lattice->part_count)
        return run_parts(job, crystal, options, result, error);
    sum_periodic given = {0};
    if (job->periodic)
        given = *job->periodic;
    else
        memcpy(given.edge, job->lattice->edge, sizeof given.edge);
    crystal_sum self = {job, crystal, period_of(&given), reach_of(job, crystal),
                        .rows = sum_pair_index((size_t)job->points.groups, 0) + 1};
    pool scratch = {0};
    const double start = seconds_now();
    *result = (sum_result){0};
    const debye_status status = run(&self, options, &scratch, result, error);
    result->seconds = seconds_now() - start;
    pool_release(&scratch);
    return status;
}

debye_status sum_crystal_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                              debye_error *error) {
    static const double pair_seconds = 1e-7;
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    /* As for any method that has only a CPU engine, a GPU that was named must still be there. */
    if (options->device == SUM_DEVICE_GPU)
        TRY(hardware_find_gpu(options, &machine, error));
    const double pairs = count_pairs(job, job->periodic ? job->periodic->cutoff : 0);
    *plan = (sum_plan){.method = "crystal",
                       .device = SUM_DEVICE_CPU,
                       .device_name = "cpu",
                       .processor = "portable",
                       .threads = crystal_threads(&machine),
                       .bytes = options->memory_taken};
    plan->seconds = pair_seconds * pairs / plan->threads;
    return DEBYE_OK;
}
