/* Settles which of a step, a count, a list of values and a file holds, and lays out the axis. */
#include "config/axis.h"

#include <math.h>

#include "base/error.h"

/* How far from a whole number of steps a range may be, and still be said to have that step. */
#define WHOLE_STEPS 1e-6

setting_id axis_setting(axis_kind axis, axis_form form) {
    static const setting_id ids[][AXIS_FORMS] = {
        [AXIS_Q] = {Q_MIN, Q_MAX, Q_STEP, Q_COUNT, Q_SPACING, Q_VALUES, Q_FILE},
        [AXIS_TWO_THETA] = {TWO_THETA_MIN, TWO_THETA_MAX, TWO_THETA_STEP, TWO_THETA_COUNT,
                            TWO_THETA_SPACING, TWO_THETA_VALUES, TWO_THETA_FILE},
        [AXIS_R] = {R_MIN, R_MAX, R_STEP, R_COUNT, R_SPACING, R_VALUES, R_FILE}};
    return ids[axis][form];
}

/* The settings of one axis. */
typedef struct {
    axis_kind axis;
    setting_value *of[AXIS_FORMS];
} axis_settings;

static const char *name_of(axis_settings own, axis_form form) {
    return setting_name(axis_setting(own.axis, form));
}

static debye_status refuse_both(axis_settings own, axis_form first, axis_form second,
                                debye_error *error) {
    return FAIL(error, DEBYE_BAD_INPUT, "%s%s and %s cannot both be set; keep one",
                *own.of[first]->where ? own.of[first]->where : own.of[second]->where,
                name_of(own, first), name_of(own, second));
}

/* A list displaces a range from a lower source. The other way round is refused: --set q.max on a
   run file's list would leave the rest of the range to defaults that nobody asked for. */
static debye_status displace_range(axis_settings own, axis_form list, debye_error *error) {
    for (axis_form form = 0; form < AXIS_FORMS; form++) {
        if (form == list)
            continue;
        if (own.of[form]->source >= own.of[list]->source)
            return refuse_both(own, list, form, error);
        own.of[form]->source = SOURCE_NONE;
    }
    return DEBYE_OK;
}

static debye_status check_range(axis_settings own, debye_error *error) {
    const setting_value *min = own.of[AXIS_MIN], *max = own.of[AXIS_MAX];
    const setting_value *count = own.of[AXIS_COUNT], *spacing = own.of[AXIS_SPACING];
    if (min->number > max->number)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s (%g%s) is above %s (%g%s); set both ends",
                    *max->where ? max->where : min->where, name_of(own, AXIS_MIN), min->number,
                    setting_was_given(min) ? "" : ", the default", name_of(own, AXIS_MAX),
                    max->number, setting_was_given(max) ? "" : ", the default");
    if (count->source == own.of[AXIS_STEP]->source)
        return refuse_both(own, AXIS_COUNT, AXIS_STEP, error);
    const bool counted = count->source > own.of[AXIS_STEP]->source;
    if (counted && (count->number == 1) != (min->number == max->number))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s is %.0f, with %s = %g and %s = %g; the count must be 1 if the ends are "
                    "equal, and more than 1 otherwise",
                    count->where, name_of(own, AXIS_COUNT), count->number, name_of(own, AXIS_MIN),
                    min->number, name_of(own, AXIS_MAX), max->number);
    if (spacing->choice == SPACING_LOG && !counted)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s = \"log\" needs %s in place of %s",
                    spacing->where, name_of(own, AXIS_SPACING), name_of(own, AXIS_COUNT),
                    name_of(own, AXIS_STEP));
    if (spacing->choice == SPACING_LOG && min->number == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s = \"log\" needs a %s above 0", spacing->where,
                    name_of(own, AXIS_SPACING), name_of(own, AXIS_MIN));
    return DEBYE_OK;
}

