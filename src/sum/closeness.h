/* How close the points of two sets are, judged from a sample of their pairs on either device. */
#ifndef DEBYE_SUM_CLOSENESS_H
#define DEBYE_SUM_CLOSENESS_H

#include <float.h>

#include "sum/period.h"

enum { MOST_SAMPLED_PAIRS = 16384 };

typedef struct {
    double all;    /* the sum of |w w'| */
    double sizes;  /* the sum of |w w'| min(q_max, 1/r) */
    double slopes; /* the sum of slope_squared(q_max, r) */
} closeness;

/* The square of d sinc(q r) / dr is at most this. */
EVERYWHERE double slope_squared(double q, double r) {
    return 0.19 * q * q * r * r < 1.13 ? 0.19 * q * q : 1.13 / (r * r);
}

/* Of two sets with so many points, or of one set with itself. */
typedef struct {
    size_t left, right;
    bool is_same_set;
    double pairs;
    size_t samples;
} pair_sample;

EVERYWHERE pair_sample pair_sample_of(size_t left, size_t right, bool is_same_set) {
    const double pairs =
        (double)left * (is_same_set ? greater((double)left - 1, 0) / 2 : (double)right);
    const pair_sample sample = {left, right, is_same_set, pairs,
                                pairs > 0 ? (size_t)lesser(MOST_SAMPLED_PAIRS, pairs / 64 + 16)
                                          : 0};
    return sample;
}

/* The places of pair n's points in their sets. */
EVERYWHERE void sampled_pair(const pair_sample *sample, size_t n, size_t *i, size_t *j) {
    *i = scramble(2 * n) % sample->left;
    *j = sample->is_same_set ? (*i + 1 + scramble(2 * n + 1) % (sample->left - 1)) % sample->left
                             : scramble(2 * n + 1) % sample->right;
}

/* `cell` is NULL for a cluster. */
EVERYWHERE void closeness_add(closeness *sum, double offset[3], double weight,
                              const periodic_cell *cell, double cutoff, double q) {
    if (cell)
        period_wrap(cell, -0.5, offset);
    const double r = length_of(offset) + DBL_MIN;
    if (r >= cutoff)
        return;
    sum->all += fabs(weight);
    sum->sizes += fabs(weight) * lesser(q, 1 / r);
    sum->slopes += slope_squared(q, r);
}

#endif
