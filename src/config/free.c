/* Reads fit.free, and refuses what cannot be free in this fit. */
#include "config/particle_spread.h"
#include "physics/pdf.h"

typedef struct {
    setting_value *of;
    const char *where;
    axis_kind axis;
    pool *memory;
    free_list *list;
} listing;

static bool has(const listing *self, parameter_id id) {
    for (size_t j = 0; j < self->list->count; j++)
        if (self->list->of[j].id == id)
            return true;
    return false;
}

static debye_status add_choice(listing *self, parameter_id id, size_t entry, const char *name,
                               debye_error *error) {
    free_list *list = self->list;
    for (size_t i = 0; i < list->count; i++)
        if (list->of[i].id == id && list->of[i].entry == entry)
            return FAIL(error, DEBYE_BAD_INPUT, "%sfit.free has '%s' twice; remove one",
                        self->where, name);
    const char *kept = text_copy(self->memory, span_of(name));
    if (!kept || !POOL_GROW(self->memory, list->of, list->count, list->capacity))
        return OUT_OF_MEMORY(error);
    list->of[list->count++] = (free_choice){id, entry, kept, 0};
    return DEBYE_OK;
}

static debye_status add_background(listing *self, debye_error *error) {
    const setting_value *order = &self->of[BACKGROUND_ORDER], *held = &self->of[BACKGROUND_VALUES];
    const size_t terms = setting_was_given(held) && !setting_was_given(order)
                             ? held->count
                             : (size_t)order->number + 1;
    for (size_t n = 0; n < terms && n <= MOST_BACKGROUND_ORDER; n++) {
        char name[32];
        (void)snprintf(name, sizeof name, "background%s%.0zu", n ? "." : "", n);
        TRY(add_choice(self, PARAM_BACKGROUND, n, name, error));
    }
    return DEBYE_OK;
}

static debye_status add_blanks(listing *self, debye_error *error) {
    const size_t count = self->of[FIT_BLANK].count;
    if (count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sblank is free, but no blank is given; name its file in fit.blank",
                    self->where);
    for (size_t n = 0; n < count; n++) {
        char name[32];
        (void)snprintf(name, sizeof name, count > 1 ? "blank.%zu" : "blank", n + 1);
        TRY(add_choice(self, PARAM_BLANK, n, name, error));
    }
    return DEBYE_OK;
}

/* The entries are copied first, with room for more, so that the job's own stay as they were set. */
static debye_status find_entry(listing *self, span species, size_t *index, debye_error *error) {
    setting_value *all = &self->of[SPECIES];
    if (!has(self, PARAM_SPECIES_BISO)) {
        setting_values *copies =
            POOL_ARRAY(self->memory, setting_values, all->count + self->of[FIT_FREE].count);
        if (!copies)
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < all->count; i++)
            copies[i] = all->entries[i];
        all->entries = copies;
    }
    for (*index = 0; *index < all->count; ++*index)
        if (span_is(species, all->entries[*index].of[SPECIES_NAME].text))
            return DEBYE_OK;
    setting_value *fields = all->entries[all->count++].of, *name = &fields[SPECIES_NAME];
    for (setting_id id = 0; id < SETTING_COUNT; id++)
        fields[id].where = self->where;
    name->source = all->source = SOURCE_CALLER;
    name->count = 1;
    name->text = text_copy(self->memory, species);
    return name->text ? DEBYE_OK : OUT_OF_MEMORY(error);
}

/* A B that has no start of its own takes the one for all atoms, in either form. */
static double start_of(const setting_value *of, parameter_id id) {
    const bool by_u = of[THERMAL_UISO].source > of[THERMAL_BISO].source;
    const double b = by_u ? B_PER_U * of[THERMAL_UISO].number : of[THERMAL_BISO].number;
    if (parameter_rules[id].effect != CHANGES_MOTION || b == 0)
        return parameter_rules[id].start;
    return id == PARAM_UISO ? b / B_PER_U : b;
}

static debye_status refuse_unknown(const listing *self, span name, debye_error *error) {
    text_buffer names = {0};
    for (parameter_id id = 0; id < PARAM_COUNT; id++)
        if (parameter_rules[id].effect != CHANGES_NOTHING)
            text_add(&names, ", %s",
                     id == PARAM_SPECIES_BISO ? "species.NAME.biso" : parameter_rules[id].setting);
    error_format(error,
                 "%sfit.free cannot have '%.*s'; it takes scale, background, blank, weights, "
                 "positions, phases.NAME.fraction%s",
                 self->where, SHOWN(name), text_string(&names));
    text_release(&names);
    return DEBYE_BAD_INPUT;
}

