/* The loop over frames: each batch is read, computed and added, while the next is being read. */
#include "job/resume.h"
#include "job/work.h"
#include "output/output.h"

/* A frame is read while another is computed if it takes no more than this part of the memory. */
static const double ahead_share = 0.125;

debye_status work_describe(job_work *work, size_t index, debye_error *error) {
    job_part *part = &work->parts[index];
    TRY(batch_open(&part->described, &work->memory, error));
    for (frame_batch *batch = &part->described;; batch = &work->batch[0]) {
        stream_fill(&part->stream, batch);
        if (batch->count == 0)
            return DEBYE_OK;
        TRY(frame_failure(batch->frame, error));
        debye_error cause;
        if (!part->calc.last)
            TRY(pass_on_failure(work->caller,
                                calculator_describe(&part->calc, batch->frame, &cause), &cause,
                                error));
    }
}

/* With output.frames = "each", a frame becomes a block, and a file that fails a block of nan. */
static debye_status take_frame(void *context, calc_frame *frame, debye_error *error) {
    job_work *work = context;
    job_results *results = work->results;
    const size_t file = frame->label.file;
    if (results->failed.count && results->failed.last == file) {
        frame->status = DEBYE_BAD_INPUT;
        return DEBYE_OK;
    }
    if (frame->status == DEBYE_OK)
        return work->parts->config->model.keeps_frames_apart
                   ? blocks_add(&results->blocks, frame->label, &frame->curves.sum, error)
                   : DEBYE_OK;
    const bool none_done =
        file + 1 == work->parts->config->file_count && work->parts->calc.totals.frames == 0;
    if (!stream_goes_on(work->parts->config, frame->status) || none_done)
        return frame_failure(frame, error);
    tell(work->caller, DEBYE_WARNING, "%s", frame->cause.message);
    results->failed = (failed_files){results->failed.count + 1, file};
    return blocks_add(&results->blocks, (frame_label){file, NO_FRAME}, &(curve_accumulator){0},
                      error);
}

/* Frames that a checkpoint has are only admitted, for their species and the cutoff. */
static debye_status pass_over(job_work *work, frame_batch *batch, debye_error *error) {
    for (calc_frame *frame = batch->frame; frame < batch->frame + batch->count; frame++) {
        if (frame->status == DEBYE_OK)
            frame->status = calculator_admit(&work->parts->calc, frame, &frame->cause);
        frame_release(frame);
        if (frame->status == DEBYE_OK)
            continue;
        if (!stream_goes_on(work->parts->config, frame->status))
            return frame_failure(frame, error);
        tell(work->caller, DEBYE_WARNING, "%s", frame->cause.message);
        work->results->failed.count++;
    }
    return DEBYE_OK;
}

static debye_status compute_batch(job_work *work, run_state *state, frame_batch *batch,
                                  debye_error *error) {
    bool is_done = false;
    TRY(resume_reach_batch(state, batch, &is_done, error));
    return is_done
               ? pass_over(work, batch, error)
               : calculator_run(&work->parts->calc, batch, (frame_sink){take_frame, work}, error);
}

static debye_status compute_batches(job_work *work, debye_error *error) {
    calculator *calc = &work->parts->calc;
    frame_stream *stream = &work->parts->stream;
    const setting_value *of = work->parts->config->settings.of;
    run_state state = {.saved = &work->saved,
                       .calc = calc,
                       .blocks = &work->results->blocks,
                       .failed = &work->results->failed};
    /* The format of a checkpoint has whole accumulators, which are up to three times as large. */
    if (!work->saved)
        state.blocks->left_out = accumulator_unshown(&calc->view.request);
    size_t turn = 0;
    stream_fill(stream, &work->batch[turn]);
    while (work->batch[turn].count > 0) {
        frame_batch *batch = &work->batch[turn];
        const structure *last = &batch->frame[batch->count - 1].read;
        const double bytes = (double)last->count * (double)structure_bytes_per_atom(last);
        /* The frame that was kept lies in the batch that is about to be filled. */
        calculator_keep_last(calc, NULL);
        const bool overlaps = of[COMPUTE_THREADS].number > 1 &&
                              bytes <= ahead_share * of[COMPUTE_MEMORY].number &&
                              stream_start_filling(stream, &work->batch[1 - turn]);
        calc->bytes_elsewhere = overlaps ? bytes : 0;
        const debye_status status = compute_batch(work, &state, batch, error);
        if (overlaps) {
            stream_wait(stream, status == DEBYE_OK);
            turn = 1 - turn;
        }
        TRY(status);
        if (!overlaps)
            stream_fill(stream, batch);
    }
    return work->saved && !state.has_caught_up ? resume_refuse_other_frames(work->saved, error)
                                               : DEBYE_OK;
}

debye_status work_run(job_work *work, debye_error *error) {
    curve_results *curves = &work->results->curves;
    const calculator *calc = &work->parts->calc;
    TRY(compute_batches(work, error));
    if (config_has_many_structures(work->parts->config))
        TRY(species_check_used(work->parts->calc.species->book, error));
    if (work->parts->config->model.keeps_frames_apart)
        TRY(spool_finish(&work->results->blocks.spooled, error));
    TRY(calculator_finish(&work->parts->calc, curves->mean, error));
    curves->settings = work->parts->config->settings;
    TRY(config_put_results(work->parts->config, NULL,
                           view_needs(&calc->view, PASS_PATTERN) && !calc->totals.cutoffs_differ
                               ? calc->view.cutoff
                               : 0,
                           &work->memory, &curves->settings, error));
    return curves_tell(work->results, curves, work->caller, error);
}
