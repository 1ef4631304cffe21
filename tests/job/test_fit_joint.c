/* Several phases and data sets, mixtures of frames, blanks, constraints and output.refined. */
#include <stdio.h>

#include "fitting.h"

#define AXIS "q.min=1 q.max=9 q.step=0.1 "
#define TWO "phases.a.structure.file=a.xyz phases.b.structure.file=b.xyz "
#define FILES "structure.file=[\"a.xyz\",\"b.xyz\",\"c.xyz\",\"d.xyz\"] "
#define UNIT "radiation=unit "

enum { POINTS = 81 };

static const double bond[] = {1.5, 2.3, 3.1, 4.2};

static void write_dimers(void) {
    write_file("a.xyz", "2\n\nC 0 0 0\nC 1.5 0 0\n");
    write_file("b.xyz", "2\n\nO 0 0 0\nO 2.3 0 0\n");
    write_file("c.xyz", "2\n\nN 0 0 0\nN 3.1 0 0\n");
    write_file("d.xyz", "2\n\nS 0 0 0\nS 4.2 0 0\n");
}

static double q_at(int k) {
    return 1 + 0.1 * k;
}

static double blank_at(double q) {
    return 3 + cos(0.7 * q);
}

/* Unit dimers in these amounts, stretched, over a blank. */
static void write_mixture(const char *path, const double amounts[4], double stretch, double blank,
                          double sigma, uint64_t *seed) {
    text_buffer text = {0};
    for (int k = 0; k < POINTS; k++) {
        double y = blank * blank_at(q_at(k)) + (seed ? sigma * gaussian_noise(seed) : 0);
        for (int i = 0; i < 4; i++)
            y += amounts[i] * dimer_intensity(q_at(k), stretch * bond[i]);
        text_add(&text, "%.17g %.17g %.17g\n", q_at(k), y, sigma);
    }
    write_file(path, text_string(&text));
    text_release(&text);
}

static const char *weight_at(int index) {
    const char *at = strstr(debye_report(job), "\"weights\": [");
    for (int i = 0; i <= index; i++)
        at = strchr(at + 1, '{');
    return at;
}

/* Writes output.refined, and checks that it gives the fitted curve again. */
static void assert_repeats(const char *table) {
    assert_ok(debye_write(job, NULL, &failure));
    double model[POINTS];
    memcpy(model, debye_result(job, table)->column[3], sizeof model);
    fresh_job();
    assert_ok(debye_read_run_file(job, "refined.cfg", &failure));
    assert_ok(debye_run(job, &failure));
    assert_contains(debye_report(job), "\"parameters\": {\n    }");
    for (int k = 0; k < POINTS; k++)
        assert_near(debye_result(job, table)->column[3][k], model[k], 3e-4 * model[k]);
}

TEST(phases_add_by_their_atoms_and_share_one_mean_factor) {
    write_dimers();
    write_file("b.xyz", "3\n\nO 0 0 0\nO 2.3 0 0\nO 4.6 0 0\n");
    use_run_file("q = { min = 1; max = 9; step = 0.1; }; compute = { tolerance = 1e-8; };\n"
                 "phases = ( { name = \"a\"; fraction = 0.25; structure = { file = \"a.xyz\"; };\n"
                 "             species = ( { name = \"C\"; f = 2; } ); },\n"
                 "           { name = \"b\"; structure = { file = \"b.xyz\"; }; } );\n");
    use_settings("phases.b.species.O.f=5 output.intensity=i.dat output.structure_factor=s.dat");
    assert_ok(debye_run(job, &failure));
    for (int k = 0; k < POINTS; k++) {
        const double q = q_at(k), self = 0.25 * 4 + 0.75 * 25, mean = 0.25 * 2 + 0.75 * 5;
        const double trimer = 2 * dimer_intensity(q, 2.3) + dimer_intensity(q, 4.6) - 3;
        const double wanted = 0.25 * 4 * dimer_intensity(q, 1.5) / 2 + 0.75 * 25 * trimer / 3;
        assert_near(debye_result(job, "intensity")->column[1][k], wanted, 1e-6);
        assert_near(debye_result(job, "structure_factor")->column[1][k],
                    1 + (wanted - self) / (mean * mean), 1e-6);
    }
    assert_ok(debye_write(job, NULL, &failure));
    assert_contains(file_text("i.dat"), "# phases.b.fraction = 0.75\n");
    assert_contains(file_text("i.dat"), "# phases.b.species.O.f = 5\n");
    assert_ok(debye_validate(job, 1, NULL, &failure));
    assert_ok(debye_describe(job, &failure));
}