/* Whether the curve is a finite particle's G(r), and has a part from small angles. */
static bool has_small_angles(const listing *self) {
    const setting_value *of = self->of;
    return self->axis == AXIS_R && of[PERIODIC_KIND].choice == PERIODIC_OFF &&
           pdf_has_small_angles(of[Q_MIN].number / q_per_angstrom(of),
                                of[Q_MAX].number / q_per_angstrom(of));
}

static debye_status check_choice(const listing *self, parameter_id id, setting_id setting,
                                 debye_error *error) {
    const setting_value *of = self->of;
    const parameter_rule *rule = &parameter_rules[id];
    if (rule->axis != AXIS_ANY && rule->axis != self->axis)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s is free, but has an effect only on a fit with %s; correct or remove it",
                    self->where, rule->setting,
                    rule->axis == AXIS_R   ? "fit.curve = \"pdf\""
                    : rule->axis == AXIS_Q ? "the intensity against q"
                                           : "fit.axis = \"two_theta\"");
    if (id == PARAM_SMALL_ANGLE && !has_small_angles(self))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.small_angle is free, but has an effect only on a finite particle with "
                    "q.min below %g 1/A; remove it",
                    self->where, PDF_SMALL_ANGLE_Q);
    if (setting_is_in(setting, "solvent") && !of[SOLVENT].choice)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s is free, but there is no solvent; set solvent = true", self->where,
                    rule->setting);
    if (id == PARAM_D2O && of[RADIATION].choice != RADIATION_NEUTRON)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%ssolvent.d2o is free, but has an effect only with neutrons; set radiation = "
                    "\"neutron\"",
                    self->where);
    if (id == PARAM_SPECIES_BISO && of[SOLVENT].choice)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe B of one species cannot be free in a solvent; free thermal.biso",
                    self->where);
    if (setting_is_in(setting, "particle") && !setting_was_given(&of[setting]))
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s is free, but has no starting value; set it",
                    self->where, rule->setting);
    if ((id == PARAM_BISO && has(self, PARAM_UISO)) || (id == PARAM_UISO && has(self, PARAM_BISO)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthermal.biso and thermal.uiso are the same parameter (B = 8 pi^2 U); free "
                    "only one of them",
                    self->where);
    return DEBYE_OK;
}

static debye_status add_species_b(listing *self, span species, debye_error *error) {
    size_t index = 0;
    TRY(find_entry(self, species, &index, error));
    setting_value *fields = self->of[SPECIES].entries[index].of;
    if (fields[SPECIES_BISO].source == SOURCE_NONE)
        setting_put(&fields[SPECIES_BISO], start_of(self->of, PARAM_SPECIES_BISO));
    char name[sizeof(debye_error) / 4];
    (void)snprintf(name, sizeof name, "species.%s.biso", fields[SPECIES_NAME].text);
    return add_choice(self, PARAM_SPECIES_BISO, index, name, error);
}

static debye_status add_setting(listing *self, span typed, debye_error *error) {
    setting_value *of = self->of;
    setting_place place;
    debye_error cause;
    if (setting_find_place(typed, &place, &cause) != DEBYE_OK)
        return place.list != SETTING_COUNT || setting_nearest(typed)
                   ? FAIL(error, DEBYE_BAD_INPUT, "%sfit.free: %s", self->where, cause.message)
                   : refuse_unknown(self, typed, error);
    parameter_id id = 0;
    while (id < PARAM_COUNT && strcmp(parameter_rules[id].setting, setting_name(place.id)) != 0)
        id++;
    if (id == PARAM_COUNT)
        return refuse_unknown(self, typed, error);
    TRY(check_choice(self, id, place.id, error));
    if (id == PARAM_SPECIES_BISO)
        return add_species_b(self, place.entry, error);
    setting_value *twin = id == PARAM_BISO   ? &of[THERMAL_UISO]
                          : id == PARAM_UISO ? &of[THERMAL_BISO]
                                             : NULL;
    if (of[place.id].source == SOURCE_NONE || (twin && twin->source > of[place.id].source)) {
        setting_put(&of[place.id], start_of(of, id));
        if (twin)
            setting_drop(twin);
    }
    if (id == PARAM_CRYSTALLITE && of[place.id].number == 0)
        setting_put(&of[place.id], start_of(of, id));
    if (id == PARAM_SIZE_SD)
        setting_put(&of[SIZES_SD], fmax(of[SIZES_SD].number, of[SIZES_MEAN].number / 20));
    if (id == PARAM_LENGTH_SD)
        setting_put(&of[LENGTHS_SD], fmax(of[LENGTHS_SD].number, of[LENGTHS_MEAN].number / 20));
    return add_choice(self, id, 0, parameter_rules[id].setting, error);
}

