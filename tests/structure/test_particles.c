/* Particles cut from a crystal. The counts of fcc shells and octahedra are the known sequences
   1, 13, 19, 43 and n (2 n^2 + 1) / 3; other shapes are checked against a search of the cells. */
#include "reading.h"

#define POSCAR(edges, names, counts, sites) "x\n1\n" edges names "\n" counts "\nDirect\n" sites
#define CUBE(a) #a " 0 0\n0 " #a " 0\n0 0 " #a "\n"
#define FCC "0 0 0\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\n"

static const char gold[] = POSCAR(CUBE(4.08), "Au", "4", FCC);
static const char zinc_blende[] =
    POSCAR(CUBE(5.4), "Zn S", "4 4",
           FCC "0.25 0.25 0.25\n0.25 0.75 0.75\n0.75 0.25 0.75\n0.75 0.75 0.25\n");

#define SPHERE "particle.shape=sphere particle.diameter="
#define FACETS "particle.shape=facets particle.planes="

static double reported(const char *text, const char *settings, const char *key) {
    use_input(text, settings);
    assert_ok(debye_describe(job, &failure));
    return json_number(debye_report(job), key);
}

TEST(fcc_spheres_hold_whole_shells_of_neighbours) {
    assert_near(reported(gold, SPHERE "6", "atoms"), 13, 0);
    assert_near(reported(gold, SPHERE "6", "rg_geometric"), 2.77181, 5e-6);
    assert_near(reported(gold, SPHERE "8.2", "atoms"), 19, 0);
    assert_near(reported(gold, SPHERE "8.2", "rg_geometric"), 3.24246, 5e-6);
    assert_contains(debye_report(job), "\"Au\": 19");
    assert_near(reported(gold, SPHERE "5 particle.centre=[0.5,0,0]", "atoms"), 6, 0);
}

TEST(an_atom_within_a_millionth_of_the_surface_is_inside) {
    assert_near(reported(gold, SPHERE "8.1599981", "atoms"), 19, 0);
    assert_near(reported(gold, SPHERE "8.1599979", "atoms"), 13, 0);
    assert_near(reported(gold, "particle.shape=box particle.size=[8.1599981,8.16,8.16]", "atoms"),
                63, 0);
    assert_near(reported(gold, "particle.shape=box particle.size=[8.1599979,8.16,8.16]", "atoms"),
                37, 0);
}

TEST(facets_take_their_mates_from_the_point_group) {
    assert_near(reported(gold, FACETS "({hkl=[1,1,1];distance=2.4;})", "atoms"), 19, 0);
    assert_near(reported(gold, FACETS "({hkl=[1,1,1];distance=4.8;})", "atoms"), 85, 0);
    assert_near(reported(gold, FACETS "({hkl=[1,-1,1];distance=7.1;})", "atoms"), 231, 0);
    assert_near(
        reported(gold, FACETS "({hkl=[1,1,1];distance=4.8;},{hkl=[1,0,0];distance=4.1;})", "atoms"),
        55, 0);
    (void)reported(zinc_blende, FACETS "({hkl=[1,1,1];distance=6;})", "atoms");
    assert_contains(notes(), "bounded by 4 planes");
}

TEST(a_cif_gives_its_symmetry_and_loses_its_centring) {
    if (!HAS_GEMMI)
        skip();
    assert_near(reported(file_text(SOURCE_DIR "/examples/gold.cif"),
                         FACETS "({hkl=[1,1,1];distance=7.1;})", "atoms"),
                231, 0);
    (void)reported(file_text(SOURCE_DIR "/examples/ceria.cif"), SPHERE "20", "atoms");
    assert_contains(notes(), "primitive cell of 3");
    /* The prism's corners point along a, so its flats are at sqrt(3) / 4 of its diameter. */
    const char *magnesium = fixture("cif/magnesium.cif");
    const double prism = reported(
        magnesium, "particle.shape=prism particle.diameter=20 particle.length=14", "atoms");
    assert_near(reported(magnesium,
                         FACETS "({hkl=[1,0,-1,0];distance=8.660254;},{hkl=[0,0,1];distance=7;})",
                         "atoms"),
                prism, 0);
}

/* A cell with no symmetry, written with needlessly skewed edges. */
static const double edges[3][3] = {{4, 0, 0}, {9.1, 4.6, 0}, {-3.2, 5.3, 5.2}};
static const double sites[2][3] = {{0.1, 0.2, 0.3}, {0.65, 0.4, 0.85}}, centre[3] = {0.3, 0.9, 0.1};
static const char triclinic[] =
    POSCAR("4 0 0\n9.1 4.6 0\n-3.2 5.3 5.2\n", "Si O", "1 1", "0.1 0.2 0.3\n0.65 0.4 0.85\n");

