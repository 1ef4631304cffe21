/* Runs the frames of a batch in chunks, and adds them to the totals in their order. Frames that are
   alike may be mixed: their distances are added, and made into curves once. */
#include "calc/chunks.h"
#include "calc/pair_store.h"

typedef struct {
    calculator *calc;
    frame_sink sink;
    calc_frame *frames;
    size_t count;
    batch_plan plan;
    pair_store mixed[PASS_KINDS];
} batch_work;

static void release_passes(calc_frame *frame) {
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        pass_release(&frame->pass[kind]);
}

void calculator_keep_last(calculator *calc, calc_frame *frame) {
    if (calc->last && calc->last != frame)
        frame_release(calc->last);
    calc->last = frame;
    for (pass_kind kind = 0; frame && kind < PASS_KINDS; kind++)
        calc->totals.plan[kind] = frame->plan[kind].plan;
}

static debye_status add_to_totals(calculator *calc, calc_frame *frame, size_t frames,
                                  debye_error *error) {
    const curve_context context = calculator_context(calc, &frame->sample);
    TRY(calculator_add_curves(calc, &frame->curves, frames, error));
    if (calc->kind->add_totals)
        TRY(calc->kind->add_totals(&context, &calc->totals.curves.sum, error));
    calc->totals.seconds += frame->seconds;
    calc->totals.worst_error = fmax(calc->totals.worst_error, frame->error_estimate);
    accumulator_release(&frame->curves.sum);
    calculator_keep_last(calc, frame);
    return DEBYE_OK;
}

static debye_status add_frame(batch_work *work, calc_frame *frame, debye_error *error) {
    TRY(work->sink.take(work->sink.context, frame, error));
    if (frame->status == DEBYE_OK)
        return add_to_totals(work->calc, frame, 1, error);
    calculator_keep_last(work->calc, NULL);
    frame_release(frame);
    return DEBYE_OK;
}

/* The last frame's sample stands for all, and it takes their curves. */
static debye_status mix_frame(batch_work *work, calc_frame *frame, debye_error *error) {
    const curve_context context = calculator_context(work->calc, &frame->sample);
    calc_frame *mean = &work->frames[work->count - 1];
    TRY(frame_failure(frame, error));
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        if (view_needs(context.view, kind))
            TRY(kind == PASS_SHELLS
                    ? curves_add_shells(&context, &frame->pass[kind], 1 / (double)work->count,
                                        &mean->curves, error)
                    : pair_store_add(&work->mixed[kind], &frame->pass[kind], false, work->count,
                                     error));
    if (frame != mean)
        release_passes(frame);
    return DEBYE_OK;
}

static debye_status run_chunks(batch_work *work, debye_error *error) {
    for (size_t first = 0; first < work->count; first += work->plan.chunk) {
        const size_t left = work->count - first;
        const size_t count = left < work->plan.chunk ? left : work->plan.chunk;
        TRY(chunk_run(work->calc, &work->plan, &work->frames[first], count, error));
        for (size_t i = first; i < first + count; i++)
            TRY((work->plan.mixes ? mix_frame : add_frame)(work, &work->frames[i], error));
    }
    return DEBYE_OK;
}

static debye_status show_mixture(batch_work *work, calc_frame *mean, pass_kind kind,
                                 debye_error *error) {
    const curve_context context = calculator_context(work->calc, &mean->sample);
    const sum_options *options = &mean->plan[kind].options;
    pair_pass pass;
    const double start = seconds_now();
    debye_status status =
        pair_store_recall(&work->mixed[kind], &context, kind, true, options, &pass, error);
    mean->seconds += seconds_now() - start;
    if (status == DEBYE_OK && !(pass.result.error_estimate <= options->tolerance))
        status =
            FAIL(error, DEBYE_INACCURATE, "the combined distance histogram misses the tolerance");
    if (status == DEBYE_OK)
        status = frame_show_pass(work->calc, &work->plan.options, mean, &pass, error);
    pass_release(&pass);
    return status;
}

