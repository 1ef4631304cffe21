/* Packs and unpacks sums. */
#include "parallel/pack.h"

#include <stdio.h>
#include <string.h>

#include "sum/delegate.h"

/* Points that are on a GPU are never packed, and nor is their survey. */
_Static_assert(sizeof(sum_job) == 184 && sizeof(sum_variances) == 808 &&
                   sizeof(sum_periodic) == 88 && sizeof(sum_widths) == 40 &&
                   sizeof(sum_lattice) == 160 && sizeof(sum_distances) == 152 &&
                   sizeof(sum_result) == 64 && sizeof(sum_stacking) == 112,
               "a field was added or removed: pack it here, and raise CHECKPOINT_FORMAT");

static size_t components_of(const sum_job *job) {
    return (size_t)job->points.groups * (size_t)job->points.channels;
}

/* Where the fields of a structure that may be absent are to be packed from, or read to. */
static void *room_for(archive *self, const void *given, void *copy, size_t size, pool *memory) {
    if (!archive_whole(self, given != NULL))
        return NULL;
    if (given)
        return memcpy(copy, given, size);
    void *room = pool_take(memory, 1, size);
    self->failed |= !room;
    return room;
}

static const sum_periodic *pack_periodic(archive *self, const sum_periodic *given, pool *memory) {
    sum_periodic *cell = room_for(self, given, &(sum_periodic){0}, sizeof *cell, memory);
    if (!cell)
        return NULL;
    archive_bytes(self, cell->edge, sizeof cell->edge);
    cell->cutoff = archive_real(self, cell->cutoff);
    cell->window = (sum_window)archive_whole(self, cell->window);
    return given ? given : cell;
}

static const sum_widths *pack_widths(archive *self, const sum_job *job, pool *memory) {
    sum_widths *widths = room_for(self, job->widths, &(sum_widths){0}, sizeof *widths, memory);
    if (!widths)
        return NULL;
    /* A strain goes first, and negative, which no delta1 is. Widths with none keep their key. */
    const double first = archive_real(self, widths->strain > 0 ? -widths->strain : widths->delta1);
    widths->strain = first < 0 ? -first : 0;
    widths->delta1 = first < 0 ? archive_real(self, widths->delta1) : first;
    widths->delta2 = archive_real(self, widths->delta2);
    widths->qbroad = archive_real(self, widths->qbroad);
    widths->variance = archive_array(self, widths->variance, components_of(job), sizeof(double));
    return job->widths ? job->widths : widths;
}

static const sum_variances *pack_variances(archive *self, const sum_job *job, pool *memory) {
    sum_variances given = job->variances ? *job->variances : (sum_variances){0};
    sum_variances *read = job->variances ? NULL : POOL_ARRAY(memory, sum_variances, 1);
    sum_variances *all = read ? read : &given;
    self->failed |= !job->variances && !read;
    all->own = archive_array(self, all->own, job->points.count, sizeof *all->own);
    all->scale = archive_real(self, all->scale);
    all->error = archive_real(self, all->error);
    variance_basis *basis = &all->basis;
    basis->count = (int)archive_whole(self, (uint64_t)basis->count);
    archive_bytes(self, basis->variance, sizeof basis->variance);
    archive_bytes(self, basis->barycentric, sizeof basis->barycentric);
    return read ? read : job->variances;
}

static void pack_growth(archive *self, size_t layers, cell_growth *growth) {
    const size_t steps = archive_whole(self, growth->first ? growth->first[layers] : 0);
    growth->first = archive_array(self, growth->first, layers + 1, sizeof *growth->first);
    growth->step = archive_array(self, growth->step, steps, sizeof *growth->step);
    growth->level_count = archive_whole(self, growth->level_count);
    growth->level = archive_array(self, growth->level, growth->level_count, sizeof *growth->level);
}

