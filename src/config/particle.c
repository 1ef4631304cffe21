/* Checks the settings of a particle, and makes its recipe from them. */
#include "config/motif.h"
#include "config/particle_spread.h"

static bool has_sizes(const setting_value *of) {
    return setting_was_given(&of[SIZES_MEAN]) || sizes_are_free(of);
}

/* The setting that stands for the sizes. */
static setting_id sizes_setting(const setting_value *of) {
    return sizes_are_free(of) ? SIZES_MAX : SIZES_MEAN;
}

static bool shape_takes(int shape, setting_id id) {
    const bool has_axis = shape == SHAPE_CYLINDER || shape == SHAPE_PRISM;
    switch (id) {
    case PARTICLE_DIAMETER:
        return has_axis || shape == SHAPE_SPHERE || shape_is_motif(shape);
    case PARTICLE_COUNTS:
        return shape_is_motif(shape);
    case PARTICLE_CENTRE:
        return !shape_is_motif(shape);
    case PARTICLE_SIZE:
        return shape == SHAPE_ELLIPSOID || shape == SHAPE_BOX;
    case PARTICLE_PLANES:
        return shape == SHAPE_FACETS;
    default:
        return has_axis;
    }
}

bool setting_displace(setting_value *of, setting_id idle, setting_id by) {
    if (of[idle].source >= of[by].source)
        return false;
    setting_drop(&of[idle]);
    return true;
}

/* Of two settings that each give the whole size, the one from the higher source stands. */
static debye_status keep_one(setting_value *of, setting_id first, setting_id second,
                             debye_error *error) {
    if (!setting_was_given(&of[first]) || !setting_was_given(&of[second]) ||
        setting_displace(of, first, second))
        return DEBYE_OK;
    if (!setting_displace(of, second, first))
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s and %s both give the %s's size; keep one",
                    of[first].where, setting_name(first),
                    second == sizes_setting(of) ? "particle.sizes" : setting_name(second),
                    of[PARTICLE_SHAPE].text);
    for (setting_id id = 0; second == sizes_setting(of) && id < SETTING_COUNT; id++)
        if (setting_is_in(id, "particle.sizes"))
            (void)setting_displace(of, id, first);
    return DEBYE_OK;
}

static debye_status check_sizes(setting_value *of, debye_error *error) {
    const int shape = of[PARTICLE_SHAPE].choice;
    if (shape_is_motif(shape)) {
        TRY(keep_one(of, PARTICLE_COUNTS, PARTICLE_DIAMETER, error));
        TRY(keep_one(of, PARTICLE_COUNTS, sizes_setting(of), error));
    }
    if (shape == SHAPE_SPHERE || shape_is_motif(shape))
        TRY(keep_one(of, PARTICLE_DIAMETER, sizes_setting(of), error));
    for (setting_id id = 0; id < SETTING_COUNT; id++)
        if (setting_was_given(&of[id]) && setting_is_in(id, "particle.sizes") &&
            !sizes_are_free(of) && !(has_sizes(of) && setting_was_given(&of[SIZES_SD])))
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is set, but %s is not; set it, in angstrom",
                        of[id].where, setting_name(id),
                        setting_name(has_sizes(of) ? SIZES_SD : SIZES_MEAN));
    return DEBYE_OK;
}

static debye_status check_lengths(setting_value *of, debye_error *error) {
    static const setting_id lengths[] = {PARTICLE_DIAMETER, PARTICLE_SIZE,   PARTICLE_LENGTH,
                                         PARTICLE_AXIS,     PARTICLE_PLANES, PARTICLE_COUNTS,
                                         PARTICLE_CENTRE};
    const setting_value *shape = &of[PARTICLE_SHAPE];
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const setting_id id = lengths[i];
        if (setting_was_given(&of[id]) && !shape_takes(shape->choice, id) &&
            !setting_displace(of, id, PARTICLE_SHAPE))
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s has no effect on the shape \"%s\"; remove it",
                        of[id].where, setting_name(id), shape->text);
    }
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const setting_id id = lengths[i];
        const bool optional = id == PARTICLE_AXIS || id == PARTICLE_CENTRE ||
                              shape_is_motif(shape->choice) ||
                              (id == PARTICLE_DIAMETER && has_sizes(of)) ||
                              (id == PARTICLE_LENGTH && setting_was_given(&of[LENGTHS_MEAN]));
        const bool missing = id == PARTICLE_PLANES ? !of[id].count : !setting_was_given(&of[id]);
        if (missing && !optional && shape_takes(shape->choice, id))
            return FAIL(error, DEBYE_BAD_INPUT, "%sparticle.shape = \"%s\" needs %s: %s",
                        shape->where, shape->text, setting_name(id),
                        setting_rules[id].about.summary);
    }
    return DEBYE_OK;
}

static debye_status check_triple(const setting_value *of, setting_id id, debye_error *error) {
    const setting_value *value = &of[id];
    if (setting_was_given(value) && value->count != 3)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s has %zu number%s; give three, as in [1, 1, 2]",
                    value->where, setting_name(id), value->count, value->count == 1 ? "" : "s");
    if (setting_was_given(value) && id == PARTICLE_AXIS &&
        dot(value->numbers, value->numbers) < 1e-12)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.axis is not a valid direction; give one, such as [0, 0, 1]",
                    value->where);
    return DEBYE_OK;
}

