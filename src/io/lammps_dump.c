/* The text dump of LAMMPS: frames of ITEM: sections, the last of which names its columns. */
#include "io/format.h"
#include "io/rows_ahead.h"
#include "io/topology.h"
#include "io/units.h"
#include "structure/masses.h"

enum { ABSENT = MOST_FIELDS };

typedef struct {
    size_t count, label, name, mass, selected, position[3], image[3];
    bool scaled, has_images;
    size_t last_used;
    size_t unused_type;   /* the column of types, where the labels come from another */
    bool has_other_types; /* than 1, there */
} dump_columns;

typedef struct {
    size_t count;
    bool has_count, has_box;
    unit_cell cell;
    double origin[3];
} dump_heading;

typedef struct {
    bool states_units;
    double daltons;            /* in the unit of mass that it states; 0 for reduced units */
    const atom_species *types; /* of a topology, or NULL */
} dump_state;

static bool recognise(span head, span name) {
    (void)name;
    return span_starts_with(span_trim(head), "ITEM:") || span_contains(head, "\nITEM: NUMBER OF");
}

/* With tilts, the bounds are those of the smallest upright box that holds the cell. */
static debye_status read_box(line_reader *lines, span kind, dump_heading *heading,
                             debye_error *error) {
    const bool general = span_contains(kind, "abc"), tilted = span_contains(kind, "xy");
    unit_cell *cell = &heading->cell;
    *cell = (unit_cell){.repeats = {true, true, true}};
    for (int axis = 0; axis < 3 && !span_is_empty(kind);) {
        const span word = span_word(&kind);
        if (span_length(word) == 2 && strchr("pfsm", lower_case(*word.at)))
            cell->repeats[axis++] = span_is(word, "pp");
    }
    double given[3][4] = {{0}};
    for (int axis = 0; axis < 3; axis++)
        TRY(format_numbers(lines, "the box", general ? 4 : tilted ? 3 : 2, given[axis], error));
    heading->has_box = true;
    if (general) {
        for (int axis = 0; axis < 3; axis++) {
            memcpy(cell->edge[axis], given[axis], sizeof cell->edge[axis]);
            heading->origin[axis] = given[axis][3];
        }
        return DEBYE_OK;
    }
    const double xy = given[0][2], xz = given[1][2], yz = given[2][2];
    const double below[3] = {fmin(0, xy) + fmin(0, xz), fmin(0, yz), 0};
    const double above[3] = {fmax(0, xy) + fmax(0, xz), fmax(0, yz), 0};
    for (int axis = 0; axis < 3; axis++) {
        heading->origin[axis] = given[axis][0] - below[axis];
        cell->edge[axis][axis] = given[axis][1] - above[axis] - heading->origin[axis];
    }
    cell->edge[1][0] = xy;
    cell->edge[2][0] = xz;
    cell->edge[2][1] = yz;
    return DEBYE_OK;
}

static debye_status read_units(structure_reader *reader, debye_error *error) {
    span units;
    TRY(format_line(&reader->lines, "the units", &units, error));
    dump_state *state = reader->state;
    state->states_units = true;
    return units_read_lammps(reader, span_trim(units), &state->daltons, error);
}

/* Reads up to ITEM: ATOMS, and gives the names that follow it. */
static debye_status read_heading(structure_reader *reader, dump_heading *heading, span *names,
                                 debye_error *error) {
    line_reader *lines = &reader->lines;
    span line;
    TRY(format_full_line(lines, &line, error));
    reader->ended = !line.at;
    if (reader->ended)
        return DEBYE_OK;
    if (reader->frames > 0 && lower_case(*span_trim(line).at) != 'i') {
        reader->overran = true;
        return BAD_LINE(lines, error,
                        "expected ITEM: and another frame; there are more rows than NUMBER OF "
                        "ATOMS says");
    }
    for (;;) {
        const bool item = span_is(span_word(&line), "ITEM:");
        const span key = item ? span_word(&line) : span_of("");
        if (span_is(key, "ATOMS"))
            break;
        if (span_is(key, "BOX")) {
            TRY(read_box(lines, line, heading, error));
        } else if (span_is(key, "UNITS")) {
            TRY(read_units(reader, error));
        } else if (span_is(key, "NUMBER")) {
            if (heading->has_count)
                return BAD_LINE(lines, error,
                                "the frame before this one has no readable ITEM: ATOMS");
            TRY(format_line(lines, "the number of atoms", &line, error));
            heading->has_count = number_parse_count(span_trim(line), &heading->count);
        }
        TRY(format_line(lines, "ITEM: ATOMS", &line, error));
    }
    *names = line;
    if (!heading->has_count || !heading->has_box)
        return BAD_LINE(lines, error, "the frame has no readable ITEM: %s before its atoms",
                        heading->has_count ? "BOX BOUNDS" : "NUMBER OF ATOMS");
    return DEBYE_OK;
}

