/* Fits of strain, shells, relaxed surfaces, lengths and sizes of no assumed form. */
#include "fitting.h"

#define GOLD "structure.file=" SOURCE_DIR "/examples/gold.cif "
#define AXIS "q.min=1 q.max=10 q.step=0.04"

TEST(a_fit_finds_the_strain_of_a_particle_and_of_a_crystal_whose_cell_is_free) {
    static const char *const cases[][2] = {
        {GOLD "particle.shape=sphere particle.diameter=30 thermal.biso=0.6",
         "fit.free=[\"scale\",\"microstrain\",\"thermal.biso\"]"},
        {GOLD "periodic={kind=\"crystalline\";cutoff=30} thermal.biso=0.6",
         "fit.free=[\"scale\",\"microstrain\",\"cell\"]"}};
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        write_data(plain_curve("intensity", cases[n][0], AXIS " microstrain=0.008"), 2, 1e-4, NULL);
        assert_ok(try_fit(cases[n][0], cases[n][1]));
        assert_near(fitted("microstrain"), 0.008, 1e-5);
    }
}

/* The last curve with 1 % of noise at each point, added to `other` if that is given. */
static void write_noisy(const debye_table *table, const double *other, uint64_t seed) {
    text_buffer text = {0};
    for (size_t k = 0; k < table->rows; k++) {
        const double y = table->column[1][k] + (other ? other[k] : 0);
        text_add(&text, "%.17g %.17g %.17g\n", table->column[0][k],
                 y * (1 + 0.01 * gaussian_noise(&seed)), 0.01 * y);
    }
    write_file("data", text_string(&text));
    text_release(&text);
}

static void assert_found(const char *name, double wanted, double most_sigma) {
    const double sigma = json_number(parameter(name), "sigma");
    assert_true(sigma > 0 && sigma < most_sigma);
    assert_near(fitted(name), wanted, 3.5 * sigma);
}

TEST(a_fit_finds_a_shell_over_sizes) {
    const char *model =
        GOLD "particle.shape=sphere particle.shell.replace=[\"Au\",\"Cu\"] thermal.biso=0.5";
    write_noisy(plain_curve("intensity", model,
                            AXIS " particle={sizes={mean=20;sd=2};shell={thickness=3.4;biso=1.5}}"),
                NULL, 1);
    assert_ok(try_fit(
        model, "particle={sizes={mean=18;sd=2};shell={thickness=2;biso=0.5}} fit.free=[\"scale\","
               "\"particle.sizes.mean\",\"particle.shell.thickness\",\"particle.shell.biso\"]"));
    assert_found("particle.sizes.mean", 20, 0.5);
    assert_found("particle.shell.thickness", 3.4, 0.3);
    assert_found("particle.shell.biso", 1.5, 0.2);
}

/* The core of 55 atoms reaches 5.77 A, and the next atoms are at 6.45 A. */
TEST(a_fit_finds_the_core_of_one_particle) {
    const char *model =
        GOLD "particle.shape=sphere particle.diameter=20 particle.shell.replace=[\"Au\",\"Cu\"]";
    write_noisy(plain_curve("intensity", model, AXIS " particle.shell.thickness=4"), NULL, 2);
    assert_ok(try_fit(
        model, "particle.shell.thickness=2.5 fit.free=[\"scale\",\"particle.shell.thickness\"]"));
    assert_near(fitted("particle.shell.thickness"), 10 - 6.11, 0.34);
    assert_near(json_number(debye_report(job), "chi2"), 1, 0.3);
}

TEST(the_diameter_and_the_thickness_are_found_together_from_far_off) {
    static const char *const starts[] = {"particle={diameter=33;shell={thickness=2}}",
                                         "particle={diameter=20;shell={thickness=7}}"};
    const char *model = GOLD "particle.shape=sphere particle.shell.replace=[\"Au\",\"Pd\"]";
    write_noisy(plain_curve("intensity", model, AXIS " particle={diameter=26;shell={thickness=4}}"),
                NULL, 7);
    for (size_t n = 0; n < COUNT_OF(starts); n++) {
        char more[200];
        (void)snprintf(more, sizeof more,
                       "%s fit.free=[\"scale\",\"particle.diameter\",\"particle.shell.thickness\"]",
                       starts[n]);
        assert_ok(try_fit(model, more));
        assert_near(json_number(debye_report(job), "chi2"), 1, 0.3);
        assert_found("particle.diameter", 26, 0.3);
    }
}

