/* The part of an instrument's map that works from evenly spaced q. A position is a point of the
   axis minus the zero offset. */
#ifndef DEBYE_PHYSICS_SMEAR_H
#define DEBYE_PHYSICS_SMEAR_H

#include <math.h>

#include "physics/instrument.h"

/* A pattern holds no frequency above its longest distance. Sampled this many times more finely than
   that needs, the polynomial through TAPS points is within sin(pi / 2 OVERSAMPLING)^TAPS = 2e-10 of
   the fastest fringe. */
enum { OVERSAMPLING = 3, TAPS = 32 };

#define DEGREE (M_PI / 180)

static inline int line_count(const instrument *optics) {
    return optics->two_theta ? optics->source.lines : 1;
}

/* Past either end of the axis this gives the mirror image. */
static inline double line_q(const instrument *optics, int line, double position) {
    return fabs(optics->two_theta
                    ? 4 * M_PI * sin(position * DEGREE / 2) / optics->source.wavelength[line]
                    : position);
}

static inline double line_weight(const instrument *optics, int line, double position) {
    if (!optics->two_theta)
        return 1;
    const double k = optics->polarisation, cosine = cos(position * DEGREE);
    return optics->source.share[line] * (1 + k * cosine * cosine) / (1 + k);
}

/* What the profiles of all the points of an axis cover. */
typedef struct {
    double from, to; /* as positions */
    double least_q, largest_q;
    double finest; /* the least step that any profile needs */
    double nodes;  /* of all the profiles together, each at its own step */
} smear_extent;

/* Of the grid it reads the shown axis, `longest` and `tolerance`. */
debye_status smear_measure(const instrument *optics, const instrument_grid *grid, bool varied,
                           smear_extent *extent, debye_error *error);

debye_status smear_apply(const instrument *optics, const instrument_grid *grid,
                         const double *values, double *shown, debye_error *error);

debye_status smear_transpose(const instrument *optics, const instrument_grid *grid,
                             const double *weights, double *slope, debye_error *error);

/* Is given what one point of the axis takes of each value, as shares[grid->count]. */
typedef debye_status (*smear_row_fn)(void *context, size_t row, const double *shares,
                                     debye_error *error);

/* The map as a matrix, a row at a time. */
debye_status smear_rows(const instrument *optics, const instrument_grid *grid, smear_row_fn take,
                        void *context, debye_error *error);

#endif
