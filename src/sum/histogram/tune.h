/* The parameters of the histogram engine, from a target. */
#ifndef DEBYE_SUM_HISTOGRAM_TUNE_H
#define DEBYE_SUM_HISTOGRAM_TUNE_H

#include "sum/distances/distances.h"
#include "sum/tiles/tiler.h"

/* What the model needs to know of a device. */
typedef struct {
    int fine_bins;                          /* in a window of counts */
    size_t moment_bytes;                    /* for a window of moments, at 8 bytes a moment */
    int moment_step;                        /* their number is a multiple of this */
    bool integer_moments;                   /* rather than doubles */
    double count_seconds;                   /* for a counted pair, on the whole device */
    double measure_seconds, moment_seconds; /* for a measured pair, and for each of its moments */
    double reject_seconds;                  /* for a pair that turns out to be past the cutoff */
    double reject_sides;                    /* such pairs reach this many sides of a tile further */
    double window_seconds;                  /* for each bin of a window that is folded or added */
} histogram_device;

typedef struct {
    binning bins;       /* without its spans */
    double tile_radius; /* larger tiles are split */
    uint32_t strip;
    double seconds; /* expected for the pairs */
} histogram_tuning;

/* Chooses the parameters. With no tiles yet, it takes the points to fill a ball evenly, which is
   good enough for a cost. */
histogram_tuning histogram_tune(const task *work, const tiler *tiles,
                                const histogram_device *device);

/* Whether a tuning that was made for another job will do. */
bool histogram_tuning_serves(const task *work, const histogram_tuning *tuning);

/* The width for bins that have all the moments, given the sum over pairs of min(1, 1/(q r)). */
double histogram_full_width(const task *work, double sizes);

#endif
