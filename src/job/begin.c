/* Sets up the work of one call, from the settings of its job, and releases it. */
#include "job/job.h"
#include "job/refine.h"
#include "job/resident.h"
#include "parallel/rank_group.h"

void work_close_streams(job_work *work) {
    for (size_t part = 0; work->results && part < work->joint.part_count; part++)
        stream_close(&work->parts[part].stream);
}

void job_forget(debye_job *job) {
    job_work *work = &job->work;
    const size_t parts = work->results ? work->joint.part_count : 0;
    work_close_streams(work);
    candidate_release(work->best);
    batch_release(&work->batch[0]);
    batch_release(&work->batch[1]);
    for (size_t part = 0; part < parts; part++) {
        batch_release(&work->parts[part].described);
        calculator_release(&work->parts[part].after_fit);
        calculator_release(&work->parts[part].calc);
        blocks_release(&work->results[part].blocks);
        pool_release(&work->results[part].input.memory);
    }
    if (work->ranks)
        rank_group_release(work->ranks);
    text_release(&work->warnings);
    text_release(&work->said);
    joint_release(&work->joint);
    pool_release(&work->memory);
    *work = (job_work){0};
    resident_release(job->resident);
    job->resident = NULL;
    job->is_described = false;
}

/* Finds what the ranks have, and gives rank 0's share of it. */
static debye_status gather_ranks(debye_job *job, config_input *input, debye_error *error) {
    const setting_value *of = job->settings.of, *device = &of[COMPUTE_DEVICE];
    job_work *work = &job->work;
    if (!of[CHECKPOINT_FILE].text && job->transport.ranks <= 1)
        return DEBYE_OK;
    work->ranks = POOL_ARRAY(&work->memory, rank_group, 1);
    if (!work->ranks)
        return OUT_OF_MEMORY(error);
    const rank_wishes wishes = {
        .threads = setting_was_given(&of[COMPUTE_THREADS]) ? input->threads : 0,
        .memory = setting_was_given(&of[COMPUTE_MEMORY]) ? input->memory : 0,
        .device = (sum_device)device->choice,
        .gpu = device->names_gpu ? (int)device->number : -1};
    TRY(rank_group_gather(work->ranks, job->transport.ranks > 1 ? &job->transport : NULL, &wishes,
                          &job->caller, error));
    if (work->ranks->shares) {
        input->threads = work->ranks->shares->threads;
        input->memory = work->ranks->whole.memory;
    }
    return DEBYE_OK;
}

static debye_status open_calculator(debye_job *job, job_part *part, bool describing,
                                    debye_error *error) {
    const job_work *work = &job->work;
    const model *whole = &part->config->model;
    const setting_value *of = part->config->settings.of;
    const measurement *data = whole->experiments->data;
    calc_resources with = {
        .options = {.method =
                        of[COMPUTE_METHOD].choice == CHOICE_AUTO ? NULL : of[COMPUTE_METHOD].text,
                    .device = (sum_device)of[COMPUTE_DEVICE].choice,
                    .gpu = (int)of[COMPUTE_DEVICE].number,
                    .threads = (int)of[COMPUTE_THREADS].number,
                    .spares_threads = !setting_was_given(&of[COMPUTE_THREADS]),
                    .memory = of[COMPUTE_MEMORY].number,
                    .context = job->context},
        .caller = &job->caller,
        .has_more_files = config_has_many_structures(part->config) || work->joint.has_phases,
        .forgives = describing};
    with.options.has_started_gpu = job->started_gpu && with.options.device == SUM_DEVICE_AUTO;
    if (with.options.has_started_gpu)
        with.options.gpu = *job->started_gpu;
    if (work->ranks)
        rank_group_fit_options(work->ranks, &with.options);
    const model_view view = {.model = whole,
                             .phase = whole->phases,
                             .experiment = whole->experiments,
                             .request = data ? data->request : whole->experiments->request,
                             .instrument_varies =
                                 parameters_effects(&whole->parameters) & CHANGES_INSTRUMENT};
    return calculator_open(&part->calc, &view, whole->parameters.values, &with, error);
}

static debye_status open_part(debye_job *job, size_t index, bool describing, debye_error *error) {
    job_work *work = &job->work;
    job_part *part = &work->parts[index];
    part->config = &work->joint.parts[index];
    work->results[index] = (job_results){.joint = &work->joint,
                                         .config = part->config,
                                         .warnings = &work->warnings,
                                         .curves.calc = &part->calc};
    TRY(open_calculator(job, part, describing, error));
    part->stream = (frame_stream){.config = part->config,
                                  .caller = &job->caller,
                                  .summary = &work->results[index].input,
                                  .max_q = part->calc.view.request.max_q,
                                  .describing = describing};
    return DEBYE_OK;
}

void job_borrow(const debye_job *job, curve_kind which, debye_job *copy) {
    *copy = *job;
    copy->work = (job_work){0};
    copy->resident = NULL;
    copy->transport = (debye_transport){0};
    copy->caller.note_context = copy;
    for (curve_kind kind = 0; kind < CURVE_KINDS; kind++)
        copy->asked[kind] = kind == which;
}

debye_status job_begin(debye_job *job, bool describing, debye_error *error) {
    job_forget(job);
    job_work *work = &job->work;
    const setting_value *threads = &job->settings.of[COMPUTE_THREADS],
                        *memory = &job->settings.of[COMPUTE_MEMORY];
    sum_context_renew(job->context);
    work->caller = &job->caller;
    config_input input = {.settings = &job->settings,
                          .asked = job->asked,
                          .data = &job->data,
                          .atoms = &job->atoms,
                          .threads = setting_was_given(threads) ? (int)threads->number
                                                                : sum_threads_given(),
                          .memory = setting_was_given(memory) ? memory->number : sum_memory_given(),
                          .forgives = describing,
                          .caller = &job->caller};
    if (!describing)
        TRY(gather_ranks(job, &input, error));
    TRY(joint_make(&input, &work->joint, error));
    work->parts = POOL_ARRAY(&work->memory, job_part, work->joint.part_count);
    if (work->parts)
        work->results = POOL_ARRAY(&work->memory, job_results, work->joint.part_count);
    if (!work->results)
        return OUT_OF_MEMORY(error);
    for (size_t part = 0; part < work->joint.part_count; part++)
        TRY(joint_locate(&work->joint, part, open_part(job, part, describing, error), error));
    TRY(batch_open(&work->batch[0], &work->memory, error));
    return batch_open(&work->batch[1], &work->memory, error);
}
