/* Reads the measured curve, and refuses points that cannot be weighed. */
#include "config/steps.h"

/* Past these, the sums of squares overflow. */
static const double least_size = 1e-100, most_size = 1e100;

debye_status config_read_data(const setting_value *of, curve_axis axis, pool *memory,
                              const listener *caller, curve *measured, debye_error *error) {
    const setting_value *chosen = &of[FIT_COLUMNS];
    const char *path = of[FIT_DATA].text;
    curve_query query = {
        .use = CURVE_AS_DATA, .axis = axis, .dq_column = (size_t)of[INSTRUMENT_DQ_COLUMN].number};
    if (!setting_was_given(chosen))
        return curve_read(path, &query, memory, caller, measured, error);
    size_t *columns = query.columns;
    bool is_sound = chosen->count == 2 || chosen->count == 3;
    for (size_t i = 0; is_sound && i < chosen->count; i++) {
        columns[i] = (size_t)chosen->numbers[i];
        is_sound = (double)columns[i] == chosen->numbers[i];
    }
    if (!is_sound || columns[0] == columns[1] || columns[0] == columns[2] ||
        columns[1] == columns[2])
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.columns must be different whole numbers: the columns, counted from 1, "
                    "of x, y and optionally sigma, as in [1, 2] or [1, 2, 4]",
                    chosen->where);
    TRY(curve_read(path, &query, memory, caller, measured, error));
    if (columns[2] > 3 && !measured->sigma)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.columns takes sigma from column %zu, but %s has no such column; for "
                    "data with no errors, give two columns",
                    chosen->where, columns[2], measured->name);
    return DEBYE_OK;
}

static debye_status settle_weights(setting_value *weights, const curve *measured,
                                   debye_error *error) {
    if (!setting_was_given(weights)) {
        weights->source = SOURCE_DEFAULT;
        weights->choice = measured->sigma ? WEIGHTS_SIGMA : WEIGHTS_NONE;
        weights->text = setting_word(&setting_rules[FIT_WEIGHTS], (size_t)weights->choice);
        weights->count = 1;
    }
    if (weights->choice == WEIGHTS_SIGMA && !measured->sigma)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.weights is \"sigma\", but %s has no column of errors; name one in "
                    "fit.columns, or use \"poisson\" or \"none\"",
                    weights->where, measured->name);
    return DEBYE_OK;
}

static bool is_in_range(const setting_value *range, double x) {
    return !setting_was_given(range) || (x >= range->numbers[0] && x <= range->numbers[1]);
}

static double error_of(const curve *measured, int weights, size_t row) {
    return weights == WEIGHTS_SIGMA     ? measured->sigma[row]
           : weights == WEIGHTS_POISSON ? sqrt(measured->y[row])
                                        : 1;
}

static debye_status refuse_error(const setting_value *of, const curve *measured, size_t row,
                                 debye_error *error) {
    const int weights = of[FIT_WEIGHTS].choice;
    size_t bad = 0, all = 0;
    for (size_t i = 0; i < measured->rows; i++) {
        const bool counts = is_in_range(&of[FIT_RANGE], measured->x[i]);
        all += counts;
        bad += counts && !(error_of(measured, weights, i) > 0);
    }
    if (weights == WEIGHTS_POISSON)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%s:%zu: fit.weights = \"poisson\" divides by the data, which are %g here, and zero or "
            "negative at %zu of the %zu points; exclude those with fit.range, or use other weights",
            measured->name, measured->line[row], measured->y[row], bad, all);
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s:%zu: the error (sigma) is %g here, and zero, negative or missing at %zu of the "
                "%zu points; %s, or set fit.weights to \"none\" or \"poisson\"",
                measured->name, measured->line[row], measured->sigma[row], bad, all,
                bad < all               ? "correct those rows, exclude them with fit.range"
                : measured->columns > 3 ? "name the column of errors, as in fit.columns = [1, 2, 4]"
                                        : "supply valid errors");
}

