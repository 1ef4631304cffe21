/* The planner: the cheapest engine and device that can do a job, from cost models alone. */
#include <stdio.h>
#include <string.h>

#include "sum/batch/jobs.h"
#include "sum/context.h"
#include "sum/cpu/kernels.h"
#include "sum/lattice/lattice.h"
#include "sum/stacking/layers.h"
#include "sum/variances.h"

/* No job that has a GPU to itself is done there sooner than this. */
static const double gpu_least_seconds = 2e-3;
/* What the CUDA driver takes of host memory. */
static const double gpu_host_bytes = 150e6;
/* The least work that a thread is woken for. Afterwards OpenMP keeps it spinning for milliseconds,
   and on busy cores the others wait as long for it to be given one. */
static const double least_thread_seconds = 2e-3;
/* Points. GCC's OpenMP would end the threads of a survey that the sum then spares, and start them
   again for the next plan. */
enum { MOST_SURVEYED_ALONE = 1 << 18 };
/* Engines aim this far inside the tolerance, so that a second pass is rare. */
static const double aim = 0.9;
/* A plan with own terms that is this quick on one core is not compared with one by components. */
static const double brief_seconds = 0.05;
/* No engine spends less on each sum of each pair of components. */
static const double least_sum_seconds = 3e-8;
enum { MANY_PAIRS = 1000 };

typedef struct {
    size_t index;
    const engine *found; /* NULL until there is one */
    engine_cost cost;
    bool fits;
    double start_share; /* of a GPU's start, that this job pays */
} candidate;

/* The sums, their two errors and the result; the sorted axis and the intensity; any profiles. */
static double result_bytes(const sum_job *job, const task *work) {
    const double profiles = work->profile_of ? 2.0 * job->points.groups : 0;
    return sizeof(double) * (double)job_columns(job) *
           (4 * (double)work->pair_count + 4 + profiles);
}

static bool better(const candidate *a, const candidate *b) {
    if (!b->found || a->fits != b->fits)
        return a->fits || !b->found;
    return a->fits ? a->cost.seconds < b->cost.seconds : a->cost.bytes < b->cost.bytes;
}

static bool can_do(const engine *method, const task *work) {
    return !(work->features & ~method->features) &&
           !(method->needs & ~(work->features | work->offered)) &&
           !(method->features & ~work->features & FEATURE_LATTICE);
}

static void consider(const sum_job *job, const task *work, const hardware *machine,
                     const char *method, sum_device device, candidate *best) {
    for (size_t k = 0; engine_at(k); k++) {
        candidate next = {.index = k, .found = engine_at(k), .start_share = best->start_share};
        if (next.found->device != device ||
            !(method ? strcmp(method, next.found->name) == 0 : next.found->automatic) ||
            !can_do(next.found, work))
            continue;
        /* With many pairs of sets, even a cost takes seconds. */
        const double least = next.found->least_seconds * greater((double)work->pair_count / 10, 1);
        if ((best->fits && best->cost.seconds < least) ||
            (best->found && work->pair_count > MANY_PAIRS &&
             result_bytes(job, work) > machine->memory))
            continue;
        if (task_columns(work) > 0)
            next.cost = next.found->cost(work, machine);
        next.cost.bytes += result_bytes(job, work);
        if (device == SUM_DEVICE_GPU) {
            next.cost.seconds += next.start_share * GPU_START_SECONDS;
            next.cost.bytes += gpu_host_bytes;
        }
        next.fits =
            next.cost.bytes <= machine->memory && next.cost.device_bytes <= machine->gpu.memory;
        if (better(&next, best))
            *best = next;
    }
}

static bool has_gpu_engine(const char *method) {
    for (size_t k = 0; engine_at(k); k++)
        if (engine_at(k)->device == SUM_DEVICE_GPU &&
            (!method || strcmp(method, engine_at(k)->name) == 0))
            return true;
    return false;
}

