/* What a job is given from memory, in place of files. */
#ifndef DEBYE_JOB_GIVEN_H
#define DEBYE_JOB_GIVEN_H

#include "io/curve.h"
#include "model/structure.h"

typedef struct {
    structure atoms;
    const char **labels; /* [count] as they came, if any is like "C1"; or NULL */
    pool label_memory;
    curve data; /* has no rows unless it is given */
    pool data_memory;
} given_input;

/* Keeps the atoms that have one of these labels apart from their element, as a reader would. The
   labels must last for the run. */
debye_status given_set_apart(given_input *given, const char *const *labels, size_t count,
                             debye_error *error);

void given_release(given_input *given);

#endif
