/* Makes the curve of an ensemble from what was counted. */
#include "calc/ensemble.h"

#include "calc/plans.h"
#include "structure/nearest.h"

/* An error this many tolerances large may have moved a minimum, and so may a cutoff that is off by
   this share. */
static const double moving_error = 10, moving_cutoff = 1e-4;

unsigned ensemble_effects(const model_view *view) {
    return parameters_effects(&view->model->parameters) |
           (view_edge_row(view) != NO_PARAMETER ? CHANGES_LENGTHS : 0) |
           (view->phase->particle.bins.are_fitted ? CHANGES_SIZE : 0);
}

debye_status ensemble_open(ensemble *self, const calculator *parent, const sum_options *options,
                           calc_frame **frames, size_t count, debye_error *error) {
    const model_view *view = &parent->view;
    const parameter_table *table = &view->model->parameters;
    *self = (ensemble){.curve = view->experiment->data->curve,
                       .effects = ensemble_effects(view),
                       .frames = frames,
                       .frame_count = count,
                       .counted_stretch = view_stretch(view),
                       .counted_cutoff = view->cutoff};
    self->pass = view_pass_of(view, self->curve);
    calculator_copy(&self->calc, parent);
    self->calc.with.options = *options;
    self->values = POOL_ARRAY(&self->calc.memory, double, table->count);
    self->groups = POOL_ARRAY(&self->calc.memory, frame_group, count);
    if (!self->values || !self->groups)
        return OUT_OF_MEMORY(error);
    ensemble_set(self, view->values);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || self->effects & CHANGES_SIZE || parent->kind->sum ||
            !samples_are_alike(view, &frames[i - 1]->sample, &frames[i]->sample))
            self->groups[self->group_count++].frames = &frames[i];
        self->groups[self->group_count - 1].count++;
    }
    return DEBYE_OK;
}

void ensemble_forget_counts(ensemble *self) {
    for (frame_group *group = self->groups; group < self->groups + self->group_count; group++) {
        family_release(&group->family);
        pair_store_release(&group->store);
    }
    for (size_t i = 0; i < self->frame_count; i++)
        pass_release(&self->frames[i]->pass[self->pass]);
}

void ensemble_retire(ensemble *self) {
    ensemble_forget_counts(self);
    pool_release(&self->calc.grid.memory);
    self->calc.grid = (q_grid){0};
}

void ensemble_release(ensemble *self) {
    ensemble_forget_counts(self);
    for (size_t i = 0; i < self->group_count; i++) {
        particles_release(&self->groups[i].first);
        pool_release(&self->groups[i].box.memory);
    }
    calculator_release(&self->calc);
    *self = (ensemble){0};
}

void ensemble_set(ensemble *self, const double *values) {
    model_view *view = &self->calc.view;
    memmove(self->values, values, view->model->parameters.count * sizeof *values);
    view_set(view, self->values);
    /* The distances were cut off in the lengths of the file, and so expand with their cutoff. */
    view->cutoff = self->counted_cutoff * (view_stretch(view) / self->counted_stretch);
}

/* Each curve of such a kind is that of a run, with the cutoff that the run would settle. */
debye_status ensemble_follow(ensemble *self, debye_error *error) {
    calculator *calc = &self->calc;
    if (!calc->kind->follow)
        return DEBYE_OK;
    calc->view.cutoff = calc->view.phase->cutoff;
    for (size_t i = 0; i < self->frame_count; i++)
        TRY(calc->kind->follow(calc, self->frames[i], error));
    return DEBYE_OK;
}

static grid_reach reach_now(const ensemble *self) {
    sample_extent extent = {0};
    for (size_t i = 0; i < self->group_count; i++)
        extent.diameter = fmax(extent.diameter, self->groups[i].family.diameter);
    for (size_t i = 0; i < self->frame_count; i++)
        extent = extents_join(extent, self->frames[i]->extent);
    return grid_reach_of(&self->calc.view, self->calc.species, extent);
}

debye_status ensemble_make_grid(ensemble *self, debye_error *error) {
    calculator *calc = &self->calc;
    q_grid made;
    debye_status status = grid_make(&calc->view, reach_now(self), &made, error);
    if (status == DEBYE_OK)
        status = grid_tabulate(&made, calc->species, &(listener){0}, error);
    if (status == DEBYE_OK)
        status = grid_plan_transform(&made, &calc->view.request, true, &calc->with.options, error);
    pool_release(status == DEBYE_OK ? &calc->grid.memory : &made.memory);
    TRY(status);
    calc->grid = made;
    for (size_t i = 0; i < self->group_count; i++)
        self->groups[i].box.is_made = false;
    return DEBYE_OK;
}

