/* Runs a plan: passes of its engine over the work units, until the error estimate is small
   enough. */
#include "gpu.h"
#include "sum/combine.h"
#include "sum/context.h"
#include "sum/delegate.h"
#include "sum/distances/distances.h"
#include "sum/gpu_visit.h"
#include "sum/lattice/lattice.h"
#include "sum/stacking/layers.h"
#include "sum/variances.h"

/* The last pass asks for all that double precision can give. */
enum { MOST_PASSES = 4 };
static const double tightest_target = 1e-15;

static debye_status run_units(const engine *method, session *pass, const sum_options *options,
                              void *context, debye_error *error) {
    (void)context;
    TRY(method->start(pass, error));
    uint64_t next = 0;
    TRY(session_run(pass, method, options, &next, pass->units, error));
    return pass->gpu ? gpu_collect(pass->gpu, &pass->total, error) : DEBYE_OK;
}

static debye_status finish_sums(const sum_job *job, const engine *method, session *pass,
                                sum_result *result, debye_error *error) {
    const size_t count = pass->work->pair_count * task_columns(pass->work);
    double *room = POOL_ARRAY(&pass->memory, double, 3 * count);
    if (!room)
        return OUT_OF_MEMORY(error);
    const engine_sums sums = {room, room + count, room + 2 * count};
    if (count > 0)
        TRY(method->finish(pass, &sums, error));
    return combine(job, pass->work, &sums, result, error);
}

static debye_status finish_distances(const sum_job *job, const engine *method, session *pass,
                                     sum_result *result, debye_error *error) {
    pool *memory = job->keeps_distances ? &result->memory : &pass->memory;
    sum_distances *distances = POOL_ARRAY(memory, sum_distances, 1);
    if (!distances)
        return OUT_OF_MEMORY(error);
    TRY(method->distribute(pass, memory, distances, error));
    result->distances = job->keeps_distances ? distances : NULL;
    return distances_finish(distances, job, pass, result, error);
}

static debye_status run_pass(const sum_job *job, const engine *method, session *pass,
                             const sum_options *options, const unit_runner *runner,
                             sum_result *result, debye_error *error) {
    /* Where every sinc is 1, the sums are those of the weights. */
    if (task_columns(pass->work) == 0)
        return finish_sums(job, method, pass, result, error);
    TRY(runner->run(method, pass, options, runner->context, error));
    TRY((method->distribute ? finish_distances : finish_sums)(job, method, pass, result, error));
    if (options->progress && !options->progress(1, options->progress_context))
        return FAIL(error, DEBYE_STOPPED, "stopped");
    return DEBYE_OK;
}

static debye_status run_passes(const sum_job *job, const sum_options *options,
                               const hardware *machine, const unit_runner *runner, pool *memory,
                               sum_plan *plan, sum_result *result, debye_error *error) {
    const double began = hardware_clock();
    task work;
    TRY(task_make(job, machine->threads, memory, &work, error));
    /* The one set of a task with profiles scatters by the factor that they were divided by. */
    sum_job of_sets = *job;
    of_sets.factor = work.largest_factor ? work.largest_factor : job->factor;
    result->pairs = POOL_ARRAY(&result->memory, double, work.pair_count *job_columns(job));
    result->intensity = POOL_ARRAY(&result->memory, double, job->q_count);
    if (!result->pairs || !result->intensity)
        return OUT_OF_MEMORY(error);

    for (result->passes = runner->first_pass;; result->passes++) {
        work.target = plan->target;
        work.retried = result->passes > 1;
        const engine *method = engine_at((size_t)plan->engine);
        session pass;
        session_open(&pass, &work, machine, &plan->tuning);
        const debye_status status =
            run_pass(&of_sets, method, &pass, options, runner, result, error);
        /* A session has its options once it is given units to run. */
        result->gpu_did_not_start &= status == DEBYE_FAILED && !pass.options;
        session_close(&pass);
        TRY(status);
        result->seconds = hardware_clock() - began;
        if (result->error_estimate <= options->tolerance) {
            result->pairs = work.profiles ? NULL : result->pairs;
            return DEBYE_OK;
        }
        if (plan->target <= tightest_target || !isfinite(result->error_estimate))
            return FAIL(
                error, DEBYE_INACCURATE,
                "method '%s' cannot meet compute.tolerance on this input: its error estimate stays "
                "at %.2g, and must be below %.2g; raise the tolerance, or try another "
                "compute.method",
                plan->method, result->error_estimate, options->tolerance);
        const double tighter = plan->target * 0.7 * options->tolerance / result->error_estimate;
        TRY(plan_tighter(job, &work, options, machine,
                         result->passes + 1 < MOST_PASSES ? tighter : tightest_target, plan,
                         error));
    }
}

