/* The data are the longest run of rows of numbers that have the same columns. A line beside that
   run which carries on its x is a damaged row, and never a header or a footer. */
#include "io/curve.h"

#include <math.h>

#include "base/number.h"
#include "io/rows.h"

enum { KEPT_COLUMNS = 3, LONGEST_FIELD = 64 };

/* A line that has a number in it, or something meant as one. */
typedef struct {
    size_t line, columns;
    size_t run; /* the same for the rows of one run, from 1; 0 for a line that is not all numbers */
    double value[KEPT_COLUMNS]; /* NAN where there is none */
    bool mostly_numbers, has_point, has_comma;
} entry;

typedef struct {
    line_reader lines;
    const size_t *kept; /* [KEPT_COLUMNS] */
    pool memory;
    entry *entries;
    size_t count, capacity, runs;
    bool interrupted; /* by text, since the last entry */
} survey;

/* row_split leaves a comma in a field only where something else separates the fields. */
static bool parse_field(span field, entry *found, double *value) {
    char copy[LONGEST_FIELD];
    const char *comma = span_find(field, ',');
    found->has_point |= span_find(field, '.') != NULL;
    if (comma && span_length(field) <= sizeof copy) {
        memcpy(copy, field.at, span_length(field));
        copy[comma - field.at] = '.';
        field = (span){copy, copy + span_length(field)};
        found->has_comma = true;
    }
    if (number_parse(field, value))
        return true;
    *value = NAN;
    field.at += span_starts_with(field, "-");
    return span_is(field, "nan") || span_is(field, "inf");
}

static debye_status take_line(survey *self, span line, size_t least_columns, curve *measured,
                              debye_error *error) {
    row fields;
    row_split(line, &fields);
    entry found = {.line = self->lines.number, .columns = fields.count, .value = {NAN, NAN, NAN}};
    size_t numbers = 0, leading = 0, meant = 0;
    for (size_t i = 0; i < fields.count && i < MOST_FIELDS; i++) {
        double value = NAN;
        numbers += parse_field(fields.field[i], &found, &value);
        leading += numbers == i + 1;
        meant += number_was_meant(fields.field[i]);
        for (size_t column = 0; column < KEPT_COLUMNS; column++)
            if (self->kept[column] == i + 1)
                found.value[column] = value;
    }
    /* Columns of words may follow the numbers. */
    const bool all_numbers =
        leading > 0 && (leading == fields.count || (leading > 1 && meant <= leading));
    if (all_numbers)
        found.columns = leading;
    if (!all_numbers) {
        measured->says_per_nm |= span_contains(line, "1/nm") || span_contains(line, "nm^-1") ||
                                 span_contains(line, "nm-1");
        measured->says_two_theta |= span_contains(line, "2theta") ||
                                    span_contains(line, "2-theta") || span_contains(line, "2th_");
    }
    if (meant == 0) {
        self->interrupted |= fields.count > 0;
        return DEBYE_OK;
    }
    /* "wavelength 1.54" is a header, but "n/a 12.5 0.3" has lost its x. */
    found.mostly_numbers =
        meant == fields.count ||
        (numbers + 1 == fields.count && (fields.count > 2 || span_is_empty(fields.field[0]) ||
                                         (unsigned char)*fields.field[0].at > 127));
    if (all_numbers && found.columns >= least_columns) {
        const entry *last = self->count ? &self->entries[self->count - 1] : NULL;
        const bool goes_on =
            last && last->run && last->columns == found.columns && !self->interrupted;
        found.run = goes_on ? last->run : ++self->runs;
    }
    self->interrupted = false;
    if (!POOL_GROW(&self->memory, self->entries, self->count, self->capacity))
        return OUT_OF_MEMORY(error);
    self->entries[self->count++] = found;
    return DEBYE_OK;
}

static size_t run_length(const survey *self, size_t start) {
    size_t end = start + 1;
    while (end < self->count && self->entries[start].run &&
           self->entries[end].run == self->entries[start].run)
        end++;
    return end - start;
}

/* Whether `other` could be the row beyond `edge`, where `inner` is the one before that. */
static bool carries_on(const entry *inner, const entry *edge, const entry *other) {
    const double steps = (other->value[0] - edge->value[0]) / (edge->value[0] - inner->value[0]);
    if (other->columns > edge->columns + 1)
        return false;
    if (isnan(other->value[0]))
        return other->mostly_numbers && other->columns == edge->columns;
    /* A lone number above the data is their count. */
    return steps > 0 && steps < 3 && (other->columns > 1 || other->line > edge->line);
}

static debye_status refuse_neighbours(const survey *self, size_t start, size_t rows,
                                      debye_error *error) {
    const entry *first = &self->entries[start], *last = first + rows - 1, *odd = NULL;
    const char *name = self->lines.name;
    if (rows > 1 && start > 0 && carries_on(first + 1, first, first - 1))
        odd = first - 1;
    if (rows > 1 && start + rows < self->count && carries_on(last - 1, last, last + 1))
        odd = last + 1;
    if (odd)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%s:%zu: this row seems to belong to those of lines %zu to %zu, but %s; mend or "
            "remove it",
            name, odd->line, first->line, last->line,
            odd->columns != first->columns ? "it has another number of columns"
            : odd->run                     ? "text comes between"
                                           : "it is not all numbers");
    for (size_t i = 0, length = 0; i < self->count; i += length) {
        const entry *other = &self->entries[i];
        length = run_length(self, i);
        if (other != first && other->run && other->columns == first->columns &&
            (length >= 5 || 4 * length > rows))
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "%s:%zu: rows of %zu numbers start here and at line %zu, with something else "
                "between; keep one curve in the file",
                name, other->line, other->columns, first->line);
    }
    return DEBYE_OK;
}

