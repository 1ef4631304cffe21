/* A job as the engines see it: sets of weighted points, a sorted axis, and no physics. */
#ifndef DEBYE_SUM_TASK_H
#define DEBYE_SUM_TASK_H

#include "sum/stacking/chances.h"

typedef struct {
    double low[3], high[3];
} box;

/* The points of one component whose weight is not zero. */
typedef struct {
    size_t count;
    double scale;               /* the weight of largest size; engines see weights over this */
    bool uniform;               /* all weights are equal, so engines see ones */
    double sum, sizes, squares; /* of the weights that engines see: w, |w| and w^2 */
} point_set;

/* What task_make would find by looking at every point. */
typedef struct point_survey {
    const point_set *sets;
    double diameter;
    box bounds;
} point_survey;

/* What a job may ask of an engine besides the plain sum. */
typedef enum {
    FEATURE_PERIODIC = 1,
    FEATURE_SHARP_CUTOFF = 2,
    FEATURE_WIDTHS = 4,
    FEATURE_SHELLS = 8,
    FEATURE_DISTANCES = 16,
    FEATURE_LATTICE = 32, /* an engine that has this one can do nothing without it */
    FEATURE_VARIANCES = 64,
    FEATURE_PROFILES = 128,
    FEATURE_COLUMNS = 256, /* of a lattice: see lattice/columns.h */
    FEATURE_STRAIN = 512,
    FEATURE_STACKING = 1024,
    FEATURE_POINTS_ON_GPU = 8192,
    /* These two are only offered, and an engine need not have them. */
    FEATURE_ONE_OF_MANY = 2048,
    FEATURE_TOGETHER = 4096
} feature;

typedef struct {
    const sum_points *points;
    int set_count;
    const point_set *sets; /* one for each component */
    size_t pair_count;     /* of sets, numbered by sum_pair_index */
    size_t entries;        /* points in all the sets together */
    double point_pairs;    /* unordered pairs of those; with a cutoff, about how many it has */
    box bounds;
    double diameter; /* the longest distance that can count */

    unsigned features, offered;
    const sum_periodic *periodic;   /* or NULL */
    periodic_cell cell;             /* reduced; zero unless periodic */
    double cutoff;                  /* only distances below it count; may be infinite */
    double within;                  /* pairs within the cutoff, for each pair of points, about */
    const sum_widths *widths;       /* or NULL */
    const sum_variances *variances; /* or NULL */
    const sum_lattice *lattice;     /* or NULL; the sets are then those of the mean particle */
    stack_chances stack;
    sum_shells shells; /* with a count, there is no axis */

    size_t q_count;
    const double *q;       /* ascending and above 0 */
    const size_t *place;   /* where each stands in the job's axis */
    bool is_axis_as_given; /* none was left out or moved, so place[k] is k */
    double q_max;
    double q_step; /* 0 unless the axis is even */

    /* With profiles, all groups are one set, and each term is multiplied by Re(p_i p_j*). A group's
       profile p is its factor over the largest at that q. */
    const uint16_t *profile_of; /* [point] */
    const double *profiles;     /* [group][real, imaginary][profile_stride]; NULL with no factors */
    size_t profile_stride;      /* the axis, padded with zeros to whole vectors */
    const sum_complex *largest_factor; /* [q of the job] */

    double target; /* the error to aim for, were all scattering factors equal */
    bool retried;  /* a pass has missed it, so the worst is to be assumed */
} task;

/* Whether task_make gives a job profiles. */
static inline bool job_has_profiles(const sum_job *job) {
    return job->intensity_only && job->points.group && job->points.channels == 1 && !job->widths &&
           !job->variances && !job->lattice && !job->shells.count && !job->keeps_distances &&
           !job->keeps_errors;
}

debye_status task_make(const sum_job *job, int threads, pool *memory, task *work,
                       debye_error *error);

/* Sorts an axis into a task that has its diameter. The q at which every sinc is 1 are left out, or
   with `keeps_flat` raised to the largest such. */
debye_status task_take_axis(const double *given, size_t given_count, bool keeps_flat, pool *memory,
                            task *work, debye_error *error);

/* How many sums a pair of components has. */
static inline size_t job_columns(const sum_job *job) {
    return job->shells.count ? job->shells.count : job->q_count;
}

static inline size_t task_columns(const task *work) {
    return work->shells.count ? work->shells.count : work->q_count;
}

/* The middle of shell 0, in steps. It is a little low, so that a distance on the edge between two
   shells goes to the upper one however it was rounded. */
static inline double shells_origin(const sum_shells *shells) {
    return shells->first / shells->step - 1e-7;
}

/* What a window adds to the frequencies in a term. */
static inline double task_window_frequency(const task *work) {
    return work->periodic && !(work->features & FEATURE_SHARP_CUTOFF) ? 2 * M_PI / work->cutoff : 0;
}

/* The highest frequency in a term, widths aside. */
static inline double task_highest_q(const task *work) {
    return work->q_max + task_window_frequency(work);
}

/* From an engine's sum to D_ab: engines count a pair once and see scaled weights. */
static inline double task_scale(const task *work, int a, int b) {
    return (a == b ? 2 : 1) * work->sets[a].scale * work->sets[b].scale;
}

EVERYWHERE int point_group(const sum_points *points, size_t i) {
    return points->group ? points->group[i] : 0;
}

EVERYWHERE double point_weight(const sum_points *points, size_t i, int channel) {
    return points->weight ? points->weight[i * (size_t)points->channels + (size_t)channel] : 1;
}

static inline bool task_has_own_terms(const task *work) {
    return work->features & (FEATURE_VARIANCES | FEATURE_PROFILES);
}

static inline double task_set_variance(const task *work, int set) {
    return work->widths ? work->widths->variance[set] : 0;
}

static inline double task_own_variance(const task *work, size_t i) {
    return work->variances ? work->variances->scale * work->variances->own[i] : 0;
}

/* Both together, of a point with one channel. */
static inline double task_variance(const task *work, size_t i) {
    return task_set_variance(work, point_group(work->points, i)) + task_own_variance(work, i);
}

/* The weight that engines see, of a point with one channel. */
static inline double task_weight(const task *work, size_t i) {
    const double weight = point_weight(work->points, i, 0);
    return weight == 0 ? 0 : weight / work->sets[point_group(work->points, i)].scale;
}

/* NULL unless the task has profiles. */
static inline const double *task_profile(const task *work, size_t i) {
    return work->profiles ? &work->profiles[2 * work->profile_stride * work->profile_of[i]] : NULL;
}

/* From one point to another, or to its nearest image. */
double task_distance(const task *work, size_t i, size_t j);

/* The sum of w^2 over all sets: the floor of the tolerance, were all scattering factors 1. */
double task_floor(const task *work);

/* How many unordered pairs of points two sets have; with a cutoff, about. */
double task_pairs_between(const task *work, int a, int b);

EVERYWHERE box box_empty(void) {
    const box empty = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return empty;
}

EVERYWHERE void box_include(box *bounds, const double point[3]) {
    UNROLL
    for (int k = 0; k < 3; k++) {
        bounds->low[k] = lesser(bounds->low[k], point[k]);
        bounds->high[k] = greater(bounds->high[k], point[k]);
    }
}

void box_join(box *bounds, const box *other);
double box_diagonal(const box *bounds);
int box_longest_axis(const box *bounds);

#endif
