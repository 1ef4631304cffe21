/* From the settings to a fit: its data, the request for the data's points, and that for any other
   outputs, which are computed at the fitted values. */
#include "config/motif.h"
#include "config/steps.h"

enum { USUAL_ITERATIONS = 100 };

static debye_status refuse_orphans(const setting_value *of, debye_error *error) {
    for (setting_id id = 0; id < SETTING_COUNT; id++)
        if ((id == OUTPUT_FIT || id == OUTPUT_REFINED || id == INSTRUMENT_DQ_COLUMN ||
             setting_is_in(id, "fit")) &&
            setting_was_given(&of[id]))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s has no effect without fit.data; name the measured curve there",
                        of[id].where, setting_name(id));
    return DEBYE_OK;
}

/* Data from memory stand over a run file's, and over fit.data unless that was set after them. */
debye_status config_take_data(const config_input *input, configuration *config,
                              debye_error *error) {
    setting_value *of = config->settings.of;
    if (!of[FIT_DATA].text && input->data->rows == 0)
        return refuse_orphans(of, error);
    const bool is_named = input->data->rows == 0 || of[FIT_DATA].source >= SOURCE_CALLER;
    if (is_named && !of[FIT_DATA].in_memory)
        return config_read_data(of, config_likely_axis(&config->settings), &config->memory,
                                input->caller, &config->data, error);
    const setting_id column =
        setting_was_given(&of[FIT_COLUMNS]) ? FIT_COLUMNS : INSTRUMENT_DQ_COLUMN;
    if (setting_was_given(&of[column]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s applies to a file, but the data are given in memory; remove it",
                    of[column].where, setting_name(column));
    if (is_named) {
        config->data = *(const curve *)of[FIT_DATA].in_memory;
        return DEBYE_OK;
    }
    if (of[FIT_DATA].text)
        tell(input->caller, DEBYE_NOTE,
             "%sfit.data is ignored, because the data are given in memory", of[FIT_DATA].where);
    config->data = *input->data;
    of[FIT_DATA] =
        (setting_value){.source = SOURCE_CALLER, .where = "", .count = 1, .text = "(from memory)"};
    return DEBYE_OK;
}

static debye_status check_counts(const configuration *config, size_t points, size_t free,
                                 debye_error *error) {
    const setting_value *range = &config->settings.of[FIT_RANGE];
    if (points > MOST_AXIS_POINTS)
        return FAIL(error, DEBYE_BAD_INPUT, "%s has %zu points to fit, and the limit is %d",
                    config->data.name, points, MOST_AXIS_POINTS);
    if (points <= free)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s has %zu point%s%s, for %zu free parameter%s; a fit needs more points "
                    "than parameters",
                    range->where, config->data.name, points, points == 1 ? "" : "s",
                    setting_was_given(range) ? " in fit.range" : "", free, free == 1 ? "" : "s");
    return DEBYE_OK;
}

static table_axis axis_of_points(const fit_block *points) {
    table_axis axis = {.count = points->count, .value = points->x};
    axis_survey(&axis);
    return axis;
}

/* With no other output, an end of the axis that lies among the points may be meant to cut them. */
static debye_status check_idle_axis(const setting_values *settings, const measurement *data,
                                    const listener *caller, debye_error *error) {
    const setting_value *of = settings->of;
    const table_axis ends = axis_of_points(&data->points);
    const double slack = 1e-9 * ends.max;
    for (axis_form form = AXIS_MIN; form <= AXIS_MAX; form++) {
        const setting_id id = axis_setting(data->axis, form);
        if (setting_was_given(&of[id]) && !setting_was_given(&of[FIT_RANGE]) &&
            of[id].number > ends.min + slack && of[id].number < ends.max - slack)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s does not limit the points of a fit, and the data go from %g to %g; "
                        "choose the points with fit.range, or remove it to fit them all",
                        of[id].where, setting_name(id), ends.min, ends.max);
    }
    const setting_id own = axis_foremost(settings, data->axis);
    if (setting_was_given(&of[own]))
        tell(caller, DEBYE_WARNING,
             "%s%s has no effect on a fit, which uses the points of the data; select points with "
             "fit.range",
             of[own].where, setting_name(own));
    return DEBYE_OK;
}

/* Finds the curves that are wanted besides the fit, and whether they need a run of their own. The
   table of a screening takes the place of the intensity's blocks. */
static debye_status find_others(const config_input *input, const configuration *config,
                                const measurement *data, bool *others, bool *need_a_run,
                                debye_error *error) {
    const setting_value *of = config->settings.of;
    const bool screens = config->model.keeps_frames_apart;
    for (curve_kind which = 0; which < CURVE_KINDS; which++) {
        const setting_value *output = &of[config_output_of(which)];
        if (screens && (input->asked[which] || (output->text && which != CURVE_INTENSITY)))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s is not available from a fit with %s, which gives one row for each "
                        "structure; to get it, fit the best structure by itself",
                        output->where, setting_name(config_output_of(which)),
                        config_screening_cause(of));
        others[which] = !screens && (input->asked[which] || output->text);
        *need_a_run |=
            others[which] && (which != data->curve || axis_is_set(&config->settings, data->axis) ||
                              of[OUTPUT_PARTIALS].choice != PARTIALS_NONE);
    }
    if (*need_a_run)
        return DEBYE_OK;
    if (of[OUTPUT_PARTIALS].choice != PARTIALS_NONE)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%soutput.partials has no effect on output.fit; remove it, or set output.%s too",
            of[OUTPUT_PARTIALS].where, curve_name(data->curve));
    return check_idle_axis(&config->settings, data, input->caller, error);
}

