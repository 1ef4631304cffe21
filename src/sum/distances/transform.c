/* The transform from moments to q. Each bin's moments become a few weighted distances; those are
   spread by a Gaussian onto the bins' centres, so that a q costs one sine a bin whatever the number
   of moments; and the Gaussian is divided out again. A thermal width is a Gaussian too, and only
   makes that one wider. */
#include "sum/distances/transform.h"

#include "sum/cpu/kernels.h"
#include "sum/widths.h"

/* In bin widths squared. With bins no wider than WIDEST_BIN, aliases are below 1e-14. */
static const double spread_variance = 3.3;
/* A Gaussian has fallen to 1e-16 this many deviations out, which for that one is REACH bins. */
static const double gaussian_reach = 8.6;
enum { REACH = 16, TAPS = 2 * REACH + 1 };
/* A distance with a width that reaches further shows at small q only, and goes on a coarse grid. */
enum { MOST_REACH = 512 };
/* Jobs shorter than this stay on one thread. */
static const double least_shared_seconds = 1e-3;
enum { TERMS_AT_A_TIME = 4096, SHARP_BINS = 352 };

typedef struct {
    const hardware *machine;
    const distribution *distances;
    const term_shape *shape;
    const task *axis; /* only widths need its points */
    bin_rule rule;
    double taps[MOST_MOMENTS][TAPS];
    int reach;
    size_t nodes;      /* the slots, and `reach` more at both ends of each span */
    double *r;         /* [nodes] */
    double *amplitude; /* [pair][nodes], of sin(q r) / q */
} grid;

static double gain(const distribution *distances, double q) {
    return exp(spread_variance * pow(q * distances->width, 2) / 2);
}

/* U_a + U_b of the pair that has this index. */
static double variance_of(const sum_widths *widths, size_t pair) {
    size_t a = 0;
    while (sum_pair_index(a + 1, 0) <= pair)
        a++;
    return widths->variance[a] + widths->variance[pair - sum_pair_index(a, 0)];
}

static double reach_of(double variance) {
    return ceil(gaussian_reach * sqrt(spread_variance + variance));
}

static int widest_reach(const distribution *distances, const sum_widths *widths) {
    double variance = 0;
    for (size_t a = 0; widths && sum_pair_index(a, 0) < distances->pair_count; a++)
        variance = greater(variance, 2 * widths->variance[a]);
    const double longest =
        (double)distances->spans[distances->span_count - 1].end * distances->width;
    if (widths)
        variance =
            variance * (1 + pow(widths->qbroad * longest, 2)) + pow(widths->strain * longest, 2);
    return (int)lesser(reach_of(variance / pow(distances->width, 2)), MOST_REACH);
}

static void lay_out(grid *self) {
    const distribution *distances = self->distances;
    bin_rule_make(distances->moments, &self->rule);
    for (int k = 0; k < distances->moments; k++)
        for (int t = 0; t < TAPS; t++)
            self->taps[k][t] = exp(-pow(t - REACH - self->rule.x[k], 2) / (2 * spread_variance)) /
                               sqrt(2 * M_PI * spread_variance);
    double *r = self->r;
    for (const bin_span *span = distances->spans; span < distances->spans + distances->span_count;
         span++)
        for (int64_t bin = span->first - self->reach; bin < span->end + self->reach; bin++)
            *r++ = (double)bin * distances->width;
}

/* A Gaussian about x, in bin widths, whose taps follow one another by two products. They start
   afresh now and then, as their rounding grows with the square of their number. */
static void spread_wide(double size, double x, double variance, int reach, double *centre) {
    enum { CHAIN = 48 };
    const double bend = exp(-1 / variance);
    size /= sqrt(2 * M_PI * variance);
    for (int first = 0; first <= reach; first += CHAIN) {
        const double up = first - x;
        const double down = first + 1 + x;
        double tap[2] = {size * exp(-up * up / (2 * variance)),
                         size * exp(-down * down / (2 * variance))};
        double ratio[2] = {exp(-(up + 0.5) / variance), exp(-(down + 0.5) / variance)};
        for (int t = first; t < first + CHAIN && t <= reach; t++) {
            centre[t] += tap[0];
            if (t < reach)
                centre[-t - 1] += tap[1];
            for (int side = 0; side < 2; side++) {
                tap[side] *= ratio[side];
                ratio[side] *= bend;
            }
        }
    }
}

