/* Takes a few megabytes of text at a time. Threads count the lines of each slice of it, and then
   each knows where the results of its slice belong. */
#include "io/rows_ahead.h"

#include "base/bytes.h"
#include "base/number.h"

/* The threads are woken for each look, so more of them get more rows. */
enum {
    ROWS_A_THREAD = 1 << 15,
    BYTES_A_THREAD = 1 << 21,
    LEAST_SHARED_BYTES = 1 << 16,
    SLICES = 64
};

/* Frames are parsed while others are computed, but nothing else runs while a file is skimmed. */
enum { MOST_PARSING_THREADS = 8, MOST_SKIMMING_THREADS = 16 };

void rows_expect(rows_ahead *ahead, const line_reader *lines, row_layout layout) {
    const row_layout *old = &ahead->layout;
    const bool is_same = layout.separator == old->separator && layout.columns == old->columns &&
                         layout.label == old->label &&
                         memcmp(layout.position, old->position, sizeof layout.position) == 0;
    if (!is_same)
        ahead->count = 0;
    if (!is_same || layout.only_counts != old->only_counts)
        ahead->layout_line = lines->number;
    ahead->layout = layout;
}

/* What a thread remembers of the rows of its slice. */
enum { RECENT_LABELS = 8 };

typedef struct {
    size_t decimals, labels_met;
    span label[RECENT_LABELS];
    size_t index[RECENT_LABELS]; /* of the last line that had it */
} recent_rows;

static bool is_same_text(span first, span second) {
    bool is_same = span_length(first) == span_length(second);
    for (size_t i = 0; is_same && i < span_length(first); i++)
        is_same = first.at[i] == second.at[i];
    return is_same;
}

static uint8_t note_label(recent_rows *recent, span label, size_t index) {
    for (size_t i = 0; i < recent->labels_met && i < RECENT_LABELS; i++) {
        if (!is_same_text(recent->label[i], label))
            continue;
        const size_t back = index - recent->index[i];
        recent->index[i] = index;
        return back <= UINT8_MAX ? (uint8_t)back : 0;
    }
    const size_t slot = recent->labels_met++ % RECENT_LABELS;
    recent->label[slot] = label;
    recent->index[slot] = index;
    return 0;
}

static bool parse_row(const rows_ahead *ahead, span line, size_t index, recent_rows *recent) {
    const row_layout *layout = &ahead->layout;
    row fields;
    row_split_by(line, layout->separator, &fields);
    if (fields.count != layout->columns)
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (!number_parse(fields.field[layout->position[axis]], &ahead->positions[index][axis]))
            return false;
    uint16_t *edge = &ahead->edges[2 * layout->columns * index];
    for (size_t i = 0; i < layout->columns; i++) {
        *edge++ = (uint16_t)(fields.field[i].at - line.at);
        *edge++ = (uint16_t)(fields.field[i].end - line.at);
    }
    const span z = fields.field[layout->position[2]];
    const size_t decimals =
        row_has_decimals(z, recent->decimals) ? recent->decimals : row_decimals(z);
    const uint8_t back = note_label(recent, fields.field[layout->label], index);
    ahead->label_back[index] = decimals == recent->decimals ? back : 0;
    recent->decimals = decimals;
    return true;
}

static bool count_row(const row_layout *layout, span line, bool is_bare) {
    row fields;
    if (is_bare)
        fields.count = row_count_words(line);
    else
        row_split_by(line, layout->separator, &fields);
    return fields.count == layout->columns;
}

static void split_slice(const rows_ahead *ahead, span slice, size_t index, size_t most) {
    const bool is_bare =
        !ahead->has_fields && ahead->layout.separator == ' ' && rows_are_bare_words(slice);
    for (recent_rows recent = {0}; !span_is_empty(slice) && index < most; index++) {
        const span line = {slice.at, span_find(slice, '\n')};
        slice.at = line.end + 1;
        ahead->starts[index + 1] = (uint32_t)(slice.at - ahead->text.at);
        ahead->fits[index] = span_length(line) <= UINT16_MAX &&
                             (ahead->has_fields ? parse_row(ahead, line, index, &recent)
                                                : count_row(&ahead->layout, line, is_bare));
    }
}

/* The lines that start in one of the equal parts of a text of whole lines. */
static span slice_of(span text, size_t index) {
    const char *edge[2];
    for (size_t i = 0; i < 2; i++) {
        const size_t offset = span_length(text) * (index + i) / SLICES;
        edge[i] = offset ? span_find((span){text.at + offset - 1, text.end}, '\n') + 1 : text.at;
    }
    return (span){edge[0], edge[1]};
}

