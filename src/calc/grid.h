/* The q at which the pair sums are needed, and the scattering factors there. */
#ifndef DEBYE_CALC_GRID_H
#define DEBYE_CALC_GRID_H

#include "calc/sample.h"
#include "physics/pdf.h"

typedef struct {
    size_t first, count;
} node_span;

/* What of the samples a grid depends on. It is rounded up in coarse steps, so that frames share a
   grid and yet no frame's result depends on those before it. */
typedef struct {
    double smeared, transformed; /* the longest distance, blur included; 0 where there is no need */
} grid_reach;

typedef struct {
    pool memory; /* release it when done, also after a failure */
    grid_reach reach;
    size_t count;
    const double *q; /* in 1/angstrom */
    double min_q, max_q;

    /* The shown axis, the instrument's nodes and the quadrature's. The first two may be one. */
    node_span plain, seen, integrated;
    node_span summed[PASS_KINDS];
    instrument_grid nodes;
    pdf_rule rule;

    bool has_solvent, has_compton;
    double wavelength;   /* for the recoil, or 0 */
    size_t tabulated;    /* species */
    sum_complex *factor; /* [species][count]: f */
    double *square;      /* [species][count]: the mean of |f|^2 */
    double *compton;     /* [species][seen.count], if it is wanted */
    double
        *shape; /* [species][count]: solvent_shape, if there is a solvent; the others are without */
} q_grid;

/* The most that a pair's U_i + U_j is multiplied by, by instrument.qbroad. */
double grid_broadening(const model_view *view, sample_extent extent);

grid_reach grid_reach_of(const model_view *view, const species_table *species,
                         sample_extent extent);

debye_status grid_make(const model_view *view, grid_reach reach, q_grid *grid, debye_error *error);

/* The part of the tolerance that the instrument leaves for the sums. */
double grid_share_for_sums(const q_grid *grid);

/* Makes G(r) quicker for a grid that will serve several curves of this request. It `is_reused` by
   a fit, or by the frames of a file or a batch. */
debye_status grid_plan_transform(q_grid *grid, const curve_request *request, bool is_reused,
                                 const sum_options *options, debye_error *error);

/* Adds the factors of the species that are new in the species table. */
debye_status grid_tabulate(q_grid *grid, const species_table *species, const listener *caller,
                           debye_error *error);

#endif