static debye_status check_sizes(const listing *self, debye_error *error) {
    const setting_value *of = self->of;
    const int shape = of[PARTICLE_SHAPE].choice;
    if (!setting_was_given(&of[SIZES_MEAN]) && !sizes_are_free(of))
        return DEBYE_OK;
    if (has(self, PARAM_DIAMETER))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.diameter is free, but particle.sizes sets the size; free "
                    "particle.sizes.mean instead",
                    self->where);
    if ((has(self, PARAM_SIZE_MEAN) || has(self, PARAM_SIZE_SD)) &&
        (shape == SHAPE_CYLINDER || shape == SHAPE_PRISM) &&
        !setting_was_given(&of[LENGTHS_MEAN]) &&
        !(setting_was_given(&of[PARTICLE_DIAMETER]) && of[SIZES_SD].number > 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sa fit of the sizes of a %s needs particle.sizes.sd above 0, and "
                    "particle.diameter, which with particle.length fixes the aspect ratio",
                    self->where, of[PARTICLE_SHAPE].text);
    return DEBYE_OK;
}

/* They are found unless they are given, so to free them is to take those away. */
static debye_status free_shares(const listing *self, debye_error *error) {
    setting_value *of = self->of;
    if (!sizes_are_free(of))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.free has \"particle.sizes\", which needs particle.sizes.form = "
                    "\"free\"; set that, or free particle.sizes.mean and particle.sizes.sd",
                    self->where);
    if (setting_was_given(&of[SIZES_SHARES]))
        setting_put(&of[SIZES_COUNT], (double)of[SIZES_SHARES].count);
    setting_drop(&of[SIZES_SHARES]);
    return DEBYE_OK;
}

static debye_status add_listed(listing *self, debye_error *error) {
    const setting_value *of = self->of, *names = &of[FIT_FREE];
    if (!setting_was_given(names)) {
        if (!setting_was_given(&of[FIT_SCALE]))
            TRY(add_choice(self, PARAM_SCALE, 0, "scale", error));
        if (setting_was_given(&of[FIT_BLANK]) && !setting_was_given(&of[FIT_BLANK_SCALE]))
            TRY(add_blanks(self, error));
        return setting_was_given(&of[BACKGROUND_ORDER]) ? add_background(self, error) : DEBYE_OK;
    }
    for (size_t i = 0; i < names->count; i++) {
        const span name = span_of(names->texts[i]);
        if (span_is(name, "scale") || span_is(name, "fit.scale"))
            TRY(add_choice(self, PARAM_SCALE, 0, "scale", error));
        else if (span_is(name, "background") || span_is(name, "fit.background"))
            TRY(add_background(self, error));
        else if (span_is(name, "particle.sizes") || span_is(name, "particle.sizes.shares"))
            TRY(free_shares(self, error));
        else if (config_is_of_crystal(name))
            TRY(config_free_crystal(of, name, self->memory, self->list, error));
        else if (span_is(name, "blank") || span_is(name, "fit.blank") ||
                 span_is(name, "fit.blank_scale"))
            TRY(add_blanks(self, error));
        else if (!span_is(name, "positions"))
            TRY(add_setting(self, span_is(name, "small_angle") ? span_of("fit.small_angle") : name,
                            error));
    }
    if (setting_was_given(&of[BACKGROUND_ORDER]) && !has(self, PARAM_BACKGROUND))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.background has no effect unless fit.free has \"background\"; add that, "
                    "or remove this",
                    of[BACKGROUND_ORDER].where);
    return DEBYE_OK;
}

debye_status config_free(setting_values *settings, axis_kind axis, pool *memory, free_list *list,
                         debye_error *error) {
    const setting_value *of = settings->of;
    listing self = {settings->of, of[FIT_FREE].where, axis, memory, list};
    TRY(add_listed(&self, error));
    if (has(&self, PARAM_CELL) && has(&self, PARAM_EXPANSION))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sexpansion and the cell both scale the distances; free only one of them",
                    self.where);
    if (setting_was_given(&of[FIT_SMALL_ANGLE]) && axis != AXIS_R)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.small_angle has an effect only on a fit of G(r); remove it",
                    of[FIT_SMALL_ANGLE].where);
    if (!setting_was_given(&of[FIT_SMALL_ANGLE]) && has_small_angles(&self))
        TRY(add_setting(&self, span_of("fit.small_angle"), error));
    return check_sizes(&self, error);
}
