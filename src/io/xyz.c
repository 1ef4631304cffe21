/* The XYZ format: frames of a count, a comment and rows of label x y z; or such rows alone. */
#include "io/format.h"
#include "io/preamble.h"
#include "io/rows_ahead.h"
#include "io/xyz_comment.h"

enum { FIFTH = 4 };

/* One frame as it is being read. */
typedef struct {
    structure_reader *reader;
    line_reader *lines;
    structure *atoms;
    size_t count_line; /* 0 when the frame has none */
    size_t count;      /* that it claims */
    size_t found;      /* that there have been, kept or not */
    bool comment_is_like_atom, written_by_lammps;
    row_columns columns;
    row_habits habits;
    size_t first_line;
    size_t ragged_line;        /* the first row with another number of columns, or 0 */
    bool numbered;             /* the first label is a number */
    bool labels_count_rows;    /* every label so far is one more than the one before */
    size_t last_number;        /* and this was the last of them */
    bool whole_x_before_reals; /* the first row is as in "C 1 0.5 0.5 0.5" */
    bool fifth_is_fraction;    /* every fifth field so far is in (0, 1] */
    bool fifth_is_partial;     /* and one of them is not 1 */
} xyz_frame;

/* "55", or "55 atoms"; but "6 0.0 0.0 0.0" is an atom. */
static bool is_count(const row *fields, size_t *count) {
    return (fields->count == 1 || (fields->count > 1 && !number_was_meant(fields->field[1]))) &&
           number_parse_count(fields->field[0], count);
}

static bool is_like_atom(const row *fields) {
    return fields->count >= 4 && number_was_meant(fields->field[1]) &&
           number_was_meant(fields->field[2]) && number_was_meant(fields->field[3]);
}

static bool recognise(span head, span name) {
    const bool by_name = span_ends_with(name, ".xyz") || span_ends_with(name, ".extxyz");
    row fields;
    size_t count = 0;
    double number = 0;
    preamble seen = {0};
    (void)preamble_peek(head, &seen, &fields);
    if (is_count(&fields, &count))
        return true;
    if (seen.columns.declared)
        return seen.columns.has_label;
    if (fields.count < 3 || span_is_empty(fields.field[0]))
        return by_name && !span_is_empty(head);
    const bool element = label_parse(fields.field[0]).kind.z != 0;
    /* Four numbers may as well be x y z and a weight, so the name has to say XYZ too. */
    if (number_parse(fields.field[0], &number))
        return by_name && element && fields.count >= 4;
    if (element)
        return true;
    return fields.count > 3 && !number_was_meant(fields.field[0]) &&
           (by_name || is_like_atom(&fields));
}

/* Words after the last frame are a remark, if no line of them looks like a count or an atom. */
static debye_status skip_remark(xyz_frame *frame, row *fields, bool *is_remark,
                                debye_error *error) {
    for (row_habits unused = {0}; fields->count > 0; unused.rows = 0) {
        if (number_was_meant(fields->field[0]) ||
            (fields->count > 1 && number_was_meant(fields->field[1]) &&
             (label_parse(fields->field[0]).kind.z || is_like_atom(fields))))
            return DEBYE_OK;
        TRY(rows_next(frame->lines, &unused, fields, error));
    }
    *is_remark = true;
    return DEBYE_OK;
}

