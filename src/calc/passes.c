/* Turns a sample and the parameters into jobs for the sums. */
#include "calc/passes.h"

#include <math.h>

#include "calc/stacks.h"

/* Z divides the pattern and is cheap, so it is as exact as the engines go. */
static const double box_tolerance = 1e-9;

/* With more groups than this, their pairs may cost more than those of the atoms. */
enum { MANY_GROUPS = 32 };

double component_variance(const curve_context *context, size_t component) {
    const sample_component *own = &context->sample->component[component];
    if (own->takes_shell_b)
        return context->view->value[PARAM_SHELL_BISO] / B_PER_U;
    if (!isnan(own->variance))
        return own->variance;
    const double biso =
        species_table_biso(context->species, (size_t)own->species, context->view->values);
    return (isnan(biso) ? context->view->biso : biso) / B_PER_U;
}

static size_t node_of(const curve_context *context, const pair_pass *pass, size_t k) {
    return pass->job.keeps_distances ? pass->ends[k] : context->grid->summed[pass->kind].first + k;
}

static debye_status outline_axis(const curve_context *context, pair_pass *pass,
                                 debye_error *error) {
    const node_span nodes = context->grid->summed[pass->kind];
    const double *all = context->grid->q;
    sum_job *job = &pass->job;
    job->q_count = job->keeps_distances ? 2 : nodes.count;
    job->q = &all[nodes.first];
    if (!job->keeps_distances && view_stretch(context->view) == 1)
        return DEBYE_OK;
    size_t *ends = pass->ends;
    ends[0] = ends[1] = nodes.first;
    for (size_t node = nodes.first; job->keeps_distances && node < nodes.first + nodes.count;
         node++) {
        ends[0] = all[node] < all[ends[0]] ? node : ends[0];
        ends[1] = all[node] > all[ends[1]] ? node : ends[1];
    }
    double *q = POOL_UNSET(&pass->memory, double, job->q_count);
    if (!q)
        return OUT_OF_MEMORY(error);
    const double stretch = view_stretch(context->view);
    for (size_t k = 0; k < job->q_count; k++)
        q[k] = stretch * (job->keeps_distances ? all[ends[k]] : all[nodes.first + k]);
    job->q = q;
    return DEBYE_OK;
}

static debye_status outline_widths(const curve_context *context, pair_pass *pass,
                                   debye_error *error) {
    const model_view *view = context->view;
    const double stretch = view_stretch(context->view);
    double *variance = POOL_ARRAY(&pass->memory, double, context->sample->component_count);
    if (!variance)
        return OUT_OF_MEMORY(error);
    for (size_t a = 0; a < context->sample->component_count; a++)
        variance[a] = component_variance(context, a) / (stretch * stretch);
    pass->widths = (sum_widths){.delta1 = view->value[PARAM_DELTA1] / stretch,
                                .delta2 = view->value[PARAM_DELTA2] / (stretch * stretch),
                                .qbroad = view->value[PARAM_QBROAD] * stretch,
                                .variance = variance,
                                .strain = view->value[PARAM_MICROSTRAIN]};
    pass->job.widths = &pass->widths;
    return DEBYE_OK;
}

static debye_status outline_stacking(const curve_context *context, pair_pass *pass,
                                     debye_error *error) {
    sum_stacking *stacking = POOL_ARRAY(&pass->memory, sum_stacking, 1);
    if (!stacking)
        return OUT_OF_MEMORY(error);
    *stacking = context->sample->stacking;
    stacking->varies = parameters_effects(&context->view->model->parameters) & CHANGES_STACKING;
    faults_recurrence(stacks_probabilities(context->view, context->sample), stacking->recurrence);
    memcpy(pass->periodic.edge, stacking->edge, sizeof stacking->edge);
    pass->job.stacking = stacking;
    return DEBYE_OK;
}

