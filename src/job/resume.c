/* Writes and reads the state of a run, a screening or a fit, field by field. The species table and
   the cutoff are not kept: they come back when the frames are read and admitted again. */
#include "job/resume.h"

#include "job/refine.h"
#include "parallel/pack.h"

enum { WORDS_OF_PLACE = 5 };

/* The state of a screening ends in this word once its sigmas have their factors. */
enum { ROWS_REVISION = 1 };

/* A list comes first in the state and only grows, so its earlier items stay there as they are. This
   writes its new length, and gives the number of items that need not be written again. */
static size_t reopen_list(archive *state, size_t count, size_t words) {
    uint64_t there = 0;
    if (state->size)
        memcpy(&there, state->bytes, sizeof there);
    archive_clear(state);
    (void)archive_whole(state, count);
    state->size += state->failed ? 0 : there * words * sizeof(uint64_t);
    return there;
}

/* The state has just been written. Half of one must never be saved. */
static debye_status check_state(checkpoint **saved, debye_error *error) {
    if (!(*saved)->state.failed)
        return DEBYE_OK;
    *saved = NULL;
    return OUT_OF_MEMORY(error);
}

static debye_status pass_resume_point(checkpoint **saved, resume_point reached,
                                      const listener *caller, debye_error *error) {
    TRY(check_state(saved, error));
    checkpoint_pass_resume_point(*saved, reached);
    if ((*saved)->has_news && hardware_clock() >= (*saved)->due)
        checkpoint_try_saving(*saved);
    checkpoint_tell_trouble(*saved, caller);
    return DEBYE_OK;
}

static void pack_wholes(archive *state, size_t *const *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        *fields[i] = archive_whole(state, *fields[i]);
}

static void pack_reals(archive *state, double *const *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        *fields[i] = archive_real(state, *fields[i]);
}

static void pack_place(archive *state, block_place *place) {
    pack_wholes(state,
                (size_t *[]){&place->label.file, &place->label.frame, &place->offset, &place->size,
                             &place->columns},
                WORDS_OF_PLACE);
}

static void pack_totals(archive *state, curve_totals *all, failed_files *failed) {
    curve_accumulator *sum = &all->curves.sum;
    curve_limits *limits = &all->curves.limits;
    pack_wholes(state, (size_t *[]){&sum->size, &sum->columns}, 2);
    state->keeper = &sum->memory;
    sum->value = (double *)archive_array(state, sum->value, sum->size, sizeof(double));
    pack_reals(state,
               (double *[]){&limits->cancellation, &limits->cancelled_q, &limits->magnification,
                            &limits->gap_q, &limits->least_wave_vector},
               5);
    all->frames = archive_whole(state, all->frames);
    all->worst_error = archive_real(state, all->worst_error);
    pack_wholes(state, (size_t *[]){&failed->count, &failed->last}, 2);
    pack_reals(state, (double *[]){&all->cost.seconds, &all->cost.start_seconds, &all->cost.bytes},
               3);
}

/* The tuning that one large frame hands to the next decides the last digits of that. */
static void pack_carried(archive *state, pass_plan *carried, const sum_options *options) {
    carried->is_made = archive_whole(state, carried->is_made);
    if (!carried->is_made)
        return;
    carried->is_weighted = archive_whole(state, carried->is_weighted);
    carried->keeps = archive_whole(state, carried->keeps);
    carried->groups = (int)archive_whole(state, (uint64_t)carried->groups);
    carried->channels = (int)archive_whole(state, (uint64_t)carried->channels);
    pack_wholes(state, (size_t *[]){&carried->points, &carried->q_count}, 2);
    if (state->reading)
        carried->options = *options;
    pack_reals(state,
               (double *[]){&carried->diameter, &carried->volume, &carried->options.tolerance,
                            &carried->options.memory_taken},
               4);
    sum_plan plan = carried->plan;
    pack_plan(state, &plan);
    if (!state->reading)
        return;
    carried->plan.threads = options->threads;
    carried->is_made = plan.bytes <= options->memory && plan_adopt(&carried->plan, &plan, options);
}

static void pack_calculator(archive *state, const run_state *run) {
    calculator *calc = run->calc;
    pack_totals(state, &calc->totals, run->failed);
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        pack_carried(state, &calc->carried[kind], &calc->with.options);
        pack_plan(state, &calc->totals.plan[kind]);
    }
}

debye_status resume_refuse_other_frames(const checkpoint *saved, debye_error *error) {
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "%s: the frames that were read differ from those of the checkpoint; run with the same "
        "memory as before and, if an older version wrote the checkpoint, with the settings that "
        "the changelog lists for the old result; or remove the checkpoint to start again",
        saved->path);
}

