/* What engines take for a pair and is none: a point with itself in another channel, and the job's
   excluded pairs. */
#ifndef DEBYE_SUM_NON_PAIRS_H
#define DEBYE_SUM_NON_PAIRS_H

#include "sum/task.h"

/* `weight` is what a term at distance r has in D_ab. Terms at one distance come in a row. */
typedef void (*non_pair_visitor)(int a, int b, double r, double weight, void *context);

debye_status non_pairs_visit(const task *work, non_pair_visitor visit, void *context,
                             debye_error *error);

#endif
