/* The program as a user runs it: options, streams, exit statuses, signals and the examples. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static const char *out, *err;

/* Starts a shell command that finds the programs on its path and the sources at $SOURCE. */
static pid_t start(const char *command, int error_descriptor) {
    char line[4096];
    (void)snprintf(line, sizeof line, "PATH='%s':$PATH SOURCE='%s'; exec >out; %s", BUILD_DIR,
                   SOURCE_DIR, command);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGINT, SIG_DFL);
        if (dup2(error_descriptor, STDERR_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    assert_true(child > 0);
    return child;
}

/* Runs it to its end, checks its exit status, and keeps what it printed. */
static void shell(const char *command, int wanted) {
    write_file("two.xyz", "2\n\nC 0 0 0\nC 0 0 2\n");
    FILE *errors = fopen("err", "w");
    int status = 0;
    assert_true(waitpid(start(command, fileno(errors)), &status, 0) > 0);
    assert_int_equal(fclose(errors), 0);
    out = file_text("out");
    err = file_text("err");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != wanted)
        fail_msg("%s: wait status %#x, wanted exit %d: %s", command, (unsigned)status, wanted, err);
}

static double first_intensity(const char *table) {
    assert_contains(table, "# q I\n");
    return strtod(strchr(strstr(table, "# q I\n") + strlen("# q I\n"), ' '), NULL);
}

TEST(the_pattern_goes_to_standard_output_and_notes_to_standard_error) {
    shell("debye -s radiation=unit two.xyz --set q.values=1.5", 0);
    assert_near(first_intensity(out), dimer_intensity(1.5, 2), 4e-4);
    assert_contains(err, "debye: two.xyz: 2 atoms (C 2)\n");
}

TEST(gzip_on_standard_input_is_read) {
    shell("gzip <two.xyz | debye --quiet -s radiation=unit -o i.dat -", 0);
    assert_near(first_intensity(file_text("i.dat")), dimer_intensity(0.5, 2), 4e-4);
    assert_string_equal(out, "");
    assert_string_equal(err, "");
}

TEST(quiet_keeps_warnings) {
    shell("echo 'C4+ 0 0 0' | debye --quiet -", 0);
    assert_contains(err, "debye: warning: standard input:1: ");
}

TEST(describe_prints_the_report_and_writes_nothing) {
    shell("debye --describe -o i.dat -s output.report=r.json two.xyz", 0);
    assert_near(json_number(out, "rg_geometric"), 1, 0);
    assert_null(strstr(out, "error_estimate"));
    assert_int_equal(files_in("."), 3);
}

TEST(validate_prints_the_error_found) {
    shell("debye --validate --quiet two.xyz", 0);
    assert_contains(err, "validation passed: error ");
    assert_contains(err, "all 2 atoms and 2451 q");
}

TEST(help_lists_every_setting_and_the_manual_every_option) {
    shell("debye -s nonsense --help", 0);
    for (size_t i = 0; debye_setting_at(i); i++)
        assert_contains(out, debye_setting_at(i)->name);
    const char *page = file_text(SOURCE_DIR "/man/debye.1");
    for (const char *at = strstr(out, " --"); at; at = strstr(at + 1, " --")) {
        char wanted[64];
        (void)snprintf(wanted, sizeof wanted, "Fl %.*s", (int)strcspn(at + 2, " "), at + 2);
        assert_contains(page, wanted);
    }
    shell("debye -V", 0);
    assert_contains(out, debye_version());
    assert_contains(out, debye_back_ends());
}

