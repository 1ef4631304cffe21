/* The model has the shares by number, which is what a run takes. The search has them by the volume
   of the shape, which is about what scattering at wide angles sees, and is smooth where the number
   of atoms goes in steps. */
#include "job/free_sizes.h"

enum { MOST_STEPS = 12 };
/* The sum of the changes of the shares: when the search ends, and when it has failed. */
static const double settled_change = 0.004, restless_change = 0.1;

typedef struct {
    refinement *fit;
    size_t phase;
    const size_bins *bins;
    fit_shares found;
    double *by_number;      /* [bin]: the shares as the model has them */
    double *atoms, *volume; /* [bin]: of its particle, over their means by those shares */
    pool memory;
} size_search;

static const size_bins *bins_of(const joint_model *joint, size_t part) {
    return &joint->parts[part].model.phases->particle.bins;
}

/* The first from `p` on whose sizes are to be found, or the number of phases. */
static size_t find_phase(const joint_model *joint, size_t p) {
    while (p < joint->phase_count && !bins_of(joint, p)->are_fitted)
        p++;
    return p;
}

debye_status free_sizes_check(const joint_model *joint, debye_error *error) {
    const size_t p = find_phase(joint, 0);
    if (p == joint->phase_count)
        return DEBYE_OK;
    const char *where = joint->parts[p].settings.of[SIZES_FORM].where;
    if (joint->has_free_weights)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.sizes.form = \"free\" cannot be combined with free weights; set "
                    "structure.weights, or make the structures phases",
                    where);
    if (find_phase(joint, p + 1) < joint->phase_count)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sonly one phase can have its sizes fitted with particle.sizes.form = \"free\"; give "
            "the others particle.sizes.mean and sd, or particle.sizes.shares",
            where);
    return DEBYE_OK;
}

/* Gives the model these shares by number, or with NULL all in one bin. */
static void put_shares(const size_search *self, const double *shares, size_t bin) {
    const fit_candidate *candidate = self->fit->candidate;
    const joint_model *joint = candidate->joint;
    for (size_t part = self->phase; part < joint->part_count; part += joint->phase_count) {
        const held_part *held = &candidate->parts[part];
        for (size_t k = 0; k < self->bins->count; k++)
            held->values[bins_of(joint, part)->first_row + k] = shares ? shares[k] : k == bin;
        for (size_t i = 0; i < held->member_count; i++)
            held->members[i].is_known = false;
    }
}

static bool is_for_one_atom(const joint_model *joint, size_t dataset) {
    const measurement *data = joint_data(joint, dataset);
    return joint->has_phases || data->curve == CURVE_PDF ||
           data->request.normalisation != NORMALISE_NONE;
}

static void divide_by_mean(const size_search *self, double *values) {
    double mean = 0;
    for (size_t k = 0; k < self->bins->count; k++)
        mean += self->by_number[k] * values[k];
    for (size_t k = 0; k < self->bins->count; k++)
        values[k] /= mean;
}

/* Writes the curve of each bin, for each data set. */
static debye_status make_curves(size_search *self, size_t points, double *curves,
                                debye_error *error) {
    fit_candidate *candidate = self->fit->candidate;
    const calculator *calc = &candidate->parts[self->phase].members->model.calc;
    /* From the largest down, so that the grid of q grows once. */
    for (size_t k = self->bins->count; k-- > 0;) {
        double *own = &curves[k * points];
        put_shares(self, NULL, k);
        for (size_t dataset = 0; dataset < candidate->joint->dataset_count; dataset++) {
            TRY(candidate_curve(candidate, dataset, false, own, error));
            own += self->fit->blocks[dataset].count;
        }
        self->atoms[k] =
            calc->totals.curves.sum.value[COUNTER_OCCUPIED] / (double)calc->totals.frames;
    }
    for (size_t k = 0; k < self->bins->count; k++)
        self->volume[k] =
            pow(size_bin_diameter(self->bins, k), calc->view.value[PARAM_LENGTH_MEAN] > 0 ? 2 : 3);
    divide_by_mean(self, self->atoms);
    divide_by_mean(self, self->volume);
    put_shares(self, self->by_number, 0);
    return DEBYE_OK;
}

