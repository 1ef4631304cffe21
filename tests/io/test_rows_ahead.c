/* Frames of text, read on several threads: the atoms and the messages are those of one. */
#include "io/reader.h"
#include "support.h"

enum { ATOMS = 30000, FRAMES = 2, ODD_ROW = 12345 };

static double coordinate(size_t frame, size_t atom, size_t axis) {
    return (double)((atom * 7 + frame) % (100 + 1000 * axis)) + 0.125 * (double)axis;
}

/* `form` has the label, x, y and z. The last frame has `odd` before one of its rows. */
static void write_frames(const char *heading, const char *form, const char *odd) {
    text_buffer text = {0};
    for (size_t frame = 0; frame < FRAMES; frame++) {
        text_add(&text, "%s", heading);
        for (size_t i = 0; i < ATOMS; i++) {
            text_add(&text, "%s", frame + 1 == FRAMES && i == ODD_ROW ? odd : "");
            size_t axis = 0;
            for (const char *at = form; *at; at++) {
                if (*at == 'L')
                    text_add(&text, "%s", i % 3 ? "Au" : "O");
                else if (*at == 'X')
                    text_add_number(&text, coordinate(frame, i, axis++));
                else
                    text_add_span(&text, (span){at, at + 1});
            }
        }
    }
    write_file("input", text_string(&text));
    text_release(&text);
}

static void check_atoms(const structure *atoms, size_t frame) {
    assert_int_equal(atoms->count, ATOMS);
    for (size_t i = 0; i < ATOMS; i++) {
        assert_near(structure_occupancy(atoms, i), structure_occupancy(atoms, 0), 0);
        assert_int_equal(structure_species(atoms, i)->kind.z, i % 3 ? 79 : 8);
        for (size_t axis = 0; axis < 3; axis++)
            assert_near(atoms->xyz[3 * i + axis], coordinate(frame, i, axis), 0);
    }
}

static debye_status read_frames(int threads, read_depth depth) {
    const reader_options options = {.threads = threads};
    structure_reader reader;
    structure atoms = {0};
    debye_status status = reader_open(&reader, "input", &options, &(listener){0}, &failure);
    while (status == DEBYE_OK && !reader.ended) {
        status = reader_next(&reader, depth, &atoms, &failure);
        if (status == DEBYE_OK && !reader.ended && depth == READ_KEEP)
            check_atoms(&atoms, reader.frames - 1);
    }
    if (status == DEBYE_OK)
        assert_int_equal(reader.frames, FRAMES);
    reader_close(&reader);
    structure_release(&atoms);
    return status;
}

#define XYZ "30000\n\n"
#define DUMP                                                                                       \
    "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n30000\nITEM: BOX BOUNDS pp pp pp\n"                 \
    "0 9000\n0 9000\n0 9000\nITEM: ATOMS x element y z\n"

