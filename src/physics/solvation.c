/* Makes the structure that is summed for a solute. */
#include "physics/solvation.h"

#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "structure/surface.h"

/* From about this size the Fourier engine is the cheapest. Its time depends on the number of
   species and hardly on the number of points. Making the hydrogens separate points halves the
   number of species. */
enum { LEAST_ATOMS_TO_SPLIT = 12000 };

enum { HYDROGEN = 1, VARIANTS = 3 * (MOST_HYDROGENS + 1) }; /* bound, labile or deuterated */

typedef struct {
    solvation *run;
    const structure *atoms;
    const char *source;
    const listener *caller; /* hears nothing after the first frame of a file */
    pool *memory;
    structure *wet;
    const scatterer **found;
    const scatterer **dry; /* [atoms->species_count] */
    solute_hydrogens hydrogens;
} wetting;

static debye_status check_whole(const wetting *self, debye_error *error) {
    enum { CONTACTS_BY_CHANCE = 4 };
    solute_cuts cuts;
    TRY(solute_find_cuts(self->atoms, &cuts, error));
    if (cuts.bonds)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the box has split the solute: its atoms %zu and %zu are bonded across a "
                    "face of the box; remove structure.unwrap, or set it to true",
                    self->source, cuts.atom[0] + 1, cuts.atom[1] + 1);
    if (cuts.contacts > CONTACTS_BY_CHANCE)
        tell(self->caller, DEBYE_WARNING,
             "%s: the solute has %zu contacts through the faces of its box; if the box has "
             "separated its chains, set structure.unwrap = true",
             self->source, cuts.contacts);
    return DEBYE_OK;
}

static debye_status add_species(const wetting *self, solute_group group, debye_error *error) {
    const int number = self->wet->species_count;
    if (number == MOST_SPECIES)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: there are too many labels for a solute",
                    self->source);
    atom_species *added = &self->wet->species[self->wet->species_count++];
    if (group.species)
        *added = *group.species;
    added->count = 0;
    return group_find(self->run, &group, added->name, &self->found[number], error);
}

/* It changes nothing unless the atom is not always there, or has a B or isotopes of its own. */
static bool is_split(const wetting *self, size_t atom) {
    const solvation *run = self->run;
    const scatterer *dry = self->dry[self->atoms->species_of[atom]];
    return run->may_split && !(run->takes_b && self->atoms->has_biso) &&
           !structure_species(self->atoms, atom)->kind.hydrogens &&
           self->atoms->count >= LEAST_ATOMS_TO_SPLIT && self->hydrogens.of[atom].added &&
           !run->labile && !run->bound->substitute && structure_occupancy(self->atoms, atom) == 1 &&
           dry->occupancy == 1 && isnan(dry->biso) && dry->form != FORM_SPHERE &&
           !self->atoms->detail[atom].conformer;
}

static void add_point(structure *wet, int species, const double at[3], size_t atom, double weight) {
    memcpy(&wet->xyz[3 * wet->count], at, 3 * sizeof *at);
    wet->species_of[wet->count] = (uint16_t)species;
    wet->biso[wet->count] = wet->biso[atom];
    wet->occupancy[wet->count++] = weight;
    wet->species[species].count++;
}

static debye_status add_shells(const wetting *self, debye_error *error) {
    structure *wet = self->wet;
    const int shell = wet->species_count;
    for (size_t i = 0; i < self->atoms->count; i++) {
        if (!is_split(self, i))
            continue;
        if (wet->species_count == shell)
            TRY(add_species(self, (solute_group){.role = GROUP_SHELL}, error));
        add_point(wet, shell, &wet->xyz[3 * i], i, self->hydrogens.of[i].added);
        wet->has_occupancy = true;
    }
    return DEBYE_OK;
}

static bool is_in_chain(const structure *atoms, size_t atom, const char *chain) {
    return atoms->has_detail && strcmp(atoms->detail[atom].chain, chain) == 0;
}

static bool is_deuterated(const wetting *self, size_t atom) {
    const deuteration *wanted = &self->run->water->deuterated;
    for (size_t k = 0; k < wanted->count; k++)
        if (is_in_chain(self->atoms, atom, wanted->chains[k]))
            return true;
    return false;
}

