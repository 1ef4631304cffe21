/* Checks and copies the caller's atoms, and hands them to the identifier for each run. */
#include "io/memory.h"

#include <limits.h>
#include <stdio.h>

#include "base/error.h"

enum { RECENT_LABELS = 251 };

static debye_status locate(const memory_atoms *atoms, size_t atom, debye_status status,
                           const debye_error *cause, debye_error *error) {
    return status == DEBYE_OK
               ? DEBYE_OK
               : FAIL(error, status, "%s%s%zu: %s", atoms->name,
                      strchr(atoms->name, ' ') ? ", atom " : ":", atom, cause->message);
}

static span text_at(const char *const *texts, size_t index) {
    return span_trim(span_of(texts && texts[index] ? texts[index] : ""));
}

static void *copy_of(pool *memory, const void *values, size_t count, size_t size) {
    void *copy = values ? pool_resize(memory, NULL, count, size) : NULL;
    return copy ? memcpy(copy, values, count * size) : NULL;
}

static debye_status check_edges(const memory_atoms *atoms, const double *edges,
                                debye_error *error) {
    unit_cell cell = atoms->cell;
    memcpy(cell.edge, edges, sizeof cell.edge);
    bool is_finite = true;
    for (int i = 0; i < 9; i++)
        is_finite &= fabs(edges[i]) <= LARGEST_COORDINATE;
    if (!is_finite || !cell_is_sound(&cell))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the cell must be three finite edges, as rows, that span a volume",
                    atoms->name);
    return DEBYE_OK;
}

static debye_status check_atom(const debye_structure *from, size_t atom, debye_error *error) {
    if (from->types && (from->types[atom] < 0 || (size_t)from->types[atom] >= from->type_count))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the type is %d, and there are %zu labels, numbered from 0", from->types[atom],
                    from->type_count);
    if (from->occupancy && !(from->occupancy[atom] >= 0 && from->occupancy[atom] <= 1))
        return FAIL(error, DEBYE_BAD_INPUT, "the occupancy is %g; it must be from 0 to 1",
                    from->occupancy[atom]);
    if (from->biso && isinf(from->biso[atom]))
        return FAIL(error, DEBYE_BAD_INPUT, "B is %g; it must be finite, or nan for none",
                    from->biso[atom]);
    return structure_check_position(&from->xyz[3 * atom], error);
}

/* `recent` holds the indices, plus 1, of labels by their hash. A label that it has lost is stored
   again, which does no harm. */
static debye_status take_label(memory_atoms *atoms, span label, uint32_t *recent, uint32_t *index,
                               debye_error *error) {
    uint32_t hash = 0;
    for (const char *at = label.at; at < label.end; at++)
        hash = hash * 31 + (unsigned char)*at;
    uint32_t *known = &recent[hash % RECENT_LABELS];
    if (!*known || strlen(atoms->labels[*known - 1]) != span_length(label) ||
        memcmp(atoms->labels[*known - 1], label.at, span_length(label)) != 0) {
        TRY(species_of_label(label, &(atom_species){0}, error));
        if (atoms->label_count == UINT32_MAX ||
            !POOL_GROW(&atoms->memory, atoms->labels, atoms->label_count, atoms->label_capacity))
            return OUT_OF_MEMORY(error);
        (void)snprintf(atoms->labels[atoms->label_count++], LABEL_SIZE, "%.*s",
                       (int)span_length(label), label.at);
        *known = (uint32_t)atoms->label_count;
    }
    *index = *known - 1;
    return DEBYE_OK;
}

debye_status memory_atoms_set(memory_atoms *atoms, const debye_structure *from,
                              debye_error *error) {
    const size_t count = from->count;
    if (!from->xyz)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: there are no coordinates", atoms->name);
    if (from->types && !from->labels)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: there are types, but the types have no labels",
                    atoms->name);
    if (from->cell) {
        TRY(check_edges(atoms, from->cell, error));
        memcpy(atoms->cell.edge, from->cell, sizeof atoms->cell.edge);
    }
    atoms->has_cell = from->cell != NULL;
    for (int axis = 0; axis < 3; axis++)
        atoms->cell.repeats[axis] = atoms->has_cell && !from->is_open[axis];
    atoms->count = count;
    atoms->xyz = copy_of(&atoms->memory, from->xyz, count, 3 * sizeof(double));
    atoms->occupancy = copy_of(&atoms->memory, from->occupancy, count, sizeof(double));
    atoms->biso = copy_of(&atoms->memory, from->biso, count, sizeof(double));
    atoms->label_of = from->labels ? POOL_ARRAY(&atoms->memory, uint32_t, count) : NULL;
    if (!atoms->xyz || !atoms->occupancy != !from->occupancy || !atoms->biso != !from->biso ||
        !atoms->label_of != !from->labels)
        return OUT_OF_MEMORY(error);
    uint32_t recent[RECENT_LABELS] = {0};
    debye_error cause;
    for (size_t i = 0; i < count; i++) {
        TRY(locate(atoms, i, check_atom(from, i, &cause), &cause, error));
        if (from->labels)
            TRY(locate(atoms, i,
                       take_label(atoms,
                                  text_at(from->labels, from->types ? (size_t)from->types[i] : i),
                                  recent, &atoms->label_of[i], &cause),
                       &cause, error));
    }
    return DEBYE_OK;
}

