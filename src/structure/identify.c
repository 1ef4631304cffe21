/* Weighs the evidence on an atom in order, and remembers the result for atoms with the same. */
#include "structure/identify.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/error.h"
#include "base/number.h"
#include "structure/elements.h"
#include "structure/masses.h"

enum { RECENT_BITS = 10, NAMES_KEPT_APART = 512, MOST_OPEN_NAMES = 2048 };

typedef struct {
    uint64_t label, name, residue, mass, flags;
} evidence_key;

struct decision {
    evidence_key key;
    atom_species species;
    uint16_t number; /* that the species had in the last structure */
};

struct open_key {
    char name[LABEL_SIZE], residue[LABEL_SIZE];
    bool is_label;
    bool keeps_name; /* an entry of `species` has it */
};

static void copy_name(char name[LABEL_SIZE], span text) {
    memset(name, 0, LABEL_SIZE);
    if (!span_is_empty(text))
        memcpy(name, text.at, span_length(text) < LABEL_SIZE ? span_length(text) : LABEL_SIZE - 1);
}

static bool is_type(const atom_evidence *evidence) {
    return evidence->numbers_are_types && number_parse_count(evidence->label, &(size_t){0});
}

static span name_of(const atom_evidence *evidence) {
    return span_is_empty(evidence->name) ? evidence->label : evidence->name;
}

/* A name that spells an element must match in letter case, or Ca would take every C-alpha. */
static bool is_own_name(const identity_options *options, span name) {
    for (size_t i = 0; i < options->own_count; i++) {
        const char *own = options->own_names[i];
        if (span_is(name, own) &&
            (!element_number(name) || strncmp(own, name.at, span_length(name)) == 0))
            return true;
    }
    return false;
}

/* An entry that names the atom's own element reaches it without this. */
static atom_species species_named(atom_kind kind, span name, bool keeps_name) {
    const atom_label spelt = label_parse(name);
    if (kind.z &&
        (!keeps_name || (spelt.kind.z == kind.z && !spelt.has_site && !number_was_meant(name))))
        return species_of_kind(kind);
    atom_species species = {.kind = kind};
    copy_name(species.name, name);
    return species;
}

/* A label of the user's own. In `as`, CD is a united atom; among types it is cadmium. */
static debye_status take_choice(const identity_options *options, span label, bool is_rule,
                                span name, atom_species *species, debye_error *error) {
    if (span_is(label, "none")) {
        *species = species_named((atom_kind){0}, name, true);
        species->is_left_out = true;
        return DEBYE_OK;
    }
    TRY(species_of_label(label, species, error));
    const atom_kind united = label_parse_united(label);
    const bool is_own = is_own_name(options, label);
    if (united.z && (is_rule || !united.deuterated || !element_number(label)))
        *species = species_of_kind(united);
    else if (is_own)
        *species = species_named(species->kind, label, true);
    species->site = is_rule ? 0 : species->site;
    if (is_rule && !species->kind.z && !is_own)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.names has as = \"%.*s\", which is not an element, united atom or "
                    "entry of species; write it as in Ca, Fe3+, D, CH2 or none",
                    SHOWN(label));
    return DEBYE_OK;
}

static bool matches(const char *pattern, span text) {
    char name[LABEL_SIZE];
    copy_name(name, text);
    return !pattern || fnmatch(pattern, name, FNM_NOESCAPE) == 0;
}

static bool names_no_element(const atom_evidence *evidence) {
    return is_type(evidence) ||
           (!span_is_empty(evidence->label) && !label_parse(evidence->label).kind.z);
}

static const name_rule *find_rule(identifier *self, const atom_evidence *evidence) {
    for (size_t i = 0; i < self->options->rule_count; i++) {
        const name_rule *rule = &self->options->rules[i];
        if ((matches(rule->name, name_of(evidence)) ||
             (names_no_element(evidence) && matches(rule->name, evidence->label))) &&
            matches(rule->residue, evidence->residue)) {
            self->rule_was_used[i] = true;
            return rule;
        }
    }
    return NULL;
}

