/* Makes a job with own variances into one with channels, and its result back into groups. */
#include "sum/variances.h"

/* Its job points into it, so it must not move. */
typedef struct {
    pool memory;
    sum_job job;
    sum_widths widths;
    bool *varies;    /* [group]; the others have all their weight in channel 0 */
    double *node;    /* [component]: the variance that the channel stands for */
    double *damping; /* [component][q]; 1 where the widths have it */
} channel_job;

static debye_status make_nodes(const sum_job *job, channel_job *self, debye_error *error) {
    const sum_variances *variances = job->variances;
    const size_t groups = (size_t)job->points.groups, channels = (size_t)variances->basis.count;
    self->varies = POOL_ARRAY(&self->memory, bool, groups);
    self->node = POOL_ARRAY(&self->memory, double, 2 * groups * channels);
    if (!self->varies || !self->node)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < job->points.count; i++)
        self->varies[point_group(&job->points, i)] |= variances->own[i] > 0;
    double *whole = self->node + groups * channels;
    for (size_t a = 0; a < groups * channels; a++) {
        if (self->varies[a / channels])
            self->node[a] = variances->scale * variances->basis.variance[a % channels];
        whole[a] = self->node[a] + (job->widths ? job->widths->variance[a / channels] : 0);
    }
    self->job = *job;
    self->job.points.channels = (int)channels;
    self->job.variances = NULL;
    self->job.factor = NULL;
    self->job.keeps_errors = self->job.intensity_only = false;
    if (job->widths) {
        self->widths = *job->widths;
        self->widths.variance = whole;
        self->job.widths = &self->widths;
    }
    return DEBYE_OK;
}

static debye_status make_weights(const sum_job *job, channel_job *self, debye_error *error) {
    const sum_points *points = &job->points;
    const size_t channels = (size_t)self->job.points.channels;
    double *weight = pool_take(&self->memory, points->count, channels * sizeof *weight);
    if (!weight)
        return OUT_OF_MEMORY(error);
    self->job.points.weight = weight;
    for (size_t i = 0; i < points->count; i++, weight += channels) {
        weight[0] = 1;
        if (self->varies[point_group(points, i)])
            variance_basis_weights(&job->variances->basis, job->variances->own[i], weight);
        for (size_t c = 0; c < channels; c++)
            weight[c] *= point_weight(points, i, 0);
    }
    return DEBYE_OK;
}

static debye_status make_factors(const sum_job *job, channel_job *self, debye_error *error) {
    const size_t channels = (size_t)self->job.points.channels, count = job->q_count;
    const size_t components = (size_t)job->points.groups * channels;
    sum_complex *factor = pool_take(&self->memory, components, count * sizeof *factor);
    self->damping = pool_take(&self->memory, components, count * sizeof(double));
    if (!factor || !self->damping)
        return OUT_OF_MEMORY(error);
    for (size_t a = 0, at = 0; a < components; a++) {
        for (size_t k = 0; k < count; k++, at++) {
            const sum_complex f = job->factor[a / channels * count + k];
            const double damping = job->widths ? 1 : exp(-self->node[a] * pow(job->q[k], 2) / 2);
            factor[at] = (sum_complex){f.re * damping, f.im * damping};
            self->damping[at] = damping;
        }
    }
    self->job.factor = factor;
    return DEBYE_OK;
}

static debye_status join_channels(const sum_job *job, const channel_job *self, sum_result *result,
                                  debye_error *error) {
    const size_t groups = (size_t)job->points.groups, count = job->q_count;
    const size_t channels = (size_t)self->job.points.channels;
    double *joined = pool_take(&result->memory, sum_pair_index(groups, 0), count * sizeof *joined);
    if (!joined)
        return OUT_OF_MEMORY(error);
    for (size_t a = 0; a < groups * channels; a++) {
        for (size_t b = 0; b < (a / channels + 1) * channels; b++) {
            const double *sums = &result->pairs[sum_pair_index(a, b) * count];
            double *to = &joined[sum_pair_index(a / channels, b / channels) * count];
            for (size_t k = 0; k < count; k++)
                to[k] += self->damping[a * count + k] * self->damping[b * count + k] * sums[k];
        }
    }
    result->pairs = joined;
    result->error_estimate += job->variances->error;
    return DEBYE_OK;
}

static sum_options options_for_channels(const sum_job *job, const sum_options *options) {
    const double channels = job->variances->basis.count, groups = job->points.groups;
    sum_options own = *options;
    own.tolerance -= job->variances->error;
    own.memory_taken +=
        sizeof(double) * (channels * (double)job->points.count +
                          groups * (3 * channels + (groups + 1) / 2) * (double)job->q_count);
    return own;
}

static debye_status make_plan(const sum_job *job, const sum_options *options, channel_job *self,
                              sum_plan *plan, debye_error *error) {
    if (!(job->variances->error <= options->tolerance / 2))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the atoms' many values of B cannot be interpolated within compute.tolerance; "
                    "raise the tolerance, or round them to a few values");
    const sum_options own = options_for_channels(job, options);
    const double allowed = options->memory > 0 ? options->memory : sum_memory_given();
    if (own.memory_taken > allowed)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "interpolating the atoms' B takes more than %.0fM of memory, and %.0fM is "
                    "allowed (compute.memory)",
                    own.memory_taken / 0x1p20, allowed / 0x1p20);
    TRY(make_nodes(job, self, error));
    TRY(make_weights(job, self, error));
    return plan_as_given(&self->job, &own, plan, error);
}

debye_status variances_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                                 debye_error *error) {
    channel_job self = {0};
    const debye_status status = make_plan(job, options, &self, plan, error);
    pool_release(&self.memory);
    return status;
}

static debye_status run(const sum_job *job, const sum_options *options, channel_job *self,
                        sum_plan *plan, sum_result *result, debye_error *error) {
    const sum_options own = options_for_channels(job, options);
    TRY(make_nodes(job, self, error));
    TRY(make_weights(job, self, error));
    TRY(make_factors(job, self, error));
    TRY(sum_run(&self->job, &own, plan, result, error));
    return join_channels(job, self, result, error);
}

debye_status variances_run(const sum_job *job, const sum_options *options, sum_plan *plan,
                           sum_result *result, debye_error *error) {
    channel_job self = {0};
    const debye_status status = run(job, options, &self, plan, result, error);
    pool_release(&self.memory);
    return status;
}

static debye_status recall(const sum_distances *distances, const sum_job *job,
                           const sum_options *options, channel_job *self, sum_result *result,
                           debye_error *error) {
    TRY(make_nodes(job, self, error));
    TRY(make_factors(job, self, error));
    TRY(sum_from_distances(distances, &self->job, options, result, error));
    return join_channels(job, self, result, error);
}

debye_status variances_from_distances(const sum_distances *distances, const sum_job *job,
                                      const sum_options *options, sum_result *result,
                                      debye_error *error) {
    channel_job self = {0};
    const debye_status status = recall(distances, job, options, &self, result, error);
    pool_release(&self.memory);
    return status;
}
