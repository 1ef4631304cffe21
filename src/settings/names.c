/* Finds a setting, or one of its words, by name; and says what may have been meant. */
#include <stdint.h>

#include "base/error.h"
#include "settings/settings.h"

const debye_setting *debye_setting_at(size_t index) {
    return index < SETTING_COUNT ? &setting_rules[index].about : NULL;
}

const char *debye_setting_type(size_t index) {
    static const char *const types[] = {
        [KIND_REAL] = "number",         [KIND_WHOLE] = "whole",    [KIND_REALS] = "numbers",
        [KIND_SIZE] = "size",           [KIND_WORD] = "text",      [KIND_FLAG] = "flag",
        [KIND_NAME] = "text",           [KIND_NAMES] = "texts",    [KIND_DEVICE] = "text",
        [KIND_OUTPUT] = "path",         [KIND_INPUT] = "path",     [KIND_INPUTS] = "paths",
        [KIND_REAL_OR_WORD] = "number", [KIND_ENTRIES] = "entries"};
    return index < SETTING_COUNT ? types[setting_rules[index].kind] : NULL;
}

const char *debye_setting_word(size_t index, size_t word) {
    return index < SETTING_COUNT ? setting_word(&setting_rules[index], word) : NULL;
}

const char *setting_word(const setting_rule *rule, size_t index) {
    size_t listed = 0;
    while (rule->words && rule->words[listed])
        listed++;
    if (index < listed)
        return rule->words[index];
    return rule->more_words ? rule->more_words(index - listed) : NULL;
}

span setting_usual_spelling(span word) {
    static const char *const spellings[][2] = {
        {"normalization", "normalisation"},
        {"polarization", "polarisation"},
        {"center", "centre"},
        {"mmcif", "cif"},
        {"poscar", "vasp"},
        {"contcar", "vasp"},
        {"xdatcar", "vasp"},
        {"x-ray", "xray"},
        {"x-rays", "xray"},
        {"xrays", "xray"},
        {"neutrons", "neutron"},
        {"electrons", "electron"},
        {"logarithmic", "log"},
        {"extxyz", "xyz"},
        {"1/angstrom", "1/A"},
        {"A^-1", "1/A"},
        {"1/\xC3\x85", "1/A"},     /* the letter */
        {"1/\xE2\x84\xAB", "1/A"}, /* the angstrom sign */
        {"nm^-1", "1/nm"},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (span_is(word, spellings[i][0]))
            return span_of(spellings[i][1]);
    return word;
}

/* The first setting of a group, or NULL. */
static const char *first_of_group(span group) {
    for (int id = 0; id < SETTING_COUNT; id++) {
        const char *name = setting_rules[id].about.name;
        const size_t length = span_length(group);
        if (length < strlen(name) && name[length] == '.' &&
            span_same((span){name, name + length}, group))
            return name;
    }
    return NULL;
}

bool setting_is_group(span name) {
    return first_of_group(name) != NULL;
}

static span last_part(span name) {
    while (span_find(name, '.'))
        (void)span_cut(&name, '.');
    return name;
}

const char *setting_nearest(span name) {
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (int id = 0; id < SETTING_COUNT; id++) {
        const span known = span_of(setting_rules[id].about.name);
        const size_t whole = span_distance(name, known);
        const size_t part = span_distance(last_part(name), last_part(known));
        size_t score = whole <= 2 + span_length(known) / 8 ? 2 * whole : SIZE_MAX;
        if (part <= span_length(last_part(known)) / 4 && 2 * part + 3 < score)
            score = 2 * part + 3;
        if (score < best && !setting_is_field((setting_id)id)) {
            best = score;
            nearest = known.at;
        }
    }
    return nearest;
}

/* What stands before the last dot; empty when there is none. */
static span group_of(span name) {
    const span last = last_part(name);
    return (span){name.at, last.at == name.at ? name.at : last.at - 1};
}

static setting_id find_member(span group, span member) {
    const span usual = setting_usual_spelling(member);
    const span start = span_is_empty(group) ? usual : group;
    for (setting_id id = 0; !span_is_empty(start) && id < SETTING_COUNT; id++) {
        /* Most names are ruled out by their first letter, in either case. */
        if (*setting_rules[id].about.name != lower_case(*start.at))
            continue;
        const span known = span_of(setting_rules[id].about.name);
        if (span_same(group, group_of(known)) && span_same(usual, last_part(known)))
            return id;
    }
    return SETTING_COUNT;
}

setting_id setting_named(span name) {
    return span_starts_with(name, ".") ? SETTING_COUNT
                                       : find_member(group_of(name), last_part(name));
}

setting_id setting_above(setting_id id) {
    return setting_named(group_of(span_of(setting_rules[id].about.name)));
}

static bool is_list(setting_id id) {
    return id != SETTING_COUNT && setting_rules[id].kind == KIND_ENTRIES;
}

bool setting_is_field(setting_id id) {
    return is_list(setting_above(id));
}

const char *setting_short_name(setting_id id) {
    return last_part(span_of(setting_rules[id].about.name)).at;
}

debye_status setting_find_field(setting_id list, span field, setting_id *id, debye_error *error) {
    const char *list_name = setting_rules[list].about.name;
    *id = find_member(span_of(list_name), field);
    if (*id != SETTING_COUNT)
        return DEBYE_OK;
    if (list == SPECIES && span_is(field, "b"))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "'b' in species could mean two things: write 'f' for a scattering length, or "
                    "'biso' for a thermal B");
    text_buffer fields = {0};
    const char *nearest = NULL;
    for (setting_id known = list + 1; setting_in_list(known, list); known++) {
        const char *name = setting_short_name(known);
        text_add(&fields, "%s%s", known > list + 1 ? ", " : "", name);
        if (!nearest && span_distance(field, span_of(name)) <= strlen(name) / 3)
            nearest = name;
    }
    if (nearest)
        text_add(&fields, "; did you mean '%s'?", nearest);
    error_format(error, "unknown setting '%.*s' in an entry of %s, which may have %s", SHOWN(field),
                 list_name, text_string(&fields));
    text_release(&fields);
    return DEBYE_BAD_INPUT;
}

