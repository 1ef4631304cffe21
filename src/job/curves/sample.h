/* What scatters: the points that the engines sum, and what each of their components is. All that
   comes after the sums takes the totals here, and never walks the atoms. */
#ifndef DEBYE_JOB_CURVES_SAMPLE_H
#define DEBYE_JOB_CURVES_SAMPLE_H

#include "job/curves/request.h"
#include "job/curves/roster.h"

typedef struct {
    int species;     /* in the roster */
    double variance; /* U from the file, or NAN where it is the species' or the common one */
} sample_component;

typedef struct {
    sum_points points;
    const sum_lattice *lattice; /* on which they are repeated, or NULL */
    size_t component_count;
    sample_component *component;
    double *occupied; /* [group]: the sum of o; of points that are no atoms, the sum of o^2 */
    double *overlap; /* [group][channel][channel]: the sum of w_c w_d, or of o^2 with one channel */
    double total;    /* N, the sum of all o */
    unit_cell cell;  /* of a periodic sample; like the points, before any expansion */
    double error;    /* of I, by interpolating thermal factors; in the units of the tolerance */
} sample;

/* What the choice of q must know of a sample before it is made. */
typedef struct {
    double diameter; /* no distance is longer; 0 when periodic */
    double variance; /* the largest U that the file gives */
} sample_extent;

sample_extent sample_measure(const structure *atoms, const curve_request *request);

typedef struct {
    const structure *atoms;     /* borrowed by the sample */
    const double *copies;       /* [atom]: how many times it counts in the totals; NULL for once */
    const sum_lattice *lattice; /* that gives those copies, or NULL */
    const int *species;         /* [atoms->species_count]: the numbers in the roster */
    const char *name;           /* for messages */
    double largest_t;           /* of any exp(-U t) that will be needed */
    double allowed;             /* for sample.error */
} sample_source;

debye_status sample_make(const sample_source *source, const curve_request *request,
                         const species_roster *roster, pool *memory, sample *made,
                         debye_error *error);

/* U of a component. */
double sample_variance(const sample *made, size_t component, const species_roster *roster,
                       const curve_parameters *parameters);

/* Makes the totals again, for other copies of the atoms. */
void sample_add_up(sample *made, const species_roster *roster, const double *copies);

static inline bool cells_are_same(const unit_cell *first, const unit_cell *second) {
    for (int k = 0; k < 9; k++)
        if (first->edge[k / 3][k % 3] != second->edge[k / 3][k % 3])
            return false;
    return true;
}

/* Whether two samples differ in nothing but their positions and cells. */
bool samples_are_alike(const sample *first, const sample *second);

#endif
