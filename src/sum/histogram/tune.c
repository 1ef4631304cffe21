/* Chooses the quickest bins that keep each error within its share of the target. */
#include "sum/histogram/tune.h"

#include "sum/distances/transform.h"
#include "sum/histogram/errors.h"
#include "sum/histogram/geometry.h"
#include "sum/tiles/images.h"
#include "sum/widths.h"

static const double share_of_truncation = 0.1;
static const double share_of_counting = 0.8;
static const double share_of_integers = 0.4; /* of at most 1e-6, so next to nothing when counting */

/* A perfect crystal puts this share of a unit's pairs in the same fine bin as any one of them. */
static const double crystal_share = 3e-4;
/* Sheppard's corrections stop at the fourth power of q * step, and leave 4e-8 at this much. */
static const double widest_step = 0.25;
/* Below this, what float leaves of the counted moments would matter. */
static const double least_counted_target = 1e-5;

/* Widths make the bins no narrower than this many to the longest distance. */
static const double most_bins = 0x1p21;

/* After the point, where moments are integers. */
enum { LEAST_BITS = 24, MOST_BITS = 45 };

/* Widths make a term rough just past their onset. Atoms are seldom there, so only a second pass
   allows for it. */
static double highest_with_widths(const task *work) {
    if (!work->widths)
        return task_highest_q(work);
    const double onset = widths_onset(work->widths);
    const double usual = greater(1.25 * onset, 8 * WIDEST_BIN / task_highest_q(work));
    const double r = work->retried && onset > 0 ? onset : usual;
    const double extra = widths_bandwidth(work->widths, work->set_count, work->q_max, r);
    return task_highest_q(work) +
           lesser(extra, work->retried ? most_bins / work->diameter : 2 * task_highest_q(work));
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
            if (truncation_error(bins, q) <= allowed)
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
    const double quartic =
        ALIAS_VARIANCE * crystal_share * unit_pairs * pow(task_highest_q(work), 2);
    const double square =
        2 * allowed / (DITHER_VARIANCE + sqrt(pow(DITHER_VARIANCE, 2) + 4 * quartic * allowed));
    return lesser(sqrt(square), lesser(widest_step / task_highest_q(work), widest / 8));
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

/* Fewer bits mean fewer carries; more need shorter strips, so that 64 bits hold a window's sums. */
static void choose_bits(const task *work, const tiler *tiles, histogram_tuning *tuning) {
    const double allowed =
        share_of_integers * lesser(work->target, 1e-6) * task_floor(work) / (2 * ESTIMATE_SIGMAS);
    for (tuning->bins.bits = LEAST_BITS; tuning->bins.bits < MOST_BITS;) {
        double variance = 0;
        for (int a = 0; a < work->set_count; a++)
            for (int b = 0; b <= a; b++)
                variance +=
                    greater(integer_variance(work, tiles, tuning, a, b,
                                             work->q[0] + task_window_frequency(work)),
                            integer_variance(work, tiles, tuning, a, b, task_highest_q(work)));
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
        next.bins.measure_within = geometry_range(shape, n);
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
    const geometry shape = geometry_of(work, tiles);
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
           tuning->bins.width * task_highest_q(work) <= WIDEST_BIN * (1 + 1e-9);
}
