/* One frame of atoms: positions, species, and what else the file says of them. */
#ifndef DEBYE_STRUCTURE_STRUCTURE_H
#define DEBYE_STRUCTURE_STRUCTURE_H

#include <stdint.h>

#include "base/pool.h"
#include "debye.h"
#include "structure/cell.h"
#include "structure/label.h"

enum { MOST_SPECIES = 4096, MOST_SITES = 4096, NAME_SIZE = 8 };

/* In angstrom: 100 m, and far from where a squared distance would overflow a float. */
#define LARGEST_COORDINATE 1e12

/* B = 8 pi^2 U. */
#define B_PER_U 78.956835208714869

/* Atoms of one name and kind. Au, AU, 79 and Au12 are one species, named Au. */
typedef struct {
    /* The one spelling of the kind. It is the file's own name where that stands for no element, or
       where an entry of `species` asks for these atoms. */
    char name[LABEL_SIZE];
    atom_kind kind;
    bool is_left_out; /* massless sites, and atoms that structure.names calls "none" */
    bool sites_differ;
    int open_name; /* while the neighbours have yet to say what the name means: its number, from 1
                    */
    size_t count;
    size_t first_line; /* where the first of them stands in its file */
    size_t site;       /* the number after the symbol, if all that have one have the same */
} atom_species;

static inline bool species_is_same(const atom_species *a, const atom_species *b) {
    return kind_is_same(a->kind, b->kind) && a->is_left_out == b->is_left_out &&
           a->open_name == b->open_name && strcmp(a->name, b->name) == 0;
}

/* Makes a species of a structure another, with the atoms that it has. */
static inline void species_rename(atom_species *species, const atom_species *other) {
    const size_t count = species->count, first_line = species->first_line;
    *species = *other;
    species->count = count;
    species->first_line = first_line;
}

/* The species of a kind that has an element. */
atom_species species_of_kind(atom_kind kind);

/* The species that a label spells, or else one of that name and no element. */
debye_status species_of_label(span label, atom_species *species, debye_error *error);

/* Who an atom is, in files that say. Names are padded with NULs. Two atoms are of one residue when
   chain, part, number, insertion and copy agree; a crystal's shared site counts as a residue. */
typedef struct {
    char name[NAME_SIZE], residue[NAME_SIZE], chain[NAME_SIZE];
    char part[NAME_SIZE]; /* what an assembly copies: the chain, or mmCIF's label_asym_id */
    int32_t number;
    uint32_t copy;        /* the step of the assembly that made the atom */
    uint16_t site, image; /* of a crystal that has sites: its own, and the operator that made it */
    bool has_set_b;       /* by the settings of that site, and so stands over any other */
    char insertion;
    unsigned char conformer; /* 0 for an atom that is there in all */
    bool shares_site;        /* its conformers are a crystal's, and none is to be left out */
} atom_detail;

/* Fills a name of a zeroed detail with as much of the text as fits. */
static inline void detail_name(char name[NAME_SIZE], span text) {
    for (size_t i = 0; i < span_length(text) && i < NAME_SIZE - 1; i++)
        name[i] = text.at[i];
}

/* One of the alternatives, from 1, on a site that has a number from 1. Both are 0 for an atom that
   shares no site. */
static inline atom_detail detail_of_shared_site(size_t site, unsigned char alternative) {
    return (atom_detail){.number = (int32_t)(site & INT32_MAX),
                         .copy = (uint32_t)(site >> 31),
                         .conformer = alternative,
                         .shares_site = site > 0};
}

static inline bool details_in_one_chain(const atom_detail *a, const atom_detail *b) {
    return a->copy == b->copy && memcmp(a->chain, b->chain, NAME_SIZE) == 0;
}

/* Whether two atoms are in one residue of a chain, or in two that follow each other. */
static inline bool details_may_be_bonded(const atom_detail *a, const atom_detail *b) {
    const int64_t step = (int64_t)a->number - b->number;
    return details_in_one_chain(a, b) && step >= -1 && step <= 1;
}

/* The numbers of a site. U has six, on the reciprocal axes as in a CIF. */
enum { SITE_X, SITE_OCCUPANCY = 3, SITE_BISO, SITE_U, SITE_FIELDS = SITE_U + 6 };

/* A site of a crystal, whose atoms follow one another. structure/sites.h changes it. */
typedef struct {
    char name[LABEL_SIZE], assembly[LABEL_SIZE], group[LABEL_SIZE]; /* the last two of disorder */
    double value[SITE_FIELDS]; /* B, or the first of U, is NAN where there is none */
    double start[3];           /* its position in the file, which fixes its symmetry */
    size_t leader;             /* the first site at that position */
    bool is_anisotropic;       /* U is in use, and not just its B */
} atom_site;

