/* Solutes in water, through debye.h. */
#include "reading.h"

#define HELIX SOURCE_DIR "/examples/helix.pdb"

/* Of 16 alanines, C48 H82 N16 O17: 18 of the hydrogens are on nitrogen. */
enum { CARBONS = 48, HYDROGENS = 82, LABILE = 18, NITROGENS = 16, OXYGENS = 17 };
static const double volume = 16.44 * CARBONS + 5.15 * HYDROGENS + 2.49 * NITROGENS + 9.13 * OXYGENS;

static void use_solute(const char *text, const char *settings) {
    use_input(text, "radiation=xray solvent=true compute.tolerance=1e-7");
    use_settings(settings);
}

static double forward_amplitude(const char *text, const char *settings) {
    use_solute(text, settings);
    return sqrt(run_column(1)[0]);
}

static const char *with_more(const char *atoms) {
    text_buffer all = {0};
    text_add(&all, "%sEND\n", atoms);
    const char *text = replaced(file_text(HELIX), "END\n", text_string(&all));
    text_release(&all);
    return text;
}

/* The tables' f(0) are within 0.1 % of Z. */
TEST(the_forward_amplitude_is_the_electrons_less_those_of_the_water_displaced) {
    const double electrons = 6 * CARBONS + HYDROGENS + 7 * NITROGENS + 8 * OXYGENS;
    assert_near(forward_amplitude(file_text(HELIX), ""), electrons - 0.334 * volume, 0.3);
    assert_contains(notes(), "0 hydrogens given and 82 added");
    assert_near(forward_amplitude(file_text(HELIX), "solvent={density=0.3;c1=1.05}"),
                electrons - 0.3 * volume * pow(1.05, 3), 0.3);
}

TEST(with_no_axis_the_pattern_is_at_small_angles) {
    use_settings("structure.file=" HELIX " solvent=true");
    const double *q = run_column(0);
    assert_int_equal(debye_result(job, "intensity")->rows, 100);
    assert_near(q[0], 0.005, 1e-15);
    assert_near(q[99], 0.5, 1e-15);
    assert_string_equal(warnings(), "");
    use_settings("q.unit=1/nm");
    assert_near(run_column(0)[99], 5, 1e-14);
}

/* Sears (1992), in fm. The sum of the isotopes' variances is what random exchange adds. */
TEST(neutrons_see_heavy_water_and_the_hydrogens_that_exchange_with_it) {
    const double h = -3.739, d = 6.671, o = 5.803, share = 0.8 * 0.9;
    const double water = 0.0334 * (o + 2 * (0.2 * h + 0.8 * d));
    for (int deuterated = 0; deuterated < 2; deuterated++) {
        const double amplitude = 6.646 * CARBONS + 9.36 * NITROGENS + o * OXYGENS +
                                 (HYDROGENS - LABILE) * (deuterated ? d : h) +
                                 LABILE * (h + share * (d - h)) - water * volume;
        use_solute(file_text(HELIX), "radiation=neutron solvent.d2o=0.8");
        use_settings(deuterated ? "species.H.as=D" : "");
        assert_near(run_column(1)[0],
                    amplitude * amplitude + LABILE * share * (1 - share) * pow(d - h, 2), 1);
    }
}

/* One atom has the whole sphere for its layer, centred on itself. */
TEST(a_lone_atom_has_the_form_factor_of_the_manual) {
    use_solute("C 0 0 0\n", "solvent={c1=1.03;c2=-1.5} species.C.f=6");
    for (int q = 0; q < 2; q++) {
        const double spread = pow(16.44, 2.0 / 3) / (16 * M_PI) + 1.8 * (1.03 * 1.03 - 1);
        const double f = 6 - 0.334 * 16.44 * pow(1.03, 3) * exp(-spread * q * q) -
                         0.334 * 1.5 * 0.06 * 4 * M_PI * 3.9 * 3.9 * exp(-2.0 * q * q);
        assert_near(run_column(1)[q], f * f, 1e-6);
    }
}

