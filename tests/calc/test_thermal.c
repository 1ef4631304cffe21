/* Thermal motion, occupancies and expansion of a cluster. */
#include "tables.h"

static void assert_pattern(const made_atoms *atoms, made_widths widths, double tolerance) {
    const double *found = run_column(1);
    const debye_table *table = debye_result(job, "intensity");
    for (size_t k = 0; k < table->rows; k++) {
        const double wanted = made_intensity(atoms, table->column[0][k], widths);
        assert_near(found[k], wanted, tolerance * fmax(wanted, made_self(atoms)));
    }
    assert_ok(debye_validate(job, 5, NULL, &failure));
}

/* 2 + 2 exp(-1/2) sinc(2.5 pi). */
TEST(a_pair_is_damped_by_both_atoms_whether_b_or_u_is_given) {
    static const char *const ways[] = {"thermal.biso=1", "thermal.uiso=0.012665147955292222",
                                       "species.point.biso=1 thermal.biso=7"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        fresh_job();
        assert_ok(debye_set_atoms(job, 2, (double[]){0, 0, 0, 0, 0, 1.25}, NULL, &failure));
        use_settings("q.values=6.283185307179586 compute.tolerance=1e-7");
        use_settings(ways[i]);
        assert_near(run_column(1)[0], 2.15445, 5e-6);
    }
}

TEST(the_species_stands_over_the_file_and_the_file_over_the_common_b) {
    made_atoms *atoms = made_cluster(30, 9, 1);
    for (size_t i = 0; i < atoms->count; i++)
        atoms->biso[i] = i % 5 ? 0.25 * (double)(i % 5) : NAN;
    use_atoms(atoms, TWO_SPECIES "thermal.from_file=true thermal.biso=2 species.B.biso=0.1 "
                                 "q.step=0.5");
    for (size_t i = 0; i < atoms->count; i++)
        atoms->biso[i] = atoms->label[i] ? 0.1 : i % 5 ? atoms->biso[i] : 2;
    assert_pattern(atoms, (made_widths){0}, 1e-4);
    assert_contains(notes(), "4 of the atoms have no B in the file");
    assert_null(last_frame()->sample.variances.own);
}

TEST(many_values_of_b_take_few_components_and_meet_the_tolerance) {
    static const struct {
        const char *settings;
        made_widths widths;
        double tolerance;
        size_t most_components;
    } cases[] = {
        {"q.min=0 q.max=0.5 q.count=11", {0, 0, 0}, 1e-4, 8},
        {"q.min=0 q.step=1", {0, 0, 0}, 1e-4, 28},
        {"q.min=0 q.step=1 compute.tolerance=1e-9", {0, 0, 0}, 1e-9, 48},
        {"q.max=9 q.count=9 thermal.delta2=3 instrument.qbroad=0.1", {0, 3, 0.1}, 1e-4, 28}};
    made_atoms *atoms = made_cluster(90, 11, 2);
    uint64_t seed = 3;
    for (size_t i = 0; i < atoms->count; i++) {
        atoms->biso[i] = 0.4 * pow(30, uniform(&seed));
        atoms->occupancy[i] = i % 4 ? 1 : uniform(&seed);
    }
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_atoms(atoms, TWO_SPECIES "thermal.from_file=true");
        use_settings(cases[i].settings);
        assert_pattern(atoms, cases[i].widths, cases[i].tolerance);
        use_settings(cases[i].widths.delta2 > 0 ? "compute.method=histogram"
                                                : "compute.method=direct");
        assert_pattern(atoms, cases[i].widths, cases[i].tolerance);
        assert_in_range(2 * last_frame()->sample.variances.basis.count, 4,
                        cases[i].most_components);
    }
}

/* Interpolating over so wide a range would miss this tolerance. */
TEST(an_engine_that_would_interpolate_keeps_twenty_values_of_b_as_groups) {
    made_atoms *atoms = made_cluster(60, 11, 2);
    for (size_t i = 0; i < atoms->count; i++)
        atoms->biso[i] = 0.3 + 15 * (double)(i % 20);
    use_atoms(atoms, TWO_SPECIES "thermal.from_file=true q.step=1 compute.tolerance=1e-9");
    assert_pattern(atoms, (made_widths){0}, 1e-9);
    assert_non_null(last_frame()->sample.variances.own);
    use_settings("compute.method=direct");
    assert_pattern(atoms, (made_widths){0}, 1e-9);
    assert_null(last_frame()->sample.variances.own);
}

