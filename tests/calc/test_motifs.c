/* Decahedra, icosahedra and octahedra. The counts are the known magic numbers, and the patterns are
   sums over atoms that are found here by a search of their definitions. */
#include <stdlib.h>

#include "sum/engine.h" /* before the tests' own `job` */

#include "reading.h"

#define POSCAR(c, names, counts, sites)                                                            \
    "x\n1\n4.08 0 0\n0 4.08 0\n0 0 " #c "\n" names "\n" counts "\nDirect\n" sites
#define FCC "0 0 0\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\n"
#define DECAHEDRON "particle.shape=decahedron "
#define ICOSAHEDRON "particle.shape=icosahedron "
#define OCTAHEDRON "particle.shape=octahedron "
#define AXIS "q.values=[0,0.3,1.1,2.67,5.1,14.9] "

static const char gold[] = POSCAR(4.08, "Au", "4", FCC);
static const char primitive_gold[] =
    "x\n1\n0 2.04 2.04\n2.04 0 2.04\n2.04 4.08 2.04\nAu\n1\nDirect\n0.1 0.2 0.3\n";
static const double edge = 4.08, axis[] = {0, 0.3, 1.1, 2.67, 5.1, 14.9};

enum { MOST_ATOMS = 1000, POINTS = COUNT_OF(axis) };

typedef struct {
    size_t count;
    double xyz[MOST_ATOMS][3];
} cluster;

