/* A crystal's cell, sites, anisotropic U and size: against a plain sum, and in fits. */
#include "fitting.h"

#define SITE_LOOP                                                                                  \
    "loop_\n_atom_site_label\n_atom_site_type_symbol\n_atom_site_fract_x\n_atom_site_fract_y\n"    \
    "_atom_site_fract_z\n_atom_site_occupancy\n"
#define CRYSTAL " structure.file=c.cif periodic=crystalline"

static void write_cif(const double cell[6], const char *operators, const char *sites) {
    text_buffer text = {0};
    text_add(&text,
             "data_c\n_cell_length_a %g\n_cell_length_b %g\n_cell_length_c %g\n_cell_angle_alpha "
             "%g\n_cell_angle_beta %g\n_cell_angle_gamma %g\nloop_\n_symmetry_equiv_pos_as_xyz\n"
             "%s\n" SITE_LOOP "%s",
             cell[0], cell[1], cell[2], cell[3], cell[4], cell[5], operators, sites);
    write_file("c.cif", text_string(&text));
    text_release(&text);
}

/* P-3m1: Cd at the origin, and I on a three-fold axis. */
static void write_trigonal(void) {
    write_cif((double[]){4.2, 4.2, 6.8, 90, 90, 120},
              "x,y,z -y,x-y,z -x+y,-x,z y,x,-z x-y,-y,-z -x,-x+y,-z -x,-y,-z y,-x+y,-z x-y,x,-z "
              "-y,-x,z -x+y,y,z x,x-y,z",
              "Cd1 Cd 0 0 0 1\nI1 I 0.33333 0.66667 0.25 1\n");
}

static void assert_same_curves(const char *name, const char *one, const char *other, double share) {
    const debye_table *table = plain_curve(name, one, "");
    double *first = POOL_ARRAY(scratch_memory(), double, table->rows), largest = 0;
    for (size_t k = 0; k < table->rows; k++)
        largest = fmax(largest, fabs(first[k] = table->column[1][k]));
    assert_ok(debye_write(job, NULL, &failure));
    table = plain_curve(name, other, "");
    for (size_t k = 0; k < table->rows; k++)
        assert_near(table->column[1][k], first[k], share * largest);
}

/* P2/m with b unique: A on the origin, and B on the two-fold axis and C anywhere. */
enum { ATOMS = 7 };
static const double edges[3] = {4, 5, 6}, beta = 105 * M_PI / 180, diameter = 22;
static const struct {
    double at[3], occupancy, u[6];
} plain_atoms[ATOMS] = {{{0, 0, 0}, 1, {0.01, 0.02, 0.03, 0, 0.005, 0}},
                        {{0.5, 0.3, 0}, 0.7, {0.03, 0.004, 0.01, 0, -0.004, 0}},
                        {{0.5, -0.3, 0}, 0.7, {0.03, 0.004, 0.01, 0, -0.004, 0}},
                        {{0.2, 0.25, 0.4}, 1, {0.02, 0.01, 0.015, 0.004, 0.002, -0.003}},
                        {{-0.2, -0.25, -0.4}, 1, {0.02, 0.01, 0.015, 0.004, 0.002, -0.003}},
                        {{-0.2, 0.25, -0.4}, 1, {0.02, 0.01, 0.015, -0.004, 0.002, 0.003}},
                        {{0.2, -0.25, 0.4}, 1, {0.02, 0.01, 0.015, -0.004, 0.002, 0.003}}};

static double sphere_window(double r) {
    return 1 - 1.5 * r / diameter + pow(r / diameter, 3) / 2;
}

/* n U n is the sum of U_ij (n . a_i) a*_i (n . a_j) a*_j. */
static double variance_along(const double u[6], const double n[3]) {
    const double p[3] = {n[0] / sin(beta), n[1], n[0] / tan(beta) + n[2]};
    return u[0] * p[0] * p[0] + u[1] * p[1] * p[1] + u[2] * p[2] * p[2] +
           2 * (u[3] * p[0] * p[1] + u[4] * p[0] * p[2] + u[5] * p[1] * p[2]);
}

