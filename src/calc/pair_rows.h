/* The pair sums of the components, added into one row for each column of the accumulator. The total
   and the weighted partials hold I less its self term. Faber-Ziman and Ashcroft-Langreth partials
   hold the same for f = 1, and are scaled afterwards. */
#ifndef DEBYE_CALC_PAIR_ROWS_H
#define DEBYE_CALC_PAIR_ROWS_H

#include "calc/curves.h"
#include "sum/real_product.h"

/* Past this ratio of <|f|^2> to |<f>|^2, S is only the rounding of the factors. */
#define MOST_CANCELLATION 1e12

typedef struct {
    const curve_context *context;
    const pair_pass *pass; /* NULL for shells */
    sample_curves *curves;
    size_t first, count; /* the nodes of the grid, or the shells */

    pool memory;
    double *row;      /* [column][count] */
    double *occupied; /* [species] */
} pair_rows;

static inline bool is_unweighted(const curve_request *request) {
    return request->partials != PARTIALS_NONE && request->partials != PARTIALS_WEIGHTED;
}

/* What a normalised I is divided by at a row, for each atom of a species. */
static inline double context_divisor(const curve_context *context, size_t species, size_t row) {
    const q_grid *grid = context->grid;
    return context->request->normalisation == NORMALISE_ATOM
               ? 1
               : grid->square[species * grid->count + grid->plain.first + row];
}

/* Makes the rows, zeroed, and counts each species. */
debye_status pair_rows_open(pair_rows *self, debye_error *error);

/* The row of the partial of two components, or NULL. */
double *pair_rows_partial(const pair_rows *self, size_t a, size_t b);

/* Makes nan the rows of G or g, in every column, at which the frame has nothing to say. */
void pair_rows_blank_far(const pair_rows *self, curve_kind which);

/* 1 / |<f>|^2, from the sums of o f and of o |f|^2 at q; nan where that has no meaning. */
double pair_rows_sharpening(const pair_rows *self, sum_complex sum, double squares, double q);

/* The same at a node of the grid, where it also gives the sum of o f. */
double pair_rows_sharpening_at(const pair_rows *self, size_t node, sum_complex *sum);

/* The same at each of some nodes. */
void pair_rows_sharpen(const pair_rows *self, node_span nodes, double *scales);

/* Of the rows' nodes, the one with the least q from `least` on, or SIZE_MAX. */
size_t pair_rows_edge(const pair_rows *self, double least);

/* What makes N (S_st - 1) of the unweighted partial of two species. */
double pair_rows_scale(const pair_rows *self, size_t s, size_t t, int convention);

#endif
