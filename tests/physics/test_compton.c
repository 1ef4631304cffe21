/* The incoherent scattering of X-rays, against formulas and a table that the program does not use.
 */
#include "tables.h"

static const char oxide[] = "Ni 0 0 0\nO 2 0 0\nO 0 2 0\n";

static double first_row(const char *atoms, const char *settings, double q, bool compton) {
    use_input(atoms, "radiation=xray compute.tolerance=1e-9");
    char more[64];
    (void)snprintf(more, sizeof more, "q.values=[%.17g]%s", q,
                   compton ? " compton=true" : " compton=false");
    use_settings(more);
    use_settings(settings);
    return run_column(1)[0];
}

static double compton_of(const char *atoms, const char *settings, double q) {
    return first_row(atoms, settings, q, true) - first_row(atoms, settings, q, false);
}

TEST(hydrogen_scatters_one_less_the_square_of_its_exact_form_factor) {
    for (int i = 0; i < 20; i++) {
        const double q = 0.06 * i * i, f = pow(1 + pow(0.529177 * q / 2, 2), -2);
        assert_near(compton_of("H 0 0 0\n", "", q), 1 - f * f, 0.004);
    }
}

/* Z - sum of a exp(-b s^2): Balyuzi, Acta Cryst. A31 (1975) 600. His carbon has no correlation
   between its electrons, which counts below q = 4. */
TEST(light_atoms_match_balyuzis_fit) {
    static const struct {
        const char *atom;
        double z, a[5], b[5];
    } fits[] = {{"C 0 0 0\n",
                 6,
                 {0.7568, 2.5511, 0.7051, 1.4605, 0.5263},
                 {82.2385, 31.7282, 11.9471, 1.4637, 0.515}},
                {"N 0 0 0\n",
                 7,
                 {0.907, 2.8972, 1.1659, 1.5526, 0.4769},
                 {64.1555, 20.8507, 7.7576, 1.0335, 0.3516}},
                {"O 0 0 0\n",
                 8,
                 {0.8847, 3.2189, 1.799, 1.5538, 0.5434},
                 {52.0063, 16.4487, 6.5958, 0.8143, 0.2815}}};
    for (size_t i = 0; i < COUNT_OF(fits); i++) {
        for (int q = i ? 1 : 5; q < 19; q++) {
            double wanted = fits[i].z;
            for (int k = 0; k < 5; k++)
                wanted -= fits[i].a[k] * exp(-fits[i].b[k] * pow(q / (4 * M_PI), 2));
            assert_near(compton_of(fits[i].atom, "", q) / wanted, 1, 0.02);
        }
    }
}

/* (Z - f^2 / Z) (1 - M (exp(-K s) - exp(-L s))): Hajdu, Acta Cryst. A28 (1972) 250. */
TEST(heavier_atoms_match_hajdus_fit) {
    static const struct {
        const char *atom;
        double z, m, k, l;
    } fits[] = {{"Si 0 0 0\n", 14, 0.5254, 1.1646, 14.3259},
                {"Ni 0 0 0\n", 28, 0.6738, 0.9568, 9.1335},
                {"Ge 0 0 0\n", 32, 0.6722, 0.8278, 8.6616}};
    for (size_t i = 0; i < COUNT_OF(fits); i++) {
        for (int q = 5; q < 19; q += 3) {
            const double z = fits[i].z, s = q / (4 * M_PI);
            const double wanted = (z - first_row(fits[i].atom, "", q, false) / z) *
                                  (1 - fits[i].m * (exp(-fits[i].k * s) - exp(-fits[i].l * s)));
            assert_near(compton_of(fits[i].atom, "", q) / wanted, 1, 0.04);
        }
    }
}

/* Two electrons in one orbital scatter 2 - f^2 / 2. */
TEST(an_ion_scatters_with_the_electrons_that_it_has) {
    for (int q = 0; q < 20; q++)
        assert_near(compton_of("Li+ 0 0 0\n", "", q),
                    2 - first_row("Li+ 0 0 0\n", "", q, false) / 2, 0.07);
    assert_near(compton_of("O2- 0 0 0\n", "", 70), 10, 0.07);
}

