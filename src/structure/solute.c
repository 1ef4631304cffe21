/* Finds a solute's bonds by their lengths, for its hydrogens and for what its box has cut. */
#include "structure/solute.h"

#include "base/error.h"
#include "structure/atom_names.h"
#include "structure/neighbours.h"
#include "structure/residues.h"

/* In angstrom: past S-H, past C-S, past S-S, and past a hydrogen bond. */
static const double bond_to_hydrogen = 1.4, bond = 1.9, disulfide = 2.2, contact = 3.3;

/* Between C=C and C-C, and between a carboxylate's bonds and an ester's C-O. */
static const double double_to_carbon = 1.43, double_to_oxygen = 1.30;

enum { HYDROGEN = 1, CARBON = 6, NITROGEN = 7, OXYGEN = 8, SULFUR = 16 };

static int element_of(const structure *atoms, size_t atom) {
    return atoms->species[atoms->species_of[atom]].kind.z;
}

static bool gives_up_hydrogen(int z) {
    return z == NITROGEN || z == OXYGEN || z == SULFUR;
}

static bool in_one_residue(const atom_detail *a, const atom_detail *b) {
    return a->number == b->number && a->insertion == b->insertion && details_in_one_chain(a, b) &&
           memcmp(a->residue, b->residue, NAME_SIZE) == 0;
}

typedef struct {
    const structure *atoms;
    bool lists_all; /* the unknown residues, and not only those that lack hydrogens */
    atom_hydrogens *of;
    struct bond_count {
        unsigned char heavy, neighbour; /* the element of the last of them */
        bool has_hydrogen, has_double;
        size_t met; /* the last atom that had it for a neighbour, from 1: a pair may come twice */
    } * bonds;
    const atom_detail *chain_end; /* the last amino acid so far, unless it closed its chain */
} bonding;

static bool count_bond(const neighbour_pair *pair, void *context) {
    enum { MOST_BONDS = 16 };
    const bonding *self = context;
    if (self->bonds[pair->earlier].met == pair->atom + 1)
        return true;
    self->bonds[pair->earlier].met = pair->atom + 1;
    const size_t ends[] = {pair->atom, pair->earlier};
    const int z[] = {element_of(self->atoms, ends[0]), element_of(self->atoms, ends[1])};
    const double longest = z[0] == HYDROGEN || z[1] == HYDROGEN ? bond_to_hydrogen
                           : z[0] == SULFUR && z[1] == SULFUR   ? disulfide
                                                                : bond;
    const bool is_double = z[0] == CARBON && z[1] == CARBON
                               ? pair->distance < double_to_carbon
                               : z[0] != HYDROGEN && z[1] != HYDROGEN &&
                                     (z[0] == OXYGEN || z[1] == OXYGEN) &&
                                     pair->distance < double_to_oxygen;
    const atom_detail *detail = self->atoms->has_detail ? self->atoms->detail : NULL;
    /* An atom is bonded to one conformer of its neighbour at a time. */
    for (int end = 0; end < 2 && pair->distance < longest; end++) {
        struct bond_count *own = &self->bonds[ends[end]];
        const unsigned mine = detail ? detail[ends[end]].conformer : 0;
        const unsigned other = detail ? detail[ends[1 - end]].conformer : 0;
        if (mine && other && mine != other)
            continue;
        own->has_hydrogen |= z[1 - end] == HYDROGEN;
        own->heavy += z[1 - end] != HYDROGEN && own->heavy < MOST_BONDS;
        own->has_double |= is_double;
        own->neighbour = z[1 - end] != HYDROGEN ? (unsigned char)z[1 - end] : own->neighbour;
        self->of[ends[end]].labile |= z[end] == HYDROGEN && gives_up_hydrogen(z[1 - end]);
    }
    return self->bonds[pair->atom].heavy < MOST_BONDS;
}

static void list_once(const char *name, text_buffer *list) {
    for (span rest = span_of(text_string(list)); !span_is_empty(rest);)
        if (span_is(span_word(&rest), name))
            return;
    text_add(list, " %s", name);
}

/* A residue named A, C or I may be anything, and is a nucleotide only if it has a sugar. */
static const residue_rule *known_residue(const atom_detail *detail, size_t count) {
    bool is_sure = strlen(detail->residue) != 1;
    for (size_t i = 0; i < count && !is_sure; i++)
        is_sure = strpbrk(detail[i].name, "'*");
    return is_sure ? residue_find(detail->residue) : NULL;
}

static bool has_atom(const atom_detail *detail, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(detail[i].name, name) == 0)
            return true;
    return false;
}

/* Whether a residue is the first amino acid of its chain; a gap does not start one. Where chains
   have no names, the numbers start again, or the residue before has a second terminal oxygen. */
static bool follow_chain(bonding *self, const atom_detail *detail, size_t count) {
    static const char *const terminal_oxygens[] = {"OXT", "OT2", "OC2", "O2"};
    if (!has_atom(detail, count, "N"))
        return false;
    const atom_detail *before = self->chain_end;
    self->chain_end = detail;
    for (size_t i = 0; i < sizeof terminal_oxygens / sizeof *terminal_oxygens; i++)
        if (has_atom(detail, count, terminal_oxygens[i]))
            self->chain_end = NULL;
    return !before || !details_in_one_chain(before, detail) || before->number > detail->number;
}

