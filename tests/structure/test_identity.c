/* What an atom is taken to be, from names, masses, neighbours and the user's word. */
#include "reading.h"
#include "structure/elements.h"

/* With X-rays, under which labels must be elements. */
static const char *composition_of(const char *text, const char *settings) {
    use_input(text, "radiation=xray");
    use_settings(settings);
    assert_ok(debye_describe(job, &failure));
    return composition(first_atoms());
}

static double forward(const char *text, const char *settings) {
    use_input(text, "radiation=xray");
    use_settings(settings);
    return run_column(1)[0];
}

/* A cube of 4 x 4 x 4 atoms, with names in capitals and no elements: M, or M and O in turn. */
static const char *named_cube(int z, bool is_oxide, bool is_gro) {
    const char *symbol = element_symbol(z);
    const char name[3] = {symbol[0], upper_case(symbol[1])};
    const double step = is_oxide ? element_radius(z) + 0.7 : 2 * element_radius(z);
    text_buffer text = {0};
    text_add(&text, "%s", is_gro ? "cube\n64\n" : "");
    for (int i = 0; i < 64; i++) {
        const int x = i % 4, y = i / 4 % 4, w = i / 16;
        const char *own = is_oxide && (x + y + w) % 2 ? "O" : name;
        if (is_gro)
            text_add(&text, "    1UNK  %5s%5d%8.3f%8.3f%8.3f\n", own, i + 1, x * step / 10,
                     y * step / 10, w * step / 10);
        else
            text_add(&text, "ATOM  %5d  %-3s UNK X   1    %8.3f%8.3f%8.3f  1.00  0.00\n", i + 1,
                     own, x * step, y * step, w * step);
    }
    text_add(&text, "%s\n", is_gro ? "9 9 9" : "END");
    return kept_text(&text);
}

TEST(every_element_is_found_from_its_name_alone_as_a_metal_or_an_oxide) {
    for (int z = 1; z <= 92; z++) {
        for (int way = 0; way < 4 && z != 8; way++) {
            char wanted[32];
            (void)snprintf(wanted, sizeof wanted, way % 2 ? "%s 32, O 32" : "%s 64",
                           element_symbol(z));
            /* These metals' atoms lie as far apart as C-alphas or beads, so the name stays open. */
            if (way % 2 == 0 && strstr("Ca Pm Fr Ra Ac Pa", element_symbol(z)) && wanted[1] != ' ')
                wanted[1] = upper_case(wanted[1]);
            assert_string_equal(composition_of(named_cube(z, way % 2, way / 2), ""), wanted);
        }
    }
}

TEST(neighbours_settle_a_name_with_two_readings) {
    assert_string_equal(composition_of(fixture("pdb/symbol_in_column_14.pdb"), ""),
                        "Ce 1, O 1, Pt 1");
    assert_string_equal(composition_of(fixture("gro/metal_not_first.gro"), ""), "O 1, Ce 1, Pd 1");
    assert_string_equal(composition_of(fixture("gro/amide_Ca13.gro"), ""), "C 2, O 1");
    assert_string_equal(composition_of("HETATM    1 FE   HEM A   1       0.000   0.000   0.000\n"
                                       "HETATM    2  NA  HEM A   1       2.000   0.000   0.000\n"
                                       "HETATM    3  C1A HEM A   1       2.800   1.100   0.000\n"
                                       "HETATM    4 CL1  HEM A   1       2.800   2.850   0.000\n",
                                       ""),
                        "Fe 1, N 1, C 1, Cl 1");
}

TEST(beads_are_no_elements_and_go_by_their_names) {
    const char *beads = fixture("gro/martini.gro");
    use_input(beads, "radiation=xray");
    assert_refused(debye_run(job, &failure), "structure.names = ({ name = \"W\";");
    assert_near(forward(beads, "radiation=unit"), 9, 1e-3);
    assert_near(forward(beads, "species.W.f=40"), 14400, 1);
    assert_near(forward(beads, "structure.names=({residue=\"W\";as=\"OH2\";})"), 900, 3);
}

