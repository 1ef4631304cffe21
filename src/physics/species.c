/* Matches labels with the entries of `species` and with the tables, and remembers what it found. */
#include "physics/species.h"

#include <math.h>

#include "base/error.h"
#include "physics/dispersion.h"
#include "physics/resonance.h"
#include "structure/elements.h"

typedef struct {
    atom_species species;
    bool unlabelled;
    const scatterer *found;
} known_label;

struct species_book {
    const probe *seen_with;
    pool *memory;
    const listener *caller;
    radiation kind;
    size_t entry_count;
    const species_entry *entries;
    bool *used; /* [entry_count] */
    size_t known_count, known_capacity;
    known_label *known;
    scatterer unit;
    double wavelength; /* of f' and f''; 0 without them */
    sum_complex dispersion[ELEMENT_COUNT + 1];
    bool has_dispersion[ELEMENT_COUNT + 1];
    bool uses_tables, uses_own;
    double checked_q;
};

debye_status species_open(const probe *seen_with, const species_entry *entries, size_t count,
                          pool *memory, const listener *caller, species_book **book,
                          debye_error *error) {
    species_book *made = *book = POOL_ARRAY(memory, species_book, 1);
    bool *used = POOL_ARRAY(memory, bool, count);
    if (!made || !used)
        return OUT_OF_MEMORY(error);
    *made = (species_book){
        .seen_with = seen_with,
        .memory = memory,
        .caller = caller,
        .kind = seen_with->kind,
        .entry_count = count,
        .entries = entries,
        .used = used,
        .wavelength = seen_with->anomalous_where ? beam_mean_wavelength(&seen_with->source) : 0};
    return scatterer_find(RADIATION_UNIT, NULL, "", caller, &made->unit, error);
}

radiation species_radiation(const species_book *book) {
    return book->kind;
}

/* How closely the name of an entry fits a species, from 0 for not at all. */
static int closeness(const char *name, const atom_species *species) {
    enum { NONE, ELEMENT, ION, SPELLING, LETTER };
    if (span_is(span_of(name), species->name))
        return strcmp(name, species->name) == 0 ? LETTER : SPELLING;
    const atom_label label = label_parse(span_of(name));
    const atom_kind kind = label.kind, other = species->kind;
    if (!kind.z || label.has_site || kind.z != other.z || kind.mass != other.mass)
        return NONE;
    if (kind.charge == other.charge && kind.valence == other.valence)
        return ION;
    return kind.charge || kind.valence ? NONE : ELEMENT;
}

static const species_entry *entry_of(const species_book *book, const atom_species *species) {
    const species_entry *closest = NULL;
    int best = 0;
    for (const species_entry *entry = book->entries; entry < book->entries + book->entry_count;
         entry++) {
        const int fit = closeness(entry->name, species);
        closest = fit > best ? entry : closest;
        best = fit > best ? fit : best;
    }
    return closest;
}

static debye_status follow_wavelength(const species_book *book, const char *name, scatterer *found,
                                      debye_error *error) {
    const beam *source = &book->seen_with->source;
    if (source->lines > 0)
        return resonance_length(found->neutron, source->wavelength[0], name, &found->constant,
                                error);
    if (resonance_is_near(found->neutron))
        tell(book->caller, DEBYE_WARNING,
             "the scattering length of %s depends on the wavelength, and that at %g A is used; set "
             "wavelength to change it",
             name, THERMAL_WAVELENGTH);
    return DEBYE_OK;
}

/* The f of a species before any substitution: its entry's, or that of the tables. */
static debye_status find_own(species_book *book, radiation kind, const atom_species *species,
                             const species_entry *entry, const char *source, scatterer *found,
                             debye_error *error) {
    if (entry && entry->own.form != FORM_TABULATED) {
        if (book->seen_with->compton_where)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%scompton needs atoms that take their f from the tables, but species '%s' "
                        "has its own f; remove one of them",
                        book->seen_with->compton_where, entry->name);
        book->uses_own = true;
        *found = entry->own;
        return DEBYE_OK;
    }
    TRY(scatterer_find(kind, species, source, book->caller, found, error));
    book->uses_tables |= kind != RADIATION_UNIT;
    if (kind == RADIATION_NEUTRON)
        return follow_wavelength(book, species->name, found, error);
    const int z = species->kind.z;
    if (kind != RADIATION_XRAY || book->wavelength == 0)
        return DEBYE_OK;
    if (!book->has_dispersion[z])
        TRY(dispersion_find(z, book->wavelength, book->caller, &book->dispersion[z], error));
    book->has_dispersion[z] = true;
    found->constant = book->dispersion[z];
    return DEBYE_OK;
}

