/* Reads structure files of any format, one frame at a time. */
#ifndef DEBYE_IO_READER_H
#define DEBYE_IO_READER_H

#include "base/text.h"
#include "io/lines.h"
#include "io/memory_batch.h"
#include "structure/assembly.h"

typedef struct structure_reader structure_reader;

/* In the order of the words of structure.occupancy. */
typedef enum { OCCUPANCY_AUTO, OCCUPANCY_FILE, OCCUPANCY_FULL } occupancy_choice;

/* What the user has said about a file. Zeroed, it says nothing. It must outlast the reader. */
typedef struct {
    const memory_batch *in_memory; /* read in place of the file, or NULL */
    const char *format;
    identity_options identity;
    double scale; /* angstroms in the file's unit, over any that it states; or 0 */
    occupancy_choice occupancy;
    enum { MODELS_BY_NAME, MODELS_APART, MODELS_MERGED } models;
    bool neutrons, ignore_formula;
    bool is_topology;   /* the atoms are wanted in the order of their numbers */
    const char *column; /* keep the rows that have one of the values there */
    size_t value_count;
    const char *const *values;
    const double *numbers; /* the same values, NAN where one is no number */
    const char *topology, *assembly, *atom_style;
    char origin;       /* '1', '2' or 0 */
    bool apply_images; /* put atoms where their image flags say */
    double most_bytes; /* of a topology, or 0 */
    int threads;       /* that may read and parse rows */
} reader_options;

/* The options that a file has had a use for. */
enum {
    USED_TYPES = 1,
    USED_COLUMN = 2,
    USED_TOPOLOGY = 4,
    USED_ATOM_STYLE = 8,
    USED_ORIGIN = 16,
    USED_IMAGES = 32,
    USED_MODELS = 64
};

typedef enum {
    READ_KEEP,  /* give the atoms */
    READ_CHECK, /* find any fault, and keep no atom */
    READ_SKIM   /* only find the end of the frame */
} read_depth;

/* A format is one of these, and one entry in the table in reader.c. */
typedef struct {
    const char *name;    /* as structure.format has it */
    const char *endings; /* of the names of such files, between spaces */
    /* Whether a file that starts with `head` is of this format. `name` has lost any ".gz". */
    bool (*recognise)(span head, span name);
    /* Fills an empty structure with the next frame, or sets reader->ended. */
    debye_status (*read_frame)(structure_reader *reader, structure *frame, debye_error *error);
    size_t state_size;                       /* of reader->state, which starts zeroed */
    void (*close)(structure_reader *reader); /* may be NULL */
    bool binary;
    bool first_frame_only; /* its frames are alternative models, which are averaged only on request
                            */
} structure_format;

struct structure_reader {
    const structure_format *format;
    const reader_options *options;
    const char *path;
    const listener *caller;
    size_t frames; /* read so far */
    bool ended;
    read_depth depth;
    bool overran; /* the fault shows that the frame before was not whole */

    /* These outlast reader_rewind. */
    unsigned used;
    bool has_spoken; /* a frame has been kept, and its warnings need no repeating */
    identifier identity;
    double unit; /* angstroms in the unit that the file states: 1 unless it does, and 0 for reduced
                    units */
    text_buffer assumed; /* remarks, each after "; " */
    debye_error refusal; /* why the atoms can be shown and yet not computed, or "" */

    assembly whole;         /* the one asked for, or else the file's first */
    text_buffer assemblies; /* the names of all */
    listener voice;         /* the caller, or nobody while a warning would be a repeat */
    line_reader lines;
    struct rows_ahead *ahead; /* NULL for atoms in memory */
    pool memory;
    void *state;
};

extern const structure_format xyz_format, points_format, pdb_format, cif_format, gro_format,
    psf_format, lammps_dump_format, lammps_data_format, vasp_format, xtc_format, trr_format,
    dcd_format, netcdf_format, tng_format, tpr_format, memory_format;

/* The name of each format, from index 0 until NULL. */
const char *reader_format_name(size_t index);

/* Opens `path` ("-" is standard input) as the format named, or as what it looks like. The reader
   must not move while it is open. Close it after a failure too. */
debye_status reader_open(structure_reader *reader, const char *path, const reader_options *options,
                         const listener *caller, debye_error *error);

/* Replaces `frame` with the next one, or sets reader->ended. A file with no frame is an error. */
debye_status reader_next(structure_reader *reader, read_depth depth, structure *frame,
                         debye_error *error);

/* What takes the coordinates of the frames to angstrom. */
static inline double reader_scale(const structure_reader *reader) {
    return reader->options->scale ? reader->options->scale : reader->unit ? reader->unit : 1;
}

/* The path without any ".gz". */
span reader_plain_name(const structure_reader *reader);

/* Whether the models of a PDB or mmCIF file are one particle. */
bool reader_merges_models(structure_reader *reader);

/* Goes back to the first frame, where reader->lines.is_file. */
debye_status reader_rewind(structure_reader *reader, debye_error *error);

void reader_close(structure_reader *reader);

#endif
