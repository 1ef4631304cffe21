/* Cuts one particle, or a distribution as its sizes and the steps between the first two. */
#include "calc/particles.h"

#include <math.h>

#include "base/error.h"
#include "calc/population.h"
#include "calc/restraints.h"
#include "calc/sample.h"
#include "calc/stacks.h"
#include "structure/particle_builder.h"
#include "structure/particle_growth.h"

/* A rough count is within this factor of the true one, when that is near the limit. */
static const double rough_margin = 1.2;

/* `count` is of the sites, which faults fill only in part. */
static debye_status refuse_count(const particle *crystal, double diameter, double count,
                                 debye_error *error) {
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "a particle of diameter %.4g A has about %.2g atoms, and is too large: the limit is "
        "%.3g, however much memory there is",
        diameter, stack_filling(&crystal->stack) * count,
        stack_filling(&crystal->stack) * MOST_PARTICLE_ATOMS);
}

static debye_status refuse_bytes(double diameter, double bytes, double allowed,
                                 debye_error *error) {
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "a particle of diameter %.4g A is too large: its rows of cells need %.3gM of memory, and "
        "%.0fM is allowed (compute.memory)",
        diameter, bytes / 0x1p20, allowed / 0x1p20);
}

debye_status particles_check_size(const particle *crystal, double diameter, double allowed,
                                  debye_error *error) {
    const double count = particle_rough_count(crystal, diameter);
    if (!(count <= rough_margin * MOST_PARTICLE_ATOMS))
        return refuse_count(crystal, diameter, count, error);
    const double bytes = particle_cut_bytes(crystal, diameter);
    if (isinf(bytes))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the particle is too large: it spans more than 5e8 cells");
    return bytes <= allowed ? DEBYE_OK : refuse_bytes(diameter, bytes, allowed, error);
}

/* It has no sizes yet. */
static sum_lattice lattice_of(const particle *crystal) {
    sum_lattice lattice = {.vacancy = 1 - stack_filling(&crystal->stack)};
    memcpy(lattice.edge, crystal->cell.cell.edge, sizeof lattice.edge);
    return lattice;
}

static bool is_cut(const size_grid *grid, size_t grown, size_t n) {
    return n == 0 || n == grown || (n > grown && grid->bins[n].weight > 0);
}

/* The sizes are the first bin, the one that it grows to, and those of the tail. */
static debye_status cut_grid(const particle *crystal, const size_distribution *sizes,
                             size_grid *grid, double allowed, pool *memory, particle_mean *mean,
                             debye_error *error) {
    TRY(particle_weigh(crystal, sizes, grid, &mean->error, error));
    const size_t grown = particle_has_own_sizes(crystal)
                             ? 0
                             : size_grid_choose_growth(grid, crystal, sizes, &mean->error);
    const size_bin *bins = grid->bins;
    const double end = exp(bins[grown].place);
    cell_runs *cuts = POOL_ARRAY(memory, cell_runs, grid->count);
    double *share = POOL_ARRAY(memory, double, grid->count), tail = 0;
    if (!cuts || !share)
        return OUT_OF_MEMORY(error);
    mean->bytes =
        particle_growth_bytes(bins[grown].atoms - bins[0].atoms) + particle_cut_bytes(crystal, end);
    for (size_t n = 0; n < grid->count; n++)
        if (is_cut(grid, grown, n))
            mean->bytes += particle_cut_bytes(crystal, exp(bins[n].place));
    if (mean->bytes > allowed)
        return refuse_bytes(exp(bins[grid->count - 1].place), mean->bytes, allowed, error);
    sum_lattice *lattice = &mean->lattice;
    *lattice = lattice_of(crystal);
    for (size_t n = 0; n < grid->count; n++) {
        if (!is_cut(grid, grown, n))
            continue;
        TRY(particle_cut(crystal, exp(bins[n].place), memory, &cuts[lattice->size_count], error));
        share[lattice->size_count++] = bins[n].weight;
        tail += n > grown ? bins[n].weight : 0;
    }
    lattice->sizes = cuts;
    lattice->share = share;
    if (grown == 0)
        return DEBYE_OK;
    const double larger = size_law_above(size_law_of(sizes), bins[grown].place);
    share[0] = 1 - larger;
    share[1] = fmax(larger - tail, 0);
    return particle_grow(crystal, sizes, end, cuts, memory, &lattice->growth, error);
}

static debye_status cut_one(const particle *crystal, double diameter, pool *memory,
                            particle_mean *mean, debye_error *error) {
    static const double whole = 1;
    cell_runs *only = POOL_ARRAY(memory, cell_runs, 1);
    if (!only)
        return OUT_OF_MEMORY(error);
    mean->lattice = lattice_of(crystal);
    mean->lattice.size_count = 1;
    mean->lattice.sizes = only;
    mean->lattice.share = &whole;
    mean->bytes = particle_cut_bytes(crystal, diameter);
    return particle_cut(crystal, diameter, memory, only, error);
}

debye_status particles_cut_mean(const particle *crystal, const size_distribution *sizes,
                                double allowed, pool *memory, particle_mean *mean,
                                debye_error *error) {
    *mean = (particle_mean){0};
    TRY(particles_check_size(crystal, sizes_largest(sizes), allowed, error));
    if (sizes->sd == 0)
        return cut_one(crystal, sizes->mean, memory, mean, error);
    size_grid grid = {0};
    const debye_status status = cut_grid(crystal, sizes, &grid, allowed, memory, mean, error);
    pool_release(&grid.memory);
    return status;
}

