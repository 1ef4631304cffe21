/* Makes the axes of the curves that are wanted, and refuses settings that have no effect on them.
 */
#include "config/steps.h"
#include "physics/pdf.h"

/* A setting of two that exclude each other displaces the other from a lower source. */
static debye_status choose_one(const setting_value *of, setting_id first, setting_id second,
                               bool *takes_second, debye_error *error) {
    *takes_second = setting_was_given(&of[second]) && of[second].source >= of[first].source;
    if (*takes_second && of[first].source == of[second].source)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s and %s cannot both be set; keep one",
                    of[second].where, setting_name(first), setting_name(second));
    return DEBYE_OK;
}

/* One run file serves for several outputs, so an axis that this run has no use for is no error. */
static void drop_unused(setting_values *settings, axis_kind axis, const char *users,
                        const listener *caller) {
    const setting_id id = axis_foremost(settings, axis);
    if (setting_was_given(&settings->of[id]))
        tell(caller, DEBYE_WARNING, "%s%s has no effect without %s", settings->of[id].where,
             setting_name(id), users);
    axis_drop(settings, axis);
}

/* The model of a solvent is for these q, in 1/angstrom. */
static void default_to_small_angles(setting_value *of) {
    static const double least = 0.005, largest = 0.5;
    if (!setting_was_given(&of[Q_MAX]))
        of[Q_MAX].number = largest;
    if (setting_was_given(&of[Q_MIN]))
        return;
    of[Q_MIN].number = least;
    if (!setting_was_given(&of[Q_STEP]))
        of[Q_STEP].number = least;
}

static debye_status make_shown_axis(setting_values *settings, pool *memory, const listener *caller,
                                    curve_request *request, instrument *optics,
                                    debye_error *error) {
    setting_value *of = settings->of;
    const setting_id angle = axis_foremost(settings, AXIS_TWO_THETA);
    bool two_theta = false;
    TRY(choose_one(of, axis_foremost(settings, AXIS_Q), angle, &two_theta, error));
    if (two_theta && !setting_was_given(&of[WAVELENGTH]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s needs a wavelength, such as wavelength = 1.5406 or \"CuKa\"",
                    of[angle].where, setting_name(angle));
    TRY(config_instrument(of, two_theta, optics, error));
    const axis_kind axis = two_theta ? AXIS_TWO_THETA : AXIS_Q;
    axis_drop(settings, two_theta ? AXIS_Q : AXIS_TWO_THETA);
    request->per_angstrom = q_per_angstrom(of);
    if (!request_needs_q(request)) {
        drop_unused(settings, axis, "output.intensity, .structure_factor or .pdf", caller);
        return DEBYE_OK;
    }
    if (of[SOLVENT].choice && !two_theta)
        default_to_small_angles(of);
    /* The default range is the same physical one in any unit. */
    TRY(axis_make(settings, axis, two_theta ? 1 : request->per_angstrom, memory, caller,
                  &request->shown, error));
    request->per_angstrom = q_per_angstrom(of); /* q.file may have stated it */
    TRY(request_find_q(request, optics, memory, error));
    const double longest = optics->source.lines ? optics->source.wavelength[0] : 0;
    if (of[COMPTON].choice && !two_theta && request->max_q * longest > 4 * M_PI)
        tell(caller, DEBYE_WARNING,
             "%sthis wavelength reaches only q = %.4g 1/A, but the axis goes to %g; past that "
             "limit, the Compton recoil factor of 2 theta = 180 degrees is used",
             of[WAVELENGTH].where, 4 * M_PI / longest, request->max_q);
    if (request->wants[CURVE_PDF] && request->min_q == request->max_q)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%soutput.pdf integrates over the range of q, but %s gives only one q",
                    request->shown.where, request->shown.name);
    return DEBYE_OK;
}

static debye_status make_r_axis(setting_values *settings, pool *memory, const listener *caller,
                                curve_request *request, debye_error *error) {
    if (!request->wants[CURVE_PDF] && !request->wants[CURVE_DISTANCES]) {
        drop_unused(settings, AXIS_R, "output.pdf or output.distances", caller);
        return DEBYE_OK;
    }
    TRY(axis_make(settings, AXIS_R, 1, memory, caller, &request->r, error));
    if (request->wants[CURVE_DISTANCES] && request->r.step == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%soutput.distances counts pairs in bins of one width, so r must rise in even "
                    "steps; give r.min, r.max and r.step",
                    request->r.where);
    return DEBYE_OK;
}