static resume_point point_before(const run_state *run, const frame_batch *batch) {
    resume_point reached = {.frames = run->frames_reached,
                            .done = (*run->saved)->last.done,
                            .row_bytes = blocks_bytes(run->blocks)};
    for (const calc_frame *frame = batch->frame; frame < batch->frame + batch->count; frame++) {
        if (frame->status != DEBYE_OK)
            continue;
        reached.done = reached.share > 0 ? reached.done : frame->share_done;
        reached.share += frame->share;
        for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
            reached.sums += view_needs(&run->calc->view, kind);
    }
    return reached;
}

static debye_status restore(const run_state *run, debye_error *error) {
    const checkpoint *saved = *run->saved;
    block_store *blocks = run->blocks;
    archive state = archive_reader(saved->state.bytes, saved->state.size);
    blocks->capacity = archive_whole(&state, 0);
    blocks->places = POOL_ARRAY(&blocks->memory, block_place, blocks->capacity);
    if (!blocks->places)
        return OUT_OF_MEMORY(error);
    for (blocks->count = 0; blocks->count < blocks->capacity; blocks->count++)
        pack_place(&state, &blocks->places[blocks->count]);
    const uint64_t digest = archive_whole(&state, 0);
    const size_t failures_told = run->failed->count;
    pack_calculator(&state, run);
    if (state.failed)
        return OUT_OF_MEMORY(error);
    if (run->failed->count > failures_told)
        tell(run->calc->with.caller, DEBYE_WARNING,
             "%zu files were read but could not be computed before this run was resumed; their "
             "blocks are marked as failed",
             run->failed->count - failures_told);
    return digest == run->frames_digest ? DEBYE_OK : resume_refuse_other_frames(saved, error);
}

static debye_status remember(run_state *run, const frame_batch *batch, debye_error *error) {
    archive *state = &(*run->saved)->state;
    block_store *blocks = run->blocks;
    if (!run->has_caught_up && (*run->saved)->last.frames > 0)
        TRY(restore(run, error));
    run->has_caught_up = true;
    const resume_point reached = point_before(run, batch);
    if (reached.row_bytes)
        TRY(spool_finish(&blocks->spooled, error));
    for (size_t i = reopen_list(state, blocks->count, WORDS_OF_PLACE); i < blocks->count; i++)
        pack_place(state, &blocks->places[i]);
    (void)archive_whole(state, run->frames_digest);
    pack_calculator(state, run);
    return pass_resume_point(run->saved, reached, run->calc->with.caller, error);
}

debye_status resume_reach_batch(run_state *run, const frame_batch *batch, bool *is_done,
                                debye_error *error) {
    *is_done = *run->saved && run->frames_reached < (*run->saved)->last.frames;
    if (!*run->saved)
        return DEBYE_OK;
    if (!*is_done)
        TRY(remember(run, batch, error));
    for (const calc_frame *frame = batch->frame; frame < batch->frame + batch->count; frame++) {
        const uint64_t label[2] = {frame->label.file,
                                   frame->status == DEBYE_OK ? frame->label.frame : NO_FRAME};
        run->frames_digest = digest_add(run->frames_digest, label, sizeof label);
        /* Frames that were finished under other defaults must not be mixed with these. */
        if (frame->status == DEBYE_OK && frame->is_revised)
            run->frames_digest = digest_add(run->frames_digest, label, sizeof label);
    }
    run->frames_reached += batch->count;
    return DEBYE_OK;
}

static void write_rows(archive *state, const screening_state *screening, size_t count) {
    const screening_rows *rows = screening->rows;
    const size_t there = reopen_list(state, count, rows->width);
    if (count > there)
        archive_write(state, screening_row(rows, there),
                      (count - there) * rows->width * sizeof(double));
    (void)archive_whole(state, rows->best);
    (void)archive_real(state, *screening->worst_error);
    (void)archive_whole(state, ROWS_REVISION);
}

debye_status resume_recall_rows(checkpoint *saved, screening_state *screening, pool *memory,
                                size_t *count, debye_error *error) {
    screening_rows *rows = screening->rows;
    const size_t row_bytes = rows->width * sizeof(double);
    archive state = archive_reader(saved->state.bytes, saved->state.size);
    *count = rows->capacity = archive_whole(&state, 0);
    rows->values = pool_take(memory, *count, row_bytes);
    if (!rows->values)
        return OUT_OF_MEMORY(error);
    archive_bytes(&state, rows->values, *count * row_bytes);
    rows->best = archive_whole(&state, 0);
    *screening->worst_error = archive_real(&state, 0);
    screening->lacks_factors = saved->state.size != *count * row_bytes + 4 * sizeof(uint64_t);
    return state.failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
}

