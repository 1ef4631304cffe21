/* Gathers the ranks, and says what they have. */
#include "parallel/rank_group.h"

#include <string.h>

/* Work shorter than this, in seconds, gains nothing from other ranks and is not worth a record. */
static const double least_shared = 4e-3, least_saved = 0.05;

static void send_call(const debye_transport *by, int rank, const rank_group_call *call) {
    by->send(rank, call, sizeof *call, by->context);
}

/* The padding is zeroed too, as it is sent. */
static void begin_call(rank_group_call *call, call_kind kind) {
    memset(call, 0, sizeof *call);
    call->kind = kind;
}

static size_t instructions_of(const rank_group *self) {
    return self->saved ? self->saved->instructions : self->whole.instructions;
}

void rank_group_call_all(const rank_group *self, call_kind kind) {
    rank_group_call call;
    begin_call(&call, kind);
    call.instructions = instructions_of(self);
    for (int rank = 1; rank < self->delegate.ranks; rank++) {
        call.share = self->shares[rank];
        send_call(&self->link.by, rank, &call);
    }
}

void rank_group_dismiss(const debye_transport *transport) {
    rank_group_call call;
    begin_call(&call, CALL_END);
    for (int rank = 1; rank < transport->ranks; rank++)
        send_call(transport, rank, &call);
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

static debye_status judge(const rank_group *self, const rank_wishes *wishes, const rank_view *views,
                          debye_error *error) {
    const layout_summary *whole = &self->whole;
    const int ranks = self->delegate.ranks;
    int lacking = 0;
    for (int rank = ranks - 1; rank >= 0; rank--) {
        if (strcmp(views[rank].build, views->build) != 0)
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "rank %d on %s runs debye %s, and rank 0 runs %s; use the same build on all ranks",
                rank, views[rank].host, views[rank].build, views->build);
        lacking = self->shares[rank].gpu_memory > 0 ? lacking : rank;
    }
    if (whole->ranks_with_gpu < ranks && wishes->device == SUM_DEVICE_GPU && lacking > 0)
        return FAIL(error, DEBYE_FAILED,
                    "rank %d on %s has no GPU like that of rank 0; give every rank one, or leave "
                    "compute.device at \"auto\"",
                    lacking, views[lacking].host);
    char gpus[32] = "";
    if (whole->gpus)
        (void)snprintf(gpus, sizeof gpus, " and %d GPU%s", whole->gpus, plural(whole->gpus));
    tell(self->caller, DEBYE_NOTE, "%d ranks on %d node%s, with %d threads%s in all", ranks,
         whole->hosts, plural(whole->hosts), whole->threads, gpus);
    if (whole->gpus && whole->ranks_with_gpu < ranks)
        tell(self->caller, DEBYE_WARNING,
             "%d of the ranks, such as rank %d on %s, have no GPU like that of rank 0, and will "
             "be idle while the GPUs work",
             ranks - whole->ranks_with_gpu, lacking, views[lacking].host);
    for (int rank = 1; rank < ranks && !whole->gpus; rank++) {
        if (views[rank].gpu_count == 0)
            continue;
        tell(self->caller, DEBYE_WARNING,
             "rank %d on %s has a GPU and rank 0 has none, so no GPU will be used", rank,
             views[rank].host);
        break;
    }
    return DEBYE_OK;
}

debye_status rank_group_gather(rank_group *self, const debye_transport *transport,
                               const rank_wishes *wishes, const listener *caller,
                               debye_error *error) {
    self->delegate = (sum_delegate){transport ? transport->ranks : 1, rank_group_run_sum,
                                    rank_group_wants, rank_group_run_each};
    self->caller = caller;
    self->whole.instructions = hardware_best_instructions();
    if (!transport || transport->ranks == 1)
        return DEBYE_OK;
    const size_t ranks = (size_t)transport->ranks;
    self->link = (comm){*transport, pool_take(&self->memory, PIECE_BYTES, 1)};
    self->shares = POOL_ARRAY(&self->memory, rank_share, ranks);
    rank_view *views = POOL_ARRAY(&self->memory, rank_view, ranks);
    if (!self->link.piece || !self->shares || !views)
        return OUT_OF_MEMORY(error);
    rank_group_call call;
    begin_call(&call, CALL_SURVEY);
    call.wishes = *wishes;
    for (int rank = 1; rank < transport->ranks; rank++)
        send_call(transport, rank, &call);
    layout_look(wishes, views);
    for (int rank = 1; rank < transport->ranks; rank++)
        transport->receive(rank, &views[rank], sizeof *views, transport->context);
    self->whole = layout_divide(wishes, views, transport->ranks, self->shares);
    return judge(self, wishes, views, error);
}

void rank_group_fit_options(rank_group *self, sum_options *options) {
    if (!self->shares && !self->saved)
        return;
    options->delegate = &self->delegate;
    options->instructions = hardware_instructions(instructions_of(self));
    if (!self->shares)
        return;
    if (self->whole.gpus)
        options->gpu = self->shares->gpu;
    options->gpu_memory = self->whole.gpu_memory;
}

debye_status rank_group_check_resumable(rank_group *self, const sum_options *options,
                                        debye_error *error) {
    for (const sum_record *record = self->saved->records; record; record = record->next)
        if (record->pass > 0 && !plan_adopt(&(sum_plan){0}, &record->plan, options))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: the checkpoint was started on a GPU (%s), but none is available here; "
                        "resume on a machine with a GPU, or remove the checkpoint to start again",
                        self->saved->path, record->plan.processor);
    return DEBYE_OK;
}

bool rank_group_wants(const sum_delegate *delegate, double seconds) {
    const rank_group *self = (const rank_group *)delegate;
    /* What was worth a record may look brief to a resumed run with more threads. */
    return (self->shares && seconds >= least_shared) ||
           (self->saved && (seconds >= least_saved || self->saved->has_found_records));
}

void rank_group_release(rank_group *self) {
    if (self->saved)
        checkpoint_release(self->saved);
    pool_release(&self->memory);
}
