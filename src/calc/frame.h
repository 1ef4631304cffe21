/* Frames on their way from atoms to curves. They come in batches: one large frame, or many small
   ones, which run side by side. The batches, and so the results, do not depend on the threads. */
#ifndef DEBYE_CALC_FRAME_H
#define DEBYE_CALC_FRAME_H

#include "calc/curves.h"
#include "calc/stacks.h"

enum { BATCH_FRAMES = 128, MOST_ATOMS_OF_SMALL_FRAME = 2048 };

typedef struct {
    size_t file, frame; /* the frame is NO_FRAME for a file that failed */
} frame_label;

#define NO_FRAME SIZE_MAX

/* A plan, and what it was made for: plain data. */
typedef struct {
    sum_plan plan;
    sum_options options;
    bool is_made, is_weighted, keeps;
    int groups, channels;
    size_t points, q_count;
    double diameter, volume;
} pass_plan;

typedef struct {
    /* From the input. */
    bool is_used;
    structure read;
    const char *source; /* of the atoms, for messages */
    frame_label label;
    bool is_refused;           /* the atoms can be described, and not computed */
    bool is_revised;           /* by default they have been joined, or given hydrogens or their B */
    bool depends_on_positions; /* other positions might have been given other species, or moved */
    bool is_one_of_several;
    bool is_member; /* of a batch from memory, and so has nothing to do with the others */
    bool is_to_be_cut;
    double share_done, share; /* of the whole run */
    debye_status status;      /* of the first step that failed */
    debye_error cause;

    /* From the calculator. frame_release frees them. */
    pool memory;
    const structure *atoms; /* that are summed: those read, a particle's cell, or a solvated copy */
    int *species;           /* their numbers in the species table */
    particle_set particles; /* has no copies unless they are cut */
    endless_stack endless;  /* has no atoms unless a periodic crystal has faults */
    double cutoff;          /* of a periodic pattern, where it is not the view's; otherwise 0 */
    sample_extent extent;
    sample sample;
    pair_pass pass[PASS_KINDS];
    pass_plan plan[PASS_KINDS];
    /* Distances that were counted with those of other frames, until a fit takes them. */
    sum_result counted;
    sum_plan counted_by;
    sample_curves curves;
    double error_estimate, seconds;
} calc_frame;

typedef struct {
    size_t count;
    calc_frame *frame; /* [BATCH_FRAMES] */
} frame_batch;

static inline bool frame_is_small(const calc_frame *frame) {
    return frame->status != DEBYE_OK ||
           (!frame->is_to_be_cut && frame->atoms->count <= MOST_ATOMS_OF_SMALL_FRAME);
}

/* Passes on the failure that a frame holds. */
static inline debye_status frame_failure(const calc_frame *frame, debye_error *error) {
    return frame->status == DEBYE_OK ? DEBYE_OK
                                     : FAIL(error, frame->status, "%s", frame->cause.message);
}

/* Leaves the frame as it came from the input. */
void frame_release(calc_frame *frame);

#endif