/* `p` is Cartesian, and `f` fractional. */
static bool is_inside(size_t shape, const double p[3], const double f[3]) {
    /* [1 1 0] is (13.1, 4.6, 0). */
    const double along = (13.1 * p[0] + 4.6 * p[1]) / hypot(13.1, 4.6);
    const double across = (4.6 * p[0] - 13.1 * p[1]) / hypot(13.1, 4.6);
    const bool inside[] = {
        dot(p, p) <= 11 * 11, pow(p[0] / 15, 2) + pow(p[1] / 6, 2) + pow(p[2] / 9, 2) <= 1,
        fabs(p[0]) <= 5 && fabs(p[1]) <= 14 && fabs(p[2]) <= 8,
        fabs(along) <= 17 && hypot(across, p[2]) <= 7,
        fabs(along) <= 5 && fabs(p[2]) <= 6 * sqrt(3) && fabs(across) + fabs(p[2]) / sqrt(3) <= 12,
        /* Planes (0 0 1), (0 1 0), and two that lean against those. */
        p[2] <= 9 && f[1] * 4.6 * 5.2 / hypot(5.2, 5.3) <= 8 && p[0] - p[1] - p[2] <= 7 * sqrt(3) &&
            -p[0] - p[1] - p[2] <= 6 * sqrt(3)};
    return inside[shape];
}

static void expect_searched_particle(size_t shape, const char *settings) {
    enum { REACH = 25, MOST = 2000 };
    double(*xyz)[3] = pool_take(scratch_memory(), MOST, sizeof *xyz);
    size_t count = 0;
    for (int n = 0; n < 2 * 8 * REACH * REACH * REACH; n++) {
        const int cell[3] = {n / 2 % (2 * REACH), n / 4 / REACH % (2 * REACH),
                             n / 8 / REACH / REACH};
        double f[3], p[3] = {0};
        for (int edge = 0; edge < 3; edge++) {
            f[edge] = cell[edge] - REACH + sites[n % 2][edge] - centre[edge];
            for (int k = 0; k < 3; k++)
                p[k] += f[edge] * edges[edge][k];
        }
        if (is_inside(shape, p, f) && count < MOST)
            memcpy(xyz[count++], p, sizeof p);
    }
    double wanted = (double)count;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            wanted += 2 * sinc(hypot(hypot(xyz[i][0] - xyz[j][0], xyz[i][1] - xyz[j][1]),
                                     xyz[i][2] - xyz[j][2]));
    assert_in_range(count, 60, MOST - 1);
    for (int listed = 0; listed < 2; listed++) {
        use_input(triclinic, settings);
        use_settings("particle.centre=[0.3,0.9,0.1] compute.tolerance=1e-9");
        use_settings(listed ? "compute.method=reference" : "compute.method=lattice");
        const double *found = run_column(1);
        assert_near(found[0], (double)(count * count), 1e-6);
        assert_near(found[1], wanted, 1e-9 * fmax(wanted, (double)count));
    }
}

TEST(every_shape_holds_the_atoms_that_a_search_of_a_triclinic_crystal_finds) {
    static const char *const shapes[] = {
        SPHERE "22", "particle.shape=ellipsoid particle.size=[30,12,18]",
        "particle.shape=box particle.size=[10,28,16]",
        "particle.shape=cylinder particle.diameter=14 particle.length=34 particle.axis=[1,1,0]",
        "particle.shape=prism particle.diameter=24 particle.length=10 particle.axis=[1,1,0]",
        /* The indices of a normal are its products with the edges. */
        FACETS "({hkl=[0,0,1];distance=9;},{hkl=[0,1,0];distance=8;},"
               "{hkl=[4,4.5,-13.7];distance=7;},{hkl=[-4,-13.7,-7.3];distance=6;})"};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        expect_searched_particle(shape, shapes[shape]);
}

/* The line of a sphere of diameter D has the integral breadth 2 pi / (3 D / 4), and a full width at
   half its height of 6.95 / D, which is Scherrer's formula with K = 1.107 (Langford and Wilson). */
TEST(a_large_sphere_has_braggs_position_and_scherrers_width) {
    use_input(gold, SPHERE "240");
    assert_ok(debye_set(job, "q.values", NULL, &failure));
    use_settings("q.min=4.25 q.max=4.45 q.step=0.0001");
    const double *intensity = run_column(1);
    size_t top = 0, above = 0;
    for (size_t k = 0; k <= 2000; k++)
        top = intensity[k] > intensity[top] ? k : top;
    for (size_t k = 0; k <= 2000; k++)
        above += intensity[k] > intensity[top] / 2;
    assert_near(4.25 + 1e-4 * (double)top, 2 * M_PI * sqrt(8) / 4.08, 2e-4);
    assert_near(1e-4 * (double)above, 1.107 * 2 * M_PI / 240, 3e-4);
    assert_contains(debye_report(job), "\"lattice\"");
}

TEST(the_written_particle_gives_the_same_curves) {
    if (!HAS_GEMMI)
        skip();
    static const char physics[] =
        "radiation=xray thermal.from_file=true thermal.biso=0.4 "
        "q.values=[0,0.7,3,9] compute.tolerance=1e-9 output.partials=weighted";
    use_input(fixture("cif/shared_site.cif"), physics);
    use_settings(SPHERE "19 expansion=0.01 output.particle=cut.xyz output.intensity=i.dat");
    double cut[2][4];
    memcpy(cut[0], run_column(1), sizeof cut[0]);
    memcpy(cut[1], run_column(3), sizeof cut[1]);
    assert_ok(debye_write(job, NULL, &failure));
    const char *written = file_text("cut.xyz");
    assert_contains(written, "\nFe ");
    assert_contains(written, " Fe3+ 0.25 ");
    use_input(written, physics);
    for (size_t column = 0; column < 2; column++) {
        const double *read = run_column(1 + 2 * column);
        for (size_t k = 0; k < 4; k++)
            assert_near(read[k], cut[column][k], 1e-8 * cut[0][k]);
    }
}

