/* Fits of motifs, to curves that runs have made with known values. */
#include "fitting.h"

#define DECAHEDRON "particle.shape=decahedron "
#define ICOSAHEDRON "particle.shape=icosahedron "

static const char gold[] = "x\n1\n4.08 0 0\n0 4.08 0\n0 0 4.08\nAu\n4\nDirect\n"
                           "0 0 0\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\n";

#define PDF "radiation=xray q.min=1 q.max=15 r.min=2 r.max=15 r.step=0.1 structure.file=gold.vasp "

static void write_pdf(const char *truth) {
    write_file("gold.vasp", gold);
    write_data(plain_curve("pdf", PDF, truth), 1, 0.01, NULL);
}

#define FIT "radiation=xray q.min=1 q.max=15 fit.curve=pdf structure.file=gold.vasp "

TEST(a_fit_finds_the_member_and_its_expansion) {
    write_pdf(DECAHEDRON "particle.counts=[3,3,1] thermal.biso=0.9 expansion=-0.01");
    assert_ok(try_fit(FIT DECAHEDRON, "particle.diameter=13 thermal.biso=0.5 fit.free=[\"scale\","
                                      "\"expansion\",\"thermal.biso\",\"particle.diameter\"]"));
    assert_contains(debye_report(job), "\"counts\": [3, 3, 1]");
    assert_near(fitted("expansion"), -0.01, 1e-5);
    assert_near(fitted("thermal.biso"), 0.9, 1e-3);
}

TEST(a_fit_finds_the_sizes) {
    write_pdf(ICOSAHEDRON "particle.sizes.mean=13 particle.sizes.sd=2.5 thermal.biso=0.9");
    assert_ok(try_fit(FIT ICOSAHEDRON,
                      "particle.sizes.mean=11 particle.sizes.sd=2 thermal.biso=0.9 "
                      "fit.free=[\"particle.sizes.mean\",\"particle.sizes.sd\"]"));
    assert_near(fitted("particle.sizes.mean"), 13, 0.02);
    assert_near(fitted("particle.sizes.sd"), 2.5, 0.02);
}

#define ALL_SHAPES "particle.shape=[\"sphere\",\"octahedron\",\"decahedron\",\"icosahedron\"] "
#define SCREENING FIT ALL_SHAPES "thermal.biso=0.9 particle.atoms=[50,80] "

/* The sequences of 1, 13, 19, 43, 55, 79 atoms about an atom, 6, 14, 38, 68 about an octahedral
   hole and 4, 16, 28, 44, 68, 80 about a tetrahedral one give the spheres. */
TEST(a_screening_ranks_every_cluster_in_the_range) {
    static const char *const wanted[] = {
        "\ndecahedron:counts=3,3,0 ok",      "\ndecahedron:counts=3,4,0 ok",
        "\ndecahedron:counts=2,9,0 ok",      "\nicosahedron:counts=3 ok",
        "\noctahedron:counts=5,1 ok",        "\noctahedron:counts=5,2 ok",
        "\noctahedron:counts=5,1:twins=0 ok"};
    write_pdf(DECAHEDRON "particle.counts=[2,2,1] thermal.biso=0.9");
    const char *rows[2];
    for (int threads = 0; threads < 2; threads++) {
        assert_ok(try_fit(SCREENING "output.fit=rows output.plot=plot output.particle=best",
                          threads ? "compute.threads=3" : "compute.threads=1"));
        assert_ok(debye_write(job, NULL, &failure));
        rows[threads] = strstr(file_text("rows"), "\n# name");
    }
    assert_string_equal(rows[0], rows[1]);
    assert_contains(rows[0], " at_bounds atoms\ndecahedron:counts=2,2,1 ok ");
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_contains(rows[0], wanted[i]);
    /* The spheres of 55 and 79 atoms are two of those octahedra. */
    assert_null(strstr(rows[0], ":centre=0,0,0 ok"));
    size_t spheres = 0;
    for (const char *at = rows[0]; (at = strstr(at + 1, "\nsphere:"));)
        spheres += strncmp(strchr(at, ' ') - strlen("twins=0"), "twins=0", strlen("twins=0")) != 0;
    assert_int_equal(spheres, 3);
    const debye_table *table = debye_result(job, "screening");
    for (size_t row = 0; row < table->rows; row++) {
        assert_in_range(table->column[table->columns - 1][row], 50, 80);
        assert_true(row == 0 ? table->column[4][0] < 1e-4
                             : table->column[3][row] >= table->column[3][row - 1]);
    }
    assert_contains(debye_report(job), "{\"shape\": \"decahedron\", \"counts\": [2, 2, 1]}");
    assert_near(json_number(debye_report(job), "atoms"), 75, 0);
    assert_int_equal(strncmp(file_text("best"), "75\n", 3), 0);
    assert_contains(file_text("plot"), ">twinned octahedron<");
    assert_string_equal(warnings(), "");
    assert_ok(debye_validate(job, 1, NULL, &failure));
}