static void fill_residue(bonding *self, size_t first, size_t end, solute_hydrogens *found,
                         text_buffer *unknown) {
    const structure *atoms = self->atoms;
    const atom_detail *detail = atoms->detail;
    const residue_rule *residue = known_residue(&detail[first], end - first);
    bool has_hydrogen = false, has_carbon = false, has_ch = false;
    for (size_t i = first; i < end; i++) {
        has_hydrogen |= self->bonds[i].has_hydrogen;
        has_carbon |= element_of(atoms, i) == CARBON;
        has_ch |= element_of(atoms, i) == CARBON && self->bonds[i].has_hydrogen;
    }
    if (!residue) {
        if (self->lists_all || (has_carbon && !has_hydrogen))
            list_once(*detail[first].residue ? detail[first].residue : "(unnamed)", unknown);
        return;
    }
    found->known_residues++;
    const bool by_bonds = residue_goes_by_bonds(residue);
    const bool opens_chain = !by_bonds && follow_chain(self, &detail[first], end - first);
    for (size_t i = first; i < end; i++) {
        const int z = element_of(atoms, i);
        found->known_atoms += z != HYDROGEN;
        const struct bond_count own = self->bonds[i];
        if (z <= HYDROGEN || (z == CARBON ? own.has_hydrogen : has_hydrogen) ||
            (by_bonds && has_ch))
            continue;
        self->of[i].added =
            (unsigned char)(by_bonds ? residue_hydrogens_by_bonds((atom_bonds){
                                           z, own.heavy, own.neighbour, own.has_double})
                                     : residue_hydrogens(residue, detail[i].name,
                                                         (atom_setting){own.heavy, opens_chain}));
        self->of[i].labile = self->of[i].added && gives_up_hydrogen(z);
        found->added += self->of[i].added;
    }
}

static debye_status find_hydrogens(bonding self, bool adds, pool *memory, solute_hydrogens *found,
                                   text_buffer *unknown, debye_error *error) {
    const structure *atoms = self.atoms;
    self.of = POOL_ARRAY(memory, atom_hydrogens, atoms->count);
    self.bonds = POOL_ARRAY(memory, struct bond_count, atoms->count);
    if (!self.of || !self.bonds)
        return OUT_OF_MEMORY(error);
    *found = (solute_hydrogens){.of = self.of};
    for (size_t i = 0; i < atoms->count; i++) {
        const atom_kind kind = structure_species(atoms, i)->kind;
        found->given += (size_t)kind.hydrogens + (kind.z == HYDROGEN);
        self.bonds[i].has_hydrogen = kind.hydrogens > 0;
        self.of[i] = (atom_hydrogens){(unsigned char)kind.hydrogens,
                                      kind.hydrogens && gives_up_hydrogen(kind.z)};
    }
    if (!found->given && !atoms->has_detail)
        return DEBYE_OK;
    const neighbour_search search = {.reach = disulfide,
                                     .through_faces = !self.lists_all,
                                     .visit = count_bond,
                                     .context = &self};
    TRY(neighbours_visit(atoms, &search, error));
    for (size_t first = 0, end = 0; adds && atoms->has_detail && first < atoms->count;
         first = end) {
        while (end < atoms->count && in_one_residue(&atoms->detail[first], &atoms->detail[end]))
            end++;
        fill_residue(&self, first, end, found, unknown);
    }
    return unknown->failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
}

debye_status solute_find_hydrogens(const structure *atoms, bool adds, pool *memory,
                                   solute_hydrogens *found, text_buffer *unknown,
                                   debye_error *error) {
    return find_hydrogens((bonding){.atoms = atoms, .lists_all = true}, adds, memory, found,
                          unknown, error);
}

debye_status solute_unite_hydrogens(structure *atoms, size_t *added, text_buffer *unknown,
                                    debye_error *error) {
    if (!structure_has_residues(atoms))
        return DEBYE_OK;
    pool memory = {0};
    solute_hydrogens found = {0};
    debye_status status =
        find_hydrogens((bonding){.atoms = atoms}, true, &memory, &found, unknown, error);
    for (size_t i = 0; found.added && i < atoms->count && status == DEBYE_OK; i++) {
        atom_species species = *structure_species(atoms, i);
        if (!found.of[i].added || species.kind.hydrogens)
            continue;
        const bool has_own_name = strcmp(species.name, species_of_kind(species.kind).name) != 0;
        species.kind.hydrogens = found.of[i].added;
        species.kind.deuterated = span_is(span_of(atoms->detail[i].residue), "DOD") ||
                                  span_is(span_of(atoms->detail[i].residue), "D2O");
        if (!has_own_name)
            species = species_of_kind(species.kind);
        status = structure_change_species(atoms, i, &species, error);
    }
    structure_join_species(atoms);
    *added = found.added;
    pool_release(&memory);
    return status;
}

