/* The steps of a batch's values and gradients, in their order, and the arrays that go in and
   out. */
#include <stdlib.h>

#include "batch.cuh"

debye_status gpu_batch_open(const hardware *machine, const sum_options *options,
                            void *const *stream, gpu_pass **pass, debye_error *error) {
    TRY(gpu_open(machine, pass, error));
    gpu_batch *batch = (*pass)->batch = static_cast<gpu_batch *>(calloc(1, sizeof(gpu_batch)));
    if (!batch)
        return OUT_OF_MEMORY(error);
    batch->options = options;
    /* To the caller 0 is the legacy stream, and here it would be the thread's own. */
    if (stream)
        (*pass)->stream = *stream ? static_cast<cudaStream_t>(*stream) : cudaStreamLegacy;
    return DEBYE_OK;
}

int gpu_holding(const void *address) {
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
        (void)cudaGetLastError();
        return -1;
    }
    const bool is_held =
        attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return is_held ? attributes.device : -1;
}

static sparse_matrix copy_matrix(dealer &room, sparse_matrix matrix, size_t rows) {
    const size_t entries = matrix.first ? matrix.first[rows] : 0;
    return {room.copy(matrix.first, rows + 1), room.copy(matrix.column, entries),
            room.copy(matrix.value, entries)};
}

/* Gives the view the terms, the curve, and room for the sums and the slopes. */
static void take_request(dealer &room, const batch_request *request, batch_view &batch) {
    const batch_terms &terms = *request->terms;
    const size_t count = terms.q_count, groups = batch.pattern.groups;
    batch.terms = {count,
                   room.copy(terms.q, count),
                   room.copy(terms.product, pair_count(batch) * count),
                   room.copy(terms.even, count),
                   room.copy(terms.overlap, count),
                   nullptr};
    batch.sums = room.take<double>(batch.members * count);
    batch.slopes = room.take<double>(batch.members * count);
    batch.amplitudes =
        room.take<double>(batch.is_periodic ? 2 * batch.members * groups * count : 0);
    if (!request->curve)
        return;
    const batch_curve &curve = *request->curve;
    batch.curve = {curve.rows,
                   room.copy(curve.square, groups * count),
                   room.copy(curve.factor, groups * count),
                   curve.most_cancellation,
                   room.copy(curve.divisor, groups * curve.rows),
                   room.copy(curve.offset, curve.rows),
                   copy_matrix(room, curve.map, curve.rows),
                   copy_matrix(room, curve.transpose, count),
                   room.copy(curve.r, curve.rows),
                   room.copy(curve.envelope, curve.rows),
                   room.copy(curve.node, count),
                   room.copy(curve.node_weight, count)};
}

static __global__ void begin_attempts(const __grid_constant__ batch_view batch) {
    if (thread_number() < batch.members)
        batch.state[thread_number()].is_done = false;
}

static debye_status attempt(gpu_pass *pass, const batch_attempts &attempts,
                            decltype(batch_sum_pairs) step, bool *is_done, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    TRY(launch_each(pass, error, begin_attempts, batch.members, batch));
    for (const batch_grid &grid : attempts.grid) {
        CUDA_TRY(cudaMemsetAsync(&batch.findings->members_left, 0, sizeof(unsigned), pass->stream),
                 "clearing the sums");
        TRY(step(pass, grid, attempts.allowed, is_done, error));
        batch_findings found;
        TRY(gpu_copy(pass, &found, batch.findings, sizeof found, error));
        *is_done &= !found.is_unsound;
        if (!*is_done || found.members_left == 0)
            break;
    }
    return DEBYE_OK;
}

static debye_status find_sums(gpu_pass *pass, const batch_attempts &attempts, bool *is_done,
                              debye_error *error) {
    const batch_view &batch = pass->batch->view;
    if (attempts.sums)
        return gpu_copy(pass, batch.sums, attempts.sums,
                        batch.members * batch.terms.q_count * sizeof *batch.sums, error);
    TRY(attempt(pass, attempts, batch_sum_pairs, is_done, error));
    return *is_done && batch.is_periodic ? batch_add_density(pass, error) : DEBYE_OK;
}

/* With `weights`, point n of each copy is also multiplied by weights[n]. */
static __global__ void convert(size_t count, real_array from, real_array to, double scale,
                               const double *weights, size_t points) {
    const size_t at = thread_number();
    if (at < count)
        store(to, at, load(from, at) * scale * (weights ? weights[at % points] : 1));
}

/* Writes numbers of the GPU's to an array of the caller's. They may be changed. */
static debye_status hand_back(gpu_pass *pass, size_t count, double *from, real_array to,
                              debye_error *error, double scale = 1,
                              const double *weights = nullptr) {
    const bool is_on_host = pass->batch->is_on_host;
    TRY(launch_each(pass, error, convert, count, count, real_array{from, false},
                    is_on_host ? real_array{from, false} : to, scale, weights,
                    size_t{pass->batch->view.pattern.points}));
    return is_on_host ? gpu_copy(pass, to.at, from, count * sizeof *from, error) : DEBYE_OK;
}