/* Reads the count and the comment if they are there. `found` is false at the end of the file. */
static debye_status read_heading(xyz_frame *frame, bool first, bool *found, debye_error *error) {
    line_reader *lines = frame->lines;
    row fields;
    row_habits unused = {0};
    TRY(rows_next(lines, &unused, &fields, error));
    const size_t start = lines->number;
    bool is_remark = false;
    if (!first && fields.count > 0 && !is_count(&fields, &frame->count))
        TRY(skip_remark(frame, &fields, &is_remark, error));
    *found = !is_remark && fields.count > 0;
    if (!*found)
        return DEBYE_OK;
    if (lines->number != start || !is_count(&fields, &frame->count)) {
        frame->reader->overran = !first;
        if (!first && is_like_atom(&fields))
            return BAD_LINE(lines, error,
                            "there are more atoms than the count line says; correct the count");
        if (!first || fields.count == 1)
            return BAD_LINE(lines, error, "expected %s, and found '%.*s'",
                            first ? "the number of atoms"
                                  : "the end of the file or the count of another frame",
                            SHOWN(span_trim(lines->last)));
        lines_put_back(lines);
        return DEBYE_OK;
    }
    if (frame->count == 0 && frame->reader->depth == READ_KEEP)
        return BAD_LINE(lines, error, "the count line says that there are no atoms");
    frame->count_line = lines->number;
    span comment;
    TRY(lines_next(lines, &comment, error));
    if (!comment.at)
        return DEBYE_OK;
    row_split(comment, &fields);
    frame->comment_is_like_atom = is_like_atom(&fields);
    frame->written_by_lammps = span_starts_with(span_trim(comment), "Atoms. Timestep");
    return xyz_read_comment(frame->reader, comment, frame->atoms, &frame->columns,
                            frame->reader->state, error);
}

/* Keeps the evidence that check_columns and tell_assumptions weigh once the frame is read. */
static void watch_row(xyz_frame *frame, const row *fields) {
    const span label = fields->field[frame->columns.label];
    size_t number = 0;
    if (frame->habits.rows == 1) {
        double value = 0;
        frame->first_line = frame->lines->number;
        frame->numbered = number_parse(label, &value);
        frame->labels_count_rows = number_parse_count(label, &frame->last_number);
        frame->whole_x_before_reals = fields->count > 4 && !span_find(fields->field[1], '.');
        for (size_t i = 2; i <= 4 && frame->whole_x_before_reals; i++)
            frame->whole_x_before_reals =
                span_find(fields->field[i], '.') && number_parse(fields->field[i], &value);
    } else if (frame->labels_count_rows) {
        frame->labels_count_rows =
            number_parse_count(label, &number) && number == ++frame->last_number;
    }
    if (frame->fifth_is_fraction) {
        double value = 0;
        frame->fifth_is_fraction = fields->count > FIFTH &&
                                   number_parse(fields->field[FIFTH], &value) && value > 0 &&
                                   value <= 1;
        frame->fifth_is_partial |= value != 1;
    }
    if (fields->count != frame->habits.columns && !frame->ragged_line)
        frame->ragged_line = frame->lines->number;
}

static debye_status refuse_row(const xyz_frame *frame, const row *fields, debye_error *error) {
    const line_reader *lines = frame->lines;
    size_t count = 0;
    if (is_count(fields, &count) && frame->count_line && !lines->unterminated)
        return BAD_LINE(lines, error,
                        "another frame starts after %zu of the %zu atoms that line %zu declares; "
                        "correct the count",
                        frame->found, frame->count, frame->count_line);
    if (frame->columns.declared)
        return BAD_LINE(lines, error, "the row has %zu columns, and %zu are named above",
                        fields->count, frame->columns.count);
    return BAD_LINE(lines, error, "expected a label and x y z, and found '%.*s'%s",
                    SHOWN(span_trim(lines->last)),
                    lines->unterminated ? "; the file seems cut short" : "");
}

static debye_status read_shared_site(const xyz_frame *frame, const row *fields, atom_detail *detail,
                                     debye_error *error) {
    size_t site = 0, alternative = 0;
    if (!frame->columns.has_alternative ||
        !number_parse_count(fields->field[frame->columns.site], &site) ||
        !number_parse_count(fields->field[frame->columns.alternative], &alternative) ||
        site > INT64_MAX || alternative > UINT8_MAX || !site != !alternative)
        return BAD_LINE(frame->lines, error,
                        "the columns shared_site and alternative must be 0 and 0, or the site's "
                        "number and one from 1 to %d",
                        UINT8_MAX);
    *detail = detail_of_shared_site(site, (unsigned char)alternative);
    return DEBYE_OK;
}

