/* The run of a job whose frames are all held: a fit, a mixture, or several data sets. Outputs other
   than the fit's own are computed afterwards, at the values found. */
#include "calc/mixture.h"
#include "job/refine.h"
#include "job/screening.h"
#include "output/output.h"
#include "parallel/checkpoint.h"

/* Of the memory: the most that the atoms of the frames that are held may take. */
static const double held_share = 0.5;

static debye_status hold_frames(job_work *work, size_t index, double *bytes, debye_error *error) {
    job_part *part = &work->parts[index];
    const held_part *held = &work->best->parts[index];
    frame_batch *batch = &work->batch[0];
    const double allowed = held_share * part->config->settings.of[COMPUTE_MEMORY].number;
    for (stream_fill(&part->stream, batch); batch->count > 0; stream_fill(&part->stream, batch)) {
        for (size_t i = 0; i < batch->count; i++) {
            part->calc.bytes_elsewhere = *bytes;
            TRY(candidate_take(work->best, index, &part->calc, &batch->frame[i], error));
            const calc_frame *frame = held->frames[held->count - 1];
            TRY(frame_failure(frame, error));
            *bytes += (double)sizeof *frame +
                      (double)frame->read.capacity * (double)structure_bytes_per_atom(&frame->read);
            if (held->count > 1 && *bytes > allowed)
                return FAIL(
                    error, DEBYE_BAD_INPUT,
                    "a fit or a mixture keeps all its frames in memory, and %zu of them take more "
                    "than half of compute.memory; use fewer, with structure.frames.stride",
                    held->count);
        }
    }
    return DEBYE_OK;
}

/* An entry of `species` outside the list of phases need serve only one of them. */
static debye_status check_species(const job_work *work, size_t part, debye_error *error) {
    const size_t phases = work->joint.phase_count, first = part - part % phases;
    species_book *book = work->parts[part].calc.species->book;
    for (size_t other = first; other < first + phases; other++)
        if (other != part)
            species_share_use(book, work->parts[other].calc.species->book);
    return joint_locate(&work->joint, part, species_check_used(book, error), error);
}

static debye_status hold_all(job_work *work, debye_error *error) {
    work->best = candidate_make(&work->joint);
    if (!work->best)
        return OUT_OF_MEMORY(error);
    double bytes = 0;
    size_t frames = 0;
    for (size_t part = 0; part < work->joint.part_count; part++) {
        TRY(joint_locate(&work->joint, part, hold_frames(work, part, &bytes, error), error));
        frames += work->best->parts[part].count;
    }
    for (size_t part = 0; part < work->joint.part_count; part++)
        TRY(check_species(work, part, error));
    if (work->saved)
        work->saved->last.sums = frames;
    return candidate_settle(work->best, error);
}

static debye_status fit_mean(job_work *work, debye_error *error) {
    TRY(hold_all(work, error));
    work->best->saved = &work->saved;
    atomic_bool stopping = false;
    sum_options options = work->parts->calc.with.options;
    options.repeats = (double)work->best->parts->count;
    return candidate_refine(work->best, options,
                            (progress_span){work->caller, &stopping, true, 0, 1},
                            work->joint.parts->max_iterations, error);
}

/* The header of a screening has the starts, which hold for all its rows. */
static debye_status finish_curves(job_work *work, size_t index, calculator *calc,
                                  const setting_values *settings, curve_results *curves,
                                  debye_error *error) {
    const job_part *part = &work->parts[index];
    const model_view *view =
        part->config->model.keeps_frames_apart ? &part->calc.view : &calc->view;
    curves->calc = calc;
    curves->settings = *settings;
    TRY(config_put_results(part->config, view->values,
                           view_needs(view, PASS_PATTERN) ? view->cutoff : 0, &work->memory,
                           &curves->settings, error));
    TRY(calculator_finish(calc, curves->mean, error));
    return curves_tell(&work->results[index], curves, work->caller, error);
}

/* What is said of a frame as it is admitted has been said. */
static void pass_on_warnings(debye_note_kind kind, const char *message, void *caller) {
    if (kind == DEBYE_WARNING)
        tell(caller, kind, "%s", message);
}

static debye_status end_at_failure(void *context, calc_frame *frame, debye_error *error) {
    (void)context;
    return frame_failure(frame, error);
}

/* Frames with weights are added to `weighted`, each from totals that have no other. */
static debye_status run_frames(const held_part *held, calculator *calc, curve_accumulator *weighted,
                               debye_error *error) {
    for (size_t i = 0; i < held->member_count; i++)
        ensemble_forget_counts(&held->members[i].model);
    for (size_t i = 0; i < held->count; i++) {
        frame_release(held->frames[i]);
        memset(held->frames[i]->plan, 0, sizeof held->frames[i]->plan);
        TRY(calculator_run(calc, &(frame_batch){1, held->frames[i]},
                           (frame_sink){end_at_failure, NULL}, error));
        if (!held->weights)
            continue;
        TRY(mixture_add(weighted, calc, held->weights[i], false, error));
        accumulator_release(&calc->totals.curves.sum);
    }
    return DEBYE_OK;
}

