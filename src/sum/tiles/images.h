/* The work units of a job with a cutoff: only the tiles, and the images of tiles, that are within
   it.

   A small cell is repeated into a supercell, so that its images come as full tiles. A set's tiles
   are then in three layers: the cell itself, and the copies after and before it in the order of
   their shifts. The rows are always the cell's own. */
#ifndef DEBYE_SUM_TILES_IMAGES_H
#define DEBYE_SUM_TILES_IMAGES_H

#include "sum/tiles/tiler.h"

enum { OWN_LAYER, LATER_LAYER, EARLIER_LAYER, LAYERS };

/* A large cell is first dealt into equal blocks, by all threads at once. At a short cutoff, halving
   it on one thread would take a GPU's host longer than the pairs take the GPU. */
typedef struct {
    const periodic_cell *cell;
    int cuts, axis[6]; /* each cut halves the blocks along one edge */
} cell_blocks;

/* The classes borrow `blocks`. Any other system is one class. */
entry_classes images_blocks(const task *work, cell_blocks *blocks);

/* How many copies of the cell the supercell has on each side of it, along each edge. */
void images_supercell(const task *work, int copies[3]);

/* How many copies one of the two outer layers holds. */
size_t images_in_a_layer(const int copies[3]);

/* Fills an outer layer of a set from its own. */
void images_copy(const task *work, const int copies[3], int layer, const tile_point *own,
                 size_t count, tile_point *to);

/* Lists the units of tiles whose blocks have been made, each at most `strip` tiles long. */
debye_status images_list(session *pass, uint32_t strip, tiler *tiles, debye_error *error);

/* A small cell gives a row many short units, one for each shift and layer. This joins those that
   follow one another, up to `strip` tiles. Returns where each run begins, and one past the last; or
   NULL when there is no memory. */
const uint64_t *images_join(const tiling *tiled, uint32_t strip, pool *memory, uint64_t *runs);

/* What a tile meets, about. */
typedef struct {
    double side;    /* of a tile */
    double columns; /* for each row */
    double units;   /* in all */
} image_counts;

image_counts images_expected(const task *work);

/* The pairs up to so many sides of a tile past the cutoff, for each pair within it. */
static inline double images_looked_at(const task *work, image_counts expected, double sides) {
    return pow(1 + sides * expected.side / work->cutoff, 3);
}

#endif
