/* What the readers of the formats share: handing in atoms, reading fields, and saying what they
   assumed. */
#ifndef DEBYE_IO_FORMAT_H
#define DEBYE_IO_FORMAT_H

#include <math.h>

#include "base/number.h"
#include "io/reader.h"
#include "io/rows.h"

typedef struct {
    atom_evidence is;
    double position[3];
    double occupancy, biso;
    const atom_detail *detail;
} atom_record;

/* Copying this takes a third of the time of zeroing a record. */
extern const atom_record plain_atom;

/* Adds the atom of the current line, unless the frame is not being kept. */
debye_status format_add(structure_reader *reader, structure *frame, atom_record *atom,
                        debye_error *error);

/* Adds the atoms of the next `count` lines, which rows_count_alike has found, unless the frame is
   not being kept. They have just a label and a position; `evidence` has the rest. It keeps the
   habits as rows_position would. */
debye_status format_add_alike(structure_reader *reader, structure *frame, atom_evidence evidence,
                              size_t count, row_habits *habits, debye_error *error);

/* Whether the current row need not be parsed. A last line always is, as it may be cut short. */
static inline bool format_skims(const structure_reader *reader) {
    return reader->depth == READ_SKIM && !reader->lines.unterminated;
}

/* Whether a field is one of structure.select.values, as a number or to the letter. */
bool format_selects(const reader_options *options, span field);

/* Adds a remark to the line that says what was read, once. */
void format_assume(structure_reader *reader, const char *remark);

/* Reads a field of the current line; `what` names it in a message. */
debye_status format_number(const line_reader *lines, span field, const char *what, double *value,
                           debye_error *error);

/* Whether a field of occupancies needs reading: nearly all are blank or say 1.00. */
static inline bool format_may_be_partial(span field) {
    return !span_is_empty(field) && (span_length(field) != 4 || memcmp(field.at, "1.00", 4) != 0);
}

/* Reads x, y and z from three fields. */
debye_status format_position(const line_reader *lines, const span fields[3], double position[3],
                             debye_error *error);

/* Reads the next line, where the end of the file is an error that names `what`. */
debye_status format_line(line_reader *lines, const char *what, span *line, debye_error *error);

/* The next line that is not blank. At the end, `at` is NULL. */
debye_status format_full_line(line_reader *lines, span *line, debye_error *error);

/* Reads `count` numbers from the start of the next line that is not blank. */
debye_status format_numbers(line_reader *lines, const char *what, size_t count, double *values,
                            debye_error *error);

/* Refuses a frame that ends after `found` of its `promised` atoms. */
debye_status format_too_few(const line_reader *lines, size_t found, size_t promised,
                            debye_error *error);

/* Judges a field that matters and may end the file, with no line break after it. It is complete if
   it has as many digits as its two `peers`, if there are any. Otherwise it may be truncated, which
   is a warning in the first frame and an error in a later one. */
debye_status format_check_last(structure_reader *reader, span field, const span *peers,
                               debye_error *error);

/* Gives the frame its cell; edges of no volume are a placeholder for none. */
debye_status format_set_cell(const line_reader *lines, structure *frame, const unit_cell *cell,
                             debye_error *error);

/* Residue numbers may be negative, run on in base 36 or 16 past 9999, or end in a letter. Then it
   only matters that different residues get different numbers. */
static inline int32_t format_residue_number(span field) {
    const bool negative = !span_is_empty(field) && *field.at == '-';
    uint32_t decimal = 0, other = 0;
    bool digits = true;
    for (const char *at = field.at + negative; at < field.end; at++) {
        digits &= is_digit(*at);
        decimal = decimal * 10 + (*at & 15);
        other = other * 128 + (*at & 127);
    }
    const int32_t number = (int32_t)(digits ? decimal & INT32_MAX : (other | 1U << 30) & INT32_MAX);
    return negative ? -number : number;
}

/* Says why the atoms of the first frame can be shown and yet not computed, unless there is a reason
   already. */
#define FORMAT_REFUSE_RUN(reader, ...)                                                             \
    error_format(*(reader)->refusal.message || (reader)->has_spoken ? NULL : &(reader)->refusal,   \
                 __VA_ARGS__)

#endif
