/* Least squares over blocks of residuals, with bounds and a linear part. It knows no physics.

   The curve that is fitted to a block is a sum of terms, each a factor times a curve of the model,
   plus a polynomial background. Free factors (which are not negative) and backgrounds are solved
   exactly for each set of curves, so only the model's own parameters are searched for. Calls with
   different solutions may be made from several threads. */
#ifndef DEBYE_FIT_SOLVER_H
#define DEBYE_FIT_SOLVER_H

#include <math.h>
#include <stdint.h>

#include "base/pool.h"
#include "debye.h"

/* A model's status for values that have no curve, such as a negative width. A fit steps back from
   those. Any other failure, such as a lack of memory, ends it. */
#define FIT_NO_CURVE ((debye_status)4)

/* One set of measured points. */
typedef struct {
    size_t count;
    const double *x, *y;
    const double *error;     /* the weight is 1 / error^2 */
    bool errors_are_true;    /* or else only their ratios are, and the residuals give their size */
    double oversampling;     /* how many points make one independent point, where that is above 1 */
    size_t background_terms; /* powers of x, from 0 */
    double
        weight; /* that `error` has been divided by the root of, or 0; its chi2 is given without */
} fit_block;

typedef struct {
    size_t block;
    bool is_free;
    double factor; /* where it is not */
} fit_term;

typedef enum {
    FIT_SMOOTH,
    FIT_SQUARED, /* the model depends on its square, and so has no derivative at 0 */
    FIT_ROUGH,   /* smooth only over large steps, and new values may refine the whole model */
    FIT_DISCRETE /* rough, and exact only at the middle of a step */
} fit_parameter_kind;

typedef struct {
    double min, max;
    double typical; /* the size of a value, where it is itself smaller */
    /* These two are for a model with local minima. */
    double scan_step; /* the width of a minimum, or 0 */
    /* Of a polynomial that follows the model from bound to bound, or 0. The first three count. */
    int degree;
    fit_parameter_kind kind;
    /* The bound only ends the search, so a fit that stops on it has found no minimum. */
    bool min_is_arbitrary, max_is_arbitrary;
    bool waits; /* it stays where it is while another rough parameter has far to go */
    /* These are for a discrete parameter. */
    bool is_inner;  /* it is first searched on each step of the other discrete ones */
    bool slides;    /* the model changes within a step too, and is exact all along it */
    bool is_jagged; /* the cost is a sawtooth along it, so a nested search must skip few steps */
} fit_parameter;

typedef struct {
    size_t block_count, term_count, count;
    const fit_block *blocks;
    const fit_term *terms;
    fit_parameter *parameters; /* [count] */
    int max_iterations;

    /* Writes curves[term][point of its block]. It may give FIT_NO_CURVE. */
    debye_status (*model)(void *context, const double *values, double *const *curves,
                          debye_error *error);
    /* Writes the ends, both finite and above 0, of the step of a discrete parameter. */
    debye_status (*step_of)(void *context, size_t parameter, double value, double ends[2],
                            debye_error *error);
    /* May be NULL. It is told how far a scan or a descent has come, from 0 to 1, and after each
       step of a descent the values too. */
    debye_status (*watch)(void *context, double fraction, const double *values, debye_error *error);
    void *context;
} fit_problem;

typedef struct {
    double value;
    double sigma; /* NAN when the data do not determine it */
    bool at_bound;
} fit_estimate;

typedef struct {
    double chi2, rw;
    double chi2_factor;       /* that its errors have been multiplied by for the uncertainties */
    fit_estimate *background; /* [background_terms]: the factors of the powers of x */
    double *fitted;           /* [count] */
} fit_block_result;

typedef struct {
    fit_estimate *parameters, *factors; /* [count] and [term_count] */
    fit_block_result *blocks;
    double chi2, rw; /* over all blocks */
    int iterations;
    bool converged;
    bool ran_out;      /* of iterations, in some descent */
    bool met_no_curve; /* at some values that were tried */
    bool met_limit;    /* it ended on an arbitrary bound, or with every factor 0 */

    /* [count]: the uncertainty that other steps of a discrete parameter show, by fitting almost as
       well. fit_estimate_errors keeps it from the search. */
    double *sigma_of_rivals;

    /* For fit_correlation. */
    pool *memory;
    size_t columns, *column_of; /* of each parameter and then each factor, or SIZE_MAX */
    double *correlation;        /* [columns][columns] */
} fit_solution;

