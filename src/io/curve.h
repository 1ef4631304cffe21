/* Measured curves: columns of numbers, with any header and footer. */
#ifndef DEBYE_IO_CURVE_H
#define DEBYE_IO_CURVE_H

#include "io/lines.h"

typedef struct {
    const char *name; /* for messages */
    size_t rows, columns;
    const double *x, *y, *sigma;      /* [rows], or NULL for a column that is not there */
    const size_t *line;               /* [rows] */
    bool says_per_nm, says_two_theta; /* somewhere in the header */
} curve;

/* Reads the rows that have at least `least_columns`, into memory of the pool, and says what they
   are. */
debye_status curve_read(const char *path, size_t least_columns, pool *memory,
                        const listener *caller, curve *measured, debye_error *error);

/* The same with x, y and sigma from these columns, numbered from 1. The last may be 0, for none. */
debye_status curve_read_columns(const char *path, const size_t columns[3], size_t least_columns,
                                pool *memory, const listener *caller, curve *measured,
                                debye_error *error);

/* Whether the header or the shape suggests small-angle data against q in 1/nm. */
bool curve_seems_per_nm(const curve *measured);

#endif