static void take_label(const row_columns *columns, span label, atom_evidence *evidence) {
    evidence->label = label;
    evidence->is_exact = columns->has_name || columns->labels_are_ours;
    evidence->may_be_united = columns->labels_are_ours;
}

static debye_status read_identity(const xyz_frame *frame, const row *fields, atom_record *atom,
                                  atom_detail *detail, debye_error *error) {
    const row_columns *columns = &frame->columns;
    take_label(columns, fields->field[columns->label], &atom->is);
    if (columns->has_mass)
        TRY(format_number(frame->lines, fields->field[columns->mass], "the mass", &atom->is.mass,
                          error));
    if (!columns->has_site && !columns->has_name && !columns->has_residue)
        return DEBYE_OK;
    *detail = (atom_detail){0};
    atom->detail = detail;
    if (columns->has_site)
        TRY(read_shared_site(frame, fields, detail, error));
    else if (columns->has_residue_number)
        detail->number = format_residue_number(fields->field[columns->residue_number]);
    if (columns->has_name)
        detail_name(detail->name, atom->is.name = fields->field[columns->name]);
    if (columns->has_residue)
        detail_name(detail->residue, atom->is.residue = fields->field[columns->residue]);
    return DEBYE_OK;
}

static debye_status read_atom(xyz_frame *frame, const row *fields, debye_error *error) {
    const line_reader *lines = frame->lines;
    const row_columns *columns = &frame->columns;
    /* Properties may hold a string with spaces; a line of names that is short may be shifted. */
    const bool exact = columns->declared && !frame->count_line;
    if (exact ? fields->count != columns->count : fields->count < columns->count)
        return refuse_row(frame, fields, error);
    if (format_skims(frame->reader))
        return DEBYE_OK;
    atom_record atom = plain_atom;
    TRY(rows_position(lines, &frame->habits, fields, columns->position, atom.position, error));
    if (columns->has_occupancy) {
        TRY(format_number(lines, fields->field[columns->occupancy], "the occupancy",
                          &atom.occupancy, error));
        if ((atom.occupancy < 0 || atom.occupancy > 1) && !columns->is_from_pdb)
            return BAD_LINE(lines, error, "the occupancy is %g; it must be from 0 to 1",
                            atom.occupancy);
    }
    atom_detail detail;
    TRY(read_identity(frame, fields, &atom, &detail, error));
    if (columns->has_biso && !span_is(fields->field[columns->biso], "nan")) {
        TRY(format_number(lines, fields->field[columns->biso], "B or U", &atom.biso, error));
        atom.biso *= columns->to_biso;
    }
    watch_row(frame, fields);
    if (columns->has_selected &&
        !format_selects(frame->reader->options, fields->field[columns->selected]))
        return DEBYE_OK;
    const ase_sites *sites = frame->reader->state;
    if (sites->is_partial && !columns->has_occupancy && columns->has_listed_site)
        return ase_sites_add(frame->reader, sites, fields->field[columns->listed_site],
                             frame->atoms, &atom, error);
    return format_add(frame->reader, frame->atoms, &atom, error);
}

static debye_status check_count(const xyz_frame *frame, debye_error *error) {
    const size_t found = frame->found;
    if (found >= frame->count)
        return DEBYE_OK;
    if (found + 1 == frame->count && frame->comment_is_like_atom)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: the line after the count is the comment, but this one looks like an "
                    "atom, and one atom is missing; put an empty line before it",
                    frame->lines->name, frame->count_line + 1);
    return BAD_LINE(frame->lines, error,
                    "the file ends after %zu of the %.15g atoms that line %zu declares; it is cut "
                    "short, or the count is wrong",
                    found, (double)frame->count, frame->count_line);
}

/* Extra columns belong after z. One before x (a row number, a type, a nuclear charge) would shift
   the coordinates and still read as numbers. */