static const char glycine[] =
    "ATOM      1  N   GLY A   1       0.000   0.000   0.000  1.00  0.00           N\n"
    "ATOM      2  CA  GLY A   1       1.460   0.000   0.000  1.00  0.00           C\n"
    "ATOM      3  H1  GLY A   1      -0.330   0.940   0.000  1.00  0.00           H\n"
    "ATOM      4  H2  GLY A   1      -0.330  -0.470   0.820  1.00  0.00           H\n"
    "ATOM      5  H3  GLY A   1      -0.330  -0.470  -0.820  1.00  0.00           H\n"
    "ATOM      6  HA2 GLY A   1       1.820   0.510   0.890  1.00  0.00           H\n"
    "ATOM      7  HA3 GLY A   1       1.820   0.510  -0.890  1.00  0.00           H\n"
    "ATOM      8  C   GLY A   1       1.970  -1.430   0.000  1.00  0.00           C\n";

TEST(all_hydrogens_the_polar_ones_and_none_give_the_same_forward_scattering) {
    static const char neutrons[] = "radiation=neutron solvent={d2o=1;c2=1}";
    const double all = forward_amplitude(glycine, neutrons);
    assert_contains(notes(), "5 hydrogens given and 0 added");
    const char *polar =
        replaced(replaced(glycine, "ATOM      6", "REMARK"), "ATOM      7", "REMARK");
    assert_near(forward_amplitude(polar, neutrons), all, 1e-5);
    assert_contains(notes(), "3 hydrogens given and 2 added");
    use_settings("structure.exclude=H");
    assert_near(sqrt(run_column(1)[0]), all, 1e-5);
}

TEST(given_hydrogens_stay_where_they_are) {
    const double vacuum = intensity_at_one(glycine, "radiation=xray compute.tolerance=1e-7");
    use_solute(glycine, "solvent.density=0");
    assert_near(run_column(1)[1], vacuum, 1e-6 * vacuum);
}

TEST(the_order_of_the_atoms_does_not_change_the_layer) {
    static const char settings[] = "solvent.c2=3 structure.hydrogens=none";
    use_solute(glycine, settings);
    const double in_order = run_column(1)[1];
    const char *second = strstr(glycine, "ATOM      2"), *third = strstr(glycine, "ATOM      3");
    text_buffer moved = {0};
    text_add(&moved, "%.*s%s%.*s", (int)(second - glycine), glycine, third, (int)(third - second),
             second);
    use_solute(text_string(&moved), settings);
    text_release(&moved);
    assert_near(run_column(1)[1], in_order, 1e-6 * in_order);
}

/* Partials need the groups, so they keep a large solute's hydrogens with their atoms. */
TEST(a_large_solute_has_fewer_species_and_the_same_pattern) {
    enum { RESIDUES = 4000, SIDE = 16 };
    text_buffer text = {0};
    for (int i = 0; i < 3 * RESIDUES; i++) {
        const int cell[] = {i / 3 % SIDE, i / 3 / SIDE % SIDE, i / 3 / SIDE / SIDE};
        text_add(&text, "ATOM  %5d  C%c  ALA A%4d    %8.3f%8.3f%8.3f  1.00  0.00           C\n", i,
                 "AB "[i % 3], i / 3, 5.4 * cell[0] + 1.5 * ((i + 1) % 3), 3.0 * cell[1],
                 3.1 * cell[2]);
    }
    use_solute(text_string(&text), "solvent={c1=1.02;c2=1} compute.tolerance=1e-5 "
                                   "q.values=[0.1,0.3]");
    text_release(&text);
    const double split[] = {run_column(1)[0], debye_result(job, "intensity")->column[1][1]};
    assert_string_equal(job->work.parts->calc.species->entry[1].name, "H(added)");
    use_settings("output.partials=weighted");
    const double *whole = run_column(1);
    assert_string_equal(job->work.parts->calc.species->entry[1].name, "CH3");
    for (int k = 0; k < 2; k++)
        assert_near(split[k] / whole[k], 1, 2e-5);
}

TEST(waters_are_left_out_and_unknown_residues_are_kept_and_listed) {
    const double bare = forward_amplitude(file_text(HELIX), "");
    const char *more = with_more(
        "HETATM   82  O   HOH A 101      30.000   0.000   0.000  1.00  0.00           O\n"
        "HETATM   83 ZN    ZN A 102      20.000   0.000   0.000  1.00  0.00          ZN\n");
    assert_near(forward_amplitude(more, "") - bare, 30 - 0.334 * 9.85, 0.1);
    assert_contains(notes(), "1 left out as water");
    assert_contains(warnings(), "with no hydrogens added: ZN;");
}

