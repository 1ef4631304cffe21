/* Settles which structure files there are. */
#include "config/steps.h"
#include "io/lines.h"
#include "io/path.h"

static debye_status read_paths(line_reader *lines, const char *list, configuration *config,
                               debye_error *error) {
    const char **paths = NULL;
    for (size_t capacity = 0;;) {
        span line;
        TRY(lines_next(lines, &line, error));
        if (!line.at)
            break;
        line = span_trim(line);
        if (span_is_empty(line) || *line.at == '#')
            continue;
        const char *path = text_copy(&config->memory, span_unquote(line));
        path = path ? path_beside(&config->memory, list, path) : NULL;
        if (!path || !POOL_GROW(&config->memory, paths, config->file_count, capacity))
            return OUT_OF_MEMORY(error);
        paths[config->file_count++] = path;
        config->files = paths;
    }
    if (!paths)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: structure.list names no file; give one path a line", lines->name);
    return DEBYE_OK;
}

static debye_status check_selection(const setting_value *of, debye_error *error) {
    static const setting_id pairs[][2] = {{SELECT_COLUMN, SELECT_VALUES},
                                          {SELECT_CENTRE, SELECT_RADIUS}};
    for (size_t i = 0; i < 4; i++) {
        const setting_id one = pairs[i / 2][i % 2], other = pairs[i / 2][1 - i % 2];
        if (setting_was_given(&of[one]) && !setting_was_given(&of[other]))
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s needs %s too", of[one].where,
                        setting_name(one), setting_name(other));
    }
    if (setting_was_given(&of[SELECT_CENTRE]) && of[SELECT_CENTRE].count != 3)
        return FAIL(error, DEBYE_BAD_INPUT, "%sstructure.select.centre must be [x, y, z]",
                    of[SELECT_CENTRE].where);
    return DEBYE_OK;
}

debye_status config_files(const config_input *input, configuration *config, debye_error *error) {
    setting_value *of = config->settings.of;
    setting_value *file = &of[STRUCTURE_FILE], *list = &of[STRUCTURE_LIST];
    TRY(check_selection(of, error));
    /* Atoms from memory stand over a run file's, and over a file that was named before them. */
    if (input->atoms->count > 0 && file->source < SOURCE_CALLER && list->source < SOURCE_CALLER) {
        config->atoms = input->atoms;
        if (setting_was_given(file) || setting_was_given(list))
            tell(input->caller, DEBYE_NOTE, "%s is ignored, because the atoms are given in memory",
                 setting_name(setting_was_given(file) ? STRUCTURE_FILE : STRUCTURE_LIST));
        file->source = list->source = of[STRUCTURE_FORMAT].source = SOURCE_NONE;
        return DEBYE_OK;
    }
    if (!setting_was_given(file) && !setting_was_given(list))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no structure: name a file, or set structure.file in the run file");
    if (file->source == list->source)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sstructure.file and structure.list cannot both be set; keep one",
                    list->where);
    if (file->source > list->source && file->in_memory) {
        config->atoms = file->in_memory;
        list->source = of[STRUCTURE_FORMAT].source = SOURCE_NONE;
        return DEBYE_OK;
    }
    if (file->source > list->source) {
        list->source = SOURCE_NONE;
        config->files = file->texts;
        config->file_count = file->count;
        return DEBYE_OK;
    }
    file->source = SOURCE_NONE;
    line_reader lines;
    debye_status status = lines_open(&lines, list->text, input->caller, error);
    if (status == DEBYE_OK)
        status = read_paths(&lines, list->text, config, error);
    lines_close(&lines);
    return status;
}
