/* Stopping and resuming, and the checkpoints that are refused. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parallel/checkpoint.h"

#include "cases.h"
#include "fitting.h"
#include "transport.h"

#define SAVED "checkpoint.file=run.ckpt"

typedef struct {
    unsigned char *bytes;
    size_t size;
} file_bytes;

static file_bytes bytes_of(const char *path) {
    struct stat found;
    assert_int_equal(stat(path, &found), 0);
    const file_bytes all = {pool_take(scratch_memory(), (size_t)found.st_size + 1, 1),
                            (size_t)found.st_size};
    FILE *file = fopen(path, "rb");
    assert_true(file && fread(all.bytes, 1, all.size, file) == all.size && fclose(file) == 0);
    return all;
}

static void use_saved(const cluster_case *which) {
    use_case(which);
    use_settings(SAVED);
}

static void stop_at(const cluster_case *which, int ranks, double fraction) {
    use_saved(which);
    if (run_on_ranks(ranks, (rank_script){.stop_at = fraction}) != DEBYE_STOPPED)
        fail_msg("%s did not stop at %g: %s", which->name, fraction, failure.message);
    assert_contains(failure.message, "of the work saved in run.ckpt");
}

TEST(the_rows_are_the_same_after_stops_on_other_ranks_and_threads) {
    for (const cluster_case *which = cluster_cases; which->name; which++) {
        write_case(which);
        use_case(which);
        assert_ok(debye_run(job, &failure));
        const char *whole = written_rows();
        stop_at(which, 2, 0.1);
        stop_at(which, 3, 0.55);
        use_saved(which);
        use_settings("compute.threads=2");
        assert_ok(debye_run(job, &failure));
        assert_contains(notes(), "resuming from run.ckpt, with ");
        const double resumed = json_number(debye_report(job), "resumed");
        if (!(resumed > 0.2 && resumed <= 1))
            fail_msg("%s resumed %g", which->name, resumed);
        assert_same_rows(which, written_rows(), whole);
        assert_int_not_equal(access("run.ckpt", F_OK), 0);
    }
}

static bool stop_once_under_way(double fraction, void *context) {
    (void)context;
    return fraction < 0.2 || fraction == 1;
}

TEST(a_fit_of_a_crystal_goes_on_from_its_last_step) {
    const char *model = "structure.file=" SOURCE_DIR "/examples/nickel.vasp periodic=crystalline "
                        "q.min=2 q.max=8 q.step=0.05 compute.threads=1";
    const char *free = "fit.free=[\"scale\",\"periodic.diameter\",\"thermal.biso\"] "
                       "periodic.diameter=12 " SAVED;
    write_data(plain_curve("intensity", model, "periodic.diameter=40 thermal.biso=1.5"), 2, 1e-3,
               &(uint64_t){1});
    assert_ok(try_fit(model, free));
    assert_ok(debye_write(job, NULL, &failure));
    const double found = fitted("periodic.diameter");
    const double sigma = sigma_of("periodic.diameter");
    debye_on_progress(job, stop_once_under_way, NULL);
    assert_ends(debye_run(job, &failure), DEBYE_STOPPED, "saved in run.ckpt");
    assert_ok(try_fit(model, free));
    assert_contains(notes(), "fit: resuming from step ");
    assert_true(json_number(debye_report(job), "resumed") > 0);
    assert_near(fitted("periodic.diameter"), found, 0.06 * sigma);
}

static bool stop_and_note(double fraction, void *reached) {
    *(double *)reached = fraction;
    return stop_once_under_way(fraction, NULL);
}

/* The short rods come first, so most of the sums are done long before most of the work is. */
TEST(a_stop_among_lengths_tells_the_share_of_the_work_and_not_of_the_sums) {
    use_settings("structure.file=" SOURCE_DIR "/examples/gold.cif q.max=8 compute.threads=1 "
                 "particle={shape=\"cylinder\";diameter=70;lengths={mean=160;sd=40}} " SAVED);
    double reached = 0;
    debye_on_progress(job, stop_and_note, &reached);
    assert_ends(debye_run(job, &failure), DEBYE_STOPPED, "stopped, with ");
    const double told = strtod(strstr(failure.message, "with ") + 5, NULL) / 100;
    assert_true(reached < 0.3);
    assert_near(told, reached, 0.03);
    assert_ends(debye_run(job, &failure), DEBYE_STOPPED, "stopped, with ");
    assert_contains(notes(), "run.ckpt, with ");
    const double resumed = strtod(strstr(notes(), "run.ckpt, with ") + 15, NULL) / 100;
    assert_true(resumed < told + 1e-3 && resumed > told - 0.02);
}

