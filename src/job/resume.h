/* What a checkpoint keeps of a job besides its sums. docs/checkpoint-format.md gives the layout. */
#ifndef DEBYE_JOB_RESUME_H
#define DEBYE_JOB_RESUME_H

#include "output/results.h"
#include "parallel/checkpoint.h"

/* What makes a job the same job. */
typedef struct {
    const joint_model *joint;
    const bool *wants; /* [CURVE_KINDS], of its first part */
    const curve *data; /* from memory */
    const listener *caller;
} job_identity;

/* fingerprint.c: fills in the checkpoint's settings and input. */
debye_status fingerprint_make(const job_identity *job, pool *memory, checkpoint *saved,
                              debye_error *error);

/* The state of a run of frames. The caller sets the first four. `*saved` may be NULL, and is made
   so if its state cannot be written whole. */
typedef struct {
    checkpoint **saved;
    calculator *calc;
    block_store *blocks;
    failed_files *failed;
    size_t frames_reached;  /* in the batches so far */
    uint64_t frames_digest; /* of which those were */
    bool has_caught_up;     /* with the checkpoint */
} run_state;

/* To be called before each batch. One whose frames are in the checkpoint's totals `is_done`. Before
   any other, the totals are restored or remembered. */
debye_status resume_reach_batch(run_state *run, const frame_batch *batch, bool *is_done,
                                debye_error *error);

/* The state of a screening. `lacks_factors` is set for rows whose sigmas are from before they had
   the factors for chi2 and oversampling. */
typedef struct {
    screening_rows *rows;
    double *worst_error;
    bool lacks_factors;
} screening_state;

/* Gives the rows those of the checkpoint, in memory of the pool, and says how many they are. */
debye_status resume_recall_rows(checkpoint *saved, screening_state *screening, pool *memory,
                                size_t *count, debye_error *error);

/* Writes the first `count` rows as the state, in place of any that it has. */
debye_status resume_rewrite_rows(checkpoint **saved, const screening_state *screening, size_t count,
                                 debye_error *error);

/* For after each new row, of that frame. */
debye_status resume_remember_row(checkpoint **saved, const screening_state *screening,
                                 const calc_frame *frame, const listener *caller,
                                 debye_error *error);

/* For a run whose frames do not lead to where its checkpoint is. */
debye_status resume_refuse_other_frames(const checkpoint *saved, debye_error *error);

/* Saves the checkpoint, if there is one, after a call that was stopped or has failed. Gives the
   status that the call is to end with. */
debye_status resume_save_on_leaving(checkpoint *saved, debye_status status, const listener *caller,
                                    debye_error *error);

#endif