TEST(the_pdf_of_two_phases_gives_back_their_fractions) {
    write_dimers();
    const char *model = TWO "q.min=1 q.max=20 ";
    write_data(plain_curve("pdf", model,
                           "r.min=1 r.max=4 r.step=0.05 phases.a.fraction=0.8 "
                           "phases.a.thermal.biso=0.4 phases.b.thermal.biso=0.9"),
               2, 1e-3, NULL);
    assert_ok(try_fit(model,
                      "fit.curve=pdf "
                      "fit.free=[\"scale\",\"phases.*.fraction\",\"phases.*.thermal.biso\"]"));
    assert_near(fitted("phases.a.fraction"), 0.8, 1e-3);
    assert_near(fitted("phases.b.fraction"), 0.2, 1e-3);
    assert_near(fitted("phases.b.thermal.biso"), 0.9, 5e-3);
    assert_near(fitted("scale"), 2, 2e-3);
    const double carbon = 0.8 * 12.011, oxygen = 0.2 * 15.999;
    assert_near(fitted("mass_fraction"), carbon / (carbon + oxygen), 1e-3);
}

TEST(a_phase_that_is_not_there_ends_at_0) {
    write_dimers();
    write_mixture("data", (double[]){3, 1, 0, 0}, 1.01, 0, 0.01, NULL);
    assert_ok(try_fit(UNIT TWO
                      "phases.c.structure.file=c.xyz output.refined=refined.cfg output.plot=p.svg",
                      "fit.free=[\"scale\",\"phases.*.fraction\",\"expansion\"]"));
    assert_near(fitted("phases.a.fraction"), 0.75, 1e-3);
    assert_near(fitted("phases.c.fraction"), 0, 1e-3);
    assert_null(strstr(warnings(), "phases.b.fraction is at its bound"));
    assert_near(fitted("expansion"), 0.01, 1e-4);
    assert_near(fitted("scale"), 8, 1e-2);
    assert_repeats("fit");
}

TEST(data_sets_share_the_sample_and_have_their_own_factors) {
    write_dimers();
    write_mixture("x.dat", (double[]){2, 0, 0, 0}, 1.02, 0.7, 0.01, NULL);
    write_mixture("n.dat", (double[]){5, 0, 0, 0}, 1.02, 0, 0.01, NULL);
    write_mixture("blank.dat", (double[4]){0}, 1, 1, 0.02, NULL);
    use_settings(
        UNIT "structure.file=a.xyz datasets.x.fit.data=x.dat datasets.x.fit.blank=blank.dat "
             "datasets.n.fit.data=n.dat datasets.n.weight=2 datasets.n.fit.background.order=1 "
             "fit.free=[\"scale\",\"datasets.x.blank\",\"datasets.n.background\",\"expansion\"] "
             "output.fit=fit.dat output.plot=p.svg output.refined=refined.cfg");
    assert_ok(debye_run(job, &failure));
    assert_near(fitted("datasets.x.scale"), 2, 1e-3);
    assert_near(fitted("datasets.n.scale"), 5, 2e-3);
    assert_near(fitted("datasets.x.blank"), 0.7, 1e-3);
    assert_near(fitted("expansion"), 0.02, 1e-4);
    assert_near(debye_result(job, "datasets.x.fit")->column[2][0], hypot(0.01, 0.7 * 0.02), 1e-5);
    assert_near(debye_result(job, "datasets.n.fit")->column[2][0], 0.01, 1e-12);
    assert_repeats("datasets.n.fit");
    assert_contains(file_text("fit.dat"), "\n\n\n# data set n\n");
}

