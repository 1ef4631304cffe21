/* Sums of many Gaussians in q, in time proportional to their number plus that of the q. The terms
   are sorted into levels of like rate, and each level is a Taylor series about its middle. */
#include "base/error.h"
#include "sum/broadened/levels.h"
#include "sum/sum.h"

/* A rate is within 1/17 of its level's middle. So what a series of this length leaves of
   exp(-rate q^2) is below 16^-13 = 2e-16, at any q. */
enum { LEVEL_BITS = 3, TERMS = 13 };
/* Past this exponent a level has vanished. */
static const double most_exponent = 45;

/* `moments` is [level][TERMS]: the sums of w (1 - rate / middle)^n / n!, with the rates shifted. */
static void add_levels(const level_grid *grid, const double *moments, const double *q, size_t count,
                       double *sums) {
    for (uint32_t level = 0; level < grid->count; level++, moments += TERMS) {
        bool is_filled = false;
        for (int n = 0; n < TERMS; n++)
            is_filled |= moments[n] != 0;
        const double middle = level_middle(grid, level);
        for (size_t k = 0; is_filled && k < count; k++) {
            const double square = q[k] * q[k], exponent = middle * square;
            if (exponent > most_exponent)
                continue;
            double series = 0;
            for (int n = TERMS - 1; n >= 0; n--)
                series = series * exponent + moments[n];
            sums[k] += series * exp(grid->shift * square - exponent);
        }
    }
}

debye_status sum_many_gaussians(const sum_gaussian_terms *terms, const double *q, size_t count,
                                double *sums, debye_error *error) {
    double highest = 1e-9, steepest = 0;
    for (size_t k = 0; k < count; k++)
        highest = greater(highest, q[k]);
    for (size_t i = 0; i < terms->count; i++)
        steepest = greater(steepest, terms->rate[i]);
    /* The shift keeps the levels few where the rates are near 0. */
    level_grid grid = {.shift = 1 / (highest * highest), .bits = LEVEL_BITS};
    grid.first = level_of(&grid, grid.shift);
    grid.count = level_of(&grid, steepest + grid.shift) + 1;
    const size_t stride = (size_t)grid.count * TERMS;
    pool scratch = {0};
    double *moments = pool_take(&scratch, terms->groups, stride * sizeof *moments);
    if (!moments)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < terms->count; i++) {
        const double shifted = terms->rate[i] + grid.shift;
        const uint32_t level = level_of(&grid, shifted);
        const double middle = level_middle(&grid, level), offset = (middle - shifted) / middle;
        double *own =
            &moments[(terms->group ? terms->group[i] : 0) * stride + (size_t)level * TERMS];
        double term = terms->weight[i];
        UNROLL
        for (int n = 0; n < TERMS; n++) {
            own[n] += term;
            term *= offset * (1.0 / (n + 1));
        }
    }
    memset(sums, 0, terms->groups * count * sizeof *sums);
    for (size_t group = 0; group < terms->groups; group++)
        add_levels(&grid, &moments[group * stride], q, count, &sums[group * count]);
    pool_release(&scratch);
    return DEBYE_OK;
}
