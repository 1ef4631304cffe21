/* Makes the stencils of a batch's cells. */
#include "batch_nodes.cuh"

static __global__ void make_stencils(const __grid_constant__ batch_grid grid,
                                     const group_survey *groups, term_kind kind,
                                     const __grid_constant__ cell_stencils stencils) {
    const size_t cells = grid.end - grid.first, number = thread_number() / stencils.taps;
    if (number >= cells * stencils.layers)
        return;
    const int tap = static_cast<int>(thread_number() % stencils.taps);
    const int cell = static_cast<int>(number % cells), pair = static_cast<int>(number / cells);
    const int a = later_group(pair), b = pair - static_cast<int>(sum_pair_index(a, 0));
    double sum = grid.has_widths ? groups[a].least_variance + groups[b].least_variance : 0;
    /* A group may have no point in any member. */
    sum = isinf(sum) ? 0 : sum;
    double shares[CELL_COEFFICIENTS] = {};
    for (int n = 0; n <= grid.rule.coefficients; n++) {
        const double distance = fabs(grid.first + cell + grid.rule.node[n]) * grid.width;
        const blurred_distance blurred(grid, distance, sum, sum * widths_share(&grid.widths, 0));
        const pair_terms terms =
            terms_of(grid, distance, sum,
                     folded_share(stencils.first_node(cell) + tap, blurred.r, blurred.variance));
        const double term = kind == BY_POSITION ? terms.of[BY_POSITION] * grid.width
                            : kind == BY_WEIGHT ? terms.of[BY_WEIGHT]
                                                : terms.of[BY_VARIANCE];
        UNROLL
        for (int p = 0; p < CELL_COEFFICIENTS; p++)
            shares[p] += grid.rule.matrix[p][n] * term;
    }
    UNROLL
    for (int p = 0; p < CELL_COEFFICIENTS; p++)
        if (p < stencils.each)
            stencils.shares[(number * stencils.each + p) * stencils.taps + tap] = shares[p];
}

debye_status fill_stencils(const gpu_pass *pass, const batch_grid &grid, term_kind kind,
                           const cell_stencils &stencils, debye_error *error) {
    return launch_each(pass, error, make_stencils, stencils.size() / stencils.each, grid,
                       pass->batch->view.findings->survey.group, kind, stencils);
}
