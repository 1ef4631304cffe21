/* One frame of atoms: positions, species, and what else the file says of them. */
#ifndef DEBYE_MODEL_STRUCTURE_H
#define DEBYE_MODEL_STRUCTURE_H

#include <stdint.h>

#include "base/pool.h"
#include "debye.h"
#include "model/cell.h"
#include "model/label.h"

enum { MOST_SPECIES = 4096, RECENT_LABELS = 64, NAME_SIZE = 8 };

/* In angstrom: 100 m, and far from where a squared distance would overflow a float. */
#define LARGEST_COORDINATE 1e12

/* B = 8 pi^2 U. */
#define B_PER_U 78.956835208714869

/* The atoms whose labels say the same: Au, AU, 79 and Au12 are one species. */
typedef struct {
    char name[LABEL_SIZE]; /* the one spelling, or the label itself when it names no element */
    atom_kind kind;
    size_t count;
    size_t first_line; /* where the first of them stands in its file */
    size_t site;       /* the number after the symbol, if all that have one have the same */
    bool sites_differ;
    bool is_apart; /* one of own_labels: its name is that label, though it has an element */
} atom_species;

/* Who an atom is, in files that say. Names are padded with NULs. Two atoms are of one residue when
   chain, part, number, insertion and copy agree; a crystal's shared site counts as a residue. */
typedef struct {
    char name[NAME_SIZE], residue[NAME_SIZE], chain[NAME_SIZE];
    char part[NAME_SIZE]; /* what an assembly copies: the chain, or mmCIF's label_asym_id */
    int32_t number;
    uint32_t copy; /* the step of the assembly that made the atom */
    char insertion;
    unsigned char conformer; /* 0 for an atom that is there in all */
    bool shares_site;        /* its conformers are a crystal's, and none is to be left out */
} atom_detail;

/* Fills a name of a zeroed detail with as much of the text as fits. */
static inline void detail_name(char name[NAME_SIZE], span text) {
    for (size_t i = 0; i < span_length(text) && i < NAME_SIZE - 1; i++)
        name[i] = text.at[i];
}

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

    bool has_cell;
    unit_cell cell;
    bool is_crystal;        /* the atoms are one cell of a crystal, and no sample as they stand */
    const motion *symmetry; /* of a crystal, on fractional coordinates; in `memory` */
    size_t symmetry_count;

    /* Labels such as "C1" that are to be species of their own. Borrowed, and kept when cleared. */
    const char *const *own_labels;
    size_t own_label_count;

    double most_bytes; /* that the atoms may take, or 0 */
    pool memory;
    size_t capacity;
    motion *symmetry_room;
    int species_capacity;
    uint16_t *slots; /* a hash table of species numbers, plus 1 */
    struct {
        uint64_t label; /* its characters, when they are at most eight */
        uint16_t species;
    } recent[RECENT_LABELS]; /* most labels have been seen before, and need no parsing */
} structure;

debye_status structure_check_position(const double position[3], debye_error *error);

/* Adds an atom. The message of a failure does not say where: the caller puts that in front. */
debye_status structure_add(structure *atoms, span label, const double position[3], size_t line,
                           debye_error *error);

/* Adds a point that has no label. */
debye_status structure_add_point(structure *atoms, const double position[3], size_t line,
                                 debye_error *error);

/* Gives the atom last added its occupancy, its B or NAN, and its detail. That is NULL for every
   atom of a frame, or for none. */
debye_status structure_describe_last(structure *atoms, double occupancy, double biso,
                                     const atom_detail *detail, debye_error *error);

/* Adds, at another position, an atom of `from`, which may be the same structure. */
debye_status structure_add_copy(structure *atoms, const structure *from, size_t atom,
                                const double position[3], debye_error *error);

debye_status structure_set_symmetry(structure *atoms, const motion *operators, size_t count,
                                    debye_error *error);

/* Keeps the atoms that `keeps` is true of, and the species that still have any. It may look at, and
   move, only the atom that it is asked about. No atom may be added afterwards. */
void structure_keep(structure *atoms, bool (*keeps)(structure *atoms, size_t atom, void *context),
                    void *context);

/* Gives each species the element or isotope that labels[species] names, or leaves it for NULL, and
   joins those that become the same. No atom may be added afterwards. */
void structure_relabel(structure *atoms, const char *const *labels);

/* Multiplies every length, the cell's too. */
debye_status structure_scale(structure *atoms, double factor, debye_error *error);

static inline double structure_occupancy(const structure *atoms, size_t atom) {
    return atoms->has_occupancy ? atoms->occupancy[atom] : 1;
}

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