/* Both ends are always points, so a step that does not divide the range gives way. */
static debye_status count_steps(axis_settings own, const listener *caller, size_t *count,
                                debye_error *error) {
    setting_value *step = own.of[AXIS_STEP];
    const double min = own.of[AXIS_MIN]->number, max = own.of[AXIS_MAX]->number;
    const double steps = (max - min) / step->number;
    const double whole = max > min ? fmax(1, nearbyint(steps)) : 0;
    if (!(whole < MOST_AXIS_POINTS))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s = %g gives %.3g points, and the limit is %d; use a larger step",
                    step->where, name_of(own, AXIS_STEP), step->number, whole + 1,
                    MOST_AXIS_POINTS);
    if (fabs(steps - whole) > WHOLE_STEPS) {
        tell(caller, setting_was_given(step) ? DEBYE_WARNING : DEBYE_NOTE,
             "%s%s = %g does not divide the range from %g to %g; a step of %.9g is used",
             step->where, name_of(own, AXIS_STEP), step->number, min, max, (max - min) / whole);
        step->number = (max - min) / whole;
    }
    *count = (size_t)whole + 1;
    return DEBYE_OK;
}

static debye_status make_range(axis_settings own, pool *memory, const listener *caller,
                               table_axis *made, debye_error *error) {
    TRY(check_range(own, error));
    const bool counted = own.of[AXIS_COUNT]->source > own.of[AXIS_STEP]->source;
    own.of[counted ? AXIS_STEP : AXIS_COUNT]->source = SOURCE_NONE;
    if (counted)
        made->count = (size_t)own.of[AXIS_COUNT]->number;
    else
        TRY(count_steps(own, caller, &made->count, error));

    double *value = POOL_ARRAY(memory, double, made->count);
    if (!value)
        return OUT_OF_MEMORY(error);
    const double min = own.of[AXIS_MIN]->number, max = own.of[AXIS_MAX]->number;
    const double last = (double)(made->count - 1);
    const bool logarithmic = own.of[AXIS_SPACING]->choice == SPACING_LOG;
    for (size_t i = 1; i + 1 < made->count; i++)
        value[i] = logarithmic ? exp(log(min) + (log(max) - log(min)) * ((double)i / last))
                               : min + (double)i * ((max - min) / last);
    value[0] = min;
    value[made->count - 1] = max;
    made->value = value;
    made->step = counted ? 0 : own.of[AXIS_STEP]->number;
    return DEBYE_OK;
}

curve_axis axis_as_stated(axis_kind axis) {
    return axis == AXIS_Q ? X_Q : axis == AXIS_R ? X_R : X_TWO_THETA;
}

debye_status axis_take_unit(setting_values *settings, const curve *measured, const listener *caller,
                            debye_error *error) {
    setting_value *unit = &settings->of[Q_UNIT];
    const curve_facts *facts = &measured->facts;
    const int stated = facts->is_per_nm ? UNIT_PER_NM : UNIT_PER_ANGSTROM;
    const bool is_stated = facts->is_per_nm || facts->is_per_angstrom;
    if (setting_was_given(unit)) {
        if (is_stated && stated != unit->choice)
            tell(caller, DEBYE_WARNING,
                 "%sq.unit = \"%s\" overrides the header of %s, which has '%s'", unit->where,
                 unit->text, measured->name, facts->x_name);
        return DEBYE_OK;
    }
    if (is_stated) {
        unit->choice = stated;
        unit->text = setting_word(&setting_rules[Q_UNIT], (size_t)stated);
        return DEBYE_OK;
    }
    if (facts->hints_per_nm || curve_seems_per_nm(measured, settings->of[SOLVENT].choice) ||
        curve_seems_two_theta(measured))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: q (up to %g) would be read in 1/A, but the file's %s suggests 1/nm; set "
                    "q.unit to \"1/nm\" or \"1/A\"",
                    measured->name, fmax(measured->first, measured->last),
                    facts->hints_per_nm ? "header" : "range");
    return DEBYE_OK;
}

static debye_status check_axis_file(setting_values *settings, setting_id file,
                                    const curve *measured, const listener *caller,
                                    debye_error *error) {
    static const setting_id reader_of[] = {
        [X_Q] = Q_FILE, [X_TWO_THETA] = TWO_THETA_FILE, [X_R] = R_FILE};
    const curve_facts *facts = &measured->facts;
    if (facts->axis == X_OTHER)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the header says that x is '%s', which %s cannot use; convert it, or "
                    "correct the header",
                    measured->name, facts->x_name, setting_name(file));
    if (facts->axis != X_UNSTATED && reader_of[facts->axis] != file)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the header says that this axis belongs in %s, not in %s; use that "
                    "setting, or correct the header",
                    measured->name, setting_name(reader_of[facts->axis]), setting_name(file));
    if (file != Q_FILE)
        return DEBYE_OK;
    if (facts->axis == X_UNSTATED && !setting_was_given(&settings->of[Q_UNIT]) &&
        (facts->hints_two_theta || curve_seems_two_theta(measured)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: x (up to %g) would be read as q, but the file's %s suggests 2 theta; use "
                    "two_theta.file, or set q.unit to \"1/A\" or \"1/nm\"",
                    measured->name, fmax(measured->first, measured->last),
                    facts->hints_two_theta ? "header" : "range");
    return axis_take_unit(settings, measured, caller, error);
}

