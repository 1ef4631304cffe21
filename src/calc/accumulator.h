/* The curves of a frame, or their sum over frames, as one flat array in which every number adds.

   Each curve is held times its weight: 1 for I and p, and N for S, G and g, so that the mean S is
   that of the mean I. Column 0 has the totals, and 1 + sum_pair_index(s, t) the partials of two
   species of the species table. One of more species only has more columns at its end. */
#ifndef DEBYE_CALC_ACCUMULATOR_H
#define DEBYE_CALC_ACCUMULATOR_H

#include "calc/species_table.h"
#include "calc/view.h"

/* The first numbers. The self term and the bound on the error of I follow them, and the columns. */
enum { COUNTER_FRAMES, COUNTER_OCCUPIED, COUNTER_FORWARD, COUNTER_SPREAD, COUNTERS };

/* A zeroed accumulator is empty. */
typedef struct {
    pool memory;
    size_t size, columns;
    double *value; /* [size] */
} curve_accumulator;

/* Makes room, zeroed, for the columns that so many species need. */
debye_status accumulator_widen(curve_accumulator *sum, const curve_request *request, size_t species,
                               debye_error *error);

/* Adds `weight` times a part, which may have fewer columns but not more. */
void accumulator_add(curve_accumulator *sum, const curve_accumulator *part, double weight);

void accumulator_release(curve_accumulator *sum);

/* These two are on the axis of the intensity. */
double *accumulator_self(const curve_accumulator *sum);
double *accumulator_error(const curve_accumulator *sum, const curve_request *request);

/* I, S - 1, G, or p or g. With CURVE_KINDS, one number: the N of the frames that had both species
   of the column. */
double *accumulator_curve(const curve_accumulator *sum, const curve_request *request, size_t column,
                          curve_kind which);

/* Guinier's law, for the mean of solutes. */
typedef struct {
    double forward; /* I(0) */
    double radius;  /* Rg, in angstrom; NAN where the contrast makes its square negative */
} guinier_law;

static inline guinier_law accumulator_guinier(const curve_accumulator *sum) {
    return (guinier_law){sum->value[COUNTER_FORWARD] / sum->value[COUNTER_FRAMES],
                         sqrt(sum->value[COUNTER_SPREAD] / sum->value[COUNTER_FORWARD])};
}

/* Some numbers of an accumulator. */
typedef struct {
    size_t first, count;
} accumulator_range;

/* Those that accumulator_table does not read. */
accumulator_range accumulator_unshown(const curve_request *request);

/* Makes the table of a curve, with a column for every pair of the species table, in memory of the
   pool. An empty accumulator gives nan. */
debye_status accumulator_table(const curve_accumulator *sum, const model_view *view,
                               const species_table *species, curve_kind which, pool *memory,
                               debye_table *table, debye_error *error);

#endif
