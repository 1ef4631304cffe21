/* Refuses the crystals and the stackings that a motif cannot have. */
#include "calc/motifs.h"

#include "base/error.h"
#include "structure/particle_motif.h"

static debye_status refuse_crystal(const particle_recipe *recipe, const char *which,
                                   const debye_error *cause, debye_error *error) {
    return FAIL(error, DEBYE_BAD_INPUT,
                "%sa decahedron, icosahedron or octahedron is built from an fcc crystal, and %s is "
                "not fcc: %s; cut it with the shape \"facets\" or \"sphere\"",
                recipe->shape_where, which, cause->message);
}

debye_status motifs_shape(const model_view *view, particle *made, double centre[3],
                          debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    unit_cell cube;
    debye_error cause;
    if (cell_find_fcc_cube(&made->cell, &cube, &cause) != DEBYE_OK)
        return refuse_crystal(recipe, "this one", &cause, error);
    const fault_recipe *faults = &view->phase->faults;
    const bool is_restacked =
        recipe->stack.twin_count > 0 || faults->is_averaged || faults->is_drawn;
    return particle_shape_motif(made, &recipe->motif, particles_sizes(view).mean, is_restacked,
                                centre, error);
}

debye_status motifs_finish(const model_view *view, particle *made, debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    if (!shape_is_motif(recipe->shape))
        return DEBYE_OK;
    if (made->builder && made->stack.kind != STACK_OF_CRYSTAL)
        return FAIL(
            error, DEBYE_BAD_INPUT, "%s%s", recipe->shape_where,
            recipe->shape == SHAPE_OCTAHEDRON
                ? "an octahedron can have twins or faults only with particle.counts; for a "
                  "diameter or sizes, use the shape \"facets\""
                : "a decahedron or an icosahedron has twin planes of its own, which are not "
                  "parallel, so it cannot have particle.twins or faults; remove them");
    debye_error cause;
    return particle_finish_motif(made, &cause) == DEBYE_OK
               ? DEBYE_OK
               : refuse_crystal(recipe, "the cell given in the settings", &cause, error);
}
