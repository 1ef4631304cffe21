/* The limits on atoms that a fit moves: their rms shift, and how close two of them may come. A
   descent keeps to them by an augmented Lagrangian: a penalty whose multipliers are brought up to
   date between descents. All lengths are those of the file. */
#ifndef DEBYE_CALC_RESTRAINTS_H
#define DEBYE_CALC_RESTRAINTS_H

#include "structure/structure.h"

typedef struct {
    size_t atom, other;
    double offset[3]; /* the whole edges that take the other to its image beside the atom */
    double multiplier;
} close_pair;

/* The caller sets those before the blank line, and zeroes the rest. */
typedef struct {
    const structure *atoms; /* which move */
    bool is_periodic;
    double most_shift, closest; /* the second is a share of `shortest` */
    double length;              /* a shift that changes the curve a good deal */

    pool memory;
    double *start;    /* [atom][3] */
    double *shortest; /* [species][species]: at the start; infinite where there is no pair */
    size_t count, capacity;
    close_pair *pairs; /* all that have come near their limit */
    double shift_multiplier, stiffness, violation;
} restraints;

/* A fit takes hundreds of steps, each with a sum and a gradient over all the pairs. */
enum { MOST_MOVED_ATOMS = 100000 };

/* Refuses more atoms than that, which need not be listed yet. `source` may be NULL. */
debye_status restraints_check_count(double count, bool is_rough, const char *source,
                                    debye_error *error);

/* Refuses atoms that cannot each move by itself. `source` is for the message. */
debye_status restraints_check(const structure *atoms, const char *source, debye_error *error);

/* Takes the atoms' positions as the start. Release the memory after a failure too. */
debye_status restraints_open(restraints *self, debye_error *error);

/* Gives the penalty where the atoms are, and adds its derivatives to gradient[atom][3]. */
double restraints_penalty(const restraints *self, double *gradient);

/* How far the atoms have moved. */
typedef struct {
    double rms_shift, largest_shift;
    double closest; /* the least share of its shortest distance that a pair has */
} restraint_state;

/* Also takes in the pairs that have come near their limit. */
debye_status restraints_measure(restraints *self, restraint_state *state, debye_error *error);

static inline bool restraints_hold(const restraints *self, const restraint_state *state) {
    return state->rms_shift <= self->most_shift && state->closest >= self->closest;
}

/* After a descent and a measure: makes the penalty fit the limits better. */
void restraints_update(restraints *self);

#endif
