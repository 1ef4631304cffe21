/* Result files: their form, and that none is ever lost or half written. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "support.h"

static void use_atom(const char *settings) {
    fresh_job();
    write_file("a.xyz", "1\n\nC 0 0 0\n");
    use_settings("structure.file=a.xyz");
    use_settings(settings);
}

static debye_status run_and_write(void) {
    const debye_status status = debye_run(job, &failure);
    return status == DEBYE_OK ? debye_write(job, NULL, &failure) : status;
}

TEST(a_table_has_a_header_and_twelve_digits) {
    use_atom("radiation=neutron q.values=[0,1.5] compute.method=reference");
    const char *table = printed_table();
    assert_int_equal(strncmp(table, "# debye ", 8), 0);
    assert_contains(table, "# method: reference\n# device: cpu");
    assert_contains(table, "# compute.threads = ");
    /* 6.646 squared. */
    assert_true(span_ends_with(span_of(table), "\n# q I\n"
                                               "0.00000000000e+00 4.41693160000e+01\n"
                                               "1.50000000000e+00 4.41693160000e+01\n"));
}

/* A piece of the writer holds many of the first blocks, one of the second, and part of the third.
 */
typedef struct {
    size_t blocks, rows;
} stack;

static const stack stacks[] = {{700, 101}, {3, 20001}, {2, 40001}};

/* Dimers 1, 2, 3... A long, with q in steps of 0.001. */
static void use_dimers(stack shape, const char *settings) {
    fresh_job();
    text_buffer text = {0};
    for (size_t i = 1; i <= shape.blocks; i++)
        text_add(&text, "2\n\nC 0 0 0\nC 0 0 %zu\n", i);
    write_file("a.xyz", kept_text(&text));
    text_add(&text, "q.max=%g %s", 0.001 * (double)(shape.rows - 1), settings);
    use_settings("structure.file=a.xyz radiation=unit q.min=0 q.step=0.001 "
                 "compute.method=reference compute.threads=3");
    use_settings(kept_text(&text));
}

static void check_blocks(stack shape, const char *settings, double divisor) {
    use_dimers(shape, settings);
    span rest = span_of(printed_table());
    size_t rows = 0;
    while (!span_is_empty(rest)) {
        span line = span_cut(&rest, '\n');
        if (span_is_empty(line) || *line.at == '#') {
            assert_int_equal(rows % shape.rows, 0);
            continue;
        }
        double q = 0, intensity = 0;
        assert_true(number_parse(span_word(&line), &q) &&
                    number_parse(span_trim(line), &intensity));
        const size_t length = 1 + rows / shape.rows;
        assert_near(q, 0.001 * (double)(rows++ % shape.rows), 1e-10);
        assert_near(intensity, dimer_intensity(q, (double)length) / divisor, 1e-10);
    }
    assert_int_equal(rows, shape.blocks * shape.rows);
}

TEST(blocks_printed_on_several_threads_are_whole_and_in_order) {
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        check_blocks(stacks[i], "output.frames=each", 1);
}

TEST(each_block_is_divided_by_its_self_term) {
    check_blocks((stack){3, 11}, "output.frames=each output.normalisation=self", 2);
}

/* As numpy.lib.format describes version 1.0. */
static void check_numpy_file(stack shape, const char *settings, const char *stated) {
    use_dimers(shape, settings);
    use_settings("output.intensity=a.npy");
    assert_ok(run_and_write());
    FILE *file = fopen("a.npy", "rb");
    unsigned char lead[10] = {0};
    char header[256] = "";
    assert_true(file && fread(lead, 1, 10, file) == 10);
    assert_memory_equal(lead, "\x93NUMPY\1\0", 8);
    assert_true(lead[9] == 0 && (10 + lead[8]) % 64 == 0 && fread(header, lead[8], 1, file) == 1);
    assert_contains(header, "f8', 'fortran_order': False, 'shape': ");
    assert_contains(header, stated);
    assert_int_equal(header[lead[8] - 1], '\n');
    size_t rows = 0;
    for (double row[2]; fread(row, sizeof row, 1, file) == 1; rows++) {
        const size_t length = 1 + rows / shape.rows;
        assert_near(row[0], 0.001 * (double)(rows % shape.rows), 1e-12);
        assert_near(row[1], dimer_intensity(row[0], (double)length), 1e-12);
    }
    assert_int_equal(rows, shape.blocks * shape.rows);
    assert_int_equal(fclose(file), 0);
}

