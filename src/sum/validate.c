/* Compares an engine with the reference, on the whole job or on as much as there is time for. */
#include <float.h>

#include "sum/lattice/lattice.h"

/* A subset keeps the whole axis while that leaves it this many points. */
static const double least_points = 1500;
/* After that the axis is thinned, down to this many q. */
static const double least_q_count = 12;

typedef struct {
    sum_job job;
    sum_variances variances;
    size_t q_stride;
} subset;

/* The pattern that a job would have with its pairs left out: sum of |f w|^2. */
static debye_status own_scattering(const sum_job *job, pool *memory, double **own,
                                   debye_error *error) {
    const sum_points *points = &job->points;
    const size_t components = (size_t)points->groups * (size_t)points->channels;
    double *squares = POOL_ARRAY(memory, double, components);
    *own = POOL_ARRAY(memory, double, job->q_count);
    if (!squares || !*own)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < points->count; i++) {
        const double copies = sum_copies(job->lattice, i);
        for (int c = 0; c < points->channels; c++)
            squares[point_group(points, i) * points->channels + c] +=
                copies * pow(point_weight(points, i, c), 2);
    }
    for (size_t a = 0; a < components; a++) {
        for (size_t k = 0; k < job->q_count; k++) {
            const sum_complex f = job->factor[a * job->q_count + k];
            (*own)[k] += squares[a] * (f.re * f.re + f.im * f.im);
        }
    }
    return DEBYE_OK;
}

/* One point at random from each of `count` stretches of the list, which spans the system whether
   the list is in the order of a lattice or in none. */
static debye_status pick_points(const sum_job *job, size_t count, pool *memory, subset *part,
                                debye_error *error) {
    const sum_points *all = &job->points;
    const size_t channels = (size_t)all->channels;
    double *xyz = POOL_ARRAY(memory, double, 3 * count);
    uint16_t *group = POOL_ARRAY(memory, uint16_t, count);
    double *weight = POOL_ARRAY(memory, double, count *channels);
    double *variance = POOL_ARRAY(memory, double, count);
    if (!xyz || !group || !weight || !variance)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < count; n++) {
        const size_t first = all->count * n / count;
        const size_t i = first + scramble(n) % (all->count * (n + 1) / count - first);
        for (size_t k = 0; k < 3; k++)
            xyz[3 * n + k] = all->xyz[3 * i + k];
        group[n] = (uint16_t)point_group(all, i);
        variance[n] = job->variances ? job->variances->own[i] : 0;
        for (int c = 0; c < all->channels; c++)
            weight[n * channels + (size_t)c] = point_weight(all, i, c);
    }
    part->job.points =
        (sum_points){count, xyz, all->groups, group, all->channels, .weight = weight};
    if (job->variances) {
        part->variances = *job->variances;
        part->variances.own = variance;
        part->job.variances = &part->variances;
    }
    return DEBYE_OK;
}

/* Every q_stride-th q, counted from the last, and a self term scaled to the points kept. */
static debye_status thin_axis(const sum_job *job, pool *memory, subset *part, debye_error *error) {
    const size_t components = (size_t)job->points.groups * (size_t)job->points.channels;
    const size_t count = divide_up(job->q_count, part->q_stride);
    const size_t first = (job->q_count - 1) % part->q_stride;
    double *q = POOL_ARRAY(memory, double, count);
    double *self = POOL_ARRAY(memory, double, count);
    sum_complex *factor = POOL_ARRAY(memory, sum_complex, components * count);
    if (!q || !self || !factor)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < count; n++) {
        q[n] = job->q[first + n * part->q_stride];
        for (size_t a = 0; a < components; a++)
            factor[a * count + n] = job->factor[a * job->q_count + first + n * part->q_stride];
    }
    part->job.q_count = count;
    part->job.q = q;
    part->job.factor = factor;
    part->job.self = self;

    double *whole = NULL;
    double *kept = NULL;
    TRY(own_scattering(job, memory, &whole, error));
    TRY(own_scattering(&part->job, memory, &kept, error));
    for (size_t n = 0; n < count; n++) {
        const size_t k = first + n * part->q_stride;
        self[n] = whole[k] > 0 ? job->self[k] * kept[n] / whole[k] : job->self[k];
    }
    return DEBYE_OK;
}

