/* Makes the pattern of a GPU's batch from frames, and takes the caller's arrays through it a part
   at a time. */
#include "calc/arrays.h"

#include "calc/gradient.h"

/* Of the points and of the rows that the GPU works on at a time. */
enum { MOST_POINTS = 1 << 21, MOST_NUMBERS = 1 << 23, MOST_PATTERN_POINTS = 1 << 30 };
/* Atoms for each cubed angstrom of the radius of gyration. Solids have about 1, and hydrogen 40. */
static const double most_crowding = 100;

debye_status array_model_open(array_model *self, debye_error *error) {
    const calculator *calc = self->calc;
    const phase *own = calc->view.phase;
    const char *method = calc->with.options.method;
    /* The default cutoff depends on the occupancies. */
    self->is_possible = gradient_check(&calc->view, &(gradient_request){0}, NULL) == DEBYE_OK &&
                        !(self->has_occupancy && own->kind == PHASE_BOX && own->cutoff == 0 &&
                          self->which != CURVE_PDF) &&
                        (!method || strcmp(method, "histogram") == 0) &&
                        self->points <= MOST_PATTERN_POINTS;
    if (!self->is_possible)
        return DEBYE_OK;
    self->sizes = POOL_ARRAY(&self->memory, size_t, self->members);
    self->group = POOL_ARRAY(&self->memory, uint16_t, self->points);
    self->weight = POOL_ARRAY(&self->memory, double, self->points);
    self->variance = POOL_ARRAY(&self->memory, double, self->points);
    return self->sizes && self->group && self->weight && self->variance ? DEBYE_OK
                                                                        : OUT_OF_MEMORY(error);
}

/* The sums have U in the lengths of the frames. */
static double variance_scale(const calculator *calc) {
    return 1 / pow(view_stretch(&calc->view), 2);
}

static void add_atoms(array_model *self, const calc_frame *frame) {
    const calculator *calc = self->calc;
    const curve_context context = calculator_context(calc, &frame->sample);
    const sample *made = &frame->sample;
    batch_pattern *pattern = &self->job.pattern;
    for (size_t i = 0; i < made->points.count; i++) {
        const size_t group = made->points.group ? made->points.group[i] : 0;
        const size_t at = self->added_points++;
        const int species = made->component[group].species;
        self->group[at] = (uint16_t)species;
        self->weight[at] = made->points.weight ? made->points.weight[i] : 1;
        self->variance[at] =
            variance_scale(calc) * (component_variance(&context, group) +
                                    (made->variances.own ? made->variances.own[i] : 0));
        pattern->weight = self->weight[at] != 1 ? self->weight : pattern->weight;
        pattern->variance =
            self->variance[at] != 0 && !self->has_biso ? self->variance : pattern->variance;
        self->is_possible &=
            !self->has_biso || !isnan(atom_variance(&calc->view, frame->atoms, i,
                                                    calc->species->entry[species].scatterer));
    }
    self->sizes[self->added++] = made->points.count;
}

static debye_status finish_pattern(array_model *self, debye_error *error) {
    const calculator *calc = self->calc;
    const curve_context context = calculator_context(calc, &self->frame->sample);
    batch_job *job = &self->job;
    self->is_possible =
        self->added_points == self->points && calc->species->count <= BATCH_MOST_GROUPS;
    if (!self->is_possible)
        return DEBYE_OK;
    TRY(pass_outline(&context, view_pass_of(&calc->view, self->which), false, &self->outline,
                     error));
    job->periodic = self->outline.job.periodic;
    job->widths = self->outline.job.widths;
    job->xyz_scale = self->xyz_scale;
    job->variance_scale = variance_scale(calc) / B_PER_U;
    job->most_crowding = self->checks_unit ? most_crowding : 0;
    job->pattern.members = (uint32_t)self->members;
    job->pattern.groups = (int)calc->species->count;
    return batch_pattern_make(self->sizes, self->group, &self->memory, &job->pattern, error);
}

