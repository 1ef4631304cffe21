/* Builds tiles by splitting each set along its longest axis, and numbers their pairs. */
#include "sum/tiles/tiler.h"

#include <string.h>

#include "gpu.h"
#include "sum/tiles/images.h"

/* Smaller parts of a set are split on the thread that has them. */
enum { LEAST_SHARED_POINTS = 4096 };

static double coordinate(const tile_point *point, int axis) {
    return axis == 0 ? point->x : axis == 1 ? point->y : point->z;
}

static box box_around(const tile_point *points, size_t count) {
    box bounds = box_empty();
    for (size_t i = 0; i < count; i++)
        box_include(&bounds, (double[]){points[i].x, points[i].y, points[i].z});
    return bounds;
}

/* Good enough to tell the longest axis. */
static box box_of_sample(const tile_point *points, size_t count) {
    enum { SAMPLE = 512 };
    if (count <= 8 * (size_t)SAMPLE)
        return box_around(points, count);
    tile_point sample[SAMPLE];
    for (size_t n = 0; n < SAMPLE; n++)
        sample[n] = points[scramble(n) % count];
    return box_around(sample, SAMPLE);
}

/* Moves the points below `limit` to the front, without a branch that could be mispredicted. */
static size_t partition(tile_point *points, size_t count, int axis, double limit) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const tile_point point = points[i];
        points[i] = points[below];
        points[below] = point;
        below += coordinate(&point, axis) < limit;
    }
    return below;
}

/* A value that about `rank` of the points lie below, from a few of them taken at random. */
static double guess_value(const tile_point *points, size_t count, int axis, size_t rank) {
    double sample[63];
    const size_t size = count > 4096 ? 63 : count > 128 ? 15 : 1;
    for (size_t n = 0; n < size; n++) {
        const double value = coordinate(&points[scramble(count * 64 + n) % count], axis);
        size_t at = n;
        for (; at > 0 && sample[at - 1] > value; at--)
            sample[at] = sample[at - 1];
        sample[at] = value;
    }
    return sample[rank * size / count];
}

/* Moves the `rank` lowest points to the front. */
static void select_lowest(tile_point *points, size_t count, int axis, size_t rank) {
    while (count > 1 && rank > 0 && rank < count) {
        const double pivot = guess_value(points, count, axis, rank);
        size_t below = partition(points, count, axis, pivot);
        if (below == 0) {
            /* A plane of a crystal, all at the pivot: any of them will do. */
            below = partition(points, count, axis, nextafter(pivot, INFINITY));
            if (rank <= below)
                return;
        }
        if (rank < below) {
            count = below;
        } else {
            points += below;
            count -= below;
            rank -= below;
        }
    }
}

static tile tile_around(const tile_point *all, size_t first, size_t count) {
    const tile_point *points = &all[first];
    const box bounds = box_around(points, count);
    tile made = {.first = first, .count = (int)count};
    for (int k = 0; k < 3; k++) {
        made.centre[k] = bounds.low[k] / 2 + bounds.high[k] / 2;
        made.half[k] = greater(bounds.high[k] - made.centre[k], made.centre[k] - bounds.low[k]);
    }
    double square = 0;
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        weight += points[i].weight;
        const double dx = points[i].x - made.centre[0];
        const double dy = points[i].y - made.centre[1];
        const double dz = points[i].z - made.centre[2];
        square = greater(square, dx * dx + dy * dy + dz * dz);
    }
    made.radius = sqrt(square);
    made.weight = (float)weight;
    return made;
}

/* Cuts a tile that has a wide gap, at the gap, or one that is too large, into equal numbers. */
static bool cut(tile_point *all, const tile *whole, double radius, tile parts[2]) {
    if (whole->radius == 0)
        return false;
    tile_point *points = &all[whole->first];
    const size_t count = (size_t)whole->count;
    const int axis = tile_longest_axis(whole);
    size_t low = partition(points, count, axis, whole->centre[axis]);
    if (low > 0 && low < count) {
        parts[0] = tile_around(all, whole->first, low);
        parts[1] = tile_around(all, whole->first + low, count - low);
        if (is_wide_gap(whole, parts))
            return true;
    }
    if (whole->radius <= radius)
        return false;
    low = count / 2;
    select_lowest(points, count, axis, low);
    parts[0] = tile_around(all, whole->first, low);
    parts[1] = tile_around(all, whole->first + low, count - low);
    return true;
}

