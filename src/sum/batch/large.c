/* Makes a job for the histogram engine of each large member, and P of its result. */
#include "sum/batch/large.h"

#include "base/error.h"

/* No engine is quicker than this for a member. */
static const double least_engine_seconds = 2.5e-3;
/* A member that takes longer repays its copy to the host, if an engine there is much quicker. */
static const double most_member_seconds = 0.05;

typedef struct {
    const taken_batch *batch;
    const batch_terms *terms;
    size_t member, members;
    point_set sets[BATCH_MOST_GROUPS];
    double variance[BATCH_MOST_GROUPS];
    point_survey survey;
    sum_widths widths;
    sum_complex *factor;
    double *self;
    sum_job job;
} member_job;

static bool tell_progress(double fraction, void *context) {
    const member_job *own = context;
    const sum_options *whole = own->batch->options;
    return !whole->progress ||
           whole->progress(((double)own->member + fraction) / (double)own->members,
                           whole->progress_context);
}

static double damping(const member_job *own, size_t group, size_t k) {
    return exp(-own->variance[group] * pow(own->terms->q[k], 2) / 2);
}

/* Without widths, the damping of each group is in its factor. */
static debye_status make_job(member_job *own, bool *fits, debye_error *error) {
    const batch_job *given = own->batch->job;
    const size_t count = own->terms->q_count;
    own->job = (sum_job){.q_count = count,
                         .q = own->terms->q,
                         .factor = own->factor,
                         .self = own->self,
                         .periodic = given->periodic,
                         .widths = given->widths ? &own->widths : NULL};
    box bounds;
    TRY(gpu_batch_list(own->batch->gpu, own->member, &own->job.points, own->sets, own->variance,
                       &bounds, fits, error));
    own->survey = (point_survey){own->sets, own->batch->survey->diameter, bounds};
    own->job.points.survey = &own->survey;
    own->widths = given->widths ? *given->widths : own->widths;
    own->widths.variance = own->variance;
    for (size_t k = 0; *fits && k < count; k++) {
        own->self[k] = 0;
        for (size_t a = 0; a < (size_t)given->pattern.groups; a++) {
            const sum_complex f = own->terms->factor[a * count + k];
            const double damped = given->widths ? 1 : damping(own, a, k);
            own->factor[a * count + k] = (sum_complex){f.re * damped, f.im * damped};
            own->self[k] += own->sets[a].scale * own->sets[a].sum * (f.re * f.re + f.im * f.im);
        }
    }
    return DEBYE_OK;
}

static void write_sums(const member_job *own, const double *pairs, double *sums) {
    const batch_terms *terms = own->terms;
    const size_t count = terms->q_count;
    for (size_t a = 0, at = 0; a < (size_t)own->job.points.groups; a++) {
        const double squares = pow(own->sets[a].scale, 2) * own->sets[a].squares;
        for (size_t b = 0; b <= a; b++) {
            for (size_t k = 0; k < count; k++, at++) {
                const double damped = damping(own, a, k) * damping(own, b, k);
                const double itself = a == b && terms->overlap ? terms->overlap[k] * squares : 0;
                sums[k] += terms->product[at] *
                           ((a == b ? 1 : 2) * (own->job.widths ? 1 : damped) * pairs[at] +
                            damped * itself);
            }
        }
    }
}

/* Changes the route to one that is quicker than `together` seconds for a member, if there is
   one. */
static void choose_route(const member_job *own, const sum_options *options, double together,
                         sum_plan *plan, batch_route *route) {
    if (sum_make_plan(&own->job, options, plan, NULL) != DEBYE_OK ||
        plan->seconds - plan->start_seconds >= together)
        return;
    *route = SUMMED_IN_PLACE;
    const double in_place = plan->seconds - plan->start_seconds;
    sum_job copied = own->job;
    copied.points.is_on_gpu = false;
    sum_plan other;
    if (in_place > most_member_seconds &&
        sum_make_plan(&copied, options, &other, NULL) == DEBYE_OK &&
        other.seconds - other.start_seconds < in_place / 2)
        *route = SUMMED_FROM_HOST;
}

static debye_status sum_members(member_job *own, const sum_options *options, const sum_plan *chosen,
                                double *sums, batch_route *route, debye_error *error) {
    for (bool fits = true; own->member < own->members; own->member++) {
        if (own->member > 0)
            TRY(make_job(own, &fits, error));
        sum_plan plan = *chosen;
        sum_result result = {0};
        const debye_status status =
            fits ? sum_run(&own->job, options, &plan, &result, error) : DEBYE_BAD_INPUT;
        if (status == DEBYE_OK)
            write_sums(own, result.pairs, &sums[own->member * own->terms->q_count]);
        pool_release(&result.memory);
        /* The host has more engines, and names the member if it fails too. */
        if (status == DEBYE_BAD_INPUT || status == DEBYE_INACCURATE) {
            *route = SUMMED_FROM_HOST;
            return DEBYE_OK;
        }
        TRY(status);
    }
    return DEBYE_OK;
}

debye_status batch_sum_large(const taken_batch *batch, const batch_request *request,
                             double tolerance, const batch_grid *grid, pool *memory,
                             const double **sums, batch_route *route, debye_error *error) {
    const batch_job *job = batch->job;
    const batch_pattern *pattern = &job->pattern;
    const double together = grid->pairs * batch_pair_seconds(grid);
    *sums = NULL;
    /* Only for a much larger member would the Fourier engine be quicker than nodes in float. */
    *route = together > (grid->has_float_nodes ? 20 : 1) * most_member_seconds ? SUMMED_FROM_HOST
                                                                               : SUMMED_TOGETHER;
    const bool are_alike = 2 * (pattern->points / pattern->members) > pattern->largest_member;
    if (job->is_on_host || together < least_engine_seconds || !are_alike ||
        batch->survey->widest_spread > 0)
        return DEBYE_OK;

    const size_t count = request->terms->q_count;
    member_job own = {batch, request->terms, .members = job->copies * pattern->members,
                      .factor =
                          pool_take(memory, (size_t)pattern->groups, count * sizeof *own.factor),
                      .self = POOL_ARRAY(memory, double, count)};
    double *found = pool_take(memory, own.members, count * sizeof *found);
    if (!own.factor || !own.self || !found)
        return OUT_OF_MEMORY(error);
    sum_options options = *batch->options;
    options.tolerance = tolerance;
    options.device = SUM_DEVICE_GPU;
    options.threads = request->threads;
    options.spares_threads = options.has_started_gpu = true;
    options.progress = tell_progress;
    options.progress_context = &own;
    bool fits = false;
    sum_plan plan;
    TRY(make_job(&own, &fits, error));
    if (fits)
        choose_route(&own, &options, together, &plan, route);
    if (*route != SUMMED_IN_PLACE)
        return DEBYE_OK;
    TRY(sum_members(&own, &options, &plan, found, route, error));
    *sums = *route == SUMMED_IN_PLACE ? found : NULL;
    return DEBYE_OK;
}
