/* Each parameter that can be free is recovered from a start that is well off. */
#include <unistd.h>

#include "fitting.h"

#define GOLD "structure.file=gold.xyz "
#define SPHERE GOLD "particle.shape=sphere "
#define SALT "structure.file=salt.xyz particle.shape=sphere particle.diameter=14 "
#define ANGLES "two_theta.min=12 two_theta.max=50 two_theta.step=0.25"

static void write_cells(void) {
    write_file("gold.xyz", "1\nLattice=\"0 2.04 2.04 2.04 0 2.04 2.04 2.04 0\"\nAu 0 0 0\n");
    write_file("salt.xyz", "2\nLattice=\"0 2.8 2.8 2.8 0 2.8 2.8 2.8 0\"\nNa 0 0 0\nCl 2.8 0 0\n");
}

typedef struct {
    const char *name;
    double truth, start, allowed;
} planted;

static const char *settings_of(const planted *all, int which) {
    text_buffer text = {0};
    for (const planted *one = all; one->name; one++) {
        const double values[] = {one->truth, one->start, which == 2 ? fitted(one->name) : 0};
        if (!isnan(values[which]))
            text_add(&text, "%s=%.17g ", one->name, values[which]);
    }
    if (which == 1) {
        text_add(&text, "fit.free=[\"scale\"");
        for (const planted *one = all; one->name; one++)
            text_add(&text, ",\"%s\"", one->name);
        text_add(&text, "] ");
    }
    return kept_text(&text);
}

static const char *joined(const char *first, const char *second) {
    char both[1024];
    (void)snprintf(both, sizeof both, "%s %s", first, second);
    return text_copy(scratch_memory(), span_trim(span_of(both)));
}

/* Fits data that have no noise, and then sets the model against a run at the fitted values. A start
   of NAN is left unset. */
static void assert_recovers(const char *curve, const char *model, const char *axis, const char *fit,
                            const planted *all) {
    write_cells();
    write_data(plain_curve(curve, model, joined(axis, settings_of(all, 0))), 3, 1e-3, NULL);
    assert_ok(try_fit(model, joined(fit, settings_of(all, 1))));
    assert_contains(debye_report(job), "\"converged\": true");
    const char *report = debye_report(job), *of_sizes = "sizes_error_estimate";
    assert_true(json_number(report, "error_estimate") <=
                1e-4 + (strstr(report, of_sizes) ? json_number(report, of_sizes) : 0));
    for (const planted *one = all; one->name; one++)
        assert_near(fitted(one->name), one->truth, one->allowed);
    const double scale = fitted("scale");
    assert_near(scale, 3, 0.03);

    const debye_table *table = debye_result(job, "fit");
    double *shown = POOL_ARRAY(scratch_memory(), double, table->rows), largest = 0;
    for (size_t k = 0; k < table->rows; k++) {
        shown[k] = table->column[3][k] / scale;
        largest = fmax(largest, fabs(shown[k]));
    }
    table = plain_curve(curve, model, joined(axis, settings_of(all, 2)));
    for (size_t k = 0; k < table->rows; k++)
        assert_near(shown[k], table->column[1][k], 2e-5 * largest);
}

TEST(a_clusters_pdf_gives_its_expansion_each_species_b_and_the_instrument) {
    assert_recovers("pdf", SALT "q.min=1 q.max=16", "r.min=1 r.max=14 r.step=0.1", "fit.curve=pdf",
                    (planted[]){{"expansion", 0.025, NAN, 1e-6},
                                {"species.Na.biso", 1.6, 1.1, 1e-3},
                                {"species.Cl.biso", 0.9, NAN, 1e-3},
                                {"thermal.delta1", 1.5, 0, 1e-3},
                                {"instrument.qbroad", 0.06, 0, 1e-4},
                                {"instrument.qdamp", 0.05, 0, 1e-4},
                                {0}});
}

TEST(a_crystals_pdf_gives_its_cell_and_its_motion) {
    assert_recovers("pdf", GOLD "periodic=crystalline q.min=0 q.max=18",
                    "r.min=2 r.max=10 r.step=0.1", "fit.curve=pdf",
                    (planted[]){{"expansion", -0.005, 0, 1e-5},
                                {"thermal.uiso", 0.01, 0.013, 1e-5},
                                {"thermal.delta2", 3, 2, 0.01},
                                {0}});
}

TEST(a_periodic_pattern_gives_its_expansion_whether_or_not_the_cutoff_follows_it) {
    const planted all[] = {{"expansion", 0.008, 0, 1e-6}, {"thermal.biso", 1, 0.7, 1e-3}, {0}};
    const char *axis = "q.min=2.8 q.max=5 q.step=0.02";
    assert_recovers("intensity", GOLD "periodic=crystalline periodic.cutoff=40", axis, "", all);
    write_file("gas.xyz",
               "4\nLattice=\"6 0 0 0 6 0 0 0 6\"\nAr 0 0 0\nAr 3 1 0\nAr 1 3 2\nAr 4 4 4\n");
    assert_recovers("intensity", "structure.file=gas.xyz periodic=disordered", axis, "", all);
}

