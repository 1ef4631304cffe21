/* A job on a lattice for the other engines, which need its points listed, one size at a time.
   Sizes that are lists already go to the lattice engine only as columns. */
#include <string.h>

#include "sum/lattice/columns.h"
#include "sum/lattice/lattice.h"

/* The other engines are asked only where they might win: for this few points, or when the lattice
   engine would take a core this long for each. */
static const double few_points = 2e4, slow_for_a_point = 2e-6;
/* More points than this are not listed merely to learn the reference's time. */
static const double most_for_timing = 1e5;

static double listing_bytes(const sum_job *job, double count) {
    const sum_points *cell = &job->points;
    const double excluded = (double)cell->excluded_count / (double)cell->count;
    return count * (3 * sizeof(double) + sizeof(uint16_t) + 2 * sizeof(size_t) * excluded +
                    (cell->weight ? (double)cell->channels * sizeof(double) : 0) +
                    (job->variances ? (double)sizeof(double) : 0));
}

/* The errors of several sizes add up to at most twice the tolerance of each. */
static sum_options options_for_a_size(const sum_job *job, const sum_options *options,
                                      double count) {
    sum_options own = *options;
    own.memory_taken += listing_bytes(job, count);
    own.repeats = greater(options->repeats, 1) * (double)lattice_member_count(job->lattice);
    own.tolerance /= job->lattice->size_count > 1 ? 2 : 1;
    return own;
}

/* From the plan of the largest size, with the time of each going as its pairs. */
static debye_status plan_listed(const sum_job *job, const sum_options *options, pool *memory,
                                sum_plan *plan, debye_error *error) {
    const double count = (double)sum_point_count(job);
    sum_job stand_in = *job, listed;
    const bool is_timed = options->method && strcmp(options->method, reference_engine.name) == 0;
    if (is_timed && count > most_for_timing)
        TRY(lattice_thin(job, most_for_timing, memory, &stand_in, error));
    const double allowed = options->memory > 0 ? options->memory : sum_memory_given();
    const sum_options own = options_for_a_size(job, options, is_timed ? 0 : count);
    if (own.memory_taken > allowed)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "a list of the particle's %.3g atoms takes %.0fM of memory, and %.0fM is "
            "allowed%s",
            count, ceil(own.memory_taken / 0x1p20), allowed / 0x1p20,
            lattice_is_listed(job->lattice) ? "" : "; compute.method = \"lattice\" needs no list");
    TRY(lattice_list(&stand_in, stand_in.lattice->size_count - 1, memory, &listed, error));
    const debye_status status = sum_make_plan(&listed, &own, plan, error);
    const double times = lattice_work(job) / pow(greater((double)listed.points.count, 1), 2);
    plan->seconds = plan->start_seconds + times * (plan->seconds - plan->start_seconds);
    return status;
}

static debye_status make_columns(const sum_job *job, size_t size, pool *memory, sum_job *columns,
                                 debye_error *error) {
    bool is_made = false;
    TRY(columns_of_list(job, size, memory, columns, &is_made, error));
    return is_made ? DEBYE_OK
                   : FAIL(error, DEBYE_BAD_INPUT,
                          "method 'lattice' needs atoms on a single lattice, or a decahedron, and "
                          "this particle is neither; set compute.method to \"auto\"");
}

/* The plan of the lattice engine. It has no method if that cannot take the job. */
static debye_status plan_counted(const sum_job *job, const sum_options *options, sum_plan *plan,
                                 debye_error *error) {
    if (!lattice_is_listed(job->lattice))
        return plan_as_given(job, options, plan, error);
    pool memory = {0};
    sum_job columns;
    const sum_options own = options_for_a_size(job, options, 0);
    debye_status status = make_columns(job, job->lattice->size_count - 1, &memory, &columns, error);
    if (status == DEBYE_OK)
        status = plan_as_given(&columns, &own, plan, error);
    pool_release(&memory);
    plan->seconds *= lattice_work(job) / pow(greater((double)sum_point_count(job), 1), 2);
    return status;
}