static debye_status run_mixed(batch_work *work, debye_error *error) {
    calc_frame *mean = &work->frames[work->count - 1];
    const curve_context context = calculator_context(work->calc, &mean->sample);
    TRY(curves_begin(&context, &mean->curves, error));
    TRY(run_chunks(work, error));
    for (pass_kind kind = 0; kind < PASS_SHELLS; kind++)
        if (view_needs(context.view, kind))
            TRY(show_mixture(work, mean, kind, error));
    for (calc_frame *frame = work->frames; frame < mean; frame++) {
        mean->seconds += frame->seconds;
        frame_release(frame);
    }
    return add_to_totals(work->calc, mean, work->count, error);
}

static bool may_mix(const batch_work *work) {
    const calculator *calc = work->calc;
    bool alike =
        !calc->kind->add_totals && !calc->kind->sum && !calc->view.model->keeps_frames_apart;
    for (const calc_frame *frame = work->frames; alike && frame < work->frames + work->count;
         frame++)
        alike = frame->status == DEBYE_OK &&
                samples_are_alike(&calc->view, &work->frames->sample, &frame->sample);
    return alike;
}

/* Makes all that the frames share. The first has not failed so far. */
static debye_status prepare(batch_work *work, debye_error *error) {
    calculator *calc = work->calc;
    const calc_frame *first = work->frames;
    TRY(calculator_prepare(calc, work->frames, work->count, error));
    if (first->status != DEBYE_OK)
        return first->status;
    TRY(batch_make_plan(calc, first, work->count, may_mix(work), &work->plan, error));
    TRY(grid_tabulate(&calc->grid, calc->species, calc->with.caller, error));
    TRY(grid_plan_transform(&calc->grid, &calc->view.request, first->is_one_of_several,
                            &work->plan.options, error));
    const curve_context context = calculator_context(calc, &first->sample);
    return box_pattern_make(&calc->box, &context, &work->plan.options, error);
}

/* Where mixing fails, as when its estimate is too large, each frame is run by itself. */
static debye_status run_prepared(batch_work *work, debye_error *error) {
    if (work->plan.mixes) {
        const debye_status status = run_mixed(work, error);
        for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
            pair_store_release(&work->mixed[kind]);
        if (status != DEBYE_INACCURATE && status != DEBYE_BAD_INPUT)
            return status;
        for (calc_frame *frame = work->frames; frame < work->frames + work->count; frame++) {
            release_passes(frame);
            accumulator_release(&frame->curves.sum);
            frame->status = DEBYE_OK;
        }
        TRY(batch_make_plan(work->calc, work->frames, work->count, false, &work->plan, error));
    }
    TRY(run_chunks(work, error));
    if (work->count == 1 && work->frames->status == DEBYE_OK)
        memcpy(work->calc->carried, work->frames->plan, sizeof work->frames->plan);
    return DEBYE_OK;
}

static debye_status compute_frames(calculator *calc, frame_sink sink, calc_frame *frames,
                                   size_t count, debye_error *error) {
    batch_work work = {.calc = calc, .sink = sink, .frames = frames, .count = count};
    for (; work.count > 0 && work.frames->status != DEBYE_OK; work.frames++, work.count--)
        TRY(add_frame(&work, work.frames, error));
    if (work.count == 0)
        return DEBYE_OK;
    calc_frame *first = work.frames;
    const debye_status status = prepare(&work, &first->cause);
    if (status == DEBYE_OK)
        return run_prepared(&work, error);
    /* Which frame is at fault shows when each is taken alone. */
    if (work.count == 1 || status != DEBYE_BAD_INPUT) {
        first->status = status;
        return add_frame(&work, first, error);
    }
    for (size_t i = 0; i < work.count; i++) {
        calculator_keep_last(calc, NULL);
        TRY(compute_frames(calc, sink, &work.frames[i], 1, error));
    }
    return DEBYE_OK;
}

debye_status calculator_run(calculator *calc, frame_batch *batch, frame_sink sink,
                            debye_error *error) {
    calculator_keep_last(calc, NULL);
    for (calc_frame *frame = batch->frame; frame < batch->frame + batch->count; frame++)
        if (frame->status == DEBYE_OK)
            frame->status = calculator_admit(calc, frame, &frame->cause);
    const size_t small = batch->count - !frame_is_small(&batch->frame[batch->count - 1]);
    TRY(compute_frames(calc, sink, batch->frame, small, error));
    return compute_frames(calc, sink, &batch->frame[small], batch->count - small, error);
}
