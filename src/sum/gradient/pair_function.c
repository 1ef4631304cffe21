/* The terms of a pair, and their tables. */
#include "sum/gradient/pair_function.h"

#include <string.h>

enum { NODES = CELL_COEFFICIENTS + 1, CACHE_LINE = 64 };
/* A table has no more cells than cost half of what its pairs would without it. */
static const double pairs_for_a_cell = 2 * NODES, most_cells = 0x1p20;
/* Fewer cells than this are not worth a thread. */
enum { LEAST_SHARED_CELLS = 2048 };

void pair_function_at(const pair_function *function, size_t count, const double *r,
                      const double *own, pair_terms *terms) {
    double variance[TILE_POINTS];
    series_point at[TILE_POINTS];
    variance[0] = 0;
    for (size_t n = 0; n < count; n++)
        variance[n] = widths_variance(function->widths, function->variance + own[n], r[n]);
    series_at(&function->series, count, r, variance, at);
    for (size_t n = 0; n < count; n++)
        terms[n] = terms_by_chain_rule(function->widths, function->window_cutoff, r[n],
                                       function->variance + own[n], at[n]);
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

static void fill_cell(const pair_function *function, const cell_rule *rule, size_t cell,
                      double q_max, double *const *cells, double *worst) {
    const double width = function->table.width, r = ((double)cell + 0.5) * width;
    double distance[NODES], found[TERM_KINDS][NODES] = {{0}};
    pair_terms terms[NODES];
    for (int n = 0; n < NODES; n++)
        distance[n] = ((double)cell + rule->node[n]) * width;
    pair_function_at(function, NODES, distance, (double[NODES]){0}, terms);
    for (term_kind kind = 0; kind < TERM_KINDS; kind++) {
        if (!cells[kind])
            continue;
        for (int p = 0; p < NODES; p++)
            for (int n = 0; n < NODES; n++)
                found[kind][p] += rule->matrix[p][n] * terms[n].of[kind];
        memcpy(&cells[kind][cell * CELL_COEFFICIENTS], found[kind],
               CELL_COEFFICIENTS * sizeof(double));
        /* Twice the dropped coefficient covers those that would follow it. */
        worst[kind] =
            greater(worst[kind], 2 * fabs(found[kind][CELL_COEFFICIENTS]) *
                                     (kind == BY_POSITION ? r : 1) * greater(1, q_max * r));
    }
}

debye_status table_fill(pair_function *function, double q_max, int threads, pool *memory,
                        debye_error *error) {
    static const double zeros[CELL_COEFFICIENTS] = {0};
    term_table *table = &function->table;
    double *cells[TERM_KINDS] = {NULL}, worst[TERM_KINDS] = {0};
    for (term_kind kind = 0; kind < TERM_KINDS; kind++)
        table->cells[kind] = zeros;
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
    for (size_t cell = table->first; cell < table->end; cell++)
        fill_cell(function, &rule, cell, q_max, cells, worst);
    memcpy(table->error, worst, sizeof worst);
    return DEBYE_OK;
}
