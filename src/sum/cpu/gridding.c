/* The inner loops of distances/gridding.c. */
#include "sum/cpu/vector.h"

enum { DEGREE = GRID_WIDTH + 2, TOGETHER = 4 };
_Static_assert(DEGREE % 2 == 0, "the series ends with an even power");

INLINE double sum_in_halves(doubles value) {
    typedef double two __attribute__((vector_size(16)));
    const union {
        doubles whole;
        two part[DOUBLES / 2];
    } split = {value};
    two sum = split.part[0];
    for (int k = 1; k < DOUBLES / 2; k++)
        sum += split.part[k];
    return sum[0] + sum[1];
}

INLINE doubles reversed(doubles value) {
    doubles other;
    for (int k = 0; k < DOUBLES; k++)
        other[k] = value[DOUBLES - 1 - k];
    return other;
}

/* The kernel is even, so its upper half is the lower one's polynomials at -z. Several points share
   each coefficient that is loaded, and their chains of products overlap. */
INLINE void find_weights(const spread_kernel *kernel, double scale, const double *at, int count,
                         grid_stencil *stencils) {
    double z[TOGETHER], square[TOGETHER];
    UNROLL
    for (int n = 0; n < count; n++) {
        const int64_t node = (int64_t)(scale * at[n]);
        stencils[n].first = node + 1 - GRID_WIDTH / 2;
        z[n] = 2 * (scale * at[n] - (double)node) - 1;
        square[n] = z[n] * z[n];
    }
    for (int cell = 0; cell < GRID_WIDTH / 2; cell += DOUBLES) {
        doubles even[TOGETHER], odd[TOGETHER];
        UNROLL
        for (int n = 0; n < count; n++) {
            even[n] = load_doubles(&kernel->series[DEGREE][cell]) * square[n] +
                      load_doubles(&kernel->series[DEGREE - 2][cell]);
            odd[n] = load_doubles(&kernel->series[DEGREE - 1][cell]);
        }
#pragma GCC unroll 1
        for (int d = DEGREE - 4; d >= 0; d -= 2) {
            UNROLL
            for (int n = 0; n < count; n++) {
                even[n] = even[n] * square[n] + load_doubles(&kernel->series[d][cell]);
                odd[n] = odd[n] * square[n] + load_doubles(&kernel->series[d + 1][cell]);
            }
        }
        UNROLL
        for (int n = 0; n < count; n++) {
            store_doubles(&stencils[n].weight[cell], even[n] + z[n] * odd[n]);
            store_doubles(&stencils[n].weight[GRID_WIDTH - DOUBLES - cell],
                          reversed(even[n] - z[n] * odd[n]));
        }
    }
}

void KERNEL(find_stencils)(const spread_kernel *kernel, double scale, const double *at,
                           size_t count, grid_stencil *stencils) {
    size_t n = 0;
    for (; n + TOGETHER <= count; n += TOGETHER)
        find_weights(kernel, scale, &at[n], TOGETHER, &stencils[n]);
    for (; n < count; n++)
        find_weights(kernel, scale, &at[n], 1, &stencils[n]);
}

/* Neighbours overlap, and a load that straddles two recent stores must wait for them. So the points
   are taken far apart, in several rounds. */
void KERNEL(spread_on_grid)(const grid_stencil *stencils, size_t count, const double *values,
                            double *grid) {
    const size_t rounds = count / 16 + 1;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t n = round; n < count; n += rounds) {
            double *nodes = grid + stencils[n].first;
            const double value = values[n];
            UNROLL
            for (int k = 0; k < GRID_WIDTH; k += DOUBLES)
                store_doubles(&nodes[k], load_doubles(&nodes[k]) +
                                             value * load_doubles(&stencils[n].weight[k]));
        }
    }
}

