/* The calls of debye.h that do the work: describe, run, validate and write. */
#include "job/job.h"
#include "job/resume.h"
#include "output/output.h"
#include "parallel/rank_group.h"

/* Refuses settings that can be described and not run. */
static debye_status check_runnable(const joint_model *joint, debye_error *error) {
    const bool has_weights = joint_is_mixture(joint) && !joint->has_phases;
    for (const configuration *config = joint->parts; config < joint->parts + joint->part_count;
         config++) {
        if (!config_has_many_structures(config) || has_weights ||
            setting_was_given(&config->settings.of[OUTPUT_FRAMES]))
            continue;
        if (config->atoms)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "with phases or datasets, a batch can give only its mean; set "
                        "output.frames to \"mean\"");
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there are %zu structure files ('%s', '%s'%s); set output.frames to \"mean\" "
                    "or \"each\"",
                    config->file_count, config->files[0], config->files[1],
                    config->file_count > 2 ? ", ..." : "");
    }
    return DEBYE_OK;
}

debye_status debye_describe(debye_job *job, debye_error *error) {
    job_work *work = &job->work;
    TRY(job_begin(job, true, error));
    debye_status status = DEBYE_OK;
    for (size_t part = 0; status == DEBYE_OK && part < work->joint.part_count; part++)
        status = joint_locate(&work->joint, part, work_describe(work, part, error), error);
    work_close_streams(work);
    TRY(status);
    debye_error cause;
    TRY(pass_on_failure(&job->caller, check_runnable(&work->joint, &cause), &cause, error));
    job->is_described = true;
    return DEBYE_OK;
}

static debye_status open_checkpoint(debye_job *job, debye_error *error) {
    job_work *work = &job->work;
    const setting_value *of = job->settings.of;
    if (!of[CHECKPOINT_FILE].text)
        return DEBYE_OK;
    checkpoint *saved = work->ranks->saved = POOL_ARRAY(&work->memory, checkpoint, 1);
    if (!saved)
        return OUT_OF_MEMORY(error);
    *saved = (checkpoint){.path = of[CHECKPOINT_FILE].text,
                          .every = of[CHECKPOINT_EVERY].number,
                          .instructions = work->ranks->whole.instructions,
                          .rows = &work->results->blocks.spooled,
                          .last = {.share = 1}};
    const job_identity identity = {&work->joint, work->parts->calc.view.request.wants, &job->data,
                                   &job->caller};
    TRY(fingerprint_make(&identity, &work->memory, saved, error));
    TRY(checkpoint_load(saved, &job->caller, error));
    /* From here on the sums go through the ranks, which save them. */
    for (size_t part = 0; part < work->joint.part_count; part++)
        rank_group_fit_options(work->ranks, &work->parts[part].calc.with.options);
    TRY(rank_group_check_resumable(work->ranks, &work->parts->calc.with.options, error));
    work->saved = saved;
    return DEBYE_OK;
}

debye_status debye_run(debye_job *job, debye_error *error) {
    job_work *work = &job->work;
    const double start = seconds_now();
    TRY(job_begin(job, false, error));
    TRY(check_runnable(&work->joint, error));
    TRY(outputs_check(&work->joint, &job->run_files, error));
    TRY(open_checkpoint(job, error));
    const bool holds =
        joint_data(&work->joint, 0) || joint_is_mixture(&work->joint) || work->joint.has_datasets;
    const debye_status status = (holds ? work_hold : work_run)(work, error);
    work_close_streams(work);
    TRY(resume_save_on_leaving(work->saved, status, work->caller, error));
    work->results->seconds = seconds_now() - start;
    work->results->resumed = work->saved ? work->saved->resumed : 0;
    work->results->ranks = work->ranks ? work->ranks->delegate.ranks : 1;
    work->results->has_run = job->is_described = true;
    return DEBYE_OK;
}