debye_status array_model_add(array_model *self, const calc_frame *frame, debye_error *error) {
    const sample *made = &frame->sample;
    self->is_possible &= !frame->depends_on_positions && made->points.excluded_count == 0 &&
                         made->cutoff == 0 &&
                         made->points.count <= self->points - self->added_points &&
                         !(self->has_occupancy && frame->atoms->has_pdb_columns) &&
                         (self->added == 0 || cells_are_same(&made->cell, &self->cell));
    if (!self->is_possible)
        return DEBYE_OK;
    self->frame = frame;
    self->cell = made->cell;
    add_atoms(self, frame);
    return self->is_possible && self->added == self->members ? finish_pattern(self, error)
                                                             : DEBYE_OK;
}

void array_model_release(array_model *self) {
    pass_release(&self->outline);
    pool_release(&self->curve.memory);
    pool_release(&self->memory);
}

/* The q of a smeared pattern, and of a transform, depend on how large the members are. */
static debye_status fit_curve(array_model *self, batch_extent found, debye_error *error) {
    calculator *calc = self->calc;
    const grid_reach before = calc->grid.reach;
    const sample_extent extent = {self->job.periodic ? 0 : found.diameter,
                                  .variance = found.variance / variance_scale(calc)};
    const grid_reach wanted = grid_reach_of(&calc->view, calc->species, extent);
    if (self->has_curve && wanted.smeared == before.smeared &&
        wanted.transformed == before.transformed)
        return DEBYE_OK;
    self->has_curve = false;
    pool_release(&self->curve.memory);
    self->curve = (array_curve){0};
    TRY(calculator_fit_grid(calc, extent, error));
    TRY(grid_tabulate(&calc->grid, calc->species, calc->with.caller, error));
    const curve_context context = calculator_context(calc, &self->frame->sample);
    TRY(box_pattern_make(&calc->box, &context, &calc->with.options, error));
    TRY(array_curve_make(&context, &calc->box, self->which, &self->job, &self->curve, error));
    self->has_curve = true;
    return DEBYE_OK;
}

static real_array part_of(const void *array, bool is_single, size_t first) {
    const size_t size = is_single ? sizeof(float) : sizeof(double);
    return (real_array){array ? (char *)array + first * size : NULL, is_single};
}

static debye_status run_part(array_model *self, sum_batch *batch, const debye_arrays *atoms,
                             size_t first_copy, void *rows, const debye_array_derivatives *into,
                             bool *is_done, debye_error *error) {
    const calculator *calc = self->calc;
    const bool is_single = atoms->is_single;
    const size_t first = first_copy * self->points;
    self->job.arrays = (batch_arrays){part_of(atoms->positions, is_single, 3 * first),
                                      part_of(atoms->occupancy, is_single, first),
                                      part_of(atoms->biso, is_single, first)};
    batch_extent extent;
    TRY(batch_take(batch, &self->job, &extent, error));
    *is_done = extent.is_sound;
    if (!*is_done)
        return DEBYE_OK;
    TRY(fit_curve(self, extent, error));
    *is_done = !self->curve.is_too_large;
    if (!*is_done)
        return DEBYE_OK;
    const batch_request request = {
        &self->curve.terms,
        &self->curve.map,
        grid_share_for_sums(&calc->grid) * calc->view.model->tolerance,
        GRADIENT_VALUE_TOLERANCE,
        part_of(rows, is_single, first_copy * self->members * self->curve.map.rows),
        calc->with.options.threads};
    if (!into)
        return batch_values(batch, &request, NULL, is_done, error);
    return batch_gradient(batch, &request,
                          &(batch_arrays){part_of(into->positions, is_single, 3 * first),
                                          part_of(into->occupancy, is_single, first),
                                          part_of(into->biso, is_single, first)},
                          is_done, error);
}

debye_status array_model_run(array_model *self, sum_batch *batch, const debye_arrays *atoms,
                             void *rows, const debye_array_derivatives *into, bool *is_done,
                             debye_error *error) {
    const calculator *calc = self->calc;
    const size_t copies = atoms->count / self->points;
    const size_t numbers =
        self->members * (calc->grid.count + request_rows(&calc->view.request, self->which));
    const size_t most = fewer(MOST_POINTS / self->points, MOST_NUMBERS / numbers) + 1;
    const size_t each = divide_up(copies, divide_up(copies, most));
    *is_done = true;
    for (size_t first = 0; *is_done && first < copies; first += each) {
        self->job.copies = fewer(each, copies - first);
        TRY(run_part(self, batch, atoms, first, rows, into, is_done, error));
    }
    return DEBYE_OK;
}