bool solute_cannot_get_hydrogens(const structure *atoms, bool any_carbon) {
    size_t count[OXYGEN + 1] = {0};
    for (int i = 0; i < atoms->species_count; i++) {
        const atom_kind kind = atoms->species[i].kind;
        count[kind.hydrogens ? HYDROGEN : kind.z <= OXYGEN ? kind.z : 0] += atoms->species[i].count;
    }
    bool is_organic =
        any_carbon ? count[CARBON] && (count[NITROGEN] || count[OXYGEN])
                   : 5 * count[CARBON] >= 2 * atoms->count && count[NITROGEN] && count[OXYGEN];
    is_organic &= !count[HYDROGEN] && !atoms->is_crystal;
    for (size_t i = 0; is_organic && atoms->has_detail && i < atoms->count; i++)
        if (element_of(atoms, i) == CARBON && *atoms->detail[i].name &&
            known_residue(&atoms->detail[i], 1))
            return false;
    return is_organic;
}

typedef struct {
    const structure *atoms;
    solute_cuts *cuts;
} cutting;

static bool count_cut(const neighbour_pair *pair, void *context) {
    const cutting *self = context;
    if (dot(pair->shift, pair->shift) == 0)
        return true;
    const structure *atoms = self->atoms;
    const bool light =
        element_of(atoms, pair->atom) == HYDROGEN || element_of(atoms, pair->earlier) == HYDROGEN;
    bool bonded = pair->distance < (light ? bond_to_hydrogen : bond);
    if (atoms->has_detail) {
        /* A model may clash with its image in a cell that it has only inherited. */
        const atom_detail *a = &atoms->detail[pair->atom], *b = &atoms->detail[pair->earlier];
        bonded &= details_may_be_bonded(a, b);
        self->cuts->contacts += !light && residue_find(a->residue) && residue_find(b->residue);
    }
    if (bonded && self->cuts->bonds++ == 0) {
        self->cuts->atom[0] = pair->earlier;
        self->cuts->atom[1] = pair->atom;
    }
    return self->cuts->bonds == 0;
}

debye_status solute_find_cuts(const structure *atoms, solute_cuts *cuts, debye_error *error) {
    *cuts = (solute_cuts){0};
    if (!atoms->has_cell || !cell_repeats(&atoms->cell))
        return DEBYE_OK;
    cutting self = {atoms, cuts};
    const neighbour_search search = {.reach = atoms->has_detail ? contact : bond,
                                     .through_faces = true,
                                     .visit = count_cut,
                                     .context = &self};
    return neighbours_visit(atoms, &search, error);
}

static bool is_dry(structure *atoms, size_t atom, void *context) {
    (void)context;
    return !residue_is_water(atoms->detail[atom].residue);
}

void solute_drop_waters(structure *atoms) {
    if (atoms->has_detail)
        structure_keep(atoms, is_dry, NULL);
}

static bool is_salt_ion(const structure *atoms, size_t atom) {
    static const char salts[] = {3, 9, 11, 12, 17, 19, 20, 35, 37, 38, 53, 55, 56};
    const atom_detail *own = &atoms->detail[atom];
    return *own->residue && memchr(salts, element_of(atoms, atom), sizeof salts) &&
           (atom == 0 || !in_one_residue(own - 1, own)) &&
           (atom + 1 == atoms->count || !in_one_residue(own, own + 1));
}

typedef struct {
    const structure *atoms;
    bool *is_kept;
} ion_search;

static bool keep_if_bound(const neighbour_pair *pair, void *context) {
    const ion_search *self = context;
    self->is_kept[pair->earlier] |=
        element_of(self->atoms, pair->atom) != HYDROGEN && !is_salt_ion(self->atoms, pair->atom);
    return true;
}

static bool is_marked(structure *atoms, size_t atom, void *marks) {
    (void)atoms;
    return ((const bool *)marks)[atom];
}

debye_status solute_drop_free_ions(structure *atoms, debye_error *error) {
    if (!atoms->has_detail)
        return DEBYE_OK;
    pool memory = {0};
    ion_search self = {atoms, POOL_ARRAY(&memory, bool, atoms->count)};
    size_t *ions = POOL_ARRAY(&memory, size_t, atoms->count), count = 0;
    debye_status status = self.is_kept && ions ? DEBYE_OK : OUT_OF_MEMORY(error);
    for (size_t i = 0; status == DEBYE_OK && i < atoms->count; i++) {
        self.is_kept[i] = !is_salt_ion(atoms, i);
        if (!self.is_kept[i])
            ions[count++] = i;
    }
    /* Where there is nothing but ions, they are the solute. */
    if (count > 0 && count < atoms->count) {
        const neighbour_search search = {
            .reach = contact, .through_faces = true, .visit = keep_if_bound, .context = &self};
        status = neighbours_visit_round(atoms, ions, count, &search, error);
        if (status == DEBYE_OK)
            structure_keep(atoms, is_marked, self.is_kept);
    }
    pool_release(&memory);
    return status;
}
