/* What the curves in q and those in r share. */
#include "calc/pair_rows.h"

#include <math.h>

#include "calc/mixture.h"

void limits_join(curve_limits *limits, const curve_limits *other) {
    if (other->cancellation > limits->cancellation) {
        limits->cancellation = other->cancellation;
        limits->cancelled_q = other->cancelled_q;
    }
    if (other->magnification > limits->magnification) {
        limits->magnification = other->magnification;
        limits->gap_q = other->gap_q;
    }
    limits->least_wave_vector = fmax(limits->least_wave_vector, other->least_wave_vector);
}

debye_status pair_rows_open(pair_rows *self, debye_error *error) {
    const sample *made = self->context->sample;
    self->row = POOL_ARRAY(&self->memory, double, self->curves->sum.columns * self->count);
    self->occupied = POOL_ARRAY(&self->memory, double, self->context->species->count);
    if (!self->row || !self->occupied)
        return OUT_OF_MEMORY(error);
    for (size_t group = 0; group < (size_t)made->points.groups; group++)
        self->occupied[made->component[group].species] += made->occupied[group];
    return DEBYE_OK;
}

double *pair_rows_partial(const pair_rows *self, size_t a, size_t b) {
    const sample_component *component = self->context->sample->component;
    const size_t pair = sum_pair_index((size_t)component[a].species, (size_t)component[b].species);
    return self->curves->sum.columns > 1 ? &self->row[(1 + pair) * self->count] : NULL;
}

void pair_rows_blank_far(const pair_rows *self, curve_kind which) {
    const curve_request *request = self->context->request;
    const double known_r = context_known_r(self->context);
    for (size_t column = 0; known_r < request->r.max && column < self->curves->sum.columns;
         column++) {
        double *shown = accumulator_curve(&self->curves->sum, request, column, which);
        for (size_t k = 0; k < request->r.count; k++)
            shown[k] = request->r.value[k] > known_r ? NAN : shown[k];
    }
}

/* From |sum of o f|^2 and the sum of o |f|^2, over atoms whose occupancies add to `total`. */
static inline double sharpening_of(const pair_rows *self, double size, double squares, double total,
                                   double q) {
    const double inverse = total / size;
    const double cancellation = size > 0 ? squares * inverse : INFINITY;
    curve_limits *limits = &self->curves->limits;
    if (cancellation > limits->cancellation) {
        limits->cancellation = cancellation;
        limits->cancelled_q = q;
    }
    return cancellation < MOST_CANCELLATION ? total * inverse : NAN;
}

double pair_rows_sharpening(const pair_rows *self, sum_complex sum, double squares, double q) {
    const mixture_atoms *mixture = self->context->view->mixture;
    if (mixture)
        mixture_factors(mixture, q, &sum, &squares);
    return sharpening_of(self, real_product(sum, sum), squares,
                         mixture ? 1 : self->context->sample->total, q);
}

enum { AT_A_TIME = 128 };

/* The sums of o f and of o |f|^2 at some nodes. */
typedef struct {
    sum_complex factor[AT_A_TIME];
    double square[AT_A_TIME];
} factor_sums;

static void add_up_factors(const pair_rows *self, size_t first, size_t count, factor_sums *sums) {
    const q_grid *grid = self->context->grid;
    memset(sums->factor, 0, count * sizeof *sums->factor);
    memset(sums->square, 0, count * sizeof *sums->square);
    for (size_t s = 0, at = first; s < self->context->species->count; s++, at += grid->count) {
        const double occupied = self->occupied[s], *square = &grid->square[at];
        const sum_complex *factor = &grid->factor[at];
        for (size_t k = 0; k < count; k++) {
            sums->factor[k].re += occupied * factor[k].re;
            sums->factor[k].im += occupied * factor[k].im;
            sums->square[k] += occupied * square[k];
        }
    }
}

double pair_rows_sharpening_at(const pair_rows *self, size_t node, sum_complex *sum) {
    factor_sums sums;
    add_up_factors(self, node, 1, &sums);
    *sum = *sums.factor;
    return pair_rows_sharpening(self, *sum, *sums.square, self->context->grid->q[node]);
}

void pair_rows_sharpen(const pair_rows *self, node_span nodes, double *scales) {
    const double *q = &self->context->grid->q[nodes.first], total = self->context->sample->total;
    const bool is_mixed = self->context->view->mixture;
    for (size_t first = 0; first < nodes.count; first += AT_A_TIME) {
        const size_t count = nodes.count - first < AT_A_TIME ? nodes.count - first : AT_A_TIME;
        factor_sums sums;
        add_up_factors(self, nodes.first + first, count, &sums);
        for (size_t k = 0; k < count; k++)
            scales[first + k] =
                is_mixed ? pair_rows_sharpening(self, sums.factor[k], sums.square[k], q[first + k])
                         : sharpening_of(self, real_product(sums.factor[k], sums.factor[k]),
                                         sums.square[k], total, q[first + k]);
    }
}

size_t pair_rows_edge(const pair_rows *self, double least) {
    const double *q = &self->context->grid->q[self->first];
    size_t edge = SIZE_MAX;
    for (size_t k = 0; k < self->count; k++)
        if (q[k] >= least && (edge == SIZE_MAX || q[k] < q[edge]))
            edge = k;
    return edge;
}

double pair_rows_scale(const pair_rows *self, size_t s, size_t t, int convention) {
    const double total = self->context->sample->total, both = self->occupied[s] * self->occupied[t];
    if (both == 0)
        return 0;
    return (s == t ? 1 : 0.5) *
           (convention == PARTIALS_FABER_ZIMAN ? total * total / both : total / sqrt(both));
}

debye_status curves_begin(const curve_context *context, sample_curves *curves, debye_error *error) {
    const sample *made = context->sample;
    const curve_accumulator *sum = &curves->sum;
    *curves = (sample_curves){0};
    TRY(accumulator_widen(&curves->sum, context->request, context->species->count, error));
    sum->value[COUNTER_FRAMES] = 1;
    sum->value[COUNTER_OCCUPIED] = made->total;
    for (size_t a = 0; sum->columns > 1 && a < made->component_count; a++) {
        for (size_t b = 0; b <= a; b++) {
            const size_t pair = sum_pair_index((size_t)made->component[a].species,
                                               (size_t)made->component[b].species);
            if (made->occupied[a] * made->occupied[b] > 0)
                *accumulator_curve(sum, context->request, 1 + pair, CURVE_KINDS) = made->total;
        }
    }
    return DEBYE_OK;
}
