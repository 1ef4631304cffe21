/* The terms of pairs from the samples of their series, one pair in each lane: see
   gradient/series.h. The work is in three short loops, so that the long chains of one vector
   overlap with the next. */
#include "sum/cpu/vector.h"

/* The Gaussian of each pair, in steps. */
typedef struct {
    tile_values r, over_r;
    tile_values nearest, off;    /* the nearest sample plus ROUND_DOUBLE; the place from there */
    tile_values spread, inverse; /* its variance, and one over that */
    tile_values up, down;        /* its weights at the next samples, over that at the nearest */
    tile_values sums[3];         /* of weight times sample times 1, n and n^2, from the nearest */
    unsigned
        unserved[TILE_POINTS / DOUBLES]; /* a bit for each lane that the samples do not serve */
} gaussians;

/* For x from -1 / SERIES_VARIANCE to 0, where 13 terms reach the last digit. */
INLINE doubles small_exp(doubles x) {
    doubles sum = (doubles){0} + 1;
    UNROLL
    for (int n = 12; n > 0; n--)
        sum = 1 + sum * (x * (1.0 / n));
    return sum;
}

/* As widths_share, but it may be negative. */
INLINE doubles share_at(const sum_widths *widths, doubles r, doubles over_r) {
    return 1 + widths->qbroad * widths->qbroad * r * r -
           (widths->delta1 + widths->delta2 * over_r) * over_r;
}

/* A lane that the samples do not serve is given a harmless Gaussian. */
static void place_gaussians(const pair_function *function, const pair_list *restrict pairs,
                            gaussians *restrict found) {
    const sinc_series series = function->series;
    const sum_widths *widths = function->widths;
    const double per_step = 1 / series.step, longest = (double)series.length * series.step;
    const double widest = pow((series.margin - SERIES_SLACK - 1) / SERIES_REACH, 2);
    for (size_t v = 0; v * DOUBLES < pairs->count; v++) {
        doubles r = load_doubles(&pairs->r[v * DOUBLES]);
        double_bits is_served =
            (double_bits)(r >= SERIES_LEAST_PLACE * series.step) & (double_bits)(r <= longest);
        r = value_or(r, is_served, series.step);
        const doubles over_r = 1 / r;
        doubles variance = function->variance + load_doubles(&pairs->own[v * DOUBLES]);
        if (widths)
            variance = variance * at_least(share_at(widths, r, over_r), 0) +
                       widths->strain * widths->strain * r * r;
        doubles spread = SERIES_VARIANCE + (variance - series.least_variance) * per_step * per_step;
        /* The variance may have been rounded to a little below the least. */
        is_served &=
            (double_bits)(spread > 0.999 * SERIES_VARIANCE) & (double_bits)(spread <= widest);
        spread = value_or(spread, is_served, SERIES_VARIANCE);
        const doubles nearest = (r * per_step + ROUND_DOUBLE) - ROUND_DOUBLE;
        const doubles off = (r - nearest * series.step) * per_step, inverse = 1 / spread;
        found->r.vector[v] = r;
        found->over_r.vector[v] = over_r;
        found->nearest.vector[v] = nearest + ROUND_DOUBLE;
        found->off.vector[v] = off;
        found->spread.vector[v] = spread;
        found->inverse.vector[v] = inverse;
        found->up.vector[v] = small_exp((off - 0.5) * inverse);
        found->down.vector[v] = small_exp((-off - 0.5) * inverse);
        found->unserved[v] = doubles_below(value_or((doubles){0}, is_served, -1), 0);
    }
}

/* Gives taps[n] the sample `first + n` of each lane. */
INLINE void load_taps(const double *const *samples, int first, doubles taps[DOUBLES]) {
    UNROLL
    for (int lane = 0; lane < DOUBLES; lane++)
        taps[lane] = load_doubles(&samples[lane][first]);
    transpose(taps);
}

/* The weights on each side of the nearest sample follow one another by two products. */
INLINE void convolve(const sinc_series *series, size_t v, gaussians *all) {
    const double *samples[DOUBLES];
    double middle[DOUBLES];
    UNROLL
    for (size_t lane = 0; lane < DOUBLES; lane++) {
        samples[lane] = &series->samples[(uint32_t)bits_of(all->nearest.one[v * DOUBLES + lane])];
        middle[lane] = *samples[lane];
    }
    doubles sums[3] = {load_doubles(middle)}, steps = {0};
    doubles ratio[2] = {all->up.vector[v], all->down.vector[v]}, weight[2] = {ratio[0], ratio[1]};
    const doubles bend = ratio[0] * ratio[1];
    const doubles reach = SERIES_REACH * SERIES_REACH * all->spread.vector[v];
    for (int done = 0; doubles_below(steps * steps - reach, 0); done += DOUBLES) {
        doubles above[DOUBLES], below[DOUBLES];
        load_taps(samples, done + 1, above);
        load_taps(samples, -done - DOUBLES, below);
        UNROLL
        for (int n = 0; n < DOUBLES; n++) {
            const doubles up = weight[0] * above[n], down = weight[1] * below[DOUBLES - 1 - n];
            steps += 1;
            sums[0] += up + down;
            sums[1] += (up - down) * steps;
            sums[2] += (up + down) * (steps * steps);
            weight[0] *= ratio[0] *= bend;
            weight[1] *= ratio[1] *= bend;
        }
    }
    UNROLL
    for (int n = 0; n < 3; n++)
        all->sums[n].vector[v] = sums[n];
}

