/* A series of damped sincs and its derivatives, at any distance r and variance v:

       k(r, v) = sum over n of amplitude[n] sinc(q[n] r) exp(-v q[n]^2 / 2)

   r k is a sum of sines, and its damping is a convolution with a Gaussian in r. So even samples of
   it, with one narrow Gaussian divided out, give it anywhere by a few dozen products. */
#ifndef DEBYE_SUM_GRADIENT_SERIES_H
#define DEBYE_SUM_GRADIENT_SERIES_H

#include "base/error.h"
#include "sum/gradient/terms.h"

/* In steps. Nearer to 0, the derivative of (r k) / r would lose three digits. */
#define SERIES_LEAST_PLACE 0.2
/* Samples are read in whole vectors, so the margin has this many more than a Gaussian reaches. */
enum { SERIES_SLACK = 8 };

typedef struct {
    size_t count;
    const double *q, *amplitude;

    /* Zeroed, these leave every value to a sum over q. */
    const double *samples; /* at n step, for n from -margin to length + margin */
    size_t length;
    int margin;
    double step;
    double least_variance; /* which the samples have already */
    const struct cpu_kernels *kernels;
} sinc_series;

/* What samples are to serve. Anything else is summed over q. */
typedef struct {
    double longest, least_variance, most_variance;
    double uses; /* about how many values will be asked for */
} series_range;

/* How many samples series_sample takes. */
size_t series_sample_count(const sinc_series *series, const series_range *range);

debye_status series_sample(sinc_series *series, const series_range *range,
                           const sum_options *options, pool *memory, debye_error *error);

/* Term by term. */
series_point series_sum_terms(const sinc_series *series, double r, double variance);

#endif
