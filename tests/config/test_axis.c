/* The axis of q: ranges, counts, lists and units. */
#include "support.h"

static void use_dimer(const char *settings) {
    fresh_job();
    assert_ok(debye_set_atoms(job, 2, (double[]){0, 0, 0, 0, 0, 2}, NULL, &failure));
    use_settings(settings);
}

static void assert_axis(size_t count, const double *wanted) {
    const double *q = run_column(0);
    assert_int_equal(debye_result(job, "intensity")->rows, count);
    for (size_t i = 0; i < count; i++)
        assert_near(q[i], wanted[i], 1e-14 * wanted[i]);
}

TEST(the_default_is_the_same_bytes_as_its_values_typed) {
    static const char *const cases[][2] = {
        {"", "q.min=0.5 q.max=25 q.step=0.01 radiation=xray compute.tolerance=1e-4"},
        {"q.unit=1/nm", "q.unit=1/nm q.min=5 q.max=250 q.step=0.1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_dimer(cases[i][0]);
        const char *untyped = printed_table();
        assert_int_equal(debye_result(job, "intensity")->rows, 2451);
        use_dimer(cases[i][1]);
        assert_true(strcmp(printed_table(), untyped) == 0);
    }
}

TEST(each_way_gives_its_points) {
    use_dimer("q.min=0 q.max=0.3 q.step=0.1");
    assert_axis(4, (double[]){0, 0.1, 0.2, 0.3});
    assert_string_equal(warnings(), "");
    use_dimer("q.min=1 q.max=2 q.count=3");
    assert_axis(3, (double[]){1, 1.5, 2});
    use_dimer("q.min=0.01 q.max=10 q.count=4 q.spacing=log");
    assert_axis(4, (double[]){0.01, 0.1, 1, 10});
    use_dimer("q.min=2 q.max=2");
    assert_axis(1, (double[]){2});
    use_dimer("q.values=[3,0,3,1]");
    assert_axis(4, (double[]){3, 0, 3, 1});
}

TEST(both_ends_are_kept_when_the_step_does_not_fit) {
    use_dimer("q.min=0 q.max=1 q.step=0.3");
    assert_axis(4, (double[]){0, 1.0 / 3, 2.0 / 3, 1});
    assert_contains(warnings(), "a step of 0.333333333 is used");
    use_dimer("q.min=0 q.max=1 q.step=5");
    assert_axis(2, (double[]){0, 1});
}

TEST(per_nanometre_holds_for_what_is_typed_and_written) {
    use_dimer("q.unit=1/nm q.values=15");
    assert_axis(1, (double[]){15});
    assert_near(run_column(1)[0], dimer_intensity(1.5, 2), 4e-4);
}

TEST(set_displaces_the_way_that_the_run_file_took) {
    write_file("run.cfg", "q = { min = 1; max = 2; step = 0.25; };");
    use_dimer("q.count=2");
    assert_ok(debye_read_run_file(job, "run.cfg", &failure));
    assert_axis(2, (double[]){1, 2});
    assert_null(strstr(printed_table(), "q.step"));
    use_dimer("q.values=7");
    assert_ok(debye_read_run_file(job, "run.cfg", &failure));
    assert_axis(1, (double[]){7});
}

TEST(an_axis_that_makes_no_sense_is_refused) {
    static const char *const cases[][2] = {
        {"q.min=5 q.max=1", "q.min (5) is above q.max (1)"},
        {"q.max=0.3", "q.min (0.5, the default)"},
        {"q.step=1e-12", "the limit is 10000000"},
        {"q.step=1e-320", "the limit is 10000000"},
        {"q.step=1 q.count=5", "cannot both be set"},
        {"q.values=1 q.max=5", "cannot both be set"},
        {"q.count=1", "the count must be 1 if the ends are equal"},
        {"q.spacing=log", "needs q.count"},
        {"q.spacing=log q.count=9 q.min=0", "needs a q.min above 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_dimer(cases[i][0]);
        assert_refused(debye_run(job, &failure), cases[i][1]);
    }
    assert_refused(try_settings("q.step=0"), "must be more than 0");
    assert_refused(try_settings("q.min=-1"), "q.min is -1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_default_is_the_same_bytes_as_its_values_typed),
        CASE(each_way_gives_its_points),
        CASE(both_ends_are_kept_when_the_step_does_not_fit),
        CASE(per_nanometre_holds_for_what_is_typed_and_written),
        CASE(set_displaces_the_way_that_the_run_file_took),
        CASE(an_axis_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
