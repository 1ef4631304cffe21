/* How the distances of a batch are laid out.

   r sinc(q r) is a sine, and damping it is a convolution with a Gaussian in r. So a pair can be
   spread by a Gaussian onto evenly spaced nodes, from which one matrix product gives every q. A
   gradient takes the same steps backwards. A pair touches 30 nodes or more, so most pairs go
   through narrow cells: they are added to the moments of a cell, or read its polynomial. */
#ifndef DEBYE_SUM_BATCH_GRID_H
#define DEBYE_SUM_BATCH_GRID_H

#include "sum/batch.h"
#include "sum/gradient/terms.h"
#include "sum/period.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double least_variance, most_variance; /* in any member */
} group_survey;

typedef struct {
    double diameter;
    double widest_spread; /* of the variances within one set */
    group_survey group[BATCH_MOST_GROUPS];
} batch_survey;

typedef enum { CELLS_NONE, CELLS_OF_MOMENTS, CELLS_IN_FLOAT, CELLS_IN_DOUBLE } cell_kind;

enum { BATCH_MOMENTS = 6, FLOAT_COEFFICIENTS = 4 };

/* A cell of moments has the sums of w (2 t)^m in these units, with each weight as a share of the
   heaviest in its set, and last the low part of the first. An odd number of words also spreads the
   cells over all the banks. */
enum { CELL_WORDS = BATCH_MOMENTS + 1 };
#define MOMENT_UNIT 0x1p21F

typedef struct {
    double longest;       /* of the distances that count */
    double window_cutoff; /* of the positive window, or 0 */
    bool has_widths;
    sum_widths widths;
    double q_max, least_frequency;
    double most_partners; /* of one point */

    double step; /* node n is at n step */
    int nodes;
    int margin; /* no Gaussian reaches more nodes to one side */

    cell_kind kind;
    cell_rule rule;
    double width;         /* cell n holds the distances that round to n width */
    int first, end;       /* of the cells */
    int beyond;           /* no pair that counts is placed in this cell, however it is rounded */
    bool has_float_nodes; /* there are no cells, and the pairs touch the nodes in float */
    double float_error;   /* of those nodes' values, but for their noise */
    bool has_rest;        /* some pairs may be in no cell */
    double truncation;    /* the error of a cell's moments, for a wave of size 1 */

    double pairs; /* that are met in the largest member, about */
} batch_grid;

/* Seconds for a pair, in a cell or not, on a GPU that makes 3e13 operations a second. */
#define BATCH_CELL_SECONDS 4e-12
#define BATCH_NODE_SECONDS 1e-10
#define BATCH_FLOAT_NODE_SECONDS 3.5e-11

static inline double batch_pair_seconds(const batch_grid *grid) {
    return grid->has_float_nodes      ? BATCH_FLOAT_NODE_SECONDS
           : grid->kind == CELLS_NONE ? BATCH_NODE_SECONDS
                                      : BATCH_CELL_SECONDS;
}

#define BATCH_LEAST_FLOAT_TOLERANCE 4e-6

/* In float, a Gaussian is cut off so many deviations out, and what it then loses is this share of a
   term. Errors of its shape grow by the gain at q_max, and leave the last figure of a pattern. */
#define FLOAT_NODE_REACH 6.3F
#define FLOAT_NODE_TAIL 3e-8
#define FLOAT_NODE_GAIN 59.0F
#define FLOAT_NODE_ERROR 1e-5

/* The standard deviation of a distance in float, from a tile of this radius. So many of them also
   allow for one point's rounding being shared by its pairs in a unit. */
#define FLOAT_DISTANCE_SIGMAS 30
EVERYWHERE float float_distance_noise(float r, float radius, float cell_width) {
    return 0x1p-24F * (0.55F * sqrtf(r * r + 1.5F * radius * radius) + 8 * cell_width);
}

/* How many images on each side, along one edge, a point of the cell can meet. */
EVERYWHERE double batch_images_along(const periodic_cell *cell, double cutoff, int axis) {
    return ceil(cutoff * length_of(cell->reciprocal[axis]));
}

/* The even density of a box is taken off exactly, which leaves the bias of float. This is that, for
   each point and a unit density: the error of the shape times the envelope of window_transform, and
   the window's own error. */
EVERYWHERE double float_node_bias(double cutoff, bool has_window, double q, double q_max) {
    const double x = greater(q * cutoff, 1e-9), z = x / 2, cube = cutoff * cutoff * cutoff;
    const double root = M_PI * M_PI / (z * greater(z * z - M_PI * M_PI, 1e-9));
    const double ball = 4 * M_PI / 3 * cube;
    const double even = has_window ? cube / M_PI * lesser(1, root * root)
                                   : ball * lesser(1, 3 * (1 + x) / (x * x * x));
    const double height = q / greater(q_max, 16 / cutoff);
    return FLOAT_NODE_ERROR * pow((double)FLOAT_NODE_GAIN, height * height - 1) * even +
           (has_window ? 1e-8 * ball * lesser(1, 1.5 / x) : 0);
}

/* What nodes in float leave of a member's values, from q_min to q_max. `periodic` may be NULL. */
double batch_float_error(size_t points, const sum_periodic *periodic, double q_min, double q_max);

/* The rest of the tolerance is for the noise. */
static inline bool batch_nodes_suit_float(double error, double tolerance) {
    return tolerance >= error + greater(2 * FLOAT_NODE_ERROR, 0.3 * tolerance);
}

/* About how many pairs the kernels meet in a member, with those that only fill their tiles. */
double batch_pairs_met(size_t points, const sum_periodic *periodic);

/* False when the nodes would be too many. The cells are of the kind that is wanted; or in double,
   where float will not serve a gradient; or there are none. */
bool batch_lay_out(const batch_job *job, const batch_survey *survey, const batch_terms *terms,
                   double tolerance, cell_kind wanted, batch_grid *grid);

#ifdef __cplusplus
}
#endif

#endif
