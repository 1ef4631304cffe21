/* XTC, TRR and DCD, on files laid out from the formats' descriptions (see files/README.md). */
#include <zlib.h>

#include "reading.h"

static const char *const files[] = {SOURCE_DIR "/tests/files/binary/water.xtc",
                                    SOURCE_DIR "/tests/files/binary/water.trr",
                                    SOURCE_DIR "/tests/files/binary/water.dcd"};

static double water(double stretched) {
    return 3 + 2 * (sinc(1) + sinc(stretched) + sinc(hypot(1, stretched)));
}

/* Copies a file, less its last `cut` bytes, with "wT" as it is and with "w" gzipped. */
static void use_trajectory(const char *path, size_t cut, const char *mode, const char *topology) {
    char bytes[1024];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file) - cut;
    assert_int_equal(fclose(file), 0);
    use_input("", "structure.topology=names");
    write_file("names", fixture(topology));
    gzFile copy = gzopen("input", mode);
    assert_true(gzwrite(copy, bytes, (unsigned)size) > 0 && gzclose(copy) == Z_OK);
}

TEST(each_format_gives_the_mean_of_its_frames_plain_or_gzipped) {
    for (size_t i = 0; i < 2 * COUNT_OF(files); i++) {
        use_trajectory(files[i / 2], 0, i % 2 ? "w" : "wT",
                       i % 2 ? "psf/water.psf" : "gro/water.gro");
        assert_intensity(run_column(1)[1], (water(1) + water(2) + water(3)) / 3);
        assert_string_equal(composition(job->outcome.last->atoms), "O 1, H 2");
        assert_near(json_number(debye_report(job), "cell_volume"), 27000, 0.01);
        assert_near(job->outcome.last->atoms->cell.edge[1][0], i / 2 == 2 ? 0 : 5, 1e-5);
        assert_string_equal(warnings(), "");
    }
}

TEST(a_cut_in_the_last_frame_gives_the_range_to_use) {
    static const size_t frame_size[] = {92, 156, 116};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (size_t cut = 1; cut < frame_size[i]; cut++) {
            use_trajectory(files[i], cut, "wT", "psf/water.psf");
            assert_refused(debye_run(job, &failure), "set structure.frames.last = 1");
            use_settings("structure.frames.last=1");
            assert_intensity(run_column(1)[1], (water(1) + water(2)) / 2);
        }
    }
}

TEST(the_topology_must_be_there_and_fit) {
    use_trajectory(files[0], 0, "wT", "xyz/frames.xyz");
    assert_refused(debye_run(job, &failure), "input has 3 atoms and its topology, names, has 2");
    assert_ok(debye_set(job, "structure.topology", NULL, &failure));
    assert_refused(debye_run(job, &failure), "set structure.topology");
    assert_ok(debye_describe(job, &failure));
}

int main(void) {
    if (!HAS_CHEMFILES)
        return 77;
    const struct CMUnitTest tests[] = {
        CASE(each_format_gives_the_mean_of_its_frames_plain_or_gzipped),
        CASE(a_cut_in_the_last_frame_gives_the_range_to_use),
        CASE(the_topology_must_be_there_and_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
