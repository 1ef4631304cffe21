/* Gives arbitrary bytes to the parser that TARGET names. Whatever they are, it must end in a result
   or a refusal, within bounds and with nothing leaked. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "input/frames.h"
#include "input/inspect.h"
#include "io/curve.h"
#include "io/frame_extent.h"
#include "job/job.h"

#ifndef TARGET
#define TARGET "xyz"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void hear(debye_note_kind kind, const char *message, void *context) {
    (void)kind, (void)message, (void)context;
}

/* The length picks the settings, so that each meets every kind of damage. */
static debye_status read_structure(debye_job *job, const char *path, size_t size) {
    static const char *const settings[][2] = {
        {"structure.format", "auto"},
        {"structure.format", TARGET},
        {"structure.unwrap", "true"},
        {"structure.assembly", "1"},
        {"structure.altlocs", "all"},
        {"structure.types", "[\"Si\", \"O\"]"},
        {"radiation", "neutron"},
        {"structure.merge_models", "true"},
        {"structure.names", "({name = \"C*\"; as = \"CH2\";})"},
        {"structure.frames.last", "-1"},
        {"structure.select", "{column = \"type\"; values = 1;}"}};
    const char *const *chosen = settings[size % (sizeof settings / sizeof *settings)];
    TRY(debye_set(job, "structure.format", TARGET, NULL));
    TRY(debye_set(job, "compute.threads", size % 4 ? "1" : "2", NULL));
    TRY(debye_set(job, chosen[0], chosen[1], NULL));
    structure atoms = {.most_bytes = 1 << 20};
    frame_source source = {.of = job->settings.of,
                           .caller = &job->caller,
                           .atoms = &atoms,
                           .checks_all = size % 3 == 0};
    debye_status status = frames_open(&source, path, NULL);
    for (bool found = true; status == DEBYE_OK && found;) {
        status = frames_next(&source, &found, NULL);
        if (status == DEBYE_OK && found)
            status = inspect_atoms(&atoms, path, false, &job->caller, &(bool){0}, NULL);
    }
    frames_close(&source);
    structure_release(&atoms);
    return status;
}

static void walk_frames(int descriptor, size_t size) {
    for (trajectory_kind kind = TRAJECTORY_XTC; kind < TRAJECTORY_KINDS; kind++) {
        frame_walk walk = {.kind = kind, .descriptor = descriptor, .size = size};
        for (uint64_t before = 0; !walk.ended && frame_walk_on(&walk); before = walk.offset)
            if ((walk.offset <= before && !walk.ended) || walk.offset > size)
                abort();
    }
}

static debye_status read_curve(const debye_job *job, const char *path, size_t size) {
    pool memory = {0};
    curve measured;
    /* Each use, and data by the caller's columns. */
    const curve_query queries[] = {{CURVE_AS_DATA, X_Q, {0}, 0},
                                   {CURVE_AS_AXIS, X_TWO_THETA, {0}, 0},
                                   {CURVE_AS_FACTORS, X_Q, {0}, 0},
                                   {CURVE_AS_DATA, X_R, {2, 1, 4}, 3}};
    const debye_status status =
        curve_read(path, &queries[size % 4], &memory, &job->caller, &measured, NULL);
    if (status == DEBYE_OK) {
        (void)curve_seems_per_nm(&measured, false);
        (void)curve_seems_two_theta(&measured);
    }
    pool_release(&memory);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int descriptor = memfd_create("input", 0);
    debye_job *job = debye_create();
    if (descriptor < 0 || !job || write(descriptor, data, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    debye_on_note(job, hear, NULL);
    debye_status status = DEBYE_OK;
    if (strcmp(TARGET, "binary") == 0)
        walk_frames(descriptor, size);
    else if (strcmp(TARGET, "curve") == 0)
        status = read_curve(job, path, size);
    else if (strcmp(TARGET, "run-file") != 0)
        status = read_structure(job, path, size);
    /* An include would have the fuzzer open files that are not its own. */
    else if (!span_contains((span){(const char *)data, (const char *)data + size}, "include"))
        status = debye_read_run_file(job, path, NULL);
    if (status != DEBYE_OK && status != DEBYE_BAD_INPUT)
        abort();
    debye_destroy(job);
    (void)close(descriptor);
    return 0;
}
