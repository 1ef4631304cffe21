/* Makes a result from an engine's sums: puts back the weights and the order of the axis, and takes
   off what is no pair. */
#include "sum/combine.h"

#include <string.h>

#include "sum/non_pairs.h"
#include "sum/weigh.h"
#include "sum/widths.h"

typedef struct {
    const sum_job *job;
    const task *work;
    const engine_sums *sums;
    const sum_result *result;
    double r;     /* of the last term taken off */
    double *term; /* [q]: that term, but for its weight and widths */
} combining;

static double *row(const combining *self, int a, int b) {
    return &self->result->pairs[sum_pair_index((size_t)a, (size_t)b) * job_columns(self->job)];
}

static void place_sums(const combining *self) {
    const task *work = self->work;
    const double *value = self->sums->value;
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++, value += task_columns(work)) {
            const point_set *left = &work->sets[a];
            const double at_zero = a == b ? (left->sum * left->sum - left->squares) / 2
                                          : left->sum * work->sets[b].sum;
            const double scale = task_scale(work, a, b);
            double *sums = row(self, a, b);
            for (size_t k = 0; k < job_columns(self->job); k++)
                sums[k] = scale * (work->shells.count ? value[k] : at_zero);
            for (size_t k = 0; k < work->q_count; k++)
                sums[work->place[k]] = scale * value[k];
        }
    }
}

static void take_off_shell(int a, int b, double r, double weight, void *context) {
    const combining *self = context;
    const sum_shells *shells = &self->work->shells;
    const double shell = floor(r / shells->step - shells_origin(shells) + 0.5);
    if (shell >= 0 && shell < (double)shells->count)
        row(self, a, b)[(size_t)shell] -= weight;
}

static void take_off_term(int a, int b, double r, double weight, void *context) {
    combining *self = context;
    const sum_job *job = self->job;
    const double *q = job->q;
    if (r != self->r) {
        const double window =
            job->periodic ? window_at(job->periodic->window, r / job->periodic->cutoff) : 1;
        for (size_t k = 0; k < job->q_count; k++)
            self->term[k] = window * (q[k] * r > 0 ? sin(q[k] * r) / (q[k] * r) : 1);
        self->r = r;
    }
    const sum_widths *widths = job->widths;
    const double variance =
        widths ? widths_variance(widths, widths->variance[a] + widths->variance[b], r) : 0;
    double *sums = row(self, a, b);
    for (size_t k = 0; k < job->q_count; k++)
        sums[k] -= weight * self->term[k] * (widths ? exp(-variance * q[k] * q[k] / 2) : 1);
}

static void errors_of(int a, int b, double *bound, double *deviation, const void *context) {
    const combining *self = context;
    const task *work = self->work;
    const size_t first = sum_pair_index((size_t)a, (size_t)b) * work->q_count;
    const double scale = fabs(task_scale(work, a, b));
    const double *bounds = &self->sums->bound[first], *variances = &self->sums->variance[first];
    /* The compiler makes a loop with vectors for the axis that is as given. */
    const size_t *place = work->is_axis_as_given ? NULL : work->place;
    for (size_t k = 0; k < work->q_count; k++) {
        bound[place ? place[k] : k] = scale * bounds[k];
        deviation[place ? place[k] : k] = scale * sqrt(variances[k]);
    }
}

static double *kept_errors(const combining *self, int a, int b) {
    return &self->result->errors[2 * sum_pair_index((size_t)a, (size_t)b) * self->job->q_count];
}

static debye_status keep_errors(const combining *self, sum_result *result, debye_error *error) {
    const size_t count = self->job->q_count;
    if (!result->errors)
        result->errors = POOL_ARRAY(&result->memory, double, 2 * self->work->pair_count * count);
    if (!result->errors)
        return OUT_OF_MEMORY(error);
    for (int a = 0; a < self->work->set_count; a++)
        for (int b = 0; b <= a; b++)
            errors_of(a, b, kept_errors(self, a, b), kept_errors(self, a, b) + count, self);
    return DEBYE_OK;
}

static void recall_errors(int a, int b, double *bound, double *deviation, const void *context) {
    const combining *self = context;
    const size_t count = self->job->q_count;
    memcpy(bound, kept_errors(self, a, b), count * sizeof *bound);
    memcpy(deviation, kept_errors(self, a, b) + count, count * sizeof *deviation);
}

debye_status sum_reweigh(const sum_job *job, sum_result *result, debye_error *error) {
    result->intensity = POOL_ARRAY(&result->memory, double, job->q_count);
    if (!result->intensity)
        return OUT_OF_MEMORY(error);
    return weigh(job, job->points.groups * job->points.channels, recall_errors,
                 &(combining){.job = job, .result = result}, result, error);
}

debye_status combine(const sum_job *job, const task *work, const engine_sums *sums,
                     sum_result *result, debye_error *error) {
    /* The intensity is not there yet, and lends its room. */
    combining self = {job, work, sums, result, -1, result->intensity};
    place_sums(&self);
    TRY(non_pairs_visit(work, work->shells.count ? take_off_shell : take_off_term, &self, error));
    if (job->keeps_errors)
        TRY(keep_errors(&self, result, error));
    return work->shells.count ? DEBYE_OK
                              : weigh(job, work->set_count, errors_of, &self, result, error);
}
