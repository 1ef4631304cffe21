/* The part of a fit that moves the atoms. Each round is a descent in the positions, with the linear
   part solved at every step, and then a fit of the other parameters. */
#include "calc/gradient.h"
#include "calc/restraints.h"
#include "fit/quasi_newton.h"
#include "job/refine.h"

enum { STEPS_IN_A_ROUND = 25 };
/* A round that changes Rw by less than this share of it, or than this much, is the last. */
static const double settled_share = 5e-4, settled_change = 1e-6;
/* The random shifts at the start, as a fraction of the restraints' length. A symmetric structure is
   a saddle point, which a descent could not leave. */
static const double jitter = 0.1;
static const double gradient_tolerance = 1e-4;

typedef struct {
    refinement *fit;
    pool memory;
    size_t count; /* of coordinates */
    restraints limits;
    quasi_newton descent;
    double *at, *weights, *gradient_of_part;
    double first_rw;
} atom_fit;

static calc_frame *frame_of(const atom_fit *self, size_t part) {
    return self->fit->candidate->parts[part].frames[0];
}

static ensemble *model_of(const atom_fit *self, size_t part) {
    return &self->fit->candidate->parts[part].members->model;
}

static void place_atoms(const atom_fit *self, const double *at) {
    for (size_t part = 0; part < self->fit->candidate->joint->part_count; part++) {
        calc_frame *frame = frame_of(self, part);
        memcpy(frame->read.xyz, at, self->count * sizeof *at);
        frame->extent = sample_measure(&frame->read, &model_of(self, part)->calc.view);
        self->fit->candidate->parts[part].members->is_known = false;
    }
}

/* The weighted sum of the squares of the data, or of what the last solution leaves of them. */
static double sum_squares(const refinement *fit, bool of_residuals) {
    double sum = 0;
    for (size_t b = 0; b < fit->problem.block_count; b++) {
        const fit_block *block = &fit->blocks[b];
        const double *fitted = fit->candidate->found.solution.blocks[b].fitted;
        for (size_t k = 0; k < block->count; k++)
            sum += pow((block->y[k] - (of_residuals ? fitted[k] : 0)) / block->error[k], 2);
    }
    return sum;
}

static double rw_of(const refinement *fit) {
    return sqrt(sum_squares(fit, true) / sum_squares(fit, false));
}

/* The linear part is at its minimum, so its own change adds nothing. */
static debye_status add_gradient(atom_fit *self, size_t part, double divisor, double *gradient,
                                 debye_error *error) {
    const fit_block *block = &self->fit->blocks[part];
    const double *fitted = self->fit->candidate->found.solution.blocks[part].fitted;
    const double factor = 2 * problem_scale(self->fit, part) / divisor;
    for (size_t k = 0; k < block->count; k++)
        self->weights[k] = factor * (fitted[k] - block->y[k]) / pow(block->error[k], 2);
    const ensemble *held = model_of(self, part);
    const curve_context context = calculator_context(&held->calc, &frame_of(self, part)->sample);
    sum_options options = held->calc.with.options;
    options.tolerance = gradient_tolerance;
    const gradient_request wanted = {
        held->curve, self->weights, {self->count / 3, .positions = self->gradient_of_part}};
    TRY(gradient_of_sample(&context, &held->groups->box, &wanted, &options, error));
    for (size_t n = 0; n < self->count; n++)
        gradient[n] += self->gradient_of_part[n];
    return DEBYE_OK;
}

/* The square of Rw over its first value, and the restraints' penalty. */
static debye_status evaluate(void *context, const double *at, double *value, double *gradient,
                             debye_error *error) {
    atom_fit *self = context;
    refinement *fit = self->fit;
    const size_t parts = fit->candidate->joint->part_count;
    place_atoms(self, at);
    for (size_t part = 0; part < parts; part++)
        TRY(ensemble_count(model_of(self, part), fit->candidate->parts[part].values, false, error));
    TRY(fit_solve_linear(&fit->problem, &fit->candidate->found.solution, error));
    const double divisor = sum_squares(fit, false) * self->first_rw * self->first_rw;
    memset(gradient, 0, self->count * sizeof *gradient);
    for (size_t part = 0; part < parts; part++)
        TRY(add_gradient(self, part, divisor, gradient, error));
    *value = sum_squares(fit, true) / divisor + restraints_penalty(&self->limits, gradient);
    return DEBYE_OK;
}

debye_status positions_check(const fit_candidate *candidate, debye_error *error) {
    const char *where = candidate->joint->given->of[FIT_FREE].where;
    const structure *first = &candidate->parts->frames[0]->read;
    for (size_t part = 0; part < candidate->joint->part_count; part++) {
        const calc_frame *frame = candidate->parts[part].frames[0];
        if (candidate->parts[part].count > 1)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%spositions can be free for only one structure, but there are %zu frames; "
                        "choose one with structure.frames",
                        where, candidate->parts[part].count);
        TRY(restraints_check_count((double)frame->read.count, false, frame->source, error));
        TRY(restraints_check(&frame->read, frame->source, error));
        if (frame->read.count != first->count ||
            memcmp(frame->read.xyz, first->xyz, 3 * first->count * sizeof *first->xyz) != 0)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%spositions can be free only if all data sets use the same atoms", where);
    }
    return DEBYE_OK;
}