static debye_status compute_others(job_work *work, size_t index, debye_error *error) {
    job_part *part = &work->parts[index];
    job_results *results = &work->results[index];
    const calculator *before = results->fit ? results->fit->curves.calc : &part->calc;
    calculator *calc = &part->after_fit;
    listener *quiet = POOL_ARRAY(&work->memory, listener, 1);
    if (!quiet)
        return OUT_OF_MEMORY(error);
    *quiet = (listener){pass_on_warnings, (void *)work->caller, work->caller->progress,
                        work->caller->progress_context};
    calc_resources with = part->calc.with;
    with.caller = quiet;
    const model_view view = {.model = before->view.model,
                             .phase = before->view.phase,
                             .experiment = before->view.experiment,
                             .request = before->view.experiment->request,
                             .mixture = candidate_mixture(work->best, index)};
    TRY(calculator_open(calc, &view, before->view.values, &with, error));
    calc->has_told_of_b = true;
    calc->totals.seconds = before->totals.seconds;
    curve_accumulator weighted = {0};
    const debye_status status = run_frames(&work->best->parts[index], calc, &weighted, error);
    if (weighted.value) {
        accumulator_release(&calc->totals.curves.sum);
        calc->totals.curves.sum = weighted;
    }
    TRY(status);
    calc->with.caller = work->caller;
    TRY(finish_curves(work, index, calc, &part->config->settings, &results->curves, error));
    calc->totals.worst_error = fmax(calc->totals.worst_error, before->totals.worst_error);
    return DEBYE_OK;
}

static debye_status finish_part(job_work *work, size_t part, const screening_rows *rows,
                                debye_error *error) {
    const joint_model *joint = &work->joint;
    const size_t free_count = joint->parts[part].model.parameters.free_count;
    fit_results *fit = POOL_ARRAY(&work->memory, fit_results, 1);
    fit_estimate *estimates = POOL_ARRAY(&work->memory, fit_estimate, free_count);
    if (!fit || !estimates)
        return OUT_OF_MEMORY(error);
    for (size_t j = 0; j < free_count; j++)
        estimates[j] = work->best->found.estimates[joint->row_of[part][j]];
    *fit = (fit_results){.found = &work->best->found,
                         .dataset = part / joint->phase_count,
                         .estimates = estimates,
                         .joint_rows = joint->row_of[part],
                         .rows = *rows};
    work->results[part].fit = fit;
    calculator *calc = NULL;
    TRY(candidate_finish(work->best, part, &calc, error));
    TRY(finish_curves(work, part, calc, &joint->parts[part].fit_settings, &fit->curves, error));
    work->results[part].curves = fit->curves;
    return DEBYE_OK;
}

static debye_status fit_all(job_work *work, debye_error *error) {
    const joint_model *joint = &work->joint;
    screening_rows rows = {0};
    TRY(joint->parts->model.keeps_frames_apart ? screen_frames(work, &rows, error)
                                               : fit_mean(work, error));
    for (size_t part = 0; part < joint->part_count; part++)
        TRY(joint_locate(joint, part, finish_part(work, part, &rows, error), error));
    for (size_t part = 0; part < joint->part_count; part += joint->phase_count)
        TRY(fit_make_tables(&work->results[part], &work->memory, error));
    fit_tell(work->results->fit, work->caller);
    return DEBYE_OK;
}

/* The tables of a data set are kept by its first part. */
static debye_status add_phases(job_work *work, job_results *results, debye_error *error) {
    curve_accumulator sum = {0};
    debye_status status = DEBYE_OK;
    for (size_t p = 0; status == DEBYE_OK && p < work->joint.phase_count; p++)
        status = mixture_add(&sum, results[p].curves.calc, work->best->fractions[p], true, error);
    const calculator *calc = results->curves.calc;
    for (curve_kind which = 0; status == DEBYE_OK && which < CURVE_KINDS; which++)
        if (calc->view.request.wants[which])
            status = accumulator_table(&sum, &calc->view, calc->species, which, &work->memory,
                                       &results->curves.mean[which], error);
    accumulator_release(&sum);
    return status;
}

debye_status work_hold(job_work *work, debye_error *error) {
    const joint_model *joint = &work->joint;
    TRY(joint_data(joint, 0) ? fit_all(work, error) : hold_all(work, error));
    for (size_t part = 0; part < joint->part_count; part++) {
        const curve_request *others = &joint->parts[part].model.experiments->request;
        if (request_needs_q(others) || others->wants[CURVE_DISTANCES])
            TRY(joint_locate(joint, part, compute_others(work, part, error), error));
    }
    for (size_t part = 0; joint->has_phases && part < joint->part_count; part += joint->phase_count)
        TRY(add_phases(work, &work->results[part], error));
    return results_assemble(work->results, work->best->fractions, &work->memory, error);
}
