/* What one pair of points adds to the weighted sum, as a function of their distance: a series of
   sincs under the job's window and widths. A table of polynomials stands for it where that pays. */
#ifndef DEBYE_SUM_GRADIENT_PAIR_FUNCTION_H
#define DEBYE_SUM_GRADIENT_PAIR_FUNCTION_H

#include "sum/gradient/series.h"
#include "sum/task.h"
#include "sum/tiles/tiles.h"

/* Cell n is a polynomial in r / width - n, from -1/2 to 1/2. Cell 0 is all zeros. */
typedef struct {
    double width;
    size_t first, end;               /* the cells that stand for the function; may be none */
    const double *cells[TERM_KINDS]; /* [end][CELL_COEFFICIENTS], of the kinds that are wanted */
    double error[TERM_KINDS]; /* of a term at r, or of a force, is within this / max(1, q_max r) */
} term_table;

typedef struct {
    sinc_series series;
    const sum_widths *widths; /* or NULL */
    double window_cutoff;     /* of the positive window, or 0 */
    double variance;          /* U_a + U_b of the two sets */
    bool wants[TERM_KINDS];
    term_table table;
} pair_function;

typedef struct {
    size_t count;
    double r[TILE_POINTS];
    double own[TILE_POINTS]; /* the sum of the two points' own variances */
    double term[TERM_KINDS][TILE_POINTS];
} pair_list;

/* Finds the terms of the pairs from the samples where they serve, and never from the table. */
void pair_function_at(const pair_function *function, pair_list *pairs);

/* Finds those of pair n by a sum over q. */
void pair_sum_terms(const pair_function *function, size_t n, pair_list *pairs);

/* Chooses the cells for that many pairs with no variances of their own. The fastest wave turns by
   `phase` radians across one. */
term_table table_lay_out(const task *work, double pairs, double phase);

/* Fills the table that the function has been given. */
debye_status table_fill(pair_function *function, double q_max, int threads, pool *memory,
                        debye_error *error);

/* For each point of a tile. */
typedef struct {
    double of[POINT_SUMS][TILE_POINTS];
} tile_sums;

#endif