TEST(a_table_named_npy_is_a_numpy_array) {
    check_numpy_file((stack){1, 20001}, "", "(20001, 2)");
    check_numpy_file(stacks[0], "output.frames=each", "(700, 101, 2)");
    check_numpy_file(stacks[2], "output.frames=each", "(2, 40001, 2)");
}

TEST(the_report_has_every_key) {
    static const char *const keys[] = {"atoms",          "frames", "rg_geometric", "bytes",
                                       "error_estimate", "read",   "sum",          "total",
                                       "peak_bytes",     "resumed"};
    use_atom("output.report=r.json");
    assert_contains(printed_table(), "# q I\n");
    const char *report = file_text("r.json");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_true(json_number(report, keys[i]) >= 0);
    assert_contains(report, "\"cell_volume\": null");
    assert_contains(report, "\"device\": \"cpu\"");
}

TEST(text_from_the_input_stays_text) {
    const char *name = "a\n1 2\r\"\\\xFF\xC3\xA9\xF0\x9F\x98\x80.xyz";
    write_file(name, "1\n\n%s\"\\\033[2J 0 0 0\n");
    assert_ok(debye_set_strings(job, "structure.file", &name, 1, &failure));
    assert_refused(debye_run(job, &failure), "unknown label '%s\"\\?[2J'");
    use_settings("radiation=unit");
    assert_contains(printed_table(),
                    "\"a\\u000a1 2\\u000d\\\"\\\\\\ufffd\\u00e9\\ud83d\\ude00.xyz\"\n");
    assert_contains(debye_report(job), "{\"%s\\\"\\\\\\u001b[2J\": 1}");
}

/* Latin-1, an overlong slash, half of a UTF-16 pair and a cut character, beside a good one. */
TEST(a_table_is_utf8_whatever_a_label_holds) {
    use_atom("radiation=unit output.partials=weighted q.values=1");
    write_file("a.xyz", "1\n\n\xE9\xC0\xAF\xED\xA0\x80\xC3\xA9\033\xC3 0 0 0\n");
    assert_contains(printed_table(), "\\xE9\\xC0\\xAF\\xED\\xA0\\x80\xC3\xA9\\x1B\\xC3");
}

TEST(warnings_go_into_every_table_and_the_report_with_no_callback) {
    use_atom("output.intensity=i.dat output.structure_factor=s.dat output.report=r.json");
    write_file("a.xyz", "2\n\nC 0 0 0\nC 0 0 1e11\n");
    use_settings("compute.method=reference compute.tolerance=1e-6 q.values=1");
    debye_on_note(job, NULL, NULL);
    assert_ok(run_and_write());
    assert_contains(file_text("i.dat"), "\n# warning: a.xyz: coordinates reach 1e+11 A");
    assert_contains(file_text("s.dat"), "\n# warning: a.xyz: coordinates reach 1e+11 A");
    assert_contains(strstr(file_text("r.json"), "\"warnings\": ["), "\"a.xyz: coordinates reach");

    write_file("a.xyz", "1\n\nC 0 0 0\n");
    assert_ok(run_and_write());
    assert_null(strstr(file_text("i.dat"), "# warning"));
    assert_contains(file_text("r.json"), "\"warnings\": []");
}