/* A zeroed structure is empty, and may grow without limit. */
typedef struct {
    size_t count;
    double *xyz;          /* [count][3] */
    uint16_t *species_of; /* [count] */
    int species_count;
    atom_species *species;  /* in order of first appearance */
    bool unlabelled;        /* bare points, with f = 1 under any radiation */
    bool numbers_are_types; /* a label of digits is no atomic number */

    /* Each of these is [count], and takes room only once a file has needed it. */
    bool has_occupancy, has_biso, has_detail;
    double *occupancy;
    double *biso; /* in square angstrom; NAN for an atom that has none */
    atom_detail *detail;
    /* The occupancies and B are those of a PDB or mmCIF file, which have their own customs. */
    bool has_pdb_columns;

    bool has_cell;
    unit_cell cell;
    bool is_crystal;       /* the atoms are one cell of a crystal, and no sample as they stand */
    const symop *symmetry; /* of a crystal, on fractional coordinates; in `memory` */
    size_t symmetry_count;
    atom_site *sites; /* of a crystal with no more than MOST_SITES */
    size_t site_count;

    double most_bytes; /* that the atoms may take, or 0 */
    pool memory;
    size_t capacity, site_capacity;
    symop *symmetry_room;
    int species_capacity;
    uint16_t *slots; /* a hash table of species numbers, plus 1 */
} structure;

debye_status structure_check_position(const double position[3], debye_error *error);

/* Adds an atom of a species. `*number` is a guess at the species' number, which spares looking it
   up, and is set to the right one. The message of a failure does not say where: the caller puts
   that in front. */
debye_status structure_add_as(structure *atoms, const atom_species *species, uint16_t *number,
                              const double position[3], size_t line, debye_error *error);

/* Adds up to `count` atoms at xyz[count][3], and returns how many. Each has the species of the atom
   that is back[i] before it. It stops where that is 0 or leads to before the last `known` of the
   atoms so far, and where structure_add_as would need more room or would refuse the position. The
   atoms must have no occupancy, B or detail. */
size_t structure_add_like(structure *atoms, const double *xyz, const uint8_t *back, size_t known,
                          size_t count);

/* As structure_add_as, for a label that is taken at its word. Readers go through
 * structure/identify.h. */
debye_status structure_add(structure *atoms, span label, const double position[3], size_t line,
                           debye_error *error);

/* Adds a point that has no label. */
debye_status structure_add_point(structure *atoms, const double position[3], size_t line,
                                 debye_error *error);

/* Gives the atom last added its occupancy, its B or NAN, and its detail. That is NULL for every
   atom of a frame, or for none. */
debye_status structure_describe_last(structure *atoms, double occupancy, double biso,
                                     const atom_detail *detail, debye_error *error);

/* Gives any atom an occupancy and a B. NAN leaves either as it is. */
debye_status structure_describe(structure *atoms, size_t atom, double occupancy, double biso,
                                debye_error *error);

/* A name that another site has, in any letter case, gets _2, _3 and so on. */
debye_status structure_add_site(structure *atoms, const atom_site *site, debye_error *error);

/* Gives the atoms another cell, in which they have the same fractional coordinates. */
void structure_change_cell(structure *atoms, const unit_cell *cell);

/* Adds, at another position, an atom of `from`, which may be the same structure. */
debye_status structure_add_copy(structure *atoms, const structure *from, size_t atom,
                                const double position[3], debye_error *error);

debye_status structure_set_symmetry(structure *atoms, const symop *operators, size_t count,
                                    debye_error *error);

/* Keeps the atoms that `keeps` is true of, and the species that still have any. It may look at, and
   move, only the atom that it is asked about. */
void structure_keep(structure *atoms, bool (*keeps)(structure *atoms, size_t atom, void *context),
                    void *context);

/* The same, with a flag for each atom that is to go. */
void structure_drop(structure *atoms, bool *dropped);

/* Gives an atom another species. Call structure_join_species after the last. */
debye_status structure_change_species(structure *atoms, size_t atom, const atom_species *species,
                                      debye_error *error);

/* After species have been changed in place: joins those that have become the same, and drops those
   that have no atom. */
void structure_join_species(structure *atoms);

/* Makes room for that many atoms at once. */
debye_status structure_reserve(structure *atoms, size_t count, debye_error *error);

/* Multiplies every length, the cell's too. */
debye_status structure_scale(structure *atoms, double factor, debye_error *error);

static inline double structure_occupancy(const structure *atoms, size_t atom) {
    return atoms->has_occupancy ? atoms->occupancy[atom] : 1;
}

static inline const atom_species *structure_species(const structure *atoms, size_t atom) {
    return &atoms->species[atoms->species_of[atom]];
}

/* Whether the atoms have the names and residues of a molecule. */
bool structure_has_residues(const structure *atoms);

size_t structure_bytes_per_atom(const structure *atoms);

/* Empties the structure for the next frame, and keeps its room. The arrays hold what they held
   until an atom is added. */
void structure_clear(structure *atoms);

/* Gives back the room that growing left unused. */
void structure_shrink(structure *atoms);

void structure_release(structure *atoms);

/* The radius of gyration, every atom counting the same. */
double structure_gyration_radius(const structure *atoms);

/* The largest size of any coordinate. */
double structure_reach(const structure *atoms);

#endif
