/* The distance distribution that the histogram engine keeps, and how its kernels fill it.

   Bin b holds the moments sum of w x^n, x = r / width - offset - b, for |x| up to a half. Pairs
   get there in one of two ways. Measured pairs add their own moments. Counted pairs are dithered
   and counted in a window of much finer bins, which is then folded into moments: see counts.h. */
#ifndef DEBYE_SUM_BINS_H
#define DEBYE_SUM_BINS_H

#include "sum/tiles/tiles.h"

enum { MOST_MOMENTS = 12 };
/* After a bin's moments come two fields for the noise of its counted pairs: the sums over fine bins
   of count * h^2 and of (count * h^2)^2, with a fine bin's width h in bin widths. Where pairs have
   weights, which are at most 1, their sum stands for the count. */
enum { NOISE_FIELDS = 2 };
/* The most tiles in a strip. */
enum { STRIP_TILES = 256 };

/* Bins that can hold a distance. Two clusters far apart leave most without one. */
typedef struct {
    int64_t first, end;
    uint64_t slot; /* where the first is stored */
} bin_span;

/* What a counted pair adds to its fine bin. */
typedef struct {
    int order;       /* how many moments a fine bin keeps; 1 is a plain count */
    int shift;       /* a fine bin is 2^shift steps wide; 0 at order 1 */
    int weight_bits; /* after the point, where a pair's weight is an integer; or else 0 */
    bool weighted;   /* a pair adds its weight; otherwise only equal weights are counted */
    bool in_double;  /* distances are found in double, not in float */
} count_rule;

typedef struct {
    double width;
    double offset;         /* at most a half, and 0 unless every pair is measured */
    double step;           /* of a counted distance, at most; 0 when every pair is measured */
    double measure_within; /* tiles whose centres are closer than this are measured */
    double measure_below;  /* and so are tiles that come closer than this */
    count_rule rule;
    int moments;
    int fine_bins;     /* in a window of counts */
    int measured_bins; /* in a window of moments */
    int bits;          /* after the point, where a window of moments holds integers */
    bool is_of_shells; /* only moment 0 is read */
    uint32_t span_count;
    const bin_span *spans;
    uint64_t slots;
} binning;

/* The span that holds a bin, or else the last one before it, or else the first. */
EVERYWHERE const bin_span *span_for(const bin_span *spans, uint32_t count, int64_t bin) {
    uint32_t found = 0;
    LAST_AT_MOST(found, count, spans[middle].first <= bin);
    return &spans[found];
}

/* The place of a bin among those of all pairs of sets. It must lie in a span. */
EVERYWHERE uint64_t bin_slot(const binning *bins, uint32_t pair, int64_t bin) {
    const bin_span *own = span_for(bins->spans, bins->span_count, bin);
    return pair * bins->slots + own->slot + (uint64_t)(bin - own->first);
}

/* Where in the tally its fields begin. */
EVERYWHERE size_t bin_word(const binning *bins, uint32_t pair, int64_t bin) {
    return bin_slot(bins, pair, bin) * (size_t)(bins->moments + NOISE_FIELDS);
}

/* The range of distances that a window of moments is sure to hold. */
EVERYWHERE double measured_range(const binning *bins) {
    return bins->width * (bins->measured_bins - 4);
}

#endif
