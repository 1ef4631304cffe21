/* The lattice of wave vectors that the Fourier engine sums over, and its blocks.

   The points lie in one corner of a periodic cube. Mode n is the wave vector 2 pi n / period, and
   half of them are enough: those with n_z >= 0. A block of modes is had from one grid: each point
   is given its phase at the block's middle and spread by a kernel, the grid is transformed, and the
   kernel is divided out. Unit 0 is a small block about n = 0, where |A|^2 is huge and cancels; it
   is done in double with a wide kernel, and the other blocks leave its modes out.

   A periodic system brings its own cell, which it fills. Its modes are on the reciprocal lattice,
   and the period is only the unit of their length: a mode's |n| is |k| period / 2 pi. */
#ifndef DEBYE_SUM_FOURIER_BLOCKS_H
#define DEBYE_SUM_FOURIER_BLOCKS_H

#include "sum/portable.h"

enum { LEAST_WIDTH = 4, WIDEST_SINGLE = 8, MOST_WIDTH = 16 };
/* The widths of kernel that are built. */
#define FOR_EACH_WIDTH(DO) DO(4) DO(5) DO(6) DO(7) DO(8) DO(10) DO(12) DO(14) DO(16)
/* The sizes of grid that transform quickly. Only a GPU has the last two, and only in float. */
/* clang-format off */
#define FOR_EACH_GRID(DO) \
    DO(48) DO(64) DO(80) DO(96) DO(128) DO(160) DO(192) DO(256) DO(320) \
    DO(384) DO(512) DO(640) DO(768) DO(1024) DO(1280) DO(1536) DO(2048) DO(2560) DO(3072)
/* clang-format on */
enum { LEAST_MAIN_GRID = 128, WIDEST_DOUBLE_GRID = 2048 };
/* Points are sorted into bricks of this many cells a side. */
enum { BRICK = 16 };
/* The power of the modes is kept as a distribution in |n|, with this many bins to a unit. */
enum { BINS_A_MODE = 4, SHELL_MOMENTS = 12 };

/* A cube's modes fall into shells of equal n^2. Those of any other cell are interpolated onto the
   four nearest of a row of evenly spaced shells. */
typedef struct {
    int shells_a_mode;  /* to a unit of |n|; 0 for a cube */
    double basis[3][3]; /* of the reciprocal lattice, in that unit */
} mode_shells;

typedef struct {
    mode_shells shells;
    int reach[3];             /* the largest index along each axis that is within the top */
    double nearest, furthest; /* |n| where the largest index is 1: at least, and at most */
    double density;           /* modes in a unit of volume */
} mode_lattice;

typedef struct {
    double period;
    double blur;     /* of the window's edge, which is at period / 2: a Gaussian's deviation */
    int top;         /* modes up to this |n| are summed */
    int grid;        /* 0 when the central block holds them all */
    int centre_grid; /* no larger than grid */
    int centre_width;
    bool single;
    /* For each width of kernel, the least |n| at which it is good enough. */
    float from_mode[MOST_WIDTH - LEAST_WIDTH + 1];
    /* Every block has as many cells a mode as the central one. Older checkpoints have 0 here. */
    bool is_fine;
    mode_lattice modes; /* follows from the task, so it comes last and is not stored */
} fourier_tuning;

enum { STORED_TUNING_BYTES = offsetof(fourier_tuning, modes) };

typedef struct {
    int first[3], count[3]; /* its modes; count[0] is 0 when it has none */
    int middle[3];
    int hole;                        /* modes with -hole <= n < hole on every axis are left out */
    int64_t least_shell, most_shell; /* both included */
    mode_shells shells;
    int grid;        /* cells along the period */
    int occupied[3]; /* those that the points reach; past the grid's end they wrap round */
    int width;
    bool single;
} k_block;

/* A point in periods from the cube's corner. */
typedef struct {
    double at[3];
    double weight;
} placed_point;

/* A Kaiser-Bessel function, as a polynomial for each cell that it covers. A point a fraction t into
   cell c gives cell c + j the sum over d of series[d][j] * (2 t - 1)^d. */
typedef struct {
    int width; /* 0 until made; the degree is 2 more */
    double series[MOST_WIDTH + 3][MOST_WIDTH];
    size_t gains;
    double *gain; /* [|mode - middle|]: 1 / (the kernel's transform)^2 */
} spread_kernel;

EVERYWHERE bool in_hole(const k_block *block, int x, int y, int z) {
    return x >= -block->hole && x < block->hole && y >= -block->hole && y < block->hole &&
           z < block->hole;
}

/* The least and the most n^2 along one axis. */
EVERYWHERE int64_t block_nearest_square(const k_block *block, int k) {
    const int64_t last = block->first[k] + block->count[k] - 1;
    const int64_t nearest = block->first[k] > 0 ? block->first[k] : last < 0 ? last : 0;
    return nearest * nearest;
}

