/* A block of the Fourier engine on the GPU: what the host does for it. The points stay on the card
   when there is room beside the blocks, and are otherwise sent again for each. */
#include "gpu.h"
#include "sum/fourier/backend.h"

enum { SENT_POINTS = 1 << 20, PLACED_POINTS = 256, LEAST_SHARED_POINTS = 1 << 14 };

typedef struct {
    brick_part *parts;
    size_t *first_part; /* [set][layer of bricks along x], and one past the last */
    packed_points staged;
    size_t held; /* points that the GPU has room for */
} device;

static bool has_grid(const hardware *machine, int grid, bool single) {
    return gpu_fourier_has_grid(&machine->gpu, grid, single);
}

static double block_bytes(const task *work, const hardware *machine, const k_block *largest) {
    (void)machine;
    return gpu_fourier_bytes(largest, work->set_count);
}

static fourier_rates rates(const hardware *machine, bool single) {
    const double operation = 1 / gpu_rate(&machine->gpu);
    const double twice = machine->gpu.double_cost;
    /* Cards that are quick in double also have the quickest memory for their arithmetic. */
    const double byte = operation * (twice <= 4 ? 13 : 40);
    return (fourier_rates){.block = 2e-4,
                           .point = (single ? 400 : 600 * twice) * operation,
                           .value = (single ? 10 : 24 + 4 * twice) * operation,
                           .cell =
                               (single ? 11 : 22) * byte + (single ? 0 : 30 * twice * operation),
                           .mode = single ? 5 * byte : 25 * byte + 10 * twice * operation,
                           .even_mode = (single ? 35 : 50) * byte + 55 * twice * operation,
                           .shell = 16 * byte,
                           .byte = 3e-12};
}

static debye_status list_parts(session *pass, device *self, debye_error *error) {
    const fourier *state = pass->state;
    const entry_list *list = &state->list;
    const int *bricks = state->frame.bricks;
    const size_t sets = (size_t)pass->work->set_count;
    const size_t most =
        fewer(sets * list->keys, pass->work->entries) + pass->work->entries / PART_POINTS;
    self->parts = POOL_ARRAY(&pass->memory, brick_part, most);
    self->first_part = POOL_ARRAY(&pass->memory, size_t, sets * (size_t)bricks[0] + 1);
    if (!self->parts || !self->first_part)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t set = 0; set < sets; set++) {
        const size_t *first = &list->first[set * list->keys];
        for (int key = 0; key < (int)list->keys; key++) {
            for (size_t n = first[key]; n < first[key + 1]; n += PART_POINTS)
                self->parts[count++] = (brick_part){
                    n,
                    (uint32_t)fewer(PART_POINTS, first[key + 1] - n),
                    {(uint16_t)(key / bricks[2] / bricks[1]),
                     (uint16_t)(key / bricks[2] % bricks[1]), (uint16_t)(key % bricks[2])}};
            self->first_part[set * (size_t)bricks[0] + (size_t)(key / bricks[2] / bricks[1]) + 1] =
                count;
        }
    }
    return DEBYE_OK;
}

/* Sends consecutive entries of one set, to be held from place `at` on. */
static debye_status send(session *pass, int set, size_t first, size_t count, size_t at,
                         debye_error *error) {
    const fourier *state = pass->state;
    const device *self = state->device;
    for (size_t done = 0; done < count; done += SENT_POINTS) {
        const size_t now = fewer(SENT_POINTS, count - done);
#pragma omp parallel for num_threads(pass->machine->threads) if (now > LEAST_SHARED_POINTS)
        for (size_t n = 0; n < now; n += PLACED_POINTS) {
            placed_point placed[PLACED_POINTS];
            const size_t few = fewer(PLACED_POINTS, now - n);
            cube_place(&state->frame, &state->list, set, first + done + n, few, placed);
            for (size_t k = 0; k < few; k++)
                pack_point(&placed[k], &self->staged, n + k);
        }
        TRY(gpu_fourier_send(pass->gpu, at + done, now, error));
    }
    return DEBYE_OK;
}