static void sum_singly(const grid *self, double size, double r, double variance, double *value) {
    const double *q = self->axis->q;
    for (size_t k = 0; k < self->axis->q_count && variance * q[k] * q[k] < pow(gaussian_reach, 2);
         k++)
        value[k] += size * sin(q[k] * r) / q[k] * exp(-variance * q[k] * q[k] / 2) /
                    gain(self->distances, q[k]);
}

/* A stretch of a grid whose step is a third to an eighth of the deviation of its Gaussians. Each
   has faded by q = 8.6 / deviation, and up to there its aliases, at 2 pi / step - q, have too. */
enum { COARSE_NODES = 1024, LEAST_STEPS = 3, USUAL_STEPS = 4, MOST_STEPS = 8, COARSE_REACH = 70 };

typedef struct {
    double start, step; /* the step is 0 while it is empty */
    double least_variance;
    double amplitude[COARSE_NODES];
} coarse_grid;

/* Adds its terms to `value`, and empties it. */
static void sum_coarse(const grid *self, coarse_grid *coarse, double *value) {
    const double *q = self->axis->q;
    for (size_t k = 0; coarse->step > 0 && k < self->axis->q_count &&
                       coarse->least_variance * q[k] * q[k] < pow(gaussian_reach, 2);
         k++) {
        double sum = 0;
        for (int n = 0; n < COARSE_NODES; n++)
            if (coarse->amplitude[n] != 0)
                sum += coarse->amplitude[n] * sin(q[k] * (coarse->start + n * coarse->step));
        value[k] += sum / q[k] / gain(self->distances, q[k]);
    }
    coarse->step = 0;
}

static bool fits_coarse(const coarse_grid *coarse, double r, double deviation) {
    return deviation >= LEAST_STEPS * coarse->step && deviation <= MOST_STEPS * coarse->step &&
           r - coarse->start >= COARSE_REACH * coarse->step &&
           r - coarse->start < (COARSE_NODES - 1 - COARSE_REACH) * coarse->step;
}

static void spread_coarse(const grid *self, coarse_grid *coarse, double size, double r,
                          double variance, double *value) {
    const double deviation = sqrt(variance);
    /* The two sides of a Gaussian that lies across r = 0 would cancel. */
    if (r < deviation) {
        sum_singly(self, size, r, variance, value);
        return;
    }
    if (!fits_coarse(coarse, r, deviation)) {
        sum_coarse(self, coarse, value);
        const double step = deviation / USUAL_STEPS;
        *coarse = (coarse_grid){r - 2 * COARSE_REACH * step, step, .least_variance = variance};
    }
    const double place = (r - coarse->start) / coarse->step, node = rint(place);
    const double steps = deviation / coarse->step;
    spread_wide(size, place - node, steps * steps, (int)ceil(gaussian_reach * steps),
                &coarse->amplitude[(int)node]);
    coarse->least_variance = lesser(coarse->least_variance, variance);
}

/* The amplitude of sin(q r) / q for a weight at r. The number of nodes in a bin is even, so none is
   at r = 0. */
static double amplitude_at(const term_shape *shape, double weight, double r) {
    return shape->window_cutoff > 0
               ? weight / r * window_at(SUM_WINDOW_POSITIVE, r / shape->window_cutoff)
               : weight / r;
}

