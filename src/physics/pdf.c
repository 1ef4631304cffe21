/* The sine transform of F(q), by Gauss-Legendre panels. F is band-limited: its shortest period in q
   is 2 pi over the longest distance in the sample. So the number of nodes that converges is known
   in advance, even with sharp ends. */
#include "physics/pdf.h"

#include <gsl/gsl_integration.h>
#include <math.h>

#include "base/error.h"

/* GSL has this rule in a table, so that it is exact and allocates nothing. */
enum { PANEL_NODES = 64, LEAST_PANELS = 2 };
/* Radians across a panel. Its error is about J_128(180 / 2), which is 6e-12. */
static const double panel_phase = 180;

double pdf_rule_size(double least, double most, double length) {
    return PANEL_NODES * fmax(LEAST_PANELS, ceil((most - least) * length / panel_phase));
}

static debye_status fill_nodes(double least, double most, size_t count, double *q, double *weight,
                               debye_error *error) {
    gsl_integration_glfixed_table *panel =
        q && weight ? gsl_integration_glfixed_table_alloc(PANEL_NODES) : NULL;
    if (!panel)
        return OUT_OF_MEMORY(error);
    const double width = (most - least) * PANEL_NODES / (double)count;
    for (size_t first = 0; first < count; first += PANEL_NODES) {
        const double start = least + width * (double)first / PANEL_NODES;
        for (size_t n = 0; n < PANEL_NODES; n++)
            (void)gsl_integration_glfixed_point(start, start + width, n, &q[first + n],
                                                &weight[first + n], panel);
    }
    gsl_integration_glfixed_table_free(panel);
    return DEBYE_OK;
}

debye_status pdf_rule_make(double least, double most, size_t count, pool *memory, pdf_rule *rule,
                           debye_error *error) {
    double *q = POOL_ARRAY(memory, double, count), *weight = POOL_ARRAY(memory, double, count);
    *rule = (pdf_rule){most, count, q, .weight = weight};
    return fill_nodes(least, most, count, q, weight, error);
}

debye_status pdf_rule_make_parted(double least, double most, double length, pool *memory,
                                  pdf_rule *rule, debye_error *error) {
    const size_t small = (size_t)pdf_rule_size(least, PDF_SMALL_ANGLE_Q, length);
    const size_t wide = (size_t)pdf_rule_size(PDF_SMALL_ANGLE_Q, most, length);
    double *q = POOL_ARRAY(memory, double, small + wide);
    double *weight = POOL_ARRAY(memory, double, small + wide);
    *rule = (pdf_rule){most, small + wide, q, weight, .small_count = small};
    TRY(fill_nodes(least, PDF_SMALL_ANGLE_Q, small, q, weight, error));
    return fill_nodes(PDF_SMALL_ANGLE_Q, most, wide, q + small, weight + small, error);
}

/* F sin(q r) is r q^2 (S - 1) sinc(q r). */
static void node_weights(const pdf_rule *rule, const pdf_axis *axis, size_t first, size_t count,
                         double *weight) {
    const double *q = &rule->q[first];
    for (size_t n = 0; n < count; n++)
        weight[n] = M_2_PI * rule->weight[first + n] * q[n] * q[n];
    for (size_t n = 0; axis->lorch && n < count; n++) {
        const double x = M_PI * q[n] / rule->most;
        weight[n] *= sin(x) / x;
    }
    for (size_t n = 0; n < count && first + n < rule->small_count; n++)
        weight[n] *= axis->small_angle;
}

double pdf_node_weight(const pdf_rule *rule, const pdf_axis *axis, size_t node) {
    double weight = 0;
    node_weights(rule, axis, node, 1, &weight);
    return weight;
}

double pdf_envelope(const pdf_axis *axis, double r) {
    return r * exp(-pow(axis->qdamp * r, 2) / 2);
}

debye_status pdf_transform(const pdf_rule *rule, size_t rows, double *excess, const pdf_axis *axis,
                           const sum_options *options, double *pdf, debye_error *error) {
    enum { AT_A_TIME = 512 };
    for (size_t first = 0; first < rule->count; first += AT_A_TIME) {
        const size_t count = rule->count - first < AT_A_TIME ? rule->count - first : AT_A_TIME;
        double weight[AT_A_TIME];
        node_weights(rule, axis, first, count, weight);
        for (size_t row = 0; row < rows; row++)
            for (size_t n = 0; n < count; n++)
                excess[row * rule->count + first + n] *= weight[n];
    }
    const sum_series series = {rule->count, rows, rule->q, excess};
    TRY(rule->plan ? sum_planned_series(rule->plan, excess, rows, options, pdf, error)
                   : sum_series_at(&series, axis->r, axis->count, options, pdf, error));
    for (size_t first = 0; first < axis->count; first += AT_A_TIME) {
        const size_t count = axis->count - first < AT_A_TIME ? axis->count - first : AT_A_TIME;
        const double *r = &axis->r[first];
        double damping[AT_A_TIME];
        sum_gaussians(axis->qdamp * axis->qdamp / 2, r, count, damping);
        for (size_t row = 0; row < rows; row++)
            for (size_t k = 0; k < count; k++)
                pdf[row * axis->count + first + k] *= r[k] * damping[k];
    }
    return DEBYE_OK;
}
