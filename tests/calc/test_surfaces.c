/* Shells, relaxed surfaces, lengths and given shares of sizes, against sums over every pair. */
#include <stdlib.h>

#include "tables.h"

enum {
    POINTS = 7,
    MOST_ATOMS = 1200,
    REACH = 9,
    SIDE = 2 * REACH + 1,
    SITES_IN_REACH = SIDE * SIDE * SIDE
};
static const double q[POINTS] = {0, 0.4, 1.3, 2.67, 3.7, 9.1, 21};
#define AXIS "q.values=[0,0.4,1.3,2.67,3.7,9.1,21] radiation=unit "
#define PALLADIUM "species.Pd.f=-0.6 particle.shell.replace=([\"Au\",\"Pd\"]) "

static const char gold[] =
    "x\n4.08\n1 0 0\n0 1 0\n0 0 1\nAu\n4\nDirect\n0 0 0\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\n";

typedef enum { ROUND, SQUARE, ROD } outline;

/* A particle about an atom of gold. The core has f = 1, unless it is hollow. */
typedef struct {
    outline kind;
    double size[3], thickness, shell_f, shell_b, expansion, shift, depth;
    bool is_hollow;
} layered;

typedef struct {
    size_t count;
    double xyz[MOST_ATOMS][3], f[MOST_ATOMS], biso[MOST_ATOMS];
} atom_list;

static bool gold_site(int n, double x[3]) {
    const int at[3] = {n % SIDE - REACH, n / SIDE % SIDE - REACH, n / SIDE / SIDE - REACH};
    for (int k = 0; k < 3; k++)
        x[k] = 2.04 * at[k];
    return (at[0] + at[1] + at[2]) % 2 == 0;
}

/* What a point must be divided by to lie on the surface that is moved in by `inset`. */
static double gauge(const layered *made, double inset, const double x[3]) {
    double part[3];
    for (int k = 0; k < 3; k++) {
        if (made->size[k] / 2 <= inset)
            return INFINITY;
        part[k] = fabs(x[k]) / (made->size[k] / 2 - inset);
    }
    return made->kind == ROUND ? sqrt(dot(part, part))
           : made->kind == ROD ? fmax(hypot(part[0], part[1]), part[2])
                               : fmax(fmax(part[0], part[1]), part[2]);
}

static void build(const layered *made, atom_list *atoms) {
    atoms->count = 0;
    for (int n = 0; n < SITES_IN_REACH; n++) {
        double x[3];
        if (!gold_site(n, x) || gauge(made, 0, x) > 1)
            continue;
        const double core = gauge(made, made->thickness, x), r = sqrt(dot(x, x));
        if (core <= 1 && made->is_hollow)
            continue;
        double gain = core > 1 ? made->expansion * (1 - 1 / core) : 0;
        if (r > 0 && made->shift != 0)
            gain += made->shift * exp(-(r / gauge(made, 0, x) - r) / made->depth) / r;
        assert_in_range(atoms->count, 0, MOST_ATOMS - 1);
        for (int k = 0; k < 3; k++)
            atoms->xyz[atoms->count][k] = x[k] * (1 + gain);
        atoms->f[atoms->count] = core > 1 ? made->shell_f : 1;
        atoms->biso[atoms->count++] = core > 1 ? made->shell_b : 0;
    }
}

typedef struct {
    double intensity[POINTS], self;
} pattern;

static void add_pattern(const atom_list *atoms, double weight, pattern *sum) {
    for (size_t i = 0; i < atoms->count; i++) {
        sum->self += weight * atoms->f[i] * atoms->f[i];
        for (size_t j = 0; j <= i; j++) {
            double apart[3];
            for (int k = 0; k < 3; k++)
                apart[k] = atoms->xyz[i][k] - atoms->xyz[j][k];
            const double r = sqrt(dot(apart, apart)), both = weight * atoms->f[i] * atoms->f[j];
            const double b = (atoms->biso[i] + atoms->biso[j]) / (16 * M_PI * M_PI);
            for (size_t k = 0; k < POINTS; k++)
                sum->intensity[k] += i == j ? both
                                            : 2 * both * (k ? sinc(q[k] * r) : 1) *
                                                  (b > 0 ? exp(-b * q[k] * q[k]) : 1);
        }
    }
}

static void add_particle(const layered *made, double weight, pattern *sum) {
    static atom_list atoms;
    build(made, &atoms);
    add_pattern(&atoms, weight, sum);
}

static void expect(const pattern *wanted, double tolerance) {
    const double *found = run_column(1);
    for (size_t k = 0; k < POINTS; k++)
        assert_near(found[k], wanted->intensity[k],
                    tolerance * fmax(wanted->intensity[k], wanted->self));
    assert_ok(debye_validate(job, 0.05, NULL, &failure));
}

