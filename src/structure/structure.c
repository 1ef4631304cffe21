/* Collects atoms into species and measures the whole. */
#include "structure/structure.h"

#include <math.h>

#include "base/error.h"

enum { SLOT_COUNT = 2 * MOST_SPECIES };

static bool resize(structure *atoms, size_t capacity) {
    void *columns[] = {atoms->xyz, atoms->species_of, atoms->occupancy, atoms->biso, atoms->detail};
    static const size_t sizes[] = {3 * sizeof(double), sizeof(uint16_t), sizeof(double),
                                   sizeof(double), sizeof(atom_detail)};
    enum { ALWAYS_THERE = 2 };
    bool done = true;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && done; i++) {
        if (!columns[i] && i >= ALWAYS_THERE)
            continue;
        void *resized = pool_resize(&atoms->memory, columns[i], capacity, sizes[i]);
        done = resized != NULL;
        columns[i] = done ? resized : columns[i];
    }
    atoms->xyz = columns[0];
    atoms->species_of = columns[1];
    atoms->occupancy = columns[2];
    atoms->biso = columns[3];
    atoms->detail = columns[4];
    if (done || capacity < atoms->capacity)
        atoms->capacity = capacity;
    return done;
}

size_t structure_bytes_per_atom(const structure *atoms) {
    return 3 * sizeof(double) + sizeof(uint16_t) + (atoms->occupancy ? sizeof(double) : 0) +
           (atoms->biso ? sizeof(double) : 0) + (atoms->detail ? sizeof(atom_detail) : 0);
}

bool structure_has_residues(const structure *atoms) {
    for (size_t i = 0; atoms->has_detail && !atoms->is_crystal && i < atoms->count; i++)
        if (*atoms->detail[i].residue || *atoms->detail[i].name)
            return true;
    return false;
}

debye_status structure_reserve(structure *atoms, size_t count, debye_error *error) {
    return count <= atoms->capacity || resize(atoms, count) ? DEBYE_OK : OUT_OF_MEMORY(error);
}

/* Room follows the atoms that have really come, never a count that a file claims. */
static debye_status grow(structure *atoms, debye_error *error) {
    size_t capacity = atoms->count + atoms->count / 4 + 1024;
    const double each = (double)structure_bytes_per_atom(atoms);
    if (atoms->most_bytes > 0 && (double)capacity * each > atoms->most_bytes)
        capacity = (size_t)(atoms->most_bytes / each);
    if (capacity <= atoms->count || !resize(atoms, capacity))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "more than %zu atoms do not fit in memory; allow more (compute.memory, or the "
                    "limit that the job was given)",
                    atoms->count);
    return DEBYE_OK;
}

atom_species species_of_kind(atom_kind kind) {
    atom_species species = {.kind = kind};
    label_spell(kind, species.name);
    return species;
}

debye_status species_of_label(span label, atom_species *species, debye_error *error) {
    if (span_is_empty(label))
        return FAIL(error, DEBYE_BAD_INPUT, "the label is empty; give the atom's element");
    if (span_length(label) >= LABEL_SIZE)
        return FAIL(error, DEBYE_BAD_INPUT, "the label '%.*s' is longer than %d characters",
                    SHOWN(label), LABEL_SIZE - 1);
    const atom_label read = label_parse(label);
    *species = read.kind.z ? species_of_kind(read.kind) : (atom_species){0};
    species->site = read.site;
    if (!read.kind.z)
        memcpy(species->name, label.at, span_length(label));
    return DEBYE_OK;
}

