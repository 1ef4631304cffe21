/* Has a GPU make the tiles. Their points stay there, and the host gets their boxes. */
#include "gpu.h"
#include "sum/tiles/images.h"

/* Fewer are tiled sooner by the host. */
enum { LEAST_POINTS = 1 << 13 };

static bool can_tile(const task *work) {
    int copies[3];
    images_supercell(work, copies);
    return work->points->channels == 1 && work->entries > 0 &&
           work->points->count <= GPU_MOST_TILED_POINTS && images_in_a_layer(copies) == 0;
}

bool tiler_suits_gpu(const task *work) {
    return can_tile(work) && (work->points->is_on_gpu || work->entries >= LEAST_POINTS);
}

engine_cost tiler_cost_on_gpu(const task *work, const hardware *machine) {
    const double points = (double)work->points->count;
    engine_cost cost = tiler_cost_of_units(work, machine);
    cost.seconds +=
        4e-4 + points * ((work->points->is_on_gpu ? 0 : 3e-9) + 5e4 / gpu_rate(&machine->gpu));
    cost.device_bytes = cost.bytes + GPU_TILING_BYTES * points;
    /* The host fetches the points if some tiles have to be cut. */
    cost.bytes += sizeof(tile_point) * points;
    return cost;
}

debye_status tiler_start_on_gpu(session *pass, tiler *self, debye_error *error) {
    const task *work = pass->work;
    const size_t sets = (size_t)work->set_count;
    uint32_t *first_tile = POOL_ARRAY(&pass->memory, uint32_t, sets + 1);
    tile *tiles = POOL_ARRAY(&pass->memory, tile, work->entries / TILE_POINTS + sets);
    closeness *sampled = POOL_ARRAY(&pass->memory, closeness, work->pair_count);
    if (!first_tile || !tiles || !sampled)
        return OUT_OF_MEMORY(error);
    uint32_t count = 0;
    for (size_t set = 0, first = 0; set < sets; first_tile[++set] = count) {
        for (const size_t end = first + work->sets[set].count; first < end; count++) {
            tiles[count] = (tile){.first = first, .count = (int)fewer(TILE_POINTS, end - first)};
            first += (size_t)tiles[count].count;
        }
    }
    *self = (tiler){
        {.tiles = tiles, .point_count = work->entries, .tile_count = count, .cutoff = INFINITY},
        .first_tile = first_tile,
        .layers = 1,
        .source = GPU_TILES};
    TRY(gpu_make_tiles(pass->gpu, work, first_tile, tiles, sampled, &self->tiled.points, error));
    self->entries = entries_of_sample(work, sampled);
    return tiler_refine(pass, INFINITY, self, error);
}
