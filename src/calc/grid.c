/* Joins the axes that the curves need into one, so that one pass over the pairs serves them all. */
#include "calc/grid.h"

#include <math.h>

#include "base/error.h"
#include "base/limits.h"

/* The part of the tolerance that an instrument which smears may use up. */
static const double instrument_share = 0.1;

/* In standard deviations: how far thermal motion carries a distance. */
static const double blur_sigmas = 7;
/* In angstrom: dividing by the mean of f, squared, spreads the distances farther than f does. */
static const double sharpening_reach = 30;

static double longest_distance(const model_view *view, sample_extent extent, pass_kind pass) {
    return !view_is_periodic(view)
               ? extent.diameter * view_stretch(view)
               : fmax(view_cutoff(view, pass), pass == PASS_PATTERN ? extent.cutoff : 0);
}

static double longest_of_all(const model_view *view, sample_extent extent) {
    return fmax(longest_distance(view, extent, PASS_PATTERN),
                longest_distance(view, extent, PASS_PDF));
}

double grid_broadening(const model_view *view, sample_extent extent) {
    return 1 + pow(view->value[PARAM_QBROAD] * longest_of_all(view, extent), 2);
}

static double round_up(double length) {
    return exp2(ceil(4 * log2(fmax(length, 1e-6))) / 4);
}

grid_reach grid_reach_of(const model_view *view, const species_table *species,
                         sample_extent extent) {
    double variance =
               fmax(extent.variance, fmax(view->biso, view->value[PARAM_SHELL_BISO]) / B_PER_U),
           radius = 0;
    for (size_t i = 0; i < species->count; i++) {
        variance = fmax(variance, species_table_biso(species, i, view->values) / B_PER_U);
        radius = fmax(radius, scatterer_extent(species->entry[i].scatterer));
    }
    const double strained = view->value[PARAM_MICROSTRAIN] * longest_of_all(view, extent);
    const double blur =
        2 * radius +
        blur_sigmas * sqrt(2 * variance * grid_broadening(view, extent) + strained * strained);
    /* A quotient of two patterns has finer detail than either. */
    const double detail = view->phase->periodic == PERIODIC_DISORDERED ? 2 : 1;
    const curve_request *request = &view->request;
    grid_reach reach = {0};
    if (request->wants[CURVE_INTENSITY] &&
        (view->instrument_varies || instrument_smears(&view->instrument)))
        reach.smeared = round_up(detail * longest_distance(view, extent, PASS_PATTERN) + blur);
    if (request->wants[CURVE_PDF])
        reach.transformed = round_up(longest_distance(view, extent, PASS_PDF) + blur +
                                     sharpening_reach + request->r.max);
    return reach;
}

static debye_status make_rule(const curve_request *request, q_grid *grid, debye_error *error) {
    const double size = pdf_rule_size(request->min_q, request->max_q, grid->reach.transformed);
    if (size > MOST_AXIS_POINTS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "output.pdf needs %.3g values of q, because the longest distance plus r.max is "
                    "%.3g A, and the limit is %d; use a smaller structure, r.max or q.max",
                    size, grid->reach.transformed, MOST_AXIS_POINTS);
    if (request->parts_small_angles)
        return pdf_rule_make_parted(request->min_q, request->max_q, grid->reach.transformed,
                                    &grid->memory, &grid->rule, error);
    return pdf_rule_make(request->min_q, request->max_q, (size_t)size, &grid->memory, &grid->rule,
                         error);
}

