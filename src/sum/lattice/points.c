/* The points of a job on a lattice: surveyed without being listed, listed, or thinned. */
#include <string.h>

#include "sum/lattice/lattice.h"

double lattice_count(const sum_job *job, size_t size) {
    double count = 0;
    for (size_t point = 0; point < job->points.count; point++)
        count += cell_runs_count(&job->lattice->sizes[size], point);
    return count;
}

size_t sum_point_count(const sum_job *job) {
    return job->lattice ? (size_t)lattice_count(job, job->lattice->size_count - 1)
                        : job->points.count;
}

double lattice_work(const sum_job *job) {
    double squares = 0;
    for (size_t size = 0; size < job->lattice->size_count; size++)
        squares += pow(lattice_count(job, size), 2) *
                   (1 + (size < 2 ? (double)job->lattice->growth.level_count / 2 : 0));
    return squares;
}

double sum_copies(const sum_lattice *lattice, size_t point) {
    double copies = !lattice;
    for (size_t n = 0; lattice && n < lattice->part_count; n++)
        copies += lattice->part_share[n] * sum_copies(&lattice->parts[n], point);
    if (lattice && lattice->part_count)
        return copies;
    for (size_t size = 0; lattice && size < lattice->size_count; size++)
        copies += lattice->share[size] * cell_runs_count(&lattice->sizes[size], point);
    const double filled = lattice ? 1 - lattice->vacancy : 1;
    if (!lattice || !lattice->growth.step)
        return filled * copies;
    const size_t *first = lattice->growth.first, layers = (size_t)lattice->sizes->extent[0];
    for (size_t n = first[point * layers]; n < first[(point + 1) * layers]; n++)
        copies += lattice->growth.step[n].share;
    return filled * copies;
}

debye_status lattice_member(const sum_job *job, size_t index, pool *memory, sum_job *member,
                            debye_error *error) {
    const sum_lattice *whole = job->lattice;
    const cell_growth *growth = &whole->growth;
    const bool is_size = index < whole->size_count;
    const size_t points = job->points.count, rows = cell_runs_rows(whole->sizes);
    sum_lattice *lattice = POOL_ARRAY(memory, sum_lattice, 1);
    cell_runs *cut = POOL_ARRAY(memory, cell_runs, 1);
    double *share = POOL_ARRAY(memory, double, 1);
    cell_run *runs = pool_take(memory, is_size ? 0 : points, rows * sizeof *runs);
    if (!lattice || !cut || !share || !runs)
        return OUT_OF_MEMORY(error);
    *lattice =
        (sum_lattice){.size_count = 1, .sizes = cut, .share = share, .vacancy = whole->vacancy};
    memcpy(lattice->edge, whole->edge, sizeof lattice->edge);
    *member = *job;
    member->lattice = lattice;
    *cut = whole->sizes[is_size ? index : 0];
    if (is_size) {
        *share = whole->share[index] - (index == 0 && growth->level_count ? growth->level[0] : 0);
        return DEBYE_OK;
    }
    const size_t level = index - whole->size_count;
    *share = (double)growth->level[level] -
             (level + 1 < growth->level_count ? growth->level[level + 1] : 0);
    cut->runs = memcpy(runs, cut->runs, points * rows * sizeof *runs);
    for (size_t layer = 0; layer < points * (size_t)cut->extent[0]; layer++)
        for (size_t n = growth->first[layer];
             n < growth->first[layer + 1] && growth->step[n].share >= growth->level[level]; n++)
            (void)cell_step_take(growth->step[n], &runs[layer * (size_t)cut->extent[1]]);
    return DEBYE_OK;
}

void lattice_survey(task *work, point_set *sets) {
    const sum_points *points = work->points;
    for (point_set *set = sets; set < sets + work->set_count; set++)
        set->sum = set->sizes = set->squares = 0;
    double radius = 0;
    for (size_t point = 0; point < points->count; point++) {
        for (size_t size = 0; size < work->lattice->size_count; size++)
            radius =
                greater(radius, cell_runs_radius(&work->lattice->sizes[size], work->lattice->edge,
                                                 &points->xyz[3 * point], point));
        const double copies = sum_copies(work->lattice, point);
        for (int channel = 0; channel < points->channels; channel++) {
            point_set *set = &sets[point_group(points, point) * points->channels + channel];
            const double weight = point_weight(points, point, channel);
            const double seen = weight == 0 ? 0 : weight / set->scale;
            set->sum += copies * seen;
            set->sizes += copies * fabs(seen);
            set->squares += copies * seen * seen;
        }
    }
    work->bounds = (box){{-radius, -radius, -radius}, {radius, radius, radius}};
    work->entries = 0;
    for (point_set *set = sets; set < sets + work->set_count; set++) {
        set->count = (size_t)ceil(set->sizes);
        work->entries += set->count;
    }
    work->diameter = 2 * radius;
}

