/* The one reader of lines: from a file or standard input, plain or gzipped, with any line ends. */
#ifndef DEBYE_IO_LINES_H
#define DEBYE_IO_LINES_H

#include "base/error.h"
#include "base/listener.h"
#include "base/pool.h"
#include "base/span.h"

enum { LONGEST_LINE = 1 << 20 };

typedef struct {
    const char *name;  /* for messages: the path, or "standard input" */
    size_t number;     /* of the line last returned, from 1 */
    bool unterminated; /* that line is the file's last, and had no line break */
    bool is_file;      /* and no pipe, so that it can be opened again */
    bool is_plain;     /* a file that is not gzipped, so that threads can read parts of it */
    const listener *caller;

    pool memory;
    struct gzFile_s *file;
    int descriptor;
    size_t offset, size; /* of a plain file: of the next block, and when it was opened */
    char *buffer;
    size_t capacity;
    span unread, last;
    bool at_end, after_return, repeat;
} line_reader;

/* Opens `path`, or standard input for "-". Close the reader after a failure too. */
debye_status lines_open(line_reader *lines, const char *path, const listener *caller,
                        debye_error *error);

/* The same in two steps. Between them lines_head gives the bytes as they are, and a binary file
   may be read on with lines_next_block. */
debye_status lines_open_raw(line_reader *lines, const char *path, const listener *caller,
                            debye_error *error);
debye_status lines_start_text(line_reader *lines, debye_error *error);

/* Replaces the head with the next bytes, which are none at the end. */
debye_status lines_next_block(line_reader *lines, debye_error *error);

bool lines_are_gzipped(const line_reader *lines);

void lines_close(line_reader *lines);

/* The start of the file, for recognising its format before any line is taken. Lines end in \n. */
span lines_head(const line_reader *lines);

/* The next line without its end, which lasts until the next call. At the end, `at` is NULL. */
debye_status lines_next(line_reader *lines, span *line, debye_error *error);

/* The whole lines within about the next `bytes`, which lines_next will still give. They last until
   it has. The line last returned does not. In a plain file they stop short of any damage, which is
   left for lines_next to find. */
debye_status lines_look_ahead(line_reader *lines, size_t bytes, int threads, span *text,
                              debye_error *error);

/* Passes `count` lines of such a text. */
void lines_pass(line_reader *lines, size_t count, span last);

/* Makes lines_next return the same line again. */
void lines_put_back(line_reader *lines);

/* Puts the file and the current line in front of the message of a failure. */
debye_status lines_locate(const line_reader *lines, debye_status status, debye_error *error);

/* Refuses the current line: return BAD_LINE(lines, error, "...", ...). */
#define BAD_LINE(lines, error, ...)                                                                \
    (error_format((error), __VA_ARGS__), lines_locate((lines), DEBYE_BAD_INPUT, (error)),          \
     DEBYE_BAD_INPUT)

#endif
