/* The GPU as the engines call it, from C. Every CUDA call and launch behind it is checked, and a
   failure is DEBYE_FAILED with CUDA's own words. */
#ifndef DEBYE_CU_GPU_H
#define DEBYE_CU_GPU_H

#include "sum/axis_run.h"
#include "sum/bins.h"
#include "sum/broadened/levels.h"
#include "sum/closeness.h"
#include "sum/fourier/packed.h"
#include "sum/hardware.h"
#include "sum/tally.h"
#include "sum/task.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Loads the driver. Leaves the description as it was when there is no such GPU to use. */
debye_status gpu_describe(int index, gpu_description *gpu, debye_error *error);

/* Whether there is a driver that does not say that the process has no GPU. It need not work. */
bool gpu_is_installed(void);

/* The thread's current CUDA context, which is NULL when it has none, and the way to put one back.
   Setting the device instead would make a context on a card that the caller never used. */
void *gpu_current(void);
void gpu_make_current(void *context);

/* Makes the GPU this thread's, and its context, which is the slow part of starting. If other
   processes leave less memory than the description has, that is lowered, unless it is infinite. */
debye_status gpu_start(gpu_description *gpu, debye_error *error);

/* Operations in float a second. */
static inline double gpu_rate(const gpu_description *gpu) {
    return 128 * gpu->clock * gpu->multiprocessors;
}

typedef enum {
    BUFFER_POINTS,
    BUFFER_TILES,
    BUFFER_BLOCKS,
    BUFFER_UNITS,
    BUFFER_TALLY,
    BUFFER_SCRATCH,
    BUFFER_PINNED, /* on the host */
    BUFFER_GIVEN,  /* the points, before they are in tiles */
    BUFFER_ORDER,
    BUFFER_BATCH_POINTS,
    BUFFER_BATCH_ROWS,
    BUFFER_BATCH_GRIDS,
    BUFFER_KINDS
} gpu_buffer_kind;

typedef struct {
    void *start;
    size_t bytes;
    unsigned long long id;
    int device;
} gpu_buffer;

/* Memory that one pass after another uses. A zeroed one is empty. */
typedef struct gpu_workspace {
    gpu_buffer buffers[BUFFER_KINDS];
} gpu_workspace;

/* From any thread, whose current CUDA context stays as it is. */
void gpu_workspace_release(gpu_workspace *workspace);

/* What one pass of an engine has on the GPU: its tiles, and a tally that starts at zero. */
typedef struct gpu_pass gpu_pass;

debye_status gpu_open(const hardware *machine, gpu_pass **pass, debye_error *error);

/* `tiled` may be NULL. Its points may be those of gpu_make_tiles. */
debye_status gpu_load(gpu_pass *pass, const tiling *tiled, size_t words, debye_error *error);

/* In either direction, in the order of the pass's stream. It waits for the copy. */
debye_status gpu_copy(gpu_pass *pass, void *to, const void *from, size_t bytes, debye_error *error);

/* Making tiles takes this many bytes of the GPU for each point. */
enum { GPU_MOST_TILED_POINTS = 1 << 28, GPU_TILING_BYTES = 200 };

/* Completes tiles that have their first points and counts, and gives the place of their points on
   the GPU. One with a wide gap gets an infinite radius. Writes the sums over the sample of each
   pair of sets. */
debye_status gpu_make_tiles(gpu_pass *pass, const task *work, const uint32_t *first_tile,
                            tile *tiles, closeness *sampled, const tile_point **points,
                            debye_error *error);

/* Moves the GPU's tally into the host's. */
debye_status gpu_collect(gpu_pass *pass, const tally *total, debye_error *error);

/* Takes NULL too. */
void gpu_close(gpu_pass *pass);

/* The cells in a window of the histogram with own variances, and how many times it goes through the
   pairs to fill so many levels. */
size_t gpu_broadened_cells(const gpu_description *gpu);
size_t gpu_broadened_rounds(const gpu_description *gpu, uint32_t levels);

/* As that engine's run(). Moments are rounded at random to `bits` bits after the point. Pairs from
   a distance on are in float; it may be infinite. */
debye_status gpu_broaden(gpu_pass *pass, const level_grid *grid, const double *variance, int bits,
                         double nearest_in_float, uint64_t *next, uint64_t end, double seconds,
                         debye_error *error);

/* The most pairs of tiles in one call of gpu_direct, and how many keep a call short. */
enum { GPU_DIRECT_UNITS = 8192 };
size_t gpu_direct_batch(const gpu_pass *pass, const axis_run *run);

/* Adds the sums of some pairs of tiles to the tally, which has q_count words for a pair of sets. */
debye_status gpu_direct(gpu_pass *pass, const axis_run *run, size_t q_count, uint64_t first,
                        size_t count, debye_error *error);

/* The shared memory that is left for a window of the histogram. */
size_t gpu_window_bytes(const gpu_description *gpu);

/* As an engine's run(). */
debye_status gpu_histogram(gpu_pass *pass, const binning *bins, uint64_t *next, uint64_t end,
                           double seconds, debye_error *error);

/* Points of one brick, for one block of threads. A crowded brick has several parts. */
enum { PART_POINTS = 4096 };
typedef struct {
    uint64_t first;
    uint32_t count;
    uint16_t brick[3];
} brick_part;

typedef struct {
    k_block largest[2]; /* of the other blocks, and the central one */
    int sets;
    int brick_grid;
    bool is_weighted;
    size_t points; /* that the GPU holds at a time */
    size_t staged; /* that are sent at a time */
    const brick_part *parts;
    size_t part_count;
} gpu_fourier_job;

/* Whether the card can transform lines of this length. */
bool gpu_fourier_has_grid(const gpu_description *gpu, int grid, bool single);

/* What blocks no larger than this one take of the GPU's memory. */
double gpu_fourier_bytes(const k_block *largest, int sets);

/* Planes that are worked on at a time. Sums in float are made slab by slab, so this may depend on
   nothing but the block. */
enum { GPU_WIDEST_SLAB = 128 };
EVERYWHERE int gpu_fourier_slab(const k_block *block) {
    return (int)fewer(GPU_WIDEST_SLAB, block->grid < 256 ? 32 : (size_t)block->grid / 8);
}

/* Gives the room on the host that points are sent from. */
debye_status gpu_fourier_open(gpu_pass *pass, const gpu_fourier_job *job, packed_points *staged,
                              debye_error *error);

/* Sends the staged points, to be held from place `at` on. */
debye_status gpu_fourier_send(gpu_pass *pass, size_t at, size_t count, debye_error *error);

/* A set is spread in the order of x, no more than a slab ahead of the planes that have been
   transformed along z. Every plane that the block occupies must be. A grid holds integers, with
   `unit` for the kernel's peak. The point held at place 0 is `held_from`. */
debye_status gpu_fourier_spread(gpu_pass *pass, const k_block *block, const spread_kernel *kernel,
                                double unit, size_t first_part, size_t end_part, uint64_t held_from,
                                debye_error *error);
debye_status gpu_fourier_transform(gpu_pass *pass, const k_block *block, double unit, int set,
                                   int first_plane, int end_plane, debye_error *error);

/* Finishes the transforms, and adds the shells of these pairs of sets to the tally. Each of the
   sets is also paired with itself. */
debye_status gpu_fourier_shells(gpu_pass *pass, const k_block *block, const spread_kernel *kernel,
                                const shell_sum *sums, size_t pairs, debye_error *error);

#ifdef __cplusplus
}
#endif

#endif
