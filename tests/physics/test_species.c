/* Own species, anomalous factors and the instrument, through debye.h. */
#include "support.h"

static const double apart = 100, q_values[] = {0, 0.03, 0.5, 2};

static void use_pair(const char *first, const char *second, const char *settings) {
    fresh_job();
    assert_ok(debye_set_atoms(job, 2, (double[]){0, 0, 0, apart, 0, 0},
                              first ? (const char *[]){first, second} : NULL, &failure));
    use_settings("compute.tolerance=1e-9");
    if (!strstr(settings, "two_theta"))
        use_settings("q.values=[0,0.03,0.5,2]");
    use_settings(settings);
}

static double sinc_at(size_t k) {
    return dimer_intensity(q_values[k], apart) / 2 - 1;
}

/* For scatterers that do not depend on q. */
static void assert_pair(double self, double product) {
    const double *intensity = run_column(1);
    for (size_t k = 0; k < COUNT_OF(q_values); k++)
        assert_near(intensity[k], self + 2 * product * sinc_at(k), 1e-8 * self);
}

TEST(a_constant_serves_any_label_under_any_radiation) {
    use_pair("bead", "Au",
             "species.bead.f=3 species.bead.f_imag=4 species.Au.f=-2 "
             "species.Au.f_imag=1");
    assert_pair(25 + 5, -6 + 4);
    use_pair("bead", "other", "radiation=unit species.bead.f=3");
    assert_pair(9 + 1, 3);
    use_pair(NULL, NULL, "species.point.f=3");
    assert_pair(18, 9);
    use_pair("A", "A", "species.A.f=3 species.A.occupancy=0.4");
    assert_pair(18 * 0.4, 9 * 0.16);
}

TEST(an_element_takes_its_ions_unless_they_have_an_entry) {
    use_pair("Fe2+", "Fe3+", "species.Fe.f=2");
    assert_pair(8, 4);
    use_pair("Fe2+", "Fe3+", "species.Fe+3.f=3 species.fe.f=2");
    assert_pair(13, 6);
}

TEST(labels_of_one_element_stay_apart_when_an_entry_names_them) {
    fresh_job();
    write_file("beads.xyz", "C1 0 0 0\nC2 100 0 0\n");
    use_settings("structure.file=beads.xyz q.values=[0,0.03,0.5,2] compute.tolerance=1e-9 "
                 "radiation=neutron species.C1.f=2");
    assert_pair(4 + 6.646 * 6.646, 2 * 6.646);
}

TEST(a_sphere_has_the_amplitude_of_rayleigh) {
    use_pair("B", "B", "species.B.radius=40 species.B.contrast=0.1");
    const double *intensity = run_column(1);
    for (size_t k = 0; k < COUNT_OF(q_values); k++) {
        const double x = 40 * q_values[k], volume = 4 * M_PI / 3 * 40 * 40 * 40;
        const double f = 0.1 * volume * (k ? 3 * (sin(x) - x * cos(x)) / (x * x * x) : 1);
        assert_near(intensity[k] / (f * f), 2 + 2 * sinc_at(k), 1e-8);
    }
}

TEST(a_table_gives_a_cubic_exactly_and_must_cover_the_axis) {
    /* f = 9 - q^3 + i q */
    write_file("f.dat", "# q f\n0 9 0\n0.4 8.936 0.4\n1 8 1\n1.5 5.625 1.5\n2 1 2\n");
    use_pair("C", "C", "species.C.table=f.dat");
    const double *intensity = run_column(1);
    for (size_t k = 0; k < COUNT_OF(q_values); k++) {
        const double q = q_values[k];
        assert_near(intensity[k], (pow(9 - q * q * q, 2) + q * q) * (2 + 2 * sinc_at(k)), 1e-6);
    }
    use_settings("q.unit=1/nm");
    assert_near(run_column(1)[3], 5 * dimer_intensity(0.2, apart), 1e-6);
    use_settings("q.values=[2.1]");
    assert_refused(debye_run(job, &failure), "the table of 'C'");
    use_settings("q.values=[2] output.intensity=f.dat");
    assert_refused(debye_run(job, &failure), "would replace the input");
}

/* Sears (1992): H is -3.739 fm and D 6.671. */
TEST(a_substitution_is_the_mean_over_all_arrangements) {
    const double b[] = {-3.739, 6.671}, share[] = {0.4, 0.6};
    double self = 0, product = 0;
    for (int i = 0; i < 4; i++) {
        self += share[i / 2] * share[i % 2] * (b[i / 2] * b[i / 2] + b[i % 2] * b[i % 2]);
        product += share[i / 2] * share[i % 2] * b[i / 2] * b[i % 2];
    }
    use_pair("H", "H", "radiation=neutron species.H.as=D species.H.fraction=0.6");
    assert_pair(self, product);
    use_pair("A", "A", "species.A.f=1 species.A.as=B species.B.f=3");
    assert_pair(18, 9);
}

