/* What a job holds, for the files that carry out the calls of debye.h. */
#ifndef DEBYE_JOB_JOB_H
#define DEBYE_JOB_JOB_H

#include "job/work.h"
#include "settings/run_file.h"

struct debye_job {
    setting_values settings;
    run_file_list run_files;
    bool asked[CURVE_KINDS]; /* by debye_ask_for */
    memory_batch atoms;
    curve data; /* from memory; it has no rows unless it is given */
    pool data_memory;

    listener caller;   /* whose warnings are kept for the results */
    listener receiver; /* the callback of debye_on_note, which they then reach */
    debye_transport transport;
    sum_context *context; /* lasts from run to run */

    bool is_described; /* or run */
    job_work work;
    text_buffer report;
    const int
        *started_gpu; /* that holds the arrays of the call, and is the one for "auto"; or NULL */
    struct resident_model *resident; /* or NULL */
};

/* begin.c: forgets the last work, makes the model, and opens a calculator and a stream for each
   part. */
debye_status job_begin(debye_job *job, bool describing, debye_error *error);

/* begin.c: releases the work and its results. */
void job_forget(debye_job *job);

/* begin.c: closes the input of every part. The results stay. */
void work_close_streams(job_work *work);

/* begin.c: makes a job that borrows the settings and the atoms of another, and asks for one curve.
   job_forget frees all that it owns. */
void job_borrow(const debye_job *job, curve_kind which, debye_job *copy);

/* gradient.c: refuses a job that has begun and has no gradient. */
debye_status job_check_differentiable(const debye_job *job, debye_error *error);

/* gradient.c: reads the next batch of such a job, and refuses frames that have lost atoms. */
debye_status job_read_for_gradient(debye_job *job, debye_error *error);

#endif