/* The slot that has this species, or else the empty one where it belongs. */
static uint16_t *find_slot(const structure *atoms, const atom_species *species) {
    uint32_t hash = (uint32_t)species->open_name;
    for (const char *at = species->name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    size_t slot = (hash * UINT32_C(2654435761) >> 16) % SLOT_COUNT;
    while (atoms->slots[slot] && !species_is_same(&atoms->species[atoms->slots[slot] - 1], species))
        slot = (slot + 1) % SLOT_COUNT;
    return &atoms->slots[slot];
}

static debye_status add_species(structure *atoms, atom_species species, size_t line,
                                debye_error *error) {
    if (atoms->species_count == MOST_SPECIES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there are more than %d different labels; is the first column a row number?",
                    MOST_SPECIES);
    if (atoms->species_count == atoms->species_capacity) {
        const int capacity = 2 * atoms->species_capacity + 8;
        atom_species *all =
            pool_resize(&atoms->memory, atoms->species, (size_t)capacity, sizeof *all);
        if (!all)
            return OUT_OF_MEMORY(error);
        atoms->species = all;
        atoms->species_capacity = capacity;
    }
    species.count = 0;
    species.first_line = line;
    atoms->species[atoms->species_count++] = species;
    return DEBYE_OK;
}

static debye_status find_species(structure *atoms, const atom_species *species, size_t line,
                                 uint16_t *number, debye_error *error) {
    if (!atoms->slots)
        atoms->slots = POOL_ARRAY(&atoms->memory, uint16_t, SLOT_COUNT);
    if (!atoms->slots)
        return OUT_OF_MEMORY(error);
    uint16_t *slot = find_slot(atoms, species);
    if (!*slot) {
        TRY(add_species(atoms, *species, line, error));
        *slot = (uint16_t)atoms->species_count;
    }
    *number = (uint16_t)(*slot - 1);
    return DEBYE_OK;
}

static bool is_within_reach(const double position[3]) {
    return fabs(position[0]) <= LARGEST_COORDINATE && fabs(position[1]) <= LARGEST_COORDINATE &&
           fabs(position[2]) <= LARGEST_COORDINATE;
}

debye_status structure_check_position(const double position[3], debye_error *error) {
    for (size_t axis = 0; axis < 3; axis++)
        if (!(fabs(position[axis]) <= LARGEST_COORDINATE))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%c is %g; a coordinate must be finite and within %g angstrom of 0",
                        "xyz"[axis], position[axis], LARGEST_COORDINATE);
    return DEBYE_OK;
}

debye_status structure_add_as(structure *atoms, const atom_species *species, uint16_t *number,
                              const double position[3], size_t line, debye_error *error) {
    if (atoms->count == atoms->capacity)
        TRY(grow(atoms, error));
    if (!is_within_reach(position))
        return structure_check_position(position, error);
    for (size_t axis = 0; axis < 3; axis++)
        atoms->xyz[3 * atoms->count + axis] = position[axis];
    if (*number >= atoms->species_count || !species_is_same(&atoms->species[*number], species))
        TRY(find_species(atoms, species, line, number, error));
    atom_species *own = &atoms->species[*number];
    own->count++;
    if (species->site && !own->sites_differ) {
        own->sites_differ = own->site && own->site != species->site;
        own->site = own->sites_differ ? 0 : species->site;
    }
    atoms->species_of[atoms->count] = *number;
    if (atoms->has_occupancy)
        atoms->occupancy[atoms->count] = 1;
    if (atoms->has_biso)
        atoms->biso[atoms->count] = NAN;
    atoms->count++;
    return DEBYE_OK;
}

size_t structure_add_like(structure *atoms, const double *xyz, const uint8_t *back, size_t known,
                          size_t count) {
    const size_t first = atoms->count, room = atoms->capacity - first;
    const size_t most = count < room ? count : room;
    size_t i = 0;
    for (; i < most && back[i] > 0 && back[i] <= known + i && is_within_reach(&xyz[3 * i]); i++) {
        const uint16_t number = atoms->species_of[first + i - back[i]];
        memcpy(&atoms->xyz[3 * (first + i)], &xyz[3 * i], 3 * sizeof *xyz);
        atoms->species_of[first + i] = number;
        atoms->species[number].count++;
    }
    atoms->count += i;
    return i;
}

debye_status structure_add(structure *atoms, span label, const double position[3], size_t line,
                           debye_error *error) {
    atom_species species;
    TRY(species_of_label(label, &species, error));
    return structure_add_as(atoms, &species, &(uint16_t){0}, position, line, error);
}

debye_status structure_add_point(structure *atoms, const double position[3], size_t line,
                                 debye_error *error) {
    atoms->unlabelled = true;
    static const atom_species point = {.name = "point"};
    return structure_add_as(atoms, &point, &(uint16_t){0}, position, line, error);
}

/* Starts a column of numbers, in which the atoms so far have the same value. */
static bool start_column(structure *atoms, double **column, bool *has, double value) {
    if (!*column)
        *column = POOL_ARRAY(&atoms->memory, double, atoms->capacity);
    *has = *column != NULL;
    for (size_t i = 0; *column && i < atoms->count; i++)
        (*column)[i] = value;
    return *has;
}

