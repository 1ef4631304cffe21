/* A block of the Fourier engine on the GPU: what the host does for it. The points stay on the card
   when there is room beside the blocks, and are otherwise sent again for each. */
#include "gpu.h"
#include "sum/fourier/backend.h"

/* A crowded brick is shared among several blocks of threads. */
enum { PART_POINTS = 8192, SENT_POINTS = 1 << 20, PLACED_POINTS = 4096 };

typedef struct {
    brick_part *parts;
    size_t *first_part; /* of each set, and one past the last */
    placed_point *staged;
    size_t held; /* points that the GPU has room for */
} device;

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
                           .point = (single ? 600 + 20 * twice : 600 * twice) * operation,
                           .value = (single ? 30 : 60 + 6 * twice) * operation,
                           .cell =
                               (single ? 28 : 56) * byte + (single ? 0 : 30 * twice * operation),
                           .mode = 25 * byte + 10 * twice * operation,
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
    self->first_part = POOL_ARRAY(&pass->memory, size_t, sets + 1);
    if (!self->parts || !self->first_part)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t set = 0; set < sets; set++) {
        const size_t *first = &list->first[set * list->keys];
        for (int key = 0; key < (int)list->keys; key++)
            for (size_t n = first[key]; n < first[key + 1]; n += PART_POINTS)
                self->parts[count++] = (brick_part){
                    n,
                    (uint32_t)fewer(PART_POINTS, first[key + 1] - n),
                    {(uint16_t)(key / bricks[2] / bricks[1]),
                     (uint16_t)(key / bricks[2] % bricks[1]), (uint16_t)(key % bricks[2])}};
        self->first_part[set + 1] = count;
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
#pragma omp parallel for num_threads(pass->machine->threads) if (now > PLACED_POINTS)
        for (size_t n = 0; n < now; n += PLACED_POINTS)
            cube_place(&state->frame, &state->list, set, first + done + n,
                       fewer(PLACED_POINTS, now - n), &self->staged[n]);
        TRY(gpu_fourier_send(pass->gpu, self->staged, at + done, now, error));
    }
    return DEBYE_OK;
}

static debye_status open_device(session *pass, debye_error *error) {
    const task *work = pass->work;
    fourier *state = pass->state;
    device *self = state->device = POOL_ARRAY(&pass->memory, device, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->staged =
        session_take_large(pass, fewer(SENT_POINTS, work->entries), sizeof(placed_point));
    if (!self->staged)
        return OUT_OF_MEMORY(error);
    TRY(list_parts(pass, self, error));

    gpu_fourier_job job = {.largest = {blocks_largest(&state->tuning, state->frame.extent, false),
                                       blocks_largest(&state->tuning, state->frame.extent, true)},
                           .sets = work->set_count,
                           .brick_grid = state->frame.grid,
                           .parts = self->parts,
                           .part_count = self->first_part[work->set_count]};
    const double room = pass->machine->gpu.memory - (double)(pass->total.count * sizeof(wide)) -
                        greater(gpu_fourier_bytes(&job.largest[0], job.sets),
                                gpu_fourier_bytes(&job.largest[1], job.sets));
    const bool all = sizeof(placed_point) * (double)work->entries <= room;
    job.points = self->held = all ? work->entries : fewer(work->entries, LEAST_HELD_POINTS);
    TRY(gpu_open(&pass->machine->gpu, NULL, pass->total.count, &pass->gpu, error));
    TRY(gpu_fourier_open(pass->gpu, &job, error));
    for (int set = 0; set < work->set_count && self->held == work->entries; set++) {
        const size_t first = set_start(&state->list, set);
        TRY(send(pass, set, first, work->sets[set].count, first, error));
    }
    return DEBYE_OK;
}

static debye_status transform_set(session *pass, const k_block *block, const spread_kernel *kernel,
                                  int set, debye_error *error) {
    const fourier *state = pass->state;
    const device *self = state->device;
    const brick_part *parts = self->parts;
    const double unit = fourier_grid_unit(&state->survey, block, set);
    const size_t last = self->first_part[set + 1];
    TRY(gpu_fourier_clear(pass->gpu, block, error));
    for (size_t part = self->first_part[set], end = last; part < last && session_goes_on(pass);
         part = end) {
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
    return gpu_fourier_transform(pass->gpu, block, unit, set, error);
}

static debye_status add_shells(session *pass, const k_block *block, const spread_kernel *kernel,
                               const shell_sum *sum, debye_error *error) {
    return gpu_fourier_shells(pass->gpu, block, kernel, sum, error);
}

const fourier_backend fourier_on_gpu = {
    .on_gpu = true,
    .rates = rates,
    .block_bytes = block_bytes,
    .open = open_device,
    .transform_set = transform_set,
    .add_shells = add_shells,
};
