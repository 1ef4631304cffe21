/* Batches, and the atoms and curves of phases and data sets from memory. */
#include <stdio.h>

#include "support.h"

enum { MEMBERS = 300, POINTS = 41 };

static const double dimer[] = {0, 0, 0, 0, 0, 2};
static const double trimer[] = {0, 0, 0, 0, 0, 2, 0, 0, 4};

static double bond_of(size_t member) {
    return 1 + 0.01 * (double)member;
}

static double *stack_of_dimers(void) {
    double *xyz = POOL_ARRAY(scratch_memory(), double, (size_t)6 * MEMBERS);
    for (size_t i = 0; i < MEMBERS; i++)
        xyz[6 * i + 5] = bond_of(i);
    return xyz;
}

static debye_status give_stack(const double *xyz, bool are_frames) {
    const debye_structure all = {.count = 2, .xyz = xyz};
    return debye_set_batch(
        job, &(debye_batch){MEMBERS, &all, .is_stacked = true, .are_frames = are_frames}, &failure);
}

TEST(a_stack_has_a_row_for_each_member_and_can_be_moved) {
    double *xyz = stack_of_dimers(), rows[MEMBERS][2];
    assert_ok(give_stack(xyz, false));
    use_settings("q.values=[1,3]");
    for (int stretch = 1; stretch <= 2; stretch++) {
        assert_ok(debye_run(job, &failure));
        assert_int_equal(debye_frame_count(job), MEMBERS);
        assert_ok(debye_copy_frames(job, "intensity", 1, *rows, (size_t)2 * MEMBERS, &failure));
        for (size_t i = 0; i < MEMBERS; i++) {
            assert_near(rows[i][1], dimer_intensity(3, stretch * bond_of(i)), 2e-4);
            xyz[6 * i + 5] *= 2;
        }
        assert_refused(debye_copy_frames(job, "intensity", 1, *rows, 2, &failure), "300 frames");
        assert_refused(debye_copy_frames(job, "pdf", 1, *rows, 2, &failure), "no table 'pdf'");
        assert_ok(debye_move_atoms(job, (size_t)2 * MEMBERS, xyz, NULL, &failure));
    }
}

TEST(frames_give_their_mean_and_settings_choose_among_them) {
    assert_ok(give_stack(stack_of_dimers(), true));
    use_settings("q.values=[3] structure.frames.first=10 structure.frames.stride=200");
    assert_near(run_column(1)[0],
                (dimer_intensity(3, bond_of(10)) + dimer_intensity(3, bond_of(210))) / 2, 2e-4);
    assert_int_equal(debye_frame_count(job), 0);
}

TEST(a_periodic_member_has_the_cutoff_that_it_would_have_by_itself) {
    static const char *const kinds[] = {"periodic=crystalline",
                                        "periodic=disordered compute.tolerance=1e-9"};
    const debye_structure members[] = {
        {2, dimer, .cell = (double[]){4, 0, 0, 0, 4, 0, 0, 0, 4}},
        {3, trimer, .cell = (double[]){4, 0, 0, 0, 4, 0, 0, 0, 7}},
        {2, dimer, .occupancy = (double[]){1, 0.2}, .cell = (double[]){4, 0, 0, 0, 4, 0, 0, 0, 4}}};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        double rows[3][2];
        use_settings("q.values=[2.21,3.15]");
        use_settings(kinds[kind]);
        assert_ok(debye_set_batch(job, &(debye_batch){3, .members = members}, &failure));
        assert_ok(debye_run(job, &failure));
        assert_ok(debye_copy_frames(job, "intensity", 1, *rows, 6, &failure));
        assert_contains(printed_table(), "each has its own");
        for (size_t i = 1; i < 3; i++) {
            assert_ok(debye_set_structure(job, &members[i], &failure));
            const double *alone = run_column(1);
            for (size_t k = 0; k < 2; k++)
                assert_near(rows[i][k], alone[k], 1e-3 * fmax(alone[k], 3));
        }
    }
}

TEST(members_may_differ_in_their_atoms_and_species) {
    const debye_structure members[] = {{2, dimer, .labels = (const char *[]){"A", "A"}},
                                       {3, trimer, .labels = (const char *[]){"B", "B", "B"}}};
    assert_ok(debye_set_batch(job, &(debye_batch){.count = 2, .members = members}, &failure));
    use_settings("q.values=[1.5] species.A.f=2 species.B.f=3");
    assert_ok(debye_run(job, &failure));
    const double three = 2 * dimer_intensity(1.5, 2) + dimer_intensity(1.5, 4) - 3;
    assert_near(debye_frame_result(job, "intensity", 0)->column[1][0], 4 * dimer_intensity(1.5, 2),
                1e-3);
    assert_near(debye_frame_result(job, "intensity", 1)->column[1][0], 9 * three, 3e-3);
    use_settings("species.Z.f=1");
    assert_refused(debye_run(job, &failure), "'Z'");
}