debye_status lattice_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                               debye_error *error) {
    const char *method = options->method;
    if (method && strcmp(method, lattice_engine.name) == 0)
        return plan_counted(job, options, plan, error);
    /* A list for each step of a growth would take longer, on any device. No other engine knows a
       stacking. */
    if (!method && (job->lattice->growth.step || job->stacking)) {
        sum_options own = *options;
        own.method = lattice_engine.name;
        return plan_as_given(job, &own, plan, error);
    }
    const bool may_count = !method && options->device != SUM_DEVICE_GPU;
    const debye_status counting =
        may_count ? plan_counted(job, options, plan, error) : DEBYE_BAD_INPUT;
    double count = 0;
    for (size_t size = 0; size < job->lattice->size_count; size++)
        count += lattice_count(job, size);
    if (counting == DEBYE_OK && count > few_points &&
        plan->seconds * plan->threads < slow_for_a_point * count)
        return DEBYE_OK;
    pool memory = {0};
    sum_plan other = {0};
    const debye_status listing =
        plan_listed(job, options, &memory, &other, may_count && plan->method ? NULL : error);
    pool_release(&memory);
    if (may_count && plan->method &&
        (listing != DEBYE_OK || (counting == DEBYE_OK && plan->seconds <= other.seconds)))
        return counting;
    *plan = other;
    return listing;
}

/* The one size of a job, as the plan's engine takes it. */
static debye_status take_size(const sum_job *job, const sum_plan *plan, pool *memory,
                              sum_job *taken, debye_error *error) {
    const bool is_counted = engine_at((size_t)plan->engine)->features & FEATURE_LATTICE;
    return (is_counted ? make_columns : lattice_list)(job, 0, memory, taken, error);
}

/* The memory that it takes is that of a list, or next to none. */
static double listed_count(const sum_job *taken) {
    return taken->lattice ? 0 : (double)taken->points.count;
}

/* The run over the sizes. */
typedef struct {
    const sum_job *job;
    const sum_options *options;
    sum_plan *plan;
    double mean_count;
    double done, share_in_hand; /* of the time */
    double *self, *off;         /* [q]: of the size in hand; and the error of the whole, at most */
    sum_mixture mixture;
    sum_result *result;
} listed_run;

static bool pass_on_progress(double fraction, void *context) {
    const listed_run *run = context;
    return run->options->progress(lesser(run->done + fraction * run->share_in_hand, 1),
                                  run->options->progress_context);
}

static debye_status add_part(listed_run *run, const sum_result *part, double share,
                             debye_error *error) {
    const sum_job *job = run->job;
    sum_result *result = run->result;
    const size_t pairs =
        sum_pair_index((size_t)job->points.groups * (size_t)job->points.channels, 0);
    for (size_t n = 0; n < pairs * job_columns(job); n++)
        result->pairs[n] += share * part->pairs[n];
    for (size_t k = 0; k < job->q_count && !job->shells.count; k++) {
        result->intensity[k] += share * (part->intensity[k] - run->self[k]);
        run->off[k] +=
            fabs(share) * part->error_estimate * greater(part->intensity[k], run->self[k]);
    }
    result->seconds += part->seconds;
    result->passes = part->passes > result->passes ? part->passes : result->passes;
    return part->distances ? sum_mix(&run->mixture, part->distances, share, error) : DEBYE_OK;
}

/* As for the sizes, the errors of the parts add up to at most twice the tolerance of each. */
static sum_options options_for_a_part(const sum_job *job, const sum_options *options) {
    sum_options own = *options;
    own.repeats = greater(options->repeats, 1) * (double)job->lattice->part_count;
    own.tolerance /= 2;
    return own;
}

static double work_of_all(const sum_job *job) {
    double work = job->lattice->part_count ? 0 : lattice_work(job);
    for (size_t n = 0; n < job->lattice->part_count; n++) {
        const sum_job part = lattice_part(job, n);
        work += lattice_work(&part);
    }
    return work;
}

/* The plan of the largest serves all, so where they can be counted on the lattice, they all are. */
debye_status lattice_plan_parts(const sum_job *job, const sum_options *options, sum_plan *plan,
                                debye_error *error) {
    const sum_job largest = lattice_part(job, job->lattice->part_count - 1);
    sum_options own = options_for_a_part(job, options);
    if (!own.method && !lattice_is_listed(job->lattice))
        own.method = lattice_engine.name;
    const debye_status status = sum_make_plan(&largest, &own, plan, error);
    const double times = work_of_all(job) / greater(lattice_work(&largest), 1);
    plan->seconds = plan->start_seconds + times * (plan->seconds - plan->start_seconds);
    return status;
}