debye_status debye_validate(debye_job *job, double seconds, debye_validation *found,
                            debye_error *error) {
    job_results *results = job->work.results;
    if (!results || !results->has_run)
        return FAIL(error, DEBYE_BAD_INPUT, "there is nothing to validate: run the job first");
    if (!(seconds > 0))
        return FAIL(error, DEBYE_BAD_INPUT, "the time allowed for validation must be above 0");
    if (!results->curves.calc->last)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "validation uses the last frame, but the last file failed; correct it or leave it out");
    const double start = seconds_now();
    const size_t parts = results->joint->part_count;
    const sum_plan *plan = NULL;
    debye_validation all = {0};
    for (size_t part = 0; part < parts; part++) {
        const calculator *calc = results[part].curves.calc;
        if (calc->totals.frames > 1)
            tell(&job->caller, DEBYE_NOTE, "validating the last of the %zu frames",
                 calc->totals.frames);
        pass_kind worst = 0;
        debye_validation own;
        TRY(resume_save_on_leaving(
            job->work.saved,
            calculator_validate(calc, seconds / (double)parts, &own, &worst, error), &job->caller,
            error));
        if (!plan || !(own.error <= all.error)) {
            all = own;
            plan = &calc->totals.plan[worst];
        }
    }
    results->seconds += seconds_now() - start;
    results->validated = true;
    results->validation = all;
    if (found)
        *found = all;
    if (!plan || all.error <= all.tolerance)
        return DEBYE_OK;
    return FAIL(error, DEBYE_INACCURATE,
                "%s on %s missed the tolerance of %g; this is a bug in debye, and compute.method = "
                "\"reference\" avoids it",
                plan->method, plan->device_name, all.tolerance);
}

static debye_status check_has_run(const debye_job *job, debye_error *error) {
    return job->work.results && job->work.results->has_run
               ? DEBYE_OK
               : FAIL(error, DEBYE_BAD_INPUT, "there is nothing to write: run the job first");
}

debye_status debye_write_plot(debye_job *job, FILE *stream, debye_error *error) {
    TRY(check_has_run(job, error));
    return output_write_to(job->work.results, OUTPUT_PLOT, stream, &job->caller, error);
}

debye_status debye_write_particle(debye_job *job, const char *phase_name, FILE *stream,
                                  debye_error *error) {
    TRY(check_has_run(job, error));
    const joint_model *joint = &job->work.joint;
    const size_t named = joint->has_phases ? joint->phase_count : 0;
    size_t part = 0;
    while (phase_name && part < named && strcmp(phase_name, joint_name(joint, PHASES, part)) != 0)
        part++;
    if (phase_name && part == named)
        return FAIL(error, DEBYE_BAD_INPUT, "phases has no entry '%.*s'",
                    SHOWN(span_of(phase_name)));
    job_results *results = &job->work.results[part];
    const calculator *calc = results->curves.calc;
    if (!calc->last || !(calc->last->particles.copies || calc->view.phase->movement.is_free) ||
        (!results->fit && calc->totals.frames > 1))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no single particle to write; set particle.shape, and give only one "
                    "structure");
    return output_write_to(results, OUTPUT_PARTICLE, stream, &job->caller, error);
}

debye_status debye_write(debye_job *job, FILE *stream, debye_error *error) {
    job_work *work = &job->work;
    job_results *results = work->results;
    TRY(check_has_run(job, error));
    const debye_status status = outputs_write(results, stream, work->saved, &job->caller, error);
    /* The input was found good before the run, so whatever goes wrong now is the system's. */
    TRY(resume_save_on_leaving(work->saved, status == DEBYE_BAD_INPUT ? DEBYE_FAILED : status,
                               &job->caller, error));
    if (work->saved)
        checkpoint_remove(work->saved, &job->caller);
    if (results->failed.count)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%zu of the %zu files could not be computed; their %s hold nan",
                    results->failed.count, work->parts->config->file_count,
                    results->fit ? "rows" : "blocks");
    return fit_check_converged(results->fit, error);
}
