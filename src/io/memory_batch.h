/* The structures that a caller has given from memory. They are read as the frames of one file. */
#ifndef DEBYE_IO_MEMORY_BATCH_H
#define DEBYE_IO_MEMORY_BATCH_H

#include "io/memory.h"

typedef enum {
    BATCH_SINGLE,    /* one structure, given by itself */
    BATCH_OF_FRAMES, /* of one trajectory, whose first frame is checked for all */
    BATCH_OF_MEMBERS /* each is checked by itself, and has its own curves by default */
} batch_kind;

/* Zeroed, it holds none. */
typedef struct {
    batch_kind kind;
    size_t count;
    memory_atoms *members; /* those of a stack share all but their positions and cells */
    pool memory;
} memory_batch;

/* Replaces the structures with a copy of these, or of none. After a failure there are none. */
debye_status memory_batch_set(memory_batch *batch, const debye_batch *from, debye_error *error);

/* Takes the atoms of all members, one member after another, and any cell of each. A failure changes
   nothing. */
debye_status memory_batch_move(memory_batch *batch, size_t count, const double *xyz,
                               const double *cells, debye_error *error);

/* How many all the members have. */
size_t memory_batch_atoms(const memory_batch *batch);

/* For whole copies of a batch's atoms. An array that is NULL leaves the members' own. */
typedef struct {
    size_t count;
    double *xyz, *occupancy, *biso;
} member_arrays;

/* Makes those copies the members of another batch. It borrows the first batch and the arrays, lives
   in `memory`, and is not to be released. */
debye_status memory_batch_repeat(const memory_batch *batch, const member_arrays *given,
                                 pool *memory, memory_batch *made, debye_error *error);

void memory_batch_release(memory_batch *batch);

static inline bool memory_has_members(const memory_batch *batch) {
    return batch && batch->count > 0 && batch->kind == BATCH_OF_MEMBERS;
}

#endif