TEST(rg_and_i0_are_those_of_the_pattern) {
    static const char *const cases[] = {"solvent.c2=2", "solvent.c1=1.04 thermal.biso=30",
                                        "expansion=0.02 radiation=neutron solvent={d2o=1;c2=1}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_solute(file_text(HELIX), "q.values=[0,0.002] compute.method=reference");
        use_settings(cases[i]);
        const double *intensity = run_column(1);
        const double rg = sqrt(3 * log(intensity[0] / intensity[1])) / 0.002;
        assert_near(json_number(debye_report(job), "i0") / intensity[0], 1, 1e-9);
        assert_near(json_number(debye_report(job), "rg"), rg, 1e-3);
        assert_contains(notes(), "Rg = ");
    }
}

/* The data are the helix's own pattern at c1 = 1.02 and c2 = 1.5, with noise. */
TEST(a_fit_finds_c1_and_c2_by_any_engine_and_knows_its_error_there) {
    static const char *const methods[] = {"histogram", "direct", "fourier"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        fresh_job();
        assert_ok(debye_read_run_file(job, SOURCE_DIR "/configs/fit_saxs.cfg", &failure));
        assert_ok(debye_set(job, "compute.method", methods[i], &failure));
        use_settings("output.fit=fit.dat output.plot=fit.svg");
        assert_ok(debye_run(job, &failure));
        const char *report = debye_report(job);
        const char *c1 = strstr(report, "solvent.c1"), *c2 = strstr(report, "solvent.c2");
        assert_near(json_number(c1, "value"), 1.02, 3 * json_number(c1, "sigma"));
        assert_near(json_number(c2, "value"), 1.5, 3 * json_number(c2, "sigma"));
        assert_near(json_number(report, "chi2"), 1, 0.3);
        const double estimate = json_number(report, "error_estimate");
        debye_validation found;
        assert_ok(debye_validate(job, 5, &found, &failure));
        assert_true(found.error <= estimate && estimate <= 1e-4);
    }
}

TEST(a_solute_that_its_box_has_split_is_joined) {
    const char *whole = replaced(glycine, "ATOM      1",
                                 "CRYST1   30.000   30.000   30.000  90.00  90.00  90.00 P 1\n"
                                 "ATOM      1");
    use_solute(whole, "");
    const double wanted = run_column(1)[1];
    use_solute(replaced(whole, " -1.430", " 28.570"), "");
    assert_near(run_column(1)[1], wanted, 1e-6 * wanted);
    use_settings("structure.unwrap=false");
    assert_refused(debye_run(job, &failure), "the box has split the solute");
}

TEST(a_group_turns_the_solvent_on_and_false_turns_it_off) {
    write_file("run.cfg", "solvent = {};");
    use_input("C 0 0 0\n", "radiation=xray");
    assert_ok(debye_read_run_file(job, "run.cfg", &failure));
    assert_contains(printed_table(), "# solvent = true\n# solvent.density = 0.334\n");
    use_settings("solvent=false");
    assert_near(run_column(1)[0], 36, 0.1);
    assert_null(strstr(printed_table(), "solvent.c1"));
}

typedef struct {
    const char *element;
    double x, y, z;
} placed;

static const char *residue_text(const char *name, int number, const placed *atoms, size_t count) {
    text_buffer text = {0};
    for (const placed *at = atoms; at < atoms + count; at++)
        text_add(&text, "HETATM%5d %2s%-2d %-4sB%4d    %8.3f%8.3f%8.3f  1.00  0.00          %2s\n",
                 number, at->element, (int)(at - atoms), name, number, at->x, at->y, at->z,
                 at->element);
    return kept_text(&text);
}

/* With no water to displace, I(0) is the square of the sum of b, and D adds 10.41 fm to that. */
static void assert_hydrogens(const char *text, int all, int labile) {
    const double light =
        forward_amplitude(text, "radiation=neutron solvent={density=0;exchange=1} species.C.f=100");
    char added[32];
    (void)snprintf(added, sizeof added, " %d added", all);
    assert_contains(notes(), added);
    assert_string_equal(warnings(), "");
    use_settings("solvent.d2o=1");
    assert_near(sqrt(run_column(1)[0]) - light, 10.41 * labile, 0.02);
}

/* Glucose is C6H12O6 with five OH. A bond from C1 to an asparagine takes the place of O1 and of one
   hydrogen of the amide. */