static const char *feature_text(unsigned features) {
    if (features & FEATURE_STACKING)
        return "average over stacking faults";
    if (features & FEATURE_PERIODIC)
        return "sum a periodic cell";
    if (features & FEATURE_SHARP_CUTOFF)
        return "use the sharp cutoff that a periodic G(r) and periodic.window = \"none\" need";
    if (features & FEATURE_WIDTHS)
        return "give widths that depend on r (delta1, delta2, qbroad, microstrain)";
    return features & FEATURE_SHELLS
               ? "count distances in bins (output.distances)"
               : "store the distances, which fits and size distributions need";
}

/* Says what a method lacks, and which have it. */
static debye_status refuse_method(const task *work, const char *method, debye_error *error) {
    unsigned lacking = 0;
    char able[128] = "";
    for (size_t k = 0; sum_method_name(k); k++) {
        const engine *other = engine_at(k);
        const size_t used = strlen(able);
        if (method && strcmp(method, other->name) == 0)
            lacking = work->features & ~other->features;
        else if (other->automatic && can_do(other, work))
            (void)snprintf(able + used, sizeof able - used, " or \"%s\"", other->name);
    }
    if (method && strcmp(method, lattice_engine.name) == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "method 'lattice' is for a particle cut from a crystal (particle.shape), and "
                    "not for a list of atoms or a periodic cell; set compute.method to \"auto\"%s",
                    able);
    if (!lacking)
        return FAIL(error, DEBYE_BAD_INPUT, "there is no method '%s'", method);
    return FAIL(error, DEBYE_BAD_INPUT, "method '%s' cannot %s; set compute.method to \"auto\"%s",
                method, feature_text(lacking), able);
}

static debye_status choose(const sum_job *job, const task *work, const sum_options *options,
                           hardware *machine, candidate *best, debye_error *error) {
    const char *method = options->method;
    /* A method that has only a CPU engine uses it, but a GPU that was named must still be there. */
    const bool gpu_can = has_gpu_engine(method);
    if (options->device == SUM_DEVICE_GPU)
        TRY(hardware_find_gpu(options, machine, error));
    if (options->device != SUM_DEVICE_GPU || !gpu_can)
        consider(job, work, machine, method, SUM_DEVICE_CPU, best);
    if (options->device == SUM_DEVICE_AUTO && gpu_can &&
        (!best->fits ||
         best->cost.seconds > best->start_share * GPU_START_SECONDS +
                                  (work->offered & FEATURE_TOGETHER ? 0 : gpu_least_seconds)))
        context_look_for_gpu(options, machine);
    if (machine->gpu.memory > 0)
        consider(job, work, machine, method, SUM_DEVICE_GPU, best);
    if (best->found)
        return DEBYE_OK;
    (void)refuse_method(work, method, error);
    return DEBYE_BAD_INPUT;
}

/* Results do not depend on the threads, so the engine stays as it was chosen. */
static void spare_threads(const task *work, hardware *machine, candidate *best) {
    const int given = machine->threads;
    if (given == 1 || machine->ranks > 1 || task_columns(work) == 0)
        return;
    const bool on_gpu = best->found->device == SUM_DEVICE_GPU;
    const double with_all =
        best->cost.seconds - (on_gpu ? best->start_share * GPU_START_SECONDS : 0);
    if (with_all >= least_thread_seconds * given)
        return;
    machine->threads = 1;
    /* Amdahl's law gives the part of the work that threads share. */
    const double shared = (best->found->cost(work, machine).seconds - with_all) / (1 - 1.0 / given);
    machine->threads = (int)lesser(given, greater(shared / least_thread_seconds, 1));
    best->cost.seconds += shared / machine->threads - shared / given;
}

static const char *size_text(double bytes, char text[32]) {
    const bool large = bytes >= 0x1p30;
    (void)snprintf(text, 32, "%.0f%s", ceil(bytes / (large ? 0x1p30 : 0x1p20)), large ? "G" : "M");
    return text;
}

