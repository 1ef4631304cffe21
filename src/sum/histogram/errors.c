/* The terms of the error, and the estimate after a run. */
#include "sum/histogram/errors.h"

static const double counted_relative_error = 1e-6;
/* Counted distances have no bias above 1e-10 of themselves, and a volume has three times that. */
static const double counted_bias = 3e-10;
static const double double_error = 4e-15;

/* Counted moments feel the curvature of the rule's error too. */
double truncation_error(const binning *bins, double q) {
    return (1 + pow(2 * bins->moments * bins->step / bins->width, 2) / 12) *
           bin_rule_error(bins->moments, bins->width, q);
}

double row_variance(double radius, double tiles) {
    return 0.5 * pow(0x1p-24 * radius, 2) * TILE_POINTS * lesser(STRIP_TILES, tiles);
}

double integer_variance(const task *work, const tiler *tiles, const histogram_tuning *tuning, int a,
                        int b, double q) {
    if (tuning->bins.bits == 0)
        return 0;
    /* Each window draws its own scale, so at worst the pairs of one unit are rounded alike. */
    const double alike =
        lesser(task_pairs_between(work, a, b), (double)tuning->strip * TILE_POINTS * TILE_POINTS);
    const bool uniform = work->sets[a].uniform && work->sets[b].uniform;
    q = greater(q, 1e-9 / work->diameter);
    const double felt = 1.8 * pow(tuning->bins.width, 2) + (uniform ? 0 : 5.3 / (q * q));
    return ldexp(alike / 12, -2 * tuning->bins.bits) * felt *
           term_slopes(work, &tiles->entries, a, b, q);
}

/* The sums over one pair's bins of each noise field: as it is, and times the largest slope. */
typedef struct {
    double plain[NOISE_FIELDS], sloped[NOISE_FIELDS];
} noise;

static noise sum_noise(const session *pass, const binning *bins, uint32_t pair) {
    noise sum = {{0}, {0}};
    for (uint32_t s = 0; s < bins->span_count && bins->step > 0; s++) {
        for (int64_t bin = bins->spans[s].first; bin < bins->spans[s].end; bin++) {
            const wide *fields = &pass->total.word[bin_word(bins, pair, bin)];
            const double r = greater((double)bin - 0.5, 0) * bins->width;
            for (int k = 0; k < NOISE_FIELDS; k++) {
                const double field = wide_value(fields[bins->moments + k]);
                sum.plain[k] += field;
                sum.sloped[k] += field * slope_squared(task_highest_q(pass->work), r);
            }
        }
    }
    return sum;
}

/* Of one counted distance, in steps squared. */
static double counted_variance(const task *work, const tiler *tiles, const binning *bins) {
    const tiling *tiled = &tiles->tiled;
    double squares = 0;
    for (const tile *t = tiled->tiles; t < tiled->tiles + tiled->tile_count; t++)
        squares += t->count * pow(lesser(t->radius, counted_range(bins) / 2), 2);
    const double radius = sqrt(squares / (double)tiled->point_count);
    return DITHER_VARIANCE + row_variance(radius, tiled->tile_count * greater(work->within, 1)) /
                                 pow(LEAST_STEP_SHARE * bins->step, 2);
}

static double counting_variance(const noise *sum, double width, double of_a_distance, double q) {
    const double dither = lesser(sum->sloped[0], sum->plain[0] * slope_squared(q, 0));
    const double alias = lesser(sum->sloped[1], sum->plain[1] * slope_squared(q, 0));
    return width * width * (of_a_distance * dither + ALIAS_VARIANCE * pow(q * width, 2) * alias);
}

void histogram_errors(const session *pass, const tiler *tiles, const histogram_tuning *tuning,
                      const binning *bins, sum_distances *distances) {
    const task *work = pass->work;
    const double of_a_distance = bins->step > 0 ? counted_variance(work, tiles, bins) : 0;
    distances->relative = bins->step > 0 ? counted_relative_error : 5 * double_error;
    distances->bias = bins->step > 0 ? counted_bias : 0;
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++) {
            const size_t pair = sum_pair_index((size_t)a, (size_t)b);
            const noise sum = sum_noise(pass, bins, (uint32_t)pair);
            error_envelope *errors = &distances->errors[pair];
            for (int n = 0; n < ENVELOPE_POINTS; n++) {
                const double q = envelope_q(distances, n);
                const double highest = q + task_window_frequency(work);
                errors->bound[n] = (truncation_error(bins, highest) + double_error) *
                                   term_sizes(work, &tiles->entries, a, b, q);
                errors->deviation[n] =
                    sqrt(counting_variance(&sum, bins->width, of_a_distance, highest) +
                         integer_variance(work, tiles, tuning, a, b, highest) +
                         rounding_variance(work, a, b));
            }
        }
    }
}
