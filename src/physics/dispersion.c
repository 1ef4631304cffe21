/* Takes f' and f'' from gemmi, and judges how far they can be trusted. */
#include "physics/dispersion.h"

#include <gsl/gsl_const_mksa.h>
#include <math.h>

#include "base/error.h"
#include "io/gemmi.h"
#include "model/elements.h"

enum { LAST_ELEMENT = 92, EDGE_STEPS = 80 };

/* In eV. */
static const double least_energy = 1e3, most_energy = 2e5, most_sound_energy = 7e4;

static double energy_of(double wavelength) {
    return GSL_CONST_MKSA_PLANCKS_CONSTANT_H * GSL_CONST_MKSA_SPEED_OF_LIGHT /
           GSL_CONST_MKSA_ELECTRON_VOLT / (wavelength * 1e-10);
}

debye_status dispersion_check(double wavelength, const char *where, const listener *caller,
                              debye_error *error) {
    const double energy = energy_of(wavelength);
    sum_complex f;
    if (energy < least_energy || energy > most_energy)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sanomalous: a wavelength of %g angstrom is %.4g keV, and f' and f'' are known "
            "from %g to %g keV; correct it, or give them in species",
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

/* Between edges f'' falls with the energy, and at each it jumps by several per cent at least. Gives
   the energy of a jump within 100 eV or 2 %, or 0. */
static double edge_near(int z, double energy) {
    const double reach = fmax(100, energy / 50), step = 2 * reach / EDGE_STEPS;
    double before = INFINITY, real = 0, imaginary = 0;
    for (int i = 0; i <= EDGE_STEPS; i++) {
        const double at = energy - reach + i * step;
        (void)gemmi_dispersion(z, at, &real, &imaginary);
        if (imaginary > 1.01 * before)
            return at - step / 2;
        before = imaginary;
    }
    return 0;
}

debye_status dispersion_find(int z, double wavelength, const listener *caller, sum_complex *found,
                             debye_error *error) {
    const double energy = energy_of(wavelength);
    const char *symbol = element_symbol(z);
    (void)gemmi_dispersion(z, energy, &found->re, &found->im);
    if (z > LAST_ELEMENT || !isfinite(found->re + found->im))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "anomalous: there are no f' and f'' for %s at %.0f eV; give its whole f in "
                    "species, as a table",
                    symbol, energy);
    const double edge = edge_near(z, energy);
    if (edge > 0)
        tell(caller, DEBYE_WARNING,
             "%.0f eV is near an absorption edge of %s, at about %.0f eV: f' = %.2f and f'' = %.2f "
             "are a free atom's, and the sample's may differ by electrons; a table in species can "
             "give measured ones",
             energy, symbol, round(edge / 10) * 10, found->re, found->im);
    return DEBYE_OK;
}
