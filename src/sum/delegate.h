/* How sums are handed to something that shares their units among processes, or saves them. */
#ifndef DEBYE_SUM_DELEGATE_H
#define DEBYE_SUM_DELEGATE_H

#include "sum/engine.h"

typedef struct sum_delegate {
    int ranks;
    /* In place of sum_run, and on whatever thread that was called. */
    debye_status (*run)(const sum_job *job, const sum_options *options, sum_plan *plan,
                        sum_result *result, debye_error *error);
} sum_delegate;

typedef struct {
    /* Starts the engine, and gets every unit of the pass into the host's tally. */
    debye_status (*run)(const engine *method, session *pass, const sum_options *options,
                        void *context, debye_error *error);
    void *context;
    int first_pass; /* from 1; above that, the plan has the target that earlier passes left */
} unit_runner;

/* sum_run with no delegate. With no runner either, this process runs all the units. */
debye_status sum_run_with(const sum_job *job, const sum_options *options, const unit_runner *runner,
                          sum_plan *plan, sum_result *result, debye_error *error);

#endif
