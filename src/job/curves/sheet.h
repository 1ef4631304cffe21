/* The curves of a frame, or their sum over frames, as one flat array in which every number adds.

   Each curve is held times its weight: 1 for I and p, and N for S, G and g, so that the mean S is
   that of the mean I. Column 0 has the totals, and 1 + sum_pair_index(s, t) the partials of two
   species of the roster. A sheet of more species only has more columns at its end. */
#ifndef DEBYE_JOB_CURVES_SHEET_H
#define DEBYE_JOB_CURVES_SHEET_H

#include "job/curves/request.h"
#include "job/curves/roster.h"

/* The first numbers. The self term and the bound on the error of I follow them, and the columns. */
enum { SHEET_FRAMES, SHEET_OCCUPIED, SHEET_FORWARD, SHEET_SPREAD, SHEET_COUNTERS };

/* A zeroed sheet is empty. */
typedef struct {
    pool memory;
    size_t size, columns;
    double *value; /* [size] */
} curve_sheet;

/* Makes room, zeroed, for the columns that so many species need. */
debye_status sheet_widen(curve_sheet *sheet, const curve_request *request, size_t species,
                         debye_error *error);

/* Adds `weight` times a part, which may have fewer columns but not more. */
void sheet_add(curve_sheet *sheet, const curve_sheet *part, double weight);

void sheet_release(curve_sheet *sheet);

/* These two are on the axis of the intensity. */
double *sheet_self(const curve_sheet *sheet);
double *sheet_error(const curve_sheet *sheet, const curve_request *request);

/* I, S - 1, G, or p or g. With CURVE_KINDS, one number: the N of the frames that had both species
   of the column. */
double *sheet_curve(const curve_sheet *sheet, const curve_request *request, size_t column,
                    curve_kind which);

/* Makes the table of a curve, with a column for every pair of the roster, in memory of the pool.
   An empty sheet gives nan. */
debye_status sheet_table(const curve_sheet *sheet, const curve_request *request, bool two_theta,
                         const species_roster *roster, curve_kind which, pool *memory,
                         debye_table *table, debye_error *error);

#endif
