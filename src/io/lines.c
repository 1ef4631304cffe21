/* Reads text in blocks, normalises its line ends, and hands it out line by line. */
#include "io/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "io/foreign.h"

enum { BLOCK_SIZE = 1 << 16, PART_SIZE = 4 * BLOCK_SIZE };

static const char dos_end_of_file = 0x1A;

/* Turns CRLF and a lone CR into LF, and returns the new end. A CRLF may straddle two blocks. */
static char *mend_line_ends(line_reader *lines, char *at, char *end) {
    for (char *out = at;;) {
        at += lines->after_return && at < end && *at == '\n';
        const char *found = memchr(at, '\r', (size_t)(end - at));
        const size_t length = (size_t)((found ? found : end) - at);
        memmove(out, at, length);
        out += length;
        lines->after_return = found != NULL;
        if (!found)
            return out;
        *out++ = '\n';
        at += length + 1;
        if (at == end)
            return out;
    }
}

static debye_status refuse_binary(const line_reader *lines, debye_error *error) {
    const char *zero = span_find(lines->unread, '\0');
    if (!zero)
        return DEBYE_OK;
    size_t line = lines->number + 1;
    for (const char *at = lines->unread.at; at < zero; at++)
        line += *at == '\n';
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s:%zu: there is a NUL byte, so the file is binary, damaged or UTF-16; it must be "
                "ASCII or UTF-8 text",
                lines->name, line);
}

/* Reads `size` bytes of a plain file, or up to its end. Returns how many, or -1. */
static ssize_t read_plain(const line_reader *lines, char *bytes, size_t size, size_t offset) {
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < size; done += (size_t)got) {
        got = pread(lines->descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (got < 0)
            return -1;
    }
    return (ssize_t)done;
}

/* Reads up to `*size` bytes, and says how many. */
static debye_status read_block(line_reader *lines, char *block, size_t *size, debye_error *error) {
    const ssize_t got = lines->is_plain ? read_plain(lines, block, *size, lines->offset)
                                        : gzread(lines->file, block, (unsigned)*size);
    const int cause = errno;
    int code = got < 0 ? Z_ERRNO : Z_OK;
    if (!lines->is_plain)
        (void)gzerror(lines->file, &code);
    TRY(ask_to_go_on(lines->caller, error));
    if (code == Z_MEM_ERROR)
        return OUT_OF_MEMORY(error);
    if (code == Z_ERRNO)
        return FAIL(error, cause == EISDIR ? DEBYE_BAD_INPUT : DEBYE_FAILED, "%s: cannot read: %s",
                    lines->name, strerror(cause));
    if (code != Z_OK || got < 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: the gzip data is %s; copy or compress it again",
                    lines->name, code == Z_BUF_ERROR ? "cut short" : "damaged");
    lines->at_end = (size_t)got < *size;
    *size = (size_t)got;
    lines->offset += *size;
    return DEBYE_OK;
}

/* Moves the last `kept` bytes to the front of the buffer, with room for `size` behind them. */
static debye_status make_room(line_reader *lines, size_t kept, size_t size, debye_error *error) {
    if (kept)
        memmove(lines->buffer, lines->unread.at, kept);
    if (!lines->buffer || kept + size > lines->capacity) {
        const size_t capacity = kept + size + BLOCK_SIZE;
        char *buffer = pool_resize(&lines->memory, lines->buffer, capacity, 1);
        if (!buffer)
            return OUT_OF_MEMORY(error);
        lines->buffer = buffer;
        lines->capacity = capacity;
    }
    return DEBYE_OK;
}

static debye_status append_block(line_reader *lines, size_t kept, size_t size, debye_error *error) {
    TRY(make_room(lines, kept, size, error));
    TRY(read_block(lines, lines->buffer + kept, &size, error));
    lines->unread = (span){lines->buffer, lines->buffer + kept + size};
    return DEBYE_OK;
}

/* An editor may have put line ends after the mark that DOS ended a file with. */
static void drop_end_marks(line_reader *lines) {
    char *end = lines->buffer + span_length(lines->unread), *tail = end;
    while (tail > lines->buffer && (tail[-1] == dos_end_of_file || tail[-1] == '\n'))
        tail--;
    char *kept = tail;
    for (; tail < end; tail++)
        if (*tail == '\n')
            *kept++ = '\n';
    lines->unread.end = kept;
}

/* Makes text of what follows the first `kept` bytes. */
static debye_status mend_block(line_reader *lines, size_t kept, debye_error *error) {
    span *unread = &lines->unread;
    unread->end = mend_line_ends(lines, lines->buffer + kept, lines->buffer + span_length(*unread));
    if (lines->at_end)
        drop_end_marks(lines);
    return refuse_binary(lines, error);
}

static debye_status refill(line_reader *lines, size_t size, debye_error *error) {
    const size_t kept = span_length(lines->unread);
    TRY(append_block(lines, kept, size, error));
    return mend_block(lines, kept, error);
}

/* Reads whole blocks of a plain file on threads, to add at least `size` bytes. It stops before a
   block that ends the file, cannot be read or has a NUL. So faults are found where they would be
   without it. */