/* It has no parts: each of those is a sum of its own. */
static const sum_lattice *pack_lattice(archive *self, const sum_job *job, pool *memory) {
    sum_lattice *lattice = room_for(self, job->lattice, &(sum_lattice){0}, sizeof *lattice, memory);
    if (!lattice)
        return NULL;
    archive_bytes(self, lattice->edge, sizeof lattice->edge);
    /* The top bit says that there is growth, so a lattice with none keeps its key. */
    const uint64_t grows = UINT64_C(1) << 63;
    const uint64_t sizes =
        archive_whole(self, lattice->size_count | (lattice->growth.step ? grows : 0));
    lattice->size_count = sizes & ~grows;
    lattice->share = archive_array(self, lattice->share, lattice->size_count, sizeof(double));
    cell_runs *read = NULL;
    if (!job->lattice) {
        lattice->sizes = read = POOL_ARRAY(memory, cell_runs, lattice->size_count);
        self->failed |= !read;
    }
    for (size_t size = 0; lattice->sizes && size < lattice->size_count; size++) {
        cell_runs cut = lattice->sizes[size];
        archive_bytes(self, cut.corner, sizeof cut.corner);
        archive_bytes(self, cut.extent, sizeof cut.extent);
        cut.runs = archive_array(self, cut.runs, job->points.count * cell_runs_rows(&cut),
                                 sizeof *cut.runs);
        if (read)
            read[size] = cut;
    }
    if (sizes & grows && lattice->sizes)
        pack_growth(self, job->points.count * (size_t)lattice->sizes->extent[0], &lattice->growth);
    return job->lattice ? job->lattice : lattice;
}

/* The table of a stacking that varies is counted by one rank, and is never packed. */
static const sum_stacking *pack_stacking(archive *self, const sum_job *job, pool *memory) {
    sum_stacking *all = room_for(self, job->stacking, &(sum_stacking){0}, sizeof *all, memory);
    if (!all)
        return NULL;
    archive_bytes(self, all->edge, sizeof all->edge);
    archive_bytes(self, all->recurrence, sizeof all->recurrence);
    all->middle = archive_real(self, all->middle);
    all->scale = archive_real(self, all->scale);
    all->is_mirrored = archive_whole(self, all->is_mirrored);
    const double vacancy = archive_real(self, job->lattice ? job->lattice->vacancy : 0);
    if (self->reading && job->lattice)
        ((sum_lattice *)job->lattice)->vacancy = vacancy;
    return job->stacking ? job->stacking : all;
}

void pack_points(archive *self, sum_job *job, pool *memory) {
    sum_points *points = &job->points;
    const size_t count = points->count = archive_whole(self, points->count);
    points->groups = (int)archive_whole(self, (uint64_t)points->groups);
    points->channels = (int)archive_whole(self, (uint64_t)points->channels);
    points->xyz = archive_array(self, points->xyz, count, 3 * sizeof(double));
    points->group = archive_array(self, points->group, count, sizeof *points->group);
    points->weight =
        archive_array(self, points->weight, count, (size_t)points->channels * sizeof(double));
    points->excluded_count = archive_whole(self, points->excluded_count);
    points->excluded =
        archive_array(self, points->excluded, points->excluded_count, 2 * sizeof(size_t));
    job->q_count = archive_whole(self, job->q_count);
    job->q = archive_array(self, job->q, job->q_count, sizeof(double));
    job->periodic = pack_periodic(self, job->periodic, memory);
    job->widths = pack_widths(self, job, memory);
    job->lattice = pack_lattice(self, job, memory);
    enum { KEEPS = 1, VARIANCES = 2, PROFILES = 4, STACKING = 8 };
    const uint64_t flags = archive_whole(
        self, (job->keeps_distances ? KEEPS : 0) | (job->variances ? VARIANCES : 0) |
                  (job_has_profiles(job) ? PROFILES : 0) | (job->stacking ? STACKING : 0));
    job->keeps_distances = flags & KEEPS;
    job->intensity_only = flags & PROFILES;
    if (flags & VARIANCES)
        job->variances = pack_variances(self, job, memory);
    if (flags & STACKING)
        job->stacking = pack_stacking(self, job, memory);
    if (flags & PROFILES)
        pack_factors(self, job);
    job->shells.count = archive_whole(self, job->shells.count);
    job->shells.first = archive_real(self, job->shells.first);
    job->shells.step = archive_real(self, job->shells.step);
}

