/* Four errors, each with its share of the target: the moments left out, the noise of dither, the
   aliases of the fine bins, and the rounding of moments to integers. */
#include "sum/histogram_model.h"

#include "sum/images.h"
#include "sum/spans.h"
#include "sum/transform.h"
#include "sum/widths.h"

static const double share_of_truncation = 0.1;
static const double share_of_counting = 0.8;
static const double share_of_integers = 0.4; /* of at most 1e-6, so next to nothing when counting */

/* Of a dithered distance, in steps squared: 1/6, and a little for rounding the column's points. */
static const double dither_variance = 1.05 / 6;
/* Dither is linear interpolation in the mean, whose error t (1 - t) / 2 varies by 0.0373 about its
   mean; the 2 is for one distance's pairs being shared between two fine bins. */
static const double alias_variance = 2 * 0.0373 * 0.0373;
/* A perfect crystal puts this share of a unit's pairs in the same fine bin as any one of them. */
static const double crystal_share = 3e-4;
/* Sheppard's corrections stop at the fourth power of q * step, and leave 4e-8 at this much. */
static const double widest_step = 0.25;
/* Below this, what float leaves of the counted moments would matter. */
static const double least_counted_target = 1e-5;
static const double counted_relative_error = 1e-6;
/* Counted distances have no bias above 1e-10 of themselves, and a volume has three times that. */
static const double counted_bias = 3e-10;
static const double double_error = 4e-15;

/* Widths make the bins no narrower than this many to the longest distance. */
static const double most_bins = 0x1p21;

/* After the point, where moments are integers. */
enum { LEAST_BITS = 24, MOST_BITS = 45 };
/* Rows of tiles that are sampled, and ranges within which pairs might be measured. */
enum { SAMPLED_ROWS = 48, RANGES = 12 };

/* What the choice of a step depends on. Range n is 0, then the typical radius times 2^n. */
typedef struct {
    double radius;         /* of a typical tile */
    double tiles;          /* how many there are */
    double pairs[RANGES];  /* that could be counted, between tiles at least range n apart */
    double slopes[RANGES]; /* the sum over them of slope_squared(q_max, r) */
} geometry;

/* The highest frequency in a term, widths aside. */
static double highest_q(const task *work) {
    return work->q_max + task_window_frequency(work);
}

static double range_of(const geometry *shape, int n) {
    return n == 0 ? 0 : ldexp(shape->radius, n);
}

static double uniform_entries(const task *work) {
    double uniform = 0;
    for (int a = 0; a < work->set_count; a++)
        uniform += work->sets[a].uniform ? (double)work->sets[a].count : 0;
    return uniform;
}

static geometry geometry_of_ball(const task *work) {
    /* Empty space between clusters does not make them any less dense. */
    bin_span spans[MOST_SPANS];
    binning bins = {.width = lesser(WIDEST_BIN / work->q_max, work->diameter / 1024)};
    find_spans(work, spans, &bins);
    const double radius =
        lesser((double)bins.slots * bins.width / 2, box_diagonal(&work->bounds) / (2 * sqrt(3)));
    const double tiles = (double)work->entries / TILE_POINTS + work->set_count;
    geometry shape = {.radius = 1.5 * radius * cbrt(work->set_count / tiles), .tiles = tiles};
    const double uniform = uniform_entries(work);
    shape.pairs[0] = uniform * greater(uniform - TILE_POINTS, 0) / 2;
    shape.slopes[0] = shape.pairs[0] * slope_squared(work->q_max, radius / 1.5);
    return shape;
}

static void add_row(const task *work, const tiler *tiles, const tile *row, double stands_for,
                    geometry *shape) {
    for (int set = 0; set < work->set_count; set++) {
        if (!work->sets[set].uniform)
            continue;
        for (uint32_t t = tiles->first_tile[set]; t < tiles->first_tile[set + 1]; t++) {
            const tile *column = &tiles->tiled.tiles[t];
            if (column == row)
                continue;
            const double apart = tiles_reach(row, column, (double[3]){0}).between_centres;
            /* Between two tiles that overlap, the mean of 1/r^2 is about 3.5 / radius^2. */
            const double r = greater(apart, 0.53 * greater(row->radius, column->radius));
            const double pairs = stands_for * column->count / 2;
            for (int n = 0; n < RANGES && apart >= range_of(shape, n); n++) {
                shape->pairs[n] += pairs;
                shape->slopes[n] += pairs * slope_squared(work->q_max, r);
            }
        }
    }
}

