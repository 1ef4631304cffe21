/* Surveys a job's points and sorts its axis. */
#include "sum/task.h"

#include <float.h>
#include <stdlib.h>

#include "base/error.h"
#include "sum/axis_run.h"
#include "sum/lattice/columns.h"
#include "sum/lattice/lattice.h"
#include "sum/widths.h"

/* Below this q r, sinc(q r) is 1 to within 2e-19. */
static const double flat_phase = 1e-9;
/* Above this q r, a phase in double is wrong by a hundredth of a turn. */
static const double largest_phase = 1e14;
/* Shifts of a cell are counted in 32 bits. */
static const double most_cells = 1e6;
/* The survey adds its slices in order, so the number of threads changes nothing. */
enum { SURVEY_SLICES = 64, LEAST_SLICE = 1 << 14 };

void box_join(box *bounds, const box *other) {
    if (other->low[0] <= other->high[0]) {
        box_include(bounds, other->low);
        box_include(bounds, other->high);
    }
}

double box_diagonal(const box *bounds) {
    double square = 0;
    for (int k = 0; k < 3; k++)
        square += pow(greater(bounds->high[k] - bounds->low[k], 0), 2);
    return sqrt(square);
}

int box_longest_axis(const box *bounds) {
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (bounds->high[k] - bounds->low[k] > bounds->high[axis] - bounds->low[axis])
            axis = k;
    return axis;
}

static void merge_sets(point_set *into, const point_set *part) {
    if (part->count == 0)
        return;
    if (into->count == 0) {
        *into = *part;
        return;
    }
    into->uniform = into->uniform && part->uniform && into->scale == part->scale;
    if (fabs(part->scale) > fabs(into->scale))
        into->scale = part->scale;
    into->count += part->count;
    into->sum += part->sum;
    into->sizes += part->sizes;
    into->squares += part->squares;
}

static box survey_unweighted(const sum_points *points, size_t first, size_t end, point_set *sets) {
    for (int a = 0; a < points->groups; a++)
        sets[a] = (point_set){.scale = 1, .uniform = true};
    sets[0].count = points->group ? 0 : end - first;
    for (size_t i = first; points->group && i < end; i++)
        sets[points->group[i]].count++;
    box bounds = box_empty();
    for (size_t i = first; i < end; i++)
        box_include(&bounds, &points->xyz[3 * i]);
    return bounds;
}

/* Gives the box round the points that have any weight. Until the survey ends, the sums are of the
   weights as given. */
static box survey_slice(const sum_points *points, size_t first, size_t end, point_set *sets) {
    if (!points->weight)
        return survey_unweighted(points, first, end, sets);
    box bounds = box_empty();
    for (size_t i = first; i < end; i++) {
        for (int channel = 0; channel < points->channels; channel++) {
            const double weight = point_weight(points, i, channel);
            if (weight == 0)
                continue;
            point_set *set = &sets[point_group(points, i) * points->channels + channel];
            if (set->count++ == 0)
                *set = (point_set){.count = 1, .scale = weight, .uniform = true};
            set->uniform = set->uniform && weight == set->scale;
            if (fabs(weight) > fabs(set->scale))
                set->scale = weight;
            set->sum += weight;
            set->sizes += fabs(weight);
            set->squares += weight * weight;
            box_include(&bounds, &points->xyz[3 * i]);
        }
    }
    return bounds;
}

static void normalise(point_set *set) {
    if (set->uniform || set->count == 0) {
        set->sum = set->sizes = set->squares = (double)set->count;
    } else {
        set->sum /= set->scale;
        set->sizes /= fabs(set->scale);
        set->squares /= set->scale * set->scale;
    }
}

static size_t slice_start(const sum_points *points, size_t slice, size_t slices) {
    return points->count * slice / slices;
}