static void spread_bin(const grid *self, int64_t bin, const double *weights, double variance,
                       double *centre, coarse_grid *coarse, double *value) {
    const double width = self->distances->width;
    const term_shape *shape = self->shape;
    double sum[TAPS] = {0};
    for (int k = 0; k < self->rule.count; k++) {
        const double r = ((double)bin + self->rule.x[k]) * width;
        const double size = amplitude_at(shape, weights[k], r);
        const double own = widths_variance(shape->widths, variance, r);
        const double in_bins = own / (width * width);
        if (own == 0)
            for (int t = 0; t < TAPS; t++)
                sum[t] += size * self->taps[k][t];
        else if (reach_of(in_bins) <= self->reach)
            spread_wide(size, self->rule.x[k], spread_variance + in_bins, (int)reach_of(in_bins),
                        centre);
        else
            spread_coarse(self, coarse, size, r, own, value);
    }
    for (int t = 0; t < TAPS; t++)
        centre[t - REACH] += sum[t];
}

/* Adds to sizes[node of the rule][bin] the weights of some bins, and gives the end of those that
   hold any. */
static inline size_t weigh_bins(const bin_rule *rule, int count, const double *moments, size_t bins,
                                double (*sizes)[SHARP_BINS + 4 * REACH]) {
    size_t end = 0;
    for (size_t n = 0; n < bins; n++, moments += count) {
        double weights[MOST_MOMENTS] = {0}, any = 0;
        for (int j = 0; j < count; j++)
            any += fabs(moments[j]);
        if (any == 0)
            continue;
        for (int j = 0; j < count; j++)
#pragma omp simd
            for (int k = 0; k < count; k++)
                weights[k] += moments[j] * rule->weight[j][k];
        for (int k = 0; k < count; k++)
            sizes[k][2 * (size_t)REACH + n] = weights[k];
        end = n + 1;
    }
    return end;
}

/* With no widths, the same node of every bin has the same taps: a convolution. */
static void spread_sharp(const grid *self, int64_t first, size_t bins, const double *moments,
                         double *centre) {
    const int count = self->rule.count;
    double sizes[MOST_MOMENTS][SHARP_BINS + 4 * REACH];
    memset(sizes, 0, (size_t)count * sizeof *sizes);
    /* The usual number of moments gets loops of a known length. */
    const int end = (int)(count == 8 ? weigh_bins(&self->rule, 8, moments, bins, sizes)
                                     : weigh_bins(&self->rule, count, moments, bins, sizes));
    const term_shape shape = *self->shape;
    for (int k = 0; end > 0 && k < count; k++) {
        const double start = (double)first + self->rule.x[k], width = self->distances->width;
        double *own = &sizes[k][2 * (size_t)REACH];
        for (int n = 0; n < end; n++)
            own[n] = amplitude_at(&shape, own[n], (start + n) * width);
        /* The nodes are symmetric, so the taps of the opposite one are these, turned round. */
        self->machine->kernels->convolve(sizes[k], self->taps[count - 1 - k], TAPS,
                                         (size_t)end + 2 * (size_t)REACH, centre - REACH);
    }
}

static void spread(const grid *self, size_t pair, double *value) {
    const distribution *distances = self->distances;
    const double variance = self->shape->widths ? variance_of(self->shape->widths, pair) : 0;
    const double *moments = distribution_bin(distances, pair, distances->spans[0].first);
    size_t node = pair * self->nodes + (size_t)self->reach;
    coarse_grid coarse = {0};
    for (uint32_t s = 0; s < distances->span_count; s++, node += 2 * (size_t)self->reach) {
        const bin_span *span = &distances->spans[s];
        for (int64_t bin = span->first; bin < span->end;) {
            const size_t bins =
                self->shape->widths ? 1 : fewer(SHARP_BINS, (size_t)(span->end - bin));
            double weights[MOST_MOMENTS];
            if (!self->shape->widths)
                spread_sharp(self, bin, bins, moments, &self->amplitude[node]);
            else if (bin_rule_weights(&self->rule, moments, weights))
                spread_bin(self, bin, weights, variance, &self->amplitude[node], &coarse, value);
            bin += (int64_t)bins;
            node += bins;
            moments += bins * (size_t)distances->moments;
        }
    }
    sum_coarse(self, &coarse, value);
}