TEST(it_adds_by_occupancy_substitution_and_group_and_is_normalised_with_the_rest) {
    const double ni = compton_of("Ni 0 0 0\n", "", 8), o = compton_of("O 0 0 0\n", "", 8);
    const double h = compton_of("H 0 0 0\n", "", 8);
    assert_near(compton_of(oxide, "thermal.biso=2", 8), ni + 2 * o, 1e-6);
    assert_near(compton_of(oxide, "species.O.occupancy=0.25 output.normalisation=atom", 8),
                (ni + o / 2) / 1.5, 1e-6);
    assert_near(compton_of(oxide, "species.Ni.as=O species.Ni.fraction=0.2", 8), 0.8 * ni + 2.2 * o,
                1e-6);
    assert_near(compton_of(oxide, "structure.names=({name=\"O\";as=\"OH2\"})", 8),
                ni + 2 * o + 4 * h, 1e-6);
    assert_near(compton_of("O 0 0 0\n", "output.normalisation=self", 8),
                o / first_row("O 0 0 0\n", "", 8, false), 1e-9);
    const double total = first_row(oxide, "output.partials=weighted", 8, true);
    assert_near(result_of("intensity", "I(Ni-Ni)")[0] + result_of("intensity", "I(Ni-O)")[0] +
                    result_of("intensity", "I(O-O)")[0],
                total, 1e-9);
}

TEST(the_recoil_is_the_square_of_the_ratio_of_the_wavelengths_and_the_instrument_follows) {
    const double q = 4 * M_PI * sin(M_PI / 4) / 0.5, recoil = pow(0.5 / (0.5 + 0.0242631), 2);
    const double plain = compton_of(oxide, "", q), coherent = first_row(oxide, "", q, false);
    assert_near(compton_of(oxide, "wavelength=0.5", q), recoil * plain, 1e-6);
    use_input(
        oxide,
        "radiation=xray compton=true wavelength=0.5 instrument.polarisation=1 instrument.w=1e-4");
    assert_ok(debye_set(job, "q.values", NULL, &failure));
    use_settings("two_theta.values=[90]");
    assert_near(run_column(1)[0], (coherent + recoil * plain) / 2, 0.01);
    (void)first_row(oxide, "wavelength=1", q, true);
    assert_contains(warnings(), "reaches only q = 12.57");
}

TEST(the_structure_factor_and_the_pdf_have_none) {
    double s[2], g[2];
    for (int on = 0; on < 2; on++) {
        use_input(oxide, on ? "radiation=xray compton=true" : "radiation=xray");
        use_settings("q.values=[1,12] r.values=[2]");
        run_for("intensity structure_factor pdf");
        s[on] = result_of("structure_factor", "S")[1];
        g[on] = result_of("pdf", "G")[0];
    }
    assert_near(s[1], s[0], 0);
    assert_near(g[1], g[0], 0);
}

TEST(it_is_refused_where_it_has_no_meaning) {
    static const char *const cases[][3] = {
        {oxide, "compton=true radiation=neutron", "compton is for X-rays"},
        {oxide, "compton=true radiation=xray solvent=true", "with solvent"},
        {oxide, "compton=true radiation=xray output.pdf=g", "no effect without output.intensity"},
        {oxide, "compton=true radiation=xray species.O.f=8", "'O' has its own"},
        {"0 0 0\n", "compton=true radiation=xray", "points with no label"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(hydrogen_scatters_one_less_the_square_of_its_exact_form_factor),
        CASE(light_atoms_match_balyuzis_fit),
        CASE(heavier_atoms_match_hajdus_fit),
        CASE(an_ion_scatters_with_the_electrons_that_it_has),
        CASE(it_adds_by_occupancy_substitution_and_group_and_is_normalised_with_the_rest),
        CASE(the_recoil_is_the_square_of_the_ratio_of_the_wavelengths_and_the_instrument_follows),
        CASE(the_structure_factor_and_the_pdf_have_none),
        CASE(it_is_refused_where_it_has_no_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
