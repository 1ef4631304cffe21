/* Makes the lists that builders fill. */
#include "structure/particle_builder.h"

#include "base/error.h"

debye_status particle_weigh(const particle *self, const size_distribution *sizes, size_grid *grid,
                            double *estimate, debye_error *error) {
    if (particle_has_own_sizes(self))
        return self->builder->weigh(self, sizes, grid, estimate, error);
    return sizes->sd > 0 ? size_grid_weigh_sizes(grid, self, sizes, error)
                         : size_grid_weigh_diameter(grid, self, sizes->mean, error);
}

debye_status particle_list_open(const particle *self, const size_t *counts, pool *memory,
                                cell_runs *list, double **xyz, debye_error *error) {
    const size_t atoms = self->cell.count;
    cell_run *runs = POOL_ARRAY(memory, cell_run, atoms);
    size_t *first = POOL_ARRAY(memory, size_t, atoms + 1), most = 1;
    if (!runs || !first)
        return OUT_OF_MEMORY(error);
    for (size_t atom = 0; atom < atoms; atom++) {
        if (counts[atom] > INT32_MAX)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "the particle is too large: its atoms must be listed, and the limit is %d "
                        "of each kind",
                        INT32_MAX);
        runs[atom].end = (int32_t)counts[atom];
        first[atom + 1] = first[atom] + counts[atom];
        most = counts[atom] > most ? counts[atom] : most;
    }
    *xyz = pool_take(memory, first[atoms] + 1, sizeof(double[3]));
    *list = (cell_runs){{0}, {1, 1, (int32_t)most}, runs, first, *xyz};
    return *xyz ? DEBYE_OK : OUT_OF_MEMORY(error);
}

debye_status particle_list(const particle *self, const cell_runs *cut, pool *memory,
                           cell_runs *list, double **xyz, debye_error *error) {
    const structure *cell = &self->cell;
    const cell_runs given = *cut;
    size_t *counts = POOL_ARRAY(memory, size_t, cell->count);
    if (!counts)
        return OUT_OF_MEMORY(error);
    for (size_t atom = 0; atom < cell->count; atom++)
        counts[atom] = (size_t)cell_runs_count(&given, atom);
    TRY(particle_list_open(self, counts, memory, list, xyz, error));
    double *next = *xyz;
    const cell_run *run = given.runs;
    for (size_t atom = 0; atom < cell->count; atom++)
        for (size_t row = 0; row < cell_runs_rows(&given); row++, run++)
            for (int32_t w = run->first; w < run->end; w++, next += 3)
                cell_runs_copy(&given, cell->cell.edge, &cell->xyz[3 * atom], atom, row, w, next);
    return DEBYE_OK;
}