/* The atoms of output.particle, which are then released. Pd has f = -0.6. */
static void read_written(atom_list *atoms) {
    assert_ok(debye_write(job, NULL, &failure));
    span rest = span_of(file_text("atoms.xyz"));
    atoms->count = strtoul(span_cut(&rest, '\n').at, NULL, 10);
    (void)span_cut(&rest, '\n');
    assert_in_range(atoms->count, 1, MOST_ATOMS);
    for (size_t i = 0; i < atoms->count; i++) {
        char *at = (char *)span_cut(&rest, '\n').at;
        atoms->f[i] = *at == 'P' ? -0.6 : 1;
        atoms->biso[i] = 0;
        at += 2;
        for (int k = 0; k < 3; k++)
            atoms->xyz[i][k] = strtod(at, &at);
    }
}

TEST(one_particle_has_the_pattern_of_its_atoms_and_writes_them) {
    static const struct {
        const char *settings;
        layered made;
    } cases[] = {
        {PALLADIUM
         "particle={shape=\"sphere\";diameter=21;shell={thickness=3.3}} compute.method=lattice",
         {ROUND, {21, 21, 21}, 3.3, .shell_f = -0.6}},
        {PALLADIUM "particle={shape=\"box\";size=[17,13,21];shell={thickness=4;expansion=-0.04}}",
         {SQUARE, {17, 13, 21}, 4, -0.6, .expansion = -0.04}},
        {PALLADIUM
         "particle={shape=\"ellipsoid\";size=[23,15,19];shell={thickness=3;expansion=0.05};"
         "relaxation={shift=-0.2;depth=2}}",
         {ROUND, {23, 15, 19}, 3, -0.6, 0, 0.05, -0.2, .depth = 2}},
        {"particle={shape=\"cylinder\";diameter=15;length=23;relaxation={shift=0.15;depth=3}}",
         {ROD, {15, 15, 23}, 0, 1, .shift = 0.15, .depth = 3}},
        {"particle={shape=\"cylinder\";diameter=19;length=17;shell={thickness=3;hollow=true}}",
         {ROD, {19, 19, 17}, 3, 1, .is_hollow = true}},
        {PALLADIUM
         "particle={shape=\"sphere\";diameter=19;shell={thickness=4;hollow=true;expansion=0.1}}",
         {ROUND, {19, 19, 19}, 4, -0.6, .expansion = 0.1, .is_hollow = true}},
        {"particle={shape=\"sphere\";diameter=19;shell={thickness=2.5;biso=1.5}}",
         {ROUND, {19, 19, 19}, 2.5, 1, .shell_b = 1.5}}};
    static atom_list written;
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        pattern wanted = {0}, again = {0};
        add_particle(&cases[n].made, 1, &wanted);
        use_input(gold, AXIS "output.particle=atoms.xyz");
        use_settings(cases[n].settings);
        expect(&wanted, 1e-4);
        read_written(&written);
        add_pattern(&written, 1, &again);
        for (size_t k = 0; cases[n].made.shell_b == 0 && k < POINTS; k++)
            assert_near(again.intensity[k], wanted.intensity[k],
                        1e-5 * fmax(wanted.intensity[k], wanted.self));
        use_settings("compute.method=histogram");
        expect(&wanted, 1e-4);
    }
}

/* The core holds the atoms on its own surface: here the first shell, at b = 2.885. */
TEST(a_shell_as_thick_as_the_radius_leaves_the_central_atom) {
    static const struct {
        const char *settings;
        double core;
    } cases[] = {{"particle.shell.thickness=5", 1},
                 {"particle.shell.thickness=2.1150043327589", 13}};
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        use_input(gold, AXIS PALLADIUM "particle.shape=sphere particle.diameter=10");
        use_settings(cases[n].settings);
        assert_near(run_column(1)[0], pow(cases[n].core - 0.6 * (43 - cases[n].core), 2), 1e-3);
    }
}

