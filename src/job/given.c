/* The calls of debye.h that take atoms and measured curves from memory. */
#include "job/job.h"
#include "settings/entries.h"

/* What is given from memory stands over a file that was named before it, and under one that is
   named later. */
static void displace(debye_job *job, setting_id id) {
    if (job->settings.of[id].source == SOURCE_CALLER)
        job->settings.of[id].source = SOURCE_RUN_FILE;
}

debye_status debye_set_batch(debye_job *job, const debye_batch *batch, debye_error *error) {
    job_forget(job);
    TRY(memory_batch_set(&job->atoms, batch, error));
    if (job->atoms.count > 0) {
        displace(job, STRUCTURE_FILE);
        displace(job, STRUCTURE_LIST);
    }
    return DEBYE_OK;
}

debye_status debye_set_structure(debye_job *job, const debye_structure *atoms, debye_error *error) {
    return debye_set_batch(
        job, &(debye_batch){atoms && atoms->count > 0, atoms, .are_frames = true}, error);
}

debye_status debye_set_atom_details(debye_job *job, const debye_atom_details *details,
                                    debye_error *error) {
    if (job->atoms.count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "details apply only to atoms given in memory; set the atoms first");
    if (job->atoms.kind != BATCH_SINGLE)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the details of a batch must be given with its members, in debye_set_batch");
    TRY(memory_atoms_describe(job->atoms.members, details, error));
    job_forget(job);
    return DEBYE_OK;
}

debye_status debye_set_atoms(debye_job *job, size_t count, const double *xyz,
                             const char *const *labels, debye_error *error) {
    return debye_set_structure(
        job, &(debye_structure){.count = count, .xyz = xyz, .labels = labels}, error);
}

debye_status debye_move_atoms(debye_job *job, size_t count, const double *xyz, const double *cell,
                              debye_error *error) {
    TRY(memory_batch_move(&job->atoms, count, xyz, cell, error));
    job_forget(job);
    return DEBYE_OK;
}

static debye_status copy_curve(const debye_curve *from, const char *name, pool *memory, curve *data,
                               debye_error *error) {
    static const char *const names[] = {"x", "y", "sigma"};
    const double *const columns[] = {from->x, from->y, from->sigma};
    const size_t rows = from->count;
    if (!columns[0] || !columns[1] || rows == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s: a curve needs points, with both x and y", name);
    const size_t count = columns[2] ? 3 : 2;
    double *values = pool_take(memory, rows, count * sizeof *values);
    size_t *line = POOL_ARRAY(memory, size_t, rows);
    if (!values || !line)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows; row++) {
        line[row] = row;
        for (size_t i = 0; i < count; i++) {
            values[i * rows + row] = columns[i][row];
            if (!isfinite(columns[i][row]))
                return FAIL(error, DEBYE_BAD_INPUT, "%s:%zu: %s is %g; leave the point out", name,
                            row, names[i], columns[i][row]);
        }
    }
    *data = (curve){.name = name,
                    .rows = rows,
                    .columns = count,
                    .x = values,
                    .y = values + rows,
                    .sigma = columns[2] ? values + 2 * rows : NULL,
                    .line = line,
                    .first = values[0],
                    .last = values[rows - 1],
                    .is_as_it_stands = true};
    return DEBYE_OK;
}

/* The values may be the job's own results, which therefore go last. */
debye_status debye_set_data(debye_job *job, size_t count, const double *x, const double *y,
                            const double *sigma, debye_error *error) {
    pool memory = {0};
    curve data = {0};
    const debye_status status =
        count ? copy_curve(&(debye_curve){count, x, y, sigma}, "data", &memory, &data, error)
              : DEBYE_OK;
    if (status != DEBYE_OK) {
        pool_release(&memory);
        return status;
    }
    job_forget(job);
    pool_release(&job->data_memory);
    job->data = data;
    job->data_memory = memory;
    if (count)
        displace(job, FIT_DATA);
    return DEBYE_OK;
}

/* Sets an input to `count` things in memory, whose pool it then owns. So they follow the rules of
   any setting, in a phase or a data set too. */
static debye_status set_input(debye_job *job, span name, setting_id id, const void *things,
                              size_t count, pool *memory, debye_error *error) {
    const char **texts = POOL_ARRAY(memory, const char *, count);
    if (!texts)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        texts[i] = "(from memory)";
    const given_value given = {.source = SOURCE_CALLER, .count = count, .strings = texts};
    TRY(settings_assign_named(&job->settings, name, count ? &given : NULL, error));
    job_forget(job);
    entry_visit visit;
    TRY(entries_enter(&job->settings, name, &visit, error));
    visit.settings->of[id].in_memory = count ? things : NULL;
    pool_adopt(&visit.settings->of[id].memory, memory);
    return DEBYE_OK;
}

static debye_status set_curves(debye_job *job, span name, const debye_curve *curves, size_t count,
                               pool *memory, debye_error *error) {
    span own = name, entry;
    (void)setting_cut_holder(&own, &entry);
    const setting_id id = setting_named(own);
    if (id != FIT_DATA && id != FIT_BLANK)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "'%.*s' takes no curves; only fit.data and fit.blank do, including those of a data set",
            SHOWN(name));
    curve *made = POOL_ARRAY(memory, curve, count);
    const char *shown = text_copy(memory, name);
    if (!made || !shown)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        TRY(copy_curve(&curves[i], shown, memory, &made[i], error));
    return set_input(job, name, id, made, count, memory, error);
}

debye_status debye_set_curves(debye_job *job, const char *name, const debye_curve *curves,
                              size_t count, debye_error *error) {
    pool memory = {0};
    const debye_status status =
        set_curves(job, span_of(name), curves, curves ? count : 0, &memory, error);
    pool_release(&memory);
    return status;
}

static debye_status set_phase_atoms(debye_job *job, const char *phase_name,
                                    const debye_batch *batch, text_buffer *name, pool *memory,
                                    debye_error *error) {
    if (!*phase_name || strpbrk(phase_name, ".*"))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "'%.*s' is not a valid phase name; it must have no dot and no star",
                    SHOWN(span_of(phase_name)));
    text_add(name, "phases.%s.structure.file", phase_name);
    memory_batch *made = POOL_ARRAY(memory, memory_batch, 1);
    if (!made || name->failed)
        return OUT_OF_MEMORY(error);
    debye_error cause;
    const debye_status status = memory_batch_set(made, batch, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "phase '%s': %s", phase_name, cause.message);
    pool_adopt(memory, &made->memory);
    return set_input(job, span_of(text_string(name)), STRUCTURE_FILE, made, made->count > 0, memory,
                     error);
}

debye_status debye_set_phase_atoms(debye_job *job, const char *phase_name, const debye_batch *batch,
                                   debye_error *error) {
    pool memory = {0};
    text_buffer name = {0};
    const debye_status status = set_phase_atoms(job, phase_name, batch, &name, &memory, error);
    text_release(&name);
    pool_release(&memory);
    return status;
}
