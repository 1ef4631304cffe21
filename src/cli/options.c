/* Reads the command line into a job. */
#include "options.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

enum { OPTION_DESCRIBE = 256, OPTION_VALIDATE, OPTION_QUIET };

static const struct option long_options[] = {
    {"config", required_argument, NULL, 'c'},
    {"set", required_argument, NULL, 's'},
    {"output", required_argument, NULL, 'o'},
    {"describe", no_argument, NULL, OPTION_DESCRIBE},
    {"validate", no_argument, NULL, OPTION_VALIDATE},
    {"quiet", no_argument, NULL, OPTION_QUIET},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

void options_print_help(FILE *stream) {
    (void)fputs(
        "Usage: debye [-c run.cfg] [-s KEY=VALUE]... [-o FILE] [STRUCTURE]...\nCompute the Debye "
        "scattering equation for a set of atoms, to a stated error.\n\n  -c, --config FILE     "
        "read settings from a run file\n  -s, --set KEY=VALUE   set one setting, overriding the "
        "run file\n  -o, --output FILE     write the pattern to FILE, not to standard output\n     "
        " --describe        read the input and print the report; compute nothing\n      --validate "
        "       run, then check the result against the GSL reference\n      --quiet           "
        "print no progress or notes\n  -h, --help            print this help\n  -V, --version      "
        "   print the version and the back ends built in\n\nSTRUCTURE is XYZ, PDB, CIF, GRO, a "
        "LAMMPS or VASP file, a trajectory, or rows of\nx y z; plain or gzipped. debye-formats(5) "
        "says what is read of each.\n\nSettings, with their defaults:\n",
        stream);
    for (size_t i = 0; debye_setting_at(i); i++) {
        const debye_setting *setting = debye_setting_at(i);
        (void)fprintf(stream, "  %-27s%-9s%s\n", setting->name,
                      setting->fallback ? setting->fallback : "", setting->summary);
    }
    (void)fputs("\n"
                "Example: debye -s radiation=neutron -s q.max=12 -o gold.dat gold.xyz\n"
                "The manual is in debye(1), debye.cfg(5) and debye-formats(5).\n",
                stream);
}

__attribute__((format(printf, 2, 3))) static void explain(debye_error *error, const char *format,
                                                          ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

#define BAD_USAGE(error, ...) (explain((error), __VA_ARGS__), DEBYE_BAD_INPUT)

static int next_option(int argc, char **argv) {
    return getopt_long(argc, argv, ":c:s:o:hV", long_options, NULL);
}

/* The first pass finds what is asked, so that --help works whatever the settings are. */
static debye_status read_task(int argc, char **argv, options *chosen, debye_error *error) {
    int configs = 0, outputs = 0;
    bool describe = false, validate = false;
    for (int option = 0; (option = next_option(argc, argv)) != -1;) {
        if (option == 'h' || option == 'V') {
            chosen->asked = option == 'h' ? TASK_HELP : TASK_VERSION;
            return DEBYE_OK;
        }
        if (option == ':')
            return BAD_USAGE(error, "%s needs a value; see debye --help", argv[optind - 1]);
        if (option == '?' && optopt > ' ' && optopt <= '~')
            return BAD_USAGE(error, "unknown option '-%c'; see debye --help", optopt);
        if (option == '?')
            return BAD_USAGE(error, "unknown option '%s'; see debye --help", argv[optind - 1]);
        configs += option == 'c';
        outputs += option == 'o';
        describe |= option == OPTION_DESCRIBE;
        validate |= option == OPTION_VALIDATE;
        chosen->quiet |= option == OPTION_QUIET;
    }
    if (configs > 1)
        return BAD_USAGE(error, "-c is given twice; let one run file @include the other");
    if (outputs > 1)
        return BAD_USAGE(error, "-o is given twice; keep one");
    if (describe && validate)
        return BAD_USAGE(error,
                         "--describe computes nothing, so it cannot be used with --validate");
    chosen->asked = describe ? TASK_DESCRIBE : validate ? TASK_VALIDATE : TASK_RUN;
    return DEBYE_OK;
}

static debye_status apply_set(debye_job *job, const char *assignment, debye_error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return BAD_USAGE(error, "--set takes KEY=VALUE, as in -s q.max=12, not '%s'", assignment);
    char name[128];
    (void)snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    return debye_set(job, name, equals + 1, error);
}

static debye_status apply_structures(debye_job *job, char **paths, size_t count,
                                     debye_error *error) {
    const char *ending = strrchr(paths[0], '.');
    if (ending && strcmp(ending, ".cfg") == 0)
        return BAD_USAGE(error, "'%s' was given as a structure; a run file follows -c", paths[0]);
    return debye_set_strings(job, "structure.file", (const char *const *)paths, count, error);
}

debye_status options_apply(int argc, char **argv, options *chosen, debye_job *job,
                           debye_error *error) {
    *chosen = (options){0};
    debye_status status = read_task(argc, argv, chosen, error);
    if (chosen->asked == TASK_HELP || chosen->asked == TASK_VERSION)
        return status;
    optind = 0; /* starts getopt_long afresh */
    for (int option = 0; status == DEBYE_OK && (option = next_option(argc, argv)) != -1;) {
        const char *value = optarg;
        if (option == 'c')
            status = debye_read_run_file(job, value, error);
        else if (option == 's')
            status = apply_set(job, value, error);
        else if (option == 'o')
            status = debye_set_strings(job, "output.intensity", &value, 1, error);
    }
    if (status == DEBYE_OK && optind < argc)
        status = apply_structures(job, argv + optind, (size_t)(argc - optind), error);
    return status;
}