static debye_status check_columns(const xyz_frame *frame, debye_error *error) {
    const structure *atoms = frame->atoms;
    if (frame->columns.declared || frame->habits.columns <= 4 || atoms->count < 2)
        return DEBYE_OK;
    bool x_is_whole = frame->whole_x_before_reals, x_is_z = true;
    for (size_t i = 0; i < atoms->count && (x_is_whole || x_is_z); i++) {
        const double x = atoms->xyz[3 * i];
        x_is_whole &= x == floor(x);
        x_is_z &= x > 0 && x == atoms->species[atoms->species_of[i]].kind.z;
    }
    if (!x_is_whole && !x_is_z)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s:%zu: the second column looks like a number or a type, not x; remove it, or "
                "name the columns in the comment line, as in Properties=species:S:1:id:I:1:pos:R:3",
                frame->lines->name, frame->first_line);
}

/* Labels that are just 1 to n are types. As atomic numbers they would be H, He, Li and so on. */
static void judge_numbers(const xyz_frame *frame) {
    structure *atoms = frame->atoms;
    if (!frame->numbered || atoms->numbers_are_types || frame->columns.labels_are_atomic_numbers ||
        frame->reader->options->identity.type_count ||
        atoms->count < 2 + (atoms->species_count == 1))
        return;
    for (int i = 0; i < atoms->species_count; i++)
        if (atoms->species[i].kind.z < 1 || atoms->species[i].kind.z > atoms->species_count)
            return;
    for (int i = 0; i < atoms->species_count; i++) {
        atom_species type = {0};
        (void)snprintf(type.name, sizeof type.name, "%d", atoms->species[i].kind.z);
        species_rename(&atoms->species[i], &type);
    }
    structure_join_species(atoms);
    atoms->numbers_are_types = true;
}

static void settle_columns(xyz_frame *frame) {
    structure_reader *reader = frame->reader;
    const row_columns *columns = &frame->columns;
    const bool judges_occupancy = reader->options->occupancy == OCCUPANCY_AUTO;
    frame->atoms->has_pdb_columns = columns->is_from_pdb;
    frame->atoms->numbers_are_types =
        columns->labels_are_types || frame->written_by_lammps ||
        (reader->options->identity.rule_count && !columns->labels_are_atomic_numbers);
    frame->fifth_is_fraction = !columns->declared && judges_occupancy;
    if (((const ase_sites *)reader->state)->is_partial && !columns->has_occupancy &&
        !columns->has_listed_site && reader->options->occupancy != OCCUPANCY_FULL)
        FORMAT_REFUSE_RUN(reader,
                          "%s:%zu: the comment gives occupancies, and no column spacegroup_kinds "
                          "says which atoms they belong to; use the CIF itself, add a column "
                          "occupancy:R:1, or set structure.occupancy = \"full\"",
                          frame->lines->name, frame->count_line + 1);
}

static void tell_assumptions(const xyz_frame *frame) {
    const reader_options *options = frame->reader->options;
    const line_reader *lines = frame->lines;
    if (frame->fifth_is_fraction && frame->fifth_is_partial)
        FORMAT_REFUSE_RUN(
            frame->reader,
            "%s:%zu: the fifth column lies between 0 and 1, so it may hold occupancies; "
            "set structure.occupancy to \"file\" if it does, or to \"full\" if not",
            lines->name, frame->first_line);
    if (frame->numbered && !options->identity.type_count && !frame->atoms->numbers_are_types &&
        !frame->columns.declared) {
        format_assume(frame->reader, "numbers taken as Z (structure.types names them)");
        if (frame->labels_count_rows && frame->atoms->count > 3)
            FORMAT_REFUSE_RUN(
                frame->reader,
                "%s:%zu: the first column looks like a row number; write elements in its place",
                lines->name, frame->first_line);
        else if (!frame->count_line && !options->format)
            tell(lines->caller, DEBYE_WARNING,
                 "%s:%zu: the label is read as an atomic number; set structure.format to "
                 "\"points\" if the rows start x y z, or else to \"xyz\"",
                 lines->name, frame->first_line);
    }
    if (frame->ragged_line)
        tell(lines->caller, DEBYE_WARNING,
             "%s:%zu: the row does not have the %zu columns of the first; check that no "
             "coordinate is missing",
             lines->name, frame->ragged_line, frame->habits.columns);
    if (!frame->count_line)
        rows_warn_of_gap(lines, &frame->habits);
}

