/* What a run has computed so far, and its file. docs/checkpoint-format.md gives the layout.

   The job's own state is taken at resume points, between batches of frames. The sums since the last
   resume_point are records, found again by a digest of their content. */
#ifndef DEBYE_PARALLEL_CHECKPOINT_H
#define DEBYE_PARALLEL_CHECKPOINT_H

#include "base/listener.h"
#include "io/spool.h"
#include "parallel/ranges.h"
#include "sum/delegate.h"

/* Raised when the layout changes, or the meaning of a unit, a tuning or a tally. */
enum { CHECKPOINT_FORMAT = 1 };

typedef struct {
    uint64_t points;  /* of all that decides the tally: points, axis, tolerance and method */
    uint64_t factors; /* of what else decides the result */
} sum_key;

typedef struct sum_record {
    struct sum_record *next;
    sum_key key;
    sum_plan plan;
    archive result; /* empty until the sum is finished */
    double share;   /* of the work between two resume points */

    /* Until then: the current pass, from 1; or 0 when none has begun. */
    int pass;
    uint64_t units;
    unit_set done;
    pool memory;
    tally total; /* of the units that are done */
} sum_record;

typedef struct {
    uint64_t frames;    /* that are in the job's state, failed ones included */
    double done, share; /* of the whole run: before the resume point, and from it to the next */
    uint64_t sums;      /* expected until the next */
    uint64_t row_bytes; /* of the job's spool */
} resume_point;

/* The job sets the first group and zeroes the rest. */
typedef struct checkpoint {
    const char *path;
    double every;
    const char *settings; /* a line for each that changes the result */
    uint64_t input;       /* a digest of the files and the atoms */
    size_t instructions;  /* their level */
    spool *rows;

    resume_point last;
    archive state; /* the job's, at that resume point */
    sum_record *records;
    size_t result_bytes;
    bool has_found_records; /* some are from the file */
    bool is_on_disk;
    bool has_news;       /* since it was last saved */
    double resumed;      /* the fraction of the work that was found */
    double due;          /* of the next save, by hardware_clock */
    debye_error trouble; /* why the last save failed, until it is told; or empty */
    bool is_failing;
} checkpoint;

/* checkpoint_file.c: reads the file if it is there, and refuses one that is damaged or another
   job's. The rows go into the spool. */
debye_status checkpoint_load(checkpoint *self, const listener *caller, debye_error *error);

/* checkpoint_file.c: replaces the file, whole or not at all. */
debye_status checkpoint_save(checkpoint *self, debye_error *error);

/* checkpoint_file.c */
void checkpoint_remove(checkpoint *self, const listener *caller);

/* Saves, from any one thread. A failure is no reason to stop, and waits in `trouble`. */
void checkpoint_try_saving(checkpoint *self);

/* On the caller's thread. */
void checkpoint_tell_trouble(checkpoint *self, const listener *caller);

/* The state is to be written anew before this. */
void checkpoint_pass_resume_point(checkpoint *self, resume_point reached);

/* The fraction of the whole run that it holds. */
double checkpoint_fraction(const checkpoint *self);

/* The share of one of the sums that are expected until the next resume point. */
static inline double checkpoint_sum_share(const checkpoint *self) {
    return 1 / greater((double)self->last.sums, 1);
}

/* The file has no shares. This is how many equal sums give no more than the true fraction. */
uint64_t checkpoint_equal_sums(const checkpoint *self);

sum_key sum_key_of(const sum_job *job, const sum_options *options);

/* NULL when there is no memory. */
sum_record *checkpoint_add_record(checkpoint *self, sum_key key);

/* The record of this sum, which is added if there was none. */
sum_record *checkpoint_record(checkpoint *self, sum_key key);

/* Keeps the result in place of the pass, or, where results have grown too many, neither. */
void checkpoint_finish(checkpoint *self, sum_key key, const sum_job *job, const sum_plan *plan,
                       const sum_result *result);

/* Gives the result of a finished record, and its plan if that can be run here. */
debye_status record_recall(const sum_record *record, const sum_job *job, const sum_options *options,
                           sum_plan *plan, sum_result *result, debye_error *error);

/* Puts a stored plan in place of one made here, and says whether that could be done. */
bool plan_adopt(sum_plan *plan, const sum_plan *stored, const sum_options *options);

/* Frees the current pass. */
void record_drop_pass(sum_record *record);

void checkpoint_release(checkpoint *self);

#endif
