/* Checks the counts of a motif, and the range of a screening. */
#include "config/motif.h"

#include "config/particle_spread.h"
#include "config/steps.h"
#include "structure/particle.h"

static const char *const usage[] = {[MOTIF_DECAHEDRON] = "[p, q, r], as in [3, 2, 1]",
                                    [MOTIF_ICOSAHEDRON] = "[shells], as in [4]",
                                    [MOTIF_OCTAHEDRON] = "[edge, cut], as in [7, 2]"};

static debye_status read_counts(const setting_value *counts, const char *shape, motif *made,
                                debye_error *error) {
    if (counts->count != motif_counts_length(made->kind))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.counts has %zu number%s, but the shape \"%s\" takes %s",
                    counts->where, counts->count, counts->count == 1 ? "" : "s", shape,
                    usage[made->kind]);
    for (size_t i = 0; i < counts->count; i++) {
        made->counts[i] = (int)counts->numbers[i];
        if (made->counts[i] != counts->numbers[i])
            return FAIL(error, DEBYE_BAD_INPUT, "%sparticle.counts has %g; it takes whole numbers",
                        counts->where, counts->numbers[i]);
    }
    if (motif_why_invalid(made))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.counts do not give a valid %s: %s; it takes %s", counts->where,
                    shape, motif_why_invalid(made), usage[made->kind]);
    if (motif_atoms(made) > MOST_PARTICLE_ATOMS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.counts give %.2g atoms, which is too large: the limit is %.3g",
                    counts->where, motif_atoms(made), MOST_PARTICLE_ATOMS);
    return DEBYE_OK;
}

debye_status config_check_clusters(setting_value *of, debye_error *error) {
    setting_value *atoms = &of[PARTICLE_ATOMS];
    const setting_value *shapes = &of[PARTICLE_SHAPE];
    for (setting_id id = 0; id < SETTING_COUNT && clusters_are_wanted(of); id++) {
        if (!setting_was_given(&of[id]) || id == PARTICLE_SHAPE || id == PARTICLE_ATOMS ||
            !(setting_is_in(id, "particle") || setting_is_in(id, "faults")))
            continue;
        if (of[id].source == atoms->source)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s cannot be combined with particle.atoms, which builds its own "
                        "clusters; keep one",
                        of[id].where, setting_name(id));
        setting_drop(of[id].source < atoms->source ? &of[id] : atoms);
    }
    if (!clusters_are_wanted(of))
        return shapes->count > 1
                   ? FAIL(error, DEBYE_BAD_INPUT,
                          "%sparticle.shape is a list, which is for a screening; set "
                          "particle.atoms = [min, max] and no size, or give one shape",
                          shapes->where)
                   : DEBYE_OK;
    if (atoms->count != 2 || atoms->numbers[0] > atoms->numbers[1])
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sparticle.atoms must be the minimum and maximum number of atoms, as in [50, 250]",
            atoms->where);
    for (size_t i = 0; i < shapes->count; i++)
        if (shapes->numbers[i] != SHAPE_SPHERE && !shape_is_motif((int)shapes->numbers[i]))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%sparticle.atoms cannot screen the shape \"%s\"; it takes \"sphere\", "
                        "\"octahedron\", \"decahedron\" and \"icosahedron\"",
                        shapes->where, shapes->texts[i]);
    return DEBYE_OK;
}

static void read_range(const setting_value *of, particle_recipe *recipe) {
    const setting_value *atoms = &of[PARTICLE_ATOMS], *shapes = &of[PARTICLE_SHAPE];
    recipe->clusters = (cluster_range){.least = atoms->numbers[0], .most = atoms->numbers[1]};
    for (size_t i = 0; i < shapes->count; i++)
        recipe->clusters.shapes |= 1U << (int)shapes->numbers[i];
    recipe->size_where = atoms->where;
    recipe->size_name = setting_name(PARTICLE_ATOMS);
}

debye_status config_motif(const setting_value *of, particle_recipe *recipe, debye_error *error) {
    const setting_value *shape = &of[PARTICLE_SHAPE];
    if (clusters_are_wanted(of))
        read_range(of, recipe);
    if (clusters_are_wanted(of) || !shape_is_motif(recipe->shape))
        return DEBYE_OK;
    recipe->motif = (motif){.kind = (motif_kind)(recipe->shape - SHAPE_DECAHEDRON)};
    if (setting_was_given(&of[PARTICLE_DIAMETER]) || setting_was_given(&of[SIZES_MEAN]) ||
        sizes_are_free(of))
        return DEBYE_OK;
    if (!setting_was_given(&of[PARTICLE_COUNTS]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.shape = \"%s\" needs particle.diameter, particle.sizes, or "
                    "particle.counts = %s",
                    shape->where, shape->text, usage[recipe->motif.kind]);
    TRY(read_counts(&of[PARTICLE_COUNTS], shape->text, &recipe->motif, error));
    recipe_set_motif(recipe, recipe->motif);
    return DEBYE_OK;
}
