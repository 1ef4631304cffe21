/* The table of structure formats, and the choice among them. */
#include "io/reader.h"

#include "base/number.h"
#include "io/format.h"
#include "io/preamble.h"
#include "io/rows_ahead.h"

/* Formats with the most distinctive signatures come first. */
static const structure_format *const formats[] = {
    &xtc_format, &trr_format,         &dcd_format,  &netcdf_format, &tng_format,
    &tpr_format, &lammps_dump_format, &psf_format,  &cif_format,    &lammps_data_format,
    &pdb_format, &gro_format,         &vasp_format, &xyz_format,    &points_format};

enum { FORMAT_COUNT = sizeof formats / sizeof(const structure_format *) };

const char *reader_format_name(size_t index) {
    return index < FORMAT_COUNT ? formats[index]->name : NULL;
}

span reader_plain_name(const structure_reader *reader) {
    span name = span_of(reader->path);
    if (span_ends_with(name, ".gz"))
        name.end -= strlen(".gz");
    return name;
}

/* The wwPDB names an assembly 1abc.pdb1 or 1abc-assembly1.cif. */
bool reader_merges_models(structure_reader *reader) {
    reader->used |= USED_MODELS;
    if (reader->options->models != MODELS_BY_NAME)
        return reader->options->models == MODELS_MERGED;
    span name = reader_plain_name(reader);
    const bool is_cif = span_ends_with(name, ".cif");
    name.end -= is_cif ? strlen(".cif") : 0;
    const char *end = name.end;
    while (name.end > name.at && is_digit(name.end[-1]))
        name.end--;
    return name.end < end && span_ends_with(name, is_cif ? "-assembly" : ".pdb");
}

static bool is_named_as(const structure_format *format, span name) {
    for (span rest = span_of(format->endings); !span_is_empty(rest);) {
        const span ending = span_word(&rest);
        if (span_length(ending) <= span_length(name) &&
            span_same((span){name.end - span_length(ending), name.end}, ending))
            return true;
    }
    return false;
}

/* The content decides. The name is used only to give a damaged file the right message. It is tried
   before XYZ and points, which accept nearly anything. */
static const structure_format *choose_format(const structure_reader *reader, bool binary) {
    const span name = reader_plain_name(reader);
    const char *wanted = reader->options->format;
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        for (size_t j = 0; !wanted && formats[i] == &xyz_format && j < i; j++)
            if (formats[j]->binary == binary && is_named_as(formats[j], name))
                return formats[j];
        if (formats[i]->binary == binary &&
            (wanted ? strcmp(wanted, formats[i]->name) == 0
                    : formats[i]->recognise(lines_head(&reader->lines), name)))
            return formats[i];
    }
    return NULL;
}

static debye_status refuse_unrecognised(const line_reader *lines, debye_error *error) {
    row fields;
    preamble seen = {0};
    const size_t line = preamble_peek(lines_head(lines), &seen, &fields);
    const char *advice = "debye-formats(5) lists the formats, and structure.format names one";
    if (fields.count == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: the file %s; %s", lines->name,
                    span_is_empty(lines_head(lines)) ? "is empty" : "starts with no row of numbers",
                    advice);
    if (fields.count > 3 && number_was_meant(fields.field[0]))
        advice = "set structure.format to \"points\" if the rows start x y z, or to \"xyz\" if "
                 "they start Z x y z";
    const size_t kept = fields.count < MOST_FIELDS ? fields.count : MOST_FIELDS;
    const span shown = {fields.field[0].at, fields.field[kept - 1].end};
    return FAIL(error, DEBYE_BAD_INPUT, "%s:%zu: the format is not recognised from '%.*s'; %s",
                lines->name, line, SHOWN(shown), advice);
}

static debye_status start(structure_reader *reader, debye_error *error) {
    if (reader->options->in_memory) {
        reader->format = &memory_format;
        reader->lines = (line_reader){.name = reader->path, .is_file = true};
        return DEBYE_OK;
    }
    TRY(lines_open_raw(&reader->lines, reader->path, &reader->voice, error));
    reader->format = choose_format(reader, true);
    if (!reader->format) {
        TRY(lines_start_text(&reader->lines, error));
        reader->format = choose_format(reader, false);
    }
    if (!reader->format)
        return refuse_unrecognised(&reader->lines, error);
    reader->state = pool_take(&reader->memory, 1, reader->format->state_size);
    reader->ahead = POOL_ARRAY(&reader->memory, rows_ahead, 1);
    if (!reader->state || !reader->ahead)
        return OUT_OF_MEMORY(error);
    reader->ahead->threads = reader->options->threads;
    return DEBYE_OK;
}

static void stop(structure_reader *reader) {
    if (reader->state && reader->format->close)
        reader->format->close(reader);
    lines_close(&reader->lines);
    if (reader->ahead)
        rows_ahead_release(reader->ahead);
    pool_release(&reader->memory);
    text_release(&reader->assemblies);
    reader->whole = (assembly){0};
    reader->state = NULL;
    reader->ahead = NULL;
    reader->frames = 0;
    reader->ended = reader->overran = false;
}

debye_status reader_open(structure_reader *reader, const char *path, const reader_options *options,
                         const listener *caller, debye_error *error) {
    *reader = (structure_reader){.options = options,
                                 .path = path,
                                 .caller = caller,
                                 .voice = *caller,
                                 .unit = 1,
                                 .identity.options = &options->identity};
    return start(reader, error);
}

debye_status reader_next(structure_reader *reader, read_depth depth, structure *frame,
                         debye_error *error) {
    structure_clear(frame);
    reader->depth = depth;
    reader->voice.note = depth == READ_KEEP && !reader->has_spoken ? reader->caller->note : NULL;
    TRY(reader->format->read_frame(reader, frame, error));
    TRY(identify_finish(&reader->identity, frame, reader_scale(reader), error));
    reader->used |= reader->identity.used & BY_TYPES ? USED_TYPES : 0;
    if (reader->identity.used & BY_MASSES)
        format_assume(reader, "elements from masses");
    if (reader->identity.used & BY_NAMES)
        format_assume(reader, "elements from atom names");
    reader->frames += !reader->ended;
    if (reader->ended && reader->ahead)
        rows_ahead_release(reader->ahead);
    reader->has_spoken |= depth == READ_KEEP;
    if (reader->frames == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: there are no atoms in the file",
                    reader->lines.name);
    return DEBYE_OK;
}

debye_status reader_rewind(structure_reader *reader, debye_error *error) {
    stop(reader);
    return start(reader, error);
}

void reader_close(structure_reader *reader) {
    stop(reader);
    identifier_release(&reader->identity);
    text_release(&reader->assumed);
}
