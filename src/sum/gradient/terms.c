/* Where the terms of a pair can be tabulated, and Chebyshev's rule for a cell of the table. */
#include "sum/gradient/terms.h"

/* It starts well past the kink that widths have at their onset, and their poles at 0. */
smooth_range terms_smooth_range(const sum_widths *widths, int components, double q_max,
                                double frequency) {
    if (!widths)
        return (smooth_range){0, frequency};
    const double onset = widths_onset(widths);
    const double nearest = onset > 0 ? greater(1.2 * onset, 16 / frequency) : 0;
    return (smooth_range){nearest,
                          frequency + widths_bandwidth(widths, components, q_max, nearest)};
}

cell_rule cell_rule_make(int coefficients) {
    /* The powers of t in the Chebyshev polynomials of 2 t. */
    double powers[CELL_COEFFICIENTS][CELL_COEFFICIENTS] = {{1}, {0, 2}};
    for (int m = 2; m < coefficients; m++)
        for (int p = 0; p <= m; p++)
            powers[m][p] = (p ? 4 * powers[m - 1][p - 1] : 0) - powers[m - 2][p];
    const int nodes = coefficients + 1;
    cell_rule rule = {.coefficients = coefficients};
    for (int n = 0; n < nodes; n++) {
        const double angle = M_PI * (n + 0.5) / nodes;
        rule.node[n] = cos(angle) / 2;
        for (int m = 0; m < coefficients; m++) {
            const double weight = (m ? 2.0 : 1.0) / nodes * cos(m * angle);
            for (int p = 0; p <= m; p++)
                rule.matrix[p][n] += weight * powers[m][p];
        }
        rule.matrix[coefficients][n] = 2.0 / nodes * cos(coefficients * angle);
    }
    return rule;
}
