/* Chooses how a batch is run: a frame at a time on all threads or a GPU, or side by side. */
#include "calc/plans.h"

#include "sum/crystal.h"

/* By how much the number of atoms and their spread may change before a plan is made anew. */
static const double plan_drift = 0.1;
/* In seconds. A frame that is quicker gains nothing from more threads, or from a GPU. */
static const double brief_frame = 2e-3;
/* In seconds: for a frame that goes to a GPU with others, and the least that repays its start. */
static const double together_seconds = 2e-5, least_together_seconds = 0.5;
/* A frame of no more atoms may be that quick, and waking threads may cost it many times more. */
enum { MOST_ATOMS_OF_BRIEF_FRAME = 256 };

static bool is_near(double now, double before) {
    return fabs(now - before) <= plan_drift * before;
}

double frame_tolerance(const calculator *calc, const calc_frame *frame) {
    const curve_context context = calculator_context(calc, &frame->sample);
    const double whole = calc->view.model->tolerance *
                         (calc->kind->tolerance_share ? calc->kind->tolerance_share(&context) : 1);
    /* Each frame is allowed tolerance * max(I, self), and the mean of that may be twice what the
       mean is allowed. */
    const bool averaged = frame->is_one_of_several && !calc->view.model->keeps_frames_apart;
    return whole * grid_share_for_sums(&calc->grid) / (averaged ? 2 : 1);
}

static double bytes_taken(const calculator *calc, const calc_frame *frame) {
    const sample *made = &frame->sample;
    const double species = (double)calc->species->count;
    const double columns =
        1 + (calc->view.request.partials == PARTIALS_NONE ? 0 : species * (species + 1) / 2);
    /* At each node: its q, the self term, f and |f|^2, f T and T, and two rows for each column. */
    double numbers = (double)calc->grid.count *
                     (2 + 3 * species + 3 * (double)made->component_count + 2 * columns);
    /* At each row: the axis, the frame's sheet, that of the totals, and the table. */
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        numbers += (double)request_rows(&calc->view.request, which) * (6 + 3 * columns);
    if (made->points.weight && made->points.weight != frame->atoms->occupancy)
        numbers += (double)made->points.count;
    if (made->variances.own)
        numbers += (double)made->points.count;
    return sizeof(double) * numbers + calc->bytes_elsewhere + frame->particles.bytes +
           (double)frame->atoms->count * (double)structure_bytes_per_atom(frame->atoms);
}

debye_status frame_fit_plan(const calculator *calc, const calc_frame *frame, const pair_pass *pass,
                            const sum_options *options, pass_plan *plan, debye_error *error) {
    const sum_points *points = &pass->job.points;
    pass_plan wanted = {.options = *options,
                        .is_weighted = points->weight != NULL,
                        .keeps = pass->job.keeps_distances,
                        .groups = points->groups,
                        .channels = pass->job.variances ? pass->job.variances->basis.count : 1,
                        .points = points->count,
                        .q_count = pass->job.q_count,
                        .diameter = frame->extent.diameter,
                        .volume = cell_volume(&frame->sample.cell)};
    wanted.options.tolerance = frame_tolerance(calc, frame);
    if (plan->is_made && wanted.options.tolerance == plan->options.tolerance &&
        wanted.is_weighted == plan->is_weighted && wanted.keeps == plan->keeps &&
        wanted.groups == plan->groups && wanted.channels == plan->channels &&
        wanted.q_count == plan->q_count && is_near((double)wanted.points, (double)plan->points) &&
        is_near(wanted.diameter, plan->diameter) && is_near(wanted.volume, plan->volume) &&
        frame->cutoff == 0)
        return DEBYE_OK;
    wanted.options.memory_taken = bytes_taken(calc, frame);
    const bool is_own = calc->kind->sum && pass->kind != PASS_SHELLS;
    const debye_status status = (is_own ? sum_crystal_plan : sum_make_plan)(
        &pass->job, &wanted.options, &wanted.plan, error);
    wanted.is_made = status == DEBYE_OK;
    *plan = wanted;
    return status;
}

static debye_status plan_passes(const calculator *calc, const calc_frame *frame, batch_plan *plan,
                                debye_error *error) {
    const curve_context context = calculator_context(calc, &frame->sample);
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        if (!view_needs(&calc->view, kind))
            continue;
        pair_pass pass;
        debye_status status = pass_outline(&context, kind, plan->mixes, &pass, error);
        if (status == DEBYE_OK)
            status = frame_fit_plan(calc, frame, &pass, &plan->options, &plan->lead[kind], error);
        pass_release(&pass);
        TRY(status);
    }
    return DEBYE_OK;
}

static frame_cost cost_of(const batch_plan *plan) {
    frame_cost cost = {0};
    double taken = 0;
    for (const pass_plan *lead = plan->lead; lead < plan->lead + PASS_KINDS; lead++) {
        cost.seconds += lead->plan.seconds - lead->plan.start_seconds;
        cost.start_seconds = fmax(cost.start_seconds, lead->plan.start_seconds);
        cost.bytes += lead->plan.bytes - lead->options.memory_taken;
        taken = fmax(taken, lead->options.memory_taken);
    }
    cost.bytes += taken;
    return cost;
}

static bool uses_gpu(const batch_plan *plan) {
    return cost_of(plan).start_seconds > 0;
}

/* Makes `alone` a plan that gives whole chunks to a GPU, where that is named or quicker. With
   `keeps`, that gives their distances. */
