/* How a task's pairs are spread over distances, as far as the choice of bins depends on it. */
#ifndef DEBYE_SUM_HISTOGRAM_GEOMETRY_H
#define DEBYE_SUM_HISTOGRAM_GEOMETRY_H

#include "sum/tiles/tiler.h"

/* Ranges within which pairs might be measured. */
enum { RANGES = 12 };

typedef struct {
    double radius;         /* of a typical tile */
    double tiles;          /* how many there are */
    double pairs[RANGES];  /* that could be counted, between tiles at least range n apart */
    double slopes[RANGES]; /* the sum over them of slope_squared(q_max, r) */
} geometry;

/* Range n is 0, then the typical radius times 2^n. */
static inline double geometry_range(const geometry *shape, int n) {
    return n == 0 ? 0 : ldexp(shape->radius, n);
}

/* With NULL for the tiles, the points are taken to fill a ball or their cell evenly. */
geometry geometry_of(const task *work, const tiler *tiles);

#endif