/* Whether read_atom would now take from a row just its label and its position. */
static bool rows_are_plain(const xyz_frame *frame) {
    const row_columns *columns = &frame->columns;
    return !(columns->has_occupancy || columns->has_biso || columns->has_selected ||
             columns->has_site || columns->has_mass || columns->has_name || columns->has_residue ||
             columns->has_listed_site || frame->labels_count_rows || frame->fifth_is_fraction);
}

/* Takes at once the coming rows that are plain and like the first. */
static debye_status take_alike(xyz_frame *frame, debye_error *error) {
    structure_reader *reader = frame->reader;
    const size_t left = frame->count - frame->found - 1;
    if (rows_need_look(reader->ahead, frame->lines, left))
        TRY(rows_look_ahead(reader->ahead, frame->lines, left, error));
    if (reader->depth != READ_SKIM && !rows_are_plain(frame))
        return DEBYE_OK;
    const size_t count = rows_count_alike(reader->ahead, frame->lines, left);
    atom_evidence evidence = NO_EVIDENCE;
    take_label(&frame->columns, (span){0}, &evidence);
    frame->found += count;
    return count ? format_add_alike(reader, frame->atoms, evidence, count, &frame->habits, error)
                 : DEBYE_OK;
}

static debye_status read_rows(xyz_frame *frame, debye_error *error) {
    structure_reader *reader = frame->reader;
    row fields;
    for (; !frame->count_line || frame->found < frame->count; frame->found++) {
        TRY(rows_next(frame->lines, &frame->habits, &fields, error));
        if (fields.count == 0)
            break;
        if (frame->found == 0 && !frame->columns.declared && fields.count > FIFTH &&
            reader->options->occupancy == OCCUPANCY_FILE) {
            row_note_column(&frame->columns, span_of("occupancy"), FIFTH);
            frame->columns.count = FIFTH + 1;
        }
        TRY(read_atom(frame, &fields, error));
        if (frame->found == 0) {
            const size_t x = frame->columns.position;
            rows_expect(reader->ahead, frame->lines,
                        (row_layout){.separator = frame->habits.separator,
                                     .columns = fields.count,
                                     .position = {x, x + 1, x + 2},
                                     .label = frame->columns.label,
                                     .only_counts = reader->depth == READ_SKIM});
            frame->habits.ahead = reader->ahead;
        }
        if (frame->count_line && reader->ahead->threads > 1)
            TRY(take_alike(frame, error));
    }
    return DEBYE_OK;
}

static debye_status read_frame(structure_reader *reader, structure *atoms, debye_error *error) {
    xyz_frame frame = {
        .reader = reader, .lines = &reader->lines, .atoms = atoms, .columns = XYZ_PLAIN_COLUMNS};
    const bool first = reader->frames == 0;
    bool found = false;
    preamble seen = {0};
    ((ase_sites *)reader->state)->is_partial = false;
    if (first)
        TRY(preamble_skip(frame.lines, &seen, error));
    if (seen.columns.has_label)
        frame.columns = seen.columns;
    TRY(read_heading(&frame, first, &found, error));
    reader->ended = !found;
    if (!found)
        return DEBYE_OK;
    settle_columns(&frame);
    if (frame.columns.has_selected)
        reader->used |= USED_COLUMN;
    else if (reader->used & USED_COLUMN)
        return BAD_LINE(frame.lines, error, "this frame has no column '%s' to select by",
                        reader->options->column);
    TRY(read_rows(&frame, error));
    TRY(check_count(&frame, error));
    TRY(check_columns(&frame, error));
    if (reader->depth == READ_KEEP) {
        judge_numbers(&frame);
        tell_assumptions(&frame);
    }
    return DEBYE_OK;
}

const structure_format xyz_format = {.name = "xyz",
                                     .recognise = recognise,
                                     .read_frame = read_frame,
                                     .state_size = sizeof(ase_sites)};
