/* Finds or counts the particle of each bin that has a weight, and mixes their distances. */
#include "calc/family.h"

#include <math.h>

#include "base/error.h"
#include "calc/surfaces.h"
#include "structure/particle_builder.h"

void family_open(particle_family *family, const particle_set *set) {
    *family = (particle_family){.crystal = set->crystal};
    if (set->sizes.sd == 0 && set->crystal.shape.has_ends && set->crystal.shape.length_held_at == 0)
        family->crystal.shape.length_held_at = set->sizes.mean;
}

double family_memory_allowed(const sum_options *options) {
    return (options->memory > 0 ? options->memory : sum_memory_given()) - options->memory_taken;
}

/* The job's self term is scaled to the member, as the floor of its error. */
debye_status family_count(particle_family *family, const sum_lattice *lattice, const sum_job *job,
                          const sum_options *options, pool *scratch, family_member *member,
                          debye_error *error) {
    const particle *crystal = &family->crystal;
    double *self = POOL_ARRAY(scratch, double, job->q_count), in_job = 0, in_member = 0;
    member->copies = POOL_ARRAY(&family->memory, double, crystal->cell.count);
    if (!self || !member->copies)
        return OUT_OF_MEMORY(error);
    member->radius = particle_radius(crystal, &lattice->sizes[lattice->size_count - 1]);
    for (size_t atom = 0; atom < crystal->cell.count; atom++) {
        member->copies[atom] = sum_copies(lattice, atom);
        in_member += shell_sign(&crystal->shell, atom) * member->copies[atom];
        in_job += shell_sign(&crystal->shell, atom) * sum_copies(job->lattice, atom);
    }
    for (size_t k = 0; k < job->q_count; k++)
        self[k] = job->self[k] * in_member / in_job;
    sum_job own = *job;
    own.lattice = lattice;
    own.self = self;
    own.keeps_distances = true;
    sum_options share = *options;
    share.memory_taken += family->bytes;
    TRY(sum_make_plan(&own, &share, &family->plan, error));
    TRY(sum_run(&own, &share, &family->plan, &member->result, error));
    family->bytes += sum_distances_bytes(member->result.distances);
    return DEBYE_OK;
}

static debye_status count_member(particle_family *family, double diameter, const sum_job *job,
                                 const sum_options *options, pool *scratch, family_member *member,
                                 debye_error *error) {
    particle_mean one;
    TRY(particles_cut_mean(&family->crystal, &(size_distribution){.mean = diameter}, INFINITY,
                           scratch, &one, error));
    return family_count(family, &one.lattice, job, options, scratch, member, error);
}

static debye_status find_member(particle_family *family, const size_bin *bin, const sum_job *job,
                                const sum_options *options, const family_member **found,
                                debye_error *error) {
    const particle_builder *builder = family->crystal.builder;
    const double place = builder && builder->moves_with_size ? bin->place : 0;
    for (size_t n = 0; n < family->member_count; n++) {
        *found = &family->members[n];
        if (family->members[n].atoms == bin->atoms && family->members[n].place == place)
            return DEBYE_OK;
    }
    if (!POOL_GROW(&family->memory, family->members, family->member_count, family->capacity))
        return OUT_OF_MEMORY(error);
    family_member *member = &family->members[family->member_count];
    *member = (family_member){.atoms = bin->atoms, .place = place};
    pool scratch = {0};
    const debye_status status =
        count_member(family, exp(bin->place), job, options, &scratch, member, error);
    pool_release(&scratch);
    if (status != DEBYE_OK)
        pool_release(&member->result.memory);
    family->member_count += status == DEBYE_OK;
    *found = member;
    return status;
}

debye_status family_start_mixture(particle_family *family, debye_error *error) {
    const particle *crystal = &family->crystal;
    if (!family->copies)
        family->copies = POOL_ARRAY(&family->memory, double, crystal->cell.count);
    if (!family->copies)
        return OUT_OF_MEMORY(error);
    memset(family->copies, 0, crystal->cell.count * sizeof *family->copies);
    pool_release(&family->mixture.memory);
    family->mixture = (sum_mixture){0};
    family->diameter = 0;
    return DEBYE_OK;
}

debye_status family_add(particle_family *family, const family_member *member, double weight,
                        debye_error *error) {
    family->diameter = fmax(family->diameter, 2 * member->radius);
    for (size_t atom = 0; atom < family->crystal.cell.count; atom++)
        family->copies[atom] += weight * member->copies[atom];
    return sum_mix(&family->mixture, member->result.distances, weight, error);
}

