/* Tabulates what curves.c does to the pair sums of one curve. */
#include "calc/array_curve.h"

#include "calc/pair_rows.h"
#include "physics/smear.h"

/* Of an instrument's matrix: the entries that are not 0, and all. */
enum { MOST_ENTRIES = 1 << 24 };
static const double most_places = 0x1p31;

typedef struct {
    const curve_context *context;
    curve_kind which;
    node_span nodes;
    size_t rows;
    array_curve *made;
} curve_maker;

/* A disordered box makes the pair term P into (P + O) / Z - O, where O is the sum of |o f T|^2. The
   nodes below its least wave vector are copies of the one at that. */
static debye_status make_terms(const curve_maker *self, const double *box, const batch_job *job,
                               debye_error *error) {
    const curve_context *context = self->context;
    const q_grid *grid = context->grid;
    const size_t count = self->nodes.count, species = context->species->count;
    pool *memory = &self->made->memory;
    double *q = POOL_ARRAY(memory, double, 3 * count);
    sum_complex *factor = pool_take(memory, species, count * sizeof *factor);
    if (!q || !factor)
        return OUT_OF_MEMORY(error);
    double *gain = q + count, *overlap = gain + count;
    const node_span summed = grid->summed[PASS_PATTERN];
    const double least = box ? context_least_q(context) : 0;
    const size_t edge =
        box ? pair_rows_edge(&(pair_rows){context, .first = summed.first, .count = summed.count},
                             least)
            : SIZE_MAX;
    for (size_t k = 0; k < count; k++) {
        const bool is_known = grid->q[self->nodes.first + k] >= least;
        const size_t node =
            is_known || edge == SIZE_MAX ? self->nodes.first + k : summed.first + edge;
        q[k] = grid->q[node] * view_stretch(context->view);
        for (size_t s = 0; s < species; s++)
            factor[s * count + k] = grid->factor[s * grid->count + node];
        if (box && grid->q[node] >= least) {
            gain[k] = 1 / box[node - summed.first];
            overlap[k] = 1 - box[node - summed.first];
        }
    }
    self->made->terms = (batch_terms){count, q, .overlap = box ? overlap : NULL};
    return batch_terms_make(job, factor, box ? gain : NULL, memory, &self->made->terms, error);
}

static debye_status make_tables(const curve_maker *self, bool has_box, debye_error *error) {
    const curve_context *context = self->context;
    const curve_request *request = context->request;
    const q_grid *grid = context->grid;
    const size_t count = self->nodes.count, rows = self->rows, species = context->species->count;
    const bool is_intensity = self->which == CURVE_INTENSITY;
    const bool divides = is_intensity && request->normalisation != NORMALISE_NONE;
    pool *memory = &self->made->memory;
    double *square = POOL_ARRAY(memory, double, species *(count + rows) + rows);
    sum_complex *factor = pool_take(memory, species, count * sizeof *factor);
    if (!square || !factor)
        return OUT_OF_MEMORY(error);
    double *divisor = square + species * count, *offset = divisor + species * rows;
    for (size_t s = 0; s < species; s++) {
        for (size_t k = 0, at = s * grid->count + self->nodes.first; k < count; k++, at++) {
            factor[s * count + k] = grid->factor[at];
            square[s * count + k] =
                grid->square[at] +
                (is_intensity && grid->has_compton ? grid->compton[s * count + k] : 0);
        }
        for (size_t row = 0; divides && row < rows; row++)
            divisor[s * rows + row] = context_divisor(context, s, row);
    }
    const double least_q = has_box ? context_least_q(context) : 0,
                 known_r = context_known_r(context);
    for (size_t row = 0; row < rows; row++) {
        const bool is_known = self->which == CURVE_PDF ? request->r.value[row] <= known_r
                                                       : request->q[row] >= least_q;
        offset[row] = !is_known ? NAN : self->which == CURVE_STRUCTURE_FACTOR ? 1 : 0;
    }
    self->made->map = (batch_curve){rows,
                                    square,
                                    is_intensity ? NULL : factor,
                                    MOST_CANCELLATION,
                                    divides ? divisor : NULL,
                                    .offset = offset};
    return DEBYE_OK;
}

static debye_status make_transform(const curve_maker *self, debye_error *error) {
    const pdf_axis axis = context_pdf_axis(self->context);
    const pdf_rule *rule = &self->context->grid->rule;
    double *envelope = POOL_ARRAY(&self->made->memory, double, axis.count + rule->count);
    if (!envelope)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < axis.count; row++)
        envelope[row] = pdf_envelope(&axis, axis.r[row]);
    for (size_t n = 0; n < rule->count; n++)
        envelope[axis.count + n] = pdf_node_weight(rule, &axis, n);
    batch_curve *map = &self->made->map;
    map->r = axis.r;
    map->envelope = envelope;
    map->node = rule->q;
    map->node_weight = envelope + axis.count;
    return DEBYE_OK;
}