static double typical_radius(const task *work, const tiling *tiled) {
    double logarithms = 0;
    for (uint32_t t = 0; t < tiled->tile_count; t++)
        logarithms += tiled->tiles[t].count * log(tiled->tiles[t].radius + 1 / highest_q(work));
    return exp(logarithms / (double)tiled->point_count);
}

static geometry geometry_of_cell(const task *work, const tiler *tiles) {
    geometry shape = {.radius = tiles ? typical_radius(work, &tiles->tiled)
                                      : 0.87 * images_expected(work).side,
                      .tiles = (double)work->entries / TILE_POINTS + work->set_count};
    shape.pairs[0] = work->within * pow(uniform_entries(work), 2) / 2;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            if (work->sets[a].uniform && work->sets[b].uniform)
                shape.slopes[0] +=
                    0.6 * term_slopes(work, tiles ? &tiles->entries : NULL, a, b, highest_q(work));
    return shape;
}

static geometry geometry_of_tiles(const task *work, const tiler *tiles) {
    const tiling *tiled = &tiles->tiled;
    geometry shape = {.radius = typical_radius(work, tiled), .tiles = tiled->tile_count};

    /* The tiles of evenly spaced points, each standing for the points about it. */
    const double stands_for = (double)work->entries / SAMPLED_ROWS;
    int set = 0;
    uint32_t t = 0;
    for (int n = 0; n < SAMPLED_ROWS; n++) {
        const uint64_t point = (uint64_t)((n + scramble_real((uint64_t)n)) * stands_for);
        while (t + 1 < tiled->tile_count && tiled->tiles[t + 1].first <= point)
            t++;
        while (tiles->first_tile[set + 1] <= t)
            set++;
        if (work->sets[set].uniform)
            add_row(work, tiles, &tiled->tiles[t], stands_for, &shape);
    }
    return shape;
}

/* Counted moments feel the curvature of the rule's error too. */
static double truncation(const binning *bins, double q) {
    return (1 + pow(2 * bins->moments * bins->step / bins->width, 2) / 12) *
           bin_rule_error(bins->moments, bins->width, q);
}

/* Widths make a term rough just past their onset. Atoms are seldom there, so only a second pass
   allows for it. */
static double highest_with_widths(const task *work) {
    if (!work->widths)
        return highest_q(work);
    const double onset = widths_onset(work->widths);
    const double usual = greater(1.25 * onset, 8 * WIDEST_BIN / highest_q(work));
    const double r = work->retried && onset > 0 ? onset : usual;
    const double extra = widths_bandwidth(work->widths, work->set_count, work->q_max, r);
    return highest_q(work) +
           lesser(extra, work->retried ? most_bins / work->diameter : 2 * highest_q(work));
}

/* Narrows a bin so that the kink of the widths falls on an edge, unless that takes too many. */
static double aligned(const task *work, double width) {
    const double onset = work->widths ? widths_onset(work->widths) : 0;
    const double least = work->retried ? work->diameter / most_bins : width / 4;
    return 2 * onset < least || onset == 0 ? width : onset / (ceil(onset / width - 0.5) + 0.5);
}

/* The truncation error grows with q faster than the terms shrink, so q_max decides. */
static void choose_moments(const task *work, int least, int step, double sizes, binning *bins) {
    const double allowed = share_of_truncation * work->target * task_floor(work) / (2 * sizes);
    const double widest = bins->width;
    const double q = highest_with_widths(work);
    for (bins->moments = least;; bins->moments += step) {
        /* More moments cost more than somewhat narrower bins. */
        const int tries = bins->moments < MOST_MOMENTS ? 2 * step - 1 : 8;
        for (int n = 0; n < tries; n++) {
            bins->width = aligned(work, widest * pow(0.87, n));
            if (truncation(bins, q) <= allowed)
                return;
        }
        if (bins->moments == MOST_MOMENTS)
            return;
    }
}

