/* From the names of fit.free to the parts that they are of, and back from the parts' rows. */
#include "config/joint.h"
#include "config/steps.h"

/* A name of fit.free, or of a parameter that is tied. */
typedef struct {
    span whole, entry, own;
    setting_id list; /* that it starts with, or SETTING_COUNT */
    const char *where;
    bool is_tied;
} free_name;

/* Gives them in turn. Ties are idle where fit.free is empty. */
static bool next_name(const joint_model *joint, size_t *at, free_name *name) {
    const setting_value *listed = &joint->given->of[FIT_FREE],
                        *rules = &joint->given->of[FIT_CONSTRAINTS];
    for (; listed->count > 0 && *at < listed->count + rules->count; ++*at) {
        const setting_value *rule =
            *at < listed->count ? NULL : rules->entries[*at - listed->count].of;
        if (rule && !rule[CONSTRAINTS_EQUALS].text)
            continue;
        const span whole = span_of(rule ? rule[CONSTRAINTS_NAME].text : listed->texts[*at]);
        *name = (free_name){.whole = whole,
                            .own = whole,
                            .where = rule ? rule[FIT_CONSTRAINTS].where : listed->where,
                            .is_tied = rule};
        name->list = setting_cut_holder(&name->own, &name->entry);
        ++*at;
        return true;
    }
    return false;
}

static size_t index_in(const joint_model *joint, setting_id list, size_t part) {
    return list == PHASES ? part % joint->phase_count : part / joint->phase_count;
}

static bool is_of_part(const joint_model *joint, const free_name *name, size_t part) {
    if (name->list == SETTING_COUNT)
        return true;
    return joint->given->of[name->list].count > 0 &&
           (span_is(name->entry, "*") ||
            span_is(name->entry, joint_name(joint, name->list, index_in(joint, name->list, part))));
}

static bool is_fraction(const free_name *name) {
    return name->list == PHASES && span_is(name->own, "fraction");
}

static bool is_weights(const free_name *name) {
    return span_is(name->whole, "weights") || span_is(name->whole, "structure.weights");
}

/* "fit.scale" and "scale" are one name. */
static span next_word(span *name) {
    const span word = span_cut(name, '.');
    return span_is(word, "fit") ? span_cut(name, '.') : word;
}

/* How many of the pattern's first words the name has. */
static size_t words_shared(span pattern, span name, bool *has_all) {
    size_t count = 0;
    for (*has_all = false; !span_is_empty(pattern); count++) {
        const span wanted = next_word(&pattern), found = next_word(&name);
        if (span_is_empty(found) || !(span_is(wanted, "*") || span_same(wanted, found)))
            return count;
    }
    *has_all = true;
    return count;
}

bool joint_name_covers(span pattern, span name) {
    bool has_all = false;
    (void)words_shared(pattern, name, &has_all);
    return has_all;
}

static debye_status check_name(const joint_model *joint, const free_name *name,
                               debye_error *error) {
    for (size_t part = 0; part < joint->part_count; part++)
        if (is_of_part(joint, name, part))
            return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT, "%s'%.*s' matches nothing: %s has no entry '%.*s'",
                name->where, SHOWN(name->whole), setting_name(name->list), SHOWN(name->entry));
}

debye_status joint_choose_free(joint_model *joint, size_t part, setting_values *settings,
                               debye_error *error) {
    setting_value *chosen = &settings->of[FIT_FREE];
    const char **texts = POOL_ARRAY(&joint->memory, const char *,
                                    chosen->count + settings->of[FIT_CONSTRAINTS].count);
    if (!texts)
        return OUT_OF_MEMORY(error);
    chosen->texts = texts;
    chosen->count = 0;
    free_name name;
    for (size_t at = 0; next_name(joint, &at, &name);) {
        if (part == 0)
            TRY(check_name(joint, &name, error));
        joint->has_free_weights |= is_weights(&name);
        bool is_new = is_of_part(joint, &name, part) && !is_fraction(&name) && !is_weights(&name);
        for (size_t i = 0; name.is_tied && i < chosen->count; i++)
            is_new &= !joint_name_covers(span_of(texts[i]), name.own);
        if (is_new)
            texts[chosen->count++] = name.own.at;
    }
    return DEBYE_OK;
}

/* The list whose entry has the row for its own, or SETTING_COUNT where all parts share it. */
static debye_status find_owner(const joint_model *joint, size_t part, const parameter *row,
                               setting_id *list, debye_error *error) {
    const parameter_rule *rule = &parameter_rules[row->id];
    free_name name, best = {.list = SETTING_COUNT};
    size_t most = 0;
    for (size_t at = 0; next_name(joint, &at, &name);) {
        bool has_all = false;
        size_t words = words_shared(name.own, span_of(row->name), &has_all);
        words = has_all ? SIZE_MAX : words;
        if (is_of_part(joint, &name, part) && words > most) {
            most = words;
            best = name;
        }
    }
    *list = best.list;
    if (best.list != SETTING_COUNT && best.list != joint_holder(row->id))
        return FAIL(error, DEBYE_BAD_INPUT, "%s'%.*s' cannot be free: %.*s does not belong to a %s",
                    best.where, SHOWN(best.whole), SHOWN(best.own),
                    best.list == PHASES ? "phase" : "data set");
    if (joint->has_datasets && (rule->effect == CHANGES_NOTHING || row->id == PARAM_SMALL_ANGLE))
        *list = DATASETS;
    return DEBYE_OK;
}

