/* The geometry of a periodic system, and the transform of its window. */
#ifndef DEBYE_SUM_PERIOD_H
#define DEBYE_SUM_PERIOD_H

#include "sum/window.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A pair this close to the cutoff is outside, so that a shell of a crystal is not split by
   rounding. */
#define CUTOFF_MARGIN 1e-6

typedef struct {
    double edge[3][3];
    double reciprocal[3][3]; /* with no 2 pi: a position dotted with them is fractional */
    double volume;
} periodic_cell;

EVERYWHERE double dot_product(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

EVERYWHERE double length_of(const double a[3]) {
    return sqrt(dot_product(a, a));
}

/* The cell as it is given. Its volume is 0 or not a number when the edges make none. */
periodic_cell period_of(const sum_periodic *given);

/* The same lattice by edges that are short and nearly at right angles. */
periodic_cell period_reduced(const sum_periodic *given);

/* Moves a point by whole edges to fractional coordinates from `least` to least + 1. */
EVERYWHERE void period_wrap(const periodic_cell *cell, double least, double point[3]) {
    double whole[3];
    for (int k = 0; k < 3; k++)
        whole[k] = floor(dot_product(cell->reciprocal[k], point) - least);
    for (int k = 0; k < 3; k++)
        point[k] -=
            whole[0] * cell->edge[0][k] + whole[1] * cell->edge[1][k] + whole[2] * cell->edge[2][k];
}

/* Makes an offset the shortest among its images, in a reduced cell. */
void period_nearest(const periodic_cell *cell, double offset[3]);

/* From one point to the nearest image of another, in a reduced cell. */
double period_distance(const periodic_cell *cell, const double from[3], const double to[3]);

double sphere_volume(double radius);

/* The integral of 4 pi r^2 W(r / cutoff) sinc(q r) exp(-(strain r q)^2 / 2) up to the cutoff. */
double window_transform(sum_window window, double cutoff, double strain, double q);

#ifdef __cplusplus
}
#endif

#endif
