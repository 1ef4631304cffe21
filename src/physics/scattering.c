/* Looks species up in the tables and evaluates their scattering factors. */
#include "physics/scattering.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_poly.h>
#include <gsl/gsl_sf_bessel.h>
#include <math.h>

#include "base/error.h"
#include "structure/elements.h"

/* m e^2 / (8 pi epsilon_0 h^2) = 1 / (8 pi^2 a_0), in 1/angstrom. */
#define MOTT_BETHE 0.023934

/* An isotope whose length is within this fraction of its element's need not be distinguished from
   it. */
static const double alike_lengths = 0.01;

const char *radiation_source(radiation kind) {
    static const char *const sources[] = {
        [RADIATION_XRAY] = "in electrons (Waasmaier and Kirfel, 1995)",
        [RADIATION_NEUTRON] = "in fm (Sears, 1992)",
        [RADIATION_ELECTRON] = "in angstrom (Peng et al., 1996; Mott-Bethe past q = 25.13 1/A)",
        [RADIATION_UNIT] = "is 1"};
    return sources[kind];
}

debye_status radiation_check_range(radiation kind, double largest_q, const char *where,
                                   const listener *caller, debye_error *error) {
    const double s = largest_q / (4 * M_PI);
    if ((kind == RADIATION_XRAY || kind == RADIATION_ELECTRON) && s > XRAY_MOST_S)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s reaches %g 1/A, but the %s scattering factors end at %.3f 1/A; lower it, "
                    "or set q.unit = \"1/nm\" if that was meant",
                    where, largest_q, kind == RADIATION_XRAY ? "X-ray" : "electron",
                    4 * M_PI * XRAY_MOST_S);
    if (kind == RADIATION_ELECTRON && s > ELECTRON_MOST_S)
        tell(caller, DEBYE_NOTE,
             "past q = %.2f 1/A the electron factors come from the Mott-Bethe formula, so the "
             "pattern has a step there",
             4 * M_PI * ELECTRON_MOST_S);
    return DEBYE_OK;
}

static const xray_row *find_xray(int z, int charge, bool valence) {
    for (const xray_row *row = xray_rows; row < xray_rows + xray_row_count; row++)
        if (row->z == z && row->charge == charge && row->valence == valence)
            return row;
    return NULL;
}

/* The table lists an element that has one natural isotope under the element alone. */
static bool is_only_isotope(int z, int mass) {
    static const int only[][2] = {{4, 9},    {9, 19},   {11, 23},  {13, 27},  {15, 31},  {21, 45},
                                  {25, 55},  {27, 59},  {33, 75},  {39, 89},  {41, 93},  {45, 103},
                                  {53, 127}, {55, 133}, {59, 141}, {65, 159}, {67, 165}, {69, 169},
                                  {79, 197}, {83, 209}, {90, 232}};
    for (size_t i = 0; i < sizeof only / sizeof *only; i++)
        if (only[i][0] == z && only[i][1] == mass)
            return true;
    return false;
}

static const neutron_row *find_neutron(int z, size_t mass) {
    for (const neutron_row *row = neutron_rows; row < neutron_rows + neutron_row_count; row++)
        if (row->z == z && (size_t)row->mass == mass)
            return row;
    return NULL;
}

static debye_status find_nucleus(const atom_species *species, const char *source, scatterer *found,
                                 debye_error *error) {
    const atom_kind kind = species->kind;
    const char *symbol = element_symbol(kind.z);
    found->neutron =
        find_neutron(kind.z, is_only_isotope(kind.z, kind.mass) ? 0 : (size_t)kind.mass);
    if (!found->neutron)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: no neutron scattering length is tabulated for '%s'; name %s", source,
                    species->first_line, species->name,
                    kind.mass ? "another isotope, or the element alone"
                              : "an isotope that has one, as in 239Pu");
    const size_t site = species->site;
    const neutron_row *isotope = !kind.mass && site > 1 ? find_neutron(kind.z, site) : NULL;
    if (isotope && fabs(isotope->re - found->neutron->re) > alike_lengths * fabs(isotope->re))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: '%s%zu' may be a site of natural %s or the isotope '%zu%s', which "
                    "scatter neutrons differently; write one of those, or say which with "
                    "structure.names = ({ name = \"%s%zu\"; as = \"%s\"; })",
                    source, species->first_line, symbol, site, symbol, site, symbol, symbol, site,
                    symbol);
    found->constant = (sum_complex){found->neutron->re, found->neutron->im};
    return DEBYE_OK;
}

