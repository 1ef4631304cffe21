/* Profiles on q, and a resolution for each point of the data. */
#include "fitting.h"

#define DIMER "structure.file=dimer.xyz radiation=unit "

/* Two unit scatterers 30 A apart, under a Gaussian: the midpoint rule at 1/50 of its sigma. */
static double smeared_dimer(double q, double sigma) {
    double sum = 0;
    for (int k = -400; k < 400; k++) {
        const double x = (k + 0.5) / 50;
        sum += dimer_intensity(q + x * sigma, 30) * exp(-x * x / 2) / (50 * sqrt(2 * M_PI));
    }
    return sum;
}

/* Two settings of a detector, which share their q and differ in their resolution. */
static void write_sans(const char *header, bool has_errors, double unit, double fwhm) {
    write_file("dimer.xyz", "2\n\nC 0 0 0\nC 30 0 0\n");
    text_buffer text = {0};
    text_add(&text, "%s\n", header);
    for (int i = 0; i < 60; i++) {
        const double q = 0.02 + 0.01 * (i - i % 2), dq = i % 2 ? 0.03 : 0.01 * (i % 4);
        text_add(&text, "%.10g %.12g %s%g\n", q * unit,
                 smeared_dimer(q, hypot(dq, fwhm / sqrt(8 * M_LN2))), has_errors ? "0.01 " : "",
                 dq * unit);
    }
    write_file("data", text_string(&text));
    text_release(&text);
}

TEST(each_point_is_smeared_by_its_own_row_in_either_unit) {
    write_sans("# q (1/A) I error dq", true, 1, 0);
    assert_ok(try_fit(DIMER "fit.free=[]", "instrument.dq_column=4 fit.range=[0.1,0.5]"));
    assert_near(fitted_rw(), 0, 1e-5);
    assert_ok(try_fit(DIMER "fit.free=[]", "fit.range=[0.1,0.5]"));
    assert_true(fitted_rw() > 0.01);
    write_sans("", false, 10, 0.04);
    assert_ok(
        try_fit(DIMER "fit.free=[] q.unit=1/nm", "instrument.dq_column=3 instrument.fwhm=0.4"));
    assert_near(fitted_rw(), 0, 1e-5);
    assert_ok(try_fit(DIMER "q.unit=1/nm fit.free=[\"instrument.fwhm\"]",
                      "instrument.dq_column=3 output.intensity=i output.partials=weighted"));
    assert_near(fitted("instrument.fwhm"), 0.4, 1e-3);
    assert_near(debye_result(job, "intensity")->column[1][9],
                debye_result(job, "fit")->column[3][9], 1e-4);
}

TEST(a_column_that_cannot_be_the_resolution_is_refused) {
    static const char *const cases[][2] = {
        {"instrument.dq_column=5", "have 4 columns"},
        {"instrument.dq_column=3", "holds its errors"},
        {"instrument.dq_column=2", "holds the curve"},
        {"instrument.dq_column=4 fit.columns=[1,2,4]", "holds its errors"},
        {"instrument.dq_column=2 fit.columns=[1,3]", "must be a standard deviation"},
        {"instrument.dq_column=4 instrument.eta=0.5", "needs a profile width"},
        {"instrument.dq_column=4 output.intensity=i q.values=[1]", "has another axis"}};
    write_sans("# q (1/A) I error dq", true, 1, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_fit(DIMER "fit.free=[]", cases[i][0]), cases[i][1]);
    fresh_job();
    use_settings(DIMER "instrument.dq_column=4");
    assert_refused(debye_run(job, &failure), "no effect without fit.data");
}

/* The header of the data has the true values. */
TEST(a_pseudo_voigt_is_found_with_no_start_and_from_a_gaussian) {
    static const char *const names[] = {"thermal.biso", "instrument.fwhm", "instrument.dq_over_q",
                                        "instrument.eta"};
    static const double truth[] = {0.4, 0.08, 0.004, 0.2};
    for (int start = 0; start < 2; start++) {
        fresh_job();
        assert_ok(debye_read_run_file(job, SOURCE_DIR "/configs/fit_profile.cfg", &failure));
        use_settings("output.fit=fit.dat output.plot=fit.svg");
        use_settings(start ? "instrument.eta=0 instrument.fwhm=0.02" : "");
        assert_ok(debye_run(job, &failure));
        for (size_t i = 0; i < COUNT_OF(names); i++)
            assert_near(fitted(names[i]), truth[i], 3 * sigma_of(names[i]));
        assert_near(json_number(debye_report(job), "chi2"), 1, 0.25);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_point_is_smeared_by_its_own_row_in_either_unit),
        CASE(a_column_that_cannot_be_the_resolution_is_refused),
        CASE(a_pseudo_voigt_is_found_with_no_start_and_from_a_gaussian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
