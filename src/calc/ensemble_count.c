/* Counts the pairs of an ensemble, and chooses what to keep of them. */
#include "calc/ensemble.h"
#include "calc/plans.h"

/* Past the largest q of the start, for an instrument whose widths grow. */
static const double instrument_margin = 1.05;
/* Distances give the error at other factors, where sums must be counted again. So they are kept if
   they cost less than this many times the sums. */
static const double worth_of_distances = 2;

static bool needs_distances(const ensemble *self) {
    return self->effects & (CHANGES_STACKING | CHANGES_LENGTHS | CHANGES_WIDTHS | CHANGES_SIZE) ||
           (self->effects & CHANGES_MOTION && view_has_widths(&self->calc.view));
}

/* A job that keeps its distances has only the ends of its axis. Its upper end must cover every q
   that the free parameters can ask for. */
static void reach_further(const model_view *view, pair_pass *pass) {
    const unsigned effects = ensemble_effects(view);
    double *q = (double *)pass->job.q;
    /* The last node of a quadrature comes nearer to q.max as its grid grows. */
    q[1] = fmax(q[1], view->request.max_q * view_stretch(view));
    q[1] *= effects & CHANGES_INSTRUMENT ? instrument_margin : 1;
    if (effects & CHANGES_LENGTHS)
        q[1] *= view_most_stretch(view) / view_stretch(view);
}

/* A fit needs the sums of each pair of components, and not only their total. */
static debye_status outline_for_fit(const curve_context *context, pass_kind kind, bool keeps,
                                    pair_pass *pass, debye_error *error) {
    TRY(pass_outline(context, kind, keeps, pass, error));
    pass->job.intensity_only = false;
    if (pass->job.keeps_distances)
        reach_further(context->view, pass);
    return DEBYE_OK;
}

static debye_status pose_pass(const ensemble *self, calc_frame *frame, bool varied,
                              debye_error *error) {
    const calculator *calc = &self->calc;
    const curve_context context = calculator_context(calc, &frame->sample);
    pair_pass *pass = &frame->pass[self->pass];
    pass_plan *plan = &frame->plan[self->pass];
    TRY(outline_for_fit(&context, self->pass, varied && needs_distances(self), pass, error));
    *plan = (pass_plan){0};
    TRY(frame_fit_plan(calc, frame, pass, &calc->with.options, plan, error));
    TRY(pass_weigh(&context, pass, error));
    if (!varied || pass->job.keeps_distances ||
        !(self->effects & (CHANGES_FACTORS | CHANGES_MOTION)))
        return DEBYE_OK;
    pass_plan keeping = {0};
    pass->job.keeps_distances = true;
    pass->job.keeps_distances =
        frame_fit_plan(calc, frame, pass, &calc->with.options, &keeping, NULL) == DEBYE_OK &&
        keeping.plan.seconds < worth_of_distances * plan->plan.seconds;
    if (pass->job.keeps_distances)
        *plan = keeping;
    return DEBYE_OK;
}

debye_status ensembles_count_ahead(calculator *calc, const sum_options *options,
                                   calc_frame **frames, size_t count, debye_error *error) {
    const pass_kind kind = view_pass_of(&calc->view, calc->view.experiment->data->curve);
    batch_plan plan;
    if (count == 0 || !batch_plan_counts(calc, frames[0], count, options, &plan))
        return DEBYE_OK;
    TRY(grid_tabulate(&calc->grid, calc->species, &(listener){0}, error));
    sum_item items[BATCH_FRAMES];
    size_t posed = 0;
    /* The fit of a frame that fails here counts it again, and says why. */
    debye_status failure = DEBYE_OK;
    for (size_t i = 0; i < count; i++) {
        calc_frame *frame = frames[i];
        /* With a B for each atom, what is kept depends on the fit's own axis. */
        if (frame->sample.variances.own)
            continue;
        const curve_context context = calculator_context(calc, &frame->sample);
        TRY(outline_for_fit(&context, kind, true, &frame->pass[kind], error));
        TRY(pass_weigh(&context, &frame->pass[kind], error));
        frame->counted_by = plan.lead[kind].plan;
        items[posed++] = (sum_item){&frame->pass[kind].job,
                                    &plan.lead[kind].options,
                                    &frame->counted_by,
                                    &frame->counted,
                                    &failure,
                                    NULL};
    }
    sum_options together = plan.options;
    together.threads = plan.workers;
    return sum_run_together(items, posed, &together, error);
}