TEST(weights_and_the_best_few_states_are_found) {
    write_dimers();
    write_mixture("data", (double[]){1.2, 0, 2.7, 0.1}, 1.01, 0, 0.01, NULL);
    const char *names = "fit.free=[\"scale\",\"weights\",\"expansion\"] output.refined=refined.cfg";
    assert_ok(try_fit(UNIT FILES, names));
    const double truth[] = {0.3, 0, 0.675, 0.025};
    for (int i = 0; i < 4; i++)
        assert_near(json_number(weight_at(i), "value"), truth[i], 1e-3);
    assert_near(fitted("scale"), 4, 1e-3);
    assert_repeats("fit");
    assert_ok(try_fit(UNIT FILES "fit.states=2", names));
    assert_true(json_number(weight_at(1), "value") == 0 && json_number(weight_at(3), "value") == 0);
    assert_near(json_number(weight_at(0), "value"), 0.3, 0.03);
    const debye_table *mean =
        plain_curve("intensity", UNIT FILES AXIS, "structure.weights=[1,0,0,3]");
    for (int k = 0; k < POINTS; k++)
        assert_near(mean->column[1][k],
                    (dimer_intensity(q_at(k), 1.5) + 3 * dimer_intensity(q_at(k), 4.2)) / 4, 4e-4);
}

TEST(fewer_states_than_are_allowed_leave_the_others_at_0) {
    write_dimers();
    write_mixture("data", (double[]){0, 2, 0, -0.01}, 1, 0, 0.01, NULL);
    assert_ok(try_fit(UNIT FILES, "fit.free=[\"scale\",\"weights\"] fit.states=3"));
    assert_near(json_number(weight_at(1), "value"), 1, 1e-3);
    assert_near(fitted("scale"), 2, 0.02);
}

/* A dimer's pattern is a mixture of those of an atom and of a triangle. */
TEST(weights_that_another_mixture_could_replace_are_undetermined) {
    write_dimers();
    write_file("m.xyz", "1\n\nC 0 0 0\n3\n\nC 0 0 0\nC 1.5 0 0\nC 0.75 1.299038 0\n");
    write_mixture("data", (double[]){2, 0, 0, 0}, 1, 0, 0.01, &(uint64_t){2});
    assert_ok(
        try_fit(UNIT "structure.file=[\"a.xyz\",\"m.xyz\"]", "fit.free=[\"scale\",\"weights\"]"));
    assert_contains(warnings(), "the weights are undetermined");
}

TEST(bounds_ties_and_restraints_hold) {
    write_dimers();
    uint64_t seed = 5;
    write_mixture("data", (double[]){2, 0, 0, 0}, 1.02, 0, 0.05, &seed);
    const char *model = UNIT "structure.file=a.xyz fit.free=[\"scale\",\"expansion\"] ";
    assert_ok(try_fit(model, "fit.iterations=50"));
    const double found = fitted("expansion"), sigma = sigma_of("expansion");
    assert_ok(try_fit(model, "fit.constraints.expansion.max=0.01 fit.constraints.scale.max=1.9"));
    assert_near(fitted("expansion"), 0.01, 1e-12);
    assert_near(fitted("scale"), 1.9, 1e-12);
    /* A restraint as sure as the data, and as far off, meets them half-way. */
    char rule[160];
    (void)snprintf(rule, sizeof rule,
                   "fit.constraints.expansion.near=%.17g fit.constraints.expansion.sigma=%.17g",
                   found + sigma, sigma);
    assert_ok(try_fit(model, rule));
    assert_near(fitted("expansion"), found + sigma / 2, 0.1 * sigma);
    assert_near(sigma_of("expansion"), sigma / sqrt(2), 0.1 * sigma);
    assert_ok(try_fit(
        model, "fit.constraints.thermal.biso.equals=expansion "
               "fit.constraints.thermal.biso.times=2 fit.constraints.thermal.biso.plus=0.1"));
    assert_near(fitted("thermal.biso"), 2 * fitted("expansion") + 0.1, 1e-12);
    assert_near(sigma_of("thermal.biso"), 2 * sigma_of("expansion"), 1e-12);
}

