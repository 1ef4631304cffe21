/* What the Fourier engine keeps on the GPU. */
#ifndef DEBYE_CU_FOURIER_CUH
#define DEBYE_CU_FOURIER_CUH

#include "cufft.cuh"

/* All the arrays are parts of the pass's scratch. */
struct gpu_fourier {
    line_plan plans[2]; /* for the grid and the central grid */
    int brick_grid;
    placed_point *points;
    brick_part *parts;
    /* The grid of integers [x][y][z], and later the lines along y: [mode z][x][y]. */
    char *work;
    /* For each set, the lines along z, [x][y][z], and later those along x: [mode y][mode z][x]. */
    char *spectra;
    size_t spectrum_bytes;
    long long *shells; /* [shell - least_shell], zeros between two uses */
    double *gain;
};

template <typename Real>
struct alignas(2 * sizeof(Real)) pair_of {
    Real re, im;
};

template <typename Real>
struct precision;

template <>
struct precision<float> {
    using integer = int;
};

template <>
struct precision<double> {
    using integer = long long;
};

#endif