TEST(a_powder_pattern_gives_the_instruments_widths_and_zero) {
    assert_recovers("intensity", SPHERE "particle.diameter=40 wavelength=0.7", ANGLES,
                    "fit.axis=two_theta",
                    (planted[]){{"instrument.w", 0.3, NAN, 1e-3},
                                {"instrument.u", 1, 0.7, 1e-2},
                                {"instrument.eta", 0.4, NAN, 1e-3},
                                {"instrument.zero", 0.2, NAN, 1e-4},
                                {"thermal.biso", 0.8, NAN, 1e-3},
                                {0}});
    assert_recovers("intensity", SPHERE "particle.diameter=20", "q.min=0.05 q.max=1 q.step=0.01",
                    "", (planted[]){{"instrument.dq_over_q", 0.08, 0.01, 1e-4}, {0}});
}

/* In this gold the shells of 20 and 21 squared bonds lie at diameters of 25.80 and 26.44 A. */
TEST(one_diameter_ends_in_the_middle_of_the_true_particles_step) {
    const double middle = 2 * 2.04 * sqrt(2) * pow(20 * 21, 0.25);
    for (int side = -1; side <= 1; side += 2)
        assert_recovers("intensity", SPHERE "radiation=neutron", "q.min=2 q.max=7 q.step=0.02", "",
                        (planted[]){{"particle.diameter", middle, middle * (1 + 0.3 * side), 1e-4},
                                    {"expansion", 0.003, 0, 1e-6},
                                    {0}});
}

/* The particle of 19 atoms is two wide steps below the start. */
TEST(the_steps_of_a_few_atoms_are_climbed_down) {
    assert_recovers("intensity", SPHERE "radiation=neutron", "q.min=2 q.max=7 q.step=0.05", "",
                    (planted[]){{"particle.diameter", 4 * 2.04 * pow(1.5, 0.25), 11.7, 1e-4}, {0}});
}

/* A larger particle with more damping has nearly the same G(r), and every step is a dip. */
TEST(a_diameter_is_not_caught_in_a_dip_on_its_way) {
    const double middle = 2 * 2.04 * sqrt(2) * pow(20 * 21, 0.25);
    assert_recovers("pdf", SPHERE "q.min=1 q.max=14 thermal.biso=1", "r.min=2 r.max=28 r.step=0.2",
                    "fit.curve=pdf",
                    (planted[]){{"particle.diameter", middle, 1.3 * middle, 1e-4},
                                {"instrument.qdamp", 0.03, 0.02, 1e-4},
                                {0}});
}

TEST(a_distribution_of_sizes_is_recovered_from_a_pdf) {
    assert_recovers("pdf", SPHERE "q.min=1 q.max=14 thermal.biso=1", "r.min=2 r.max=24 r.step=0.2",
                    "fit.curve=pdf",
                    (planted[]){{"particle.sizes.mean", 15, 19.5, 0.05},
                                {"particle.sizes.sd", 3, 2.1, 0.05},
                                {0}});
}

/* The count of 48 values that are within one and two sigma is binomial, about 33 and 46. */
TEST(the_uncertainties_of_noisy_size_fits_cover_the_truth_as_often_as_they_should) {
    const char *model = SPHERE "wavelength=0.7 compute.threads=1";
    planted all[] = {{"particle.sizes.mean", 14, 0, 0},
                     {"particle.sizes.sd", 2.5, 0, 0},
                     {"thermal.biso", 0.7, 0, 0},
                     {"expansion", 0.002, 0, 0},
                     {0}};
    write_cells();
    const debye_table *made = plain_curve("intensity", model, joined(ANGLES, settings_of(all, 0)));
    double *columns[2];
    for (size_t i = 0; i < 2; i++) {
        columns[i] = POOL_ARRAY(scratch_memory(), double, made->rows);
        memcpy(columns[i], made->column[i], made->rows * sizeof(double));
    }
    const debye_table exact = {made->rows, 2, NULL, (const double *const *)columns};
    uint64_t seed = 1;
    int within[2] = {0};
    for (int trial = 0; trial < 12; trial++) {
        for (int j = 0; j < 4; j++)
            all[j].start =
                all[j].truth + (trial >> j & 1 ? 1 : -1) * (j < 3 ? 0.3 * all[j].truth : 0.005);
        write_data(&exact, 1, 5e-3, &seed);
        assert_ok(try_fit(model, joined("fit.axis=two_theta", settings_of(all, 1))));
        for (int j = 0; j < 4; j++) {
            const double miss = fabs(fitted(all[j].name) - all[j].truth) / sigma_of(all[j].name);
            assert_true(miss < 4);
            within[0] += miss < 1;
            within[1] += miss < 2;
        }
    }
    assert_in_range(within[0], 24, 41);
    assert_in_range(within[1], 41, 48);
}