/* Two alanines 20 A apart. Each has 5 hydrogens, and 2 more if it starts a chain. */
TEST(a_chain_starts_with_an_amino_group_whether_or_not_it_has_a_name) {
    static const struct {
        const char *lead, *oxygen, *added;
        char chain;
        int number;
    } cases[] = {
        {"", "O  ", "12 added", ' ', 9},
        {"", "O  ", "14 added", 'B', 9},
        {"", "O  ", "14 added", ' ', 1},
        {"", "OXT", "14 added", ' ', 6},
        {"", "OC2", "14 added", ' ', 6},
        {"HETATM    1 ZN    ZN     1       0.000   9.000   0.000  1.00  0.00          ZN\n", "O  ",
         "12 added", ' ', 9},
    };
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        text_buffer text = {0};
        text_add(&text, "%s", cases[n].lead);
        for (int i = 0; i < 10; i++) {
            const char *names[] = {"N  ", "CA ", "CB ", "C  ", i < 5 ? cases[n].oxygen : "O  "};
            static const double x[] = {0, 1.46, 1.99, 2.01, 2.91}, y[] = {0, 0, -1.43, 1.42, 2.25};
            text_add(&text, "ATOM  %5d  %s ALA %c%4d    %8.3f%8.3f%8.3f  1.00  0.00           %c\n",
                     i + 2, names[i % 5], i < 5 ? ' ' : cases[n].chain, i < 5 ? 5 : cases[n].number,
                     x[i % 5], y[i % 5], i < 5 ? 0.0 : 20.0, *names[i % 5]);
        }
        (void)forward_amplitude(kept_text(&text), "");
        assert_contains(notes(), cases[n].added);
    }
}

TEST(a_sugar_has_the_hydrogens_of_its_formula) {
    placed ring[12];
    for (int k = 0; k < 6; k++) {
        const double x = cos(k * M_PI / 3), y = sin(k * M_PI / 3);
        ring[k] = (placed){k < 5 ? "C" : "O", 1.5 * x, 1.5 * y, 0};
        ring[11 - k] = (placed){k == 4 ? "C" : "O", 2.96 * x, 2.96 * y, 0};
    }
    ring[6] = (placed){"O", ring[7].x, ring[7].y, 1.42};
    assert_hydrogens(residue_text("BGC", 1, ring, 12), 12, 5);
    static const char amide[] =
        "ATOM      1  CB  ASN B   2       5.790   0.000   0.000  1.00  0.00           C\n"
        "ATOM      2  CG  ASN B   2       4.290   0.000   0.000  1.00  0.00           C\n"
        "ATOM      3  ND2 ASN B   2       2.960   0.000   0.000  1.00  0.00           N\nEND\n";
    assert_hydrogens(replaced(amide, "END\n", residue_text("BGC", 1, ring, 11)), 11 + 3, 4 + 1);
}

/* Oleate is C18H33O2, and methyl phosphoethanolamine, as a zwitterion, C3H10NO4P. */
TEST(a_lipid_has_the_hydrogens_of_its_formula_in_a_solvent_or_not) {
    placed chain[20] = {{"O", -0.6, 1.1, 0}, {"O", -0.6, -1.1, 0}};
    for (int k = 0; k < 18; k++)
        chain[2 + k] = (placed){"C", 1.52 * k - (k > 8 ? 0.18 : 0), 0, 0};
    assert_hydrogens(residue_text("OLA", 1, chain, 20), 33, 0);
    static const placed head[] = {{"N", 0, 0, 0},        {"C", 1.49, 0, 0}, {"C", 3, 0, 0},
                                  {"O", 4.43, 0, 0},     {"P", 6.03, 0, 0}, {"O", 6.03, 1.48, 0},
                                  {"O", 6.03, -1.48, 0}, {"O", 7.63, 0, 0}, {"C", 9.06, 0, 0}};
    assert_hydrogens(residue_text("POPE", 1, head, COUNT_OF(head)), 10, 3);
    use_settings("solvent=false");
    (void)run_column(1);
    assert_contains(notes(), "10 hydrogens added");
}

TEST(free_ions_go_with_the_solvent_and_bound_ones_stay) {
    const double bare = forward_amplitude(glycine, "");
    text_buffer text = {0};
    text_add(&text, "%s%s%s%s", glycine, residue_text("CA", 2, &(placed){"CA", 1.97, -3.9, 0}, 1),
             residue_text("CA", 3, &(placed){"CA", 20, 0, 0}, 1),
             residue_text("CL", 4, &(placed){"CL", 22.8, 0, 0}, 1));
    assert_near(forward_amplitude(text_string(&text), "") - bare, 20 - 0.334 * 31.89, 0.05);
    assert_contains(notes(), "2 left out as free ions");
    assert_near(forward_amplitude(text_string(&text), "solvent.keep_ions=true") - bare,
                57 - 0.334 * (2 * 31.89 + 22.45), 0.1);
    text_release(&text);
}

