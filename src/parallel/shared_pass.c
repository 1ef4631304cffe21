/* One sum, with the units of each pass distributed among the ranks and its tally kept in a record.
 */
#include <string.h>

#include "gpu.h"
#include "parallel/pack.h"
#include "parallel/rank_group.h"
#include "parallel/scheduler.h"

/* What follows a pass cannot be stopped, so one that took this many seconds is saved first. */
static const double long_pass = 30;

/* Lets a worker run a session. */
typedef struct {
    const engine *method;
    session *pass;
} pass_labour;

static bool on_progress(double fraction, void *context) {
    (void)fraction;
    worker *self = context;
    session *pass = ((pass_labour *)self->context)->pass;
    const order_kind order = worker_goes_on(self, pass->reached);
    if (order == ORDER_PAUSE)
        pass->paused = true;
    return order != ORDER_LEAVE;
}

static debye_status run_range(worker *self, archive *supplies, uint64_t *next, uint64_t end,
                              debye_error *error) {
    (void)supplies;
    const pass_labour *labour = self->context;
    const sum_options watched = {.progress = on_progress, .progress_context = self};
    return session_run(labour->pass, labour->method, &watched, next, end, error);
}

static void clear_tally(const tally *total) {
    memset(total->word, 0, total->count * sizeof(wide));
}

static debye_status give_tally(worker *self, archive *results, debye_error *error) {
    session *pass = ((pass_labour *)self->context)->pass;
    if (pass->gpu)
        TRY(gpu_collect(pass->gpu, &pass->total, error));
    archive_write(results, pass->total.word, pass->total.count * sizeof(wide));
    clear_tally(&pass->total);
    return DEBYE_OK;
}

static void work_on(worker *self, const engine *method, session *pass, const sum_options *options) {
    const hardware *machine = pass->machine;
    pass_labour labour = {method, pass};
    self->run = run_range;
    self->give = give_tally;
    self->context = &labour;
    self->progress = options->progress;
    self->progress_context = options->progress_context;
    /* Enough to fill the device, unless the units are so few that each must do that. */
    const uint64_t on_gpu = fewer((size_t)machine->gpu.multiprocessors, pass->units / 4096);
    self->least = method->run_unit ? (uint64_t)machine->threads : on_gpu + 1;
    self->most = UINT64_MAX;
    worker_work(self);
    self->context = NULL;
}

/* What the other ranks need of a pass. */
typedef struct {
    sum_job job;
    sum_plan plan;
    int pass;
    uint64_t units, words;
} pass_call;

static void pack_call(archive *message, pass_call *call, pool *memory) {
    pack_points(message, &call->job, memory);
    pack_plan(message, &call->plan);
    call->pass = (int)archive_whole(message, (uint64_t)call->pass);
    call->units = archive_whole(message, call->units);
    call->words = archive_whole(message, call->words);
}

/* Whether an engine, given a tuning, has kept it and come to the same units. */
static bool is_as_planned(const session *pass, const sum_tuning *tuning, uint64_t units,
                          size_t words) {
    return pass->units == units && pass->total.count == words &&
           digest_add(0, pass->tuning->value, sizeof tuning->value) ==
               digest_add(0, tuning->value, sizeof tuning->value);
}

/* ---- The other ranks ---- */

typedef struct {
    pass_call call;
    worker own;
    bool has_worked;
} served_pass;

static debye_status serve_units(const engine *method, session *pass, const sum_options *options,
                                void *context, debye_error *error) {
    served_pass *self = context;
    TRY(method->start(pass, error));
    if (!is_as_planned(pass, &self->call.plan.tuning, self->call.units, self->call.words))
        return FAIL(error, DEBYE_FAILED, "it divides the work differently from rank 0");
    work_on(&self->own, method, pass, options);
    self->has_worked = true;
    /* The rest of the sum is rank 0's. */
    return DEBYE_STOPPED;
}

void serve_pass(const comm *link, const sum_options *options) {
    served_pass self = {.own = {.link = link}};
    archive message = {0};
    pool memory = {0};
    sum_result result = {0};
    comm_receive_with_all(link, &message);
    pack_call(&message, &self.call, &memory);
    sum_plan plan = self.call.plan;
    debye_status status = DEBYE_OK;
    if (message.failed || !plan.method)
        status = OUT_OF_MEMORY(&self.own.cause);
    else if (plan.device == SUM_DEVICE_CPU || options->gpu_memory > 0)
        status = sum_run_with(&self.call.job, options,
                              &(unit_runner){serve_units, &self, self.call.pass}, &plan, &result,
                              &self.own.cause);
    if (!self.has_worked) {
        self.own.status = status;
        worker_work(&self.own);
    }
    pool_release(&result.memory);
    pool_release(&memory);
    archive_release(&message);
}

/* ---- Rank 0 ---- */

typedef struct {
    rank_group *group;
    const sum_job *job;
    const sum_plan *plan;
    const sum_result *result;
    sum_record *record;
} led_sum;

static void write_call(archive *message, void *context) {
    const led_sum *self = context;
    const sum_record *record = self->record;
    pass_call call = {*self->job, record->plan, record->pass, record->units, record->total.count};
    pack_call(message, &call, NULL);
}

