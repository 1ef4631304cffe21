/* Pair sums: all that the rest of the library sees of the planner and the engines.

   Points come in groups and carry one weight in each channel. A component is one channel of one
   group, numbered group * channels + channel. For each pair of components the result is

       D_ab(q) = sum over i in a, j in b, i != j, of w_i w_j sinc(q r_ij)

   so that I(q) = self(q) + sum over all a and b of Re(f_a f_b*) D_ab(q).

   Calls with different results may be made from several threads at once. */
#ifndef DEBYE_SUM_SUM_H
#define DEBYE_SUM_SUM_H

#include <stddef.h>
#include <stdint.h>

#include "base/cell_runs.h"
#include "base/listener.h"
#include "base/pool.h"
#include "debye.h"
#include "sum/portable.h"
#include "sum/variance_basis.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t count;
    const double *xyz;     /* [count][3], finite */
    int groups;            /* at least 1; a group may be empty */
    const uint16_t *group; /* [count], or NULL when there is one group */
    int channels;          /* at least 1 */
    const double *weight;  /* [count][channels], signed; NULL for one channel of unit weights */
    size_t excluded_count;
    const size_t *excluded; /* [excluded_count][2]: points that are no pair, each pair once */
    /* The arrays are in the memory of the options' GPU. There is then a survey, one channel and no
       excluded pair. */
    bool is_on_gpu;
    const struct point_survey *survey; /* or NULL; with one, a plan does not read the arrays */
} sum_points;

typedef struct {
    double re, im;
} sum_complex;

typedef enum { SUM_WINDOW_POSITIVE, SUM_WINDOW_NONE } sum_window;

/* The points are one cell of an endless system, and need not lie inside it. D_ab then has a term
   for every image of j, i's own too, with r < cutoff - 1e-6. Each is multiplied by W(r / cutoff),
   and the same sum for an even density is taken off. Of an excluded pair, the nearest image is left
   out. */
typedef struct {
    double edge[3][3]; /* as rows */
    double cutoff;
    sum_window window;
} sum_periodic;

/* The points are one cell of a crystal, and stand for their copies in the cells of a particle. With
   several sizes, D_ab is the sum over them of share times D_ab. An excluded pair is left out within
   each cell. If its points differ only in the sign of their weight, they must be excluded from the
   same other points. There are fewer than 2^32 points in a size, and the job is not periodic. */
typedef struct sum_lattice {
    double edge[3][3]; /* as rows */
    size_t size_count;
    const cell_runs *sizes; /* the largest last */
    const double *share;    /* [size], not negative */
    /* Of the first size's share, a step's share have that cell too, and with it every cell of a
       larger share. All the steps together make the second size. */
    cell_growth growth;
    double vacancy; /* the chance that a copy is absent: 2/3 with a stacking, and otherwise 0 */
    /* A mixture of lattices of the same cell, which have no parts of their own: D_ab is then the
       sum of part_share times theirs. The last is the largest, and all else here is a copy of
       it. */
    size_t part_count;
    const struct sum_lattice *parts;
    const double *part_share;
} sum_lattice;

/* The points, with all their copies or images, are the sites of close-packed layers in all three
   registries. Each layer is filled in one of them at random, and D_ab is the mean. So the term of
   two sites m layers apart is multiplied by

       scale (1 + 2 Q_m) / 9 within one registry, and by scale (1 - Q_m) / 9 between two,

   with Q_0 = 1, Q_1 = -1/2 and Q_m = recurrence[0] Q_m-1 + recurrence[1] Q_m-2. The job has one
   channel. It is periodic with these edges, or on a lattice whose first edge is along theirs and
   whose others lie in the layers. */
typedef struct {
    double edge[3][3]; /* straight to the next layer; and two in a layer, 60 degrees apart */
    double middle;     /* of some layer, in first edges; a layer's sites are within half of one */
    double recurrence[2], scale;
    bool varies; /* distances that are kept must serve any recurrence */
    /* On a lattice: the points lie in the plane of its first and last edges, and each size is its
       own mirror image in that plane. Only the vectors on one side of it are then counted. */
    bool is_mirrored;
} sum_stacking;

