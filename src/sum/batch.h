/* Sums and gradients of many structures at once on a GPU, where their arrays may stay.

   The members of a batch are copies of a pattern, which gives each point its group. Every point has
   its own variance U. For each member and q the sum is

       P(q) = sum over i != j of w_i w_j product_ab(q) sinc(q r_ij) exp(-(U_i + U_j) q^2 / 2)

   with the images, window, even density and widths of sum.h. Its error is within the tolerance
   times the sum of w_i product_aa(q), or times the intensity where that is larger.

   A call may find a batch that it cannot do: see `is_done`. The engines can do any, a member at a
   time, and they say what is wrong with bad input. */
#ifndef DEBYE_SUM_BATCH_H
#define DEBYE_SUM_BATCH_H

#include "sum/portable.h"
#include "sum/sum.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { BATCH_MOST_GROUPS = 64, BATCH_TILE_POINTS = 128 };

/* A set is the points of one group in one member, and is numbered member * groups + group. */
typedef struct {
    uint32_t members, points, tiles;
    uint32_t largest_set, largest_member;
    int groups;
    const uint32_t *first_point, *first_tile; /* of each set, and one past the last */
    const uint32_t *order;                    /* the points, set by set */
    const double *weight, *variance;          /* [points]; NULL for 1 and for 0 */
} batch_pattern;

/* Fills in a pattern that has its members, groups, weights and variances. `sizes` has the points of
   each member, fewer than 2^31 in all, and `group` the group of each point. */
debye_status batch_pattern_make(const size_t *sizes, const uint16_t *group, pool *memory,
                                batch_pattern *pattern, debye_error *error);

typedef struct {
    void *at; /* NULL when there is none */
    bool is_single;
} real_array;

/* The arrays of each point of each copy, or the derivatives by them. */
typedef struct {
    real_array xyz;      /* times xyz_scale, they are the positions */
    real_array weight;   /* from 0 to 1; it multiplies the pattern's */
    real_array variance; /* times variance_scale, it replaces the pattern's */
} batch_arrays;

typedef struct {
    batch_pattern pattern; /* on the host */
    size_t copies;
    /* These arrays, and every real_array of the calls below. Those on the host are in double, and
       have no curve; and those on the GPU have one. */
    bool is_on_host;
    batch_arrays arrays;
    double xyz_scale, variance_scale;
    /* A member with more points than this times its radius of gyration cubed is not done. */
    double most_crowding;
    const sum_periodic *periodic; /* or NULL */
    const sum_widths *widths;     /* or NULL; it needs no variances */
} batch_job;

/* Over all the members. */
typedef struct {
    bool is_sound;   /* the arrays hold only what they may */
    double diameter; /* no two points of a member are farther apart */
    double variance; /* the largest */
} batch_extent;

/* On the host. */
typedef struct {
    size_t q_count;
    const double *q;
    const double *product; /* [sum_pair_index(a, b)][q] */
    const double *even;    /* [q] of a periodic job: the window's transform over the volume */
    /* [q], or NULL. P gains this times each point's pair with itself. Only for a periodic job. */
    const double *overlap;
    const sum_complex *factor; /* [group][q] */
} batch_terms;

/* Fills in the products and the even density of terms that have their axis. They borrow
   `factor`, which is [group][q]. Any `gain` [q] multiplies the products. */
debye_status batch_terms_make(const batch_job *job, const sum_complex *factor, const double *gain,
                              pool *memory, batch_terms *terms, debye_error *error);

/* Row n has the entries from first[n] to first[n + 1]. */
typedef struct {
    const uint32_t *first, *column;
    const double *value;
} sparse_matrix;

/* On the host: what is made of P. With n_a the sum of a group's weights, and N that of all,

       z(q) = P + sum of n_a square_a(q),    or with factors    P N / |sum of n_a factor_a(q)|^2

       y = offset + (map z) / (sum of n_a divisor_a) */
typedef struct {
    size_t rows;
    const double *square;      /* [group][q] */
    const sum_complex *factor; /* [group][q], or NULL */
    double most_cancellation; /* z is nan past this ratio of the mean square to the mean, squared */
    const double *divisor;    /* [group][row], or NULL for no division */
    const double *offset;     /* [row]; nan at a row that has no value */
    /* The map is a matrix, or else: envelope[row] node_weight[q] sinc(node[q] r[row]). */
    sparse_matrix map, transpose;
    const double *r, *envelope, *node, *node_weight;
} batch_curve;

typedef struct sum_batch sum_batch;

/* Starts the GPU of the options. The work goes on `*stream`, a cudaStream_t, or with NULL on the
   thread's own. Close the batch after a failure too. */
debye_status batch_start(const sum_options *options, void *const *stream, sum_batch **batch,
                         debye_error *error);

/* Takes NULL too. The stream's work is then done. */
void batch_close(sum_batch *batch);

/* Refuses an array that is not in the memory of the batch's GPU. NULL is allowed. */
debye_status batch_check_array(sum_batch *batch, const void *array, const char *name,
                               debye_error *error);

/* From the GPU to the host, or back. */
debye_status batch_copy(sum_batch *batch, void *to, const void *from, size_t bytes,
                        debye_error *error);

/* Gives the batch its members, in place of any that it had. It borrows the job. */
debye_status batch_take(sum_batch *batch, const batch_job *job, batch_extent *extent,
                        debye_error *error);

typedef struct {
    const batch_terms *terms;
    const batch_curve *curve; /* or NULL for P itself */
    double tolerance;
    /* Of y, where a derivative by the weights needs it: that is, with factors or divisors. */
    double value_tolerance;
    real_array rows; /* [member][row of the curve, or q]: the values, or a gradient's slopes */
    int threads;     /* of the host, for the members that an engine sums in place */
} batch_request;

/* Writes the rows; and for arrays on the host, the estimates of their errors to any errors[member].
   It leaves to the host a member that the engines would do far sooner from there. */
debye_status batch_values(sum_batch *batch, const batch_request *request, double *errors,
                          bool *is_done, debye_error *error);

/* The derivatives of the sum of slopes times rows, by the arrays, with the error of sum_gradient.
   With a curve they are written, and otherwise they are added. */
debye_status batch_gradient(sum_batch *batch, const batch_request *request,
                            const batch_arrays *derivatives, bool *is_done, debye_error *error);

#ifdef __cplusplus
}
#endif

#endif
