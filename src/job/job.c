/* The calls of debye.h that make a job, set it up and hand out its results. */
#include "job/job.h"

#include <stdlib.h>

#include "output/output.h"
#include "parallel/rank_group.h"

const char *debye_version(void) {
    return DEBYE_VERSION;
}

const char *debye_back_ends(void) {
    return sum_back_ends();
}

/* Every note and warning passes through this. A message never holds a line break. */
static void hear(debye_note_kind kind, const char *message, void *context) {
    debye_job *job = context;
    /* Parts read the same files, and what is said of one is not said again. */
    if (job->work.joint.part_count > 1) {
        if (strstr(text_string(&job->work.said), message))
            return;
        text_add(&job->work.said, "%s\n", message);
    }
    if (kind == DEBYE_WARNING)
        text_add(&job->work.warnings, "%s\n", message);
    if (job->receiver.note)
        job->receiver.note(kind, message, job->receiver.note_context);
}

debye_job *debye_create(void) {
    debye_job *job = calloc(1, sizeof *job);
    if (job)
        job->caller = (listener){.note = hear, .note_context = job};
    for (int id = 0; job && id < SETTING_COUNT; id++) {
        if (settings_restore(&job->settings, (setting_id)id, NULL) != DEBYE_OK) {
            debye_destroy(job);
            return NULL;
        }
    }
    if (job)
        job->context = sum_context_create(&job->caller);
    if (job && job->context)
        return job;
    debye_destroy(job);
    return NULL;
}

void debye_destroy(debye_job *job) {
    if (!job)
        return;
    job_forget(job);
    settings_release(&job->settings);
    pool_release(&job->run_files.memory);
    memory_batch_release(&job->atoms);
    pool_release(&job->data_memory);
    text_release(&job->report);
    sum_context_destroy(job->context);
    free(job);
}

void debye_on_note(debye_job *job, debye_note_fn note, void *context) {
    job->receiver = (listener){.note = note, .note_context = context};
}

void debye_on_progress(debye_job *job, debye_progress_fn progress, void *context) {
    job->caller.progress = progress;
    job->caller.progress_context = context;
}

debye_status debye_read_run_file(debye_job *job, const char *path, debye_error *error) {
    job_forget(job);
    return run_file_read(&job->settings, path, &job->run_files, &job->caller, error);
}

debye_status debye_set(debye_job *job, const char *name, const char *value, debye_error *error) {
    job_forget(job);
    if (value)
        return run_file_set(&job->settings, span_trim(span_of(name)), span_of(value), error);
    return settings_assign_named(&job->settings, span_of(name), NULL, error);
}

/* The values may be the job's own results, which therefore go last. */
static debye_status set_given(debye_job *job, const char *name, given_value given,
                              debye_error *error) {
    given.source = SOURCE_CALLER;
    TRY(settings_assign_named(&job->settings, span_of(name), &given, error));
    job_forget(job);
    return DEBYE_OK;
}

debye_status debye_set_numbers(debye_job *job, const char *name, const double *numbers,
                               size_t count, debye_error *error) {
    return set_given(job, name, (given_value){.count = count, .numbers = numbers}, error);
}

debye_status debye_set_strings(debye_job *job, const char *name, const char *const *strings,
                               size_t count, debye_error *error) {
    return set_given(job, name, (given_value){.count = count, .strings = strings}, error);
}

debye_status debye_ask_for(debye_job *job, const char *name, bool wanted, debye_error *error) {
    const curve_kind which = curve_named(name);
    if (which == CURVE_KINDS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no table '%.*s'; ask for intensity, structure_factor, pdf or "
                    "distances",
                    SHOWN(span_of(name)));
    job_forget(job);
    job->asked[which] = wanted;
    return DEBYE_OK;
}

bool debye_saves_checkpoints(const debye_job *job) {
    return job->settings.of[CHECKPOINT_FILE].text != NULL;
}

void debye_set_transport(debye_job *job, const debye_transport *transport) {
    job_forget(job);
    job->transport = transport ? *transport : (debye_transport){0};
}

debye_status debye_serve(const debye_transport *transport, debye_progress_fn progress,
                         void *context, debye_error *error) {
    return rank_group_serve(transport,
                            &(listener){.progress = progress, .progress_context = context}, error);
}

void debye_dismiss(const debye_transport *transport) {
    rank_group_dismiss(transport);
}

const debye_table *debye_result(const debye_job *job, const char *name) {
    const job_results *results = job->work.results;
    if (!results || !results->has_run)
        return NULL;
    span own = span_of(name), entry;
    if (setting_cut_holder(&own, &entry) == DATASETS && results->joint->has_datasets) {
        const joint_model *joint = results->joint;
        size_t dataset = 0;
        while (dataset < joint->dataset_count &&
               !span_is(entry, joint_name(joint, DATASETS, dataset)))
            dataset++;
        if (dataset == joint->dataset_count)
            return NULL;
        results += dataset * joint->phase_count;
        name = own.at;
    }
    const curve_kind which = curve_named(name);
    if (results->fit && span_is(span_of(name), "fit"))
        return &results->fit->table;
    if (results->fit && span_is(span_of(name), "screening"))
        return results->fit->rows.count ? &results->fit->screening : NULL;
    if (results->fit && span_is(span_of(name), "sizes"))
        return results->fit->found->sizes.table.rows ? &results->fit->found->sizes.table : NULL;
    return which < CURVE_KINDS && results->curves.calc->view.request.wants[which]
               ? &results->curves.mean[which]
               : NULL;
}

const debye_table *debye_frame_result(debye_job *job, const char *name, size_t index) {
    job_results *results = job->work.results;
    const bool there = debye_result(job, name) && index < results->blocks.count &&
                       blocks_read(&results->blocks, index, results->curves.calc, curve_named(name),
                                   NULL) == DEBYE_OK;
    return there ? &results->blocks.table : NULL;
}

size_t debye_frame_count(const debye_job *job) {
    const job_results *results = job->work.results;
    return results && results->has_run ? results->blocks.count : 0;
}

debye_status debye_copy_frames(debye_job *job, const char *name, size_t column, double *values,
                               size_t count, debye_error *error) {
    const debye_table *mean = debye_result(job, name);
    const size_t frames = debye_frame_count(job);
    if (!mean || frames == 0 || curve_named(name) == CURVE_KINDS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no table '%.*s' for each frame; request that table, and run a batch "
                    "or set output.frames = \"each\"",
                    SHOWN(span_of(name)));
    if (column >= mean->columns || count != frames * mean->rows)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s has %zu columns, numbered from 0, each with %zu frames of %zu rows; column "
                    "%zu was asked for, with room for %zu numbers",
                    name, mean->columns, frames, mean->rows, column, count);
    job_results *results = job->work.results;
    for (size_t i = 0; i < frames; i++) {
        TRY(blocks_read(&results->blocks, i, results->curves.calc, curve_named(name), error));
        memcpy(&values[i * mean->rows], results->blocks.table.column[column],
               mean->rows * sizeof *values);
    }
    return DEBYE_OK;
}

const char *debye_report(debye_job *job) {
    if (!job->is_described)
        return NULL;
    text_clear(&job->report);
    report_add(job->work.results, &job->report);
    return job->report.failed ? NULL : text_string(&job->report);
}
