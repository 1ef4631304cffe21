/* Takes an instrument from the settings, and finds the q that its axis needs. smear.c does the rest
   of the map. */
#include "physics/instrument.h"

#include <math.h>

#include "base/error.h"
#include "physics/scattering.h"
#include "physics/smear.h"

/* A pattern with few fringes still gets this many steps, which keeps the margins narrow. */
enum { LEAST_STEPS = 512 };

debye_status instrument_of(const setting_values *settings, bool two_theta, instrument *made,
                           debye_error *error) {
    const setting_value *of = settings->of;
    for (setting_id id = INSTRUMENT_POLARISATION; id <= INSTRUMENT_DQ_OVER_Q; id++)
        if (setting_was_given(&of[id]) && two_theta == (id == INSTRUMENT_DQ_OVER_Q))
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is for a %s axis; %s", of[id].where,
                        setting_name(id), two_theta ? "q" : "two_theta",
                        two_theta ? "on two_theta, give instrument.u, .v and .w"
                                  : "set one, or remove it");
    *made = (instrument){.two_theta = two_theta,
                         .source = beam_of(&of[WAVELENGTH]),
                         .polarisation = of[INSTRUMENT_POLARISATION].number,
                         .u = of[INSTRUMENT_U].number,
                         .v = of[INSTRUMENT_V].number,
                         .w = of[INSTRUMENT_W].number,
                         .eta = of[INSTRUMENT_ETA].number,
                         .zero = of[INSTRUMENT_ZERO].number,
                         .dq_over_q = of[INSTRUMENT_DQ_OVER_Q].number};
    if (two_theta && made->source.lines == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a two_theta axis needs a wavelength; set one, such as 1.5406 or \"CuKa\"");
    const int probe = of[RADIATION].choice;
    if (setting_was_given(&of[INSTRUMENT_POLARISATION]) &&
        (probe == RADIATION_NEUTRON || probe == RADIATION_ELECTRON))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sinstrument.polarisation is for X-rays, and radiation is \"%s\"; remove it",
                    of[INSTRUMENT_POLARISATION].where, of[RADIATION].text);
    if (setting_was_given(&of[INSTRUMENT_ETA]) && !setting_was_given(&of[INSTRUMENT_U]) &&
        !setting_was_given(&of[INSTRUMENT_V]) && !setting_was_given(&of[INSTRUMENT_W]))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sinstrument.eta shapes a profile that has no width; set instrument.u, .v or .w",
            of[INSTRUMENT_ETA].where);
    return DEBYE_OK;
}

bool instrument_smears(const instrument *machine) {
    return machine->u != 0 || machine->v != 0 || machine->w != 0 || machine->dq_over_q != 0;
}

double instrument_q(const instrument *machine, double shown) {
    return line_q(machine, 0, shown - machine->zero);
}

/* With nothing to smear, each line needs the pattern at one q for each point. */
static debye_status plan_points(const instrument *machine, pool *memory, instrument_grid *grid,
                                debye_error *error) {
    const size_t lines = (size_t)line_count(machine), points = grid->shown_count;
    double *q = POOL_ARRAY(memory, double, lines *points);
    if (!q)
        return OUT_OF_MEMORY(error);
    grid->count = lines * points;
    grid->q = q;
    grid->least_q = INFINITY;
    for (size_t k = 0; k < grid->count; k++) {
        q[k] = line_q(machine, (int)(k / points), grid->shown[k % points] - machine->zero);
        grid->least_q = fmin(grid->least_q, q[k]);
        grid->largest_q = fmax(grid->largest_q, q[k]);
    }
    return DEBYE_OK;
}

static debye_status plan_steps(const instrument *machine, bool varied, pool *memory,
                               instrument_grid *grid, debye_error *error) {
    smear_extent extent;
    TRY(smear_measure(machine, grid, varied, &extent, error));
    const double top = extent.largest_q > 0 ? extent.largest_q : 1;
    grid->step = fmin(M_PI / (OVERSAMPLING * grid->longest), top / LEAST_STEPS);
    const double first = fmax(0, floor(extent.least_q / grid->step) - TAPS / 2.0);
    const double count = floor(extent.largest_q / grid->step) + TAPS / 2.0 + 2 - first;
    if (count > MOST_AXIS_POINTS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the instrument needs the pattern at %.3g values of q, to follow distances of "
                    "%.3g angstrom up to q = %.3g 1/A, and the limit is %d; narrow the axis",
                    count, grid->longest, extent.largest_q, MOST_AXIS_POINTS);
    grid->first = (size_t)first;
    grid->count = (size_t)count;
    double *q = POOL_ARRAY(memory, double, grid->count);
    if (!q)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < grid->count; k++)
        q[k] = (double)(grid->first + k) * grid->step;
    grid->q = q;
    grid->least_q = q[0];
    grid->largest_q = q[grid->count - 1];
    return DEBYE_OK;
}

debye_status instrument_plan(const instrument *machine, const double *shown, size_t shown_count,
                             double longest, double tolerance, bool varied, pool *memory,
                             instrument_grid *grid, debye_error *error) {
    *grid = (instrument_grid){
        .shown_count = shown_count, .shown = shown, .longest = longest, .tolerance = tolerance};
    return varied || instrument_smears(machine) ? plan_steps(machine, varied, memory, grid, error)
                                                : plan_points(machine, memory, grid, error);
}

debye_status instrument_apply(const instrument *machine, const instrument_grid *grid,
                              const double *values, double *shown, debye_error *error) {
    if (grid->step > 0)
        return smear_apply(machine, grid, values, shown, error);
    const size_t points = grid->shown_count;
    for (size_t i = 0; i < points; i++) {
        double sum = 0;
        for (int line = 0; line < line_count(machine); line++)
            sum += line_weight(machine, line, grid->shown[i] - machine->zero) *
                   values[(size_t)line * points + i];
        shown[i] = sum;
    }
    return DEBYE_OK;
}
