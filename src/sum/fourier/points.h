/* The task's points in the Fourier engine's cube: turned, scaled, and sorted into bricks. */
#ifndef DEBYE_SUM_FOURIER_POINTS_H
#define DEBYE_SUM_FOURIER_POINTS_H

#include "sum/entries.h"
#include "sum/fourier/blocks.h"

typedef struct {
    bool wraps;        /* it is a periodic system's own cell, which cannot be turned */
    double middle[3];  /* of the task's box */
    double turn[3][3]; /* with the scaling to periods */
    double extent[3];
    int grid;      /* that the bricks are cut from */
    int bricks[3]; /* a brick's key is (x * bricks[1] + y) * bricks[2] + z */
} cube;

cube cube_of(const task *work, const fourier_tuning *tuning);

static inline size_t cube_bricks(const cube *frame) {
    return (size_t)frame->bricks[0] * (size_t)frame->bricks[1] * (size_t)frame->bricks[2];
}

debye_status cube_sort(session *pass, const cube *frame, entry_list *list, debye_error *error);

/* Writes consecutive entries of one set. */
void cube_place(const cube *frame, const entry_list *list, int set, size_t first, size_t count,
                placed_point *points);

/* The most points of one set in one cell. */
size_t cube_load(const session *pass, const cube *frame, const entry_list *list);

/* How far a set repeats with the cells of a grid: the sum of |A| / A(0) at the grid's first
   harmonics along each axis, less what chance gives. Aliases of such a set do not average out. */
double cube_coherence(const cube *frame, const entry_list *list, int set, int grid, int threads);

#endif
