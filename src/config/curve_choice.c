/* Which curve the data are, and on which axis: by the settings, or else by the data's header. */
#include "config/steps.h"

/* In 1/angstrom: an end of q that is this near to the header's is that value, rounded. */
static const double same_q = 0.05;

/* A wavelength is also set for anomalous scattering, and then says nothing of the axis. */
static bool wavelength_suggests_angle(const setting_value *of) {
    return setting_was_given(&of[WAVELENGTH]) && !of[ANOMALOUS].choice;
}

curve_axis config_likely_axis(const setting_values *settings) {
    const setting_value *of = settings->of;
    if (of[FIT_CURVE].choice == FIT_PDF)
        return X_R;
    if (setting_was_given(&of[FIT_AXIS]))
        return of[FIT_AXIS].choice == FIT_ON_TWO_THETA ? X_TWO_THETA : X_Q;
    return axis_is_set(settings, AXIS_TWO_THETA) || wavelength_suggests_angle(of) ? X_TWO_THETA
                                                                                  : X_Q;
}

/* The header of a table then lists the word, and the fit's checkpoint knows that the file spoke. */
static void fill_word(measurement *fit, setting_value *of, setting_id id, const char *word) {
    int choice = 0;
    while (strcmp(setting_word(&setting_rules[id], (size_t)choice), word) != 0)
        choice++;
    of[id] = (setting_value){
        .source = SOURCE_DEFAULT, .where = "", .count = 1, .text = word, .choice = choice};
    fit->follows_header = true;
}

static debye_status take_pdf_settings(setting_values *settings, const curve *data,
                                      const listener *caller, measurement *fit,
                                      debye_error *error) {
    setting_value *of = settings->of;
    const curve_facts *facts = &data->facts;
    if (setting_was_given(&of[FIT_AXIS]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.axis is for an intensity, and the axis of a PDF is r; remove it",
                    of[FIT_AXIS].where);
    const struct {
        setting_id id;
        bool is_stated;
        double value;
    } ends[] = {{Q_MIN, facts->has_q_min, facts->q_min}, {Q_MAX, facts->has_q_max, facts->q_max}};
    for (size_t i = 0; i < 2; i++) {
        setting_value *end = &of[ends[i].id];
        const double stated = ends[i].value * q_per_angstrom(of);
        if (setting_was_given(end) && ends[i].is_stated &&
            fabs(end->number / q_per_angstrom(of) - ends[i].value) > same_q)
            tell(caller, DEBYE_WARNING, "%s%s = %g overrides the header of %s, which has %g",
                 end->where, setting_name(ends[i].id), end->number, data->name, stated);
        if (setting_was_given(end))
            continue;
        if (!ends[i].is_stated || ends[i].value > LARGEST_Q)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s: a fit of G(r) needs q.min and q.max, the range of q that the data "
                        "were made from, but the header does not give %s; set it",
                        of[FIT_CURVE].where, data->name, setting_name(ends[i].id));
        setting_put(end, stated);
        tell(caller, DEBYE_NOTE, "%s = %g, from the header of %s", setting_name(ends[i].id),
             end->number, data->name);
    }
    if (facts->radiation && !setting_was_given(&of[RADIATION])) {
        fill_word(fit, of, RADIATION, facts->radiation);
        tell(caller, DEBYE_NOTE, "radiation = \"%s\", from the header of %s", facts->radiation,
             data->name);
    }
    return DEBYE_OK;
}

static debye_status choose_curve(setting_values *settings, const curve *data, measurement *fit,
                                 debye_error *error) {
    setting_value *of = settings->of;
    const curve_facts *facts = &data->facts;
    if (!setting_was_given(&of[FIT_CURVE]) && facts->quantity == Y_OTHER)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s holds '%s', but only an intensity or G(r) can be fitted; convert it, or "
                    "set fit.curve to \"intensity\" or \"pdf\" if it is one of those",
                    data->name, facts->y_name);
    if (!setting_was_given(&of[FIT_CURVE]) && facts->quantity == Y_PDF)
        fill_word(fit, of, FIT_CURVE, "pdf");
    fit->curve = of[FIT_CURVE].choice == FIT_PDF ? CURVE_PDF : CURVE_INTENSITY;
    return DEBYE_OK;
}

