/* Chooses the quickest bins that keep each error within its share of the target. */
#include "sum/histogram/tune.h"

#include <string.h>

#include "sum/distances/transform.h"
#include "sum/histogram/errors.h"
#include "sum/tiles/images.h"
#include "sum/widths.h"

static const double share_of_truncation = 0.1;
static const double share_of_counting = 0.8;
static const double share_of_integers = 0.4; /* of at most 1e-6, so next to nothing when counting */
/* Rounded weights are felt at small q, where the noise of counting is not. */
static const double share_of_weights = 0.4;

/* Below this, what float leaves of the counted moments would matter. */
static const double least_float_target = 1e-5;
/* Times 1 / q_max. Sheppard's corrections leave less than 1e-6 at this much. */
static const double widest_fine_bin = 0.4;

/* Only the host cuts tiles. The caller's arrays are fetched from a GPU for that only if it makes
   the sum this many times as fast. */
static const double cost_of_fetching = 2;

/* Widths make the bins no narrower than this many to the longest distance. */
static const double most_bins = 0x1p21;

/* After the point, where moments are integers. */
enum { LEAST_BITS = 24, MOST_BITS = 45 };
/* The count in a shell has 12 digits of a weight. */
enum { SHELL_BITS = 40 };
/* Likewise for weights. With more, a fine bin would hold too few pairs. */
enum { LEAST_WEIGHT_BITS = 14, MOST_WEIGHT_BITS = 21 };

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

/* The variance of a sum that would use up this share of the target. */
static double variance_for(const task *work, double share) {
    return pow(share * work->target * task_floor(work) / (2 * ESTIMATE_SIGMAS), 2);
}

/* The most fine bins that fit, and the finest steps in them that a distance can tell apart. */
static void choose_shift(const histogram_device *device, binning *bins) {
    count_rule *rule = &bins->rule;
    const double steps = rule->in_double ? 0x1p32 - 1 : FLOAT_STEPS;
    bins->fine_bins = device->fine_words / fine_words(rule);
    rule->shift = rule->order == 1 ? 0 : rule->order > 2 ? POWER_BITS : MOST_PACKED_SHIFT;
    while (rule->order == 2 && ldexp(bins->fine_bins, rule->shift) > 1.4 * steps)
        rule->shift--;
    bins->fine_bins = (int)lesser(bins->fine_bins, ldexp(steps, -rule->shift));
}

/* Of one counted distance, with the aliases that it shares counted in. */
static double counted_variance(const task *work, const histogram_device *device,
                               const geometry *shape, const binning *bins, double unit_pairs) {
    const double q = task_highest_q(work);
    const double alike = lesser(crowding(shape, bins, unit_pairs), most_in_fine_bin(device, bins));
    return dither_variance(work, bins, q) + alike * alias_variance(bins, q);
}

/* The longest step at which dither and aliases together keep within their share. False if there is
   none at which a window still spans two tiles. */
static bool choose_step(const task *work, const histogram_device *device, const geometry *shape,
                        int range, binning *bins) {
    double allowed = variance_for(work, share_of_counting) / shape->slopes[range];
    if (!bins->rule.in_double)
        allowed -= row_variance(1.3 * shape->radius, shape->tiles * greater(work->within, 1));
    const double columns = work->periodic ? images_expected(work).columns : shape->tiles / 2;
    const double unit_pairs = TILE_POINTS * TILE_POINTS * lesser(STRIP_TILES, columns);

    bins->step = 1;
    double low = 2.5 * shape->radius / counted_range(bins);
    double high = bins->width / 8;
    if (bins->rule.order > 1) {
        double largest = shape->radius;
        for (int n = 0; n < SAMPLED_ROWS; n++)
            largest = greater(largest, shape->radii[n]);
        const double widest = lesser(bins->width / 2, widest_fine_bin / task_highest_q(work));
        high = lesser(ldexp(widest, -bins->rule.shift),
                      device->window_radii * largest / counted_range(bins));
    }
    bins->step = low;
    if (!(low < high && counted_variance(work, device, shape, bins, unit_pairs) <= allowed))
        return false;
    while (high > 1.01 * low) {
        bins->step = sqrt(low * high);
        *(counted_variance(work, device, shape, bins, unit_pairs) <= allowed ? &low : &high) =
            bins->step;
    }
    bins->step = low;
    return true;
}

/* Fewer bits let a fine bin hold more pairs. False if even the most are too few. */
static bool choose_weight_bits(const task *work, const tiler *tiles, binning *bins) {
    const double q = work->q[0] + task_window_frequency(work);
    for (bins->rule.weight_bits = LEAST_WEIGHT_BITS; bins->rule.weight_bits <= MOST_WEIGHT_BITS;
         bins->rule.weight_bits++) {
        double variance = 0;
        for (int a = 0; a < work->set_count; a++)
            for (int b = 0; b <= a; b++)
                variance += weight_variance(work, tiles, bins, a, b, q);
        if (variance <= variance_for(work, share_of_weights))
            return true;
    }
    return false;
}