typedef struct {
    uint32_t row, node;
    double value;
} matrix_entry;

typedef struct {
    size_t nodes;
    pool memory;
    matrix_entry *entry;
    size_t count, capacity;
} entry_list;

static debye_status add_entry(entry_list *list, size_t row, size_t node, double value,
                              debye_error *error) {
    if (!POOL_GROW(&list->memory, list->entry, list->count, list->capacity))
        return OUT_OF_MEMORY(error);
    list->entry[list->count++] = (matrix_entry){(uint32_t)row, (uint32_t)node, value};
    return DEBYE_OK;
}

static debye_status add_row(void *context, size_t row, const double *shares, debye_error *error) {
    entry_list *list = context;
    for (size_t k = 0; k < list->nodes && list->count <= MOST_ENTRIES; k++)
        if (shares[k] != 0)
            TRY(add_entry(list, row, k, shares[k], error));
    return DEBYE_OK;
}

/* Without smearing each node belongs to one row, so one transposition gives them all. */
static debye_status list_entries(const curve_maker *self, entry_list *list, debye_error *error) {
    const instrument *optics = &self->context->view->instrument;
    const instrument_grid *grid = &self->context->grid->nodes;
    const bool is_intensity = self->which == CURVE_INTENSITY;
    if (is_intensity && grid->step > 0)
        return smear_rows(optics, grid, add_row, list, error);
    double *shares = POOL_ARRAY(&list->memory, double, list->nodes + self->rows);
    if (!shares)
        return OUT_OF_MEMORY(error);
    double *ones = shares + list->nodes;
    for (size_t row = 0; row < self->rows; row++)
        ones[row] = 1;
    if (is_intensity)
        TRY(instrument_transpose(optics, grid, ones, shares, error));
    for (size_t k = 0; k < list->nodes; k++)
        TRY(add_entry(list, k % self->rows, k, is_intensity ? shares[k] : 1, error));
    return DEBYE_OK;
}

static debye_status sort_entries(const entry_list *list, bool by_node, size_t lines, pool *memory,
                                 sparse_matrix *matrix, debye_error *error) {
    uint32_t *first = POOL_ARRAY(memory, uint32_t, lines + 2 + list->count);
    double *value = POOL_ARRAY(memory, double, list->count);
    if (!first || !value)
        return OUT_OF_MEMORY(error);
    uint32_t *column = first + lines + 2;
    for (size_t n = 0; n < list->count; n++)
        first[2 + (by_node ? list->entry[n].node : list->entry[n].row)]++;
    for (size_t line = 0; line < lines; line++)
        first[line + 2] += first[line + 1];
    for (size_t n = 0; n < list->count; n++) {
        const matrix_entry entry = list->entry[n];
        const uint32_t at = first[1 + (by_node ? entry.node : entry.row)]++;
        column[at] = by_node ? entry.row : entry.node;
        value[at] = entry.value;
    }
    *matrix = (sparse_matrix){first, column, value};
    return DEBYE_OK;
}

static debye_status make_matrices(const curve_maker *self, entry_list *list, debye_error *error) {
    array_curve *made = self->made;
    made->is_too_large = self->context->grid->nodes.step > 0 &&
                         (double)list->nodes * (double)self->rows > most_places;
    if (!made->is_too_large)
        TRY(list_entries(self, list, error));
    made->is_too_large |= list->count > MOST_ENTRIES;
    if (made->is_too_large)
        return DEBYE_OK;
    TRY(sort_entries(list, false, self->rows, &made->memory, &made->map.map, error));
    return sort_entries(list, true, self->nodes.count, &made->memory, &made->map.transpose, error);
}

debye_status array_curve_make(const curve_context *context, const box_pattern *box,
                              curve_kind which, const batch_job *job, array_curve *made,
                              debye_error *error) {
    const q_grid *grid = context->grid;
    const node_span nodes = which == CURVE_PDF         ? grid->integrated
                            : which == CURVE_INTENSITY ? grid->seen
                                                       : grid->plain;
    const curve_maker self = {context, which, nodes, request_rows(context->request, which), made};
    const double *divides = view_pass_of(context->view, which) == PASS_PATTERN ? box->value : NULL;
    TRY(make_terms(&self, divides, job, error));
    TRY(make_tables(&self, divides != NULL, error));
    if (which == CURVE_PDF)
        return make_transform(&self, error);
    entry_list list = {.nodes = nodes.count};
    const debye_status status = make_matrices(&self, &list, error);
    pool_release(&list.memory);
    return status;
}
