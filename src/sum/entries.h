/* The entries of a task listed set by set, and what a sample of their pairs says of them. */
#ifndef DEBYE_SUM_ENTRIES_H
#define DEBYE_SUM_ENTRIES_H

#include "sum/closeness.h"
#include "sum/engine.h"

/* Puts a point in one of `keys` classes. With `by_sign`, as many again follow for the entries of
   negative weight. */
typedef struct {
    size_t keys;
    size_t (*key_of)(const double xyz[3], const void *context);
    const void *context;
    bool by_sign;
} entry_classes;

typedef struct {
    const task *work;
    uint32_t *point; /* of each entry: by set, then by class, then in the order given */
    size_t keys;
    size_t *first;              /* [set * keys + key], and one past the last */
    const closeness *closeness; /* of each pair of sets */
} entry_list;

/* `classes` may be NULL for one class. */
debye_status entries_list(session *pass, const entry_classes *classes, entry_list *list,
                          debye_error *error);

/* A list with no points, from the sums over each pair of sets' sample. It borrows and changes
   them. */
entry_list entries_of_sample(const task *work, closeness *sums);

static inline size_t set_start(const entry_list *list, int set) {
    return list->first[(size_t)set * list->keys];
}

static inline const double *entry_xyz(const entry_list *list, size_t entry) {
    return &list->work->points->xyz[3 * (size_t)list->point[entry]];
}

/* The weight that engines see. */
static inline double entry_weight(const entry_list *list, int set, size_t entry) {
    const sum_points *points = list->work->points;
    if (list->work->sets[set].uniform)
        return 1;
    return point_weight(points, list->point[entry], set % points->channels) /
           list->work->sets[set].scale;
}

/* Upper bounds on two sums over the pairs of two sets: of |w w'| min(1, 1/(q r)), and of
   slope_squared(q, r). With a NULL list, the points are taken to fill a ball evenly. */
double term_sizes(const task *work, const entry_list *list, int a, int b, double q);
double term_slopes(const task *work, const entry_list *list, int a, int b, double q);

/* The first of those, over all pairs of sets. */
double all_term_sizes(const task *work, const entry_list *list, double q);

engine_cost entries_cost(const task *work, const hardware *machine);

#endif
