/* Chooses where gradients are computed, and gives those for a GPU to it as a batch. */
#include <string.h>

#include "sum/batch/grid.h"
#include "sum/batch/jobs.h"
#include "sum/context.h"
#include "sum/gradient.h"
#include "sum/gradient/pairs.h"

/* On one thread of a CPU: for a pair with a table and without, and for a job's tables. */
static const double pair_seconds = 3.5e-9, own_pair_seconds = 4e-8, table_seconds = 1.5e-4;
/* What a GPU's host spends on a job. */
static const double host_seconds = 3e-5;

bool sum_gradient_suits_gpu(const sum_job *job, const sum_options *options) {
    if (gradient_is_reference(options))
        return false;
    if (options->device != SUM_DEVICE_AUTO)
        return options->device == SUM_DEVICE_GPU;
    const double count = (double)job->points.count;
    const double share =
        job->periodic ? sphere_volume(job->periodic->cutoff) / period_of(job->periodic).volume : 1;
    const double seconds = table_seconds + count * count / 2 * share *
                                               (job->variances ? own_pair_seconds : pair_seconds);
    const double threads = options->threads > 0 ? options->threads : sum_threads_given();
    hardware machine = {0};
    if (batch_can_take(job) &&
        seconds / threads > host_seconds + GPU_START_SECONDS * sum_share_of_start(options))
        context_look_for_gpu(options, &machine);
    return machine.gpu.memory > 0 &&
           batch_member_seconds(&machine.gpu, &job->points, job->periodic, !job->variances,
                                batch_nodes_suit_float(FLOAT_NODE_ERROR, options->tolerance)) <
               seconds / threads;
}

typedef struct {
    const gradient_item *items;
    double tolerance;
} gradient_list;

/* Moves the totals of the jobs to arrays in which they follow one another, or back. */
static void move_totals(const gradient_list *list, const joined_jobs *joined, double *const *all,
                        bool is_back) {
    for (size_t n = 0, first = 0; n < joined->count; n++) {
        const gradient_item *item = &list->items[joined->chosen[n]];
        double *const own[] = {item->total.position, item->total.weight, item->total.variance};
        const size_t count = item->job->points.count;
        for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
            const size_t each = kind == BY_POSITION ? 3 : 1;
            if (all[kind])
                memcpy(is_back ? own[kind] : &all[kind][each * first],
                       is_back ? &all[kind][each * first] : own[kind],
                       each * count * sizeof(double));
        }
        first += count;
    }
}

static debye_status pull_joined(sum_batch *batch, const joined_jobs *joined, void *context,
                                bool *is_done, debye_error *error) {
    const gradient_list *list = context;
    const size_t count = joined->terms.q_count, points = joined->job.pattern.points;
    const sum_derivatives *wanted = &list->items->total;
    pool scratch = {0};
    double *room = POOL_ARRAY(&scratch, double, POINT_SUMS *points + joined->count * count);
    if (!room)
        return OUT_OF_MEMORY(error);
    double *const all[] = {wanted->position ? room : NULL,
                           wanted->weight ? room + SUM_WEIGHT * points : NULL,
                           wanted->variance ? room + SUM_VARIANCE * points : NULL};
    double *slopes = room + POINT_SUMS * points;
    for (size_t n = 0; n < joined->count; n++)
        memcpy(&slopes[n * count], list->items[joined->chosen[n]].slope, count * sizeof *slopes);
    move_totals(list, joined, all, false);
    const debye_status status = batch_gradient(
        batch,
        &(batch_request){&joined->terms, .tolerance = list->tolerance, .rows = {slopes, false}},
        &(batch_arrays){{all[0], false}, {all[1], false}, {all[2], false}}, is_done, error);
    if (status == DEBYE_OK && *is_done)
        move_totals(list, joined, all, true);
    pool_release(&scratch);
    return status;
}

debye_status sum_gradients(const gradient_item *items, size_t count, const sum_options *options,
                           debye_error *error) {
    pool scratch = {0};
    const sum_job **jobs = POOL_ARRAY(&scratch, const sum_job *, count);
    bool *is_done = POOL_ARRAY(&scratch, bool, count);
    for (size_t n = 0; jobs && n < count; n++)
        jobs[n] = items[n].job;
    debye_status status = jobs && is_done ? DEBYE_OK : OUT_OF_MEMORY(error);
    if (status == DEBYE_OK && sum_gradient_suits_gpu(items->job, options))
        status = batch_each(jobs, count, options, pull_joined,
                            &(gradient_list){items, options->tolerance}, is_done, error);
    for (size_t n = 0; status == DEBYE_OK && n < count; n++)
        if (!is_done[n])
            status = gradient_on_cpu(&items[n], options, error);
    pool_release(&scratch);
    return status;
}
