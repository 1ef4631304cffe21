/* The parameters of the histogram engine, from a target. */
#ifndef DEBYE_SUM_HISTOGRAM_TUNE_H
#define DEBYE_SUM_HISTOGRAM_TUNE_H

#include "sum/distances/distances.h"
#include "sum/histogram/price.h"

typedef struct {
    binning bins;       /* without its spans */
    double tile_radius; /* larger tiles are split */
    uint32_t strip;
    int least_units;
    tile_source tiles;
    bool joins_images; /* see images_join */
    double seconds;    /* expected for the pairs */
} histogram_tuning;

/* Chooses the parameters. With no tiles yet, it takes the points to fill a ball evenly, which is
   good enough for a cost. */
histogram_tuning histogram_tune(const task *work, const tiler *tiles,
                                const histogram_device *device);

/* To and from the words of a plan, whose layout is part of the checkpoint format. */
void histogram_tuning_store(const histogram_tuning *tuning, sum_tuning *words);
histogram_tuning histogram_tuning_load(const sum_tuning *words);

/* Whether a tuning that was made for another job will do. */
bool histogram_tuning_serves(const task *work, const histogram_tuning *tuning);

/* The width for bins that have all the moments, given the sum over pairs of min(1, 1/(q r)). */
double histogram_full_width(const task *work, double sizes);

#endif