TEST(bad_usage_exits_2_and_prints_no_result) {
    static const char *const cases[][2] = {
        {"debye", "Usage: debye"},
        {"debye --colour two.xyz", "unknown option '--colour'"},
        {"debye -x two.xyz", "unknown option '-x'"},
        {"debye two.xyz -c", "-c needs a value"},
        {"debye -s q.max two.xyz", "KEY=VALUE"},
        {"debye -c a -c b", "given twice"},
        {"debye --describe --validate two.xyz", "cannot be used with"},
        {"debye run.cfg", "a run file follows -c"},
        {"debye --quiet", "there is no structure"},
        {"debye two.xyz two.xyz", "there are 2 structure files"},
        {"debye -o two.xyz - <two.xyz", "would replace the input"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell(cases[i][0], 2);
        assert_contains(err, cases[i][1]);
        assert_string_equal(out, "");
    }
}

TEST(a_full_disk_exits_1) {
    shell("debye two.xyz >/dev/full", 1);
    assert_contains(err, "standard output: cannot write: No space left");
    shell("debye --describe two.xyz >/dev/full", 1);
    shell("ulimit -f 8; debye -o i.dat two.xyz", 1);
    assert_int_equal(files_in("."), 3);
}

TEST(a_gpu_that_is_not_there_exits_1) {
    shell("debye -s compute.device=gpu:999 -o i.dat two.xyz", 1);
    assert_int_equal(files_in("."), 3);
}

TEST(a_descriptor_or_a_pipe_is_written_and_not_replaced) {
    shell("echo before; debye -o /dev/fd/1 two.xyz", 0);
    assert_contains(out, "before\n# debye ");
    shell("mkfifo pipe; cat pipe & debye -o pipe two.xyz && wait && test -p pipe", 0);
    assert_contains(out, "# q I\n");
}

/* The program starts once the reader of its pipe has gone. */
#define INTO_CLOSED_PIPE(command)                                                                  \
    "rm -f gone; mkfifo gone; (cat gone; " command "; echo $? >status) | (exec <&-; : >gone)"

TEST(a_closed_pipe_loses_no_named_file) {
    shell(INTO_CLOSED_PIPE("debye -s radiation=unit -o i.dat two.xyz 2>&1"), 0);
    assert_string_equal(file_text("status"), "0\n");
    assert_near(first_intensity(file_text("i.dat")), dimer_intensity(0.5, 2), 4e-4);

    shell(INTO_CLOSED_PIPE("debye --quiet -o - -s output.report=r.json two.xyz"), 0);
    assert_string_equal(file_text("status"), "141\n");
    assert_string_equal(err, "");
    assert_near(json_number(file_text("r.json"), "atoms"), 2, 0);
    assert_int_equal(files_in("."), 7);
}

/* The job would take days, so that the test ends at all shows that the signal stopped it. */
TEST(an_interrupted_run_ends_by_its_signal_and_leaves_the_old_result) {
    write_file("many.xyz", repeated("C 0 0 0\nC 1 2 3\n", 100000));
    write_file("i.dat", "old");
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        int ends[2], status = 0;
        char heard[256] = "";
        assert_int_equal(pipe(ends), 0);
        const pid_t child =
            start("exec debye -s compute.method=reference -o i.dat many.xyz", ends[1]);
        close(ends[1]);
        assert_true(read(ends[0], heard, sizeof heard - 1) > 0);
        assert_int_equal(kill(child, signals[i]), 0);
        assert_int_equal(waitpid(child, &status, 0), child);
        close(ends[0]);
        assert_contains(heard, "200000 atoms");
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        assert_string_equal(file_text("i.dat"), "old");
        assert_int_equal(files_in("."), 3);
    }
}

TEST(every_run_file_in_configs_runs_without_a_warning) {
    shell("cp -r \"$SOURCE/configs\" \"$SOURCE/examples\" . && for file in configs/*.cfg; do "
#if !HAS_GEMMI
          "grep -q '[.]cif' $file && continue; "
#endif
          "debye --quiet -c $file || exit; done",
          0);
    assert_string_equal(err, "");
}

/* The strongest line of fcc gold is (111), at 2 pi sqrt(3) / a; a small particle shifts it a
 * little. */
TEST(the_gold_particle_has_the_peak_of_gold) {
    assert_ok(debye_read_run_file(job, SOURCE_DIR "/configs/gold.cfg", &failure));
    use_settings("output.intensity=i.dat output.report=r.json q.min=2 q.max=4");
    const double *intensity = run_column(1);
    const debye_table *table = debye_result(job, "intensity");
    size_t peak = 0;
    for (size_t i = 0; i < table->rows; i++)
        peak = intensity[i] > intensity[peak] ? i : peak;
    assert_near(table->column[0][peak], 2 * M_PI * sqrt(3) / 4.078, 0.02);
}

/* Four atoms of length b with six equal distances: I = b^2 (4 + 12 sinc(q r)); b is 5.13 fm. */
TEST(the_c_example_prints_a_tetrahedron) {
    shell("tetrahedron", 0);
    char *at = strchr(out, '\n');
    for (int row = 0; row < 5; row++) {
        const double q = strtod(at, &at), found = strtod(at, &at);
        assert_near(q, 1 + row, 1e-12);
        assert_near(found, 5.13 * 5.13 * (4 + 12 * sin(2.21 * q) / (2.21 * q)), 0.02);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_pattern_goes_to_standard_output_and_notes_to_standard_error),
        CASE(gzip_on_standard_input_is_read),
        CASE(quiet_keeps_warnings),
        CASE(describe_prints_the_report_and_writes_nothing),
        CASE(validate_prints_the_error_found),
        CASE(help_lists_every_setting_and_the_manual_every_option),
        CASE(bad_usage_exits_2_and_prints_no_result),
        CASE(a_full_disk_exits_1),
        CASE(a_gpu_that_is_not_there_exits_1),
        CASE(a_descriptor_or_a_pipe_is_written_and_not_replaced),
        CASE(a_closed_pipe_loses_no_named_file),
        CASE(an_interrupted_run_ends_by_its_signal_and_leaves_the_old_result),
        CASE(every_run_file_in_configs_runs_without_a_warning),
        CASE(the_gold_particle_has_the_peak_of_gold),
        CASE(the_c_example_prints_a_tetrahedron),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
