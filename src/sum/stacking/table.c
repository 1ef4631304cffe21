/* Counts the table: from the vectors of a particle, or from those of one endless layer. */
#include "sum/stacking/table.h"

#include "sum/lattice/lattice.h"
#include "sum/lattice/vectors.h"

/* On one core: a pair of rows of cells, and a vector. */
static const double rows_seconds = 2e-9, vector_seconds = 2e-9;
/* Between two reports of progress. */
static const double round_seconds = 0.2;
/* Of the numbers up to n, about this many over sqrt(ln n) are norms. */
static const double norm_density = 0.75;

typedef struct {
    const task *work;
    const double (*edge)[3]; /* of the cells */
    stack_step along[3];     /* those edges, as steps */
    int32_t extent[3];
    size_t point_pairs, row_count;
    double layer_edge, most_norm;
} table_layout;

static table_layout layout_of(const task *work) {
    static const double origin[3] = {0};
    const stack_chances *stack = &work->stack;
    table_layout made = {.work = work,
                         .edge = work->lattice ? work->lattice->edge : stack->given->edge,
                         .point_pairs =
                             sum_pair_index(work->points->count - 1, work->points->count - 1) + 1,
                         .layer_edge = length_of(stack->given->edge[1])};
    for (int k = 1; k < 3; k++)
        made.along[k] = stack_step_of(stack, origin, made.edge[k]);
    made.most_norm = pow(work->diameter / made.layer_edge + 1, 2);
    made.extent[0] = (int32_t)(work->diameter / length_of(made.edge[0])) + 3;
    if (work->lattice) {
        vectors_extent(work->lattice, made.extent);
        const double across = (made.extent[1] + 1) * length_of(made.edge[1]) +
                              (made.extent[2] + 1) * length_of(made.edge[2]);
        made.most_norm = lesser(made.most_norm, pow(across / made.layer_edge, 2));
    }
    made.row_count = (2 * (size_t)made.extent[0] - 1) * made.point_pairs;
    return made;
}

/* Where a row starts: its points, and du in the order 0, -1, 1, -2, ... */
typedef struct {
    size_t from, to;
    int32_t du;
    stack_step step;
    double height;
    double most_norm; /* that is within reach; negative for a row that stays empty */
} row_start;

static row_start start_of(const table_layout *layout, size_t row) {
    const task *work = layout->work;
    const size_t pair = row % layout->point_pairs, turn = row / layout->point_pairs;
    row_start made = {.du = turn % 2 ? -(int32_t)(turn / 2) - 1 : (int32_t)(turn / 2)};
    while (sum_pair_index(made.to + 1, 0) <= pair)
        made.to++;
    made.from = pair - sum_pair_index(made.to, 0);
    const double *from = &work->points->xyz[3 * made.from], *to = &work->points->xyz[3 * made.to];
    const double *normal = work->stack.given->edge[0];
    double vector[3];
    for (int k = 0; k < 3; k++)
        vector[k] = to[k] - from[k] + made.du * layout->edge[0][k];
    made.step = stack_step_of(&work->stack, from, vector);
    made.height = dot_product(vector, normal) / length_of(normal);
    /* No pair is longer than a particle, but for rounding. */
    const double reach = lesser(work->cutoff, work->diameter * (1 + 1e-4) + 1e-3);
    made.most_norm = made.from == made.to && made.du < 0
                         ? -1
                         : lesser((reach * reach - made.height * made.height) /
                                      (layout->layer_edge * layout->layer_edge),
                                  layout->most_norm);
    return made;
}

engine_cost layer_table_cost(const task *work, double *counts) {
    const table_layout layout = layout_of(work);
    double norms = 0;
    for (size_t row = 0; row < layout.row_count; row++)
        norms += greater(start_of(&layout, row).most_norm, 0);
    *counts = norm_density * norms / sqrt(log(layout.most_norm + 3));
    engine_cost cost = {.seconds = 4 * vector_seconds * (work->lattice ? norms : layout.most_norm),
                        .bytes = (sizeof(uint32_t) + sizeof(double) / 2.0) * layout.most_norm +
                                 sizeof(layer_row) * (double)layout.row_count +
                                 (work->lattice ? sizeof(double) * *counts : 0)};
    for (size_t n = 0; work->lattice && n < work->lattice->size_count; n++)
        cost.seconds += rows_seconds * (double)layout.point_pairs / 2 *
                        pow((double)cell_runs_rows(&work->lattice->sizes[n]), 2);
    return cost;
}

/* Lists the norms. `number` gets the place of each in that list, and `vectors`, how many vectors of
   an endless layer have it. A sixth of the plane stands for all. */
static debye_status find_norms(size_t most, pool *memory, uint32_t *number, double **vectors,
                               layer_table *table, debye_error *error) {
    number[0] = 1;
    for (int64_t p = 1; stack_norm(p, 0) <= (int64_t)most; p++)
        for (int64_t q = 0; stack_norm(p, q) <= (int64_t)most; q++)
            number[stack_norm(p, q)] += 6;
    for (size_t n = 0; n <= most; n++)
        table->norm_count += number[n] > 0;
    table->norm = POOL_ARRAY(memory, uint32_t, table->norm_count);
    *vectors = POOL_ARRAY(memory, double, table->norm_count);
    if (!table->norm || !*vectors)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0, found = 0; n <= most; n++) {
        if (number[n] > 0) {
            (*vectors)[found] = number[n];
            table->norm[found++] = (uint32_t)n;
        }
        number[n] = (uint32_t)found - 1;
    }
    table->bytes = (double)table->norm_count * (sizeof *table->norm + sizeof **vectors);
    return DEBYE_OK;
}