/* Writes the tiles that one tile ends up as, at most one for each point, and counts them. */
static uint32_t cut_fully(tile_point *points, const tile *whole, double radius, tile *out) {
    tile parts[2];
    if (!cut(points, whole, radius, parts)) {
        *out = *whole;
        return 1;
    }
    const uint32_t first = cut_fully(points, &parts[0], radius, out);
    return first + cut_fully(points, &parts[1], radius, out + first);
}

/* Fills `tiles` from points[first, first + count): all but the last of a set are full. A tile with
   a gap is marked by an infinite radius, so that few have to be looked at again. */
static void split(tile_point *points, size_t first, size_t count, size_t capacity, tile *tiles) {
    if (count <= capacity) {
        tile parts[2];
        *tiles = tile_around(points, first, count);
        if (cut(points, tiles, INFINITY, parts))
            tiles->radius = INFINITY;
        return;
    }
    const box bounds = box_of_sample(&points[first], count);
    const size_t low_tiles = divide_up(count, capacity) / 2;
    const size_t low = low_tiles * capacity;
    select_lowest(&points[first], count, box_longest_axis(&bounds), low);
#pragma omp task if (count > LEAST_SHARED_POINTS)
    split(points, first, low, capacity, tiles);
    split(points, first + low, count - low, capacity, tiles + low_tiles);
}

/* What becomes of one tile. */
typedef struct {
    const tile *tiles; /* NULL when there was no memory */
    uint32_t count;
} tile_cuts;

static tile_cuts cut_to_radius(tile_point *points, const tile *old, double radius, pool *memory) {
    if (old->radius < radius)
        return (tile_cuts){old, 1};
    tile made[TILE_POINTS];
    const tile whole = tile_around(points, old->first, (size_t)old->count);
    const uint32_t count = cut_fully(points, &whole, radius, made);
    tile *kept = POOL_ARRAY(memory, tile, count);
    return (tile_cuts){kept ? memcpy(kept, made, count * sizeof *made) : NULL, count};
}

static debye_status join_cuts(session *pass, const tile_cuts *cuts, tiler *self,
                              debye_error *error) {
    size_t total = 0;
    for (size_t n = 0; n < self->tiled.tile_count; n++) {
        if (!cuts[n].tiles)
            return OUT_OF_MEMORY(error);
        total += cuts[n].count;
    }
    tile *tiles = total <= UINT32_MAX / 2 ? POOL_ARRAY(&pass->memory, tile, total) : NULL;
    if (!tiles)
        return OUT_OF_MEMORY(error);
    uint32_t count = 0;
    uint32_t next = 0;
    const int parts = self->layers * pass->work->set_count;
    for (int part = 0; part < parts; part++) {
        self->first_tile[part] = count;
        for (; next < self->first_tile[part + 1]; count += cuts[next++].count)
            memcpy(&tiles[count], cuts[next].tiles, cuts[next].count * sizeof *tiles);
    }
    self->first_tile[parts] = count;
    self->tiled.tiles = tiles;
    self->tiled.tile_count = count;
    return DEBYE_OK;
}

static debye_status fetch_points(session *pass, tiler *self, debye_error *error) {
    const tile_point *on_gpu = self->tiled.points;
    const size_t count = self->tiled.point_count;
    self->tiled.points = self->points = session_take_large(pass, count, sizeof *on_gpu);
    if (!self->points)
        return OUT_OF_MEMORY(error);
    return gpu_copy(pass->gpu, self->points, on_gpu, count * sizeof *on_gpu, error);
}

debye_status tiler_refine(session *pass, double radius, tiler *self, debye_error *error) {
    const tile *old = self->tiled.tiles;
    const int threads = pass->machine->threads;
    size_t to_cut = 0;
    for (size_t n = 0; n < self->tiled.tile_count; n++)
        to_cut += old[n].radius < radius ? 0 : (size_t)old[n].count;
    if (to_cut == 0)
        return DEBYE_OK;
    if (!self->points)
        TRY(fetch_points(pass, self, error));
    pool scratch = {0};
    tile_cuts *cuts = POOL_ARRAY(&scratch, tile_cuts, self->tiled.tile_count);
    pool *own = POOL_ARRAY(&scratch, pool, (size_t)threads);
    if (!cuts || !own) {
        pool_release(&scratch);
        return OUT_OF_MEMORY(error);
    }
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads) if (to_cut > LEAST_SHARED_POINTS)
    for (size_t n = 0; n < self->tiled.tile_count; n++)
        cuts[n] = cut_to_radius(self->points, &old[n], radius, &own[omp_get_thread_num()]);
    const debye_status status = join_cuts(pass, cuts, self, error);
    for (int thread = 0; thread < threads; thread++)
        pool_release(&own[thread]);
    pool_release(&scratch);
    return status;
}