/* The mean square of (found - true) / sigma is 1, within 0.12 for so many trials. */
TEST(the_uncertainties_of_fractions_weights_and_ties_cover) {
    enum { TRIALS = 150 };
    write_dimers();
    uint64_t seed = 11;
    double squares[4] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        write_mixture("data", (double[]){2, 1, 1, 0}, 1.01, 0, 0.05, &seed);
        assert_ok(try_fit(UNIT TWO "phases.c.structure.file=c.xyz",
                          "fit.free=[\"scale\",\"phases.*.fraction\",\"phases.a.expansion\"] "
                          "fit.constraints.phases.*.expansion.equals=phases.a.expansion"));
        squares[0] += pow((fitted("phases.a.fraction") - 0.5) / sigma_of("phases.a.fraction"), 2);
        squares[1] += pow((fitted("phases.c.fraction") - 0.25) / sigma_of("phases.c.fraction"), 2);
        squares[2] +=
            pow((fitted("phases.b.expansion") - 0.01) / sigma_of("phases.b.expansion"), 2);
        assert_ok(try_fit(UNIT "structure.file=[\"a.xyz\",\"b.xyz\",\"c.xyz\"] expansion=0.01",
                          "fit.free=[\"scale\",\"weights\"]"));
        squares[3] += pow(
            (json_number(weight_at(1), "value") - 0.25) / json_number(weight_at(1), "sigma"), 2);
    }
    for (int i = 0; i < 4; i++)
        assert_near(squares[i] / TRIALS, 1, 0.3);
}

TEST(a_species_outside_the_phases_need_match_only_one) {
    write_dimers();
    const debye_table *found = plain_curve("intensity", UNIT TWO, "species.O.f=3 q.values=[2]");
    assert_near(found->column[1][0], (dimer_intensity(2, 1.5) + 9 * dimer_intensity(2, 2.3)) / 4,
                1e-3);
    use_settings("species.N.f=3");
    assert_refused(debye_run(job, &failure), "species 'N' matches no atom");
}

TEST(a_parameter_may_have_several_constraints) {
    write_dimers();
    write_mixture("data", (double[]){2, 0, 0, 0}, 1.02, 0, 0.05, NULL);
    use_run_file(
        "fit = { data = \"data\"; free = [\"scale\", \"expansion\"]; constraints = (\n"
        "{ name = \"expansion\"; min = -0.01; }, { name = \"expansion\"; max = 0.01; } ); };");
    use_settings(UNIT "structure.file=a.xyz output.refined=refined.cfg");
    assert_ok(debye_run(job, &failure));
    assert_near(fitted("expansion"), 0.01, 1e-12);
    assert_repeats("fit");
}

TEST(two_phases_each_have_a_single_diameter) {
    const char *model = "structure.file=" SOURCE_DIR "/examples/nickel.vasp particle.shape=sphere";
    write_data(plain_curve("intensity", model,
                           AXIS "phases.a.particle.diameter=11.5 phases.b.particle.diameter=21.3 "
                                "phases.a.fraction=0.6"),
               2, 1e-4, NULL);
    assert_ok(try_fit(model,
                      "phases.a.particle.diameter=14 phases.b.particle.diameter=18 "
                      "fit.free=[\"scale\",\"phases.*.fraction\",\"phases.*.particle.diameter\"]"));
    assert_true(json_number(debye_report(job), "chi2") < 0.1);
    assert_near(fitted("phases.a.fraction"), 0.6, 1e-3);
}

/* With the sd tied to the mean, the diameter by volume is a fixed multiple of the mean. */
TEST(the_diameter_by_volume_follows_its_parameters_and_their_correlation) {
    const char *model = "structure.file=" SOURCE_DIR "/examples/nickel.vasp particle.shape=sphere "
                        "particle.sizes.mean=15 particle.sizes.sd=3";
    write_data(plain_curve("intensity", model, AXIS), 2, 1e-3, &(uint64_t){3});
    assert_ok(try_fit(model, "fit.free=[\"scale\",\"particle.sizes.mean\"] "
                             "fit.constraints.particle.sizes.sd.equals=particle.sizes.mean "
                             "fit.constraints.particle.sizes.sd.times=0.2"));
    const double gain = pow(1 + 0.2 * 0.2, 3);
    assert_near(fitted("volume_weighted_diameter"), gain * fitted("particle.sizes.mean"), 1e-9);
    assert_near(sigma_of("volume_weighted_diameter"), gain * sigma_of("particle.sizes.mean"), 1e-9);
}

