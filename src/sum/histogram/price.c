/* A model of the histogram engine's time: its pairs, the windows that they fill, and split
   tiles. */
#include "sum/histogram/price.h"

#include "sum/tiles/images.h"

/* A perfect crystal puts this share of a unit's pairs at the same distance as any one of them. */
static const double crystal_share = 3e-4;
/* What a pair's time gains for each further part that a tile is split into. */
static const double split_cost = 0.2;

static double window_range(const binning *bins) {
    return bins->step > 0 ? counted_range(bins) : measured_range(bins);
}

double largest_tile_radius(const geometry *shape, const binning *bins) {
    return window_range(bins) > 2 * shape->radius ? window_range(bins) / 4.001 : INFINITY;
}

int least_units(const task *work, const histogram_device *device, const binning *bins) {
    const int most = bins->step > 0 ? device->counted_units : USUAL_UNITS;
    return device->unit_pairs > 0 ? (int)lesser(most, work->point_pairs / device->unit_pairs + 1)
                                  : most;
}

double longest_strip(const task *work, double rows, int units) {
    const double columns = isfinite(work->cutoff) ? 2 * images_expected(work).columns : rows;
    return lesser(STRIP_TILES, rows * columns / (2 * units) + 1);
}

double crowding(const geometry *shape, const binning *bins, double pairs) {
    return pairs * (crystal_share + fine_width(bins) / (8 * shape->radius));
}

double most_in_fine_bin(const histogram_device *device, const binning *bins) {
    return device->integers ? ldexp(fine_capacity(&bins->rule), -bins->rule.weight_bits) : INFINITY;
}

/* The pairs that are looked at and found to be past the cutoff. */
static double rejected_pairs(const task *work, const histogram_device *device, double tiles) {
    if (isinf(work->cutoff))
        return 0;
    const image_counts expected = images_expected(work);
    const double further = images_looked_at(work, expected, device->reject_sides);
    /* A row of few points still pays for loading each column. */
    return lesser(work->point_pairs * (further - 1),
                  expected.columns * TILE_POINTS * (double)work->entries) +
           16 * tiles * expected.columns * TILE_POINTS;
}

/* The distances of one unit, and the windows that they take. */
typedef struct {
    double windows;
    double length; /* of all of them together */
} unit_windows;

static unit_windows windows_of_unit(const task *work, const histogram_device *device,
                                    const geometry *shape, const binning *bins, double radius,
                                    double columns) {
    const double spanned = lesser(work->diameter, 3.3 * radius);
    const double spread = lesser(work->diameter - spanned, 1.5 * radius * cbrt(columns));
    double windows = 1 + spread / greater(window_range(bins) - spanned, 0.1 * spanned);
    if (bins->rule.order > 1 && device->integers)
        windows += 1 + 2 * crowding(shape, bins, columns * TILE_POINTS * TILE_POINTS) /
                           most_in_fine_bin(device, bins);
    windows = lesser(windows, greater(columns, 1));
    return (unit_windows){windows, spread + windows * spanned};
}

double histogram_seconds(const task *work, const histogram_device *device, const geometry *shape,
                         const binning *bins, const count_kernel *kernel, double counted) {
    const double largest = largest_tile_radius(shape, bins);
    const double split = geometry_split(shape, largest);
    const double tiles = shape->tiles * split;
    const double columns =
        isfinite(work->cutoff) ? images_expected(work).columns * split : tiles / 2;
    const double strips = isfinite(work->cutoff) ? 2 * work->set_count : work->set_count / 2.0;
    const double units =
        tiles * (columns / longest_strip(work, tiles, least_units(work, device, bins)) + strips);
    const unit_windows each = windows_of_unit(
        work, device, shape, bins, lesser(shape->radius, largest), tiles * columns / units);

    const double measured = work->shells.count
                                ? device->shell_seconds
                                : device->measure_seconds + bins->moments * device->moment_seconds;
    const bool drops = device->drop_seconds > 0 && (!kernel || kernel->rule.in_double);
    const double rejected =
        drops ? device->drop_seconds : (kernel ? kernel : device->kernels)->pair_seconds;
    const double pairs = (kernel ? counted * kernel->pair_seconds : 0) +
                         (work->point_pairs - counted) * measured +
                         rejected_pairs(work, device, shape->tiles) * rejected;
    const double along = (kernel ? kernel->fine_seconds / fine_width(bins) : 0) +
                         (bins->moments + NOISE_FIELDS) * device->field_seconds / bins->width;
    return (kernel ? device->counting_seconds : 0) + pairs * (1 + split_cost * (split - 1)) +
           units * (each.windows * device->window_seconds + each.length * along);
}
