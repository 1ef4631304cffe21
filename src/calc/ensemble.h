/* Frames that are held with their pairs, to give their mean curve for any values of the free
   parameters. It keeps as little as those need: the pair sums where only factors change, and
   otherwise the distances. Ensembles may be used side by side, each by one thread. */
#ifndef DEBYE_CALC_ENSEMBLE_H
#define DEBYE_CALC_ENSEMBLE_H

#include "calc/calculator.h"
#include "calc/family.h"
#include "calc/pair_store.h"

/* Frames that follow one another and are alike. The first one's sample stands for all. */
typedef struct {
    calc_frame **frames;
    size_t count;
    pair_store store;
    box_pattern box;
    particle_family family;
    particle_set
        first; /* once the frame has the particles of the final size; its sample has this cell */
} frame_group;

/* A zeroed one may be released. It must not move. */
typedef struct {
    calculator calc; /* its totals are those of the curve last made */
    curve_kind curve;
    pass_kind pass;
    unsigned effects;
    double *values;
    calc_frame **frames;
    size_t frame_count, group_count;
    frame_group *groups;
    double counted_stretch, counted_cutoff;
    bool follows_size;
    bool is_varied; /* as it was last counted */
} ensemble;

/* The frames are admitted and prepared by `parent`, whose request is for one curve. The progress of
   the options is asked between curves too. */
debye_status ensemble_open(ensemble *self, const calculator *parent, const sum_options *options,
                           calc_frame **frames, size_t count, debye_error *error);

void ensemble_release(ensemble *self);

/* Frees the pairs and the grid, for one that is to give no more curves. Its totals stay. */
void ensemble_retire(ensemble *self);

/* ensemble_count.c: counts the pairs at these values, for them alone or, if `varied`, for others
   too. */
debye_status ensemble_count(ensemble *self, const double *values, bool varied, debye_error *error);

/* ensemble_count.c: where a GPU is named or quicker, counts the pairs of up to BATCH_FRAMES small
   frames in one launch, before each is given an ensemble of its own. They are as for ensemble_open.
   Those that were counted then have `counted.distances`. */
debye_status ensembles_count_ahead(calculator *calc, const sum_options *options,
                                   calc_frame **frames, size_t count, debye_error *error);

/* Writes the curve at the request's points. An `exact` one has an error estimate that holds at
   these values, or else an infinite one. It may give FIT_NO_CURVE. */
debye_status ensemble_curve(ensemble *self, const double *values, bool exact, double *curve,
                            debye_error *error);

/* Whether the sizes are a distribution, which a grid of sizes follows only roughly. */
static inline bool ensemble_has_rough_sizes(const ensemble *self) {
    return self->follows_size && self->calc.view.value[PARAM_SIZE_SD] > 0 &&
           !population_varies(&self->calc.view);
}

/* Makes such sizes as exact at these values as a run's. */
debye_status ensemble_correct_sizes(ensemble *self, const double *values, debye_error *error);

/* How the last exact curve compares with a run at its values. */
typedef enum {
    CURVE_FINAL, /* it is within the tolerance */
    CURVE_NEAR,  /* it must be counted again for the result, which will not move a minimum */
    CURVE_STALE  /* the values have left what the pairs were counted for */
} curve_state;

curve_state ensemble_state(const ensemble *self);

/* The width of a local minimum along a free parameter, or 0 if it has none. */
double ensemble_scan_step(const ensemble *self, const parameter *row);

/* The shortest distance above `least` between two atoms as they were read, or infinity. */
debye_status ensemble_nearest_distance(const ensemble *self, double least, double *nearest,
                                       debye_error *error);

/* The values of a discrete parameter that give the same particle as this one: both finite, and
 * above 0. */
debye_status ensemble_size_step(const ensemble *self, parameter_id id, double value, double ends[2],
                                debye_error *error);

/* After the last curve: completes the totals, as a run of these frames would leave them. */
debye_status ensemble_finish(ensemble *self, debye_error *error);

/* ---- For ensemble_count.c ---- */

unsigned ensemble_effects(const model_view *view);
void ensemble_set(ensemble *self, const double *values);
debye_status ensemble_follow(ensemble *self, debye_error *error);
debye_status ensemble_make_grid(ensemble *self, debye_error *error);
void ensemble_forget_counts(ensemble *self);

#endif
