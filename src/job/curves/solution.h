/* What a solvent adds to a job: its refusals, its frames, and Rg and I(0). */
#ifndef DEBYE_JOB_CURVES_SOLUTION_H
#define DEBYE_JOB_CURVES_SOLUTION_H

#include "job/job.h"

/* Refuses what has no meaning in a solvent, and makes the outcome ready for solutes. */
debye_status solution_begin(debye_job *job, debye_error *error);

/* Puts the solvated atoms in place of the frame's, and enrols their species. */
debye_status solution_enrol(job_outcome *outcome, job_frame *frame, debye_error *error);

/* The part of the tolerance that the sums may use: its floor is the self term in a vacuum, and
   theirs is that in the solvent. */
double solution_tolerance_share(const curve_model *model);

/* Adds I(0) and I(0) Rg^2 of a sample to the counters of a sheet. */
debye_status solution_add_guinier(const curve_model *model, curve_sheet *sheet, debye_error *error);

typedef struct {
    double forward; /* I(0) */
    double radius;  /* Rg, in angstrom; NAN where the contrast makes its square negative */
} guinier_law;

/* Of the mean of the frames in a sheet. */
guinier_law solution_guinier(const curve_sheet *sheet);

#endif