/* The layers that cover the core's ends come and go with the length, so a coarse walk is misled. */
TEST(the_diameter_and_the_length_are_found_under_a_shell) {
    const char *model = GOLD "particle={shape=\"cylinder\";shell={thickness=3.1;replace=[\"Au\","
                             "\"Pd\"]}} thermal.biso=0.5";
    write_noisy(
        plain_curve("intensity", model, AXIS " particle={diameter=25.6;lengths={mean=28.2;sd=0}}"),
        NULL, 3);
    assert_ok(try_fit(model,
                      "particle={diameter=18.9;lengths={mean=20.2;sd=0}} "
                      "fit.free=[\"scale\",\"particle.diameter\",\"particle.lengths.mean\"]"));
    assert_near(json_number(debye_report(job), "chi2"), 1, 0.3);
    assert_found("particle.diameter", 25.6, 1);
    assert_found("particle.lengths.mean", 28.2, 2);
}

/* With the scale held, the composition leaves only a narrow valley, which turns cannot follow. */
TEST(the_diameter_and_the_thickness_are_found_along_their_valley) {
    const char *model = GOLD "particle.shape=sphere particle.shell.replace=[\"Au\",\"Cu\"]";
    write_noisy(
        plain_curve("intensity", model, AXIS " particle={diameter=18.7;shell={thickness=4}}"), NULL,
        8);
    assert_ok(try_fit(model, "particle={diameter=13.1;shell={thickness=2.8}} "
                             "fit.free=[\"particle.diameter\",\"particle.shell.thickness\"]"));
    assert_near(json_number(debye_report(job), "chi2"), 1, 0.3);
    assert_found("particle.diameter", 18.7, 0.5);
    assert_found("particle.shell.thickness", 4, 0.5);
}

/* A rod that is thicker and shorter has about as many atoms. */
TEST(the_diameter_and_the_length_of_a_rod_are_found_together) {
    const char *model = GOLD "particle.shape=prism particle.lengths.sd=0";
    write_noisy(
        plain_curve("intensity", model, AXIS " particle={diameter=17.2;lengths={mean=21.1}}"), NULL,
        9);
    assert_ok(try_fit(model,
                      "particle={diameter=22.3;lengths={mean=14.8}} "
                      "fit.free=[\"scale\",\"particle.diameter\",\"particle.lengths.mean\"]"));
    assert_near(json_number(debye_report(job), "chi2"), 1, 0.3);
    assert_found("particle.diameter", 17.2, 1);
    assert_found("particle.lengths.mean", 21.1, 1.5);
}

/* Lengths from 16.3 to 20.4 A keep the same layers. */
TEST(the_length_of_a_relaxed_rod_is_found_within_its_step) {
    const char *model =
        GOLD "particle={shape=\"cylinder\";diameter=12;relaxation={shift=-0.2;depth=2}}";
    write_data(plain_curve("intensity", model, AXIS " particle.length=19.7"), 1, 1e-3, NULL);
    assert_ok(try_fit(
        model, "particle.lengths={mean=15;sd=0} fit.free=[\"scale\",\"particle.lengths.mean\"]"));
    assert_near(fitted("particle.lengths.mean"), 19.7, 0.05);
}

/* The data ask for more than the bound, which is 0.999 of the bond whatever the start. */
TEST(the_bound_of_a_delta_follows_a_free_site) {
    const char *model =
        "structure.file=" SOURCE_DIR
        "/examples/rutile.cif thermal.biso=0.6 periodic={kind=\"crystalline\";cutoff=12}";
    write_data(plain_curve("intensity", model, "q.min=1 q.max=20 q.step=0.1 thermal.delta1=2.4"), 1,
               1e-3, NULL);
    assert_ok(
        try_fit(model, "sites.O1.x=0.28 fit.free=[\"scale\",\"sites.O1.x\",\"thermal.delta1\"]"));
    const double x = fitted("sites.O1.x");
    const double bond = fmin(M_SQRT2 * x * 4.59, hypot(M_SQRT2 * (0.5 - x) * 4.59, 2.96 / 2));
    assert_near(fitted("thermal.delta1"), bond, 0.012 * bond);
}

