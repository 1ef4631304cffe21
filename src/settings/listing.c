/* Writes the settings out, for the header of a table. */
#include <math.h>

#include "settings/settings.h"

enum { MOST_VALUES_LISTED = 100 };

static void add_list(const setting_value *value, text_buffer *out) {
    text_add(out, "[");
    for (size_t i = 0; i < value->count; i++) {
        text_add(out, "%s", i ? ", " : "");
        if (!value->texts)
            text_add_number(out, value->numbers[i]);
        else
            text_add_quoted(out, value->texts[i]);
    }
    text_add(out, "]");
}

static void add_value(setting_kind kind, const setting_value *value, text_buffer *out) {
    if (kind == KIND_REAL || kind == KIND_WHOLE || (kind == KIND_REAL_OR_WORD && !value->text))
        text_add(out, "%.15g", value->number);
    else if (kind == KIND_FLAG)
        text_add(out, "%s", value->text);
    else if (kind == KIND_SIZE)
        text_add(out, "\"%.0fM\"", floor(ldexp(value->number, -20)));
    else if (kind == KIND_DEVICE && value->names_gpu)
        text_add(out, "\"gpu:%.0f\"", value->number);
    else if (kind == KIND_REALS && value->count > MOST_VALUES_LISTED)
        text_add(out, "the %zu values of the first column", value->count);
    else if (kind == KIND_REALS || value->count > 1 || !value->text)
        add_list(value, out);
    else
        text_add_quoted(out, value->text);
}

/* Each field has a line, under the name that --set takes for it. */
static void add_entries(setting_id list, const setting_value *value, text_buffer *out) {
    const bool named = setting_list_is_named(list);
    for (size_t i = 0; i < value->count; i++) {
        const setting_value *of = value->entries[i].of;
        for (setting_id id = list + 1 + named; setting_in_list(id, list); id++) {
            if (of[id].source == SOURCE_NONE)
                continue;
            text_add(out, "# %s.", setting_name(list));
            if (named)
                text_add(out, "%s", of[list + 1].text);
            else
                text_add(out, "%zu", i + 1);
            text_add(out, ".%s = ", setting_short_name(id));
            add_value(setting_rules[id].kind, &of[id], out);
            text_add(out, "\n");
        }
    }
}

void settings_list(const setting_values *settings, text_buffer *out) {
    for (int id = 0; id < SETTING_COUNT; id++) {
        if (settings->of[id].source == SOURCE_NONE)
            continue;
        if (setting_rules[id].kind == KIND_ENTRIES) {
            add_entries((setting_id)id, &settings->of[id], out);
            continue;
        }
        text_add(out, "# %s = ", setting_name(id));
        add_value(setting_rules[id].kind, &settings->of[id], out);
        text_add(out, "\n");
    }
}
