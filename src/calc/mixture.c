/* Adds the curves of the parts of a mixture, and finds what its atoms are. */
#include "calc/mixture.h"

#include "structure/elements.h"
#include "structure/masses.h"

void mixture_factors(const mixture_atoms *mixture, double q, sum_complex *mean, double *square) {
    *mean = (sum_complex){0};
    *square = 0;
    for (size_t i = 0; i < mixture->count; i++) {
        const sum_complex f = scatterer_factor(mixture->scatterer[i], q);
        mean->re += mixture->share[i] * f.re;
        mean->im += mixture->share[i] * f.im;
        *square += mixture->share[i] * (f.re * f.re + f.im * f.im);
    }
}

debye_status mixture_add(curve_accumulator *sum, const calculator *calc, double share,
                         bool is_phase, debye_error *error) {
    const curve_accumulator *part = &calc->totals.curves.sum;
    TRY(accumulator_widen(sum, &calc->view.request, calc->species->count, error));
    if (share > 0)
        accumulator_add(sum, part,
                        share / part->value[is_phase ? COUNTER_OCCUPIED : COUNTER_FRAMES]);
    if (is_phase)
        sum->value[COUNTER_FRAMES] = 1;
    return DEBYE_OK;
}

void mixture_count_species(calc_frame *const *frames, size_t count, size_t species,
                           double *shares) {
    double total = 0;
    memset(shares, 0, species * sizeof *shares);
    for (size_t i = 0; i < count; i++) {
        const sample *made = &frames[i]->sample;
        for (size_t group = 0; group < made->component_count; group++)
            shares[made->component[group].species] += made->occupied[group];
        total += made->total;
    }
    for (size_t s = 0; total > 0 && s < species; s++)
        shares[s] /= total;
}

static double mass_of(atom_kind kind) {
    const double own = kind.mass ? kind.mass : kind.z ? element_weight(kind.z) : 0;
    return own > 0 ? own + mass_of_hydrogens(kind) : NAN;
}

double mixture_mean_mass(calc_frame *const *frames, size_t count) {
    double mass = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        const calc_frame *frame = frames[i];
        const sample *made = &frame->sample;
        for (size_t group = 0; group < made->component_count; group++) {
            int own = 0;
            while (own < frame->atoms->species_count &&
                   frame->species[own] != made->component[group].species)
                own++;
            mass += made->occupied[group] * (own < frame->atoms->species_count
                                                 ? mass_of(frame->atoms->species[own].kind)
                                                 : NAN);
        }
        total += made->total;
    }
    return mass / total;
}
