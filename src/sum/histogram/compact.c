/* The variant of `histogram` for one of many small structures, where tiles, windows and a tally of
   distances would cost more than the pairs. The whole structure is one unit. Its distances go into
   narrow bins of four moments; each bin becomes four weighted distances; those are spread onto an
   even grid of cells; and one FFT gives the sums at every q. */
#include "sum/distances/distribution.h"
#include "sum/distances/gridding.h"

/* The rounding of the FFT leaves no room for a smaller error than this. */
static const double least_target = 5e-7;
enum { MOST_CELLS = 1 << 14, MOST_BINS_IN_CELL = 256 };
/* The mean of 1 / r in a compact body, times the diagonal of its box. */
static const double usual_nearness = 4;
/* After the sums of a pair of sets, the tally has what their errors are bounded from. */
enum { TERM_SIZES, AMPLITUDE_SIZES, SIZE_FIELDS };

typedef struct {
    double cell;  /* the step of the grid */
    size_t cells; /* that can hold a distance */
    size_t bins;  /* in a cell */
} layout;

/* A shortest period has four cells, as the kernel needs. */
static layout lay_out(const task *work) {
    const double cell = M_PI_2 / work->q_max;
    double sizes = 0;
    for (int a = 0; a < work->set_count; a++)
        sizes += work->sets[a].sizes * fabs(work->sets[a].scale);
    const double terms = sizes * sizes * lesser(1, usual_nearness / (work->q_max * work->diameter));
    const double error = bin_rule_error(COMPACT_MOMENTS, cell, work->q_max) * terms;
    const double bins = ceil(sqrt(sqrt(error / (work->target * task_floor(work)))));
    return (layout){cell, (size_t)(work->diameter / cell) + 2,
                    bins > 1 ? (size_t)lesser(bins, MOST_BINS_IN_CELL) : 1};
}

static engine_cost cost(const task *work, const hardware *machine) {
    if (!(work->diameter * work->q_max < MOST_CELLS))
        return (engine_cost){.seconds = INFINITY};
    const layout own = lay_out(work);
    const double cells = (double)own.cells, bins = cells * (double)own.bins;
    const double pairs = (double)work->pair_count, points = (double)work->q_count;
    /* Bins that do not fit in the first-level cache are slower. */
    const double each = machine->kernels->measure_seconds * (bins > 2500 ? 1.5 : 1);
    const double seconds = each * work->point_pairs + 1e-8 * points +
                           pairs * (4e-6 + 6e-9 * bins + 2e-8 * cells + 2e-8 * points);
    return (engine_cost){.seconds = work->target < least_target ? INFINITY : seconds,
                         .bytes =
                             sizeof(double) * (COMPACT_MOMENTS * bins + 4 * (double)work->entries +
                                               16 * cells + pairs * (4 * cells + 3 * points))};
}

static debye_status start(session *pass, debye_error *error) {
    const task *work = pass->work;
    pass->units = 1;
    return session_make_tally(pass, work->pair_count * (work->q_count + SIZE_FIELDS), error);
}

/* The points of each set, in bin widths from a corner of their box. NULL when there is no
   memory. */
static compact_set *list_sets(const task *work, double width, pool *memory) {
    const sum_points *points = work->points;
    compact_set *sets = POOL_ARRAY(memory, compact_set, (size_t)work->set_count);
    const size_t stride = work->entries + COMPACT_SLACK;
    double *room = POOL_ARRAY(memory, double, 4 * stride);
    if (!sets || !room)
        return NULL;
    for (int a = 0; a < work->set_count; room += work->sets[a++].count)
        sets[a] = (compact_set){room, room + stride, room + 2 * stride, room + 3 * stride,
                                .is_uniform = work->sets[a].uniform};
    for (size_t i = 0; i < points->count; i++) {
        const double *at = &points->xyz[3 * i], *corner = work->bounds.low;
        for (int channel = 0; channel < points->channels; channel++) {
            const double weight = point_weight(points, i, channel);
            if (weight == 0)
                continue;
            const int a = point_group(points, i) * points->channels + channel;
            const size_t n = sets[a].count++;
            sets[a].x[n] = (at[0] - corner[0]) / width;
            sets[a].y[n] = (at[1] - corner[1]) / width;
            sets[a].z[n] = (at[2] - corner[2]) / width;
            sets[a].weight[n] = weight / work->sets[a].scale;
        }
    }
    return sets;
}