static debye_status run_on_device(const sum_job *job, const sum_options *options,
                                  const unit_runner *runner, pool *memory, sum_plan *plan,
                                  sum_result *result, debye_error *error) {
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    if (options->spares_threads && plan->threads > 0)
        machine.threads = (int)lesser(machine.threads, plan->threads);
    if (plan->device != SUM_DEVICE_GPU)
        return run_passes(job, options, &machine, runner, memory, plan, result, error);
    result->gpu_did_not_start = true;
    gpu_visit visit;
    debye_status status = gpu_visit_begin(&visit, options, true, &machine, error);
    if (status == DEBYE_OK)
        status = run_passes(job, &visit.options, &machine, runner, memory, plan, result, error);
    gpu_visit_end(&visit);
    result->gpu_did_not_start &= status == DEBYE_FAILED;
    return status;
}

debye_status sum_run_with(const sum_job *job, const sum_options *options, const unit_runner *runner,
                          sum_plan *plan, sum_result *result, debye_error *error) {
    static const unit_runner alone = {.run = run_units, .first_pass = 1};
    pool memory = {0};
    *result = (sum_result){0};
    const debye_status status =
        run_on_device(job, options, runner ? runner : &alone, &memory, plan, result, error);
    pool_release(&memory);
    return status;
}

static debye_status run_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                             sum_result *result, debye_error *error) {
    if (options->delegate)
        return options->delegate->run(job, options, plan, result, error);
    return sum_run_with(job, options, NULL, plan, result, error);
}

/* For a GPU that the planner chose by itself. */
static debye_status run_or_leave_gpu(const sum_job *job, const sum_options *options, sum_plan *plan,
                                     sum_result *result, debye_error *error) {
    debye_error cause = {""};
    if (!context_has_given_up_gpu(options->context)) {
        const debye_status status = run_plan(job, options, plan, result, &cause);
        if (!result->gpu_did_not_start)
            return status == DEBYE_OK ? status : FAIL(error, status, "%s", cause.message);
        pool_release(&result->memory);
        context_give_up_gpu(options->context, &cause);
    }
    sum_options on_cpu = *options;
    on_cpu.device = SUM_DEVICE_CPU;
    TRY(sum_make_plan(job, &on_cpu, plan, error));
    return run_plan(job, &on_cpu, plan, result, error);
}

debye_status sum_run(const sum_job *job, const sum_options *options, sum_plan *plan,
                     sum_result *result, debye_error *error) {
    *result = (sum_result){0};
    if (sum_runs_together(plan)) {
        debye_status status = DEBYE_OK;
        TRY(sum_run_together(&(sum_item){job, options, plan, result, &status, error}, 1, options,
                             error));
        return status;
    }
    if (job->lattice && job->lattice->part_count)
        return lattice_run_listed(job, options, plan, result, error);
    if (layers_are_used(job, options, plan))
        return layers_run(job, options, plan, result, error);
    const engine *method = engine_at((size_t)plan->engine);
    if (job->lattice && (lattice_is_listed(job->lattice) || !(method->features & FEATURE_LATTICE)))
        return lattice_run_listed(job, options, plan, result, error);
    if (job->variances && !(method->features & FEATURE_VARIANCES))
        return variances_run(job, options, plan, result, error);
    if (job->intensity_only && !(method->features & FEATURE_PROFILES && job_has_profiles(job))) {
        sum_job plain = *job;
        plain.intensity_only = false;
        return sum_run(&plain, options, plan, result, error);
    }
    const bool may_leave = plan->device == SUM_DEVICE_GPU && options->device == SUM_DEVICE_AUTO;
    return (may_leave ? run_or_leave_gpu : run_plan)(job, options, plan, result, error);
}
