/* The mean over one dimension of a particle, such as its length, from the number of its atoms
   alone. That number is a step function of the dimension, and bisection finds the steps. */
#ifndef DEBYE_STRUCTURE_PARTICLE_STEPS_H
#define DEBYE_STRUCTURE_PARTICLE_STEPS_H

#include "structure/particle_sizes.h"

/* Counts the atoms at a value of the dimension, in angstrom. It never rises after it has fallen,
   nor falls after it has risen. */
typedef struct {
    debye_status (*count)(const void *context, double value, double *atoms, debye_error *error);
    const void *context;
    struct found_steps *found; /* may be NULL; steps_find looks there first, and adds to it */
} step_counter;

/* The ends of the steps that one counter has shown so far. */
typedef struct found_steps {
    pool *memory;
    size_t count, capacity;
    double (*ends)[2];
} found_steps;

typedef struct {
    double value, atoms, weight;
} step_node;

typedef struct {
    size_t count, capacity;
    step_node *nodes; /* ascending; their weights add to 1 */
    double error;     /* an estimate, relative, of the mean of a pattern */
} step_rule;

typedef struct {
    size_law law;
    double largest;
    /* Nodes are no further apart than this within a step, where the atoms move with the value. */
    double widest;
    double least_gap; /* steps that are closer than this may always be merged */
} step_request;

/* Makes a zeroed rule for a log-normal law. It has a node in each step, but merges those that are
   very close together or far out in the tails. */
debye_status steps_weigh(step_counter counter, const step_request *request, pool *memory,
                         step_rule *rule, debye_error *error);

/* The ends of the step that a value from 0 to `most` is on. Both are above 0. */
debye_status steps_find(step_counter counter, double value, double most, double ends[2],
                        debye_error *error);

/* Makes a zeroed rule for one value from 0 to `most`, that is continuous for a fit. Each particle
   stands at the geometric mean of its ends, and between two such the weights change linearly. */
debye_status steps_interpolate(step_counter counter, double value, double most, pool *memory,
                               step_rule *rule, debye_error *error);

#endif