static size_t find_column(const row *names, const char *name) {
    for (size_t i = 0; i < names->count && i < MOST_FIELDS; i++)
        if (span_is(names->field[i], name))
            return i;
    return ABSENT;
}

static bool find_triple(const row *names, const char *const triple[3], size_t found[3]) {
    for (int axis = 0; axis < 3; axis++)
        found[axis] = find_column(names, triple[axis]);
    return found[0] != ABSENT && found[1] != ABSENT && found[2] != ABSENT;
}

static bool find_positions(structure_reader *reader, const row *names, dump_columns *columns) {
    static const char *const kinds[][3] = {
        {"x", "y", "z"}, {"xs", "ys", "zs"}, {"xu", "yu", "zu"}, {"xsu", "ysu", "zsu"}};
    static const char *const images[] = {"ix", "iy", "iz"};
    const bool unwrapping = reader->options->apply_images;
    for (size_t tried = 0; tried < 4; tried++) {
        const size_t kind = unwrapping ? tried ^ 2 : tried;
        if (!find_triple(names, kinds[kind], columns->position))
            continue;
        columns->scaled = kind % 2;
        columns->has_images = unwrapping && kind < 2 && find_triple(names, images, columns->image);
        if (columns->has_images || kind >= 2)
            reader->used |= USED_IMAGES;
        return true;
    }
    return false;
}

static debye_status find_columns(structure_reader *reader, span line, dump_columns *columns,
                                 debye_error *error) {
    const line_reader *lines = &reader->lines;
    const reader_options *options = reader->options;
    row names;
    row_split_words(line, &names);
    *columns = (dump_columns){.count = names.count, .selected = ABSENT};
    if (!find_positions(reader, &names, columns))
        return BAD_LINE(lines, error, "the columns '%.*s' have no x y z, xs ys zs or xu yu zu",
                        SHOWN(span_trim(line)));
    /* A label that the file gives to a type is a name, which need be no element. */
    const size_t type = find_column(&names, "type"), element = find_column(&names, "element");
    const bool by_type = options->identity.type_count || options->topology;
    columns->name = find_column(&names, "typelabel");
    columns->label = element == ABSENT || (by_type && type != ABSENT) ? type : element;
    if (columns->label == ABSENT ||
        (columns->label == type && options->identity.takes_labels_as_written && !by_type))
        columns->label = columns->name == ABSENT ? type : columns->name;
    /* Spheres of any size have any mass. */
    const bool has_sizes =
        find_column(&names, "radius") != ABSENT || find_column(&names, "diameter") != ABSENT;
    columns->mass = has_sizes || options->identity.takes_labels_as_written
                        ? ABSENT
                        : find_column(&names, "mass");
    columns->unused_type = type == columns->label ? ABSENT : type;
    if (columns->label == ABSENT)
        format_assume(reader, "no type or element column, so all are of type 1");
    if (options->column) {
        columns->selected = find_column(&names, options->column);
        if (columns->selected == ABSENT)
            return BAD_LINE(lines, error,
                            "structure.select.column is '%s', and the columns are '%.*s'",
                            options->column, SHOWN(span_trim(line)));
        reader->used |= USED_COLUMN;
    }
    const size_t used[] = {columns->label,       columns->name,        columns->mass,
                           columns->selected,    columns->position[0], columns->position[1],
                           columns->position[2], columns->image[2]};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        if (used[i] != ABSENT && used[i] > columns->last_used)
            columns->last_used = used[i];
    return DEBYE_OK;
}

/* With no units stated, a whole or a small mass is likely to be reduced, and says nothing. */
static double daltons_of(const dump_state *state, span field) {
    double mass = NAN;
    if (!number_parse(field, &mass))
        return NAN;
    if (state->states_units)
        return mass * state->daltons;
    return mass > LIGHTEST_ATOM && mass != floor(mass) ? mass : NAN;
}

static debye_status add_atom(structure_reader *reader, const dump_columns *columns,
                             const row *fields, atom_record *atom, structure *frame,
                             debye_error *error) {
    const dump_state *state = reader->state;
    const line_reader *lines = &reader->lines;
    atom->is.label = columns->label == ABSENT ? span_of("1") : fields->field[columns->label];
    size_t type = 0;
    if (state->types && reader->depth == READ_KEEP) {
        if (!number_parse_count(atom->is.label, &type) || type > MOST_SPECIES ||
            !*state->types[type].name)
            return BAD_LINE(lines, error, "no atom of the topology is of type '%.*s'",
                            SHOWN(atom->is.label));
        return lines_locate(lines,
                            structure_add_as(frame, &state->types[type], &(uint16_t){0},
                                             atom->position, lines->number, error),
                            error);
    }
    if (columns->name != ABSENT)
        atom->is.name = fields->field[columns->name];
    if (columns->mass != ABSENT)
        atom->is.mass = daltons_of(state, fields->field[columns->mass]);
    atom->is.is_bead = reader->unit == 0;
    return format_add(reader, frame, atom, error);
}