/* Says why the best candidate does not fit, and what would. */
static debye_status refuse(const sum_job *job, const task *work, const sum_options *options,
                           const hardware *machine, const candidate *best, debye_error *error) {
    char need[32];
    char have[32];
    char advice[128] = "";
    candidate other = {0};
    consider(job, work, machine, NULL, SUM_DEVICE_CPU, &other);
    if (other.fits)
        (void)snprintf(advice, sizeof advice,
                       "compute.method = \"%s\" on the CPU would fit (about %.2g s); or ",
                       other.found->name, other.cost.seconds);
    if (best->cost.bytes <= machine->memory)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "method '%s' needs about %s of GPU memory and %s has %s; %suse fewer atoms, "
                    "species or q points",
                    best->found->name, size_text(best->cost.device_bytes, need), machine->gpu.name,
                    size_text(machine->gpu.memory, have), advice);
    size_text(best->cost.bytes + options->memory_taken, need);
    return FAIL(error, DEBYE_BAD_INPUT,
                "method '%s' needs about %s of memory and %s is allowed; %sgive it "
                "compute.memory = \"%s\", or use fewer atoms, species or q points",
                best->found->name, need, size_text(machine->memory + options->memory_taken, have),
                advice, need);
}

static void write_plan(const candidate *best, const hardware *machine, const sum_options *options,
                       sum_plan *plan) {
    const bool on_gpu = best->found->device == SUM_DEVICE_GPU;
    *plan = (sum_plan){
        .method = best->found->name,
        .device = best->found->device,
        .device_name = "cpu",
        .threads = machine->threads,
        .seconds = best->cost.seconds + (on_gpu ? (1 - best->start_share) * GPU_START_SECONDS : 0),
        .start_seconds = on_gpu ? GPU_START_SECONDS : 0,
        .bytes = best->cost.bytes + options->memory_taken,
        .target = aim * options->tolerance,
        .engine = (int)best->index,
    };
    if (on_gpu)
        (void)snprintf(plan->device_name, sizeof plan->device_name, "gpu:%d", options->gpu);
    (void)snprintf(plan->processor, sizeof plan->processor, "%s",
                   on_gpu ? machine->gpu.name : machine->kernels->name);
}

static debye_status make_plan(const sum_job *job, const sum_options *options, pool *memory,
                              sum_plan *plan, debye_error *error) {
    hardware machine;
    task work;
    candidate best = {.start_share = sum_share_of_start(options)};
    TRY(hardware_describe(options, &machine, error));
    const bool is_brief = options->spares_threads && job->points.count < MOST_SURVEYED_ALONE;
    TRY(task_make(job, is_brief ? 1 : machine.threads, memory, &work, error));
    work.target = aim * options->tolerance;
    work.offered = (options->is_one_of_many ? FEATURE_ONE_OF_MANY : 0) |
                   (options->runs_together && batch_can_take(job) ? FEATURE_TOGETHER : 0);
    TRY(choose(job, &work, options, &machine, &best, error));
    if (options->spares_threads)
        spare_threads(&work, &machine, &best);
    write_plan(&best, &machine, options, plan);
    return best.fits ? DEBYE_OK : refuse(job, &work, options, &machine, &best, error);
}

static debye_status plan_directly(const sum_job *job, const sum_options *options, sum_plan *plan,
                                  debye_error *error) {
    pool memory = {0};
    const debye_status status = make_plan(job, options, &memory, plan, error);
    pool_release(&memory);
    return status;
}

/* For the engines that have no own terms. */
static debye_status plan_by_components(const sum_job *job, const sum_options *options,
                                       sum_plan *plan, debye_error *error) {
    sum_job plain = *job;
    plain.intensity_only = false;
    return (job->variances ? variances_make_plan : plan_directly)(&plain, options, plan, error);
}

