/* The calls of sum/batch.h. Each sum is tried in cells of float, and done again more exactly for
   the members whose estimate is then too large. */
#include <stdlib.h>

#include "base/error.h"
#include "sum/batch/counts.h"
#include "sum/batch/large.h"
#include "sum/gpu_visit.h"
#include "sum/gradient.h"
#include "sum/real_product.h"

/* Of a matrix product, in one launch. */
enum { MOST_COLUMNS = 4000000 };

struct sum_batch {
    gpu_visit visit;
    hardware machine;
    gpu_pass *gpu;
    const batch_job *job;
    batch_survey survey;
};

debye_status batch_pattern_make(const size_t *sizes, const uint16_t *group, pool *memory,
                                batch_pattern *pattern, debye_error *error) {
    const size_t groups = (size_t)pattern->groups, sets = pattern->members * groups;
    size_t points = 0;
    for (size_t member = 0; member < pattern->members; member++)
        points += sizes[member];
    uint32_t *first_point = POOL_ARRAY(memory, uint32_t, 2 * (sets + 1) + points);
    if (!first_point)
        return OUT_OF_MEMORY(error);
    uint32_t *first_tile = first_point + sets + 1, *order = first_tile + sets + 1;
    pattern->largest_set = pattern->largest_member = 0;
    for (size_t member = 0, set = 0; member < pattern->members; member++) {
        const uint32_t first = first_point[set], end = first + (uint32_t)sizes[member];
        uint32_t next[BATCH_MOST_GROUPS] = {0};
        for (uint32_t i = first; i < end; i++)
            next[group[i]]++;
        for (size_t a = 0; a < groups; a++, set++) {
            first_point[set + 1] = first_point[set] + next[a];
            first_tile[set + 1] = first_tile[set] + (uint32_t)divide_up(next[a], BATCH_TILE_POINTS);
            pattern->largest_set = (uint32_t)greater(pattern->largest_set, next[a]);
            next[a] = first_point[set];
        }
        for (uint32_t i = first; i < end; i++)
            order[next[group[i]]++] = i;
        pattern->largest_member = (uint32_t)greater(pattern->largest_member, end - first);
    }
    pattern->points = first_point[sets];
    pattern->tiles = first_tile[sets];
    pattern->first_point = first_point;
    pattern->first_tile = first_tile;
    pattern->order = order;
    return DEBYE_OK;
}

debye_status batch_terms_make(const batch_job *job, const sum_complex *factor, const double *gain,
                              pool *memory, batch_terms *terms, debye_error *error) {
    const size_t groups = (size_t)job->pattern.groups, count = terms->q_count;
    double *product = pool_take(memory, sum_pair_index(groups, 0) + 1, count * sizeof *product);
    if (!product)
        return OUT_OF_MEMORY(error);
    terms->product = product;
    terms->factor = factor;
    for (size_t a = 0; a < groups; a++)
        for (size_t b = 0; b <= a; b++)
            for (size_t k = 0; k < count; k++)
                *product++ = real_product(factor[a * count + k], factor[b * count + k]) *
                             (gain ? gain[k] : 1);
    const sum_periodic *periodic = job->periodic;
    const double volume = periodic ? period_of(periodic).volume : 0;
    for (size_t k = 0; periodic && k < count; k++)
        product[k] = window_transform(periodic->window, periodic->cutoff,
                                      widths_strain(job->widths), terms->q[k]) /
                     volume;
    terms->even = periodic ? product : NULL;
    return DEBYE_OK;
}

debye_status batch_start(const sum_options *options, void *const *stream, sum_batch **batch,
                         debye_error *error) {
    sum_batch *self = *batch = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    TRY(hardware_describe(options, &self->machine, error));
    TRY(gpu_visit_begin(&self->visit, options, false, &self->machine, error));
    return gpu_batch_open(&self->machine, &self->visit.options, stream, &self->gpu, error);
}

void batch_close(sum_batch *batch) {
    if (!batch)
        return;
    gpu_close(batch->gpu);
    gpu_visit_end(&batch->visit);
    free(batch);
}

debye_status batch_check_array(sum_batch *batch, const void *array, const char *name,
                               debye_error *error) {
    const int found = array ? gpu_holding(array) : batch->machine.gpu.index;
    if (found == batch->machine.gpu.index)
        return DEBYE_OK;
    if (found < 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s must be on gpu:%d, and is in no GPU's memory", name,
                    batch->machine.gpu.index);
    return FAIL(error, DEBYE_BAD_INPUT, "%s must be on gpu:%d, and is on gpu:%d", name,
                batch->machine.gpu.index, found);
}

