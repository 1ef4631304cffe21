/* A grid whose boxes are kept in a hash table, so that empty space costs nothing. Each atom is
   compared with those already in the grid, and then joins them. */
#include "structure/neighbours.h"

#include <math.h>

#include "base/error.h"

/* In angstrom. Smaller boxes would be mostly empty, and more of them would have to be looked at. */
static const double least_box = 2.5;

enum { MOST_BOXES = 27 }; /* within reach of an atom */

typedef struct {
    uint32_t atom, next; /* `next` counts from 1, and 0 ends a chain */
} entry;

typedef struct {
    const structure *atoms;
    const neighbour_search *search;
    unit_cell cell, reciprocal; /* of unit edges that do not repeat, when no cell is used */
    double boxes[3];            /* along an edge */
    double margin[3];           /* the reach, in boxes */
    uint32_t *first;
    size_t mask;
    entry *entries;
    uint32_t placed;
} grid;

static void lay_out(grid *self) {
    const bool periodic = self->search->through_faces && self->atoms->has_cell;
    self->cell =
        periodic ? self->atoms->cell : (unit_cell){.edge = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    self->reciprocal = cell_reciprocal(&self->cell);
    for (int axis = 0; axis < 3; axis++) {
        const double width = cell_width(&self->reciprocal, axis);
        const double boxes = width / fmax(self->search->reach, least_box);
        self->boxes[axis] = self->cell.repeats[axis] ? fmax(1, floor(boxes)) : boxes;
        self->margin[axis] = fmin(1, self->search->reach / width * self->boxes[axis]);
    }
}

/* Boxes next to each other along z stay so in the table, which spares the cache. */
static uint32_t *chain_of(const grid *self, const int64_t box[3]) {
    static const uint64_t stride[3] = {UINT64_C(0x9E3779B97F4A7C15), UINT64_C(0x632BE5AB), 1};
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t index = box[axis];
        if (self->cell.repeats[axis])
            index = (index + (int64_t)self->boxes[axis]) % (int64_t)self->boxes[axis];
        hash += (uint64_t)index * stride[axis];
    }
    return &self->first[hash & self->mask];
}

static bool visit_chain(const grid *self, uint32_t link, size_t atom) {
    const double *xyz = self->atoms->xyz, reach = self->search->reach;
    const bool periodic = cell_repeats(&self->cell);
    for (; link; link = self->entries[link - 1].next) {
        neighbour_pair pair = {.atom = atom, .earlier = self->entries[link - 1].atom};
        double offset[3];
        for (size_t k = 0; k < 3; k++)
            offset[k] = xyz[3 * pair.earlier + k] - xyz[3 * atom + k];
        if (periodic)
            cell_fold(&self->cell, &self->reciprocal, offset, pair.shift);
        if (dot(offset, offset) >= reach * reach || pair.earlier == atom)
            continue;
        pair.distance = sqrt(dot(offset, offset));
        if (!self->search->visit(&pair, self->search->context))
            return false;
    }
    return true;
}

static int64_t round_down(double x) {
    const int64_t whole = (int64_t)x;
    return whole - (x < (double)whole);
}

/* Where an atom is, in boxes. */
static void locate(const grid *self, size_t atom, double at[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double fraction = dot(self->reciprocal.edge[axis], &self->atoms->xyz[3 * atom]);
        at[axis] =
            (self->cell.repeats[axis] ? fraction - floor(fraction) : fraction) * self->boxes[axis];
    }
}

static uint32_t *own_chain(const grid *self, const double at[3]) {
    return chain_of(self, (int64_t[]){round_down(at[0]), round_down(at[1]), round_down(at[2])});
}

/* The chains of the boxes that are within reach, and their count. */
static size_t chains_round(const grid *self, const double at[3], uint32_t *chains[MOST_BOXES]) {
    int64_t low[3], high[3], box[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = round_down(at[axis] - self->margin[axis]);
        high[axis] = round_down(at[axis] + self->margin[axis]);
        high[axis] = high[axis] > low[axis] + 2 ? low[axis] + 2 : high[axis];
    }
    size_t count = 0;
    for (box[0] = low[0]; box[0] <= high[0]; box[0]++)
        for (box[1] = low[1]; box[1] <= high[1]; box[1]++)
            for (box[2] = low[2]; box[2] <= high[2]; box[2]++)
                chains[count++] = chain_of(self, box);
    return count;
}

static void enter(grid *self, uint32_t *chain, size_t atom) {
    self->entries[self->placed] = (entry){(uint32_t)atom, *chain};
    *chain = ++self->placed;
}

static bool open_grid(grid *self, size_t entries, pool *memory) {
    self->mask = 63;
    while (self->mask < entries)
        self->mask = 2 * self->mask + 1;
    self->first = POOL_ARRAY(memory, uint32_t, self->mask + 1);
    self->entries = POOL_ARRAY(memory, entry, entries);
    lay_out(self);
    return self->first && self->entries;
}

debye_status neighbours_visit(const structure *atoms, const neighbour_search *search,
                              debye_error *error) {
    const size_t numbered = atoms->count < UINT32_MAX ? atoms->count : UINT32_MAX - 1;
    if (numbered < atoms->count && !search->most_atoms)
        return FAIL(error, DEBYE_BAD_INPUT, "the neighbour search is limited to %zu atoms",
                    numbered);
    const size_t most =
        search->most_atoms && search->most_atoms < numbered ? search->most_atoms : numbered;
    grid self = {.atoms = atoms, .search = search};
    pool memory = {0};
    const bool room = open_grid(&self, most, &memory);
    for (size_t atom = 0; room && atom < numbered && self.placed < most; atom++) {
        if (search->wanted && !search->wanted(atom, search->context))
            continue;
        double at[3];
        uint32_t *chains[MOST_BOXES];
        locate(&self, atom, at);
        const size_t count = chains_round(&self, at, chains);
        for (size_t i = 0; i < count && visit_chain(&self, *chains[i], atom);)
            i++;
        enter(&self, own_chain(&self, at), atom);
    }
    pool_release(&memory);
    return room ? DEBYE_OK : OUT_OF_MEMORY(error);
}

/* Each centre is entered in all the boxes round it, so any other atom looks in just its own. */
debye_status neighbours_visit_round(const structure *atoms, const size_t *centres, size_t count,
                                    const neighbour_search *search, debye_error *error) {
    grid self = {.atoms = atoms, .search = search};
    pool memory = {0};
    const bool room = open_grid(&self, MOST_BOXES * count, &memory);
    double at[3];
    for (size_t i = 0; room && i < count; i++) {
        uint32_t *chains[MOST_BOXES];
        locate(&self, centres[i], at);
        for (size_t left = chains_round(&self, at, chains); left > 0; left--)
            enter(&self, chains[left - 1], centres[i]);
    }
    for (size_t atom = 0; room && atom < atoms->count; atom++) {
        locate(&self, atom, at);
        (void)visit_chain(&self, *own_chain(&self, at), atom);
    }
    pool_release(&memory);
    return room ? DEBYE_OK : OUT_OF_MEMORY(error);
}
