/* Which numbers of a crystal's cell and sites are free. That depends on the symmetry, so a fit that
   frees any reads the crystal here. */
#include <sys/stat.h>

#include "config/reading.h"
#include "config/steps.h"

/* In square angstrom, for a site that has none. */
static const double usual_biso = 0.5;

static debye_status read_first(const setting_value *of, structure *atoms, debye_error *error) {
    static const listener silent = {0};
    reader_options options;
    structure_reader reader = {0};
    TRY(config_reader_options(of, &atoms->memory, &options, error));
    debye_status status =
        reader_open(&reader, of[STRUCTURE_FILE].texts[0], &options, &silent, error);
    if (status == DEBYE_OK)
        status = reader_next(&reader, READ_KEEP, atoms, error);
    if (status == DEBYE_OK && reader_scale(&reader) != 1)
        status = structure_scale(atoms, reader_scale(&reader), error);
    reader_close(&reader);
    return status;
}

static bool is_kept(structure *atoms, size_t atom, void *excluded) {
    const setting_value *labels = excluded;
    const atom_species *species = structure_species(atoms, atom);
    for (size_t i = 0; i < labels->count; i++)
        if (span_is(span_of(labels->texts[i]), species->name))
            return false;
    return !species->is_left_out;
}

static debye_status read_crystal(const setting_value *of, span name, pool *memory, structure *atoms,
                                 debye_error *error) {
    const char *where = of[FIT_FREE].where;
    struct stat file;
    if (of[PERIODIC_KIND].choice != PERIODIC_CRYSTALLINE && !particle_is_wanted(of))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%.*s can be free only with periodic = \"crystalline\" or a particle; for "
                    "other atoms, free expansion or species.NAME.biso",
                    where, SHOWN(name));
    if (of[STRUCTURE_FILE].count != 1 || of[STRUCTURE_LIST].text ||
        strcmp(of[STRUCTURE_FILE].texts[0], "-") == 0 ||
        (stat(of[STRUCTURE_FILE].texts[0], &file) == 0 && !S_ISREG(file.st_mode)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%.*s can be free only for one crystal, in a file that can be read twice; "
                    "name such a file in structure.file",
                    where, SHOWN(name));
    TRY(read_first(of, atoms, error));
    if (!atoms->has_cell)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%.*s is free, but %s has no cell; give a crystal",
                    where, SHOWN(name), of[STRUCTURE_FILE].texts[0]);
    if (atoms->count <= MOST_SITES)
        TRY(sites_adopt(atoms, error));
    structure_keep(atoms, is_kept, (void *)&of[STRUCTURE_EXCLUDE]);
    crystal_recipe recipe;
    TRY(config_crystal_edits(of, memory, &recipe, error));
    return sites_edit(atoms, recipe.edits, recipe.edit_count, error);
}

typedef struct {
    const setting_value *of;
    const structure *atoms;
    pool *memory;
    free_list *list;
} freeing;

static bool is_free(const free_list *list, size_t site, int field) {
    for (const free_choice *choice = list->of; choice < list->of + list->count; choice++)
        if ((choice->id == PARAM_CELL || choice->id == PARAM_SITE) &&
            choice->entry == site * SITE_FIELDS + (size_t)field)
            return true;
    return false;
}

/* A site with no B of its own starts from the one for all atoms. */
static void find_starts(const freeing *self, size_t site, double start[SITE_FIELDS]) {
    const setting_value *of = self->of;
    site_values(self->atoms, site, start);
    if (site == THE_CELL)
        return;
    const double common = fmax(of[THERMAL_BISO].number, B_PER_U * of[THERMAL_UISO].number);
    if (!(start[SITE_BISO] > 0))
        start[SITE_BISO] = common > 0 ? common : usual_biso;
    if (!(start[SITE_U] + start[SITE_U + 1] + start[SITE_U + 2] > 0))
        site_isotropic_tensor(&self->atoms->cell, start[SITE_BISO], &start[SITE_U]);
    for (int k = SITE_U; k < SITE_U + 3; k++)
        start[k] = fmax(start[k], 0);
    start[SITE_OCCUPANCY] = fmin(start[SITE_OCCUPANCY], 1);
}

static debye_status add_field(const freeing *self, size_t site, int field, double start,
                              debye_error *error) {
    char name[LABEL_SIZE + 32];
    (void)snprintf(name, sizeof name, "%s%s.%s", site == THE_CELL ? "cell" : "sites.",
                   site == THE_CELL ? "" : self->atoms->sites[site].name,
                   site_field_name(site, field));
    free_list *list = self->list;
    const char *kept = text_copy(self->memory, span_of(name));
    if (!kept || !POOL_GROW(self->memory, list->of, list->count, list->capacity))
        return OUT_OF_MEMORY(error);
    list->of[list->count++] = (free_choice){site == THE_CELL ? PARAM_CELL : PARAM_SITE,
                                            site * SITE_FIELDS + (size_t)field, kept, start};
    return DEBYE_OK;
}

