/* Counts the pairs that two points of a lattice have at each difference of cells.

   Two runs overlap by a trapezoid in their shift, and a trapezoid is four bends. So a pair of rows
   costs four increments, however long they are, and the counts are the bends summed twice. */
#ifndef DEBYE_SUM_LATTICE_OVERLAPS_H
#define DEBYE_SUM_LATTICE_OVERLAPS_H

#include "base/cell_runs.h"
#include "sum/portable.h"

/* Differences along v that are counted together. Neighbouring rows often bend at one place, and
   would otherwise wait for each other's increments. */
enum { LINES_AT_ONCE = 4 };

/* One size, with the rows of each layer that have anything in them. */
typedef struct {
    const cell_runs *cut;
    cell_run *used; /* [point][u] */
    double share;
} layered_cut;

void layers_find(const layered_cut *size, size_t points);

typedef struct {
    size_t from, to; /* the points */
    int32_t du, dv;  /* the cell of `to` less that of `from`; dv is of the first line */
} line_group;

/* Adds the size's share of its counts to counts[dw * LINES_AT_ONCE + line], for dw of either sign
   up to its extent. `bends` is zeroed room of that same shape, and is left so. False when there is
   nothing to add. */
bool overlaps_add(const layered_cut *size, const line_group *lines, int32_t *bends, double *counts);

#endif
