/* One axis of a plot: its range, its ticks and their labels. */
#ifndef DEBYE_IO_PLOT_SCALE_H
#define DEBYE_IO_PLOT_SCALE_H

#include "base/text.h"

enum { MOST_TICKS = 128 };

typedef struct {
    double value;
    bool labelled;
} plot_tick;

typedef struct {
    bool log;
    double least, most; /* NAN until a value is included */
    double from, to;    /* where those two are drawn */
    size_t tick_count;
    plot_tick tick[MOST_TICKS];
    int exponent, decimals; /* of the labels of a linear scale */
} plot_scale;

plot_scale scale_begin(bool log);

/* Whether a value has a place on the scale. */
bool scale_takes(const plot_scale *scale, double value);

/* Widens the range to a value, if it takes it. */
void scale_include(plot_scale *scale, double value);

/* Adds `margin` times the range at both ends, and chooses about `labels` labelled ticks. */
void scale_finish(plot_scale *scale, double margin, double labels);

double scale_place(const plot_scale *scale, double value);

/* Adds the label of a tick as SVG text, and gives about how many characters wide it is. */
double scale_add_label(const plot_scale *scale, double value, text_buffer *out);

#endif
