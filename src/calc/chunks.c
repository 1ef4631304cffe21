/* Each pass of a frame is posed as a job, summed, and made into curves. To go to other ranks, into
 * a checkpoint or to a GPU together, the sums of a chunk are all posed first. */
#include "calc/chunks.h"

#include <omp.h>

#include "calc/progress.h"
#include "sum/delegate.h"

typedef struct {
    const calculator *calc;
    const batch_plan *plan;
    calc_frame *frames;
    size_t count;
    atomic_bool stopping;
} chunk;

debye_status frame_show_pass(const calculator *calc, const sum_options *options, calc_frame *frame,
                             const pair_pass *pass, debye_error *error) {
    const curve_context context = calculator_context(calc, &frame->sample);
    /* Other threads are reading the calculator's own. */
    box_pattern own = {0};
    const bool is_shared = box_pattern_fits(&calc->box, &context);
    debye_status status = is_shared || pass->kind != PASS_PATTERN
                              ? DEBYE_OK
                              : box_pattern_make(&own, &context, options, error);
    frame->error_estimate = fmax(frame->error_estimate, pass->result.error_estimate);
    if (status == DEBYE_OK)
        status = curves_of_sums(&context, pass, is_shared ? &calc->box : &own, options,
                                &frame->curves, error);
    pool_release(&own.memory);
    return status;
}

static debye_status begin_frame(const chunk *self, calc_frame *frame, debye_error *error) {
    const curve_context context = calculator_context(self->calc, &frame->sample);
    frame->error_estimate = frame->seconds = 0;
    memcpy(frame->plan, self->plan->lead, sizeof frame->plan);
    return self->plan->mixes ? DEBYE_OK : curves_begin(&context, &frame->curves, error);
}

static debye_status pose_pass(const chunk *self, calc_frame *frame, pass_kind kind,
                              debye_error *error) {
    const curve_context context = calculator_context(self->calc, &frame->sample);
    pair_pass *pass = &frame->pass[kind];
    TRY(pass_outline(&context, kind, self->plan->mixes, pass, error));
    if (!self->plan->is_together)
        TRY(frame_fit_plan(self->calc, frame, pass, &self->plan->options, &frame->plan[kind],
                           error));
    return pass_weigh(&context, pass, error);
}

static debye_status take_pass(const chunk *self, calc_frame *frame, pass_kind kind,
                              debye_error *error) {
    const curve_context context = calculator_context(self->calc, &frame->sample);
    const pair_pass *pass = &frame->pass[kind];
    frame->seconds += pass->result.seconds / self->plan->workers;
    if (self->plan->mixes)
        return DEBYE_OK;
    return kind == PASS_SHELLS
               ? curves_add_shells(&context, pass, 1, &frame->curves, error)
               : frame_show_pass(self->calc, &self->plan->options, frame, pass, error);
}

static debye_status run_pass(const chunk *self, calc_frame *frame, pass_kind kind,
                             progress_span *progress, debye_error *error) {
    pair_pass *pass = &frame->pass[kind];
    TRY(pose_pass(self, frame, kind, error));
    sum_options options = frame->plan[kind].options;
    /* A GPU's host threads work in short bursts, and one that waits for a core holds up the others.
       So a core is left for reading the next frame. */
    if (frame->plan[kind].plan.device == SUM_DEVICE_GPU && self->calc->bytes_elsewhere > 0 &&
        options.threads > 1)
        options.threads--;
    progress_watch(progress, &options);
    const phase_kind *own = self->calc->kind;
    TRY(own->sum && kind != PASS_SHELLS
            ? own->sum(self->calc, frame, false, &options, pass, error)
            : sum_run(&pass->job, &options, &frame->plan[kind].plan, &pass->result, error));
    return take_pass(self, frame, kind, error);
}