/* The largest square of a distance from the middle of the box. */
static double farthest_in_slice(const task *work, size_t slice, size_t slices) {
    const double *xyz = work->points->xyz;
    double middle[3];
    for (int k = 0; k < 3; k++)
        middle[k] = work->bounds.low[k] / 2 + work->bounds.high[k] / 2;
    double square = 0;
    const size_t end = slice_start(work->points, slice + 1, slices);
    for (size_t i = slice_start(work->points, slice, slices); i < end; i++)
        square =
            greater(square, pow(xyz[3 * i] - middle[0], 2) + pow(xyz[3 * i + 1] - middle[1], 2) +
                                pow(xyz[3 * i + 2] - middle[2], 2));
    return square;
}

static double measure_diameter(const task *work, int threads, size_t slices) {
    double square = 0;
    if (slices == 1) {
        square = farthest_in_slice(work, 0, 1);
    } else {
#pragma omp parallel for reduction(max : square) num_threads(threads)
        for (size_t s = 0; s < slices; s++)
            square = greater(square, farthest_in_slice(work, s, slices));
    }
    /* Points of no weight are outside the box, and must not count. */
    return lesser(2 * sqrt(square), box_diagonal(&work->bounds));
}

static debye_status survey(int threads, pool *memory, task *work, debye_error *error) {
    const sum_points *points = work->points;
    const size_t slices = fewer(SURVEY_SLICES, points->count / LEAST_SLICE + 1);
    /* The gap keeps the slices of two threads out of one cache line. */
    const size_t stride = (size_t)work->set_count + 2;
    point_set *sets = POOL_ARRAY(memory, point_set, slices * stride);
    if (!sets)
        return OUT_OF_MEMORY(error);
    box bounds[SURVEY_SLICES];
    /* Even a parallel region of one thread makes a system call, which a small cluster notices. */
    if (slices == 1) {
        bounds[0] = survey_slice(points, 0, points->count, sets);
    } else {
#pragma omp parallel for num_threads(threads)
        for (size_t s = 0; s < slices; s++)
            bounds[s] = survey_slice(points, slice_start(points, s, slices),
                                     slice_start(points, s + 1, slices), &sets[s * stride]);
    }

    work->bounds = box_empty();
    for (size_t s = 0; s < slices; s++)
        box_join(&work->bounds, &bounds[s]);
    for (int a = 0; a < work->set_count; a++) {
        for (size_t s = 1; s < slices; s++)
            merge_sets(&sets[a], &sets[s * stride + (size_t)a]);
        normalise(&sets[a]);
        work->entries += sets[a].count;
    }
    work->sets = sets;
    work->diameter = work->entries > 0 ? measure_diameter(work, threads, slices) : 0;
    if (work->lattice)
        lattice_survey(work, sets);
    return DEBYE_OK;
}

typedef struct {
    double q;
    size_t place;
} axis_point;

