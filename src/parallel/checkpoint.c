/* Keeps the records of sums. */
#include "parallel/checkpoint.h"

#include <stdlib.h>

#include "base/error.h"
#include "gpu.h"
#include "parallel/pack.h"

/* A fit may make any number of sums between two resume points. The first are kept, since a resumed
   run comes to them first. */
static const size_t most_result_bytes = (size_t)1 << 28;

sum_key sum_key_of(const sum_job *job, const sum_options *options) {
    sum_key key;
    sum_job copy = *job;
    archive points = archive_digester(&key.points);
    pack_points(&points, &copy, NULL);
    (void)archive_real(&points, options->tolerance);
    (void)archive_text(&points, options->method);
    archive factors = archive_digester(&key.factors);
    pack_factors(&factors, &copy);
    return key;
}

sum_record *checkpoint_add_record(checkpoint *self, sum_key key) {
    sum_record *record = calloc(1, sizeof *record);
    if (!record)
        return NULL;
    *record = (sum_record){.next = self->records, .key = key, .share = checkpoint_sum_share(self)};
    return self->records = record;
}

sum_record *checkpoint_record(checkpoint *self, sum_key key) {
    sum_record *unfinished = NULL;
    for (sum_record *record = self->records; record; record = record->next) {
        if (record->key.points != key.points)
            continue;
        if (record->result.size == 0)
            unfinished = record;
        else if (record->key.factors == key.factors)
            return record;
    }
    return unfinished ? unfinished : checkpoint_add_record(self, key);
}

void record_drop_pass(sum_record *record) {
    units_release(&record->done);
    pool_release(&record->memory);
    record->total = (tally){0};
    record->pass = 0;
    record->units = 0;
}

void checkpoint_finish(checkpoint *self, sum_key key, const sum_job *job, const sum_plan *plan,
                       const sum_result *result) {
    sum_record *record = checkpoint_record(self, key);
    if (!record || record->result.size)
        return;
    record->key = key;
    sum_result copy = *result;
    record_drop_pass(record);
    record->plan = *plan;
    self->has_news = true;
    if (self->result_bytes < most_result_bytes)
        pack_result(&record->result, job, &copy);
    if (record->result.failed)
        archive_release(&record->result);
    self->result_bytes += record->result.size;
}

bool plan_adopt(sum_plan *plan, const sum_plan *stored, const sum_options *options) {
    gpu_description gpu;
    const bool on_gpu = stored->device == SUM_DEVICE_GPU;
    if (!stored->method || (on_gpu && gpu_describe(options->gpu, &gpu, NULL) != DEBYE_OK))
        return false;
    const int threads = plan->threads;
    *plan = *stored;
    plan->threads = threads;
    if (on_gpu)
        (void)snprintf(plan->device_name, sizeof plan->device_name, "gpu:%d", options->gpu);
    return true;
}

debye_status record_recall(const sum_record *record, const sum_job *job, const sum_options *options,
                           sum_plan *plan, sum_result *result, debye_error *error) {
    archive stored = archive_reader(record->result.bytes, record->result.size);
    *result = (sum_result){0};
    pack_result(&stored, job, result);
    result->seconds = 0;
    (void)plan_adopt(plan, &record->plan, options);
    return stored.failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
}

static void drop_records(checkpoint *self) {
    while (self->records) {
        sum_record *record = self->records;
        self->records = record->next;
        record_drop_pass(record);
        archive_release(&record->result);
        free(record);
    }
    self->result_bytes = 0;
    self->has_found_records = false;
}

void checkpoint_pass_resume_point(checkpoint *self, resume_point reached) {
    if (reached.frames != self->last.frames) {
        drop_records(self);
        self->has_news = true;
    }
    self->last = reached;
}

static double part_done(const sum_record *record) {
    const double begun = record->units ? (double)record->done.units / (double)record->units : 0;
    return record->result.size ? 1 : begun;
}

/* Of the work between the resume points. A fit may make more sums than were expected. */
static double records_fraction(const checkpoint *self) {
    double all = 0, done = 0;
    for (const sum_record *record = self->records; record; record = record->next) {
        all += record->share;
        done += record->share * part_done(record);
    }
    return done / greater(all, 1);
}

double checkpoint_fraction(const checkpoint *self) {
    return lesser(self->last.done + self->last.share * records_fraction(self), 1);
}

uint64_t checkpoint_equal_sums(const checkpoint *self) {
    double done = 0;
    for (const sum_record *record = self->records; record; record = record->next)
        done += part_done(record);
    const double fraction = records_fraction(self);
    return fraction > 0 ? (uint64_t)ceil(lesser((1 - 1e-9) * done / fraction, 0x1p53))
                        : self->last.sums;
}

void checkpoint_try_saving(checkpoint *self) {
    debye_error cause;
    const bool failed = checkpoint_save(self, &cause) != DEBYE_OK;
    if (failed && !self->is_failing)
        self->trouble = cause;
    self->is_failing = failed;
}

void checkpoint_tell_trouble(checkpoint *self, const listener *caller) {
    if (*self->trouble.message)
        tell(caller, DEBYE_WARNING, "%s; the run continues, and will try again",
             self->trouble.message);
    *self->trouble.message = '\0';
}

void checkpoint_release(checkpoint *self) {
    drop_records(self);
    archive_release(&self->state);
}