void sum_sines(const hardware *machine, const task *axis, const double *r, const double *amplitude,
               size_t count, double *value) {
    /* The pieces depend on the task alone. An uneven axis has its sines computed once for all the
       pairs of sets; an even one gains nothing by that. */
    const bool even = axis->q_step > 0;
    const size_t q_span = even ? RUN_POINTS / 2 : 64;
    const size_t q_pieces = divide_up(axis->q_count, q_span);
    const size_t pairs = even ? 1 : axis->pair_count;
    const bool shared = (double)count * sines_seconds(machine->kernels, axis, axis->pair_count) >
                        least_shared_seconds;
#pragma omp parallel for schedule(dynamic) num_threads(machine->threads) if (shared)
    for (size_t piece = 0; piece < q_pieces * (axis->pair_count / pairs); piece++) {
        const size_t pair = piece / q_pieces;
        const size_t end = fewer((piece % q_pieces + 1) * q_span, axis->q_count);
        for (size_t k = piece % q_pieces * q_span; k < end;) {
            const axis_run run = axis_run_from(axis, k, end);
            for (size_t n = 0; n < count; n += TERMS_AT_A_TIME) {
                const sine_terms terms = {&r[n], &amplitude[pair * count + n],
                                          fewer(TERMS_AT_A_TIME, count - n), pairs, count};
                machine->kernels->add_sines(&terms, &run, &value[pair * axis->q_count + k],
                                            axis->q_count);
            }
            k += run.count;
        }
    }
}

static double spreading_seconds(size_t pairs, size_t slots, int moments, bool widths) {
    return (widths ? 2e-7 : 2.5e-8) * moments * (double)pairs * (double)slots;
}

/* Makes the grid's terms. Distances with very wide widths go to `value` instead. */
static debye_status make_terms(grid *self, pool *scratch, double *value, sine_terms *terms,
                               debye_error *error) {
    const distribution *distances = self->distances;
    const size_t pairs = distances->pair_count;
    self->reach = widest_reach(distances, self->shape->widths);
    self->nodes = distances->slots + (size_t)distances->span_count * 2 * (size_t)self->reach;
    self->r = POOL_ARRAY(scratch, double, self->nodes *(pairs + 1));
    if (!self->r)
        return OUT_OF_MEMORY(error);
    self->amplitude = self->r + self->nodes;
    lay_out(self);
    const bool shared = pairs > 1 && spreading_seconds(pairs, distances->slots, distances->moments,
                                                       self->shape->widths) > least_shared_seconds;
#pragma omp parallel for schedule(dynamic) num_threads(self->machine->threads) if (shared)
    for (size_t pair = 0; pair < pairs; pair++)
        spread(self, pair, &value[pair * self->axis->q_count]);
    *terms = (sine_terms){self->r, self->amplitude, self->nodes, pairs, self->nodes};
    return DEBYE_OK;
}

/* Divides the Gaussian out. */
static void sharpen(const hardware *machine, const distribution *distances, const task *axis,
                    double *value) {
    enum { AT_A_TIME = 256 };
    const grid_gain rule = {.rate = spread_variance * pow(distances->width, 2) / 2};
    for (size_t first = 0; first < axis->q_count; first += AT_A_TIME) {
        const size_t count = fewer(AT_A_TIME, axis->q_count - first);
        double gains[AT_A_TIME];
        machine->kernels->find_gains(&rule, &axis->q[first], count, gains);
        for (size_t pair = 0; pair < distances->pair_count; pair++)
            for (size_t k = 0; k < count; k++)
                value[pair * axis->q_count + first + k] *= gains[k];
    }
}

static double longest_in(const distribution *distances, int reach) {
    return (double)(distances->spans[distances->span_count - 1].end + reach) * distances->width;
}