/* Widths that depend on the distance. Each term of D_ab is multiplied by

       exp(-((U_a + U_b) max(0, 1 - delta1 / r - delta2 / r^2 + (qbroad r)^2) + (strain r)^2) q^2 /
   2)

   and the even density of a periodic system by exp(-(U_a + U_b + (strain r)^2) q^2 / 2). */
typedef struct {
    double delta1, delta2, qbroad; /* not negative */
    const double *variance;        /* [component]: U */
    double strain;
} sum_widths;

/* A variance of each point's own, for points with one channel. Each term is multiplied by

       exp(-scale (U_i + U_j) q^2 / 2)

   or, with widths, scale (U_i + U_j) is added to their U_a + U_b. */
typedef struct {
    const double *own; /* [count]: U, not negative */
    double scale;
    /* For the engines that interpolate. It covers the U of each group that has any above 0. Jobs
       whose distances are mixed or used again must have the same one. */
    variance_basis basis;
    double error; /* that it may cause, in the units of the tolerance */
} sum_variances;

/* Shell k holds the distances from half a step below first + k step to half a step above it. */
typedef struct {
    size_t count;
    double first, step;
} sum_shells;

typedef struct {
    sum_points points;
    size_t q_count;
    const double *q; /* finite and not negative, in any order */
    /* These two define the error that is to be kept small. Engines see no more than the factors,
       and those only with `intensity_only`. */
    const sum_complex *factor; /* [component][q]: f_a(q) */
    const double *self;        /* [q]: the self term, which is also the floor of the tolerance */

    /* The planner offers only the engines that have what these ask for. */
    const sum_periodic *periodic;   /* or NULL */
    const sum_widths *widths;       /* or NULL */
    const sum_variances *variances; /* or NULL */
    const sum_lattice *lattice;     /* or NULL; all but one engine get its points listed */
    const sum_stacking *stacking;   /* or NULL */
    bool keeps_distances;           /* for sum_result.distances */
    bool keeps_errors;              /* for sum_result.errors */
    bool intensity_only; /* sum_result.pairs may be NULL, which spares the square of many groups */
    /* With a count, there is no axis and the result is the sum of w_i w_j in each shell, exactly.
       Of `periodic` only the edges are used. */
    sum_shells shells;
} sum_job;

typedef enum { SUM_DEVICE_AUTO, SUM_DEVICE_CPU, SUM_DEVICE_GPU } sum_device;

/* What lasts from one sum of a job to the next. Of the sums that share one, only those with
   SUM_DEVICE_CPU may be on another thread than the listener's. */
typedef struct sum_context sum_context;

typedef struct {
    double tolerance;
    const char *method; /* one of sum_method_name(), or NULL for the cheapest */
    sum_device device;
    int gpu;             /* which one, from 0 */
    int threads;         /* 0: as many as the process was given */
    bool spares_threads; /* a brief sum may leave some of them asleep */
    bool is_one_of_many; /* small jobs of one context, which share the plans of an FFT */
    /* Many jobs like this will be given to sum_run_together. Only their intensity or their
       distances are wanted, and their self term is at least the sum of w |f|^2. */
    bool runs_together;
    double memory;              /* bytes of host memory allowed; 0: what the process was given */
    double gpu_memory;          /* bytes of the GPU's memory allowed; 0: all */
    double memory_taken;        /* bytes of that allowance which the caller holds or will hold */
    double repeats;             /* how many jobs like this will share the start of a GPU; 0 is 1 */
    bool has_started_gpu;       /* so none of them pays for that */
    const char *instructions;   /* "AVX-512", "AVX2" or "portable"; NULL for the best there is */
    debye_progress_fn progress; /* may be NULL */
    void *progress_context;
    struct sum_delegate *delegate; /* shares sums among ranks and saves them; may be NULL */
    sum_context *context;          /* may be NULL */
    double share; /* of the work of the sum that this is a member of, for a checkpoint; 0 is 1 */
} sum_options;

/* An engine's own parameters: plain data, so that a plan can be stored. */
typedef struct {
    bool chosen;
    double value[16];
} sum_tuning;

