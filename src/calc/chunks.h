/* Takes some frames of a batch through their passes: one after another, side by side, on other
 * ranks, or on a GPU together. */
#ifndef DEBYE_CALC_CHUNKS_H
#define DEBYE_CALC_CHUNKS_H

#include "calc/plans.h"

/* Leaves the failure of a frame in it, and returns a stop or the failure of a rank. Unless the plan
   mixes them, the frames then have their curves. */
debye_status chunk_run(const calculator *calc, const batch_plan *plan, calc_frame *frames,
                       size_t count, debye_error *error);

/* Makes the curves of a pass that has its sums at every q. */
debye_status frame_show_pass(const calculator *calc, const sum_options *options, calc_frame *frame,
                             const pair_pass *pass, debye_error *error);

#endif