/* Lagrange's polynomials through Chebyshev's nodes, as in a bin_rule, but from plain powers. */
static debye_status make_rule(const hardware *machine, size_t bins, pool *memory,
                              compact_rule *rule, debye_error *error) {
    grid_stencil *stencils = POOL_ARRAY(memory, grid_stencil, COMPACT_MOMENTS * bins);
    double *places = POOL_ARRAY(memory, double, COMPACT_MOMENTS *bins);
    if (!stencils || !places)
        return OUT_OF_MEMORY(error);
    bin_rule chebyshev;
    bin_rule_make(COMPACT_MOMENTS, &chebyshev);
    *rule = (compact_rule){.bins = bins, .stencils = stencils};
    for (size_t k = 0; k < COMPACT_MOMENTS; k++) {
        /* T_2(2 x) = 8 x^2 - 1 and T_3(2 x) = 32 x^3 - 6 x. */
        rule->weight[0][k] = chebyshev.weight[0][k] - chebyshev.weight[2][k];
        rule->weight[1][k] = 2 * chebyshev.weight[1][k] - 6 * chebyshev.weight[3][k];
        rule->weight[2][k] = 8 * chebyshev.weight[2][k];
        rule->weight[3][k] = 32 * chebyshev.weight[3][k];
        rule->node[k] = 0.5 + chebyshev.x[k];
        for (size_t bin = 0; bin < bins; bin++)
            places[COMPACT_MOMENTS * bin + k] = (double)bin + rule->node[k];
    }
    spread_kernel kernel;
    TRY(gridding_kernel(machine, &kernel, error));
    machine->kernels->find_stencils(&kernel, 1 / (double)bins, places, COMPACT_MOMENTS * bins,
                                    stencils);
    return DEBYE_OK;
}

/* The cells up to the last that holds a pair. */
static size_t cells_in_use(const layout *grid, const double *moments) {
    size_t bins = grid->cells * grid->bins;
    for (const double *last = &moments[COMPACT_MOMENTS * bins]; bins > 0; bins--) {
        last -= COMPACT_MOMENTS;
        if (fabs(last[0]) + fabs(last[1]) + fabs(last[2]) + fabs(last[3]) > 0)
            break;
    }
    return divide_up(bins, grid->bins);
}

/* The sum over the pairs of |w| min(1, 1 / (q r)) at the largest q. Weights of both signs may have
   cancelled in the bins, so those are taken at their worst. */
static double term_sizes(const task *work, int a, int b, const layout *grid, const double *moments,
                         size_t cells) {
    const point_set *left = &work->sets[a], *right = &work->sets[b];
    if (left->sum < left->sizes || right->sum < right->sizes)
        return left->sizes * right->sizes;
    double sum = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        double weight = 0;
        for (size_t bin = 0; bin < grid->bins; bin++, moments += COMPACT_MOMENTS)
            weight += *moments;
        sum += weight / greater(1, M_PI_2 * (double)cell);
    }
    return sum;
}

