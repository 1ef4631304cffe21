/* The table of kernels for one set of vector instructions. */
#include "sum/cpu/vector.h"

const cpu_kernels KERNEL(cpu_kernels) = {
#if VECTOR_BYTES == 64
    .name = "AVX-512",
    .sine_seconds = 1.0e-9,
    .term_seconds = 4.5e-11,
    .count_seconds = 8e-10,
    .measure_seconds = 1.5e-9,
#elif VECTOR_BYTES == 32
    .name = "AVX2",
    .sine_seconds = 1.6e-9,
    .term_seconds = 6.5e-11,
    .count_seconds = 8e-10,
    .measure_seconds = 1.3e-9,
#else
    .name = "portable",
    .sine_seconds = 4e-9,
    .term_seconds = 2e-10,
    .count_seconds = 1e-9,
    .measure_seconds = 2.2e-9,
#endif
    .add_sines = KERNEL(add_sines),
    .count_pairs = KERNEL(count_pairs),
    .total_count = KERNEL(total_count),
    .sum_counts = KERNEL(sum_counts),
    .count_with_offsets = KERNEL(count_with_offsets),
    .sum_nodes = KERNEL(sum_nodes),
    .count_in_shells = KERNEL(count_in_shells),
    .measure_pairs = KERNEL(measure_pairs),
    .spread_points = KERNEL(spread_points),
    .add_profiled = KERNEL(add_profiled),
    .broaden_pairs = KERNEL(broaden_pairs),
    .broaden_seconds = 2e-9 + 1e-8 / DOUBLES,
    .add_gradient = KERNEL(add_gradient),
    .find_terms = KERNEL(find_terms),
    .find_stencils = KERNEL(find_stencils),
    .spread_on_grid = KERNEL(spread_on_grid),
    .read_from_grid = KERNEL(read_from_grid),
    .convolve = KERNEL(convolve),
    .find_gains = KERNEL(find_gains),
    .measure_sets = KERNEL(measure_sets),
    .spread_moments = KERNEL(spread_moments),
};
