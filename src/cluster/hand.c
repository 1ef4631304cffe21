/* One rank's part in a deal. */
#include "cluster/deal.h"

/* A hand that has just been given a range gets on with it for this long before it reports. */
static const double quiet_seconds = 0.1;

static void ask_caller(hand *self) {
    if (self->status == DEBYE_OK && self->progress &&
        !self->progress(self->fraction, self->progress_context))
        self->status = FAIL(&self->cause, DEBYE_STOPPED, "stopped");
}

static void write_report(hand *self, report_kind kind, uint64_t reached) {
    const hand_report report = {kind, reached, self->least, self->most, self->status};
    parcel_clear(&self->report);
    parcel_write(&self->report, &report, sizeof report);
    (void)parcel_text(&self->report, self->status == DEBYE_OK ? NULL : self->cause.message);
}

static void fail(hand *self, debye_status status, const debye_error *cause) {
    self->status = status;
    self->cause = *cause;
}

/* An order that cannot be read is taken as one to wait, so that the failure gets reported. */
static dealer_order call(hand *self, report_kind kind, uint64_t reached, parcel *answer) {
    debye_error cause;
    write_report(self, kind, reached);
    const debye_status given =
        kind == REPORT_GOODS ? self->give(self, &self->report, &cause) : DEBYE_OK;
    if (given != DEBYE_OK) {
        fail(self, given, &cause);
        write_report(self, REPORT_READY, reached);
    }
    if (self->here) {
        dealer_answer_here(self->here, &self->report, answer);
    } else {
        post_send(self->mail, 0, &self->report);
        post_receive(self->mail, 0, answer);
    }
    if (kind == REPORT_GOODS)
        parcel_release(&self->report);
    dealer_order order;
    parcel_bytes(answer, &order, sizeof order);
    if (answer->failed) {
        self->status = OUT_OF_MEMORY(&self->cause);
        order.kind = ORDER_WAIT;
    }
    self->fraction = order.fraction;
    self->due = hardware_clock() + quiet_seconds;
    return order;
}

order_kind hand_goes_on(hand *self, uint64_t reached) {
    if (hardware_clock() < self->due)
        return ORDER_GO_ON;
    parcel answer = {0};
    ask_caller(self);
    const order_kind kind = (order_kind)call(self, REPORT_BUSY, reached, &answer).kind;
    parcel_release(&answer);
    return kind == ORDER_WAIT ? ORDER_LEAVE : kind;
}

void hand_work(hand *self) {
    report_kind kind = REPORT_READY;
    uint64_t next = 0;
    for (double idle_since = hardware_clock();;) {
        ask_caller(self);
        const dealer_order order = call(self, kind, next, &self->order);
        if (order.kind == ORDER_LEAVE)
            break;
        kind = order.kind == ORDER_HAND_IN ? REPORT_GOODS : REPORT_READY;
        if (order.kind == ORDER_WAIT)
            post_nap(idle_since);
        if (order.kind != ORDER_RUN)
            continue;
        debye_error cause;
        next = order.range.first;
        const debye_status status = self->run(self, &self->order, &next, order.range.end, &cause);
        if (status != DEBYE_OK && status != DEBYE_STOPPED)
            fail(self, status, &cause);
        idle_since = hardware_clock();
    }
    parcel_release(&self->report);
    parcel_release(&self->order);
}