static debye_status read_atom(structure_reader *reader, const dump_heading *heading,
                              dump_columns *columns, structure *frame, debye_error *error) {
    const line_reader *lines = &reader->lines;
    row fields;
    const double *known = rows_recall(reader->ahead, lines, &fields);
    if (!known)
        row_split_words(lines->last, &fields);
    if (fields.count != columns->count)
        return BAD_LINE(lines, error, "the row has %zu columns, and ITEM: ATOMS names %zu%s",
                        fields.count, columns->count,
                        lines->unterminated ? "; the file is cut short" : "");
    const span xyz[] = {fields.field[columns->position[0]], fields.field[columns->position[1]],
                        fields.field[columns->position[2]]};
    if (lines->unterminated)
        TRY(format_check_last(reader, fields.field[columns->last_used],
                              columns->last_used == columns->position[2] ? xyz : NULL, error));
    if (columns->selected != ABSENT &&
        !format_selects(reader->options, fields.field[columns->selected]))
        return DEBYE_OK;
    atom_record atom = plain_atom;
    double edges[3];
    double *given = columns->scaled ? edges : atom.position;
    if (known)
        memcpy(given, known, sizeof edges);
    else
        TRY(format_position(lines, xyz, given, error));
    if (columns->scaled) {
        memcpy(atom.position, heading->origin, sizeof atom.position);
        cell_add(&heading->cell, edges, atom.position);
    }
    if (columns->has_images) {
        for (int axis = 0; axis < 3; axis++)
            TRY(format_number(lines, fields.field[columns->image[axis]], "the image flag",
                              &edges[axis], error));
        cell_add(&heading->cell, edges, atom.position);
    }
    if (columns->unused_type != ABSENT && !columns->has_other_types)
        columns->has_other_types = !span_is(fields.field[columns->unused_type], "1");
    return add_atom(reader, columns, &fields, &atom, frame, error);
}

static debye_status read_rows(structure_reader *reader, const dump_heading *heading,
                              dump_columns *columns, structure *frame, debye_error *error) {
    line_reader *lines = &reader->lines;
    rows_ahead *ahead = reader->ahead;
    row_layout layout = {' ', columns->count, .only_counts = reader->depth == READ_SKIM};
    memcpy(layout.position, columns->position, sizeof layout.position);
    rows_expect(ahead, lines, layout);
    for (size_t found = 0; found < heading->count; found++) {
        span line;
        TRY(format_full_line(lines, &line, error));
        if (!line.at || span_starts_with(line, "ITEM:"))
            return format_too_few(lines, found, heading->count, error);
        if (format_skims(reader))
            continue;
        TRY(read_atom(reader, heading, columns, frame, error));
        if (rows_need_look(ahead, lines, heading->count - found - 1))
            TRY(rows_look_ahead(ahead, lines, heading->count - found - 1, error));
    }
    return DEBYE_OK;
}

static debye_status read_frame(structure_reader *reader, structure *frame, debye_error *error) {
    line_reader *lines = &reader->lines;
    dump_heading heading = {0};
    dump_columns columns;
    span line = {0};
    TRY(read_heading(reader, &heading, &line, error));
    if (reader->ended)
        return DEBYE_OK;
    TRY(format_set_cell(lines, frame, &heading.cell, error));
    TRY(find_columns(reader, line, &columns, error));
    dump_state *state = reader->state;
    if (reader->options->topology && !state->types)
        TRY(topology_read_types(reader, &state->types, error));
    frame->numbers_are_types = true;
    TRY(read_rows(reader, &heading, &columns, frame, error));
    if (columns.has_other_types && frame->species_count == 1 &&
        strcmp(frame->species[0].name, "C") == 0 &&
        !reader->options->identity.takes_labels_as_written && !reader->options->identity.rule_count)
        FORMAT_REFUSE_RUN(reader,
                          "%s: there are several types and every element is C, which LAMMPS writes "
                          "when no elements were given to it; name the types in order, as in "
                          "structure.types = [\"C\", \"C\"] if they are carbon",
                          lines->name);
    return DEBYE_OK;
}

const structure_format lammps_dump_format = {.name = "lammps-dump",
                                             .endings = ".dump .lammpstrj",
                                             .recognise = recognise,
                                             .read_frame = read_frame,
                                             .state_size = sizeof(dump_state)};