setting_id setting_holder(setting_id id) {
    /* The first that names the setting, or a group that it is in, decides. */
    const struct {
        setting_id holder;
        const char *const *names;
    } holders[] = {
        {SETTING_COUNT,
         (const char *const[]){"fit.free", "fit.states", "fit.constraints", "fit.iterations",
                               "output.plot", "output.frames", "output.report", "output.refined",
                               "phases", "datasets", "compute", "checkpoint", NULL}},
        {PHASES, (const char *const[]){"structure", "particle", "faults", "species", "thermal",
                                       "expansion", "microstrain", "periodic", "cell", "sites",
                                       "output.particle", "output.sizes", "output.cif", NULL}}};
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++)
        for (const char *const *name = holders[i].names; *name; name++)
            if (setting_is_in(id, *name) || strcmp(setting_name(id), *name) == 0)
                return holders[i].holder;
    return DATASETS;
}

debye_status setting_check_held(setting_id list, setting_id id, debye_error *error) {
    if (list == SETTING_COUNT || setting_holder(id) == list)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT, "%s does not belong to a %s; set it outside the list%s",
                setting_name(id), list == PHASES ? "phase" : "data set",
                setting_holder(id) == PHASES     ? ", or in a phase"
                : setting_holder(id) == DATASETS ? ", or in a data set"
                                                 : "");
}

setting_id setting_cut_holder(span *name, span *entry) {
    span rest = *name;
    const setting_id list = setting_named(span_cut(&rest, '.'));
    *entry = span_cut(&rest, '.');
    if (!setting_is_holder(list) || span_is_empty(rest))
        return SETTING_COUNT;
    *name = rest;
    return list;
}

bool setting_has_field(setting_id list, span field) {
    return find_member(span_of(setting_name(list)), field) != SETTING_COUNT;
}

debye_status setting_find_place(span name, setting_place *place, debye_error *error) {
    *place = (setting_place){.list = SETTING_COUNT};
    /* The name of an entry may itself have a dot. */
    for (span list = group_of(group_of(name)); !span_is_empty(list); list = group_of(list)) {
        if (is_list(setting_named(list))) {
            place->list = setting_named(list);
            place->entry = (span){list.end + 1, group_of(name).end};
            return setting_find_field(place->list, last_part(name), &place->id, error);
        }
    }
    return setting_find(name, &place->id, error);
}

debye_status setting_find(span name, setting_id *id, debye_error *error) {
    const setting_id group = setting_named(group_of(name));
    if (is_list(group))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s is a list of entries: write it as ( { %s = ...; ... }, { ... } ), or set "
                    "one field of one entry as %s.%s.FIELD",
                    setting_rules[group].about.name, setting_short_name(group + 1),
                    setting_rules[group].about.name, setting_list_is_named(group) ? "NAME" : "1");
    *id = setting_named(name);
    for (setting_id i = 0; i < SETTING_COUNT && *id == SETTING_COUNT; i++)
        if (setting_rules[i].stands_for_group &&
            span_same(name, group_of(span_of(setting_rules[i].about.name))))
            *id = i;
    if (*id != SETTING_COUNT)
        return DEBYE_OK;
    if (setting_is_group(name))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "'%.*s' is a group of settings, such as '%s'; write %.*s = { %s = ...; };",
                    SHOWN(name), first_of_group(name), SHOWN(last_part(name)),
                    last_part(span_of(first_of_group(name))).at);
    const char *nearest = setting_nearest(name);
    if (nearest)
        return FAIL(error, DEBYE_BAD_INPUT, "unknown setting '%.*s'; did you mean '%s'?",
                    SHOWN(name), nearest);
    return FAIL(error, DEBYE_BAD_INPUT, "unknown setting '%.*s'; debye --help lists the settings",
                SHOWN(name));
}
