/* The calculator: from one phase of a model, one experiment and some frames of atoms to curves. It
   owns all that is kept from one frame to the next. ensemble.h holds frames and their pairs, to
   give their curves for many values of the parameters. */
#ifndef DEBYE_CALC_CALCULATOR_H
#define DEBYE_CALC_CALCULATOR_H

#include "calc/frame.h"
#include "physics/solvation.h"
#include "structure/summary.h"

/* What a calculator is given to work with. */
typedef struct {
    sum_options options; /* but for the tolerance and the progress */
    const listener *caller;
    bool has_more_files; /* an entry of `species` that one file has no use for may serve another */
    bool forgives;       /* bad input draws a warning where the plan can do without it */
} calc_resources;

/* What the planner expects of one frame. */
typedef struct {
    double seconds, start_seconds, bytes;
} frame_cost;

/* The sum over the frames that are done, and how it was made. */
typedef struct {
    sample_curves curves;
    size_t frames;
    double worst_error, seconds;
    sum_plan plan[PASS_KINDS]; /* those last used; a method is NULL when there is none */
    frame_cost cost;
    double known_r;             /* the least view_known_r of the frames */
    bool cutoffs_differ;        /* the view has that of the first member of a batch */
    structure_summary particle; /* the first that was cut, at the mean diameter */
    double sizes_error;         /* of the mean over a distribution of sizes */
} curve_totals;

/* A zeroed one may be released. It must not move. */
typedef struct {
    model_view view;
    const struct phase_kind *kind;
    calc_resources with;
    double bytes_elsewhere; /* that the caller holds for other frames meanwhile */
    pool memory;

    species_table *species; /* shared with its copies */
    solvation solvation;
    q_grid grid; /* has no q until it is made */
    box_pattern box;
    pass_plan carried[PASS_KINDS]; /* from one large frame to the next */
    bool has_told_of_b;

    curve_totals totals;
    calc_frame *last; /* the frame last described or computed, with its passes; or NULL */
} calculator;

/* A kind of phase is one of these in a file of its own, and an entry in the table in calculator.c.
   Any function may be NULL. */
typedef struct phase_kind {
    void (*open)(calculator *calc);
    /* In place of species_table_add for the atoms as they were read. */
    debye_status (*find_species)(calculator *calc, calc_frame *frame, debye_error *error);
    /* Checks the frame, and may put other atoms in its place. */
    debye_status (*build)(calculator *calc, calc_frame *frame, debye_error *error);
    /* The part of the tolerance that the sums may use, if that is less than all. */
    double (*tolerance_share)(const curve_context *context);
    /* Adds to the totals what the curves do not have. Frames are then never mixed. */
    debye_status (*add_totals)(const curve_context *context, curve_accumulator *totals,
                               debye_error *error);
    /* In place of the engines, for any pass but PASS_SHELLS. Sums that are `varied` are smooth in
       the parameters. Nothing of them is kept, and frames are never mixed. */
    debye_status (*sum)(const calculator *calc, const calc_frame *frame, bool varied,
                        const sum_options *options, pair_pass *pass, debye_error *error);
    /* With `sum`: brings a frame that has its sample to the values of the view. */
    debye_status (*follow)(calculator *calc, calc_frame *frame, debye_error *error);
} phase_kind;

extern const phase_kind box_phase, particle_phase, listed_particle_phase, solute_phase,
    crystal_phase, crystal_particle_phase;

/* `view` has its model, phase, experiment and request. The calculator borrows the values. */
debye_status calculator_open(calculator *calc, const model_view *view, const double *values,
                             const calc_resources *with, debye_error *error);

/* Makes a calculator that shares the species of another, and may be used on another thread. */
void calculator_copy(calculator *calc, const calculator *from);

void calculator_release(calculator *calc);

static inline curve_context calculator_context(const calculator *calc, const sample *of) {
    return (curve_context){&calc->view, &calc->view.request, calc->species, &calc->grid, of};
}

/* Finds the species of a frame, and makes the atoms that are summed. */
debye_status calculator_admit(calculator *calc, calc_frame *frame, debye_error *error);

/* For a kind of phase that has replaced the frame's atoms. */
debye_status calculator_find_species(calculator *calc, calc_frame *frame, debye_error *error);

/* For a kind of phase that has changed a prepared frame's atoms, but not their species. */
debye_status calculator_resample(const calculator *calc, calc_frame *frame, debye_error *error);

/* Makes the grid anew, with no factors, unless it serves samples of that extent. */
debye_status calculator_fit_grid(calculator *calc, sample_extent extent, debye_error *error);

/* Makes the grid serve these admitted frames, and their samples. A frame's own failure is left in
   it, as when physics is asked for that would do nothing to it. */
debye_status calculator_prepare(calculator *calc, calc_frame *frames, size_t count,
                                debye_error *error);

/* plans.c: plans for a run of frames like this one, and computes nothing. */
debye_status calculator_describe(calculator *calc, calc_frame *frame, debye_error *error);

/* Is shown each frame in order, computed or failed, before it is added to the totals. It may mark
   the frame as failed. Frames whose distances were mixed are not shown. */
typedef struct {
    debye_status (*take)(void *context, calc_frame *frame, debye_error *error);
    void *context;
} frame_sink;

/* batch.c: admits and computes the frames, and adds them to the totals. */
debye_status calculator_run(calculator *calc, frame_batch *batch, frame_sink sink,
                            debye_error *error);

/* batch.c: releases the last frame, and keeps this one, or NULL, in its place. */
void calculator_keep_last(calculator *calc, calc_frame *frame);

/* totals.c: adds curves that are the mean of `frames` frames. */
debye_status calculator_add_curves(calculator *calc, const sample_curves *curves, size_t frames,
                                   debye_error *error);

/* totals.c: makes mean[CURVE_KINDS], those that are wanted, and settles the error of the mean. */
debye_status calculator_finish(calculator *calc, debye_table *mean, debye_error *error);

/* phase_particle.c: makes these the particles that the totals describe. */
debye_status calculator_note_particles(calculator *calc, const particle_set *set,
                                       debye_error *error);

/* phase_listed.c: the same for a particle whose atoms have been listed. */
debye_status calculator_note_listed(calculator *calc, const structure *atoms, debye_error *error);

/* validate.c: compares each pass over the last frame with the reference engine. */
debye_status calculator_validate(const calculator *calc, double seconds, debye_validation *found,
                                 pass_kind *worst, debye_error *error);

#endif
