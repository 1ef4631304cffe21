/* The known curves that are added to a fit's model: blanks, and a background that is not free. */
#include "config/steps.h"

static debye_status check_axis(const curve *blank, const curve *data, debye_error *error) {
    const curve_facts *own = &blank->facts, *other = &data->facts;
    if ((own->axis != X_UNSTATED && other->axis != X_UNSTATED && own->axis != other->axis) ||
        (own->is_per_nm && other->is_per_angstrom) || (own->is_per_angstrom && other->is_per_nm))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "the blank %s and the data %s have different axes or units; give both on the same axis",
            blank->name, data->name);
    const bool rises = blank->x[blank->rows - 1] > blank->x[0];
    for (size_t row = 1; row < blank->rows; row++)
        if (rises ? blank->x[row] <= blank->x[row - 1] : blank->x[row] >= blank->x[row - 1])
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s:%zu: the points of a blank must be in order of x, with no x repeated",
                        blank->name, blank->line[row]);
    return DEBYE_OK;
}

/* Finds the two rows that x lies between, and its share of the way from the first to the second. */
static bool find_rows(const curve *blank, double x, size_t rows[2], double *share) {
    const bool rises = blank->x[blank->rows - 1] > blank->x[0];
    rows[0] = rises ? 0 : blank->rows - 1;
    rows[1] = blank->rows - 1 - rows[0];
    const double slack = 1e-9 * fabs(blank->x[rows[1]]);
    if (x < blank->x[rows[0]] - slack || x > blank->x[rows[1]] + slack)
        return false;
    for (size_t middle; middle = (rows[0] + rows[1]) / 2, middle != rows[0] && middle != rows[1];)
        rows[blank->x[middle] > x] = middle;
    const double step = blank->x[rows[1]] - blank->x[rows[0]];
    *share = step > 0 ? (x - blank->x[rows[0]]) / step : 0;
    return true;
}

static double variance_of(const curve *blank, int weights, size_t row) {
    if (weights == WEIGHTS_POISSON)
        return fmax(blank->y[row], 0);
    return blank->sigma && blank->sigma[row] > 0 ? pow(blank->sigma[row], 2) : 0;
}

static debye_status read_blank(configuration *config, size_t index, const listener *caller,
                               const fit_block *points, added_curve *made, debye_error *error) {
    setting_values own = config->settings;
    const curve *given = own.of[FIT_BLANK].in_memory;
    own.of[FIT_DATA].text = own.of[FIT_BLANK].texts[index];
    curve blank = given ? given[index] : (curve){0};
    if (!given)
        TRY(config_read_data(own.of, config->data.facts.axis, &config->memory, caller, &blank,
                             error));
    TRY(check_axis(&blank, &config->data, error));
    double *y = POOL_ARRAY(&config->memory, double, 2 * points->count);
    if (!y)
        return OUT_OF_MEMORY(error);
    double *sigma = y + points->count;
    const int weights = own.of[FIT_WEIGHTS].choice;
    for (size_t k = 0; k < points->count; k++) {
        size_t rows[2];
        double share = 0;
        if (!find_rows(&blank, points->x[k], rows, &share))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "the blank %s goes from %g to %g, but the data have a point at %g; exclude "
                        "it with fit.range",
                        blank.name, blank.x[0], blank.x[blank.rows - 1], points->x[k]);
        y[k] = (1 - share) * blank.y[rows[0]] + share * blank.y[rows[1]];
        /* Neighbouring points share the noise of these rows, so their mean does not lessen it. */
        sigma[k] = sqrt(fmax((1 - share) * variance_of(&blank, weights, rows[0]) +
                                 share * variance_of(&blank, weights, rows[1]),
                             0));
    }
    made->y = y;
    made->sigma = points->errors_are_true ? sigma : NULL;
    return DEBYE_OK;
}

debye_status config_added_curves(configuration *config, const listener *caller, measurement *data,
                                 debye_error *error) {
    const setting_value *of = config->settings.of, *files = &of[FIT_BLANK];
    const setting_value *factors = &of[FIT_BLANK_SCALE], *powers = &of[BACKGROUND_VALUES];
    const fit_block *points = &data->points;
    if (setting_was_given(factors) && factors->count != files->count)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.blank_scale has %zu factors, but fit.blank has %zu files; give one "
                    "factor for each",
                    factors->where, factors->count, files->count);
    data->added = POOL_ARRAY(&config->memory, added_curve, files->count + 1);
    if (!data->added)
        return OUT_OF_MEMORY(error);
    data->added_count = data->blank_count = files->count;
    for (size_t i = 0; i < files->count; i++) {
        data->added[i].factor = setting_was_given(factors) ? factors->numbers[i] : 1;
        TRY(read_blank(config, i, caller, points, &data->added[i], error));
    }
    if (!setting_was_given(powers) || points->background_terms > 0)
        return DEBYE_OK;
    double *y = POOL_ARRAY(&config->memory, double, points->count);
    if (!y)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < points->count; k++)
        for (size_t n = powers->count; n-- > 0;)
            y[k] = y[k] * points->x[k] + powers->numbers[n];
    data->added[data->added_count++] = (added_curve){y, NULL, 1};
    return DEBYE_OK;
}