/* The rows that will hold nan are not summed. A job has one shell at least. */
static size_t shells_known(const curve_context *context) {
    const table_axis *r = &context->request->r;
    const double known_r = context_known_r(context);
    size_t count = r->count;
    while (count > 1 && r->value[count - 1] > known_r)
        count--;
    return count;
}

debye_status pass_outline(const curve_context *context, pass_kind kind, bool keeps, pair_pass *pass,
                          debye_error *error) {
    const curve_request *request = context->request;
    const double stretch = view_stretch(context->view);
    *pass = (pair_pass){
        .kind = kind,
        .job = {.points = context->sample->points, .lattice = context->sample->lattice}};
    if (view_is_periodic(context->view)) {
        memcpy(pass->periodic.edge, context->sample->cell.edge, sizeof pass->periodic.edge);
        pass->periodic.cutoff =
            (kind == PASS_PDF       ? view_pdf_cutoff(context->view, context_known_r(context))
             : kind == PASS_PATTERN ? context_cutoff(context)
                                    : view_cutoff(context->view, kind)) /
            stretch;
        pass->periodic.window =
            kind == PASS_PATTERN ? context->view->phase->window : SUM_WINDOW_NONE;
        pass->job.periodic = &pass->periodic;
    }
    if (sample_has_faults(context->sample))
        TRY(outline_stacking(context, pass, error));
    if (kind == PASS_SHELLS) {
        pass->job.shells = (sum_shells){shells_known(context), request->r.min / stretch,
                                        request->r.step / stretch};
        return DEBYE_OK;
    }
    pass->job.keeps_distances = keeps;
    pass->job.intensity_only =
        request->partials == PARTIALS_NONE && context->sample->points.groups > MANY_GROUPS;
    if (context->sample->variances.own) {
        pass->variances = context->sample->variances;
        pass->variances.scale = 1 / (stretch * stretch);
        pass->job.variances = &pass->variances;
    }
    TRY(outline_axis(context, pass, error));
    const bool has_widths =
        view_has_widths(context->view) || context->view->phase->crystal.has_own_sum;
    return has_widths ? outline_widths(context, pass, error) : DEBYE_OK;
}

static debye_status immerse(const curve_context *context, pair_pass *pass, debye_error *error) {
    const q_grid *grid = context->grid;
    const solvent *water = &context->view->solvent;
    pass->factor = grid->factor;
    pass->square = grid->square;
    if (!water->is_there)
        return DEBYE_OK;
    sum_complex *factor = POOL_ARRAY(&pass->memory, sum_complex, grid->tabulated * grid->count);
    double *square = POOL_ARRAY(&pass->memory, double, grid->tabulated * grid->count);
    if (!factor || !square)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < grid->count; k++) {
        const double scale[] = {solvent_scale(water, false, grid->q[k]),
                                solvent_scale(water, true, grid->q[k])};
        for (size_t s = 0, at = k; s < grid->tabulated; s++, at += grid->count) {
            factor[at] = grid->factor[at];
            square[at] = grid->square[at];
            const scatterer *found = context->species->entry[s].scatterer;
            solvent_exchange(water, found, grid->q[k], &factor[at], &square[at]);
            solvent_immerse(grid->shape[at] * scale[found->is_layer], &factor[at], &square[at]);
        }
    }
    pass->factor = factor;
    pass->square = square;
    return DEBYE_OK;
}