/* Counts the copies of the excluded pairs, and writes them down if there is somewhere to. `first`
   holds the number of each point's first copy. */
static size_t walk_excluded(const sum_points *cell, const cell_runs *cut, const size_t *first,
                            size_t *pairs) {
    size_t count = 0;
    for (const size_t *pair = cell->excluded; pair < cell->excluded + 2 * cell->excluded_count;
         pair += 2) {
        size_t at[2] = {first[pair[0]], first[pair[1]]};
        for (size_t row = 0; row < cell_runs_rows(cut); row++) {
            const cell_run a = cell_runs_of(cut, pair[0])[row], b = cell_runs_of(cut, pair[1])[row];
            for (int32_t w = a.first > b.first ? a.first : b.first; w < a.end && w < b.end; w++) {
                if (pairs) {
                    pairs[2 * count] = at[0] + (size_t)(w - a.first);
                    pairs[2 * count + 1] = at[1] + (size_t)(w - b.first);
                }
                count++;
            }
            at[0] += (size_t)(a.end - a.first);
            at[1] += (size_t)(b.end - b.first);
        }
    }
    return count;
}

/* Repeats each point's variance as often as it has copies. */
static debye_status list_variances(const sum_job *job, const cell_runs *cut, pool *memory,
                                   sum_job *listed, debye_error *error) {
    sum_variances *variances = POOL_ARRAY(memory, sum_variances, 1);
    double *own = POOL_ARRAY(memory, double, listed->points.count);
    if (!variances || !own)
        return OUT_OF_MEMORY(error);
    *variances = *job->variances;
    variances->own = own;
    for (size_t point = 0; point < job->points.count; point++)
        for (size_t left = (size_t)cell_runs_count(cut, point); left > 0; left--)
            *own++ = job->variances->own[point];
    listed->variances = variances;
    return DEBYE_OK;
}

/* Gives no weight to the points that cancel, as in the core of a particle with a shell. The engines
   then see only the atoms that are there. */
static void drop_cancelled(const sum_job *listed, double *weight) {
    const sum_points *points = &listed->points;
    const double *own = listed->variances ? listed->variances->own : NULL;
    for (size_t n = 0; n < points->excluded_count; n++) {
        const size_t i = points->excluded[2 * n], j = points->excluded[2 * n + 1];
        bool cancels = weight[i] == -weight[j] &&
                       point_group(points, i) == point_group(points, j) &&
                       (!own || own[i] == own[j]);
        for (size_t k = 0; k < 3; k++)
            cancels &= points->xyz[3 * i + k] == points->xyz[3 * j + k];
        if (cancels)
            weight[i] = weight[j] = 0;
    }
}

debye_status lattice_list(const sum_job *job, size_t size, pool *memory, sum_job *listed,
                          debye_error *error) {
    const sum_points *cell = &job->points;
    const cell_runs *cut = &job->lattice->sizes[size];
    const size_t count = (size_t)lattice_count(job, size), channels = (size_t)cell->channels;
    size_t *first = POOL_ARRAY(memory, size_t, cell->count);
    double *xyz = POOL_ARRAY(memory, double, 3 * count);
    uint16_t *group = POOL_ARRAY(memory, uint16_t, cell->group ? count : 0);
    double *weight = POOL_ARRAY(memory, double, cell->weight ? count *channels : 0);
    if (!first || !xyz || !group || !weight)
        return OUT_OF_MEMORY(error);
    for (size_t point = 0, n = 0; point < cell->count; point++) {
        first[point] = n;
        for (size_t row = 0; row < cell_runs_rows(cut); row++) {
            const cell_run run = cell_runs_of(cut, point)[row];
            for (int32_t w = run.first; w < run.end; w++, n++) {
                cell_runs_copy(cut, job->lattice->edge, &cell->xyz[3 * point], point, row, w,
                               &xyz[3 * n]);
                if (cell->group)
                    group[n] = cell->group[point];
                if (cell->weight)
                    memcpy(&weight[n * channels], &cell->weight[point * channels],
                           channels * sizeof *weight);
            }
        }
    }
    size_t *pairs = POOL_ARRAY(memory, size_t, 2 * walk_excluded(cell, cut, first, NULL));
    if (!pairs)
        return OUT_OF_MEMORY(error);
    *listed = *job;
    listed->lattice = NULL;
    listed->intensity_only = false;
    listed->points.count = count;
    listed->points.xyz = xyz;
    listed->points.group = cell->group ? group : NULL;
    listed->points.weight = cell->weight ? weight : NULL;
    listed->points.excluded_count = walk_excluded(cell, cut, first, pairs);
    listed->points.excluded = pairs;
    if (job->variances)
        TRY(list_variances(job, cut, memory, listed, error));
    if (cell->weight && channels == 1)
        drop_cancelled(listed, weight);
    return DEBYE_OK;
}

