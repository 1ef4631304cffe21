/* A fit with default settings gives the right values, or says that it cannot. */
#include "fitting.h"

#define DIMER "structure.file=dimer"
#define GOLD "structure.file=gold.xyz particle.shape=sphere "
#define PDF_AXIS "r.min=2 r.max=20 r.step=0.1 "

/* In this gold the shells of 12 and 13 squared bonds lie at diameters of 19.99 and 20.80 A. */
#define BOND (2.04 * M_SQRT2)
#define DIAMETER (2 * BOND * pow(12 * 13, 0.25))

static void write_structures(void) {
    write_file("dimer", "0 0 0\n0 0 2\n");
    write_file("gold.xyz", "1\nLattice=\"0 2.04 2.04 2.04 0 2.04 2.04 2.04 0\"\nAu 0 0 0\n");
    write_file("salt.xyz", "3\n\nNa 0 0 0\nCl 2.8 0 0\nNa 2.8 4 0\n");
}

static void put_header(const char *header) {
    text_buffer text = {0};
    text_add(&text, "%s%s", header, file_text("data"));
    write_file("data", text_string(&text));
    text_release(&text);
}

TEST(a_pdf_is_fitted_with_the_range_and_the_radiation_of_its_header) {
    const char *model = "structure.file=salt.xyz thermal.biso=1";
    write_structures();
    write_data(plain_curve("pdf", model, PDF_AXIS "radiation=neutron q.min=1.3 q.max=17"), 3, 1e-3,
               NULL);
    put_header("#L r G(r) dG(r)\n");
    assert_refused(try_fit(model, ""), "header does not give q.min");
    put_header("mode = neutron\nqmaxinst = 25\nqmin = 1.3\nqmax = 17\n#### start data\n");
    for (int in_nm = 0; in_nm < 2; in_nm++) {
        assert_ok(try_fit(model, in_nm ? "q.unit=1/nm" : ""));
        assert_near(fitted("scale"), 3, 1e-3);
        assert_near(fitted_rw(), 0, 1e-3);
    }
    assert_ok(try_fit(model, "q.max=12"));
    assert_true(fitted_rw() > 0.05);
    assert_contains(warnings(), "q.max = 12 overrides the header of data, which has 17");
}

/* 5 I of the dimer, at 1 A, against x = 4, 6 ... 62 degrees in another unit or as q. */
static void write_pattern(const char *header, double per_degree, double per_q) {
    text_buffer text = {0};
    text_add(&text, "%s", header);
    for (int angle = 4; angle < 64; angle += 2) {
        const double q = 4 * M_PI * sin(angle * M_PI / 360);
        text_add(&text, "%.17g %.17g\n", per_degree * angle + per_q * q, 5 * dimer_intensity(q, 2));
    }
    write_file("data", text_string(&text));
    text_release(&text);
}

TEST(an_intensity_is_fitted_on_the_axis_of_its_header) {
    static const struct {
        const char *header;
        double per_degree, per_q;
        const char *settings;
    } cases[] = {{"Angle Counts\n", 1, 0, "wavelength=1"},
                 {"# 2th_rad I\n", M_PI / 180, 0, "wavelength=1"},
                 {"# q/nm I\n", 0, 10, ""},
                 {"# q I\n", 0, 1, ""}};
    write_structures();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_pattern(cases[i].header, cases[i].per_degree, cases[i].per_q);
        assert_ok(try_fit(DIMER, cases[i].settings));
        assert_near(fitted("scale"), 5, 1e-3);
        assert_near(fitted_rw(), 0, 1e-4);
    }
}

TEST(a_curve_that_seems_to_be_something_else_is_refused) {
    static const char *const cases[][3] = {
        {"Angle Counts\n", "fit.data=data", "needs a wavelength"},
        {"", "fit.data=data", "range suggests 2 theta"},
        {"d I\n", "fit.data=data", "header says that x is 'd'"},
        {"Q S(Q)\n", "fit.data=data", "holds 'S(Q)'"},
        {"tth I\n", "q.file=data", "this axis belongs in two_theta.file"},
        {"", "q.file=data", "range suggests 2 theta"},
        {"q I\n", "two_theta.file=data wavelength=1", "this axis belongs in q.file"}};
    write_structures();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_pattern(cases[i][0], 1, 0);
        fresh_job();
        use_settings(DIMER);
        use_settings(cases[i][1]);
        assert_refused(debye_run(job, &failure), cases[i][2]);
    }
}

