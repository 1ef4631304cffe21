/* Finds the tiles within the cutoff of each row by descending a tree of boxes, for each shift of
   the supercell that can bring any there. That is O(N log N) at a fixed cutoff. */
#include "sum/tiles/images.h"

#include "sum/bins.h"

/* A supercell grows no further than this: a whole strip of tiles. */
static const double most_supercell_points = (double)STRIP_TILES * TILE_POINTS;
/* So few tiles are listed together; the kernels look at each again. */
enum { FEW_TILES = 4 };

static size_t block_of(const double xyz[3], const void *context) {
    const cell_blocks *blocks = context;
    uint32_t fraction[3] = {0};
    for (int k = 0; k < 3 && blocks->cuts > 0; k++)
        fraction[k] = (uint32_t)(int64_t)floor(dot_product(blocks->cell->reciprocal[k], xyz) * 256);
    size_t key = 0;
    for (int n = 0; n < blocks->cuts; fraction[blocks->axis[n++]] <<= 1)
        key = 2 * key + (fraction[blocks->axis[n]] >> 7 & 1);
    return key;
}

entry_classes images_blocks(const task *work, cell_blocks *blocks) {
    *blocks = (cell_blocks){.cell = &work->cell};
    double lengths[3];
    for (int k = 0; k < 3; k++)
        lengths[k] = length_of(work->cell.edge[k]);
    /* Each block of each set ends in a tile that is not full. */
    const double most =
        work->periodic ? (double)work->entries / work->set_count / (48 * TILE_POINTS) : 0;
    while (blocks->cuts < 6 && 2 << blocks->cuts <= most) {
        int axis = lengths[1] > lengths[0];
        axis = lengths[2] > lengths[axis] ? 2 : axis;
        lengths[axis] /= 2;
        blocks->axis[blocks->cuts++] = axis;
    }
    return (entry_classes){(size_t)1 << blocks->cuts, block_of, blocks, false};
}

void images_supercell(const task *work, int copies[3]) {
    copies[0] = copies[1] = copies[2] = 0;
    for (double points = (double)work->entries; work->periodic;) {
        int axis = 0;
        double widths[3];
        for (int k = 0; k < 3; k++) {
            widths[k] = (2 * copies[k] + 1) / length_of(work->cell.reciprocal[k]);
            axis = widths[k] < widths[axis] ? k : axis;
        }
        points *= (2.0 * copies[axis] + 3) / (2 * copies[axis] + 1);
        if (widths[axis] > 0.6 * work->cutoff || !(points > 0 && points <= most_supercell_points))
            return;
        copies[axis]++;
    }
}

size_t images_in_a_layer(const int copies[3]) {
    return (size_t)((2 * copies[0] + 1) * (2 * copies[1] + 1) * (2 * copies[2] + 1) / 2);
}

void images_copy(const task *work, const int copies[3], int layer, const tile_point *own,
                 size_t count, tile_point *to) {
    const int half = (int)images_in_a_layer(copies);
    for (int n = 1; n <= half; n++) {
        double shift[3] = {0};
        for (int k = 2, rest = layer == LATER_LAYER ? half + n : half - n; k >= 0; k--) {
            for (int axis = 0; axis < 3; axis++)
                shift[axis] += (rest % (2 * copies[k] + 1) - copies[k]) * work->cell.edge[k][axis];
            rest /= 2 * copies[k] + 1;
        }
        for (const tile_point *p = own; p < own + count; p++)
            *to++ = (tile_point){p->x + shift[0], p->y + shift[1], p->z + shift[2], p->weight};
    }
}

/* Node 1 of a part's tree is about all its tiles, and nodes 2 n and 2 n + 1 about the halves of
   n's. */
static box plant(const tile *tiles, uint32_t first, uint32_t end, size_t node, box *tree) {
    box bounds = box_empty();
    if (end - first > FEW_TILES) {
        const uint32_t middle = first + (end - first) / 2;
        const box other = plant(tiles, middle, end, 2 * node + 1, tree);
        bounds = plant(tiles, first, middle, 2 * node, tree);
        box_join(&bounds, &other);
    }
    for (const tile *t = &tiles[first]; end - first <= FEW_TILES && t < &tiles[end]; t++) {
        for (int side = -1; side <= 1; side += 2)
            box_include(&bounds, (double[]){t->centre[0] + side * t->half[0],
                                            t->centre[1] + side * t->half[1],
                                            t->centre[2] + side * t->half[2]});
    }
    return tree[node] = bounds;
}

