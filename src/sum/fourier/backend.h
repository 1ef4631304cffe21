/* One pass of the Fourier engine, and what a device does for it. */
#ifndef DEBYE_SUM_FOURIER_BACKEND_H
#define DEBYE_SUM_FOURIER_BACKEND_H

#include "sum/bins.h"
#include "sum/fourier/model.h"
#include "sum/fourier/packed.h"

typedef struct fourier {
    const struct fourier_backend *backend;
    fourier_tuning tuning;
    cube frame;
    entry_list list;
    fourier_survey survey;
    spread_kernel
        kernels[MOST_WIDTH + 1]; /* by width, made when first used; 0 is the central one */
    bin_span span;
    binning bins;
    double tally_unit; /* the power that a word of 1 stands for */
    shell_sum *sums;   /* room for a block's, one for each pair of sets */
    void *device;      /* the backend's own */
} fourier;

/* Seconds, on the whole device. */
typedef struct {
    double block;        /* for each, whatever its size */
    double point, value; /* spreading: for each point, and for each cell that it reaches */
    double cell;         /* for each cell of a one-dimensional transform, with its copying */
    double mode, shell;  /* summing shells, for each pair of sets */
    double even_mode;    /* in place of `mode`, when it is shared among even shells */
    double byte;         /* for getting memory */
} fourier_rates;

typedef struct fourier_backend {
    bool on_gpu;
    fourier_rates (*rates)(const hardware *machine, bool single);
    bool (*has_grid)(const hardware *machine, int grid, bool single);
    /* What blocks no larger than this one take of the device's memory. */
    double (*block_bytes)(const task *work, const hardware *machine, const k_block *largest);

    debye_status (*open)(session *pass, debye_error *error);
    /* Spreads a set and transforms it, as far as can be done without the others. */
    debye_status (*transform_set)(session *pass, const k_block *block, const spread_kernel *kernel,
                                  int set, debye_error *error);
    /* Adds the shells of all pairs of such sets to the tally, with the kernel divided out. */
    debye_status (*add_shells)(session *pass, const k_block *block, const spread_kernel *kernel,
                               const shell_sum *sums, size_t pairs, debye_error *error);
} fourier_backend;

extern const fourier_backend fourier_on_host, fourier_on_gpu;

/* Chooses the window and the grids: the quickest that fit in memory, or else the smallest. The
   kernels are chosen for a guess at the points. The cost is that of the whole pass. */
fourier_tuning fourier_tune(const task *work, const hardware *machine,
                            const fourier_backend *backend, bool may_be_single, engine_cost *cost);

/* Writes to value[pair][q], which is zeroed, the sums over all ordered pairs, self terms
   included. */
debye_status fourier_integrate(session *pass, double *value, debye_error *error);

/* The bins of |n| in the tally. */
void fourier_bins(const fourier_tuning *tuning, bin_span *span, binning *bins);

/* A GPU holds this many points at least, and is sent them again for each block if it has no room
   for all. */
enum { LEAST_HELD_POINTS = 1 << 22 };

static inline bool has_weights(const task *work) {
    for (int set = 0; set < work->set_count; set++)
        if (work->sets[set].count > 0 && !work->sets[set].uniform)
            return true;
    return false;
}

/* What a point takes there. */
static inline double held_point_bytes(const task *work, bool single) {
    return (double)(sizeof(packed_point) + (single ? 0 : sizeof(uint64_t)) +
                    (has_weights(work) ? sizeof(double) : 0));
}

#endif
