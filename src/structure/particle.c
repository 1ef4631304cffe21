/* Cuts the rows of a crystal to a shape. */
#include "structure/particle.h"

#include <math.h>

#include "base/error.h"
#include "structure/particle_builder.h"
#include "structure/particle_cell.h"

/* Differences of cell numbers, and twice those, must fit 32 bits. */
static const double most_cells_across = 0x1p29;

/* How many lattice planes with this reciprocal vector cross the shape, and a little for a shape so
   thin that any skew would pay. */
static double planes_crossed(const double across[3], const void *context) {
    const particle *self = context;
    const particle_shape *shape = &self->shape;
    const double back[3] = {-across[0], -across[1], -across[2]};
    return stack_edge_penalty(&self->stack, across) *
           (shape_reach(shape, 1, across) + shape_reach(shape, 1, back) +
            1e-3 * sqrt(dot(across, across)));
}

debye_status particle_settle(particle *self, const double centre[3], debye_error *error) {
    structure *cell = &self->cell;
    const unit_cell before = cell->cell;
    unit_cell reciprocal = cell_reciprocal(&before);
    cell_shorten(&reciprocal, planes_crossed, self);
    /* Two inversions have rounded the new edges, so they are made again as sums of the old. */
    const unit_cell rough = cell_reciprocal(&reciprocal), across = cell_reciprocal(&before);
    for (int axis = 0; axis < 3; axis++) {
        double whole[3];
        for (int k = 0; k < 3; k++)
            whole[k] = rint(dot(across.edge[k], rough.edge[axis]));
        memset(cell->cell.edge[axis], 0, sizeof cell->cell.edge[axis]);
        cell_add(&before, whole, cell->cell.edge[axis]);
    }
    for (size_t i = 0; i < 3 * cell->count; i++)
        cell->xyz[i] -= centre[i % 3];
    TRY(cell_gather_atoms(cell, error));
    for (int axis = 0; axis < 3; axis++) {
        self->least[axis] = INFINITY;
        self->most[axis] = -INFINITY;
        for (size_t i = 0; i < cell->count; i++) {
            const double fraction = dot(reciprocal.edge[axis], &cell->xyz[3 * i]);
            self->least[axis] = fmin(self->least[axis], fraction);
            self->most[axis] = fmax(self->most[axis], fraction);
        }
    }
    return DEBYE_OK;
}

void particle_release(particle *self) {
    structure_release(&self->cell);
    pool_release(&self->memory);
    *self = (particle){0};
}

/* The least and the most of a fractional coordinate within the shape. */
static void find_span(const particle *self, double diameter, int axis, double ends[2]) {
    const unit_cell reciprocal = cell_reciprocal(&self->cell.cell);
    const double *across = reciprocal.edge[axis], back[3] = {-across[0], -across[1], -across[2]};
    ends[0] = -shape_reach(&self->shape, diameter, back);
    ends[1] = shape_reach(&self->shape, diameter, across);
}

double particle_rough_count(const particle *self, double diameter) {
    enum { SAMPLES = 16 };
    const unit_cell *cell = &self->cell.cell;
    double ends[2][2], length = 0;
    find_span(self, diameter, 0, ends[0]);
    find_span(self, diameter, 1, ends[1]);
    const double du = (ends[0][1] - ends[0][0]) / SAMPLES, dv = (ends[1][1] - ends[1][0]) / SAMPLES;
    for (int u = 0; u < SAMPLES; u++) {
        for (int v = 0; v < SAMPLES; v++) {
            const double at[3] = {ends[0][0] + (u + 0.5) * du, ends[1][0] + (v + 0.5) * dv, 0};
            double start[3] = {0}, range[2] = {-INFINITY, INFINITY};
            cell_add(cell, at, start);
            shape_clip(&self->shape, diameter, start, cell->edge[2], range);
            length += fmax(range[1] - range[0], 0);
        }
    }
    const size_t atoms = self->shell.is_listed ? self->shell.site_count : self->cell.count;
    return length * du * dv * (double)atoms /
           (self->stack.kind == STACK_WITH_TWINS ? REGISTRIES : 1);
}

/* The block of cells that can have an atom inside. */
static bool find_block(const particle *self, double diameter, cell_runs *cut) {
    for (int axis = 0; axis < 3; axis++) {
        double ends[2];
        find_span(self, diameter, axis, ends);
        const double first = ceil(ends[0] - self->most[axis] - 1e-6);
        const double last = floor(ends[1] - self->least[axis] + 1e-6);
        if (!(last - first < most_cells_across))
            return false;
        cut->corner[axis] = (int32_t)first;
        cut->extent[axis] = (int32_t)fmax(last - first + 1, 1);
    }
    return true;
}

