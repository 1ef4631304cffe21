/* A fit as its user meets it: the data, the settings, the tables and the screening. */
#include "fitting.h"

#define DIMER "structure.file=dimer"

/* 5 I(q) + 1 - q / 10 of two points 2 A apart, as a row of each q from 0.5 to 10. */
static void write_dimer(const char *header, double unit, const char *between, const char *last) {
    write_file("dimer", "0 0 0\n0 0 2\n");
    text_buffer text = {0};
    text_add(&text, "%s", header);
    for (int k = 1; k <= 20; k++)
        text_add(&text, "%g %s%.17g %s\n", unit * k / 2, between,
                 5 * dimer_intensity(k / 2.0, 2) + 1 - k / 20.0, last);
    write_file("data", text_string(&text));
    text_release(&text);
}

TEST(the_scale_and_the_background_are_solved_exactly_in_the_files_units) {
    write_dimer("", 10, "7 ", "0.1");
    assert_ok(try_fit(DIMER, "q.unit=1/nm fit.columns=[1,3,4] fit.range=[10,80] "
                             "fit.background.order=2 compute.tolerance=1e-9"));
    assert_near(fitted("scale"), 5, 1e-7);
    assert_near(fitted("background"), 1, 1e-6);
    assert_near(fitted("background.1"), -0.01, 1e-8);
    assert_near(fitted("background.2"), 0, 1e-9);
    assert_contains(printed_table(), "\n# q data error model\n1.00000000000e+01 ");
    assert_int_equal(debye_result(job, "fit")->rows, 15);
    assert_null(debye_result(job, "screening"));
    assert_string_equal(warnings(), "");
}

TEST(chi2_and_rw_are_as_defined_for_each_kind_of_weight) {
    const char *const settings[] = {"fit.scale=4", "fit.scale=4 fit.weights=poisson",
                                    "fit.scale=4 fit.free=[] fit.columns=[1,2]"};
    write_dimer("", 1, "", "0.5");
    for (size_t kind = 0; kind < COUNT_OF(settings); kind++) {
        assert_ok(try_fit(DIMER " compute.tolerance=1e-9", settings[kind]));
        const debye_table *table = debye_result(job, "fit");
        double misfit = 0, whole = 0;
        for (size_t k = 0; k < 20; k++) {
            const double y = table->column[1][k], weight = (double[]){4, 1 / y, 1}[kind];
            const double model = 4 * dimer_intensity(table->column[0][k], 2);
            assert_near(table->column[2][k], 1 / sqrt(weight), 1e-12);
            assert_near(table->column[3][k], model, 1e-7);
            misfit += weight * pow(y - model, 2);
            whole += weight * y * y;
        }
        assert_near(json_number(debye_report(job), "chi2"), misfit / 20, 1e-6);
        assert_near(fitted_rw(), sqrt(misfit / whole), 1e-7);
    }
}

TEST(other_outputs_are_at_the_fitted_values_on_their_own_axes) {
    write_dimer("", 1, "", "0.1");
    write_file("dimer", "0 0 0\n0 0 1.95\n");
    const char *model = DIMER " fit.free=[\"scale\",\"background\",\"expansion\"] "
                              "fit.background.order=1 output.intensity=i output.plot=p.svg";
    for (int has_axis = 0; has_axis < 2; has_axis++) {
        assert_ok(try_fit(model, has_axis ? "q.values=[0.3,12] output.distances=d" : ""));
        const debye_table *table = debye_result(job, "intensity");
        assert_int_equal(table->rows, has_axis ? 2 : 20);
        for (size_t k = 0; k < table->rows; k++)
            assert_near(table->column[1][k], dimer_intensity(table->column[0][k], 2), 2e-4);
        assert_ok(debye_validate(job, 1, NULL, &failure));
        assert_string_equal(printed_table(), "");
        assert_contains(file_text("i"), "# expansion = 0.0256");
        assert_contains(file_text("p.svg"), ">data<");
    }
}