debye_status resume_rewrite_rows(checkpoint **saved, const screening_state *screening, size_t count,
                                 debye_error *error) {
    archive_clear(&(*saved)->state);
    write_rows(&(*saved)->state, screening, count);
    return check_state(saved, error);
}

debye_status resume_remember_row(checkpoint **saved, const screening_state *screening,
                                 const calc_frame *frame, const listener *caller,
                                 debye_error *error) {
    write_rows(&(*saved)->state, screening, screening->rows->count);
    resume_point reached = {.frames = screening->rows->count, .done = (*saved)->last.done};
    if (frame->status == DEBYE_OK) {
        reached.done = frame->share_done + frame->share;
        reached.share = fmin(frame->share, 1 - reached.done);
    }
    return pass_resume_point(saved, reached, caller, error);
}

/* Where pairs are counted once, a resumed fit finds them in the checkpoint and takes the same steps
   again. A crystal is summed at every step, so its fit goes on from its last values instead. A
   discrete search is not a descent, and has no last values. */
static bool must_save_steps(const refinement *fit) {
    const fit_candidate *candidate = fit->candidate;
    bool sums_each_step = false;
    for (size_t part = 0; part < candidate->joint->part_count; part++)
        sums_each_step |= candidate->parts[part].calc->kind->sum != NULL;
    for (size_t j = 0; j < fit->problem.count; j++)
        sums_each_step &= fit->problem.parameters[j].kind != FIT_DISCRETE;
    return sums_each_step && candidate->saved && *candidate->saved;
}

/* The values are as the solver has them. */
static void pack_steps(archive *state, refinement *fit) {
    fit->steps = archive_whole(state, fit->steps);
    for (size_t j = 0; j < fit->problem.count; j++)
        fit->searched[j] = archive_real(state, fit->searched[j]);
}

debye_status resume_recall_steps(refinement *fit, debye_error *error) {
    fit->saves_steps = must_save_steps(fit);
    const checkpoint *saved = fit->saves_steps ? *fit->candidate->saved : NULL;
    if (!saved || saved->state.size != (fit->problem.count + 1) * sizeof(uint64_t))
        return DEBYE_OK;
    archive state = archive_reader(saved->state.bytes, saved->state.size);
    pack_steps(&state, fit);
    tell(fit->whole.caller, DEBYE_NOTE, "fit: resuming from step %zu", fit->steps);
    fit_solution *solution = &fit->candidate->found.solution;
    solution->iterations = (int)fit->steps;
    for (size_t j = 0; j < fit->problem.count; j++) {
        solution->parameters[j].value = fit->searched[j];
        fit->problem.parameters[j].scan_step = 0;
    }
    return problem_take_solution(fit, error);
}

debye_status resume_remember_step(refinement *fit, const double *values, double fraction,
                                  debye_error *error) {
    checkpoint **saved = fit->candidate->saved;
    if (!fit->saves_steps || !*saved)
        return DEBYE_OK;
    memcpy(fit->searched, values, fit->problem.count * sizeof *values);
    fit->steps++;
    archive_clear(&(*saved)->state);
    pack_steps(&(*saved)->state, fit);
    (*saved)->has_news = true;
    return pass_resume_point(saved, (resume_point){.done = fmax((*saved)->last.done, fraction)},
                             fit->whole.caller, error);
}

debye_status resume_save_on_leaving(checkpoint *saved, debye_status status, const listener *caller,
                                    debye_error *error) {
    /* Corrected input would be another job's. */
    if (status == DEBYE_OK || status == DEBYE_BAD_INPUT || !saved)
        return status;
    const double percent = 100 * checkpoint_fraction(saved);
    debye_error cause;
    if (status != DEBYE_STOPPED) {
        if (saved->has_news && checkpoint_save(saved, &cause) == DEBYE_OK)
            tell(caller, DEBYE_NOTE, "%.1f%% of the work is saved in %s", percent, saved->path);
        return status;
    }
    const bool is_saved = saved->is_on_disk && !saved->has_news;
    if (!is_saved && checkpoint_save(saved, &cause) != DEBYE_OK)
        return FAIL(error, DEBYE_FAILED, "stopped, and the checkpoint was not saved: %s",
                    cause.message);
    return FAIL(error, DEBYE_STOPPED,
                "stopped, with %.1f%% of the work saved in %s; the same command resumes", percent,
                saved->path);
}
