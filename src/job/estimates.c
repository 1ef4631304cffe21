/* From the solver's solution to what is reported: each parameter, the weights and the fractions.
   The uncertainty of one that follows from others comes from theirs and their correlations. */
#include "calc/mixture.h"
#include "job/refine.h"

/* Correlations of at least this size are reported. */
static const double strong_correlation = 0.9;

/* The solver's estimates are numbered through its parameters and then its factors. */
static const fit_estimate *estimate_at(const refinement *self, size_t i) {
    const fit_solution *solution = &self->candidate->found.solution;
    return i < self->problem.count ? &solution->parameters[i]
                                   : &solution->factors[i - self->problem.count];
}

typedef struct {
    const refinement *fit;
    size_t first;
    const double *slope;
} estimate_sum;

static fit_contribution estimate_contribution(const void *context, size_t index) {
    const estimate_sum *sum = context;
    const size_t at = sum->first + index;
    return fit_contribution_of(sum->slope[index], estimate_at(sum->fit, at)->sigma, at);
}

/* The uncertainty of the sum of slope[i] times estimate first + i. */
static double sigma_along(const refinement *self, size_t first, size_t count, const double *slope) {
    return fit_propagate(&self->candidate->found.solution, count, estimate_contribution,
                         &(estimate_sum){self, first, slope});
}

/* A factor of a curve that is for one atom goes as the weight times the number of atoms. */
static double size_of(const fit_member *member) {
    const calculator *calc = &member->model.calc;
    const bool is_per_atom =
        member->model.curve == CURVE_PDF || calc->view.request.normalisation == NORMALISE_ATOM;
    return is_per_atom ? calc->totals.curves.sum.value[COUNTER_OCCUPIED] : 1;
}

static debye_status list_weights(const refinement *self, debye_error *error) {
    fit_candidate *candidate = self->candidate;
    fit_outcome *found = &candidate->found;
    const held_part *held = candidate->parts;
    const fit_estimate *factors = found->solution.factors;
    const size_t count = found->weight_count = held->member_count;
    double *slope = POOL_ARRAY(&candidate->memory, double, count), scale = 0, total = 0;
    found->weights = POOL_ARRAY(&candidate->memory, fit_estimate, count);
    if (!slope || !found->weights)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        scale += factors[i].value;
        total += factors[i].value / size_of(&held->members[i]);
        slope[i] = 1;
    }
    if (total == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "every weight is 0: the structures do not match the data at all; check "
                    "fit.curve, fit.axis and q.unit");
    found->estimates[self->sources->row] =
        (fit_estimate){scale, sigma_along(self, self->problem.count, count, slope), false};
    for (size_t i = 0; i < count; i++) {
        const double weight = held->weights[i] =
            factors[i].value / size_of(&held->members[i]) / total;
        const bool is_held = factors[i].sigma == 0;
        for (size_t j = 0; !is_held && j < count; j++)
            slope[j] = ((i == j) - weight) / size_of(&held->members[j]) / total;
        found->weights[i] = (fit_estimate){
            weight, is_held ? 0 : sigma_along(self, self->problem.count, count, slope),
            weight == 0};
    }
    return DEBYE_OK;
}

/* Writes the fractions by atom and then by mass, at the solution or a step from it. */
static debye_status find_shares(refinement *self, const double *mass, size_t moved, double step,
                                double *shares, debye_error *error) {
    const size_t phases = self->candidate->joint->phase_count;
    TRY(problem_take_solution(self, error));
    if (step != 0) {
        self->searched[moved] += step;
        TRY(space_take(&self->space, self->searched, error));
    }
    double total = 0;
    for (size_t p = 0; p < phases; p++)
        total += (shares[p] = self->candidate->fractions[p]) * mass[p];
    for (size_t p = 0; p < phases; p++)
        shares[phases + p] = shares[p] * mass[p] / total;
    return DEBYE_OK;
}

static debye_status list_phases(refinement *self, debye_error *error) {
    static const double step = 1e-6;
    fit_candidate *candidate = self->candidate;
    fit_outcome *found = &candidate->found;
    const size_t phases = candidate->joint->phase_count, count = self->problem.count;
    double *mass = POOL_ARRAY(&candidate->memory, double, 5 * phases);
    double *slope = pool_take(&candidate->memory, 2 * phases, count * sizeof *slope);
    found->fractions = POOL_ARRAY(&candidate->memory, fit_estimate, 2 * phases);
    if (!mass || !slope || !found->fractions)
        return OUT_OF_MEMORY(error);
    double *shares = mass + phases, *beside = shares + 2 * phases;
    for (size_t p = 0; p < phases; p++)
        mass[p] = mixture_mean_mass(candidate->parts[p].frames, candidate->parts[p].count);
    TRY(find_shares(self, mass, 0, 0, shares, error));
    for (size_t j = 0; j < count; j++) {
        TRY(find_shares(self, mass, j, step, beside, error));
        for (size_t i = 0; i < 2 * phases; i++)
            slope[i * count + j] = (beside[i] - shares[i]) / step;
    }
    for (size_t i = 0; i < 2 * phases; i++)
        found->fractions[i] = (fit_estimate){
            shares[i], sigma_along(self, 0, count, &slope[i * count]), shares[i] == 0};
    if (self->space.remainder != NO_PARAMETER)
        found->estimates[self->space.remainder] =
            found->fractions[candidate->joint->rows[self->space.remainder].entry];
    return problem_take_solution(self, error);
}