/* Returns how many lines were split. */
static size_t split_rows(const rows_ahead *ahead, size_t most, int threads) {
    size_t counts[SLICES], count = 0;
    ahead->starts[0] = 0;
#pragma omp parallel num_threads(threads) if (span_length(ahead->text) > LEAST_SHARED_BYTES)
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < SLICES; i++) {
            const span slice = slice_of(ahead->text, i);
            counts[i] = bytes_count(slice.at, span_length(slice), '\n');
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < SLICES; i++) {
            size_t index = 0;
            for (size_t before = 0; before < i; before++)
                index += counts[before];
            split_slice(ahead, slice_of(ahead->text, i), index, most);
        }
    }
    for (size_t i = 0; i < SLICES; i++)
        count += counts[i];
    return count < most ? count : most;
}

static bool make_room(rows_ahead *ahead, size_t rows) {
    const size_t columns = ahead->has_fields ? ahead->layout.columns : 0;
    if (rows <= ahead->capacity && columns <= ahead->column_capacity)
        return true;
    pool *memory = &ahead->memory;
    pool_release(memory);
    ahead->fits = POOL_UNSET(memory, bool, rows);
    ahead->label_back = POOL_UNSET(memory, uint8_t, rows);
    ahead->starts = POOL_UNSET(memory, uint32_t, rows + 1);
    ahead->edges = pool_take_unset(memory, rows * columns, 2 * sizeof *ahead->edges);
    ahead->positions = pool_take_unset(memory, columns ? rows : 0, sizeof *ahead->positions);
    const bool is_made =
        ahead->fits && ahead->label_back && ahead->starts && ahead->edges && ahead->positions;
    ahead->capacity = is_made ? rows : 0;
    ahead->column_capacity = columns;
    return is_made;
}

debye_status rows_look_ahead(rows_ahead *ahead, line_reader *lines, size_t rows_left,
                             debye_error *error) {
    ahead->count = 0;
    ahead->has_fields = !ahead->layout.only_counts;
    const int most_threads = ahead->has_fields ? MOST_PARSING_THREADS : MOST_SKIMMING_THREADS;
    const int threads = ahead->threads < most_threads ? ahead->threads : most_threads;
    const size_t shares = threads < MOST_PARSING_THREADS ? (size_t)threads : MOST_PARSING_THREADS;
    const size_t width = span_length(lines->last) + 1;
    const size_t share =
        BYTES_A_THREAD / width < ROWS_A_THREAD ? BYTES_A_THREAD / width : ROWS_A_THREAD;
    /* Unless the file is plain this keeps within the frame, since damage after it may not matter
       to the run. */
    const size_t wanted =
        lines->is_plain ? rows_in_view(ahead, lines, rows_left) : rows_left / 4 * 3;
    const size_t rows = wanted < shares * share ? wanted : shares * share;
    TRY(lines_look_ahead(lines, rows * width, threads, &ahead->text, error));
    if (!make_room(ahead, 2 * rows))
        return OUT_OF_MEMORY(error);
    ahead->first_line = lines->number + 1;
    ahead->count = split_rows(ahead, 2 * rows, threads);
    return DEBYE_OK;
}

size_t rows_count_alike(const rows_ahead *ahead, const line_reader *lines, size_t most) {
    const size_t index = rows_next_index(ahead, lines);
    if (index >= ahead->count || !(ahead->has_fields || ahead->layout.only_counts))
        return 0;
    const size_t known = ahead->count - index < most ? ahead->count - index : most;
    const bool *other = memchr(&ahead->fits[index], false, known);
    return other ? (size_t)(other - &ahead->fits[index]) : known;
}

void rows_pass_ahead(const rows_ahead *ahead, line_reader *lines, size_t count) {
    const uint32_t *end = &ahead->starts[rows_next_index(ahead, lines) + count];
    lines_pass(lines, count, (span){ahead->text.at + end[-1], ahead->text.at + *end - 1});
}

const double *rows_recall(const rows_ahead *ahead, const line_reader *lines, row *fields) {
    const size_t index = lines->number - ahead->first_line;
    if (index >= ahead->count || !ahead->has_fields || !ahead->fits[index])
        return NULL;
    fields->count = ahead->layout.columns;
    for (size_t i = 0; i < fields->count; i++)
        fields->field[i] = rows_ahead_field(ahead, index, i);
    return ahead->positions[index];
}

void rows_ahead_release(rows_ahead *ahead) {
    pool_release(&ahead->memory);
    *ahead = (rows_ahead){.threads = ahead->threads};
}