/* Takes the frame's distances if they were counted ahead and serve, and otherwise counts them. */
static debye_status run_pass(calc_frame *frame, pair_pass *pass, pass_plan *plan,
                             debye_error *error) {
    sum_result counted = frame->counted, *result = &pass->result;
    frame->counted = (sum_result){0};
    if (counted.distances &&
        sum_from_distances(counted.distances, &pass->job, &plan->options, result, NULL) ==
            DEBYE_OK &&
        result->error_estimate <= plan->options.tolerance) {
        pool_adopt(&result->memory, &counted.memory);
        result->distances = counted.distances;
        result->seconds += counted.seconds;
        plan->plan = frame->counted_by;
        return DEBYE_OK;
    }
    pool_release(&counted.memory);
    pool_release(&result->memory);
    return sum_run(&pass->job, &plan->options, &plan->plan, result, error);
}

static debye_status count_group(ensemble *self, frame_group *group, bool varied,
                                debye_error *error) {
    const bool keeps_sums = !varied || !needs_distances(self);
    for (size_t i = 0; i < group->count; i++) {
        calc_frame *frame = group->frames[i];
        pair_pass *pass = &frame->pass[self->pass];
        pass_plan *plan = &frame->plan[self->pass];
        TRY(pose_pass(self, frame, varied, error));
        if (self->calc.kind->sum)
            continue;
        if (self->follows_size) {
            family_open(&group->family, &frame->particles);
            continue;
        }
        pass->job.keeps_errors = varied && keeps_sums && group->count == 1 && !pass->job.lattice;
        TRY(run_pass(frame, pass, plan, error));
        self->calc.totals.seconds += pass->result.seconds;
        TRY(pair_store_add(&group->store, pass, keeps_sums, group->count, error));
        if (i + 1 < group->count)
            pass_release(pass);
        else
            TRY(pair_store_tabulate(&group->store, pass, &plan->options, error));
    }
    /* The error of the sums was estimated for these factors alone. */
    if (varied && !group->store.distances && self->effects & (CHANGES_FACTORS | CHANGES_MOTION))
        group->store.error_estimate = INFINITY;
    return DEBYE_OK;
}

/* A family's mixture is near to what a run with these sizes would cut, and is not the same. */
static debye_status cut_exactly(const calculator *calc, frame_group *group, debye_error *error) {
    calc_frame *frame = group->frames[0];
    group->first = frame->particles;
    frame->particles = (particle_set){0};
    size_distribution sizes = particles_sizes(&calc->view);
    sizes.cancels = group->first.sizes.cancels;
    TRY(particles_cut(&calc->view, &frame->read, &sizes, calc->with.options.memory,
                      &frame->particles, error));
    frame->extent.diameter = frame->particles.diameter;
    sample_add_up(&frame->sample, calc->species, frame->particles.copies);
    return DEBYE_OK;
}

debye_status ensemble_count(ensemble *self, const double *values, bool varied, debye_error *error) {
    model_view *view = &self->calc.view;
    const bool has_sizes = self->effects & CHANGES_SIZE && !self->calc.kind->sum;
    ensemble_forget_counts(self);
    ensemble_set(self, values);
    if (view->phase->cutoff > 0)
        view->cutoff = view->phase->cutoff;
    self->counted_cutoff = view->cutoff;
    self->counted_stretch = view_stretch(view);
    self->is_varied = varied;
    TRY(ensemble_follow(self, error));
    self->follows_size = has_sizes && varied;
    for (size_t i = 0; has_sizes && !varied && i < self->group_count; i++)
        TRY(cut_exactly(&self->calc, &self->groups[i], error));
    TRY(ensemble_make_grid(self, error));
    for (size_t i = 0; i < self->group_count; i++)
        TRY(count_group(self, &self->groups[i], varied, error));
    return DEBYE_OK;
}