/* A table has a place for every bin, so it is not for spans that lie far apart. */
static bool fits_table(const distribution *distances, int reach, double q_max) {
    const int64_t end = distances->spans[distances->span_count - 1].end;
    return end <= 4 * (int64_t)distances->slots &&
           gridding_fits(longest_in(distances, reach), distances->width, q_max);
}

static debye_status add_gridded(const grid *self, const sine_terms *terms, pool *scratch,
                                double *value, double *sizes, debye_error *error) {
    const task *axis = self->axis;
    sine_table table;
    TRY(sine_table_make(self->machine, terms, self->distances->width, axis->q_max, scratch, &table,
                        error));
    double *sums = pool_take(scratch, terms->rows, axis->q_count * sizeof *sums);
    if (!sums)
        return OUT_OF_MEMORY(error);
    sine_table_read(self->machine, &table, axis, sums);
    for (size_t at = 0; at < terms->rows * axis->q_count; at++)
        value[at] += sums[at];
    for (size_t pair = 0; pair < terms->rows; pair++)
        for (size_t n = 0; n < table.terms.count; n++)
            sizes[pair] += fabs(table.terms.amplitude[pair * table.terms.stride + n]);
    return DEBYE_OK;
}

double gridded_error(const distribution *distances, double size, double q) {
    /* Below one over the longest distance, the sum is direct. */
    return GRIDDING_ERROR * size * gain(distances, q) /
           greater(q, 1 / longest_in(distances, MOST_REACH));
}

static debye_status sum_terms(grid *self, pool *scratch, double *value, double *sizes,
                              debye_error *error) {
    const distribution *distances = self->distances;
    sine_terms terms;
    TRY(make_terms(self, scratch, value, &terms, error));
    if (sizes && fits_table(distances, self->reach, self->axis->q_max) &&
        gridding_pays(self->machine, self->axis, terms.count, longest_in(distances, self->reach)))
        TRY(add_gridded(self, &terms, scratch, value, sizes, error));
    else
        sum_sines(self->machine, self->axis, terms.r, terms.amplitude, terms.count, value);
    sharpen(self->machine, distances, self->axis, value);
    return DEBYE_OK;
}

debye_status transform(const hardware *machine, const distribution *distances,
                       const term_shape *shape, const task *axis, double *value, double *sizes,
                       debye_error *error) {
    grid self = {machine, distances, shape, .axis = axis};
    pool scratch = {0};
    const debye_status status = sum_terms(&self, &scratch, value, sizes, error);
    pool_release(&scratch);
    return status;
}

debye_status transform_to_table(const hardware *machine, const distribution *distances,
                                const term_shape *shape, double q_max, pool *memory,
                                sine_table *table, debye_error *error) {
    table->value = NULL;
    if (!fits_table(distances, REACH, q_max))
        return DEBYE_OK;
    grid self = {machine, distances, shape, .axis = &(task){0}};
    pool scratch = {0};
    sine_terms terms;
    debye_status status = make_terms(&self, &scratch, &(double){0}, &terms, error);
    if (status == DEBYE_OK)
        status = sine_table_make(machine, &terms, distances->width, q_max, memory, table, error);
    pool_release(&scratch);
    return status;
}

void transform_from_table(const hardware *machine, const distribution *distances,
                          const sine_table *table, const task *axis, double *value) {
    sine_table_read(machine, table, axis, value);
    sharpen(machine, distances, axis, value);
}

engine_cost transform_cost(const task *work, const hardware *machine, const binning *bins) {
    const double pairs = (double)work->pair_count;
    const double nodes = (double)bins->slots + 2.0 * REACH * bins->span_count;
    const double pieces = pairs * greater(ceil((double)work->q_count / RUN_POINTS), 1);
    const double seconds =
        spreading_seconds(work->pair_count, bins->slots, bins->moments, work->widths) +
        nodes * sines_seconds(machine->kernels, work, work->pair_count);
    return (engine_cost){
        .seconds = seconds / lesser(machine->threads, pieces),
        .bytes = sizeof(double) * nodes * (pairs * (bins->moments + 1) + 1),
    };
}