/* Fewer bits mean fewer carries; more need shorter strips, so that 64 bits hold a window's sums. */
static void choose_bits(const task *work, const tiler *tiles, histogram_tuning *tuning) {
    const double allowed = variance_for(work, share_of_integers * lesser(1, 1e-6 / work->target));
    for (tuning->bins.bits = LEAST_BITS; tuning->bins.bits < MOST_BITS;) {
        double variance = 0;
        for (int a = 0; a < work->set_count; a++)
            for (int b = 0; b <= a; b++)
                variance +=
                    greater(integer_variance(work, tiles, tuning, a, b,
                                             work->q[0] + task_window_frequency(work)),
                            integer_variance(work, tiles, tuning, a, b, task_highest_q(work)));
        if (variance <= allowed)
            return;
        tuning->bins.bits++;
        tuning->strip =
            (uint32_t)fewer(tuning->strip, (size_t)1 << (MOST_BITS - tuning->bins.bits));
    }
}

/* What the search for bins needs. */
typedef struct {
    const task *work;
    const tiler *tiles;
    const histogram_device *device;
    double sizes;  /* of all the terms at q_max */
    double widest; /* that a bin may be */
    double uncut;  /* the radius of the largest tile whose points should stay on a GPU, or 0 */
} tuner;

static void finish_bins(const tuner *self, const geometry *shape, const count_kernel *kernel,
                        double counted, histogram_tuning *tuning) {
    binning *bins = &tuning->bins;
    bins->measured_bins = (int)(self->device->moment_bytes / (8 * (size_t)bins->moments));
    tuning->tile_radius = largest_tile_radius(shape, bins);
    tuning->least_units = least_units(self->work, self->device, bins);
    tuning->seconds = histogram_seconds(self->work, self->device, shape, bins, kernel, counted);
    if (tuning->tile_radius <= self->uncut)
        tuning->seconds *= cost_of_fetching;
}

/* Replaces `best` if this kernel is quicker, with the pairs within some range measured. */
static void try_kernel(const tuner *self, const geometry *shape, const count_kernel *kernel,
                       histogram_tuning *best) {
    const task *work = self->work;
    if (work->target <
        (kernel->rule.in_double ? self->device->least_counted_target : least_float_target))
        return;
    for (int n = 0; n < RANGES && shape->pairs[n] > 0; n++) {
        histogram_tuning next = {.bins = {.width = self->widest, .rule = kernel->rule}};
        binning *bins = &next.bins;
        choose_shift(self->device, bins);
        if (!choose_step(work, self->device, shape, n, bins))
            continue;
        if (bins->rule.weighted && self->device->integers &&
            !choose_weight_bits(work, self->tiles, bins))
            return;
        bins->measure_within = geometry_range(shape, n);
        /* Dither is not to cross the kink of the widths, nor to meet the slope just past it. */
        bins->measure_below = work->widths ? 2 * widths_onset(work->widths) : 0;
        choose_moments(work, 4, self->device->moment_step, self->sizes, bins);
        /* The bins may have become narrower, and a fine bin must lie within two of them. */
        bins->step = lesser(bins->step, ldexp(bins->width / 2, -bins->rule.shift));
        finish_bins(self, shape, kernel, lesser(shape->pairs[n], work->point_pairs), &next);
        if (next.seconds < best->seconds)
            *best = next;
    }
}

static bool has_weights_to_count(const task *work, countable which) {
    for (const point_set *set = work->sets; set < work->sets + work->set_count; set++)
        if (!set->uniform && can_count(set, which))
            return true;
    return false;
}

static histogram_tuning choose_bins(tuner *self, const geometry *shape) {
    const task *work = self->work;
    const histogram_device *device = self->device;
    self->sizes = all_term_sizes(work, self->tiles ? &self->tiles->entries : NULL, work->q_max);
    /* At small angles a few bins would do, but then every pair waits for the one before it. */
    const double least_bins = lesser(2048, work->point_pairs / (4000 * (double)work->pair_count));
    self->widest =
        lesser(WIDEST_BIN / highest_with_widths(work), work->diameter / greater(least_bins, 1));
    histogram_tuning best = {.bins = {.width = self->widest, .rule = {.order = 1}}};
    choose_moments(work, 4, device->moment_step, self->sizes, &best.bins);
    finish_bins(self, shape, NULL, 0, &best);

    geometry weighted = {0};
    const tile_source source = self->tiles ? self->tiles->source : tiler_host_source(work);
    const countable which = {true, source == HOST_TILES_BY_SIGN, device->counts_own_tile};
    if (has_weights_to_count(work, which))
        weighted = geometry_of(work, self->tiles, which);
    for (const count_kernel *kernel = device->kernels;
         kernel < device->kernels + MOST_COUNT_KERNELS && kernel->rule.order > 0; kernel++)
        try_kernel(self, kernel->rule.weighted ? &weighted : shape, kernel, &best);
    return best;
}