static debye_status check_chains(const wetting *self, debye_error *error) {
    const deuteration *wanted = &self->run->water->deuterated;
    for (size_t k = 0; k < wanted->count; k++) {
        size_t atom = 0;
        while (atom < self->atoms->count && !is_in_chain(self->atoms, atom, wanted->chains[k]))
            atom++;
        if (atom == self->atoms->count)
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "%ssolvent.deuterated has '%s', but %s has no such chain; correct or remove it",
                wanted->where, wanted->chains[k], self->source);
    }
    return DEBYE_OK;
}

/* There is room for a shell and a point of the layer with each atom. */
static debye_status copy_atoms(const wetting *self, debye_error *error) {
    const structure *atoms = self->atoms;
    const size_t count = atoms->count, room = 3 * count;
    structure *wet = self->wet;
    *wet =
        (structure){.count = count,
                    .xyz = POOL_ARRAY(self->memory, double, 3 * room),
                    .species_of = POOL_ARRAY(self->memory, uint16_t, room),
                    .species = POOL_ARRAY(self->memory, atom_species,
                                          (size_t)atoms->species_count * VARIANTS + 2),
                    .has_occupancy = atoms->has_occupancy || self->run->has_layer,
                    .has_biso = atoms->has_biso,
                    .has_detail = atoms->has_detail,
                    .occupancy = POOL_ARRAY(self->memory, double, room),
                    .biso = POOL_ARRAY(self->memory, double, room),
                    .detail = POOL_ARRAY(self->memory, atom_detail, atoms->has_detail ? room : 0)};
    int *numbers = POOL_ARRAY(self->memory, int, (size_t)atoms->species_count *VARIANTS);
    if (!wet->xyz || !wet->species_of || !wet->species || !wet->occupancy || !wet->biso ||
        !wet->detail || !numbers)
        return OUT_OF_MEMORY(error);
    memcpy(wet->xyz, atoms->xyz, 3 * count * sizeof *wet->xyz);
    if (atoms->has_detail)
        memcpy(wet->detail, atoms->detail, count * sizeof *wet->detail);
    for (size_t i = 0; i < count; i++) {
        atom_hydrogens own = is_split(self, i) ? (atom_hydrogens){0} : self->hydrogens.of[i];
        own.labile &= self->run->labile != NULL;
        const bool heavy = !own.labile &&
                           (own.added || structure_species(atoms, i)->kind.z == HYDROGEN) &&
                           is_deuterated(self, i);
        int *number =
            &numbers[atoms->species_of[i] * VARIANTS + 3 * own.added + own.labile + 2 * heavy];
        if (*number == 0) {
            const int species = atoms->species_of[i];
            TRY(add_species(self,
                            (solute_group){GROUP_ATOM, &atoms->species[species], self->dry[species],
                                           own, heavy},
                            error));
            *number = wet->species_count;
        }
        wet->species_of[i] = (uint16_t)(*number - 1);
        wet->species[*number - 1].count++;
        wet->occupancy[i] = structure_occupancy(atoms, i);
        wet->biso[i] = atoms->has_biso ? atoms->biso[i] : NAN;
    }
    return DEBYE_OK;
}

/* Hydrogens have no part in the surface, so that it is the same with and without them. */
static bool bears_surface(const wetting *self, size_t atom) {
    return self->found[self->wet->species_of[atom]]->volume > 0 &&
           self->atoms->species[self->atoms->species_of[atom]].kind.z != HYDROGEN &&
           structure_occupancy(self->atoms, atom) > 0;
}

