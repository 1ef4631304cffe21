/* An ellipsoid of a face-centred lattice, and its exact pattern without visiting pairs. It shares
   nothing with the engines. */
#ifndef DEBYE_TESTS_LATTICE_H
#define DEBYE_TESTS_LATTICE_H

#include "sum/sum.h"

/* The points (x, y, z) of whole numbers with an even sum inside the ellipsoid, times the basis. */
typedef struct {
    double radius[3];
    double basis[3][3];
} lattice;

/* Writes the points, unless xyz is NULL, and counts them. */
size_t lattice_points(const lattice *crystal, double *xyz);

/* The same points as the copies of one at the origin. */
const sum_lattice *lattice_as_runs(const lattice *crystal, pool *memory);

/* The sum of sinc(q r) over all ordered pairs, each point with itself too. */
void lattice_intensity(const lattice *crystal, const double *q, size_t q_count, double *intensity);

/* As pool_take, but ends the program when there is no room. */
void *must_take(pool *memory, size_t count, size_t size);

#endif
