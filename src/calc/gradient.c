/* Goes through curves.c backwards: from the weights on a curve to dL/dI at each q of the pair sums,
   and to the derivatives of the self term and the normalisation. L is the weighted sum of the
   curve. */
#include "calc/gradient.h"

#include <stdlib.h>

#include "calc/pair_rows.h"

struct backward {
    curve_context context;
    const gradient_request *wanted;
    const sum_options *options;
    const double *box; /* Z, or NULL */
    bool has_values;   /* the pass has been run, and the curves made */
    pair_pass pass;
    sample_curves curves;
    pair_rows rows; /* has the context, the nodes and the memory */

    /* The derivatives of L. */
    double *slope;       /* [node]: by I less its self term */
    double *by_occupied; /* [species]: by the sum of its occupancies, with that held */
};

bool gradient_needs_values(const curve_request *request, const gradient_request *wanted) {
    return wanted->into.occupancy &&
           (wanted->curve != CURVE_INTENSITY || request->normalisation != NORMALISE_NONE);
}

debye_status gradient_check(const model_view *view, const gradient_request *wanted,
                            debye_error *error) {
    const phase *own = view->phase;
    if (own->kind == PHASE_SOLUTE)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no gradient in a solvent, because the derivative of the "
                    "hydration layer is not computed; remove solvent");
    if ((own->kind != PHASE_CLUSTER && own->kind != PHASE_BOX) || own->faults.is_averaged)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a gradient is by the atoms of a cluster or of a periodic box, and these are "
                    "made from a crystal's sites; give the atoms themselves");
    if (wanted->into.occupancy && own->kind == PHASE_BOX && wanted->curve != CURVE_PDF &&
        own->cutoff == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the default of periodic.cutoff changes with the occupancies; set it, to have "
                    "the gradient by them");
    return DEBYE_OK;
}

static debye_status sum_values(backward *self, const box_pattern *box, debye_error *error) {
    const curve_context *context = self->rows.context;
    pair_pass *pass = &self->pass;
    sum_options options = *self->options;
    options.tolerance = context->view->model->tolerance;
    options.method = NULL;
    sum_plan plan;
    TRY(sum_make_plan(&pass->job, &options, &plan, error));
    TRY(sum_run(&pass->job, &options, &plan, &pass->result, error));
    return curves_of_sums(context, pass, box, &options, &self->curves, error);
}

static debye_status check_weights(const backward *self, debye_error *error) {
    const curve_context *context = self->rows.context;
    const curve_request *request = context->request;
    const curve_kind which = self->wanted->curve;
    const double least_q = self->box ? context_least_q(context) : 0;
    for (size_t k = 0; k < request_rows(request, which); k++) {
        const double weight = self->wanted->weights[k];
        if (!isfinite(weight))
            return FAIL(error, DEBYE_BAD_INPUT, "weight %zu of the gradient is %g", k, weight);
        if (weight != 0 && (which == CURVE_PDF ? request->r.value[k] > context_known_r(context)
                                               : request->q[k] < least_q))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "a disordered box of this size has no %s = %g, so the weight there must "
                        "be 0",
                        which == CURVE_PDF ? "G at r" : "pattern at q",
                        which == CURVE_PDF ? request->r.value[k] : request->typed_q[k]);
    }
    return DEBYE_OK;
}

static debye_status back_from_intensity(backward *self, debye_error *error) {
    const curve_context *context = self->rows.context;
    const curve_request *request = context->request;
    const q_grid *grid = context->grid;
    const size_t species = context->species->count;
    double *weights = POOL_ARRAY(&self->rows.memory, double, request->shown.count);
    if (!weights)
        return OUT_OF_MEMORY(error);
    const double *shown = accumulator_curve(&self->curves.sum, request, 0, CURVE_INTENSITY);
    for (size_t k = 0; k < request->shown.count; k++) {
        weights[k] = self->wanted->weights[k];
        if (request->normalisation == NORMALISE_NONE || weights[k] == 0)
            continue;
        double divisor = 0;
        for (size_t s = 0; s < species; s++)
            divisor += self->rows.occupied[s] * context_divisor(context, s, k);
        if (!(divisor > 0))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "nothing scatters at q = %g, so the weight there must be 0",
                        request->typed_q[k]);
        weights[k] /= divisor;
        for (size_t s = 0; self->has_values && s < species; s++)
            self->by_occupied[s] -=
                weights[k] * shown[k] * context_divisor(context, s, k) / divisor;
    }
    double *slope = &self->slope[grid->seen.first - self->rows.first];
    TRY(instrument_transpose(&context->view->instrument, &grid->nodes, weights, slope, error));
    for (size_t s = 0; s < species; s++)
        for (size_t k = 0; k < grid->seen.count; k++)
            self->by_occupied[s] +=
                slope[k] * (grid->square[s * grid->count + grid->seen.first + k] +
                            (grid->has_compton ? grid->compton[s * grid->seen.count + k] : 0));
    return DEBYE_OK;
}

