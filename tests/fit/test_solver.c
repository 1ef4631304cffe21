/* Least squares on models whose answers are known in closed form. */
#include <gsl/gsl_errno.h>

#include "base/error.h"
#include "fit/solver.h"
#include "support.h"

enum { POINTS = 40 };

static double x[POINTS], y[POINTS], sigma[POINTS];
static double (*formula)(const double *values, double at);
static fit_block block;
static fit_term term;
static fit_parameter parameters[4];
static fit_problem problem;
static fit_solution found;

static debye_status by_formula(void *context, const double *values, double *const *curves,
                               debye_error *error) {
    int *calls_left = context;
    if (calls_left && (*calls_left)-- == 0)
        return FAIL(error, DEBYE_STOPPED, "stopped");
    for (size_t k = 0; k < POINTS; k++)
        curves[0][k] = formula(values, x[k]);
    return DEBYE_OK;
}

/* Data with no noise, at x = 1, 2, ..., and parameters that start at 0 and are all but unbounded.
 */
static void pose(double (*model)(const double *, double), size_t count, const double *truth) {
    formula = model;
    for (size_t k = 0; k < POINTS; k++) {
        x[k] = (double)k + 1;
        y[k] = model(truth, x[k]);
        sigma[k] = 0.01;
    }
    block = (fit_block){POINTS, x, y, sigma, true, 1, 0, 0};
    term = (fit_term){.factor = 1};
    problem = (fit_problem){1, 1, count, &block, &term, parameters, 100, .model = by_formula};
    for (size_t j = 0; j < count; j++)
        parameters[j] = (fit_parameter){.min = -1e3, .max = 1e3, .typical = 1};
    block.background_terms = 2;
    assert_ok(fit_solution_make(&problem, scratch_memory(), &found, &failure));
    block.background_terms = 0;
}

static debye_status solve(void) {
    return fit_solve(&problem, true, &found, &failure);
}

static double line(const double *values, double at) {
    return values[0] * at;
}

static double constant(const double *values, double at) {
    (void)values;
    (void)at;
    return 1;
}

static double decay(const double *values, double at) {
    return exp(-values[0] * at);
}

/* The textbook's regression of y on x, with the slope once as a parameter and once as a term. */
TEST(a_straight_line_has_the_values_and_uncertainties_of_linear_regression) {
    for (int errors_are_true = 0; errors_are_true < 2; errors_are_true++) {
        pose(line, 1, (double[]){0.3});
        uint64_t seed = 5;
        double sx = 0, sy = 0, sxx = 0, sxy = 0, squares = 0, data = 0;
        for (size_t k = 0; k < POINTS; k++) {
            y[k] += 2 + (double)(next_random(&seed) % 100) / 2000;
            sx += x[k], sy += y[k], sxx += x[k] * x[k], sxy += x[k] * y[k];
        }
        const double spread = POINTS * sxx - sx * sx, slope = (POINTS * sxy - sx * sy) / spread;
        const double offset = (sy - slope * sx) / POINTS;
        for (size_t k = 0; k < POINTS; k++)
            squares += pow(y[k] - offset - slope * x[k], 2), data += y[k] * y[k];
        /* The scatter is above the errors of 0.01, so that chi2 widens the uncertainties. */
        assert_true(squares / POINTS > 1.5e-4);
        const double error = 3 * sqrt(squares / (errors_are_true ? POINTS : POINTS - 2));
        block.errors_are_true = errors_are_true;
        block.oversampling = 9;
        for (block.background_terms = 1; block.background_terms < 3; block.background_terms++) {
            problem.count = 2 - block.background_terms;
            formula = problem.count ? line : constant;
            found.parameters[0].value = 0;
            assert_ok(solve());
            const fit_estimate *own =
                problem.count ? &found.parameters[0] : &found.blocks->background[1];
            assert_near(own->value, slope, 0.04 * own->sigma / 3);
            assert_near(own->sigma / (error * sqrt(POINTS / spread)), 1, 1e-4);
            /* With no parameter the model is the constant 1. */
            assert_near(found.blocks->background[0].value + !problem.count, offset, 1e-3);
            assert_near(found.blocks->background[0].sigma / (error * sqrt(sxx / spread)), 1, 1e-4);
            assert_near(found.chi2 / (squares / 1e-4 / POINTS), 1, 1e-4);
            assert_near(found.rw / sqrt(squares / data), 1, 1e-4);
            assert_near(found.blocks->fitted[9], offset + 10 * slope, 1e-3);
        }
    }
}

