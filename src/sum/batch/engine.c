/* The variant of `histogram` that gives a GPU many small jobs in one launch. */
#include "sum/engine.h"
#include "gpu.h"
#include "sum/batch/counts.h"
#include "sum/batch/jobs.h"

static engine_cost cost(const task *work, const hardware *machine) {
    const sum_points *points = work->points;
    const bool has_cells = !work->variances && work->target > BATCH_LEAST_FLOAT_TOLERANCE;
    const double groups = (double)sum_pair_index((size_t)points->groups, 0);
    const double nodes = work->diameter * work->q_max + 100, count = (double)work->q_count;
    const bool in_float = batch_nodes_suit_float(
        batch_float_error(points->count, work->periodic, work->q[0], work->q_max), work->target);
    const double pair_seconds =
        batch_member_seconds(&machine->gpu, points, work->periodic, has_cells, in_float);
    if (work->features & FEATURE_DISTANCES) {
        const double bytes = groups * (nodes + 300) * CELL_WORDS * sizeof(long long);
        return (engine_cost){.seconds = has_cells ? pair_seconds + 3e-10 * bytes : INFINITY,
                             .bytes = 50 * (double)points->count + 2 * bytes};
    }
    return (engine_cost){.seconds = pair_seconds + 4e-9 * count +
                                    1e-13 * machine->gpu.double_cost * 3e13 /
                                        gpu_rate(&machine->gpu) * groups * nodes * (count + 1000),
                         .bytes = 50 * (double)points->count + 8 * groups * count};
}

const engine batch_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_GPU,
    .automatic = true,
    .features = FEATURE_PERIODIC | FEATURE_SHARP_CUTOFF | FEATURE_WIDTHS | FEATURE_STRAIN |
                FEATURE_VARIANCES | FEATURE_PROFILES | FEATURE_DISTANCES,
    .needs = FEATURE_TOGETHER,
    .cost = cost,
};

bool sum_runs_together(const sum_plan *plan) {
    return plan->method && engine_at((size_t)plan->engine) == &batch_engine;
}

static debye_status give_result(const sum_item *item, const double *row, double estimate,
                                double seconds, debye_error *error) {
    sum_result *result = item->result;
    result->intensity = POOL_ARRAY(&result->memory, double, item->job->q_count);
    if (!result->intensity)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < item->job->q_count; k++)
        result->intensity[k] = item->job->self[k] + row[k];
    result->error_estimate = estimate;
    result->seconds = seconds;
    result->passes = 1;
    return DEBYE_OK;
}

/* A validation allows any error, and wants the sum as it was planned. */
static double least_tolerance(const sum_item *items, const joined_jobs *joined) {
    double least = INFINITY;
    for (size_t n = 0; n < joined->count; n++) {
        const sum_item *item = &items[joined->chosen[n]];
        const double own = item->options->tolerance;
        least = lesser(least, isinf(own) ? item->plan->target : own);
    }
    return least;
}

static debye_status sum_joined(sum_batch *batch, const joined_jobs *joined, const sum_item *items,
                               bool *is_done, debye_error *error) {
    const size_t count = joined->terms.q_count;
    const double began = hardware_clock();
    pool scratch = {0};
    double *rows = pool_take(&scratch, joined->count, (count + 1) * sizeof *rows);
    if (!rows)
        return OUT_OF_MEMORY(error);
    double *estimates = rows + joined->count * count;
    const batch_request request = {&joined->terms, .tolerance = least_tolerance(items, joined),
                                   .rows = {rows, false}};
    debye_status status = batch_values(batch, &request, estimates, is_done, error);
    const double each = (hardware_clock() - began) / (double)joined->count;
    for (size_t n = 0; status == DEBYE_OK && *is_done && n < joined->count; n++)
        status =
            give_result(&items[joined->chosen[n]], &rows[n * count], estimates[n], each, error);
    pool_release(&scratch);
    return status;
}

/* Leaves the result empty if it fails, or misses its tolerance. */
static void give_distances(const sum_item *item, const batch_counts *counts, size_t member,
                           double seconds) {
    sum_result *result = item->result;
    pool memory = {0};
    const sum_distances *distances = NULL;
    const bool is_given =
        batch_member_distances(counts, member, &item->job->points, &memory, &distances, NULL) ==
            DEBYE_OK &&
        sum_from_distances(distances, item->job, item->options, result, NULL) == DEBYE_OK &&
        result->error_estimate <= item->options->tolerance;
    pool_adopt(&result->memory, &memory);
    result->distances = distances;
    result->seconds += seconds;
    if (is_given)
        return;
    pool_release(&result->memory);
    *result = (sum_result){0};
}

typedef struct {
    const sum_item *items;
    int threads;
} item_list;

static debye_status count_joined(sum_batch *batch, const joined_jobs *joined, const item_list *all,
                                 bool *is_done, debye_error *error) {
    const double began = hardware_clock();
    pool scratch = {0};
    batch_counts counts;
    const debye_status status =
        batch_count(batch, &joined->terms, least_tolerance(all->items, joined), &scratch, &counts,
                    is_done, error);
    const double each = (hardware_clock() - began) / (double)joined->count;
    const size_t count = status == DEBYE_OK && *is_done ? joined->count : 0;
#pragma omp parallel for schedule(dynamic) num_threads(all->threads) if (count > 1)
    for (size_t n = 0; n < count; n++)
        give_distances(&all->items[joined->chosen[n]], &counts, n, each);
    pool_release(&scratch);
    return status;
}

static debye_status run_joined(sum_batch *batch, const joined_jobs *joined, void *context,
                               bool *is_done, debye_error *error) {
    const item_list *all = context;
    return all->items[joined->chosen[0]].job->keeps_distances
               ? count_joined(batch, joined, all, is_done, error)
               : sum_joined(batch, joined, all->items, is_done, error);
}

static debye_status run_alone(const sum_item *item, const sum_options *whole) {
    sum_options options = *item->options;
    options.runs_together = false;
    options.threads = whole->threads;
    options.progress = whole->progress;
    options.progress_context = whole->progress_context;
    TRY(sum_make_plan(item->job, &options, item->plan, item->cause));
    return sum_run(item->job, &options, item->plan, item->result, item->cause);
}

debye_status sum_run_together(sum_item *items, size_t count, const sum_options *options,
                              debye_error *error) {
    pool scratch = {0};
    const sum_job **jobs = POOL_ARRAY(&scratch, const sum_job *, count);
    bool *is_done = POOL_ARRAY(&scratch, bool, count);
    for (size_t n = 0; jobs && n < count; n++)
        jobs[n] = items[n].job;
    item_list all = {items, options->threads > 0 ? options->threads : 1};
    debye_status status = jobs && is_done
                              ? batch_each(jobs, count, options, run_joined, &all, is_done, error)
                              : OUT_OF_MEMORY(error);
    for (size_t n = 0; status == DEBYE_OK && n < count; n++) {
        const debye_status own =
            is_done[n] && items[n].result->intensity ? DEBYE_OK : run_alone(&items[n], options);
        if (own == DEBYE_STOPPED)
            status = FAIL(error, own, "stopped");
        else if (own != DEBYE_OK)
            *items[n].status = own;
    }
    pool_release(&scratch);
    return status;
}