debye_status pass_weigh(const curve_context *context, pair_pass *pass, debye_error *error) {
    const sample *made = context->sample;
    const q_grid *grid = context->grid;
    const size_t count = pass->job.q_count;
    sum_complex *factor = POOL_UNSET(&pass->memory, sum_complex, made->component_count * count);
    double *damping = POOL_UNSET(&pass->memory, double, made->component_count *count);
    double *self = POOL_ARRAY(&pass->memory, double, count);
    if (!factor || !damping || !self)
        return OUT_OF_MEMORY(error);
    pass->job.factor = factor;
    pass->job.self = self;
    pass->damping = damping;
    TRY(immerse(context, pass, error));
    const bool has_widths = pass->job.widths;
    const double *q = pass->job.keeps_distances
                          ? (const double[]){grid->q[pass->ends[0]], grid->q[pass->ends[1]]}
                          : &grid->q[node_of(context, pass, 0)];
    for (size_t a = 0; a < made->component_count; a++, factor += count, damping += count) {
        const size_t row = (size_t)made->component[a].species * grid->count;
        const double variance = component_variance(context, a);
        if (a > 0 && variance == component_variance(context, a - 1))
            memcpy(damping, damping - count, count * sizeof *damping);
        else
            sum_gaussians(variance > 0 ? variance / 2 : 0, q, count, damping);
        /* An atom that is there half the time gives half, where a pair gives o o. */
        const double occupied = made->occupied[a];
        /* The nodes are all in a row, or else are the two ends, which are taken one by one. */
        const size_t in_row = pass->job.keeps_distances ? 1 : count;
        for (size_t first = 0; first < count; first += in_row) {
            const size_t at = row + node_of(context, pass, first);
            const sum_complex *f = &pass->factor[at];
            const double *square = &pass->square[at];
            for (size_t k = 0; k < in_row; k++) {
                const double kept = has_widths ? 1 : damping[first + k];
                factor[first + k] = (sum_complex){f[k].re * kept, f[k].im * kept};
                self[first + k] += occupied * square[k];
            }
        }
    }
    return DEBYE_OK;
}

void pass_release(pair_pass *pass) {
    pool_release(&pass->memory);
    pool_release(&pass->result.memory);
}

static debye_status sum_box(const curve_context *context, const sum_options *options,
                            pair_pass *pass, debye_error *error) {
    static const double origin[3] = {0};
    TRY(pass_outline(context, PASS_PATTERN, false, pass, error));
    sum_job *job = &pass->job;
    sum_complex *factor = POOL_ARRAY(&pass->memory, sum_complex, job->q_count);
    double *self = POOL_ARRAY(&pass->memory, double, job->q_count);
    if (!factor || !self)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < job->q_count; k++)
        factor[k].re = self[k] = 1;
    job->points = (sum_points){.count = 1, .xyz = origin, .groups = 1, .channels = 1};
    job->factor = factor;
    job->self = self;
    /* A strain widens the box's own peaks too. */
    pass->widths =
        (sum_widths){.variance = origin, .strain = context->view->value[PARAM_MICROSTRAIN]};
    job->widths = pass->widths.strain > 0 ? &pass->widths : NULL;
    job->variances = NULL;
    sum_options exact = *options;
    exact.tolerance = box_tolerance;
    exact.method = NULL;
    exact.device = SUM_DEVICE_CPU;
    sum_plan plan;
    TRY(sum_make_plan(job, &exact, &plan, error));
    return sum_run(job, &exact, &plan, &pass->result, error);
}

bool box_pattern_fits(const box_pattern *box, const curve_context *context) {
    const model_view *view = context->view;
    return view->phase->periodic != PERIODIC_DISORDERED || !view_needs(view, PASS_PATTERN) ||
           (box->is_made && box->stretch == view_stretch(view) &&
            box->strain == view->value[PARAM_MICROSTRAIN] &&
            box->own_cutoff == context->sample->cutoff &&
            cells_are_same(&box->cell, &context->sample->cell));
}

debye_status box_pattern_make(box_pattern *box, const curve_context *context,
                              const sum_options *options, debye_error *error) {
    if (box_pattern_fits(box, context))
        return DEBYE_OK;
    pair_pass pass = {0};
    const debye_status status = sum_box(context, options, &pass, error);
    pool_release(&box->memory);
    *box = (box_pattern){pass.result.memory,          pass.result.intensity,
                         status == DEBYE_OK,          context->sample->cell,
                         view_stretch(context->view), context->view->value[PARAM_MICROSTRAIN],
                         context->sample->cutoff};
    pool_release(&pass.memory);
    return status;
}