static double plain_intensity(double q, double delta1) {
    double sum = 0, damped = 0, even = 0;
    for (int i = 0; i < ATOMS; i++) {
        double mean = 0;
        for (int k = 0; k < 3; k++)
            mean += variance_along(plain_atoms[i].u, (double[]){k == 0, k == 1, k == 2}) / 3;
        damped += plain_atoms[i].occupancy * exp(-mean * q * q / 2);
        sum += plain_atoms[i].occupancy;
        for (int image = 0; image < ATOMS * 17 * 17 * 17; image++) {
            const int j = image / 4913, shift[3] = {image % 17, image / 17 % 17, image / 289 % 17};
            double d[3];
            for (int k = 0; k < 3; k++)
                d[k] = edges[k] * (plain_atoms[j].at[k] - plain_atoms[i].at[k] + shift[k] - 8);
            const double v[3] = {d[0] + d[2] * cos(beta), d[1], d[2] * sin(beta)};
            const double r = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
            if (r < 1e-9 || r >= diameter)
                continue;
            const double variance =
                (variance_along(plain_atoms[i].u, v) + variance_along(plain_atoms[j].u, v)) /
                (r * r) * (1 - delta1 / r);
            sum += plain_atoms[i].occupancy * plain_atoms[j].occupancy * sphere_window(r) *
                   exp(-variance * q * q / 2) * sin(q * r) / (q * r);
        }
    }
    enum { STEPS = 200000 };
    for (int n = 0; n < STEPS; n++) {
        const double r = (n + 0.5) * diameter / STEPS;
        even += 4 * M_PI * r * sphere_window(r) * sin(q * r) / q * diameter / STEPS;
    }
    return sum - damped * damped * even / (edges[0] * edges[1] * edges[2] * sin(beta));
}

TEST(anisotropic_sites_in_a_sphere_give_the_plain_sum) {
    write_cif((double[]){4.1, 5, 6.2, 90, 100, 90}, "x,y,z -x,y,-z -x,-y,-z x,-y,z",
              "A Ti 0 0 0 1\nB O 0.5 0.28 0 1\nC O 0.21 0.25 0.38 1\n");
    const char *tolerances[] = {"1e-4", "1e-8"};
    for (size_t t = 0; t < COUNT_OF(tolerances); t++) {
        fresh_job();
        use_run_file("cell = { a = 4; c = 6; beta = 105; };\n"
                     "q = { values = [0.05, 0.7, 1.63, 3.3, 7.1, 12.0, 19.5]; };\n"
                     "sites = ({ name = \"A\"; u = [0.01, 0.02, 0.03, 0.0, 0.005, 0.0]; },\n"
                     "{ name = \"B\"; y = 0.3; occupancy = 0.7;\n"
                     "  u = [0.03, 0.004, 0.01, 0.0, -0.004, 0.0]; },\n"
                     "{ name = \"C\"; x = 0.2; z = 0.4;\n"
                     "  u = [0.02, 0.01, 0.015, 0.004, 0.002, -0.003]; });\n");
        use_settings(CRYSTAL " radiation=unit periodic.diameter=22 thermal.delta1=1.2");
        assert_ok(debye_set(job, "compute.tolerance", tolerances[t], &failure));
        const double *found = run_column(1), *q = debye_result(job, "intensity")->column[0];
        for (size_t k = 0; k < 7; k++) {
            const double wanted = plain_intensity(q[k], 1.2);
            assert_near(found[k], wanted, (t ? 1e-8 : 1e-4) * fmax(wanted, 6.4));
        }
    }
}

/* In a hexagonal cell, an isotropic U has u12 = u11 / 2. */
TEST(an_isotropic_tensor_gives_what_the_engines_give) {
    write_trigonal();
    const char *tensor = CRYSTAL " sites.*.u=[0.01,0.01,0.01,0.005,0,0] expansion=0.01 "
                                 "thermal.delta2=2 instrument.qbroad=0.01 compute.tolerance=1e-7";
    const char *plain = CRYSTAL " thermal.uiso=0.01 expansion=0.01 thermal.delta2=2 "
                                "instrument.qbroad=0.01 compute.tolerance=1e-7";
    assert_same_curves("pdf", tensor, plain, 1e-6);
    assert_same_curves("intensity", tensor, plain, 1e-6);
}

/* Far pairs between isotropic sites are gathered, and those of a tensor are not. */
TEST(a_large_crystallite_is_the_same_with_b_and_with_its_tensor) {
    write_trigonal();
#define LARGE                                                                                      \
    CRYSTAL " periodic.diameter=170 thermal.delta1=1.5 instrument.qbroad=0.01 q.min=0.5 q.max=3 "  \
            "q.step=0.02 compute.tolerance=1e-8"
    assert_same_curves("intensity", LARGE " sites.*.u=[0.01,0.01,0.0100000000001,0.005,0,0]",
                       LARGE " thermal.uiso=0.01", 1e-10);
}

