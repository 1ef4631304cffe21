/* The ranks that work on a job, and its checkpoint: all that the job sees of src/cluster.

   Rank 0 alone reads, runs the job and writes. The others serve sums: they are sent the points, and
   never see a file or a setting. */
#ifndef DEBYE_CLUSTER_CREW_H
#define DEBYE_CLUSTER_CREW_H

#include "cluster/checkpoint.h"
#include "cluster/layout.h"
#include "cluster/post.h"
#include "sum/delegate.h"

/* A zeroed crew is one process with no checkpoint. It must not move. */
typedef struct crew {
    sum_delegate delegate; /* first, so that it leads back to the crew */
    pool memory;
    const listener *caller;
    post mail;
    rank_share *shares; /* [rank]; NULL when there are no others */
    layout_summary whole;
    checkpoint *saved; /* set by the job, or NULL */
    atomic_bool busy;  /* with a sum; any that come meanwhile are run alone */
} crew;

/* On rank 0: finds what the ranks have, and divides it. `transport` is NULL for one process. */
debye_status crew_gather(crew *self, const debye_transport *transport, const rank_wishes *wishes,
                         const listener *caller, debye_error *error);

/* Makes options fit for every rank, and hands their sums to the crew. */
void crew_fit_options(crew *self, sum_options *options);

/* Refuses a checkpoint whose unfinished sums cannot go on here. */
debye_status crew_check_resumable(crew *self, const sum_options *options, debye_error *error);

void crew_release(crew *self);

/* serve.c, on the other ranks: works for rank 0 until it calls crew_dismiss. */
debye_status crew_serve(const debye_transport *transport, const listener *caller,
                        debye_error *error);
void crew_dismiss(const debye_transport *transport);

/* One of several sums that are each run on one thread of a CPU. */
typedef struct {
    const sum_job *job;
    const sum_options *options;
    sum_plan *plan;
    sum_result *result;   /* zeroed */
    debye_status *status; /* these two are written only if the sum fails */
    debye_error *cause;
} sum_item;

/* Whether sums that would take this process so long are worth giving to crew_run_each. */
bool crew_wants(const crew *self, double seconds);

/* shared_sums.c: runs whole sums side by side, here on the threads of `options`, which also take
   the progress. The failure of one is its own; what is returned is a stop, or the failure of a
   rank. */
debye_status crew_run_each(crew *self, sum_item *items, size_t count, const sum_options *options,
                           debye_error *error);

/* ---- Within src/cluster ---- */

typedef enum { CALL_SURVEY, CALL_PASS, CALL_SUMS, CALL_END } call_kind;

/* What wakes a rank. */
typedef struct {
    uint64_t kind;
    uint64_t instructions;
    rank_wishes wishes; /* for CALL_SURVEY */
    rank_share share;   /* for the others */
} crew_call;

/* Calls every other rank. */
void crew_call_all(const crew *self, call_kind kind);

/* shared_pass.c: the delegate, and a rank's part in one of its passes. */
debye_status crew_run_sum(const sum_job *job, const sum_options *options, sum_plan *plan,
                          sum_result *result, debye_error *error);
void serve_pass(const post *mail, const sum_options *options);

/* shared_sums.c */
void serve_sums(const post *mail, const sum_options *options);

#endif