static debye_status check_point(const setting_value *of, const curve *measured, setting_id axis,
                                size_t row, debye_error *error) {
    const char *name = setting_name(axis);
    const double x = measured->x[row], sigma = error_of(measured, of[FIT_WEIGHTS].choice, row);
    if (x < 0 || x > setting_rules[axis].most)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: %.*s is %g, and must be from 0 to %g; leave the row out with "
                    "fit.range",
                    measured->name, measured->line[row], (int)strcspn(name, "."), name, x,
                    setting_rules[axis].most);
    if (!(sigma > 0))
        return refuse_error(of, measured, row, error);
    if (sigma < least_size || sigma > most_size || fabs(measured->y[row]) / sigma > most_size)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s:%zu: %g with an error of %g is too large or too small to fit; correct the "
                    "row, or rescale the data",
                    measured->name, measured->line[row], measured->y[row], sigma);
    return DEBYE_OK;
}

static debye_status refuse_range(const setting_value *range, const curve *measured,
                                 debye_error *error) {
    double least = INFINITY, most = -INFINITY;
    for (size_t row = 0; row < measured->rows; row++) {
        least = fmin(least, measured->x[row]);
        most = fmax(most, measured->x[row]);
    }
    return FAIL(error, DEBYE_BAD_INPUT,
                "%sfit.range = [%g, %g] has no points of %s, which go from %g to %g; give a "
                "range within that",
                range->where, range->numbers[0], range->numbers[1], measured->name, least, most);
}

debye_status config_resolution(const setting_value *of, const curve *measured, pool *memory,
                               measurement *data, debye_error *error) {
    if (!measured->dq || data->axis != AXIS_Q)
        return DEBYE_OK;
    double *dq = POOL_ARRAY(memory, double, data->points.count), largest = 0;
    if (!dq)
        return OUT_OF_MEMORY(error);
    data->dq = dq;
    for (size_t row = 0; row < measured->rows; row++)
        largest = fmax(largest, measured->x[row]);
    for (size_t row = 0; row < measured->rows; row++) {
        if (!is_in_range(&of[FIT_RANGE], measured->x[row]))
            continue;
        if (!(measured->dq[row] >= 0 && measured->dq[row] <= largest))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s:%zu: the resolution is %g here, and must be a standard deviation of q, "
                        "from 0 to %g; check instrument.dq_column, or leave the row out with "
                        "fit.range",
                        measured->name, measured->line[row], measured->dq[row], largest);
        *dq++ = measured->dq[row];
    }
    return DEBYE_OK;
}

debye_status config_points(setting_value *of, const curve *measured, setting_id axis, pool *memory,
                           fit_block *points, debye_error *error) {
    const setting_value *range = &of[FIT_RANGE];
    if (setting_was_given(range) && (range->count != 2 || range->numbers[0] > range->numbers[1]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfit.range must be two numbers, the lower first, as in [0.01, 0.5]",
                    range->where);
    TRY(settle_weights(&of[FIT_WEIGHTS], measured, error));
    double *x = POOL_ARRAY(memory, double, 3 * measured->rows);
    if (!x)
        return OUT_OF_MEMORY(error);
    double *y = x + measured->rows, *sigma = y + measured->rows;
    *points = (fit_block){
        .x = x, .y = y, .error = sigma, .errors_are_true = of[FIT_WEIGHTS].choice != WEIGHTS_NONE};
    bool any = false;
    for (size_t row = 0; row < measured->rows; row++) {
        if (!is_in_range(range, measured->x[row]))
            continue;
        TRY(check_point(of, measured, axis, row, error));
        x[points->count] = measured->x[row];
        y[points->count] = measured->y[row];
        sigma[points->count] = error_of(measured, of[FIT_WEIGHTS].choice, row);
        any |= fabs(y[points->count]) > least_size * sigma[points->count];
        points->count++;
    }
    if (points->count == 0)
        return refuse_range(range, measured, error);
    return any ? DEBYE_OK
               : FAIL(error, DEBYE_BAD_INPUT,
                      "%s: the data are 0 at every point that is to be fitted; check fit.columns "
                      "and fit.range",
                      measured->name);
}
