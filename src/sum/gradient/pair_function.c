/* The terms of a pair, and their tables. */
#include "sum/gradient/pair_function.h"

#include <string.h>

#include "sum/cpu/kernels.h"
#include "sum/gradient.h"

enum { NODES = CELL_COEFFICIENTS + 1, CELLS_AT_ONCE = TILE_POINTS / NODES, CACHE_LINE = 64 };
/* A table has no more cells than cost half of what its pairs would without it. */
static const double pairs_for_a_cell = 2 * NODES, most_cells = 0x1p20;
/* Fewer cells than this are not worth a thread. */
enum { LEAST_SHARED_CELLS = 2048 };

void pair_sum_terms(const pair_function *function, size_t n, pair_list *pairs) {
    const double r = pairs->r[n], sum = function->variance + pairs->own[n];
    const series_point at =
        series_sum_terms(&function->series, r, widths_variance(function->widths, sum, r));
    const pair_terms terms =
        terms_by_chain_rule(function->widths, function->window_cutoff, r, sum, at);
    for (term_kind kind = 0; kind < TERM_KINDS; kind++)
        pairs->term[kind][n] = terms.of[kind];
}

void pair_function_at(const pair_function *function, pair_list *pairs) {
    if (function->series.samples) {
        function->series.kernels->find_terms(function, pairs);
        return;
    }
    for (size_t n = 0; n < pairs->count; n++)
        pair_sum_terms(function, n, pairs);
}

debye_status sum_series_between(const sum_series *series, const double *y, size_t y_count,
                                const sum_options *options, double *sums, debye_error *error) {
    pair_function plain = {.series = {series->count, series->x, .amplitude = series->amplitude}};
    series_range range = {.uses = (double)y_count};
    for (size_t k = 0; k < y_count; k++)
        range.longest = greater(range.longest, y[k]);
    pool scratch = {0};
    const debye_status status = series_sample(&plain.series, &range, options, &scratch, error);
    pair_list points = {0};
    for (size_t first = 0; status == DEBYE_OK && first < y_count; first += TILE_POINTS) {
        points.count = fewer(TILE_POINTS, y_count - first);
        memcpy(points.r, &y[first], points.count * sizeof *y);
        pair_function_at(&plain, &points);
        memcpy(&sums[first], points.term[BY_WEIGHT], points.count * sizeof *sums);
    }
    pool_release(&scratch);
    return status;
}

term_table table_lay_out(const task *work, double pairs, double phase) {
    const smooth_range smooth =
        terms_smooth_range(work->widths, work->set_count, work->q_max,
                           greater(task_highest_q(work), 1 / work->diameter));
    const double width = phase / smooth.frequency, first = ceil(smooth.nearest / width + 0.5);
    const double end =
        lesser(work->diameter / width + 2, lesser(pairs / pairs_for_a_cell, most_cells));
    return end >= first + 1 ? (term_table){width, (size_t)first, .end = (size_t)end}
                            : (term_table){.width = 1};
}

/* From the terms at the cell's nodes, which start at `first` in the list. */
static void fill_cell(const cell_rule *rule, const pair_list *nodes, size_t first, size_t cell,
                      double width, double q_max, double *const *cells, double *worst) {
    const double r = ((double)cell + 0.5) * width;
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        if (!cells[kind])
            continue;
        double found[NODES] = {0};
        for (size_t p = 0; p < NODES; p++)
            for (size_t n = 0; n < NODES; n++)
                found[p] += rule->matrix[p][n] * nodes->term[kind][first + n];
        memcpy(&cells[kind][cell * CELL_COEFFICIENTS], found, CELL_COEFFICIENTS * sizeof(double));
        /* Twice the dropped coefficient covers those that would follow it. */
        worst[kind] =
            greater(worst[kind], 2 * fabs(found[CELL_COEFFICIENTS]) *
                                     (kind == BY_POSITION ? r : 1) * greater(1, q_max * r));
    }
}

static void fill_cells(const pair_function *function, const cell_rule *rule, size_t first,
                       double q_max, double *const *cells, double *worst) {
    const double width = function->table.width;
    const size_t count = fewer(CELLS_AT_ONCE, function->table.end - first);
    pair_list nodes = {0};
    for (size_t cell = first; cell < first + count; cell++)
        for (size_t n = 0; n < NODES; n++)
            nodes.r[nodes.count++] = ((double)cell + rule->node[n]) * width;
    pair_function_at(function, &nodes);
    for (size_t n = 0; n < count; n++)
        fill_cell(rule, &nodes, n * NODES, first + n, width, q_max, cells, worst);
}

debye_status table_fill(pair_function *function, double q_max, int threads, pool *memory,
                        debye_error *error) {
    term_table *table = &function->table;
    double *cells[TERM_KINDS] = {NULL}, worst[TERM_KINDS] = {0};
    if (table->end == 0)
        return DEBYE_OK;
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        if (!function->wants[kind])
            continue;
        double *room = POOL_ARRAY(memory, double, (table->end + 1) * CELL_COEFFICIENTS);
        if (!room)
            return OUT_OF_MEMORY(error);
        table->cells[kind] = cells[kind] = room + -(uintptr_t)room % CACHE_LINE / sizeof *room;
    }
    const cell_rule rule = cell_rule_make(CELL_COEFFICIENTS);
#pragma omp parallel for reduction(max                                                             \
                                   : worst[:TERM_KINDS])                                           \
    num_threads(threads) if (table->end > LEAST_SHARED_CELLS)
    for (size_t cell = table->first; cell < table->end; cell += CELLS_AT_ONCE)
        fill_cells(function, &rule, cell, q_max, cells, worst);
    memcpy(table->error, worst, sizeof worst);
    return DEBYE_OK;
}
