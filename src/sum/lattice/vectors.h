/* The difference vectors of a job on a lattice with their counts, for the sums that are no
   engine. */
#ifndef DEBYE_SUM_LATTICE_VECTORS_H
#define DEBYE_SUM_LATTICE_VECTORS_H

#include "sum/lattice/growth.h"

/* What one thread counts in. */
typedef struct {
    const sum_job *job;
    const layered_cut *sizes;
    int32_t extent[3]; /* the most of any size */
    int32_t *bends;    /* these two are [dw][line], and point to dw = 0 */
    double *counts;
    growth_room growth;
} vector_room;

/* The most cells that any size has along each edge. */
void vectors_extent(const sum_lattice *lattice, int32_t extent[3]);

/* Whether two points of one cell are no pair, as a point and itself are not. */
bool points_are_excluded(const sum_points *points, size_t i, size_t j);

/* False when there is no memory. */
bool vector_rooms_make(const sum_job *job, size_t count, pool *memory, vector_room *rooms);

/* The mean count at dw is `copies` times counts[dw * LINES_AT_ONCE], for dw from -extent[2] to
   extent[2]. */
typedef void (*vector_visitor)(const void *context, int32_t dv, double copies,
                               const double *counts);

/* Shows the vectors from one point's copies to another's that are du cells further, line by line.
   What is no pair has a count of 0. Two copies of one point at du = 0 come both ways round. */
void vectors_visit(vector_room *room, size_t from, size_t to, int32_t du, vector_visitor visit,
                   const void *context);

#endif
