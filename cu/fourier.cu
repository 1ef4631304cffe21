/* The memory of the Fourier engine on the GPU, and the transform of a grid. Seven eighths of a grid
   are empty and a third of each line's modes are dropped, so it goes an axis at a time, over only
   the lines that matter, and turns the array in between so that every line is contiguous. */
#include <stdlib.h>

#include "fourier.cuh"

struct block_sizes {
    size_t batch;
    double work, spectrum, shells, gain, plan; /* bytes */
};

static block_sizes sizes_of(const k_block &block) {
    const double line = (block.single ? 8.0 : 16.0) * block.grid;
    const double along_z = static_cast<double>(block.occupied[0]) * block.occupied[1];
    const double along_y = static_cast<double>(block.count[2]) * block.occupied[0];
    const double along_x = static_cast<double>(block.count[1]) * block.count[2];
    /* Large enough to fill the card, small enough that the last one wastes little. */
    const double batch = floor(lesser(0x1p27 / line, greater(along_z, along_x) / 16 + 1));
    return {static_cast<size_t>(batch),
            line * greater(along_y + batch, along_z * block.occupied[2] / block.grid),
            line * (greater(along_z, along_x) + batch),
            sizeof(long long) * static_cast<double>(block.most_shell - block.least_shell + 1),
            sizeof(double) * (block.grid / 2.0 + 2),
            line * batch};
}

double gpu_fourier_bytes(const k_block *largest, int sets) {
    const block_sizes size = sizes_of(*largest);
    return size.work + sets * size.spectrum + 2 * (size.shells + size.gain + size.plan);
}

static size_t aligned(double bytes) {
    return divide_up(static_cast<size_t>(bytes) + 1, 512) * 512;
}

debye_status gpu_fourier_open(gpu_pass *pass, const gpu_fourier_job *job, debye_error *error) {
    gpu_fourier *self = pass->fourier = static_cast<gpu_fourier *>(calloc(1, sizeof(gpu_fourier)));
    if (!self)
        return OUT_OF_MEMORY(error);
    const block_sizes a = sizes_of(job->largest[0]);
    const block_sizes b = sizes_of(job->largest[1]);
    self->brick_grid = job->brick_grid;
    self->spectrum_bytes = aligned(greater(a.spectrum, b.spectrum));
    const size_t part_bytes = job->part_count * sizeof(brick_part);
    const size_t bytes[] = {aligned(greater(a.work, b.work)),
                            self->spectrum_bytes * job->sets,
                            aligned(greater(a.shells, b.shells)),
                            aligned(greater(a.gain, b.gain)),
                            aligned(part_bytes),
                            aligned(job->points * sizeof(placed_point))};
    size_t total = 0;
    for (const size_t part : bytes)
        total += part;
    CUDA_TRY(cudaMalloc(&pass->scratch, total), "finding memory for the blocks");
    /* The shells start at zero, and the lines that only fill up a batch are at least numbers. */
    CUDA_TRY(cudaMemset(pass->scratch, 0, bytes[0] + bytes[1] + bytes[2]), "clearing the blocks");
    char *next = self->work = static_cast<char *>(pass->scratch);
    self->spectra = next += bytes[0];
    self->shells = reinterpret_cast<long long *>(next += bytes[1]);
    self->gain = reinterpret_cast<double *>(next += bytes[2]);
    self->parts = reinterpret_cast<brick_part *>(next += bytes[3]);
    self->points = reinterpret_cast<placed_point *>(next + bytes[4]);
    CUDA_TRY(cudaMemcpy(self->parts, job->parts, part_bytes, cudaMemcpyHostToDevice),
             "taking the atoms");
    TRY(line_plan_make(job->largest[0].grid, a.batch, job->largest[0].single, &self->plans[0],
                       error));
    return line_plan_make(job->largest[1].grid, b.batch, false, &self->plans[1], error);
}

void gpu_fourier_close(gpu_fourier *self) {
    if (!self)
        return;
    for (const line_plan &plan : self->plans)
        line_plan_free(plan);
    free(self);
}

debye_status gpu_fourier_send(gpu_pass *pass, const placed_point *points, size_t at, size_t count,
                              debye_error *error) {
    CUDA_TRY(cudaMemcpy(pass->fourier->points + at, points, count * sizeof *points,
                        cudaMemcpyHostToDevice),
             "taking the atoms");
    return DEBYE_OK;
}

debye_status gpu_fourier_clear(gpu_pass *pass, const k_block *block, debye_error *error) {
    const size_t cells =
        static_cast<size_t>(block->occupied[0]) * block->occupied[1] * block->occupied[2];
    CUDA_TRY(cudaMemsetAsync(pass->fourier->work, 0, cells * (block->single ? 8 : 16)),
             "clearing a grid");
    return DEBYE_OK;
}