/* Where the points of each class, of each set in each layer, begin; and one past the last. */
static size_t *place_pieces(session *pass, const entry_list *entries, int layers, size_t copies) {
    const size_t own = (size_t)pass->work->set_count * entries->keys;
    size_t *first = POOL_ARRAY(&pass->memory, size_t, (size_t)layers * own + 1);
    for (size_t layer = 0, n = 0; first && layer < (size_t)layers; layer++)
        for (size_t k = 0; k < own; k++, n++)
            first[n + 1] =
                first[n] + (entries->first[k + 1] - entries->first[k]) * (layer ? copies : 1);
    return first;
}

static tile_point point_of(const entry_list *entries, int set, size_t entry, bool numbered) {
    const double *given = entry_xyz(entries, entry);
    double p[3] = {given[0], given[1], given[2]};
    if (entries->work->periodic)
        period_wrap(&entries->work->cell, 0, p);
    return (tile_point){p[0], p[1], p[2],
                        numbered ? entries->point[entry] : entry_weight(entries, set, entry)};
}

/* If `numbered`, a point carries its number in place of its weight. */
static debye_status start(session *pass, int capacity, tile_source source, bool numbered,
                          tiler *self, debye_error *error) {
    const task *work = pass->work;
    cell_blocks blocks;
    entry_classes classes = images_blocks(work, &blocks);
    classes.by_sign = source == HOST_TILES_BY_SIGN;
    entry_list entries;
    TRY(entries_list(pass, classes.keys > 1 || classes.by_sign ? &classes : NULL, &entries, error));
    int copies[3];
    images_supercell(work, copies);
    const int layers = images_in_a_layer(copies) ? LAYERS : 1;
    const size_t own = (size_t)work->set_count * entries.keys;
    const size_t pieces = (size_t)layers * own;
    const size_t *first = place_pieces(pass, &entries, layers, images_in_a_layer(copies));
    const size_t count = first ? first[pieces] : 0;
    tile_point *points = session_take_large(pass, count, sizeof *points);
    uint32_t *first_tile = POOL_ARRAY(&pass->memory, uint32_t, pieces + 1);
    tile *tiles = POOL_ARRAY(&pass->memory, tile, count / (size_t)capacity + pieces);
    if (!first || !points || !first_tile || !tiles)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < pieces; n++)
        first_tile[n + 1] =
            first_tile[n] + (uint32_t)divide_up(first[n + 1] - first[n], (size_t)capacity);

#pragma omp parallel num_threads(pass->machine->threads) if (count > LEAST_SHARED_POINTS)
    {
        for (int set = 0; set < work->set_count; set++) {
#pragma omp for nowait
            for (size_t n = set_start(&entries, set); n < set_start(&entries, set + 1); n++)
                points[n] = point_of(&entries, set, n, numbered);
        }
#pragma omp barrier
#pragma omp for
        for (size_t n = own; n < pieces; n++)
            images_copy(work, copies, (int)(n / own), &points[first[n % own]],
                        first[n % own + 1] - first[n % own], &points[first[n]]);
#pragma omp for schedule(dynamic)
        for (size_t n = 0; n < pieces; n++)
            if (first[n + 1] > first[n])
                split(points, first[n], first[n + 1] - first[n], (size_t)capacity,
                      &tiles[first_tile[n]]);
    }
    const size_t parts = pieces / entries.keys;
    for (size_t part = 0; part <= parts; part++)
        first_tile[part] = first_tile[part * entries.keys];
    const tiling tiled = {.points = points,
                          .tiles = tiles,
                          .point_count = count,
                          .tile_count = first_tile[parts],
                          .cutoff = INFINITY};
    *self = (tiler){tiled, points, first_tile, layers, entries, source};
    return tiler_refine(pass, INFINITY, self, error);
}

debye_status tiler_start(session *pass, int capacity, tiler *self, debye_error *error) {
    return start(pass, capacity, HOST_TILES, false, self, error);
}

