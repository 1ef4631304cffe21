/* Crystal CIF. Multiplicities are those of International Tables, volume A. */
#include "reading.h"

static const char *crystal(const char *cell, const char *symmetry, const char *sites) {
    static const char *const tags[] = {"length_a",    "length_b",   "length_c",
                                       "angle_alpha", "angle_beta", "angle_gamma"};
    text_buffer text = {0};
    text_add(&text, "data_x\n%s\n", symmetry);
    span rest = span_of(cell);
    for (size_t i = 0; !span_is_empty(rest); i++) {
        const span value = span_word(&rest);
        text_add(&text, "_cell_%s %.*s\n", tags[i], SHOWN(value));
    }
    text_add(
        &text,
        "loop_ _atom_site_label _atom_site_fract_x _atom_site_fract_y _atom_site_fract_z\n%s\n",
        sites);
    const char *copy = text_copy(scratch_memory(), span_of(text_string(&text)));
    text_release(&text);
    return copy;
}

#define NAMED(name) "_symmetry_space_group_name_H-M '" name "'"

TEST(a_rounded_special_position_is_made_exact) {
    const structure *atoms = described(fixture("cif/magnesium.cif"), "");
    assert_string_equal(composition(atoms), "Mg 2");
    assert_int_equal(atoms->symmetry_count, 24);
    assert_near(distance(atoms, 0, 1), hypot(3.209 / sqrt(3), 5.211 / 2), 1e-12);
}

TEST(a_space_group_is_found_however_it_is_written) {
    static const char *const cases[][4] = {
        {"5 5 5", NAMED("F d -3 m :1"), "C1 0 0 0", "C 8"},
        {"5 5 5", NAMED("F d -3 m :2"), "C1 .125 .125 .125", "C 8"},
        {"5 5 5", NAMED("F d -3 m Z"), "C1 0 0 0", "C 16"},
        {"5 5 5", NAMED("Fd-3mS"), "C1 0 0 0", "C 8"},
        {"5 5 5", NAMED("F m 3 m"), "Ce 0 0 0\nO .25 .25 .25", "Ce 4, O 8"},
        {"5 5 5", NAMED("F 4/m -3 2/m"), "Au 0 0 0", "Au 4"},
        {"5 5 5", "_space_group_IT_number 229", "Fe 0 0 0", "Fe 2"},
        {"5 5 5", NAMED("P 1") "\n_space_group_name_Hall '-F 4 2 3'", "Au 0 0 0", "Au 4"},
        {"5 6 7", NAMED("P 21/n 21/m 21/a"), "Ow1 .1 .25 .3", "O 4"},
        {"5 6 7 90 100 90", NAMED("P2(1)/c"), "Cl1A .1 .2 .3", "Cl 4"},
        {"3 3 5 90 90 120", NAMED("P 6_3/m 2/m 2/c"), "Mg .333 .667 .25", "Mg 2"},
        {"5 5 9 90 90 120", NAMED("R -3 m"), "Bi 0 0 .23", "Bi 6"},
        {"5 5 5 57 57 57", NAMED("R -3 m"), "Bi .23 .23 .23\nBi2 -.23 -.23 -.23", "Bi 2"},
        {"5 5 5", "_chemical_formula_sum 'C O'\n" NAMED("P 1"), "CA1 0 0 0\nO-1 .3 0 0",
         "C 1, O 1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(
            composition(described(crystal(cases[i][0], cases[i][1], cases[i][2]), "")),
            cases[i][3]);
        assert_refused(debye_run(job, &failure), "one cell of a crystal");
    }
}

TEST(an_origin_left_open_names_its_setting) {
    const char *text = crystal("5 5 5", NAMED("F d -3 m"), "Si .125 .125 .125");
    assert_int_equal(described(text, "")->count, 8);
    assert_refused(debye_run(job, &failure), "set structure.origin");
    assert_int_equal(described(text, "structure.origin=1")->count, 16);
    assert_int_equal(described(text, "structure.origin=2")->count, 8);
}

TEST(a_shared_site_keeps_each_element_with_its_charge_occupancy_and_b) {
    const structure *atoms = described(fixture("cif/shared_site.cif"), "");
    assert_string_equal(composition(atoms), "Fe3+ 2, Mg2+ 2, O2- 2");
    assert_near(atoms->occupancy[0], 0.25, 0);
    assert_near(atoms->biso[0], 8 * M_PI * M_PI * 0.01, 1e-14);
    assert_true(isnan(atoms->biso[2]));
    /* Monoclinic: U_eq = (U22 + (U11 + U33 + 2 U13 cos beta) / sin^2 beta) / 3. */
    assert_near(atoms->biso[4], 8 * M_PI * M_PI * (0.02 + (0.04 - 0.004) / 0.75) / 3, 1e-13);
    const sum_points *points = &job->outcome.last->sample.points;
    assert_int_equal(points->excluded_count, 2);
    assert_memory_equal(points->excluded, ((size_t[]){0, 2, 1, 3}), 4 * sizeof(size_t));
}

TEST(listed_operators_stand_over_the_name) {
    const char *text =
        replaced(fixture("cif/shared_site.cif"), "data_alloy", "data_a\n" NAMED("P 21/c"));
    assert_int_equal(described(text, "")->count, 6);
    assert_contains(warnings(), "the 2 operators listed are used");
}

TEST(a_crystal_that_makes_no_sense_is_refused) {
    const char *const cases[][3] = {
        {crystal("5 5", NAMED("P 1"), "C 0 0 0"), "", "make no cell"},
        {crystal("5 5 6", NAMED("F m -3 m"), "C 0 0 0"), "", "do not have the symmetry"},
        {crystal("5 5 5", NAMED("Q 7"), "C 0 0 0"), "", "input:2: the space group 'Q 7'"},
        {crystal("5 5 5", NAMED("P 1"), "C 0 ? 0"), "", "needs three fractional coordinates"},
        {crystal("5 5 5", NAMED("P 1"), "C 0 0,5 0"), "", "has a comma"},
        {crystal("5 5 5", NAMED("P 1"), "C 0 0 0\nC 0"), "", "not valid CIF"},
        {crystal("5 5 5", "_symmetry_equiv_pos_as_xyz x,y", "C 0 0 0"), "", "operator 'x,y'"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    if (!HAS_GEMMI)
        return 77;
    const struct CMUnitTest tests[] = {
        CASE(a_rounded_special_position_is_made_exact),
        CASE(a_space_group_is_found_however_it_is_written),
        CASE(an_origin_left_open_names_its_setting),
        CASE(a_shared_site_keeps_each_element_with_its_charge_occupancy_and_b),
        CASE(listed_operators_stand_over_the_name),
        CASE(a_crystal_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
