/* The squared distances between two tiles, in double. */
#ifndef DEBYE_SUM_CPU_SQUARES_H
#define DEBYE_SUM_CPU_SQUARES_H

#include "sum/cpu/vector.h"

typedef struct {
    tile_values x, y, z, weight;
} column_values;

/* With the column's shift. Spare lanes hold a point too. */
INLINE void load_values(const tile_pair *tiles, column_values *restrict column) {
    const size_t count = (size_t)tiles->column->count;
    for (size_t j = 0; j < divide_up(count, DOUBLES) * DOUBLES; j++) {
        const tile_point *point = &tiles->points[tiles->column->first + (j < count ? j : 0)];
        column->x.one[j] = point->x + tiles->shift[0];
        column->y.one[j] = point->y + tiles->shift[1];
        column->z.one[j] = point->z + tiles->shift[2];
        column->weight.one[j] = point->weight;
    }
}

INLINE doubles squares_from(const tile_point *row, const column_values *column, size_t v) {
    const doubles dx = column->x.vector[v] - row->x;
    const doubles dy = column->y.vector[v] - row->y;
    const doubles dz = column->z.vector[v] - row->z;
    return dx * dx + dy * dy + dz * dz;
}

/* Stores the squares that the row's point i has within the cutoff, so that only they need take a
   root, and gives their number. With `carried`, it stores that of each pair's column too, with the
   bits of `flipped` flipped. It may write a vector past the end. */
INLINE size_t gather_within(const tile_pair *tiles, const column_values *column, int i,
                            const tile_values *carried, uint64_t flipped, double *squares,
                            double *beside) {
    const tile_point row = tiles->points[tiles->row->first + (uint64_t)i];
    const double limit = tiles->cutoff * tiles->cutoff;
    const size_t count = (size_t)(tiles->own ? i : tiles->column->count);
    size_t end = 0;
    for (size_t v = 0; v * DOUBLES < count; v++) {
        const doubles square = squares_from(&row, column, v);
        unsigned chosen = doubles_below(square, limit);
        if (v == count / DOUBLES)
            chosen &= (1U << count % DOUBLES) - 1;
        if (carried)
            store_chosen_doubles(&beside[end], (doubles)((double_bits)carried->vector[v] ^ flipped),
                                 chosen);
        end += store_chosen_doubles(&squares[end], square, chosen);
    }
    return end;
}

#endif
