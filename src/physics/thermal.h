/* Thermal factors of atoms that each have their own U, as sums of a few common ones:

       exp(-U t) = sum over c of weight_c(U) exp(-U_c t),    t = q^2 / 2

   so that thousands of values of B cost a few channels. */
#ifndef DEBYE_PHYSICS_THERMAL_H
#define DEBYE_PHYSICS_THERMAL_H

enum { MOST_THERMAL_NODES = 48 };

typedef struct {
    int count;
    double variance[MOST_THERMAL_NODES];    /* U_c */
    double barycentric[MOST_THERMAL_NODES]; /* the interpolation's weights */
    double error;                           /* the largest, of any thermal factor */
} thermal_basis;

/* The fewest nodes that keep within `allowed` for U from `least` to `most` and t from 0 to
   `largest_t`, or else the best there are. */
thermal_basis thermal_basis_make(double least, double most, double largest_t, double allowed);

/* Writes [basis->count] weights, which add up to 1. */
void thermal_basis_weights(const thermal_basis *basis, double variance, double *weights);

#endif
