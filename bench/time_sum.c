/* Times the engines on model systems, and gives each time its error.

   Each line of standard input is a case, as words such as `shape=gold atoms=1e6 method=histogram`.
   A word holds until it is given again, or until a line begins with `anew`. Each case prints one
   line of JSON. With `repeats=0` it is planned and not run; with `write=NAME` it is written to
   files for other programs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "systems.h"
#include "textbook.h"

enum { WORD = 32, MOST_REPEATS = 15 };

typedef struct {
    char key[WORD];
    char value[WORD];
    bool of_system; /* changing it means another system or another truth */
} setting;

static const setting defaults[] = {
    {"shape", "gold", true},
    {"atoms", "50000", true},
    {"seed", "1", true},
    {"species", "1", true},
    {"dopant", "0", true},
    {"contrast", "0", true},
    {"channels", "0", true},
    {"occupancy", "0", true},
    {"biso", "0", true},
    {"q_max", "30", true},
    {"q_count", "600", true},
    {"uneven", "0", true},
    {"cutoff", "0", true},
    {"sharp", "0", true},
    {"grains", "0", true},
    /* If not 0, the pairs within 30 A are counted in this many shells, which is exact. */
    {"shells", "0", true},
    /* Without exact counts: `direct` or `histogram` at truth_tolerance, or `none` even with them.
     */
    {"truth", "direct", true},
    {"truth_tolerance", "1e-9", true},
    {"method", "auto", false},
    {"device", "auto", false},
    {"tolerance", "1e-4", false},
    {"threads", "0", false},
    {"instructions", "best", false},
    {"memory", "0", false},
    {"gpu_memory", "0", false},
    {"shared_kb", "0", false},
    {"repeats", "3", false},
    /* With 1, the repeats are as a job's further frames: with its plan, and default threads. */
    {"again", "0", false},
    {"name", "", false},
    {"write", "", false},
};

enum { SETTINGS = sizeof defaults / sizeof defaults[0] };
static setting settings[SETTINGS];
/* All cases are as if of one job. */
static sum_context *context;

static setting *find(const char *key) {
    for (size_t k = 0; k < SETTINGS; k++)
        if (strcmp(settings[k].key, key) == 0)
            return &settings[k];
    (void)fprintf(stderr, "time_sum: unknown word '%s'\n", key);
    exit(2);
}

static const char *word(const char *key) {
    return find(key)->value;
}

static bool is(const char *key, const char *value) {
    return strcmp(word(key), value) == 0;
}

static double number(const char *key) {
    return strtod(word(key), NULL);
}

/* Whether the system has changed. */
static bool read_case(char *line) {
    setting before[SETTINGS];
    memcpy(before, settings, sizeof settings);
    char *rest = NULL;
    for (char *key = strtok_r(line, " \n", &rest); key; key = strtok_r(NULL, " \n", &rest)) {
        char *value = key + strcspn(key, "=");
        if (*value)
            *value++ = '\0';
        if (strcmp(key, "anew") == 0)
            memcpy(settings, defaults, sizeof settings);
        else
            (void)snprintf(find(key)->value, WORD, "%s", value);
    }
    for (size_t k = 0; k < SETTINGS; k++)
        if (settings[k].of_system && strcmp(settings[k].value, before[k].value) != 0)
            return true;
    return false;
}

static model_system make_system(void) {
    model_system system = system_make(&(system_recipe){
        .shape = word("shape"),
        .atoms = (size_t)number("atoms"),
        .seed = (uint64_t)number("seed"),
        .species = (int)number("species"),
        .dopant = number("dopant"),
        .contrast = number("contrast") != 0,
        .channels = (int)number("channels"),
        .occupancy = number("occupancy"),
        .biso = number("biso"),
        .q_max = number("q_max"),
        .q_count = (size_t)number("q_count"),
        .cutoff = number("cutoff"),
        .grains = (int)number("grains"),
        .sharp = number("sharp") != 0,
        .uneven = number("uneven") != 0,
    });
    if (number("shells") > 0)
        system.job.shells = (sum_shells){(size_t)number("shells"), 0, 30 / number("shells")};
    return system;
}

