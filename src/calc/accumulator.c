/* Lays out the array that adds over frames, and divides it into tables. */
#include "calc/accumulator.h"

#include <math.h>

#include "base/error.h"

static size_t rows_before(const curve_request *request, curve_kind end) {
    size_t rows = 0;
    for (curve_kind which = 0; which < end; which++)
        rows += request_rows(request, which);
    return rows;
}

static size_t column_start(const curve_request *request, size_t column) {
    return COUNTERS + 2 * request_rows(request, CURVE_INTENSITY) +
           column * (rows_before(request, CURVE_KINDS) + 1);
}

debye_status accumulator_widen(curve_accumulator *sum, const curve_request *request, size_t species,
                               debye_error *error) {
    const size_t columns =
        1 + (request->partials == PARTIALS_NONE ? 0 : sum_pair_index(species, 0));
    const size_t size = column_start(request, columns);
    if (size <= sum->size)
        return DEBYE_OK;
    double *value = pool_resize(&sum->memory, sum->value, size, sizeof *value);
    if (!value)
        return OUT_OF_MEMORY(error);
    if (sum->value)
        memset(value + sum->size, 0, (size - sum->size) * sizeof *value);
    *sum = (curve_accumulator){sum->memory, size, columns, value};
    return DEBYE_OK;
}

void accumulator_add(curve_accumulator *sum, const curve_accumulator *part, double weight) {
    for (size_t i = 0; i < part->size; i++)
        sum->value[i] += weight * part->value[i];
}

void accumulator_release(curve_accumulator *sum) {
    pool_release(&sum->memory);
    *sum = (curve_accumulator){0};
}

double *accumulator_self(const curve_accumulator *sum) {
    return &sum->value[COUNTERS];
}

double *accumulator_error(const curve_accumulator *sum, const curve_request *request) {
    return accumulator_self(sum) + request_rows(request, CURVE_INTENSITY);
}

double *accumulator_curve(const curve_accumulator *sum, const curve_request *request, size_t column,
                          curve_kind which) {
    return &sum->value[column_start(request, column) + rows_before(request, which)];
}

accumulator_range accumulator_unshown(const curve_request *request) {
    const size_t rows = request_rows(request, CURVE_INTENSITY);
    return request->normalisation == NORMALISE_SELF ? (accumulator_range){COUNTERS + rows, rows}
                                                    : (accumulator_range){COUNTERS, 2 * rows};
}

/* A table that is being made. */
typedef struct {
    const curve_accumulator *sum;
    const model_view *view;
    const curve_request *request;
    curve_kind which;
    size_t rows, columns;
    const char **name;
    const double **column;
    double *room;
} table_maker;

static double divisor_of(const table_maker *self, size_t column, size_t row) {
    const curve_request *request = self->request;
    const double *counter = self->sum->value;
    if (self->which == CURVE_INTENSITY && request->normalisation != NORMALISE_NONE)
        return request->normalisation == NORMALISE_ATOM ? counter[COUNTER_OCCUPIED]
                                                        : accumulator_self(self->sum)[row];
    if (self->which == CURVE_INTENSITY ||
        (self->which == CURVE_DISTANCES && !view_is_periodic(self->view)))
        return counter[COUNTER_FRAMES];
    if (column == 0 || request->partials == PARTIALS_WEIGHTED)
        return counter[COUNTER_OCCUPIED];
    return column < self->sum->columns ? *accumulator_curve(self->sum, request, column, CURVE_KINDS)
                                       : 0;
}

/* Adds the mean of a column of the accumulator, times q if it is to be F, plus `offset`. */
static void add_column(table_maker *self, const char *name, size_t column, bool times_q,
                       double offset) {
    const curve_accumulator *sum = self->sum;
    const double *held =
        column < sum->columns ? accumulator_curve(sum, self->request, column, self->which) : NULL;
    const bool divisors_differ =
        self->which == CURVE_INTENSITY && self->request->normalisation == NORMALISE_SELF;
    const double common = sum->value && self->rows > 0 ? divisor_of(self, column, 0) : 0;
    double *mean = self->room;
    if (held && !divisors_differ && common > 0) {
        for (size_t row = 0; row < self->rows; row++)
            mean[row] = held[row] / common;
    } else {
        for (size_t row = 0; row < self->rows; row++) {
            const double divisor = sum->value ? divisor_of(self, column, row) : 0;
            mean[row] = divisor > 0 ? (held ? held[row] : 0) / divisor : NAN;
        }
    }
    for (size_t row = 0; times_q && row < self->rows; row++)
        mean[row] *= self->request->typed_q[row];
    /* One nan is written "nan", whichever sign the arithmetic gave it. */
    for (size_t row = 0; row < self->rows; row++) {
        const double shifted = mean[row] + offset;
        mean[row] = isnan(shifted) ? NAN : shifted;
    }
    self->name[self->columns] = name;
    self->column[self->columns++] = self->room;
    self->room += self->rows;
}

static debye_status add_partials(table_maker *self, const species_table *species,
                                 const char *symbol, pool *memory, debye_error *error) {
    const int convention = self->request->partials;
    const bool is_s = self->which == CURVE_STRUCTURE_FACTOR, is_f = is_s && *symbol == 'F';
    for (size_t s = 0; s < species->count; s++) {
        for (size_t t = s; t < species->count; t++) {
            char text[2 * LABEL_SIZE + 8];
            (void)snprintf(text, sizeof text, "%s(%s-%s)", symbol, species->entry[s].name,
                           species->entry[t].name);
            const char *name = text_copy(memory, span_of(text));
            if (!name)
                return OUT_OF_MEMORY(error);
            add_column(self, name, 1 + sum_pair_index(s, t), is_f,
                       is_s && !is_f && (s == t || convention == PARTIALS_FABER_ZIMAN));
        }
    }
    return DEBYE_OK;
}

debye_status accumulator_table(const curve_accumulator *sum, const model_view *view,
                               const species_table *species, curve_kind which, pool *memory,
                               debye_table *table, debye_error *error) {
    const curve_request *request = &view->request;
    const bool is_s = which == CURVE_STRUCTURE_FACTOR;
    const size_t rows = request_rows(request, which);
    const size_t partials =
        request_has_partials(request, which) ? sum_pair_index(species->count, 0) : 0;
    const size_t computed = 1 + is_s + partials;
    table_maker self = {.sum = sum,
                        .view = view,
                        .request = request,
                        .which = which,
                        .rows = rows,
                        .columns = 1,
                        .name = POOL_ARRAY(memory, const char *, 1 + computed),
                        .column = POOL_ARRAY(memory, const double *, 1 + computed),
                        .room = POOL_UNSET(memory, double, computed *rows)};
    if (!self.name || !self.column || !self.room)
        return OUT_OF_MEMORY(error);
    const char *const symbols[] = {"I", "S", "G", !view_is_periodic(view) ? "p" : "g"};
    self.name[0] = which >= CURVE_PDF                    ? "r"
                   : view->instrument.two_theta && !is_s ? "two_theta"
                                                         : "q";
    self.column[0] = which >= CURVE_PDF ? request->r.value
                     : is_s             ? request->typed_q
                                        : request->shown.value;
    add_column(&self, symbols[which], 0, false, is_s);
    if (is_s)
        add_column(&self, "F", 0, true, 0);
    if (partials)
        TRY(add_partials(&self, species,
                         is_s && request->partials == PARTIALS_WEIGHTED ? "F" : symbols[which],
                         memory, error));
    *table = (debye_table){rows, self.columns, self.name, self.column};
    return DEBYE_OK;
}