/* xraylib 4.0 has f' = -1.106 and f'' = 3.192 for iron at 8047.8 eV. */
TEST(anomalous_factors_are_added_and_an_edge_draws_a_warning) {
    use_pair("Fe", "Fe", "anomalous=true wavelength=CuKa1");
    if (!HAS_GEMMI) {
        assert_refused(debye_run(job, &failure), "DEBYE_GEMMI");
        return;
    }
    assert_near(sqrt(run_column(1)[0] / 4), hypot(26 - 1.106, 3.192), 0.05);
    assert_string_equal(warnings(), "");
    assert_contains(printed_table(), "# f' and f'' of Fe: -1.1");
    use_pair("Fe", "Fe", "anomalous=true wavelength=1.75");
    (void)run_column(1);
    assert_contains(warnings(), "absorption edge of Fe, at about 7110 eV");
    /* Chantler has -0.41 and 2.2 where a five-point rule has a pole. */
    use_pair("Ce", "Ce", "anomalous=true wavelength=0.6452");
    assert_near(sqrt(run_column(1)[0] / 4), hypot(58 - 0.41, 2.2), 0.3);
}

TEST(a_doublet_is_its_two_lines_shifted_and_polarised) {
    use_pair(NULL, NULL,
             "two_theta.values=[20.1,140.1] wavelength=CuKa instrument.zero=0.1 "
             "instrument.polarisation=1");
    const double *intensity = run_column(1);
    for (int k = 0; k < 2; k++) {
        const double angle = (k ? 140 : 20) * M_PI / 180, s = 4 * M_PI * sin(angle / 2);
        const double lines =
            2 * dimer_intensity(s / 1.5405929, apart) + dimer_intensity(s / 1.5444274, apart);
        assert_near(intensity[k], lines / 3 * (1 + cos(angle) * cos(angle)) / 2, 1e-8);
    }
}

/* A Gaussian of width s multiplies sin(q r) by exp(-(s r)^2 / 2), here 1e-22. */
TEST(a_resolution_washes_out_fringes) {
    use_pair(NULL, NULL, "instrument.dq_over_q=0.05");
    assert_near(run_column(1)[0], 4, 1e-8);
    assert_near(run_column(1)[3], 2, 1e-8);
}

TEST(what_cannot_be_meant_or_can_have_no_effect_is_refused) {
    static const char *const cases[][2] = {
        {"species.Ce.f=1", "species 'Ce' matches no atom; the labels are H, O"},
        {"species.D.f=1", "matches no atom"},
        {"species.H.f=1 species.H.radius=2", "has both f and radius"},
        {"species.H.radius=2", "radius, which needs contrast"},
        {"species.H.f_imag=2", "f_imag, which needs f"},
        {"species.H.fraction=0.5", "fraction, which needs as"},
        {"species.H.as=D", "changes nothing"},
        {"species.H.as=Q", "is not an element"},
        {"species.H.as=9H radiation=neutron", "no neutron scattering factor for \"9H\""},
        {"species.H.table=gone.dat", "gone.dat: cannot open"},
        {"anomalous=true", "needs a wavelength"},
        {"anomalous=true wavelength=1 radiation=neutron", "is for X-rays"},
        {"anomalous=true wavelength=100", "keV"},
        {"two_theta.values=20 wavelength=CuKa radiation=neutron", "is an X-ray tube"},
        {"instrument.w=0.01", "is for a two_theta axis"},
        {"two_theta.values=20 wavelength=1 instrument.dq_over_q=0.1", "is for a q axis"},
        {"two_theta.values=20 wavelength=1 instrument.eta=0.5", "needs a profile width"},
        {"two_theta.values=20 wavelength=1 instrument.w=-1", "FWHM^2 = -1"},
        {"two_theta.values=20 wavelength=1 radiation=neutron instrument.polarisation=1", "X-rays"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_pair("H", "O", cases[i][0]);
        assert_refused(debye_run(job, &failure), cases[i][1]);
    }
    use_pair("H", "H", "anomalous=true wavelength=1");
    assert_refused(debye_run(job, &failure), HAS_GEMMI ? "changes nothing" : "DEBYE_GEMMI");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_constant_serves_any_label_under_any_radiation),
        CASE(an_element_takes_its_ions_unless_they_have_an_entry),
        CASE(labels_of_one_element_stay_apart_when_an_entry_names_them),
        CASE(a_sphere_has_the_amplitude_of_rayleigh),
        CASE(a_table_gives_a_cubic_exactly_and_must_cover_the_axis),
        CASE(a_substitution_is_the_mean_over_all_arrangements),
        CASE(anomalous_factors_are_added_and_an_edge_draws_a_warning),
        CASE(a_doublet_is_its_two_lines_shifted_and_polarised),
        CASE(a_resolution_washes_out_fringes),
        CASE(what_cannot_be_meant_or_can_have_no_effect_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
