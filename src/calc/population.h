/* The particles of a phase as a mixture of parts. Each part has one length, one shell, and one size
   or one log-normal law of sizes, so it is cut and counted as a plain phase is. These are not the
   parts of config/joint.h: a phase has a population in each of those. */
#ifndef DEBYE_CALC_POPULATION_H
#define DEBYE_CALC_POPULATION_H

#include "calc/particles.h"

typedef struct {
    double share;
    double length; /* at any diameter; 0 where the shape says */
    surface_form form;
    size_distribution sizes;
} particle_part;

/* A zeroed one is empty. Release its pool when done, also after a failure. */
typedef struct {
    size_t count, capacity;
    particle_part *parts; /* about in the order of their sizes; no share is 0 */
    double error;         /* an estimate, relative, of the mean over the lengths */
    pool memory;
} population;

/* The steps of lengths and thicknesses that a fit has found, as each takes dozens of cuts. A zeroed
   one is empty. Release its pool when done. */
typedef struct {
    size_t count, capacity;
    struct probed_steps *of;
    pool memory;
} step_memory;

/* Whether they are the same particles, whatever their shares. */
bool parts_are_same(const particle_part *a, const particle_part *b);

/* The one part of the mean size and the mean length. */
particle_part population_typical(const model_view *view);

/* The mean and the sd of the diameters of a distribution that has no assumed form. */
void population_bin_moments(const model_view *view, size_distribution *sizes);

/* Whether the parts of a fit must be made anew when its values change. */
bool population_varies(const model_view *view);

/* Makes a zeroed population at the view's values. `cancels` is as in size_distribution. That of a
   fit has its `steps`, and is continuous in each free diameter, length and thickness, by
   steps_interpolate. */
debye_status population_make(const model_view *view, const particle *crystal, bool cancels,
                             step_memory *steps, population *made, debye_error *error);

/* The particle of a part, which borrows all from `crystal`. */
particle part_particle(const particle *crystal, const particle_part *part);

/* The values of a diameter, a length or a thickness that give the same particle as this one, at the
   view's other values. */
debye_status population_step(const model_view *view, const particle *crystal, step_memory *steps,
                             parameter_id id, double value, double ends[2], debye_error *error);

#endif