static char letter_at(const char *letters, size_t index) {
    return (char)(letters && letters[index] != ' ' ? letters[index] : 0);
}

static debye_status take_detail(const debye_atom_details *from, size_t atom, atom_detail *detail,
                                debye_error *error) {
    const int site = from->sites ? from->sites[atom] : 0;
    if (site > 0) {
        const bool continues = atom > 0 && from->sites[atom - 1] == site;
        if (continues && detail[-1].conformer == UCHAR_MAX)
            return FAIL(error, DEBYE_BAD_INPUT, "more than %d atoms share site %d", UCHAR_MAX,
                        site);
        *detail = detail_of_shared_site((size_t)site, continues ? detail[-1].conformer + 1 : 1);
    } else {
        detail->number = from->residue_numbers ? from->residue_numbers[atom] : 0;
        detail->conformer = (unsigned char)letter_at(from->conformers, atom);
        detail->insertion = letter_at(from->insertions, atom);
    }
    detail_name(detail->name, text_at(from->names, atom));
    detail_name(detail->residue, text_at(from->residues, atom));
    detail_name(detail->chain, text_at(from->chains, atom));
    return DEBYE_OK;
}

/* With no numbers, a residue ends where its name changes or the name of an atom comes again. */
static void number_residues(atom_detail *detail, size_t count) {
    enum { LARGEST_RESIDUE = 256 };
    for (size_t i = 1, first = 0; i < count; i++) {
        bool is_new =
            i - first == LARGEST_RESIDUE || strcmp(detail[i].residue, detail[first].residue) != 0;
        for (size_t j = first; j < i && !is_new; j++)
            is_new = strcmp(detail[i].name, detail[j].name) == 0;
        first = is_new ? i : first;
        detail[i].number = (int32_t)((detail[i - 1].number + (int64_t)is_new) & INT32_MAX);
    }
}

static debye_status take_details(memory_atoms *atoms, const debye_atom_details *from,
                                 debye_error *error) {
    const bool has_detail = from->names || from->residues || from->chains || from->sites;
    atoms->detail =
        has_detail ? POOL_ARRAY(&atoms->detail_memory, atom_detail, atoms->count) : NULL;
    atoms->mass = copy_of(&atoms->detail_memory, from->masses, atoms->count, sizeof(double));
    atoms->is_from_pdb = from->is_from_pdb;
    atoms->labels_are_types = from->labels_are_types;
    if (from->conformers && !(from->names && from->residue_numbers))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: conformers need the names of the atoms and the numbers of their residues",
                    atoms->name);
    if (!atoms->detail == has_detail || !atoms->mass != !from->masses)
        return OUT_OF_MEMORY(error);
    debye_error cause;
    for (size_t i = 0; has_detail && i < atoms->count; i++)
        TRY(locate(atoms, i, take_detail(from, i, &atoms->detail[i], &cause), &cause, error));
    for (size_t i = 0; from->masses && i < atoms->count; i++)
        if (from->masses[i] < 0 || isinf(from->masses[i]))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s:%zu: the mass is %g; it must be 0 or more, or nan for none",
                        atoms->name, i, from->masses[i]);
    if (from->residues && !from->residue_numbers && !from->sites)
        number_residues(atoms->detail, atoms->count);
    return DEBYE_OK;
}

debye_status memory_atoms_describe(memory_atoms *atoms, const debye_atom_details *from,
                                   debye_error *error) {
    if (from && from->count != atoms->count)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: there are %zu atoms, and details of %zu",
                    atoms->name, atoms->count, from->count);
    memory_atoms fresh = {.count = atoms->count};
    memcpy(fresh.name, atoms->name, sizeof fresh.name);
    const debye_status status = from ? take_details(&fresh, from, error) : DEBYE_OK;
    pool_release(status == DEBYE_OK ? &atoms->detail_memory : &fresh.detail_memory);
    TRY(status);
    atoms->detail = fresh.detail;
    atoms->mass = fresh.mass;
    atoms->is_from_pdb = fresh.is_from_pdb;
    atoms->labels_are_types = fresh.labels_are_types;
    atoms->detail_memory = fresh.detail_memory;
    return DEBYE_OK;
}

