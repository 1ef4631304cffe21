/* What is kept of one pass over frames that are alike: the mean of their pair sums, which serve new
   scattering factors, or of their distances, which serve new q and widths too. */
#ifndef DEBYE_CALC_PAIR_STORE_H
#define DEBYE_CALC_PAIR_STORE_H

#include "calc/passes.h"

/* The sums that were read from a spectrum at some axis. */
typedef struct {
    pool memory;
    size_t q_count;
    double *q, *pairs;
} spectrum_reading;

/* A zeroed one is empty. */
typedef struct {
    pool memory;
    double *pairs;         /* or NULL */
    double error_estimate; /* of those */
    double *errors;        /* of each of those, if they are one frame's and the engine kept them */
    const sum_distances *distances; /* or NULL */
    const sum_spectrum *spectrum;   /* of those, for curves that need no estimate; or NULL */
    /* The latest first. Of a fit's derivatives, only that by a length needs another axis. */
    spectrum_reading recent[2];
    sum_mixture mixture;
} pair_store;

/* Adds the result of one of `count` frames. That of a single frame is partly borrowed. */
debye_status pair_store_add(pair_store *store, const pair_pass *pass, bool keeps_sums, size_t count,
                            debye_error *error);

/* After the last frame: makes the distances quicker to use for many curves like this pass's. */
debye_status pair_store_tabulate(pair_store *store, const pair_pass *pass,
                                 const sum_options *options, debye_error *error);

/* Makes a whole pass, for the model as it is now. With `exact`, its error estimate holds for that
   model or is infinite. Release the pass after a failure too. */
debye_status pair_store_recall(pair_store *store, const curve_context *context, pass_kind kind,
                               bool exact, const sum_options *options, pair_pass *pass,
                               debye_error *error);

void pair_store_release(pair_store *store);

#endif
