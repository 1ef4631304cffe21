/* The one writer of tables. As text, the names of the columns come first, then rows of 12
   significant digits. A file whose name ends in .npy gets one NumPy array of doubles, and no
   header. */
#ifndef DEBYE_IO_TABLE_H
#define DEBYE_IO_TABLE_H

#include "base/listener.h"
#include "io/output.h"

/* One or more tables of one shape, which follow each other in a file. */
typedef struct {
    size_t count;
    /* Makes a table in memory of the pool, and adds the start of its header. Several threads call
       it at once. */
    debye_status (*make)(const void *context, size_t index, pool *memory, text_buffer *header,
                         debye_table *table, debye_error *error);
    const void *context;
} table_blocks;

bool table_is_numpy(const output_file *file);

/* Each writes what `buffer` holds, which is the start of the header, and then the rest of the file.
   They empty the buffer. */
debye_status table_write(output_file *file, text_buffer *buffer, const debye_table *table,
                         int threads, const listener *caller, debye_error *error);
debye_status table_write_blocks(output_file *file, text_buffer *buffer, const table_blocks *blocks,
                                int threads, const listener *caller, debye_error *error);

#endif
