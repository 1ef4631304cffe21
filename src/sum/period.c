/* Reduces a cell, finds nearest images, and gives the transform of the window in closed form. */
#include "sum/period.h"

#include <string.h>

static void complete(periodic_cell *cell) {
    for (int k = 0; k < 3; k++) {
        const double *u = cell->edge[(k + 1) % 3];
        const double *v = cell->edge[(k + 2) % 3];
        for (int n = 0; n < 3; n++)
            cell->reciprocal[k][n] =
                u[(n + 1) % 3] * v[(n + 2) % 3] - u[(n + 2) % 3] * v[(n + 1) % 3];
    }
    const double volume = dot_product(cell->edge[0], cell->reciprocal[0]);
    for (int k = 0; k < 3; k++)
        for (int n = 0; n < 3; n++)
            cell->reciprocal[k][n] /= volume;
    cell->volume = fabs(volume);
}

periodic_cell period_of(const sum_periodic *given) {
    periodic_cell cell;
    memcpy(cell.edge, given->edge, sizeof cell.edge);
    complete(&cell);
    return cell;
}

/* Takes m of one edge and n of another from a third, if that makes it shorter. */
static bool shorten(double edge[3], double m, const double u[3], double n, const double v[3]) {
    double next[3];
    for (int k = 0; k < 3; k++)
        next[k] = edge[k] - m * u[k] - n * v[k];
    if (!(dot_product(next, next) < 0.999 * dot_product(edge, edge)))
        return false;
    memcpy(edge, next, sizeof next);
    return true;
}

periodic_cell period_reduced(const sum_periodic *given) {
    periodic_cell cell = period_of(given);
    for (bool shorter = cell.volume > 0; shorter;) {
        shorter = false;
        for (int k = 0; k < 3; k++) {
            double *edge = cell.edge[k];
            const double *u = cell.edge[(k + 1) % 3];
            const double *v = cell.edge[(k + 2) % 3];
            shorter |= shorten(edge, rint(dot_product(edge, u) / dot_product(u, u)), u, 0, v);
            shorter |= shorten(edge, 0, u, rint(dot_product(edge, v) / dot_product(v, v)), v);
            for (int signs = 0; signs < 4; signs++)
                shorter |= shorten(edge, signs & 1 ? -1 : 1, u, signs & 2 ? -1 : 1, v);
        }
    }
    complete(&cell);
    return cell;
}

void period_nearest(const periodic_cell *cell, double offset[3]) {
    period_wrap(cell, -0.5, offset);
    const double wrapped[3] = {offset[0], offset[1], offset[2]};
    for (int n = 0; n < 27; n++) {
        const int shift[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        double image[3];
        for (int k = 0; k < 3; k++)
            image[k] = wrapped[k] + shift[0] * cell->edge[0][k] + shift[1] * cell->edge[1][k] +
                       shift[2] * cell->edge[2][k];
        if (dot_product(image, image) < dot_product(offset, offset))
            memcpy(offset, image, sizeof image);
    }
}

double period_distance(const periodic_cell *cell, const double from[3], const double to[3]) {
    double offset[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    period_nearest(cell, offset);
    return length_of(offset);
}

double sphere_volume(double radius) {
    return 4 * M_PI / 3 * pow(radius, 3);
}

static double unstrained_transform(sum_window window, double cutoff, double q) {
    if (window == SUM_WINDOW_NONE)
        return sphere_volume(cutoff) * ball_transform(q * cutoff);
    /* W is the autocorrelation of sinc(2 pi r / cutoff) inside half the cutoff, so its transform is
       a square. Each form of the root avoids the other's 0 / 0. */
    const double z = q * cutoff / 2;
    const double root = (z < 1.5 ? sinc_of(z) / (M_PI - z) : sinc_of(M_PI - z) / z) / (M_PI + z);
    return pow(M_PI * cutoff, 3) * root * root;
}

/* sinc(q r) exp(-(strain r q)^2 / 2) is the mean of s sinc(s q r) over a normal s = 1 + strain z.
   The trapezoid rule is exact to rounding once its first alias lies `reach` past the fastest
   wave. */
double window_transform(sum_window window, double cutoff, double strain, double q) {
    static const double reach = 8.6;
    if (strain == 0)
        return unstrained_transform(window, cutoff, q);
    const double step = 2 * M_PI / (strain * q * cutoff + reach);
    double sum = 0;
    for (int64_t last = (int64_t)(reach / step), n = -last; n <= last; n++) {
        const double z = (double)n * step, s = 1 + strain * z;
        sum += exp(-z * z / 2) * s * unstrained_transform(window, cutoff, fabs(s) * q);
    }
    return sum * step / sqrt(2 * M_PI);
}
