/* Finds which bins of a distance distribution can hold anything. */
#ifndef DEBYE_SUM_DISTANCES_SPANS_H
#define DEBYE_SUM_DISTANCES_SPANS_H

#include "sum/bins.h"
#include "sum/task.h"

/* The points are put in up to this many boxes, and each pair of boxes gives a span. */
enum { SPAN_BOXES = 64, MOST_SPANS = SPAN_BOXES * (SPAN_BOXES + 1) / 2 };

/* Sets the spans and slots of a binning whose width is set. */
void find_spans(const task *work, bin_span spans[MOST_SPANS], binning *bins);

/* Sorts spans and joins those that touch. Gives how many are left. */
uint32_t spans_merge(bin_span *spans, size_t count);

/* Gives each span its first slot, and returns how many slots there are. */
uint64_t spans_number(bin_span *spans, uint32_t count);

#endif