/* What a bin's curve counts for in a data set, beside the present mean, if it has all the volume.
 */
static double gain_of(const size_search *self, size_t dataset, size_t k) {
    return (is_for_one_atom(self->fit->candidate->joint, dataset) ? self->atoms[k] : 1) /
           self->volume[k];
}

/* Turns a data set's curves into the changes that they would make. A free scale follows the gain,
   which makes them exactly linear. */
static void make_changes(const size_search *self, size_t dataset, size_t points, double *curves) {
    const size_t term = problem_scale_term(self->fit, dataset);
    const double scale = problem_scale(self->fit, dataset);
    double gain[MOST_SIZE_BINS] = {0};
    for (size_t k = 0; k < self->bins->count; k++)
        gain[k] = gain_of(self, dataset, k);
    for (double *at = curves; at < curves + self->fit->blocks[dataset].count; at++) {
        double mean = 0;
        for (size_t k = 0; k < self->bins->count; k++)
            mean += self->by_number[k] * self->volume[k] * gain[k] * at[k * points];
        for (size_t k = 0; k < self->bins->count; k++)
            at[k * points] = scale * (gain[k] * at[k * points] -
                                      (self->fit->terms[term].is_free ? 1 : gain[k]) * mean);
    }
}

static debye_status find_shares(size_search *self, bool widens, debye_error *error) {
    refinement *fit = self->fit;
    const size_t count = self->bins->count;
    const size_t term = problem_scale_term(fit, 0);
    size_t points = 0;
    for (size_t b = 0; b < fit->problem.block_count; b++)
        points += fit->blocks[b].count;
    pool_release(&self->memory);
    double *curves = pool_take(&self->memory, count, points * sizeof *curves);
    double *room = pool_take(&self->memory, count + 5, count * sizeof *room);
    if (!curves || !room)
        return OUT_OF_MEMORY(error);
    if (!(problem_scale(fit, 0) > 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the scale is 0: particles of these sizes do not match the data at all; check "
                    "fit.curve, fit.axis and q.unit");
    self->found = (fit_shares){count,
                               curves,
                               fit->terms[term].is_free ? term : SIZE_MAX,
                               .share = room,
                               .sigma_at_0 = room + count,
                               .covariance = room + 5 * count};
    self->volume = room + 4 * count;
    self->atoms = room + 2 * count;
    self->by_number =
        memcpy(room + 3 * count, &fit->candidate->parts[self->phase].values[self->bins->first_row],
               count * sizeof *room);
    TRY(problem_take_solution(fit, error));
    TRY(make_curves(self, points, curves, error));
    for (size_t dataset = 0; dataset < fit->candidate->joint->dataset_count; dataset++) {
        make_changes(self, dataset, points, curves);
        curves += fit->blocks[dataset].count;
    }
    TRY(fit_find_shares(&fit->problem, &fit->candidate->found.solution, widens, &self->found,
                        error));
    return problem_take_solution(fit, error);
}

/* Gives the model the shares that were found, and says by how much those by volume changed. */
static double take_shares(size_search *self) {
    const double *found = self->found.share;
    double volume = 0, number = 0, change = 0;
    for (size_t k = 0; k < self->bins->count; k++) {
        volume += found[k];
        number += found[k] / self->volume[k];
    }
    for (size_t k = 0; volume > 0 && k < self->bins->count; k++) {
        change += fabs(found[k] / volume - self->by_number[k] * self->volume[k]);
        self->by_number[k] = found[k] / self->volume[k] / number;
    }
    put_shares(self, self->by_number, 0);
    return change;
}

static debye_status take_steps(size_search *self, debye_error *error) {
    refinement *fit = self->fit;
    fit_solution *solution = &fit->candidate->found.solution;
    double change = INFINITY;
    for (int step = 0; step < MOST_STEPS && change > settled_change; step++) {
        TRY(find_shares(self, false, error));
        change = take_shares(self);
        TRY(fit_solve(&fit->problem, false, solution, error));
        if (problem_weigh(fit, true))
            TRY(fit_solve(&fit->problem, false, solution, error));
    }
    solution->converged &= change < restless_change;
    return problem_take_solution(fit, error);
}

/* The uncertainty of the sum of slope[k] times the share of bin k, as it was found. */
static double sigma_along(const size_search *self, const double *slope) {
    const size_t count = self->bins->count;
    double square = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; slope[i] != 0 && j < count; j++)
            square += slope[i] * self->found.covariance[i * count + j] * slope[j];
    return sqrt(fmax(square, 0));
}