debye_status memory_atoms_check(const memory_atoms *atoms, debye_error *error) {
    const debye_structure given = {
        .xyz = atoms->xyz, .occupancy = atoms->occupancy, .biso = atoms->biso};
    debye_error cause;
    for (size_t i = 0; i < atoms->count; i++)
        TRY(locate(atoms, i, check_atom(&given, i, &cause), &cause, error));
    return DEBYE_OK;
}

debye_status memory_atoms_check_move(const memory_atoms *atoms, const double *xyz,
                                     const double *cell, debye_error *error) {
    if (cell && !atoms->has_cell)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: there is no cell to change; give one along with the labels", atoms->name);
    debye_error cause;
    for (size_t i = 0; i < atoms->count; i++)
        TRY(locate(atoms, i, structure_check_position(&xyz[3 * i], &cause), &cause, error));
    return cell ? check_edges(atoms, cell, error) : DEBYE_OK;
}

void memory_atoms_move(memory_atoms *atoms, const double *xyz, const double *cell) {
    if (cell)
        memcpy(atoms->cell.edge, cell, sizeof atoms->cell.edge);
    memcpy(atoms->xyz, xyz, 3 * atoms->count * sizeof *xyz);
}

static debye_status read_atom(const memory_atoms *atoms, size_t atom, identifier *identity,
                              structure *frame, debye_error *error) {
    const atom_detail *detail = atoms->detail ? &atoms->detail[atom] : NULL;
    const double *position = &atoms->xyz[3 * atom];
    if (atoms->label_of || (detail && *detail->name)) {
        const atom_evidence evidence = {
            .label = span_of(atoms->label_of ? atoms->labels[atoms->label_of[atom]] : ""),
            .name = span_of(detail ? detail->name : ""),
            .residue = span_of(detail ? detail->residue : ""),
            .mass = atoms->mass ? atoms->mass[atom] : NAN,
            .numbers_are_types = atoms->labels_are_types,
            .is_exact = detail && *detail->name};
        TRY(identify_add(identity, &evidence, frame, position, atom, error));
    } else {
        TRY(structure_add_point(frame, position, atom, error));
    }
    if (!detail && !atoms->occupancy && !atoms->biso)
        return DEBYE_OK;
    return structure_describe_last(frame, atoms->occupancy ? atoms->occupancy[atom] : 1,
                                   atoms->biso ? atoms->biso[atom] : NAN, detail, error);
}

/* Atoms that have only a label are the usual case in a loop of calls. The first of each label is
   identified, and the others are copied. */
static debye_status read_plain_atoms(const memory_atoms *atoms, identifier *identity,
                                     structure *frame, debye_error *error) {
    size_t first[RECENT_LABELS] = {0}; /* from 1 */
    debye_error cause;
    for (size_t i = 0; i < atoms->count; i++) {
        size_t *known = &first[atoms->label_of ? atoms->label_of[i] : 0];
        if (*known) {
            frame->species_of[i] = frame->species_of[*known - 1];
            frame->species[frame->species_of[i]].count++;
            continue;
        }
        frame->count = i;
        TRY(locate(atoms, i, read_atom(atoms, i, identity, frame, &cause), &cause, error));
        *known = i + 1;
    }
    frame->count = atoms->count;
    memcpy(frame->xyz, atoms->xyz, 3 * atoms->count * sizeof *frame->xyz);
    return DEBYE_OK;
}

debye_status memory_atoms_read(const memory_atoms *atoms, identifier *identity, structure *frame,
                               debye_error *error) {
    debye_error cause;
    TRY(structure_reserve(frame, atoms->count, error));
    const bool are_plain = atoms->label_count < RECENT_LABELS && !atoms->detail && !atoms->mass &&
                           !atoms->occupancy && !atoms->biso;
    if (are_plain)
        TRY(read_plain_atoms(atoms, identity, frame, error));
    for (size_t i = 0; !are_plain && i < atoms->count; i++)
        TRY(locate(atoms, i, read_atom(atoms, i, identity, frame, &cause), &cause, error));
    frame->has_cell = atoms->has_cell;
    frame->cell = atoms->cell;
    frame->has_pdb_columns = atoms->is_from_pdb;
    return DEBYE_OK;
}