/* The last word of the tally is raised, which shows at the last q. */
TEST(a_resumed_run_uses_the_saved_work) {
    const cluster_case *direct = &cluster_cases[1];
    write_case(direct);
    stop_at(direct, 2, 0.3);
    const file_bytes saved = bytes_of("run.ckpt");
    uint64_t *words = (uint64_t *)saved.bytes;
    const size_t count = saved.size / sizeof *words;
    words[count - 3] += 1 << 20;
    words[count - 1] = digest_add(0, words, saved.size - sizeof *words);
    write_bytes("run.ckpt", saved.bytes, saved.size);
    use_saved(direct);
    assert_ok(debye_run(job, &failure));
    assert_true(debye_result(job, "intensity")->column[1][75] > 1e6);
}

static void assert_left_alone(const char *cause) {
    const file_bytes before = bytes_of("run.ckpt");
    assert_refused(debye_run(job, &failure), cause);
    assert_contains(failure.message, "run.ckpt: ");
    const file_bytes after = bytes_of("run.ckpt");
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size + 1);
}

TEST(another_jobs_checkpoint_is_refused_and_the_difference_named) {
    static const char *const changes[][2] = {
        {"q.max=9", "which had q.max = 8"},
        {"compute.method=direct", "which had compute.method = \"histogram\""},
        {"compute.tolerance=1e-5", "which did not have compute.tolerance = 1e-05"},
        {"radiation=neutron", "which did not have radiation = \"neutron\""},
        {"output.intensity=i.dat output.pdf=g.dat", "which did not have output.pdf"},
        {"structure.file=other.xyz", "whose input was different"}};
    write_case(cluster_cases);
    write_gas("other.xyz", cluster_cases->atoms, 1, 2);
    stop_at(cluster_cases, 2, 0.3);
    for (size_t k = 0; k < COUNT_OF(changes); k++) {
        use_saved(cluster_cases);
        use_settings(changes[k][0]);
        assert_left_alone(changes[k][1]);
    }
    assert_int_equal(rename("gas.xyz", "moved.xyz"), 0);
    use_saved(cluster_cases);
    use_settings(
        "structure.file=moved.xyz radiation=xray compute.tolerance=0.0001 "
        "compute.memory=1G checkpoint.every=5 output.intensity=i.dat output.report=r.json");
    assert_ok(debye_run(job, &failure));
    assert_true(json_number(debye_report(job), "resumed") > 0);
}

TEST(the_weight_of_a_data_set_is_part_of_the_job) {
    const char *model = "structure.file=" SOURCE_DIR "/examples/nickel.vasp periodic=crystalline "
                        "q.min=2 q.max=8 q.step=0.05 periodic.diameter=12";
    write_data(plain_curve("intensity", model, "periodic.diameter=30"), 2, 1e-3, NULL);
    use_settings(
        "datasets=({name=\"a\";},{name=\"b\";weight=2;}) fit.data=data periodic.diameter=12 "
        "fit.free=[\"scale\",\"periodic.diameter\"] " SAVED);
    debye_on_progress(job, stop_once_under_way, NULL);
    assert_ends(debye_run(job, &failure), DEBYE_STOPPED, "saved in run.ckpt");
    debye_on_progress(job, NULL, NULL);
    use_settings("datasets.b.weight=3");
    assert_left_alone("which had datasets.b.weight = 2");
}