TEST(atoms_that_share_a_position_move_together_and_are_no_pair) {
    write_cif((double[]){4, 5, 6, 90, 90, 90}, "x,y,z -x,-y,-z",
              "M Mg 0.1 0.2 0.3 0.4\nM Fe 0.1 0.2 0.3 0.6\n");
    assert_same_curves("pdf", CRYSTAL " thermal.uiso=0.01 sites.M.x=0.15",
                       CRYSTAL " sites.*.u=[0.01,0.01,0.01,0,0,0] sites.M_2.x=0.15", 1e-4);
    use_settings("sites.M_2.x=0.5 sites.M_2.y=0 sites.M_2.z=0");
    assert_refused(debye_run(job, &failure), "sites.M_2 is moved onto a symmetry element");
}

TEST(what_symmetry_ties_follows_and_the_cif_repeats_the_run) {
    write_trigonal();
    assert_same_curves("pdf",
                       CRYSTAL " cell.b=4.3 sites.I1.z=0.26 sites.I1.biso=1.5 thermal.biso=0.7 "
                               "sites.Cd1.occupancy=0.9 output.cif=out.cif",
                       "structure.file=out.cif periodic=crystalline", 1e-4);
    assert_contains(file_text("out.cif"), "_cell_length_a 4.3\n");
    assert_contains(file_text("out.cif"), "Cd1 Cd 0 0 0 0.9 0.7\n");
    assert_contains(file_text("out.cif"), "I1 I 0.3333333333 0.6666666667 0.26 1 1.5\n");
}

TEST(a_particle_is_cut_before_its_cell_is_set) {
    write_trigonal();
#define PARTICLE "structure.file=c.cif particle.shape=sphere particle.diameter=24 q.step=0.1 "
    assert_same_curves("intensity", PARTICLE "cell.a=4.62 cell.c=7.48", PARTICLE "expansion=0.1",
                       1e-4);
}

TEST(what_breaks_symmetry_or_matches_nothing_is_named) {
    static const char *const cases[][2] = {
        {"cell.a=4.2 cell.b=4.3", "cell.b = 4.3 breaks the symmetry of the crystal"},
        {"cell.gamma=119", "cell.gamma = 119 breaks"},
        {"sites.I1.x=0.3", "sites.I1.x = 0.3 breaks the symmetry of the site"},
        {"sites.I1.u=[0.01,0.02,0.01,0.005,0,0]", "sites.I1.u22 = 0.02 breaks"},
        {"sites.I1.u=[0.01,0.02]", "has 2 numbers"},
        {"sites.I2.z=0.2", "no site is called 'I2'; the crystal has Cd1, I1"},
        {"periodic=disordered periodic.diameter=30", "needs periodic = \"crystalline\""},
        {"fit.data=data fit.free=sites.I1.x", "sites.I1.x cannot be free"},
        {"fit.data=data fit.free=[\"cell.a\",\"cell.b\"]", "cell.b cannot be free"},
        {"fit.data=data fit.free=sites.O1.z", "no site is called 'O1'"},
        {"fit.data=data fit.free=sites.I1.w", "and no 'w'"},
        {"fit.data=data fit.free=[\"sites.I1.u\",\"sites.I1.biso\"]", "keep one"},
        {"fit.data=data fit.free=[\"cell\",\"expansion\"]", "free only one of them"},
        {"fit.data=data fit.free=sites.I1.z periodic=off particle.shape=sphere particle.diameter=9",
         "would change which atoms are inside"},
        {"fit.data=data fit.free=[\"cell\",\"particle.diameter\"] periodic=off "
         "particle.shape=sphere particle.diameter=9",
         "size of one particle"},
        {"fit.data=data fit.free=cell periodic=off", "only with periodic"}};
    write_trigonal();
    write_file("data", "1 1\n2 2\n3 1\n4 2\n5 1\n6 2\n7 1\n8 2\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fresh_job();
        use_settings(CRYSTAL);
        use_settings(cases[i][0]);
        assert_refused(debye_run(job, &failure), cases[i][1]);
    }
}

static void assert_covered(const char *name, double truth) {
    const double sigma = sigma_of(name);
    assert_true(sigma > 0 && sigma < 0.05 * fmax(fabs(truth), 0.05));
    assert_near(fitted(name), truth, 4.5 * sigma);
}

