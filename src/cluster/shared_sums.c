/* Many small sums, dealt whole: each is one unit, and is run on one thread of some rank. */
#include "cluster/crew.h"
#include "cluster/deal.h"
#include "cluster/pack.h"

/* A hand takes at most this many sums for each thread, and is then heard from again. */
enum { SUMS_A_THREAD = 4 };

/* A sum as it travels. */
typedef struct {
    uint64_t index;
    sum_job job;
    double tolerance;
    sum_plan plan;
    debye_status status;
    debye_error cause;
    sum_result result;
} dealt_sum;

static void pack_question(parcel *message, dealt_sum *sum, pool *memory) {
    sum->index = parcel_whole(message, sum->index);
    pack_points(message, &sum->job, memory);
    pack_factors(message, &sum->job);
    sum->tolerance = parcel_real(message, sum->tolerance);
    pack_plan(message, &sum->plan);
}

/* After its index. */
static void pack_answer(parcel *message, dealt_sum *sum) {
    sum->status = (debye_status)parcel_whole(message, sum->status);
    if (sum->status == DEBYE_OK) {
        pack_plan(message, &sum->plan);
        pack_result(message, &sum->job, &sum->result);
    } else {
        parcel_bytes(message, &sum->cause, sizeof sum->cause);
    }
}

/* ---- Every rank ---- */

typedef struct {
    sum_options options; /* with the threads that run sums side by side */
    parcel answers;

    hand *own;
    pthread_t caller;
    uint64_t first;
    atomic_bool stopped;
} sums_labour;

static bool on_progress(double fraction, void *context) {
    (void)fraction;
    sums_labour *self = context;
    if (pthread_equal(pthread_self(), self->caller) && !self->stopped)
        self->stopped = hand_goes_on(self->own, self->first) == ORDER_LEAVE;
    return !self->stopped;
}

static void run_all(sums_labour *self, dealt_sum *sums, size_t count) {
    atomic_size_t left = count;
#pragma omp parallel num_threads((int)fewer(count, (size_t)self->options.threads))
    {
#pragma omp for schedule(dynamic) nowait
        for (size_t k = 0; k < count; k++) {
            dealt_sum *sum = &sums[k];
            const sum_options alone = {.tolerance = sum->tolerance,
                                       .threads = 1,
                                       .memory = self->options.memory,
                                       .instructions = self->options.instructions,
                                       .progress = on_progress,
                                       .progress_context = self};
            sum->status = self->stopped
                              ? DEBYE_STOPPED
                              : sum_run(&sum->job, &alone, &sum->plan, &sum->result, &sum->cause);
            left--;
        }
        for (const double since = hardware_clock(); omp_get_thread_num() == 0 && left > 0;) {
            (void)on_progress(0, self);
            post_nap(since);
        }
    }
}