TEST(a_damaged_checkpoint_is_refused) {
    write_case(cluster_cases);
    stop_at(cluster_cases, 2, 0.3);
    const file_bytes good = bytes_of("run.ckpt");
    use_saved(cluster_cases);
    uint64_t seed = 3;
    for (int trial = 0; trial < 40; trial++) {
        const size_t at = trial < 20 ? 8 * (size_t)trial : next_random(&seed) % good.size;
        good.bytes[at] ^= 1U << trial % 8;
        write_bytes("run.ckpt", good.bytes, good.size);
        assert_left_alone("damaged");
        good.bytes[at] ^= 1U << trial % 8;
        write_bytes("run.ckpt", good.bytes, at);
        assert_left_alone(at ? "damaged" : "empty");
    }
    write_file("run.ckpt", "my notes\n");
    assert_left_alone("this is not a checkpoint");

    uint64_t *words = (uint64_t *)good.bytes;
    words[1] = CHECKPOINT_FORMAT + 1;
    words[good.size / sizeof *words - 1] = digest_add(0, words, good.size - sizeof *words);
    write_bytes("run.ckpt", good.bytes, good.size);
    assert_left_alone("has format 2, and this debye reads format 1");
}

#define OLD "radiation=unit q.values=[0.5,1,2,4] "
#define OLD_GAS OLD "structure.file=gas.xyz periodic=off "

/* Each was stopped within a sum. It may have been made with other vector instructions. */
static const cluster_case format_1[] = {
    {"direct", OLD_GAS "compute.method=direct output.frames=each", 2100, 3, 1e-9},
    {"histogram", OLD_GAS "compute.method=histogram", 14000, 1, 1e-4},
    {"periodic", OLD_GAS "compute.method=histogram periodic=crystalline periodic.cutoff=20", 14000,
     1, 1e-4},
    {"mean", OLD_GAS "compute.method=histogram", 400, 400, 1e-4},
    {"mean-pdf", OLD_GAS "compute.method=direct q.values=[0.5,2] r.values=[1,2,3] output.pdf=g.dat",
     60, 400, 1e-6},
    {"blocks", OLD_GAS "compute.method=direct output.frames=each", 600, 400, 1e-9},
    {"fourier", OLD_GAS "compute.method=fourier", 2500, 1, 1e-6},
    {"lattice",
     OLD "structure.file=" SOURCE_DIR "/examples/nickel.vasp particle.shape=sphere "
         "particle.diameter=200 q.values=[0.1,0.5] compute.method=lattice",
     0, 0, 1e-9}};

/* As a later version finds it. */
static void write_as_of_another_version(const char *path) {
    const file_bytes kept = bytes_of(path);
    unsigned char *version = memmem(kept.bytes, kept.size, "0.1.0", sizeof "0.1.0");
    assert_non_null(version);
    version[2] = '0';
    uint64_t *words = (uint64_t *)kept.bytes;
    words[kept.size / sizeof *words - 1] = digest_add(0, words, kept.size - sizeof *words);
    write_bytes("run.ckpt", kept.bytes, kept.size);
}

/* If this fails, units or tallies no longer mean what they did. These files must still resume: see
   docs/checkpoint-format.md. */
TEST(the_checkpoints_of_format_1_resume) {
    for (const cluster_case *old = format_1; old < format_1 + COUNT_OF(format_1); old++) {
        char path[1024];
        (void)snprintf(path, sizeof path, SOURCE_DIR "/tests/files/checkpoint/1-%s.ckpt",
                       old->name);
        write_case(old);
        if (getenv("DEBYE_NEW_FIXTURES") && access(path, F_OK) != 0) {
            stop_at(old, 2, 0.4);
            const file_bytes made = bytes_of("run.ckpt");
            write_bytes(path, made.bytes, made.size);
        }
        write_as_of_another_version(path);
        use_saved(old);
        assert_ok(debye_run(job, &failure));
        assert_in_range(100 * json_number(debye_report(job), "resumed"), 30, 90);
        const char *resumed = written_rows();
        use_case(old);
        assert_ok(debye_run(job, &failure));
        assert_same_rows(old, resumed, written_rows());
    }
}