/* Frees each of the fields from `first` to `last` that is independent of those already free. */
static debye_status add_fields(const freeing *self, size_t site, int first, int last,
                               debye_error *error) {
    const free_list *list = self->list;
    double start[SITE_FIELDS];
    find_starts(self, site, start);
    for (int field = first; field <= last; field++) {
        bool wanted[SITE_FIELDS] = {false}, kept[SITE_FIELDS];
        for (int k = 0; k < site_field_count(site); k++)
            wanted[k] = k == field || is_free(list, site, k);
        bool has_u = false;
        for (int k = SITE_U; site != THE_CELL && k < SITE_FIELDS; k++)
            has_u |= wanted[k];
        if (wanted[SITE_BISO] && site != THE_CELL &&
            (has_u || self->atoms->sites[site].is_anisotropic))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%ssites.%s.biso is free, but the site's u is %s; keep one of them",
                        self->of[FIT_FREE].where, self->atoms->sites[site].name,
                        has_u ? "too" : "set");
        memcpy(kept, wanted, sizeof kept);
        site_keep_independent(self->atoms, site, kept);
        if (!is_free(list, site, field) && memcmp(kept, wanted, sizeof kept) == 0)
            TRY(add_field(self, site, field, start[field], error));
    }
    return DEBYE_OK;
}

static debye_status find_fields(size_t site, span name, const char *where, int *first, int *last,
                                debye_error *error) {
    *last = site_field_count(site) - 1;
    *first = site == THE_CELL ? 0 : SITE_U;
    if (span_is(name, site == THE_CELL ? "*" : "u"))
        return DEBYE_OK;
    for (*first = 0; *first <= *last; ++*first) {
        if (span_is(name, site_field_name(site, *first))) {
            *last = *first;
            return DEBYE_OK;
        }
    }
    return FAIL(error, DEBYE_BAD_INPUT, "%sfit.free: %s, and no '%.*s'", where,
                site == THE_CELL ? "a cell has a, b, c, alpha, beta and gamma"
                                 : "sites.NAME has x, y, z, occupancy, biso and u",
                SHOWN(name));
}

/* Of all sites, the first keeps the origin where symmetry does not. */
static debye_status add_sites(const freeing *self, span name, span field, debye_error *error) {
    const structure *atoms = self->atoms;
    if (atoms->site_count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%ssites can be free only in a crystal with at most %d sites",
                    self->of[FIT_FREE].where, MOST_SITES);
    int first = 0, last = 0;
    TRY(find_fields(0, field, self->of[FIT_FREE].where, &first, &last, error));
    if (first < 3 && particle_is_wanted(self->of))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%ssites.%.*s.%.*s cannot be free in a particle, as it would change which atoms are "
            "inside; fit it with periodic = \"crystalline\" and periodic.diameter",
            self->of[FIT_FREE].where, SHOWN(name), SHOWN(field));
    bool floats[3], is_found = false;
    sites_find_floating(atoms, floats);
    for (size_t site = 0; site < atoms->site_count; site++) {
        if (!site_is_named(atoms, site, name))
            continue;
        const size_t moved = first < 3 ? atoms->sites[site].leader : site;
        const bool holds_origin = first < 3 && floats[first] && span_is(name, "*") &&
                                  moved == atoms->sites[atoms->detail->site].leader;
        if (!holds_origin)
            TRY(add_fields(self, moved, first, last, error));
        is_found = true;
    }
    return is_found ? DEBYE_OK : sites_refuse_name(atoms, name, self->of[FIT_FREE].where, error);
}

bool config_is_of_crystal(span name) {
    return span_is(name, "cell") || span_starts_with(name, "cell.") ||
           span_starts_with(name, "sites.");
}

debye_status config_free_crystal(const setting_value *of, span name, pool *memory, free_list *list,
                                 debye_error *error) {
    if (list->crystal.count == 0) {
        const debye_status status = read_crystal(of, name, memory, &list->crystal, error);
        pool_adopt(memory, &list->crystal.memory);
        TRY(status);
    }
    const freeing self = {of, &list->crystal, memory, list};
    const size_t before = list->count;
    span rest = name;
    if (span_is(span_cut(&rest, '.'), "cell")) {
        int first = 0, last = 0;
        TRY(find_fields(THE_CELL, span_is_empty(rest) ? span_of("*") : rest, of[FIT_FREE].where,
                        &first, &last, error));
        TRY(add_fields(&self, THE_CELL, first, last, error));
    } else {
        span field = rest;
        while (span_find(field, '.'))
            (void)span_cut(&field, '.');
        rest.end = field.at - (field.at > rest.at);
        TRY(add_sites(&self, rest, field, error));
    }
    if (list->count == before && !span_is(rest, "*"))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%.*s cannot be free: symmetry fixes it, or ties it to another free "
                    "parameter; remove it from fit.free",
                    of[FIT_FREE].where, SHOWN(name));
    return DEBYE_OK;
}

fit_parameter config_crystal_search(const free_choice *choice) {
    const size_t field = choice->entry % SITE_FIELDS;
    const double start = choice->start, most_u = 1e3 / B_PER_U;
    fit_parameter made = {.min_is_arbitrary = true, .max_is_arbitrary = true};
    const double range = choice->id == PARAM_SITE ? 0.5 : field < 3 ? start / 5 : 20;
    if (choice->id == PARAM_CELL || field < SITE_OCCUPANCY) {
        made.min = start - range;
        made.max = start + range;
        made.typical = choice->id == PARAM_SITE ? 0.05 : 0.3 * range;
    } else if (field == SITE_OCCUPANCY) {
        made = (fit_parameter){.max = 1, .typical = 0.5};
    } else if (field == SITE_BISO) {
        made = parameter_search(PARAM_BISO, start, 0, INFINITY);
    } else {
        made.min_is_arbitrary = field >= SITE_U + 3;
        made.min = made.min_is_arbitrary ? -most_u : 0;
        made.max = fmax(most_u, 10 * start);
        made.typical = 1 / B_PER_U;
    }
    return made;
}