/* The formula rules out readings. One that it leaves alone needs no neighbours. */
static void apply_formula(const bool *formula, name_readings *name) {
    const bool initial = name->initial.z && formula[name->initial.z];
    const bool symbol = name->symbol.z && formula[name->symbol.z];
    if (initial == symbol)
        return;
    name->usual = initial ? name->initial : name->symbol;
    name->is_open = name->is_massless = false;
}

static name_readings read_evidence(identifier *self, const atom_evidence *evidence) {
    const bool has_label = !span_is_empty(evidence->label) && !is_type(evidence);
    const bool has_mass = !isnan(evidence->mass) && !evidence->is_bead;
    atom_kind stated = has_label ? label_parse(evidence->label).kind : (atom_kind){0};
    if (evidence->may_be_united && label_parse_united(evidence->label).z &&
        !is_own_name(self->options, evidence->label))
        stated = label_parse_united(evidence->label);
    if (has_mass && evidence->mass < LIGHTEST_ATOM && !stated.z)
        return (name_readings){.is_massless = true};
    name_readings read = {.usual = stated};
    if (has_label && !evidence->is_exact && !self->options->takes_labels_as_written &&
        !is_own_name(self->options, evidence->label))
        read = name_read_label(evidence->label);
    else if (!has_label && !evidence->is_bead)
        read = name_read(evidence->name, evidence->residue);
    if (has_mass && stated.z && !read.is_open)
        return (name_readings){.usual = kind_with_mass(stated, evidence->mass)};
    if (has_mass && !(has_label && self->options->takes_labels_as_written)) {
        const atom_kind kind = kind_of_name_and_mass(&read, evidence->mass);
        self->used |= kind.z ? BY_MASSES : 0;
        return (name_readings){.usual = kind.z ? kind : stated};
    }
    if (evidence->formula && !stated.z)
        apply_formula(evidence->formula, &read);
    self->used |= !has_label && (read.usual.z || read.is_open) ? BY_NAMES : 0;
    return read;
}

static atom_species species_of_open(const identifier *self, size_t index) {
    const open_name *name = &self->open[index];
    const struct open_key *key = &self->keys[index];
    atom_species species = species_named(name->kind, span_of(key->name), key->keeps_name);
    species.is_left_out = name->is_massless && !key->keeps_name;
    species.open_name = name->is_settled ? 0 : (int)index + 1;
    return species;
}

static debye_status find_open(identifier *self, struct open_key key, const name_readings *readings,
                              atom_species *species, debye_error *error) {
    for (int tries = 0; tries < 2; tries++) {
        for (size_t i = 0; i < self->open_count; i++) {
            const struct open_key *other = &self->keys[i];
            if (strcmp(other->name, key.name) == 0 && strcmp(other->residue, key.residue) == 0 &&
                other->is_label == key.is_label) {
                *species = species_of_open(self, i);
                return DEBYE_OK;
            }
        }
        if (tries > 0 || self->open_count < NAMES_KEPT_APART || key.keeps_name)
            break;
        /* Where each atom has a name of its own, CU1 to CU99999, the rest are settled as CU*. */
        const size_t letters = 1 + strcspn(key.name + 1, "0123456789");
        (void)snprintf(key.name + letters, LABEL_SIZE - letters, "*");
        strcpy(key.residue, "*");
    }
    if (self->open_count == MOST_OPEN_NAMES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "more than %d names could each be several elements; say what they are in "
                    "structure.names",
                    MOST_OPEN_NAMES);
    if (!POOL_GROW(&self->memory, self->open, self->open_count, self->open_capacity) ||
        !POOL_GROW(&self->memory, self->keys, self->open_count, self->key_capacity))
        return OUT_OF_MEMORY(error);
    self->open[self->open_count] = (open_name){.readings = *readings};
    self->keys[self->open_count] = key;
    *species = species_of_open(self, self->open_count++);
    return DEBYE_OK;
}

static debye_status start(identifier *self, debye_error *error) {
    if (!self->recent) {
        self->rule_was_used = POOL_ARRAY(&self->memory, bool, self->options->rule_count);
        self->recent = self->rule_was_used
                           ? POOL_ARRAY(&self->memory, struct decision, 1 << RECENT_BITS)
                           : NULL;
    }
    return self->recent ? DEBYE_OK : OUT_OF_MEMORY(error);
}