#define OLD_FIT                                                                                    \
    "structure.file=gas.xyz periodic=off radiation=unit fit.data=data.dat compute.method=direct"

/* These are from before an uncertainty included chi2, which is far above 1 here. */
TEST(a_fit_and_a_screening_of_format_1_resume_with_todays_uncertainties) {
    static const cluster_case fits[] = {
        {SOURCE_DIR "/tests/files/checkpoint/1-fit.ckpt", OLD_FIT, 9000, 1, 1e-4},
        {SOURCE_DIR "/tests/files/checkpoint/1-screening.ckpt", OLD_FIT " output.frames=each", 2100,
         12, 1e-4}};
    for (const cluster_case *old = fits; old < fits + COUNT_OF(fits); old++) {
        write_case(old);
        write_as_of_another_version(old->name);
        double sigma[2];
        for (int resumes = 0; resumes < 2; resumes++) {
            (resumes ? use_saved : use_case)(old);
            assert_ok(debye_run(job, &failure));
            const debye_table *rows = debye_result(job, "screening");
            sigma[resumes] = rows ? 0 : json_number(debye_report(job), "sigma");
            for (size_t k = 0; rows && k < rows->rows; k++)
                sigma[resumes] += rows->column[6][k];
        }
        assert_in_range(100 * json_number(debye_report(job), "resumed"), 30, 90);
        assert_near(sigma[1], sigma[0], old->allowed * sigma[0]);
    }
}

/* The first file fails for memory, and is fitted on resuming. The second has the data's pattern. */
TEST(a_screening_that_resumes_with_more_memory_finds_the_same_best) {
    const cluster_case files = {"files",
                                "structure.file=[\"gas.xyz\",\"best.xyz\",\"last.xyz\"] "
                                "periodic=off radiation=unit fit.data=pair.dat output.frames=each",
                                50000, 1, 0};
    write_case(&files);
    write_file("best.xyz", "2\n\nC 0 0 0\nC 0 0 2\n");
    write_gas("last.xyz", 2100, 30, 2);
    write_file("pair.dat", "0.5 3.683\n1 2.909\n2 1.622\n3 1.907\n");
    use_saved(&files);
    use_settings("compute.memory=1M");
    assert_int_equal(run_on_ranks(1, (rank_script){.stop_at = 0.8}), DEBYE_STOPPED);
    assert_contains(warnings(), "gas.xyz");
    use_saved(&files);
    assert_ok(debye_run(job, &failure));
    assert_true(json_number(debye_report(job), "resumed") > 0);
    assert_contains(debye_report(job), "\"best\": \"best.xyz\"");
    assert_ok(debye_write(job, NULL, &failure));
}

TEST(results_that_cannot_be_written_stay_in_the_checkpoint) {
    write_case(cluster_cases);
    use_saved(cluster_cases);
    assert_ok(run_on_ranks(2, (rank_script){0}));
    FILE *full = fopen("/dev/full", "w");
    assert_ends(debye_write(job, full, &failure), DEBYE_FAILED, "No space left");
    (void)fclose(full);
    use_saved(cluster_cases);
    assert_ok(run_on_ranks(2, (rank_script){0}));
    assert_near(json_number(debye_report(job), "resumed"), 1, 0);
    assert_int_equal(ranks_that_worked(), 0);
}

TEST(a_bad_file_among_several_is_still_counted_after_a_stop) {
    const cluster_case files = {"files",
                                "structure.file=[\"bad.xyz\",\"gas.xyz\"] periodic=off q.count=9 "
                                "output.frames=each compute.method=histogram",
                                4000, 3, 0};
    write_case(&files);
    write_file("bad.xyz", "2\n\nC 0 0 0\n");
    stop_at(&files, 2, 0.7);
    use_saved(&files);
    assert_ok(debye_run(job, &failure));
    assert_contains(warnings(), "bad.xyz");
    assert_true(isnan(debye_frame_result(job, "intensity", 0)->column[1][0]));
    assert_true(debye_frame_result(job, "intensity", 3)->column[1][0] > 0);
    assert_refused(debye_write(job, NULL, &failure), "1 of the 2 files");
    assert_int_not_equal(access("run.ckpt", F_OK), 0);
}

