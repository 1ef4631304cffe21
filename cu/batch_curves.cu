/* From the sums of a batch to its curves, and back from the weights on those: see batch_curve. */
#include "batch_product.cuh"

/* The sum over the groups of their weights times table[group][column]. */
static __device__ double weighed(const batch_view &batch, size_t member, const double *table,
                                 size_t columns, size_t column) {
    double sum = 0;
    for (int a = 0; a < batch.pattern.groups; a++)
        sum += set_of(batch, member, a).sum * table[a * columns + column];
    return sum;
}

/* What P is multiplied by, in a curve with factors. */
struct sharpening {
    sum_complex factor = {};
    double total = 0, scale;

    __device__ sharpening(const batch_view &batch, size_t member, size_t k) {
        const size_t count = batch.terms.q_count;
        for (int a = 0; a < batch.pattern.groups; a++) {
            const double weight = set_of(batch, member, a).sum;
            factor.re += weight * batch.curve.factor[a * count + k].re;
            factor.im += weight * batch.curve.factor[a * count + k].im;
            total += weight;
        }
        scale = total / (factor.re * factor.re + factor.im * factor.im);
        if (!(scale * weighed(batch, member, batch.curve.square, count, k) <
              batch.curve.most_cancellation))
            scale = NAN;
    }

    /* The derivative of the scale by the weight of a point with this factor. */
    __device__ double slope(sum_complex own) const {
        return scale / total * (1 - 2 * scale * (own.re * factor.re + own.im * factor.im));
    }
};

static __device__ double divisor_of(const batch_view &batch, size_t member, size_t row) {
    const batch_curve &curve = batch.curve;
    const double divisor =
        curve.divisor ? weighed(batch, member, curve.divisor, curve.rows, row) : 1;
    return divisor > 0 ? divisor : NAN;
}

static __global__ void find_nodes(const __grid_constant__ batch_view batch, double *z) {
    const batch_curve &curve = batch.curve;
    const size_t at = thread_number(), count = batch.terms.q_count;
    const size_t member = at / count, k = at % count;
    if (member >= batch.members)
        return;
    z[at] = (curve.factor ? batch.sums[at] * sharpening(batch, member, k).scale
                          : batch.sums[at] + weighed(batch, member, curve.square, count, k)) *
            (curve.r ? curve.node_weight[k] : 1);
}

static __global__ void apply_matrix(sparse_matrix matrix, size_t members, size_t rows,
                                    size_t columns, const double *from, double *to) {
    const size_t member = thread_number() / rows, row = thread_number() % rows;
    if (member >= members)
        return;
    double sum = 0;
    for (uint32_t n = matrix.first[row]; n < matrix.first[row + 1]; n++)
        sum += matrix.value[n] * from[member * columns + matrix.column[n]];
    to[thread_number()] = sum;
}

static debye_status apply_map(const gpu_pass *pass, bool is_transposed, const double *from,
                              double *to, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const batch_curve &curve = batch.curve;
    const sinc_axis nodes = {static_cast<int>(batch.terms.q_count), curve.node, 0};
    const sinc_axis rows = {static_cast<int>(curve.rows), curve.r, 0};
    const sinc_axis &x = is_transposed ? rows : nodes, &y = is_transposed ? nodes : rows;
    if (curve.r)
        return transform_rows(pass, batch.members, from, x, y, to, error);
    return launch_each(pass, error, apply_matrix, batch.members * y.count,
                       is_transposed ? curve.transpose : curve.map, batch.members,
                       static_cast<size_t>(y.count), static_cast<size_t>(x.count), from, to);
}

static __global__ void finish_rows(const __grid_constant__ batch_view batch, double *rows) {
    const batch_curve &curve = batch.curve;
    const size_t at = thread_number(), member = at / curve.rows, row = at % curve.rows;
    if (member < batch.members)
        rows[at] = curve.offset[row] +
                   rows[at] * (curve.r ? curve.envelope[row] : 1) / divisor_of(batch, member, row);
}

debye_status batch_show(const gpu_pass *pass, double *rows, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    TRY(launch_each(pass, error, find_nodes, batch.members * batch.terms.q_count, batch,
                    batch.slopes));
    TRY(apply_map(pass, false, batch.slopes, rows, error));
    return launch_each(pass, error, finish_rows, batch.members * batch.curve.rows, batch, rows);
}

static __global__ void weigh_rows(const __grid_constant__ batch_view batch, real_array weights,
                                  double *by_mapped) {
    const batch_curve &curve = batch.curve;
    const size_t at = thread_number(), member = at / curve.rows, row = at % curve.rows;
    if (member >= batch.members)
        return;
    const double weight = load(weights, at);
    by_mapped[at] =
        weight == 0 ? 0
                    : weight * (curve.r ? curve.envelope[row] : 1) / divisor_of(batch, member, row);
    if (!isfinite(by_mapped[at]) || (weight != 0 && isnan(curve.offset[row])))
        batch.findings->is_unsound = 1;
}

/* A point's weight is also in the self term, the sharpening and the divisor. On entry the slopes
   are by z, but for any weights of the nodes. */
static __global__ void __launch_bounds__(MOST_MEMBER_THREADS)
    weigh_groups(const __grid_constant__ batch_view batch, const double *by_mapped,
                 const double *shown) {
    const batch_curve &curve = batch.curve;
    const size_t member = blockIdx.x, count = batch.terms.q_count;
    for (int a = 0; a < batch.pattern.groups; a++) {
        double sum = 0;
        for (size_t k = threadIdx.x; k < count; k += blockDim.x) {
            const double slope =
                batch.slopes[member * count + k] * (curve.r ? curve.node_weight[k] : 1);
            if (slope != 0)
                sum += slope *
                       (curve.factor
                            ? batch.sums[member * count + k] *
                                  sharpening(batch, member, k).slope(curve.factor[a * count + k])
                            : curve.square[a * count + k]);
        }
        for (size_t row = threadIdx.x; curve.divisor && row < curve.rows; row += blockDim.x) {
            const size_t at = member * curve.rows + row;
            if (by_mapped[at] != 0)
                sum -= by_mapped[at] * (shown[at] - curve.offset[row]) *
                       curve.divisor[a * curve.rows + row];
        }
        sum = block_join<joined_by::SUM>(sum);
        const set_span set = span_of(batch, member, a);
        for (size_t i = set.first + threadIdx.x; i < set.end; i += blockDim.x)
            batch.total[BY_WEIGHT][number_of(batch, set, i)] = sum;
    }
}

static __global__ void weigh_nodes(const __grid_constant__ batch_view batch) {
    const size_t at = thread_number(), count = batch.terms.q_count;
    const size_t member = at / count, k = at % count;
    if (member < batch.members && batch.slopes[at] != 0)
        batch.slopes[at] *=
            sharpening(batch, member, k).scale * (batch.curve.r ? batch.curve.node_weight[k] : 1);
}

debye_status batch_weigh(const gpu_pass *pass, real_array weights, const double *shown,
                         double *room, debye_error *error) {
    const batch_view &batch = pass->batch->view;
    const size_t count = batch.terms.q_count;
    TRY(launch_each(pass, error, weigh_rows, batch.members * batch.curve.rows, batch, weights,
                    room));
    TRY(apply_map(pass, true, room, batch.slopes, error));
    if (batch.total[BY_WEIGHT])
        TRY(launch_members(pass, error, weigh_groups, batch.members,
                           count + batch.pattern.largest_member, batch, room, shown));
    return batch.curve.factor ? launch_each(pass, error, weigh_nodes, batch.members * count, batch)
                              : DEBYE_OK;
}