static debye_status refuse_idle(const setting_value *of, const curve_request *request,
                                const instrument *optics, debye_error *error) {
    const bool *wants = request->wants, periodic = of[PERIODIC_KIND].choice != PERIODIC_OFF;
    /* A row is for a setting or a whole group. The first that fits a setting holds. */
    const struct {
        const char *name;
        bool has_effect;
        const char *why;
    } uses[] = {
        {"thermal", request_needs_q(request), "on output.distances, which ignores thermal motion"},
        {"microstrain", request_needs_q(request), "on output.distances"},
        {"instrument.qbroad", request_needs_q(request), "on output.distances"},
        {"instrument.qdamp", wants[CURVE_PDF], "without output.pdf"},
        {"instrument.lorch", wants[CURVE_PDF], "without output.pdf"},
        {"instrument", wants[CURVE_INTENSITY], "without output.intensity"},
        {"compton", wants[CURVE_INTENSITY], "without output.intensity"},
        {"wavelength",
         optics->two_theta || of[ANOMALOUS].choice || setting_was_given(&of[COMPTON]) ||
             of[RADIATION].choice == RADIATION_NEUTRON,
         "without two_theta, anomalous, compton or neutrons"},
        {"periodic.diameter", periodic && request_needs_q(request),
         periodic ? "on output.distances" : "without periodic.kind"},
        {"periodic", periodic, "without periodic.kind"},
        {"structure.unwrap", !periodic, "on a periodic sum"},
        {"output.normalisation", wants[CURVE_INTENSITY], "without output.intensity"},
        {"output.partials",
         request->partials == PARTIALS_WEIGHTED || wants[CURVE_STRUCTURE_FACTOR] ||
             wants[CURVE_PDF] || wants[CURVE_DISTANCES],
         "in that convention without output.structure_factor, .pdf or .distances"}};
    enum { USES = sizeof uses / sizeof *uses };
    for (setting_id id = 0; id < SETTING_COUNT; id++) {
        /* To turn a thing off is how --set takes it out of a run file. */
        if (!setting_was_given(&of[id]) || !(of[id].number || of[id].choice || id == WAVELENGTH))
            continue;
        size_t i = 0;
        while (i < USES && strcmp(setting_name(id), uses[i].name) != 0 &&
               !setting_is_in(id, uses[i].name))
            i++;
        if (i < USES && !uses[i].has_effect)
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s has no effect %s; correct or remove it",
                        of[id].where, setting_name(id), uses[i].why);
    }
    return DEBYE_OK;
}

static const setting_id of_pattern[] = {PERIODIC_CUTOFF, PERIODIC_WINDOW};

static debye_status settle_periodic(setting_value *of, const listener *caller,
                                    const curve_request *request, debye_error *error) {
    const int kind = of[PERIODIC_KIND].choice;
    if (kind == PERIODIC_DISORDERED && of[PERIODIC_WINDOW].choice != SUM_WINDOW_POSITIVE)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%speriodic.window must be \"positive\" when periodic.kind is \"disordered\", "
                    "whose normalisation needs that window; remove it",
                    of[PERIODIC_WINDOW].where);
    const bool has_sphere = of[PERIODIC_DIAMETER].number > 0;
    if (kind != PERIODIC_OFF && !has_sphere &&
        (request->wants[CURVE_INTENSITY] || request->wants[CURVE_STRUCTURE_FACTOR]))
        return DEBYE_OK;
    for (size_t i = 0; i < 2; i++) {
        setting_value *idle = &of[of_pattern[i]];
        if (kind != PERIODIC_OFF && setting_was_given(idle))
            tell(
                caller, DEBYE_WARNING, "%s%s has no effect %s", idle->where,
                setting_name(of_pattern[i]),
                has_sphere
                    ? "with periodic.diameter, which sets both the window and the cutoff"
                    : "on G(r) and g(r), which use no window, and whose cutoff follows from r.max");
        idle->source = SOURCE_NONE;
    }
    return DEBYE_OK;
}

debye_status config_request(setting_values *settings, pool *memory, const listener *caller,
                            curve_request *request, instrument *optics, debye_error *error) {
    setting_value *of = settings->of;
    const bool periodic = of[PERIODIC_KIND].choice != PERIODIC_OFF;
    request->partials = (partial_kind)of[OUTPUT_PARTIALS].choice;
    request->normalisation = (normalisation)of[OUTPUT_NORMALISATION].choice;
    /* --set periodic=off takes the whole group out of a run file. */
    for (size_t i = 0; i < 2; i++)
        if (!periodic && of[of_pattern[i]].source < of[PERIODIC_KIND].source)
            of[of_pattern[i]].source = SOURCE_NONE;
    bool by_u = false;
    TRY(choose_one(of, THERMAL_BISO, THERMAL_UISO, &by_u, error));
    of[by_u ? THERMAL_BISO : THERMAL_UISO].source = SOURCE_NONE;
    TRY(make_shown_axis(settings, memory, caller, request, optics, error));
    request->parts_small_angles = setting_was_given(&of[FIT_SMALL_ANGLE]) && !periodic &&
                                  pdf_has_small_angles(request->min_q, request->max_q);
    TRY(make_r_axis(settings, memory, caller, request, error));
    TRY(refuse_idle(of, request, optics, error));
    return settle_periodic(of, caller, request, error);
}
