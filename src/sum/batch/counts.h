/* The distances of a batch's members, for jobs that keep them. */
#ifndef DEBYE_SUM_BATCH_COUNTS_H
#define DEBYE_SUM_BATCH_COUNTS_H

#include "sum/batch/grid.h"

typedef struct {
    batch_grid grid;
    size_t members;
    const long long *words; /* [pair of groups][member][cell][CELL_WORDS] */
} batch_counts;

/* Counts the pairs of a batch of clusters, in cells that serve up to the largest q of the terms. */
debye_status batch_count(sum_batch *batch, const batch_terms *terms, double tolerance, pool *memory,
                         batch_counts *counts, bool *is_done, debye_error *error);

/* Makes the distances of one member, which had these points. Any thread may call it. */
debye_status batch_member_distances(const batch_counts *counts, size_t member,
                                    const sum_points *points, pool *memory,
                                    const sum_distances **distances, debye_error *error);

#endif
