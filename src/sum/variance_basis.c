/* Interpolates exp(-U t) in U by a rational function. With the nodes spread over log(U + shift) and
   the poles mirroring them about -shift, the error falls for every t at once, where a polynomial
   would need more nodes the larger t is. A large shift gives the polynomial, which suits small
   t. */
#include "sum/variance_basis.h"

#include <math.h>

/* The error is sought at this many t, and at this many U for each node. */
enum { TRIED_T = 96, TRIED_PER_NODE = 4 };
/* For the peaks that lie between the points tried. */
static const double sampling_margin = 1.25;

typedef struct {
    double least, most, shift;
} node_range;

/* From `most` at an angle of 0 to `least` at pi. */
static double point_at(const node_range *range, double angle) {
    const double base = range->least + range->shift;
    return range->least +
           base * expm1(log1p((range->most - range->least) / base) * (1 + cos(angle)) / 2);
}

static variance_basis lay_out(const node_range *range, int count) {
    variance_basis basis = {.count = count};
    for (int c = 0; c < count; c++)
        basis.variance[c] = point_at(range, M_PI * (c + 0.5) / count);
    for (int c = 0; c < count; c++) {
        basis.barycentric[c] = 1;
        for (int j = 0; j + 1 < count; j++) {
            const double pole = point_at(range, M_PI * (j + 0.5) / (count - 1)) + 2 * range->shift;
            basis.barycentric[c] *= (basis.variance[c] + pole) / (range->most + pole) *
                                    (range->most - range->least) /
                                    (basis.variance[c] - basis.variance[j + (j >= c)]);
        }
    }
    return basis;
}

void variance_basis_weights(const variance_basis *basis, double variance, double *weights) {
    double sum = 0;
    int hit = -1;
    for (int c = 0; c < basis->count; c++) {
        hit = variance == basis->variance[c] ? c : hit;
        sum += weights[c] = hit < 0 ? basis->barycentric[c] / (variance - basis->variance[c]) : 0;
    }
    for (int c = 0; c < basis->count; c++)
        weights[c] = hit < 0 ? weights[c] / sum : c == hit;
}

static double largest_error(const variance_basis *basis, const node_range *range,
                            double largest_t) {
    const double least_t = fmin(0.02 / range->most, largest_t / 10);
    double t[TRIED_T], at_node[TRIED_T][MOST_VARIANCE_NODES], worst = 0;
    for (int k = 0; k < TRIED_T; k++) {
        t[k] = least_t * pow(largest_t / least_t, k / (TRIED_T - 1.0));
        for (int c = 0; c < basis->count; c++)
            at_node[k][c] = exp(-basis->variance[c] * t[k]);
    }
    const int tried = TRIED_PER_NODE * basis->count;
    for (int i = 0; i <= tried; i++) {
        double weights[MOST_VARIANCE_NODES];
        const double variance = point_at(range, M_PI * i / tried);
        variance_basis_weights(basis, variance, weights);
        for (int k = 0; k < TRIED_T; k++) {
            double off = exp(-variance * t[k]);
            for (int c = 0; c < basis->count; c++)
                off -= weights[c] * at_node[k][c];
            worst = isnan(off) ? INFINITY : fmax(worst, fabs(off));
        }
    }
    return sampling_margin * worst;
}

variance_basis variance_basis_make(double least, double most, double largest_t, double allowed) {
    /* One node in the middle is off by no more than the slope allows. */
    variance_basis best = {.count = 1,
                           .variance = {(least + most) / 2},
                           .barycentric = {1},
                           .error = (most - least) / 2 * largest_t};
    for (int count = 2; count <= MOST_VARIANCE_NODES && best.error > allowed; count++) {
        for (int power = -4; power <= 4; power += 2) {
            const node_range range = {least, most, ldexp(count, power) / largest_t};
            variance_basis next = lay_out(&range, count);
            next.error = largest_error(&next, &range, largest_t);
            best = next.error < best.error ? next : best;
        }
    }
    return best;
}
