/* The gradients of the frames of a batch: small frames side by side or on a GPU together, and a
 * large one by itself. */
#include <omp.h>

#include "calc/gradient.h"
#include "calc/progress.h"

typedef struct {
    const calculator *calc;
    sum_options options;
    gradient_request wanted[BATCH_FRAMES];
    atomic_bool stopping;

    bool is_together;
    backward *begun[BATCH_FRAMES];
    gradient_item pairs[BATCH_FRAMES];
} frames_work;

static debye_status do_frame(frames_work *work, calc_frame *frame, const gradient_request *wanted,
                             bool on_callers_thread) {
    const calculator *calc = work->calc;
    const curve_context context = calculator_context(calc, &frame->sample);
    progress_span progress = {calc->with.caller, &work->stopping, on_callers_thread,
                              frame->share_done, frame->share};
    sum_options options = work->options;
    progress_watch(&progress, &options);
    box_pattern own = {0};
    const bool is_shared = box_pattern_fits(&calc->box, &context);
    debye_status status =
        is_shared ? DEBYE_OK : box_pattern_make(&own, &context, &options, &frame->cause);
    const box_pattern *box = is_shared ? &calc->box : &own;
    const ptrdiff_t n = wanted - work->wanted;
    if (status == DEBYE_OK)
        status = work->is_together
                     ? backward_begin(&context, box, wanted, &options, &work->begun[n],
                                      &work->pairs[n], &frame->cause)
                     : gradient_of_sample(&context, box, wanted, &options, &frame->cause);
    pool_release(&own.memory);
    return status;
}

static void move_past(gradient_request *wanted, size_t rows, size_t atoms) {
    debye_derivatives *into = &wanted->into;
    wanted->weights += rows;
    into->positions = into->positions ? into->positions + 3 * atoms : NULL;
    into->occupancy = into->occupancy ? into->occupancy + atoms : NULL;
    into->biso = into->biso ? into->biso + atoms : NULL;
}

static debye_status check_frames(const calc_frame *frames, size_t count, debye_error *error) {
    for (const calc_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->status == DEBYE_BAD_INPUT && frame->is_one_of_several)
            return FAIL(error, frame->status, "%s: %s", frame->source, frame->cause.message);
        TRY(frame_failure(frame, error));
    }
    return DEBYE_OK;
}

static debye_status do_side_by_side(frames_work *work, calc_frame *frames, size_t count,
                                    debye_error *error) {
    const calculator *calc = work->calc;
    const curve_context context = calculator_context(calc, &frames->sample);
    sum_options whole = work->options;
    pair_pass outline;
    const debye_status status = pass_outline(
        &context, view_pass_of(&calc->view, work->wanted->curve), false, &outline, error);
    work->is_together = status == DEBYE_OK && sum_gradient_suits_gpu(&outline.job, &whole);
    pass_release(&outline);
    TRY(status);
    const int workers = (int)fmin(whole.threads, (double)count);
    work->options.threads = 1;
    work->options.device = SUM_DEVICE_CPU;
    work->options.memory /= workers;
#pragma omp parallel for schedule(dynamic) num_threads(workers)
    for (size_t i = 0; i < count; i++)
        frames[i].status = do_frame(work, &frames[i], &work->wanted[i], omp_get_thread_num() == 0);
    TRY(check_frames(frames, count, error));
    if (!work->is_together)
        return DEBYE_OK;
    progress_span progress = {calc->with.caller, &work->stopping, true, frames->share_done,
                              frames->share * (double)count};
    progress_watch(&progress, &whole);
    TRY(sum_gradients(work->pairs, count, &whole, error));
    for (size_t i = 0; i < count; i++)
        backward_finish(work->begun[i]);
    return DEBYE_OK;
}

static debye_status do_frames(calculator *calc, calc_frame *frames, size_t count, double tolerance,
                              gradient_request *wanted, debye_error *error) {
    if (count == 0)
        return DEBYE_OK;
    frames_work work = {.calc = calc, .options = calc->with.options};
    work.options.tolerance = tolerance;
    work.options.repeats = nearbyint(1 / frames->share);
    work.options.delegate = NULL;
    TRY(calculator_prepare(calc, frames, count, error));
    for (size_t i = 0; i < count; i++) {
        TRY(frame_failure(&frames[i], error));
        work.wanted[i] = *wanted;
        move_past(wanted, request_rows(&calc->view.request, wanted->curve), frames[i].atoms->count);
    }
    TRY(grid_tabulate(&calc->grid, calc->species, calc->with.caller, error));
    const curve_context context = calculator_context(calc, &frames->sample);
    TRY(box_pattern_make(&calc->box, &context, &work.options, error));
    /* One frame stays out of any parallel region, where its own threads would be nested. */
    if (count == 1) {
        frames->status = do_frame(&work, frames, work.wanted, true);
        return check_frames(frames, count, error);
    }
    const debye_status status = do_side_by_side(&work, frames, count, error);
    for (size_t i = 0; i < count; i++)
        backward_release(work.begun[i]);
    return status;
}

debye_status gradient_of_frames(calculator *calc, frame_batch *batch, double tolerance,
                                gradient_request *wanted, debye_error *error) {
    const size_t small = batch->count - !frame_is_small(&batch->frame[batch->count - 1]);
    TRY(do_frames(calc, batch->frame, small, tolerance, wanted, error));
    return do_frames(calc, &batch->frame[small], batch->count - small, tolerance, wanted, error);
}
