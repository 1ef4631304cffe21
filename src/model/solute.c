/* Finds a solute's bonds by their lengths, for its hydrogens and for what its box has cut. */
#include "model/solute.h"

#include <stdlib.h>

#include "base/error.h"
#include "model/atom_names.h"
#include "model/neighbours.h"
#include "model/residues.h"

/* In angstrom: past S-H, past C-S, past S-S, and past a hydrogen bond. */
static const double bond_to_hydrogen = 1.4, bond = 1.9, disulfide = 2.2, contact = 3.3;

enum { HYDROGEN = 1, CARBON = 6, NITROGEN = 7, OXYGEN = 8, SULFUR = 16 };

static int element_of(const structure *atoms, size_t atom) {
    return atoms->species[atoms->species_of[atom]].kind.z;
}

static bool gives_up_hydrogen(int z) {
    return z == NITROGEN || z == OXYGEN || z == SULFUR;
}

static bool in_one_chain(const atom_detail *a, const atom_detail *b) {
    return a->copy == b->copy && memcmp(a->chain, b->chain, NAME_SIZE) == 0;
}

static bool in_one_residue(const atom_detail *a, const atom_detail *b) {
    return a->number == b->number && a->insertion == b->insertion && in_one_chain(a, b) &&
           memcmp(a->residue, b->residue, NAME_SIZE) == 0;
}

typedef struct {
    const structure *atoms;
    atom_hydrogens *of;
    struct bond_count {
        unsigned char heavy;
        bool has_hydrogen;
        size_t met; /* the last atom that had it for a neighbour, from 1: a pair may come twice */
    } * bonds;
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

static void fill_residue(const bonding *self, size_t first, size_t end, solute_hydrogens *found,
                         text_buffer *unknown) {
    const structure *atoms = self->atoms;
    const atom_detail *detail = atoms->detail;
    const residue_rule *residue = residue_find(detail[first].residue);
    if (!residue) {
        list_once(*detail[first].residue ? detail[first].residue : "(unnamed)", unknown);
        return;
    }
    bool has_hydrogen = false;
    for (size_t i = first; i < end; i++)
        has_hydrogen |= self->bonds[i].has_hydrogen;
    found->known_residues++;
    const bool opens_chain = first == 0 || !in_one_chain(&detail[first - 1], &detail[first]);
    for (size_t i = first; i < end; i++) {
        const int z = element_of(atoms, i);
        found->known_atoms += z != HYDROGEN;
        if (z <= HYDROGEN || (z == CARBON ? self->bonds[i].has_hydrogen : has_hydrogen))
            continue;
        const atom_setting setting = {self->bonds[i].heavy, opens_chain};
        self->of[i].added = (unsigned char)residue_hydrogens(residue, detail[i].name, setting);
        self->of[i].labile = self->of[i].added && gives_up_hydrogen(z);
        found->added += self->of[i].added;
    }
}

debye_status solute_find_hydrogens(const structure *atoms, pool *memory, solute_hydrogens *found,
                                   text_buffer *unknown, debye_error *error) {
    bonding self = {atoms, POOL_ARRAY(memory, atom_hydrogens, atoms->count),
                    POOL_ARRAY(memory, struct bond_count, atoms->count)};
    if (!self.of || !self.bonds)
        return OUT_OF_MEMORY(error);
    *found = (solute_hydrogens){.of = self.of};
    for (int i = 0; i < atoms->species_count; i++)
        found->given += atoms->species[i].kind.z == HYDROGEN ? atoms->species[i].count : 0;
    if (!found->given && !atoms->has_detail)
        return DEBYE_OK;
    const neighbour_search search = {.reach = disulfide, .visit = count_bond, .context = &self};
    TRY(neighbours_visit(atoms, &search, error));
    for (size_t first = 0, end = 0; atoms->has_detail && first < atoms->count; first = end) {
        while (end < atoms->count && in_one_residue(&atoms->detail[first], &atoms->detail[end]))
            end++;
        fill_residue(&self, first, end, found, unknown);
    }
    return unknown->failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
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
        bonded &= in_one_chain(a, b) && llabs((long long)a->number - b->number) <= 1;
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
