/* Plans a job with a stacking, counts its table, and makes its sums. */
#include <stdio.h>
#include <string.h>

#include "sum/cpu/kernels.h"
#include "sum/distances/transform.h"
#include "sum/histogram/tune.h"
#include "sum/stacking/layers.h"
#include "sum/stacking/table.h"

static const char method_name[] = "layers";
/* On one core: a count that is weighed and measured. */
static const double count_seconds = 6e-9;
/* The least work that threads are woken for. */
static const double least_shared_seconds = 4e-3;
/* Each further pass has bins that are this much narrower. */
enum { MOST_PASSES = 4, NARROWING = 3 };
/* The bins are held by each slice of the table, and twice more. */
enum { COPIES_OF_BINS = 10 };

bool layers_are_used(const sum_job *job, const sum_options *options, const sum_plan *plan) {
    if (!job->stacking || (plan && plan->method == method_name))
        return job->stacking != NULL;
    if (job->periodic)
        return !options->method;
    return job->keeps_distances && job->stacking->varies &&
           (!options->method || strcmp(options->method, lattice_engine.name) == 0);
}

static double first_width(const task *work) {
    const double pairs = work->point_pairs / greater(1, work->q_max * work->diameter / 3);
    return work->shells.count ? work->shells.step : histogram_full_width(work, pairs);
}

static debye_status make_plan(const sum_job *job, const sum_options *options, pool *scratch,
                              sum_plan *plan, debye_error *error) {
    hardware machine;
    task work;
    TRY(hardware_describe(options, &machine, error));
    TRY(task_make(job, 1, scratch, &work, error));
    work.target = options->tolerance;
    double counts = 0;
    const engine_cost counting = layer_table_cost(&work, &counts);
    const binning bins = {.moments = MOST_MOMENTS,
                          .span_count = 1,
                          .slots = (uint64_t)(work.diameter / first_width(&work))};
    const engine_cost to_q = transform_cost(&work, &machine, &bins);
    const double seconds = counting.seconds + count_seconds * counts;
    *plan =
        (sum_plan){.method = method_name,
                   .device = SUM_DEVICE_CPU,
                   .device_name = "cpu",
                   .threads = seconds > least_shared_seconds ? machine.threads : 1,
                   .bytes = options->memory_taken + counting.bytes + COPIES_OF_BINS * to_q.bytes,
                   .target = work.target};
    plan->seconds = seconds / plan->threads + to_q.seconds;
    (void)snprintf(plan->processor, sizeof plan->processor, "%s", machine.kernels->name);
    if (plan->bytes - options->memory_taken <= machine.memory)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "the pairs of a faulted stack %.4g A across need about %.0fM of memory, and %.0fM "
                "is allowed; raise compute.memory, or use a smaller size or cutoff",
                work.diameter, ceil(plan->bytes / 0x1p20),
                (machine.memory + options->memory_taken) / 0x1p20);
}

debye_status layers_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                              debye_error *error) {
    pool scratch = {0};
    const debye_status status = make_plan(job, options, &scratch, plan, error);
    pool_release(&scratch);
    return status;
}

debye_status layers_from_distances(const sum_distances *kept, const sum_job *job,
                                   const sum_options *options, sum_result *result,
                                   debye_error *error) {
    pool scratch = {0};
    sum_distances binned;
    debye_status status = layers_to_bins(kept, job->stacking, options, &scratch, &binned, error);
    if (status == DEBYE_OK)
        status = sum_from_distances(&binned, job, options, result, error);
    pool_release(&scratch);
    return status;
}

static debye_status count_shells(const task *work, const layer_table *table, sum_result *result,
                                 debye_error *error) {
    const sum_shells *shells = &work->shells;
    result->pairs = pool_take(&result->memory, work->pair_count, shells->count * sizeof(double));
    if (!result->pairs)
        return OUT_OF_MEMORY(error);
    for (const layer_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (size_t n = row->first; n < row->end; n++) {
            const double shell =
                floor(layer_distance(table, row, n) / shells->step - shells_origin(shells) + 0.5);
            if (shell >= 0 && shell < (double)shells->count)
                result->pairs[row->pair * shells->count + (size_t)shell] +=
                    row->weight * row->count[n] *
                    stack_chance(&work->stack, row->layers, table->norm[n] % STACK_REGISTRIES == 0);
        }
    }
    return DEBYE_OK;
}

static void describe_distances(const task *work, sum_distances *kept) {
    kept->binned = (distribution){.width = first_width(work), .pair_count = work->pair_count};
    kept->components = work->set_count;
    kept->q_max = kept->q_limit = work->q_max;
    if (!work->periodic)
        return;
    kept->cutoff = work->periodic->cutoff;
    kept->window = work->periodic->window;
    const point_set *sets = work->sets;
    for (size_t a = 0; a < (size_t)work->set_count; a++)
        for (size_t b = 0; b <= a; b++)
            kept->density[sum_pair_index(a, b)] = sets[a].scale * sets[a].sum * sets[b].scale *
                                                  sets[b].sum / work->cell.volume *
                                                  stack_chance_far(work->stack.given);
}

/* Narrows the bins until the sums are within the tolerance. */
static debye_status make_sums(const sum_job *job, const sum_options *options, sum_distances *kept,
                              sum_result *result, debye_error *error) {
    for (int pass = 1;; pass++) {
        TRY(layers_from_distances(kept, job, options, result, error));
        result->passes = pass;
        if (result->error_estimate <= options->tolerance)
            return DEBYE_OK;
        if (pass == MOST_PASSES)
            return FAIL(error, DEBYE_INACCURATE,
                        "the faulted stack cannot be summed to compute.tolerance: the error "
                        "estimate stays at %.2g, and must be below %.2g; raise the tolerance",
                        result->error_estimate, options->tolerance);
        pool_release(&result->memory);
        kept->binned.width /= NARROWING;
    }
}

/* The table goes in `tables`, and what else is kept in `memory`. */
static debye_status run(const sum_job *job, const sum_options *options, int threads, pool *tables,
                        pool *memory, sum_result *result, debye_error *error) {
    task work;
    TRY(task_make(job, 1, tables, &work, error));
    work.target = options->tolerance;
    layer_table *table = POOL_ARRAY(tables, layer_table, 1);
    sum_distances *kept = POOL_ARRAY(memory, sum_distances, 2);
    double *density = POOL_ARRAY(memory, double, work.pair_count);
    if (!table || !kept || !density)
        return OUT_OF_MEMORY(error);
    TRY(layer_table_count(job, &work, options, threads, tables, table, error));
    if (job->shells.count)
        return count_shells(&work, table, result, error);
    *kept = (sum_distances){.layers = table, .density = density};
    describe_distances(&work, kept);
    TRY(make_sums(job, options, kept, result, error));
    if (!job->keeps_distances)
        return DEBYE_OK;
    if (job->stacking->varies)
        pool_adopt(memory, tables);
    else
        TRY(layers_to_bins(kept, job->stacking, options, memory, kept + 1, error));
    result->distances = job->stacking->varies ? kept : kept + 1;
    pool_adopt(&result->memory, memory);
    return DEBYE_OK;
}

debye_status layers_run(const sum_job *job, const sum_options *options, const sum_plan *plan,
                        sum_result *result, debye_error *error) {
    const double began = hardware_clock();
    pool tables = {0}, memory = {0};
    *result = (sum_result){.passes = 1};
    const debye_status status =
        run(job, options, plan->threads > 1 ? plan->threads : 1, &tables, &memory, result, error);
    pool_release(&tables);
    pool_release(&memory);
    result->seconds = hardware_clock() - began;
    return status;
}
