/* Splits the coming rows, and parses their positions, on several threads: those of a large frame,
   or of many small ones. The reader still takes each line in turn, and does for itself any row that
   is not like the first of its frame. So its results and its messages do not depend on the
   threads. */
#ifndef DEBYE_IO_ROWS_AHEAD_H
#define DEBYE_IO_ROWS_AHEAD_H

#include <stdint.h>

#include "io/rows.h"

typedef struct {
    char separator;
    size_t columns, position[3]; /* how many a row has, and where x, y and z are */
    size_t label;                /* its column, or any other if there is none */
    bool only_counts;            /* of the columns are wanted */
} row_layout;

/* Set the threads and zero the rest. One serves one pass through a file. */
typedef struct rows_ahead {
    int threads;

    row_layout layout;
    size_t layout_line; /* since which it has been the same */

    /* Of the lines that have been looked at. */
    pool memory;
    span text;
    size_t first_line, count;
    size_t capacity, column_capacity;
    bool has_fields;
    bool *fits; /* the layout */
    /* How many lines before it one has the same label. It is 0 if none is known, and if z has more
       or fewer decimals than in the row before. */
    uint8_t *label_back;
    uint32_t *starts; /* [count + 1], in the text */
    uint16_t *edges;  /* [count][columns][2], in the line */
    double (*positions)[3];
} rows_ahead;

/* Fewer are not worth the threads. The fuzzer's files are short, and are to come this way too. */
#ifdef DEBYE_FUZZ
enum { FEWEST_ROWS = 2 };
#else
enum { FEWEST_ROWS = 8192 };
#endif

/* Call this in each frame, before any of the following. */
void rows_expect(rows_ahead *ahead, const line_reader *lines, row_layout layout);

/* The index of the next line among those looked at. It is `count` or more if it is none of them. */
static inline size_t rows_next_index(const rows_ahead *ahead, const line_reader *lines) {
    return lines->number + 1 - ahead->first_line;
}

/* The rows that are worth a look. Past the frame, they are as many as have had this layout so far,
   so at most half of the work is wasted when the layout changes or the reader stops. */
static inline size_t rows_in_view(const rows_ahead *ahead, const line_reader *lines,
                                  size_t rows_left) {
    const size_t so_far = lines->is_plain ? lines->number - ahead->layout_line : 0;
    return rows_left > so_far ? rows_left : so_far;
}

/* Whether to look ahead before the next row is taken. Ask before each but the frame's first. */
static inline bool rows_need_look(const rows_ahead *ahead, const line_reader *lines,
                                  size_t rows_left) {
    return ahead->threads > 1 && rows_left > 0 && ahead->layout.columns <= MOST_FIELDS &&
           (rows_next_index(ahead, lines) >= ahead->count ||
            !(ahead->has_fields || ahead->layout.only_counts)) &&
           rows_in_view(ahead, lines, rows_left) >= FEWEST_ROWS;
}

debye_status rows_look_ahead(rows_ahead *ahead, line_reader *lines, size_t rows_left,
                             debye_error *error);

/* How many of the next lines, up to `most`, are known to fit the layout. A reader may take what it
   needs of them from `label_back`, `positions` and rows_ahead_field, and then pass them. */
size_t rows_count_alike(const rows_ahead *ahead, const line_reader *lines, size_t most);

static inline span rows_ahead_field(const rows_ahead *ahead, size_t index, size_t column) {
    const char *line = ahead->text.at + ahead->starts[index];
    const uint16_t *edge = &ahead->edges[2 * (ahead->layout.columns * index + column)];
    return (span){line + edge[0], line + edge[1]};
}

void rows_pass_ahead(const rows_ahead *ahead, line_reader *lines, size_t count);

/* Gives the fields and the position of the line last taken, or NULL if they are not known. */
const double *rows_recall(const rows_ahead *ahead, const line_reader *lines, row *fields);

/* Leaves it ready for another pass. */
void rows_ahead_release(rows_ahead *ahead);

#endif
