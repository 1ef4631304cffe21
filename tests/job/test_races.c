/* Runs in which threads share work. Each must give the bits of one thread; scripts/races.sh runs
   them under ThreadSanitizer too. */
#include "support.h"

/* Frames of random carbon and oxygen in a box of 30 A. */
static void write_frames(const char *path, size_t frames, size_t atoms) {
    text_buffer text = {0};
    uint64_t seed = frames;
    for (size_t frame = 0; frame < frames; frame++) {
        text_add(&text, "%zu\n\n", atoms);
        for (size_t i = 0; i < atoms; i++) {
            text_add(&text, "%s", i % 3 ? "C" : "O");
            for (int axis = 0; axis < 3; axis++)
                text_add(&text, " %.3f", 1e-3 * (double)(next_random(&seed) % 30000));
            text_add(&text, "\n");
        }
    }
    write_file(path, text_string(&text));
    text_release(&text);
}

static const char *rows_with(const char *settings, const char *threads) {
    fresh_job();
    use_settings("q.values=[0.5,1] compute.method=direct");
    use_settings(settings);
    use_settings(threads);
    return strstr(printed_table(), "# q I");
}

static void assert_as_one_thread(const char *settings) {
    const char *alone = rows_with(settings, "compute.threads=1");
    assert_string_equal(rows_with(settings, "compute.threads=3"), alone);
}

TEST(large_frames_are_read_while_others_are_summed) {
    write_frames("a.xyz", 4, 2100);
    assert_as_one_thread("structure.file=a.xyz");
}

TEST(small_frames_are_summed_side_by_side) {
    write_frames("a.xyz", 400, 6);
    assert_as_one_thread("structure.file=a.xyz");
    assert_as_one_thread("structure.file=a.xyz output.frames=each");
}

TEST(the_rows_of_a_large_frame_are_parsed_side_by_side) {
    write_frames("a.xyz", 3, 12000);
    assert_as_one_thread("structure.file=a.xyz structure.select={radius=5;centre=[15,15,15];}");
}

TEST(small_frames_are_parsed_and_printed_side_by_side) {
    write_frames("a.xyz", 3000, 6);
    assert_as_one_thread("structure.file=a.xyz output.frames=each q.values=[1,2,3,4,5,6,7,8]");
}

TEST(files_are_opened_while_others_are_summed) {
    write_frames("a.xyz", 150, 6);
    write_file("bad.xyz", "2\n\nC 0 0 0\n");
    write_file("list", "a.xyz\nbad.xyz\na.xyz\na.xyz\n");
    use_settings("structure.list=list output.frames=each q.values=1 compute.threads=3 "
                 "checkpoint.file=saved checkpoint.every=1e-3");
    assert_ok(debye_run(job, &failure));
    assert_contains(warnings(), "bad.xyz");
    assert_near(json_number(debye_report(job), "frames_used"), 450, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(large_frames_are_read_while_others_are_summed),
        CASE(small_frames_are_summed_side_by_side),
        CASE(the_rows_of_a_large_frame_are_parsed_side_by_side),
        CASE(small_frames_are_parsed_and_printed_side_by_side),
        CASE(files_are_opened_while_others_are_summed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