TEST(a_finished_file_that_can_no_longer_be_read_is_not_passed_over) {
    const cluster_case files = {"files",
                                "structure.file=[\"gas.xyz\",\"last.xyz\"] periodic=crystalline "
                                "periodic.cutoff=3 q.count=9 compute.method=histogram",
                                50000, 2, 0};
    write_case(&files);
    write_gas("last.xyz", 2100, 3, 2);
    static const char *const ways[][2] = {
        {"output.frames=each", "differ from those of the checkpoint"},
        {"output.frames=mean", "gas.xyz"}};
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        (void)unlink("run.ckpt");
        use_saved(&files);
        use_settings(ways[k][0]);
        assert_int_equal(run_on_ranks(1, (rank_script){.stop_at = 0.7}), DEBYE_STOPPED);
        use_settings("compute.memory=1M");
        assert_refused(debye_run(job, &failure), ways[k][1]);
    }
}

TEST(checkpoint_settings_that_cannot_work_are_refused_at_once) {
    static const char *const faults[][2] = {
        {"checkpoint.every=5", "has no effect without checkpoint.file"},
        {"checkpoint.file=-", "must be a file"},
        {"checkpoint.file=/dev/null", "must be a plain file"},
        {"checkpoint.file=two.xyz", "would replace the input"},
        {"checkpoint.file=missing/run.ckpt", "make its folder first"},
        {"checkpoint.file=i.dat output.intensity=i.dat", "give each its own file"},
        {SAVED " structure.file=-", "input that can be read again"}};
    write_file("two.xyz", "2\n\nC 0 0 0\nC 0 0 2\n");
    for (size_t k = 0; k < COUNT_OF(faults); k++) {
        fresh_job();
        use_settings("structure.file=two.xyz");
        use_settings(faults[k][0]);
        assert_refused(debye_run(job, &failure), faults[k][1]);
    }
    assert_refused(try_settings("checkpoint.every=0"), "more than 0");
}

static bool intrude(double fraction, void *context) {
    (void)context;
    if (fraction > 0)
        write_file("run.ckpt", "debyeCKP, and the rest of another job's checkpoint");
    return fraction == 0;
}

TEST(a_checkpoint_that_another_job_writes_meanwhile_is_not_replaced) {
    write_case(cluster_cases);
    use_saved(cluster_cases);
    debye_on_progress(job, intrude, NULL);
    assert_ends(debye_run(job, &failure), DEBYE_FAILED, "a checkpoint.file of its own");
    assert_contains(file_text("run.ckpt"), "another job's");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_rows_are_the_same_after_stops_on_other_ranks_and_threads),
        CASE(a_fit_of_a_crystal_goes_on_from_its_last_step),
        CASE(a_stop_among_lengths_tells_the_share_of_the_work_and_not_of_the_sums),
        CASE(a_resumed_run_uses_the_saved_work),
        CASE(another_jobs_checkpoint_is_refused_and_the_difference_named),
        CASE(the_weight_of_a_data_set_is_part_of_the_job),
        CASE(a_damaged_checkpoint_is_refused),
        CASE(the_checkpoints_of_format_1_resume),
        CASE(a_fit_and_a_screening_of_format_1_resume_with_todays_uncertainties),
        CASE(a_screening_that_resumes_with_more_memory_finds_the_same_best),
        CASE(results_that_cannot_be_written_stay_in_the_checkpoint),
        CASE(a_bad_file_among_several_is_still_counted_after_a_stop),
        CASE(a_finished_file_that_can_no_longer_be_read_is_not_passed_over),
        CASE(checkpoint_settings_that_cannot_work_are_refused_at_once),
        CASE(a_checkpoint_that_another_job_writes_meanwhile_is_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
