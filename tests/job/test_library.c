/* The public interface as another program would use it. */
#include "reading.h"

static const double dimer[] = {0, 0, 0, 0, 0, 2};

TEST(a_job_can_be_changed_and_run_again) {
    use_settings("q.values=1.5");
    for (int r = 1; r <= 3; r++) {
        assert_ok(debye_set_atoms(job, 2, (double[]){0, 0, 0, r, 0, 0}, NULL, &failure));
        assert_null(debye_result(job, "intensity"));
        assert_near(run_column(1)[0], dimer_intensity(1.5, r), 4e-4);
    }
    assert_null(debye_result(job, "pdf"));
    assert_ok(debye_set_numbers(job, "q.values", run_column(0), 1, &failure));
    assert_null(debye_report(job));
    assert_near(run_column(0)[0], 1.5, 0);
}

TEST(calls_out_of_order_are_refused) {
    assert_refused(debye_run(job, &failure), "there is no structure");
    assert_refused(debye_write(job, NULL, &failure), "run the job first");
    assert_refused(debye_validate(job, 1, NULL, &failure), "run the job first");
    assert_int_equal(debye_run(job, NULL), DEBYE_BAD_INPUT);
    assert_int_equal(debye_set(job, "q.values", "[1 2]", NULL), DEBYE_BAD_INPUT);
    debye_destroy(NULL);
}

TEST(silly_arguments_are_refused) {
    assert_refused(debye_set_atoms(job, 2, (double[]){0, 0, 0, 0, NAN, 0}, NULL, &failure),
                   "atoms:1: y is nan");
    assert_refused(debye_run(job, &failure), "there is no structure");
    assert_refused(debye_set_atoms(job, 2, NULL, NULL, &failure), "no coordinates");
    assert_refused(debye_set_atoms(job, 2, dimer, (const char *[]){"C", NULL}, &failure),
                   "atoms:1: the label is empty");
    assert_refused(debye_set_numbers(job, "q.max", (double[]){NAN}, 1, &failure), "q.max is nan");
    assert_refused(debye_set_numbers(job, "q.values", NULL, 3, &failure), "no value");
    assert_refused(debye_set_strings(job, "radiation", (const char *[]){NULL}, 1, &failure),
                   "no value");
    assert_ok(debye_set_strings(job, "structure.file", (const char *[]){"a", "b"}, 2, &failure));
    assert_refused(debye_run(job, &failure), "there are 2 structure files");
}

TEST(a_job_past_the_memory_allowed_is_refused_and_can_be_described) {
    assert_ok(debye_set_atoms(job, 2, dimer, NULL, &failure));
    use_settings("q.count=1000000 compute.memory=8M");
    assert_refused(debye_run(job, &failure), "memory");
    assert_ok(debye_describe(job, &failure));
    assert_contains(warnings(), "a run would stop here");
}

TEST(validation_passes_a_right_result_and_fails_a_wrong_one) {
    debye_validation found;
    assert_ok(debye_set_atoms(job, 2, dimer, NULL, &failure));
    use_settings("q.unit=1/nm q.values=[0,10,20]");
    assert_ok(debye_run(job, &failure));
    assert_ok(debye_validate(job, 30, &found, &failure));
    assert_true(found.error <= 1e-4 && found.atoms_compared == 2 && found.q_compared == 3);
    assert_near(json_number(debye_report(job), "error"), found.error, 0);

    last_frame()->pass[PASS_PATTERN].result.intensity[1] *= 1.01;
    assert_ends(debye_validate(job, 30, &found, &failure), DEBYE_INACCURATE,
                "missed the tolerance");
    assert_near(found.error, 0.01, 2e-4);
    assert_near(found.q, 10, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_job_can_be_changed_and_run_again),
        CASE(calls_out_of_order_are_refused),
        CASE(silly_arguments_are_refused),
        CASE(a_job_past_the_memory_allowed_is_refused_and_can_be_described),
        CASE(validation_passes_a_right_result_and_fails_a_wrong_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
