/* Splits lines into fields and reads coordinates. */
#include "io/rows.h"

#include "base/bytes.h"
#include "base/number.h"
#include "io/rows_ahead.h"
#include "structure/structure.h"

enum { ROWS_THAT_MAKE_A_HABIT = 3 };

/* A comma separates only where white space does not, so that "1,5 2,5 3,5" is refused for its
   decimal commas and never read as 1, 5 2, 5 3 and 5. */
static char separator_of(span line) {
    if (!number_is_spreadsheet_error(line))
        line = span_cut(&line, '#');
    span rest = line;
    const span first = span_word(&rest);
    const bool spaced = !span_is_empty(span_trim(rest));
    if (span_find(first, ';') || span_starts_with(span_trim(rest), ";"))
        return ';';
    if (!span_find(line, ','))
        return ' ';
    for (rest = line; spaced && !span_is_empty(rest);) {
        span field = span_cut(&rest, ',');
        (void)span_word(&field);
        if (!span_is_empty(span_trim(field)))
            return ' ';
    }
    return ',';
}

/* Adds a field to the `*cut` that there are, and is false when it starts a comment instead. */
static inline bool add_field(row *fields, size_t *cut, span field) {
    if (!span_is_empty(field) && *field.at <= '\'') /* as # and both quotes are */ {
        if (*field.at == '#' && !number_is_spreadsheet_error(field))
            return false;
        field = span_trim(span_unquote(field));
    }
    if (*cut < MOST_FIELDS)
        fields->field[*cut] = field;
    ++*cut;
    /* Spreadsheets pad rows with empty cells. */
    if (!span_is_empty(field))
        fields->count = *cut;
    return true;
}

/* A bit for each of the next 64 characters, set for white space and past the end. */
static inline uint64_t spaces_ahead(const char *at, size_t length) {
    uint64_t bits = length < 64 ? UINT64_MAX << length : 0;
    if (length < 16) {
        for (size_t i = 0; i < length; i++)
            bits |= (uint64_t)is_space(at[i]) << i;
    } else {
        const size_t last = length < 64 ? length - 16 : 48;
        for (size_t start = 0; start < last; start += 16)
            bits |= bytes_find_spaces(at + start) << start;
        bits |= bytes_find_spaces(at + last) << last;
    }
    return bits;
}

/* Finds the edges of the words from bits. A loop over characters would mispredict at each. */
static void split_by_spaces(span line, row *fields) {
    const size_t length = span_length(line);
    const char *word = NULL;
    size_t cut = 0;
    for (size_t base = 0; base <= length; base += 64) {
        const uint64_t spaces = spaces_ahead(line.at + base, length - base);
        const uint64_t edges = spaces ^ (spaces << 1 | !word);
        uint64_t starts = edges & ~spaces;
        for (uint64_t ends = edges & spaces; ends; ends &= ends - 1, word = NULL) {
            if (!word) {
                word = line.at + base + __builtin_ctzll(starts);
                starts &= starts - 1;
            }
            if (!add_field(fields, &cut, (span){word, line.at + base + __builtin_ctzll(ends)}))
                return;
        }
        if (starts)
            word = line.at + base + __builtin_ctzll(starts);
    }
}

void row_split_by(span line, char separator, row *fields) {
    fields->count = 0;
    if (separator == ' ') {
        split_by_spaces(line, fields);
        return;
    }
    for (size_t cut = 0; !span_is_empty(line);)
        if (!add_field(fields, &cut, span_trim(span_cut(&line, separator))))
            return;
}

void row_split(span line, row *fields) {
    row_split_by(line, separator_of(line), fields);
}

void row_split_words(span line, row *fields) {
    row_split_by(line, ' ', fields);
}

bool rows_are_bare_words(span text) {
    return !span_find(text, '#') && !span_find(text, '"') && !span_find(text, '\'');
}

size_t row_count_words(span line) {
    const size_t length = span_length(line);
    size_t count = 0;
    uint64_t after_space = 1;
    for (size_t base = 0; base < length; base += 64) {
        const uint64_t spaces = spaces_ahead(line.at + base, length - base);
        for (uint64_t starts = ~spaces & (spaces << 1 | after_space); starts; starts &= starts - 1)
            count++;
        after_space = spaces >> 63;
    }
    return count;
}

