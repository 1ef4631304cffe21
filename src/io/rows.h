/* Rows of fields with coordinates among them, as the formats without fixed columns share them. */
#ifndef DEBYE_IO_ROWS_H
#define DEBYE_IO_ROWS_H

#include "io/lines.h"

enum { MOST_FIELDS = 128 };

typedef struct {
    size_t count; /* may be more than are kept */
    span field[MOST_FIELDS];
} row;

/* Where things stand in a row, from 0. */
typedef struct {
    bool declared; /* by the file, and not just by custom */
    bool has_label, has_occupancy, has_biso, has_selected, has_site, has_alternative;
    bool has_mass, has_name, has_residue, has_residue_number, has_listed_site;
    bool labels_are_types, labels_are_atomic_numbers;
    bool labels_are_ours; /* as output.particle writes them, so CD2 is a united atom */
    bool is_from_pdb;     /* as ASE writes one */
    size_t mass, name, residue, residue_number, listed_site;
    size_t label, position, occupancy, biso, selected, site, alternative;
    double to_biso; /* the factor that makes B of that column */
    size_t count;   /* that a row must have */
} row_columns;

/* What the rows so far have had in common. Zero it at the start of a frame. */
typedef struct {
    size_t rows;
    char separator;  /* ' ' for any white space, ',' or ';' */
    size_t columns;  /* of the first row */
    size_t decimals; /* after the point in every z so far, or 0 when they differ */
    size_t gap_line; /* the first row that came after a blank line, or 0 */

    const struct rows_ahead *ahead; /* may be NULL */
    const double *position;         /* of the last row, if that has it */
} row_habits;

/* Splits a line, by the separator that the line itself suggests. A comment from # is dropped. */
void row_split(span line, row *fields);

void row_split_by(span line, char separator, row *fields);

/* Splits a line at white space alone. */
void row_split_words(span line, row *fields);

/* Whether a text has no quote and no comment. Between spaces, its fields are then its words. */
bool rows_are_bare_words(span text);

size_t row_count_words(span line);

/* The characters after the point of a number. */
size_t row_decimals(span number);

/* A quick test that a number has so many, and more than none. */
static inline bool row_has_decimals(span number, size_t decimals) {
    return span_length(number) > decimals && *(number.end - decimals - 1) == '.';
}

/* Notes in `columns` that the one at `index` holds something that is used beside the label and the
   position, if `name` says so. */
void row_note_column(row_columns *columns, span name, size_t index);

/* The next row that has any fields. At the end of the file it has none. */
debye_status rows_next(line_reader *lines, row_habits *habits, row *fields, debye_error *error);

/* Reads x, y and z from three fields, starting at `first`. */
debye_status rows_position(const line_reader *lines, row_habits *habits, const row *fields,
                           size_t first, double position[3], debye_error *error);

/* With no count to go by, a blank line between rows may be the start of another frame. */
void rows_warn_of_gap(const line_reader *lines, const row_habits *habits);

#endif
