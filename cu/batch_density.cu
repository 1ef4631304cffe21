/* The terms of a periodic batch that are no sum over pairs: its even density, and each point's
   overlap with itself. */
#include "batch.cuh"

static __device__ double amplitude_of(const batch_view &batch, size_t member, int group, int power,
                                      size_t k) {
    return batch.amplitudes[((member * batch.pattern.groups + group) * 2 + power - 1) *
                                batch.terms.q_count +
                            k];
}

/* The sum over the groups of their amplitudes times their products with this one. */
static __device__ double partner_amplitude(const batch_view &batch, size_t member, int a,
                                           size_t k) {
    double sum = 0;
    for (int b = 0; b < batch.pattern.groups; b++)
        sum += batch.terms.product[sum_pair_index(a, b) * batch.terms.q_count + k] *
               amplitude_of(batch, member, b, 1, k);
    return sum;
}

static __device__ double overlap_factor(const batch_view &batch, int a, size_t k) {
    const batch_terms &terms = batch.terms;
    return terms.overlap
               ? terms.overlap[k] * terms.product[sum_pair_index(a, a) * terms.q_count + k]
               : 0;
}

/* A warp has each set and q. */
static __global__ void find_amplitudes(const __grid_constant__ batch_view batch) {
    const size_t count = batch.terms.q_count, groups = batch.pattern.groups;
    const size_t k = thread_number() / WARP % count, set = thread_number() / WARP / count;
    if (set >= batch.members * groups)
        return;
    const double rate = batch.terms.q[k] * batch.terms.q[k] / 2;
    const set_totals &totals = batch.sets[set];
    const double damping = exp(-totals.least_variance * rate);
    double sum = totals.sum * damping, squares = totals.squares * damping * damping;
    if (batch.findings->survey.widest_spread > 0) {
        const set_span span = span_of(batch, set / groups, static_cast<int>(set % groups));
        sum = squares = 0;
        for (size_t i = span.first + threadIdx.x % WARP; i < span.end; i += WARP) {
            const double term = batch.points[i].weight * exp(-batch.variance[i] * rate);
            sum += term;
            squares += term * term;
        }
        sum = warp_join<joined_by::SUM>(sum);
        squares = warp_join<joined_by::SUM>(squares);
    }
    if (threadIdx.x % WARP == 0) {
        batch.amplitudes[2 * set * count + k] = sum;
        batch.amplitudes[(2 * set + 1) * count + k] = squares;
    }
}

static __global__ void add_density(const __grid_constant__ batch_view batch) {
    const size_t count = batch.terms.q_count, k = thread_number() % count;
    const size_t member = thread_number() / count;
    for (int a = 0; member < batch.members && a < batch.pattern.groups; a++)
        batch.sums[thread_number()] +=
            overlap_factor(batch, a, k) * amplitude_of(batch, member, a, 2, k) -
            batch.terms.even[k] * amplitude_of(batch, member, a, 1, k) *
                partner_amplitude(batch, member, a, k);
}

static __global__ void pull_density(const __grid_constant__ batch_view batch) {
    const size_t i = thread_number(), count = batch.terms.q_count;
    if (i >= batch.point_count)
        return;
    const auto [member, a] = set_holding(batch, batch.pattern.first_point, i);
    const double weight = batch.points[i].weight;
    double by_weight = 0, by_variance = 0;
    for (size_t k = 0; k < count; k++) {
        const double rate = batch.terms.q[k] * batch.terms.q[k] / 2;
        const double damping = exp(-batch.variance[i] * rate);
        const double term = 2 * batch.slopes[member * count + k] * damping *
                            (overlap_factor(batch, a, k) * weight * damping -
                             batch.terms.even[k] * partner_amplitude(batch, member, a, k));
        by_weight += term;
        by_variance -= term * weight * rate;
    }
    const size_t number = number_of(batch, span_of(batch, member, a), i);
    if (batch.total[BY_WEIGHT])
        batch.total[BY_WEIGHT][number] += by_weight;
    if (batch.total[BY_VARIANCE])
        batch.total[BY_VARIANCE][number] += by_variance;
}

debye_status batch_find_amplitudes(const gpu_pass *pass, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    return launch_each(pass, error, find_amplitudes,
                       WARP * batch.members * batch.pattern.groups * batch.terms.q_count, batch);
}

debye_status batch_add_density(const gpu_pass *pass, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    return launch_each(pass, error, add_density, batch.members * batch.terms.q_count, batch);
}

debye_status batch_pull_density(const gpu_pass *pass, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    return launch_each(pass, error, pull_density, batch.point_count, batch);
}