/* S - 1 is N / |F|^2 times I less its self term, where F is the sum of o f. On entry the slope at
   the nodes is by S. */
static debye_status back_from_excess(backward *self, node_span nodes, debye_error *error) {
    const curve_context *context = self->rows.context;
    const q_grid *grid = context->grid;
    const pair_pass *pass = &self->pass;
    const double total = context->sample->total;
    for (size_t node = nodes.first; node < nodes.first + nodes.count; node++) {
        const size_t k = node - self->rows.first;
        if (self->slope[k] == 0)
            continue;
        sum_complex sum;
        const double scale = pair_rows_sharpening_at(&self->rows, node, &sum) / total;
        if (isnan(scale))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "the mean scattering factor is 0 at q = %g, so S and G have no gradient; "
                        "take the intensity",
                        grid->q[node]);
        if (self->has_values) {
            const double excess =
                self->wanted->curve == CURVE_PDF
                    ? scale * (pass->result.intensity[k] - pass->job.self[k])
                    : accumulator_curve(&self->curves.sum, context->request, 0,
                                        CURVE_STRUCTURE_FACTOR)[node - nodes.first] /
                          total;
            for (size_t s = 0; s < context->species->count; s++)
                self->by_occupied[s] +=
                    self->slope[k] * excess / total *
                    (1 - 2 * scale * real_product(grid->factor[s * grid->count + node], sum));
        }
        self->slope[k] *= scale;
    }
    return DEBYE_OK;
}

static debye_status back_from_pdf(backward *self, debye_error *error) {
    const curve_context *context = self->rows.context;
    const pdf_rule *rule = &context->grid->rule;
    const pdf_axis axis = context_pdf_axis(context);
    double *amplitude = POOL_ARRAY(&self->rows.memory, double, axis.count);
    if (!amplitude)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < axis.count; k++)
        amplitude[k] = self->wanted->weights[k] * pdf_envelope(&axis, axis.r[k]);
    double *slope = &self->slope[context->grid->integrated.first - self->rows.first];
    TRY(sum_series_between(&(sum_series){axis.count, 1, axis.r, amplitude}, rule->q, rule->count,
                           self->options, slope, error));
    for (size_t n = 0; n < rule->count; n++)
        slope[n] *= pdf_node_weight(rule, &axis, n);
    return back_from_excess(self, context->grid->integrated, error);
}

static debye_status back_from_curve(backward *self, debye_error *error) {
    const node_span plain = self->rows.context->grid->plain;
    if (self->wanted->curve != CURVE_STRUCTURE_FACTOR)
        return (self->wanted->curve == CURVE_PDF ? back_from_pdf : back_from_intensity)(self,
                                                                                        error);
    memcpy(&self->slope[plain.first - self->rows.first], self->wanted->weights,
           plain.count * sizeof *self->slope);
    return back_from_excess(self, plain, error);
}

/* The sum over the nodes of slope times |f T|^2, and its derivative by U. */
typedef struct {
    double value, by_variance;
} overlap_term;

static overlap_term overlap_of(const backward *self, const double *slope, size_t group,
                               double own) {
    const curve_context *context = self->rows.context;
    const size_t first = self->rows.first,
                 species = (size_t)context->sample->component[group].species;
    const sum_complex *f = &context->grid->factor[species * context->grid->count + first];
    const double *q = &context->grid->q[first], variance = component_variance(context, group) + own;
    overlap_term sum = {0};
    for (size_t k = 0; k < self->rows.count; k++) {
        const double term = slope[k] * real_product(f[k], f[k]) * exp(-variance * q[k] * q[k]);
        sum.value += term;
        sum.by_variance -= term * q[k] * q[k];
    }
    return sum;
}

/* A disordered box makes the pair term P into (P + O) / Z - O, where O is the sum of |o f T|^2, and
   copies the node at its least wave vector to those below. */
