/* Chooses the nodes and the cells of a batch. */
#include "sum/batch/grid.h"

enum { MOST_NODES = 1 << 17, MOST_MARGIN = 1024, MOST_CELLS = 1 << 18 };
/* Float must place a distance within a small part of a cell. */
static const double most_float_cells = 0x1p16, most_float_extent = 0x1p20, most_extent = 0x1p26;
/* At small q the cells are narrower than the waves need, so that no Bragg peak is their alias. */
static const double fewest_cells = 384;
/* Radians across a cell. A table errs by 3e-5 to 1e-4 of a wave's size in float, and by 1e-13 in
   double. */
static const double widest_phase = 1.5, float_phase[] = {0.55, 0.8}, double_phase = 0.4;
static const double usual_cubics = 6000;
static const double most_stencil_numbers = 0x1p25, most_images = 0x1p30;

double batch_pairs_met(size_t points, const sum_periodic *periodic) {
    const double count = (double)points, padded = 32 * ceil(count / 32);
    const double pairs = padded * greater(padded, BATCH_TILE_POINTS) / 2;
    if (!periodic)
        return pairs;
    const double volume = period_of(periodic).volume;
    const double tile_side = cbrt(volume * lesser(1, BATCH_TILE_POINTS / count));
    return pairs * sphere_volume(periodic->cutoff + tile_side) / volume;
}

/* The bias falls with q, and then rises again with the gain. */
double batch_float_error(size_t points, const sum_periodic *periodic, double q_min, double q_max) {
    if (!periodic)
        return FLOAT_NODE_ERROR;
    const bool has_window = periodic->window == SUM_WINDOW_POSITIVE;
    const double bias = greater(float_node_bias(periodic->cutoff, has_window, q_min, q_max),
                                float_node_bias(periodic->cutoff, has_window, q_max, q_max));
    return FLOAT_NODE_ERROR + bias * (double)points / period_of(periodic).volume;
}

/* Of a Chebyshev series that is cut short. */
static double moments_error(double phase) {
    return 2.2 * pow(phase / 4, BATCH_MOMENTS) / 720;
}

/* A term is as large as 1 / (q r). This allows for a body a few times less even than a sphere. */
static double moments_phase(const batch_job *job, const batch_grid *grid, double tolerance) {
    const double share =
        job->periodic ? sphere_volume(grid->longest) / period_of(job->periodic).volume : 1;
    const double terms = job->pattern.largest_member * share *
                         lesser(0.5, 3.6 / (greater(grid->q_max * grid->longest, 1)));
    return lesser(widest_phase,
                  pow(0.15 * tolerance / terms / moments_error(1), 1.0 / BATCH_MOMENTS));
}

static double phase_of(const batch_job *job, const batch_grid *grid, cell_kind kind,
                       double tolerance) {
    if (kind == CELLS_OF_MOMENTS)
        return moments_phase(job, grid, tolerance);
    if (kind == CELLS_IN_DOUBLE)
        return double_phase;
    /* The cubics are narrow while they fit in one slab. Their error goes as the fourth power. */
    const double fitting = grid->q_max * grid->longest / usual_cubics;
    return greater(float_phase[0], lesser(fitting, float_phase[1])) *
           lesser(1, pow(tolerance / 1e-4, 0.25));
}

/* Cells serve only where all the pairs of two sets have one variance. */
static bool has_even_variances(const batch_job *job, const batch_survey *survey) {
    bool is_even = survey->widest_spread == 0;
    for (int a = 0; job->widths && a < job->pattern.groups; a++)
        is_even &= survey->group[a].most_variance <= survey->group[a].least_variance;
    return is_even;
}

static bool lay_out_cells(const batch_job *job, const batch_survey *survey, smooth_range smooth,
                          double tolerance, cell_kind kind, batch_grid *grid) {
    const bool is_in_float = kind != CELLS_IN_DOUBLE;
    const int coefficients = kind == CELLS_OF_MOMENTS ? BATCH_MOMENTS
                             : is_in_float            ? FLOAT_COEFFICIENTS
                                                      : CELL_COEFFICIENTS;
    double width = lesser(phase_of(job, grid, kind, tolerance) / smooth.frequency,
                          grid->longest / fewest_cells);
    /* The pairs near a sharp cutoff are settled in double. A window leaves nothing of them, so
       there the last cell ends at the cutoff. */
    const bool is_sharp = job->periodic && grid->window_cutoff == 0;
    double end = floor(grid->longest / width) + (is_sharp ? -1 : 3);
    if (grid->window_cutoff > 0)
        width = grid->longest / (end - 0.5);
    const double first = smooth.nearest > 0 ? ceil(smooth.nearest / width + 0.5) : 0;
    const double stencils =
        job->widths ? (double)sum_pair_index((size_t)job->pattern.groups, 0) : 1;
    if (end <= first || end > (is_in_float ? most_float_cells : MOST_CELLS) ||
        survey->diameter / width > (is_in_float ? most_float_extent : most_extent) ||
        (is_in_float && tolerance < BATCH_LEAST_FLOAT_TOLERANCE) ||
        stencils * end * (coefficients + 1) * 2 * grid->margin > most_stencil_numbers)
        return false;
    grid->kind = kind;
    grid->rule = cell_rule_make(coefficients);
    grid->width = width;
    grid->first = (int)first;
    grid->end = (int)end;
    grid->has_rest = first > 0 || is_sharp;
    grid->truncation = moments_error(width * smooth.frequency);
    return true;
}