/* How many of 0, 1, ... up to `end` are `phase` more than a multiple of the stride. */
static int32_t kept_below(int32_t end, int32_t stride, int32_t phase) {
    return (end - phase + stride - 1) / stride;
}

/* Keeps the cells that are whole strides from the origin's, of one point in `sparseness`. */
static bool thin_cut(const cell_runs *cut, size_t points, int32_t stride, size_t sparseness,
                     pool *memory, cell_runs *thin) {
    int32_t phase[3];
    for (int k = 0; k < 3; k++) {
        phase[k] = (-cut->corner[k] % stride + stride) % stride;
        thin->corner[k] = (cut->corner[k] + phase[k]) / stride;
        thin->extent[k] = kept_below(cut->extent[k], stride, phase[k]);
    }
    cell_run *runs = pool_take(memory, points, cell_runs_rows(thin) * sizeof *runs);
    for (size_t point = 0; runs && point < points; point += sparseness) {
        cell_run *to = &runs[point * cell_runs_rows(thin)];
        for (int32_t u = phase[0]; u < cut->extent[0]; u += stride) {
            const cell_run *from = &cell_runs_of(cut, point)[(size_t)u * (size_t)cut->extent[1]];
            for (int32_t v = phase[1]; v < cut->extent[1]; v += stride)
                *to++ = (cell_run){kept_below(from[v].first, stride, phase[2]),
                                   kept_below(from[v].end, stride, phase[2])};
        }
    }
    thin->runs = runs;
    return runs != NULL;
}

/* Keeps a few copies in a row from each stretch of a list, the same ones of every point. */
static bool thin_list(const cell_runs *cut, size_t points, double share, pool *memory,
                      cell_runs *thin) {
    enum { IN_A_ROW = 4 };
    const size_t stretch = (size_t)ceil(IN_A_ROW / lesser(share, 1));
    cell_run *runs = POOL_ARRAY(memory, cell_run, points);
    size_t *first = POOL_ARRAY(memory, size_t, points + 1);
    double *xyz =
        POOL_ARRAY(memory, double, 3 * (cut->first[points] / stretch + points) * IN_A_ROW);
    if (!runs || !first || !xyz)
        return false;
    for (size_t point = 0; point < points; point++) {
        for (size_t w = 0; w < (size_t)cut->runs[point].end; w++)
            if (w % stretch < IN_A_ROW)
                memcpy(&xyz[3 * (first[point] + (size_t)runs[point].end++)],
                       &cut->xyz[3 * (cut->first[point] + w)], sizeof(double[3]));
        first[point + 1] = first[point] + (size_t)runs[point].end;
    }
    *thin = (cell_runs){{0}, {1, 1, cut->extent[2]}, runs, first, xyz};
    return true;
}

debye_status lattice_thin(const sum_job *job, double count, pool *memory, sum_job *thinned,
                          debye_error *error) {
    const sum_lattice *whole = job->lattice;
    const size_t kept = fewer(whole->size_count, THINNED_SIZES), points = job->points.count;
    sum_lattice *lattice = POOL_ARRAY(memory, sum_lattice, 1);
    cell_runs *sizes = POOL_ARRAY(memory, cell_runs, kept);
    double *share = POOL_ARRAY(memory, double, kept);
    if (!lattice || !sizes || !share)
        return OUT_OF_MEMORY(error);
    /* Strides leave a few dozen cells, and then the points of a cell give way. */
    const double all = lattice_count(job, whole->size_count - 1), cells = all / (double)points;
    const bool is_listed = lattice_is_listed(whole);
    const double stride = is_listed ? 1 : ceil(cbrt(greater(lesser(all / count, cells / 100), 1)));
    const double sparseness = greater(rint(all / pow(stride, 3) / count), 1);
    *lattice = (sum_lattice){
        .size_count = kept, .sizes = sizes, .share = share, .vacancy = whole->vacancy};
    for (int k = 0; k < 9; k++)
        lattice->edge[k / 3][k % 3] = stride * whole->edge[k / 3][k % 3];
    for (size_t n = 0; n < kept; n++) {
        share[n] = 1 / (double)kept;
        const cell_runs *cut = &whole->sizes[whole->size_count * (n + 1) / kept - 1];
        if (is_listed
                ? !thin_list(cut, points, count / all, memory, &sizes[n])
                : !thin_cut(cut, points, (int32_t)stride, (size_t)sparseness, memory, &sizes[n]))
            return OUT_OF_MEMORY(error);
    }
    *thinned = *job;
    thinned->lattice = lattice;
    return DEBYE_OK;
}
