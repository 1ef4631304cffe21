/* The curves of each frame, for output.frames = "each". They wait in a temporary file. */
#ifndef DEBYE_OUTPUT_BLOCKS_H
#define DEBYE_OUTPUT_BLOCKS_H

#include "calc/calculator.h"
#include "io/spool.h"

/* Where the accumulator of a block lies in the spool, in doubles. */
typedef struct {
    frame_label label;
    size_t offset, size, columns;
} block_place;

/* A zeroed one is empty. */
typedef struct {
    accumulator_range left_out; /* of each accumulator; to be set before the first is added */
    spool spooled;
    pool memory;
    size_t count, capacity;
    block_place *places;
    pool table_memory;
    debye_table table; /* the one last read */
} block_store;

/* The curves are empty for a file that failed. */
debye_status blocks_add(block_store *blocks, frame_label label, const curve_accumulator *curves,
                        debye_error *error);

/* The bytes in the spool. */
size_t blocks_bytes(const block_store *blocks);

/* After spool_finish: makes a table in memory of the pool. Threads may call it at once. */
debye_status blocks_make_table(const block_store *blocks, size_t index, const calculator *calc,
                               curve_kind which, pool *memory, debye_table *table,
                               debye_error *error);

/* The same for blocks->table. */
debye_status blocks_read(block_store *blocks, size_t index, const calculator *calc,
                         curve_kind which, debye_error *error);

void blocks_release(block_store *blocks);

#endif
