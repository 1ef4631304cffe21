/* Joins jobs into batches. Groups of different jobs that have the same factors become one group. */
#include "sum/batch/jobs.h"

#include <string.h>

#include "base/error.h"
#include "gpu.h"
#include "sum/batch/grid.h"
#include "sum/context.h"
#include "sum/task.h"

/* Every member pays for the pairs of all the groups, so jobs are joined only up to so many. */
enum { MOST_JOINED_GROUPS = 12, MOST_JOINED_POINTS = 1 << 21, MOST_POINTS = 1 << 30 };

typedef struct {
    int count;
    const sum_complex *factor[2 * BATCH_MOST_GROUPS];
} group_list;

bool batch_can_take(const sum_job *job) {
    const sum_points *points = &job->points;
    return points->count > 0 && points->count <= MOST_POINTS && job->q_count > 0 &&
           points->groups <= BATCH_MOST_GROUPS && points->channels == 1 &&
           !points->excluded_count && !job->lattice && !job->stacking && !job->shells.count &&
           (job->keeps_distances ? !job->periodic && !job->variances : !job->keeps_errors);
}

/* Boxes whose cells differ each have a launch of their own. */
double batch_member_seconds(const gpu_description *gpu, const sum_points *points,
                            const sum_periodic *periodic, bool has_cells, bool in_float) {
    const double each = has_cells  ? BATCH_CELL_SECONDS
                        : in_float ? BATCH_FLOAT_NODE_SECONDS
                                   : BATCH_NODE_SECONDS * gpu->double_cost / 2;
    return (periodic ? 4e-4 : 1e-5) + 2e-8 * (double)points->count +
           batch_pairs_met(points->count, periodic) * each * 3e13 / gpu_rate(gpu);
}

static bool are_equal(const double *first, const double *second, size_t count) {
    bool equal = true;
    for (size_t n = 0; first != second && equal && n < count; n++)
        equal = first[n] == second[n];
    return equal;
}

static bool are_alike(const sum_job *a, const sum_job *b) {
    const sum_periodic *p = a->periodic, *s = b->periodic;
    const sum_widths *v = a->widths, *w = b->widths;
    if (a->q_count != b->q_count || !p != !s || !v != !w ||
        a->keeps_distances != b->keeps_distances)
        return false;
    bool alike = !p || (p->cutoff == s->cutoff && p->window == s->window);
    for (int axis = 0; p && axis < 3; axis++)
        alike &= are_equal(p->edge[axis], s->edge[axis], 3);
    return alike && are_equal(a->q, b->q, a->q_count) &&
           (!v || (v->delta1 == w->delta1 && v->delta2 == w->delta2 && v->qbroad == w->qbroad &&
                   v->strain == w->strain));
}

/* Gives each group of the job its number in the list. Distances are kept by the job's own groups.
 */
static void list_groups(const sum_job *job, group_list *groups, uint16_t *numbers) {
    for (int a = 0; a < job->points.groups; a++) {
        const sum_complex *factor = &job->factor[(size_t)a * job->q_count];
        int found = job->keeps_distances ? a : 0;
        while (!job->keeps_distances && found < groups->count &&
               !are_equal(&groups->factor[found]->re, &factor->re, 2 * job->q_count))
            found++;
        if (found == groups->count)
            groups->factor[groups->count++] = factor;
        numbers[a] = (uint16_t)found;
    }
}

static debye_status take_points(const sum_job *const *jobs, size_t total, group_list *groups,
                                joined_jobs *self, debye_error *error) {
    double *xyz = POOL_ARRAY(&self->memory, double, 5 * total);
    uint16_t *group = POOL_ARRAY(&self->memory, uint16_t, total);
    size_t *sizes = POOL_ARRAY(&self->memory, size_t, self->count);
    if (!xyz || !group || !sizes)
        return OUT_OF_MEMORY(error);
    double *weight = xyz + 3 * total, *variance = weight + total;
    batch_pattern *pattern = &self->job.pattern;
    for (size_t member = 0, at = 0; member < self->count; member++) {
        const sum_job *job = jobs[self->chosen[member]];
        const sum_points *points = &job->points;
        const task work = {.points = points, .widths = job->widths, .variances = job->variances};
        uint16_t numbers[BATCH_MOST_GROUPS] = {0};
        list_groups(job, groups, numbers);
        sizes[member] = points->count;
        memcpy(&xyz[3 * at], points->xyz, 3 * points->count * sizeof *xyz);
        for (size_t i = 0; i < points->count; i++, at++) {
            group[at] = numbers[point_group(points, i)];
            weight[at] = point_weight(points, i, 0);
            variance[at] = task_variance(&work, i);
        }
        pattern->weight = points->weight ? weight : pattern->weight;
        if (!job->keeps_distances && (job->widths || job->variances))
            pattern->variance = variance;
    }
    self->job.arrays.xyz.at = xyz;
    pattern->members = (uint32_t)self->count;
    pattern->groups = groups->count;
    return batch_pattern_make(sizes, group, &self->memory, pattern, error);
}

