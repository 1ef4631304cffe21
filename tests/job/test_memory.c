/* Atoms and data that are given from memory. */
#include "support.h"

static const double dimer[] = {0, 0, 0, 0, 0, 2};
static const double cube[] = {3, 0, 0, 0, 3, 0, 0, 0, 3};

static debye_status give(debye_structure atoms) {
    return debye_set_structure(job, &atoms, &failure);
}

TEST(types_from_one_with_occupancy_and_b_follow_the_formula) {
    assert_ok(give((debye_structure){.count = 2,
                                     .xyz = dimer,
                                     .labels = (const char *[]){NULL, "A", "B"},
                                     .types = (int[]){2, 1},
                                     .type_count = 3,
                                     .occupancy = (double[]){0.5, 1},
                                     .biso = (double[]){3, NAN}}));
    use_settings("q.values=1.5 species.A.f=2 species.B.f=5 thermal.from_file=true thermal.biso=1 "
                 "compute.tolerance=1e-8");
    const double damping = exp(-(3 + 1) * 1.5 * 1.5 / (16 * M_PI * M_PI));
    assert_near(run_column(1)[0], 0.5 * 25 + 4 + 2 * 0.5 * 10 * damping * sinc(3), 1e-6);
}

TEST(a_label_with_a_site_is_apart_only_while_an_entry_names_it) {
    assert_ok(debye_set_atoms(job, 2, dimer, (const char *[]){"C1", "C2"}, &failure));
    use_settings("q.values=1.5 radiation=unit species.C1.f=3");
    assert_near(run_column(1)[0], 10 + 6 * sinc(3), 1e-3);
    assert_ok(debye_move_atoms(job, 2, (double[]){0, 0, 0, 1, 0, 0}, NULL, &failure));
    assert_near(run_column(1)[0], 10 + 6 * sinc(1.5), 2e-3);
    assert_ok(debye_set(job, "species", NULL, &failure));
    assert_near(run_column(1)[0], dimer_intensity(1.5, 1), 4e-4);
    assert_contains(debye_report(job), "{\"C\": 2}");
}

/* One atom in a cube, cut off between its 6 nearest images and the next 12. */
static double lattice_intensity(double q, double edge, double cutoff) {
    const double x = q * cutoff, continuum = 4 * M_PI * (sin(x) - x * cos(x)) / pow(q, 3);
    return 1 + 6 * sinc(q * edge) - continuum / pow(edge, 3);
}

TEST(a_cell_makes_the_atoms_periodic_and_moves_with_them) {
    assert_ok(give((debye_structure){.count = 1, .xyz = dimer, .cell = cube}));
    use_settings("q.values=2 periodic=crystalline periodic.cutoff=4 periodic.window=none");
    assert_near(run_column(1)[0], lattice_intensity(2, 3, 4), 2e-4);
    assert_ok(
        debye_move_atoms(job, 1, dimer, (double[]){3.5, 0, 0, 0, 3.5, 0, 0, 0, 3.5}, &failure));
    assert_near(run_column(1)[0], lattice_intensity(2, 3.5, 4), 2e-4);
    assert_ok(give((debye_structure){.count = 1, .xyz = dimer, .cell = cube, .is_open[2] = true}));
    assert_refused(debye_run(job, &failure), "periodic only along a and b");
}

TEST(a_particle_is_cut_from_a_cell_in_memory) {
    assert_ok(give((debye_structure){.count = 1, .xyz = dimer, .cell = cube}));
    use_settings("q.values=0 particle.shape=sphere particle.diameter=7");
    assert_near(run_column(1)[0], 7 * 7, 5e-3);
}

TEST(bad_atoms_are_refused_by_their_index) {
    const debye_structure good = {.count = 2, .xyz = dimer, .labels = (const char *[]){"C", "O"}};
    debye_structure bad = good;
    bad.types = (int[]){0, 2};
    bad.type_count = 2;
    assert_refused(give(bad), "atoms:1: the type is 2");
    bad.types = (int[]){-1, 0};
    assert_refused(give(bad), "atoms:0: the type is -1");
    bad.labels = NULL;
    assert_refused(give(bad), "the types have no labels");
    bad = good;
    bad.occupancy = (double[]){1, NAN};
    assert_refused(give(bad), "atoms:1: the occupancy is nan");
    bad = good;
    bad.biso = (double[]){INFINITY, 1};
    assert_refused(give(bad), "atoms:0: B is inf");
    bad = good;
    bad.cell = (double[]){1, 0, 0, 2, 0, 0, 0, 0, 1};
    assert_refused(give(bad), "span a volume");
    assert_refused(debye_run(job, &failure), "there is no structure");
}

TEST(a_move_that_is_refused_changes_nothing) {
    assert_refused(debye_move_atoms(job, 2, dimer, NULL, &failure), "give them first");
    assert_ok(debye_set_atoms(job, 2, dimer, NULL, &failure));
    use_settings("q.values=1.5");
    assert_refused(debye_move_atoms(job, 1, dimer, NULL, &failure), "2 atoms to move, and 1");
    assert_refused(debye_move_atoms(job, 2, dimer, cube, &failure), "no cell");
    assert_refused(debye_move_atoms(job, 2, (double[]){1, 1, 1, 0, 0, NAN}, NULL, &failure),
                   "atoms:1: z is nan");
    assert_near(run_column(1)[0], dimer_intensity(1.5, 2), 4e-4);
}

TEST(data_in_memory_are_fitted_and_can_be_taken_away) {
    double q[20], y[20];
    for (size_t i = 0; i < COUNT_OF(q); i++) {
        q[i] = 0.5 + 0.25 * (double)i;
        y[i] = 3 * dimer_intensity(q[i], 2.02);
    }
    assert_ok(debye_set_atoms(job, 2, dimer, NULL, &failure));
    assert_ok(debye_set_data(job, COUNT_OF(q), q, y, NULL, &failure));
    use_settings("fit.free=[\"scale\",\"expansion\"]");
    assert_contains(printed_table(), "(from memory)");
    assert_near(json_number(strstr(debye_report(job), "\"expansion\""), "value"), 0.01, 1e-4);
    assert_near(debye_result(job, "fit")->column[3][7], y[7], 1e-3);

    use_settings("fit.columns=[1,2]");
    assert_refused(debye_run(job, &failure), "fit.columns applies to a file");
    y[4] = NAN;
    assert_refused(debye_set_data(job, COUNT_OF(q), q, y, NULL, &failure), "data:4: y is nan");
    assert_ok(debye_set_data(job, 0, NULL, NULL, NULL, &failure));
    assert_refused(debye_run(job, &failure), "no effect without fit.data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(types_from_one_with_occupancy_and_b_follow_the_formula),
        CASE(a_label_with_a_site_is_apart_only_while_an_entry_names_it),
        CASE(a_cell_makes_the_atoms_periodic_and_moves_with_them),
        CASE(a_particle_is_cut_from_a_cell_in_memory),
        CASE(bad_atoms_are_refused_by_their_index),
        CASE(a_move_that_is_refused_changes_nothing),
        CASE(data_in_memory_are_fitted_and_can_be_taken_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
