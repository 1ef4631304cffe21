/* Reads the restraints of a fit that moves the atoms, and refuses what cannot go with it. */
#include "config/steps.h"

static const double usual_shift = 0.1, usual_closest = 0.9;
/* A descent compares curves that differ very little, and must not see their errors. */
static const double loosest_tolerance = 1e-7;

/* All that may change while the atoms stay the same ones. */
enum {
    KEEPS_ATOMS = CHANGES_ENVELOPE | CHANGES_INSTRUMENT | CHANGES_FACTORS | CHANGES_MOTION |
                  CHANGES_WIDTHS | CHANGES_LENGTHS
};

bool config_frees_positions(const setting_value *of) {
    for (size_t i = 0; i < of[FIT_FREE].count; i++)
        if (strcmp(of[FIT_FREE].texts[i], "positions") == 0)
            return true;
    return false;
}

static debye_status check_settings(const configuration *config, debye_error *error) {
    static const char one_structure[] = "it is a mean over many structures";
    static const struct {
        const char *name, *why;
    } conflicts[] = {
        {"solvent", "the derivative of the hydration layer is not computed"},
        {"particle.sizes", one_structure},
        {"particle.lengths", one_structure},
        {"particle.atoms", "it screens many structures"},
        {"particle.shell",
         "such a particle has no list of atoms; write one with output.particle, and fit that file"},
        {"faults", one_structure},
        {"checkpoint", "a fit of positions cannot be resumed"},
        {"output.refined", "a run file cannot hold atoms; use output.particle"},
        {"output.cif", "the moved atoms have no symmetry; use output.particle"}};
    const setting_value *of = config->given->of;
    for (setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!setting_was_given(&of[id]) ||
            ((id == SOLVENT || setting_is_in(id, "solvent")) && !of[SOLVENT].choice))
            continue;
        for (size_t n = 0; n < sizeof conflicts / sizeof *conflicts; n++)
            if (strcmp(setting_name(id), conflicts[n].name) == 0 ||
                setting_is_in(id, conflicts[n].name))
                return FAIL(error, DEBYE_BAD_INPUT,
                            "%s%s cannot be combined with free positions: %s", of[id].where,
                            setting_name(id), conflicts[n].why);
    }
    if (config->model.keeps_frames_apart)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%spositions cannot be free in a screening; fit the best structure by itself",
                    of[FIT_FREE].where);
    return DEBYE_OK;
}

static debye_status check_parameters(const configuration *config, debye_error *error) {
    const parameter_table *table = &config->model.parameters;
    const phase *own = config->model.phases;
    const char *where = config->given->of[FIT_FREE].where;
    for (size_t j = 0; j < table->free_count; j++) {
        const parameter *row = &table->rows[table->free[j]];
        const bool is_expansion = row->id == PARAM_CELL && own->crystal.cubic_edge > 0;
        if (parameter_rules[row->id].effect & ~KEEPS_ATOMS && !is_expansion)
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "%s%s and positions cannot both be free; fit it first, and then keep it fixed",
                where, row->name);
    }
    if (own->crystal.has_own_sum)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%spositions cannot be free with periodic.diameter or a site's u; remove that",
                    where);
    return DEBYE_OK;
}

debye_status config_positions(configuration *config, debye_error *error) {
    setting_value *of = config->settings.of;
    static const setting_id limits[] = {RESTRAINT_SHIFT, RESTRAINT_CLOSEST};
    const bool is_free = config_frees_positions(of) && config->model.experiments->data;
    for (size_t n = 0; n < 2; n++) {
        setting_value *limit = &of[limits[n]];
        if (!is_free && setting_was_given(limit))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s has no effect unless fit.free has \"positions\"; add that, or remove "
                        "this",
                        limit->where, setting_name(limits[n]));
        if (is_free && !setting_was_given(limit))
            setting_put(limit, n ? usual_closest : usual_shift);
        config->fit_settings.of[limits[n]] = *limit;
    }
    if (!is_free)
        return DEBYE_OK;
    TRY(check_settings(config, error));
    TRY(check_parameters(config, error));
    phase *made = config->model.phases;
    made->movement =
        (movement_limits){true, of[RESTRAINT_SHIFT].number, of[RESTRAINT_CLOSEST].number};
    made->kind = made->kind == PHASE_PARTICLE ? PHASE_LISTED_PARTICLE : made->kind;
    config->model.tolerance = fmin(config->model.tolerance, loosest_tolerance);
    return DEBYE_OK;
}
