/* Takes off what is no pair, point by point. Each q is one thread's. */
#include "sum/own_terms.h"

#include "sum/real_product.h"
#include "sum/widths.h"

/* Fewer terms than this are not worth a thread. */
static const double least_shared_terms = 1e5;

static sum_complex profile_at(const task *work, size_t i, size_t k) {
    const double *profile = task_profile(work, i);
    return profile ? (sum_complex){profile[k], profile[work->profile_stride + k]}
                   : (sum_complex){1, 0};
}

/* Makes damped[set][q], the sum of w exp(-U q^2 / 2) with each point's own U. */
static debye_status damp_weights(const task *work, pool *memory, double **damped,
                                 debye_error *error) {
    const sum_points *points = work->points;
    double *weight = POOL_UNSET(memory, double, 2 * points->count);
    *damped = pool_take(memory, (size_t)work->set_count, work->q_count * sizeof **damped);
    if (!weight || !*damped)
        return OUT_OF_MEMORY(error);
    double *rate = weight + points->count;
    for (size_t i = 0; i < points->count; i++) {
        weight[i] = task_weight(work, i);
        rate[i] = task_variance(work, i) / 2;
    }
    const sum_gaussian_terms terms = {points->count, (size_t)work->set_count, points->group, weight,
                                      rate};
    return sum_many_gaussians(&terms, work->q, work->q_count, *damped, error);
}

/* `amplitude` has room for each set. `damped` is NULL unless the points have their own variances
   and no profiles. */
static void take_off_density(const task *work, size_t k, const double *damped,
                             sum_complex *amplitude, double *value) {
    const double q = work->q[k];
    const bool by_point = task_has_own_terms(work) && !damped;
    for (int a = 0; a < work->set_count; a++) {
        const double damping = exp(-task_set_variance(work, a) * q * q / 2);
        amplitude[a] = (sum_complex){damped     ? damped[(size_t)a * work->q_count + k]
                                     : by_point ? 0
                                                : damping * work->sets[a].sum,
                                     0};
    }
    for (size_t i = 0; by_point && i < work->points->count; i++) {
        const double size = task_weight(work, i) * exp(-task_variance(work, i) * q * q / 2);
        const sum_complex f = profile_at(work, i, k);
        amplitude[point_group(work->points, i)].re += size * f.re;
        amplitude[point_group(work->points, i)].im += size * f.im;
    }
    const double even = window_transform(work->periodic->window, work->periodic->cutoff,
                                         widths_strain(work->widths), q) /
                        work->cell.volume;
    for (size_t a = 0; a < (size_t)work->set_count; a++)
        for (size_t b = 0; b <= a; b++)
            value[sum_pair_index(a, b) * work->q_count + k] -=
                even * real_product(amplitude[a], amplitude[b]) / (a == b ? 2 : 1);
}

typedef struct {
    size_t i, j, pair;
    double r, weight, variance;
} excluded_term;

static excluded_term term_of(const task *work, size_t i, size_t j) {
    const sum_points *points = work->points;
    const double r = task_distance(work, i, j);
    const double window =
        work->periodic ? window_at(work->periodic->window, r / work->periodic->cutoff) : 1;
    return (excluded_term){
        i,
        j,
        sum_pair_index((size_t)point_group(points, i), (size_t)point_group(points, j)),
        r,
        r < work->cutoff ? window * task_weight(work, i) * task_weight(work, j) : 0,
        widths_variance(work->widths, task_variance(work, i) + task_variance(work, j), r)};
}

static void take_off_term(const task *work, const excluded_term *term, size_t k, double *value) {
    const double q = work->q[k], phase = q * term->r;
    value[term->pair * work->q_count + k] -=
        term->weight * (phase > 0 ? sin(phase) / phase : 1) * exp(-term->variance * q * q / 2) *
        real_product(profile_at(work, term->i, k), profile_at(work, term->j, k));
}

static debye_status take_off(const session *pass, pool *scratch, double *value,
                             debye_error *error) {
    const task *work = pass->work;
    const sum_points *points = work->points;
    const size_t count = task_has_own_terms(work) ? points->excluded_count : 0;
    const size_t sets = (size_t)work->set_count, threads = (size_t)pass->machine->threads;
    excluded_term *terms = POOL_ARRAY(scratch, excluded_term, count);
    sum_complex *amplitude = pool_take(scratch, threads, (sets + 8) * sizeof *amplitude);
    if (!terms || !amplitude)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < count; n++)
        terms[n] = term_of(work, points->excluded[2 * n], points->excluded[2 * n + 1]);
    double *damped = NULL;
    if (work->periodic && work->variances && !work->profiles)
        TRY(damp_weights(work, scratch, &damped, error));
    const size_t each_q = count + (work->periodic && !damped ? points->count : 0);
    const bool shared = (double)work->q_count * (double)each_q > least_shared_terms;
#pragma omp parallel for num_threads((int)threads) if (shared)
    for (size_t k = 0; k < work->q_count; k++) {
        if (work->periodic)
            take_off_density(work, k, damped, &amplitude[(size_t)omp_get_thread_num() * (sets + 8)],
                             value);
        for (size_t n = 0; n < count; n++)
            take_off_term(work, &terms[n], k, value);
    }
    return DEBYE_OK;
}

debye_status own_terms_take_off(const session *pass, double *value, debye_error *error) {
    pool scratch = {0};
    const debye_status status = take_off(pass, &scratch, value, error);
    pool_release(&scratch);
    return status;
}
