/* The run of a fit: the best becomes the job's outcome, and the other outputs follow. */
#include <math.h>

#include "job/curves/solution.h"
#include "job/fit/fit.h"

/* From here on the job looks as it would after a run at the fitted values, on the data's axis. */
static debye_status adopt_best(debye_job *job, debye_error *error) {
    job_outcome *outcome = &job->outcome;
    job_fit *fit = outcome->fit;
    fit_model *model = &fit->best->model;
    double values[MOST_UNKNOWNS];
    fit_values(fit, values);
    if (!job_keeps_each(outcome)) {
        free_list_to_settings(&fit->free, values, outcome->in_effect.of);
        free_list_to_entries(&fit->free, values);
        outcome->in_effect.of[PERIODIC_CUTOFF].number = model->request.cutoff;
    }
    outcome->request = model->request;
    outcome->parameters = model->state.physics;
    pool_release(&outcome->grid.memory);
    outcome->grid = model->grid;
    model->grid = (q_grid){0};
    outcome->last = fit->best->frames[fit->best->count - 1];
    const sum_plan *plan = &outcome->last->plan[model->pass].plan;
    outcome->plan[model->pass] = *plan;
    outcome->cost =
        (frame_cost){plan->seconds - plan->start_seconds, plan->start_seconds, plan->bytes};

    frame_totals *totals = &outcome->totals;
    totals->sheet = model->curves.sheet;
    model->curves.sheet = (curve_sheet){0};
    totals->doubts = model->curves.doubts;
    totals->frames = fit->best->count;
    totals->seconds = fit->seconds;
    totals->worst_error = fit->worst_error;
    for (size_t i = 0; outcome->parameters.water.is_there && i < fit->best->count; i++) {
        const curve_model own = job_model(outcome, fit->best->frames[i]);
        TRY(solution_add_guinier(&own, &totals->sheet, error));
    }
    if (fit->best->frames[0]->is_to_be_cut)
        TRY(job_remember_particle(outcome, &fit->best->frames[0]->particles, error));
    return totals_finish(outcome, error);
}

/* What is said of a frame as it is admitted has been said. */
static void pass_on_warnings(debye_note_kind kind, const char *message, void *context) {
    const listener *caller = context;
    if (kind == DEBYE_WARNING && caller->note)
        caller->note(kind, message, caller->note_context);
}

static debye_status compute_frames(debye_job *job, debye_error *error) {
    const fit_candidate *best = job->outcome.fit->best;
    listener caller = job->caller;
    job->caller.note = pass_on_warnings;
    job->caller.note_context = &caller;
    debye_status status = DEBYE_OK;
    for (size_t i = 0; status == DEBYE_OK && i < best->count; i++) {
        job_frame *frame = best->frames[i];
        frame_release(frame);
        frame->atoms = job_atoms_as_read(job, frame);
        memset(frame->plan, 0, sizeof frame->plan);
        status = batch_compute(job, &(frame_batch){1, frame}, error);
    }
    job->caller = caller;
    return status;
}

static debye_status compute_others(debye_job *job, debye_error *error) {
    job_outcome *outcome = &job->outcome;
    const double worst_error = outcome->totals.worst_error;
    fit_model_release(&outcome->fit->best->model);
    totals_release(&outcome->totals);
    outcome->totals = (frame_totals){.seconds = outcome->fit->seconds};
    pool_release(&outcome->grid.memory);
    outcome->grid = (q_grid){0};
    outcome->last = NULL;
    TRY(fit_begin_others(job, error));
    TRY(compute_frames(job, error));
    TRY(totals_finish(outcome, error));
    TRY(job_tell_results(job, error));
    outcome->totals.worst_error = fmax(outcome->totals.worst_error, worst_error);
    return DEBYE_OK;
}

debye_status fit_run(debye_job *job, debye_error *error) {
    TRY(fit_files(job, error));
    TRY(adopt_best(job, error));
    TRY(job_tell_results(job, error));
    TRY(fit_make_tables(job, error));
    fit_tell(job);
    return job->outcome.fit->has_others ? compute_others(job, error) : DEBYE_OK;
}