static debye_status add_layer(const wetting *self, double *area, debye_error *error) {
    structure *wet = self->wet;
    const size_t atoms = self->atoms->count;
    double *bearers = &wet->xyz[3 * wet->count];
    size_t count = 0;
    for (size_t i = 0; i < atoms; i++)
        if (bears_surface(self, i))
            memcpy(&bearers[3 * count++], &wet->xyz[3 * i], 3 * sizeof *bearers);
    surface_patch *patch = POOL_ARRAY(self->memory, surface_patch, count);
    if (!patch)
        return OUT_OF_MEMORY(error);
    if (count == 0)
        return DEBYE_OK;
    TRY(surface_find(count, bearers, LAYER_DISTANCE, self->run->threads, patch, error));
    const int layer = wet->species_count;
    TRY(add_species(self, (solute_group){.role = GROUP_LAYER}, error));
    for (size_t i = 0; i < atoms; i++) {
        if (!bears_surface(self, i) || patch++->area == 0)
            continue;
        const double weight =
            patch[-1].area * wet->occupancy[i] * self->found[wet->species_of[i]]->occupancy;
        add_point(wet, layer, patch[-1].centre, i, weight);
        *area += weight;
    }
    return DEBYE_OK;
}

static void tell_of_solute(const wetting *self, const char *unknown, double area) {
    const solute_hydrogens *hydrogens = &self->hydrogens;
    text_buffer layer = {0};
    if (area > 0)
        text_add(&layer, "; the hydration layer covers %.0f A^2", area);
    tell(self->caller, DEBYE_NOTE, "%s: in solvent, with %zu hydrogens given and %zu added%s",
         self->source, hydrogens->given, hydrogens->added, text_string(&layer));
    text_release(&layer);
    if (!structure_has_residues(self->atoms))
        tell(self->caller, DEBYE_NOTE,
             "%s has no residues, so no hydrogen is added and no water is left out", self->source);
    if (*unknown && structure_has_residues(self->atoms))
        tell(self->caller, DEBYE_WARNING,
             "%s: these unknown residues are included with no hydrogens added:%s; "
             "structure.exclude_residues leaves out those that belong to the solvent",
             self->source, unknown);
}

static debye_status wet_atoms(wetting *self, text_buffer *unknown, debye_error *error) {
    const structure *atoms = self->atoms;
    self->dry = POOL_ARRAY(self->memory, const scatterer *, (size_t)atoms->species_count);
    if (!self->dry)
        return OUT_OF_MEMORY(error);
    TRY(species_find(self->run->book, atoms, self->source, self->dry, error));
    bool any = false;
    for (int i = 0; i < atoms->species_count; i++)
        any |= group_displaces(&atoms->species[i], self->dry[i]);
    if (!any)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: solvent is set, but no atom is a chemical element, so none displaces "
                    "solvent; remove solvent, and give each species its contrast",
                    self->source);
    TRY(check_whole(self, error));
    TRY(check_chains(self, error));
    TRY(solute_find_hydrogens(atoms, self->run->adds_hydrogens, self->memory, &self->hydrogens,
                              unknown, error));
    if (self->hydrogens.known_atoms < 3 * self->hydrogens.known_residues)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%s: %zu residues have only %zu atoms, but solvent needs an all-atom model; for a "
            "C-alpha trace or beads, remove solvent and give their contrast in species",
            self->source, self->hydrogens.known_residues, self->hydrogens.known_atoms);
    TRY(groups_find_hydrogens(self->run, self->hydrogens.added > 0, self->source, error));
    TRY(copy_atoms(self, error));
    TRY(add_shells(self, error));
    double area = 0;
    if (self->run->has_layer)
        TRY(add_layer(self, &area, error));
    tell_of_solute(self, text_string(unknown), area);
    return DEBYE_OK;
}

debye_status solvation_apply(solvation *self, const structure *atoms, const char *source,
                             pool *memory, structure *wet, const scatterer **found,
                             debye_error *error) {
    const listener nobody = {0};
    const bool told = strncmp(self->told, source, sizeof self->told - 1) == 0;
    (void)snprintf(self->told, sizeof self->told, "%s", source);
    wetting frame = {.run = self,
                     .atoms = atoms,
                     .source = source,
                     .caller = told ? &nobody : self->caller,
                     .memory = memory,
                     .wet = wet,
                     .found = found};
    text_buffer unknown = {0};
    const debye_status status = wet_atoms(&frame, &unknown, error);
    text_release(&unknown);
    return status;
}