TEST(a_second_run_starts_where_the_first_did) {
    write_dimer("", 1, "", "0.1");
    write_file("atoms.xyz", "2\n\nC 0 0 0\nO 0 0 2\n");
    assert_ok(try_fit("structure.file=atoms.xyz radiation=neutron species.C.biso=3",
                      "fit.free=[\"scale\",\"species.C.biso\",\"expansion\"]"));
    const char *first = text_copy(scratch_memory(), span_of(printed_table()));
    assert_ok(debye_run(job, &failure));
    assert_string_equal(printed_table(), first);
}

TEST(what_is_undetermined_or_unconverged_is_said) {
    write_dimer("", 1, "", "0.1");
    write_file("atoms.xyz", "2\n\nC 0 0 0\nO 0 0 1.9\n");
    const char *model = "structure.file=atoms.xyz radiation=neutron";
    assert_ok(try_fit(model, "fit.free=[\"species.C.biso\",\"species.O.biso\",\"scale\"]"));
    assert_contains(warnings(), "species.O.biso is undetermined");
    assert_contains(parameter("species.C.biso"), "\"sigma\": null, \"undetermined\": true");
    assert_ok(
        try_fit(model, "fit.free=[\"scale\",\"expansion\",\"thermal.biso\"] fit.iterations=1"));
    assert_contains(warnings(), "did not converge");
    assert_contains(debye_report(job), "\"converged\": false");
}

TEST(data_that_cannot_be_fitted_are_refused_with_the_cause) {
    static const char *const cases[][3] = {
        {"1 9 1\n2 8 0\n3 7 -1\n4 6 1\n", "", "data:2: the error (sigma) is 0 here"},
        {"1 9 1\n2 8 nan\n3 7 1\n", "", "missing at 1 of the 3 points"},
        {"1 9 0 1\n2 8 0 1\n", "", "fit.columns = [1, 2, 4]"},
        {"1 9\n2 0\n3 7\n", "fit.weights=poisson", "data:2: fit.weights = \"poisson\" divides"},
        {"1 9\n2 8\n", "fit.weights=sigma", "has no column of errors"},
        {"1 9\n2 8\n", "fit.range=[3,4]", "has no points of data, which go from 1 to 2"},
        {"1 9\n2 8\n", "fit.range=[2,1]", "the lower first"},
        {"1 9\n2 8\n", "fit.range=[2,3]", "1 point in fit.range, for 1 free parameter"},
        {"1 9\n2 8\n", "fit.columns=[1,3]", "column 3 is asked for"},
        {"1 9\n2 8\n", "fit.columns=[1,2,4]", "takes sigma from column 4"},
        {"1 9\n2 8\n", "fit.columns=[1,1.5]", "whole numbers"},
        {"-1 9\n2 8\n", "", "data:1: q is -1"},
        {"1 0\n2 0\n", "", "0 at every point"},
        {"1 1e200\n2 1\n", "", "too large or too small"},
        {"1 9\n1 8\n1 7\n1 6\n", "fit.background.order=1", "too few different x"},
        {"# cut at 2 nm^-1\n1 9\n2 8\n", "", "header suggests 1/nm"},
        {"# a 2theta scan of gold\n1 9\n2 8\n", "", "set fit.axis"}};
    write_file("dimer", "0 0 0\n0 0 2\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("data", cases[i][0]);
        assert_refused(try_fit(DIMER, cases[i][1]), cases[i][2]);
    }
    write_file("data", cases[0][0]);
    assert_ok(try_fit(DIMER, "fit.range=[3.5,5] fit.free=[]"));
    assert_contains(printed_table(), "# fit.free = []\n");
    assert_ok(try_fit(DIMER, "fit.weights=none"));
}

