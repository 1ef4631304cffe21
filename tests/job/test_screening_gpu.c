/* A screening whose pairs are counted together on a GPU, against the same on the CPU. */
#include <stdio.h>

#include "fitting.h"

enum { CLUSTERS = 140, TRUE_ONE = 133, SIDE = 4, CHI2 = 3, FIRST_VALUE = 5 };

/* Shaken grids that differ in their spacing, size, elements and occupancies. One has a B for each
   atom, which a batch does not count. */
static void write_clusters(void) {
    uint64_t seed = 1;
    text_buffer text = {0};
    for (int n = 0; n < CLUSTERS; n++) {
        const int atoms = 20 + n % 45;
        const double spacing = 2.6 + 0.3 * uniform(&seed);
        text_add(&text, "%d\nProperties=species:S:1:pos:R:3:occupancy:R:1%s\n", atoms,
                 n == 7 ? ":biso:R:1" : "");
        for (int i = 0; i < atoms; i++) {
            text_add(&text, "%s", i % (2 + n % 3) || n % 5 == 0 ? "Au" : n % 2 ? "Pd" : "Cu");
            for (int k = 0, rest = i; k < 3; k++, rest /= SIDE)
                text_add(&text, " %.4f", spacing * (rest % SIDE) + 0.2 * uniform(&seed));
            text_add(&text, " %.2f", n % 4 == 1 ? 0.5 + 0.5 * uniform(&seed) : 1);
            text_add(&text, n == 7 ? " %.3f\n" : "\n", 0.5 + uniform(&seed));
        }
    }
    write_file("clusters.xyz", text_string(&text));
    text_release(&text);
}

static void expect_the_same_rows(const char *curve, const char *model, const char *truth,
                                 const char *free_parameters) {
    write_clusters();
    char first[256], screening[256];
    (void)snprintf(
        first, sizeof first,
        "structure.file=clusters.xyz structure.frames.first=%d structure.frames.last=%d %s",
        TRUE_ONE, TRUE_ONE, truth);
    uint64_t seed = 2;
    write_data(plain_curve(curve, model, first), 3, 0.01, &seed);
    double chi2[CLUSTERS], value = 0;
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        (void)snprintf(screening, sizeof screening,
                       "structure.file=clusters.xyz output.frames=each fit.curve=%s fit.free=[%s] "
                       "compute.threads=3 compute.device=%s",
                       curve, free_parameters, on_gpu ? "gpu" : "cpu");
        assert_ok(try_fit(model, screening));
        const debye_table *table = debye_result(job, "screening");
        assert_int_equal(table->rows, CLUSTERS);
        assert_contains(debye_report(job), "\"best\": \"clusters.xyz:133\"");
        assert_contains(debye_report(job),
                        on_gpu ? "\"device\": \"gpu:0\"" : "\"device\": \"cpu\"");
        assert_near(json_number(debye_report(job), "error_estimate"), 0, 1e-4);
        assert_ok(debye_validate(job, 10, NULL, &failure));
        if (!on_gpu) {
            memcpy(chi2, table->column[CHI2], sizeof chi2);
            value = table->column[FIRST_VALUE][TRUE_ONE];
        }
        for (size_t n = 0; n < CLUSTERS; n++)
            assert_near(table->column[CHI2][n], chi2[n], 2e-3 * chi2[n]);
        assert_near(table->column[FIRST_VALUE][TRUE_ONE], value, 1e-3 * fabs(value));
    }
}

#define ON_R "q.min=0.7 q.max=20 "

TEST(with_only_the_scale_free) {
    expect_the_same_rows("intensity", "q.min=1 q.max=12 q.step=0.05", "", "\"scale\"");
}

TEST(with_lengths_free_and_an_instrument) {
    expect_the_same_rows("intensity", "q.min=1 q.max=12 q.step=0.05 instrument.fwhm=0.1",
                         "expansion=0.004", "\"expansion\",\"scale\"");
}

TEST(against_a_pdf) {
    expect_the_same_rows("pdf", ON_R "thermal.biso=0.6",
                         "r.min=1 r.max=15 r.step=0.05 expansion=0.004", "\"expansion\",\"scale\"");
}

TEST(with_widths_that_depend_on_the_distance) {
    expect_the_same_rows("pdf", ON_R "thermal.biso=0.6 thermal.delta2=2",
                         "r.min=1 r.max=15 r.step=0.05", "\"thermal.delta2\",\"scale\"");
}

static bool has_gpu(void) {
    debye_job *probe = debye_create();
    const bool found = probe &&
                       debye_set_structure(probe, &(debye_structure){1, .xyz = (double[3]){0}},
                                           NULL) == DEBYE_OK &&
                       debye_set(probe, "compute.device", "gpu", NULL) == DEBYE_OK &&
                       debye_run(probe, NULL) == DEBYE_OK;
    debye_destroy(probe);
    return found;
}

int main(void) {
    if (!has_gpu()) {
        puts("SKIPPED: there is no GPU");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        CASE(with_only_the_scale_free), CASE(with_lengths_free_and_an_instrument),
        CASE(against_a_pdf), CASE(with_widths_that_depend_on_the_distance)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
