/* Gives a crystal the layers that a phase asks for, and refuses what cannot be stacked. */
#include "calc/stacks.h"

#include "base/error.h"

/* How far a strained lattice may be from hexagonal, as a fraction of an edge. It allows for the
   rounding of the file's cell, times the strain. */
static const double strained_edge = 1e-5;

/* Puts the setting that asked for the layers in front of a failure. */
static debye_status locate(const phase *asked, debye_status status, const debye_error *cause,
                           debye_error *error) {
    const bool has_faults = asked->faults.is_averaged || asked->faults.is_drawn;
    return status == DEBYE_OK ? status
                              : FAIL(error, status, "%s%s: %s",
                                     has_faults ? asked->faults.where : asked->particle.twins_where,
                                     has_faults ? "faults" : "particle.twins", cause->message);
}

/* A mirrored layer would have its U mirrored. */
static debye_status check_isotropic(const structure *crystal, debye_error *error) {
    for (size_t site = 0; site < crystal->site_count; site++)
        if (crystal->sites[site].is_anisotropic)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "site '%s' has an anisotropic u, which twins and stacking faults would "
                        "mirror; give it a biso instead",
                        crystal->sites[site].name);
    return DEBYE_OK;
}

static debye_status restack(const phase *asked, const structure *crystal, const double centre[3],
                            particle *made, debye_error *error) {
    made->stack =
        (particle_stack){.kind = asked->faults.is_averaged ? STACK_MEAN : STACK_WITH_TWINS,
                         .sequence = asked->particle.stack};
    TRY(check_isotropic(crystal, error));
    TRY(stack_take_cell(&made->stack, &crystal->cell, centre, &made->cell, error));
    if (made->stack.packing.is_hexagonal && !asked->faults.is_averaged && !asked->faults.is_drawn)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the crystal is hexagonal, so every layer is already a mirror plane and "
                    "particle.twins does not apply; use the cubic crystal, or faults.growth");
    return DEBYE_OK;
}

debye_status stacks_restack(const phase *asked, const structure *crystal, const double centre[3],
                            particle *made, debye_error *error) {
    if (asked->particle.stack.twin_count == 0 && !asked->faults.is_averaged &&
        !asked->faults.is_drawn)
        return DEBYE_OK;
    debye_error cause;
    return locate(asked, restack(asked, crystal, centre, made, &cause), &cause, error);
}

static debye_status make_endless(const structure *crystal, endless_stack *made,
                                 debye_error *error) {
    TRY(check_isotropic(crystal, error));
    TRY(close_packing_find(crystal, &crystal->cell, &made->packing, error));
    TRY(close_packing_make_cell(&made->packing, crystal, false, &made->atoms, error));
    made->atoms.cell = crystal->cell;
    for (size_t atom = 0; atom < made->atoms.count; atom++)
        made->copies[atom] = made->packing.repeats;
    return DEBYE_OK;
}

debye_status endless_stack_make(const phase *asked, const structure *crystal, endless_stack *made,
                                debye_error *error) {
    structure_release(&made->atoms);
    debye_error cause;
    return locate(asked, make_endless(crystal, made, &cause), &cause, error);
}

static debye_status strain_layers(const particle_shape *shape, close_packing *layers,
                                  debye_error *error) {
    const close_packing before = *layers;
    memset(layers->lattice.edge, 0, sizeof layers->lattice.edge);
    memset(layers->origin, 0, sizeof layers->origin);
    for (int k = 0; k < 3; k++)
        cell_add(&shape->strain, before.lattice.edge[k], layers->lattice.edge[k]);
    cell_add(&shape->strain, before.origin, layers->origin);
    unit_cell ideal = layers->lattice;
    if (close_packing_make_ideal(&ideal) > strained_edge)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "in the cell that is set or fitted, the layers are no longer hexagonal and "
                    "close-packed; change the cell with expansion instead, or use a CIF that "
                    "states the symmetry");
    return DEBYE_OK;
}

static debye_status give_layers(const particle *cut, const endless_stack *endless, sample *made,
                                debye_error *error) {
    const bool is_cut = cut->stack.kind == STACK_MEAN;
    if (cut->builder)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "stacking faults need atoms on the crystal's lattice within one convex shape, "
                    "but this particle is built another way; use particle.twins, or another shape");
    close_packing layers = is_cut ? cut->stack.packing : endless->packing;
    if (cut->shape.is_strained)
        TRY(strain_layers(&cut->shape, &layers, error));
    const unit_cell across = cell_reciprocal(&layers.lattice);
    made->stacking =
        (sum_stacking){.middle = dot(across.edge[0], layers.origin),
                       .scale = is_cut ? 1 : REGISTRIES * layers.repeats,
                       .is_mirrored = is_cut && stack_is_mirrored(&cut->shape, &cut->cell)};
    memcpy(made->stacking.edge, layers.lattice.edge, sizeof made->stacking.edge);
    made->is_hexagonal = layers.is_hexagonal;
    return DEBYE_OK;
}

debye_status stacks_give_layers(const phase *asked, const particle *cut,
                                const endless_stack *endless, sample *made, debye_error *error) {
    if (!asked->faults.is_averaged)
        return DEBYE_OK;
    debye_error cause;
    return locate(asked, give_layers(cut, endless, made, &cause), &cause, error);
}

debye_status stacks_draw(const model_view *view, const structure *frame, const particle_set *mean,
                         double allowed_bytes, particle_set *drawn, debye_error *error) {
    phase one = *view->phase;
    model_view of_one = *view;
    of_one.phase = &one;
    one.faults.is_averaged = false;
    one.faults.is_drawn = true;
    const fault_probabilities probabilities = stacks_probabilities(
        view, &(sample){.is_hexagonal = mean->crystal.stack.packing.is_hexagonal});
    /* The first edge of the cell goes from one layer to the next, and the centre is in the block.
     */
    TRY(faults_draw(probabilities, one.faults.seed, mean->typical.extent[0] + 1, &drawn->memory,
                    &one.particle.stack, error));
    return particles_cut(&of_one, frame, &(size_distribution){.mean = mean->sizes.mean},
                         allowed_bytes, drawn, error);
}

void stacks_rotations(double rotation[STACK_ROTATIONS][3][3]) {
    /* A sixth of a turn takes (p, q) to (-q, p + q), and a mirror exchanges them. */
    double p[3] = {0, 1, 0}, q[3] = {0, 0, 1};
    for (int n = 0; n < STACK_ROTATIONS; n++) {
        for (int k = 0; k < 3; k++) {
            rotation[n][0][k] = k == 0;
            rotation[n][1 + n % 2][k] = p[k];
            rotation[n][2 - n % 2][k] = q[k];
            q[k] += n % 2 ? p[k] : 0;
            p[k] -= n % 2 ? q[k] : 0;
        }
    }
}

void stacks_describe(const close_packing *packing, text_buffer *out) {
    const double *up = packing->lattice.edge[0], spacing = sqrt(dot(up, up));
    text_add(out, ", in close-packed layers %.5g A apart, stacked along x, y, z =", spacing);
    for (int k = 0; k < 3; k++)
        text_add(out, "%s %.3g", k ? "," : "", rint(1e3 * up[k] / spacing) / 1e3 + 0.0);
}