TEST(a_start_at_the_minimum_has_converged) {
    pose(decay, 1, (double[]){0.1});
    term.is_free = true;
    found.parameters[0].value = 0.1;
    assert_ok(solve());
    assert_true(found.converged);
    assert_int_equal(found.iterations, 0);
    assert_near(found.factors->value, 1, 1e-12);
}

static double bent_line(const double *values, double at) {
    return values[0] * at + values[1] * at * at / POINTS;
}

/* With b held at its bound, a is the regression of what is left. */
TEST(a_minimum_past_a_bound_ends_on_it_with_the_others_at_their_best) {
    pose(bent_line, 2, (double[]){1, 1});
    parameters[1].max = 0.5;
    assert_ok(solve());
    double sxy = 0, sxx = 0;
    for (size_t k = 0; k < POINTS; k++)
        sxy += x[k] * (y[k] - 0.5 * x[k] * x[k] / POINTS), sxx += x[k] * x[k];
    assert_true(found.converged && found.parameters[1].at_bound && !found.parameters[0].at_bound);
    assert_near(found.parameters[1].value, 0.5, 0);
    assert_near(found.parameters[0].value, sxy / sxx, 1e-3);
}

static double bell(const double *values, double at) {
    return exp(-pow(values[0] * at, 2));
}

TEST(a_parameter_with_no_derivative_at_zero_leaves_it) {
    pose(bell, 1, (double[]){0.05});
    parameters[0] = (fit_parameter){.kind = FIT_SQUARED, .max = 10, .typical = 0.05};
    assert_ok(solve());
    assert_near(found.parameters[0].value, 0.05, 1e-8);
}

static double with_idle_parameters(const double *values, double at) {
    return exp(-(values[0] + values[1]) * at) + values[3] * at / POINTS;
}

TEST(parameters_with_no_effect_or_the_same_effect_are_undetermined_and_spoil_no_other) {
    pose(with_idle_parameters, 4, (double[]){0.1, 0.1, 0, 0.4});
    assert_ok(solve());
    assert_true(found.converged);
    for (size_t j = 0; j < 3; j++)
        assert_true(isnan(found.parameters[j].sigma));
    assert_near(found.parameters[0].value + found.parameters[1].value, 0.2, 1e-7);
    assert_near(found.parameters[2].value, 0, 0);
    assert_near(found.parameters[3].value, 0.4, 1e-7);
    assert_near(found.parameters[3].sigma, 0.0027, 2e-4); /* sigma / |x / POINTS|, and a little */
}

static double with_a_cliff(const double *values, double at) {
    return values[0] > 0.15 ? NAN : decay(values, at);
}

TEST(values_with_no_curve_are_stepped_back_from_and_never_taken_for_a_minimum) {
    pose(decay, 1, (double[]){0.3});
    formula = with_a_cliff;
    assert_ok(solve());
    assert_true(!found.converged && found.met_no_curve);
    assert_near(found.parameters[0].value, 0.14, 0.01);
    found.parameters[0].value = 0.2;
    assert_refused(solve(), "the model has no value at the data's x = 1");
    assert_null(gsl_set_error_handler(NULL));
}

TEST(a_failure_of_the_model_ends_the_fit_at_once) {
    for (int calls = 0; calls < 6; calls++) {
        int left = calls;
        pose(decay, 1, (double[]){0.3});
        problem.context = &left;
        assert_ends(solve(), DEBYE_STOPPED, "stopped");
        assert_int_equal(left, -1);
    }
}

static double farthest;

/* As a grid of sizes does, it changes everywhere once it has seen a new value. */
static double refined_on_sight(const double *values, double at) {
    farthest = fmax(farthest, values[0]);
    return bent_line(values, at) + (farthest > 1.005 ? 1e-3 * sin(at) : 0);
}