TEST(the_best_sphere_is_reported_as_it_can_be_built_again) {
    write_pdf("particle.shape=sphere particle.diameter=12 particle.twins=[0] thermal.biso=0.9");
    assert_ok(try_fit(FIT "thermal.biso=0.9 particle.shape=sphere", "particle.atoms=[50,70]"));
    const char *found = strstr(debye_report(job), "\"particle\": {\"shape\": \"sphere\"");
    assert_non_null(found);
    assert_contains(found, "\"centre\": [0, 0, 0], \"twins\": [0]}");
    assert_true(fitted_rw() < 1e-4);
    char again[128];
    (void)snprintf(again, sizeof again, "particle.twins=[0] particle.diameter=%.12g",
                   json_number(found, "diameter"));
    assert_ok(try_fit(FIT "thermal.biso=0.9 particle.shape=sphere", again));
    assert_true(fitted_rw() < 1e-4);
}

TEST(a_screening_that_cannot_be_made_is_refused) {
    write_pdf(ICOSAHEDRON "particle.counts=[2]");
    write_file("iron.vasp", "x\n1\n2.87 0 0\n0 2.87 0\n0 0 2.87\nFe\n2\nDirect\n0 0 0\n.5 .5 .5\n");
    static const char *const cases[][2] = {
        {"particle.atoms=[80,50]", "the minimum and maximum"},
        {"particle.atoms=[50]", "the minimum and maximum"},
        {"particle.shape=icosahedron particle.atoms=[60,70]", "no cluster of these shapes"},
        {"particle.shape=decahedron particle.atoms=[1,100000]", "more than 10000 clusters"},
        {"particle.shape=[\"sphere\",\"box\"]", "cannot screen the shape \"box\""},
        {"particle.diameter=20", "particle.diameter cannot be combined with particle.atoms"},
        {"particle.shape=sphere fit.free=[\"faults.growth\"]", "have no stacking faults"},
        {"output.pdf=g", "a fit with particle.atoms"},
        {"structure.file=iron.vasp", "is not fcc"},
        {"structure.file=[\"gold.vasp\",\"gold.vasp\"] output.frames=each", "of one crystal"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_fit(SCREENING, cases[i][0]), cases[i][1]);
    assert_refused(try_fit(FIT ALL_SHAPES, "particle.diameter=20"), "is for a screening");
    fresh_job();
    use_settings("structure.file=gold.vasp particle.atoms=[50,80] " ALL_SHAPES);
    assert_refused(debye_run(job, &failure), "there are no data");
    assert_ok(debye_describe(job, &failure));
    assert_near(json_number(debye_report(job), "atoms"), 80, 0);
    /* Spheres can be of any crystal. Those of bcc have 1, 9, 15, 27, 51, 59 and 65 atoms. */
    assert_ok(try_fit(SCREENING, "structure.file=iron.vasp particle.shape=sphere"));
    assert_int_equal(debye_result(job, "screening")->rows, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_fit_finds_the_member_and_its_expansion),
        CASE(a_fit_finds_the_sizes),
        CASE(a_screening_ranks_every_cluster_in_the_range),
        CASE(the_best_sphere_is_reported_as_it_can_be_built_again),
        CASE(a_screening_that_cannot_be_made_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