static debye_status open_device(session *pass, debye_error *error) {
    const task *work = pass->work;
    fourier *state = pass->state;
    device *self = state->device = POOL_ARRAY(&pass->memory, device, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    TRY(list_parts(pass, self, error));

    gpu_fourier_job job = {
        .largest = {blocks_largest(&state->tuning, state->frame.extent, false),
                    blocks_largest(&state->tuning, state->frame.extent, true)},
        .sets = work->set_count,
        .brick_grid = state->frame.grid,
        .is_weighted = has_weights(work),
        .staged = fewer(SENT_POINTS, work->entries),
        .parts = self->parts,
        .part_count = self->first_part[(size_t)work->set_count * (size_t)state->frame.bricks[0]]};
    const double room = pass->machine->gpu.memory - (double)(pass->total.count * sizeof(wide)) -
                        greater(gpu_fourier_bytes(&job.largest[0], job.sets),
                                gpu_fourier_bytes(&job.largest[1], job.sets));
    const bool all = held_point_bytes(work, state->tuning.single) * (double)work->entries <= room;
    job.points = self->held = all ? work->entries : fewer(work->entries, LEAST_HELD_POINTS);
    TRY(gpu_open(pass->machine, &pass->gpu, error));
    TRY(gpu_load(pass->gpu, NULL, pass->total.count, error));
    TRY(gpu_fourier_open(pass->gpu, &job, &self->staged, error));
    for (int set = 0; set < work->set_count && self->held == work->entries; set++) {
        const size_t first = set_start(&state->list, set);
        TRY(send(pass, set, first, work->sets[set].count, first, error));
    }
    return DEBYE_OK;
}

static debye_status spread_parts(session *pass, const k_block *block, const spread_kernel *kernel,
                                 int set, size_t part, size_t last, debye_error *error) {
    const fourier *state = pass->state;
    const device *self = state->device;
    const brick_part *parts = self->parts;
    const double unit = fourier_grid_unit(&state->survey, block, set);
    for (size_t end = last; part < last && session_goes_on(pass); part = end) {
        size_t held_from = 0;
        if (self->held < pass->work->entries) {
            held_from = parts[part].first;
            size_t count = 0;
            for (end = part; end < last && count + parts[end].count <= self->held; end++)
                count += parts[end].count;
            TRY(send(pass, set, held_from, count, 0, error));
        }
        TRY(gpu_fourier_spread(pass->gpu, block, kernel, unit, part, end, held_from, error));
    }
    return DEBYE_OK;
}

/* A slab of bricks at a time. The planes before the next slab's first are then whole. */
static debye_status transform_set(session *pass, const k_block *block, const spread_kernel *kernel,
                                  int set, debye_error *error) {
    const fourier *state = pass->state;
    const device *self = state->device;
    const cube *frame = &state->frame;
    const int layers = frame->bricks[0];
    const int step = gpu_fourier_slab(block) * frame->grid / (BRICK * block->grid);
    const size_t *first_part = &self->first_part[(size_t)set * (size_t)layers];
    for (int layer = 0; layer < layers; layer += step) {
        const int end = layer + step < layers ? layer + step : layers;
        TRY(spread_parts(pass, block, kernel, set, first_part[layer], first_part[end], error));
        TRY(gpu_fourier_transform(
            pass->gpu, block, fourier_grid_unit(&state->survey, block, set), set,
            brick_origin(block, frame->grid, layer),
            end < layers ? brick_origin(block, frame->grid, end) : block->occupied[0], error));
    }
    return DEBYE_OK;
}

static debye_status add_shells(session *pass, const k_block *block, const spread_kernel *kernel,
                               const shell_sum *sums, size_t pairs, debye_error *error) {
    return gpu_fourier_shells(pass->gpu, block, kernel, sums, pairs, error);
}

const fourier_backend fourier_on_gpu = {
    .on_gpu = true,
    .rates = rates,
    .has_grid = has_grid,
    .block_bytes = block_bytes,
    .open = open_device,
    .transform_set = transform_set,
    .add_shells = add_shells,
};