/* Makes the amplitudes on the grid, in one over bin widths, and the sizes of each pair of sets. */
static debye_status spread_pairs(session *pass, const layout *grid, sine_terms *terms,
                                 double *sizes, debye_error *error) {
    const task *work = pass->work;
    const cpu_kernels *kernels = pass->machine->kernels;
    const size_t stride = grid->cells + GRID_WIDTH;
    const compact_set *sets = list_sets(work, grid->cell / (double)grid->bins, &pass->memory);
    double *moments = POOL_ARRAY(&pass->memory, double, COMPACT_MOMENTS * grid->bins * grid->cells);
    double *r = pool_take(&pass->memory, work->pair_count + 1, stride * sizeof *r);
    if (!sets || !moments || !r)
        return OUT_OF_MEMORY(error);
    compact_rule rule;
    TRY(make_rule(pass->machine, grid->bins, &pass->memory, &rule, error));
    double *amplitude = r + stride;
    *terms = (sine_terms){r, amplitude, 0, work->pair_count, stride};
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++, amplitude += stride, sizes += SIZE_FIELDS) {
            kernels->measure_sets(&sets[a], &sets[b], moments);
            const size_t cells = cells_in_use(grid, moments);
            sizes[AMPLITUDE_SIZES] =
                kernels->spread_moments(&rule, moments, cells, &amplitude[GRID_WIDTH / 2]);
            sizes[TERM_SIZES] = term_sizes(work, a, b, grid, moments, cells);
            if (b + 1 < work->set_count)
                memset(moments, 0, COMPACT_MOMENTS * grid->bins * cells * sizeof *moments);
            terms->count = cells + GRID_WIDTH > terms->count ? cells + GRID_WIDTH : terms->count;
        }
    }
    for (size_t n = 0; n < terms->count; n++)
        r[n] = ((double)n - GRID_WIDTH / 2.0) * grid->cell;
    return DEBYE_OK;
}

static debye_status run(session *pass, uint64_t *next, uint64_t end, double seconds,
                        debye_error *error) {
    (void)seconds;
    const task *work = pass->work;
    const size_t count = work->q_count, sums = work->pair_count * count;
    const layout grid = lay_out(work);
    double *value = POOL_UNSET(&pass->memory, double, pass->total.count + count);
    if (!value)
        return OUT_OF_MEMORY(error);
    double *gains = value + pass->total.count;
    sine_terms terms;
    sine_table table;
    TRY(spread_pairs(pass, &grid, &terms, value + sums, error));
    TRY(sine_table_make(pass->machine, &terms, grid.cell, work->q_max, &pass->memory, &table,
                        error));
    sine_table_read(pass->machine, &table, work, value);
    gridding_gains(pass->machine, grid.cell, work->q, count, gains);
    const double per_width = (double)grid.bins / grid.cell;
    for (size_t pair = 0; pair < work->pair_count; pair++)
        for (size_t k = 0; k < count; k++)
            value[pair * count + k] *= per_width * gains[k];
    session_add(pass, 0, value, pass->total.count);
    *next = end;
    return DEBYE_OK;
}

/* The rule's error grows as q^4, and the sizes of the terms fall no faster than 1 / q. The kernel's
   error is made twice, and is magnified by under 10. */
static debye_status finish(session *pass, const engine_sums *sums, debye_error *error) {
    (void)error;
    const task *work = pass->work;
    const layout grid = lay_out(work);
    const double width = grid.cell / (double)grid.bins;
    const double least_q = 1 / (work->diameter + GRID_WIDTH * grid.cell);
    const size_t count = work->q_count;
    const wide *sizes = &pass->total.word[work->pair_count * count];
    for (size_t at = 0; at < work->pair_count * count; at++)
        sums->value[at] = wide_value(pass->total.word[at]);
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++, sizes += SIZE_FIELDS) {
            const size_t first = sum_pair_index((size_t)a, (size_t)b) * count;
            const double of_rule = bin_rule_error(COMPACT_MOMENTS, width, work->q_max) *
                                   wide_value(sizes[TERM_SIZES]) / pow(work->q_max, 3);
            const double of_fft = 20 * GRIDDING_ERROR * wide_value(sizes[AMPLITUDE_SIZES]) / width;
            const double variance = rounding_variance(work, a, b);
            double *bounds = &sums->bound[first], *variances = &sums->variance[first];
#pragma omp simd
            for (size_t k = 0; k < count; k++) {
                const double q = work->q[k];
                bounds[k] = of_rule * q * q * q + of_fft / greater(q, least_q);
                variances[k] = variance;
            }
        }
    }
    return DEBYE_OK;
}

const engine compact_engine = {
    .name = "histogram",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .needs = FEATURE_ONE_OF_MANY,
    .successor = &histogram_cpu_engine,
    .cost = cost,
    .start = start,
    .run = run,
    .finish = finish,
};
