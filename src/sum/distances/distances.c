/* From a tally of distances to a result: shells, or sums with their windows, widths and errors. */
#include "sum/distances/distances.h"

#include "sum/distances/transform.h"
#include "sum/non_pairs.h"
#include "sum/stacking/layers.h"
#include "sum/stacking/table.h"
#include "sum/variances.h"
#include "sum/weigh.h"
#include "sum/widths.h"

void shell_bins(const sum_shells *shells, binning *bins) {
    bins->width = shells->step;
    bins->offset = shells_origin(shells) - rint(shells_origin(shells));
}

debye_status distances_of_tally(const session *pass, const binning *bins, pool *memory,
                                sum_distances *self, debye_error *error) {
    const task *work = pass->work;
    *self = (sum_distances){.components = work->set_count,
                            .q_max = work->q_max,
                            .q_limit = work->q_max,
                            .errors = POOL_ARRAY(memory, error_envelope, work->pair_count),
                            .coarse_width = bins->width,
                            .coarse_moments = bins->moments,
                            .density = POOL_ARRAY(memory, double, work->pair_count)};
    if (!self->errors || !self->density)
        return OUT_OF_MEMORY(error);
    if (work->periodic) {
        self->cutoff = work->periodic->cutoff;
        self->window = work->periodic->window;
    }
    return distribution_of_tally(&pass->total, bins, work->pair_count, memory, &self->binned,
                                 error);
}

static void put_back_weights(const sum_distances *self, const task *work, int a, int b) {
    const size_t pair = sum_pair_index((size_t)a, (size_t)b);
    const size_t count = self->binned.slots * (size_t)self->binned.moments;
    const double scale = task_scale(work, a, b);
    for (size_t n = 0; n < count; n++)
        self->binned.moment[pair * count + n] *= scale;
    for (int n = 0; n < ENVELOPE_POINTS; n++) {
        self->errors[pair].bound[n] *= fabs(scale);
        self->errors[pair].deviation[n] *= fabs(scale);
    }
    const point_set *left = &work->sets[a];
    const point_set *right = &work->sets[b];
    if (work->periodic)
        self->density[pair] =
            left->scale * left->sum * right->scale * right->sum / work->cell.volume;
}

static void take_off(int a, int b, double r, double weight, void *context) {
    distribution_add(context, sum_pair_index((size_t)a, (size_t)b), r, -weight);
}

static void read_shells(const distribution *binned, const sum_shells *shells, double *counts) {
    const int64_t first = (int64_t)rint(shells_origin(shells));
    for (size_t pair = 0; pair < binned->pair_count; pair++) {
        for (size_t k = 0; k < shells->count; k++) {
            const double *moments = distribution_bin(binned, pair, first + (int64_t)k);
            *counts++ = moments ? moments[0] : 0;
        }
    }
}

/* One evaluation of the distances. */
typedef struct {
    const sum_distances *distances;
    const sum_job *job;
    const sine_table *table; /* that the sums are read from, with no estimate; or NULL */
    double *sizes;           /* [pair], for gridded_error; NULL where the sums are to be direct */
    const double *pairs;
    double *even; /* [q]: the sum for a unit density */
    int *above;   /* [q]: the point of the envelopes that is next above */
} evaluation;

/* Neighbouring bins, taken as if all were the nearest of them. */
typedef struct {
    const sum_widths *widths;
    double onset, variance;
    interpolation across;
    double weight;
} rough_bins;

static void add_rough_bins(const sum_distances *distances, rough_bins *bins, double *bound) {
    for (int n = 0; bins->weight > 0 && n < ENVELOPE_POINTS / 2; n++) {
        const double q = envelope_q(distances, n);
        /* The 2 is for a maximum between two points of the envelope. */
        bound[n] +=
            2 * bins->weight / greater(1, q * bins->across.least) *
            widths_interpolation_error(bins->widths, bins->onset, bins->variance, q, &bins->across);
    }
    bins->weight = 0;
}

/* The rule of a bin takes the widths to be smooth across it. What that costs is found from the
   weights that the bins do hold, as those near the onset are nearly always empty. */
static void add_roughness(const sum_distances *distances, const sum_widths *widths, int a, int b,
                          double *bound) {
    const distribution *binned = &distances->binned;
    const double moved = distances->rebinned ? distances->coarse_width : 0;
    rough_bins bins = {widths, widths_onset(widths), widths->variance[a] + widths->variance[b],
                       .across = {0, distances->coarse_width, distances->coarse_moments}};
    const double *moments =
        distribution_bin(binned, sum_pair_index((size_t)a, (size_t)b), binned->spans[0].first);
    for (const bin_span *span = binned->spans; span < binned->spans + binned->span_count; span++) {
        for (int64_t bin = span->first; bin < span->end; bin++, moments += binned->moments) {
            const double least = ((double)bin - 0.5) * binned->width - moved;
            if (least > bins.across.least + 0.2 * (bins.across.least - bins.onset))
                add_rough_bins(distances, &bins, bound);
            if (bins.weight == 0)
                bins.across.least = least;
            if (least + (1 - 1e-9) * binned->width + 2 * moved > bins.onset)
                bins.weight += greater(fabs(moments[0]), fabs(moments[1]));
        }
    }
    add_rough_bins(distances, &bins, bound);
}