static debye_status run_frame(chunk *self, calc_frame *frame, bool on_callers_thread,
                              debye_error *error) {
    progress_span progress = {self->calc->with.caller, &self->stopping, on_callers_thread,
                              frame->share_done, 0};
    if (self->stopping)
        return FAIL(error, DEBYE_STOPPED, "stopped");
    TRY(begin_frame(self, frame, error));
    double seconds = 0;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        seconds += frame->plan[kind].plan.seconds;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        if (!view_needs(&self->calc->view, kind))
            continue;
        progress.share =
            frame->share * (seconds > 0 ? frame->plan[kind].plan.seconds / seconds : 1);
        TRY(run_pass(self, frame, kind, &progress, error));
        progress.done += progress.share;
        /* The next frame can use this memory while it is in cache. The last may be validated. */
        if (!self->plan->mixes && frame + 1 < self->frames + self->count)
            pass_release(&frame->pass[kind]);
    }
    return DEBYE_OK;
}

static debye_status pose_frame(chunk *self, calc_frame *frame, bool on_callers_thread,
                               debye_error *error) {
    (void)on_callers_thread;
    TRY(begin_frame(self, frame, error));
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        if (view_needs(&self->calc->view, kind))
            TRY(pose_pass(self, frame, kind, error));
    return DEBYE_OK;
}

static debye_status take_frame(chunk *self, calc_frame *frame, bool on_callers_thread,
                               debye_error *error) {
    (void)on_callers_thread;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        if (view_needs(&self->calc->view, kind))
            TRY(take_pass(self, frame, kind, error));
    return DEBYE_OK;
}

static void for_each_frame(chunk *self,
                           debye_status (*step)(chunk *, calc_frame *, bool, debye_error *)) {
    calc_frame *frames = self->frames;
    /* One worker stays out of any parallel region, where an engine's threads would be nested. */
    if (self->plan->workers == 1) {
        for (calc_frame *frame = frames; frame < frames + self->count; frame++)
            if (frame->status == DEBYE_OK)
                frame->status = step(self, frame, true, &frame->cause);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(self->plan->workers)
    for (size_t i = 0; i < self->count; i++)
        if (frames[i].status == DEBYE_OK)
            frames[i].status = step(self, &frames[i], omp_get_thread_num() == 0, &frames[i].cause);
}

static debye_status distribute(chunk *self, debye_error *error) {
    for_each_frame(self, pose_frame);
    sum_item items[BATCH_FRAMES * PASS_KINDS];
    size_t posed = 0;
    progress_span progress = {self->calc->with.caller, &self->stopping, true, 0, 0};
    for (calc_frame *frame = self->frames; frame < self->frames + self->count; frame++) {
        if (frame->status != DEBYE_OK)
            continue;
        progress.done = posed ? progress.done : frame->share_done;
        progress.share += frame->share;
        for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
            if (view_needs(&self->calc->view, kind))
                items[posed++] = (sum_item){&frame->pass[kind].job,  &frame->plan[kind].options,
                                            &frame->plan[kind].plan, &frame->pass[kind].result,
                                            &frame->status,          &frame->cause};
    }
    sum_options here = self->plan->options;
    here.threads = self->plan->workers;
    progress_watch(&progress, &here);
    const double start = seconds_now();
    TRY((self->plan->is_together ? sum_run_together : here.delegate->run_each)(items, posed, &here,
                                                                               error));
    /* The sums' own times were spent side by side. */
    const double each = (seconds_now() - start) * here.threads / (double)(posed + !posed);
    for (size_t k = 0; k < posed; k++)
        items[k].result->seconds = each;
    for_each_frame(self, take_frame);
    return DEBYE_OK;
}

debye_status chunk_run(const calculator *calc, const batch_plan *plan, calc_frame *frames,
                       size_t count, debye_error *error) {
    chunk self = {calc, plan, frames, count, false};
    /* The other threads may take every frame of a chunk, and only this one may ask the caller. */
    if (count > 1 && !progress_report(0, &(progress_span){calc->with.caller, &self.stopping, true,
                                                          frames->share_done, 0}))
        return FAIL(error, DEBYE_STOPPED, "stopped");
    double seconds = 0;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        seconds += plan->lead[kind].plan.seconds;
    const sum_delegate *delegate = plan->options.delegate;
    if (plan->is_together || (plan->chunk > 1 && delegate && !calc->kind->sum &&
                              delegate->wants(delegate, seconds * (double)count / plan->workers)))
        return distribute(&self, error);
    for_each_frame(&self, run_frame);
    return DEBYE_OK;
}