/* A member is one of the parts, if there are any, and otherwise one of the sizes. */
static debye_status run_member(listed_run *run, size_t index, double work, pool *memory,
                               sum_result *part, debye_error *error) {
    const sum_job *job = run->job;
    const bool is_part = job->lattice->part_count > 0;
    sum_job member = is_part ? lattice_part(job, index) : *job, listed = member;
    if (!is_part) {
        TRY(lattice_member(job, index, memory, &member, error));
        TRY(take_size(&member, run->plan, memory, &listed, error));
    }
    double count = is_part ? 0 : (double)sum_point_count(&listed);
    for (size_t point = 0; is_part && point < job->points.count; point++)
        count += sum_copies(member.lattice, point);
    run->done += run->share_in_hand;
    run->share_in_hand = (is_part ? lattice_work(&member) : count * count) / greater(work, 1);
    if (count == 0)
        return DEBYE_OK;
    /* A size's own self term only sets the floor of its error, so this is near enough. */
    for (size_t k = 0; k < job->q_count && !job->shells.count; k++)
        run->self[k] = job->self[k] * count / run->mean_count;
    listed.self = run->self;
    sum_options own = is_part ? options_for_a_part(job, run->options)
                              : options_for_a_size(job, run->options, listed_count(&listed));
    own.progress = own.progress ? pass_on_progress : NULL;
    own.progress_context = run;
    own.share = (own.share > 0 ? own.share : 1) * run->share_in_hand;
    sum_plan plan = *run->plan;
    plan.tuning = (sum_tuning){0};
    TRY(sum_run(&listed, &own, &plan, part, error));
    return add_part(run, part, is_part ? job->lattice->part_share[index] : member.lattice->share[0],
                    error);
}

static debye_status run_sizes(listed_run *run, debye_error *error) {
    const sum_job *job = run->job;
    sum_result *result = run->result;
    const double work = work_of_all(job);
    const size_t members =
        job->lattice->part_count ? job->lattice->part_count : lattice_member_count(job->lattice);
    for (size_t point = 0; point < job->points.count; point++)
        run->mean_count += sum_copies(job->lattice, point);
    for (size_t size = 0; size < members; size++) {
        pool memory = {0};
        sum_result part = {0};
        const debye_status status = run_member(run, size, work, &memory, &part, error);
        pool_release(&part.memory);
        pool_release(&memory);
        TRY(status);
    }
    for (size_t k = 0; k < job->q_count && !job->shells.count; k++) {
        result->intensity[k] += job->self[k];
        if (run->off[k] > 0)
            result->error_estimate = greater(
                result->error_estimate, run->off[k] / greater(result->intensity[k], job->self[k]));
    }
    return DEBYE_OK;
}

static debye_status run_mixture(listed_run *run, pool *scratch, debye_error *error) {
    const sum_job *job = run->job;
    sum_result *result = run->result;
    const size_t count =
        job_columns(job) *
        sum_pair_index((size_t)job->points.groups * (size_t)job->points.channels, 0);
    result->pairs = POOL_ARRAY(&result->memory, double, count);
    result->intensity = POOL_ARRAY(&result->memory, double, job->q_count);
    run->self = POOL_ARRAY(scratch, double, job->q_count);
    run->off = POOL_ARRAY(scratch, double, job->q_count);
    if (!result->pairs || !result->intensity || !run->self || !run->off)
        return OUT_OF_MEMORY(error);
    TRY(run_sizes(run, error));
    result->distances = run->mixture.distances;
    pool_adopt(&result->memory, &run->mixture.memory);
    return DEBYE_OK;
}

debye_status lattice_run_listed(const sum_job *job, const sum_options *options, sum_plan *plan,
                                sum_result *result, debye_error *error) {
    pool scratch = {0};
    listed_run run = {.job = job, .options = options, .plan = plan, .result = result};
    debye_status status = DEBYE_OK;
    if (!job->lattice->part_count && job->lattice->size_count == 1 && job->lattice->share[0] == 1) {
        sum_job listed;
        status = take_size(job, plan, &scratch, &listed, error);
        if (status == DEBYE_OK) {
            const sum_options own = options_for_a_size(job, options, listed_count(&listed));
            status = sum_run(&listed, &own, plan, result, error);
        }
    } else {
        status = run_mixture(&run, &scratch, error);
    }
    pool_release(&run.mixture.memory);
    pool_release(&scratch);
    return status;
}
