/* The beam, the instrument and the solvent of an experiment. */
#include "config/steps.h"
#include "physics/dispersion.h"

static beam beam_of(const setting_value *wavelength) {
    if (!setting_was_given(wavelength))
        return (beam){0};
    return wavelength->text ? beam_of_tube((tube)(wavelength->choice / 2), wavelength->choice % 2)
                            : (beam){1, {wavelength->number}, {1}};
}

static debye_status check_compton(const setting_value *of, debye_error *error) {
    if (of[COMPTON].choice && of[RADIATION].choice != RADIATION_XRAY)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%scompton is for X-rays, but radiation is \"%s\"; remove it",
                    of[COMPTON].where, of[RADIATION].text);
    if (of[COMPTON].choice && of[SOLVENT].choice)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%scompton cannot be used with solvent, because buffer subtraction removes "
                    "Compton scattering; remove one of them",
                    of[COMPTON].where);
    return DEBYE_OK;
}

debye_status config_beam(const setting_value *of, const listener *caller, probe *made,
                         debye_error *error) {
    const setting_value *anomalous = &of[ANOMALOUS], *wavelength = &of[WAVELENGTH];
    *made = (probe){(radiation)of[RADIATION].choice, beam_of(wavelength),
                    anomalous->choice ? anomalous->where : NULL,
                    of[COMPTON].choice ? of[COMPTON].where : NULL};
    if (wavelength->text && (made->kind == RADIATION_NEUTRON || made->kind == RADIATION_ELECTRON))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%swavelength = \"%s\" is an X-ray tube, but radiation is \"%s\"; give the "
                    "wavelength in angstrom",
                    wavelength->where, wavelength->text, of[RADIATION].text);
    TRY(check_compton(of, error));
    if (!anomalous->choice)
        return DEBYE_OK;
    if (made->kind != RADIATION_XRAY)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sanomalous is for X-rays, but radiation is \"%s\"; remove it",
                    anomalous->where, of[RADIATION].text);
    if (made->source.lines == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sanomalous needs a wavelength; set one, such as 0.7293 or \"CuKa\"",
                    anomalous->where);
    return dispersion_check(beam_mean_wavelength(&made->source), anomalous->where, caller, error);
}

debye_status config_instrument(const setting_value *of, bool two_theta, instrument *made,
                               debye_error *error) {
    static const struct {
        setting_id id;
        bool two_theta, is_width;
    } of_one_axis[] = {{INSTRUMENT_POLARISATION, true, false},
                       {INSTRUMENT_U, true, true},
                       {INSTRUMENT_V, true, true},
                       {INSTRUMENT_W, true, true},
                       {INSTRUMENT_ZERO, true, false},
                       {INSTRUMENT_FWHM, false, true},
                       {INSTRUMENT_DQ_OVER_Q, false, true},
                       {INSTRUMENT_DQ_COLUMN, false, false}};
    bool has_width = false;
    for (size_t i = 0; i < sizeof of_one_axis / sizeof *of_one_axis; i++) {
        const setting_id id = of_one_axis[i].id;
        has_width |= setting_was_given(&of[id]) && of_one_axis[i].is_width;
        if (setting_was_given(&of[id]) && two_theta != of_one_axis[i].two_theta)
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is for a %s axis; %s", of[id].where,
                        setting_name(id), two_theta ? "q" : "two_theta",
                        two_theta ? "on two_theta, give instrument.u, .v and .w"
                                  : "set one, or remove it");
    }
    *made = (instrument){.two_theta = two_theta,
                         .source = beam_of(&of[WAVELENGTH]),
                         .polarisation = of[INSTRUMENT_POLARISATION].number,
                         .zero = of[INSTRUMENT_ZERO].number};
    const int kind = of[RADIATION].choice;
    if (setting_was_given(&of[INSTRUMENT_POLARISATION]) &&
        (kind == RADIATION_NEUTRON || kind == RADIATION_ELECTRON))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sinstrument.polarisation is for X-rays, but radiation is \"%s\"; remove it",
                    of[INSTRUMENT_POLARISATION].where, of[RADIATION].text);
    if (setting_was_given(&of[INSTRUMENT_ETA]) && !has_width)
        return FAIL(error, DEBYE_BAD_INPUT, "%sinstrument.eta needs a profile width; set %s",
                    of[INSTRUMENT_ETA].where,
                    two_theta ? "instrument.u, .v or .w" : "instrument.fwhm or .dq_over_q");
    return DEBYE_OK;
}

debye_status config_solvent(setting_value *of, solvent *made, debye_error *error) {
    static const setting_id for_neutrons[] = {SOLVENT_D2O, SOLVENT_EXCHANGE, SOLVENT_DEUTERATED,
                                              SOLVENT_DEUTERATION};
    const radiation kind = (radiation)of[RADIATION].choice;
    for (setting_id id = 0; !of[SOLVENT].choice && id < SETTING_COUNT; id++)
        if (setting_is_in(id, "solvent"))
            setting_drop(&of[id]);
    if (!of[SOLVENT].choice)
        return DEBYE_OK;
    if (kind == RADIATION_UNIT)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%ssolvent has no contrast under radiation = \"unit\"; choose a radiation, or "
                    "give each species its contrast and remove solvent",
                    of[SOLVENT].where);
    for (size_t i = 0; kind != RADIATION_NEUTRON && i < sizeof for_neutrons / sizeof *for_neutrons;
         i++) {
        const setting_id id = for_neutrons[i];
        if (setting_was_given(&of[id]) && (id != SOLVENT_D2O || of[id].number > 0))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s is for neutrons, but radiation is \"%s\"; remove it, or set "
                        "radiation = \"neutron\"",
                        of[id].where, setting_name(id), of[RADIATION].text);
        setting_drop(&of[id]);
    }
    const setting_value *chains = &of[SOLVENT_DEUTERATED], *share = &of[SOLVENT_DEUTERATION];
    if (setting_was_given(share) && !setting_was_given(chains))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%ssolvent.deuteration has no effect without solvent.deuterated; name the chains there",
            share->where);
    *made = solvent_of_water(kind, of[SOLVENT_DENSITY].number, of[SOLVENT_EXCHANGE].number);
    made->deuterated = (deuteration){chains->count, chains->texts,
                                     setting_was_given(share) ? share->number : 1, chains->where};
    return DEBYE_OK;
}

debye_status config_check_solution(const setting_value *of, const curve_request *request,
                                   debye_error *error) {
    const char *rival =
        of[PERIODIC_KIND].choice != PERIODIC_OFF ? "periodic"
        : particle_is_wanted(of)                 ? "particle"
        : request->wants[CURVE_STRUCTURE_FACTOR] ? "output.structure_factor"
        : request->wants[CURVE_PDF]              ? "output.pdf"
        : request->partials != PARTIALS_NONE && request->partials != PARTIALS_WEIGHTED
            ? "a convention for output.partials"
            : NULL;
    if (rival)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s cannot be used with solvent, which gives I(q) and p(r) of one molecule; "
                    "remove one of them",
                    of[SOLVENT].where, rival);
    return DEBYE_OK;
}