debye_status identify(identifier *self, const atom_evidence *evidence, atom_species *species,
                      debye_error *error) {
    const identity_options *options = self->options;
    TRY(start(self, error));
    const name_rule *rule = find_rule(self, evidence);
    if (rule)
        return take_choice(options, span_of(rule->as), true, name_of(evidence), species, error);
    size_t type = 0;
    if (options->type_count && number_parse_count(evidence->label, &type)) {
        if (type == 0 || type > options->type_count)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "the atom is of type %.*s, but structure.types names only types 1 to %zu; "
                        "give a label for each",
                        SHOWN(evidence->label), options->type_count);
        self->used |= BY_TYPES;
        return take_choice(options, span_of(options->types[type - 1]), false, evidence->label,
                           species, error);
    }
    /* A species with no element goes by its label, unless an entry asks for its name. */
    const bool has_own_name =
        !span_is_empty(evidence->name) && is_own_name(options, evidence->name);
    const span name =
        has_own_name || span_is_empty(evidence->label) ? evidence->name : evidence->label;
    TRY(species_of_label(name, species, error));
    const size_t site =
        span_is_empty(evidence->label) || evidence->is_exact || !isnan(evidence->mass)
            ? 0
            : species->site;
    const name_readings read = read_evidence(self, evidence);
    struct open_key key = {.is_label = read.is_label, .keeps_name = is_own_name(options, name)};
    if (read.is_open) {
        copy_name(key.name, name);
        copy_name(key.residue, evidence->residue);
        return find_open(self, key, &read, species, error);
    }
    *species = species_named(read.usual, name, key.keeps_name);
    species->is_left_out = read.is_massless && !key.keeps_name;
    species->site = key.keeps_name ? 0 : site;
    return DEBYE_OK;
}

/* Text of up to eight characters as a number. */
static bool pack(span text, uint64_t *packed) {
    if (span_length(text) > sizeof *packed)
        return false;
    for (const char *at = text.at; at < text.end; at++)
        *packed = *packed << 8 | (unsigned char)*at;
    return true;
}

debye_status identify_add(identifier *self, const atom_evidence *evidence, structure *atoms,
                          const double position[3], size_t line, debye_error *error) {
    TRY(start(self, error));
    const identity_options *options = self->options;
    const bool needs_names = !evidence->is_exact || span_is_empty(evidence->label) ||
                             evidence->numbers_are_types || options->rule_count ||
                             options->own_count;
    evidence_key key = {.flags = 16 + 8 * evidence->may_be_united +
                                 4 * evidence->numbers_are_types + 2 * evidence->is_exact +
                                 evidence->is_bead};
    memcpy(&key.mass, &evidence->mass, sizeof key.mass);
    const bool is_short = pack(evidence->label, &key.label) && !evidence->formula &&
                          (!needs_names || (pack(evidence->name, &key.name) &&
                                            pack(evidence->residue, &key.residue)));
    static const uint64_t mix = UINT64_C(0x9E3779B97F4A7C15);
    const uint64_t hash =
        (((key.mass * mix + key.residue) * mix + key.name) * mix + key.label) * mix;
    struct decision *known = &self->recent[hash >> (64 - RECENT_BITS)];
    if (!is_short || memcmp(&known->key, &key, sizeof key) != 0) {
        known->key.flags = 0;
        TRY(identify(self, evidence, &known->species, error));
        if (is_short)
            known->key = key;
    }
    return structure_add_as(atoms, &known->species, &known->number, position, line, error);
}

debye_status identify_finish(identifier *self, structure *atoms, double unit, debye_error *error) {
    bool any = false;
    for (int i = 0; i < atoms->species_count; i++)
        any |= atoms->species[i].open_name > 0;
    if (!any)
        return DEBYE_OK;
    TRY(open_names_settle(atoms, unit, self->open, error));
    for (atom_species *species = atoms->species; species < atoms->species + atoms->species_count;
         species++) {
        if (!species->open_name)
            continue;
        const atom_species settled = species_of_open(self, (size_t)species->open_name - 1);
        species_rename(species, &settled);
    }
    structure_join_species(atoms);
    memset(self->recent, 0, sizeof *self->recent << RECENT_BITS);
    return DEBYE_OK;
}

void identifier_release(identifier *self) {
    pool_release(&self->memory);
    *self = (identifier){.options = self->options};
}
