/* The frames of one file that the settings choose, each made ready to compute. */
#ifndef DEBYE_INPUT_FRAMES_H
#define DEBYE_INPUT_FRAMES_H

#include "config/reading.h"
#include "model/phase.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    const setting_value *of;
    const listener *caller;
    const memory_batch *in_memory; /* in place of a file, or NULL */
    structure *atoms;              /* takes the next frame */
    const phase *phase;            /* whose cell and sites are set, or NULL */
    bool takes_b;                  /* the B that the atoms carry are to be used */
    bool checks_all;               /* frames that are not chosen are searched for faults too */
    bool counts_all;               /* even those past the last that is chosen */

    const char *name;
    size_t total;  /* in the file, as far as it has been read */
    bool counted;  /* that is to its end */
    size_t chosen; /* 0 until it is known, as of a pipe */
    size_t taken;
    size_t index;        /* of the frame last taken */
    text_buffer remarks; /* on what was done to the first, each after "; " */
    bool box_is_full;    /* and the atoms are summed as a finite cluster */
    bool is_revised;     /* the frame last taken has been joined, or given hydrogens or its B */

    int64_t first, last, stride; /* negative from the end, until the frames are counted */
    bool first_by_default, holds_first, read_through;
    bool lacks_hydrogens;
    pool memory;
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

/* Whether the frame last taken could have been prepared otherwise, had its atoms been elsewhere. */
bool frame_depends_on_positions(const frame_source *source);

/* Checks, remarks and warnings are for the first frame of a file, and each member of a batch. */
static inline bool frame_is_first(const frame_source *source) {
    return source->taken == 1 || memory_has_members(source->in_memory);
}

/* select.c: applies structure.exclude, .exclude_residues and .select. */
debye_status frame_select(frame_source *source, debye_error *error);

/* select.c: whether structure.select.column is "chain", "name" or "residue", and the atoms have it.
 */
bool frame_selects_by(const frame_source *source, const char *column);

/* select.c: says how many atoms have gone since there were `before`. */
void frame_remark_on_loss(frame_source *source, size_t before, const char *why);

/* prepare.c: does to the frame just read what the settings ask. */
debye_status frame_prepare(frame_source *source, debye_error *error);

#endif