debye_status structure_describe(structure *atoms, size_t atom, double occupancy, double biso,
                                debye_error *error) {
    if (!isnan(occupancy) && occupancy != structure_occupancy(atoms, atom)) {
        if (!atoms->has_occupancy &&
            !start_column(atoms, &atoms->occupancy, &atoms->has_occupancy, 1))
            return OUT_OF_MEMORY(error);
        atoms->occupancy[atom] = occupancy;
    }
    if (!isnan(biso)) {
        if (!atoms->has_biso && !start_column(atoms, &atoms->biso, &atoms->has_biso, NAN))
            return OUT_OF_MEMORY(error);
        atoms->biso[atom] = biso;
    }
    return DEBYE_OK;
}

debye_status structure_describe_last(structure *atoms, double occupancy, double biso,
                                     const atom_detail *detail, debye_error *error) {
    const size_t last = atoms->count - 1;
    TRY(structure_describe(atoms, last, occupancy, biso, error));
    if (detail) {
        if (!atoms->detail)
            atoms->detail = POOL_ARRAY(&atoms->memory, atom_detail, atoms->capacity);
        if (!atoms->detail)
            return OUT_OF_MEMORY(error);
        atoms->has_detail = true;
        atoms->detail[last] = *detail;
    }
    return DEBYE_OK;
}

debye_status structure_add_copy(structure *atoms, const structure *from, size_t atom,
                                const double position[3], debye_error *error) {
    /* By value, since adding may move the arrays. */
    const atom_species species = from->species[from->species_of[atom]];
    const atom_detail detail = from->has_detail ? from->detail[atom] : (atom_detail){0};
    const double biso = from->has_biso ? from->biso[atom] : NAN;
    uint16_t number = from->species_of[atom];
    atoms->has_pdb_columns = from->has_pdb_columns;
    TRY(structure_add_as(atoms, &species, &number, position, species.first_line, error));
    return structure_describe_last(atoms, structure_occupancy(from, atom), biso,
                                   from->has_detail ? &detail : NULL, error);
}

debye_status structure_set_symmetry(structure *atoms, const symop *operators, size_t count,
                                    debye_error *error) {
    symop *room = pool_resize(&atoms->memory, atoms->symmetry_room, count, sizeof *room);
    if (!room)
        return OUT_OF_MEMORY(error);
    memcpy(room, operators, count * sizeof *room);
    atoms->symmetry = atoms->symmetry_room = room;
    atoms->symmetry_count = count;
    return DEBYE_OK;
}

debye_status structure_add_site(structure *atoms, const atom_site *site, debye_error *error) {
    if (!POOL_GROW(&atoms->memory, atoms->sites, atoms->site_count, atoms->site_capacity))
        return OUT_OF_MEMORY(error);
    atom_site *own = &atoms->sites[atoms->site_count++];
    *own = *site;
    unsigned short namesakes = 1;
    for (const atom_site *other = atoms->sites; other < own; other++)
        if (span_is(span_of(other->name), own->name))
            (void)snprintf(own->name, sizeof own->name, "%.24s_%hu", site->name, ++namesakes);
    return DEBYE_OK;
}

void structure_change_cell(structure *atoms, const unit_cell *cell) {
    const unit_cell reciprocal = cell_reciprocal(&atoms->cell);
    for (double *at = atoms->xyz; at < atoms->xyz + 3 * atoms->count; at += 3) {
        const double fraction[3] = {dot(reciprocal.edge[0], at), dot(reciprocal.edge[1], at),
                                    dot(reciprocal.edge[2], at)};
        at[0] = at[1] = at[2] = 0;
        cell_add(cell, fraction, at);
    }
    atoms->cell = *cell;
}

debye_status structure_change_species(structure *atoms, size_t atom, const atom_species *species,
                                      debye_error *error) {
    uint16_t *number = &atoms->species_of[atom];
    atoms->species[*number].count--;
    TRY(find_species(atoms, species, atoms->species[*number].first_line, number, error));
    atoms->species[*number].count++;
    return DEBYE_OK;
}