void pack_factors(archive *self, sum_job *job) {
    job->factor =
        archive_array(self, job->factor, components_of(job) * job->q_count, sizeof *job->factor);
    job->self = archive_array(self, job->self, job->q_count, sizeof(double));
    job->keeps_errors = archive_whole(self, job->keeps_errors);
}

void pack_plan(archive *self, sum_plan *plan) {
    const char *method = archive_text(self, plan->method);
    /* The upper half tells a variant from the engine whose name it has. */
    const uint64_t variant =
        !self->reading && plan->method ? engine_at((size_t)plan->engine)->needs : 0;
    const uint64_t kind = archive_whole(self, plan->device | variant << 32);
    plan->device = (sum_device)(uint32_t)kind;
    const char *device_name = archive_text(self, plan->device_name);
    const char *processor = archive_text(self, plan->processor);
    plan->seconds = archive_real(self, plan->seconds);
    plan->start_seconds = archive_real(self, plan->start_seconds);
    plan->bytes = archive_real(self, plan->bytes);
    plan->target = archive_real(self, plan->target);
    plan->tuning.chosen = archive_whole(self, plan->tuning.chosen);
    archive_bytes(self, plan->tuning.value, sizeof plan->tuning.value);
    if (!self->reading)
        return;
    (void)snprintf(plan->device_name, sizeof plan->device_name, "%s", device_name);
    (void)snprintf(plan->processor, sizeof plan->processor, "%s", processor);
    plan->method = NULL;
    for (size_t k = 0; engine_at(k); k++) {
        if (engine_at(k)->device == plan->device && engine_at(k)->needs == kind >> 32 &&
            strcmp(engine_at(k)->name, method) == 0) {
            plan->method = engine_at(k)->name;
            plan->engine = (int)k;
        }
    }
}

static const sum_distances *pack_distances(archive *self, const sum_distances *given) {
    sum_distances *all = room_for(self, given, &(sum_distances){0}, sizeof *all, self->keeper);
    if (!all)
        return NULL;
    distribution *bins = &all->binned;
    bins->width = archive_real(self, bins->width);
    bins->offset = archive_real(self, bins->offset);
    bins->moments = (int)archive_whole(self, (uint64_t)bins->moments);
    bins->span_count = (uint32_t)archive_whole(self, bins->span_count);
    bins->spans = archive_array(self, bins->spans, bins->span_count, sizeof *bins->spans);
    bins->slots = archive_whole(self, bins->slots);
    const size_t pairs = bins->pair_count = archive_whole(self, bins->pair_count);
    bins->moment = (double *)archive_array(self, bins->moment, pairs * bins->slots,
                                           (size_t)bins->moments * sizeof(double));
    all->components = (int)archive_whole(self, (uint64_t)all->components);
    all->q_max = archive_real(self, all->q_max);
    all->q_limit = archive_real(self, all->q_limit);
    all->errors = (error_envelope *)archive_array(self, all->errors, pairs, sizeof *all->errors);
    all->relative = archive_real(self, all->relative);
    all->coarse_width = archive_real(self, all->coarse_width);
    all->coarse_moments = (int)archive_whole(self, (uint64_t)all->coarse_moments);
    all->rebinned = archive_whole(self, all->rebinned);
    all->cutoff = archive_real(self, all->cutoff);
    all->window = (sum_window)archive_whole(self, all->window);
    all->density = (double *)archive_array(self, all->density, pairs, sizeof(double));
    all->bias = archive_real(self, all->bias);
    return given ? given : all;
}

void pack_result(archive *self, const sum_job *job, sum_result *result) {
    const size_t sums = sum_pair_index(components_of(job), 0) * job_columns(job);
    self->keeper = &result->memory;
    result->pairs = (double *)archive_array(self, result->pairs, sums, sizeof(double));
    result->intensity =
        (double *)archive_array(self, result->intensity, job->q_count, sizeof(double));
    result->errors = (double *)archive_array(self, result->errors, 2 * sums, sizeof(double));
    result->error_estimate = archive_real(self, result->error_estimate);
    result->seconds = archive_real(self, result->seconds);
    result->passes = (int)archive_whole(self, (uint64_t)result->passes);
    result->distances = pack_distances(self, result->distances);
    self->keeper = NULL;
}