/* Makes a zeroed solution for the problem, in the pool. */
debye_status fit_solution_make(const fit_problem *problem, pool *memory, fit_solution *solution,
                               debye_error *error);

/* Starts from the values in `solution`, and adds to its iterations. There must be more points than
   things to find. With `searches`, the start may be in a local minimum. */
debye_status fit_solve(const fit_problem *problem, bool searches, fit_solution *solution,
                       debye_error *error);

/* Finds the uncertainties at the values in `solution`, which may be of other parameters than those
   that were searched in. */
debye_status fit_estimate_errors(const fit_problem *problem, fit_solution *solution,
                                 debye_error *error);

/* Solves the linear part again at those values, for a model that has been made more exact. The
   uncertainties stand. */
debye_status fit_solve_linear(const fit_problem *problem, fit_solution *solution,
                              debye_error *error);

/* subsets.c: where fit_solve has used over `most` of the first `count` terms, chooses and solves
   again. The others get a factor of 0. `terms` are the problem's, and those are all of block 0. */
debye_status fit_choose_terms(const fit_problem *problem, fit_term *terms, size_t count,
                              size_t most, fit_solution *solution, debye_error *error);

/* A smooth distribution that a model is linear in: shares in a row, none negative, that add to 1.
 */
typedef struct {
    size_t count;
    /* [count][the points of all blocks]: what the fitted curve would gain if that share were all.
     */
    const double *change;
    size_t scale_term; /* the free term whose curve the shares make up, or SIZE_MAX */

    /* The results, in the caller's memory. Their sum is what that term's factor should be
       multiplied by, and is 1 if there is none. */
    double *share;      /* [count] */
    double *covariance; /* [count][count], with the shares that are 0 held there */
    double *sigma_at_0; /* [count]: of such a share, with none held; 0 for the others */
} fit_shares;

/* shares.c: fit_solve holds the shares while it finds the rest. This is then one Gauss-Newton step
   for the shares, with all the rest free to follow them, so the two in turn reach the joint
   minimum. With `widens`, the uncertainties of its parameters, other factors and backgrounds gain
   what the shares leave open. */
debye_status fit_find_shares(const fit_problem *problem, fit_solution *solution, bool widens,
                             fit_shares *shares, debye_error *error);

/* Of two estimates, numbered through the parameters and then the factors. It is 0 with one that is
   held or undetermined. */
static inline double fit_correlation(const fit_solution *solution, size_t first, size_t second) {
    const size_t row = solution->column_of[first], column = solution->column_of[second];
    return row == SIZE_MAX || column == SIZE_MAX
               ? 0
               : solution->correlation[row * solution->columns + column];
}

/* What one estimate adds to the uncertainty of a number that depends on it. */
typedef struct {
    double change;   /* the derivative times the estimate's sigma */
    size_t estimate; /* as in fit_correlation, or SIZE_MAX for one that is correlated with none */
} fit_contribution;

/* An undetermined estimate does not spoil a number that does not depend on it. */
static inline fit_contribution fit_contribution_of(double derivative, double sigma,
                                                   size_t estimate) {
    return (fit_contribution){derivative == 0 ? 0 : derivative * sigma, estimate};
}

/* propagation.c: the uncertainty of a number with `count` contributions, to first order. It is NAN
   if any of them is. */
double fit_propagate(const fit_solution *solution, size_t count,
                     fit_contribution (*contribution)(const void *context, size_t index),
                     const void *context);

/* A chi2 above 1 says that the errors are too small, or that the model is off by as much. Errors
   that are not true take their size from the residuals in any case. */
static inline double fit_chi2_factor(const fit_block *block, double chi2) {
    return block->errors_are_true ? sqrt(fmax(chi2, 1)) : 1;
}

static inline double fit_oversampling_factor(const fit_block *block) {
    return sqrt(fmax(block->oversampling, 1));
}

#endif
