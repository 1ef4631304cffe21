/* Boxes round the clumps of a system, and the ranges of distance between them. */
#include "sum/distances/spans.h"

#include <stdlib.h>

/* With fewer bins than this, or few beside the points, looking for gaps costs more than it
   saves. */
enum { FEW_BINS = 1 << 13 };
/* Bins added to both ends of a span: dither moves a distance by less than one. */
enum { MARGIN = 2 };

/* A binary tree in an array, from node 1; each node is cut across the middle of its box. */
static void box_clumps(const task *work, box nodes[2 * SPAN_BOXES]) {
    const sum_points *points = work->points;
    int axis[SPAN_BOXES];
    double middle[SPAN_BOXES];
    nodes[1] = work->bounds;
    for (int level = 1; level < SPAN_BOXES; level *= 2) {
        for (int n = level; n < 2 * level; n++) {
            axis[n] = box_longest_axis(&nodes[n]);
            middle[n] = nodes[n].low[axis[n]] / 2 + nodes[n].high[axis[n]] / 2;
            nodes[2 * (size_t)n] = nodes[2 * (size_t)n + 1] = box_empty();
        }
        for (size_t i = 0; i < points->count; i++) {
            const double *point = &points->xyz[3 * i];
            int n = 1;
            while (n < 2 * level)
                n = 2 * n + (point[axis[n]] > middle[n]);
            box_include(&nodes[n], point);
        }
    }
}

static bin_span span_between(const box *a, const box *b, double width) {
    double least = 0;
    double most = 0;
    for (int k = 0; k < 3; k++) {
        least += pow(greater(greater(a->low[k] - b->high[k], b->low[k] - a->high[k]), 0), 2);
        most += pow(greater(a->high[k] - b->low[k], b->high[k] - a->low[k]), 2);
    }
    return (bin_span){(int64_t)(sqrt(least) / width) - MARGIN,
                      (int64_t)(sqrt(most) / width) + 2 + MARGIN, 0};
}

static int by_first(const void *left, const void *right) {
    const bin_span *a = left;
    const bin_span *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

uint32_t spans_merge(bin_span *spans, size_t count) {
    qsort(spans, count, sizeof *spans, by_first);
    uint32_t last = 0;
    for (size_t n = 1; n < count; n++) {
        if (spans[n].first > spans[last].end)
            spans[++last] = spans[n];
        else if (spans[n].end > spans[last].end)
            spans[last].end = spans[n].end;
    }
    return last + 1;
}

uint64_t spans_number(bin_span *spans, uint32_t count) {
    uint64_t slots = 0;
    for (uint32_t n = 0; n < count; n++) {
        spans[n].slot = slots;
        slots += (uint64_t)(spans[n].end - spans[n].first);
    }
    return slots;
}

static uint32_t spans_of_clumps(const task *work, double width, bin_span *spans) {
    box nodes[2 * SPAN_BOXES];
    box_clumps(work, nodes);
    size_t count = 0;
    for (int a = SPAN_BOXES; a < 2 * SPAN_BOXES; a++)
        for (int b = SPAN_BOXES; b <= a; b++)
            if (nodes[a].low[0] <= nodes[a].high[0] && nodes[b].low[0] <= nodes[b].high[0])
                spans[count++] = span_between(&nodes[a], &nodes[b], width);
    return spans_merge(spans, count);
}

void find_spans(const task *work, bin_span spans[MOST_SPANS], binning *bins) {
    spans[0] = (bin_span){-MARGIN, (int64_t)(work->diameter / bins->width) + 2 + MARGIN, 0};
    const bool few = spans[0].end < FEW_BINS || (size_t)spans[0].end < work->entries / 16;
    const bool whole = few || isfinite(work->cutoff) || work->entries == 0 || work->points->survey;
    bins->span_count = whole ? 1 : spans_of_clumps(work, bins->width, spans);
    bins->spans = spans;
    bins->slots = spans_number(spans, bins->span_count);
}
