/* What an engine is. Each is one descriptor for one kind of device, listed in engines.c.

   An engine cuts its task into numbered work units. The result of a unit depends only on the task,
   the tuning and the unit's number, and is added to the tally exactly. */
#ifndef DEBYE_SUM_ENGINE_H
#define DEBYE_SUM_ENGINE_H

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "sum/hardware.h"
#include "sum/tally.h"
#include "sum/task.h"

typedef struct {
    double seconds;      /* without starting the device */
    double bytes;        /* on the host */
    double device_bytes; /* on the GPU */
} engine_cost;

enum { TALLY_LOCKS = 64 };

/* One pass of an engine over a task. */
typedef struct {
    const task *work;
    const hardware *machine;
    sum_tuning *tuning; /* start() chooses it unless it has been chosen */
    pool memory;
    uint64_t units;       /* set by start() */
    tally total;          /* likewise */
    void *state;          /* the engine's own */
    struct gpu_pass *gpu; /* what start() has put on the GPU; the driver collects and frees it */
    void (*release)(void *state); /* if set by start(): frees what is not in the pool */
    wide *own_words;              /* [thread][word], while threads add to tallies of their own */
    pthread_mutex_t locks[TALLY_LOCKS]; /* not OpenMP's: see forks.h */

    /* session_run's. */
    const sum_options *options;
    pthread_t caller;
    uint64_t reached;   /* the unit that the caller's thread has come to */
    double due;         /* when the progress callback is next called */
    atomic_bool paused; /* the callback may set this: no more units are then begun */
    atomic_bool stopped;
} session;

/* For each pair of sets and each q or shell of the task: the sum over unordered pairs of distinct
   entries, with the weights that engines see, and how far off it may be. All are zeroed
   beforehand. */
typedef struct {
    double *value;
    double *bound;    /* of the errors that may add up */
    double *variance; /* of the errors that are independent from one pair of sets to another */
} engine_sums;

/* How many standard deviations of its noise go into an error estimate. The variances are upper
   bounds, twice the usual truth, so this is nearer seven. */
#define ESTIMATE_SIGMAS 5.0

typedef struct engine {
    const char *name;
    sum_device device;
    double least_seconds; /* for ten pairs of sets: a quicker plan need not ask for the cost */
    bool automatic;       /* whether the planner may choose it unasked */
    unsigned features;    /* that it has */
    /* Of a variant, which shares the name of another engine: what a task must ask for to get it. */
    unsigned needs;
    /* Takes over a further pass: one with widths, for which this engine would need much more
       memory, or any of an engine for one of many. May be NULL. */
    const struct engine *successor;

    engine_cost (*cost)(const task *work, const hardware *machine);
    debye_status (*start)(session *pass, debye_error *error);
    /* Runs at least one unit from *next on, for about `seconds` at most, and moves *next past what
       it ran. Those units are then in the tally, or in its twin on the GPU. */
    debye_status (*run)(session *pass, uint64_t *next, uint64_t end, double seconds,
                        debye_error *error);
    /* In place of run(), when threads can each take units of their own. They count from 0. */
    void (*run_unit)(session *pass, uint64_t unit, int thread);
    debye_status (*finish)(session *pass, const engine_sums *sums, debye_error *error);
    /* In place of finish(), when the tally is a distribution of distances: see distances.h. */
    debye_status (*distribute)(session *pass, pool *memory, sum_distances *distances,
                               debye_error *error);
} engine;

/* The engines that are built in, from index 0 until NULL. */
const engine *engine_at(size_t index);

extern const engine reference_engine;
extern const engine direct_cpu_engine, direct_gpu_engine;
extern const engine histogram_cpu_engine, histogram_gpu_engine;
extern const engine fourier_cpu_engine, fourier_gpu_engine;
extern const engine lattice_engine, column_engine;
/* It has a cost and no units: sum_run_together runs it. */
extern const engine batch_engine;
extern const engine compact_engine, profiled_engine, broadened_cpu_engine, broadened_gpu_engine;

/* Makes a plan ready for a further pass at a tighter target, or refuses one that would not fit. */
debye_status plan_tighter(const sum_job *job, const task *work, const sum_options *options,
                          const hardware *machine, double target, sum_plan *plan,
                          debye_error *error);

/* sum_make_plan among the engines that take a job as it stands, with no points listed. */
debye_status plan_as_given(const sum_job *job, const sum_options *options, sum_plan *plan,
                           debye_error *error);

void session_open(session *pass, const task *work, const hardware *machine, sum_tuning *tuning);

/* Frees all that the session has, on the GPU too. */
void session_close(session *pass);

/* As pool_take, for an array that will be used whole: it gets large pages where there are any. */
void *session_take_large(session *pass, size_t count, size_t size);

/* Gives a session its zeroed tally. */
debye_status session_make_tally(session *pass, size_t words, debye_error *error);

/* Adds values to the tally, from any thread. */
void session_add(session *pass, size_t first_word, const double *values, size_t count);

/* Runs the units from *next to `end`, with the engine's run() or by sharing them among threads for
   its run_unit(). The options' progress callback is called on this thread before the first and a
   few times a second; when it stops or pauses the run, all units before *next are done and no
   other. */
debye_status session_run(session *pass, const engine *method, const sum_options *options,
                         uint64_t *next, uint64_t end, debye_error *error);

/* For a long unit of run(), from any thread. Once this is false the unit may be given up, if it has
   added nothing to the tally: run() then returns DEBYE_STOPPED with *next at that unit. */
bool session_goes_on(session *pass);

/* What phases rounded to double add to the variance of a sum. */
double rounding_variance(const task *work, int a, int b);

#endif
