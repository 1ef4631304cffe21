/* Samples a series of sincs, and gives its values from the samples or term by term. */
#include "sum/gradient/series.h"

#include "sum/cpu/kernels.h"
#include "sum/distances/transform.h"

/* A value by a sum over q costs as much as several hundred samples. */
static const double samples_for_a_use = 200, most_samples = 0x1p24;
enum { MOST_MARGIN = 512 };

/* The step has few bits, so that its multiples are exact. */
static sinc_series lay_out(const sinc_series *series, const series_range *range) {
    sinc_series laid = {series->count, series->q, .amplitude = series->amplitude};
    laid.least_variance = range->least_variance;
    double q_max = 0;
    for (size_t n = 0; n < series->count; n++)
        q_max = greater(q_max, series->q[n]);
    if (!(range->uses > 0 && q_max * range->longest > SERIES_LEAST_PLACE * WIDEST_BIN))
        return laid;
    const double unit = exp2(floor(log2(WIDEST_BIN / q_max)) - 8);
    laid.step = unit * floor(WIDEST_BIN / q_max / unit);
    const double spread = (range->most_variance - range->least_variance) / pow(laid.step, 2);
    laid.margin =
        (int)lesser(SERIES_REACH * sqrt(SERIES_VARIANCE + spread) + 2, MOST_MARGIN) + SERIES_SLACK;
    laid.length = (size_t)lesser(range->longest / laid.step + 2,
                                 lesser(samples_for_a_use * greater(range->uses, 1), most_samples));
    return laid;
}

size_t series_sample_count(const sinc_series *series, const series_range *range) {
    const sinc_series laid = lay_out(series, range);
    return laid.length + 2 * (size_t)laid.margin + 1;
}

static debye_status fill_samples(const sinc_series *series, const sum_options *options,
                                 pool *scratch, double *samples, debye_error *error) {
    const size_t count = series->length + (size_t)series->margin;
    double *amplitude = POOL_ARRAY(scratch, double, series->count);
    double *r = POOL_ARRAY(scratch, double, count);
    if (!amplitude || !r)
        return OUT_OF_MEMORY(error);
    const double divided = SERIES_VARIANCE * series->step * series->step - series->least_variance;
    for (size_t n = 0; n < series->count; n++)
        amplitude[n] = series->amplitude[n] * exp(divided * series->q[n] * series->q[n] / 2);
    for (size_t n = 0; n < count; n++)
        r[n] = (double)(n + 1) * series->step;
    TRY(sum_series_at(&(sum_series){series->count, 1, series->q, amplitude}, r, count, options,
                      samples + 1, error));
    for (size_t n = 0; n < count; n++)
        samples[n + 1] *= r[n];
    for (int n = 1; n <= series->margin; n++)
        samples[-n] = -samples[n];
    return DEBYE_OK;
}

debye_status series_sample(sinc_series *series, const series_range *range,
                           const sum_options *options, pool *memory, debye_error *error) {
    *series = lay_out(series, range);
    if (series->length == 0)
        return DEBYE_OK;
    double *samples = POOL_ARRAY(memory, double, series_sample_count(series, range));
    if (!samples)
        return OUT_OF_MEMORY(error);
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    series->kernels = machine.kernels;
    series->samples = samples + series->margin;
    pool scratch = {0};
    const debye_status status =
        fill_samples(series, options, &scratch, samples + series->margin, error);
    pool_release(&scratch);
    return status;
}

series_point series_sum_terms(const sinc_series *series, double r, double variance) {
    series_point sum = {0};
    for (size_t n = 0; n < series->count; n++) {
        const double q = series->q[n], x = q * r;
        const double size = series->amplitude[n] * (variance > 0 ? exp(-variance * q * q / 2) : 1);
        const double term = size * (x > 0 ? sin(x) / x : 1);
        sum.value += term;
        sum.by_r -= size * q * q / 3 * ball_transform(x);
        sum.by_variance -= term * q * q / 2;
    }
    return sum;
}
