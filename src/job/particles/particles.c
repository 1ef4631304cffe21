/* Cuts each size of a distribution that has any weight. */
#include "job/particles/particles.h"

#include <math.h>

#include "base/error.h"

/* A rough count is within this factor of the true one, when that is near the limit. */
static const double rough_margin = 1.2;

static debye_status refuse_count(double diameter, double count, debye_error *error) {
    return FAIL(
        error, DEBYE_BAD_INPUT,
        "a particle of diameter %.4g A has about %.2g atoms, and is too large: the limit is "
        "%.3g, however much memory there is",
        diameter, count, MOST_PARTICLE_ATOMS);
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
        return refuse_count(diameter, count, error);
    const double bytes = particle_cut_bytes(crystal, diameter);
    if (isinf(bytes))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the particle is too large: it spans more than 5e8 cells");
    return bytes <= allowed ? DEBYE_OK : refuse_bytes(diameter, bytes, allowed, error);
}

sum_lattice particles_lattice(const particle *crystal) {
    sum_lattice lattice = {0};
    memcpy(lattice.edge, crystal->cell.cell.edge, sizeof lattice.edge);
    return lattice;
}

static debye_status cut_sizes(particle_set *set, size_ladder *ladder, double allowed,
                              debye_error *error) {
    TRY(ladder_weigh_sizes(ladder, &set->crystal, &set->sizes, error));
    cell_runs *sizes = POOL_ARRAY(&set->memory, cell_runs, ladder->count);
    double *share = POOL_ARRAY(&set->memory, double, ladder->count);
    if (!sizes || !share)
        return OUT_OF_MEMORY(error);
    const size_rung *end = ladder->rungs + ladder->count;
    for (const size_rung *rung = ladder->rungs; rung < end; rung++)
        set->bytes += rung->weight > 0 ? particle_cut_bytes(&set->crystal, exp(rung->place)) : 0;
    if (set->bytes > allowed)
        return refuse_bytes(exp(end[-1].place), set->bytes, allowed, error);
    size_t count = 0;
    for (const size_rung *rung = ladder->rungs; rung < end; rung++) {
        if (rung->weight == 0)
            continue;
        TRY(particle_cut(&set->crystal, exp(rung->place), &set->memory, &sizes[count], error));
        share[count++] = rung->weight;
    }
    set->lattice.size_count = count;
    set->lattice.sizes = sizes;
    set->lattice.share = share;
    return DEBYE_OK;
}

static debye_status cut_all(particle_set *set, double allowed, debye_error *error) {
    static const double whole = 1;
    const particle *crystal = &set->crystal;
    const double largest = sizes_largest(&set->sizes);
    TRY(particles_check_size(crystal, largest, allowed, error));
    TRY(particle_cut(crystal, set->sizes.mean, &set->memory, &set->typical, error));
    set->bytes = particle_cut_bytes(crystal, set->sizes.mean);
    sum_lattice *lattice = &set->lattice;
    *lattice = particles_lattice(crystal);
    cell_runs *only = POOL_ARRAY(&set->memory, cell_runs, 1);
    set->copies = POOL_ARRAY(&set->memory, double, crystal->cell.count);
    if (!only || !set->copies)
        return OUT_OF_MEMORY(error);
    *only = set->typical;
    lattice->size_count = 1;
    lattice->sizes = only;
    lattice->share = &whole;
    size_ladder ladder = {0};
    const debye_status status =
        set->sizes.sd > 0 ? cut_sizes(set, &ladder, allowed, error) : DEBYE_OK;
    pool_release(&ladder.memory);
    TRY(status);

    const cell_runs *last = lattice->size_count ? &lattice->sizes[lattice->size_count - 1] : only;
    const double count = particle_count(crystal, last);
    if (count > MOST_PARTICLE_ATOMS)
        return refuse_count(largest, count, error);
    if (count == 0 || lattice->size_count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a particle of diameter %.4g A about this particle.centre is empty: it has no "
                    "atoms in it",
                    largest);
    set->diameter = 2 * particle_radius(crystal, last);
    for (size_t atom = 0; atom < crystal->cell.count; atom++)
        set->copies[atom] = sum_copies(lattice, atom);
    return DEBYE_OK;
}

debye_status particles_cut(const setting_value *of, const structure *frame,
                           const size_distribution *sizes, particle_set *made, debye_error *error) {
    TRY(particle_of_settings(of, frame, &made->crystal, error));
    made->sizes = *sizes;
    debye_error cause;
    const debye_status status = cut_all(made, of[COMPUTE_MEMORY].number, &cause);
    if (status != DEBYE_BAD_INPUT)
        return status == DEBYE_OK ? status : FAIL(error, status, "%s", cause.message);
    const setting_id size = particle_size_setting(of);
    return FAIL(error, status, "%s%s; change %s%s, which is in angstrom", of[size].where,
                cause.message, setting_name(size),
                made->sizes.sd > 0 ? " or the sd that takes the distribution so far" : "");
}

void particles_describe(const particle_set *set, text_buffer *out) {
    const particle *crystal = &set->crystal;
    const sum_lattice *lattice = &set->lattice;
    double mean = 0;
    for (size_t atom = 0; atom < crystal->cell.count; atom++)
        mean += set->copies[atom];
    if (set->sizes.sd > 0)
        text_add(out, "%zu size%s of %.0f to %.0f atoms, %.6g in the mean", lattice->size_count,
                 lattice->size_count == 1 ? "" : "s", particle_count(crystal, lattice->sizes),
                 particle_count(crystal, &lattice->sizes[lattice->size_count - 1]), mean);
    else
        text_add(out, "%.0f atom%s", mean, mean == 1 ? "" : "s");
    if (crystal->shape.round_count == 0)
        text_add(out, ", within %zu planes", crystal->shape.face_count);
    text_add(out, ", from a primitive cell of %zu", crystal->cell.count);
}

void particles_release(particle_set *set) {
    particle_release(&set->crystal);
    pool_release(&set->memory);
    *set = (particle_set){0};
}