/* `share` is the part of the reference's work that there is time for. */
static debye_status make_subset(const sum_job *job, double share, pool *memory, subset *part,
                                debye_error *error) {
    const double all =
        job->lattice
            ? sqrt(lattice_work(job) / (double)fewer(job->lattice->size_count, THINNED_SIZES))
            : (double)job->points.count;
    const double most_stride = greater((double)job->q_count / least_q_count, 1);
    const double count = greater(all * sqrt(share), lesser(lesser(all, least_points),
                                                           ceil(all * sqrt(share * most_stride))));
    const double stride = ceil(pow(count / all, 2) / share - 1e-9);
    part->q_stride = (size_t)lesser(greater(stride, 1), (double)job->q_count);
    part->job = *job;
    if (count < all && job->lattice)
        TRY(lattice_thin(job, count, memory, &part->job, error));
    else if (count < all)
        TRY(pick_points(job, (size_t)count, memory, part, error));
    return job->shells.count ? DEBYE_OK : thin_axis(job, memory, part, error);
}

/* Shells are held to the fullest of them. */
static void compare_shells(const sum_job *job, const double *found, const double *truth,
                           sum_validation *validation) {
    const size_t count = job->shells.count;
    const size_t pairs =
        sum_pair_index((size_t)job->points.groups * (size_t)job->points.channels, 0);
    double fullest = DBL_MIN;
    for (size_t n = 0; n < pairs * count; n++)
        fullest = greater(fullest, fabs(truth[n]));
    for (size_t n = 0; n < pairs * count; n++) {
        const double off = isnan(found[n]) ? INFINITY : fabs(found[n] - truth[n]) / fullest;
        validation->error = greater(validation->error, off);
    }
}

static debye_status compare(const sum_job *job, const sum_options *options,
                            const sum_result *result, sum_validation *validation,
                            debye_error *error) {
    sum_plan plan;
    sum_result truth;
    TRY(sum_make_plan(job, options, &plan, error));
    const debye_status status = sum_run(job, options, &plan, &truth, error);
    *validation = (sum_validation){.points = sum_point_count(job), .q_count = job_columns(job)};
    if (status == DEBYE_OK && job->shells.count)
        compare_shells(job, result->pairs, truth.pairs, validation);
    for (size_t k = 0; status == DEBYE_OK && !job->shells.count && k < job->q_count; k++) {
        const double off = fabs(result->intensity[k] - truth.intensity[k]);
        const double size = greater(truth.intensity[k], job->self[k]);
        const double found = off == 0 ? 0 : isnan(off) ? INFINITY : off / size;
        if (k == 0 || found > validation->error) {
            validation->error = found;
            validation->q = job->q[k];
        }
    }
    pool_release(&truth.memory);
    return status;
}

debye_status sum_validate(const sum_job *job, const sum_options *options, const sum_plan *plan,
                          const sum_result *result, double seconds, sum_validation *validation,
                          debye_error *error) {
    sum_job sums_only = *job;
    sums_only.keeps_distances = false;
    job = &sums_only;
    sum_options by_reference = *options;
    by_reference.method = reference_engine.name;
    by_reference.device = SUM_DEVICE_CPU;
    /* Whether the whole job would fit in memory does not matter yet: only its time is wanted. */
    sum_plan whole;
    const debye_status fits = sum_make_plan(job, &by_reference, &whole, error);
    if (!whole.method)
        return fits;
    if (whole.seconds <= seconds)
        return compare(job, &by_reference, result, validation, error);

    /* The engine keeps its tuning: no estimate may send it round again with a tighter one. */
    sum_options as_it_was = *options;
    as_it_was.tolerance = INFINITY;
    sum_plan same = *plan;
    pool memory = {0};
    subset part = {0};
    sum_result again = {0};
    debye_status status = make_subset(job, seconds / whole.seconds, &memory, &part, error);
    if (status == DEBYE_OK)
        status = sum_run(&part.job, &as_it_was, &same, &again, error);
    if (status == DEBYE_OK)
        status = compare(&part.job, &by_reference, &again, validation, error);
    pool_release(&again.memory);
    pool_release(&memory);
    return status;
}