EVERYWHERE int64_t block_furthest_square(const k_block *block, int k) {
    const int64_t first = block->first[k];
    const int64_t last = first + block->count[k] - 1;
    return -first > last ? first * first : last * last;
}

/* The first of a block's cells that a brick of another grid lies in, along an axis. */
EVERYWHERE int brick_origin(const k_block *block, int brick_grid, int brick) {
    return brick * BRICK * block->grid / brick_grid;
}

/* Where a mode comes out of a transform. */
EVERYWHERE int mode_place(const k_block *block, int axis, int k) {
    const int offset = block->first[axis] + k - block->middle[axis];
    return offset < 0 ? offset + block->grid : offset;
}

/* The first shell in a bin of the distribution. */
EVERYWHERE int64_t first_shell(int shells_a_mode, int64_t bin) {
    const int64_t scale = (int64_t)4 * BINS_A_MODE * BINS_A_MODE;
    if (shells_a_mode)
        return (2 * bin - 1) * (shells_a_mode / (2 * BINS_A_MODE));
    return bin <= 0 ? 0 : ((2 * bin - 1) * (2 * bin - 1) + scale - 1) / scale;
}

/* The |n| of a shell. */
EVERYWHERE double shell_radius(int shells_a_mode, int64_t shell) {
    return shells_a_mode ? (double)shell / shells_a_mode : sqrt((double)shell);
}

EVERYWHERE int64_t bin_of_shell(int shells_a_mode, int64_t shell) {
    return (int64_t)(BINS_A_MODE * shell_radius(shells_a_mode, shell) + 0.5);
}

EVERYWHERE double mode_length(const mode_shells *shells, double x, double y, double z) {
    double square = 0;
    UNROLL
    for (int k = 0; k < 3; k++) {
        const double along =
            x * shells->basis[0][k] + y * shells->basis[1][k] + z * shells->basis[2][k];
        square += along * along;
    }
    return sqrt(square);
}

/* The first of the four even shells that a mode goes to, and their shares by Lagrange's formula. It
   is negative for a mode that is left out: k = 0, which is the mean density, or one past the
   top. */
EVERYWHERE int64_t mode_shares(const k_block *block, int x, int y, int z, double shares[4]) {
    const double place = block->shells.shells_a_mode * mode_length(&block->shells, x, y, z);
    const int64_t shell = (int64_t)place;
    const double t = place - (double)shell;
    shares[0] = t * (t - 1) * (t - 2) * (-1 / 6.0);
    shares[1] = (t + 1) * (t - 1) * (t - 2) * 0.5;
    shares[2] = (t + 1) * t * (t - 2) * -0.5;
    shares[3] = (t + 1) * t * (t - 1) * (1 / 6.0);
    return shell + 2 <= block->most_shell ? shell - 1 : -1;
}

/* Adds a shell of modes to the moments of its bin. */
EVERYWHERE void add_shell(double radius, int64_t bin, double power, double *moments) {
    const double x = BINS_A_MODE * radius - (double)bin;
    UNROLL
    for (int n = 0; n < SHELL_MOMENTS; n++) {
        moments[n] += power;
        power *= x;
    }
}

/* What turns a block's transforms of two sets into words of the tally. Shells are summed as
   integers, so that the order does not matter. */
typedef struct {
    int a, b;
    double to_integer; /* from A_a A_b* */
    double to_tally;   /* from those integers */
    size_t first_word; /* of bin 0 */
    int fields;        /* words a bin */
} shell_sum;

#ifndef __CUDACC__

/* How the modes are divided, the central block aside. */
typedef struct {
    double along[3]; /* blocks */
    double side[3];  /* modes in each */
} block_layout;

block_layout blocks_layout(const fourier_tuning *tuning);
uint64_t blocks_count(const fourier_tuning *tuning);

/* `extent` is the points' along each axis, in periods. */
k_block block_of_unit(const fourier_tuning *tuning, const double extent[3], uint64_t unit);

/* The narrowest kernel that is good enough from this |n| on. */
int blocks_width(const fourier_tuning *tuning, double mode);

/* A block at least as large in every way as any but the central one, or else as that. */
k_block blocks_largest(const fourier_tuning *tuning, const double extent[3], bool central);

static inline int blocks_reach(const fourier_tuning *tuning) {
    const int *reach = tuning->modes.reach;
    return (int)greater(reach[0], greater(reach[1], reach[2]));
}

static inline int blocks_hole(const fourier_tuning *tuning) {
    return tuning->centre_grid / 4;
}

/* The least |n| outside the central block. */
static inline double blocks_past_hole(const fourier_tuning *tuning) {
    return blocks_hole(tuning) * tuning->modes.nearest;
}

#endif

#endif
