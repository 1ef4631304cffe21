/* The steps that the readers of the formats share. */
#include "io/format.h"

#include "io/rows_ahead.h"

const atom_record plain_atom = {.is.mass = NAN, .occupancy = 1, .biso = NAN};

debye_status format_add(structure_reader *reader, structure *frame, atom_record *atom,
                        debye_error *error) {
    const line_reader *lines = &reader->lines;
    if (reader->depth != READ_KEEP)
        return DEBYE_OK;
    atom->is.numbers_are_types = frame->numbers_are_types;
    debye_status status =
        identify_add(&reader->identity, &atom->is, frame, atom->position, lines->number, error);
    if (status == DEBYE_OK && (atom->occupancy != 1 || !isnan(atom->biso) || atom->detail))
        status = structure_describe_last(frame, atom->occupancy, atom->biso, atom->detail, error);
    return status == DEBYE_OK ? DEBYE_OK : lines_locate(lines, status, error);
}

debye_status format_add_alike(structure_reader *reader, structure *frame, atom_evidence evidence,
                              size_t count, row_habits *habits, debye_error *error) {
    const rows_ahead *ahead = reader->ahead;
    line_reader *lines = &reader->lines;
    const size_t first = rows_next_index(ahead, lines), end = first + count;
    evidence.numbers_are_types = frame->numbers_are_types;
    for (size_t i = first; reader->depth != READ_SKIM && i < end;) {
        if (!row_has_decimals(rows_ahead_field(ahead, i, ahead->layout.position[2]),
                              habits->decimals))
            habits->decimals = 0;
        evidence.label = rows_ahead_field(ahead, i, ahead->layout.label);
        const size_t line = ahead->first_line + i;
        const debye_status status = reader->depth == READ_KEEP
                                        ? identify_add(&reader->identity, &evidence, frame,
                                                       ahead->positions[i], line, error)
                                        : DEBYE_OK;
        if (status != DEBYE_OK) {
            lines->number = line;
            return lines_locate(lines, status, error);
        }
        if (++i < end && reader->depth == READ_KEEP)
            i += structure_add_like(frame, ahead->positions[i], &ahead->label_back[i], i - first,
                                    end - i);
    }
    habits->rows += count;
    rows_pass_ahead(ahead, lines, count);
    return DEBYE_OK;
}

bool format_selects(const reader_options *options, span field) {
    double number = 0;
    const bool numeric = number_parse(field, &number);
    for (size_t i = 0; i < options->value_count; i++) {
        const char *value = options->values[i];
        if (numeric ? number == options->numbers[i]
                    : strlen(value) == span_length(field) &&
                          memcmp(value, field.at, span_length(field)) == 0)
            return true;
    }
    return false;
}

void format_assume(structure_reader *reader, const char *remark) {
    if (!reader->has_spoken && !strstr(text_string(&reader->assumed), remark))
        text_add(&reader->assumed, "; %s", remark);
}

debye_status format_number(const line_reader *lines, span field, const char *what, double *value,
                           debye_error *error) {
    if (number_parse(field, value))
        return DEBYE_OK;
    return BAD_LINE(lines, error, "%s '%.*s' %s%s", what, SHOWN(field), number_fault(field),
                    lines->unterminated ? "; the file seems cut short" : "");
}

debye_status format_position(const line_reader *lines, const span fields[3], double position[3],
                             debye_error *error) {
    static const char *const what[] = {"the x coordinate", "the y coordinate", "the z coordinate"};
    for (int axis = 0; axis < 3; axis++)
        TRY(format_number(lines, fields[axis], what[axis], &position[axis], error));
    return DEBYE_OK;
}

static debye_status refuse_end(const line_reader *lines, const char *what, debye_error *error) {
    return BAD_LINE(lines, error, "the file ends before %s; it is cut short", what);
}

debye_status format_line(line_reader *lines, const char *what, span *line, debye_error *error) {
    TRY(format_full_line(lines, line, error));
    return line->at ? DEBYE_OK : refuse_end(lines, what, error);
}

debye_status format_full_line(line_reader *lines, span *line, debye_error *error) {
    do
        TRY(lines_next(lines, line, error));
    while (line->at && span_is_empty(span_trim(*line)));
    return DEBYE_OK;
}

debye_status format_numbers(line_reader *lines, const char *what, size_t count, double *values,
                            debye_error *error) {
    span rest;
    TRY(format_line(lines, what, &rest, error));
    for (size_t i = 0; i < count; i++) {
        const span word = span_word(&rest);
        if (!number_parse(word, &values[i]))
            return BAD_LINE(lines, error, "expected %zu number%s for %s, and '%.*s' %s", count,
                            count == 1 ? "" : "s", what, SHOWN(word), number_fault(word));
    }
    return DEBYE_OK;
}

debye_status format_too_few(const line_reader *lines, size_t found, size_t promised,
                            debye_error *error) {
    return BAD_LINE(lines, error,
                    "the atoms end after %zu of the %.15g that the count gives; the file is cut "
                    "short, or the count is wrong",
                    found, (double)promised);
}

static size_t after_point(span number) {
    (void)span_cut(&number, '.');
    return span_length(number);
}

/* Those of a number in %g, which has no exponent unless it is tiny. */
static size_t significant_digits(span number) {
    size_t digits = 0;
    for (const char *at = number.at; at < number.end; at++) {
        if (is_letter(*at))
            return SIZE_MAX;
        digits += is_digit(*at) && (digits > 0 || *at != '0');
    }
    return digits;
}

static bool is_written_out(span number, const span peers[2]) {
    const size_t decimals = after_point(number), digits = significant_digits(number);
    return (decimals >= 3 && decimals >= after_point(peers[0]) &&
            decimals >= after_point(peers[1])) ||
           (digits >= 6 && digits < SIZE_MAX && digits >= significant_digits(peers[0]) &&
            digits >= significant_digits(peers[1]));
}

debye_status format_check_last(structure_reader *reader, span field, const span *peers,
                               debye_error *error) {
    const line_reader *lines = &reader->lines;
    if (!lines->unterminated || field.end != lines->last.end ||
        (peers && is_written_out(field, peers)))
        return DEBYE_OK;
    if (reader->frames > 0)
        return BAD_LINE(lines, error,
                        "the last line has no line break, so its last number may be cut short; if "
                        "it is complete, add one");
    /* %g drops a last 0, so one digit short of its six is too common to warn of. */
    if (peers && significant_digits(field) == 5)
        return DEBYE_OK;
    tell(lines->caller, DEBYE_WARNING,
         "%s:%zu: the last line has no line break; check that its last number is complete",
         lines->name, lines->number);
    return DEBYE_OK;
}

debye_status format_set_cell(const line_reader *lines, structure *frame, const unit_cell *cell,
                             debye_error *error) {
    frame->has_cell = cell_volume(cell) != 0;
    frame->cell = frame->has_cell ? *cell : (unit_cell){0};
    if (frame->has_cell && !cell_is_sound(cell))
        return BAD_LINE(lines, error, "the cell is too flat or too large to be a real one");
    return DEBYE_OK;
}