/* Gives the index of the row of that name, which is added as `row` if it is new. */
static debye_status find_row(joint_model *joint, setting_id list, joint_parameter row,
                             size_t *index, debye_error *error) {
    text_buffer name = {0};
    if (list != SETTING_COUNT)
        text_add(&name, "%s.%s.", setting_name(list),
                 joint_name(joint, list, index_in(joint, list, row.part)));
    text_add(&name, "%s", row.name);
    row.name = name.failed ? NULL : text_copy(&joint->memory, span_of(text_string(&name)));
    row.source = NO_PARAMETER;
    text_release(&name);
    if (!row.name || !POOL_GROW(&joint->memory, joint->rows, joint->count, joint->capacity))
        return OUT_OF_MEMORY(error);
    for (*index = 0; *index < joint->count; ++*index)
        if (strcmp(joint->rows[*index].name, row.name) == 0)
            return DEBYE_OK;
    joint->rows[joint->count++] = row;
    return DEBYE_OK;
}

static debye_status join_row(joint_model *joint, size_t part, size_t local, size_t *index,
                             debye_error *error) {
    const configuration *config = &joint->parts[part];
    const parameter *own = &config->model.parameters.rows[local];
    const setting_id setting = setting_named(span_of(parameter_rules[own->id].setting));
    joint_parameter row = {own->name,
                           own->id,
                           own->entry,
                           part,
                           local,
                           .start = config->model.parameters.values[local],
                           .has_start = setting == SETTING_COUNT ||
                                        setting_was_given(&config->given->of[setting]),
                           .search = own->search};
    if (own->id == PARAM_BLANK)
        row.start = config->model.experiments->data->added[own->entry].factor;
    if (parameter_rules[own->id].effect == CHANGES_NOTHING)
        row.search = (fit_parameter){.max = 1e50, .typical = 1};
    setting_id list = SETTING_COUNT;
    TRY(find_owner(joint, part, own, &list, error));
    TRY(find_row(joint, list, row, index, error));
    joint_parameter *found = &joint->rows[*index];
    const bool is_of_other_phase =
        index_in(joint, PHASES, found->part) != index_in(joint, PHASES, part);
    found->spans_phases |= is_of_other_phase;
    if (found->start == row.start)
        return DEBYE_OK;
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "%s%s is free as one shared parameter, but starts at %g in one %s and at %g in another; "
        "free %s.*.%s to refine each separately, or give them the same starting value",
        joint->given->of[FIT_FREE].where, own->name, found->start,
        is_of_other_phase ? "phase" : "data set", row.start,
        is_of_other_phase ? "phases" : "datasets", own->name);
}

static debye_status add_fractions(joint_model *joint, const free_name *name, debye_error *error) {
    if (joint->phase_count == 1)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe fraction of the only phase is 1, and cannot be free; remove it",
                    name->where);
    for (size_t p = 0, index = 0; p < joint->phase_count; p++) {
        const setting_value *set = &joint->given->of[PHASES].entries[p].of[PHASES_FRACTION];
        const joint_parameter row = {"fraction",
                                     PARAM_FRACTION,
                                     p,
                                     p,
                                     NO_PARAMETER,
                                     .start = joint->fractions[p],
                                     .has_start = setting_was_given(set),
                                     .search = {.max = 1, .typical = 0.5}};
        if (is_of_part(joint, name, p))
            TRY(find_row(joint, PHASES, row, &index, error));
    }
    return DEBYE_OK;
}

static debye_status settle_weights(joint_model *joint, debye_error *error) {
    const setting_value *of = joint->given->of;
    const bool is_idle = setting_was_given(&of[FIT_FREE]) && of[FIT_FREE].count == 0;
    if (setting_was_given(&of[FIT_STATES]) && !joint->has_free_weights && !is_idle)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.states has no effect unless fit.free has \"weights\"; add that, or "
                    "remove this",
                    of[FIT_STATES].where);
    if (joint->has_free_weights &&
        !parameters_is_free(&joint->parts->model.parameters, PARAM_SCALE))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfree weights need a free scale; add \"scale\" to fit.free",
                    of[FIT_FREE].where);
    if (joint->has_free_weights && setting_was_given(&of[FIT_STATES]))
        joint->max_states = (size_t)of[FIT_STATES].number;
    return DEBYE_OK;
}

debye_status joint_add_rows(joint_model *joint, debye_error *error) {
    joint->row_of = POOL_ARRAY(&joint->memory, size_t *, joint->part_count);
    if (!joint->row_of)
        return OUT_OF_MEMORY(error);
    free_name name;
    for (size_t at = 0; next_name(joint, &at, &name);)
        if (is_fraction(&name))
            TRY(add_fractions(joint, &name, error));
    for (size_t part = 0; part < joint->part_count; part++) {
        const parameter_table *table = &joint->parts[part].model.parameters;
        joint->row_of[part] = POOL_ARRAY(&joint->memory, size_t, table->free_count);
        if (!joint->row_of[part])
            return OUT_OF_MEMORY(error);
        for (size_t j = 0; j < table->free_count; j++)
            TRY(join_row(joint, part, table->free[j], &joint->row_of[part][j], error));
    }
    return settle_weights(joint, error);
}
