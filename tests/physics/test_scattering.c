/* Scattering factors and whole patterns against values known from physics. */
#include "physics/tables.h"
#include "support.h"

/* I at one q for atoms that are `spacing` apart on a line; `labels` has spaces between them. */
static debye_status run_chain(const char *labels, double spacing, const char *probe, double q) {
    const char *names[8];
    double xyz[8][3] = {{0}};
    size_t count = 0;
    for (span rest = span_of(labels); !span_is_empty(rest); count++) {
        names[count] = text_copy(scratch_memory(), span_word(&rest));
        xyz[count][0] = spacing * (double)count;
    }
    fresh_job();
    use_settings("compute.tolerance=1e-9");
    assert_ok(debye_set_atoms(job, count, xyz[0], names, &failure));
    assert_ok(debye_set(job, "radiation", probe, &failure));
    assert_ok(debye_set_numbers(job, "q.values", &q, 1, &failure));
    return debye_run(job, &failure);
}

static double intensity(const char *labels, double spacing, const char *probe, double q) {
    assert_ok(run_chain(labels, spacing, probe, q));
    return debye_result(job, "intensity")->column[1][0];
}

static double factor(const char *label, const char *probe, double q) {
    return sqrt(intensity(label, 0, probe, q));
}

TEST(the_limits_of_sinc_are_taken) {
    assert_near(intensity("A B", 2, "unit", 0), 4, 4e-9);
    assert_near(intensity("A B", 0, "unit", 7), 4, 4e-9);
    assert_near(intensity("A B", 2, "unit", M_PI), 2, 4e-9);
}

/* Sears (1992): O 5.803, H -3.739, D 6.671 and Gd 6.5 - 13.82 i, in fm. */
TEST(neutrons_see_signed_lengths_and_isotopes) {
    assert_near(intensity("O H", 1, "neutron", 0), 4.26, 0.005);
    assert_near(intensity("H O H", 1, "neutron", 0), 2.81, 0.005);
    assert_near(intensity("D O 2H", 1, "neutron", 0), 366.5, 0.05);
    assert_near(intensity("O2-", 0, "neutron", 20), 5.803 * 5.803, 1e-7);
    assert_string_equal(warnings(), "");
    assert_near(factor("197Au", "neutron", 1), 7.63, 1e-8);
}

TEST(an_absorber_has_a_complex_length) {
    const double self = 6.5 * 6.5 + 13.82 * 13.82 + 5.803 * 5.803;
    assert_near(intensity("Gd O", 2, "neutron", 1), self + 2 * 6.5 * 5.803 * sin(2) / 2, 1e-6);
    assert_contains(warnings(), "depends on the wavelength");
}

/* Lynn and Seeger (1990), at 0.1 and 0.33 eV; and Sears for Cd, whose resonance is at 0.68 A. */
TEST(a_resonant_length_follows_the_wavelength_or_is_refused) {
    static const struct {
        const char *label, *wavelength;
        double re, im;
    } known[] = {{"Sm", "0.9045", 4.98, -9.10}, {"Sm", "0.4979", 5.41, -0.20},
                 {"Gd", "3.692", 1.54, -11.40}, {"Eu", "0.3693", 12.02, -1.39},
                 {"Cd", "1.798", 4.87, -0.70},  {"Ni", "0.2", 10.3, 0}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        assert_ok(run_chain(known[i].label, 0, "neutron", 1));
        assert_ok(debye_set(job, "wavelength", known[i].wavelength, &failure));
        assert_near(sqrt(run_column(1)[0]), hypot(known[i].re, known[i].im), 0.05);
    }
    static const char *const unknown[][3] = {{"Gd", "0.35", "down to 0.4045 A"},
                                             {"199Hg", "1.5", "only at 1.798"},
                                             {"In", "0.5", "0.9"}};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        assert_ok(run_chain(unknown[i][0], 0, "neutron", 1));
        assert_ok(debye_set(job, "wavelength", unknown[i][1], &failure));
        assert_refused(debye_run(job, &failure), unknown[i][2]);
    }
}

TEST(x_rays_count_electrons) {
    assert_near(intensity("H O H", 1, "xray", 0), 100, 0.4);
    assert_near(intensity("D O D", 1, "xray", 0), 100, 0.4);
    assert_near(intensity("C Fe", 1, "xray", 0), 1024, 4);
    assert_near(factor("Fe+3", "xray", 0), 23, 0.05);
    assert_near(factor("O2-", "xray", 0), 10, 0.05);
}

