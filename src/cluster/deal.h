/* How numbered units of work are dealt among ranks. Every rank is a hand, which asks for a range,
   runs it, and asks again; rank 0 is the dealer too. Ranges shrink as the work runs out, and the
   rest of a range is taken back from a slow hand when another is idle.

   A hand keeps what it has computed until it is told to hand it in. What has been handed in is
   whole units, whoever else has or has not, so it can be saved at any moment. The dealer only ever
   answers, so no two ranks wait for each other. */
#ifndef DEBYE_CLUSTER_DEAL_H
#define DEBYE_CLUSTER_DEAL_H

#include "cluster/checkpoint.h"
#include "cluster/post.h"
#include "sum/engine.h"

typedef enum {
    REPORT_BUSY,  /* still running its range */
    REPORT_READY, /* not running */
    REPORT_GOODS  /* likewise, and its results follow */
} report_kind;

/* The message of a failure follows it, and then any goods. */
typedef struct {
    uint64_t kind;
    uint64_t reached;     /* in its range; exact unless it is busy */
    uint64_t least, most; /* units that it wants at a time; 0 when it takes no part */
    uint64_t status;
} hand_report;

typedef enum {
    ORDER_GO_ON,
    ORDER_PAUSE,
    ORDER_RUN, /* what the range needs follows */
    ORDER_HAND_IN,
    ORDER_WAIT,
    ORDER_LEAVE
} order_kind;

typedef struct {
    uint64_t kind;
    unit_range range;
    double fraction; /* of all the units, that have been run */
} dealer_order;

/* ---- Rank 0 ---- */

typedef struct {
    uint64_t units;
    unit_set *done; /* those handed in; it may have some to begin with */
    /* Adds what a range needs to an order. May be NULL. */
    void (*supply)(unit_range range, parcel *order, void *context);
    /* Takes all of a hand's goods, or fails and takes nothing that could be saved wrongly. */
    bool (*take_in)(parcel *goods, void *context);
    void *context;
    const post *mail;  /* NULL to work alone */
    checkpoint *saved; /* or NULL */
    const listener *caller;
} deal_terms;

typedef struct dealer dealer;

/* Starts to answer the other ranks, on a thread of its own. They are to be called in after this,
   through `call`, which is not made if it fails. */
debye_status dealer_open(const deal_terms *terms, void (*call)(void *context), pool *memory,
                         dealer **made, debye_error *error);

/* Answers rank 0's own hand. */
void dealer_answer_here(dealer *self, parcel *report, parcel *order);

/* Waits until every hand has left. DEBYE_OK means that all the units are in. */
debye_status dealer_close(dealer *self, debye_error *error);

/* ---- Every rank ---- */

typedef struct hand hand;

/* The caller sets the first group and zeroes the rest. */
struct hand {
    /* Runs units as session_run does, with hand_goes_on for their progress. */
    debye_status (*run)(hand *self, parcel *supplies, uint64_t *next, uint64_t end,
                        debye_error *error);
    /* Writes what has been computed since the last time, and forgets it. */
    debye_status (*give)(hand *self, parcel *goods, debye_error *error);
    void *context;
    uint64_t least, most;
    dealer *here;     /* on rank 0 */
    const post *mail; /* on the others */
    debye_progress_fn progress;
    void *progress_context;

    debye_status status;
    debye_error cause;
    double fraction, due;
    parcel report, order;
};

/* Works until it is told to leave. A failure, or one that it starts with, goes to the dealer. */
void hand_work(hand *self);

/* To be called a few times a second by run(). ORDER_GO_ON, ORDER_PAUSE, or ORDER_LEAVE to stop. */
order_kind hand_goes_on(hand *self, uint64_t reached);

#endif
