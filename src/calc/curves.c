/* Applies scattering factors, thermal motion and the instrument to pair sums. */
#include <math.h>

#include "calc/pair_rows.h"

/* Adds size f_a f_b T_a T_b, times the pair's sums if they are given. Sums with widths have their
   T already. */
static void add_pair(const pair_rows *self, size_t a, size_t b, double size, const double *sums) {
    const curve_context *context = self->context;
    const sample_component *component = context->sample->component;
    const sum_complex *factor = &self->pass->factor[self->first];
    const sum_complex *f = &factor[(size_t)component[a].species * context->grid->count];
    const sum_complex *g = &factor[(size_t)component[b].species * context->grid->count];
    const double *damping = self->pass->damping;
    const bool damped = sums && self->pass->job.widths,
               unweighted = is_unweighted(context->request);
    double *partial = pair_rows_partial(self, a, b);
    if (sums && !damped && !partial) {
        /* The usual case, in a loop that can use vectors. */
        const double *first = &damping[a * self->count], *second = &damping[b * self->count];
        for (size_t k = 0; k < self->count; k++)
            self->row[k] += size * sums[k] * (first[k] * second[k]) * real_product(f[k], g[k]);
        return;
    }
    for (size_t k = 0; k < self->count; k++) {
        const double bare =
            size * (sums ? sums[k] : 1) *
            (damped ? 1 : damping[a * self->count + k] * damping[b * self->count + k]);
        const double term = bare * real_product(f[k], g[k]);
        self->row[k] += term;
        if (partial)
            partial[k] += unweighted ? bare : term;
    }
}

/* Adds or takes off the sum of |o f T|^2: each atom as a pair with itself. `damped` is [group][q],
   where atoms have their own B. */
static void add_overlaps(const pair_rows *self, double sign, const double *damped) {
    const sample *made = self->context->sample;
    for (size_t a = 0; a < made->component_count; a++) {
        const bool is_own = damped && made->component[a].variance == 0;
        add_pair(self, a, a, is_own ? sign : sign * made->overlap[a],
                 is_own ? &damped[a * self->count] : NULL);
    }
}

/* Makes damped[group][q], the sum of (o exp(-U q^2 / 2))^2 with the points' own U. */
static debye_status damp_overlaps(pair_rows *self, double **damped, debye_error *error) {
    const sample *made = self->context->sample;
    const sum_points *points = &made->points;
    double *squares = POOL_UNSET(&self->memory, double, points->count);
    *damped = pool_take(&self->memory, made->component_count, self->count * sizeof **damped);
    if (!squares || !*damped)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < points->count; i++)
        squares[i] = points->weight ? pow(points->weight[i], 2) : 1;
    const sum_gaussian_terms terms = {points->count, made->component_count, points->group, squares,
                                      made->variances.own};
    return sum_many_gaussians(&terms, &self->context->grid->q[self->first], self->count, *damped,
                              error);
}

/* Below the least wave vector there is nothing to know. Those nodes take the value at the edge, for
   an instrument that smears them into the rest, and are made nan once on the shown axis. */
static void divide_by_box(const pair_rows *self, const double *box, const double *damped) {
    const curve_context *context = self->context;
    const double *q = &context->grid->q[self->first];
    curve_limits found = {.least_wave_vector = context_least_q(context)};
    const size_t edge = pair_rows_edge(self, found.least_wave_vector);
    for (size_t k = 0; k < self->count; k++)
        if (q[k] >= found.least_wave_vector)
            limits_join(&found, &(curve_limits){.magnification = 1 / fabs(box[k]), .gap_q = q[k]});
    limits_join(&self->curves->limits, &found);
    add_overlaps(self, 1, damped);
    for (size_t at = 0; at < self->curves->sum.columns * self->count; at++)
        self->row[at] /= box[at % self->count];
    add_overlaps(self, -1, damped);
    for (size_t at = 0; at < self->curves->sum.columns * self->count; at++) {
        const size_t k = at % self->count;
        if (q[k] < found.least_wave_vector)
            self->row[at] = edge == SIZE_MAX ? 0 : self->row[at - k + edge];
    }
}

static void blank_unknown(const pair_rows *self, double *shown) {
    const curve_request *request = self->context->request;
    for (size_t k = 0; k < request->shown.count; k++)
        if (request->q[k] < self->curves->limits.least_wave_vector)
            shown[k] = NAN;
}

/* Adds the self term of a species at some nodes. */
static void add_self(const pair_rows *self, size_t species, node_span nodes, double *values) {
    const q_grid *grid = self->context->grid;
    for (size_t k = 0; k < nodes.count; k++)
        values[k] +=
            self->occupied[species] * self->pass->square[species * grid->count + nodes.first + k];
}

/* Adds all that the atoms of a species scatter by themselves, at the instrument's nodes. */
static void add_alone(const pair_rows *self, size_t species, double *values) {
    const q_grid *grid = self->context->grid;
    add_self(self, species, grid->seen, values);
    for (size_t k = 0; grid->has_compton && k < grid->seen.count; k++)
        values[k] += self->occupied[species] * grid->compton[species * grid->seen.count + k];
}

