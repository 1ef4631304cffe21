/* Takes the tiles of a unit from the nearest to the furthest, as many at a time as fit in a
   window, and adds each window to the tally. */
#include "sum/cpu/windows.h"

#include <stdlib.h>
#include <string.h>

/* Bins that go to the tally at a time. */
enum { STAGED_BINS = 64, MOST_FIELDS = MOST_MOMENTS + NOISE_FIELDS };

typedef struct {
    tile_reach reach;
    const tile *tile;
    const tile_strip *strip;
} column;

typedef struct {
    column at[STRIP_TILES];
    size_t count;
} column_list;

typedef struct {
    session *pass;
    const tiling *tiled;
    const binning *bins;
    const tile_strip *strips;
    const tile *row;
    uint32_t pair;
    bool weighted;
    window_room *room;
    /* Consecutive bins on their way to the tally. */
    double staged[STAGED_BINS * MOST_FIELDS];
    int64_t first_staged;
    int staged_count;
} sweep;

static size_t fine_bytes(const binning *bins, bool weighted) {
    if (bins->rule.order == 2)
        return sizeof(fine_packed);
    return weighted ? sizeof(fine_weight) : sizeof(fine_count);
}

window_room *windows_make(pool *memory, const binning *bins, size_t threads) {
    /* Kernels read a little past the last count, and the moments start on a cache line. */
    enum { COUNT_SLACK = 64, LINE = 64 };
    const size_t longest = (size_t)bins->spans[bins->span_count - 1].end + 2;
    const size_t moments = (size_t)bins->moments * fewer((size_t)bins->measured_bins, longest);
    window_room *rooms = POOL_ARRAY(memory, window_room, threads);
    for (window_room *room = rooms; rooms && room < rooms + threads; room++) {
        room->fine = pool_take(memory, bins->step > 0 ? (size_t)bins->fine_bins + COUNT_SLACK : 0,
                               fine_bytes(bins, bins->rule.weighted));
        room->moments = POOL_ARRAY(memory, double, moments + LINE / sizeof(double));
        if (!room->fine || !room->moments)
            return NULL;
        room->moments += -(uintptr_t)room->moments % LINE / sizeof(double);
    }
    return rooms;
}

static tile_pair pair_with(const sweep *self, const column *other) {
    const tiling *tiled = self->tiled;
    const bool inside = other->reach.most * (1 + REACH_SLACK) < tiled->cutoff;
    return (tile_pair){tiled->points,
                       self->row,
                       other->tile,
                       other->strip->shift,
                       is_own_tile(other->strip, (uint32_t)(other->tile - tiled->tiles)),
                       inside ? INFINITY : tiled->cutoff,
                       (uint32_t)(other->strip - self->strips)};
}

static void add_staged(sweep *self) {
    const size_t fields = (size_t)self->bins->moments + NOISE_FIELDS;
    if (self->staged_count > 0)
        session_add(self->pass, bin_word(self->bins, self->pair, self->first_staged), self->staged,
                    (size_t)self->staged_count * fields);
    self->staged_count = 0;
}

/* Room for the fields of a bin that is not empty. Neighbours that hold pairs share a span. */
static double *stage(sweep *self, int64_t bin) {
    if (self->staged_count == STAGED_BINS || bin != self->first_staged + self->staged_count)
        add_staged(self);
    if (self->staged_count == 0)
        self->first_staged = bin;
    const size_t fields = (size_t)self->bins->moments + NOISE_FIELDS;
    return &self->staged[(size_t)self->staged_count++ * fields];
}

static int by_least(const void *left, const void *right) {
    const column *a = left;
    const column *b = right;
    if (a->reach.least != b->reach.least)
        return a->reach.least < b->reach.least ? -1 : 1;
    if (a->strip != b->strip)
        return a->strip < b->strip ? -1 : 1;
    return (a->tile > b->tile) - (a->tile < b->tile);
}

/* Moves the nearest column, and all that fit in a window with it, to `taken`. */
static double take_window(column_list *left, double range, column_list *taken) {
    const double limit = left->at[0].reach.least + range;
    double most = 0;
    size_t kept = 0;
    taken->count = 0;
    for (size_t n = 0; n < left->count; n++) {
        if (n == 0 || left->at[n].reach.most <= limit) {
            taken->at[taken->count++] = left->at[n];
            most = greater(most, left->at[n].reach.most);
        } else {
            left->at[kept++] = left->at[n];
        }
    }
    left->count = kept;
    return most;
}