static bool count_partners(const batch_job *job, batch_grid *grid) {
    double images = 1;
    grid->most_partners = job->pattern.largest_member;
    if (!job->periodic)
        return true;
    const periodic_cell cell = period_reduced(job->periodic);
    for (int axis = 0; axis < 3; axis++) {
        grid->most_partners *= 2 * grid->longest * length_of(cell.reciprocal[axis]) + 1;
        images *= 2 * batch_images_along(&cell, grid->longest, axis) + 1;
    }
    return images <= most_images;
}

bool batch_lay_out(const batch_job *job, const batch_survey *survey, const batch_terms *terms,
                   double tolerance, cell_kind wanted, batch_grid *grid) {
    const sum_periodic *periodic = job->periodic;
    *grid = (batch_grid){
        .longest = periodic ? periodic->cutoff : greater(survey->diameter, 1),
        .window_cutoff = periodic && periodic->window == SUM_WINDOW_POSITIVE ? periodic->cutoff : 0,
        .has_widths = job->widths != NULL,
        .has_rest = true,
        .pairs = batch_pairs_met(job->pattern.largest_member, periodic)};
    double q_min = INFINITY;
    for (size_t k = 0; k < terms->q_count; k++) {
        grid->q_max = greater(grid->q_max, terms->q[k]);
        q_min = lesser(q_min, terms->q[k]);
    }
    grid->least_frequency = (grid->window_cutoff > 0 ? 2 * M_PI : 1) / grid->longest;

    double most = 0;
    for (int a = 0; a < job->pattern.groups; a++)
        most = greater(most, survey->group[a].most_variance);
    if (job->widths)
        grid->widths = *job->widths;
    grid->widths.variance = &most;
    const sum_widths *widths = job->widths ? &grid->widths : NULL;
    const smooth_range smooth =
        terms_smooth_range(widths, 1, grid->q_max, grid->q_max + grid->least_frequency);
    grid->widths.variance = NULL;

    grid->step = M_PI_2 / greater(grid->q_max, 16 / grid->longest);
    const double variance = widths ? widths_variance(widths, 2 * most, 1.01 * grid->longest)
                                   : 2 * survey->widest_spread;
    const double margin = SERIES_REACH * sqrt(SERIES_VARIANCE + variance / pow(grid->step, 2)) + 2;
    const double nodes = 1.01 * grid->longest / grid->step + margin + 3;
    if (!(margin <= MOST_MARGIN && nodes <= MOST_NODES &&
          survey->diameter / grid->step <= most_extent && count_partners(job, grid)))
        return false;
    grid->margin = (int)margin;
    grid->nodes = (int)nodes;
    grid->width = grid->step;
    if (wanted != CELLS_NONE && has_even_variances(job, survey) &&
        !lay_out_cells(job, survey, smooth, tolerance, wanted, grid) && wanted == CELLS_IN_FLOAT)
        (void)lay_out_cells(job, survey, smooth, tolerance, CELLS_IN_DOUBLE, grid);
    /* A gradient has the bias of a box in its own estimate. */
    grid->float_error =
        batch_float_error(job->pattern.largest_member, wanted == CELLS_OF_MOMENTS ? periodic : NULL,
                          q_min, grid->q_max);
    grid->has_float_nodes =
        grid->kind == CELLS_NONE && (wanted == CELLS_OF_MOMENTS || wanted == CELLS_IN_FLOAT) &&
        batch_nodes_suit_float(grid->float_error, tolerance) && nodes <= most_float_cells;
    if (grid->has_float_nodes)
        grid->truncation = FLOAT_NODE_TAIL;
    grid->beyond = grid->end > 0 && grid->window_cutoff > 0
                       ? grid->end
                       : (int)((grid->longest + 1e-6 * survey->diameter) / grid->width + 3);
    return true;
}