/* Of a shell only the count is wanted. */
static histogram_tuning shell_tuning(const tuner *self, const geometry *shape) {
    histogram_tuning tuning = {.bins = {.rule = {.order = 1}, .moments = 4, .bits = SHELL_BITS},
                               .strip = 1 << (MOST_BITS - SHELL_BITS)};
    shell_bins(&self->work->shells, &tuning.bins);
    finish_bins(self, shape, NULL, 0, &tuning);
    return tuning;
}

histogram_tuning histogram_tune(const task *work, const tiler *tiles,
                                const histogram_device *device) {
    tuner self = {.work = work, .tiles = work->entries ? tiles : NULL, .device = device};
    for (uint32_t t = 0; self.tiles && work->points->is_on_gpu && t < tiles->tiled.tile_count; t++)
        self.uncut = greater(self.uncut, tiles->tiled.tiles[t].radius);
    const geometry shape =
        geometry_of(work, self.tiles, (countable){.own_tile = device->counts_own_tile});
    if (work->shells.count)
        return shell_tuning(&self, &shape);
    histogram_tuning best = choose_bins(&self, &shape);
    best.strip = STRIP_TILES;
    if (self.tiles && device->integers)
        choose_bits(work, self.tiles, &best);
    return best;
}

/* Older checkpoints have zeros after `seconds`, which stand for plain counts, USUAL_UNITS, the
   host's tiles, and a unit for each image. */
typedef struct {
    double width, offset, step, measure_within, measure_below;
    int32_t moments, fine_bins, measured_bins, bits;
    uint64_t unused[3];
    double tile_radius;
    uint32_t strip, unused_too;
    double seconds;
    int32_t further_orders, shift, weight_bits;
    uint16_t weighted, in_double;
    int32_t further_units;
    uint16_t tiles, joins_images;
} stored_tuning;

_Static_assert(sizeof(stored_tuning) <= sizeof((sum_tuning *)0)->value, "the tuning must fit");

void histogram_tuning_store(const histogram_tuning *tuning, sum_tuning *words) {
    const binning *bins = &tuning->bins;
    const stored_tuning stored = {.width = bins->width,
                                  .offset = bins->offset,
                                  .step = bins->step,
                                  .measure_within = bins->measure_within,
                                  .measure_below = bins->measure_below,
                                  .moments = bins->moments,
                                  .fine_bins = bins->fine_bins,
                                  .measured_bins = bins->measured_bins,
                                  .bits = bins->bits,
                                  .tile_radius = tuning->tile_radius,
                                  .strip = tuning->strip,
                                  .seconds = tuning->seconds,
                                  .further_orders = bins->rule.order - 1,
                                  .shift = bins->rule.shift,
                                  .weight_bits = bins->rule.weight_bits,
                                  .weighted = bins->rule.weighted,
                                  .in_double = bins->rule.in_double,
                                  .further_units = tuning->least_units - USUAL_UNITS,
                                  .tiles = (uint16_t)tuning->tiles,
                                  .joins_images = tuning->joins_images};
    *words = (sum_tuning){.chosen = true};
    memcpy(words->value, &stored, sizeof stored);
}

histogram_tuning histogram_tuning_load(const sum_tuning *words) {
    stored_tuning stored;
    memcpy(&stored, words->value, sizeof stored);
    const count_rule rule = {stored.further_orders + 1, stored.shift, stored.weight_bits,
                             stored.weighted, stored.in_double};
    const binning bins = {
        stored.width, stored.offset,  stored.step,      stored.measure_within, stored.measure_below,
        rule,         stored.moments, stored.fine_bins, stored.measured_bins,  .bits = stored.bits};
    return (histogram_tuning){bins,
                              stored.tile_radius,
                              stored.strip,
                              USUAL_UNITS + stored.further_units,
                              (tile_source)stored.tiles,
                              stored.joins_images,
                              stored.seconds};
}

bool histogram_tuning_serves(const task *work, const histogram_tuning *tuning) {
    const binning *bins = &tuning->bins;
    if (work->shells.count) {
        binning wanted = {0};
        shell_bins(&work->shells, &wanted);
        return bins->bits == SHELL_BITS && bins->moments == 4 && bins->step == 0 &&
               bins->width == wanted.width && bins->offset == wanted.offset;
    }
    /* One made for a shorter axis has bins too wide for this one. */
    return bins->offset == 0 && bins->width * task_highest_q(work) <= WIDEST_BIN * (1 + 1e-9);
}