static debye_status run_range(hand *own, parcel *supplies, uint64_t *next, uint64_t end,
                              debye_error *error) {
    sums_labour *self = own->context;
    const size_t count = end - *next;
    pool memory = {0};
    dealt_sum *sums = POOL_ARRAY(&memory, dealt_sum, count);
    for (size_t k = 0; sums && k < count; k++)
        pack_question(supplies, &sums[k], &memory);
    const bool is_ready = sums && !supplies->failed;
    self->first = *next;
    if (is_ready)
        run_all(self, sums, count);
    for (size_t k = 0; is_ready && k < count; k++) {
        if (*next == self->first + k && sums[k].status != DEBYE_STOPPED) {
            (void)parcel_whole(&self->answers, sums[k].index);
            pack_answer(&self->answers, &sums[k]);
            ++*next;
        }
        pool_release(&sums[k].result.memory);
    }
    pool_release(&memory);
    return is_ready && !self->answers.failed ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static debye_status give_answers(hand *own, parcel *goods, debye_error *error) {
    (void)error;
    sums_labour *self = own->context;
    parcel_write(goods, self->answers.bytes, self->answers.size);
    parcel_clear(&self->answers);
    return DEBYE_OK;
}

static void work_on(hand *own, const sum_options *options) {
    sums_labour labour = {.options = *options, .own = own, .caller = pthread_self()};
    own->run = run_range;
    own->give = give_answers;
    own->context = &labour;
    own->progress = options->progress;
    own->progress_context = options->progress_context;
    own->least = (uint64_t)options->threads;
    own->most = SUMS_A_THREAD * own->least;
    hand_work(own);
    own->context = NULL;
    parcel_release(&labour.answers);
}

void serve_sums(const post *mail, const sum_options *options) {
    work_on(&(hand){.mail = mail}, options);
}

/* ---- Rank 0 ---- */

typedef struct {
    crew *team;
    sum_item *items;
    size_t count;
    sum_key *keys; /* NULL unless the sums are recorded */
} led_sums;

static void call_others(void *context) {
    crew_call_all(((const led_sums *)context)->team, CALL_SUMS);
}

static void supply(unit_range range, parcel *order, void *context) {
    const led_sums *self = context;
    for (uint64_t index = range.first; index < range.end; index++) {
        const sum_item *item = &self->items[index];
        dealt_sum sum = {index, *item->job, item->options->tolerance, *item->plan,
                         .status = DEBYE_OK};
        pack_question(order, &sum, NULL);
    }
}

static bool take_answers(parcel *goods, void *context) {
    const led_sums *self = context;
    while (goods->at < goods->size && !goods->failed) {
        const uint64_t index = parcel_whole(goods, 0);
        if (index >= self->count)
            return false;
        sum_item *item = &self->items[index];
        dealt_sum sum = {.job = *item->job, .plan = *item->plan};
        pack_answer(goods, &sum);
        *item->result = sum.result;
        *item->plan = sum.plan;
        if (sum.status != DEBYE_OK) {
            *item->status = sum.status;
            *item->cause = sum.cause;
        } else if (self->keys && !goods->failed) {
            checkpoint_finish(self->team->saved, self->keys[index], item->job, item->plan,
                              item->result);
        }
    }
    return !goods->failed;
}

static debye_status recall(led_sums *self, pool *memory, unit_set *done, debye_error *error) {
    self->keys = POOL_ARRAY(memory, sum_key, self->count);
    if (!self->keys)
        return OUT_OF_MEMORY(error);
    for (size_t index = 0; index < self->count; index++) {
        sum_item *item = &self->items[index];
        self->keys[index] = sum_key_of(item->job, item->options);
        const sum_record *record = checkpoint_record(self->team->saved, self->keys[index]);
        if (!record)
            return OUT_OF_MEMORY(error);
        if (record->result.size == 0)
            continue;
        TRY(record_recall(record, item->job, item->options, item->plan, item->result, error));
        if (!units_add(done, (unit_range){index, index + 1}))
            return OUT_OF_MEMORY(error);
    }
    return DEBYE_OK;
}

static debye_status lead_sums(led_sums *self, const sum_options *options, pool *memory,
                              unit_set *done, debye_error *error) {
    crew *team = self->team;
    if (team->saved)
        TRY(recall(self, memory, done, error));
    const deal_terms terms = {.units = self->count,
                              .done = done,
                              .supply = supply,
                              .take_in = take_answers,
                              .context = self,
                              .mail = team->shares ? &team->mail : NULL,
                              .saved = team->saved,
                              .caller = team->caller};
    hand own = {.fraction = (double)done->units / (double)self->count};
    TRY(dealer_open(&terms, call_others, memory, &own.here, error));
    work_on(&own, options);
    return dealer_close(own.here, error);
}

debye_status crew_run_each(crew *self, sum_item *items, size_t count, const sum_options *options,
                           debye_error *error) {
    pool memory = {0};
    unit_set done = {0};
    led_sums led = {.team = self, .items = items, .count = count};
    const debye_status status = count ? lead_sums(&led, options, &memory, &done, error) : DEBYE_OK;
    units_release(&done);
    pool_release(&memory);
    return status;
}
