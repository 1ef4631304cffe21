/* Measured curves, as an axis and as data. */
#include "reading.h"

static void use_curve(const char *text, const char *settings) {
    fresh_job();
    write_file("curve", text);
    write_file("dimer", "0 0 0\n0 0 2\n");
    use_settings("structure.file=dimer");
    use_settings(settings);
}

TEST(a_curve_is_found_under_any_header_and_above_any_footer) {
    const char *const cases[] = {
        fixture("curve/three.dat"),
        "0.1 9.5\n0.2 4.5\n0.3 1.5\x1A",
        "0.1 9.5\n0.2 4.5\n0.3 1.5\x1A\r\n",
        " TIME\r\n 1.0\r\n 3\r\n1E-1 9.5\r\n\r\n2D-1 4.5\r\n# a note\r\n.3 1.5\r\n",
        "q,I\n0.1,9.5\n\"0.2\", 4.5\n0.3,1.5,\n",
        "q I sample\n0.1 9.5 water\n0.2 4.5 heavy water\n0.3 1.5\n",
        "q;I\n0,1;9,5\n0,2;4,5\n0,3;1,5\n",
        "0,1\t9,5\n0,2\t4,5\n0,3\t1,5\n",
        "0.05 nan\n0.1 9.5\n0.2 4.5\n0.3 1.5\n25 December 2026\n"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_curve(cases[i], "fit.data=curve");
        assert_ok(debye_describe(job, &failure));
        assert_contains(debye_report(job),
                        "\"data\": {\"rows\": 3, \"first\": 0.1, \"last\": 0.3}");
        assert_near(job->work.parts->config->data.y[1], 4.5, 0);
    }
}

TEST(a_damaged_row_is_never_taken_for_a_header_or_a_footer) {
    static const char *const cases[][2] = {
        {"1 9 1\n2 8 1\n3 7 1\n4 6\n", "curve:4: "},
        {"1 9\n2 8 1\n3 7 1\n4 6 1\n", "curve:1: "},
        {"lost 9 1\n2 8 1\n3 7 1\n", "curve:1: "},
        {"1 9\n2 x\n3 7\n4 6\n5 5\n", "curve:2: "},
        {"1 9\nlost\n2 8\n3 7\n4 6\n5 5\n", "text comes between"},
        {"1 9\n2 8\n3 7\n4.o 6\n", "curve:4: "},
        {"1 9\n2 8\n3 7\nsecond\n1 9\n2 8\n", "keep one curve"},
        {"0.1 1\n0,2 1\n", "both points and commas"},
        {"no numbers\n", "there is no row"},
        {"-1 9\n2 8\n", "q must be from 0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_curve(cases[i][0], "q.file=curve");
        assert_refused(debye_run(job, &failure), cases[i][1]);
    }
}

TEST(a_file_gives_the_axis_in_the_unit_set) {
    use_curve("# q (1/nm)\n5\n10\n20\n", "q.file=curve");
    assert_intensity(run_column(1)[2], dimer_intensity(2, 2));
    assert_contains(printed_table(), "# q.unit = \"1/nm\"");
    use_settings("q.unit=1/A");
    assert_intensity(run_column(1)[2], dimer_intensity(20, 2));
    assert_contains(warnings(), "overrides the header");
    use_curve("5\n10\n20\n", "q.file=curve q.unit=1/nm");
    assert_intensity(run_column(1)[2], dimer_intensity(2, 2));
    assert_near(run_column(0)[2], 20, 0);
    assert_string_equal(warnings(), "");
    use_settings("output.intensity=curve");
    assert_refused(debye_run(job, &failure), "would replace the input");
    use_settings("q.max=3");
    assert_refused(debye_run(job, &failure), "q.file and q.max cannot both be set");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_curve_is_found_under_any_header_and_above_any_footer),
        CASE(a_damaged_row_is_never_taken_for_a_header_or_a_footer),
        CASE(a_file_gives_the_axis_in_the_unit_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
