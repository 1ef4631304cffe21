/* Splits the coming rows of a large frame, and parses their positions, on several threads. The
   reader still takes each line in turn, and does for itself any row that is not like the first. So
   its results and its messages do not depend on the threads. */
#ifndef DEBYE_IO_ROWS_AHEAD_H
#define DEBYE_IO_ROWS_AHEAD_H

#include <stdint.h>

#include "io/rows.h"

/* Set the first group and zero the rest. One serves one frame. */
typedef struct rows_ahead {
    int threads;
    char separator;
    size_t columns, position[3]; /* how many a row has, and where x, y and z are */
    bool only_counts;            /* of the columns */

    pool memory;
    size_t first_line, count, capacity; /* of the lines that have been looked at */
    double (*positions)[3];
    uint32_t *starts; /* of the lines, in the text */
    uint16_t *edges;  /* [count][columns][2], in the line; a row that was left has 0 last */
    bool all_are_alike;
    span text;
} rows_ahead;

/* Fewer are not worth the threads. The fuzzer's files are short, and are to come this way too. */
#ifdef DEBYE_FUZZ
enum { FEWEST_ROWS = 2 };
#else
enum { FEWEST_ROWS = 8192 };
#endif

/* Whether to look ahead before the next row is taken. Ask before each but the first. */
static inline bool rows_need_look(const rows_ahead *ahead, const line_reader *lines,
                                  size_t rows_left) {
    return ahead->threads > 1 && lines->number + 1 >= ahead->first_line + ahead->count &&
           rows_left >= FEWEST_ROWS && ahead->columns <= MOST_FIELDS;
}

debye_status rows_look_ahead(rows_ahead *ahead, line_reader *lines, size_t rows_left,
                             debye_error *error);

/* Where all the lines just looked at are alike, a reader may take what it needs of them from
   `positions` and from this, and then pass them. */
static inline span rows_ahead_field(const rows_ahead *ahead, size_t index, size_t column) {
    const char *line = ahead->text.at + ahead->starts[index];
    const uint16_t *edge = &ahead->edges[2 * (ahead->columns * index + column)];
    return (span){line + edge[0], line + edge[1]};
}

void rows_pass_ahead(const rows_ahead *ahead, line_reader *lines);

/* Gives the fields and the position of the line last taken, or NULL if they are not known. */
const double *rows_recall(const rows_ahead *ahead, const line_reader *lines, row *fields);

void rows_ahead_release(rows_ahead *ahead);

#endif