debye_status family_mix(particle_family *family, const size_distribution *sizes, const sum_job *job,
                        const sum_options *options, debye_error *error) {
    const particle *crystal = &family->crystal;
    size_grid *grid = &family->grid;
    TRY(particles_check_size(crystal, sizes_largest(sizes), family_memory_allowed(options), error));
    double estimate = 0;
    TRY(particle_weigh(crystal, sizes, grid, &estimate, error));
    TRY(family_start_mixture(family, error));
    /* From the largest down, so that the mixture never has to grow. */
    for (const size_bin *bin = grid->bins + grid->count; bin-- > grid->bins;) {
        if (bin->weight == 0)
            continue;
        const family_member *member = NULL;
        TRY(find_member(family, bin, job, options, &member, error));
        TRY(family_add(family, member, bin->weight, error));
    }
    if (!family->correction.distances || sizes->sd == 0)
        return DEBYE_OK;
    family->diameter = fmax(family->diameter, family->corrected_diameter);
    for (size_t atom = 0; atom < crystal->cell.count; atom++)
        family->copies[atom] += family->missed_copies[atom];
    return sum_mix(&family->mixture, family->correction.distances, 1, error);
}

static debye_status count_correction(particle_family *family, const size_distribution *sizes,
                                     const sum_job *job, const sum_options *options, pool *scratch,
                                     family_member *exact, debye_error *error) {
    particle_mean mean;
    TRY(particles_cut_mean(&family->crystal, sizes, family_memory_allowed(options) - family->bytes,
                           scratch, &mean, error));
    sum_options own = *options;
    own.memory_taken += mean.bytes;
    TRY(family_count(family, &mean.lattice, job, &own, scratch, exact, error));
    family->corrected_diameter = fmax(family->diameter, 2 * exact->radius);
    family->missed_copies = exact->copies;
    for (size_t atom = 0; atom < family->crystal.cell.count; atom++)
        family->missed_copies[atom] -= family->copies[atom];
    TRY(sum_mix(&family->correction, family->mixture.distances, -1, error));
    return sum_mix(&family->correction, exact->result.distances, 1, error);
}

debye_status family_correct(particle_family *family, const size_distribution *sizes,
                            const sum_job *job, const sum_options *options, debye_error *error) {
    pool_release(&family->correction.memory);
    family->correction = (sum_mixture){0};
    family->mixed_at = NULL;
    TRY(family_mix(family, sizes, job, options, error));
    /* A run takes a builder's sizes from the grid too. */
    if (sizes->sd == 0 || !family->mixture.distances || family->crystal.builder)
        return DEBYE_OK;
    pool scratch = {0};
    family_member exact = {0};
    const debye_status status =
        count_correction(family, sizes, job, options, &scratch, &exact, error);
    pool_release(&exact.result.memory);
    pool_release(&scratch);
    return status;
}

debye_status family_follow(particle_family *family, const model_view *view, bool cancels,
                           const sum_job *job, const sum_options *options, debye_error *error) {
    const parameter_table *table = &view->model->parameters;
    bool is_same = family->mixed_at;
    for (size_t row = 0; is_same && row < table->count; row++)
        is_same = parameter_rules[table->rows[row].id].effect != CHANGES_SIZE ||
                  family->mixed_at[row] == view->values[row];
    if (is_same)
        return DEBYE_OK;
    if (!family->mixed_at)
        family->mixed_at = POOL_ARRAY(&family->memory, double, table->count);
    if (!family->mixed_at)
        return OUT_OF_MEMORY(error);
    double *mixed_at = family->mixed_at;
    for (size_t row = 0; row < table->count; row++)
        mixed_at[row] = NAN;
    const debye_status status = surfaces_check(view, &family->crystal, error);
    TRY(status == DEBYE_BAD_INPUT ? FIT_NO_CURVE : status);
    size_distribution sizes = particles_sizes(view);
    sizes.cancels = cancels;
    TRY(population_varies(view) ? family_mix_parts(family, view, cancels, job, options, error)
                                : family_mix(family, &sizes, job, options, error));
    memcpy(mixed_at, view->values, table->count * sizeof *mixed_at);
    return DEBYE_OK;
}

void family_release(particle_family *family) {
    for (size_t n = 0; n < family->kept_count; n++)
        pool_release(&family->kept[n].member.result.memory);
    for (size_t n = 0; n < family->member_count; n++)
        pool_release(&family->members[n].result.memory);
    pool_release(&family->mixture.memory);
    pool_release(&family->correction.memory);
    pool_release(&family->grid.memory);
    pool_release(&family->steps.memory);
    pool_release(&family->memory);
    *family = (particle_family){0};
}