TEST(a_bad_output_is_found_before_the_input_is_read) {
    static const char *const cases[][2] = {
        {"output.intensity=gone/i.dat", "gone/i.dat: cannot write: No such file"},
        {"output.report=.", "it is a folder"},
        {"output.intensity=a.xyz/i.dat", "Not a directory"},
        {"output.intensity=i.dat.gz", "drop the .gz"},
        {"output.intensity=./a.xyz", "would replace the input 'a.xyz'"},
        {"output.intensity=soft", "would replace the input 'a.xyz'"},
        {"output.report=hard", "would replace the input 'a.xyz'"},
        {"output.report=run.cfg", "would replace the input 'run.cfg'"},
        {"output.report=base.cfg", "would replace the input 'base.cfg'"},
        {"output.intensity=loop", "symbolic links"},
        {"output.intensity=both output.report=./both", "give each its own file"},
        {"output.intensity=- output.report=-", "give each its own file"},
    };
    use_atom("");
    write_file("run.cfg", "@include \"base.cfg\"");
    write_file("base.cfg", "");
    assert_int_equal(symlink("a.xyz", "soft") | link("a.xyz", "hard") | symlink("loop", "loop"), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_atom(cases[i][0]);
        assert_ok(debye_read_run_file(job, "run.cfg", &failure));
        assert_refused(debye_run(job, &failure), cases[i][1]);
        assert_string_equal(notes(), "");
    }
    assert_int_equal(files_in("."), 6);
}

TEST(bad_input_leaves_an_old_result_as_it_was) {
    write_file("i.dat", "old");
    use_atom("output.intensity=i.dat");
    write_file("a.xyz", "2\n\nC 0 0 0\n");
    assert_refused(run_and_write(), "a.xyz:3");
    assert_string_equal(file_text("i.dat"), "old");
    assert_int_equal(files_in("."), 2);
}

TEST(a_disk_that_fills_leaves_an_old_result_as_it_was) {
    write_file("i.dat", "old");
    use_atom("output.intensity=i.dat");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, before.rlim_max}), 0);
    const debye_status status = run_and_write();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_ends(status, DEBYE_FAILED, "i.dat: cannot write");
    assert_string_equal(file_text("i.dat"), "old");
    assert_int_equal(files_in("."), 2);
}

TEST(when_one_output_fails_none_is_replaced) {
    write_file("i.dat", "old");
    assert_int_equal(mkdir("reports", 0777), 0);
    use_atom("output.intensity=i.dat output.report=reports/r.json");
    assert_ok(debye_run(job, &failure));
    assert_int_equal(rmdir("reports"), 0);
    assert_ends(debye_write(job, NULL, &failure), DEBYE_FAILED, "reports/r.json");
    assert_string_equal(file_text("i.dat"), "old");
    assert_int_equal(files_in("."), 2);
}

static bool stop_at_once(double fraction, void *context) {
    (void)fraction, (void)context;
    return false;
}

TEST(stopping_while_writing_leaves_nothing) {
    use_atom("output.intensity=i.dat");
    assert_ok(debye_run(job, &failure));
    debye_on_progress(job, stop_at_once, NULL);
    assert_ends(debye_write(job, NULL, &failure), DEBYE_STOPPED, "stopped");
    assert_int_equal(files_in("."), 1);
}

TEST(a_link_is_written_through_and_permissions_are_kept) {
    struct stat about;
    write_file("real.dat", "old");
    assert_int_equal(chmod("real.dat", 0640) | symlink("real.dat", "link.dat"), 0);
    use_atom("output.intensity=link.dat");
    assert_ok(run_and_write());
    assert_contains(file_text("real.dat"), "# q I\n");
    assert_true(lstat("link.dat", &about) == 0 && S_ISLNK(about.st_mode));
    assert_true(stat("real.dat", &about) == 0 && (about.st_mode & 0777) == 0640);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_table_has_a_header_and_twelve_digits),
        CASE(blocks_printed_on_several_threads_are_whole_and_in_order),
        CASE(each_block_is_divided_by_its_self_term),
        CASE(a_table_named_npy_is_a_numpy_array),
        CASE(the_report_has_every_key),
        CASE(text_from_the_input_stays_text),
        CASE(a_table_is_utf8_whatever_a_label_holds),
        CASE(warnings_go_into_every_table_and_the_report_with_no_callback),
        CASE(a_bad_output_is_found_before_the_input_is_read),
        CASE(bad_input_leaves_an_old_result_as_it_was),
        CASE(a_disk_that_fills_leaves_an_old_result_as_it_was),
        CASE(when_one_output_fails_none_is_replaced),
        CASE(stopping_while_writing_leaves_nothing),
        CASE(a_link_is_written_through_and_permissions_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
