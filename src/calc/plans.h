/* How the sums of frames are to be run: by which engine, and how many frames at a time. */
#ifndef DEBYE_CALC_PLANS_H
#define DEBYE_CALC_PLANS_H

#include "calc/calculator.h"

typedef struct {
    sum_options options;
    pass_plan lead[PASS_KINDS]; /* that of each frame that it fits */
    int workers;                /* frames at a time */
    size_t chunk;               /* frames whose results are held at a time */
    bool is_together;           /* the sums of a chunk go to a GPU in one launch */
    bool mixes;                 /* their distances are kept: to be added, and transformed once */
} batch_plan;

/* The error that a frame's sums may have. */
double frame_tolerance(const calculator *calc, const calc_frame *frame);

/* Makes `plan` anew unless it fits the frame's pass. Any thread may call it. */
debye_status frame_fit_plan(const calculator *calc, const calc_frame *frame, const pair_pass *pass,
                            const sum_options *options, pass_plan *plan, debye_error *error);

/* Plans for `count` frames like the first, and leaves what is expected in the totals. `may_mix`
   says that they are alike and only their mean is wanted. */
debye_status batch_make_plan(calculator *calc, const calc_frame *first, size_t count, bool may_mix,
                             batch_plan *plan, debye_error *error);

/* Whether the distances of `count` small frames like the first are to be counted in one launch of a
   GPU. If so, it makes the plan. */
bool batch_plan_counts(const calculator *calc, const calc_frame *first, size_t count,
                       const sum_options *whole, batch_plan *plan);

#endif