static debye_status refill_in_parts(line_reader *lines, size_t size, int threads,
                                    debye_error *error) {
    const size_t left = lines->size > lines->offset ? lines->size - lines->offset : 0;
    const size_t wanted = size + BLOCK_SIZE - 1 < left ? size + BLOCK_SIZE - 1 : left;
    const size_t whole = wanted / BLOCK_SIZE * BLOCK_SIZE, kept = span_length(lines->unread);
    if (whole == 0)
        return DEBYE_OK;
    TRY(make_room(lines, kept, whole, error));
    char *fresh = lines->buffer + kept;
    size_t sound = whole;
    int returns = lines->after_return;
#pragma omp parallel num_threads(threads) if (whole > PART_SIZE)
#pragma omp for schedule(dynamic) reduction(min : sound) reduction(| : returns) nowait
    for (size_t at = 0; at < whole; at += PART_SIZE) {
        const size_t length = whole - at < PART_SIZE ? whole - at : PART_SIZE;
        const ssize_t got = read_plain(lines, fresh + at, length, lines->offset + at);
        const size_t text = strnlen(fresh + at, got < 0 ? 0 : (size_t)got);
        if (text < length && at + text < sound)
            sound = at + text;
        returns |= memchr(fresh + at, '\r', text) != NULL;
    }
    sound -= sound % BLOCK_SIZE;
    lines->offset += sound;
    lines->unread =
        (span){lines->buffer,
               returns && sound ? mend_line_ends(lines, fresh, fresh + sound) : fresh + sound};
    return ask_to_go_on(lines->caller, error);
}

debye_status lines_next_block(line_reader *lines, debye_error *error) {
    return append_block(lines, 0, BLOCK_SIZE, error);
}

debye_status lines_open_raw(line_reader *lines, const char *path, const listener *caller,
                            debye_error *error) {
    const bool piped = strcmp(path, "-") == 0;
    *lines = (line_reader){.name = piped ? "standard input" : path, .caller = caller};
    const int descriptor =
        piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: cannot open: %s", lines->name, strerror(errno));
    struct stat about = {0};
    lines->is_file = !piped && fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    lines->file = gzdopen(descriptor, "rb");
    if (!lines->file) {
        close(descriptor);
        return OUT_OF_MEMORY(error);
    }
    TRY(lines_next_block(lines, error));
    lines->descriptor = descriptor;
    lines->is_plain = lines->is_file && !lines_are_gzipped(lines);
    lines->size = lines->is_plain ? (size_t)about.st_size : 0;
    return DEBYE_OK;
}

debye_status lines_start_text(line_reader *lines, debye_error *error) {
    const char *advice = foreign_file_advice(lines->unread);
    if (advice)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: the file %s", lines->name, advice);
    TRY(mend_block(lines, 0, error));
    while (span_starts_with(lines->unread, "\xEF\xBB\xBF"))
        lines->unread.at += 3;
    return DEBYE_OK;
}

debye_status lines_open(line_reader *lines, const char *path, const listener *caller,
                        debye_error *error) {
    TRY(lines_open_raw(lines, path, caller, error));
    return lines_start_text(lines, error);
}

bool lines_are_gzipped(const line_reader *lines) {
    return !gzdirect(lines->file);
}

void lines_close(line_reader *lines) {
    if (lines->file)
        gzclose(lines->file);
    pool_release(&lines->memory);
    *lines = (line_reader){0};
}

span lines_head(const line_reader *lines) {
    return lines->unread;
}

debye_status lines_next(line_reader *lines, span *line, debye_error *error) {
    if (lines->repeat) {
        lines->repeat = false;
        *line = lines->last;
        return DEBYE_OK;
    }
    const char *end = span_find(lines->unread, '\n');
    while (!end && !lines->at_end && span_length(lines->unread) <= LONGEST_LINE) {
        TRY(refill(lines, BLOCK_SIZE, error));
        end = span_find(lines->unread, '\n');
    }
    if (span_is_empty(lines->unread)) {
        *line = lines->last = (span){0};
        return DEBYE_OK;
    }
    lines->number++;
    lines->unterminated = !end;
    const span found = {lines->unread.at, end ? end : lines->unread.end};
    lines->unread.at = end ? end + 1 : lines->unread.end;
    lines->last = found;
    *line = found;
    if (span_length(found) > LONGEST_LINE)
        return BAD_LINE(lines, error, "the line is longer than 1 MiB; is this the right file?");
    return DEBYE_OK;
}

debye_status lines_look_ahead(line_reader *lines, size_t bytes, int threads, span *text,
                              debye_error *error) {
    const size_t there = span_length(lines->unread);
    if (!lines->at_end && there < bytes)
        TRY(lines->is_plain ? refill_in_parts(lines, bytes - there, threads, error)
                            : refill(lines, bytes - there, error));
    const size_t length = span_length(lines->unread) < bytes ? span_length(lines->unread) : bytes;
    const char *last_break = memrchr(lines->unread.at, '\n', length);
    *text = (span){lines->unread.at, last_break ? last_break + 1 : lines->unread.at};
    return DEBYE_OK;
}

void lines_pass(line_reader *lines, size_t count, span last) {
    lines->last = last;
    lines->unread.at = last.end + 1;
    lines->number += count;
}

void lines_put_back(line_reader *lines) {
    lines->repeat = true;
}

debye_status lines_locate(const line_reader *lines, debye_status status, debye_error *error) {
    if (status != DEBYE_OK && error) {
        const debye_error cause = *error;
        error_format(error, "%s:%zu: %s", lines->name, lines->number, cause.message);
    }
    return status;
}
