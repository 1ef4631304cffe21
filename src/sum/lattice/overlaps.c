/* The inner loop of the lattice engine. It is all in integers, so its counts are exact. */
#include "sum/lattice/overlaps.h"

#include <string.h>

void layers_find(const layered_cut *size, size_t points) {
    const cell_runs *cut = size->cut;
    for (size_t layer = 0; layer < points * (size_t)cut->extent[0]; layer++) {
        const cell_run *runs = &cut->runs[layer * (size_t)cut->extent[1]];
        cell_run used = {0, cut->extent[1]};
        while (used.first < used.end && runs[used.first].first == runs[used.first].end)
            used.first++;
        while (used.first < used.end && runs[used.end - 1].first == runs[used.end - 1].end)
            used.end--;
        size->used[layer] = used;
    }
}

static inline int32_t least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static inline int32_t most(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline void bend(int32_t *by_first, int32_t *by_end, cell_run other) {
    const ptrdiff_t first = (ptrdiff_t)other.first * LINES_AT_ONCE;
    const ptrdiff_t end = (ptrdiff_t)other.end * LINES_AT_ONCE;
    by_end[first]++;
    by_first[first]--;
    by_end[end]--;
    by_first[end]++;
}

/* Each of some rows of one layer, with the rows of another that are dv, dv + 1, ... further. */
static void bend_layers(const cell_run *from, cell_run rows, const cell_run *to, cell_run others,
                        int32_t dv, int32_t *bends) {
    for (int32_t v = rows.first; v < rows.end; v++) {
        int32_t *by_first = bends - (ptrdiff_t)from[v].first * LINES_AT_ONCE;
        int32_t *by_end = bends - (ptrdiff_t)from[v].end * LINES_AT_ONCE;
        const int32_t start = v + dv;
        if (start >= others.first && start + LINES_AT_ONCE <= others.end) {
            const cell_run *next = &to[start];
            UNROLL
            for (int line = 0; line < LINES_AT_ONCE; line++)
                bend(by_first + line, by_end + line, next[line]);
            continue;
        }
        const int32_t end = least(LINES_AT_ONCE, others.end - start);
        for (int32_t line = most(0, others.first - start); line < end; line++)
            bend(by_first + line, by_end + line, to[start + line]);
    }
}

static void sum_twice(int32_t length, double share, int32_t *restrict bends,
                      double *restrict counts) {
    /* Counts are below 2^32, where doubles add exactly. */
    double slope[LINES_AT_ONCE] = {0}, count[LINES_AT_ONCE] = {0};
    for (ptrdiff_t dw = -length; dw <= length; dw++) {
        UNROLL
        for (int line = 0; line < LINES_AT_ONCE; line++) {
            count[line] += slope[line];
            slope[line] += bends[dw * LINES_AT_ONCE + line];
            counts[dw * LINES_AT_ONCE + line] += share * count[line];
        }
    }
    memset(bends - (ptrdiff_t)length * LINES_AT_ONCE, 0,
           (2 * (size_t)length + 1) * LINES_AT_ONCE * sizeof *bends);
}

bool overlaps_add(const layered_cut *size, const line_group *lines, int32_t *bends,
                  double *counts) {
    const cell_runs *cut = size->cut;
    const int32_t layers = cut->extent[0];
    bool any = false;
    for (int32_t u = most(0, -lines->du); u < least(layers, layers - lines->du); u++) {
        const size_t from = lines->from * (size_t)layers + (size_t)u;
        const size_t to = lines->to * (size_t)layers + (size_t)(u + lines->du);
        const cell_run own = size->used[from], others = size->used[to];
        const cell_run rows = {most(own.first, others.first - lines->dv - (LINES_AT_ONCE - 1)),
                               least(own.end, others.end - lines->dv)};
        if (rows.first >= rows.end || others.first == others.end)
            continue;
        any = true;
        bend_layers(&cut->runs[from * (size_t)cut->extent[1]], rows,
                    &cut->runs[to * (size_t)cut->extent[1]], others, lines->dv, bends);
    }
    if (any)
        sum_twice(cut->extent[2], size->share, bends, counts);
    return any;
}
