/* The terms that one pair adds to a gradient, and how they are tabulated, on any device. */
#ifndef DEBYE_SUM_GRADIENT_TERMS_H
#define DEBYE_SUM_GRADIENT_TERMS_H

#include "sum/widths.h"
#include "sum/window.h"

/* Of the Gaussian that is divided out of the samples of a series, in steps squared. With four steps
   or more in the shortest period, aliases are below 1e-14. */
#define SERIES_VARIANCE 3.3
/* A Gaussian has fallen to 1e-16 this many deviations out. */
#define SERIES_REACH 8.6

typedef struct {
    double value;
    double by_r; /* the derivative by r, over r */
    double by_variance;
} series_point;

/* What a point's derivatives are sums of: the function's derivative by r, over r; the function; and
   its derivative by U_i + U_j. */
typedef enum { BY_POSITION, BY_WEIGHT, BY_VARIANCE, TERM_KINDS } term_kind;

typedef struct {
    double of[TERM_KINDS];
} pair_terms;

/* For each point, the sums over its pairs of the other point's weight times: the three parts of the
   force, the term, and its derivative by the variance. */
enum { SUM_X, SUM_WEIGHT = 3, SUM_VARIANCE, POINT_SUMS };

EVERYWHERE term_kind kind_of_sum(int sum) {
    return sum < SUM_WEIGHT ? BY_POSITION : sum == SUM_WEIGHT ? BY_WEIGHT : BY_VARIANCE;
}

/* `widths` may be NULL. `cutoff` is that of the positive window, or 0. `sum` is U_i + U_j. */
EVERYWHERE pair_terms terms_by_chain_rule(const sum_widths *widths, double cutoff, double r,
                                          double sum, series_point at) {
    pair_terms terms = {{at.by_r, at.value, at.by_variance}};
    if (widths) {
        terms.of[BY_POSITION] += at.by_variance * widths_variance_slope(widths, sum, r);
        terms.of[BY_VARIANCE] *= widths_share(widths, r);
    }
    if (cutoff > 0) {
        const double window = window_at(SUM_WINDOW_POSITIVE, r / cutoff);
        for (int kind = 0; kind < TERM_KINDS; kind++)
            terms.of[kind] *= window;
        terms.of[BY_POSITION] += at.value * window_slope(r / cutoff) / (cutoff * cutoff);
    }
    return terms;
}

/* From `nearest` on, the terms are as smooth as a wave of this frequency. */
typedef struct {
    double nearest, frequency;
} smooth_range;

/* `frequency` is the highest that the terms have without their widths. */
smooth_range terms_smooth_range(const sum_widths *widths, int components, double q_max,
                                double frequency);

/* The most that a cell of a table has. */
enum { CELL_COEFFICIENTS = 8 };

/* A cell is a polynomial in t, from -1/2 to 1/2. It is interpolated one degree higher than is kept,
   and what is dropped is its error. The matrix takes the values at the nodes to the coefficients of
   the powers, and last to that of the Chebyshev polynomial which is dropped. */
typedef struct {
    int coefficients; /* there is one more node */
    double node[CELL_COEFFICIENTS + 1], matrix[CELL_COEFFICIENTS + 1][CELL_COEFFICIENTS + 1];
} cell_rule;

cell_rule cell_rule_make(int coefficients);

#endif
