/* A family whose parts change with the fit. Each part is counted as a run would count it, and its
   distances are kept for as long as the solver is likely to ask for them again. */
#include "base/error.h"
#include "calc/family.h"

/* A part is dropped once this many mixtures that needed new counts have done without it. That spans
   the derivatives by several parameters. */
enum { KEPT_FOR = 12 };
/* Or sooner, when the distances take more than this share of the memory. */
static const double kept_share = 0.25;

static void drop_unused(particle_family *family, const sum_options *options) {
    const bool is_full = family->bytes > kept_share * family_memory_allowed(options);
    size_t count = 0;
    for (kept_part *kept = family->kept; kept < family->kept + family->kept_count; kept++) {
        if (kept->used_in + (is_full ? 1 : KEPT_FOR) > family->round) {
            family->kept[count++] = *kept;
            continue;
        }
        if (kept->member.result.distances)
            family->bytes -= sum_distances_bytes(kept->member.result.distances);
        pool_release(&kept->member.result.memory);
    }
    family->kept_count = count;
}

static kept_part *find_kept(const particle_family *family, const particle_part *part) {
    for (kept_part *kept = family->kept; kept < family->kept + family->kept_count; kept++)
        if (parts_are_same(&kept->part, part))
            return kept;
    return NULL;
}

/* A part with no atom has no distances. */
static debye_status count_part(particle_family *family, const particle_part *part,
                               const sum_job *job, const sum_options *options, pool *scratch,
                               family_member *member, debye_error *error) {
    const particle own = part_particle(&family->crystal, part);
    particle_mean mean;
    TRY(particles_cut_mean(&own, &part->sizes, family_memory_allowed(options) - family->bytes,
                           scratch, &mean, error));
    if (particle_net_count(&own, &mean.lattice.sizes[mean.lattice.size_count - 1]) == 0)
        return DEBYE_OK;
    sum_options left = *options;
    left.memory_taken += mean.bytes;
    return family_count(family, &mean.lattice, job, &left, scratch, member, error);
}

static debye_status keep_part(particle_family *family, const particle_part *part,
                              const sum_job *job, const sum_options *options, debye_error *error) {
    if (!POOL_GROW(&family->memory, family->kept, family->kept_count, family->kept_capacity))
        return OUT_OF_MEMORY(error);
    kept_part *kept = &family->kept[family->kept_count];
    *kept = (kept_part){.part = *part, .used_in = family->round};
    pool scratch = {0};
    const debye_status status =
        count_part(family, part, job, options, &scratch, &kept->member, error);
    pool_release(&scratch);
    if (status != DEBYE_OK)
        pool_release(&kept->member.result.memory);
    family->kept_count += status == DEBYE_OK;
    return status;
}

static debye_status mix_all(particle_family *family, const population *all, const sum_job *job,
                            const sum_options *options, debye_error *error) {
    bool needs_counts = false;
    for (size_t n = 0; n < all->count; n++)
        needs_counts |= !find_kept(family, &all->parts[n]);
    family->round += needs_counts;
    for (size_t n = 0; n < all->count; n++) {
        kept_part *kept = find_kept(family, &all->parts[n]);
        if (kept)
            kept->used_in = family->round;
    }
    drop_unused(family, options);
    TRY(family_start_mixture(family, error));
    for (const particle_part *part = all->parts + all->count; part-- > all->parts;) {
        if (!find_kept(family, part))
            TRY(keep_part(family, part, job, options, error));
        const family_member *member = &find_kept(family, part)->member;
        if (member->result.distances)
            TRY(family_add(family, member, part->share, error));
    }
    return DEBYE_OK;
}

debye_status family_mix_parts(particle_family *family, const model_view *view, bool cancels,
                              const sum_job *job, const sum_options *options, debye_error *error) {
    population all = {0};
    debye_status status =
        population_make(view, &family->crystal, cancels, &family->steps, &all, error);
    if (status == DEBYE_OK)
        status = mix_all(family, &all, job, options, error);
    pool_release(&all.memory);
    return status;
}