TEST(settings_that_can_have_no_effect_on_the_fit_are_refused) {
    static const char *const cases[][2] = {
        {"fit.free=thermal.bios", "did you mean 'thermal.biso'"},
        {"fit.free=q.max", "it takes scale, background, blank"},
        {"fit.free=[\"scale\",\"Scale\"]", "'scale' twice"},
        {"fit.free=[\"thermal.biso\",\"thermal.uiso\"]", "are the same parameter"},
        {"fit.free=instrument.qdamp", "only on a fit with fit.curve = \"pdf\""},
        {"fit.free=instrument.zero", "fit.axis = \"two_theta\""},
        {"fit.free=thermal.delta2", "no atom of dimer has a B"},
        {"fit.free=particle.diameter", "has no starting value"},
        {"fit.free=solvent.c1", "there is no solvent"},
        {"fit.free=species.Xe.biso", "species 'Xe' matches no atom"},
        {"fit.free=scale fit.background.order=1", "unless fit.free has \"background\""},
        {"fit.curve=pdf q.max=20", "needs q.min and q.max"},
        {"fit.axis=two_theta", "needs a wavelength"},
        {"wavelength=1", "set fit.axis"},
        {"output.frames=each output.pdf=g", "one row for each"},
        {"output.fit=data", "would replace the input"}};
    write_dimer("", 1, "", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_fit(DIMER, cases[i][0]), cases[i][1]);
    fresh_job();
    use_settings(DIMER " output.fit=f");
    assert_refused(debye_run(job, &failure), "output.fit has no effect without fit.data");
}

#define SCREENING                                                                                  \
    "structure.list=list output.frames=each fit.background.order=1 "                               \
    "fit.free=[\"expansion\",\"scale\",\"background\"]"

TEST(a_screening_gives_a_row_for_each_and_goes_on_past_a_bad_file) {
    write_dimer("", 1, "", "0.1");
    write_file("far off", "0 0 0\n0 0 3\n0 1 0\n");
    write_file("bad.xyz", "2\n\nC 0 0 0\n");
    write_file("two.xyz", "2\n\nC 0 0 0\nC 0 0 2.04\n3\n\nC 0 0 0\nC 0 0 2\nC 9 0 0\n");
    write_file("list", "far off\nbad.xyz\ntwo.xyz\nmissing\n");
    const char *rows[2];
    for (int threads = 0; threads < 2; threads++) {
        assert_ok(try_fit(SCREENING " radiation=unit output.fit=rows",
                          threads ? "compute.threads=3" : "compute.threads=1"));
        assert_refused(debye_write(job, NULL, &failure), "2 of the 4 files");
        rows[threads] = strstr(file_text("rows"), "# name");
    }
    assert_string_equal(rows[0], rows[1]);
    assert_contains(rows[0], "# name status chi2 rw expansion scale background background.1 "
                             "sigma(expansion) ");
    assert_contains(rows[0], "\nfar%20off unconverged ");
    assert_contains(rows[0], "\nbad.xyz failed nan ");
    assert_contains(rows[0], "\ntwo.xyz:0 ok ");
    assert_contains(warnings(), "missing");
    assert_contains(debye_report(job), "\"best\": \"two.xyz:0\"");
    const debye_table *table = debye_result(job, "screening");
    assert_int_equal(table->rows, 5);
    assert_near(table->column[2][1], 2, 0);
    assert_near(table->column[5][2], 2 / 2.04 - 1, 1e-5);
    assert_ok(debye_validate(job, 1, NULL, &failure));
    write_file("list", "bad.xyz\nmissing\n");
    assert_refused(try_fit(SCREENING, ""), "none of the 2 files");
}

static bool count_down(double fraction, void *context) {
    (void)fraction;
    return (*(int *)context)-- > 0;
}

TEST(a_fit_can_be_stopped_at_any_point) {
    write_dimer("", 1, "", "0.1");
    write_file("list", "dimer\ndimer\n");
    debye_status status = DEBYE_STOPPED;
    int stops = 0;
    for (; status == DEBYE_STOPPED; stops++) {
        int left = stops;
        fresh_job();
        use_settings(SCREENING " fit.data=data compute.threads=1");
        debye_on_progress(job, count_down, &left);
        status = debye_run(job, &failure);
    }
    assert_ok(status);
    assert_true(stops > 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_scale_and_the_background_are_solved_exactly_in_the_files_units),
        CASE(chi2_and_rw_are_as_defined_for_each_kind_of_weight),
        CASE(other_outputs_are_at_the_fitted_values_on_their_own_axes),
        CASE(a_second_run_starts_where_the_first_did),
        CASE(what_is_undetermined_or_unconverged_is_said),
        CASE(data_that_cannot_be_fitted_are_refused_with_the_cause),
        CASE(settings_that_can_have_no_effect_on_the_fit_are_refused),
        CASE(a_screening_gives_a_row_for_each_and_goes_on_past_a_bad_file),
        CASE(a_fit_can_be_stopped_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
