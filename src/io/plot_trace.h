/* The points of one curve as an SVG path, no more of them than can be seen. */
#ifndef DEBYE_IO_PLOT_TRACE_H
#define DEBYE_IO_PLOT_TRACE_H

#include "io/plot_scale.h"

typedef enum { TRACE_LINE, TRACE_DOTS, TRACE_BARS } trace_form;

typedef struct {
    size_t rows;
    const double *x, *y; /* x in any order */
    const double *sigma; /* for TRACE_BARS */
} plot_trace;

/* Adds the d attribute of a path. A value that a scale does not take leaves a gap. */
void trace_add(const plot_trace *trace, trace_form form, const plot_scale *x, const plot_scale *y,
               text_buffer *out);

#endif