debye_status tiler_start_on_host(session *pass, tile_source source, tiler *self,
                                 debye_error *error) {
    return start(pass, TILE_POINTS, source == GPU_TILES ? HOST_TILES : source, false, self, error);
}

tile_source tiler_host_source(const task *work) {
    if (work->points->is_on_gpu || work->shells.count)
        return HOST_TILES;
    for (const point_set *set = work->sets; set < work->sets + work->set_count; set++)
        if (!set_is_positive(set) &&
            (double)set->count * greater(work->within, 1) > 2 * TILE_POINTS)
            return HOST_TILES_BY_SIGN;
    return HOST_TILES;
}

debye_status tiler_start_numbered(session *pass, int capacity, tiler *self,
                                  const uint32_t **numbers, debye_error *error) {
    TRY(start(pass, capacity, HOST_TILES, true, self, error));
    uint32_t *number = POOL_ARRAY(&pass->memory, uint32_t, self->tiled.point_count);
    if (!number)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < self->tiled.point_count; n++) {
        number[n] = (uint32_t)self->points[n].weight;
        self->points[n].weight = task_weight(pass->work, number[n]);
    }
    *numbers = number;
    return DEBYE_OK;
}

static unit_block block_between(const task *work, const tiler *self, int a, int b, uint32_t strip) {
    const int across = work->sets[a].count <= work->sets[b].count ? a : b;
    const int down = a + b - across;
    const uint32_t columns = self->first_tile[down + 1] - self->first_tile[down];
    const uint32_t width = a == b ? columns / 2 + 1 : columns;
    const bool listed = isfinite(work->cutoff);
    return (unit_block){
        .first_unit = self->tiled.units,
        .pair = (uint32_t)sum_pair_index((size_t)a, (size_t)b),
        .first_row = self->first_tile[across],
        .rows = self->first_tile[across + 1] - self->first_tile[across],
        .column_set = (uint32_t)down,
        .first_column = listed ? 0 : self->first_tile[down],
        .columns = listed ? self->tiled.tile_count : columns,
        .width = width,
        .strips = (uint32_t)divide_up(width, strip),
        .same_set = a == b,
        .uniform = work->sets[a].uniform && work->sets[b].uniform,
        .one_sign = self->source == HOST_TILES_BY_SIGN ||
                    (set_is_positive(&work->sets[a]) && set_is_positive(&work->sets[b])),
    };
}

debye_status tiler_number(session *pass, uint32_t strip, tiler *self, debye_error *error) {
    const task *work = pass->work;
    unit_block *blocks = POOL_ARRAY(&pass->memory, unit_block, work->pair_count);
    if (!blocks)
        return OUT_OF_MEMORY(error);
    tiling *tiled = &self->tiled;
    tiled->blocks = blocks;
    tiled->block_count = 0;
    tiled->units = 0;
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; b <= a; b++) {
            if (task_pairs_between(work, a, b) == 0)
                continue;
            const unit_block block = block_between(work, self, a, b, strip);
            blocks[tiled->block_count++] = block;
            tiled->units += (uint64_t)block.rows * block.strips;
        }
    }
    return isfinite(work->cutoff) ? images_list(pass, strip, self, error) : DEBYE_OK;
}

/* With the images of a small cell. */
static double points_in_tiles(const task *work) {
    int copies[3];
    images_supercell(work, copies);
    return (double)(work->entries * (2 * images_in_a_layer(copies) + 1));
}

engine_cost tiler_cost_of_units(const task *work, const hardware *machine) {
    const double units = isfinite(work->cutoff) ? images_expected(work).units : 0;
    return (engine_cost){.seconds = 2e-6 * units / machine->threads,
                         .bytes = points_in_tiles(work) * 8 * sizeof(tile) / TILE_POINTS +
                                  sizeof(unit_block) * (double)work->pair_count +
                                  sizeof(listed_unit) * units};
}

engine_cost tiler_cost(const task *work, const hardware *machine) {
    const double points = points_in_tiles(work);
    const engine_cost listing = entries_cost(work, machine);
    engine_cost cost = tiler_cost_of_units(work, machine);
    cost.seconds += listing.seconds + points * (1.5e-8 + 1e-7 / machine->threads);
    cost.bytes += listing.bytes + points * sizeof(tile_point);
    return cost;
}
