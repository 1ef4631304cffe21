/* What the rest of the sums needs for a job on a lattice. */
#ifndef DEBYE_SUM_LATTICE_LATTICE_H
#define DEBYE_SUM_LATTICE_LATTICE_H

#include "sum/engine.h"

/* A thinned job keeps at most this many sizes. */
enum { THINNED_SIZES = 3 };

/* Either all the sizes are lists, or none is. */
static inline bool lattice_is_listed(const sum_lattice *lattice) {
    return lattice->sizes->xyz != NULL;
}

/* points.c: how many points one size has. */
double lattice_count(const sum_job *job, size_t size);

/* points.c: the sum of the squares of those; with growth, about that over all its levels too. */
double lattice_work(const sum_job *job);

static inline double lattice_step_count(const sum_lattice *lattice, size_t points) {
    const size_t *first = lattice->growth.first;
    return first ? (double)first[points * (size_t)lattice->sizes->extent[0]] : 0;
}

/* The particles that a lattice is the mean of: its sizes, and then the levels of its growth. */
static inline size_t lattice_member_count(const sum_lattice *lattice) {
    return lattice->size_count + lattice->growth.level_count;
}

/* points.c: makes a job of one of those, with its share, in memory of the pool. */
debye_status lattice_member(const sum_job *job, size_t index, pool *memory, sum_job *member,
                            debye_error *error);

/* points.c: makes the survey of one cell into that of the mean particle. */
void lattice_survey(task *work, point_set *sets);

/* points.c: one size as an ordinary job, with its points listed. It has the whole job's self
   term. */
debye_status lattice_list(const sum_job *job, size_t size, pool *memory, sum_job *listed,
                          debye_error *error);

/* points.c: a job of a few of the sizes and no growth, each with at most about `count` points that
   span it. */
debye_status lattice_thin(const sum_job *job, double count, pool *memory, sum_job *thinned,
                          debye_error *error);

/* listed.c: sum_make_plan, and sum_run for any engine but the lattice's own. */
debye_status lattice_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                               debye_error *error);
debye_status lattice_run_listed(const sum_job *job, const sum_options *options, sum_plan *plan,
                                sum_result *result, debye_error *error);

/* The job of one part of a lattice. */
static inline sum_job lattice_part(const sum_job *job, size_t part) {
    sum_job own = *job;
    own.lattice = &job->lattice->parts[part];
    return own;
}

/* listed.c: sum_make_plan for a lattice that has parts, which lattice_run_listed runs. */
debye_status lattice_plan_parts(const sum_job *job, const sum_options *options, sum_plan *plan,
                                debye_error *error);

#endif
