/* How a task's pairs are spread over distances, as far as the choice of bins depends on it. */
#ifndef DEBYE_SUM_HISTOGRAM_GEOMETRY_H
#define DEBYE_SUM_HISTOGRAM_GEOMETRY_H

#include "sum/tiles/tiler.h"

/* Ranges within which pairs might be measured. */
enum { RANGES = 12 };

/* Tiles that stand for all. */
enum { SAMPLED_ROWS = 48 };

/* Which pairs can be counted. */
typedef struct {
    bool weighted; /* those of sets with no negative weight, and not only those of equal weights */
    bool by_sign;  /* with `weighted`, those of any set */
    bool own_tile; /* those within one tile too */
} countable;

typedef struct {
    double radius;              /* of a typical tile */
    double radii[SAMPLED_ROWS]; /* of the tiles of evenly spaced points */
    double tiles;               /* how many there are */
    double pairs[RANGES];       /* that could be counted, between tiles at least range n apart */
    double slopes[RANGES];      /* the sum over them of their weight^2 * slope_squared(q_max, r) */
} geometry;

/* The noise of a pair goes as its weight squared, but the bins hold only weights. This takes a
   set's weights to their squares in the mean. The floor is for a few heavy points that lie close
   together: a pair's variance is then at worst half the truth, and its bound has that much to
   spare. */
static inline double squares_share(const point_set *set) {
    return set->sizes > 0 ? greater(set->squares / set->sizes, M_SQRT1_2) : 1;
}

static inline bool can_count(const point_set *set, countable which) {
    return set->count > 0 &&
           (which.weighted ? which.by_sign || set_is_positive(set) : set->uniform);
}

/* Range n is 0, then the typical radius times 2^n. */
static inline double geometry_range(const geometry *shape, int n) {
    return n == 0 ? 0 : shape->radius * (1 << n);
}

/* With NULL for the tiles, the points are taken to fill a ball or their cell evenly. */
geometry geometry_of(const task *work, const tiler *tiles, countable which);

/* By what factor the number of tiles grows when all those above this radius are split. */
double geometry_split(const geometry *shape, double radius);

#endif
