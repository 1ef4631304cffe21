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
};

/* begin.c: forgets the last work, makes the model, and opens a calculator and a stream for each
   part. */
debye_status job_begin(debye_job *job, bool describing, debye_error *error);

/* begin.c: releases the work and its results. */
void job_forget(debye_job *job);

/* begin.c: closes the input of every part. The results stay. */
void work_close_streams(job_work *work);

#endif