static debye_status keep_rows(const survey *self, const entry *first, size_t rows,
                              size_t least_columns, pool *memory, curve *measured,
                              debye_error *error) {
    const listener *caller = self->lines.caller;
    double *values = POOL_ARRAY(memory, double, rows *KEPT_COLUMNS);
    size_t *lines = POOL_ARRAY(memory, size_t, rows);
    if (!values || !lines)
        return OUT_OF_MEMORY(error);
    bool has_point = false, has_comma = false;
    size_t kept = 0, turning_line = 0;
    for (const entry *one = first; one < first + rows; one++) {
        has_point |= one->has_point;
        has_comma |= one->has_comma;
        if (has_point && has_comma)
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "%s:%zu: the numbers have both points and commas; use one decimal mark, and "
                "none for thousands",
                measured->name, one->line);
        if (isnan(one->value[0]) || (least_columns > 1 && isnan(one->value[1])))
            continue;
        for (size_t column = 0; column < KEPT_COLUMNS; column++)
            values[column * rows + kept] = one->value[column];
        lines[kept] = one->line;
        if (kept > 1 && !turning_line &&
            (values[kept] - values[kept - 1]) * (values[1] - values[0]) <= 0)
            turning_line = one->line;
        kept++;
    }
    if (kept == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: no row has finite numbers", measured->name);
    measured->rows = kept;
    measured->columns = first->columns;
    measured->x = values;
    measured->y = first->columns > 1 ? values + rows : NULL;
    measured->sigma = self->kept[2] && first->columns >= self->kept[2] ? values + 2 * rows : NULL;
    measured->line = lines;
    tell(caller, DEBYE_NOTE, "%s: %zu rows of %zu columns in lines %zu to %zu, from %g to %g%s",
         measured->name, kept, first->columns, first->line, first[rows - 1].line, values[0],
         values[kept - 1], has_comma ? "; commas taken as decimal marks" : "");
    if (kept < rows)
        tell(caller, DEBYE_WARNING, "%s: %zu rows with nan or inf are left out", measured->name,
             rows - kept);
    if (turning_line)
        tell(caller, DEBYE_WARNING,
             "%s:%zu: the first column repeats or turns back; check that this is one curve, and "
             "that its first row is no header",
             measured->name, turning_line);
    return DEBYE_OK;
}

static debye_status read_all(survey *self, size_t least_columns, pool *memory, curve *measured,
                             debye_error *error) {
    *measured = (curve){.name = self->lines.name};
    for (;;) {
        span line;
        TRY(lines_next(&self->lines, &line, error));
        if (!line.at)
            break;
        TRY(take_line(self, line, least_columns, measured, error));
    }
    size_t start = 0, rows = 0;
    for (size_t i = 0, length = 0; i < self->count; i += length) {
        length = run_length(self, i);
        if (self->entries[i].run && length >= rows) {
            start = i;
            rows = length;
        }
    }
    if (rows == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: there is no row of %zu or more numbers; separate them "
                    "with spaces, commas or semicolons",
                    measured->name, least_columns);
    const entry *first = &self->entries[start];
    for (size_t column = 0; column < least_columns; column++)
        if (self->kept[column] > first->columns)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s:%zu: the rows have %zu columns, and column %zu is asked for",
                        measured->name, first->line, first->columns, self->kept[column]);
    TRY(refuse_neighbours(self, start, rows, error));
    return keep_rows(self, first, rows, least_columns, memory, measured, error);
}

debye_status curve_read_columns(const char *path, const size_t columns[3], size_t least_columns,
                                pool *memory, const listener *caller, curve *measured,
                                debye_error *error) {
    survey self = {.kept = columns};
    debye_status status = lines_open(&self.lines, path, caller, error);
    if (status == DEBYE_OK)
        status = read_all(&self, least_columns, memory, measured, error);
    lines_close(&self.lines);
    pool_release(&self.memory);
    return status;
}

debye_status curve_read(const char *path, size_t least_columns, pool *memory,
                        const listener *caller, curve *measured, debye_error *error) {
    static const size_t first_three[KEPT_COLUMNS] = {1, 2, 3};
    return curve_read_columns(path, first_three, least_columns, memory, caller, measured, error);
}

/* A solution's scattering falls by decades from its first points. Its q seldom passes 1.5 1/A, and
   curves that do go on to show structure at wide angles. */
bool curve_seems_per_nm(const curve *measured) {
    const size_t rows = measured->rows, tenth = rows / 10;
    if (measured->says_per_nm || !measured->y || tenth == 0)
        return measured->says_per_nm;
    double early = 0, late = 0;
    for (size_t i = 0; i < tenth; i++) {
        early += measured->y[i];
        late += fabs(measured->y[rows - 1 - i]);
    }
    const double first = measured->x[0], last = measured->x[rows - 1];
    return first >= 0.015 && first < 0.4 && last > 1.5 && last < 12 && early > 20 * late;
}