void KERNEL(read_from_grid)(const grid_stencil *stencils, size_t count, const double *grid,
                            double *values) {
    for (size_t n = 0; n < count; n++) {
        const double *nodes = grid + stencils[n].first, *weight = stencils[n].weight;
        doubles sum = load_doubles(weight) * load_doubles(nodes);
        UNROLL
        for (int k = DOUBLES; k < GRID_WIDTH; k += DOUBLES)
            sum += load_doubles(&weight[k]) * load_doubles(&nodes[k]);
        values[n] = sum_in_halves(sum);
    }
}

INLINE void convolve_vectors(const double *in, const double *taps, int tap_count, int vectors,
                             double *out) {
    doubles sum[8];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sum[v] = load_doubles(&out[(ptrdiff_t)v * DOUBLES]);
    for (int t = 0; t < tap_count; t++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            sum[v] += taps[t] * load_doubles(&in[v * DOUBLES + t]);
    }
    UNROLL
    for (int v = 0; v < vectors; v++)
        store_doubles(&out[(ptrdiff_t)v * DOUBLES], sum[v]);
}

void KERNEL(convolve)(const double *in, const double *taps, int tap_count, size_t count,
                      double *out) {
    enum { WIDE = 8 * DOUBLES, NARROW = 2 * DOUBLES };
    size_t n = 0;
    for (; n + WIDE <= count; n += WIDE)
        convolve_vectors(&in[n], taps, tap_count, 8, &out[n]);
    for (; n + NARROW <= count; n += NARROW)
        convolve_vectors(&in[n], taps, tap_count, 2, &out[n]);
    for (int t = 0; t < tap_count; t++)
        for (size_t k = n; k < count; k++)
            out[k] += taps[t] * in[k + (size_t)t];
}

/* Within two ulps, from -700 to 700; below that it is taken at -700. */
INLINE doubles exp_doubles(doubles x) {
    static const double log2_high = 0x1.62e42feep-1, log2_low = 0x1.a39ef35793c76p-33;
    x = at_least(x, -700);
    const doubles rounded = x * M_LOG2E + ROUND_DOUBLE, twos = rounded - ROUND_DOUBLE;
    const doubles rest = x - twos * log2_high - twos * log2_low, square = rest * rest;
    /* Taylor's series to the power 13, in its even and odd parts. */
    static const double inverse_factorial[14] = {1,
                                                 1,
                                                 1.0 / 2,
                                                 1.0 / 6,
                                                 1.0 / 24,
                                                 1.0 / 120,
                                                 1.0 / 720,
                                                 1.0 / 5040,
                                                 1.0 / 40320,
                                                 1.0 / 362880,
                                                 1.0 / 3628800,
                                                 1.0 / 39916800,
                                                 1.0 / 479001600,
                                                 1.0 / 6227020800};
    doubles even = (doubles){0} + inverse_factorial[12], odd = (doubles){0} + inverse_factorial[13];
    UNROLL
    for (int n = 10; n >= 0; n -= 2) {
        even = even * square + inverse_factorial[n];
        odd = odd * square + inverse_factorial[n + 1];
    }
    return (doubles)((double_bits)(even + rest * odd) + ((double_bits)rounded << 52));
}

INLINE doubles gain_at(doubles x, const grid_gain *gain) {
    const doubles square = gain->rate * x * x;
    if (gain->shape == 0)
        return exp_doubles(square);
    const doubles root = root_doubles(gain->shape * gain->shape - square);
    return gain->factor * root * exp_doubles(square / (gain->shape + root));
}

void KERNEL(find_gains)(const grid_gain *gain, const double *at, size_t count, double *gains) {
    const grid_gain own = *gain;
    size_t n = 0;
    for (; n + DOUBLES <= count; n += DOUBLES)
        store_doubles(&gains[n], gain_at(load_doubles(&at[n]), &own));
    if (n == count)
        return;
    doubles last = {0};
    memcpy(&last, &at[n], (count - n) * sizeof *at);
    last = gain_at(last, &own);
    memcpy(&gains[n], &last, (count - n) * sizeof *at);
}