TEST(the_solvents_c1_and_c2_are_found_from_any_corner_and_kept_within_their_bounds) {
    const char *model = "structure.file=" SOURCE_DIR "/examples/helix.pdb solvent=true";
    const char *axis = "q.min=0.01 q.max=0.5 q.step=0.01";
    assert_recovers(
        "intensity", model, axis, "",
        (planted[]){{"solvent.c1", 1.04, 0.99, 1e-4}, {"solvent.c2", -1, 4, 1e-2}, {0}});
    write_data(plain_curve("intensity", model, joined(axis, "solvent.c2=4 solvent.c1=0.99")), 1,
               1e-3, NULL);
    assert_ok(try_fit(model, "fit.free=\"solvent.c2\""));
    assert_near(fitted("solvent.c2"), 4, 0);
    assert_contains(warnings(), "solvent.c2 is at its bound of 4");
    const double radius = json_number(debye_report(job), "rg");
    (void)plain_curve("intensity", model, joined(axis, "solvent.c2=4"));
    assert_near(radius, json_number(debye_report(job), "rg"), 1e-9);
}

TEST(the_mean_of_frames_is_fitted_whether_they_are_alike_or_not) {
    write_file("frames.xyz", "2\n\nC 0 0 0\nO 0 0 2\n2\n\nC 0 0 0\nO 0 0 3\n"
                             "3\n\nC 0 0 0\nO 0 0 2.4\nN 0 4 0\n");
    const char *axis = "q.min=1 q.max=10 q.step=0.2";
    assert_recovers("intensity", "structure.file=frames.xyz", axis, "",
                    (planted[]){{"expansion", 0.02, 0, 1e-5}, {0}});
    assert_recovers("intensity", "structure.file=frames.xyz", axis, "",
                    (planted[]){{"thermal.biso", 2, 1, 1e-3}, {0}});
    assert_recovers("intensity", "structure.file=frames.xyz compute.method=direct", axis, "",
                    (planted[]){{"thermal.biso", 2, 1, 1e-3}, {0}});
}

TEST(nickel_has_the_cell_that_diffpy_finds) {
    const char *data = SOURCE_DIR "/../shared/data/files/ni_neutron.gr";
    if (access(data, R_OK) != 0)
        skip();
    write_file("ni.xyz", "1\nLattice=\"0 1.762 1.762 1.762 0 1.762 1.762 1.762 0\"\nNi 0 0 0\n");
    assert_ok(debye_set_strings(job, "fit.data", &data, 1, &failure));
    use_settings("structure.file=ni.xyz radiation=neutron periodic=crystalline q.min=0 q.max=27 "
                 "fit.curve=pdf fit.range=[1.5,19.99] fit.free=[\"scale\",\"expansion\","
                 "\"thermal.biso\",\"thermal.delta2\",\"instrument.qdamp\"]");
    assert_ok(debye_run(job, &failure));
    assert_near(3.524 * (1 + fitted("expansion")), 3.52672, 2e-5);
    assert_near(fitted("thermal.biso"), 0.4539, 1e-3);
    assert_near(fitted_rw(), 0.0647, 1e-4);
}

/* With the scale free, each side of the match point has a minimum. */
TEST(a_fit_finds_the_share_of_heavy_water_from_the_other_side_of_the_match_point) {
    static const char model[] =
        "structure.file=" SOURCE_DIR "/examples/helix.pdb radiation=neutron solvent=true";
    for (int heavy = 0; heavy < 2; heavy++) {
        write_data(plain_curve("intensity", model,
                               heavy ? "solvent={d2o=0.8;c2=1}" : "solvent={d2o=0.1;c2=1}"),
                   3, 1e-3, NULL);
        assert_ok(try_fit(model, heavy ? "fit.free=[\"scale\",\"solvent.d2o\",\"solvent.c2\"]"
                                       : "fit.free=[\"scale\",\"solvent.c1\",\"solvent.c2\","
                                         "\"solvent.d2o\"] solvent.d2o=1"));
        assert_near(fitted("solvent.d2o"), heavy ? 0.8 : 0.1, 2e-3);
        assert_near(fitted("scale"), 3, 0.05);
    }
    assert_refused(try_fit(model, "radiation=xray fit.free=solvent.d2o"), "only with neutrons");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_clusters_pdf_gives_its_expansion_each_species_b_and_the_instrument),
        CASE(a_crystals_pdf_gives_its_cell_and_its_motion),
        CASE(a_periodic_pattern_gives_its_expansion_whether_or_not_the_cutoff_follows_it),
        CASE(a_powder_pattern_gives_the_instruments_widths_and_zero),
        CASE(one_diameter_ends_in_the_middle_of_the_true_particles_step),
        CASE(the_steps_of_a_few_atoms_are_climbed_down),
        CASE(a_diameter_is_not_caught_in_a_dip_on_its_way),
        CASE(a_distribution_of_sizes_is_recovered_from_a_pdf),
        CASE(the_uncertainties_of_noisy_size_fits_cover_the_truth_as_often_as_they_should),
        CASE(the_solvents_c1_and_c2_are_found_from_any_corner_and_kept_within_their_bounds),
        CASE(a_fit_finds_the_share_of_heavy_water_from_the_other_side_of_the_match_point),
        CASE(the_mean_of_frames_is_fitted_whether_they_are_alike_or_not),
        CASE(nickel_has_the_cell_that_diffpy_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
