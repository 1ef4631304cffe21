/* Thins a curve to the first, lowest, highest and last of its points in each narrow strip, which
   draws the same as all of them would. */
#include "io/plot_trace.h"

#include <gsl/gsl_sort.h>
#include <math.h>

typedef struct {
    const plot_trace *trace;
    trace_form form;
    const plot_scale *x, *y;
    text_buffer *out;
    const size_t *order; /* of the rows by x, or NULL when they are in order */
    bool is_down;        /* the pen */
} pen;

static size_t row_at(const pen *self, size_t index) {
    return self->order ? self->order[index] : index;
}

static double y_at(const pen *self, size_t index) {
    return self->trace->y[row_at(self, index)];
}

static void add_point(pen *self, size_t index) {
    const size_t row = row_at(self, index);
    const double value = self->trace->y[row], x = scale_place(self->x, self->trace->x[row]);
    if (self->form == TRACE_BARS) {
        const double sigma = self->trace->sigma[row];
        const double low = scale_takes(self->y, value - sigma) ? value - sigma : self->y->least;
        if (sigma > 0 && scale_takes(self->y, value + sigma))
            text_add(self->out, "M%.1f %.1fV%.1f", x, scale_place(self->y, low),
                     scale_place(self->y, value + sigma));
        return;
    }
    /* A stroke of next to no length shows a point that has no neighbour. */
    text_add(self->out, self->is_down ? "L%.2f %.2f" : "M%.2f %.2fh.01", x,
             scale_place(self->y, value));
    self->is_down = self->form == TRACE_LINE;
}

static void add_strip(pen *self, size_t first, size_t last) {
    size_t lowest = first, highest = first;
    for (size_t i = first; i <= last; i++) {
        lowest = y_at(self, i) < y_at(self, lowest) ? i : lowest;
        highest = y_at(self, i) > y_at(self, highest) ? i : highest;
    }
    for (size_t i = first; i <= last; i++)
        if (i == first || i == lowest || i == highest || i == last)
            add_point(self, i);
}

/* The strip that a point is in, or NAN when it cannot be drawn. */
static double strip_of(const pen *self, size_t index) {
    static const double strips_per_unit = 2;
    const double x = self->trace->x[row_at(self, index)];
    return scale_takes(self->x, x) && scale_takes(self->y, y_at(self, index))
               ? floor(strips_per_unit * scale_place(self->x, x))
               : NAN;
}

static void add_strips(pen *self) {
    double drawn = NAN;
    int pieces = 0;
    for (size_t first = 0, last = 0; first < self->trace->rows; first = ++last) {
        const double strip = strip_of(self, first);
        if (isnan(strip)) {
            self->is_down = false;
            continue;
        }
        while (last + 1 < self->trace->rows && strip_of(self, last + 1) == strip)
            last++;
        /* Gaps may cut a strip into any number of pieces. */
        enum { MOST_PIECES = 8 };
        pieces = strip == drawn ? pieces + 1 : 0;
        drawn = strip;
        if (pieces < MOST_PIECES)
            add_strip(self, first, last);
    }
}

void trace_add(const plot_trace *trace, trace_form form, const plot_scale *x, const plot_scale *y,
               text_buffer *out) {
    pen self = {trace, form, x, y, out, NULL, false};
    pool memory = {0};
    bool in_order = true;
    for (size_t i = 1; i < trace->rows; i++)
        in_order &= !(trace->x[i] < trace->x[i - 1]);
    if (!in_order) {
        size_t *order = POOL_ARRAY(&memory, size_t, trace->rows);
        if (order)
            gsl_sort_index(order, trace->x, 1, trace->rows);
        out->failed |= !order;
        self.order = order;
    }
    text_add(out, " d=\"");
    add_strips(&self);
    text_add(out, "\"");
    pool_release(&memory);
}
