/* Makes frames ready for their sums, and refuses those that cannot give what is asked. */
#include "calc/calculator.h"

/* The part of the tolerance that interpolated thermal factors may use up. */
static const double thermal_share = 0.125;

static const phase_kind cluster_phase = {0};
static const phase_kind *const kinds[] = {[PHASE_CLUSTER] = &cluster_phase,
                                          [PHASE_BOX] = &box_phase,
                                          [PHASE_PARTICLE] = &particle_phase,
                                          [PHASE_LISTED_PARTICLE] = &listed_particle_phase,
                                          [PHASE_SOLUTE] = &solute_phase,
                                          [PHASE_CRYSTAL] = &crystal_phase,
                                          [PHASE_CRYSTAL_PARTICLE] = &crystal_particle_phase};

debye_status calculator_open(calculator *calc, const model_view *view, const double *values,
                             const calc_resources *with, debye_error *error) {
    *calc = (calculator){
        .view = *view, .kind = kinds[view->phase->kind], .with = *with, .totals.known_r = INFINITY};
    view_set(&calc->view, values);
    calc->view.cutoff = view->phase->cutoff;
    TRY(request_find_q(&calc->view.request, &calc->view.instrument, &calc->memory, error));
    calc->species = POOL_ARRAY(&calc->memory, species_table, 1);
    if (!calc->species)
        return OUT_OF_MEMORY(error);
    *calc->species = (species_table){.phase = view->phase,
                                     .memory = &calc->memory,
                                     .by_name = view->request.partials != PARTIALS_NONE};
    TRY(species_open(&view->experiment->beam, view->phase->species, view->phase->species_count,
                     &calc->memory, with->caller, &calc->species->book, error));
    if (calc->kind->open)
        calc->kind->open(calc);
    return DEBYE_OK;
}

void calculator_copy(calculator *calc, const calculator *from) {
    *calc = (calculator){.view = from->view,
                         .kind = from->kind,
                         .with = from->with,
                         .bytes_elsewhere = from->bytes_elsewhere,
                         .species = from->species,
                         .totals.known_r = from->totals.known_r};
}

void calculator_release(calculator *calc) {
    accumulator_release(&calc->totals.curves.sum);
    pool_release(&calc->box.memory);
    pool_release(&calc->grid.memory);
    pool_release(&calc->memory);
    *calc = (calculator){0};
}

void frame_release(calc_frame *frame) {
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        pass_release(&frame->pass[kind]);
    pool_release(&frame->counted.memory);
    frame->counted.distances = NULL;
    accumulator_release(&frame->curves.sum);
    particles_release(&frame->particles);
    structure_release(&frame->endless.atoms);
    pool_release(&frame->memory);
    frame->atoms = &frame->read;
}

debye_status calculator_find_species(calculator *calc, calc_frame *frame, debye_error *error) {
    frame->species = POOL_ARRAY(&frame->memory, int, (size_t)frame->atoms->species_count);
    if (!frame->species)
        return OUT_OF_MEMORY(error);
    if (!frame->is_refused) {
        debye_error cause;
        const debye_status status = calc->kind->find_species
                                        ? calc->kind->find_species(calc, frame, &cause)
                                        : species_table_add(calc->species, frame->atoms,
                                                            frame->source, frame->species, &cause);
        if (status == DEBYE_OK)
            return DEBYE_OK;
        TRY(pass_on_failure(calc->with.forgives ? calc->with.caller : NULL, status, &cause, error));
        frame->is_refused = true;
    }
    return species_table_add_unknown(calc->species, frame->atoms, frame->species, error);
}

static void measure(const calculator *calc, calc_frame *frame) {
    frame->extent = sample_measure(frame->atoms, &calc->view);
    frame->extent.cutoff = frame->cutoff;
    if (frame->particles.copies)
        frame->extent.diameter = frame->particles.diameter;
}

debye_status calculator_admit(calculator *calc, calc_frame *frame, debye_error *error) {
    frame->atoms = &frame->read;
    frame->cutoff = 0;
    TRY(calculator_find_species(calc, frame, error));
    if (calc->kind->build)
        TRY(calc->kind->build(calc, frame, error));
    measure(calc, frame);
    return DEBYE_OK;
}

debye_status calculator_fit_grid(calculator *calc, sample_extent extent, debye_error *error) {
    q_grid *grid = &calc->grid;
    const grid_reach reach = grid_reach_of(&calc->view, calc->species, extent);
    if (grid->q && reach.smeared == grid->reach.smeared &&
        reach.transformed == grid->reach.transformed)
        return DEBYE_OK;
    pool_release(&grid->memory);
    calc->box.is_made = false;
    return grid_make(&calc->view, reach, grid, error);
}

