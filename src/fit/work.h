/* What the files that carry out solver.h share. A curve here has the points of all blocks, one
   block after another, each divided by its error. A position has the parameters, or their squares
   where the model depends on those. */
#ifndef DEBYE_FIT_WORK_H
#define DEBYE_FIT_WORK_H

#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "fit/solver.h"

/* A change in a curve below this share of it may be rounding. */
#define CURVE_ROUNDING 1e-12

/* The free terms whose factors are above 0, and the QR factors of their bare curves. */
typedef struct {
    size_t count, capacity;
    size_t *term;
    double *q;     /* [capacity][points], orthonormal */
    double *r;     /* [capacity][capacity], upper triangular */
    double *along; /* [capacity], scratch */
} active_set;

/* A step of a discrete parameter that was tried, and the cost that the others descended to. */
typedef struct {
    size_t index;
    double value, cost;
} tried_step;

typedef struct {
    const fit_problem *problem;
    pool memory;
    size_t points;
    size_t *first; /* [block]: its first point */

    /* The backgrounds: orthonormal curves, and each as powers of x. A bare curve has no part along
       them. */
    size_t basis_count;
    double *basis, *powers; /* [basis_count][points] and [basis_count][basis_count] */
    double *inverse_error, *data, *bare_data;
    double data_square;

    double *min, *max, *typical; /* positions */
    bool *is_held;
    double cost_to_beat; /* a descent ends once it clearly cannot get below this */
    size_t tried_count, tried_capacity;
    tried_step *tried;
    int iterations;
    bool met_no_curve, ran_out;

    /* Of the position last visited. */
    double *at;
    bool has_curves;
    double *curves, *bare_curves; /* [term][points] */
    double *factor;               /* [term] */
    active_set active;
    double *residual;
    double cost;

    double *jacobian_at;
    bool has_jacobian;
    double *jacobian; /* [parameter][points]: of the sum of the terms, with their factors held */
    double *pull;     /* [parameter][term]: the derivative of a term's curve, times the residuals */

    /* Scratch. */
    double *values, *beside; /* [parameter] */
    double *spare;           /* [2][term][points] */
    double *term_size;       /* [term] */
    double **rows;           /* [term] */
} fit_work;

static inline double dot_product(const double *a, const double *b, size_t count) {
    /* Eight sums, so that no addition waits for the one before. */
    double sum[8] = {0};
    size_t k = 0;
    for (; k + 8 <= count; k += 8)
#pragma omp simd
        for (size_t lane = 0; lane < 8; lane++)
            sum[lane] += a[k + lane] * b[k + lane];
    for (; k < count; k++)
        sum[0] += a[k] * b[k];
    return (sum[0] + sum[1]) + (sum[2] + sum[3]) + (sum[4] + sum[5]) + (sum[6] + sum[7]);
}

static inline double work_dot(const fit_work *work, const double *a, const double *b) {
    return dot_product(a, b, work->points);
}

static inline void work_add(const fit_work *work, double size, const double *part, double *sum) {
    for (size_t k = 0; k < work->points; k++)
        sum[k] += size * part[k];
}

static inline void work_copy(const fit_work *work, double *position, const double *from) {
    memcpy(position, from, work->problem->count * sizeof *position);
}

static inline double work_size(const fit_work *work, const double *at, size_t j) {
    return fmax(fabs(at[j]), work->typical[j]);
}

static inline double work_value(const fit_work *work, const double *at, size_t j) {
    return work->problem->parameters[j].kind == FIT_SQUARED ? sqrt(at[j]) : at[j];
}

static inline bool work_is_rough(const fit_work *work, size_t j) {
    return work->problem->parameters[j].kind >= FIT_ROUGH;
}

/* work.c: release work->memory when done, also after a failure. */
debye_status work_open(fit_work *work, const fit_problem *problem, debye_error *error);

/* Room for a position, or NULL. */
double *work_new_position(fit_work *work);

/* Writes the position of a solution. */
void work_take_position(const fit_work *work, const fit_solution *solution, double *at);

/* The points less all that is free. */
double work_freedom(const fit_work *work);

/* Whether a rough parameter is not held. */
bool work_moves_rough(const fit_work *work);

/* Whether the differences that give a discrete parameter's derivative fit within that step. */
bool work_step_is_wide(const fit_work *work, const double *at, size_t j, const double ends[2]);

/* Finds the curves, the factors, the residuals and the cost. */
debye_status work_visit(fit_work *work, const double *at, debye_error *error);

/* The same, where a position with no curve has an infinite cost. */
debye_status work_try(fit_work *work, const double *at, double *cost, debye_error *error);

/* Visits a position, and finds the derivatives there. One that is lost in rounding is made 0. */
debye_status work_find_jacobian(fit_work *work, const double *at, debye_error *error);

/* linear.c: makes the basis of the backgrounds. */
debye_status linear_open(fit_work *work, debye_error *error);

/* linear.c: takes the backgrounds out of a curve. `parts`, unless NULL, gets the size of each. */
void linear_make_bare(const fit_work *work, double *curve, double *parts);

/* linear.c: finds the factors, the residuals and the cost for work->curves. */
void linear_solve(fit_work *work);

/* linear.c: the derivative of the residuals by a parameter, as the linear part follows it. */
void linear_project(const fit_work *work, size_t parameter, double *column);

/* normal.c: the inverse of the products of some columns with each other, less what they cannot tell
   apart. */
typedef struct {
    size_t size;
    double *of;    /* [size][size] */
    bool *is_lost; /* [size]: the other columns can stand in for this one */
    double *room;
} normal_inverse;

debye_status normal_open(size_t size, pool *memory, normal_inverse *inverse, debye_error *error);
void normal_invert(const fit_work *work, const double *const *column, normal_inverse *inverse);

/* descent.c: moves to the nearest minimum within the bounds, and leaves the work there. */
debye_status descend(fit_work *work, double *at, bool *converged, debye_error *error);

/* search.c: moves to the best of the values near the start that have a scan_step between them. */
debye_status search_by_scan(fit_work *work, double *at, debye_error *error);

/* search.c: moves the parameters that have a degree to the lowest minimum within their bounds. */
debye_status search_by_polynomial(fit_work *work, double *at, debye_error *error);

/* discrete.c: descends. Each discrete parameter ends at the middle of its best step, unless it
 * slides. */
debye_status search_discrete(fit_work *work, bool is_far, double *at, bool *converged,
                             debye_error *error);

/* estimates.c: fills in the values, chi2 and rw, and the fitted curves, of the position last
   visited. */
debye_status estimates_take_values(fit_work *work, fit_solution *solution, debye_error *error);

/* estimates.c: the same at a position, and the uncertainties. */
debye_status estimates_make(fit_work *work, const double *at, fit_solution *solution,
                            debye_error *error);

#endif
