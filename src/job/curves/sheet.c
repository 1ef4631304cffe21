/* Lays out the array that adds over frames, and divides it into tables. */
#include "job/curves/sheet.h"

#include <math.h>

static size_t rows_before(const curve_request *request, curve_kind end) {
    size_t rows = 0;
    for (curve_kind which = 0; which < end; which++)
        rows += request_rows(request, which);
    return rows;
}

static size_t column_start(const curve_request *request, size_t column) {
    return SHEET_COUNTERS + 2 * request_rows(request, CURVE_INTENSITY) +
           column * (rows_before(request, CURVE_KINDS) + 1);
}

debye_status sheet_widen(curve_sheet *sheet, const curve_request *request, size_t species,
                         debye_error *error) {
    const size_t columns =
        1 + (request->partials == PARTIALS_NONE ? 0 : sum_pair_index(species, 0));
    const size_t size = column_start(request, columns);
    if (size <= sheet->size)
        return DEBYE_OK;
    double *value = pool_resize(&sheet->memory, sheet->value, size, sizeof *value);
    if (!value)
        return OUT_OF_MEMORY(error);
    memset(value + sheet->size, 0, (size - sheet->size) * sizeof *value);
    *sheet = (curve_sheet){sheet->memory, size, columns, value};
    return DEBYE_OK;
}

void sheet_add(curve_sheet *sheet, const curve_sheet *part, double weight) {
    for (size_t i = 0; i < part->size; i++)
        sheet->value[i] += weight * part->value[i];
}

void sheet_release(curve_sheet *sheet) {
    pool_release(&sheet->memory);
    *sheet = (curve_sheet){0};
}

double *sheet_self(const curve_sheet *sheet) {
    return &sheet->value[SHEET_COUNTERS];
}

double *sheet_error(const curve_sheet *sheet, const curve_request *request) {
    return sheet_self(sheet) + request_rows(request, CURVE_INTENSITY);
}

double *sheet_curve(const curve_sheet *sheet, const curve_request *request, size_t column,
                    curve_kind which) {
    return &sheet->value[column_start(request, column) + rows_before(request, which)];
}

/* A table that is being made. */
typedef struct {
    const curve_sheet *sheet;
    const curve_request *request;
    curve_kind which;
    size_t rows, columns;
    const char **name;
    const double **column;
    double *room;
} drawing;

static double divisor_of(const drawing *self, size_t column, size_t row) {
    const curve_request *request = self->request;
    const double *counter = self->sheet->value;
    if (self->which == CURVE_INTENSITY && request->normalisation != NORMALISE_NONE)
        return request->normalisation == NORMALISE_ATOM ? counter[SHEET_OCCUPIED]
                                                        : sheet_self(self->sheet)[row];
    if (self->which == CURVE_INTENSITY ||
        (self->which == CURVE_DISTANCES && request->periodic == PERIODIC_OFF))
        return counter[SHEET_FRAMES];
    if (column == 0 || request->partials == PARTIALS_WEIGHTED)
        return counter[SHEET_OCCUPIED];
    return column < self->sheet->columns ? *sheet_curve(self->sheet, request, column, CURVE_KINDS)
                                         : 0;
}

/* Adds the mean of a column of the sheet, times q if it is to be F, plus `offset`. */
static void add_column(drawing *self, const char *name, size_t column, bool times_q,
                       double offset) {
    const curve_sheet *sheet = self->sheet;
    const double *held =
        column < sheet->columns ? sheet_curve(sheet, self->request, column, self->which) : NULL;
    for (size_t row = 0; row < self->rows; row++) {
        const double divisor = sheet->value ? divisor_of(self, column, row) : 0;
        const double mean = divisor > 0 ? (held ? held[row] : 0) / divisor : NAN;
        /* One nan is written "nan", whichever sign the arithmetic gave it. */
        self->room[row] =
            isnan(mean) ? NAN : mean * (times_q ? self->request->typed_q[row] : 1) + offset;
    }
    self->name[self->columns] = name;
    self->column[self->columns++] = self->room;
    self->room += self->rows;
}

static debye_status add_partials(drawing *self, const species_roster *roster, const char *symbol,
                                 pool *memory, debye_error *error) {
    const int convention = self->request->partials;
    const bool is_s = self->which == CURVE_STRUCTURE_FACTOR, is_f = is_s && *symbol == 'F';
    for (size_t s = 0; s < roster->count; s++) {
        for (size_t t = s; t < roster->count; t++) {
            char text[2 * LABEL_SIZE + 8];
            (void)snprintf(text, sizeof text, "%s(%s-%s)", symbol, roster->entry[s].name,
                           roster->entry[t].name);
            const char *name = text_copy(memory, span_of(text));
            if (!name)
                return OUT_OF_MEMORY(error);
            add_column(self, name, 1 + sum_pair_index(s, t), is_f,
                       is_s && !is_f && (s == t || convention == PARTIALS_FABER_ZIMAN));
        }
    }
    return DEBYE_OK;
}

debye_status sheet_table(const curve_sheet *sheet, const curve_request *request, bool two_theta,
                         const species_roster *roster, curve_kind which, pool *memory,
                         debye_table *table, debye_error *error) {
    const bool is_s = which == CURVE_STRUCTURE_FACTOR;
    const size_t rows = request_rows(request, which);
    const size_t partials =
        request_has_partials(request, which) ? sum_pair_index(roster->count, 0) : 0;
    const size_t computed = 1 + is_s + partials;
    drawing self = {.sheet = sheet,
                    .request = request,
                    .which = which,
                    .rows = rows,
                    .columns = 1,
                    .name = POOL_ARRAY(memory, const char *, 1 + computed),
                    .column = POOL_ARRAY(memory, const double *, 1 + computed),
                    .room = POOL_ARRAY(memory, double, computed *rows)};
    if (!self.name || !self.column || !self.room)
        return OUT_OF_MEMORY(error);
    const char *const symbols[] = {"I", "S", "G", request->periodic == PERIODIC_OFF ? "p" : "g"};
    self.name[0] = which >= CURVE_PDF ? "r" : two_theta && !is_s ? "two_theta" : "q";
    self.column[0] = which >= CURVE_PDF ? request->r.value
                     : is_s             ? request->typed_q
                                        : request->shown.value;
    add_column(&self, symbols[which], 0, false, is_s);
    if (is_s)
        add_column(&self, "F", 0, true, 0);
    if (partials)
        TRY(add_partials(&self, roster,
                         is_s && request->partials == PARTIALS_WEIGHTED ? "F" : symbols[which],
                         memory, error));
    *table = (debye_table){rows, self.columns, self.name, self.column};
    return DEBYE_OK;
}
