/* A nameless temporary file, for what must be read twice or would not fit in memory. */
#ifndef DEBYE_IO_SPOOL_H
#define DEBYE_IO_SPOOL_H

#include "debye.h"

/* A zeroed spool is empty, and makes its file in TMPDIR when first written to. */
typedef struct {
    char *buffer;
    FILE *stream;
    char path[32]; /* by which it can be opened, after spool_finish */
} spool;

debye_status spool_write(spool *file, const void *bytes, size_t size, debye_error *error);

/* Ends the writing. */
debye_status spool_finish(spool *file, debye_error *error);

debye_status spool_read(const spool *file, size_t offset, void *bytes, size_t size,
                        debye_error *error);

void spool_close(spool *file);

#endif
