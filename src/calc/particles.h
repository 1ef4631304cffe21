/* The particles that a job cuts from a frame: one size or a distribution, as the sums take them. */
#ifndef DEBYE_CALC_PARTICLES_H
#define DEBYE_CALC_PARTICLES_H

#include "calc/view.h"
#include "structure/particle_sizes.h"

/* A zeroed one may be released. */
typedef struct {
    particle crystal; /* its `cell` holds the atoms to make a sample of */
    size_distribution sizes;
    sum_lattice lattice;
    double *copies;    /* [atom of the cell]: how many the mean particle has */
    double diameter;   /* no distance is longer */
    double bytes;      /* that all this takes */
    double error;      /* an estimate, relative, of the mean over the sizes; 0 for one size */
    cell_runs typical; /* the particle of the mean diameter */
    pool memory;
} particle_set;

static inline bool particles_are_several(const particle_set *set) {
    return set->sizes.sd > 0 || set->lattice.part_count > 0;
}

/* particles_make.c: the sizes at the view's values. One size is a distribution with an sd of 0. */
size_distribution particles_sizes(const model_view *view);

/* particles_make.c: the cell of a frame as it is set or fitted. A particle is strained to it once
 * it is cut. */
debye_status particles_strained_cell(const model_view *view, const structure *frame,
                                     unit_cell *cell, debye_error *error);

/* particles_make.c: the view's particle, of no size yet, into a zeroed one. */
debye_status particles_make(const model_view *view, const structure *crystal, particle *made,
                            debye_error *error);

/* Cuts the view's shape at these sizes, into a zeroed set. A particle with no atom, or one
   that is too large, is refused before any work. */
debye_status particles_cut(const model_view *view, const structure *frame,
                           const size_distribution *sizes, double allowed_bytes, particle_set *made,
                           debye_error *error);

typedef struct {
    sum_lattice lattice;
    double bytes, error;
} particle_mean;

/* The lattice of one size or of a log-normal law, in memory of the pool. Refuses one that is too
   large. */
debye_status particles_cut_mean(const particle *crystal, const size_distribution *sizes,
                                double allowed, pool *memory, particle_mean *mean,
                                debye_error *error);

/* Refuses a diameter that is past the limit on atoms, or whose rows pass the bytes allowed. */
debye_status particles_check_size(const particle *crystal, double diameter, double allowed,
                                  debye_error *error);

/* What was cut, in words. */
void particles_describe(const particle_set *set, text_buffer *out);

void particles_release(particle_set *set);

#endif