/* International Tables C, table 6.1.1.1, at sin(theta) / lambda = 0.5. */
TEST(q_is_four_pi_times_s) {
    assert_near(factor("C", "xray", 2 * M_PI), 1.683, 0.004);
}

TEST(every_x_ray_row_has_its_electrons) {
    assert_int_equal(xray_row_count, 212);
    for (const xray_row *row = xray_rows; row < xray_rows + xray_row_count; row++) {
        double electrons = row->c;
        for (int i = 0; i < GAUSSIAN_COUNT; i++)
            electrons += row->a[i];
        assert_near(electrons, row->z - row->charge, 0.05);
    }
}

/* Two independent fits that the Mott-Bethe formula ties together, so a misprint in either shows. */
TEST(every_electron_row_obeys_mott_bethe) {
    const double s = 0.5;
    for (int z = 1; z <= 98; z++) {
        char label[16];
        (void)snprintf(label, sizeof label, "%d", z);
        const double wanted = 0.023934 * (z - factor(label, "xray", 4 * M_PI * s)) / (s * s);
        assert_near(factor(label, "electron", 4 * M_PI * s), wanted, 0.04 * wanted);
    }
}

TEST(past_its_table_the_electron_factor_is_mott_bethe) {
    const double s = 4, wanted = 0.023934 * (79 - factor("Au", "xray", 4 * M_PI * s)) / (s * s);
    assert_near(factor("Au", "electron", 4 * M_PI * s), wanted, 1e-8);
    assert_contains(notes(), "Mott-Bethe");
}

TEST(past_the_x_ray_table_nothing_is_extrapolated) {
    assert_ok(run_chain("C", 0, "xray", 75.39));
    assert_refused(run_chain("C", 0, "xray", 75.4), "q.values reaches 75.4");
    assert_refused(run_chain("C", 0, "electron", 75.4), "end at 75.398");
    assert_ok(run_chain("C", 0, "neutron", 200));
    assert_ok(run_chain("C", 0, "xray", 25));
    use_settings("instrument.dq_over_q=0.03 instrument.eta=0.3");
    assert_refused(debye_run(job, &failure), "plus the tail of the instrument's profile reaches");
}

TEST(an_ion_with_no_row_is_its_atom_with_a_warning) {
    const double neutral = factor("C", "xray", 1);
    assert_near(factor("C4+", "xray", 1), neutral, 0);
    assert_contains(warnings(), "'C4+'; that of neutral C is used");
    assert_ok(run_chain("O2-", 0, "electron", 1));
    assert_contains(warnings(), "that of neutral O is used");
}

TEST(what_has_no_row_is_refused) {
    assert_refused(run_chain("C Pu", 1, "neutron", 1), "atoms:1: no neutron scattering length");
    assert_refused(run_chain("14C", 0, "neutron", 1), "'14C'");
    assert_refused(run_chain("Es", 0, "xray", 1), "the table ends at Cf");
}

TEST(a_site_number_that_may_be_an_isotope_is_refused_where_that_matters) {
    assert_refused(run_chain("Ni62", 0, "neutron", 1), "natural Ni or the isotope '62Ni'");
    assert_near(factor("O16", "neutron", 1), 5.803, 1e-8);
    assert_ok(run_chain("H1 H2", 1, "neutron", 1));
    assert_string_equal(warnings(), "");
}

TEST(normalisation_divides_by_atoms_or_by_the_self_term) {
    const double whole = intensity("O H H", 1, "neutron", 2);
    use_settings("output.normalisation=atom");
    assert_near(run_column(1)[0], whole / 3, 1e-12);
    use_settings("output.normalisation=self");
    assert_near(run_column(1)[0], whole / (5.803 * 5.803 + 2 * 3.739 * 3.739), 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_limits_of_sinc_are_taken),
        CASE(neutrons_see_signed_lengths_and_isotopes),
        CASE(an_absorber_has_a_complex_length),
        CASE(x_rays_count_electrons),
        CASE(q_is_four_pi_times_s),
        CASE(every_x_ray_row_has_its_electrons),
        CASE(every_electron_row_obeys_mott_bethe),
        CASE(past_its_table_the_electron_factor_is_mott_bethe),
        CASE(past_the_x_ray_table_nothing_is_extrapolated),
        CASE(an_ion_with_no_row_is_its_atom_with_a_warning),
        CASE(what_has_no_row_is_refused),
        CASE(a_site_number_that_may_be_an_isotope_is_refused_where_that_matters),
        CASE(a_resonant_length_follows_the_wavelength_or_is_refused),
        CASE(normalisation_divides_by_atoms_or_by_the_self_term),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