/* The largest part comes first, so that one which is too large is refused before any work. */
static debye_status cut_parts(particle_set *set, const population *all, double allowed,
                              debye_error *error) {
    sum_lattice *parts = POOL_ARRAY(&set->memory, sum_lattice, all->count);
    double *shares = POOL_ARRAY(&set->memory, double, all->count);
    if (!parts || !shares)
        return OUT_OF_MEMORY(error);
    for (size_t n = all->count; n-- > 0;) {
        const particle own = part_particle(&set->crystal, &all->parts[n]);
        particle_mean mean;
        TRY(particles_cut_mean(&own, &all->parts[n].sizes, allowed - set->bytes, &set->memory,
                               &mean, error));
        parts[n] = mean.lattice;
        shares[n] = all->parts[n].share;
        set->bytes += mean.bytes;
        set->error = fmax(set->error, mean.error + all->error);
        set->diameter = fmax(set->diameter,
                             2 * particle_radius(&own, &parts[n].sizes[parts[n].size_count - 1]));
    }
    set->lattice = parts[all->count - 1];
    if (all->count > 1) {
        set->lattice.part_count = all->count;
        set->lattice.parts = parts;
        set->lattice.part_share = shares;
    }
    return DEBYE_OK;
}

static debye_status cut_all(const model_view *view, particle_set *set, double allowed,
                            debye_error *error) {
    const particle *crystal = &set->crystal;
    const sum_lattice *lattice = &set->lattice;
    const double largest = sizes_largest(&set->sizes);
    population all = {0};
    debye_status status = population_make(view, crystal, set->sizes.cancels, NULL, &all, error);
    if (status == DEBYE_OK)
        status = cut_parts(set, &all, allowed, error);
    pool_release(&all.memory);
    TRY(status);
    if (lattice->size_count == 1 && !lattice->part_count && set->sizes.sd == 0 &&
        !crystal->shell.excluded_count) {
        set->typical = *lattice->sizes;
    } else {
        TRY(particle_cut_atoms(crystal, set->sizes.mean, &set->memory, &set->typical, error));
        set->bytes += particle_cut_bytes(crystal, set->sizes.mean);
    }
    set->copies = POOL_ARRAY(&set->memory, double, crystal->cell.count);
    if (!set->copies)
        return OUT_OF_MEMORY(error);
    const cell_runs *last = &lattice->sizes[lattice->size_count - 1];
    const double count = particle_count(crystal, last);
    if (count > MOST_PARTICLE_ATOMS)
        return refuse_count(crystal, largest, count, error);
    if (particle_net_count(crystal, last) == 0)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "a particle of diameter %.4g A at this particle.centre is empty: it has no atoms in it",
            largest);
    for (size_t atom = 0; atom < crystal->cell.count; atom++)
        set->copies[atom] = sum_copies(lattice, atom);
    return DEBYE_OK;
}

debye_status particles_cut(const model_view *view, const structure *frame,
                           const size_distribution *sizes, double allowed_bytes, particle_set *made,
                           debye_error *error) {
    const particle_recipe *recipe = &view->phase->particle;
    TRY(particles_make(view, frame, &made->crystal, error));
    if (view->phase->movement.is_free)
        TRY(restraints_check_count(particle_rough_count(&made->crystal, sizes->mean), true, NULL,
                                   error));
    made->sizes = *sizes;
    debye_error cause;
    const debye_status status = cut_all(view, made, allowed_bytes, &cause);
    if (status != DEBYE_BAD_INPUT)
        return status == DEBYE_OK ? status : FAIL(error, status, "%s", cause.message);
    return FAIL(error, status, "%s%s; change %s%s%s", recipe->size_where, cause.message,
                recipe->size_name, made->sizes.sd > 0 ? " or the sd of the distribution" : "",
                recipe->motif.counts[0] > 0 ? "" : ", which is in angstrom");
}

void particles_describe(const particle_set *set, text_buffer *out) {
    const particle *crystal = &set->crystal;
    const sum_lattice *lattice = &set->lattice;
    const double filled = stack_filling(&crystal->stack);
    double mean = 0;
    for (size_t atom = 0; atom < crystal->cell.count; atom++)
        mean += shell_sign(&crystal->shell, atom) * set->copies[atom];
    if (particles_are_several(set))
        text_add(out, "sizes of %.0f to %.0f atoms, %.6g on average",
                 filled * particle_net_count(
                              crystal, (lattice->part_count ? lattice->parts : lattice)->sizes),
                 filled * particle_net_count(crystal, &lattice->sizes[lattice->size_count - 1]),
                 mean);
    else if (filled < 1)
        text_add(out, "%.6g atoms on average over the stackings", mean);
    else
        text_add(out, "%.0f atom%s", mean, mean == 1 ? "" : "s");
    if (crystal->builder && crystal->builder->describe)
        crystal->builder->describe(crystal, set->sizes.mean, out);
    if (crystal->shape.round_count == 0)
        text_add(out, ", bounded by %zu planes", crystal->shape.face_count);
    if (crystal->stack.kind == STACK_OF_CRYSTAL)
        text_add(out, ", from a primitive cell of %zu", particle_without_shell(crystal).cell.count);
    else
        stacks_describe(&crystal->stack.packing, out);
}

void particles_release(particle_set *set) {
    particle_release(&set->crystal);
    pool_release(&set->memory);
    *set = (particle_set){0};
}
