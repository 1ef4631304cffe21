/* What scatters: the points that the engines sum, and what each of their components is. All that
   comes after the sums takes the totals here, and never walks the atoms. */
#ifndef DEBYE_CALC_SAMPLE_H
#define DEBYE_CALC_SAMPLE_H

#include "calc/species_table.h"
#include "calc/view.h"
#include "physics/faults.h"

/* A solvent narrows the tolerance of the sums to no less than this share. */
#define LEAST_WET_SHARE (1.0 / 64)

typedef struct {
    int species; /* in the species table */
    /* U from the file; 0 where each point has its own; NAN for the species' or the common one. */
    double variance;
    bool takes_shell_b; /* in place of those two */
} sample_component;

typedef struct {
    sum_points points;
    const sum_lattice *lattice; /* on which they are repeated, or NULL */
    sum_variances variances;    /* `own` is NULL unless the file has many values of B */
    size_t component_count;     /* one for each group */
    sample_component *component;
    double *occupied;      /* [group]: the sum of o; of points that are no atoms, the sum of o^2 */
    double *overlap;       /* [group]: the sum of o^2 */
    double total;          /* N, the sum of all o */
    unit_cell cell;        /* of a periodic sample; like the points, before any expansion */
    double cutoff;         /* as in sample_extent */
    sum_stacking stacking; /* with faults, but for their probabilities; otherwise zero */
    bool is_hexagonal;     /* the crystal that has those faults */
} sample;

static inline bool sample_has_faults(const sample *of) {
    return of->stacking.scale > 0;
}

/* What the choice of q must know of a sample before it is made. */
typedef struct {
    double diameter; /* no distance is longer; 0 when periodic */
    double variance; /* the largest U that the file gives */
    double cutoff;   /* of a periodic pattern, where it is not the view's; otherwise 0 */
} sample_extent;

static inline sample_extent extents_join(sample_extent a, sample_extent b) {
    return (sample_extent){fmax(a.diameter, b.diameter), fmax(a.variance, b.variance),
                           fmax(a.cutoff, b.cutoff)};
}

sample_extent sample_measure(const structure *atoms, const model_view *view);

typedef struct {
    const structure *atoms;     /* borrowed by the sample */
    const double *copies;       /* [atom]: how many times it counts in the totals; NULL for once */
    const sum_lattice *lattice; /* that gives those copies, or NULL */
    const particle_shell
        *shell;         /* of the particle whose cell the atoms are, or else a zeroed one */
    const int *species; /* [atoms->species_count]: the numbers in the species table */
    const char *name;   /* for messages */
    double largest_t;   /* of any exp(-U t) that will be needed */
    double allowed;     /* for the error of sample.variances */
    double cutoff;      /* as in sample_extent */
    bool interpolates;  /* its sums cannot take a variance for each atom as it is */
} sample_source;

debye_status sample_make(const sample_source *source, const model_view *view,
                         const species_table *species, pool *memory, sample *made,
                         debye_error *error);

/* The U that an atom has of its own, or NAN if it takes its species' or the common one. */
double atom_variance(const model_view *view, const structure *atoms, size_t atom,
                     const scatterer *species);

/* Makes the totals again, for other copies of the atoms. */
void sample_add_up(sample *made, const species_table *species, const double *copies);

static inline bool cells_are_same(const unit_cell *first, const unit_cell *second) {
    for (int k = 0; k < 9; k++)
        if (first->edge[k / 3][k % 3] != second->edge[k / 3][k % 3])
            return false;
    return true;
}

/* Whether two samples differ in nothing that matters after the pair sums. */
bool samples_are_alike(const model_view *view, const sample *first, const sample *second);

#endif