static void fold_window(sweep *self, const open_window *open) {
    const binning *bins = self->bins;
    const cpu_kernels *kernels = self->pass->machine->kernels;
    const fold_frame fold = fold_frame_of(bins, &open->window);
    const double noise = fold.spacing * fold.spacing;
    for (int bin = 0, first = 0, end = 0; bin < fold.bins; bin++, first = end) {
        end = first_node(&fold, &open->window, bin + 1);
        const double x = fold.origin + first * fold.spacing - bin;
        double sums[MOST_MOMENTS];
        double squares = 0;
        (bins->rule.order == 2 ? kernels->sum_nodes : kernels->sum_counts)(
            open, first, end - first, x, fold.spacing, bins->moments, sums, &squares);
        if (sums[0] == 0 && squares == 0)
            continue;
        double *fields = stage(self, fold.first_bin + bin);
        UNROLL
        for (int n = 0; n < MOST_MOMENTS; n++)
            if (n < bins->moments)
                fields[n] = UNBLURRED(sums, n, fold.unblur);
        fields[bins->moments] = fabs(sums[0]) * noise;
        fields[bins->moments + 1] = squares * noise * noise;
    }
    add_staged(self);
}

/* False when a count has overflowed. */
static bool fill_window(const sweep *self, const column_list *columns, open_window *open) {
    const cpu_kernels *kernels = self->pass->machine->kernels;
    const bool has_offsets = self->bins->rule.order == 2;
    if (!has_offsets)
        load_row(self->tiled->points, self->row, open);
    uint32_t pairs = 0;
    for (size_t n = 0; n < columns->count; n++) {
        const tile_pair tiles = pair_with(self, &columns->at[n]);
        if (has_offsets)
            kernels->count_with_offsets(&tiles, open);
        else
            pairs += kernels->count_pairs(&tiles, open);
    }
    return has_offsets || open->weighted || kernels->total_count(open) == pairs;
}

/* False, with nothing added, when a count has overflowed. */
static bool count_window_of(sweep *self, const column_list *columns, const count_window *window) {
    open_window open;
    open.window = *window;
    open.weighted = self->weighted;
    open.shift = self->bins->rule.shift;
    open.fine = self->room->fine;
    const bool fits = fill_window(self, columns, &open);
    if (fits)
        fold_window(self, &open);
    memset(open.fine, 0, (size_t)window->used * fine_bytes(self->bins, open.weighted));
    return fits;
}

/* For two tiles that span more than a window: each pair goes straight to the tally. */
static void measure_singly(sweep *self, const tile_pair *tiles) {
    const binning *bins = self->bins;
    const tile *other = tiles->column;
    for (int i = 0; i < self->row->count; i++) {
        const tile_point *p = &self->tiled->points[self->row->first + (uint64_t)i];
        const tile_point *s = &self->tiled->points[other->first];
        for (int j = 0; j < (tiles->own ? i : other->count); j++) {
            const double dx = s[j].x + tiles->shift[0] - p->x;
            const double dy = s[j].y + tiles->shift[1] - p->y;
            const double dz = s[j].z + tiles->shift[2] - p->z;
            const double r = sqrt(dx * dx + dy * dy + dz * dz);
            if (r >= tiles->cutoff)
                continue;
            const double place = r / bins->width - bins->offset;
            const double bin = rint(place);
            double moments[MOST_MOMENTS] = {p->weight * s[j].weight};
            for (int n = 1; n < bins->moments; n++)
                moments[n] = moments[n - 1] * (place - bin);
            session_add(self->pass, bin_word(bins, self->pair, (int64_t)bin), moments,
                        (size_t)bins->moments);
        }
    }
}

static bool are_zeros(const double *values, size_t count) {
    for (size_t n = 0; n < count; n++)
        if (values[n] != 0)
            return false;
    return true;
}