/* The mean of a quantity of the bins, by number or by volume. With no `value`, it is 1 in one bin.
 */
static fit_estimate mean_of(const size_search *self, bool is_by_number, const double *value,
                            size_t bin) {
    const size_t count = self->bins->count;
    double slope[MOST_SIZE_BINS] = {0}, mean = 0;
    for (size_t k = 0; k < count; k++)
        mean += self->by_number[k] * (is_by_number ? 1 : self->volume[k]) *
                (value ? value[k] : k == bin);
    for (size_t k = 0; k < count; k++)
        slope[k] =
            ((value ? value[k] : k == bin) - mean) * (is_by_number ? 1 / self->volume[k] : 1);
    const double at_0 = value ? 0 : slope[bin] * self->found.sigma_at_0[bin];
    return (fit_estimate){mean, hypot(sigma_along(self, slope), at_0), false};
}

static debye_status list_sizes(size_search *self, debye_error *error) {
    static const char *const names[] = {"diameter", "number", "volume", "number_sigma",
                                        "volume_sigma"};
    enum { COLUMNS = sizeof names / sizeof *names };
    fit_candidate *candidate = self->fit->candidate;
    const size_t count = self->bins->count;
    TRY(find_shares(self, true, error));
    double *room = pool_take(&candidate->memory, COLUMNS, count * sizeof *room);
    const double **column = POOL_ARRAY(&candidate->memory, const double *, COLUMNS);
    if (!room || !column)
        return OUT_OF_MEMORY(error);
    for (size_t c = 0; c < COLUMNS; c++)
        column[c] = &room[c * count];
    double slope[MOST_SIZE_BINS];
    for (size_t k = 0; k < count; k++) {
        room[k] = size_bin_diameter(self->bins, k);
        for (size_t c = 1; c <= 2; c++) {
            const fit_estimate share = mean_of(self, c == 1, NULL, k);
            room[c * count + k] = share.value;
            room[(c + 2) * count + k] = share.sigma;
        }
        slope[k] = gain_of(self, 0, k);
    }
    candidate->found.sizes =
        (found_sizes){{.rows = count, .columns = COLUMNS, .name = names, .column = column},
                      mean_of(self, false, room, 0)};
    if (self->found.scale_term != SIZE_MAX) {
        fit_estimate *scale = &candidate->found.solution.factors[self->found.scale_term];
        scale->sigma = fmax(scale->sigma, scale->value * sigma_along(self, slope));
    }
    return DEBYE_OK;
}

static debye_status run(refinement *fit, debye_status (*task)(size_search *, debye_error *),
                        debye_error *error) {
    const joint_model *joint = fit->candidate->joint;
    size_search self = {fit, .phase = find_phase(joint, 0)};
    if (self.phase == joint->phase_count)
        return DEBYE_OK;
    self.bins = bins_of(joint, self.phase);
    const debye_status status = task(&self, error);
    pool_release(&self.memory);
    return status;
}

debye_status free_sizes_solve(refinement *self, debye_error *error) {
    return run(self, take_steps, error);
}

debye_status free_sizes_estimate(refinement *self, debye_error *error) {
    return run(self, list_sizes, error);
}