static debye_status add_resolution(const setting_value *column, const measurement *data,
                                   pool *memory, curve_request *request, debye_error *error) {
    if (!setting_was_given(column) || !request->wants[CURVE_INTENSITY])
        return DEBYE_OK;
    if (!request->shown.is_of_data || !data->dq)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sinstrument.dq_column gives the resolution only at the q of the data, but "
                    "output.intensity has another axis; remove that axis or that output",
                    column->where);
    double *dq = POOL_ARRAY(memory, double, data->points.count);
    if (!dq)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->points.count; i++)
        dq[i] = data->dq[i] / request->per_angstrom;
    request->dq = dq;
    return DEBYE_OK;
}

/* The settings are judged against the fitted curve and the others together, as some have an effect
   on just one of them. `on_data` puts the data's points in place of the axis. */
static debye_status make_request(configuration *config, setting_values *settings, bool on_data,
                                 const listener *caller, curve_request *request,
                                 debye_error *error) {
    experiment *made = config->model.experiments;
    const measurement *data = made->data;
    if (on_data) {
        axis_drop(settings, data->axis);
        settings->of[axis_setting(data->axis, AXIS_VALUES)] =
            (setting_value){.source = SOURCE_CALLER,
                            .where = "",
                            .count = data->points.count,
                            .numbers = data->points.x};
    }
    request->wants[data->curve] = true;
    TRY(config_request(settings, &config->memory, caller, request, &made->instrument, error));
    if (on_data) {
        table_axis *axis = data->axis == AXIS_R ? &request->r : &request->shown;
        axis_drop(settings, data->axis);
        axis->is_of_data = true;
        axis->where = settings->of[FIT_DATA].where;
        axis->name = setting_name(FIT_DATA);
    }
    return DEBYE_OK;
}

static debye_status make_requests(const config_input *input, configuration *config,
                                  measurement *data, debye_error *error) {
    curve_request *request = &config->model.experiments->request;
    bool others[CURVE_KINDS] = {false}, need_a_run = false;
    TRY(find_others(input, config, data, others, &need_a_run, error));
    config->fit_settings = config->settings;
    config->fit_settings.of[OUTPUT_PARTIALS].choice = PARTIALS_NONE;
    if (need_a_run) {
        memcpy(request->wants, others, sizeof others);
        TRY(make_request(config, &config->settings, !axis_is_set(&config->settings, data->axis),
                         input->caller, request, error));
        memcpy(request->wants, others, sizeof others);
    }
    memcpy(data->request.wants, others, sizeof others);
    data->request.wants[CURVE_DISTANCES] = false;
    TRY(make_request(config, &config->fit_settings, true,
                     need_a_run ? &(listener){0} : input->caller, &data->request, error));
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        data->request.wants[which] = which == data->curve;
    if (!need_a_run)
        config->settings = config->fit_settings;
    const setting_value *column = &config->settings.of[INSTRUMENT_DQ_COLUMN];
    TRY(add_resolution(column, data, &config->memory, request, error));
    return add_resolution(column, data, &config->memory, &data->request, error);
}

/* Widths on q that are free and were not set start at a share of the largest q. That is a small one
   for the profile of a powder pattern, whose tails reach 40 widths. */
static void start_widths(setting_value *of, bool had_fwhm, bool had_ratio, double largest_q) {
    static const double share = 0.005;
    const bool has_fwhm = setting_was_given(&of[INSTRUMENT_FWHM]);
    if (has_fwhm && !had_fwhm)
        setting_put(&of[INSTRUMENT_FWHM], share * largest_q);
    if (setting_was_given(&of[INSTRUMENT_DQ_OVER_Q]) && !had_ratio &&
        (has_fwhm || setting_was_given(&of[INSTRUMENT_ETA])))
        setting_put(&of[INSTRUMENT_DQ_OVER_Q], share / 2);
}

debye_status config_fit(const config_input *input, configuration *config, free_list *list,
                        debye_error *error) {
    setting_value *of = config->settings.of;
    measurement *data = POOL_ARRAY(&config->memory, measurement, 1);
    if (!data)
        return OUT_OF_MEMORY(error);
    config->model.experiments->data = data;
    config->max_iterations =
        setting_was_given(&of[FIT_ITERATIONS]) ? (int)of[FIT_ITERATIONS].number : USUAL_ITERATIONS;
    TRY(config_choose_curve(&config->settings, &config->data, input->caller, data, error));
    fit_block *points = &data->points;
    TRY(config_points(of, &config->data, axis_setting(data->axis, AXIS_VALUES), &config->memory,
                      points, error));
    TRY(config_resolution(of, &config->data, &config->memory, data, error));
    const table_axis ends = axis_of_points(points);
    const bool had_fwhm = setting_was_given(&of[INSTRUMENT_FWHM]);
    const bool had_ratio = setting_was_given(&of[INSTRUMENT_DQ_OVER_Q]);
    TRY(config_free(&config->settings, data->axis, &config->memory, list, error));
    start_widths(of, had_fwhm, had_ratio, ends.max);
    for (size_t j = 0; j < list->count; j++)
        points->background_terms += list->of[j].id == PARAM_BACKGROUND;
    TRY(config_added_curves(config, input->caller, data, error));
    /* A G(r) made from q up to q.max has one independent point in each pi / q.max of r. */
    if (data->curve == CURVE_PDF)
        points->oversampling =
            (double)points->count /
            ((ends.max - ends.min) * (of[Q_MAX].number / q_per_angstrom(of)) / M_PI + 1);
    TRY(check_counts(config, points->count, list->count, error));
    return make_requests(input, config, data, error);
}
