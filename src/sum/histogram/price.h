/* The time that the histogram engine takes with given bins. The tuner and the planner both use
   it. */
#ifndef DEBYE_SUM_HISTOGRAM_PRICE_H
#define DEBYE_SUM_HISTOGRAM_PRICE_H

#include "sum/counts.h"
#include "sum/histogram/geometry.h"

/* A way to count that a device has a kernel for. The tuner chooses the rule's shift and bits. */
typedef struct {
    count_rule rule;
    double pair_seconds;
    double fine_seconds; /* for each fine bin of a window that is folded */
} count_kernel;

enum { MOST_COUNT_KERNELS = 9 };

/* What the model needs to know of a device. Times are those of the whole device. */
typedef struct {
    count_kernel kernels[MOST_COUNT_KERNELS]; /* the unused ones have an order of 0 */
    int fine_words;                           /* in a window of counts */
    double window_radii; /* the most that a window need span, in radii of its largest tiles */
    size_t moment_bytes; /* for a window of moments, at 8 bytes a moment */
    int moment_step;     /* their number is a multiple of this */
    bool integers;       /* hold moments and weights, rather than doubles */
    bool counts_own_tile;
    bool joins_images; /* see images_join */
    double least_counted_target;
    int counted_units; /* in place of USUAL_UNITS, when pairs are counted */
    double unit_pairs; /* strips are not shortened to fewer pairs than this; or 0 */
    double measure_seconds, moment_seconds; /* for a measured pair, and for each of its moments */
    double shell_seconds;                   /* for a pair of a job with shells */
    double reject_sides; /* pairs this many sides of a tile past the cutoff are still looked at */
    double drop_seconds; /* for such a pair in double; or 0 if it costs as much as a counted one */
    double counting_seconds; /* once, for the memory of the fine bins */
    double window_seconds;   /* for each window */
    double field_seconds;    /* for each field of a bin that goes from a window to the tally */
} histogram_device;

/* Any two tiles of this radius fit in one window; but a dilute system is not cut to dust. */
double largest_tile_radius(const geometry *shape, const binning *bins);

/* A small job gets short strips, so that it has about this many units, and all threads have
   work. */
enum { USUAL_UNITS = 256 };

/* That number for this job and these bins. */
int least_units(const task *work, const histogram_device *device, const binning *bins);

/* The most tiles in a strip that leave so many units. */
double longest_strip(const task *work, double rows, int units);

/* About how many of a window's pairs share a fine bin with any one of them, in a perfect
   crystal. */
double crowding(const geometry *shape, const binning *bins, double pairs);

/* The pairs that a fine bin holds before its window has to be repeated. */
double most_in_fine_bin(const histogram_device *device, const binning *bins);

/* The time for the pairs and their windows, when this many are counted by this kernel. */
double histogram_seconds(const task *work, const histogram_device *device, const geometry *shape,
                         const binning *bins, const count_kernel *kernel, double counted);

#endif