/* The family counts the sizes that are new with the job that the frame's pass was made into. */
static debye_status follow_size(ensemble *self, frame_group *group, bool corrects,
                                debye_error *error) {
    calculator *calc = &self->calc;
    calc_frame *frame = group->frames[0];
    sum_options options = frame->plan[self->pass].options;
    options.progress = calc->with.options.progress;
    options.progress_context = calc->with.options.progress_context;
    size_distribution sizes = particles_sizes(&calc->view);
    sizes.cancels = frame->particles.sizes.cancels;
    const double start = seconds_now();
    debye_error cause;
    const sum_job *job = &frame->pass[self->pass].job;
    const debye_status status =
        corrects ? family_correct(&group->family, &sizes, job, &options, &cause)
                 : family_follow(&group->family, &calc->view, sizes.cancels, job, &options, &cause);
    calc->totals.seconds += seconds_now() - start;
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s%s",
                    status == DEBYE_BAD_INPUT ? "the fit needs a size that cannot be computed: "
                                              : "",
                    cause.message);
    if (!group->family.mixture.distances)
        return FAIL(error, FIT_NO_CURVE, "a particle %.4g A across has no atom in it", sizes.mean);
    group->store.distances = group->family.mixture.distances;
    sample_add_up(&frame->sample, calc->species, group->family.copies);
    return DEBYE_OK;
}

debye_status ensemble_correct_sizes(ensemble *self, const double *values, debye_error *error) {
    ensemble_set(self, values);
    for (size_t i = 0; i < self->group_count; i++)
        TRY(follow_size(self, &self->groups[i], true, error));
    return DEBYE_OK;
}

/* For the steps that count no pairs, and so can refuse nothing but the values themselves. */
static debye_status as_no_curve(debye_status status) {
    return status == DEBYE_BAD_INPUT ? FIT_NO_CURVE : status;
}

static debye_status sum_afresh(ensemble *self, const calc_frame *frame, pair_pass *pass,
                               debye_error *error) {
    calculator *calc = &self->calc;
    const curve_context context = calculator_context(calc, &frame->sample);
    sum_options options = calc->with.options;
    options.tolerance = frame_tolerance(calc, frame);
    options.progress = NULL;
    TRY(pass_outline(&context, self->pass, false, pass, error));
    TRY(pass_weigh(&context, pass, error));
    TRY(calc->kind->sum(calc, frame, self->is_varied, &options, pass, error));
    calc->totals.seconds += pass->result.seconds;
    return DEBYE_OK;
}

static debye_status add_group(ensemble *self, frame_group *group, bool exact, pair_pass *pass,
                              sample_curves *curves, debye_error *error) {
    calculator *calc = &self->calc;
    const sum_options *options = &calc->with.options;
    const curve_context context = calculator_context(calc, &group->frames[0]->sample);
    TRY(box_pattern_make(&group->box, &context, options, error));
    sum_options within = *options;
    within.tolerance = frame_tolerance(calc, group->frames[0]);
    TRY(calc->kind->sum
            ? sum_afresh(self, group->frames[0], pass, error)
            : pair_store_recall(&group->store, &context, self->pass, exact, &within, pass, error));
    if (!exact && !group->store.pairs && !isfinite(pass->result.error_estimate))
        return FAIL(error, FIT_NO_CURVE, "the pairs were counted for a smaller q");
    TRY(curves_begin(&context, curves, error));
    TRY(as_no_curve(curves_of_sums(&context, pass, &group->box, options, curves, error)));
    calc->totals.worst_error = fmax(calc->totals.worst_error, pass->result.error_estimate);
    return calculator_add_curves(calc, curves, group->count, error);
}

static debye_status add_groups(ensemble *self, bool exact, debye_error *error) {
    curve_totals *totals = &self->calc.totals;
    accumulator_release(&totals->curves.sum);
    totals->curves = (sample_curves){0};
    totals->frames = 0;
    totals->worst_error = 0;
    for (frame_group *group = self->groups; group < self->groups + self->group_count; group++) {
        pair_pass pass = {0};
        sample_curves curves = {0};
        const debye_status status = add_group(self, group, exact, &pass, &curves, error);
        pass_release(&pass);
        accumulator_release(&curves.sum);
        TRY(status);
    }
    return DEBYE_OK;
}

debye_status ensemble_curve(ensemble *self, const double *values, bool exact, double *curve,
                            debye_error *error) {
    calculator *calc = &self->calc;
    const sum_options *options = &calc->with.options;
    if (options->progress && !options->progress(0, options->progress_context))
        return FAIL(error, DEBYE_STOPPED, "stopped");
    ensemble_set(self, values);
    TRY(ensemble_follow(self, error));
    for (size_t i = 0; self->follows_size && i < self->group_count; i++)
        TRY(follow_size(self, &self->groups[i], false, error));
    /* Distances serve any grid, and sums only their own. */
    const grid_reach reach = reach_now(self);
    const bool outgrown = reach.smeared > calc->grid.reach.smeared ||
                          reach.transformed > calc->grid.reach.transformed;
    if (outgrown && !self->groups->store.pairs)
        TRY(as_no_curve(ensemble_make_grid(self, error)));
    TRY(add_groups(self, exact, error));
    if (outgrown && self->groups->store.pairs)
        calc->totals.worst_error = INFINITY;

    pool memory = {0};
    debye_table table;
    const debye_status status = accumulator_table(
        &calc->totals.curves.sum, &calc->view, calc->species, self->curve, &memory, &table, error);
    if (status == DEBYE_OK)
        memcpy(curve, table.column[1], table.rows * sizeof *curve);
    pool_release(&memory);
    return status;
}