TEST(a_fault_names_its_member) {
    double *xyz = stack_of_dimers();
    assert_ok(give_stack(xyz, false));
    xyz[6 * 217 + 4] = NAN;
    assert_refused(debye_move_atoms(job, (size_t)2 * MEMBERS, xyz, NULL, &failure),
                   "member 217, atom 1: y is nan");
    assert_refused(debye_move_atoms(job, 2, xyz, NULL, &failure), "600 atoms to move");
    assert_refused(debye_set_atom_details(job, NULL, &failure), "given with its members");
    assert_refused(give_stack(xyz, false), "member 217, atom 1: y is nan");
    assert_refused(debye_run(job, &failure), "there is no structure");

    const char *const gold[] = {"Au", "Au"};
    debye_structure members[] = {{2, dimer, .labels = gold}, {0, dimer, .labels = gold}};
    const debye_batch batch = {.count = 2, .members = members};
    assert_refused(debye_set_batch(job, &batch, &failure), "member 1 has no atoms");
    members[1] =
        (debye_structure){1, dimer, gold, .cell = (double[]){2.7, 0, 0, 0, 2.7, 0, 0, 0, 2.7}};
    assert_ok(debye_set_batch(job, &batch, &failure));
    assert_refused(debye_run(job, &failure), "member 1: the atoms fill their periodic cell");
    members[1] = (debye_structure){2, dimer, .labels = (const char *[]){"Au", "Xx"}};
    assert_ok(debye_set_batch(job, &batch, &failure));
    assert_refused(debye_run(job, &failure), "member 1:");
}

TEST(phases_data_sets_and_blanks_come_from_memory) {
    double x[POINTS], y[POINTS], blank[POINTS];
    for (int k = 0; k < POINTS; k++) {
        x[k] = 1 + 0.2 * k;
        blank[k] = 3 + cos(0.7 * x[k]);
        y[k] = 3 * dimer_intensity(x[k], 2) + dimer_intensity(x[k], 4) + 0.5 * blank[k];
    }
    const debye_structure near = {.count = 2, .xyz = dimer};
    const debye_structure far = {.count = 2, .xyz = (double[]){0, 0, 0, 4, 0, 0}};
    assert_ok(
        debye_set_phase_atoms(job, "a", &(debye_batch){.count = 1, .members = &near}, &failure));
    assert_ok(
        debye_set_phase_atoms(job, "b", &(debye_batch){.count = 1, .members = &far}, &failure));
    const debye_curve curves[] = {{POINTS, x, y, NULL}, {POINTS, x, blank, NULL}};
    assert_ok(debye_set_curves(job, "datasets.x.fit.data", &curves[0], 1, &failure));
    assert_ok(debye_set_curves(job, "datasets.x.fit.blank", &curves[1], 1, &failure));
    assert_refused(debye_set_curves(job, "fit.data", curves, 2, &failure), "fit.data");
    assert_refused(debye_set_curves(job, "q.file", curves, 1, &failure), "takes no curves");
    use_settings("fit.free=[\"scale\",\"blank\",\"phases.*.fraction\"] output.refined=r.cfg");
    assert_ok(debye_run(job, &failure));
    assert_near(json_number(strstr(debye_report(job), "atom_fraction"), "value"), 0.75, 1e-3);
    assert_near(json_number(strstr(debye_report(job), "blank\""), "value"), 0.5, 1e-3);
    assert_ok(debye_write(job, NULL, &failure));
    assert_null(strstr(file_text("r.cfg"), "(from memory)\";"));
    assert_ok(debye_set_phase_atoms(job, "b", NULL, &failure));
    assert_refused(debye_run(job, &failure), "phase 'b': there is no structure");
}

static bool stops_at_once(double fraction, void *context) {
    (void)context;
    return fraction < 0.3;
}

TEST(a_checkpoint_is_of_every_member) {
    double *xyz = stack_of_dimers();
    assert_ok(give_stack(xyz, false));
    use_settings("q.values=[3] checkpoint.file=saved");
    debye_on_progress(job, stops_at_once, NULL);
    assert_ends(debye_run(job, &failure), DEBYE_STOPPED, "");
    debye_on_progress(job, NULL, NULL);
    xyz[6 * MEMBERS - 1] += 1;
    assert_ok(give_stack(xyz, false));
    assert_refused(debye_run(job, &failure), "saved");
    assert_ok(give_stack(stack_of_dimers(), false));
    assert_ok(debye_run(job, &failure));
    for (size_t i = 0; i < MEMBERS; i++)
        assert_near(debye_frame_result(job, "intensity", i)->column[1][0],
                    dimer_intensity(3, bond_of(i)), 2e-4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_stack_has_a_row_for_each_member_and_can_be_moved),
        CASE(frames_give_their_mean_and_settings_choose_among_them),
        CASE(members_may_differ_in_their_atoms_and_species),
        CASE(a_periodic_member_has_the_cutoff_that_it_would_have_by_itself),
        CASE(a_fault_names_its_member),
        CASE(phases_data_sets_and_blanks_come_from_memory),
        CASE(a_checkpoint_is_of_every_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