static void measure_window_of(sweep *self, const column_list *columns, double most) {
    const binning *bins = self->bins;
    const cpu_kernels *kernels = self->pass->machine->kernels;
    const size_t stride = bins->is_of_shells ? 1 : (size_t)bins->moments;
    double *window = self->room->moments;
    const int64_t first_bin = (int64_t)(columns->at[0].reach.least / bins->width) - 1;
    for (size_t n = 0; n < columns->count; n++) {
        const tile_pair tiles = pair_with(self, &columns->at[n]);
        if (bins->is_of_shells)
            kernels->count_in_shells(&tiles, bins, self->weighted, first_bin, window);
        else
            kernels->measure_pairs(&tiles, bins, first_bin, window);
    }
    /* The tiles' bounds may reach further than any distance does. */
    const double end =
        lesser(most / bins->width + 2, (double)bins->spans[bins->span_count - 1].end);
    for (int64_t bin = first_bin; bin < (int64_t)end; bin++, window += stride) {
        if (are_zeros(window, stride))
            continue;
        double *fields = stage(self, bin);
        memset(fields, 0, MOST_FIELDS * sizeof *fields);
        for (size_t n = 0; n < stride; n++) {
            fields[n] = window[n];
            window[n] = 0;
        }
    }
    add_staged(self);
}

static void count_columns(sweep *self, uint64_t unit, column_list *columns, column_list *failed) {
    qsort(columns->at, columns->count, sizeof(column), by_least);
    for (uint32_t number = 0; columns->count > 0; number++) {
        column_list taken;
        const double most =
            lesser(take_window(columns, counted_range(self->bins), &taken), self->tiled->cutoff);
        const count_window window =
            count_window_over(self->bins, unit, number, taken.at[0].reach.least, most);
        if (!count_window_of(self, &taken, &window))
            for (size_t n = 0; n < taken.count; n++)
                failed->at[failed->count++] = taken.at[n];
    }
}

static void measure_columns(sweep *self, column_list *columns) {
    const double range = measured_range(self->bins);
    size_t narrow = 0;
    for (size_t n = 0; n < columns->count; n++) {
        const tile_pair tiles = pair_with(self, &columns->at[n]);
        if (lesser(columns->at[n].reach.most, tiles.cutoff) - columns->at[n].reach.least > range)
            measure_singly(self, &tiles);
        else
            columns->at[narrow++] = columns->at[n];
    }
    columns->count = narrow;
    qsort(columns->at, columns->count, sizeof(column), by_least);
    while (columns->count > 0) {
        column_list taken;
        const double most = take_window(columns, range, &taken);
        measure_window_of(self, &taken, lesser(most, self->tiled->cutoff));
    }
}

/* `counted` has a list for each sign of the pairs. */
static void sort_columns(const sweep *self, const tile_strip *strip, column_list counted[2],
                         column_list *measured) {
    const tiling *tiled = self->tiled;
    for (uint32_t k = 0; k < strip->count; k++) {
        const uint32_t index = strip_column(strip, k);
        const column next = {tiles_reach(self->row, &tiled->tiles[index], strip->shift),
                             &tiled->tiles[index], strip};
        if (next.reach.least > tiled->cutoff * (1 + REACH_SLACK))
            continue;
        const bool counts =
            !is_own_tile(strip, index) && is_counted(self->bins, strip->block, &next.reach);
        column_list *list = counts ? &counted[tiles_are_opposite(self->row, next.tile)] : measured;
        list->at[list->count++] = next;
    }
}

void sweep_windows(session *pass, const tiling *tiled, const binning *bins, uint64_t first,
                   uint64_t end, window_room *room) {
    tile_strip strips[STRIP_TILES];
    const size_t count = end - first;
    for (size_t n = 0; n == 0 || n < count; n++)
        strips[n] = tiled->listed ? listed_strip(tiled, first + n) : tiling_strip(tiled, first + n);
    sweep self = {.pass = pass,
                  .tiled = tiled,
                  .bins = bins,
                  .strips = strips,
                  .row = &tiled->tiles[strips->row],
                  .pair = strips->block->pair,
                  .weighted = !strips->block->uniform,
                  .room = room};
    column_list counted[2], measured;
    counted[0].count = counted[1].count = measured.count = 0;
    for (size_t n = 0; n < count; n++)
        sort_columns(&self, &strips[n], counted, &measured);
    count_columns(&self, first, &counted[0], &measured);
    count_columns(&self, ~first, &counted[1], &measured);
    measure_columns(&self, &measured);
}