static double share_above(double mean, double sd, double value) {
    const double variance = log1p(pow(sd / mean, 2));
    return erfc((log(value / mean) + variance / 2) / sqrt(2 * variance)) / 2;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Adds a log-normal mean over the diameter of a sphere or a rod. The atoms change where the surface
   or the core passes a distance 2.04 sqrt(n), and each step between is cut into `pieces`. */
static void add_sizes(layered made, double mean, double sd, int pieces, double weight,
                      pattern *sum) {
    enum { DISTANCES = 60 };
    double ends[2 * DISTANCES];
    for (size_t n = 0; n < DISTANCES; n++) {
        ends[2 * n] = 4.08 * sqrt((double)n * (made.kind == ROUND ? 2 : 1));
        ends[2 * n + 1] = ends[2 * n] + 2 * made.thickness;
    }
    qsort(ends, COUNT_OF(ends), sizeof *ends, ascending);
    for (size_t n = 1; n < COUNT_OF(ends); n++) {
        const double width = (ends[n] - ends[n - 1]) / pieces;
        for (int piece = 0; piece < pieces && width > 0; piece++) {
            const double from = ends[n - 1] + piece * width;
            const double share = share_above(mean, sd, from) - share_above(mean, sd, from + width);
            for (int k = 0; k < (made.kind == ROUND ? 3 : 2); k++)
                made.size[k] = from + width / 2;
            if (weight * share > 1e-6)
                add_particle(&made, weight * share, sum);
        }
    }
}

TEST(a_shell_has_its_thickness_at_every_size) {
    pattern replaced = {0}, moved = {0};
    add_sizes((layered){ROUND, .thickness = 4.3, .shell_f = -0.6}, 11, 1.5, 1, 1, &replaced);
    use_input(gold, AXIS PALLADIUM
              "particle={shape=\"sphere\";sizes={mean=11;sd=1.5};shell={thickness=4.3}}");
    expect(&replaced, 2.5e-3);
    add_sizes((layered){ROUND, {0}, 3, -0.6, 0, -0.05, -0.15, .depth = 2}, 10, 1.2, 8, 1, &moved);
    use_input(gold,
              AXIS PALLADIUM "particle={shape=\"sphere\";sizes={mean=10;sd=1.2};shell={thickness=3;"
                             "expansion=-0.05};relaxation={shift=-0.15;depth=2}}");
    expect(&moved, 2.5e-3);
}

/* Layers enter in pairs at lengths of 4.08 n, and those of the core 2 x 2.04 later. */
TEST(lengths_are_independent_of_the_diameters) {
    for (int n = 0; n < 3; n++) {
        pattern wanted = {0};
        layered made = {ROD, {9, 9}, n == 2 ? 2.04 : 0, .shell_f = -0.6};
        for (int layers = 0; layers < REACH; layers++) {
            const double share =
                share_above(14, 2.5, 4.08 * layers) - share_above(14, 2.5, 4.08 * (layers + 1));
            made.size[2] = 4.08 * (layers + 0.5);
            if (n == 0)
                add_particle(&made, share, &wanted);
            else
                add_sizes(made, 8, 1, 1, share, &wanted);
        }
        use_input(gold, AXIS "particle.shape=cylinder particle.lengths={mean=14;sd=2.5}");
        use_settings(n ? "particle.sizes={mean=8;sd=1}" : "particle.diameter=9");
        if (n == 2)
            use_settings(PALLADIUM "particle.shell.thickness=2.04");
        expect(&wanted, 2.5e-3);
    }
}

/* The volume of a rod of one length goes as D^2, which shifts ln D by twice its variance. */
TEST(sizes_by_volume_do_not_count_the_lengths) {
    const double shrink = pow(1 + 1.0 / 25, -2);
    pattern wanted = {0};
    add_sizes((layered){ROD, {0, 0, 10}, .shell_f = 1}, 10 * shrink, 2 * shrink, 1, 1, &wanted);
    use_input(gold, AXIS "particle={shape=\"cylinder\";sizes={mean=10;sd=2;weight=\"volume\"};"
                         "lengths={mean=10;sd=0}}");
    expect(&wanted, 2.5e-3);
}

/* The bins stand at 8 x 1.1^k, and each is 0.6 of that step wide. */
TEST(given_shares_are_a_mixture_of_narrow_laws) {
    pattern wanted = {0};
    add_sizes((layered){.kind = ROUND}, 8.8, 8.8 * 0.6 * log(1.1), 1, 0.75, &wanted);
    add_sizes((layered){.kind = ROUND}, 11.7128, 11.7128 * 0.6 * log(1.1), 1, 0.25, &wanted);
    use_input(
        gold, AXIS
        "particle={shape=\"sphere\";sizes={form=\"free\";min=8;max=11.7128;shares=[0,3,0,0,1]}}");
    expect(&wanted, 2.5e-3);
}

/* The faces of these lie 2.29, 2.36 and 2.04 to 2.36 A further out than those of the next smaller.
 */
TEST(a_thin_shell_of_a_motif_is_its_outer_layer) {
    static const struct {
        const char *settings;
        double atoms, core;
    } cases[] = {{"particle.shape=icosahedron particle.counts=[4]", 147, 55},
                 {"particle.shape=decahedron particle.counts=[5,1,0]", 105, 23},
                 /* SciPy's convex hull has 92 atoms on it, and 5 in the notches 0.77 A below. */
                 {"particle.shape=decahedron particle.counts=[3,2,1]", 146, 49},
                 {"particle.shape=octahedron particle.counts=[7,3]", 147, 55},
                 {"particle.shape=octahedron particle.diameter=16.5", 140, 44}};
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        use_input(gold, AXIS PALLADIUM "particle.shell.thickness=1.5");
        use_settings(cases[n].settings);
        assert_near(run_column(1)[0],
                    pow(cases[n].core - 0.6 * (cases[n].atoms - cases[n].core), 2), 1e-2);
    }
}