typedef struct {
    const task *work;
    const tiler *tiles;
    const box *trees; /* part p's is at 2 (first_tile[p] + p) */
    int copies[3];
    uint32_t strip;
} forest;

/* The search for one row's units. They are only counted while `units` is NULL. */
typedef struct {
    const forest *all;
    const tile *row;
    double centre[3]; /* the row's, less the shift */
    uint32_t least;   /* the first column that is wanted */
    listed_unit open; /* the unit that is being filled */
    listed_unit *units;
    uint64_t count;
} search;

static void close_unit(search *self) {
    if (self->open.count > 0 && self->units)
        self->units[self->count] = self->open;
    self->count += self->open.count > 0;
    self->open.count = 0;
}

static void take(search *self, uint32_t first, uint32_t end) {
    listed_unit *open = &self->open;
    for (first = first > self->least ? first : self->least; first < end;
         first = open->first + open->count) {
        if (first - open->first >= self->all->strip)
            close_unit(self);
        if (open->count == 0)
            open->first = first;
        open->count = (uint32_t)fewer(end - open->first, self->all->strip);
    }
}

static void descend(search *self, const box *tree, size_t node, uint32_t first, uint32_t end) {
    if (end <= self->least || first == end)
        return;
    double gap = 0;
    double span = 0;
    for (int k = 0; k < 3; k++) {
        const double below = tree[node].low[k] - self->centre[k];
        const double above = self->centre[k] - tree[node].high[k];
        gap += pow(greater(greater(below, above) - self->row->half[k], 0), 2);
        span += pow(lesser(below, above), 2);
    }
    const double limit = pow(self->all->work->cutoff * (1 + REACH_SLACK), 2);
    if (gap > limit)
        return;
    if (span < limit || end - first <= FEW_TILES) {
        take(self, first, end);
        return;
    }
    const uint32_t middle = first + (end - first) / 2;
    descend(self, tree, 2 * node, first, middle);
    descend(self, tree, 2 * node + 1, middle, end);
}

/* Within one set, a pair has two names: (i, j, shift) and (j, i, -shift). The later shift is
   used. */
static void search_shift(search *self, const unit_block *block) {
    const tiler *tiles = self->all->tiles;
    const int32_t *shift = self->open.shift;
    const int32_t leading = shift[0] ? shift[0] : shift[1] ? shift[1] : shift[2];
    if (block->same_set && leading < 0)
        return;
    const bool halved = block->same_set && leading == 0;
    for (int k = 0; k < 3; k++)
        self->centre[k] = self->row->centre[k] - listed_shift(&tiles->tiled, &self->open, k);
    self->least = halved ? self->open.row : 0;
    for (int layer = 0; layer < tiles->layers && !(halved && layer == EARLIER_LAYER); layer++) {
        const size_t part = (size_t)layer * (size_t)self->all->work->set_count + block->column_set;
        const uint32_t first = tiles->first_tile[part];
        descend(self, &self->all->trees[2 * (first + part)], 1, first, tiles->first_tile[part + 1]);
        close_unit(self);
    }
}

static uint64_t search_row(const forest *all, uint32_t block, uint32_t row, listed_unit *units) {
    const task *work = all->work;
    const tiling *tiled = &all->tiles->tiled;
    search self = {all, &tiled->tiles[row], .open = {.block = block, .row = row}, .units = units};
    int32_t low[3] = {0};
    int32_t high[3] = {0};
    for (int k = 0; k < 3 && work->periodic; k++) {
        const double *across = work->cell.reciprocal[k];
        const double place = dot_product(across, self.row->centre) + all->copies[k];
        const double reach = (work->cutoff + self.row->radius) * length_of(across) + REACH_SLACK;
        low[k] = (int32_t)floor((place - reach) / (2 * all->copies[k] + 1));
        high[k] = (int32_t)floor((place + reach) / (2 * all->copies[k] + 1));
    }
    int32_t *shift = self.open.shift;
    for (shift[0] = low[0]; shift[0] <= high[0]; shift[0]++)
        for (shift[1] = low[1]; shift[1] <= high[1]; shift[1]++)
            for (shift[2] = low[2]; shift[2] <= high[2]; shift[2]++)
                search_shift(&self, &tiled->blocks[block]);
    return self.count;
}