debye_status batch_copy(sum_batch *batch, void *to, const void *from, size_t bytes,
                        debye_error *error) {
    return gpu_copy(batch->gpu, to, from, bytes, error);
}

debye_status batch_take(sum_batch *batch, const batch_job *job, batch_extent *extent,
                        debye_error *error) {
    batch->job = job;
    *extent = (batch_extent){0};
    TRY(gpu_batch_take(batch->gpu, job, &batch->survey, &extent->is_sound, error));
    extent->diameter = batch->survey.diameter;
    for (int a = 0; a < job->pattern.groups; a++)
        extent->variance = greater(extent->variance, batch->survey.group[a].most_variance);
    return DEBYE_OK;
}

/* Cells of the first kind, and then of the second. */
static bool lay_out(const sum_batch *self, const batch_request *request, double tolerance,
                    cell_kind first, cell_kind second, batch_attempts *attempts) {
    attempts->allowed = tolerance;
    attempts->sums = NULL;
    return request->terms->q_count <= MOST_COLUMNS &&
           (!request->curve || request->curve->rows <= MOST_COLUMNS) &&
           batch_lay_out(self->job, &self->survey, request->terms, tolerance, first,
                         &attempts->grid[0]) &&
           batch_lay_out(self->job, &self->survey, request->terms, tolerance, second,
                         &attempts->grid[1]);
}

/* Sums the members that are large. */
static debye_status begin_values(const sum_batch *self, const batch_request *request, pool *memory,
                                 batch_attempts *values, batch_route *route, debye_error *error) {
    const taken_batch taken = {self->gpu, &self->visit.options, self->job, &self->survey};
    return batch_sum_large(&taken, request, values->allowed, values->grid, memory, &values->sums,
                           route, error);
}

debye_status batch_values(sum_batch *batch, const batch_request *request, double *errors,
                          bool *is_done, debye_error *error) {
    batch_attempts values;
    *is_done = lay_out(batch, request, request->tolerance, CELLS_OF_MOMENTS, CELLS_NONE, &values);
    if (!*is_done)
        return DEBYE_OK;
    pool scratch = {0};
    batch_route route;
    debye_status status = begin_values(batch, request, &scratch, &values, &route, error);
    *is_done = route != SUMMED_FROM_HOST;
    if (status == DEBYE_OK && *is_done)
        status = gpu_batch_values(batch->gpu, request, &values, errors, is_done, error);
    pool_release(&scratch);
    return status;
}

debye_status batch_count(sum_batch *batch, const batch_terms *terms, double tolerance, pool *memory,
                         batch_counts *counts, bool *is_done, debye_error *error) {
    const batch_pattern *pattern = &batch->job->pattern;
    batch_grid *grid = &counts->grid;
    *counts = (batch_counts){.members = pattern->members};
    const size_t rows = sum_pair_index((size_t)pattern->groups, 0) * pattern->members;
    /* The distances that are made of the words take as much again. */
    *is_done =
        batch_lay_out(batch->job, &batch->survey, terms, tolerance, CELLS_OF_MOMENTS, grid) &&
        !grid->has_rest &&
        (double)(rows * CELL_WORDS * sizeof(long long)) * grid->end < batch->machine.memory / 4;
    if (!*is_done)
        return DEBYE_OK;
    long long *words = POOL_UNSET(memory, long long, rows *CELL_WORDS *(size_t)grid->end);
    counts->words = words;
    return words ? gpu_batch_count(batch->gpu, grid, words, is_done, error) : OUT_OF_MEMORY(error);
}

debye_status batch_gradient(sum_batch *batch, const batch_request *request,
                            const batch_arrays *derivatives, bool *is_done, debye_error *error) {
    const batch_curve *curve = request->curve;
    const bool needs_values = derivatives->weight.at && curve && (curve->factor || curve->divisor);
    batch_attempts values, pairs;
    *is_done =
        lay_out(batch, request, request->tolerance, CELLS_IN_FLOAT, CELLS_IN_DOUBLE, &pairs) &&
        (!needs_values ||
         lay_out(batch, request, request->value_tolerance, CELLS_NONE, CELLS_NONE, &values));
    if (!*is_done)
        return DEBYE_OK;
    pairs.allowed *= GRADIENT_TOLERANCES;
    pool scratch = {0};
    /* Values that cannot be summed in place are summed together, however long that takes. */
    batch_route route;
    debye_status status =
        needs_values ? begin_values(batch, request, &scratch, &values, &route, error) : DEBYE_OK;
    if (status == DEBYE_OK)
        status = gpu_batch_gradient(batch->gpu, request, needs_values ? &values : NULL, &pairs,
                                    derivatives, is_done, error);
    pool_release(&scratch);
    return status;
}
