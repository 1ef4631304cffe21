/* Turns the recipe of a particle into its primitive cell, shape and sizes, before any is cut. */
#include <math.h>

#include "base/error.h"
#include "calc/motifs.h"
#include "calc/particles.h"
#include "calc/population.h"
#include "calc/stacks.h"
#include "calc/surfaces.h"
#include "structure/particle_builder.h"
#include "structure/particle_cell.h"

size_distribution particles_sizes(const model_view *view) {
    const particle_recipe *recipe = &view->phase->particle;
    const double *value = view->value;
    size_distribution sizes = {.mean = value[PARAM_SIZE_MEAN],
                               .sd = value[PARAM_SIZE_SD],
                               .by_volume = recipe->by_volume,
                               .least_q =
                                   view->request.wants[CURVE_DISTANCES] ? 0 : view->request.min_q};
    if (recipe->bins.count > 0)
        population_bin_moments(view, &sizes);
    /* With lengths of their own, the volume goes as the square of the diameter. */
    if (sizes.by_volume && value[PARAM_LENGTH_MEAN] > 0) {
        const double shrink = pow(1 + pow(sizes.sd / sizes.mean, 2), -2);
        sizes.mean *= shrink;
        sizes.sd *= shrink;
        sizes.by_volume = false;
    }
    if (sizes.mean > 0)
        return sizes;
    return (size_distribution){.mean = recipe->shape == SHAPE_FACETS ? 2 * recipe->planes->distance
                                       : value[PARAM_DIAMETER] > 0   ? value[PARAM_DIAMETER]
                                                                     : recipe->size[0]};
}

/* A crystal's file states its symmetry. Any other cell has what its atoms show. */
static debye_status make_facets(const particle_recipe *recipe, const structure *crystal,
                                particle *made, debye_error *error) {
    symop found[MOST_ROTATIONS] = {0};
    const bool stated = crystal->symmetry_count > 0;
    const size_t count =
        stated ? crystal->symmetry_count : cell_find_rotations(&made->cell, &crystal->cell, found);
    debye_error cause;
    const debye_status status = shape_facets(&crystal->cell, recipe->planes, recipe->plane_count,
                                             stated ? crystal->symmetry : found, count,
                                             &made->memory, &made->shape, &cause);
    return status == DEBYE_OK
               ? DEBYE_OK
               : FAIL(error, status, "%sparticle.planes: %s", recipe->planes_where, cause.message);
}

static debye_status make_shape(const model_view *view, const structure *crystal, particle *made,
                               debye_error *error) {
    static const double round[3] = {1, 1, 1};
    const particle_recipe *recipe = &view->phase->particle;
    if (recipe->shape == SHAPE_FACETS)
        return make_facets(recipe, crystal, made, error);
    if (recipe->shape == SHAPE_BOX)
        return shape_box(recipe->size, &made->memory, &made->shape, error);
    if (recipe->shape == SHAPE_SPHERE || recipe->shape == SHAPE_ELLIPSOID) {
        shape_ellipsoid(recipe->shape == SHAPE_SPHERE ? round : recipe->size, &made->shape);
        return DEBYE_OK;
    }
    const double width =
        view->value[PARAM_DIAMETER] > 0 ? view->value[PARAM_DIAMETER] : particles_sizes(view).mean;
    TRY((recipe->shape == SHAPE_PRISM ? shape_prism : shape_cylinder)(
        &crystal->cell, recipe->axis, recipe->length / width, &made->memory, &made->shape, error));
    made->shape.length_held_at = width * view->value[PARAM_LENGTH_MEAN] / recipe->length;
    return DEBYE_OK;
}

debye_status particles_strained_cell(const model_view *view, const structure *frame,
                                     unit_cell *cell, debye_error *error) {
    const crystal_recipe *recipe = &view->phase->crystal;
    structure bare = *frame;
    bare.count = 0;
    TRY(sites_edit(&bare, recipe->edits, recipe->sets_cell, error));
    if (recipe->cubic_edge == 0)
        TRY(parameters_put_site(&view->model->parameters, view->values, &bare, THE_CELL, error));
    *cell = bare.cell;
    return DEBYE_OK;
}

static debye_status make_crystal(const model_view *view, const structure *crystal, particle *made,
                                 debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    const bool *repeats = crystal->cell.repeats;
    if (!crystal->has_cell || !(repeats[0] && repeats[1] && repeats[2]))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sa particle must be cut from a cell that repeats along all three edges, but the "
            "structure %s; give a CIF, a POSCAR or a periodic box, or remove the particle settings",
            recipe->shape_where,
            cell_repeats(&crystal->cell) ? "repeats along only some" : "has none");
    made->cell.most_bytes = crystal->most_bytes;
    TRY(cell_make_primitive(crystal, &made->cell, error));
    double centre[3] = {0};
    cell_add(&crystal->cell, recipe->centre, centre);
    TRY(shape_is_motif(recipe->shape) ? motifs_shape(view, made, centre, error)
                                      : make_shape(view, crystal, made, error));
    TRY(stacks_restack(view->phase, crystal, centre, made, error));
    TRY(particle_settle(made, centre, error));
    unit_cell cell;
    TRY(particles_strained_cell(view, crystal, &cell, error));
    if (cells_are_same(&cell, &crystal->cell))
        return DEBYE_OK;
    /* The shape is strained too, so that the same atoms are cut. */
    shape_strain(&made->shape, &crystal->cell, &cell);
    unit_cell strained = made->cell.cell;
    memset(strained.edge, 0, sizeof strained.edge);
    for (int k = 0; k < 3; k++)
        cell_add(&made->shape.strain, made->cell.cell.edge[k], strained.edge[k]);
    structure_change_cell(&made->cell, &strained);
    return DEBYE_OK;
}

debye_status particles_make(const model_view *view, const structure *crystal, particle *made,
                            debye_error *error) {
    TRY(make_crystal(view, crystal, made, error));
    TRY(motifs_finish(view, made, error));
    /* Last, because its builder wraps any that the particle has by now. */
    TRY(surfaces_add(view, made, error));
    if (made->builder && !made->builder->keeps_rows && view->phase->crystal.has_own_sum)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe atoms of this particle are not on a single lattice, so it cannot have "
                    "an anisotropic u, free sites or a free non-cubic cell; free expansion and "
                    "thermal.biso or species.NAME.biso instead",
                    view->phase->particle.shape_where);
    return DEBYE_OK;
}