TEST(a_fit_finds_how_far_the_atoms_have_moved) {
    const char *model =
        GOLD "particle.shape=sphere particle.diameter=18 particle.shell.thickness=4";
    write_noisy(plain_curve("intensity", model,
                            AXIS
                            " particle={shell={expansion=0.03};relaxation={shift=-0.2;depth=1.5}}"),
                NULL, 3);
    assert_ok(try_fit(
        model,
        "particle={shell={expansion=0.02};relaxation={shift=-0.1;depth=2}} fit.free=[\"scale\","
        "\"particle.shell.expansion\",\"particle.relaxation.shift\",\"particle.relaxation."
        "depth\"]"));
    assert_found("particle.shell.expansion", 0.03, 0.02);
    assert_found("particle.relaxation.shift", -0.2, 0.1);
    assert_found("particle.relaxation.depth", 1.5, 0.7);
}

/* Any thickness from 3.55 to 4.23 A gives the core of 55 atoms, but each moves the shell its way.
 */
TEST(the_thickness_of_a_shell_that_expands_is_found_within_its_step) {
    const char *model =
        GOLD "particle.shape=sphere particle.diameter=20 particle.shell.replace=[\"Au\",\"Pt\"]";
    write_data(
        plain_curve("intensity", model, AXIS " particle.shell={thickness=3.65;expansion=-0.05}"), 1,
        1e-3, NULL);
    assert_ok(try_fit(model, "particle.shell={thickness=3;expansion=-0.035} fit.free=[\"scale\","
                             "\"particle.shell.thickness\",\"particle.shell.expansion\"]"));
    assert_near(fitted("particle.shell.thickness"), 3.65, 0.01);
    assert_near(fitted("particle.shell.expansion"), -0.05, 2e-4);
}

/* Diameters from 19.98 to 20.79 A keep 249 atoms. The core and the moves depend on which is taken.
 */
TEST(a_free_diameter_is_fitted_with_the_surface_that_it_is_reported_with) {
    static const char *const cases[][2] = {
        {"particle.relaxation={shift=-0.3;depth=2}", ""},
        {"particle.relaxation={shift=-0.3;depth=2}", ",\"particle.relaxation.shift\""},
        {"particle.shell={thickness=4.6;replace=[\"Au\",\"Cu\"]}",
         ",\"particle.shell.thickness\""}};
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        char model[400], more[200];
        (void)snprintf(model, sizeof model, GOLD "particle.shape=sphere %s", cases[n][0]);
        (void)snprintf(
            more, sizeof more,
            "particle.diameter=19 fit.free=[\"scale\",\"expansion\",\"particle.diameter\"%s]",
            cases[n][1]);
        write_data(plain_curve("intensity", model, AXIS " particle.diameter=20.3818"), 1, 1e-3,
                   NULL);
        assert_ok(try_fit(model, more));
        assert_near(fitted("particle.diameter"), 20.3818, 0.01);
        assert_near(fitted("expansion"), 0, 2e-5);
        assert_near(json_number(debye_report(job), "chi2"), 0, 0.01);
    }
}

/* The descent from few faults ends at a deformation of 0.5, where the growth has no effect. */
TEST(both_kinds_of_fault_are_found_from_the_other_stacking) {
    const char *model = GOLD "periodic={kind=\"crystalline\";cutoff=30}";
    write_data(plain_curve("intensity", model, AXIS " faults={growth=0.8;deformation=0.03}"), 1,
               1e-3, NULL);
    assert_ok(try_fit(model, "faults={growth=0;deformation=0.45} "
                             "fit.free=[\"scale\",\"faults.growth\",\"faults.deformation\"]"));
    assert_near(fitted("faults.growth"), 0.8, 1e-3);
    assert_near(fitted("faults.deformation"), 0.03, 1e-3);
}

TEST(a_fit_finds_the_lengths_of_rods) {
    const char *model = GOLD "particle.shape=prism particle.axis=[1,1,1] particle.diameter=14";
    write_noisy(plain_curve("intensity", model,
                            "q.min=0.05 q.max=6 q.step=0.02 particle.lengths={mean=30;sd=6}"),
                NULL, 4);
    assert_ok(try_fit(model,
                      "particle.lengths={mean=22;sd=3} "
                      "fit.free=[\"scale\",\"particle.lengths.mean\",\"particle.lengths.sd\"]"));
    assert_found("particle.lengths.mean", 30, 2);
    assert_found("particle.lengths.sd", 6, 2);
}

