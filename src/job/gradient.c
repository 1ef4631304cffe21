/* The call of debye.h that gives a gradient: a loop over the frames, in work of its own, so that
   the job's results stay. */
#include "calc/gradient.h"
#include "job/job.h"

debye_status job_check_differentiable(const debye_job *job, debye_error *error) {
    const joint_model *joint = &job->work.joint;
    const configuration *config = joint->parts;
    if (joint_data(joint, 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a job that fits data has no gradient; take the data away, or let the fit move "
                    "the atoms with fit.free = [\"positions\"]");
    if (joint_is_mixture(joint) || joint->has_datasets)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a gradient is of one structure's curve; give each phase, data set or weighted "
                    "frame a job of its own");
    if (config->model.phases->crystal.edit_count > 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "cell and sites change the atoms that a gradient would be by; give the atoms "
                    "as they are to be");
    return DEBYE_OK;
}

static debye_status check_frame(const debye_job *job, const calc_frame *frame, debye_error *error) {
    const configuration *config = job->work.parts->config;
    TRY(frame_failure(frame, error));
    if (frame->is_one_of_several && !config->model.keeps_frames_apart)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: there are several frames, and their mean has no gradient here; set "
                    "output.frames = \"each\", and give weights for each",
                    frame->source);
    const size_t given =
        config->atoms ? config->atoms->members[frame->label.frame].count : frame->read.count;
    if (frame->read.count != given)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: %zu atoms are given and %zu are summed, and a gradient needs them to be "
                    "the same; give just those that count",
                    frame->source, given, frame->read.count);
    return DEBYE_OK;
}

debye_status job_read_for_gradient(debye_job *job, debye_error *error) {
    frame_batch *batch = job->work.batch;
    for (size_t i = 0; i < batch->count; i++)
        frame_release(&batch->frame[i]);
    stream_fill(&job->work.parts->stream, batch);
    for (size_t i = 0; i < batch->count; i++)
        TRY(check_frame(job, &batch->frame[i], error));
    return DEBYE_OK;
}

static debye_status add_frames(debye_job *job, gradient_request wanted, size_t weight_count,
                               size_t *count, debye_error *error) {
    calculator *calc = &job->work.parts->calc;
    frame_batch *batch = job->work.batch;
    const size_t rows = request_rows(&calc->view.request, wanted.curve), room = wanted.into.count;
    const double tolerance = calc->view.model->tolerance;
    if (gradient_needs_values(&calc->view.request, &wanted))
        job->work.joint.parts->model.tolerance = GRADIENT_VALUE_TOLERANCE;
    size_t frames = 0, atoms = 0;
    do {
        TRY(job_read_for_gradient(job, error));
        frames += batch->count;
        for (size_t i = 0; i < batch->count; i++)
            atoms += batch->frame[i].read.count;
        /* What does not fit is only counted, for the message. */
        if (batch->count == 0 || frames * rows > weight_count || atoms > room)
            continue;
        for (size_t i = 0; i < batch->count; i++)
            TRY(calculator_admit(calc, &batch->frame[i], error));
        TRY(gradient_of_frames(calc, batch, tolerance, &wanted, error));
    } while (batch->count > 0);
    if (frames * rows != weight_count)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the gradient has %zu weights, and %zu frame%s of %zu rows; give one for each "
                    "row of each",
                    weight_count, frames, frames == 1 ? "" : "s", rows);
    *count = atoms;
    if (atoms != room)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the gradient has room for %zu atoms, and there are %zu", room, atoms);
    return DEBYE_OK;
}

/* The sums have lengths in angstrom, and atoms in memory may have another unit. */
static void convert_unit(const debye_job *job, const debye_derivatives *into) {
    const double scale = job->settings.of[STRUCTURE_SCALE].number;
    if (!into->positions || !job->work.parts->config->atoms || scale == 1)
        return;
    for (size_t n = 0; n < 3 * into->count; n++)
        into->positions[n] *= scale;
}

static debye_status differentiate(debye_job *job, const gradient_request *wanted,
                                  size_t weight_count, size_t *count, debye_error *error) {
    TRY(job_begin(job, false, error));
    TRY(job_check_differentiable(job, error));
    const calculator *calc = &job->work.parts->calc;
    TRY(gradient_check(&calc->view, wanted, error));
    TRY(add_frames(job, *wanted, weight_count, count, error));
    convert_unit(job, &wanted->into);
    return DEBYE_OK;
}

debye_status debye_gradient(debye_job *job, const char *name, const double *weights,
                            size_t weight_count, debye_derivatives *into, debye_error *error) {
    const curve_kind which = curve_named(name);
    if (which >= CURVE_DISTANCES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "there is no gradient of '%.*s'; ask for intensity, structure_factor or pdf",
                    SHOWN(span_of(name)));
    if (!weights || !into || (into->count && !(into->positions || into->occupancy || into->biso)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a gradient needs weights, and room for the derivatives by the positions, the "
                    "occupancies or B");
    debye_job own;
    job_borrow(job, which, &own);
    const debye_status status = differentiate(&own, &(gradient_request){which, weights, *into},
                                              weight_count, &into->count, error);
    job_forget(&own);
    return status;
}
