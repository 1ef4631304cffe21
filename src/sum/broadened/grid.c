/* Chooses how fine the levels and their bins are, and counts the cells. */
#include "sum/broadened/grid.h"

#include "sum/widths.h"

/* With c a level's middle, the rule leaves at most

       error * min(1, (q sqrt(c) / ERROR_KNEE)^8) * exp(shift q^2 / 2)

   of sin(q r) exp(-v q^2 / 2). Each error is the largest found over a cell and over q, and a fifth
   more. */
static const struct {
    int bits;
    double width; /* of a bin, over sqrt(c) */
    double error;
} grades[] = {{2, 2.4, 2.7e-6},  {3, 2.4, 3.3e-7},  {3, 2.0, 6e-8},
              {3, 1.6, 1.7e-8},  {4, 1.6, 1.1e-9},  {4, 1.3, 1.7e-10},
              {5, 1.3, 2.1e-11}, {5, 1.0, 1.5e-12}, {6, 1.0, 2.3e-13}};
enum { GRADES = sizeof grades / sizeof *grades };
/* Over q_max^2. It keeps the levels few and their bins wide where v is near 0. */
static const double shift_share = 3;
static const double share_of_target = 0.6;
/* Limits are widened by this share, as kernels may round v and r otherwise. */
static const double slack = 1e-9;

variance_range variance_range_of(const task *work) {
    variance_range range = {INFINITY, 0};
    for (size_t i = 0; i < work->points->count; i++) {
        range.least = lesser(range.least, 2 * task_variance(work, i));
        range.most = greater(range.most, 2 * task_variance(work, i));
    }
    range.least = lesser(range.least, range.most);
    return range;
}

static double shift_of(const task *work) {
    return shift_share / (work->q_max * work->q_max);
}

static double largest_middle(const task *work, variance_range range) {
    const double qbroad = work->widths ? work->widths->qbroad : 0;
    return range.most * (1 + pow(qbroad * work->diameter, 2)) +
           pow(widths_strain(work->widths) * work->diameter, 2) + shift_of(work);
}

double grid_error(size_t grade) {
    return grades[grade].error;
}

size_t grid_choose_grade(const task *work, const entry_list *entries, variance_range range) {
    const double middle = largest_middle(work, range);
    const double at[] = {lesser(work->q_max, greater(work->q[0], ERROR_KNEE / sqrt(middle))),
                         work->q_max};
    double felt = 0;
    for (int n = 0; n < 2; n++)
        felt = greater(felt, 2 * all_term_sizes(work, entries, at[n]) *
                                 grid_error_rise(middle, at[n]) *
                                 exp(shift_of(work) * at[n] * at[n] / 2));
    size_t grade = 0;
    while (grade + 1 < GRADES &&
           grades[grade].error * felt > share_of_target * work->target * task_floor(work))
        grade++;
    return grade;
}

bool grid_has_grade(double grade) {
    return grade >= 0 && grade < GRADES;
}

level_grid grid_of_grade(const task *work, variance_range range, size_t grade) {
    const sum_widths widths = work->widths ? *work->widths : (sum_widths){0};
    const bool windowed = work->periodic && work->periodic->window == SUM_WINDOW_POSITIVE;
    level_grid grid = {.shift = shift_of(work),
                       .fineness = 1 / grades[grade].width,
                       .bits = grades[grade].bits,
                       .least_r = 1e-7 / task_highest_q(work),
                       .delta1 = widths.delta1,
                       .delta2 = widths.delta2,
                       .qbroad = widths.qbroad,
                       .strain = widths.strain,
                       .has_widths = work->widths != NULL,
                       .window_cutoff = windowed ? work->periodic->cutoff : 0};
    const double least = widths.delta1 + widths.delta2 > 0 ? 0 : range.least;
    grid.first = level_of(&grid, (1 - slack) * (least + grid.shift));
    grid.count = level_of(&grid, (1 + slack) * largest_middle(work, range)) + 1;
    return grid;
}

/* Only near pairs are sharpened to a variance below that of any two points. */
static double level_reach(const task *work, variance_range range, const level_grid *grid,
                          uint32_t level) {
    const double most = greater((1 + slack) * level_floor(grid, level + 1) - grid->shift, 0);
    if (!(most < range.least) || grid->delta1 + grid->delta2 == 0)
        return work->diameter;
    const double lost = 1 - most / range.least;
    const double root = sqrt(grid->delta1 * grid->delta1 + 4 * grid->delta2 * lost);
    return lesser(work->diameter, (grid->delta1 + root) / (2 * lost));
}

double grid_count_cells(const task *work, variance_range range, const level_grid *grid,
                        uint32_t *first_cell) {
    double cells = 0;
    for (uint32_t level = 0; level < grid->count; level++) {
        cells +=
            ceil((1 + slack) * level_reach(work, range, grid, level) * level_scale(grid, level)) +
            2;
        if (first_cell)
            first_cell[level + 1] = (uint32_t)cells;
    }
    return cells;
}

/* Moment n counts (q width)^n / n! times, and one draw rounds them all. With z = q sqrt(c), that
   and the level's Gaussian give exp(z / fineness - z^2 / 2). */
double grid_rounding_variance(const task *work, const level_grid *grid, double q) {
    const double width = 1 / grid->fineness, root = sqrt(level_middle(grid, grid->count - 1));
    const double z = lesser(q * root, width);
    const double felt = exp(z * (width - z / 2) + grid->shift * q * q / 2);
    return pow(felt * lesser(1 / q, work->diameter + 2 * width * root), 2) / 4;
}