static int by_q(const void *left, const void *right) {
    const axis_point *a = left;
    const axis_point *b = right;
    if (a->q != b->q)
        return a->q < b->q ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* The step of an axis that is even to within the rounding of min + k step, or else 0. */
static double even_step(const double *q, size_t count) {
    if (count < 4)
        return 0;
    const double step = (q[count - 1] - q[0]) / (double)(count - 1);
    for (size_t k = 1; k < count; k++)
        if (fabs(q[k] - (q[0] + (double)k * step)) > 4 * DBL_EPSILON * q[k])
            return 0;
    return step;
}

static debye_status sort_axis(double *q, size_t *place, size_t count, debye_error *error) {
    pool scratch = {0};
    axis_point *axis = POOL_ARRAY(&scratch, axis_point, count);
    if (!axis)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        axis[k] = (axis_point){q[k], place[k]};
    qsort(axis, count, sizeof *axis, by_q);
    for (size_t k = 0; k < count; k++) {
        q[k] = axis[k].q;
        place[k] = axis[k].place;
    }
    pool_release(&scratch);
    return DEBYE_OK;
}

debye_status task_take_axis(const double *given, size_t given_count, bool keeps_flat, pool *memory,
                            task *work, debye_error *error) {
    double *q = POOL_UNSET(memory, double, given_count);
    size_t *place = POOL_UNSET(memory, size_t, given_count);
    if (!q || !place)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    bool sorted = true;
    for (size_t k = 0; k < given_count; k++) {
        if (!keeps_flat && given[k] * work->diameter <= flat_phase)
            continue;
        sorted = sorted && (count == 0 || q[count - 1] <= given[k]);
        q[count] = given[k];
        place[count++] = k;
    }
    if (!sorted)
        TRY(sort_axis(q, place, count, error));
    work->q_step = even_step(q, count);
    /* Kernels take the first q apart from the rest when it is that small. */
    for (size_t k = 0; k < count && q[k] * work->diameter < flat_phase; k++) {
        q[k] = flat_phase / work->diameter;
        work->q_step = k == 0 && is_tiny(q[0], work->q_step) ? work->q_step : 0;
    }
    work->q_count = count;
    work->q = q;
    work->place = place;
    work->is_axis_as_given = sorted && count == given_count;
    work->q_max = count ? q[count - 1] : 0;
    return DEBYE_OK;
}

static unsigned features_of(const sum_job *job) {
    const unsigned periodic = job->periodic ? FEATURE_PERIODIC : 0;
    if (job->shells.count)
        return periodic | FEATURE_SHELLS;
    return periodic |
           (periodic && job->periodic->window == SUM_WINDOW_NONE ? FEATURE_SHARP_CUTOFF : 0) |
           (job->variances ? FEATURE_VARIANCES : 0) |
           (job_has_profiles(job) ? FEATURE_PROFILES : 0) | (job->widths ? FEATURE_WIDTHS : 0) |
           (widths_strain(job->widths) > 0 ? FEATURE_STRAIN : 0) |
           (job->keeps_distances ? FEATURE_DISTANCES : 0);
}

static debye_status take_period(task *work, debye_error *error) {
    work->cell = period_reduced(work->periodic);
    if (!(work->cell.volume > 0 && work->cutoff > 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a periodic cell needs a volume, and a cutoff of more than %g A",
                    CUTOFF_MARGIN);
    for (int k = 0; k < 3; k++) {
        const double width = 1 / length_of(work->cell.reciprocal[k]);
        if (!(work->cutoff <= most_cells * width))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "the cutoff is %.3g A in a cell that is %.3g A wide, but it may span at "
                        "most %.0f cells; check the cell, or lower periodic.cutoff or r.max",
                        work->cutoff, width, most_cells);
    }
    work->diameter = work->cutoff;
    work->within = sphere_volume(work->cutoff) / work->cell.volume;
    return DEBYE_OK;
}

static debye_status take_features(const sum_job *job, task *work, debye_error *error) {
    const sum_shells *shells = &job->shells;
    work->features = features_of(job) | (job->stacking ? FEATURE_STACKING : 0) |
                     (job->lattice ? FEATURE_LATTICE : 0) |
                     (job->points.is_on_gpu ? FEATURE_POINTS_ON_GPU : 0) |
                     (!job->stacking && job_has_columns(job) ? FEATURE_COLUMNS : 0);
    work->periodic = job->periodic;
    work->widths = shells->count ? NULL : job->widths;
    work->variances = shells->count ? NULL : job->variances;
    work->shells = *shells;
    work->cutoff = shells->count   ? shells->first + (double)shells->count * shells->step
                   : job->periodic ? job->periodic->cutoff - CUTOFF_MARGIN
                                   : INFINITY;
    work->within = 1;
    if (job->periodic) {
        TRY(take_period(work, error));
    } else if (work->cutoff < work->diameter) {
        work->within = lesser(1, pow(2 * work->cutoff / work->diameter, 3));
        work->diameter = work->cutoff;
    } else {
        work->cutoff = INFINITY;
    }
    const double entries = (double)work->entries;
    work->point_pairs = work->within * entries * greater(entries - !job->periodic, 0) / 2;
    if (!work->features || job->periodic)
        return DEBYE_OK;
    /* Bins need a length, even where the points are all in one place. */
    double q_max = 0;
    for (size_t k = 0; k < job->q_count && !shells->count; k++)
        q_max = greater(q_max, job->q[k]);
    work->diameter = greater(work->diameter, q_max > 0 ? 1 / q_max : 1e-3);
    return DEBYE_OK;
}

static debye_status take_profiles(const sum_job *job, pool *memory, task *work,
                                  debye_error *error) {
    enum { WIDEST_VECTOR = 8 };
    const size_t groups = (size_t)job->points.groups, count = job->q_count;
    const size_t stride = work->profile_stride = WIDEST_VECTOR * divide_up(count, WIDEST_VECTOR);
    work->profile_of = job->points.group;
    if (!job->factor)
        return DEBYE_OK;
    double *profiles = pool_take(memory, 2 * groups, stride * sizeof *profiles);
    sum_complex *largest = POOL_ARRAY(memory, sum_complex, count);
    if (!profiles || !largest)
        return OUT_OF_MEMORY(error);
    for (size_t at = 0; at < groups * count; at++)
        largest[at % count].re = greater(
            largest[at % count].re, greater(fabs(job->factor[at].re), fabs(job->factor[at].im)));
    for (size_t group = 0; group < groups; group++) {
        for (size_t k = 0; k < count; k++) {
            const sum_complex f = job->factor[group * count + work->place[k]];
            const double size = greater(largest[work->place[k]].re, DBL_MIN);
            profiles[2 * group * stride + k] = f.re / size;
            profiles[(2 * group + 1) * stride + k] = f.im / size;
        }
    }
    work->profiles = profiles;
    work->largest_factor = largest;
    return DEBYE_OK;
}

static void take_survey(const point_survey *given, task *work) {
    work->sets = given->sets;
    work->bounds = given->bounds;
    for (int a = 0; a < work->set_count; a++)
        work->entries += given->sets[a].count;
    work->diameter = lesser(given->diameter, box_diagonal(&work->bounds));
}

debye_status task_make(const sum_job *job, int threads, pool *memory, task *work,
                       debye_error *error) {
    sum_points *points = POOL_ARRAY(memory, sum_points, 1);
    if (!points)
        return OUT_OF_MEMORY(error);
    *points = job->points;
    if (job_has_profiles(job)) {
        points->groups = 1;
        points->group = NULL;
    }
    *work = (task){
        .points = points, .lattice = job->lattice, .set_count = points->groups * points->channels};
    work->pair_count = sum_pair_index((size_t)work->set_count, 0);
    if (job->points.count > UINT32_MAX)
        return FAIL(error, DEBYE_BAD_INPUT, "there are %zu atoms, and the limit is %lu",
                    job->points.count, (unsigned long)UINT32_MAX);
    if (points->survey)
        take_survey(points->survey, work);
    else
        TRY(survey(threads, memory, work, error));
    TRY(take_features(job, work, error));
    if (job->shells.count)
        work->q_max = 1 / job->shells.step;
    else
        TRY(task_take_axis(job->q, job->q_count, work->features, memory, work, error));
    if (!(work->q_max * work->diameter <= largest_phase))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the structure is %.3g A across and q reaches %.3g 1/A, and their product may "
                    "be at most %.0e; check the coordinates, or lower q.max",
                    work->diameter, work->q_max, largest_phase);
    TRY(stack_chances_make(job->stacking, work->diameter, memory, &work->stack, error));
    return job_has_profiles(job) ? take_profiles(job, memory, work, error) : DEBYE_OK;
}

double task_distance(const task *work, size_t i, size_t j) {
    const double *p = &work->points->xyz[3 * i];
    const double *s = &work->points->xyz[3 * j];
    return work->periodic ? period_distance(&work->cell, p, s)
                          : hypot(hypot(p[0] - s[0], p[1] - s[1]), p[2] - s[2]);
}

double task_floor(const task *work) {
    double floor = 0;
    for (int a = 0; a < work->set_count; a++)
        floor += work->sets[a].squares;
    return floor;
}

double task_pairs_between(const task *work, int a, int b) {
    const double count = (double)work->sets[a].count;
    return work->within * count *
           (a == b ? greater(count - !work->periodic, 0) / 2 : (double)work->sets[b].count);
}
