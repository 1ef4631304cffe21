/* The public interface of libdebye.

   A job is given settings and a structure, is run, and then holds its results:

       debye_job *job = debye_create();
       debye_set(job, "radiation", "neutron", &error);
       debye_set_atoms(job, count, xyz, labels, &error);
       debye_run(job, &error);
       const debye_table *pattern = debye_result(job, "intensity");
       debye_destroy(job);

   The settings are those of debye.cfg(5). The library never prints or exits, keeps no global
   state, and reads and writes numbers the same in any locale. Jobs are independent of each other;
   one job is not to be used by two threads at once. `error` may always be NULL. */
#ifndef DEBYE_H
#define DEBYE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a call ended. The values are the exit statuses of the program. */
typedef enum {
    DEBYE_OK = 0,
    DEBYE_FAILED = 1,     /* the device, the disk or an allocation failed */
    DEBYE_BAD_INPUT = 2,  /* bad usage or input, or a job past a limit */
    DEBYE_INACCURATE = 3, /* the tolerance was missed, or a fit did not converge */
    DEBYE_STOPPED = 75    /* the progress callback asked to stop */
} debye_status;

/* Why a call did not return DEBYE_OK: the file, the line, the cause and what to do. */
typedef struct {
    char message[1024];
} debye_error;

/* Called on the caller's thread a few times a second with the fraction done of the current pass
   over the work, and with 0 while files are read or written. Returning false stops the run. */
typedef bool (*debye_progress_fn)(double fraction, void *context);

typedef enum {
    DEBYE_NOTE,   /* what was read, assumed or done */
    DEBYE_WARNING /* what is probably a mistake */
} debye_note_kind;

/* Called on the caller's thread with one line of text, which lasts for the call. */
typedef void (*debye_note_fn)(debye_note_kind kind, const char *message, void *context);

typedef struct debye_job debye_job;

/* ---- The library ---- */

/* The version of this header, as text and as a number for #if: 10000 major + 100 minor + patch. */
#define DEBYE_VERSION "0.2.0"
#define DEBYE_VERSION_NUMBER 200

/* The version of the library, which may be later. */
const char *debye_version(void);

/* The back ends that are built in, in words. */
const char *debye_back_ends(void);

typedef struct {
    const char *name;     /* "q.max" */
    const char *fallback; /* the default as it would be typed, or NULL */
    const char *summary;  /* a few words */
} debye_setting;

/* The settings that there are, from index 0 until NULL. */
const debye_setting *debye_setting_at(size_t index);

/* What that setting takes: "number", "whole", "numbers", "size", "flag", "text", "texts", "path",
   "paths" or "entries". NULL past the last setting. */
const char *debye_setting_type(size_t index);

/* The words that it takes, from `word` 0 until NULL. */
const char *debye_setting_word(size_t index, size_t word);

/* ---- Setting up a job ----

   Each of these calls copies what it is given. Those that change a setting or the atoms discard
   the job's results. */

/* A job with every setting at its default, or NULL when there is no memory. */
debye_job *debye_create(void);

/* Frees the job and its results. NULL is allowed. */
void debye_destroy(debye_job *job);

void debye_on_note(debye_job *job, debye_note_fn note, void *context);
void debye_on_progress(debye_job *job, debye_progress_fn progress, void *context);

/* Takes settings from a run file. Those made by the debye_set calls stand over it, whichever came
   first. After a failure the job may hold the settings that came before the fault. */
debye_status debye_read_run_file(debye_job *job, const char *path, debye_error *error);

/* Sets one setting from text, as --set does: "12", "neutron", "[1, 2.5]". NULL restores the
   default. */
debye_status debye_set(debye_job *job, const char *name, const char *value, debye_error *error);

/* Sets one setting to a number or a list of numbers. */
debye_status debye_set_numbers(debye_job *job, const char *name, const double *numbers,
                               size_t count, debye_error *error);