debye_status plan_as_given(const sum_job *job, const sum_options *options, sum_plan *plan,
                           debye_error *error) {
    if (!job->variances && !job_has_profiles(job))
        return plan_directly(job, options, plan, error);
    sum_plan own = {0};
    debye_error cause;
    const debye_status by_own = plan_directly(job, options, &own, &cause);
    const size_t channels = job->variances ? (size_t)job->variances->basis.count : 1;
    const double sums =
        (double)sum_pair_index(channels * (size_t)job->points.groups, 0) * (double)job->q_count;
    /* What a named method does must not depend on the number of threads. */
    if (by_own == DEBYE_OK &&
        (options->method || sum_runs_together(&own) || own.seconds * own.threads < brief_seconds ||
         own.seconds < least_sum_seconds * sums)) {
        *plan = own;
        return DEBYE_OK;
    }
    *plan = (sum_plan){0};
    const debye_status status = plan_by_components(job, options, plan, error);
    const bool is_own_better =
        status == DEBYE_OK
            ? by_own == DEBYE_OK && own.seconds <= plan->seconds
            : by_own == DEBYE_OK || (own.method && (!plan->method || own.bytes < plan->bytes));
    if (!is_own_better)
        return status;
    *plan = own;
    return by_own == DEBYE_OK ? by_own : FAIL(error, by_own, "%s", cause.message);
}

/* By the costs on one thread, so that the choice does not depend on how many there are. */
static bool gives_way(const engine *method, const task *before, const task *again,
                      const hardware *machine) {
    if (method->needs & FEATURE_ONE_OF_MANY)
        return true;
    hardware alone = *machine;
    alone.threads = 1;
    if (!method->successor || !before->widths || before->points->channels > 1 ||
        before->features & ~method->successor->features)
        return false;
    const double bytes = method->cost(again, &alone).bytes;
    const engine_cost other = method->successor->cost(before, &alone);
    return bytes > 1.25 * method->cost(before, &alone).bytes && other.bytes < bytes &&
           other.device_bytes <= machine->gpu.memory;
}

debye_status plan_tighter(const sum_job *job, const task *work, const sum_options *options,
                          const hardware *machine, double target, sum_plan *plan,
                          debye_error *error) {
    task again = *work;
    again.target = target;
    again.retried = true;
    candidate next = {.found = engine_at((size_t)plan->engine)};
    if (gives_way(next.found, work, &again, machine)) {
        next.found = next.found->successor;
        again.target = work->target;
    }
    while (engine_at(next.index) != next.found)
        next.index++;
    next.cost = next.found->cost(&again, machine);
    next.cost.bytes +=
        result_bytes(job, work) + (plan->device == SUM_DEVICE_GPU ? gpu_host_bytes : 0);
    plan->engine = (int)next.index;
    plan->target = again.target;
    plan->tuning = (sum_tuning){0};
    plan->bytes = greater(plan->bytes, next.cost.bytes + options->memory_taken);
    if (next.cost.bytes <= machine->memory)
        return DEBYE_OK;
    char need[32], have[32];
    return FAIL(error, DEBYE_BAD_INPUT,
                "method '%s' needs about %s of memory for a second, finer pass, and %s is allowed; "
                "raise compute.memory to that, or raise compute.tolerance",
                plan->method, size_text(plan->bytes, need),
                size_text(machine->memory + options->memory_taken, have));
}

debye_status sum_make_plan(const sum_job *job, const sum_options *options, sum_plan *plan,
                           debye_error *error) {
    *plan = (sum_plan){0};
    if (job->lattice && job->lattice->part_count)
        return lattice_plan_parts(job, options, plan, error);
    if (layers_are_used(job, options, NULL))
        return layers_make_plan(job, options, plan, error);
    return (job->lattice ? lattice_make_plan : plan_as_given)(job, options, plan, error);
}