static bool plan_together(const calculator *calc, const calc_frame *first, const sum_options *whole,
                          bool keeps, batch_plan *alone) {
    const model_view *view = &calc->view;
    if (whole->device == SUM_DEVICE_CPU || whole->delegate || alone->chunk == 1 ||
        (view->phase->kind != PHASE_CLUSTER && view->phase->kind != PHASE_BOX) ||
        view->request.partials != PARTIALS_NONE)
        return false;
    /* The host has a few more steps for each frame, and only one thread takes them. */
    const double on_cpu = cost_of(alone).seconds / alone->workers - together_seconds;
    if (whole->device == SUM_DEVICE_AUTO &&
        on_cpu <= least_together_seconds * sum_share_of_start(whole))
        return false;
    batch_plan together = {.options = alone->options,
                           .workers = alone->workers,
                           .chunk = alone->chunk,
                           .is_together = true,
                           .mixes = keeps};
    together.options.device = whole->device;
    together.options.runs_together = true;
    if (plan_passes(calc, first, &together, NULL) != DEBYE_OK)
        return false;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        together.is_together &=
            !view_needs(view, kind) || sum_runs_together(&together.lead[kind].plan);
    together.is_together &= whole->device == SUM_DEVICE_GPU || cost_of(&together).seconds < on_cpu;
    if (together.is_together)
        *alone = together;
    return together.is_together;
}

static batch_plan plan_on_one_core(const sum_options *whole, size_t count) {
    batch_plan alone = {.options = *whole};
    alone.options.threads = 1;
    alone.options.device = SUM_DEVICE_CPU;
    alone.options.is_one_of_many = count > 1;
    return alone;
}

static void share_out(const sum_options *whole, size_t count, batch_plan *alone) {
    const double held = floor(whole->memory / 2 / cost_of(alone).bytes);
    alone->chunk = (size_t)fmax(1, fmin(held, (double)count));
    alone->workers = (int)fmin((double)alone->chunk, whole->threads);
}

bool batch_plan_counts(const calculator *calc, const calc_frame *first, size_t count,
                       const sum_options *whole, batch_plan *plan) {
    *plan = plan_on_one_core(whole, count);
    plan->mixes = true;
    if (whole->device == SUM_DEVICE_CPU || plan_passes(calc, first, plan, NULL) != DEBYE_OK)
        return false;
    share_out(whole, count, plan);
    return plan->chunk == count && plan_together(calc, first, whole, true, plan);
}

/* Whether to mix is settled on one thread of the CPU, so that it does not depend on the machine. */
static debye_status plan_small_frames(const calculator *calc, const calc_frame *first, size_t count,
                                      bool may_mix, batch_plan *plan, debye_error *error) {
    const sum_options *whole = &plan->options;
    batch_plan alone = plan_on_one_core(whole, count);
    /* A frame that is not mixed has its own curves made, at this cost for each q. */
    const double curves_seconds = 3e-8 * (double)calc->grid.count;
    batch_plan mixed = alone;
    mixed.mixes = true;
    if (plan_passes(calc, first, &alone, NULL) != DEBYE_OK)
        return plan_passes(calc, first, plan, error);
    if (may_mix && (!whole->method || strcmp(whole->method, "histogram") == 0) &&
        plan_passes(calc, first, &mixed, NULL) == DEBYE_OK &&
        cost_of(&mixed).seconds < cost_of(&alone).seconds + curves_seconds)
        alone = mixed;
    plan->mixes = alone.mixes;

    share_out(whole, count, &alone);
    const bool is_brief = cost_of(&alone).seconds < brief_frame * alone.workers;
    if (!plan_together(calc, first, whole, false, &alone) &&
        (whole->device == SUM_DEVICE_GPU || !is_brief)) {
        TRY(plan_passes(calc, first, plan, error));
        if (whole->device == SUM_DEVICE_GPU || uses_gpu(plan) || alone.workers < whole->threads)
            return DEBYE_OK;
    }
    *plan = alone;
    return DEBYE_OK;
}

debye_status batch_make_plan(calculator *calc, const calc_frame *first, size_t count, bool may_mix,
                             batch_plan *plan, debye_error *error) {
    *plan = (batch_plan){.options = calc->with.options, .workers = 1, .chunk = 1};
    plan->options.repeats = nearbyint(1 / first->share);
    const bool is_large = plan->options.delegate || !frame_is_small(first) ||
                          first->atoms->count > MOST_ATOMS_OF_BRIEF_FRAME;
    if (count == 1 && is_large)
        memcpy(plan->lead, calc->carried, sizeof plan->lead);
    const debye_status status =
        count == 1 && is_large
            ? plan_passes(calc, first, plan, error)
            : plan_small_frames(calc, first, count, may_mix && count > 1, plan, error);
    /* The nearest plan is worth describing, but must not displace one that gave results. */
    if (calc->totals.frames > 0)
        return status;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        calc->totals.plan[kind] = plan->lead[kind].plan;
    calc->totals.cost = cost_of(plan);
    calc->totals.cost.seconds /= plan->workers;
    calc->totals.cost.bytes *= (double)plan->chunk;
    return status;
}

debye_status calculator_describe(calculator *calc, calc_frame *frame, debye_error *error) {
    calc->last = frame;
    TRY(calculator_admit(calc, frame, error));
    TRY(calculator_prepare(calc, frame, 1, error));
    TRY(frame_failure(frame, error));
    const size_t count =
        frame_is_small(frame) ? (size_t)fmin(1 / frame->share + 0.5, BATCH_FRAMES) : 1;
    batch_plan plan;
    return batch_make_plan(calc, frame, count, !calc->view.model->keeps_frames_apart, &plan, error);
}
