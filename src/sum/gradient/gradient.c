/* A gradient on the CPU, from its parts: the even density of a periodic system, and the pairs,
   again with finer tables if their error is too large beside what was found. */
#include "sum/gradient.h"

#include "sum/gradient/pairs.h"
#include "sum/real_product.h"
#include "sum/widths.h"

/* Radians across a cell. With the finest, the error of a table is at the rounding of its terms. */
static const double finest_phase = 0.25, widest_phase = 2;
/* Beyond this the sums of the terms could overflow. */
static const double largest_slope = 1e200;

static size_t length_of_kind(const sum_job *job, term_kind kind) {
    return job->points.count * (kind == BY_POSITION ? 3 : 1);
}

/* Leaves out the q whose slope is 0, which may lower the largest. */
static debye_status narrow_axis(const sum_job *whole, const double *slope, pool *memory,
                                sum_job *job, gradient_task *asked, debye_error *error) {
    size_t count = 0;
    for (size_t k = 0; k < whole->q_count; k++) {
        if (!(fabs(slope[k]) <= largest_slope))
            return FAIL(error, DEBYE_BAD_INPUT, "the weights are too large; scale them down");
        count += slope[k] != 0;
    }
    double *q = POOL_ARRAY(memory, double, 2 * count);
    sum_complex *factor = pool_take(memory, (size_t)whole->points.groups, count * sizeof *factor);
    if (!q || !factor)
        return OUT_OF_MEMORY(error);
    *job = (sum_job){whole->points,
                     count,
                     q,
                     factor,
                     .periodic = whole->periodic,
                     .widths = whole->widths,
                     .variances = whole->variances};
    asked->job = job;
    asked->slope = q + count;
    for (size_t k = 0, kept = 0; k < whole->q_count; k++) {
        if (slope[k] == 0)
            continue;
        for (size_t a = 0; a < (size_t)whole->points.groups; a++)
            factor[a * count + kept] = whole->factor[a * whole->q_count + k];
        q[kept] = whole->q[k];
        q[count + kept++] = slope[k];
    }
    return DEBYE_OK;
}

/* The even density takes |A|^2 times the window's transform over V off I, with A the sum of w f T.
   `damping` is scratch with a number for each point, and `set` with one for each set. */
static void add_density_at(const gradient_task *asked, size_t k, double *damping, double *set,
                           double *const *total) {
    const task *work = &asked->work;
    const sum_job *job = asked->job;
    const double q = job->q[k];
    for (int a = 0; a < work->set_count; a++)
        set[a] = exp(-task_set_variance(work, a) * q * q / 2);
    sum_complex amplitude = {0};
    for (size_t i = 0; i < job->points.count; i++) {
        const size_t a = (size_t)point_group(&job->points, i);
        damping[i] = set[a] * (job->variances ? exp(-task_own_variance(work, i) * q * q / 2) : 1);
        const double size = damping[i] * point_weight(&job->points, i, 0);
        amplitude.re += size * job->factor[a * job->q_count + k].re;
        amplitude.im += size * job->factor[a * job->q_count + k].im;
    }
    const double even = asked->slope[k] / work->cell.volume *
                        window_transform(job->periodic->window, job->periodic->cutoff,
                                         widths_strain(job->widths), q);
    for (size_t i = 0; i < job->points.count; i++) {
        const sum_complex f = job->factor[(size_t)point_group(&job->points, i) * job->q_count + k];
        const double term = even * damping[i] * real_product(f, amplitude);
        if (total[BY_WEIGHT])
            total[BY_WEIGHT][i] -= 2 * term;
        if (total[BY_VARIANCE])
            total[BY_VARIANCE][i] += q * q * term * point_weight(&job->points, i, 0);
    }
}

static debye_status add_density(const gradient_task *asked, pool *memory, double *const *total,
                                debye_error *error) {
    const sum_job *job = asked->job;
    if (!job->periodic || !(total[BY_WEIGHT] || total[BY_VARIANCE]))
        return DEBYE_OK;
    double *room = POOL_ARRAY(memory, double, job->points.count + (size_t)job->points.groups);
    if (!room)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < job->q_count; k++)
        add_density_at(asked, k, room, room + job->points.count, total);
    return DEBYE_OK;
}

/* A cell errs by 2 (phase / 4)^8 / 8! of a wave's size. The estimate adds the errors of a point's n
   pairs, where the terms themselves add to about the root of n; and 200 leaves room for some
   cancelling. */
static double first_phase(const gradient_task *asked) {
    const double partners = 2 * asked->work.point_pairs / (double)asked->work.entries + 1;
    const double aim = GRADIENT_TOLERANCES * asked->options->tolerance / (200 * sqrt(partners));
    return greater(finest_phase, lesser(4 * pow(40320 / 2.0 * aim, 1.0 / 8), widest_phase));
}

static bool is_accurate(const gradient_task *asked, double *const *total, double *const *found,
                        const double *errors) {
    bool is_within = true;
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        if (!total[kind] || !found[kind] || errors[kind] == 0)
            continue;
        double square = 0;
        for (size_t n = 0; n < length_of_kind(asked->job, kind); n++)
            square += pow((total[kind][n] + found[kind][n]) / errors[kind], 2);
        is_within &= GRADIENT_TOLERANCES * asked->options->tolerance * sqrt(square) >= 1;
    }
    return is_within;
}

static debye_status add_gradient(gradient_task *asked, pool *memory, double *const *total,
                                 debye_error *error) {
    const sum_job *job = asked->job;
    sum_job unweighted = *job;
    unweighted.points.weight = NULL;
    TRY(hardware_describe(asked->options, &asked->machine, error));
    TRY(task_make(&unweighted, asked->machine.threads, memory, &asked->work, error));
    double *found[TERM_KINDS] = {NULL}, errors[TERM_KINDS];
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        asked->wants[kind] = total[kind] != NULL;
        found[kind] = total[kind] ? POOL_ARRAY(memory, double, length_of_kind(job, kind)) : NULL;
        if (total[kind] && !found[kind])
            return OUT_OF_MEMORY(error);
    }
    TRY(add_density(asked, memory, total, error));
    const double phase = first_phase(asked);
    TRY(gradient_of_pairs(asked, phase, found, errors, error));
    if (phase > finest_phase && !is_accurate(asked, total, found, errors))
        TRY(gradient_of_pairs(asked, finest_phase, found, errors, error));
    for (term_kind kind = 0; kind < TERM_KINDS; kind++)
        for (size_t n = 0; total[kind] && found[kind] && n < length_of_kind(job, kind); n++)
            total[kind][n] += found[kind][n];
    return DEBYE_OK;
}

debye_status gradient_on_cpu(const gradient_item *item, const sum_options *options,
                             debye_error *error) {
    const sum_derivatives *total = &item->total;
    double *const totals[TERM_KINDS] = {total->position, total->weight, total->variance};
    gradient_task asked = {.options = options};
    sum_job narrowed = {0};
    pool memory = {0};
    debye_status status = narrow_axis(item->job, item->slope, &memory, &narrowed, &asked, error);
    if (status == DEBYE_OK && narrowed.q_count > 0)
        status = add_gradient(&asked, &memory, totals, error);
    pool_release(&memory);
    return status;
}
