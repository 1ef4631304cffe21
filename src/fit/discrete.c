/* The cost is ragged along a discrete parameter, and a descent would end in the first dip. So that
   parameter is held on one step after another, ever nearer together, while the others descend.
   Several discrete parameters take turns, until none of them moves. */
#include "fit/work.h"

/* As logarithms: how far apart the first values are, and how far from the start they go at least.
 */
static const double first_gap = 0.05, least_reach = 0.4;
/* The ends of a step are not exact, and a value must be past them by this share. */
static const double past_end = 1e-5;
/* A parameter that slides keeps this share of its step away from the ends. */
static const double slide_margin = 0.01;
/* Values that are tried beyond the best so far. */
enum { TRIED_AHEAD = 2, MOST_TRIED = 40, MOST_TURNS = 8 };
/* In variances: a smaller gain is no reason to go on. */
static const double least_gain = 0.1;

typedef struct {
    double *at;
    double ends[2], cost;
    bool converged;
} trial;

typedef struct {
    fit_work *work;
    size_t index;
    trial best, middle, step;
} discrete_search;

static debye_status open_search(fit_work *work, discrete_search *self, debye_error *error) {
    *self = (discrete_search){work,
                              0,
                              {.at = work_new_position(work)},
                              {.at = work_new_position(work)},
                              {.at = work_new_position(work)}};
    return self->best.at && self->middle.at && self->step.at ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static void copy_trial(const fit_work *work, trial *to, const trial *from) {
    double *room = to->at;
    *to = *from;
    work_copy(work, to->at = room, from->at);
}

static double variance_of(const fit_work *work, const trial *best) {
    return best->cost / work_freedom(work);
}

static debye_status go_to_step(const discrete_search *self, double value, trial *step,
                               debye_error *error) {
    const fit_problem *problem = self->work->problem;
    TRY(problem->step_of(problem->context, self->index, value, step->ends, error));
    step->at[self->index] = sqrt(step->ends[0] * step->ends[1]);
    return DEBYE_OK;
}

static debye_status try_step(const discrete_search *self, double value, trial *step,
                             debye_error *error) {
    TRY(go_to_step(self, value, step, error));
    TRY(descend(self->work, step->at, &step->converged, error));
    fit_work *work = self->work;
    step->cost = work->cost;
    if (!POOL_GROW(&work->memory, work->tried, work->tried_count, work->tried_capacity))
        return OUT_OF_MEMORY(error);
    work->tried[work->tried_count++] = (tried_step){self->index, step->at[self->index], step->cost};
    return DEBYE_OK;
}

/* Down for side 0 and up for 1, by the gap or else to the next step. NAN past the bounds. */
static double next_value(const discrete_search *self, int side, double gap) {
    const size_t j = self->index;
    const trial *step = &self->step;
    const double value = side ? fmax(step->at[j] * exp(gap), step->ends[1] * (1 + past_end))
                              : fmin(step->at[j] / exp(gap), step->ends[0] * (1 - past_end));
    return value < self->work->min[j] || value > self->work->max[j] ? NAN : value;
}

/* Keeps the step if it is the best, and says whether it is notably so. */
static bool keep_if_best(discrete_search *self) {
    const bool gains =
        self->step.cost < self->best.cost - least_gain * variance_of(self->work, &self->step);
    if (self->step.cost < self->best.cost)
        copy_trial(self->work, &self->best, &self->step);
    return gains;
}

static debye_status walk(discrete_search *self, int side, double gap, double reach,
                         debye_error *error) {
    fit_work *work = self->work;
    const double given = work->cost_to_beat;
    copy_trial(work, &self->step, &self->middle);
    for (int n = 0, ahead = 0; n < MOST_TRIED && (ahead < TRIED_AHEAD || n * gap < reach); n++) {
        const double value = next_value(self, side, gap);
        if (isnan(value))
            break;
        work->cost_to_beat = fmin(given, self->best.cost);
        const debye_status status = try_step(self, value, &self->step, error);
        work->cost_to_beat = given;
        if (status != DEBYE_OK)
            return status == FIT_NO_CURVE ? DEBYE_OK : status;
        ahead = keep_if_best(self) ? 0 : ahead + 1;
    }
    return DEBYE_OK;
}

static debye_status walk_both_ways(discrete_search *self, double gap, double reach,
                                   debye_error *error) {
    copy_trial(self->work, &self->middle, &self->best);
    TRY(walk(self, 0, gap, reach, error));
    return walk(self, 1, gap, reach, error);
}

static debye_status begin(discrete_search *self, debye_error *error) {
    /* The steps of one parameter may depend on the others, as the model last saw them. */
    TRY(work_visit(self->work, self->best.at, error));
    return try_step(self, self->best.at[self->index], &self->best, error);
}

static debye_status search_one(discrete_search *self, double reach, debye_error *error) {
    TRY(begin(self, error));
    for (int halvings = 0;; halvings++) {
        const double gap = ldexp(first_gap, -halvings);
        TRY(walk_both_ways(self, gap, halvings ? 0 : reach, error));
        if (gap < fmax(log(self->best.ends[1] / self->best.ends[0]) / 2, 1e-4))
            return DEBYE_OK;
    }
}

/* ---- A nested search ----
   Taking turns finds no way along a narrow valley, such as that of a diameter and a thickness which
   keep the composition. So each inner parameter is searched on every step of the others. */

typedef struct {
    double outer_gap, inner_gap, reach, inner_reach;
} nesting;

static const nesting nestings[] = {
    {0.07, 0.15, 0.4, 0}, {0.02, 0.05, 0.06, 0}, {0.007, 0.02, 0.02, 0}};
/* The first level where a parameter is jagged. */
static const nesting thorough_nesting = {0.035, 0.06, 0.4, 0.4};

static bool is_inner(const fit_work *work, size_t j) {
    return work->is_held[j] && work->problem->parameters[j].is_inner;
}

static debye_status walk_inner(discrete_search *inner, double gap, double reach,
                               debye_error *error) {
    for (inner->index = 0; inner->index < inner->work->problem->count; inner->index++) {
        if (!is_inner(inner->work, inner->index))
            continue;
        TRY(begin(inner, error));
        TRY(walk_both_ways(inner, gap, reach, error));
    }
    return DEBYE_OK;
}

/* It starts from the outer search's middle each time, so as to carry no bad step's values along. */
static debye_status try_nested(discrete_search *outer, discrete_search *inner, nesting by,
                               double value, debye_error *error) {
    fit_work *work = outer->work;
    trial *step = &outer->step;
    work_copy(work, step->at, outer->middle.at);
    TRY(go_to_step(outer, value, step, error));
    work_copy(work, inner->best.at, step->at);
    if (by.inner_reach > 0)
        TRY(walk_inner(inner, by.inner_gap, by.inner_reach, error));
    TRY(walk_inner(inner, by.inner_gap, 0, error));
    work_copy(work, step->at, inner->best.at);
    step->cost = inner->best.cost;
    return DEBYE_OK;
}

/* The walk down includes the middle. */
static debye_status walk_nested(discrete_search *outer, discrete_search *inner, nesting by,
                                int side, debye_error *error) {
    fit_work *work = outer->work;
    double value = outer->middle.at[outer->index];
    if (side == 1) {
        TRY(go_to_step(outer, value, &outer->step, error));
        value = next_value(outer, side, by.outer_gap);
    }
    for (int n = 0, ahead = 0;
         n < MOST_TRIED && !isnan(value) && (ahead < TRIED_AHEAD || n * by.outer_gap < by.reach);
         n++) {
        work->cost_to_beat = outer->best.cost;
        const debye_status status = try_nested(outer, inner, by, value, error);
        work->cost_to_beat = INFINITY;
        if (status != DEBYE_OK)
            return status == FIT_NO_CURVE ? DEBYE_OK : status;
        ahead = keep_if_best(outer) ? 0 : ahead + 1;
        value = next_value(outer, side, by.outer_gap);
    }
    return DEBYE_OK;
}

static debye_status search_nested(discrete_search *outer, bool is_jagged, debye_error *error) {
    fit_work *work = outer->work;
    discrete_search inner;
    TRY(open_search(work, &inner, error));
    for (size_t level = 0; level < sizeof nestings / sizeof *nestings; level++) {
        const nesting by = level == 0 && is_jagged ? thorough_nesting : nestings[level];
        for (outer->index = 0; outer->index < work->problem->count; outer->index++) {
            if (!work->is_held[outer->index] || is_inner(work, outer->index))
                continue;
            outer->best.cost = INFINITY;
            copy_trial(work, &outer->middle, &outer->best);
            TRY(walk_nested(outer, &inner, by, 0, error));
            TRY(walk_nested(outer, &inner, by, 1, error));
        }
    }
    return DEBYE_OK;
}

/* A full descent on a step that is far off may run into a corner, and stay there. So the first
   walks have a cost to beat of 0, which takes only the steps that gain much. */
static debye_status search_roughly(discrete_search *self, debye_error *error) {
    fit_work *work = self->work;
    work->cost_to_beat = 0;
    for (self->index = 0; self->index < work->problem->count; self->index++) {
        if (!work->is_held[self->index])
            continue;
        TRY(begin(self, error));
        TRY(walk_both_ways(self, first_gap, least_reach, error));
    }
    work->cost_to_beat = INFINITY;
    return DEBYE_OK;
}

/* ---- The whole search ---- */

/* Holds all the discrete parameters or lets them go, and counts them. */
static size_t hold_discrete(fit_work *work, bool holds) {
    size_t count = 0;
    for (size_t j = 0; j < work->problem->count; j++) {
        work->is_held[j] = holds && work->problem->parameters[j].kind == FIT_DISCRETE;
        count += work->is_held[j];
    }
    work->has_jacobian = false;
    return count;
}

static debye_status take_turns(discrete_search *self, size_t count, double reach, bool *converged,
                               debye_error *error) {
    const fit_work *work = self->work;
    size_t settled = 0; /* since the last that moved, which counts too */
    self->index = 0;
    for (size_t turn = 0; settled < count && turn < MOST_TURNS * count; turn++) {
        while (!work->is_held[self->index])
            self->index = (self->index + 1) % work->problem->count;
        const double before = self->best.at[self->index];
        TRY(search_one(self, turn < 2 * count ? reach : 0, error));
        const bool has_moved = before < self->best.ends[0] || before > self->best.ends[1];
        settled = has_moved ? 1 : settled + 1;
        self->index = (self->index + 1) % work->problem->count;
    }
    *converged = self->best.converged && settled == count;
    return DEBYE_OK;
}

/* On a bad step the continuous parameters may have run into a corner, and stayed there. So they
   descend from their starts once more. */
static debye_status descend_afresh(discrete_search *self, const double *start, bool *gains,
                                   debye_error *error) {
    fit_work *work = self->work;
    for (size_t j = 0; j < work->problem->count; j++)
        self->step.at[j] = work->is_held[j] ? self->best.at[j] : start[j];
    const debye_status status = descend(work, self->step.at, &self->step.converged, error);
    *gains = status == DEBYE_OK && work->cost < self->best.cost - variance_of(work, &self->best);
    if (*gains)
        work_copy(work, self->best.at, self->step.at);
    return status == FIT_NO_CURVE ? DEBYE_OK : status;
}

/* Lets one parameter descend with the continuous ones, between the ends of its step. */
static debye_status slide(fit_work *work, size_t j, double *at, debye_error *error) {
    const double min = work->min[j], max = work->max[j];
    double ends[2];
    bool converged = false;
    TRY(work_visit(work, at, error));
    TRY(work->problem->step_of(work->problem->context, j, at[j], ends, error));
    if (!work_step_is_wide(work, at, j, ends))
        return DEBYE_OK;
    const double margin = slide_margin * (ends[1] - ends[0]);
    work->min[j] = fmin(fmax(min, ends[0] + margin), at[j]);
    work->max[j] = fmax(fmin(max, ends[1] - margin), at[j]);
    work->is_held[j] = work->has_jacobian = false;
    const debye_status status = descend(work, at, &converged, error);
    work->min[j] = min;
    work->max[j] = max;
    work->is_held[j] = true;
    return status;
}

debye_status search_discrete(fit_work *work, bool is_far, double *at, bool *converged,
                             debye_error *error) {
    const size_t count = hold_discrete(work, true);
    if (count == 0)
        return descend(work, at, converged, error);
    discrete_search self;
    TRY(open_search(work, &self, error));
    work_copy(work, self.best.at, at);
    size_t inner = 0;
    bool is_jagged = false;
    for (size_t j = 0; j < work->problem->count; j++) {
        inner += is_inner(work, j);
        is_jagged |= work->is_held[j] && work->problem->parameters[j].is_jagged;
    }
    const bool nests = inner > 0 && inner < count;
    if (is_far)
        TRY(nests ? search_nested(&self, is_jagged, error) : search_roughly(&self, error));
    TRY(take_turns(&self, count, nests && !(is_far && is_jagged) ? 0 : least_reach, converged,
                   error));
    bool gains = false;
    if (is_far)
        TRY(descend_afresh(&self, at, &gains, error));
    if (gains)
        TRY(take_turns(&self, count, least_reach, converged, error));
    work_copy(work, at, self.best.at);
    for (size_t j = 0; j < work->problem->count; j++)
        if (work->is_held[j] && work->problem->parameters[j].slides)
            TRY(slide(work, j, at, error));
    (void)hold_discrete(work, false);
    return DEBYE_OK;
}