/* Sets one setting to a string or a list of strings, taken to the letter: safe for any path. */
debye_status debye_set_strings(debye_job *job, const char *name, const char *const *strings,
                               size_t count, debye_error *error);

/* Atoms in memory. All but the first two fields may be left zero. */
typedef struct {
    size_t count;
    const double *xyz;         /* [count][3], in angstrom */
    const char *const *labels; /* as in an XYZ file: [count], or with types [type_count]; NULL for
                                  points with f = 1 */
    const int *types;          /* [count]: the index of each atom's label. For types that count
                                  from 1, leave labels[0] NULL. */
    size_t type_count;
    const double *occupancy; /* [count] */
    const double *biso;      /* [count]; NAN for an atom that has none */
    const double *cell;      /* [3][3]: the edges a, b and c as rows, in angstrom */
    bool is_open[3];         /* the atoms do not repeat along that edge */
} debye_structure;

/* Gives the structure from memory. Of this and structure.file, the one set later is used. NULL, a
   count of 0 or a failure takes the atoms away again. */
debye_status debye_set_structure(debye_job *job, const debye_structure *atoms, debye_error *error);

/* The same for atoms that have only positions and labels. */
debye_status debye_set_atoms(debye_job *job, size_t count, const double *xyz,
                             const char *const *labels, debye_error *error);

/* What else is known of those atoms. Each array is [count], or NULL. */
typedef struct {
    size_t count;
    /* As in a PDB file. With them hydrogens can be added, and atoms with no label get an element.
     */
    const char *const *names, *const *residues, *const *chains;
    const int *residue_numbers;
    const double *masses; /* in daltons, or NAN: 2.014 is deuterium, and 0 a massless site */
    /* Atoms that follow each other with one number above 0 are alternatives on one site. */
    const int *sites;
    bool is_from_pdb; /* occupancy 0 marks a placed atom, and B needs thermal.from_file = true */
    /* One character for each atom, as in a PDB file: its conformer (altLoc), and its residue's
       insertion code. A space or NUL is none. */
    const char *conformers, *insertions;
    bool labels_are_types; /* a label of digits is a type, as in LAMMPS, and no atomic number */
} debye_atom_details;

/* Call it after debye_set_structure. NULL takes the details away. A failure changes nothing. */
debye_status debye_set_atom_details(debye_job *job, const debye_atom_details *details,
                                    debye_error *error);

/* Several structures, which are computed in one run. */
typedef struct {
    size_t count;
    const debye_structure *members;    /* [count] */
    const debye_atom_details *details; /* [count], or NULL */
    /* There is just one entry of each of those, for all members. Its xyz is [count][atoms][3]. */
    bool is_stacked;
    const double *cells; /* [count][3][3], in place of the members' own; or NULL */
    bool are_frames;     /* of one trajectory: their mean is the default, as for a file's */
} debye_batch;

/* As debye_set_structure. The members are read as the frames of one file, but output.frames is
   "each" unless it is set. Messages number them from 0. */
debye_status debye_set_batch(debye_job *job, const debye_batch *batch, debye_error *error);

/* Gives one entry of `phases` its atoms, in place of its structure.file, and adds the entry if it
   is not there. NULL takes them away. A failure changes nothing. */
debye_status debye_set_phase_atoms(debye_job *job, const char *phase_name, const debye_batch *batch,
                                   debye_error *error);

/* Gives the job's own atoms new positions, and a new cell unless that is NULL. Of a batch, `count`
   is that of all its atoms, one member follows another, and each has a cell. A failure changes
   nothing. */
debye_status debye_move_atoms(debye_job *job, size_t count, const double *xyz, const double *cell,
                              debye_error *error);

/* Gives a measured curve to fit, in place of fit.data. `sigma` may be NULL. A count of 0 takes it
   away again. */
debye_status debye_set_data(debye_job *job, size_t count, const double *x, const double *y,
                            const double *sigma, debye_error *error);