curve_state ensemble_state(const ensemble *self) {
    const calculator *calc = &self->calc;
    if (calc->kind->sum)
        return self->is_varied ? CURVE_NEAR : CURVE_FINAL;
    /* How far the cutoff has expanded from the one that a run at these values would take. */
    const bool is_fixed = self->pass == PASS_PDF || calc->view.phase->cutoff > 0;
    const double drift = is_fixed ? fabs(view_stretch(&calc->view) - self->counted_stretch) : 0;
    const double found = calc->totals.worst_error;
    if ((self->pass == PASS_PATTERN && drift > moving_cutoff) ||
        (isfinite(found) && found > moving_error * calc->view.model->tolerance))
        return CURVE_STALE;
    double allowed = INFINITY;
    for (size_t i = 0; i < self->frame_count; i++)
        allowed = fmin(allowed, frame_tolerance(calc, self->frames[i]));
    return !self->follows_size && drift == 0 && found <= allowed ? CURVE_FINAL : CURVE_NEAR;
}

/* The longest distance that shapes the curve, in angstrom. */
static double longest_distance(const ensemble *self) {
    const model_view *view = &self->calc.view;
    double longest =
        view_is_periodic(view) ? view_cutoff(view, self->pass) : self->frames[0]->extent.diameter;
    if (self->effects & CHANGES_SIZE)
        longest = fmin(longest,
                       2 * fmax(view->phase->particle.bins.max,
                                fmax(particles_sizes(view).mean, view->value[PARAM_LENGTH_MEAN])));
    return self->curve == CURVE_PDF ? fmin(longest, view->request.r.max) : longest;
}

/* A minimum is as wide as it takes the longest distance to move by half a wave at the largest q. */
double ensemble_scan_step(const ensemble *self, const parameter *row) {
    const model_view *view = &self->calc.view;
    const double strain = M_PI / (view->request.max_q * longest_distance(self));
    if (row->id == PARAM_EXPANSION)
        return strain;
    if (row->id == PARAM_CELL && row->entry % SITE_FIELDS < 3)
        return strain * (row->search.min + row->search.max) / 2;
    return row->id == PARAM_ZERO
               ? view->instrument.source.wavelength[0] / longest_distance(self) * 90 / M_PI
               : row->search.scan_step;
}

debye_status ensemble_nearest_distance(const ensemble *self, double least, double *nearest,
                                       debye_error *error) {
    *nearest = INFINITY;
    for (size_t i = 0; i < self->frame_count; i++) {
        const calc_frame *frame = self->frames[i];
        const bool is_cut = frame->particles.copies;
        const bool is_primitive = is_cut && frame->particles.crystal.stack.kind == STACK_OF_CRYSTAL;
        TRY(nearest_distance(is_primitive ? frame->atoms : &frame->read,
                             is_cut || view_is_periodic(&self->calc.view), least, nearest, error));
    }
    return DEBYE_OK;
}

debye_status ensemble_size_step(const ensemble *self, parameter_id id, double value, double ends[2],
                                debye_error *error) {
    particle_family *family = &self->groups->family;
    TRY(population_step(&self->calc.view, &family->crystal, &family->steps, id, value, ends,
                        error));
    if (!isfinite(ends[1]))
        ends[1] = 2 * value;
    if (ends[0] <= 0)
        ends[0] = ends[1] / 2;
    return DEBYE_OK;
}

debye_status ensemble_finish(ensemble *self, debye_error *error) {
    calculator *calc = &self->calc;
    calculator_keep_last(calc, self->frames[self->frame_count - 1]);
    const sum_plan *plan = &calc->totals.plan[self->pass];
    calc->totals.cost =
        (frame_cost){plan->seconds - plan->start_seconds, plan->start_seconds, plan->bytes};
    for (size_t i = 0; calc->kind->add_totals && i < self->frame_count; i++) {
        const curve_context context = calculator_context(calc, &self->frames[i]->sample);
        TRY(calc->kind->add_totals(&context, &calc->totals.curves.sum, error));
    }
    if (calc->kind == &listed_particle_phase)
        return calculator_note_listed(calc, self->frames[0]->atoms, error);
    const particle_set *particles = &self->frames[0]->particles;
    return particles->copies ? calculator_note_particles(calc, particles, error) : DEBYE_OK;
}