TEST(a_model_that_is_refined_between_two_curves_spoils_no_uncertainty) {
    double sigmas[2];
    for (int refined = 0; refined < 2; refined++) {
        pose(bent_line, 2, (double[]){1, 1});
        formula = refined ? refined_on_sight : bent_line;
        parameters[0].kind = FIT_ROUGH;
        found.parameters[0].value = found.parameters[1].value = 1;
        assert_ok(solve());
        assert_true(found.converged);
        sigmas[refined] = found.parameters[1].sigma;
    }
    assert_near(sigmas[1] / sigmas[0], 1, 1e-6);
}

static double two_minima(const double *values, double at) {
    return values[0] * values[0] * at + 0.1 * values[0] + values[1] * sqrt(at) / 100;
}

static double ripple(const double *values, double at) {
    return sin(values[0] * at);
}

TEST(the_lowest_minimum_is_found_from_a_start_in_another) {
    pose(two_minima, 2, (double[]){3, 1});
    parameters[0] = parameters[1] = (fit_parameter){.min = -4, .max = 4, .typical = 1, .degree = 2};
    found.parameters[0].value = -3;
    assert_ok(solve());
    assert_near(found.parameters[0].value, 3, 1e-6);

    pose(ripple, 1, (double[]){1.4});
    parameters[0].scan_step = M_PI / 2 / POINTS;
    found.parameters[0].value = 1;
    assert_ok(solve());
    assert_near(found.parameters[0].value, 1.4, 1e-7);
}

enum { BELLS = 5 };

/* Bells in the first block, and a decay in the second. */
static debye_status bells_and_decay(void *context, const double *values, double *const *curves,
                                    debye_error *error) {
    (void)context, (void)error;
    for (size_t k = 0; k < POINTS; k++) {
        for (size_t t = 0; t < BELLS; t++)
            curves[t][k] = exp(-pow(values[0] * (x[k] - 8 * (double)t), 2));
        curves[BELLS][k] = decay(values, x[k]);
    }
    return DEBYE_OK;
}

TEST(blocks_share_a_parameter_and_no_factor_is_negative) {
    static const double truth[BELLS + 1] = {2, 0, 1, 0, 3, 5};
    double curves[BELLS + 1][POINTS], *rows[BELLS + 1], first[POINTS] = {0}, second[POINTS];
    fit_term terms[BELLS + 1];
    pose(decay, 1, (double[]){0.1});
    for (size_t t = 0; t <= BELLS; t++) {
        rows[t] = curves[t];
        terms[t] = (fit_term){.block = t == BELLS, .is_free = true};
    }
    assert_ok(bells_and_decay(NULL, (double[]){0.12}, rows, NULL));
    for (size_t k = 0; k < POINTS; k++) {
        for (size_t t = 0; t < BELLS; t++)
            first[k] += truth[t] * curves[t][k];
        second[k] = truth[BELLS] * curves[BELLS][k] + 7;
    }
    const fit_block blocks[] = {{POINTS, x, first, sigma, true, 1, 0, 0},
                                {POINTS, x, second, sigma, true, 1, 1, 0}};
    problem =
        (fit_problem){2, BELLS + 1, 1, blocks, terms, parameters, 100, .model = bells_and_decay};
    assert_ok(fit_solution_make(&problem, scratch_memory(), &found, &failure));
    found.parameters[0].value = 0.1;
    assert_ok(solve());
    assert_near(found.parameters[0].value, 0.12, 1e-7);
    for (size_t t = 0; t <= BELLS; t++)
        assert_near(found.factors[t].value, truth[t], 1e-5);
    assert_near(found.blocks[1].background[0].value, 7, 1e-5);
    for (size_t k = 0; k < POINTS; k++)
        first[k] -= 0.2 * curves[1][k];
    assert_ok(solve());
    assert_true(found.factors[1].at_bound && found.factors[1].value == 0 && found.converged);
}

enum { MANY = 100 };

static debye_status many_squares(void *context, const double *values, double *const *curves,
                                 debye_error *error) {
    (void)context, (void)error;
    for (size_t k = 0; k < (size_t)2 * MANY; k++)
        curves[0][k] = pow(values[k / 2], 2);
    return DEBYE_OK;
}