/* With u = r k, du/dv is half of the second derivative of u by r. */
INLINE void find_derivatives(const gaussians *all, size_t v, double per_step,
                             doubles terms[TERM_KINDS]) {
    const doubles off = all->off.vector[v], inverse = all->inverse.vector[v];
    const doubles over_r = all->over_r.vector[v], rate = inverse * per_step;
    const doubles sum = all->sums[0].vector[v], first = all->sums[1].vector[v] - off * sum;
    const doubles second = all->sums[2].vector[v] - off * (all->sums[1].vector[v] + first);
    const doubles scale =
        small_exp(-0.5 * off * off * inverse) * root_doubles(inverse * (0.5 / M_PI)) * over_r;
    terms[BY_POSITION] = scale * (first * rate - sum * over_r) * over_r;
    terms[BY_WEIGHT] = scale * sum;
    terms[BY_VARIANCE] = scale * (second - all->spread.vector[v] * sum) * rate * rate * 0.5;
}

/* This and the next are terms_by_chain_rule. `sum` is U_i + U_j. */
INLINE void apply_widths(const sum_widths *widths, doubles r, doubles over_r, doubles sum,
                         doubles terms[TERM_KINDS]) {
    const doubles share = share_at(widths, r, over_r);
    const doubles slope = 2 * widths->qbroad * widths->qbroad +
                          (widths->delta1 + 2 * widths->delta2 * over_r) * over_r * over_r * over_r;
    terms[BY_POSITION] += terms[BY_VARIANCE] * (2 * widths->strain * widths->strain +
                                                value_or(sum * slope, (double_bits)(share > 0), 0));
    terms[BY_VARIANCE] *= at_least(share, 0);
}

/* The window's slope cancels at a small r, but loses no more than the series' own slope does. */
INLINE void apply_window(double cutoff, doubles r, doubles over_r, doubles terms[TERM_KINDS]) {
    const doubles x = r * (1 / cutoff), over_angle = over_r * (cutoff * M_1_PI);
    const rotation turn = rotation_by(x);
    const doubles sinc = turn.sine * over_angle;
    const doubles rest = (1 - x) * turn.cosine + M_1_PI * turn.sine;
    const doubles slope =
        (turn.cosine - sinc) * over_r * rest - M_PI / cutoff * (1 - x) * turn.sine * sinc;
    terms[BY_POSITION] = terms[BY_POSITION] * (sinc * rest) + terms[BY_WEIGHT] * slope * over_r;
    terms[BY_WEIGHT] *= sinc * rest;
    terms[BY_VARIANCE] *= sinc * rest;
}

void KERNEL(find_terms)(const pair_function *function, pair_list *pairs) {
    const size_t count = pairs->count, vectors = divide_up(count, DOUBLES);
    for (size_t n = count; n < vectors * DOUBLES; n++) {
        pairs->r[n] = pairs->r[0];
        pairs->own[n] = pairs->own[0];
    }
    gaussians all;
    place_gaussians(function, pairs, &all);
    for (size_t v = 0; v < vectors; v++)
        convolve(&function->series, v, &all);
    const double per_step = 1 / function->series.step;
    for (size_t v = 0; v < vectors; v++) {
        const doubles r = all.r.vector[v], over_r = all.over_r.vector[v];
        doubles terms[TERM_KINDS];
        find_derivatives(&all, v, per_step, terms);
        if (function->widths)
            apply_widths(function->widths, r, over_r,
                         function->variance + load_doubles(&pairs->own[v * DOUBLES]), terms);
        if (function->window_cutoff > 0)
            apply_window(function->window_cutoff, r, over_r, terms);
        UNROLL
        for (int kind = 0; kind < TERM_KINDS; kind++)
            store_doubles(&pairs->term[kind][v * DOUBLES], terms[kind]);
    }
    for (size_t v = 0; v < vectors; v++)
        for (size_t n = v * DOUBLES, lanes = all.unserved[v]; lanes && n < count; n++, lanes >>= 1)
            if (lanes & 1)
                pair_sum_terms(function, n, pairs);
}
