/* The window of a periodic sum, and its derivative. */
#ifndef DEBYE_SUM_WINDOW_H
#define DEBYE_SUM_WINDOW_H

#include "sum/portable.h"
#include "sum/sum.h"

EVERYWHERE double sinc_of(double x) {
    return x == 0 ? 1 : sin(x) / x;
}

/* 3 (sin x - x cos x) / x^3, which is -3 / x times the derivative of sinc x. It is summed as a
   series where the closed form would cancel. */
EVERYWHERE double ball_transform(double x) {
    if (x > 1)
        return 3 * (sin(x) - x * cos(x)) / (x * x * x);
    double sum = 0;
    double term = 1;
    for (int n = 1; n <= 10; n++) {
        sum += term;
        term *= -x * x / (2 * n * (2 * n + 3));
    }
    return sum;
}

/* W(x), continued smoothly past 0 and 1. */
EVERYWHERE double window_at(sum_window window, double x) {
    if (window == SUM_WINDOW_NONE)
        return 1;
    return sinc_of(M_PI * x) * ((1 - x) * cos(M_PI * x) + sin(M_PI * x) / M_PI);
}

/* Of the positive window: the derivative of W by x, over x. */
EVERYWHERE double window_slope(double x) {
    return -M_PI * M_PI / 3 *
           (x * sinc_of(M_PI * x) * ball_transform(M_PI * x) +
            4 * (1 - x) * ball_transform(2 * M_PI * x));
}

#endif