void row_note_column(row_columns *columns, span name, size_t index) {
    /* atomtypes, residuenames, residuenumbers, bfactor and spacegroup_kinds are ASE's. */
    const struct {
        const char *names;
        bool *has;
        size_t *place;
    } uses[] = {{"occupancy occ", &columns->has_occupancy, &columns->occupancy},
                {"biso uiso bfactor", &columns->has_biso, &columns->biso},
                {"shared_site", &columns->has_site, &columns->site},
                {"alternative", &columns->has_alternative, &columns->alternative},
                {"mass masses", &columns->has_mass, &columns->mass},
                {"atomtypes atom_name", &columns->has_name, &columns->name},
                {"residuenames resname residue", &columns->has_residue, &columns->residue},
                {"residuenumbers resid", &columns->has_residue_number, &columns->residue_number},
                {"spacegroup_kinds", &columns->has_listed_site, &columns->listed_site}};
    if (span_is(name, "bfactor") && columns->has_biso)
        return;
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        for (span rest = span_of(uses[i].names); !span_is_empty(rest);) {
            if (span_same(name, span_word(&rest))) {
                *uses[i].has = true;
                *uses[i].place = index;
            }
        }
    }
    if (columns->has_biso && columns->biso == index) {
        columns->to_biso = span_is(name, "uiso") ? B_PER_U : 1;
        columns->is_from_pdb = span_is(name, "bfactor");
    }
}

debye_status rows_next(line_reader *lines, row_habits *habits, row *fields, debye_error *error) {
    bool after_gap = false;
    for (fields->count = 0; fields->count == 0;) {
        span line;
        TRY(lines_next(lines, &line, error));
        if (!line.at)
            return DEBYE_OK;
        if (habits->rows == 0)
            habits->separator = separator_of(line);
        habits->position = habits->ahead && habits->ahead->count
                               ? rows_recall(habits->ahead, lines, fields)
                               : NULL;
        if (!habits->position)
            row_split_by(line, habits->separator, fields);
        after_gap |= fields->count == 0;
    }
    if (habits->rows++ == 0)
        habits->columns = fields->count;
    else if (after_gap && !habits->gap_line)
        habits->gap_line = lines->number;
    return DEBYE_OK;
}

size_t row_decimals(span number) {
    const char *point = span_find(number, '.');
    return point ? (size_t)(number.end - point - 1) : 0;
}

debye_status rows_position(const line_reader *lines, row_habits *habits, const row *fields,
                           size_t first, double position[3], debye_error *error) {
    for (size_t axis = 0; axis < 3; axis++) {
        const span field = fields->field[first + axis];
        if (habits->position)
            position[axis] = habits->position[axis];
        else if (!number_parse(field, &position[axis]))
            return BAD_LINE(lines, error, "the %c coordinate '%.*s' %s", "xyz"[axis], SHOWN(field),
                            number_fault(field));
    }
    /* A file cut in its last number still has all its rows; only the number of digits reveals
       it. */
    const span z = fields->field[first + 2];
    if (habits->rows > 1 && (!habits->decimals || row_has_decimals(z, habits->decimals)))
        return DEBYE_OK;
    const size_t decimals = row_decimals(z);
    if (lines->unterminated && habits->rows > ROWS_THAT_MAKE_A_HABIT && z.end == lines->last.end &&
        decimals < habits->decimals)
        return BAD_LINE(lines, error,
                        "the file seems cut short: it stops at '%.*s', with fewer digits than any "
                        "other row; if it is complete, end the line with a line break",
                        SHOWN(z));
    habits->decimals = habits->rows == 1 ? decimals : 0;
    return DEBYE_OK;
}

void rows_warn_of_gap(const line_reader *lines, const row_habits *habits) {
    if (habits->gap_line)
        tell(lines->caller, DEBYE_WARNING,
             "%s:%zu: more rows follow a blank line or a comment; all are read as one structure",
             lines->name, habits->gap_line);
}