static void call_others(void *context) {
    const led_sum *self = context;
    rank_group_call_all(self->group, CALL_PASS);
    comm_to_all(&self->group->link, write_call, context);
}

static bool add_tally(archive *results, void *context) {
    const tally *total = &((const led_sum *)context)->record->total;
    const char *words = archive_read(results, total->count * sizeof(wide));
    for (size_t k = 0; words && k < total->count; k++) {
        wide word = 0;
        memcpy(&word, words + k * sizeof word, sizeof word);
        total->word[k] += word;
    }
    return words != NULL;
}

static debye_status begin_record(const led_sum *self, const session *pass, debye_error *error) {
    sum_record *record = self->record;
    if (record->pass == self->result->passes) {
        if (is_as_planned(pass, &record->plan.tuning, record->units, record->total.count))
            return DEBYE_OK;
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the checkpoint is from a build that divides the work differently; finish "
                    "it with that build, or remove it to start again",
                    self->group->saved->path);
    }
    record_drop_pass(record);
    wide *words = POOL_ARRAY(&record->memory, wide, pass->total.count);
    if (!words)
        return OUT_OF_MEMORY(error);
    record->total = (tally){pass->total.count, words};
    record->plan = *self->plan;
    record->pass = self->result->passes;
    record->units = pass->units;
    return DEBYE_OK;
}

static debye_status lead_units(const engine *method, session *pass, const sum_options *options,
                               void *context, debye_error *error) {
    led_sum *self = context;
    rank_group *group = self->group;
    sum_record *record = self->record;
    TRY(method->start(pass, error));
    TRY(begin_record(self, pass, error));
    const double began = hardware_clock();
    if (record->done.units < record->units) {
        const schedule_terms terms = {.units = pass->units,
                                      .done = &record->done,
                                      .take_in = add_tally,
                                      .context = self,
                                      .link = group->shares ? &group->link : NULL,
                                      .saved = group->saved,
                                      .caller = group->caller};
        worker own = {.fraction = (double)record->done.units / (double)record->units};
        TRY(scheduler_open(&terms, call_others, &pass->memory, &own.here, error));
        work_on(&own, method, pass, options);
        TRY(scheduler_close(own.here, error));
    }
    if (group->saved && hardware_clock() - began > long_pass)
        checkpoint_try_saving(group->saved);
    memcpy(pass->total.word, record->total.word, record->total.count * sizeof(wide));
    return DEBYE_OK;
}

static debye_status resume_plan(const checkpoint *saved, const sum_record *record,
                                const sum_options *options, sum_plan *plan, debye_error *error) {
    const double allowed = options->memory > 0 ? options->memory : sum_memory_given();
    /* Only the Fourier engine's tuning grows to fit the memory; the others need what they need. */
    if (record->plan.bytes > allowed && strcmp(record->plan.method, fourier_cpu_engine.name) == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: the checkpoint's plan needs about %.0fM of memory on each rank, and %.0fM "
                    "is allowed; raise compute.memory, or remove the checkpoint to start again",
                    saved->path, ceil(record->plan.bytes / 0x1p20), allowed / 0x1p20);
    (void)plan_adopt(plan, &record->plan, options);
    return DEBYE_OK;
}

static debye_status lead_sum(rank_group *group, const sum_job *job, const sum_options *options,
                             sum_plan *plan, sum_result *result, debye_error *error) {
    checkpoint *saved = group->saved;
    const sum_key key = saved ? sum_key_of(job, options) : (sum_key){0};
    sum_record unsaved = {0};
    sum_record *record = saved ? checkpoint_record(saved, key) : &unsaved;
    if (!record)
        return OUT_OF_MEMORY(error);
    if (saved)
        record->share = checkpoint_sum_share(saved) * (options->share > 0 ? options->share : 1);
    if (record->result.size)
        return record_recall(record, job, options, plan, result, error);
    if (saved && record->pass > 0)
        TRY(resume_plan(saved, record, options, plan, error));
    led_sum self = {group, job, plan, result, record};
    const unit_runner runner = {lead_units, &self, record->pass > 0 ? record->pass : 1};
    const debye_status status = sum_run_with(job, options, &runner, plan, result, error);
    /* Work that was begun on a GPU cannot move to the CPU. */
    result->gpu_did_not_start &= record->pass == 0;
    record_drop_pass(&unsaved);
    if (saved && status == DEBYE_OK)
        checkpoint_finish(saved, key, job, plan, result);
    return status;
}

debye_status rank_group_run_sum(const sum_job *job, const sum_options *options, sum_plan *plan,
                                sum_result *result, debye_error *error) {
    rank_group *group = (rank_group *)options->delegate;
    if (omp_in_parallel() || atomic_exchange(&group->busy, true))
        return sum_run_with(job, options, NULL, plan, result, error);
    const bool wanted = rank_group_wants(&group->delegate, plan->seconds - plan->start_seconds);
    const debye_status status = wanted ? lead_sum(group, job, options, plan, result, error)
                                       : sum_run_with(job, options, NULL, plan, result, error);
    group->busy = false;
    return status;
}