static debye_status back_from_box(backward *self, debye_error *error) {
    const curve_context *context = self->rows.context;
    const sample *made = context->sample;
    const debye_derivatives *into = &self->wanted->into;
    const double *q = &context->grid->q[self->rows.first], least = context_least_q(context);
    double *by_overlap = POOL_ARRAY(&self->rows.memory, double, self->rows.count);
    overlap_term *of_group = POOL_ARRAY(&self->rows.memory, overlap_term, made->component_count);
    if (!by_overlap || !of_group)
        return OUT_OF_MEMORY(error);
    const size_t edge = pair_rows_edge(&self->rows, least);
    for (size_t k = 0; k < self->rows.count; k++) {
        if (q[k] < least && edge != SIZE_MAX)
            self->slope[edge] += self->slope[k];
        self->slope[k] *= q[k] >= least;
    }
    for (size_t k = 0; k < self->rows.count; k++) {
        by_overlap[k] = -self->slope[k];
        self->slope[k] = self->slope[k] == 0 ? 0 : self->slope[k] / self->box[k];
        by_overlap[k] += self->slope[k];
    }
    if (!into->occupancy && !into->biso)
        return DEBYE_OK;
    for (size_t group = 0; group < made->component_count; group++)
        of_group[group] = overlap_of(self, by_overlap, group, 0);
    for (size_t i = 0; i < made->points.count; i++) {
        const size_t group = made->points.group ? made->points.group[i] : 0;
        const double occupancy = made->points.weight ? made->points.weight[i] : 1;
        const overlap_term term = made->variances.own
                                      ? overlap_of(self, by_overlap, group, made->variances.own[i])
                                      : of_group[group];
        if (into->occupancy)
            into->occupancy[i] += 2 * occupancy * term.value;
        /* The sums have U in the lengths of the file. */
        if (into->biso)
            into->biso[i] += pow(occupancy * view_stretch(context->view), 2) * term.by_variance;
    }
    return DEBYE_OK;
}

static size_t species_of(const sample *made, size_t atom) {
    return (size_t)made->component[made->points.group ? made->points.group[atom] : 0].species;
}

static debye_status start_totals(backward *self, debye_error *error) {
    const curve_context *context = self->rows.context;
    const sample *made = context->sample;
    const debye_derivatives *into = &self->wanted->into;
    for (size_t i = 0; i < made->points.count; i++) {
        for (size_t k = 0; into->positions && k < 3; k++)
            into->positions[3 * i + k] = 0;
        if (into->occupancy)
            into->occupancy[i] = self->by_occupied[species_of(made, i)];
        if (into->biso)
            into->biso[i] = 0;
    }
    return self->box ? back_from_box(self, error) : DEBYE_OK;
}

void backward_finish(const backward *self) {
    const curve_context *context = self->rows.context;
    const sample *made = context->sample;
    const debye_derivatives *into = &self->wanted->into;
    for (size_t i = 0; i < made->points.count; i++) {
        if (into->occupancy)
            into->occupancy[i] *= context->species->entry[species_of(made, i)].scatterer->occupancy;
        if (into->biso)
            into->biso[i] /= B_PER_U * pow(view_stretch(context->view), 2);
    }
}

static debye_status go_backward(backward *self, const curve_context *context,
                                const box_pattern *box, debye_error *error) {
    const pass_kind kind = view_pass_of(context->view, self->wanted->curve);
    const node_span nodes = context->grid->summed[kind];
    self->box = kind == PASS_PATTERN ? box->value : NULL;
    self->has_values = gradient_needs_values(context->request, self->wanted);
    self->rows =
        (pair_rows){context, &self->pass, &self->curves, nodes.first, .count = nodes.count};
    TRY(check_weights(self, error));
    TRY(pass_outline(context, kind, false, &self->pass, error));
    TRY(pass_weigh(context, &self->pass, error));
    TRY(curves_begin(context, &self->curves, error));
    if (self->has_values)
        TRY(sum_values(self, box, error));
    TRY(pair_rows_open(&self->rows, error));
    self->slope = POOL_ARRAY(&self->rows.memory, double, nodes.count);
    self->by_occupied = POOL_ARRAY(&self->rows.memory, double, context->species->count);
    if (!self->slope || !self->by_occupied)
        return OUT_OF_MEMORY(error);
    TRY(back_from_curve(self, error));
    return start_totals(self, error);
}

debye_status backward_begin(const curve_context *context, const box_pattern *box,
                            const gradient_request *wanted, const sum_options *options,
                            backward **made, gradient_item *pairs, debye_error *error) {
    backward *self = *made = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->context = *context;
    self->wanted = wanted;
    self->options = options;
    TRY(go_backward(self, &self->context, box, error));
    const debye_derivatives *into = &wanted->into;
    *pairs = (gradient_item){
        &self->pass.job, self->slope, {into->positions, into->occupancy, into->biso}};
    return DEBYE_OK;
}

void backward_release(backward *self) {
    if (!self)
        return;
    pass_release(&self->pass);
    accumulator_release(&self->curves.sum);
    pool_release(&self->rows.memory);
    free(self);
}

debye_status gradient_of_sample(const curve_context *context, const box_pattern *box,
                                const gradient_request *wanted, const sum_options *options,
                                debye_error *error) {
    backward *self = NULL;
    gradient_item pairs;
    debye_status status = backward_begin(context, box, wanted, options, &self, &pairs, error);
    if (status == DEBYE_OK)
        status = sum_gradients(&pairs, 1, options, error);
    if (status == DEBYE_OK)
        backward_finish(self);
    backward_release(self);
    return status;
}