static debye_status read_axis(setting_values *settings, axis_kind axis, pool *memory,
                              const listener *caller, table_axis *made, debye_error *error) {
    const setting_id file = axis_setting(axis, AXIS_FILE);
    const char *name = setting_name(file);
    const double most = setting_rules[axis_setting(axis, AXIS_VALUES)].most;
    const curve_query query = {.use = CURVE_AS_AXIS, .axis = axis_as_stated(axis)};
    curve measured;
    TRY(curve_read(settings->of[file].text, &query, memory, caller, &measured, error));
    TRY(check_axis_file(settings, file, &measured, caller, error));
    if (measured.rows > MOST_AXIS_POINTS)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: %s has %zu rows, and the limit is %d",
                    measured.name, name, measured.rows, MOST_AXIS_POINTS);
    for (size_t i = 0; i < measured.rows; i++)
        if (measured.x[i] < 0 || measured.x[i] > most)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s:%zu: %s has %g, and %.*s must be from 0 to %g; remove the row",
                        measured.name, measured.line[i], name, measured.x[i],
                        (int)strcspn(name, "."), name, most);
    made->count = measured.rows;
    made->value = measured.x;
    return DEBYE_OK;
}

void axis_survey(table_axis *made) {
    const double *value = made->value;
    if (made->count > 1)
        made->step = fmax(0, (value[made->count - 1] - value[0]) / (double)(made->count - 1));
    made->min = made->max = value[0];
    for (size_t i = 1; i < made->count; i++) {
        made->min = fmin(made->min, value[i]);
        made->max = fmax(made->max, value[i]);
        if (fabs(value[i] - value[0] - (double)i * made->step) > WHOLE_STEPS * made->step)
            made->step = 0;
    }
}

setting_id axis_foremost(const setting_values *settings, axis_kind axis) {
    setting_id foremost = axis_setting(axis, AXIS_MIN);
    for (axis_form form = 0; form < AXIS_FORMS; form++)
        if (settings->of[axis_setting(axis, form)].source > settings->of[foremost].source)
            foremost = axis_setting(axis, form);
    return foremost;
}

void axis_drop(setting_values *settings, axis_kind axis) {
    for (axis_form form = 0; form < AXIS_FORMS; form++)
        settings->of[axis_setting(axis, form)].source = SOURCE_NONE;
}

debye_status axis_make(setting_values *settings, axis_kind axis, double default_scale, pool *memory,
                       const listener *caller, table_axis *made, debye_error *error) {
    axis_settings own = {.axis = axis};
    for (axis_form form = 0; form < AXIS_FORMS; form++)
        own.of[form] = &settings->of[axis_setting(axis, form)];
    const axis_form list =
        own.of[AXIS_FILE]->source > own.of[AXIS_VALUES]->source ? AXIS_FILE : AXIS_VALUES;
    const bool listed = setting_was_given(own.of[list]);
    const axis_form end = listed ? list : AXIS_MAX;
    *made = (table_axis){.where = own.of[end]->where, .name = name_of(own, end)};
    if (listed)
        TRY(displace_range(own, list, error));
    if (list == AXIS_FILE) {
        TRY(read_axis(settings, axis, memory, caller, made, error));
    } else if (listed) {
        made->count = own.of[AXIS_VALUES]->count;
        made->value = own.of[AXIS_VALUES]->numbers;
    } else {
        for (axis_form form = AXIS_MIN; form <= AXIS_STEP; form++)
            own.of[form]->number *= setting_was_given(own.of[form]) ? 1 : default_scale;
        TRY(make_range(own, memory, caller, made, error));
    }
    axis_survey(made);
    return DEBYE_OK;
}