/* The header says 0.1 both times. Reduction has kept all of the part below 0.5, or none of it. */
TEST(a_size_is_found_whether_or_not_the_data_have_kept_their_small_angles) {
    write_structures();
    for (int kept = 0; kept < 2; kept++) {
        write_data(plain_curve("pdf",
                               GOLD PDF_AXIS "particle.diameter=20.4 thermal.biso=1 q.max=12",
                               kept ? "q.min=0.1" : "q.min=0.5"),
                   3, 1e-3, NULL);
        put_header("qmin = 0.1\nqmax = 12\nr G dG\n");
        assert_ok(try_fit(GOLD "particle.diameter=24 thermal.biso=1",
                          "fit.free=[\"scale\",\"particle.diameter\"]"));
        assert_near(fitted("particle.diameter"), DIAMETER, 1e-4);
        assert_near(fitted("fit.small_angle"), kept, 1e-3);
        assert_near(fitted("scale"), 3, 1e-3);
        assert_string_equal(warnings(), "");
    }
    assert_ok(try_fit(GOLD "particle.diameter=20.4 thermal.biso=1", "fit.small_angle=1"));
    assert_near(fitted_rw(), 0, 1e-4);
}

/* From delta2 = r^2 on the first peak has no width, and so chi2 has next to no slope. */
TEST(the_deltas_stay_below_the_nearest_neighbours_bound) {
    const char *model = GOLD "particle.diameter=12 q.min=1 q.max=20 thermal.biso=1.5";
    const char *fit = "fit.curve=pdf fit.range=[2,3.5] fit.free=[\"thermal.delta2\"] fit.scale=1 "
                      "thermal.delta2=12";
    write_structures();
    write_data(plain_curve("pdf", model, PDF_AXIS "thermal.delta2=4"), 1, 1e-3, NULL);
    assert_ok(try_fit(model, fit));
    assert_near(fitted("thermal.delta2"), 4, 1e-2);

    write_data(plain_curve("pdf", model, PDF_AXIS "thermal.delta2=11"), 1, 1e-3, NULL);
    assert_ok(try_fit(model, "fit.curve=pdf fit.free=[\"thermal.delta1\",\"thermal.delta2\"]"));
    const double share = fitted("thermal.delta1") / BOND + fitted("thermal.delta2") / (BOND * BOND);
    assert_true(share > 0.99 && share < 1);
    assert_contains(warnings(), "at its bound");
}

/* The scale of y = s m has the variance e^2 / sum(m^2). */
TEST(an_uncertainty_grows_with_chi2_above_one_and_never_shrinks) {
    write_structures();
    for (int is_poor = 0; is_poor < 2; is_poor++) {
        write_data(plain_curve("intensity", DIMER, "q.max=10 q.step=0.1"), 3, 1e-3, NULL);
        assert_ok(try_fit(DIMER, is_poor ? "expansion=0.02" : "expansion=0.0001"));
        const debye_table *table = debye_result(job, "fit");
        double square = 0;
        for (size_t k = 0; k < table->rows; k++)
            square += pow(table->column[3][k] / fitted("scale") / table->column[2][k], 2);
        const double chi2 = json_number(debye_report(job), "chi2");
        assert_true(is_poor ? chi2 > 10 : chi2 < 0.1);
        assert_near(sigma_of("scale") * sqrt(square), is_poor ? sqrt(chi2) : 1, 1e-6);
        assert_near(json_number(strstr(debye_report(job), "\"sigma_factors\""), "chi2"),
                    is_poor ? sqrt(chi2) : 1, 1e-6);
    }
}

/* The noise is that of a measurement: independent in q, and transformed with the signal. With 60
   fits their scatter is known to 9 %, and independent points would give 4 here. */
