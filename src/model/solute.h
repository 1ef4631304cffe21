/* A molecule in solution: which hydrogens its file leaves out, and whether it is whole. */
#ifndef DEBYE_MODEL_SOLUTE_H
#define DEBYE_MODEL_SOLUTE_H

#include "base/text.h"
#include "model/structure.h"

typedef struct {
    unsigned char added; /* hydrogens that the file leaves out */
    bool labile;         /* those, or this hydrogen itself, are on N, O or S */
} atom_hydrogens;

typedef struct {
    atom_hydrogens *of; /* [atom] */
    size_t given, added;
    size_t known_residues, known_atoms; /* of amino acids and nucleotides; no hydrogens */
} solute_hydrogens;

/* A carbon gets its hydrogens if none is bonded to it, and any other atom if its whole residue has
   none: so files with all hydrogens, with the polar ones and with none come out alike. The names of
   residues that are not known are added to `unknown`, each once and after a space. */
debye_status solute_find_hydrogens(const structure *atoms, pool *memory, solute_hydrogens *found,
                                   text_buffer *unknown, debye_error *error);

typedef struct {
    size_t bonds, atom[2]; /* that the box has cut, and the atoms of the first */
    size_t contacts;       /* between amino acids or nucleotides, through its faces */
} solute_cuts;

debye_status solute_find_cuts(const structure *atoms, solute_cuts *cuts, debye_error *error);

/* Leaves out the residues that are water. */
void solute_drop_waters(structure *atoms);

#endif