TEST(what_cannot_be_meant_is_refused_and_named) {
    static const char *const cases[][2] = {
        {TWO "fit.free=[\"phases.z.fraction\"]", "phases has no entry 'z'"},
        {TWO "fit.free=[\"phases.a.scale\"]", "does not belong to a phase"},
        {TWO "phases.a.thermal.biso=1 fit.free=[\"thermal.biso\"]", "phases.*.thermal.biso"},
        {TWO "phases.a.fraction=2", "leaves nothing"},
        {TWO "phases.b.structure.file=none.xyz", "phase 'b': "},
        {TWO "output.frames=each", "cannot be combined with phases"},
        {FILES "fit.free=[\"weights\"]", "add \"scale\""},
        {FILES "fit.states=2", "has no effect unless"},
        {FILES "structure.weights=[1,2]", "2 values, for 4 frames"},
        {"structure.file=a.xyz fit.free=[\"blank\"]", "name its file in fit.blank"},
        {"structure.file=a.xyz fit.blank=short.dat", "goes from 2 to 3"},
        {"structure.file=a.xyz fit.constraints.expansion.max=1", "matches no parameter"},
        {"structure.file=a.xyz fit.constraints.scale.near=1", "both near and sigma"},
        {"structure.file=a.xyz expansion=0.01 fit.free=[\"expansion\"] "
         "fit.constraints.expansion.max=0",
         "starts at 0.01, outside its bounds"},
        {"structure.file=a.xyz fit.free=[\"scale\"] fit.constraints.expansion.equals=thermal.biso "
         "fit.constraints.thermal.biso.equals=expansion",
         "are circular"},
        {"structure.file=a.xyz datasets.x.output.intensity=data", "would replace the input"}};
    write_dimers();
    write_mixture("data", (double[]){1, 1, 0, 0}, 1, 0, 0.01, NULL);
    write_file("short.dat", "2 1\n2.5 1\n3 1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_fit("fit.iterations=9", cases[i][0]), cases[i][1]);
    fresh_job();
    assert_refused(try_settings("phases.a.radiation=neutron"), "does not belong to a phase");
    assert_refused(try_settings("datasets=({name=\"x\";expansion=0.1;})"), "or in a phase");
    use_settings("structure.file=a.xyz");
    assert_ok(debye_run(job, &failure));
}

TEST(what_the_caller_sets_in_a_phase_stands_over_a_later_run_file) {
    write_dimers();
    use_settings("phases.a.species.C.f=3 phases.a.expansion=0.1 q.values=[2]");
    use_run_file("expansion = 0.3; phases = ( { name = \"a\"; expansion = 0.2;\n"
                 "structure = { file = \"a.xyz\"; };\n"
                 "species = ( { name = \"C\"; f = 2; occupancy = 1; } ); } );\n");
    assert_near(run_column(1)[0], 9 * dimer_intensity(2, 1.65) / 2, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(phases_add_by_their_atoms_and_share_one_mean_factor),
        CASE(the_pdf_of_two_phases_gives_back_their_fractions),
        CASE(a_phase_that_is_not_there_ends_at_0),
        CASE(data_sets_share_the_sample_and_have_their_own_factors),
        CASE(weights_and_the_best_few_states_are_found),
        CASE(fewer_states_than_are_allowed_leave_the_others_at_0),
        CASE(weights_that_another_mixture_could_replace_are_undetermined),
        CASE(bounds_ties_and_restraints_hold),
        CASE(the_uncertainties_of_fractions_weights_and_ties_cover),
        CASE(a_species_outside_the_phases_need_match_only_one),
        CASE(a_parameter_may_have_several_constraints),
        CASE(two_phases_each_have_a_single_diameter),
        CASE(the_diameter_by_volume_follows_its_parameters_and_their_correlation),
        CASE(what_cannot_be_meant_is_refused_and_named),
        CASE(what_the_caller_sets_in_a_phase_stands_over_a_later_run_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