/* An alloy's atoms share their sites, and the shell changes one of them. */
TEST(a_shell_keeps_the_alternatives_of_a_site_apart) {
    static const char alloy[] =
        "data_x\n_cell_length_a 4.08\n_cell_length_b 4.08\n_cell_length_c 4.08\n"
        "_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma "
        "90\n_symmetry_space_group_name_H-M 'F m -3 m'\n"
        "loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n_"
        "atom_site_occupancy\n"
        "Au1 0 0 0 0.75\nAg1 0 0 0 0.25\n";
    /* The twin plane lies outside the particle, but gives its cell all three registries. */
    for (int turn = 0; turn < 4; turn++) {
        const int n = turn % 2;
        pattern wanted = {0};
        add_particle(&(layered){ROUND, {10, 10, 10}, 2, 0.25 - 0.45, .expansion = 0.05 * n}, 1,
                     &wanted);
        for (size_t k = 0; k < POINTS; k++)
            wanted.intensity[k] += 30 * (0.25 + 0.75 * 0.36 - 0.04);
        use_input(alloy,
                  AXIS PALLADIUM "particle={shape=\"sphere\";diameter=10;shell={thickness=2}}");
        use_settings(n ? "particle.shell.expansion=0.05" : "compute.method=lattice");
        if (turn >= 2)
            use_settings("particle.twins=[5]");
        expect(&wanted, 1e-4);
    }
}

TEST(what_makes_no_particle_is_refused_with_its_cause) {
#define BALL "particle.shape=sphere particle.diameter=20 "
#define FREE "particle.shape=sphere particle.sizes.form=free"
    const char *const cases[][3] = {
        {gold, BALL "particle.shell={thickness=10.1;biso=1}",
         "more than the particle's radius, 10 A"},
        {gold,
         "particle={shape=\"prism\";diameter=30;lengths={mean=8;sd=1};shell={thickness=5;biso=1}}",
         "radius, 4 A"},
        {gold, BALL "particle.shell.thickness=3", "the shell is the same as the core"},
        {gold, BALL "particle.shell.biso=3", "particle.shell.thickness is not"},
        {gold, BALL "particle.shell={thickness=3;replace=([\"Cd\",\"Zn\"])}",
         "the crystal has no Cd"},
        {gold, BALL "particle.shell={thickness=3;replace=[\"Au\"]}", "takes pairs of labels"},
        {gold, BALL "particle.shell={thickness=3;replace=([\"Au\",\"Pd\"],[\"Au\",\"Pt\"])}",
         "replaced twice"},
        {gold, BALL "particle.relaxation.shift=0.1", "particle.relaxation.depth is not"},
        {gold, BALL "particle.lengths={mean=20;sd=2}", "is for a \"cylinder\" or a \"prism\""},
        {gold, "particle={shape=\"prism\";diameter=9;length=9;lengths={mean=8;sd=1}}",
         "both give the length"},
        {gold, "particle={shape=\"prism\";diameter=900;lengths={mean=1e9;sd=1e8}}", "too large"},
        {gold, "particle={shape=\"icosahedron\";diameter=1e5;shell={thickness=3;biso=1}}",
         "too large"},
        {gold, FREE, "needs particle.sizes.min and max"},
        {gold, FREE " particle.sizes={min=10;max=50}", "needs a fit"},
        {gold, FREE " particle.sizes={min=10;max=50;mean=20}",
         "particle.sizes.mean has no effect with"},
        {gold, FREE " particle.sizes={min=10;max=50;shares=[1,2]}", "has 2 values"},
        {gold, BALL "output.sizes=sizes", "output.sizes holds the distribution that a fit finds"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(one_particle_has_the_pattern_of_its_atoms_and_writes_them),
        CASE(a_shell_as_thick_as_the_radius_leaves_the_central_atom),
        CASE(a_shell_has_its_thickness_at_every_size),
        CASE(lengths_are_independent_of_the_diameters),
        CASE(sizes_by_volume_do_not_count_the_lengths),
        CASE(given_shares_are_a_mixture_of_narrow_laws),
        CASE(a_thin_shell_of_a_motif_is_its_outer_layer),
        CASE(a_shell_keeps_the_alternatives_of_a_site_apart),
        CASE(what_makes_no_particle_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