static void errors_of(int a, int b, double *bound, double *deviation, const void *context) {
    const evaluation *self = context;
    const sum_distances *distances = self->distances;
    const sum_job *job = self->job;
    const size_t pair = sum_pair_index((size_t)a, (size_t)b);
    error_envelope errors = distances->errors[pair];
    if (job->widths)
        add_roughness(distances, job->widths, a, b, errors.bound);
    for (int n = 0; self->sizes && self->sizes[pair] > 0 && n < ENVELOPE_POINTS; n++)
        errors.bound[n] +=
            gridded_error(&distances->binned, self->sizes[pair], envelope_q(distances, n));
    const double *sums = &self->pairs[pair * job->q_count];
    for (size_t k = 0; k < job->q_count; k++) {
        const int n = self->above[k];
        bound[k] = greater(errors.bound[n], errors.bound[n + 1]) +
                   distances->relative * fabs(sums[k]) +
                   distances->bias * fabs(distances->density[pair] * self->even[k]);
        deviation[k] = greater(errors.deviation[n], errors.deviation[n + 1]);
    }
}

static void take_off_density(const evaluation *self, double *pairs) {
    const sum_distances *distances = self->distances;
    const sum_job *job = self->job;
    for (size_t k = 0; k < job->q_count; k++)
        self->even[k] = window_transform(distances->window, distances->cutoff,
                                         widths_strain(job->widths), job->q[k]);
    for (int a = 0; a < distances->components; a++) {
        for (int b = 0; b <= a; b++, pairs += job->q_count) {
            const double density = distances->density[sum_pair_index((size_t)a, (size_t)b)];
            const double variance =
                job->widths ? job->widths->variance[a] + job->widths->variance[b] : 0;
            for (size_t k = 0; k < job->q_count; k++)
                pairs[k] -= density * self->even[k] *
                            (variance > 0 ? exp(-variance * pow(job->q[k], 2) / 2) : 1);
        }
    }
}

static term_shape shape_of(const sum_distances *distances, const sum_widths *widths) {
    const bool windowed = distances->cutoff > 0 && distances->window == SUM_WINDOW_POSITIVE;
    return (term_shape){windowed ? distances->cutoff : 0, widths};
}

static double last_q(const sum_distances *distances) {
    return distances->q_limit * (1 + 1e-9);
}

static debye_status evaluate(evaluation *self, const hardware *machine, pool *scratch,
                             sum_result *result, debye_error *error) {
    const sum_distances *distances = self->distances;
    const sum_job *job = self->job;
    self->pairs = result->pairs;
    const distribution *binned = &distances->binned;
    const double longest = (double)binned->spans[binned->span_count - 1].end * binned->width;
    task axis = {.pair_count = binned->pair_count, .diameter = longest};
    TRY(task_take_axis(job->q, job->q_count, true, scratch, &axis, error));
    /* A table is read straight into the result, unless the axis had to be sorted. */
    const bool is_in_place = self->table && axis.is_axis_as_given;
    double *value = is_in_place ? result->pairs
                                : POOL_ARRAY(scratch, double, binned->pair_count * job->q_count);
    self->even = POOL_ARRAY(scratch, double, job->q_count);
    self->above = POOL_UNSET(scratch, int, job->q_count);
    if (!value || !self->even || !self->above)
        return OUT_OF_MEMORY(error);

    const bool is_past =
        axis.q_count > 0 && job->q[axis.place[axis.q_count - 1]] > last_q(distances);
    result->error_estimate = is_past ? INFINITY : 0;
    if (self->table && is_past)
        return DEBYE_OK;
    const term_shape shape = shape_of(distances, job->widths);
    if (self->table)
        transform_from_table(machine, binned, self->table, &axis, value);
    else
        TRY(transform(machine, binned, &shape, &axis, value, self->sizes, error));
    for (size_t pair = 0; !is_in_place && pair < binned->pair_count; pair++)
        for (size_t k = 0; k < job->q_count; k++)
            result->pairs[pair * job->q_count + axis.place[k]] = value[pair * job->q_count + k];
    if (distances->cutoff > 0)
        take_off_density(self, result->pairs);
    if (self->table)
        return DEBYE_OK;

    double below = 0;
    for (size_t k = 0, n = ENVELOPE_POINTS - 1; k < job->q_count; k++) {
        while (n > 0 && below < axis.q[k])
            below = envelope_q(distances, (int)--n);
        self->above[axis.place[k]] = (int)n;
    }
    TRY(weigh(job, distances->components, errors_of, self, result, error));
    if (is_past)
        result->error_estimate = INFINITY;
    return DEBYE_OK;
}

