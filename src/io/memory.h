/* Atoms that a caller has given from memory. They are read as a file of one frame is, so that the
   same settings and the same rules apply. */
#ifndef DEBYE_IO_MEMORY_H
#define DEBYE_IO_MEMORY_H

#include "structure/identify.h"

/* Zeroed, it holds no atom. An array that was not given is NULL. */
typedef struct {
    char name[32]; /* for messages: "atoms", "member 3" or "frame 3" */
    size_t count;
    double *xyz;
    uint32_t *label_of; /* [count]: the index of each atom's label */
    size_t label_count, label_capacity;
    char (*labels)[LABEL_SIZE];
    double *occupancy, *biso;
    bool has_cell;
    unit_cell cell;
    pool memory;

    atom_detail *detail;
    double *mass;
    bool is_from_pdb, labels_are_types;
    pool detail_memory;
} memory_atoms;

/* Copies atoms to where there is only a name so far. Release its pools after a failure too. */
debye_status memory_atoms_set(memory_atoms *atoms, const debye_structure *from, debye_error *error);

/* A failure changes nothing. */
debye_status memory_atoms_describe(memory_atoms *atoms, const debye_atom_details *from,
                                   debye_error *error);

/* For atoms whose arrays have been replaced. */
debye_status memory_atoms_check(const memory_atoms *atoms, debye_error *error);

/* Check first. The cell may be NULL. */
debye_status memory_atoms_check_move(const memory_atoms *atoms, const double *xyz,
                                     const double *cell, debye_error *error);
void memory_atoms_move(memory_atoms *atoms, const double *xyz, const double *cell);

/* Fills an empty structure. Call identify_finish afterwards. */
debye_status memory_atoms_read(const memory_atoms *atoms, identifier *identity, structure *frame,
                               debye_error *error);

#endif
