/* Windows of counted pairs: what the CPU's and the GPU's kernels share. docs/methods.md has the
   reasoning.

   A distance is dithered and rounded down to a whole number k of steps past the window's start.
   What it then adds to a fine bin of m = 2^shift steps depends on the order of the rule:

   - At order 1, where m = 1, it adds 1 to fine bin k.
   - At order 2 it adds 1 and its offset, packed in one word, to a random fine bin near k / m.
   - At orders 3 to 6 it adds 1 and the powers of its offset, a word for each, to fine bin k / m.

   At orders 1 and 2 a pair's weight may stand for the 1. The offset then has a word of its own.
   All the weights in a window have one sign, so that its counts show how much noise it has.
   The CPU uses order 1 in float and order 2 in double, with words of its own. */
#ifndef DEBYE_SUM_COUNTS_H
#define DEBYE_SUM_COUNTS_H

#include "sum/bins.h"

enum { MOST_ORDER = 6 };
/* Fine bins kept free at each end of a window, for dither and rounding. */
enum { WINDOW_GUARD = 8 };
/* From order 3 on, a power of the offset is rounded to this many bits. It is the shift too. */
enum { POWER_BITS = 18 };
/* At order 2 a dither is one byte of a random word. */
enum { MOST_PACKED_SHIFT = 8 };

EVERYWHERE double fine_width(const binning *bins) {
    return bins->step * (1 << bins->rule.shift);
}

/* The words of 32 bits in a fine bin. */
EVERYWHERE int fine_words(const count_rule *rule) {
    return rule->order == 2 && !rule->weighted ? 1 : rule->order;
}

/* A packed word has its count above this many bits. Below is the sum of k - m * bin + 2 m, which is
   less than 3 m for each pair. */
EVERYWHERE int packed_bits(const count_rule *rule) {
    return (34 + rule->shift) / 2;
}

/* The count, or the weight in units of its last bit, that a fine bin is sure to hold. */
EVERYWHERE uint32_t fine_capacity(const count_rule *rule) {
    if (rule->order > 2)
        return (1U << (32 - POWER_BITS)) - 1;
    if (rule->order == 1 || rule->weighted)
        return UINT32_MAX;
    return (uint32_t)fewer(UINT32_MAX >> packed_bits(rule),
                           (1U << packed_bits(rule)) / (3U << rule->shift));
}

/* The product of a row's and a column's weight has 32 bits below its last. The row's has more of
   them, since its rounding is shared by more pairs. */
EVERYWHERE int row_weight_bits(const count_rule *rule) {
    return (rule->weight_bits + 37) / 2;
}

EVERYWHERE int column_weight_bits(const count_rule *rule) {
    return rule->weight_bits + 32 - row_weight_bits(rule);
}

/* A window draws its step at random, so that no distance is rounded alike in two windows. */
#define LEAST_STEP_SHARE 0.96

/* The range of distances that a window of counts is sure to hold. */
EVERYWHERE double counted_range(const binning *bins) {
    return LEAST_STEP_SHARE * fine_width(bins) * (bins->fine_bins - 2 * WINDOW_GUARD);
}

EVERYWHERE bool is_counted(const binning *bins, const unit_block *block, const tile_reach *reach) {
    /* Past 2^32 steps, a first guess in float is too far off for one correction. */
    const double most_steps = bins->rule.in_double ? 0x1p44 : 0x1p32;
    return (bins->rule.weighted ? block->one_sign : block->uniform) &&
           reach->between_centres >= bins->measure_within && reach->least >= bins->measure_below &&
           reach->most - reach->least < counted_range(bins) &&
           reach->most < most_steps * bins->step;
}

/* Three ways to a distance in float. Plain differences round each point of the row to the size of
   the distance, alike for a whole window, so they serve only where squares would cancel: between
   tiles closer than near_range(). Past far_steps() a float no longer holds the distance itself,
   only what it has beyond the window's origin. */
typedef enum { BY_DIFFERENCES, BY_SQUARES, BEYOND_ORIGIN } count_form;
#define NEAR_STEPS 2048.0
/* The most steps in a window, when distances are in float. */
#define FLOAT_STEPS 0x1p20

EVERYWHERE double near_range(const binning *bins) {
    return NEAR_STEPS * greater(bins->step, fine_width(bins) / 4);
}

EVERYWHERE double far_steps(const count_rule *rule) {
    return rule->order == 1 ? FLOAT_STEPS / 4 : FLOAT_STEPS;
}

typedef struct {
    double step;
    double start; /* k stands for r = (start + k) * step; a float holds it, unless `in_double` */
    bool whole;   /* start is a whole number */
    int used;     /* no pair lands at or past this fine bin */
    uint64_t key;
} count_window;

/* A shift of 1e-4 steps that a whole window shares is as bad as all its dither, so `start` is made
   such that a kernel can take it from a distance without rounding. It is moved by a random part of
   a fine bin; where that would be a fraction, only near r = 0, since further out the random step is
   enough to put the bins anywhere. */