static size_t numbers_in(const batch_view &batch, const batch_request *request) {
    return batch.members * (request->curve ? request->curve->rows : request->terms->q_count);
}

debye_status gpu_batch_values(gpu_pass *pass, const batch_request *request,
                              const batch_attempts *values, double *errors, bool *is_done,
                              debye_error *error) {
    batch_view &batch = pass->batch->view;
    const size_t count = numbers_in(batch, request);
    double *shown = nullptr;
    const auto share = [&](dealer &room) {
        take_request(room, request, batch);
        shown = request->curve ? room.take<double>(count) : batch.sums;
    };
    TRY(deal(pass, BUFFER_BATCH_ROWS, share, is_done, error));
    if (!*is_done)
        return DEBYE_OK;
    if (!values->sums)
        TRY(batch_make_tiles(pass, *values->grid, error));
    if (!values->sums && batch.is_periodic)
        TRY(batch_find_amplitudes(pass, error));
    TRY(find_sums(pass, *values, is_done, error));
    if (!*is_done)
        return DEBYE_OK;
    if (request->curve)
        TRY(batch_show(pass, shown, error));
    TRY(hand_back(pass, count, shown, request->rows, error));
    if (errors)
        CUDA_TRY(cudaMemcpy2DAsync(errors, sizeof *errors, &batch.state->error, sizeof *batch.state,
                                   sizeof *errors, batch.members, cudaMemcpyDeviceToHost,
                                   pass->stream),
                 "handing back the errors");
    CUDA_TRY(cudaStreamSynchronize(pass->stream), "working on a batch");
    return DEBYE_OK;
}

debye_status gpu_batch_count(gpu_pass *pass, const batch_grid *grid, long long *words,
                             bool *is_done, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    TRY(batch_make_tiles(pass, *grid, error));
    TRY(launch_each(pass, error, begin_attempts, batch.members, batch));
    return batch_count_pairs(pass, *grid, words, is_done, error);
}

debye_status gpu_batch_gradient(gpu_pass *pass, const batch_request *request,
                                const batch_attempts *values, const batch_attempts *pairs,
                                const batch_arrays *derivatives, bool *is_done,
                                debye_error *error) {
    batch_view &batch = pass->batch->view;
    const size_t count = numbers_in(batch, request), points = batch.point_count;
    const real_array wanted[] = {derivatives->xyz, derivatives->weight, derivatives->variance};
    const size_t lengths[] = {3 * points, points, points};
    real_array weights = request->rows;
    double *shown = nullptr, *by_mapped = nullptr;
    const auto share = [&](dealer &room) {
        take_request(room, request, batch);
        batch.tally = room.take<long long>(POINT_SUMS * points);
        if (!request->curve)
            batch.slopes = room.copy(static_cast<const double *>(weights.at), count);
        shown = room.take<double>(values ? count : 0);
        by_mapped = room.take<double>(request->curve ? count : 0);
        for (int kind = 0; kind < TERM_KINDS; kind++)
            batch.total[kind] =
                !request->curve
                    ? room.copy(static_cast<const double *>(wanted[kind].at), lengths[kind])
                : wanted[kind].at ? room.take<double>(lengths[kind])
                                  : nullptr;
    };
    TRY(deal(pass, BUFFER_BATCH_ROWS, share, is_done, error));
    if (!*is_done)
        return DEBYE_OK;
    TRY(batch_make_tiles(pass, *pairs->grid, error));
    const bool has_density = batch.is_periodic && (wanted[BY_WEIGHT].at || wanted[BY_VARIANCE].at);
    if (has_density)
        TRY(batch_find_amplitudes(pass, error));
    if (values) {
        TRY(find_sums(pass, *values, is_done, error));
        if (!*is_done)
            return DEBYE_OK;
        TRY(batch_show(pass, shown, error));
    }
    for (int kind = 0; request->curve && kind < TERM_KINDS; kind++)
        if (batch.total[kind])
            CUDA_TRY(
                cudaMemsetAsync(batch.total[kind], 0, lengths[kind] * sizeof(double), pass->stream),
                "clearing the sums");
    if (request->curve)
        TRY(batch_weigh(pass, weights, shown, by_mapped, error));
    if (has_density)
        TRY(batch_pull_density(pass, error));
    TRY(attempt(pass, *pairs, batch_pull_pairs, is_done, error));
    const double scales[] = {batch.xyz_scale, 1, batch.variance_scale};
    for (int kind = 0; *is_done && kind < TERM_KINDS; kind++)
        if (batch.total[kind])
            TRY(hand_back(pass, lengths[kind], batch.total[kind], wanted[kind], error, scales[kind],
                          kind == BY_WEIGHT && batch.arrays.weight.at ? batch.pattern.weight
                                                                      : nullptr));
    CUDA_TRY(cudaStreamSynchronize(pass->stream), "working on a batch");
    return DEBYE_OK;
}