/* Joins to the first job those that are like it and still waiting, which then no longer are. */
static debye_status join(const sum_job *const *jobs, size_t first, size_t count, bool *is_waiting,
                         joined_jobs *self, debye_error *error) {
    const sum_job *lead = jobs[first];
    size_t *chosen = POOL_ARRAY(&self->memory, size_t, count - first);
    if (!chosen)
        return OUT_OF_MEMORY(error);
    group_list groups = {0};
    size_t total = 0;
    for (size_t n = first; n < count && total < MOST_JOINED_POINTS; n++) {
        if (!is_waiting[n] || !are_alike(lead, jobs[n]))
            continue;
        const int before = groups.count;
        list_groups(jobs[n], &groups, (uint16_t[BATCH_MOST_GROUPS]){0});
        if (n > first && groups.count > before && groups.count > MOST_JOINED_GROUPS) {
            groups.count = before;
            continue;
        }
        is_waiting[n] = false;
        chosen[self->count++] = n;
        total += jobs[n]->points.count;
    }
    self->chosen = chosen;
    self->job = (batch_job){.copies = 1,
                            .is_on_host = true,
                            .xyz_scale = 1,
                            .variance_scale = 1,
                            .periodic = lead->periodic,
                            .widths = lead->keeps_distances ? NULL : lead->widths};
    TRY(take_points(jobs, total, &groups, self, error));
    const size_t row = lead->q_count;
    sum_complex *factor = pool_take(&self->memory, (size_t)groups.count, row * sizeof *factor);
    if (!factor)
        return OUT_OF_MEMORY(error);
    for (size_t a = 0; a < (size_t)groups.count; a++)
        memcpy(&factor[a * row], groups.factor[a], row * sizeof *factor);
    self->terms = (batch_terms){row, .q = lead->q};
    return batch_terms_make(&self->job, factor, NULL, &self->memory, &self->terms, error);
}

static debye_status step_through(sum_batch *batch, const sum_job *const *jobs, size_t count,
                                 bool *is_waiting, batch_step step, void *context, bool *is_done,
                                 debye_error *error) {
    for (size_t n = 0; n < count; n++)
        is_waiting[n] = batch_can_take(jobs[n]);
    for (size_t first = 0; first < count; first++) {
        if (!is_waiting[first])
            continue;
        joined_jobs joined = {0};
        batch_extent extent = {0};
        bool went_through = false;
        debye_status status = join(jobs, first, count, is_waiting, &joined, error);
        if (status == DEBYE_OK)
            status = batch_take(batch, &joined.job, &extent, error);
        if (status == DEBYE_OK && extent.is_sound)
            status = step(batch, &joined, context, &went_through, error);
        for (size_t n = 0; n < joined.count; n++)
            is_done[joined.chosen[n]] = went_through;
        pool_release(&joined.memory);
        TRY(status);
    }
    return DEBYE_OK;
}

debye_status batch_each(const sum_job *const *jobs, size_t count, const sum_options *options,
                        batch_step step, void *context, bool *is_done, debye_error *error) {
    memset(is_done, 0, count * sizeof *is_done);
    const bool is_named = options->device == SUM_DEVICE_GPU;
    if (!is_named && context_has_given_up_gpu(options->context))
        return DEBYE_OK;
    pool scratch = {0};
    bool *is_waiting = POOL_ARRAY(&scratch, bool, count);
    if (!is_waiting)
        return OUT_OF_MEMORY(error);
    sum_batch *batch = NULL;
    debye_error cause;
    debye_status status = batch_start(options, NULL, &batch, &cause);
    if (status == DEBYE_OK) {
        status = step_through(batch, jobs, count, is_waiting, step, context, is_done, error);
    } else if (is_named) {
        error_format(error, "%s", cause.message);
    } else {
        context_give_up_gpu(options->context, &cause);
        status = DEBYE_OK;
    }
    batch_close(batch);
    pool_release(&scratch);
    return status;
}