void structure_join_species(structure *atoms) {
    if (!atoms->slots)
        return;
    memset(atoms->slots, 0, SLOT_COUNT * sizeof *atoms->slots);
    uint16_t renumbered[MOST_SPECIES] = {0};
    int kept = 0;
    for (int i = 0; i < atoms->species_count; i++) {
        const atom_species species = atoms->species[i];
        if (species.count == 0)
            continue;
        uint16_t *slot = find_slot(atoms, &species);
        if (*slot) {
            atoms->species[*slot - 1].count += species.count;
        } else {
            atoms->species[kept++] = species;
            *slot = (uint16_t)kept;
        }
        renumbered[i] = (uint16_t)(*slot - 1);
    }
    for (size_t i = 0; kept < atoms->species_count && i < atoms->count; i++)
        atoms->species_of[i] = renumbered[atoms->species_of[i]];
    atoms->species_count = kept;
}

void structure_keep(structure *atoms, bool (*keeps)(structure *atoms, size_t atom, void *context),
                    void *context) {
    size_t kept = 0;
    bool partial = false;
    for (size_t i = 0; i < atoms->count; i++) {
        if (!keeps(atoms, i, context)) {
            atoms->species[atoms->species_of[i]].count--;
            continue;
        }
        partial |= structure_occupancy(atoms, i) != 1;
        memmove(&atoms->xyz[3 * kept], &atoms->xyz[3 * i], 3 * sizeof *atoms->xyz);
        atoms->species_of[kept] = atoms->species_of[i];
        if (atoms->has_occupancy)
            atoms->occupancy[kept] = atoms->occupancy[i];
        if (atoms->has_biso)
            atoms->biso[kept] = atoms->biso[i];
        if (atoms->has_detail)
            atoms->detail[kept] = atoms->detail[i];
        kept++;
    }
    atoms->count = kept;
    atoms->has_occupancy = partial;
    structure_join_species(atoms);
}

static bool is_not_dropped(structure *atoms, size_t atom, void *dropped) {
    (void)atoms;
    return !((const bool *)dropped)[atom];
}

void structure_drop(structure *atoms, bool *dropped) {
    structure_keep(atoms, is_not_dropped, dropped);
}

debye_status structure_scale(structure *atoms, double factor, debye_error *error) {
    for (size_t i = 0; i < 3 * atoms->count; i++)
        atoms->xyz[i] *= factor;
    for (int i = 0; i < 9; i++)
        atoms->cell.edge[i / 3][i % 3] *= factor;
    if (structure_reach(atoms) > LARGEST_COORDINATE ||
        (atoms->has_cell && !cell_is_sound(&atoms->cell)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a scale of %g takes a coordinate or the cell past the limits", factor);
    return DEBYE_OK;
}

void structure_clear(structure *atoms) {
    if (atoms->slots)
        memset(atoms->slots, 0, SLOT_COUNT * sizeof *atoms->slots);
    atoms->count = atoms->symmetry_count = atoms->site_count = 0;
    atoms->species_count = 0;
    atoms->has_pdb_columns = false;
    atoms->unlabelled = atoms->numbers_are_types = atoms->has_cell = atoms->is_crystal = false;
    atoms->has_occupancy = atoms->has_biso = atoms->has_detail = false;
    atoms->cell = (unit_cell){0};
}

void structure_shrink(structure *atoms) {
    /* Failing to shrink leaves the atoms as they were. */
    if (atoms->count > 0 && atoms->count < atoms->capacity)
        (void)resize(atoms, atoms->count);
}

void structure_release(structure *atoms) {
    pool_release(&atoms->memory);
    *atoms = (structure){0};
}

double structure_gyration_radius(const structure *atoms) {
    /* Offsets from the first atom keep their digits when the whole lies far from the origin. */
    const double *origin = atoms->xyz, count = (double)atoms->count;
    double centre[3] = {0}, squares = 0;
    for (size_t i = 0; i < atoms->count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            centre[axis] += atoms->xyz[3 * i + axis] - origin[axis];
    for (size_t axis = 0; axis < 3; axis++)
        centre[axis] /= count;
    for (size_t i = 0; i < atoms->count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            const double offset = atoms->xyz[3 * i + axis] - origin[axis] - centre[axis];
            squares += offset * offset;
        }
    }
    return sqrt(squares / count);
}

double structure_reach(const structure *atoms) {
    double reach = 0;
    for (size_t i = 0; i < 3 * atoms->count; i++)
        reach = fabs(atoms->xyz[i]) > reach ? fabs(atoms->xyz[i]) : reach;
    return reach;
}