/* Counts each row's units into ends[row + 1]; or, given room, writes them from ends[row] on. */
static void search_rows(const forest *all, int threads, uint64_t *ends, listed_unit *units) {
    const tiling *tiled = &all->tiles->tiled;
#pragma omp parallel num_threads(threads) if (tiled->tile_count > 64)
    for (uint32_t b = 0, before = 0; b < tiled->block_count; before += tiled->blocks[b++].rows) {
#pragma omp for schedule(dynamic, 16) nowait
        for (uint32_t n = 0; n < tiled->blocks[b].rows; n++) {
            const uint64_t count = search_row(all, b, tiled->blocks[b].first_row + n,
                                              units ? &units[ends[before + n]] : NULL);
            if (!units)
                ends[before + n + 1] = count;
        }
    }
}

debye_status images_list(session *pass, uint32_t strip, tiler *tiles, debye_error *error) {
    const task *work = pass->work;
    tiling *tiled = &tiles->tiled;
    const size_t parts = (size_t)tiles->layers * (size_t)work->set_count;
    size_t rows = 0;
    for (uint32_t b = 0; b < tiled->block_count; b++)
        rows += tiled->blocks[b].rows;
    box *trees = POOL_ARRAY(&pass->memory, box, 2 * (tiled->tile_count + parts));
    uint64_t *ends = POOL_ARRAY(&pass->memory, uint64_t, rows + 1);
    if (!trees || !ends || rows > UINT32_MAX)
        return OUT_OF_MEMORY(error);
    for (size_t part = 0; part < parts; part++)
        plant(tiled->tiles, tiles->first_tile[part], tiles->first_tile[part + 1], 1,
              &trees[2 * (tiles->first_tile[part] + part)]);
    forest all = {work, tiles, trees, .strip = strip};
    images_supercell(work, all.copies);
    for (int k = 0; k < 3; k++)
        for (int axis = 0; axis < 3; axis++)
            tiled->period[k][axis] = (2 * all.copies[k] + 1) * work->cell.edge[k][axis];

    search_rows(&all, pass->machine->threads, ends, NULL);
    for (size_t n = 0; n < rows; n++)
        ends[n + 1] += ends[n];
    listed_unit *units = POOL_ARRAY(&pass->memory, listed_unit, ends[rows]);
    if (!units)
        return OUT_OF_MEMORY(error);
    search_rows(&all, pass->machine->threads, ends, units);
    tiled->listed = units;
    tiled->units = ends[rows];
    tiled->cutoff = work->cutoff;
    return DEBYE_OK;
}

const uint64_t *images_join(const tiling *tiled, uint32_t strip, pool *memory, uint64_t *runs) {
    uint64_t *first = POOL_UNSET(memory, uint64_t, tiled->units + 1);
    *runs = 0;
    for (uint64_t n = 0; first && n < tiled->units;) {
        const listed_unit *lead = &tiled->listed[n];
        first[(*runs)++] = n++;
        for (uint32_t columns = lead->count; n < tiled->units; n++) {
            const listed_unit *next = &tiled->listed[n];
            columns += next->count;
            if (next->block != lead->block || next->row != lead->row || columns > strip)
                break;
        }
    }
    if (first)
        first[*runs] = tiled->units;
    return first;
}

image_counts images_expected(const task *work) {
    const double sets = work->set_count;
    const double rows = (double)work->entries / TILE_POINTS + sets;
    const double volume =
        work->periodic ? work->cell.volume : pow(box_diagonal(&work->bounds) / sqrt(3), 3);
    const double side = cbrt(volume * sets * TILE_POINTS / greater((double)work->entries, 1));
    /* Two cubes meet within the cutoff about as two balls with 0.7 of their side would. */
    const double reach = work->cutoff + 1.4 * side;
    double columns = sets * (2 * M_PI / 3) * pow(reach / side, 3);
    if (!work->periodic)
        columns = lesser(columns, rows / 2);
    return (image_counts){side, columns, rows * (2 * columns / STRIP_TILES + 2 * sets)};
}
