/* The derivatives of a weighted sum of I(q) by each point. With a slope g(q) for each q of a job,

       L = sum over q of g(q) * sum over all a and b of Re(f_a f_b*) D_ab(q)

   is a sum over pairs of one function of the distance for each two groups. Its gradient is an
   N-body force from a table of that function. */
#ifndef DEBYE_SUM_GRADIENT_H
#define DEBYE_SUM_GRADIENT_H

#include "sum/sum.h"

/* The error of each array, as a norm, is within this many tolerances of its norm. Where the terms
   cancel to less than that allows, it is the rounding of the terms. */
#define GRADIENT_TOLERANCES 10.0

/* Each is NULL unless it is wanted. */
typedef struct {
    double *position; /* [count][3] */
    double *weight;   /* [count] */
    double *variance; /* [count]: by what is added to the point's U */
} sum_derivatives;

/* The job has one channel, its factors, and no lattice or shells. */
typedef struct {
    const sum_job *job;
    const double *slope; /* [q] */
    sum_derivatives total;
} gradient_item;

/* Adds the derivatives of each L to its totals, whose norms then set the error allowed. All want
   the same derivatives. A GPU takes them in one launch, and leaves to the CPU those that have
   excluded pairs, negative weights or too many groups or distances. The method "reference" sums
   over q for each pair, and any other name is ignored. */
debye_status sum_gradients(const gradient_item *items, size_t count, const sum_options *options,
                           debye_error *error);

/* Whether the options give such jobs to a GPU. If not, nothing is gained by giving several. */
bool sum_gradient_suits_gpu(const sum_job *job, const sum_options *options);

/* As sum_series_at for one row, and quicker where x is evenly spaced and y is not. */
debye_status sum_series_between(const sum_series *series, const double *y, size_t y_count,
                                const sum_options *options, double *sums, debye_error *error);

#endif