/* With nothing said, x is q unless there is a sign that it may be an angle. */
static debye_status check_unstated(const setting_value *of, const curve *data, debye_error *error) {
    const char *sign = wavelength_suggests_angle(of)    ? "a wavelength is set"
                       : setting_was_given(&of[Q_UNIT]) ? NULL
                       : data->facts.hints_two_theta    ? "its header mentions 2 theta"
                       : curve_seems_two_theta(data)    ? "its range suggests 2 theta"
                                                        : NULL;
    return sign ? FAIL(error, DEBYE_BAD_INPUT,
                       "%s: x would be read as q, but %s; set fit.axis to \"two_theta\", which "
                       "needs a wavelength, or to \"q\"",
                       data->name, sign)
                : DEBYE_OK;
}

static debye_status choose_axis(setting_values *settings, const curve *data, measurement *fit,
                                debye_error *error) {
    setting_value *of = settings->of;
    const curve_axis stated = data->facts.axis;
    if (setting_was_given(&of[FIT_AXIS]) || axis_is_set(settings, AXIS_TWO_THETA)) {
        fit->axis = config_likely_axis(settings) == X_TWO_THETA ? AXIS_TWO_THETA : AXIS_Q;
        if (!setting_was_given(&of[FIT_AXIS]) && stated != X_UNSTATED && stated != X_TWO_THETA)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: the header says that x is '%s', but two_theta is set; remove "
                        "two_theta, or set fit.axis to \"two_theta\"",
                        data->name, data->facts.x_name);
    } else if (stated == X_OTHER) {
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%s: the header says that x is '%s', but an intensity is fitted against q or 2 theta; "
            "convert it, or set fit.axis to \"q\" or \"two_theta\" if it is one of those",
            data->name, data->facts.x_name);
    } else {
        fit->axis = stated == X_TWO_THETA ? AXIS_TWO_THETA : AXIS_Q;
        if (stated == X_TWO_THETA)
            fill_word(fit, of, FIT_AXIS, "two_theta");
        if (stated == X_UNSTATED)
            TRY(check_unstated(of, data, error));
    }
    const setting_id other = axis_foremost(settings, fit->axis == AXIS_Q ? AXIS_TWO_THETA : AXIS_Q);
    if (of[FIT_AXIS].text && setting_was_given(&of[other]))
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s is set, but fit.axis is \"%s\"; keep one axis",
                    of[other].where, setting_name(other), of[FIT_AXIS].text);
    if (fit->axis == AXIS_TWO_THETA && !setting_was_given(&of[WAVELENGTH]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s: a fit on two_theta needs a wavelength, such as 1.5406 or \"CuKa\"",
                    of[FIT_AXIS].where, data->name);
    return DEBYE_OK;
}

static debye_status take_unit(setting_values *settings, const curve *data, const listener *caller,
                              measurement *fit, debye_error *error) {
    const setting_value *unit = &settings->of[Q_UNIT];
    TRY(axis_take_unit(settings, data, caller, error));
    if (setting_was_given(unit) || unit->choice == UNIT_PER_ANGSTROM)
        return DEBYE_OK;
    fit->follows_header = true;
    const setting_id typed = axis_foremost(settings, AXIS_Q);
    if (setting_was_given(&settings->of[typed]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s has an ambiguous unit, because %s is in 1/nm and the default is 1/A; "
                    "give it in 1/nm, and set q.unit to \"1/nm\"",
                    settings->of[typed].where, setting_name(typed), data->name);
    return DEBYE_OK;
}

debye_status config_choose_curve(setting_values *settings, const curve *data,
                                 const listener *caller, measurement *fit, debye_error *error) {
    fit->follows_header = !data->is_as_it_stands;
    TRY(choose_curve(settings, data, fit, error));
    fit->axis = AXIS_R;
    TRY(fit->curve == CURVE_PDF ? take_pdf_settings(settings, data, caller, fit, error)
                                : choose_axis(settings, data, fit, error));
    if (data->facts.axis != X_UNSTATED && data->facts.axis != axis_as_stated(fit->axis))
        tell(caller, DEBYE_WARNING, "the settings override the x axis that %s states ('%s')",
             data->name, *data->facts.x_name ? data->facts.x_name : "r");
    return fit->axis == AXIS_Q ? take_unit(settings, data, caller, fit, error) : DEBYE_OK;
}