/* How a job is to be done. Running a plan fills in its tuning; run again, on the next frame say,
   it starts from that tuning. */
typedef struct {
    const char *method;
    sum_device device;    /* never SUM_DEVICE_AUTO */
    char device_name[16]; /* "cpu" or "gpu:0" */
    char processor[96];   /* "AVX2" or "NVIDIA H100 80GB HBM3" */
    int threads;
    double seconds;       /* expected, starting the device included */
    double start_seconds; /* the part of that which only the first run pays */
    double bytes;         /* expected peak of host memory, memory_taken included */
    double target;        /* the error that the engine aims for */
    int engine;
    sum_tuning tuning;
} sum_plan;

/* The distribution of a job's distances, from which the sums can be had again at any q up to the
   job's largest, with no pass over the pairs. */
typedef struct sum_distances sum_distances;

typedef struct {
    pool memory;            /* owns the arrays: release it when done, also after a failure */
    double *pairs;          /* [sum_pair_index(a, b)][q]: D_ab(q); or [...][shell] */
    double *intensity;      /* [q]: I(q) */
    double error_estimate;  /* the largest over q, in the units of the tolerance's definition */
    double seconds;         /* tiling, copies, kernels and the transform; not starting the device */
    int passes;             /* more than 1 when an estimate sent the engine round again */
    bool gpu_did_not_start; /* the run failed, and before the GPU had done any of it */
    const sum_distances *distances; /* if the job keeps them */
    /* Of each pair, for sum_reweigh; NULL unless the job keeps them and the engine has no
       distances. */
    double *errors;
} sum_result;

/* One of several sums that are run side by side. */
typedef struct {
    const sum_job *job;
    const sum_options *options;
    sum_plan *plan;
    sum_result *result;   /* zeroed */
    debye_status *status; /* these two are written only if the sum fails */
    debye_error *cause;
} sum_item;

/* A weighted sum of distributions. A zeroed one is empty. */
typedef struct {
    pool memory;
    sum_distances *distances;
} sum_mixture;

typedef struct {
    double error;   /* the largest |I - I_reference| / max(I_reference, self) */
    double q;       /* where it was found */
    size_t points;  /* how many were compared: fewer than all when the job is too large */
    size_t q_count; /* at how many q, likewise */
} sum_validation;

/* The share of a GPU's start that one job pays. */
static inline double sum_share_of_start(const sum_options *options) {
    return options->has_started_gpu ? 0 : options->repeats > 1 ? 1 / options->repeats : 1;
}

EVERYWHERE size_t sum_pair_index(size_t a, size_t b) {
    return a > b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
}

/* How many times a point is there, in the mean over the sizes. Once, with no lattice. */
double sum_copies(const sum_lattice *lattice, size_t point);

/* How many points a job has, or its largest size. */
size_t sum_point_count(const sum_job *job);

/* The methods that are built in, from index 0 until NULL. */
const char *sum_method_name(size_t index);

/* The back ends that are built in, for --version: "CPU (AVX-512, AVX2, portable), CUDA 13.0". */
const char *sum_back_ends(void);

/* Bytes of host memory that the process was given: the least of the machine's, the cgroup's and
   the address-space limit. */
double sum_memory_given(void);

/* Threads that the process was given: by affinity, the cgroup's quota and OMP_NUM_THREADS. */
int sum_threads_given(void);

/* The listener is warned when SUM_DEVICE_AUTO passes over a GPU that does not work. NULL when there
   is no memory. From the first call on, the child of a fork can make sums too. */
sum_context *sum_context_create(const listener *caller);

/* Lets a GPU that has failed be tried again. */
void sum_context_renew(sum_context *context);

/* Takes NULL too. */
void sum_context_destroy(sum_context *context);

/* Chooses the engine and the device. Needs neither job->factor nor job->self, which may still be
   NULL. A job that does not fit in memory is DEBYE_BAD_INPUT, with the nearest plan filled in; a
   GPU that was named and is not there is DEBYE_FAILED. */
debye_status sum_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                           debye_error *error);