/* Of the glycine's hydrogens, the two on carbon are deuterated, whether they are given or added. */
TEST(one_chain_is_deuterated_and_its_labile_hydrogens_follow_the_water) {
    static const char other[] =
        "ATOM      9  N   GLY B   1      20.000   0.000   0.000  1.00  0.00           N\n"
        "ATOM     10  CA  GLY B   1      21.460   0.000   0.000  1.00  0.00           C\n"
        "ATOM     11  C   GLY B   1      21.970  -1.430   0.000  1.00  0.00           C\n"
        "ATOM      1";
    static const char *const chains[] = {"solvent.deuterated=A", "solvent.deuterated=B",
                                         "solvent.deuterated=[\"A\",\"B\"]"};
    const char *text = replaced(glycine, "ATOM      1", other);
    const double plain = forward_amplitude(text, "radiation=neutron"), step = 6.671 + 3.739;
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        const double count = i < 2 ? 2 : 4;
        use_solute(text, "radiation=neutron");
        use_settings(chains[i]);
        assert_near(sqrt(run_column(1)[0]), plain + count * step, 0.01);
        use_settings("solvent.deuteration=0.7");
        assert_near(run_column(1)[0],
                    pow(plain + 0.7 * count * step, 2) + count * 0.21 * step * step, 0.5);
    }
}

TEST(what_a_solvent_has_no_meaning_for_is_refused) {
    static const char *const cases[][3] = {
        {"C 0 0 0\n", "solvent=true", "no contrast under radiation"},
        {"C 0 0 0\n", "radiation=xray solvent.d2o=0.5", "solvent.d2o is for neutrons"},
        {"C 0 0 0\n", "radiation=xray solvent=true output.pdf=g.dat", "with solvent"},
        {"C 0 0 0\n", "radiation=xray solvent=true periodic=crystalline", "with solvent"},
        {glycine, "radiation=xray solvent.deuterated=A", "solvent.deuterated is for neutrons"},
        {glycine, "radiation=neutron solvent.deuterated=a", "has no such chain"},
        {glycine, "radiation=neutron solvent.deuteration=0.5", "without solvent.deuterated"},
        {"0 0 0\n", "radiation=xray solvent=true", "no atom is a chemical element"},
        {"ATOM      1  CA  ALA A   1       0.000   0.000   0.000  1.00  0.00           C\n"
         "ATOM      2  CA  LEU A   2       3.800   0.000   0.000  1.00  0.00           C\n",
         "radiation=xray solvent=true", "2 residues have only 2 atoms"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(with_no_axis_the_pattern_is_at_small_angles),
        CASE(the_forward_amplitude_is_the_electrons_less_those_of_the_water_displaced),
        CASE(neutrons_see_heavy_water_and_the_hydrogens_that_exchange_with_it),
        CASE(a_lone_atom_has_the_form_factor_of_the_manual),
        CASE(all_hydrogens_the_polar_ones_and_none_give_the_same_forward_scattering),
        CASE(given_hydrogens_stay_where_they_are),
        CASE(the_order_of_the_atoms_does_not_change_the_layer),
        CASE(a_large_solute_has_fewer_species_and_the_same_pattern),
        CASE(waters_are_left_out_and_unknown_residues_are_kept_and_listed),
        CASE(rg_and_i0_are_those_of_the_pattern),
        CASE(a_fit_finds_c1_and_c2_by_any_engine_and_knows_its_error_there),
        CASE(a_solute_that_its_box_has_split_is_joined),
        CASE(a_group_turns_the_solvent_on_and_false_turns_it_off),
        CASE(a_chain_starts_with_an_amino_group_whether_or_not_it_has_a_name),
        CASE(a_sugar_has_the_hydrogens_of_its_formula),
        CASE(a_lipid_has_the_hydrogens_of_its_formula_in_a_solvent_or_not),
        CASE(free_ions_go_with_the_solvent_and_bound_ones_stay),
        CASE(one_chain_is_deuterated_and_its_labile_hydrogens_follow_the_water),
        CASE(what_a_solvent_has_no_meaning_for_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
