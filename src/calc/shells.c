/* Turns the pairs in each shell into p(r), or into g(r) when the system is periodic. */
#include <math.h>

#include "calc/pair_rows.h"
#include "physics/periodic.h"

static void gather_shells(const pair_rows *self, const double *pairs, const sum_complex *forward) {
    const sample *made = self->context->sample;
    const bool unweighted = is_unweighted(self->context->request);
    for (size_t a = 0; a < made->component_count; a++) {
        for (size_t b = 0; b <= a; b++, pairs += self->count) {
            const double bare = a == b ? 1 : 2;
            const double weight = bare * real_product(forward[made->component[a].species],
                                                      forward[made->component[b].species]);
            double *partial = pair_rows_partial(self, a, b);
            for (size_t k = 0; k < self->count; k++) {
                self->row[k] += weight * pairs[k];
                if (partial)
                    partial[k] += (unweighted ? bare : weight) * pairs[k];
            }
        }
    }
}

static void add_column(const pair_rows *self, size_t column, double scale) {
    const curve_context *context = self->context;
    const table_axis *r = &context->request->r;
    const bool periodic = view_is_periodic(context->view);
    /* The volume of an atom, for g. */
    const double room = cell_volume(&context->sample->cell) * pow(view_stretch(context->view), 3) /
                        context->sample->total;
    double *shown =
        accumulator_curve(&self->curves->sum, context->request, column, CURVE_DISTANCES);
    for (size_t k = 0; k < self->count; k++)
        shown[k] += scale * self->row[column * self->count + k] *
                    (periodic ? room / shell_volume(r->value[k], r->step) : 1 / r->step);
}

static debye_status show_shells(pair_rows *self, const double *pairs, double weight,
                                debye_error *error) {
    const species_table *species = self->context->species;
    const bool periodic = view_is_periodic(self->context->view);
    TRY(pair_rows_open(self, error));
    sum_complex *forward = POOL_ARRAY(&self->memory, sum_complex, species->count), sum = {0};
    if (!forward)
        return OUT_OF_MEMORY(error);
    double squares = 0;
    for (size_t s = 0; s < species->count; s++) {
        double square = 0;
        forward[s] =
            solvent_factor(&self->context->view->solvent, species->entry[s].scatterer, 0, &square);
        sum.re += self->occupied[s] * forward[s].re;
        sum.im += self->occupied[s] * forward[s].im;
        squares += self->occupied[s] * square;
    }
    gather_shells(self, pairs, forward);
    const double weighted = periodic ? pair_rows_sharpening(self, sum, squares, 0) : 1;
    add_column(self, 0, weight * weighted);
    for (size_t s = 0, column = 1; column < self->curves->sum.columns; s++) {
        for (size_t t = 0; t <= s; t++, column++) {
            /* g_st is the same in both conventions, and p_st counts each ordered pair. */
            const double plain = periodic ? pair_rows_scale(self, s, t, PARTIALS_FABER_ZIMAN)
                                 : s == t ? 1
                                          : 0.5;
            add_column(self, column,
                       weight * (is_unweighted(self->context->request) ? plain : weighted));
        }
    }
    pair_rows_blank_far(self, CURVE_DISTANCES);
    return DEBYE_OK;
}

debye_status curves_add_shells(const curve_context *context, const pair_pass *pass, double weight,
                               sample_curves *curves, debye_error *error) {
    pair_rows self = {.context = context, .curves = curves, .count = pass->job.shells.count};
    const debye_status status = show_shells(&self, pass->result.pairs, weight, error);
    pool_release(&self.memory);
    return status;
}