static debye_status show_intensity(pair_rows *self, debye_error *error) {
    const curve_context *context = self->context;
    const curve_request *request = context->request;
    const curve_accumulator *sum = &self->curves->sum;
    const node_span seen = context->grid->seen;
    const size_t columns = request_has_partials(request, CURVE_INTENSITY) ? sum->columns : 1;
    double *values = POOL_UNSET(&self->memory, double, columns *seen.count);
    if (!values)
        return OUT_OF_MEMORY(error);
    for (size_t column = 0; column < columns; column++)
        memcpy(&values[column * seen.count],
               &self->row[column * self->count + seen.first - self->first],
               seen.count * sizeof *values);
    for (size_t s = 0; s < context->species->count; s++) {
        add_self(self, s, context->grid->plain, accumulator_self(sum));
        add_alone(self, s, values);
        if (columns > 1)
            add_alone(self, s, &values[(1 + sum_pair_index(s, s)) * seen.count]);
    }
    for (size_t column = 0; column < columns; column++) {
        double *shown = accumulator_curve(sum, request, column, CURVE_INTENSITY);
        TRY(instrument_apply(&context->view->instrument, &context->grid->nodes,
                             &values[column * seen.count], shown, error));
        blank_unknown(self, shown);
    }
    const double *total = accumulator_curve(sum, request, 0, CURVE_INTENSITY);
    const double estimate = self->pass->result.error_estimate;
    const double *least = accumulator_self(sum);
    double *errors = accumulator_error(sum, request);
    for (size_t k = 0; k < request->shown.count; k++)
        errors[k] = estimate * (total[k] > least[k] ? total[k] : least[k]);
    return DEBYE_OK;
}

/* Writes N (S - 1) at some nodes to excess[column][node]. */
static void write_excess(const pair_rows *self, node_span nodes, double *excess) {
    const curve_context *context = self->context;
    const double *row = &self->row[nodes.first - self->first];
    const bool unweighted = is_unweighted(context->request);
    /* The first column holds the scales until it is written, last. */
    pair_rows_sharpen(self, nodes, excess);
    for (size_t column = unweighted ? 1 : self->curves->sum.columns; column-- > 0;)
        for (size_t k = 0; k < nodes.count; k++)
            excess[column * nodes.count + k] = excess[k] * row[column * self->count + k];
    for (size_t s = 0, column = 1; unweighted && s < context->species->count; s++) {
        for (size_t t = 0; t <= s; t++, column++) {
            const double scale = pair_rows_scale(self, s, t, context->request->partials);
            for (size_t k = 0; k < nodes.count; k++)
                excess[column * nodes.count + k] = scale * row[column * self->count + k];
        }
    }
}

static debye_status show_structure_factor(pair_rows *self, debye_error *error) {
    const curve_accumulator *sum = &self->curves->sum;
    const node_span plain = self->context->grid->plain;
    double *excess = POOL_ARRAY(&self->memory, double, sum->columns *plain.count);
    if (!excess)
        return OUT_OF_MEMORY(error);
    write_excess(self, plain, excess);
    for (size_t column = 0; column < sum->columns; column++) {
        double *shown =
            accumulator_curve(sum, self->context->request, column, CURVE_STRUCTURE_FACTOR);
        memcpy(shown, &excess[column * plain.count], plain.count * sizeof *shown);
        blank_unknown(self, shown);
    }
    return DEBYE_OK;
}

static debye_status show_pdf(pair_rows *self, const sum_options *options, debye_error *error) {
    const curve_context *context = self->context;
    const curve_accumulator *sum = &self->curves->sum;
    const pdf_axis along = context_pdf_axis(context);
    double *excess = POOL_UNSET(&self->memory, double, sum->columns * context->grid->rule.count);
    double *pdf = POOL_UNSET(&self->memory, double, sum->columns *along.count);
    if (!excess || !pdf)
        return OUT_OF_MEMORY(error);
    write_excess(self, context->grid->integrated, excess);
    TRY(pdf_transform(&context->grid->rule, sum->columns, excess, &along, options, pdf, error));
    for (size_t column = 0; column < sum->columns; column++)
        memcpy(accumulator_curve(sum, context->request, column, CURVE_PDF),
               &pdf[column * along.count], along.count * sizeof *pdf);
    pair_rows_blank_far(self, CURVE_PDF);
    return DEBYE_OK;
}

static debye_status show_sums(pair_rows *self, const double *box, const sum_options *options,
                              debye_error *error) {
    const curve_request *request = self->context->request;
    const pair_pass *pass = self->pass;
    TRY(pair_rows_open(self, error));
    for (size_t a = 0; pass->result.pairs && a < self->context->sample->component_count; a++)
        for (size_t b = 0; b <= a; b++)
            add_pair(self, a, b, a == b ? 1 : 2,
                     &pass->result.pairs[sum_pair_index(a, b) * self->count]);
    for (size_t k = 0; !pass->result.pairs && k < self->count; k++)
        self->row[k] = pass->result.intensity[k] - pass->job.self[k];
    double *damped = NULL;
    if (box && pass->job.variances)
        TRY(damp_overlaps(self, &damped, error));
    if (box)
        divide_by_box(self, box, damped);
    if (pass->kind == PASS_PATTERN && request->wants[CURVE_INTENSITY])
        TRY(show_intensity(self, error));
    if (pass->kind == PASS_PATTERN && request->wants[CURVE_STRUCTURE_FACTOR])
        TRY(show_structure_factor(self, error));
    if (pass->kind == view_pass_of(self->context->view, CURVE_PDF) && request->wants[CURVE_PDF])
        TRY(show_pdf(self, options, error));
    return DEBYE_OK;
}

debye_status curves_of_sums(const curve_context *context, const pair_pass *pass,
                            const box_pattern *box, const sum_options *options,
                            sample_curves *curves, debye_error *error) {
    const node_span nodes = context->grid->summed[pass->kind];
    pair_rows self = {.context = context,
                      .pass = pass,
                      .curves = curves,
                      .first = nodes.first,
                      .count = nodes.count};
    const debye_status status =
        show_sums(&self, pass->kind == PASS_PATTERN ? box->value : NULL, options, error);
    pool_release(&self.memory);
    return status;
}