double particle_cut_bytes(const particle *self, double diameter) {
    cell_runs cut;
    if (!find_block(self, diameter, &cut))
        return INFINITY;
    const double listed =
        self->builder && !self->builder->keeps_rows ? particle_rough_count(self, diameter) : 0;
    return (double)self->cell.count * (double)cell_runs_rows(&cut) * sizeof(cell_run) +
           listed * sizeof(double[3]);
}

static bool fills_hole(const particle_shell *shell, size_t core, size_t hole) {
    return shell->is_layered && core < hole && shell->atom[core].role == ROLE_CORE &&
           shell->atom[hole].role == ROLE_HOLE && shell->atom[core].site == shell->atom[hole].site;
}

debye_status particle_cut_rows(const particle *self, double diameter, pool *memory, cell_runs *cut,
                               debye_error *error) {
    const structure *cell = &self->cell;
    *cut = (cell_runs){0};
    cell_run *run = find_block(self, diameter, cut)
                        ? pool_take(memory, cell_runs_rows(cut), cell->count * sizeof *run)
                        : NULL;
    if (!run)
        return OUT_OF_MEMORY(error);
    cut->runs = run;
    bool is_filled = true;
    for (size_t atom = 0, core = self->shell.site_count; atom < cell->count; atom++) {
        /* The holes follow the core's atoms in the same order, and have the same rows. */
        if (fills_hole(&self->shell, core, atom)) {
            memcpy(run, cell_runs_of(cut, core++), cell_runs_rows(cut) * sizeof *run);
            run += cell_runs_rows(cut);
            continue;
        }
        for (size_t row = 0; row < cell_runs_rows(cut); row++, run++) {
            double start[3], range[2] = {0, cut->extent[2] - 1};
            cell_runs_place(cut, cell->cell.edge, &cell->xyz[3 * atom], row, 0, start);
            if (row % (size_t)cut->extent[1] == 0)
                is_filled = stack_has_site(&self->stack, &self->shape, start);
            if (!is_filled)
                continue;
            shape_clip_inset(&self->shape, diameter, shell_inset(&self->shell, atom), start,
                             cell->cell.edge[2], range);
            if (ceil(range[0]) <= floor(range[1]))
                *run = (cell_run){(int32_t)ceil(range[0]), (int32_t)floor(range[1]) + 1};
        }
    }
    return DEBYE_OK;
}

debye_status particle_cut(const particle *self, double diameter, pool *memory, cell_runs *cut,
                          debye_error *error) {
    return (self->builder ? self->builder->cut : particle_cut_rows)(self, diameter, memory, cut,
                                                                    error);
}

double particle_count(const particle *self, const cell_runs *cut) {
    double count = 0;
    for (size_t atom = 0; atom < self->cell.count; atom++)
        count += cell_runs_count(cut, atom);
    return count;
}

double particle_radius(const particle *self, const cell_runs *cut) {
    double radius = 0;
    for (size_t atom = 0; atom < self->cell.count; atom++)
        radius = fmax(radius,
                      cell_runs_radius(cut, self->cell.cell.edge, &self->cell.xyz[3 * atom], atom));
    return radius;
}

double particle_gyration_radius(const particle *self, const cell_runs *cut) {
    const structure *cell = &self->cell;
    const double step_squared = dot(cell->cell.edge[2], cell->cell.edge[2]);
    double count = 0, sum[3] = {0}, squares = 0;
    const cell_run *run = cut->runs;
    for (size_t n = 0; cut->xyz && n < cut->first[cell->count]; n++) {
        count++;
        squares += dot(&cut->xyz[3 * n], &cut->xyz[3 * n]);
        for (size_t k = 0; k < 3; k++)
            sum[k] += cut->xyz[3 * n + k];
    }
    for (size_t atom = 0; !cut->xyz && atom < cell->count; atom++) {
        for (size_t row = 0; row < cell_runs_rows(cut); row++, run++) {
            const double n = run->end - run->first;
            double middle[3];
            cell_runs_place(cut, cell->cell.edge, &cell->xyz[3 * atom], row,
                            run->first + (n - 1) / 2, middle);
            count += n;
            squares += n * (dot(middle, middle) + step_squared * (n * n - 1) / 12);
            for (int k = 0; k < 3; k++)
                sum[k] += n * middle[k];
        }
    }
    return sqrt(fmax(squares / count - dot(sum, sum) / (count * count), 0));
}