double histogram_full_width(const task *work, double sizes) {
    binning bins = {.width = WIDEST_BIN / highest_with_widths(work)};
    choose_moments(work, MOST_MOMENTS, 0, sizes, &bins);
    return bins.width;
}

/* What rounding the row's points to float adds to the variance of a distance. It is small, but is
   shared by a point's pairs with a whole strip, and at small q those are in step. */
static double row_variance(double radius, double tiles) {
    return 0.5 * pow(0x1p-24 * radius, 2) * TILE_POINTS * lesser(STRIP_TILES, tiles);
}

/* The step at which dither and aliases together use up their share. */
static double choose_step(const task *work, const geometry *shape, int range, double widest) {
    const double allowed =
        pow(share_of_counting * work->target * task_floor(work) / (2 * ESTIMATE_SIGMAS), 2) /
            shape->slopes[range] -
        row_variance(1.3 * shape->radius, shape->tiles * greater(work->within, 1));
    if (allowed <= 0)
        return 0;
    const double columns = work->periodic ? images_expected(work).columns : shape->tiles / 2;
    const double unit_pairs = TILE_POINTS * TILE_POINTS * lesser(STRIP_TILES, columns);
    const double quartic = alias_variance * crystal_share * unit_pairs * pow(highest_q(work), 2);
    const double square =
        2 * allowed / (dither_variance + sqrt(pow(dither_variance, 2) + 4 * quartic * allowed));
    return lesser(sqrt(square), lesser(widest_step / highest_q(work), widest / 8));
}

/* The time for the pairs and their windows, when this many are counted. */
static double pair_seconds(const task *work, const histogram_device *device, const geometry *shape,
                           const binning *bins, double counted) {
    const double measured = work->point_pairs - counted;
    double units = shape->tiles * (shape->tiles / (2 * STRIP_TILES) + work->set_count);
    double rejected = 0;
    if (isfinite(work->cutoff)) {
        const image_counts expected = images_expected(work);
        const double further = pow(1 + device->reject_sides * expected.side / work->cutoff, 3);
        units = expected.units;
        /* A row of few points still pays for loading each column. */
        rejected = lesser(work->point_pairs * (further - 1),
                          expected.columns * TILE_POINTS * (double)work->entries) +
                   16 * shape->tiles * expected.columns * TILE_POINTS;
    }
    const double spanned = lesser(work->diameter, 12 * shape->radius);
    const double folded = counted > 0 ? spanned / bins->step : 0;
    return counted * device->count_seconds + rejected * device->reject_seconds +
           measured * (device->measure_seconds + bins->moments * device->moment_seconds) +
           units * device->window_seconds * (folded + bins->moments * spanned / bins->width);
}

