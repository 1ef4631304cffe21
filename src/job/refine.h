/* One fit: the loop over parameters. */
#ifndef DEBYE_JOB_REFINE_H
#define DEBYE_JOB_REFINE_H

#include "calc/progress.h"
#include "job/search_space.h"

/* Counts and fits. The final curves are within the tolerance. */
debye_status candidate_refine(fit_candidate *candidate, sum_options options, progress_span progress,
                              int max_iterations, debye_error *error);

/* ---- For problem.c, positions.c, free_sizes.c, estimates.c and resume.c ---- */

/* What a term of the solver is. */
typedef struct {
    size_t row;               /* of the joint model that is its factor, or NO_PARAMETER */
    const added_curve *added; /* or NULL */
    fit_member *member;       /* of a free weight, or NULL */
} term_source;

/* The blocks are the data sets, and then any restraints. Any free weights are the first terms. */
typedef struct {
    fit_candidate *candidate;
    search_space space;
    fit_problem problem;
    fit_block *blocks;
    double **errors; /* [data set], as its block has them */
    fit_term *terms;
    term_source *sources;
    double *searched; /* [problem.count], scratch */
    bool is_exact;
    progress_span whole, *stage; /* of the fit, and of what it is doing now */
    bool saves_steps;
    size_t steps; /* of all its descents */
} refinement;

/* problem.c */
debye_status problem_pose(refinement *self, debye_error *error);

/* problem.c: sets the values from the solution's. */
debye_status problem_take_solution(refinement *self, debye_error *error);

/* problem.c: gives the blocks their errors, which follow the factors of the blanks and, between
   data sets that have no true errors, the residuals. Says whether any has changed much. */
bool problem_weigh(refinement *self, bool is_solved);

/* problem.c: the term that holds a data set's curve, and what the last solution multiplies it by.
 */
size_t problem_scale_term(const refinement *self, size_t dataset);
double problem_scale(const refinement *self, size_t dataset);

/* problem.c: starts a scale that is searched for where it would be found exactly. */
debye_status problem_start_scales(refinement *self, debye_error *error);

/* refine.c: fits the parameters where the atoms are. With `searches`, they may be far off. */
debye_status refine_parameters(refinement *self, bool searches, debye_error *error);

/* positions.c: refuses frames whose atoms cannot be moved. */
debye_status positions_check(const fit_candidate *candidate, debye_error *error);

/* positions.c: after refine_parameters, moves the atoms, and leaves the parameters fitted. */
debye_status positions_refine(refinement *fit, debye_error *error);

/* resume.c: decides whether the fit saves its steps, and if so takes the last values from the
   checkpoint. */
debye_status resume_recall_steps(refinement *fit, debye_error *error);

/* resume.c: for after each step. `fraction` is how far the descent has come. */
debye_status resume_remember_step(refinement *fit, const double *values, double fraction,
                                  debye_error *error);

/* estimates.c: fills in the candidate's outcome. The solver has no shares. */
debye_status estimates_list(refinement *self, debye_error *error);

#endif
