/* The transform between distances and q, as a matrix product. */
#include "batch_product.cuh"

struct sinc_product {
    size_t rows;
    int columns;
    sinc_axis x, y;
    const double *from;
    double *to;

    __device__ inner_range inner(int, int) const {
        return {0, x.count};
    }

    __device__ double left(size_t row, int n) const {
        return from[row * x.count + n];
    }

    __device__ double right(int n, int k) const {
        const double phase = x[n] * y[k];
        return phase == 0 ? 1 : sinpi(phase * M_1_PI) / phase;
    }

    __device__ void put(size_t row, int k, double value) const {
        to[row * y.count + k] = value;
    }
};

debye_status transform_rows(const gpu_pass *pass, size_t rows, const double *from, sinc_axis x,
                            sinc_axis y, double *to, debye_error *error) {
    return launch_product(pass, sinc_product{rows, y.count, x, y, from, to}, 1, error);
}
