/* The phase that is a periodic box, crystalline or disordered. */
#include "calc/calculator.h"
#include "physics/periodic.h"

static debye_status check_cell(const calc_frame *frame, debye_error *error) {
    const structure *atoms = frame->atoms;
    const bool *repeats = atoms->cell.repeats;
    if (atoms->has_cell && repeats[0] && repeats[1] && repeats[2])
        return DEBYE_OK;
    if (!atoms->has_cell)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: periodic is set, but frame %zu has no cell; use a file that has one, such "
                    "as an XYZ file with Lattice=\"...\" on its second line",
                    frame->source, frame->label.frame);
    if (!cell_repeats(&atoms->cell))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: periodic is set, but the file does not describe a periodic box (its pbc "
                    "is off, or the atoms are a crystal's asymmetric unit); remove periodic, or "
                    "give all the atoms of a periodic cell",
                    frame->source);
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "%s: the box is periodic only along%s%s%s, but periodic needs all three directions; either "
        "remove periodic to compute a finite slab or wire (replicate it first if it should be "
        "larger), or make the box periodic in all directions to compute a stack with that spacing",
        frame->source, repeats[0] ? " a" : "", repeats[1] ? repeats[0] ? " and b" : " b" : "",
        repeats[2] ? repeats[0] || repeats[1] ? " and c" : " c" : "");
}

static debye_status settle_known_r(calculator *calc, const calc_frame *frame, debye_error *error) {
    const table_axis *r = &calc->view.request.r;
    const double known_r = view_known_r(&calc->view, &frame->atoms->cell);
    if (r->is_of_data && r->max > known_r)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: a disordered box gives G(r) only up to half its narrowest width, %.4g A, "
                    "but the data go to %.4g A; shorten fit.range, or use a larger box",
                    frame->source, known_r, r->max);
    calc->totals.known_r = fmin(calc->totals.known_r, known_r);
    return DEBYE_OK;
}

/* The first frame settles the default for all. But a member that has its own curves gets the cutoff
 * that it would have by itself. */
static debye_status settle_cutoff(calculator *calc, calc_frame *frame, debye_error *error) {
    const structure *atoms = frame->atoms;
    model_view *view = &calc->view;
    const bool is_apart = frame->is_member && view->model->keeps_frames_apart &&
                          !view->experiment->data && view->phase->cutoff == 0 &&
                          view->value[PARAM_CRYSTALLITE] == 0;
    if ((view_cutoff(view, PASS_PATTERN) > 0 && !is_apart) || !view_needs(view, PASS_PATTERN))
        return DEBYE_OK;
    double occupied = 0;
    for (size_t i = 0; i < atoms->count; i++)
        occupied += structure_occupancy(atoms, i) *
                    calc->species->entry[frame->species[atoms->species_of[i]]].scatterer->occupancy;
    if (occupied == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: every occupancy is 0, so nothing scatters",
                    frame->source);
    const double cutoff =
        view_stretch(view) * periodic_default_cutoff(&atoms->cell, atoms->count, occupied,
                                                     view->phase->periodic == PERIODIC_CRYSTALLINE);
    if (view->cutoff == 0)
        view->cutoff = cutoff;
    frame->cutoff = cutoff == view->cutoff ? 0 : cutoff;
    calc->totals.cutoffs_differ |= frame->cutoff > 0;
    return DEBYE_OK;
}

static debye_status build(calculator *calc, calc_frame *frame, debye_error *error) {
    frame->atoms = &frame->read;
    TRY(check_cell(frame, error));
    TRY(settle_known_r(calc, frame, error));
    TRY(settle_cutoff(calc, frame, error));
    if (!calc->view.phase->faults.is_averaged)
        return DEBYE_OK;
    debye_error cause;
    const debye_status status =
        endless_stack_make(calc->view.phase, &frame->read, &frame->endless, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s: %s", frame->source, cause.message);
    frame->atoms = &frame->endless.atoms;
    return DEBYE_OK;
}

const phase_kind box_phase = {.build = build};
