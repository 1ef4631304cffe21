/* f'' is gemmi's, from Cromer and Liberman's cross-sections, and f' is its Kramers-Kronig integral:

       f'(E) = (2 / pi) P int E' f''(E') / (E^2 - E'^2) dE' - (Z / 82.5)^2.37

   gemmi's own f' takes that principal value by a five-point rule, and so has a pole wherever E
   meets one of the points. Here f'' is piecewise linear, for which the integral is exact. */
#include "physics/dispersion.h"

#include <gsl/gsl_const_mksa.h>
#include <math.h>

#include "base/error.h"
#include "io/gemmi.h"
#include "structure/elements.h"

enum { FIRST_ELEMENT = 3, LAST_ELEMENT = 92, EDGE_STEPS = 80 };

/* In eV. */
static const double least_energy = 1e3, most_energy = 2e5, most_sound_energy = 7e4;
/* The integral's ends in eV, and the ratio of its first steps. */
static const double first_energy = 10, last_energy = 3e6, first_ratio = 1.03;
/* A step is halved until its middle is this near the line, in electrons, or it is this short. */
static const double allowed_bend = 1e-3, least_ratio = 1 + 1e-6;
/* Powers of the energy. At the M4 and M5 edges of Nd to Fr the cross-section on the edge itself is
   6 times too large, and gemmi spreads that over the next 5 % in energy. Where f'' falls faster
   than the first power, which no shell does, it is continued from above by the second. */
static const double steepest_fall = 4, usual_fall = 1.5;

static double energy_of(double wavelength) {
    return GSL_CONST_MKSA_PLANCKS_CONSTANT_H * GSL_CONST_MKSA_SPEED_OF_LIGHT /
           GSL_CONST_MKSA_ELECTRON_VOLT / (wavelength * 1e-10);
}

debye_status dispersion_check(double wavelength, const char *where, const listener *caller,
                              debye_error *error) {
    const double energy = energy_of(wavelength);
    sum_complex f;
    if (energy < least_energy || energy > most_energy)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sanomalous: a wavelength of %g angstrom is %.4g keV, but f' and f'' are "
                    "known only from %g to %g keV; correct it, or give them in species",
                    where, wavelength, energy / 1e3, least_energy / 1e3, most_energy / 1e3);
    if (!gemmi_dispersion(1, energy, &f.re, &f.im))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthis build has no f' and f''; install gemmi (Debian: gemmi-dev and "
                    "tao-pegtl-dev) and build with -DDEBYE_GEMMI=ON",
                    where);
    if (energy > most_sound_energy)
        tell(caller, DEBYE_WARNING,
             "at %.4g keV the f' of a heavy atom is uncertain by about an electron", energy / 1e3);
    return DEBYE_OK;
}

static double tabulated_at(int z, double energy) {
    double real = 0, imaginary = 0;
    (void)gemmi_dispersion(z, energy, &real, &imaginary);
    return imaginary;
}

/* Between edges f'' falls with the energy, and at each it jumps by several per cent at least. Gives
   the energy of a jump within 100 eV or 2 %, or 0. */
static double edge_near(int z, double energy) {
    const double reach = fmax(100, energy / 50), step = 2 * reach / EDGE_STEPS;
    double before = INFINITY;
    for (int i = 0; i <= EDGE_STEPS; i++) {
        const double at = energy - reach + i * step, imaginary = tabulated_at(z, at);
        if (imaginary > 1.01 * before)
            return at - step / 2;
        before = imaginary;
    }
    return 0;
}

typedef struct {
    double energy, tabulated, imaginary; /* f'' as gemmi has it, and as it is used */
} absorption;

/* The integral, taken from the highest energy down. */
typedef struct {
    int z;
    size_t count;
    const double *energy;
    sum_complex *found;
    absorption last;
} dispersion_integral;

/* Where the energy is the end of two steps, their infinities cancel. */
static double log_size(double x) {
    return x == 0 ? 0 : log(fabs(x));
}

static void add_line(absorption low, absorption high, double energy, sum_complex *found) {
    const double rise = high.imaginary - low.imaginary, slope = rise / (high.energy - low.energy);
    /* 2 E' / (E^2 - E'^2) is 1 / (E - E') + 1 / (-E - E'). */
    for (int sign = -1; sign <= 1; sign += 2) {
        const double pole = sign * energy, line = low.imaginary + slope * (pole - low.energy);
        found->re +=
            (line * (log_size(pole - low.energy) - log_size(pole - high.energy)) - rise) / M_PI;
    }
    if (low.energy <= energy && energy < high.energy)
        found->im = low.imaginary + slope * (energy - low.energy);
}

static void add_step(dispersion_integral *self, double energy, double tabulated) {
    const absorption high = self->last;
    const double ratio = high.energy / energy;
    absorption low = {energy, tabulated, tabulated};
    if (tabulated > high.tabulated * pow(ratio, steepest_fall))
        low.imaginary = fmin(tabulated, high.imaginary * pow(ratio, usual_fall));
    for (size_t k = 0; k < self->count; k++)
        add_line(low, high, self->energy[k], &self->found[k]);
    self->last = low;
}

static void descend_to(dispersion_integral *self, double energy, double tabulated) {
    const double middle = (energy + self->last.energy) / 2, between = tabulated_at(self->z, middle);
    if (self->last.energy > least_ratio * energy &&
        fabs(between - (tabulated + self->last.tabulated) / 2) > allowed_bend) {
        descend_to(self, middle, between);
        descend_to(self, energy, tabulated);
    } else {
        add_step(self, middle, between);
        add_step(self, energy, tabulated);
    }
}

void dispersion_compute(int z, size_t count, const double *energy, sum_complex *found) {
    /* This is within 0.02 of Kissel and Pratt's relativistic correction, as gemmi lists it. */
    for (size_t k = 0; k < count; k++)
        found[k] = (sum_complex){z < FIRST_ELEMENT ? 0 : -pow(z / 82.5, 2.37), 0};
    dispersion_integral self = {z, count, energy, found, .last.energy = last_energy};
    while (self.last.energy > first_energy) {
        const double next = self.last.energy / first_ratio;
        descend_to(&self, next, tabulated_at(z, next));
    }
}

debye_status dispersion_find(int z, double wavelength, const listener *caller, sum_complex *found,
                             debye_error *error) {
    const double energy = energy_of(wavelength);
    const char *symbol = element_symbol(z);
    dispersion_compute(z, 1, &energy, found);
    if (z > LAST_ELEMENT || !isfinite(found->re + found->im))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "anomalous: there are no f' and f'' for %s at %.0f eV; give its total f in "
                    "species, as a table",
                    symbol, energy);
    const double edge = edge_near(z, energy);
    if (edge > 0)
        tell(caller, DEBYE_WARNING,
             "%.0f eV is near an absorption edge of %s, at about %.0f eV: f' = %.2f and f'' = %.2f "
             "are for a free atom, and those of the sample may differ by several electrons; a "
             "table in species can give measured ones",
             energy, symbol, round(edge / 10) * 10, found->re, found->im);
    return DEBYE_OK;
}
