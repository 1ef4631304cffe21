/* Gives a particle the shell and the relaxation of its phase, or says why it cannot have them. */
#include "calc/surfaces.h"

#include "base/error.h"
#include "calc/population.h"
#include "structure/particle_moves.h"

surface_form surfaces_form(const model_view *view) {
    const double *value = view->value;
    return (surface_form){value[PARAM_SHELL_THICKNESS], value[PARAM_SHELL_EXPANSION],
                          value[PARAM_RELAXATION_SHIFT], value[PARAM_RELAXATION_DEPTH]};
}

debye_status surfaces_check(const model_view *view, const particle *crystal, debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    const particle_part whole = population_typical(view);
    if (whole.form.thickness == 0)
        return DEBYE_OK;
    const particle typical = part_particle(crystal, &whole);
    const double diameter = recipe->bins.count ? recipe->bins.max : whole.sizes.mean;
    double radius = 0;
    /* A builder's surface is found from its atoms. */
    if (crystal->shell.own_builder)
        TRY(particles_check_size(&typical, diameter, sum_memory_given(), error));
    TRY(particle_inner_radius(&typical, diameter, &radius, error));
    if (whole.form.thickness <= radius + SURFACE_MARGIN)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "%sparticle.shell.thickness = %g is more than the particle's radius, %.6g A to its "
                "nearest surface%s, so there is no core; make the shell thinner or the particle "
                "larger (its size includes the shell)",
                view_parameter(view, PARAM_SHELL_THICKNESS)->where, whole.form.thickness, radius,
                recipe->bins.count   ? " at the largest size"
                : whole.sizes.sd > 0 ? " at the mean size"
                                     : "");
}

debye_status surfaces_add(const model_view *view, particle *made, debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    if (!recipe->surface_where)
        return DEBYE_OK;
    if (recipe->shell.moves && made->stack.kind == STACK_MEAN)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfaults cannot be combined exactly with particle.relaxation or "
                    "particle.shell.expansion: the mean over stackings needs atoms that stay on "
                    "their lattice; remove one, or use particle.twins or microstrain",
                    recipe->surface_where);
    debye_error cause;
    const debye_status status =
        particle_add_shell(made, &recipe->shell, surfaces_form(view), &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s%s: %s", recipe->surface_where,
                    recipe->shell.pair_count ? "particle.shell.replace" : "particle",
                    cause.message);
    return surfaces_check(view, made, error);
}