static double apart(const double *a, const double *b) {
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

static void add_once(cluster *atoms, double x, double y, double z) {
    const double at[3] = {x, y, z};
    for (size_t i = 0; i < atoms->count; i++)
        if (apart(at, atoms->xyz[i]) < 0.1)
            return;
    assert_true(atoms->count < MOST_ATOMS);
    memcpy(atoms->xyz[atoms->count++], at, sizeof at);
}

static const cluster *decahedron(int p, int q, int r) {
    cluster *atoms = POOL_ARRAY(scratch_memory(), cluster, 1);
    const double bond = edge / sqrt(2), e = bond * sqrt(0.75), turn = 0.4 * M_PI;
    for (int k = 0; k < 5; k++)
        for (int m = 0; m < p + r; m++)
            for (int n = 0; n < p + r && m + n < p + 2 * r; n++)
                for (int j = 0, count = p + q + 2 * r - 1 - m - n; j < count; j++)
                    add_once(atoms, e * (m * cos(k * turn) + n * cos((k + 1) * turn)),
                             e * (m * sin(k * turn) + n * sin((k + 1) * turn)),
                             bond * (j - (count - 1) / 2.0));
    return atoms;
}

/* Its corners are two poles and two rings of five, and its faces follow one another in a strip. */
static const cluster *icosahedron(int shells) {
    cluster *atoms = POOL_ARRAY(scratch_memory(), cluster, 1);
    const double bond = edge / sqrt(2);
    for (int face = 0; face < 20; face++) {
        double corner[3][3];
        for (int c = 0; c < 3; c++) {
            const int n = face / 2 + c;
            const bool is_pole = face % 2 && c == 1;
            corner[c][0] = is_pole ? 0 : bond * 2 / sqrt(5) * cos(n * M_PI / 5);
            corner[c][1] = is_pole ? 0 : bond * 2 / sqrt(5) * sin(n * M_PI / 5);
            corner[c][2] = (n % 2 ? 1 : -1) * (is_pole ? -bond : bond / sqrt(5));
        }
        for (int i = 0; i < shells; i++)
            for (int j = 0; i + j < shells; j++)
                for (int k = 0; i + j + k < shells; k++)
                    add_once(atoms, i * corner[0][0] + j * corner[1][0] + k * corner[2][0],
                             i * corner[0][1] + j * corner[1][1] + k * corner[2][1],
                             i * corner[0][2] + j * corner[1][2] + k * corner[2][2]);
    }
    return atoms;
}

static const cluster *octahedron(int atoms_on_edge, int cut) {
    cluster *atoms = POOL_ARRAY(scratch_memory(), cluster, 1);
    const int tip = atoms_on_edge - 1, reach = tip - cut;
    for (int x = -reach; x <= reach; x++)
        for (int y = -reach; y <= reach; y++)
            for (int z = -reach; z <= reach; z++)
                if (abs(x) + abs(y) + abs(z) <= tip && (x + y + z + tip) % 2 == 0)
                    add_once(atoms, x * edge / 2, y * edge / 2, z * edge / 2);
    return atoms;
}

static double intensity(const cluster *atoms, double q) {
    double sum = (double)atoms->count;
    for (size_t i = 0; i < atoms->count; i++)
        for (size_t j = 0; j < i; j++)
            sum += q > 0 ? 2 * sinc(q * apart(atoms->xyz[i], atoms->xyz[j])) : 2;
    return sum;
}

static void assert_pattern(const char *crystal, const char *settings, const cluster *atoms,
                           double stretch) {
    use_input(crystal, settings);
    use_settings(AXIS "compute.tolerance=1e-7");
    const double *found = run_column(1);
    for (size_t k = 0; k < POINTS; k++) {
        const double wanted = intensity(atoms, axis[k] * stretch);
        assert_near(found[k], wanted, 1e-7 * fmax(wanted, (double)atoms->count));
    }
}

static double atoms_of(const char *settings) {
    use_input(gold, settings);
    assert_ok(debye_describe(job, &failure));
    return json_number(debye_report(job), "atoms");
}

TEST(counts_give_the_magic_numbers) {
    static const struct {
        const char *settings;
        double atoms;
    } cases[] = {
        {DECAHEDRON "particle.counts=[1,1,0]", 1},   {DECAHEDRON "particle.counts=[2,1,0]", 7},
        {DECAHEDRON "particle.counts=[3,3,0]", 55},  {DECAHEDRON "particle.counts=[2,2,1]", 75},
        {DECAHEDRON "particle.counts=[2,3,1]", 101}, {DECAHEDRON "particle.counts=[3,2,1]", 146},
        {DECAHEDRON "particle.counts=[3,3,1]", 192}, {ICOSAHEDRON "particle.counts=[1]", 1},
        {ICOSAHEDRON "particle.counts=[2]", 13},     {ICOSAHEDRON "particle.counts=[4]", 147},
        {ICOSAHEDRON "particle.counts=[10]", 2869},  {OCTAHEDRON "particle.counts=[1,0]", 1},
        {OCTAHEDRON "particle.counts=[2,0]", 6},     {OCTAHEDRON "particle.counts=[4,1]", 38},
        {OCTAHEDRON "particle.counts=[7,2]", 201},   {OCTAHEDRON "particle.counts=[7,3]", 147},
        {OCTAHEDRON "particle.counts=[10,3]", 586}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(atoms_of(cases[i].settings), cases[i].atoms, 0);
    assert_contains(debye_report(job), "{\"shape\": \"octahedron\", \"counts\": [10, 3]");
}

TEST(each_motif_has_the_pattern_of_its_definition) {
    assert_pattern(gold, DECAHEDRON "particle.counts=[3,2,1]", decahedron(3, 2, 1), 1);
    assert_pattern(primitive_gold, DECAHEDRON "particle.counts=[1,3,2] compute.method=lattice",
                   decahedron(1, 3, 2), 1);
    assert_pattern(gold, ICOSAHEDRON "particle.counts=[5]", icosahedron(5), 1);
    assert_pattern(gold, OCTAHEDRON "particle.counts=[7,2]", octahedron(7, 2), 1);
    assert_pattern(primitive_gold, OCTAHEDRON "particle.counts=[6,1]", octahedron(6, 1), 1);
    assert_pattern(gold, ICOSAHEDRON "particle.counts=[3] expansion=0.02", icosahedron(3), 1.02);
}

/* The volume of an atom is 16.98, so 13, 55 and 147 atoms make spheres of 7.5, 12.1 and 16.8, and
   the 101 that are halfway make one of 14.85. */
TEST(a_diameter_takes_the_member_that_is_nearest_in_volume) {
    assert_near(atoms_of(ICOSAHEDRON "particle.diameter=14.8"), 55, 0);
    assert_near(atoms_of(ICOSAHEDRON "particle.diameter=14.9"), 147, 0);
    assert_contains(debye_report(job), "\"counts\": [4]");
    assert_near(atoms_of(DECAHEDRON "particle.diameter=0.1"), 1, 0);
    assert_pattern(gold, DECAHEDRON "particle.diameter=18.4", decahedron(3, 3, 1), 1);
    assert_pattern(gold, OCTAHEDRON "particle.diameter=18.7", octahedron(7, 2), 1);
    assert_pattern(primitive_gold, OCTAHEDRON "particle.diameter=16.5", octahedron(6, 1), 1);
}

static const cluster *member(const char *shape, int n) {
    return strstr(shape, "deca")    ? decahedron(n - 2 * (n / 4), (n + 1) / 2, n / 4)
           : strstr(shape, "icosa") ? icosahedron(n)
                                    : octahedron(n, (n - 1) / 3);
}

TEST(sizes_are_the_mean_over_the_members) {
    static const char *const shapes[] = {DECAHEDRON, ICOSAHEDRON, OCTAHEDRON};
    const double width = sqrt(log1p(pow(1.5 / 12, 2))), median = log(12) - width * width / 2;
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        double wanted[POINTS] = {0}, below = 0, atoms = 0;
        for (int n = 1; below < 1 - 1e-5; n++) {
            const cluster *own = member(shapes[s], n);
            const double halfway = (double)(own->count + member(shapes[s], n + 1)->count) / 2;
            const double place = log(cbrt(6 / M_PI * halfway * pow(edge, 3) / 4));
            const double share = erfc((median - place) / width / sqrt(2)) / 2 - below;
            for (size_t k = 0; k < POINTS; k++)
                wanted[k] += share * intensity(own, axis[k]);
            below += share;
            atoms += share * (double)own->count;
        }
        use_input(gold, AXIS "particle.sizes.mean=12 particle.sizes.sd=1.5");
        use_settings(shapes[s]);
        const double *found = run_column(1);
        for (size_t k = 0; k < POINTS; k++)
            assert_near(found[k], wanted[k], 1e-3 * fmax(wanted[k], atoms));
    }
}

/* I(0) is the mean square of the number of atoms. */
TEST(a_twin_or_faults_leave_an_octahedron_about_as_many_atoms) {
    assert_near(atoms_of(OCTAHEDRON "particle.counts=[7,2] particle.twins=[0]"), 201, 10);
    assert_pattern(gold, OCTAHEDRON "particle.counts=[6,1] particle.twins=[9]", octahedron(6, 1),
                   1);
    use_input(gold, OCTAHEDRON "particle.counts=[7,2] faults.growth=0.1");
    assert_near(sqrt(run_column(1)[0]), 201, 10);
}

TEST(the_atoms_that_are_written_give_the_same_pattern) {
    use_input(gold, DECAHEDRON "particle.counts=[2,3,1] output.particle=atoms.xyz "
                               "output.intensity=pattern");
    assert_ok(debye_run(job, &failure));
    assert_ok(debye_write(job, NULL, &failure));
    assert_pattern(file_text("atoms.xyz"), "", decahedron(2, 3, 1), 1);
}

static bool was_summed_by_columns(void) {
    return engine_at((size_t)last_frame()->plan[PASS_PATTERN].plan.engine) == &column_engine;
}

/* The other sum visits every pair of atoms. */
static void assert_columns_agree(const char *crystal, const char *more) {
    const char *large = DECAHEDRON "particle.counts=[8,4,2] compute.tolerance=1e-7 " AXIS;
    use_input(crystal, large);
    use_settings(more);
    const double *counted = run_column(1);
    assert_true(was_summed_by_columns());
    double found[POINTS];
    memcpy(found, counted, sizeof found);
    use_input(crystal, large);
    use_settings(more);
    use_settings("compute.method=histogram");
    const double *wanted = run_column(1);
    for (size_t k = 0; k < POINTS; k++)
        assert_near(found[k], wanted[k], 2e-7 * fmax(wanted[k], 1000));
}

TEST(a_large_decahedron_is_summed_by_its_columns) {
    assert_columns_agree(gold, "");
    assert_columns_agree(gold, "thermal.biso=0.5 thermal.delta2=3 instrument.qbroad=0.02");
    assert_columns_agree(gold, "microstrain=0.003");
    /* Part of it has neither its symmetry nor centred columns. */
    use_input(gold, DECAHEDRON "particle.counts=[12,9,3] " AXIS);
    assert_ok(debye_run(job, &failure));
    assert_true(was_summed_by_columns());
    debye_validation found;
    assert_ok(debye_validate(job, 0.02, &found, &failure));
    assert_true(found.atoms_compared < found.atoms && found.error < 1e-7);
}

TEST(elements_that_share_the_site_are_no_pair) {
    if (!HAS_GEMMI)
        skip();
    static const char alloy[] =
        "data_x\n_cell_length_a 4.08\n_cell_length_b 4.08\n_cell_length_c 4.08\n"
        "_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma 90\n"
        "_symmetry_space_group_name_H-M 'F m -3 m'\nloop_\n_atom_site_label\n_atom_site_fract_x\n"
        "_atom_site_fract_y\n_atom_site_fract_z\n_atom_site_occupancy\n"
        "Au1 0 0 0 0.7\nAg1 0 0 0 0.3\n";
    assert_pattern(alloy, ICOSAHEDRON "particle.counts=[3]", icosahedron(3), 1);
    assert_columns_agree(alloy, "");
}

TEST(what_makes_no_motif_is_refused) {
    static const char *const cases[][3] = {
        {gold, DECAHEDRON, "needs particle.diameter, particle.sizes, or particle.counts"},
        {gold, DECAHEDRON "particle.counts=[3,2]", "takes [p, q, r]"},
        {gold, DECAHEDRON "particle.counts=[0,2,1]", "p and q must be at least 1"},
        {gold, DECAHEDRON "particle.counts=[2.5,2,1]", "whole numbers"},
        {gold, ICOSAHEDRON "particle.counts=[0]", "at least 1 shell"},
        {gold, ICOSAHEDRON "particle.counts=[100000]", "too large"},
        {gold, ICOSAHEDRON "particle.diameter=1e9", "too large"},
        {gold, ICOSAHEDRON "particle.counts=[500] compute.memory=1G", "compute.memory"},
        {gold, OCTAHEDRON "particle.counts=[4,2]", "at least 2 * cut + 1"},
        {gold, OCTAHEDRON "particle.counts=[4,1] particle.diameter=9", "keep one"},
        {gold, OCTAHEDRON "particle.counts=[4,1] particle.centre=[0,0,0]", "has no effect"},
        {gold, "particle.shape=sphere particle.diameter=9 particle.counts=[4]", "has no effect"},
        {gold, DECAHEDRON "particle.counts=[3,2,1] particle.twins=[0]", "twin planes of its own"},
        {gold, OCTAHEDRON "particle.diameter=20 particle.twins=[0]", "only with particle.counts"},
        {gold, ICOSAHEDRON "particle.counts=[3] compute.method=lattice",
         "a single lattice, or a decahedron"},
        {gold, ICOSAHEDRON "particle.counts=[3] cell.c=4.2", "in the settings is not fcc"},
        {POSCAR(4.2, "Au", "4", FCC), ICOSAHEDRON "particle.counts=[3]", "12 neighbours"},
        {POSCAR(4.08, "Fe", "2", "0 0 0\n0.5 0.5 0.5\n"), OCTAHEDRON "particle.counts=[4,1]",
         "is not fcc"},
        {POSCAR(4.08, "Au Cu", "1 3", FCC), DECAHEDRON "particle.diameter=20", "not one site"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(counts_give_the_magic_numbers),
        CASE(each_motif_has_the_pattern_of_its_definition),
        CASE(a_diameter_takes_the_member_that_is_nearest_in_volume),
        CASE(sizes_are_the_mean_over_the_members),
        CASE(a_twin_or_faults_leave_an_octahedron_about_as_many_atoms),
        CASE(the_atoms_that_are_written_give_the_same_pattern),
        CASE(a_large_decahedron_is_summed_by_its_columns),
        CASE(elements_that_share_the_site_are_no_pair),
        CASE(what_makes_no_motif_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