static debye_status make_sample(const calculator *calc, calc_frame *frame, debye_error *error) {
    const char *method = calc->with.options.method;
    const sample_source source = {
        .atoms = frame->atoms,
        .copies = frame->endless.atoms.count ? frame->endless.copies : frame->particles.copies,
        .lattice = frame->particles.copies ? &frame->particles.lattice : NULL,
        .shell = &frame->particles.crystal.shell,
        .species = frame->species,
        .name = frame->source,
        .largest_t = pow(calc->grid.max_q, 2) / 2 * grid_broadening(&calc->view, frame->extent),
        .allowed = thermal_share * calc->view.model->tolerance,
        .cutoff = frame->cutoff,
        .interpolates =
            calc->view.experiment->data || (method && strcmp(method, "histogram") != 0)};
    TRY(sample_make(&source, &calc->view, calc->species, &frame->memory, &frame->sample, error));
    return stacks_give_layers(calc->view.phase, &frame->particles.crystal, &frame->endless,
                              &frame->sample, error);
}

debye_status calculator_resample(const calculator *calc, calc_frame *frame, debye_error *error) {
    const size_t count = (size_t)frame->atoms->species_count;
    pool fresh = {0};
    int *species = POOL_ARRAY(&fresh, int, count);
    if (!species)
        return OUT_OF_MEMORY(error);
    frame->species = memcpy(species, frame->species, count * sizeof *species);
    pool_release(&frame->memory);
    frame->memory = fresh;
    measure(calc, frame);
    return make_sample(calc, frame, error);
}

static debye_status check_own_b(calculator *calc, const calc_frame *frame, debye_error *error) {
    const structure *atoms = frame->atoms;
    const char *asked = calc->view.phase->needs_b_where;
    if (!atoms->has_biso && asked)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthermal.from_file is set, but %s gives no B; set thermal.biso instead",
                    asked, frame->source);
    size_t lacking = 0;
    for (size_t i = 0; atoms->has_biso && !calc->has_told_of_b && i < atoms->count; i++)
        lacking +=
            isnan(atoms->biso[i]) &&
            isnan(calc->species->entry[frame->species[atoms->species_of[i]]].scatterer->biso);
    calc->has_told_of_b |= lacking > 0;
    if (lacking)
        tell(calc->with.caller, calc->view.biso > 0 ? DEBYE_NOTE : DEBYE_WARNING,
             "%s: %zu of the atoms have no B in the file, so they get thermal.biso = %g",
             frame->source, lacking, calc->view.biso);
    return DEBYE_OK;
}

static debye_status check_widths(const calculator *calc, const calc_frame *frame,
                                 debye_error *error) {
    const model_view *view = &calc->view;
    const curve_context context = calculator_context(calc, &frame->sample);
    for (size_t a = 0; a < frame->sample.component_count; a++)
        if (frame->sample.variances.own || (calc->kind->sum && frame->extent.variance > 0) ||
            component_variance(&context, a) > 0)
            return DEBYE_OK;
    const parameter *idle = view_parameter(view, view->value[PARAM_DELTA1] > 0   ? PARAM_DELTA1
                                                 : view->value[PARAM_DELTA2] > 0 ? PARAM_DELTA2
                                                                                 : PARAM_QBROAD);
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s%s scales the thermal peak widths, but no atom of %s has a B above 0; set "
                "thermal.biso, thermal.from_file or a species' biso",
                idle->where, idle->name, frame->source);
}

/* Refuses physics that would do nothing to this sample, and q that f does not reach. */
static debye_status check_sample(calculator *calc, const calc_frame *frame, debye_error *error) {
    const curve_request *request = &calc->view.request;
    species_book *book = calc->species->book;
    if (frame->sample.total == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: every occupancy is 0, so nothing scatters",
                    frame->source);
    if (calc->view.phase->takes_b)
        TRY(check_own_b(calc, frame, error));
    if (view_scales_motion(&calc->view))
        TRY(check_widths(calc, frame, error));
    if (!calc->with.has_more_files)
        TRY(species_check_used(book, error));
    if (request->wants[CURVE_DISTANCES])
        TRY(species_check_range(book, 0, 0, "output.distances, which needs f(0),", error));
    if (calc->grid.count == 0)
        return DEBYE_OK;
    char where[sizeof(debye_error) / 2];
    (void)snprintf(where, sizeof where, "%s%s%s", request->shown.where, request->shown.name,
                   calc->grid.reach.smeared > 0 ? " plus the tail of the instrument's profile"
                                                : "");
    return species_check_range(book, calc->grid.min_q, calc->grid.max_q, where, error);
}

debye_status calculator_prepare(calculator *calc, calc_frame *frames, size_t count,
                                debye_error *error) {
    sample_extent extent = {0};
    for (const calc_frame *frame = frames; frame < frames + count; frame++)
        if (frame->status == DEBYE_OK)
            extent = extents_join(extent, frame->extent);
    TRY(calculator_fit_grid(calc, extent, error));
    for (calc_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->status == DEBYE_OK)
            frame->status = make_sample(calc, frame, &frame->cause);
        if (frame->status != DEBYE_OK || frame->is_refused)
            continue;
        debye_error cause;
        frame->status = pass_on_failure(calc->with.forgives ? calc->with.caller : NULL,
                                        check_sample(calc, frame, &cause), &cause, &frame->cause);
    }
    return DEBYE_OK;
}
