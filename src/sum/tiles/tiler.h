/* Sorts a task's points into tiles. The tiles do not depend on the number of threads. */
#ifndef DEBYE_SUM_TILES_TILER_H
#define DEBYE_SUM_TILES_TILER_H

#include "sum/entries.h"
#include "sum/tiles/tiles.h"

/* Each makes other tiles, and so other units. Those by sign have a set's negative weights in tiles
   of their own, so that its pairs can be counted. A checkpoint holds the number. */
typedef enum { HOST_TILES, GPU_TILES, HOST_TILES_BY_SIGN } tile_source;

typedef struct {
    tiling tiled;
    tile_point
        *points; /* the same as tiled.points, to be reordered; NULL while those are on a GPU */
    uint32_t *first_tile; /* of each set in each layer, and one past the last */
    int layers;           /* more than 1 for a supercell: see images.h */
    entry_list entries;
    tile_source source;
} tiler;

/* Whether engines see no negative weight in a set. */
static inline bool set_is_positive(const point_set *set) {
    return set->sum == set->sizes;
}

/* Tiles of at most `capacity` points, split further at wide gaps. */
debye_status tiler_start(session *pass, int capacity, tiler *self, debye_error *error);

/* The same with TILE_POINTS, and by sign if that is the source. */
debye_status tiler_start_on_host(session *pass, tile_source source, tiler *self,
                                 debye_error *error);

/* Tiles by sign double those that are not full, so they suit only large sets. */
tile_source tiler_host_source(const task *work);

/* As tiler_start for points with one channel, and gives the job's number of each point of the
   tiles. They must not be refined, and the sums of weights that a tile may hold are not made. */
debye_status tiler_start_numbered(session *pass, int capacity, tiler *self,
                                  const uint32_t **numbers, debye_error *error);

/* Splits every tile whose radius is larger than this. */
debye_status tiler_refine(session *pass, double radius, tiler *self, debye_error *error);

/* Numbers the units, each a tile and a strip of at most `strip` tiles. */
debye_status tiler_number(session *pass, uint32_t strip, tiler *self, debye_error *error);

/* What tiling takes, and the part of that which is the host's on either device. */
engine_cost tiler_cost(const task *work, const hardware *machine);
engine_cost tiler_cost_of_units(const task *work, const hardware *machine);

/* device.c: tiler_start on the session's open GPU, with TILE_POINTS. Its tiles are not the same as
   the host's, so a tuning must say which it is for. Its entries list no points. */
bool tiler_suits_gpu(const task *work);
debye_status tiler_start_on_gpu(session *pass, tiler *self, debye_error *error);
engine_cost tiler_cost_on_gpu(const task *work, const hardware *machine);

#endif