TEST(a_pattern_gives_the_cell_a_site_and_the_size) {
    write_trigonal();
    write_data(plain_curve("intensity", CRYSTAL " q.min=0.8 q.max=8 q.step=0.02",
                           "cell.a=4.25 cell.c=6.72 sites.I1.z=0.26 sites.Cd1.occupancy=0.9 "
                           "sites.Cd1.biso=1.4 sites.I1.biso=0.9 periodic.diameter=45"),
               2, 5e-4, &(uint64_t){1});
    assert_ok(try_fit(CRYSTAL " output.cif=out.cif periodic.diameter=30",
                      "fit.free=[\"scale\",\"cell\",\"sites.*.z\",\"sites.*.biso\",\"sites.Cd1."
                      "occupancy\",\"periodic.diameter\"]"));
    assert_ok(debye_write(job, NULL, &failure));
    assert_covered("cell.a", 4.25);
    assert_covered("cell.c", 6.72);
    assert_covered("sites.I1.z", 0.26);
    assert_covered("sites.Cd1.occupancy", 0.9);
    assert_covered("sites.Cd1.biso", 1.4);
    assert_covered("periodic.diameter", 45);
    assert_null(strstr(debye_report(job), "\"cell.b\": {"));
    const char *b = strstr(file_text("out.cif"), "_cell_length_b 4.2");
    assert_true(b && strchr(b, '(') < strchr(b, '\n'));
    assert_contains(file_text("out.cif"), "_cell_angle_gamma 120\n");
}

#define SIZES "structure.file=c.cif particle.shape=sphere q.min=0.6 q.max=9 q.step=0.03"

TEST(particles_give_their_cell_u_and_sizes) {
    write_trigonal();
    assert_same_curves(
        "intensity",
        SIZES " particle.sizes.mean=18 particle.sizes.sd=3 cell.c=7 thermal.uiso=0.01 "
              "compute.tolerance=1e-8",
        SIZES
        " particle.sizes.mean=18 particle.sizes.sd=3 cell.c=7 sites.*.u=[0.01,0.01,0.01,0.005,0,0]",
        1e-6);
    write_data(plain_curve("intensity", SIZES,
                           "particle.sizes.mean=20 particle.sizes.sd=3 cell.a=4.25 cell.c=6.72 "
                           "sites.I1.u=[0.01,0.01,0.03,0.005,0,0] sites.Cd1.biso=1"),
               2, 2e-4, &(uint64_t){2});
    assert_ok(try_fit(
        "structure.file=c.cif particle.shape=sphere particle.sizes.mean=17 particle.sizes.sd=2",
        "fit.free=[\"scale\",\"cell\",\"sites.I1.u\",\"sites.Cd1.biso\","
        "\"particle.sizes.mean\",\"particle.sizes.sd\"]"));
    assert_covered("cell.a", 4.25);
    assert_covered("cell.c", 6.72);
    assert_covered("sites.I1.u33", 0.03);
    assert_covered("particle.sizes.mean", 20);
    assert_covered("particle.sizes.sd", 3);
}

TEST(a_cubic_edge_is_fitted_with_the_diameter_of_one_particle) {
    const char *gold =
        "structure.file=" SOURCE_DIR "/examples/gold.cif particle.shape=sphere expansion=0.001";
    write_data(plain_curve("intensity", gold,
                           "particle.diameter=20 cell.a=4.03 q.min=1 q.max=9 q.step=0.05"),
               1, 1e-4, &(uint64_t){3});
    assert_ok(try_fit(gold, "particle.diameter=17 cell.a=4.06 output.cif=out.cif "
                            "fit.free=[\"scale\",\"cell\",\"particle.diameter\"]"));
    assert_covered("cell.a", 4.03);
    assert_ok(debye_write(job, NULL, &failure));
    assert_contains(file_text("out.cif"), "_cell_length_c 4.0340");
}

/* The particle is three atoms along c, so only u33 shows. */
TEST(a_particle_has_the_u_along_its_pairs) {
    write_cif((double[]){9, 10, 3, 90, 90, 90}, "x,y,z -x,-y,-z",
              "A Ti 0 0 0 0.5\nB V 0 0 0 0.5\n");
    use_settings("structure.file=c.cif particle.shape=sphere particle.diameter=6.1 cell.c=3.2 "
                 "radiation=unit q.values=[4.0] sites.*.u=[0.05,0.07,0.02,0.01,0,0]");
    assert_near(run_column(1)[0],
                3 + exp(-0.02 * 16) * (4 * sin(12.8) / 12.8 + 2 * sin(25.6) / 25.6), 1e-6);
}