/* The restraints are in the lengths of the file, which a fit of the expansion changes. */
static double follow_stretch(atom_fit *self) {
    const model_view *view = &model_of(self, 0)->calc.view;
    self->limits.most_shift = view->phase->movement.most_shift / view_stretch(view);
    return view_stretch(view);
}

static debye_status open_fit(atom_fit *self, debye_error *error) {
    const fit_candidate *candidate = self->fit->candidate;
    const model_view *view = &model_of(self, 0)->calc.view;
    size_t points = 0;
    double length = view->phase->movement.most_shift;
    for (size_t part = 0; part < candidate->joint->part_count; part++) {
        points = self->fit->blocks[part].count > points ? self->fit->blocks[part].count : points;
        length = fmin(length, M_PI / model_of(self, part)->calc.grid.max_q);
    }
    self->limits = (restraints){.atoms = &frame_of(self, 0)->read,
                                .is_periodic = view_is_periodic(view),
                                .closest = view->phase->movement.closest,
                                .length = length};
    (void)follow_stretch(self);
    self->count = 3 * self->limits.atoms->count;
    self->descent = (quasi_newton){self->count, length, evaluate, .context = self};
    self->at = POOL_ARRAY(&self->memory, double, self->count);
    self->gradient_of_part = POOL_ARRAY(&self->memory, double, self->count);
    self->weights = POOL_ARRAY(&self->memory, double, points);
    if (!self->at || !self->gradient_of_part || !self->weights)
        return OUT_OF_MEMORY(error);
    TRY(restraints_open(&self->limits, error));
    return quasi_newton_open(&self->descent, &self->memory, error);
}

/* By a fixed sequence, and so that the centre stays. */
static void shake(const atom_fit *self) {
    uint64_t state = 1;
    double mean[3] = {0};
    for (size_t n = 0; n < self->count; n++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        self->at[n] = jitter * self->limits.length * ((double)(state >> 11) * 0x1p-53 - 0.5);
        mean[n % 3] += 3 * self->at[n] / (double)self->count;
    }
    for (size_t n = 0; n < self->count; n++)
        self->at[n] += self->limits.start[n] - mean[n % 3];
}

/* Puts the atoms at that share of their shifts, and fits the other parameters there. */
static debye_status settle(atom_fit *self, double share, restraint_state *state,
                           debye_error *error) {
    for (size_t n = 0; share != 1 && n < self->count; n++)
        self->at[n] = self->limits.start[n] + share * (self->at[n] - self->limits.start[n]);
    place_atoms(self, self->at);
    TRY(refine_parameters(self->fit, false, error));
    (void)follow_stretch(self);
    return restraints_measure(&self->limits, state, error);
}

static debye_status move_atoms(atom_fit *self, debye_error *error) {
    refinement *fit = self->fit;
    fit_outcome *found = &fit->candidate->found;
    TRY(open_fit(self, error));
    const double start_rw = rw_of(fit);
    self->first_rw = fmax(start_rw, settled_change);
    shake(self);
    restraint_state state = {0};
    bool is_settled = false;
    int rounds = 0;
    for (; !is_settled && rounds < fit->problem.max_iterations; rounds++) {
        const double before = rw_of(fit);
        TRY(quasi_newton_descend(&self->descent, self->at, STEPS_IN_A_ROUND, error));
        TRY(settle(self, 1, &state, error));
        is_settled = restraints_hold(&self->limits, &state) &&
                     fabs(rw_of(fit) - before) < settled_share * before + settled_change;
        restraints_update(&self->limits);
    }
    /* A fit that was cut short keeps to the restraints too, as the start does. */
    for (int n = 0; n < 10 && !restraints_hold(&self->limits, &state); n++)
        TRY(settle(self, 1 - fmin(0.01 * exp2(n), 1), &state, error));
    if (rw_of(fit) > start_rw)
        TRY(settle(self, 0, &state, error));
    const double stretch = follow_stretch(self);
    found->moved = (moved_atoms){self->count / 3, stretch * state.rms_shift,
                                 stretch * state.largest_shift, state.closest};
    found->solution.iterations += rounds;
    found->solution.converged &= is_settled;
    found->solution.ran_out |= !is_settled;
    return DEBYE_OK;
}

debye_status positions_refine(refinement *fit, debye_error *error) {
    atom_fit self = {.fit = fit};
    const debye_status status = move_atoms(&self, error);
    pool_release(&self.limits.memory);
    pool_release(&self.memory);
    return status;
}
