/* Puts the points in the cube. */
#include "sum/fourier/points.h"

#include <complex.h>
#include <string.h>

enum { COHERENCE_SAMPLE = 1 << 15, LEAST_SHARED = 1 << 14, MOST_HARMONICS = 12 };

static cube own_cell(const task *work, int grid) {
    cube frame = {.wraps = true, .grid = grid};
    memcpy(frame.turn, work->cell.reciprocal, sizeof frame.turn);
    for (int axis = 0; axis < 3; axis++) {
        /* An origin of no significance keeps a crystal's planes off the faces of the cells. */
        frame.middle[axis] = askew(axis, 1, 0, 0) * length_of(work->cell.edge[axis]);
        frame.extent[axis] = 1 - 0x1p-50;
        frame.bricks[axis] = (grid - 1) / BRICK + 1;
    }
    return frame;
}

cube cube_of(const task *work, const fourier_tuning *tuning) {
    const int grid = tuning->grid ? tuning->grid : tuning->centre_grid;
    if (work->periodic)
        return own_cell(work, grid);
    cube frame = {.grid = grid};
    for (int axis = 0; axis < 3; axis++) {
        frame.middle[axis] = work->bounds.low[axis] / 2 + work->bounds.high[axis] / 2;
        double extent = 0;
        for (int k = 0; k < 3; k++) {
            frame.turn[axis][k] = askew(axis, k == 0, k == 1, k == 2) / tuning->period;
            extent += fabs(frame.turn[axis][k]) * (work->bounds.high[k] - work->bounds.low[k]);
        }
        frame.extent[axis] = lesser(extent, work->diameter / tuning->period) + 1e-6;
        frame.bricks[axis] = (int)(frame.extent[axis] * frame.grid) / BRICK + 1;
    }
    return frame;
}

static inline void place(const cube *frame, const double xyz[3], double at[3]) {
    const double x = xyz[0] - frame->middle[0];
    const double y = xyz[1] - frame->middle[1];
    const double z = xyz[2] - frame->middle[2];
    for (int k = 0; k < 3; k++) {
        const double along = frame->turn[k][0] * x + frame->turn[k][1] * y + frame->turn[k][2] * z;
        /* Unless it wraps, only a point of no weight can be outside. */
        at[k] =
            lesser(frame->wraps ? along - floor(along) : greater(along + frame->extent[k] / 2, 0),
                   frame->extent[k]);
    }
}

static size_t brick_of(const double xyz[3], const void *context) {
    const cube *frame = context;
    double at[3];
    place(frame, xyz, at);
    size_t key = 0;
    for (int k = 0; k < 3; k++)
        key = key * (size_t)frame->bricks[k] + (unsigned)(int)(at[k] * frame->grid) / BRICK;
    return key;
}

debye_status cube_sort(session *pass, const cube *frame, entry_list *list, debye_error *error) {
    return entries_list(pass, &(entry_classes){cube_bricks(frame), brick_of, frame, false}, list,
                        error);
}

void cube_place(const cube *frame, const entry_list *list, int set, size_t first, size_t count,
                placed_point *points) {
    for (size_t n = 0; n < count; n++) {
        place(frame, entry_xyz(list, first + n), points[n].at);
        points[n].weight = entry_weight(list, set, first + n);
    }
}

size_t cube_load(const session *pass, const cube *frame, const entry_list *list) {
    size_t most = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(max                                       \
                                                         : most)                                   \
    num_threads(pass->machine->threads) if (pass->work->entries > LEAST_SHARED)
    for (size_t brick = 0; brick < (size_t)pass->work->set_count * list->keys; brick++) {
        if (list->first[brick + 1] - list->first[brick] <= most)
            continue;
        uint32_t counts[BRICK * BRICK * BRICK] = {0};
        for (size_t n = list->first[brick]; n < list->first[brick + 1]; n++) {
            double at[3];
            place(frame, entry_xyz(list, n), at);
            unsigned cell = 0;
            for (int k = 0; k < 3; k++)
                cell = cell * BRICK + (unsigned)(int)(at[k] * frame->grid) % BRICK;
            most = ++counts[cell] > most ? counts[cell] : most;
        }
    }
    return most;
}

double cube_coherence(const cube *frame, const entry_list *list, int set, int grid, int threads) {
    const size_t count = list->work->sets[set].count;
    const size_t sample = fewer(count, COHERENCE_SAMPLE);
    const int harmonics = frame->wraps ? MOST_HARMONICS : 2;
    double excess[3] = {0};
#pragma omp parallel for num_threads(threads) if (sample > LEAST_SHARED / 4)
    for (int axis = 0; axis < 3; axis++) {
        double complex sums[MOST_HARMONICS] = {0};
        for (size_t n = 0; n < sample; n++) {
            double at[3];
            const size_t entry = sample == count ? n : scramble(n) % count;
            place(frame, entry_xyz(list, set_start(list, set) + entry), at);
            const double angle = 2 * M_PI * grid * at[axis];
            const double complex turn = cos(angle) + I * sin(angle);
            double complex power = 1;
            for (int m = 0; m < harmonics; m++)
                sums[m] += power *= turn;
        }
        /* A kernel's aliases fall as 1 / m. */
        for (int m = 0; m < harmonics; m++)
            excess[axis] +=
                greater(cabs(sums[m]) - 3 * sqrt((double)sample), 0) * lesser(1, 2.0 / (m + 1));
    }
    return sample ? (excess[0] + excess[1] + excess[2]) / (double)sample : 0;
}