TEST(every_row_is_read_whatever_its_form) {
    static const char *const cases[][3] = {
        {XYZ, "L X X X\n", ""},
        {XYZ, "  L\tX X X 0 # remark\r\n", "\r\n# between\r\n"},
        {XYZ, "\"L\",X,X,X,,\n", "\n"},
        {"30000\nProperties=pos:R:3:species:S:1:occupancy:R:1\n", "X X X L 0.5\n", ""},
        {DUMP, "X L X X\n", "\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_frames(cases[i][0], cases[i][1], cases[i][2]);
        assert_ok(read_frames(3, READ_KEEP));
        assert_ok(read_frames(3, READ_SKIM));
    }
}

TEST(a_fault_gets_the_message_that_one_thread_gives) {
    static const char *const cases[][4] = {
        {XYZ, "L X X X\n", "Au 1 2,5 3\n", "input:42350: the y"},
        {XYZ, "L X X X\n", "Au 1 2 1e13\n", "input:42350: z is 1e+13"},
        {XYZ, "L X X X\n", XYZ, "input:42350: another frame"},
        {DUMP, "X L X X\n", "1 Au 2\n", "input:42364: the row has 3"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_frames(cases[i][0], cases[i][1], cases[i][2]);
        assert_refused(read_frames(3, READ_KEEP), cases[i][3]);
        assert_refused(read_frames(1, READ_SKIM), "input:");
        const debye_error alone = failure;
        assert_refused(read_frames(3, READ_SKIM), alone.message);
    }
}

enum { SMALL_FRAMES = 500 };

static size_t atoms_in(size_t frame) {
    return 1 + frame * 7 % 160;
}

static bool is_gold(size_t frame, size_t atom) {
    return (frame + atom / (1 + frame % 20)) % 3;
}

/* The comment of most frames looks like an atom. The last ones have their columns in another order.
 */
static text_buffer small_frames(bool is_dump, const char *line_end) {
    text_buffer text = {0};
    for (size_t frame = 0; frame < SMALL_FRAMES; frame++) {
        const bool is_turned = is_dump || frame >= SMALL_FRAMES - 150;
        if (is_dump)
            text_add(&text,
                     "ITEM: NUMBER OF ATOMS\n%zu\nITEM: BOX BOUNDS pp pp pp\n0 9000\n0 9000\n"
                     "0 9000\nITEM: ATOMS x y z element\n",
                     atoms_in(frame));
        else
            text_add(&text, "%zu\n%s\n", atoms_in(frame),
                     is_turned ? "Properties=pos:R:3:species:S:1" : "Au 1.000 2.000 3.000");
        for (size_t i = 0; i < atoms_in(frame); i++) {
            const char *label = is_gold(frame, i) ? "Au" : "O";
            text_add(&text, "%s %.3f %.3f %.3f %s%s", is_turned ? "" : label,
                     coordinate(frame, i, 0), coordinate(frame, i, 1), coordinate(frame, i, 2),
                     is_turned ? label : "", line_end);
        }
    }
    return text;
}

/* Keeps `kept` frames in each 200, and skims the others. Returns how many were read. */
static size_t read_small_frames(int threads, size_t kept, debye_status wanted) {
    const reader_options options = {.threads = threads};
    structure_reader reader;
    structure atoms = {0};
    debye_status status = reader_open(&reader, "input", &options, &(listener){0}, &failure);
    for (size_t frame = 0; status == DEBYE_OK && !reader.ended; frame++) {
        const bool keeps = frame % 200 >= 200 - kept;
        status = reader_next(&reader, keeps ? READ_KEEP : READ_SKIM, &atoms, &failure);
        if (status != DEBYE_OK || reader.ended || !keeps)
            continue;
        assert_int_equal(atoms.count, atoms_in(frame));
        size_t gold = 0;
        for (size_t i = 0; i < atoms.count; i++) {
            gold += is_gold(frame, i);
            assert_int_equal(structure_species(&atoms, i)->kind.z, is_gold(frame, i) ? 79 : 8);
            for (size_t axis = 0; axis < 3; axis++)
                assert_near(atoms.xyz[3 * i + axis], coordinate(frame, i, axis), 0);
        }
        assert_int_equal(atoms.species[0].count, is_gold(frame, 0) ? gold : atoms.count - gold);
    }
    assert_int_equal(status, wanted);
    const size_t frames = reader.frames;
    reader_close(&reader);
    structure_release(&atoms);
    return frames;
}

TEST(small_frames_are_whole_whichever_are_kept) {
    static const size_t kept[] = {200, 40, 0};
    for (int form = 0; form < 3; form++) {
        text_buffer text = small_frames(form == 2, form == 1 ? "\r\n" : "\n");
        write_file("input", kept_text(&text));
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            assert_int_equal(read_small_frames(3, kept[i], DEBYE_OK), SMALL_FRAMES);
    }
}

TEST(damage_ahead_is_found_no_sooner_than_on_one_thread) {
    text_buffer text = small_frames(false, "\n");
    text.data[text.length / 5 * 3] = '\0';
    write_bytes("input", text.data, text.length);
    text_release(&text);
    const size_t frames = read_small_frames(1, 200, DEBYE_BAD_INPUT);
    const debye_error alone = failure;
    assert_contains(alone.message, "NUL byte");
    assert_int_equal(read_small_frames(3, 200, DEBYE_BAD_INPUT), frames);
    assert_string_equal(failure.message, alone.message);
}

static debye_status read_with_short_end(const char *middle) {
    text_buffer text = {0};
    const char *half = repeated("Au 1 2 3.25\n", 10000);
    text_add(&text, "20002\n\n%s%s%sAu 1 2 3.2", half, middle, half);
    write_file("input", kept_text(&text));
    const reader_options options = {.threads = 3};
    structure_reader reader;
    structure atoms = {0};
    assert_ok(reader_open(&reader, "input", &options, &(listener){0}, &failure));
    const debye_status status = reader_next(&reader, READ_KEEP, &atoms, &failure);
    reader_close(&reader);
    structure_release(&atoms);
    return status;
}

TEST(a_short_last_number_is_refused_only_if_all_others_agree) {
    assert_refused(read_with_short_end("Au 1 2 3.75\n"), "seems cut short");
    assert_ok(read_with_short_end("Au 1 2 3.5\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_row_is_read_whatever_its_form),
        CASE(a_fault_gets_the_message_that_one_thread_gives),
        CASE(small_frames_are_whole_whichever_are_kept),
        CASE(damage_ahead_is_found_no_sooner_than_on_one_thread),
        CASE(a_short_last_number_is_refused_only_if_all_others_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