typedef struct {
    size_t count;
    const double *x, *y, *sigma; /* [count]; sigma may be NULL */
} debye_curve;

/* Sets fit.data or fit.blank to curves in place of files; also that of a data set, as
   "datasets.x.fit.data". A failure changes nothing. */
debye_status debye_set_curves(debye_job *job, const char *name, const debye_curve *curves,
                              size_t count, debye_error *error);

/* Has a table computed though no file is named for it, or takes that back: "intensity",
   "structure_factor", "pdf" or "distances". Only the tables that are asked for, here or by their
   output settings, are computed; when none is, the intensity is. */
debye_status debye_ask_for(debye_job *job, const char *name, bool wanted, debye_error *error);

/* ---- Working ---- */

/* Reads the input and makes the report, computing nothing. What would stop a run of this
   structure is a warning here. */
debye_status debye_describe(debye_job *job, debye_error *error);

/* Checks that the output files can be written, reads the input and computes. Writes nothing. */
debye_status debye_run(debye_job *job, debye_error *error);

typedef struct {
    double error;     /* the largest found, in the units of compute.tolerance */
    double tolerance; /* what it had to be within */
    double q;         /* where it was found, in q.unit */
    size_t atoms, atoms_compared;
    size_t q_count, q_compared;
} debye_validation;

/* After debye_run: recomputes with the reference engine, on a subset where the whole would take
   more than about `seconds`. `found` is filled in for DEBYE_OK and DEBYE_INACCURATE. */
debye_status debye_validate(debye_job *job, double seconds, debye_validation *found,
                            debye_error *error);

/* The caller's room for derivatives by each atom. An array that is not wanted is NULL. */
typedef struct {
    size_t count;      /* the atoms of all the frames, which follow one another */
    double *positions; /* [count][3] */
    double *occupancy; /* [count] */
    double *biso;      /* [count]: by the B that the atom has, its own or not */
} debye_derivatives;

/* Differentiates the sum of weights times I, S or G: the second column of the table "intensity",
   "structure_factor" or "pdf". `weights` is [frames][rows], and several frames need output.frames =
   "each". The error of each array, as a norm, is within 10 times compute.tolerance of its norm.

   It needs no run, and leaves the job's results as they are. When into->count is not the number of
   atoms, the call sets it to that and gives DEBYE_BAD_INPUT; so a count of 0 asks for it. */
debye_status debye_gradient(debye_job *job, const char *name, const double *weights,
                            size_t weight_count, debye_derivatives *into, debye_error *error);

/* The positions of many copies of the job's atoms from memory, which give the labels and the cell.
   Of a batch, a copy has all its members. */
typedef struct {
    size_t count;          /* of the atoms in all the copies */
    const void *positions; /* [count][3] */
    const void *occupancy; /* [count], or NULL for those of the job's atoms */
    const void *biso;      /* likewise */
    /* The rest holds for every array of the call. */
    bool is_single; /* they are of float, and not of double */
    bool is_on_gpu;
    int gpu;      /* CUDA's number for it */
    void *stream; /* the cudaStream_t on which they are ready, and on which the work is done */
} debye_arrays;

/* Each is as its array in debye_arrays, or is NULL. */
typedef struct {
    void *positions, *occupancy, *biso;
} debye_array_derivatives;

/* Writes I, S or G of each structure to values[structure][row], which holds `count` numbers. Arrays
   on a GPU stay there: see libdebye(3) for the few jobs that go through the host.

   Like debye_gradient it needs no run, and leaves the job's results and atoms as they are. It
   returns when the values are there. Further calls are quicker, until the job is changed or run. */
debye_status debye_evaluate(debye_job *job, const char *name, const debye_arrays *atoms,
                            void *values, size_t count, debye_error *error);

/* The same for debye_gradient, with weights[structure][row]. */
debye_status debye_differentiate(debye_job *job, const char *name, const debye_arrays *atoms,
                                 const void *weights, size_t count,
                                 const debye_array_derivatives *into, debye_error *error);