static debye_status join(const model_view *view, q_grid *grid, debye_error *error) {
    const curve_request *request = &view->request;
    const bool *wants = request->wants;
    const size_t plain =
        wants[CURVE_INTENSITY] || wants[CURVE_STRUCTURE_FACTOR] ? request->shown.count : 0;
    bool sees_plain = grid->nodes.count == plain;
    for (size_t k = 0; sees_plain && k < plain; k++)
        sees_plain = grid->nodes.q[k] == request->q[k];
    grid->plain = (node_span){0, plain};
    grid->seen = (node_span){sees_plain ? 0 : plain, grid->nodes.count};
    grid->integrated = (node_span){grid->seen.first + grid->seen.count, grid->rule.count};
    grid->count = grid->integrated.first + grid->integrated.count;

    const bool apart = view_is_periodic(view);
    const size_t first = wants[CURVE_STRUCTURE_FACTOR] ? 0 : grid->seen.first;
    grid->summed[PASS_PATTERN] =
        (node_span){first, (apart ? grid->integrated.first : grid->count) - first};
    if (apart)
        grid->summed[PASS_PDF] = grid->integrated;

    double *q = POOL_ARRAY(&grid->memory, double, grid->count);
    if (!q)
        return OUT_OF_MEMORY(error);
    grid->q = q;
    grid->min_q = INFINITY;
    for (size_t k = 0; k < grid->count; k++) {
        q[k] = k < plain                    ? request->q[k]
               : k < grid->integrated.first ? grid->nodes.q[k - grid->seen.first]
                                            : grid->rule.q[k - grid->integrated.first];
        grid->min_q = fmin(grid->min_q, q[k]);
        grid->max_q = fmax(grid->max_q, q[k]);
    }
    return DEBYE_OK;
}

debye_status grid_make(const model_view *view, grid_reach reach, q_grid *grid, debye_error *error) {
    const curve_request *request = &view->request;
    const probe *seen_with = &view->experiment->beam;
    *grid = (q_grid){.reach = reach,
                     .has_solvent = view->solvent.is_there,
                     .has_compton = seen_with->compton_where,
                     .wavelength =
                         seen_with->source.lines ? beam_mean_wavelength(&seen_with->source) : 0};
    if (request->wants[CURVE_INTENSITY])
        TRY(instrument_plan(&view->instrument, request->along, request->shown.count, reach.smeared,
                            instrument_share * view->model->tolerance, view->instrument_varies,
                            &grid->memory, &grid->nodes, error));
    if (request->wants[CURVE_PDF])
        TRY(make_rule(request, grid, error));
    return join(view, grid, error);
}

double grid_share_for_sums(const q_grid *grid) {
    return grid->reach.smeared > 0 ? 1 - instrument_share : 1;
}

debye_status grid_plan_transform(q_grid *grid, const curve_request *request, bool is_reused,
                                 const sum_options *options, debye_error *error) {
    if (grid->rule.count == 0 || grid->rule.plan)
        return DEBYE_OK;
    const sum_series_plan *plan = NULL;
    TRY(sum_plan_series(grid->rule.q, grid->rule.count, request->r.value, request->r.count,
                        is_reused, options, &grid->memory, &plan, error));
    grid->rule.plan = plan;
    return DEBYE_OK;
}

debye_status grid_tabulate(q_grid *grid, const species_table *species, const listener *caller,
                           debye_error *error) {
    if (grid->tabulated == species->count)
        return DEBYE_OK;
    const size_t size = species->count * grid->count;
    sum_complex *factor = pool_resize(&grid->memory, grid->factor, size, sizeof *factor);
    grid->factor = factor ? factor : grid->factor;
    double *square = pool_resize(&grid->memory, grid->square, size, sizeof *square);
    grid->square = square ? square : grid->square;
    double *shape =
        pool_resize(&grid->memory, grid->shape, grid->has_solvent ? size : 0, sizeof *shape);
    grid->shape = shape ? shape : grid->shape;
    const size_t seen = grid->has_compton ? grid->seen.count : 0;
    double *compton =
        pool_resize(&grid->memory, grid->compton, species->count * seen, sizeof *compton);
    grid->compton = compton ? compton : grid->compton;
    if (!factor || !square || !shape || !compton)
        return OUT_OF_MEMORY(error);
    for (; grid->tabulated < species->count; grid->tabulated++) {
        TRY(ask_to_go_on(caller, error));
        const scatterer *found = species->entry[grid->tabulated].scatterer;
        for (size_t k = 0, at = grid->tabulated * grid->count; k < grid->count; k++, at++) {
            const sum_complex f = factor[at] = scatterer_factor(found, grid->q[k]);
            square[at] = found->substitute || found->hydrogen ? scatterer_self(found, grid->q[k])
                                                              : f.re * f.re + f.im * f.im;
            if (grid->has_solvent)
                shape[at] = solvent_shape(found, grid->q[k]);
        }
        for (size_t k = 0; k < seen; k++)
            compton[grid->tabulated * seen + k] =
                scatterer_compton(found, grid->nodes.q[k], grid->wavelength);
    }
    return DEBYE_OK;
}