/* Computes the sums, again and tighter until the error estimate is within the tolerance. With
   SUM_DEVICE_AUTO, a plan whose GPU does not start is replaced by one for the CPU. The thread's
   current CUDA device is the caller's in the progress callback, and afterwards. */
debye_status sum_run(const sum_job *job, const sum_options *options, sum_plan *plan,
                     sum_result *result, debye_error *error);

/* Whether a plan is for sum_run_together, which only options that ask for it can give. */
bool sum_runs_together(const sum_plan *plan);

/* Runs many jobs in one launch of a GPU. Their results have no pairs, unless they keep their
   distances. A job that cannot go that way gets a plan of its own. The failure of one is its own;
   what is returned is a stop, or the GPU's. */
debye_status sum_run_together(sum_item *items, size_t count, const sum_options *options,
                              debye_error *error);

/* The sums of a kept distribution. Of the job it reads the axis, the factors, the self term, the
   widths, the variances and the stacking. The caller judges the error estimate, which is infinite
   when q is past what the distribution was made for. */
debye_status sum_from_distances(const sum_distances *distances, const sum_job *job,
                                const sum_options *options, sum_result *result, debye_error *error);

/* The sums of a distribution as a table in q, from which they can be read many times as quickly. */
typedef struct sum_spectrum sum_spectrum;

/* Gives NULL where no table would serve jobs like this one. It borrows the distances. */
debye_status sum_make_spectrum(const sum_distances *distances, const sum_job *job,
                               const sum_options *options, pool *memory,
                               const sum_spectrum **spectrum, debye_error *error);

/* As sum_from_distances, for just the pairs and with no estimate: that is 0, or else infinite. */
debye_status sum_from_spectrum(const sum_spectrum *spectrum, const sum_job *job,
                               const sum_options *options, sum_result *result, debye_error *error);

double sum_distances_bytes(const sum_distances *distances);

/* Makes the intensity and the estimate of a result that has its pairs and errors, for a job that
   differs from theirs only in its factors and self term. */
debye_status sum_reweigh(const sum_job *job, sum_result *result, debye_error *error);

/* Adds `weight` times a distribution. All must have the same components, cutoff and window. */
debye_status sum_mix(sum_mixture *mixture, const sum_distances *part, double weight,
                     debye_error *error);

/* The sum over n of amplitude[row][n] sinc(x[n] y), for any x and y that are not negative. */
typedef struct {
    size_t count, rows;
    const double *x, *amplitude;
} sum_series;

/* Writes a series to sums[row][k], at each y[k]. It is quickest where those are evenly spaced. */
debye_status sum_series_at(const sum_series *series, const double *y, size_t y_count,
                           const sum_options *options, double *sums, debye_error *error);

/* The same in two steps, for many series with the same x and y. The plan borrows the x, and any
   number of threads may use it. One that `is_reused` dozens of times may take longer to make. */
typedef struct sum_series_plan sum_series_plan;
debye_status sum_plan_series(const double *x, size_t count, const double *y, size_t y_count,
                             bool is_reused, const sum_options *options, pool *memory,
                             const sum_series_plan **plan, debye_error *error);
debye_status sum_planned_series(const sum_series_plan *plan, const double *amplitude, size_t rows,
                                const sum_options *options, double *sums, debye_error *error);

/* Writes exp(-rate x^2) for each x, where the rate is not negative, with vector instructions. */
void sum_gaussians(double rate, const double *x, size_t count, double *values);

typedef struct {
    size_t count, groups;
    const uint16_t *group;       /* [count], or NULL for one group */
    const double *weight, *rate; /* [count]; no rate is negative */
} sum_gaussian_terms;

/* Writes to sums[group][q] the sum of weight exp(-rate q^2), exact to rounding. */
debye_status sum_many_gaussians(const sum_gaussian_terms *terms, const double *q, size_t count,
                                double *sums, debye_error *error);

/* Compares a result with the reference engine's, or, where that would take more than about
   `seconds`, compares the two engines on a subset. The caller judges the error found. */
debye_status sum_validate(const sum_job *job, const sum_options *options, const sum_plan *plan,
                          const sum_result *result, double seconds, sum_validation *validation,
                          debye_error *error);

#ifdef __cplusplus
}
#endif

#endif