/* For other programs: NAME.xyz, and NAME.truth with q and the true intensity. */
static bool write_system(const model_system *system, const double *truth) {
    char path[2 * WORD];
    (void)snprintf(path, sizeof path, "%s.xyz", word("write"));
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    const sum_job *job = &system->job;
    (void)fprintf(file, "%zu\n%s", job->points.count, job->periodic ? "Lattice=\"" : word("shape"));
    for (int n = 0; job->periodic && n < 9; n++)
        (void)fprintf(file, "%.9f%c", job->periodic->edge[n / 3][n % 3], n < 8 ? ' ' : '"');
    (void)fputc('\n', file);
    for (const double *p = job->points.xyz; p < job->points.xyz + 3 * job->points.count; p += 3)
        (void)fprintf(file, "Au %.9f %.9f %.9f\n", p[0], p[1], p[2]);
    (void)snprintf(path, sizeof path, "%s.truth", word("write"));
    if (fclose(file) != 0 || !(file = fopen(path, "w")))
        return false;
    for (size_t k = 0; truth && k < job->q_count; k++)
        (void)fprintf(file, "%.17g %.17g\n", job->q[k], truth[k]);
    return fclose(file) == 0;
}

static debye_status run_once(const model_system *system, bool is_first, sum_plan *plan,
                             sum_result *result, debye_error *error) {
    if (is("method", "textbook"))
        return textbook_run(system, plan, result, error);
    setenv("DEBYE_GPU_SHARED_KB", word("shared_kb"), 1);
    const sum_options options = {
        .tolerance = number("tolerance"),
        .method = is("method", "auto") ? NULL : word("method"),
        .device = is("device", "cpu")   ? SUM_DEVICE_CPU
                  : is("device", "gpu") ? SUM_DEVICE_GPU
                                        : SUM_DEVICE_AUTO,
        .threads = (int)number("threads"),
        .spares_threads = is("again", "1"),
        .memory = number("memory"),
        .gpu_memory = number("gpu_memory"),
        .instructions = is("instructions", "best") ? NULL : word("instructions"),
        .context = context,
    };
    if (is("repeats", "0"))
        return sum_make_plan(&system->job, &options, plan, error);
    if (is("again", "1") && !is_first)
        return sum_run(&system->job, &options, plan, result, error);
    return system_run(system, &options, plan, result, error);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_settings(void) {
    printf("{");
    for (size_t k = 0; k < SETTINGS; k++)
        printf("\"%s\": \"%s\", ", settings[k].key, settings[k].value);
}

static bool time_case(const model_system *system, const double *truth) {
    const int repeats = (int)fmin(fmax(number("repeats"), 1), MOST_REPEATS);
    double seconds[MOST_REPEATS] = {0};
    sum_plan plan = {0};
    sum_result result = {0};
    debye_error error;
    print_settings();
    for (int n = 0; n < repeats; n++) {
        pool_release(&result.memory);
        if (run_once(system, n == 0, &plan, &result, &error) != DEBYE_OK) {
            pool_release(&result.memory);
            printf("\"failed\": true}\n");
            (void)fprintf(stderr, "time_sum: %s\n", error.message);
            return false;
        }
        seconds[n] = result.seconds;
    }
    qsort(seconds, (size_t)repeats, sizeof *seconds, by_value);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\"count\": %zu, \"used\": \"%s\", \"on\": \"%s\", \"processor\": \"%s\", "
           "\"threads_used\": %d, \"seconds\": %.5g, \"planned_seconds\": %.3g, "
           "\"planned_bytes\": %.3g, \"peak_bytes\": %.3g, \"passes\": %d, \"estimate\": %.3g",
           system->job.points.count, plan.method, plan.device_name, plan.processor, plan.threads,
           seconds[repeats / 2], plan.seconds, plan.bytes, 1024 * (double)usage.ru_maxrss,
           result.passes, result.error_estimate);
    if (truth && result.intensity)
        printf(", \"error\": %.3g", fmin(system_error(system, result.intensity, truth), 1e300));
    printf("}\n");
    pool_release(&result.memory);
    return true;
}

int main(void) {
    model_system system = {0};
    const double *truth = NULL;
    bool fine = true;
    char line[1024];
    memcpy(settings, defaults, sizeof settings);
    context = sum_context_create(&(listener){0});
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    while (fgets(line, sizeof line, stdin)) {
        if (read_case(line) || !system.job.q) {
            pool_release(&system.memory);
            system = make_system();
            truth = is("truth", "none") ? NULL : system_lattice_truth(&system);
            if (!truth && !is("truth", "none"))
                truth = system_truth_by(&system, word("truth"), SUM_DEVICE_AUTO,
                                        number("truth_tolerance"));
        }
        fine = (is("write", "") ? time_case(&system, truth) : write_system(&system, truth)) && fine;
        find("write")->value[0] = '\0';
    }
    pool_release(&system.memory);
    sum_context_destroy(context);
    return !fine;
}
