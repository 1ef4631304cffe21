/* Checks the settings of a particle's shell and relaxation, and makes their recipe. */
#include "config/particle_spread.h"

static bool is_free(const configuration *config, parameter_id id) {
    return parameters_is_free(&config->model.parameters, id);
}

static fit_parameter *search_of(configuration *config, parameter_id id) {
    return &config->model.parameters.rows[config->model.phases->parameter[id]].search;
}

/* Refuses a group of settings that lacks one which it needs. */
static debye_status require(const setting_value *of, const char *group, setting_id needed,
                            debye_error *error) {
    for (setting_id id = 0; id < SETTING_COUNT && !setting_was_given(&of[needed]); id++)
        if (setting_was_given(&of[id]) && setting_is_in(id, group))
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is set, but %s is not; set it, in angstrom",
                        of[id].where, setting_name(id), setting_name(needed));
    return DEBYE_OK;
}

/* A crystal with a sum of its own is cut anew at each step, and has no slope between two steps. */
static debye_status check_steps(const configuration *config, debye_error *error) {
    const setting_value *of = config->settings.of;
    const char *name = is_free(config, PARAM_SHELL_THICKNESS) && of[SIZES_SD].number == 0
                           ? "particle.shell.thickness"
                       : is_free(config, PARAM_LENGTH_MEAN) && of[LENGTHS_SD].number == 0
                           ? "particle.lengths.mean"
                           : NULL;
    if (!name || !config->model.phases->crystal.has_own_sum)
        return DEBYE_OK;
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "%s%s changes in discrete steps for a single size, so it cannot be free together with an "
        "anisotropic u, free sites or a free non-cubic cell; give the sizes or lengths an sd",
        of[FIT_FREE].where, name);
}

/* How a fit searches for the sizes that change in steps. */
static void plan_searches(configuration *config, bool is_layered, bool expands) {
    const setting_value *of = config->settings.of;
    const particle_recipe *recipe = &config->model.phases->particle;
    /* Over sizes the core changes smoothly with the thickness, unless they are a motif's few. */
    const bool has_spread =
        (of[SIZES_SD].number > 0 || sizes_are_free(of)) && !shape_is_motif(recipe->shape);
    fit_parameter *search = search_of(config, PARAM_SHELL_THICKNESS);
    /* Otherwise the diameter would run far off, to make up for the wrong composition. */
    search->is_inner = is_layered && !has_spread;
    search->kind = search->is_inner ? FIT_DISCRETE : search->kind;
    search->slides = search->is_inner && expands;
    /* A free shift or thickness does what the diameter would within its step. A motif's surface is
       that of its atoms. */
    const bool diameter_slides = !shape_is_motif(recipe->shape) &&
                                 !is_free(config, PARAM_RELAXATION_SHIFT) &&
                                 !is_free(config, PARAM_SHELL_THICKNESS);
    search_of(config, PARAM_DIAMETER)->slides = search_of(config, PARAM_SIZE_MEAN)->slides =
        recipe->shell.moves && diameter_slides;
    /* The layers that cover the ends of a core come and go as the length grows. */
    search_of(config, PARAM_LENGTH_MEAN)->is_jagged = is_layered;
    search_of(config, PARAM_LENGTH_MEAN)->slides = recipe->shell.moves;
    /* Likewise it would make up for the volume that a wrong length gives. */
    search_of(config, PARAM_LENGTH_MEAN)->is_inner =
        is_free(config, PARAM_DIAMETER) ||
        (is_free(config, PARAM_SIZE_MEAN) && of[SIZES_SD].number == 0);
}

debye_status config_surface(configuration *config, debye_error *error) {
    const setting_value *of = config->settings.of, *thickness = &of[SHELL_THICKNESS];
    const setting_value *replace = &of[SHELL_REPLACE];
    particle_recipe *recipe = &config->model.phases->particle;
    TRY(require(of, "particle.shell", SHELL_THICKNESS, error));
    TRY(require(of, "particle.relaxation", RELAXATION_SHIFT, error));
    TRY(require(of, "particle.relaxation", RELAXATION_DEPTH, error));
    if (replace->count % 2)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sparticle.shell.replace takes pairs of labels, the core's and the shell's, as "
            "in ( [\"Cd\", \"Zn\"], [\"Se\", \"S\"] )",
            replace->where);
    const bool has_shell = thickness->number > 0;
    const bool expands = of[SHELL_EXPANSION].number != 0 || is_free(config, PARAM_SHELL_EXPANSION);
    const bool relaxes =
        of[RELAXATION_SHIFT].number != 0 || is_free(config, PARAM_RELAXATION_SHIFT);
    const shell_recipe shell = {replace->count / 2, replace->texts, of[SHELL_HOLLOW].choice,
                                setting_was_given(&of[SHELL_BISO]), expands};
    const bool is_layered = shell.pair_count || shell.is_hollow || shell.has_own_b;
    if (has_shell && !is_layered && !setting_was_given(&of[SHELL_EXPANSION]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe shell is the same as the core; set particle.shell.replace, expansion, "
                    "biso or hollow",
                    thickness->where);
    if (!has_shell && (shell.is_hollow || is_free(config, PARAM_SHELL_THICKNESS) ||
                       is_free(config, PARAM_SHELL_EXPANSION) || is_free(config, PARAM_SHELL_BISO)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sa shell that is hollow or fitted needs a particle.shell.thickness above 0",
                    thickness->where);
    recipe->shell = has_shell ? shell : (shell_recipe){0};
    recipe->shell.moves |= relaxes;
    recipe->surface_where = has_shell ? thickness->where
                            : relaxes ? of[RELAXATION_SHIFT].where
                                      : NULL;
    plan_searches(config, is_layered, expands);
    return check_steps(config, error);
}
