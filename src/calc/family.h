/* The particles of one shape at any size, for a fit. Each is counted once, when a mixture first
   needs it, and its distances are kept. */
#ifndef DEBYE_CALC_FAMILY_H
#define DEBYE_CALC_FAMILY_H

#include "calc/population.h"

typedef struct {
    double atoms, place, radius;
    double *copies;    /* [atom of the cell] */
    sum_result result; /* with its distances */
} family_member;

typedef struct {
    particle_part part;
    family_member member;
    size_t used_in; /* the last round */
} kept_part;

typedef struct {
    /* What the last family_mix made. */
    sum_mixture mixture; /* for sum_from_distances */
    double *copies;      /* [atom of the cell], for the sample's totals */
    double diameter;     /* no distance in the mixture is longer */
    sum_plan plan;       /* of the particle last counted */

    particle crystal; /* borrowed */
    size_grid grid;
    family_member *members;
    size_t member_count, capacity;
    sum_mixture correction; /* of family_correct, with the next two */
    double *missed_copies, corrected_diameter;
    kept_part *kept; /* by family_mix_parts */
    size_t kept_count, kept_capacity, round;
    step_memory steps;
    double *mixed_at; /* the values of the last family_follow */
    double bytes;
    pool memory;
} particle_family;

/* The set must outlast the family. If it has one size, a cylinder or a prism keeps its length as
   the diameter changes. Otherwise the shape is scaled as a whole. */
void family_open(particle_family *family, const particle_set *set);

/* Makes the mixture for any mean, sd and weighting; with an sd of 0, for one diameter. It is
   continuous in them, and at the middle of the diameters that give a particle it is that particle.

   `job` is the same in every call: one that sum_run could take for the set, with factors, a self
   term and the largest q that will be wanted. A size that is too large is DEBYE_BAD_INPUT, and the
   family can still be used. Where no particle has an atom, the mixture has no distances. */
debye_status family_mix(particle_family *family, const size_distribution *sizes, const sum_job *job,
                        const sum_options *options, debye_error *error);

/* A grid merges steps, which may leave its mixture off by a few per cent. This counts what it
   misses at these sizes, and family_mix adds that from now on. So it is as exact as a run here, and
   nearly so nearby. */
debye_status family_correct(particle_family *family, const size_distribution *sizes,
                            const sum_job *job, const sum_options *options, debye_error *error);

/* Makes the mixture at the view's values, in whichever way suits them, unless it is the last one. A
   shell that is thicker than the radius is FIT_NO_CURVE. `cancels` is as in size_distribution. */
debye_status family_follow(particle_family *family, const model_view *view, bool cancels,
                           const sum_job *job, const sum_options *options, debye_error *error);

void family_release(particle_family *family);

/* ---- For family_parts.c ---- */

debye_status family_mix_parts(particle_family *family, const model_view *view, bool cancels,
                              const sum_job *job, const sum_options *options, debye_error *error);
double family_memory_allowed(const sum_options *options);
debye_status family_count(particle_family *family, const sum_lattice *lattice, const sum_job *job,
                          const sum_options *options, pool *scratch, family_member *member,
                          debye_error *error);
debye_status family_start_mixture(particle_family *family, debye_error *error);
debye_status family_add(particle_family *family, const family_member *member, double weight,
                        debye_error *error);

#endif
