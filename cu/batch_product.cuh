/* The product of two matrices in double, whose entries are computed as they are needed. */
#ifndef DEBYE_CU_BATCH_PRODUCT_CUH
#define DEBYE_CU_BATCH_PRODUCT_CUH

#include "batch.cuh"

constexpr int PRODUCT_SIDE = 64, PRODUCT_DEPTH = 16, PRODUCT_THREADS = 256;
constexpr size_t FEW_ROWS = 6;

struct inner_range {
    int first, end;
};

/* A Product has `rows` and `columns`, and these functions of blockIdx.z, its layer:

       inner(first_column, end_column)   the inner indices at which those columns are not all zero
       left(row, inner), right(inner, column), put(row, column, value) */
template <typename Product>
__global__ void __launch_bounds__(PRODUCT_THREADS)
    multiply(const __grid_constant__ Product product) {
    constexpr int EACH = 4, ACROSS = PRODUCT_SIDE / EACH;
    __shared__ __align__(16) double left[PRODUCT_DEPTH][PRODUCT_SIDE + 2];
    __shared__ double right[PRODUCT_DEPTH][PRODUCT_SIDE];
    const int thread = static_cast<int>(threadIdx.x), x = thread % ACROSS, y = thread / ACROSS;
    const size_t first_row = static_cast<size_t>(blockIdx.x) * PRODUCT_SIDE;
    const int first_column = static_cast<int>(blockIdx.y) * PRODUCT_SIDE;
    const inner_range inner = product.inner(first_column, first_column + PRODUCT_SIDE);
    const bool has_rows = first_row + EACH * y < product.rows;
    double sum[EACH][EACH] = {};
    for (int start = inner.first; start < inner.end; start += PRODUCT_DEPTH) {
        double next_left[EACH], next_right[EACH];
        UNROLL
        for (int n = 0; n < EACH; n++) {
            const size_t row = first_row + y + ACROSS * n;
            const int column = first_column + thread % PRODUCT_SIDE;
            const int depth = start + thread / PRODUCT_SIDE + EACH * n;
            next_left[n] =
                row < product.rows && start + x < inner.end ? product.left(row, start + x) : 0;
            next_right[n] =
                column < product.columns && depth < inner.end ? product.right(depth, column) : 0;
        }
        __syncthreads();
        UNROLL
        for (int n = 0; n < EACH; n++) {
            left[x][y + ACROSS * n] = next_left[n];
            right[thread / PRODUCT_SIDE + EACH * n][thread % PRODUCT_SIDE] = next_right[n];
        }
        __syncthreads();
        if (!has_rows)
            continue;
        UNROLL
        for (int k = 0; k < PRODUCT_DEPTH; k++) {
            UNROLL
            for (int i = 0; i < EACH; i++) {
                UNROLL
                for (int j = 0; j < EACH; j++)
                    sum[i][j] = fma(left[k][EACH * y + i], right[k][x + ACROSS * j], sum[i][j]);
            }
        }
    }
    UNROLL
    for (int i = 0; i < EACH; i++) {
        UNROLL
        for (int j = 0; j < EACH; j++) {
            const size_t row = first_row + EACH * y + i;
            const int column = first_column + x + ACROSS * j;
            if (row < product.rows && column < product.columns)
                product.put(row, column, sum[i][j]);
        }
    }
}

/* For too few rows to fill those blocks: a warp has each entry. */
template <typename Product>
__global__ void multiply_rows(const __grid_constant__ Product product) {
    const size_t row = thread_number() / WARP / product.columns;
    const int column = static_cast<int>(thread_number() / WARP % product.columns);
    if (row >= product.rows)
        return;
    const inner_range inner = product.inner(column, column + 1);
    double sum = 0;
    for (int k = inner.first + static_cast<int>(threadIdx.x % WARP); k < inner.end; k += WARP)
        sum = fma(product.left(row, k), product.right(k, column), sum);
    sum = warp_join<joined_by::SUM>(sum);
    if (threadIdx.x % WARP == 0)
        product.put(row, column, sum);
}

template <typename Product>
debye_status launch_product(const gpu_pass *pass, const Product &product, int layers,
                            debye_error *error) {
    if (product.rows <= FEW_ROWS) {
        const size_t threads = product.rows * product.columns * WARP;
        return launch_on(
            pass->stream, "starting a matrix product", error, multiply_rows<Product>,
            dim3(static_cast<unsigned>(divide_up(threads, PRODUCT_THREADS)), 1, layers),
            PRODUCT_THREADS, 0, product);
    }
    const dim3 blocks(static_cast<unsigned>(divide_up(product.rows, PRODUCT_SIDE)),
                      static_cast<unsigned>(divide_up(product.columns, PRODUCT_SIDE)), layers);
    return launch_on(pass->stream, "starting a matrix product", error, multiply<Product>, blocks,
                     PRODUCT_THREADS, 0, product);
}

/* Values that are listed, or else evenly spaced from 0. */
struct sinc_axis {
    int count;
    const double *listed;
    double step;

    __device__ double operator[](int n) const {
        return listed ? listed[n] : n * step;
    }
};

/* batch_product.cu: to[row][k] is the sum over n of from[row][n] sinc(x[n] y[k]). */
debye_status transform_rows(const gpu_pass *pass, size_t rows, const double *from, sinc_axis x,
                            sinc_axis y, double *to, debye_error *error);

#endif
