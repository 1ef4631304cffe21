/* The frames of one file that the settings choose, each made ready to compute. */
#ifndef DEBYE_JOB_FRAMES_FRAMES_H
#define DEBYE_JOB_FRAMES_FRAMES_H

#include "io/reader.h"
#include "settings/settings.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    const setting_value *of;
    const listener *caller;
    structure *atoms; /* takes the next frame */
    bool checks_all;  /* frames that are not chosen are searched for faults too */
    bool counts_all;  /* even those past the last that is chosen */

    const char *name;
    size_t total;  /* in the file, as far as it has been read */
    bool counted;  /* that is to its end */
    size_t chosen; /* 0 until it is known, as of a pipe */
    size_t taken;
    size_t index;        /* of the frame last taken */
    text_buffer remarks; /* on what was done to the first, each after "; " */

    int64_t first, last, stride; /* negative from the end, until the frames are counted */
    bool first_by_default, holds_first, read_through;
    reader_options options;
    structure_reader reader;
    structure passed; /* the cell of a frame that is not taken */
} frame_source;

/* A file is read through at once, so that a fault in its last frame costs no computing. Close the
   source after a failure too. */
debye_status frames_open(frame_source *source, const char *path, debye_error *error);

/* Puts the next chosen frame in source->atoms, whose arrays stay as they are when there is none. */
debye_status frames_next(frame_source *source, bool *found, debye_error *error);

/* Reads what is left of a pipe. */
debye_status frames_finish(frame_source *source, debye_error *error);

void frames_close(frame_source *source);

/* After the first frame: whether there is another, or in a pipe may be. */
bool frames_are_several(const frame_source *source);

/* Adds the frames, and all that was assumed or left out, to the line that says what was read. */
void frames_add_summary(const frame_source *source, text_buffer *line);

/* prepare.c: does to the frame just read what the settings ask. */
debye_status frame_prepare(frame_source *source, debye_error *error);

#endif