TEST(the_uncertainty_of_an_oversampled_pdf_is_the_scatter_of_its_fits) {
    enum { FITS = 60, POINTS = 601 };
    const char *model = DIMER " q.min=1 q.max=20 thermal.biso=0.5";
    write_structures();
    const debye_table *table = plain_curve("pdf", model, "r.min=1 r.max=7 r.step=0.01");
    double r[POINTS], clean[POINTS], noisy[POINTS], square = 0;
    memcpy(r, table->column[0], sizeof r);
    memcpy(clean, table->column[1], sizeof clean);
    fresh_job();
    use_settings(model);
    use_settings("fit.curve=pdf");
    uint64_t seed = 5;
    for (int n = 0; n < FITS; n++) {
        memcpy(noisy, clean, sizeof noisy);
        for (int j = 5; j <= 100; j++) {
            const double noise = 0.002 * gaussian_noise(&seed);
            for (size_t k = 0; k < POINTS; k++)
                noisy[k] += noise * sin(0.2 * j * r[k]);
        }
        assert_ok(debye_set_data(job, POINTS, r, noisy, NULL, &failure));
        assert_ok(debye_run(job, &failure));
        square += pow((fitted("scale") - 1) / sigma_of("scale"), 2);
    }
    assert_near(sqrt(square / FITS), 1, 0.3);
    assert_near(json_number(debye_report(job), "oversampling"), sqrt(POINTS / (6 * 20 / M_PI + 1)),
                1e-6);
}

TEST(a_fit_that_does_not_converge_writes_its_files_and_fails) {
    write_structures();
    write_pattern("", 0, 1);
    const char *model = DIMER " expansion=0.01 thermal.biso=9 output.fit=f output.report=r "
                              "fit.free=[\"scale\",\"expansion\",\"thermal.biso\"]";
    assert_ok(try_fit(model, "fit.iterations=1"));
    assert_ends(debye_write(job, NULL, &failure), DEBYE_INACCURATE, "raise fit.iterations");
    assert_contains(file_text("f"), "not converged");
    assert_contains(file_text("r"), "\"converged\": false");
    assert_ok(try_fit(model, ""));
    assert_ok(debye_write(job, NULL, &failure));
}

TEST(a_size_that_does_not_fit_in_memory_ends_the_fit) {
    write_structures();
    const char *axis = "particle.diameter=160 q.min=0.01 q.max=6 q.count=100";
    write_data(plain_curve("intensity", GOLD "compute.threads=1", axis), 1, 1e-3, NULL);
    assert_refused(try_fit(GOLD "compute.threads=1 compute.memory=1M particle.diameter=80",
                           "fit.free=[\"scale\",\"particle.diameter\"]"),
                   "the fit needs a size that cannot be computed");
    assert_contains(failure.message, "compute.memory");
}

TEST(the_data_that_were_given_last_are_fitted) {
    const double q[] = {1, 2, 3};
    const double y[] = {dimer_intensity(1, 2), dimer_intensity(2, 2), dimer_intensity(3, 2)};
    write_structures();
    write_pattern("", 0, 1);
    use_settings(DIMER);
    for (int turn = 0; turn < 4; turn++) {
        if (turn % 2)
            use_settings("fit.data=data");
        else
            assert_ok(debye_set_data(job, 3, q, y, NULL, &failure));
        assert_ok(debye_run(job, &failure));
        assert_near(fitted("scale"), turn % 2 ? 5 : 1, 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_pdf_is_fitted_with_the_range_and_the_radiation_of_its_header),
        CASE(an_intensity_is_fitted_on_the_axis_of_its_header),
        CASE(a_curve_that_seems_to_be_something_else_is_refused),
        CASE(a_size_is_found_whether_or_not_the_data_have_kept_their_small_angles),
        CASE(the_deltas_stay_below_the_nearest_neighbours_bound),
        CASE(an_uncertainty_grows_with_chi2_above_one_and_never_shrinks),
        CASE(the_uncertainty_of_an_oversampled_pdf_is_the_scatter_of_its_fits),
        CASE(a_fit_that_does_not_converge_writes_its_files_and_fails),
        CASE(a_size_that_does_not_fit_in_memory_ends_the_fit),
        CASE(the_data_that_were_given_last_are_fitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