/* The FFT has errors of its own. Where it was used and the estimate is past `allowed`, the sums are
   made again without it. */
static debye_status evaluate_at(const sum_distances *distances, const sum_job *job,
                                const hardware *machine, double allowed, sum_result *result,
                                debye_error *error) {
    pool scratch = {0};
    const size_t pairs = distances->binned.pair_count;
    double *sizes = POOL_ARRAY(&scratch, double, pairs), total = 0;
    evaluation self = {.distances = distances, .job = job, .sizes = allowed > 0 ? sizes : NULL};
    debye_status status = evaluate(&self, machine, &scratch, result, error);
    for (size_t pair = 0; self.sizes && pair < pairs; pair++)
        total += sizes[pair];
    self.sizes = NULL;
    if (status == DEBYE_OK && total > 0 && result->error_estimate > allowed &&
        isfinite(result->error_estimate))
        status = evaluate(&self, machine, &scratch, result, error);
    pool_release(&scratch);
    return status;
}

debye_status distances_finish(sum_distances *self, const sum_job *job, const session *pass,
                              sum_result *result, debye_error *error) {
    const task *work = pass->work;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            put_back_weights(self, work, a, b);
    TRY(non_pairs_visit(work, take_off, &self->binned, error));
    if (job->shells.count == 0)
        return evaluate_at(self, job, pass->machine, work->target, result, error);
    read_shells(&self->binned, &job->shells, result->pairs);
    return DEBYE_OK;
}

debye_status sum_from_distances(const sum_distances *distances, const sum_job *job,
                                const sum_options *options, sum_result *result,
                                debye_error *error) {
    const double began = hardware_clock();
    hardware machine;
    *result = (sum_result){.passes = 1};
    if (distances->layers)
        return layers_from_distances(distances, job, options, result, error);
    if (job->variances)
        return variances_from_distances(distances, job, options, result, error);
    TRY(hardware_describe(options, &machine, error));
    result->pairs =
        POOL_ARRAY(&result->memory, double, distances->binned.pair_count * job->q_count);
    result->intensity = POOL_ARRAY(&result->memory, double, job->q_count);
    if (!result->pairs || !result->intensity)
        return OUT_OF_MEMORY(error);
    TRY(evaluate_at(distances, job, &machine, options->tolerance, result, error));
    result->seconds = hardware_clock() - began;
    return DEBYE_OK;
}

struct sum_spectrum {
    const sum_distances *distances;
    sine_table table;
};

debye_status sum_make_spectrum(const sum_distances *distances, const sum_job *job,
                               const sum_options *options, pool *memory,
                               const sum_spectrum **spectrum, debye_error *error) {
    *spectrum = NULL;
    if (distances->layers || job->widths || job->variances)
        return DEBYE_OK;
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    sum_spectrum *made = POOL_ARRAY(memory, sum_spectrum, 1);
    if (!made)
        return OUT_OF_MEMORY(error);
    made->distances = distances;
    const term_shape shape = shape_of(distances, NULL);
    TRY(transform_to_table(&machine, &distances->binned, &shape, last_q(distances), memory,
                           &made->table, error));
    *spectrum = made->table.value ? made : NULL;
    return DEBYE_OK;
}

debye_status sum_from_spectrum(const sum_spectrum *spectrum, const sum_job *job,
                               const sum_options *options, sum_result *result, debye_error *error) {
    hardware machine;
    *result = (sum_result){.passes = 1};
    TRY(hardware_describe(options, &machine, error));
    result->pairs =
        POOL_ARRAY(&result->memory, double, spectrum->distances->binned.pair_count * job->q_count);
    if (!result->pairs)
        return OUT_OF_MEMORY(error);
    pool scratch = {0};
    evaluation self = {spectrum->distances, job, .table = &spectrum->table};
    const debye_status status = evaluate(&self, &machine, &scratch, result, error);
    pool_release(&scratch);
    return status;
}

double sum_distances_bytes(const sum_distances *distances) {
    const distribution *binned = &distances->binned;
    if (distances->layers)
        return distances->layers->bytes;
    return (double)binned->pair_count *
           ((double)binned->slots * binned->moments * sizeof(double) + sizeof(error_envelope));
}