EVERYWHERE count_window count_window_over(const binning *bins, uint64_t unit, uint32_t number,
                                          double least, double most) {
    const uint64_t key = scramble(scramble(unit) + number);
    const double step =
        bins->step * (LEAST_STEP_SHARE + (1 - LEAST_STEP_SHARE) * scramble_real(~key + 1));
    const int steps = 1 << bins->rule.shift;
    const bool whole = steps > 1 || least >= NEAR_STEPS * step;
    const double moved = whole ? (double)(key & (uint64_t)(steps - 1)) : (double)(key % 64) / 64;
    const double wanted = floor(least / step - steps * (WINDOW_GUARD / 2.0)) - moved;
    /* Past 2^24 it is the step that gives way. */
    const double start = bins->rule.in_double ? wanted : (float)wanted;
    const count_window window = {
        start == wanted ? step : step * wanted / start, start, whole,
        (int)((most / step - wanted) / steps) + WINDOW_GUARD / 2 + (steps > 1), key};
    return window;
}

/* A square in float that is this close to the cutoff's is not to be trusted, and the pair is looked
   at again in double. `apart` is the furthest that a point is from the row tile's centre. */
EVERYWHERE double doubtful_square(double apart) {
    return 0x1p-19 * apart * apart;
}

EVERYWHERE bool is_within(const tile_point *row, const tile_point *column, const double shift[3],
                          double cutoff) {
    const double x = column->x + shift[0] - row->x;
    const double y = column->y + shift[1] - row->y;
    const double z = column->z + shift[2] - row->z;
    return x * x + y * y + z * z < cutoff * cutoff;
}

typedef struct {
    double x, y, z, square;
} turned_point;

/* A point about to be rounded to float: from a centre, scaled, and turned by an arbitrary rotation.
   Otherwise a plane of a crystal would share one rounding. */
EVERYWHERE turned_point turn_point(const tile_point *point, const double centre[3], double scale) {
    const double x = (point->x - centre[0]) * scale;
    const double y = (point->y - centre[1]) * scale;
    const double z = (point->z - centre[2]) * scale;
    const turned_point turned = {askew(0, x, y, z), askew(1, x, y, z), askew(2, x, y, z),
                                 x * x + y * y + z * z};
    return turned;
}

/* Each dither of a pair is the exclusive or of some of its two points' bits. Any two pairs are then
   independent, also when they share a point. A kernel adds it and rounds down, once: rounding to a
   float on the way would move the pairs of one distance alike. */
EVERYWHERE uint64_t row_dither(const count_window *window, int i) {
    return scramble(~window->key - (uint64_t)i);
}

EVERYWHERE uint64_t column_dither(const count_window *window, uint64_t point) {
    return scramble(window->key + point);
}

/* A window is folded as masses at evenly spaced nodes, one for each fine bin. From order 3 on, a
   node is the middle of a fine bin, and several masses stand round it. */
typedef struct {
    int64_t first_bin; /* node k is at first_bin + origin + k * spacing, in bin widths */
    double origin, spacing, density;
    int bins;         /* the masses lie in so many bins from first_bin on */
    double unblur[3]; /* for UNBLURRED */
} fold_frame;

EVERYWHERE fold_frame fold_frame_of(const binning *bins, const count_window *window) {
    const int order = bins->rule.order;
    const double steps = 1 << bins->rule.shift;
    const double node = order == 1 ? 0 : order == 2 ? 0.5 : (steps - 1) / 2;
    const double first = (window->start + node) * window->step / bins->width;
    const double spacing = steps * window->step / bins->width;
    const double origin = first - floor(first) + 1;
    /* The series of 1 / T(q h), where T is what the mean over the dither multiplies a term by. */
    const double e = 1 / (steps * steps);
    double series[3] = {e / 12, e * e / 240, e * e * e / 6048};
    if (order == 2) {
        series[0] = 5 * e / 24;
        series[1] = 1.0 / 80 - e / 24 + 109 * e * e / 1920;
        series[2] = -17.0 / 15120 + e * (17.0 / 1920 + e * (-19.0 / 960 + e * 4889.0 / 322560));
    }
    const double h2 = spacing * spacing;
    const fold_frame frame = {(int64_t)floor(first) - 1,
                              origin,
                              spacing,
                              1 / spacing,
                              (int)(origin + window->used * spacing) + 2,
                              {-series[0] * h2, series[1] * h2 * h2, -series[2] * h2 * h2 * h2}};
    return frame;
}

/* The first node that folds into a bin, which is counted from first_bin. The last fine bin that is
   used has no node, and is empty. */
EVERYWHERE int first_node(const fold_frame *frame, const count_window *window, int bin) {
    const double k = ceil(((double)bin - 0.5 - frame->origin) * frame->density);
    return (int)lesser(greater(k, 0), window->used - 1);
}

/* Dither and rounding blur each distance. Sheppard's corrections take that out of moment n, given
   the sums of mass * x^n. A macro, to serve float and double alike. */
#define MOMENT_BELOW(sums, n, by) (sums)[(n) >= (by) ? (n) - (by) : 0]
#define UNBLURRED(sums, n, unblur)                                                                 \
    ((sums)[n] + (n) * ((n)-1) *                                                                   \
                     ((unblur)[0] * MOMENT_BELOW(sums, n, 2) +                                     \
                      ((n)-2) * ((n)-3) *                                                          \
                          ((unblur)[1] * MOMENT_BELOW(sums, n, 4) +                                \
                           ((n)-4) * ((n)-5) * (unblur)[2] * MOMENT_BELOW(sums, n, 6))))

#endif