static double integer_variance(const task *work, const tiler *tiles, const histogram_tuning *tuning,
                               int a, int b, double q) {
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

/* Fewer bits mean fewer carries; more need shorter strips, so that 64 bits hold a window's sums. */
static void choose_bits(const task *work, const tiler *tiles, histogram_tuning *tuning) {
    const double allowed =
        share_of_integers * lesser(work->target, 1e-6) * task_floor(work) / (2 * ESTIMATE_SIGMAS);
    for (tuning->bins.bits = LEAST_BITS; tuning->bins.bits < MOST_BITS;) {
        double variance = 0;
        for (int a = 0; a < work->set_count; a++)
            for (int b = 0; b <= a; b++)
                variance += greater(integer_variance(work, tiles, tuning, a, b,
                                                     work->q[0] + task_window_frequency(work)),
                                    integer_variance(work, tiles, tuning, a, b, highest_q(work)));
        if (variance <= allowed * allowed)
            return;
        tuning->bins.bits++;
        tuning->strip =
            (uint32_t)fewer(tuning->strip, (size_t)1 << (MOST_BITS - tuning->bins.bits));
    }
}

static histogram_tuning choose_bins(const task *work, const tiler *tiles,
                                    const histogram_device *device, const geometry *shape) {
    const double sizes = all_term_sizes(work, tiles ? &tiles->entries : NULL, work->q_max);
    /* At small angles a few bins would do, but then every pair waits for the one before it. */
    const double least_bins = lesser(2048, work->point_pairs / (4000 * (double)work->pair_count));
    const binning widest = {.width = lesser(WIDEST_BIN / highest_with_widths(work),
                                            work->diameter / greater(least_bins, 1)),
                            .fine_bins = device->fine_bins};
    histogram_tuning best = {.bins = widest};
    choose_moments(work, 4, device->moment_step, sizes, &best.bins);
    best.seconds = pair_seconds(work, device, shape, &best.bins, 0);

    for (int n = 0; n < RANGES && shape->pairs[n] > 0 && work->target >= least_counted_target;
         n++) {
        histogram_tuning next = {.bins = widest};
        next.bins.step = choose_step(work, shape, n, widest.width);
        if (next.bins.step == 0)
            continue;
        next.bins.measure_within = range_of(shape, n);
        /* Dither is not to cross the kink of the widths, nor to meet the slope just past it. */
        next.bins.measure_below = work->widths ? 2 * widths_onset(work->widths) : 0;
        choose_moments(work, 4, device->moment_step, sizes, &next.bins);
        next.seconds = pair_seconds(work, device, shape, &next.bins,
                                    lesser(shape->pairs[n], work->point_pairs));
        if (counted_range(&next.bins) > 3.2 * shape->radius && next.seconds < best.seconds)
            best = next;
    }
    return best;
}

/* Of a shell only the count is wanted. Where that is an integer, it has 12 digits of a weight. */
static histogram_tuning shell_tuning(const task *work, const histogram_device *device,
                                     const geometry *shape) {
    enum { BITS = 40 };
    histogram_tuning tuning = {.bins = {.moments = 4, .bits = BITS},
                               .strip = 1 << (MOST_BITS - BITS)};
    shell_bins(&work->shells, &tuning.bins);
    tuning.seconds = pair_seconds(work, device, shape, &tuning.bins, 0);
    return tuning;
}

histogram_tuning histogram_tune(const task *work, const tiler *tiles,
                                const histogram_device *device) {
    tiles = work->entries ? tiles : NULL;
    const geometry shape = work->periodic ? geometry_of_cell(work, tiles)
                           : tiles        ? geometry_of_tiles(work, tiles)
                                          : geometry_of_ball(work);
    histogram_tuning best = work->shells.count ? shell_tuning(work, device, &shape)
                                               : choose_bins(work, tiles, device, &shape);
    best.bins.measured_bins = (int)(device->moment_bytes / (8 * (size_t)best.bins.moments));
    /* Any two tiles of this radius fit in one window; but a dilute system is not cut to dust. */
    const double range =
        best.bins.step > 0 ? counted_range(&best.bins) : measured_range(&best.bins);
    best.tile_radius = range > 2 * shape.radius ? range / 4.001 : INFINITY;
    if (work->shells.count)
        return best;
    best.strip = STRIP_TILES;
    if (tiles && device->integer_moments)
        choose_bits(work, tiles, &best);
    return best;
}

bool histogram_tuning_serves(const task *work, const histogram_tuning *tuning) {
    /* One made for a shorter axis has bins too wide for this one. */
    return !work->shells.count && tuning->bins.offset == 0 &&
           (isinf(work->cutoff) || tuning->bins.moments % 4 == 0) &&
           tuning->bins.width * highest_q(work) <= WIDEST_BIN * (1 + 1e-9);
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
                sum.sloped[k] += field * slope_squared(highest_q(pass->work), r);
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
    return dither_variance + row_variance(radius, tiled->tile_count * greater(work->within, 1)) /
                                 pow(LEAST_STEP_SHARE * bins->step, 2);
}

static double counting_variance(const noise *sum, double width, double of_a_distance, double q) {
    const double dither = lesser(sum->sloped[0], sum->plain[0] * slope_squared(q, 0));
    const double alias = lesser(sum->sloped[1], sum->plain[1] * slope_squared(q, 0));
    return width * width * (of_a_distance * dither + alias_variance * pow(q * width, 2) * alias);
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
                errors->bound[n] = (truncation(bins, highest) + double_error) *
                                   term_sizes(work, &tiles->entries, a, b, q);
                errors->deviation[n] =
                    sqrt(counting_variance(&sum, bins->width, of_a_distance, highest) +
                         integer_variance(work, tiles, tuning, a, b, highest) +
                         rounding_variance(work, a, b));
            }
        }
    }
}