/* A block of threads makes one line along z. */
template <typename Real>
__global__ void pad_lines(const pair_of<typename precision<Real>::integer> *grid, int occupied,
                          int length, Real scale, pair_of<Real> *lines) {
    const size_t line = blockIdx.x;
    for (int z = threadIdx.x; z < length; z += blockDim.x) {
        pair_of<Real> value = {0, 0};
        for (int from = z; from < occupied; from += length) {
            const auto cell = grid[line * occupied + from];
            value.re += scale * static_cast<Real>(cell.re);
            value.im += scale * static_cast<Real>(cell.im);
        }
        lines[line * length + z] = value;
    }
}

constexpr int TURN_ROWS = 8;

/* From transformed lines [outer][inner][all modes] to [kept mode][outer][inner, padded or wrapped].
 */
template <typename Real>
__global__ void turn_lines(const pair_of<Real> *__restrict__ from,
                           const __grid_constant__ k_block block, int axis, int inner,
                           pair_of<Real> *__restrict__ to) {
    __shared__ pair_of<Real> tile[WARP][WARP + 1];
    const int length = block.grid;
    const int modes = block.count[axis];
    const int first_inner = blockIdx.x * WARP;
    const int first_mode = blockIdx.y * WARP;
    const size_t outer = blockIdx.z;
    const int lane = threadIdx.x;
    if (first_inner < inner) {
        UNROLL
        for (int n = 0; n < WARP; n += TURN_ROWS) {
            const int row = n + threadIdx.y;
            if (first_inner + row >= inner || first_mode + lane >= modes)
                continue;
            const pair_of<Real> *line = &from[(outer * inner + first_inner + row) * length +
                                              mode_place(&block, axis, first_mode + lane)];
            pair_of<Real> value = *line;
            if (first_inner + row + length < inner) {
                const pair_of<Real> wrapped = line[static_cast<size_t>(length) * length];
                value = {value.re + wrapped.re, value.im + wrapped.im};
            }
            tile[row][lane] = value;
        }
        __syncthreads();
    }
    UNROLL
    for (int n = 0; n < WARP; n += TURN_ROWS) {
        const int mode = first_mode + n + threadIdx.y;
        if (mode < modes && first_inner + lane < length)
            to[(mode * static_cast<size_t>(gridDim.z) + outer) * length + first_inner + lane] =
                first_inner + lane < inner ? tile[lane][n + threadIdx.y] : pair_of<Real>{0, 0};
    }
}

template <typename Real>
static debye_status transform(const gpu_fourier &self, const k_block &block, double unit, int set,
                              debye_error *error) {
    const char *doing = "starting to transform a grid";
    const line_plan &plan = self.plans[block.hole == 0];
    const auto *grid = reinterpret_cast<pair_of<typename precision<Real>::integer> *>(self.work);
    auto *work = reinterpret_cast<pair_of<Real> *>(self.work);
    auto *spectrum = reinterpret_cast<pair_of<Real> *>(self.spectra + set * self.spectrum_bytes);
    const int *occupied = block.occupied;
    const int *modes = block.count;
    const auto tiles = [](int count) { return static_cast<unsigned>(divide_up(count, WARP)); };

    TRY(launch(doing, error, pad_lines<Real>, occupied[0] * occupied[1], 256, 0, grid, occupied[2],
               block.grid, static_cast<Real>(1 / unit), spectrum));
    TRY(line_plan_run(plan, spectrum, static_cast<size_t>(occupied[0]) * occupied[1], error));
    TRY(launch(doing, error, turn_lines<Real>,
               dim3(tiles(block.grid), tiles(modes[2]), occupied[0]), dim3(WARP, TURN_ROWS), 0,
               spectrum, block, 2, occupied[1], work));
    TRY(line_plan_run(plan, work, static_cast<size_t>(modes[2]) * occupied[0], error));
    TRY(launch(doing, error, turn_lines<Real>, dim3(tiles(block.grid), tiles(modes[1]), modes[2]),
               dim3(WARP, TURN_ROWS), 0, work, block, 1, occupied[0], spectrum));
    return line_plan_run(plan, spectrum, static_cast<size_t>(modes[1]) * modes[2], error);
}

debye_status gpu_fourier_transform(gpu_pass *pass, const k_block *block, double unit, int set,
                                   debye_error *error) {
    return (block->single ? transform<float> : transform<double>)(*pass->fourier, *block, unit, set,
                                                                  error);
}