/* As groups, these would take gigabytes. */
TEST(a_small_cell_with_a_b_for_each_atom_takes_little_memory) {
    made_atoms *atoms = made_at_random(40, cubic_cell(9), 6);
    for (size_t i = 0; i < atoms->count; i++)
        atoms->biso[i] = 0.3 + 0.06 * (double)i;
    use_atoms(atoms, TWO_SPECIES "periodic={kind=\"crystalline\";cutoff=60} thermal.delta2=2 "
                                 "q.step=2.5 compute.memory=40M compute.threads=2");
    run_for("intensity");
    assert_ok(debye_validate(job, 5, NULL, &failure));
}

TEST(interpolated_thermal_factors_are_within_the_error_that_they_state) {
    static const double ranges[][4] = {{0, 1.3, 312, 1e-7},       {0.06, 1.3, 0.125, 1e-8},
                                       {0.005, 0.02, 312, 1e-13}, {1e-4, 10, 3000, 1e-6},
                                       {0.5, 0.500001, 10, 1e-9}, {0.1, 2, 0, 1e-9}};
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        const double *range = ranges[i];
        const variance_basis basis = variance_basis_make(range[0], range[1], range[2], range[3]);
        assert_true(basis.error <= range[3]);
        for (int trial = 0; trial < 5000; trial++) {
            const double u = range[0] + (range[1] - range[0]) * pow(uniform(&seed), 1 + trial % 5);
            const double t = range[2] * pow(uniform(&seed), 1 + trial % 7);
            double weights[MOST_VARIANCE_NODES], sum = 0;
            variance_basis_weights(&basis, u, weights);
            for (int c = 0; c < basis.count; c++)
                sum += weights[c] * exp(-basis.variance[c] * t);
            assert_near(sum, exp(-u * t), basis.error + 1e-15);
        }
    }
}

TEST(expansion_stretches_the_distances_that_the_widths_depend_on) {
    made_atoms *atoms = made_cluster(40, 9, 5);
    use_atoms(atoms, TWO_SPECIES "expansion=0.07 thermal={biso=0.6;delta1=0.5;delta2=2} "
                                 "instrument.qbroad=0.05 species.B.occupancy=0.3 q.step=0.5");
    for (size_t i = 0; i < atoms->count; i++) {
        atoms->biso[i] = 0.6;
        atoms->occupancy[i] = atoms->label[i] ? 0.3 : 1;
    }
    assert_pattern(made_larger(atoms, 1.07), (made_widths){0.5, 2, 0.05}, 1e-4);
}

TEST(motion_that_can_have_no_effect_is_refused) {
    const char *dimer = "2\n\nC 0 0 0\nC 0 0 2\n";
    const char *const cases[][3] = {
        {dimer, "thermal.delta2=2", "thermal.delta2 scales the thermal peak widths, but no atom"},
        {dimer, "thermal.delta1=2 thermal.biso=0", "thermal.delta1 scales"},
        {dimer, "instrument.qbroad=0.1", "instrument.qbroad scales"},
        {dimer, "thermal.biso=1 thermal.uiso=1", "cannot both be set"},
        {dimer, "thermal.from_file=true", "gives no B"},
        {dimer, "thermal.biso=1 output.distances=p", "no effect on output.distances"},
        {dimer, "thermal={biso=1;delta2=1} compute.method=direct", "method 'direct' cannot"},
        {"1\nProperties=species:S:1:pos:R:3:biso:R:1\nC 0 0 0 -1\n", "thermal.from_file=true",
         "atom 1 has B = -1"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_pair_is_damped_by_both_atoms_whether_b_or_u_is_given),
        CASE(the_species_stands_over_the_file_and_the_file_over_the_common_b),
        CASE(many_values_of_b_take_few_components_and_meet_the_tolerance),
        CASE(an_engine_that_would_interpolate_keeps_twenty_values_of_b_as_groups),
        CASE(a_small_cell_with_a_b_for_each_atom_takes_little_memory),
        CASE(interpolated_thermal_factors_are_within_the_error_that_they_state),
        CASE(expansion_stretches_the_distances_that_the_widths_depend_on),
        CASE(motion_that_can_have_no_effect_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
