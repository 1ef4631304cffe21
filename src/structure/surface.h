/* The surface that the centre of a solvent molecule traces round a solute. */
#ifndef DEBYE_STRUCTURE_SURFACE_H
#define DEBYE_STRUCTURE_SURFACE_H

#include "base/pool.h"
#include "debye.h"

/* The part of the sphere about one atom that is inside no other's. */
typedef struct {
    double area;
    double centre[3]; /* of that part; the atom itself when there is none */
} surface_patch;

/* Writes patch[count], exact to rounding, in time proportional to the count. Every sphere has the
   same radius. Atoms at one point share their patch equally. */
debye_status surface_find(size_t count, const double *xyz, double radius, int threads,
                          surface_patch *patch, debye_error *error);

#endif