TEST(the_cif_keeps_disorder_groups) {
    write_file("c.cif", "data_c _cell_length_a 5 _cell_length_b 6 _cell_length_c 7\n"
                        "_space_group_name_H-M_alt 'P -1'\n" SITE_LOOP "_atom_site_disorder_group\n"
                        "C1 C 0.1 0.1 0.1 1 .\nO1 O 0.3 0.2 0.1 0.6 1\nO2 O 0.3 0.3 0.1 0.4 2\n");
    assert_same_curves("pdf", CRYSTAL " r.max=4 output.cif=out.cif",
                       "structure.file=out.cif periodic=crystalline r.max=4", 1e-4);
}

/* P2_1/c with six sites: 4 numbers of the cell, 18 coordinates, 36 of U and the scale. */
TEST(a_monoclinic_crystal_gives_59_parameters) {
    static const char *const names[] = {"Ti1", "Fe1", "Si1", "Ca1", "S1", "Mg1"};
    static const double at[][3] = {{0.05, 0.12, 0.2},  {0.42, 0.1, 0.08}, {0.25, 0.4, 0.33},
                                   {0.75, 0.15, 0.38}, {0.6, 0.38, 0.17}, {0.9, 0.4, 0.07}};
    static const char *const fields[] = {"x", "y", "z", "u11", "u22", "u33", "u12", "u13", "u23"};
    uint64_t seed = 5;
    double truth[6][9];
    text_buffer sites = {0}, set = {0};
    text_add(&set, "cell.a=7.13 cell.b=8.17 cell.c=9.34 cell.beta=101.3 r.min=1 r.max=18 "
                   "r.step=0.05 compute.tolerance=1e-3");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double *own = truth[i];
        for (int k = 0; k < 9; k++)
            own[k] = (k < 3 ? at[i][k] : k < 6 ? 0.012 : 0) + 0.001 * gaussian_noise(&seed);
        text_add(&sites, "%s %.*s %g %g %g 1\n", names[i], (int)strlen(names[i]) - 1, names[i],
                 at[i][0], at[i][1], at[i][2]);
        for (int k = 0; k < 3; k++)
            text_add(&set, " sites.%s.%s=%.9f", names[i], fields[k], own[k]);
        text_add(&set, " sites.%s.u=[%.9f,%.9f,%.9f,%.9f,%.9f,%.9f]", names[i], own[3], own[4],
                 own[5], own[6], own[7], own[8]);
    }
    write_cif((double[]){7.1, 8.2, 9.3, 90, 101, 90},
              "x,y,z -x,y+1/2,-z+1/2 -x,-y,-z x,-y+1/2,z+1/2", text_string(&sites));
    write_data(plain_curve("pdf", CRYSTAL, text_string(&set)), 1, 1e-5, &seed);
    text_release(&sites);
    text_release(&set);
    assert_ok(try_fit(
        CRYSTAL " fit.curve=pdf q.min=0.5 q.max=25 thermal.biso=0.9 compute.tolerance=1e-3",
        "fit.free=[\"scale\",\"cell\",\"sites.*.x\",\"sites.*.y\",\"sites.*.z\",\"sites.*.u\"]"));
    assert_covered("cell.beta", 101.3);
    for (size_t i = 0; i < 6 * COUNT_OF(fields); i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "sites.%s.%s", names[i / 9], fields[i % 9]);
        assert_covered(name, truth[i / 9][i % 9]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(anisotropic_sites_in_a_sphere_give_the_plain_sum),
        CASE(an_isotropic_tensor_gives_what_the_engines_give),
        CASE(a_large_crystallite_is_the_same_with_b_and_with_its_tensor),
        CASE(atoms_that_share_a_position_move_together_and_are_no_pair),
        CASE(what_symmetry_ties_follows_and_the_cif_repeats_the_run),
        CASE(a_particle_is_cut_before_its_cell_is_set),
        CASE(what_breaks_symmetry_or_matches_nothing_is_named),
        CASE(a_pattern_gives_the_cell_a_site_and_the_size),
        CASE(particles_give_their_cell_u_and_sizes),
        CASE(a_cubic_edge_is_fitted_with_the_diameter_of_one_particle),
        CASE(a_particle_has_the_u_along_its_pairs),
        CASE(the_cif_keeps_disorder_groups),
        CASE(a_monoclinic_crystal_gives_59_parameters)};
    return HAS_GEMMI ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
}