/* Whether checkpoint.file is set. DEBYE_STOPPED from a run then means that the work is saved, and
   debye_write removes the file. */
bool debye_saves_checkpoints(const debye_job *job);

/* ---- Several processes ----

   Rank 0 has the job, and every other rank calls debye_serve. The caller carries their messages, by
   MPI for instance. These functions wait until they are done, are given at most 1 MiB, and do not
   return from a failure. They are called by one thread at a time, not always the same. */

typedef struct {
    int rank, ranks;
    /* Messages from one rank to another keep their order, and are received at their own size. */
    void (*send)(int to, const void *bytes, size_t size, void *context);
    void (*receive)(int from, void *bytes, size_t size, void *context);
    /* A rank whose message is waiting, or -1 at once. */
    int (*find_sender)(void *context);
    /* From rank 0. Every rank calls it. */
    void (*broadcast)(void *bytes, size_t size, void *context);
    void *context;
} debye_transport;

/* On rank 0: shares the job's sums with the other ranks. NULL takes them away again. */
void debye_set_transport(debye_job *job, const debye_transport *transport);

/* On the other ranks: works on the jobs of rank 0, one at a time, until it calls debye_dismiss. A
   failure in that work, or a stop asked for by `progress`, ends the run on rank 0. This fails only
   when it cannot begin, and the caller must then end every rank. */
debye_status debye_serve(const debye_transport *transport, debye_progress_fn progress,
                         void *context, debye_error *error);

void debye_dismiss(const debye_transport *transport);

/* ---- Results ----

   They belong to the job, and last until it is changed, described, run again or destroyed. */

typedef struct {
    size_t rows, columns;
    const char *const *name;     /* [columns] */
    const double *const *column; /* [columns][rows]; the first is the axis */
} debye_table;

/* The table of that name ("pdf" for output.pdf), or NULL when it was not asked for. Of several
   frames or files it is the mean.

   After a fit, "fit" has x, data, error and model. With output.frames = "each" that is the best,
   and "screening" has the rows of output.fit, with the name as the numbers of its file and frame,
   from 0, and the status as 0 (ok), 1 (unconverged) or 2 (failed). The parameters are in the
   report, and sizes of no assumed form in "sizes". */
const debye_table *debye_result(const debye_job *job, const char *name);

/* With output.frames = "each": that table for each frame or file, from index 0 until NULL. It lasts
   until the next call on the job. A file that could not be computed has NAN for its values. */
const debye_table *debye_frame_result(debye_job *job, const char *name, size_t index);

/* How many tables debye_frame_result has of each name. */
size_t debye_frame_count(const debye_job *job);

/* Copies one column of all those tables to values[frame][row], which holds `count` numbers. */
debye_status debye_copy_frames(debye_job *job, const char *name, size_t column, double *values,
                               size_t count, debye_error *error);

/* The report as JSON, after debye_describe or debye_run, or else NULL. The text lasts until the
   next call on the job. */
const char *debye_report(debye_job *job);

/* After debye_run: writes the files that the output settings name, each whole or not at all.
   `stream` takes an output named "-", and the fit or else the intensity when no table or plot has a
   file; NULL drops those. Where output.frames = "each" went on past a bad file, it writes and then
   gives DEBYE_BAD_INPUT; after a single fit that did not converge, DEBYE_INACCURATE. */
debye_status debye_write(debye_job *job, FILE *stream, debye_error *error);

/* After debye_run: write what output.plot and output.particle would hold, whether or not those are
   set. `phase_name` is that of an entry of `phases`, or is NULL for the first or only one. */
debye_status debye_write_plot(debye_job *job, FILE *stream, debye_error *error);
debye_status debye_write_particle(debye_job *job, const char *phase_name, FILE *stream,
                                  debye_error *error);

#ifdef __cplusplus
}
#endif

#endif