static debye_status add_substitute(species_book *book, radiation kind, const species_entry *own,
                                   const char *source, scatterer *found, debye_error *error) {
    const char *name = own->name;
    atom_species species = {.kind = label_parse(span_of(own->as)).kind};
    (void)snprintf(species.name, sizeof species.name, "%s", own->as);
    const species_entry *entry = entry_of(book, &species);
    const bool has_own = entry && entry->own.form != FORM_TABULATED;
    if (has_own)
        book->used[entry - book->entries] = true;
    else if (!species.kind.z)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sspecies '%s': as = \"%s\" is not an element, an isotope or an entry with "
                    "its own f; write it as in D, 62Ni or Fe3+",
                    own->as_where, name, own->as);
    scatterer *other = POOL_ARRAY(book->memory, scatterer, 1);
    if (!other)
        return OUT_OF_MEMORY(error);
    debye_error cause;
    const debye_status status = find_own(book, kind, &species, entry, source, other, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%sspecies '%s': there is no %s scattering factor for \"%s\"%s",
                    own->as_where, name, radiation_name(kind), own->as,
                    other->neutron ? " at this wavelength" : "");
    if (has_own ? entry == own
                : found->form == FORM_TABULATED && found->xray == other->xray &&
                      found->neutron == other->neutron)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sspecies '%s': as = \"%s\" changes nothing, as the two scatter alike under "
                    "radiation = \"%s\"; remove it, or set the radiation",
                    own->as_where, name, own->as, radiation_name(kind));
    found->substitute = other;
    found->fraction = own->fraction;
    return DEBYE_OK;
}

static debye_status make_scatterer(species_book *book, known_label *label,
                                   const scatterer *hydrogen, const char *source,
                                   debye_error *error) {
    const radiation kind = label->unlabelled ? RADIATION_UNIT : book->kind;
    const species_entry *entry = entry_of(book, &label->species);
    if (label->unlabelled && book->seen_with->compton_where)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%scompton needs elements, but %s has only points with no label; remove it",
                    book->seen_with->compton_where, source);
    label->found = &book->unit;
    if (!entry && kind == RADIATION_UNIT)
        return DEBYE_OK;
    scatterer *found = POOL_ARRAY(book->memory, scatterer, 1);
    if (!found)
        return OUT_OF_MEMORY(error);
    label->found = found;
    TRY(find_own(book, kind, &label->species, entry, source, found, error));
    const atom_kind own = label->species.kind;
    /* An entry with the name of a united atom and an f of its own gives the f of the whole. */
    const bool is_whole = entry && entry->own.form != FORM_TABULATED &&
                          span_is(span_of(entry->name), label->species.name);
    if (hydrogen && !is_whole && kind != RADIATION_UNIT) {
        found->hydrogen = hydrogen;
        found->hydrogens = own.hydrogens * hydrogen->occupancy;
    }
    if (!entry)
        return DEBYE_OK;
    book->used[entry - book->entries] = true;
    found->biso = entry->own.biso;
    found->occupancy = entry->own.occupancy;
    return entry->as ? add_substitute(book, kind, entry, source, found, error) : DEBYE_OK;
}

const species_entry *species_entry_of(const species_book *book, const scatterer *found) {
    for (const known_label *label = book->known; label < book->known + book->known_count; label++) {
        const species_entry *entry = label->found == found ? entry_of(book, &label->species) : NULL;
        if (entry)
            return entry;
    }
    return NULL;
}

static debye_status find_label(species_book *book, known_label label, const scatterer *hydrogen,
                               const char *source, const scatterer **found, debye_error *error) {
    size_t at = 0;
    while (at < book->known_count && (book->known[at].unlabelled != label.unlabelled ||
                                      !species_is_same(&book->known[at].species, &label.species)))
        at++;
    if (at == book->known_count) {
        if (!POOL_GROW(book->memory, book->known, book->known_count, book->known_capacity))
            return OUT_OF_MEMORY(error);
        TRY(make_scatterer(book, &label, hydrogen, source, error));
        book->known[book->known_count++] = label;
    }
    *found = book->known[at].found;
    return DEBYE_OK;
}

debye_status species_find_hydrogen(species_book *book, bool deuterium, const char *source,
                                   const scatterer **found, debye_error *error) {
    const known_label label = {.species =
                                   species_of_kind((atom_kind){.z = 1, .mass = deuterium ? 2 : 0})};
    return find_label(book, label, NULL, source, found, error);
}

