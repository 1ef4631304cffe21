/* The pass over the pairs for a gradient. It runs on the CPU, with the engines' tiles, units and
   exact tally. */
#ifndef DEBYE_SUM_GRADIENT_PAIRS_H
#define DEBYE_SUM_GRADIENT_PAIRS_H

#include <string.h>

#include "sum/gradient.h"
#include "sum/gradient/pair_function.h"
#include "sum/hardware.h"

typedef struct {
    const sum_job *job; /* with just the q whose slope is not 0 */
    const double *slope;
    const sum_options *options;
    hardware machine;
    task work; /* of all the points, those of no weight too, as if each had a weight of 1 */
    bool wants[TERM_KINDS];
} gradient_task;

static inline bool gradient_is_reference(const sum_options *options) {
    return options->method && strcmp(options->method, "reference") == 0;
}

/* gradient.c: as sum_gradients, for one. */
debye_status gradient_on_cpu(const gradient_item *item, const sum_options *options,
                             debye_error *error);

/* Writes the derivatives of the sum over pairs to found[kind], of the kinds that are wanted, and
   their errors as norms. The fastest wave turns by `phase` radians across a cell of a table. */
debye_status gradient_of_pairs(const gradient_task *asked, double phase, double *const *found,
                               double *errors, debye_error *error);

#endif