TEST(elements_on_one_site_are_no_pair) {
    if (!HAS_GEMMI)
        skip();
    const char *alloy = replaced(replaced(file_text(SOURCE_DIR "/examples/gold.cif"),
                                          "Au1 Au 0 0 0", "Au1 Au 0 0 0 0.7\nAg1 Ag 0 0 0 0.3"),
                                 "_fract_z\n", "_fract_z\n_atom_site_occupancy\n");
    use_input(alloy, SPHERE "6 compute.method=lattice");
    assert_near(run_column(1)[0], 13 * 13, 1e-9);
    assert_contains(notes(), "primitive cell of 2");
}

TEST(a_bad_particle_is_refused_with_its_cause) {
    const char *const cases[][3] = {
        {gold, "particle.diameter=20", "particle.shape is not"},
        {gold, "particle.shape=sphere", "needs particle.diameter"},
        {gold, "particle.shape=prism particle.diameter=9", "needs particle.length"},
        {gold, SPHERE "9 particle.length=3", "particle.length has no effect"},
        {gold, "particle.shape=box particle.size=[9,9]", "give three"},
        {gold,
         "particle.shape=cylinder particle.diameter=9 particle.length=9 particle.axis=[0,0,0]",
         "not a valid direction"},
        {gold, FACETS "({hkl=[0,0,0];distance=5;})", "not a valid plane"},
        {gold, FACETS "({hkl=[1,1,1,1];distance=5;})", "i = -h - k"},
        {gold, FACETS "({hkl=[1,1,1];})", "needs hkl and distance"},
        {triclinic, FACETS "({hkl=[1,0,0];distance=5;},{hkl=[0,1,0];distance=5;})",
         "leave the particle open"},
        {gold, SPHERE "2 particle.centre=[0.5,0,0]", "no atoms"},
        {gold, SPHERE "1e6", "too large"},
        {gold, "particle.shape=box particle.size=[0.001,0.001,1e12]", "5e8 cells"},
        {gold, SPHERE "4000 compute.memory=8M", "memory"},
        {gold, SPHERE "2000 compute.method=histogram compute.memory=1G", "needs no list"},
        {gold, SPHERE "9 particle.sizes.mean=9 particle.sizes.sd=1", "keep one"},
        {gold, "particle.shape=sphere particle.sizes.mean=9", "particle.sizes.sd is not"},
        {gold, "particle.shape=sphere particle.sizes.mean=100 particle.sizes.sd=300", "the sd"},
        {gold, SPHERE "9 periodic=crystalline", "periodic"},
        {gold, "output.particle=cut.xyz", "no particle is built"},
        {"1\n\nAu 0 0 0\n", SPHERE "9", "has none"},
        {"1\nLattice=\"3 0 0 0 3 0 0 0 3\" pbc=\"T T F\"\nAu 0 0 0\n", SPHERE "9", "only some"},
        {"1\nProperties=species:S:1:pos:R:3:shared_site:I:1:alternative:I:1\nAu 0 0 0 4 0\n", "",
         "shared_site"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

TEST(a_crystal_alone_is_shown_both_things_that_it_can_be) {
    if (!HAS_GEMMI)
        skip();
    use_input(fixture("cif/magnesium.cif"), "");
    assert_refused(debye_run(job, &failure), "particle.shape=sphere");
    assert_contains(failure.message, "periodic=crystalline");
}

TEST(a_shape_from_the_caller_displaces_the_run_files) {
    write_file("run.cfg", "particle = { shape = \"sphere\"; diameter = 6; };");
    use_input(gold, "particle.shape=box particle.size=[4.1,4.1,4.1]");
    assert_ok(debye_read_run_file(job, "run.cfg", &failure));
    assert_near(run_column(1)[0], 13 * 13, 1e-6);
    assert_null(strstr(printed_table(), "particle.diameter"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(fcc_spheres_hold_whole_shells_of_neighbours),
        CASE(an_atom_within_a_millionth_of_the_surface_is_inside),
        CASE(facets_take_their_mates_from_the_point_group),
        CASE(a_cif_gives_its_symmetry_and_loses_its_centring),
        CASE(every_shape_holds_the_atoms_that_a_search_of_a_triclinic_crystal_finds),
        CASE(a_large_sphere_has_braggs_position_and_scherrers_width),
        CASE(the_written_particle_gives_the_same_curves),
        CASE(elements_on_one_site_are_no_pair),
        CASE(a_bad_particle_is_refused_with_its_cause),
        CASE(a_crystal_alone_is_shown_both_things_that_it_can_be),
        CASE(a_shape_from_the_caller_displaces_the_run_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