TEST(there_is_no_cap_on_the_parameters) {
    double data[2 * MANY], ones[2 * MANY];
    fit_parameter many[MANY];
    for (size_t k = 0; k < (size_t)2 * MANY; k++) {
        data[k] = 1 + floor((double)k / 2) / MANY;
        ones[k] = 1e-3;
        many[k / 2] = (fit_parameter){.max = 9, .typical = 1};
    }
    block = (fit_block){(size_t)2 * MANY, ones, data, ones, true, 1, 0, 0};
    problem = (fit_problem){
        1, 1, MANY, &block, &(fit_term){.factor = 1}, many, 100, .model = many_squares};
    assert_ok(fit_solution_make(&problem, scratch_memory(), &found, &failure));
    for (size_t j = 0; j < MANY; j++)
        found.parameters[j].value = 1;
    assert_ok(solve());
    for (size_t j = 0; j < MANY; j++) {
        assert_near(found.parameters[j].value, sqrt(data[2 * j]), 1e-5);
        assert_near(found.parameters[j].sigma, 1e-3 / sqrt(8 * data[2 * j]), 1e-7);
    }
}

enum { RAGGED_POINTS = 16 };

/* The steps are the whole numbers. That at 20 fits exactly, that at 22 has a cost of 4, and all
   others are far off. Between them the model is linear, and steep. */
static debye_status ragged_curve(void *context, const double *values, double *const *curves,
                                 debye_error *error) {
    (void)context;
    (void)error;
    const double lower = floor(values[0]), part = values[0] - lower;
    double miss[2];
    for (int n = 0; n < 2; n++)
        miss[n] = lower + n == 20 ? 0 : lower + n == 22 ? 0.5 : 10 * (lower + n - 20);
    for (size_t k = 0; k < RAGGED_POINTS; k++)
        curves[0][k] = 1 + (1 - part) * miss[0] + part * miss[1];
    return DEBYE_OK;
}

static debye_status whole_step(void *context, size_t parameter, double value, double ends[2],
                               debye_error *error) {
    (void)context;
    (void)parameter;
    (void)error;
    ends[0] = sqrt(rint(value) * (rint(value) - 1));
    ends[1] = pow(rint(value), 2) / ends[0];
    return DEBYE_OK;
}

TEST(the_uncertainty_of_a_discrete_parameter_covers_a_step_that_fits_almost_as_well) {
    double ones[RAGGED_POINTS];
    for (size_t k = 0; k < RAGGED_POINTS; k++)
        ones[k] = 1;
    block = (fit_block){RAGGED_POINTS, ones, ones, ones, .errors_are_true = true};
    fit_parameter size = {.kind = FIT_DISCRETE, .min = 5, .max = 80, .typical = 5};
    problem = (fit_problem){
        1, 1, 1, &block, &(fit_term){.factor = 1}, &size, 100, ragged_curve, .step_of = whole_step};
    assert_ok(fit_solution_make(&problem, scratch_memory(), &found, &failure));
    found.parameters->value = 17;
    assert_ok(fit_solve(&problem, true, &found, &failure));
    assert_near(found.parameters->value, 20, 1e-9);
    assert_near(found.parameters->sigma, 2 / sqrt(4), 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_straight_line_has_the_values_and_uncertainties_of_linear_regression),
        CASE(a_start_at_the_minimum_has_converged),
        CASE(a_minimum_past_a_bound_ends_on_it_with_the_others_at_their_best),
        CASE(a_parameter_with_no_derivative_at_zero_leaves_it),
        CASE(parameters_with_no_effect_or_the_same_effect_are_undetermined_and_spoil_no_other),
        CASE(values_with_no_curve_are_stepped_back_from_and_never_taken_for_a_minimum),
        CASE(a_failure_of_the_model_ends_the_fit_at_once),
        CASE(a_model_that_is_refined_between_two_curves_spoils_no_uncertainty),
        CASE(the_lowest_minimum_is_found_from_a_start_in_another),
        CASE(blocks_share_a_parameter_and_no_factor_is_negative),
        CASE(there_is_no_cap_on_the_parameters),
        CASE(the_uncertainty_of_a_discrete_parameter_covers_a_step_that_fits_almost_as_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