static debye_status find_cloud(const atom_species *species, const char *source,
                               const listener *caller, scatterer *found, debye_error *error) {
    const atom_kind kind = species->kind;
    const char *name = found->kind == RADIATION_XRAY ? "X-ray" : "electron";
    const xray_row *neutral = find_xray(kind.z, 0, false);
    if (!neutral || (size_t)kind.z > electron_row_count)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: no %s scattering factor is tabulated for '%s': the table ends at Cf",
                    source, species->first_line, name, species->name);
    if (found->kind == RADIATION_XRAY)
        found->xray = find_xray(kind.z, kind.charge, kind.valence);
    else
        found->electron = &electron_rows[kind.z - 1];
    if (found->xray)
        return DEBYE_OK;
    found->xray = neutral;
    if (kind.charge || kind.valence)
        tell(caller, DEBYE_WARNING,
             "%s:%zu: no %s scattering factor is tabulated for '%s'; that of neutral %s is used",
             source, species->first_line, name, species->name, element_symbol(kind.z));
    return DEBYE_OK;
}

debye_status scatterer_find(radiation kind, const atom_species *species, const char *source,
                            const listener *caller, scatterer *found, debye_error *error) {
    *found = (scatterer){.kind = kind, .biso = NAN, .occupancy = 1};
    if (kind == RADIATION_UNIT)
        return DEBYE_OK;
    if (!species->kind.z && strspn(species->name, "0123456789") == strlen(species->name))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%s:%zu: unknown label '%s', a type with no element; name the types in order, as "
            "in structure.types = [\"Si\", \"O\"], or set radiation = \"unit\" for f = 1",
            source, species->first_line, species->name);
    if (!species->kind.z)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: unknown label '%s': it is not an element, or is ambiguous; say what "
                    "it is with structure.names = ({ name = \"%s\"; as = \"C\"; }), where as is an "
                    "element (Fe, Fe3+, 57Fe), a united atom (CH2) or \"none\"; or give its f in "
                    "species; or set radiation = \"unit\" for f = 1",
                    source, species->first_line, species->name, species->name);
    return kind == RADIATION_NEUTRON ? find_nucleus(species, source, found, error)
                                     : find_cloud(species, source, caller, found, error);
}

static double gaussians(const double *a, const double *b, double s) {
    double sum = 0;
    for (int i = 0; i < GAUSSIAN_COUNT; i++)
        sum += a[i] * exp(-b[i] * s * s);
    return sum;
}

static double cloud_of(const xray_row *row, double s) {
    return row->c + gaussians(row->a, row->b, s);
}

static sum_complex tabulated_factor(const scatterer *found, double q) {
    const double s = q / (4 * M_PI);
    if (found->kind == RADIATION_UNIT)
        return (sum_complex){1, 0};
    if (found->kind == RADIATION_NEUTRON)
        return (sum_complex){0};
    if (found->kind == RADIATION_ELECTRON && s <= ELECTRON_MOST_S)
        return (sum_complex){gaussians(found->electron->a, found->electron->b, s), 0};
    const double cloud = cloud_of(found->xray, s);
    if (found->kind == RADIATION_XRAY)
        return (sum_complex){cloud, 0};
    return (sum_complex){MOTT_BETHE * (found->xray->z - cloud) / (s * s), 0};
}

static double sphere_amplitude(double x) {
    /* The next term, x^4 / 280, is below the rounding; and GSL takes an underflow for an error. */
    return x < 1e-4 ? 1 - x * x / 10 : 3 * gsl_sf_bessel_j1(x) / x;
}

/* The cubic through the four nearest rows. */
static double interpolate(const scatterer *found, const double *column, double q) {
    enum { POINTS = 4 };
    const size_t count = found->rows < POINTS ? found->rows : POINTS;
    const size_t below = gsl_interp_bsearch(found->q, q, 0, found->rows - 1);
    size_t first = below > 0 ? below - 1 : 0;
    first = first + count > found->rows ? found->rows - count : first;
    double differences[POINTS];
    (void)gsl_poly_dd_init(differences, found->q + first, column + first, count);
    return gsl_poly_dd_eval(differences, found->q + first, count, q);
}

static sum_complex own_factor(const scatterer *found, double q) {
    const sum_complex constant = found->constant;
    if (found->form == FORM_CONSTANT)
        return constant;
    if (found->form == FORM_SPHERE)
        return (sum_complex){constant.re * sphere_amplitude(q * found->radius), 0};
    if (found->form == FORM_CURVE)
        return (sum_complex){interpolate(found, found->re, q),
                             found->im ? interpolate(found, found->im, q) : 0};
    const sum_complex f = tabulated_factor(found, q);
    return (sum_complex){f.re + constant.re, f.im + constant.im};
}

