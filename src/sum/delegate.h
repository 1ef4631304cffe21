/* How sums are handed to something that shares their units among processes, or saves them. With
   sum.h, this is all that such a delegate sees of the engines: their units and tallies, kept
   distances, and the hardware that a plan was made for. */
#ifndef DEBYE_SUM_DELEGATE_H
#define DEBYE_SUM_DELEGATE_H

#include "sum/distances/distances.h"
#include "sum/engine.h"
#include "sum/hardware.h"
#include "sum/tally.h"

typedef struct sum_delegate {
    int ranks;
    /* In place of sum_run, and on whatever thread that was called. */
    debye_status (*run)(const sum_job *job, const sum_options *options, sum_plan *plan,
                        sum_result *result, debye_error *error);
    /* Whether sums that would take this process so long are worth giving to run_each. */
    bool (*wants)(const struct sum_delegate *self, double seconds);
    /* Runs whole sums side by side, here on the threads of `options`, which also take the progress.
       The failure of one is its own; what is returned is a stop, or the failure of a rank. */
    debye_status (*run_each)(sum_item *items, size_t count, const sum_options *options,
                             debye_error *error);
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
