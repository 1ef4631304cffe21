/* The errors of the histogram engine: the moments left out, the noise of dither, the aliases of the
   fine bins, and the rounding of moments to integers. docs/methods.md gives the reasoning. */
#ifndef DEBYE_SUM_HISTOGRAM_ERRORS_H
#define DEBYE_SUM_HISTOGRAM_ERRORS_H

#include "sum/histogram/tune.h"

/* Of a dithered distance, in steps squared: 1/6, and a little for rounding the column's points. */
#define DITHER_VARIANCE (1.05 / 6)
/* Dither is linear interpolation in the mean, whose error t (1 - t) / 2 varies by 0.0373 about its
   mean; the 2 is for one distance's pairs being shared between two fine bins. */
#define ALIAS_VARIANCE (2 * 0.0373 * 0.0373)

/* Of the moments left out, for each unit of the terms' sizes. */
double truncation_error(const binning *bins, double q);

/* What rounding the row's points to float adds to the variance of a distance. It is small, but is
   shared by a point's pairs with a whole strip, and at small q those are in step. */
double row_variance(double radius, double tiles);

/* What moments that are integers add to the variance of a sum. */
double integer_variance(const task *work, const tiler *tiles, const histogram_tuning *tuning, int a,
                        int b, double q);

/* Fills in the errors, from the tiles and the noise fields of the tally. */
void histogram_errors(const session *pass, const tiler *tiles, const histogram_tuning *tuning,
                      const binning *bins, sum_distances *distances);

#endif