/* <D^4> / <D^3> of a phase whose log-normal sizes are free. */
static fit_estimate diameter_by_volume(const fit_candidate *candidate, size_t part) {
    const model *own = &candidate->joint->parts[part].model;
    const size_t *row = own->phases->parameter;
    const double *values = candidate->parts[part].values;
    if (own->phases->particle.bins.are_fitted)
        return candidate->found.sizes.mean_by_volume;
    if (row[PARAM_SIZE_MEAN] == NO_PARAMETER || !(values[row[PARAM_SIZE_MEAN]] > 0))
        return (fit_estimate){0};
    const double mean = values[row[PARAM_SIZE_MEAN]], ratio = values[row[PARAM_SIZE_SD]] / mean;
    /* Lengths of their own leave the volume going as the square. */
    const double power = own->phases->particle.by_volume      ? 0
                         : values[row[PARAM_LENGTH_MEAN]] > 0 ? 2
                                                              : 3;
    const double gain = pow(1 + ratio * ratio, power);
    const double by_sd = gain * 2 * power * ratio / (1 + ratio * ratio);
    size_t rows[2], count = 0;
    double slopes[2];
    for (size_t j = 0; j < own->parameters.free_count; j++) {
        const size_t at = own->parameters.free[j];
        if (at != row[PARAM_SIZE_MEAN] && at != row[PARAM_SIZE_SD])
            continue;
        rows[count] = candidate->joint->row_of[part][j];
        slopes[count++] = at == row[PARAM_SIZE_SD] ? by_sd : gain - ratio * by_sd;
    }
    return (fit_estimate){count ? mean * gain : 0,
                          outcome_sigma(&candidate->found, rows, slopes, count), false};
}

/* The row that one of the solver's estimates is, or NO_PARAMETER. */
static size_t row_at(const refinement *self, size_t i) {
    if (i < self->problem.count)
        return self->space.row[i];
    const size_t t = i - self->problem.count;
    return self->terms[t].is_free && !self->sources[t].member ? self->sources[t].row : NO_PARAMETER;
}

static debye_status list_correlations(const refinement *self, debye_error *error) {
    fit_outcome *found = &self->candidate->found;
    size_t capacity = 0;
    for (size_t i = 0; i < self->problem.count + self->problem.term_count; i++) {
        for (size_t j = 0; row_at(self, i) != NO_PARAMETER && j < i; j++) {
            const double value = fit_correlation(&found->solution, i, j);
            if (row_at(self, j) == NO_PARAMETER || fabs(value) < strong_correlation)
                continue;
            if (!POOL_GROW(&self->candidate->memory, found->pairs, found->pair_count, capacity))
                return OUT_OF_MEMORY(error);
            found->pairs[found->pair_count++] =
                (correlated_pair){row_at(self, j), row_at(self, i), value};
        }
    }
    return DEBYE_OK;
}

/* The solver's own chi2 and rw count the restraints too. */
static void sum_up(const refinement *self) {
    fit_outcome *found = &self->candidate->found;
    const size_t datasets = self->candidate->joint->dataset_count;
    double plain = 0, cost = 0, square = 0;
    for (size_t d = 0; d < datasets; d++) {
        const fit_block *block = &self->blocks[d];
        found->points += block->count;
        plain += found->solution.blocks[d].chi2 * (double)block->count;
        cost += found->solution.blocks[d].chi2 * block->weight * (double)block->count;
        for (size_t k = 0; k < block->count; k++) {
            square += pow(block->y[k] / block->error[k], 2);
            self->errors[d][k] *= sqrt(block->weight);
        }
    }
    found->errors = (const double *const *)self->errors;
    found->solution.chi2 =
        datasets > 1 ? plain / (double)found->points : found->solution.blocks->chi2;
    found->solution.rw = datasets > 1 ? sqrt(cost / square) : found->solution.blocks->rw;
}

debye_status estimates_list(refinement *self, debye_error *error) {
    const joint_model *joint = self->candidate->joint;
    fit_outcome *found = &self->candidate->found;
    found->joint = joint;
    found->estimates = POOL_ARRAY(&self->candidate->memory, fit_estimate, joint->count);
    found->solved_as = POOL_ARRAY(&self->candidate->memory, size_t, joint->count);
    found->diameters = POOL_ARRAY(&self->candidate->memory, fit_estimate, joint->phase_count);
    if (!found->estimates || !found->solved_as || !found->diameters)
        return OUT_OF_MEMORY(error);
    for (size_t j = 0; j < joint->count; j++)
        found->solved_as[j] = SIZE_MAX;
    for (size_t i = 0; i < self->problem.count + self->problem.term_count; i++) {
        if (row_at(self, i) == NO_PARAMETER)
            continue;
        found->estimates[row_at(self, i)] = *estimate_at(self, i);
        found->solved_as[row_at(self, i)] = i;
    }
    for (size_t j = 0; j < joint->count; j++) {
        const joint_parameter *row = &joint->rows[j];
        if (row->id == PARAM_BACKGROUND)
            found->estimates[j] =
                found->solution.blocks[row->part / joint->phase_count].background[row->entry];
        if (row->source == NO_PARAMETER)
            continue;
        found->estimates[j] = (fit_estimate){
            self->space.values[j], fabs(row->times) * found->estimates[row->source].sigma, false};
        found->solved_as[j] = found->solved_as[row->source];
    }
    for (size_t p = 0; p < joint->phase_count; p++)
        found->diameters[p] = diameter_by_volume(self->candidate, p);
    sum_up(self);
    if (joint->has_free_weights)
        TRY(list_weights(self, error));
    if (joint->has_phases)
        TRY(list_phases(self, error));
    return list_correlations(self, error);
}