#define SPHERES GOLD "particle.shape=sphere output.normalisation=atom"
#define FREE_SIZES                                                                                 \
    "particle.sizes={form=\"free\";min=10;max=50;count=40} thermal.biso=0.3 "                      \
    "fit.free=[\"scale\",\"thermal.biso\"] output.refined=refined.cfg output.sizes=sizes"

/* Counts the peaks by volume that reach 2 % of the highest, and finds the share above 25 A. */
static int count_peaks(double *large) {
    const debye_table *sizes = debye_result(job, "sizes");
    const double *share = sizes->column[2];
    double highest = 0, number = 0;
    *large = 0;
    for (size_t k = 0; k < sizes->rows; k++) {
        assert_true(share[k] >= 0 && sizes->column[4][k] > 0);
        highest = fmax(highest, share[k]);
        number += sizes->column[1][k];
        *large += sizes->column[0][k] > 25 ? share[k] : 0;
    }
    assert_near(number, 1, 1e-12);
    int peaks = 0;
    for (size_t k = 0; k < sizes->rows; k++)
        peaks += share[k] > 0.02 * highest && (k == 0 || share[k] > share[k - 1]) &&
                 (k + 1 == sizes->rows || share[k] >= share[k + 1]);
    return peaks;
}

TEST(two_populations_come_back_as_two_and_the_refined_file_gives_their_curve) {
    const debye_table *small =
        plain_curve("intensity", SPHERES, AXIS " thermal.biso=0.6 particle.sizes={mean=17;sd=1.7}");
    const double *kept = memcpy(POOL_ARRAY(scratch_memory(), double, small->rows), small->column[1],
                                small->rows * sizeof(double));
    write_noisy(
        plain_curve("intensity", SPHERES, AXIS " thermal.biso=0.6 particle.sizes={mean=36;sd=3}"),
        kept, 5);
    assert_ok(try_fit(SPHERES, FREE_SIZES));
    double large = 0;
    assert_int_equal(count_peaks(&large), 2);
    assert_near(large, 0.5, 0.03);
    assert_found("thermal.biso", 0.6, 0.03);
    const double chi2 = json_number(debye_report(job), "chi2");
    assert_ok(debye_write(job, NULL, &failure));
    assert_contains(file_text("sizes"), "diameter number volume number_sigma volume_sigma");
    fresh_job();
    assert_ok(debye_read_run_file(job, "refined.cfg", &failure));
    assert_ok(debye_run(job, &failure));
    assert_near(json_number(debye_report(job), "chi2"), chi2, 1e-3);
}

/* By volume, the mean of a log-normal diameter is (1 + sd^2 / mean^2)^3 times that by number. */
TEST(one_population_comes_back_as_one) {
    write_noisy(plain_curve("intensity", GOLD "particle.shape=sphere",
                            AXIS " thermal.biso=0.6 particle.sizes={mean=22;sd=4}"),
                NULL, 6);
    assert_ok(try_fit(GOLD "particle.shape=sphere", FREE_SIZES));
    double large = 0;
    assert_int_equal(count_peaks(&large), 1);
    assert_found("volume_weighted_diameter", 22 * pow(1 + 16.0 / 484, 3), 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_fit_finds_the_strain_of_a_particle_and_of_a_crystal_whose_cell_is_free),
        CASE(a_fit_finds_a_shell_over_sizes),
        CASE(a_fit_finds_the_core_of_one_particle),
        CASE(the_diameter_and_the_thickness_are_found_together_from_far_off),
        CASE(the_diameter_and_the_length_are_found_under_a_shell),
        CASE(the_diameter_and_the_thickness_are_found_along_their_valley),
        CASE(the_diameter_and_the_length_of_a_rod_are_found_together),
        CASE(the_length_of_a_relaxed_rod_is_found_within_its_step),
        CASE(the_bound_of_a_delta_follows_a_free_site),
        CASE(a_fit_finds_how_far_the_atoms_have_moved),
        CASE(the_thickness_of_a_shell_that_expands_is_found_within_its_step),
        CASE(a_free_diameter_is_fitted_with_the_surface_that_it_is_reported_with),
        CASE(both_kinds_of_fault_are_found_from_the_other_stacking),
        CASE(a_fit_finds_the_lengths_of_rods),
        CASE(two_populations_come_back_as_two_and_the_refined_file_gives_their_curve),
        CASE(one_population_comes_back_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
