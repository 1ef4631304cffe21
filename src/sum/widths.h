/* Widths that depend on the distance, and how far they are from smooth. */
#ifndef DEBYE_SUM_WIDTHS_H
#define DEBYE_SUM_WIDTHS_H

#include "sum/portable.h"
#include "sum/sum.h"

/* What U_a + U_b is multiplied by at a distance. */
EVERYWHERE double widths_share(const sum_widths *widths, double r) {
    const double broadened = 1 + widths->qbroad * widths->qbroad * r * r;
    if (widths->delta1 == 0 && widths->delta2 == 0)
        return broadened;
    return r > 0 ? greater(broadened - (widths->delta1 + widths->delta2 / r) / r, 0) : 0;
}

/* Both take NULL, for a job with no widths. */
EVERYWHERE double widths_strain(const sum_widths *widths) {
    return widths ? widths->strain : 0;
}

/* The variance of a distance, where U_a + U_b is `variance`. */
EVERYWHERE double widths_variance(const sum_widths *widths, double variance, double r) {
    if (!widths)
        return variance;
    return variance * widths_share(widths, r) + widths->strain * widths->strain * r * r;
}

/* The derivative of that by r, over r. */
EVERYWHERE double widths_variance_slope(const sum_widths *widths, double variance, double r) {
    const double strained = 2 * widths->strain * widths->strain;
    if (r == 0 || widths_share(widths, r) == 0)
        return strained;
    return strained + variance * (2 * widths->qbroad * widths->qbroad +
                                  (widths->delta1 + 2 * widths->delta2 / r) / r / r / r);
}

/* The distance up to which the share is 0. There it has a kink. */
double widths_onset(const sum_widths *widths);

/* What the widths of any of the components add to the frequencies in a term, from r on. */
double widths_bandwidth(const sum_widths *widths, int components, double q, double r);

/* A stretch of distances, across which a term is interpolated at Chebyshev nodes. */
typedef struct {
    double least, width;
    int nodes;
} interpolation;

/* A bound on the error of that, for a term of size 1 and a stretch that is past the onset or holds
   it. `variance` is U_a + U_b. */
double widths_interpolation_error(const sum_widths *widths, double onset, double variance, double q,
                                  const interpolation *across);

#endif