debye_status species_find(species_book *book, const structure *atoms, const char *source,
                          const scatterer **found, debye_error *error) {
    for (int i = 0; i < atoms->species_count; i++) {
        const atom_species *species = &atoms->species[i];
        const scatterer *hydrogen = NULL;
        if (species->kind.hydrogens)
            TRY(species_find_hydrogen(book, species->kind.deuterated, source, &hydrogen, error));
        TRY(find_label(book, (known_label){*species, atoms->unlabelled, NULL}, hydrogen, source,
                       &found[i], error));
    }
    return DEBYE_OK;
}

static debye_status refuse_unused(const species_book *book, const species_entry *entry,
                                  debye_error *error) {
    enum { MOST_LISTED = 20 };
    text_buffer labels = {0};
    for (size_t i = 0; i < book->known_count && i < MOST_LISTED; i++)
        text_add(&labels, "%s%s", i ? ", " : "", book->known[i].species.name);
    error_format(error, "%sspecies '%s' matches no atom; the labels are %s%s; correct or remove it",
                 entry->where, entry->name, text_string(&labels),
                 book->known_count > MOST_LISTED ? " and more" : "");
    text_release(&labels);
    return DEBYE_BAD_INPUT;
}

void species_share_use(species_book *book, const species_book *other) {
    for (size_t i = 0; i < book->entry_count; i++)
        for (size_t j = 0; j < other->entry_count; j++)
            book->used[i] |= other->used[j] &&
                             strcmp(book->entries[i].name, other->entries[j].name) == 0 &&
                             strcmp(book->entries[i].where, other->entries[j].where) == 0;
}

debye_status species_check_used(const species_book *book, debye_error *error) {
    for (size_t i = 0; i < book->entry_count; i++)
        if (!book->used[i])
            return refuse_unused(book, &book->entries[i], error);
    bool dispersed = false;
    for (int z = 1; z <= ELEMENT_COUNT; z++)
        dispersed |= book->dispersion[z].im != 0;
    if (book->wavelength > 0 && !dispersed)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sanomalous changes nothing: no atom takes its f from the tables of Li to U; "
                    "remove it",
                    book->seen_with->anomalous_where);
    return DEBYE_OK;
}

debye_status species_check_range(species_book *book, double least_q, double largest_q,
                                 const char *where, debye_error *error) {
    if (book->uses_tables && largest_q > book->checked_q) {
        const listener nobody = {0};
        const bool told = book->checked_q > 4 * M_PI * ELECTRON_MOST_S;
        TRY(radiation_check_range(book->kind, largest_q, where, told ? &nobody : book->caller,
                                  error));
        book->checked_q = largest_q;
    }
    for (size_t i = 0; i < book->entry_count; i++) {
        const species_entry *entry = &book->entries[i];
        if (!book->used[entry - book->entries] || entry->own.form != FORM_CURVE)
            continue;
        const double first = entry->own.q[0], last = entry->own.q[entry->own.rows - 1];
        const double rounding = 1e-9 * last;
        if (least_q < first - rounding || largest_q > last + rounding)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: the run needs f from q = %g to %g 1/A, but the table of '%s', %s, "
                        "goes from %g to %g 1/A; extend it, or narrow the axis",
                        where, least_q, largest_q, entry->name, entry->table, first, last);
    }
    return DEBYE_OK;
}

void species_add_header(const species_book *book, text_buffer *out) {
    if (book->uses_own && !book->uses_tables)
        text_add(out, "# f from the species setting, or else 1\n");
    else
        text_add(out, "# f %s%s\n",
                 radiation_source(book->uses_tables ? book->kind : RADIATION_UNIT),
                 book->uses_own ? ", or as in species" : "");
    if (book->seen_with->compton_where)
        text_add(out, "# I has Compton scattering (Hubbell et al., 1975), %s recoil\n",
                 book->seen_with->source.lines ? "with" : "without");
    for (int z = 1; z <= ELEMENT_COUNT; z++)
        if (book->has_dispersion[z])
            text_add(out, "# f' and f'' of %s: %.6f %.6f\n", element_symbol(z),
                     book->dispersion[z].re, book->dispersion[z].im);
    for (const known_label *label = book->known; label < book->known + book->known_count; label++) {
        const scatterer *found = label->found;
        if (found->neutron && found->constant.re != found->neutron->re)
            text_add(out, "# b of %s at this wavelength: %.4f %.4f\n", label->species.name,
                     found->constant.re, found->constant.im);
    }
}
