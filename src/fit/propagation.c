/* Propagates the uncertainties of a solution: sigma^2 = sum of change_i change_j correlation_ij. */
#include "fit/solver.h"

static double correlation_of(const fit_solution *solution, size_t first, size_t second) {
    if (first == SIZE_MAX || second == SIZE_MAX)
        return 0;
    return first == second ? 1 : fit_correlation(solution, first, second);
}

double fit_propagate(const fit_solution *solution, size_t count,
                     fit_contribution (*contribution)(const void *context, size_t index),
                     const void *context) {
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        const fit_contribution one = contribution(context, i);
        variance += one.change * one.change;
        for (size_t j = 0; one.change != 0 && j < i; j++) {
            const fit_contribution other = contribution(context, j);
            variance += 2 * one.change * other.change *
                        correlation_of(solution, one.estimate, other.estimate);
        }
    }
    return isnan(variance) ? NAN : sqrt(fmax(variance, 0));
}