TEST(the_first_entry_of_names_that_fits_wins) {
    const char *amide = fixture("gro/amide_Ca13.gro");
    assert_string_equal(
        composition_of(amide, "structure.names=({name=\"Ca*\";as=\"CH2\";},{name=\"Oa3\";as="
                              "\"none\";},{name=\"*\";residue=\"PA\";as=\"13C\";})"),
        "13C 1, CH2 1");
    (void)composition_of(amide, "structure.names=({name=\"Zz\";as=\"C\";})");
    assert_contains(warnings(), "entry 1 of structure.names matches no atom");
    const char *const cases[][3] = {
        {amide, "structure.names=({name=\"Ch1\";})", "needs as"},
        {amide, "structure.names=({as=\"C\";})", "needs a name or a residue"},
        {amide, "structure.names=({name=\"Ch1\";as=\"Qq\";})", "is not an element"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

TEST(atoms_can_be_selected_by_name_and_residue) {
    const char *text = fixture("pdb/no_elements.pdb");
    assert_string_equal(composition_of(text, "structure.select={column=\"name\";values=\"CA\"}"),
                        "C 1, Ca 1");
    assert_string_equal(
        composition_of(text, "structure.select={column=\"residue\";values=\"LEU\"}"), "C 2");
}

/* I(0) is the square of the electrons, which the tables give to 0.2 %; Sears has the lengths. */
TEST(masses_show_united_atoms_deuterium_and_sites_that_do_not_scatter) {
    assert_near(forward(fixture("lammps-data/united.data"), ""), 256, 0.6);
    assert_near(forward(fixture("xyz/d2o.xyz"), "radiation=neutron"), pow(5.803 + 2 * 6.671, 2),
                0.1);
    assert_near(forward(fixture("gro/tip4p.gro"), ""), 100, 0.3);
    assert_contains(notes(), "1 left out as massless");
}

/* Its hydrogens are on a sphere of 1 A. */
TEST(a_united_atom_scatters_as_its_group) {
    use_input("C 0 0 0\n", "radiation=neutron structure.names=({name=\"C\";as=\"CD2\";})");
    assert_near(run_column(1)[1], pow(6.646 + 2 * 6.671 * sinc(1), 2), 0.1);
}

TEST(numbers_in_a_species_column_are_types) {
    const char *text = fixture("xyz/types_as_species.xyz");
    use_input(text, "radiation=xray");
    assert_refused(debye_run(job, &failure), "structure.types");
    assert_string_equal(composition_of(text, "structure.types=[\"Si\",\"O\"]"), "Si 1, O 1");
}

TEST(occupancies_are_taken_as_their_writers_mean_them) {
    const char *placed = fixture("pdb/guessed_atoms.pdb"),
               *column = fixture("xyz/occupancy_column.xyz");
    assert_near(forward(placed, ""), 100, 0.3);
    assert_near(forward(placed, "structure.occupancy=file"), 64, 0.2);
    use_input(column, "");
    assert_refused(debye_run(job, &failure), "structure.occupancy");
    assert_near(forward(column, "structure.occupancy=file"), 0.5 * 27 * 27 + 64 + 27 * 8, 2);
    assert_near(forward(column, "structure.occupancy=full"), 35 * 35, 3);
    assert_string_equal(composition_of(fixture("xyz/text_after_atoms.xyz"), ""), "Na 1, Cl 1");
    /* Fe and Ni share a site, and are no pair. */
    assert_near(forward(fixture("xyz/ase_sites.xyz"), "radiation=unit"), 1.5 + 2 * 0.5, 1e-3);
}

TEST(the_models_of_an_assembly_file_are_one_particle) {
    const char *text = fixture("pdb/dimer.pdb1");
    assert_near(forward(text, ""), 169, 0.5);
    assert_near(forward(text, "structure.merge_models=true"), 676, 2);
    write_file("1abc.pdb1", text);
    assert_near(forward(text, "structure.file=1abc.pdb1"), 676, 2);
    assert_near(forward(text, "structure.file=1abc.pdb1 structure.merge_models=false"), 169, 0.5);
}

TEST(pdb_files_are_read_as_programs_bend_them) {
    assert_near(
        cell_volume(
            &described(fixture("pdb/box_after_model.pdb"), "structure.frames.first=1")->cell),
        27000, 1e-6);
    assert_string_equal(composition_of(fixture("pdb/loose.pqr"), ""), "N 1, C 1");
    assert_near(distance(first_atoms(), 0, 1), 1.45, 1e-12);
    const char *wide = replaced(fixture("pdb/no_elements.pdb"), "LEU A", "LEUAB");
    assert_string_equal(composition_of(wide, "structure.select={column=\"chain\";values=\"AB\"}"),
                        "C 2");
    assert_string_equal(composition_of(fixture("vasp/XDATCAR_blank"), ""), "Cs 1, Cl 1");
}

TEST(units_that_a_file_states_are_used) {
    const char *dump = fixture("lammps-dump/nano_units.dump");
    assert_near(distance(described(dump, ""), 0, 1), 3.8, 1e-12);
    assert_near(distance(described(dump, "structure.scale=2"), 0, 1), 0.76, 1e-12);
    assert_near(distance(described(fixture("xyz/ipi.xyz"), ""), 0, 1), 2 * 0.529177210903, 1e-12);
    const char *const cases[][3] = {
        {replaced(dump, "nano", "lj"), "radiation=xray", "reduced units"},
        {"3\n\nO 0 0 0\nH 0.096 0 0\nH 0 0.096 0\n", "radiation=xray", "structure.scale = 10"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

TEST(a_data_file_names_the_types_of_a_dump) {
    write_file("silica.data", fixture("lammps-data/silica.data"));
    assert_string_equal(
        composition_of(fixture("lammps-dump/tilted.dump"), "structure.topology=silica.data"),
        "Si 1, O 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_element_is_found_from_its_name_alone_as_a_metal_or_an_oxide),
        CASE(neighbours_settle_a_name_with_two_readings),
        CASE(beads_are_no_elements_and_go_by_their_names),
        CASE(the_first_entry_of_names_that_fits_wins),
        CASE(atoms_can_be_selected_by_name_and_residue),
        CASE(masses_show_united_atoms_deuterium_and_sites_that_do_not_scatter),
        CASE(a_united_atom_scatters_as_its_group),
        CASE(numbers_in_a_species_column_are_types),
        CASE(occupancies_are_taken_as_their_writers_mean_them),
        CASE(the_models_of_an_assembly_file_are_one_particle),
        CASE(pdb_files_are_read_as_programs_bend_them),
        CASE(units_that_a_file_states_are_used),
        CASE(a_data_file_names_the_types_of_a_dump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