/* Hexagonal indices h k i l do for h k l. */
static debye_status read_plane(const setting_value *of, crystal_plane *plane, debye_error *error) {
    const setting_value *hkl = &of[PLANES_HKL];
    if (!setting_was_given(hkl) || !setting_was_given(&of[PLANES_DISTANCE]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%seach of particle.planes needs hkl and distance, as in { hkl = [1, 1, 1]; "
                    "distance = 20; }",
                    of[PARTICLE_PLANES].where);
    const double *index = hkl->numbers;
    if (hkl->count != 3 && (hkl->count != 4 || fabs(index[0] + index[1] + index[2]) > 1e-9))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.planes.hkl must be h, k and l, or h, k, i and l with i = -h - k",
                    hkl->where);
    *plane =
        (crystal_plane){{index[0], index[1], index[hkl->count - 1]}, of[PLANES_DISTANCE].number};
    if (dot(plane->hkl, plane->hkl) < 1e-12)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.planes.hkl is not a valid plane; give one, such as [1, 1, 1]",
                    hkl->where);
    return DEBYE_OK;
}

debye_status config_check_particle(setting_value *of, debye_error *error) {
    for (setting_id id = 0; id < SETTING_COUNT && !particle_is_wanted(of); id++)
        if (setting_was_given(&of[id]) && setting_is_in(id, "particle"))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s is set, but particle.shape is not; set it to \"sphere\", "
                        "\"ellipsoid\", \"box\", \"cylinder\", \"prism\", \"facets\", "
                        "\"decahedron\", \"icosahedron\" or \"octahedron\"",
                        of[id].where, setting_name(id));
    if (!particle_is_wanted(of))
        return of[OUTPUT_PARTICLE].text && !config_frees_positions(of)
                   ? FAIL(error, DEBYE_BAD_INPUT,
                          "%soutput.particle is set, but no particle is built; set particle.shape, "
                          "free the positions in a fit, or remove it",
                          of[OUTPUT_PARTICLE].where)
                   : DEBYE_OK;
    if (of[PERIODIC_KIND].choice != PERIODIC_OFF)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle and periodic are both set: particle cuts a finite piece from the "
                    "crystal, and periodic makes it infinite; keep one",
                    of[PARTICLE_SHAPE].where);
    TRY(config_check_clusters(of, error));
    if (clusters_are_wanted(of))
        return DEBYE_OK;
    TRY(config_check_spread(of, error));
    TRY(check_sizes(of, error));
    TRY(check_lengths(of, error));
    TRY(check_triple(of, PARTICLE_SIZE, error));
    TRY(check_triple(of, PARTICLE_AXIS, error));
    TRY(check_triple(of, PARTICLE_CENTRE, error));
    return DEBYE_OK;
}

debye_status config_particle(const setting_value *of, pool *memory, particle_recipe *recipe,
                             debye_error *error) {
    const setting_value *list = &of[PARTICLE_PLANES];
    const setting_id size = has_sizes(of)                               ? sizes_setting(of)
                            : setting_was_given(&of[PARTICLE_COUNTS])   ? PARTICLE_COUNTS
                            : setting_was_given(&of[PARTICLE_DIAMETER]) ? PARTICLE_DIAMETER
                            : setting_was_given(&of[PARTICLE_SIZE])     ? PARTICLE_SIZE
                                                                        : PARTICLE_PLANES;
    crystal_plane *planes = POOL_ARRAY(memory, crystal_plane, list->count);
    if (!planes)
        return OUT_OF_MEMORY(error);
    *recipe = (particle_recipe){.shape = (shape_kind)of[PARTICLE_SHAPE].choice,
                                .axis = {0, 0, 1},
                                .length = of[PARTICLE_LENGTH].number + of[LENGTHS_MEAN].number,
                                .plane_count = list->count,
                                .planes = planes,
                                .by_volume = of[SIZES_WEIGHT].choice == WEIGHT_VOLUME,
                                .shape_where = of[PARTICLE_SHAPE].where,
                                .planes_where = list->where,
                                .size_where = of[size].where,
                                .size_name = setting_name(size),
                                .output_where =
                                    of[OUTPUT_PARTICLE].text ? of[OUTPUT_PARTICLE].where : NULL};
    const struct {
        setting_id id;
        double *triple;
    } triples[] = {{PARTICLE_SIZE, recipe->size},
                   {PARTICLE_AXIS, recipe->axis},
                   {PARTICLE_CENTRE, recipe->centre}};
    for (size_t i = 0; i < 3; i++)
        if (of[triples[i].id].count == 3)
            memcpy(triples[i].triple, of[triples[i].id].numbers, sizeof(double[3]));
    for (size_t i = 0; i < list->count; i++)
        TRY(read_plane(list->entries[i].of, &planes[i], error));
    return config_motif(of, recipe, error);
}