static layer_row describe_row(const table_layout *layout, size_t row, const uint32_t *number) {
    const sum_points *points = layout->work->points;
    const row_start start = start_of(layout, row);
    const size_t a = (size_t)point_group(points, start.from);
    const size_t b = (size_t)point_group(points, start.to);
    return (layer_row){
        .pair = sum_pair_index(a, b),
        .weight = point_weight(points, start.from, 0) * point_weight(points, start.to, 0) *
                  (a == b && (start.from != start.to || start.du != 0) ? 2 : 1),
        .height = start.height,
        .layers = start.step.layers,
        .first = start.du == 0 && start.step.p == 0 && start.step.q == 0 &&
                 points_are_excluded(points, start.from, start.to),
        .end = start.most_norm < 0 ? 0 : number[(size_t)start.most_norm] + (size_t)1};
}

typedef struct {
    const table_layout *layout;
    const uint32_t *number;
    row_start start;
    double *count;
} row_in_hand;

static void add_line(const void *context, int32_t dv, double copies, const double *counts) {
    const row_in_hand *row = context;
    const stack_step *along = row->layout->along;
    const int32_t extent = row->layout->extent[2];
    const int64_t most = (int64_t)row->start.most_norm;
    int64_t p = row->start.step.p + dv * along[1].p - extent * along[2].p;
    int64_t q = row->start.step.q + dv * along[1].q - extent * along[2].q;
    for (ptrdiff_t dw = -extent; dw <= extent; dw++, p += along[2].p, q += along[2].q)
        if (counts[dw * LINES_AT_ONCE] != 0 && stack_norm(p, q) <= most)
            row->count[row->number[stack_norm(p, q)]] += copies * counts[dw * LINES_AT_ONCE];
}

/* A row is counted by one thread, so the threads change nothing. */
static debye_status count_rows(const table_layout *layout, const uint32_t *number,
                               const sum_options *options, int threads, vector_room *rooms,
                               const layer_table *table, debye_error *error) {
    double counts = 0;
    const double seconds = layer_table_cost(layout->work, &counts).seconds;
    /* An odd number, as every other row may be empty. */
    const size_t rounds = (size_t)(seconds / threads / round_seconds) | 1;
    for (size_t round = 0; round < rounds; round++) {
        if (options->progress &&
            !options->progress((double)round / (double)rounds, options->progress_context))
            return FAIL(error, DEBYE_STOPPED, "stopped");
#pragma omp parallel for schedule(dynamic) num_threads(threads)
        for (size_t n = round; n < table->row_count; n += rounds) {
            const row_in_hand row = {layout, number, start_of(layout, n), table->rows[n].count};
            if (table->rows[n].end > 0)
                vectors_visit(&rooms[omp_get_thread_num()], row.start.from, row.start.to,
                              row.start.du, add_line, &row);
        }
    }
    return DEBYE_OK;
}

static debye_status fill_table(const sum_job *job, const table_layout *layout,
                               const sum_options *options, int threads, pool *scratch, pool *memory,
                               layer_table *table, debye_error *error) {
    uint32_t *number = POOL_ARRAY(scratch, uint32_t, (size_t)layout->most_norm + 1);
    double *vectors = NULL;
    table->rows = POOL_ARRAY(memory, layer_row, table->row_count);
    if (!number || !table->rows)
        return OUT_OF_MEMORY(error);
    TRY(find_norms((size_t)layout->most_norm, memory, number, &vectors, table, error));
    size_t total = 0;
    for (size_t n = 0; n < table->row_count; n++) {
        table->rows[n] = describe_row(layout, n, number);
        table->rows[n].count = vectors;
        total += table->rows[n].end;
    }
    table->bytes += sizeof *table->rows * (double)table->row_count;
    if (!job->lattice)
        return DEBYE_OK;
    double *counts = POOL_ARRAY(memory, double, total);
    vector_room *rooms = POOL_ARRAY(scratch, vector_room, (size_t)threads);
    if (!counts || !rooms || !vector_rooms_make(job, (size_t)threads, scratch, rooms))
        return OUT_OF_MEMORY(error);
    for (layer_row *row = table->rows; row < table->rows + table->row_count; counts += row++->end)
        row->count = counts;
    table->bytes += sizeof *counts * (double)total;
    return count_rows(layout, number, options, threads, rooms, table, error);
}

debye_status layer_table_count(const sum_job *job, const task *work, const sum_options *options,
                               int threads, pool *memory, layer_table *table, debye_error *error) {
    const table_layout layout = layout_of(work);
    if (!(layout.most_norm < UINT32_MAX))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "stacking faults are limited to distances of %.3g A, but this job needs %.3g "
                    "A; use a smaller size or cutoff",
                    layout.layer_edge * sqrt(UINT32_MAX), work->diameter);
    *table = (layer_table){.edge = layout.layer_edge, .row_count = layout.row_count};
    pool scratch = {0};
    const debye_status status =
        fill_table(job, &layout, options, threads, &scratch, memory, table, error);
    pool_release(&scratch);
    return status;
}