static const scatterer no_atom = {
    .form = FORM_CONSTANT, .is_weighted = true, .biso = NAN, .occupancy = 1};

scatterer scatterer_of_layer(void) {
    scatterer layer = no_atom;
    layer.is_layer = true;
    return layer;
}

scatterer scatterer_of_shell(const scatterer *hydrogen) {
    scatterer shell = no_atom;
    shell.hydrogen = hydrogen;
    shell.hydrogens = hydrogen->occupancy;
    return shell;
}

double scatterer_hydrogens(const scatterer *found, double q) {
    static const double bond = 1; /* in angstrom */
    return found->hydrogens * gsl_sf_bessel_j0(q * bond);
}

/* The mean of f over a substitution, and its variance. */
static sum_complex mixed_factor(const scatterer *found, double q, double *variance) {
    const sum_complex own = own_factor(found, q);
    *variance = 0;
    if (!found->substitute)
        return own;
    const sum_complex other = own_factor(found->substitute, q);
    const double x = found->fraction, re = other.re - own.re, im = other.im - own.im;
    *variance = x * (1 - x) * (re * re + im * im);
    return (sum_complex){(1 - x) * own.re + x * other.re, (1 - x) * own.im + x * other.im};
}

static sum_complex group_factor(const scatterer *found, double q, double *variance) {
    const sum_complex own = mixed_factor(found, q, variance);
    if (!found->hydrogen)
        return own;
    double each = 0;
    const sum_complex hydrogen = mixed_factor(found->hydrogen, q, &each);
    const double times = scatterer_hydrogens(found, q);
    *variance += found->hydrogens * each;
    return (sum_complex){own.re + times * hydrogen.re, own.im + times * hydrogen.im};
}

sum_complex scatterer_factor(const scatterer *found, double q) {
    double variance = 0;
    return group_factor(found, q, &variance);
}

double scatterer_self(const scatterer *found, double q) {
    double variance = 0;
    const sum_complex f = group_factor(found, q, &variance);
    return f.re * f.re + f.im * f.im + variance;
}

/* The cubic through the four nearest values of the table, which is even in s and 0 there. */
static double neutral_compton(int z, double s) {
    double x[COMPTON_POINTS + 2] = {-compton_s[0]},
                              y[COMPTON_POINTS + 2] = {compton_rows[z - 1][0]};
    memcpy(&x[2], compton_s, sizeof compton_s);
    memcpy(&y[2], compton_rows[z - 1], sizeof *compton_rows);
    return interpolate(&(scatterer){.rows = COMPTON_POINTS + 2, .q = x}, y, s);
}

/* An electron whose own form factor is e scatters 1 - e^2 incoherently. Those that an ion has lost
   or gained have the difference between its f and the atom's. */
static double own_compton(const xray_row *row, double s) {
    double sum = neutral_compton(row->z, s);
    if (row->charge) {
        const xray_row *atom = find_xray(row->z, 0, false);
        const double e =
            (cloud_of(atom, s) - cloud_of(row, s)) / (cloud_of(atom, 0) - cloud_of(row, 0));
        sum -= row->charge * (1 - e * e);
    }
    return fmax(sum, 0);
}

static double mixed_compton(const scatterer *found, double s) {
    const double own = own_compton(found->xray, s);
    return found->substitute
               ? own + found->fraction * (own_compton(found->substitute->xray, s) - own)
               : own;
}

double scatterer_compton(const scatterer *found, double q, double wavelength) {
    static const double compton_wavelength = 0.0242631; /* h / m c, in angstrom */
    const double s = q / (4 * M_PI), sine = fmin(s * wavelength, 1);
    const double shift = wavelength > 0 ? 2 * compton_wavelength * sine * sine / wavelength : 0;
    const double hydrogens =
        found->hydrogen ? found->hydrogens * mixed_compton(found->hydrogen, s) : 0;
    return (mixed_compton(found, s) + hydrogens) / ((1 + shift) * (1 + shift));
}

static double own_extent(const scatterer *found) {
    /* The widest Gaussians of the tables, b = 300, are down to 1e-6 there. */
    static const double electron_cloud = 10;
    if (found->form == FORM_CURVE) /* the most that its rows can resolve */
        return M_PI / 2 * (double)(found->rows - 1) / (found->q[found->rows - 1] - found->q[0]);
    return found->xray || found->volume > 0 || found->is_weighted ? electron_cloud : found->radius;
}

double scatterer_extent(const scatterer *found) {
    return fmax(own_extent(found), found->substitute ? own_extent(found->substitute) : 0);
}
