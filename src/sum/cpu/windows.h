/* One work unit of the histogram engine on the CPU. */
#ifndef DEBYE_SUM_CPU_WINDOWS_H
#define DEBYE_SUM_CPU_WINDOWS_H

#include "sum/cpu/kernels.h"
#include "sum/engine.h"

enum { CPU_MOMENT_BYTES = 1 << 20 };

/* A thread's windows: all zeros between two units. */
typedef struct {
    void *fine;
    double *moments;
} window_room;

/* One for each thread, no larger than the bins can fill; or NULL. */
window_room *windows_make(pool *memory, const binning *bins, size_t threads);

/* Adds the tiling's units from `first` up to `end`. They have one block and one row, and at most
   STRIP_TILES columns in all. */
void sweep_windows(session *pass, const tiling *tiled, const binning *bins, uint64_t first,
                   uint64_t end, window_room *room);

#endif
