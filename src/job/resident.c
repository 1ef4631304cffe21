/* Reads the job's own atoms once, for the species and the checks, in work of its own. */
#include "job/resident.h"

#include <stdlib.h>

#include "calc/arrays.h"

struct resident_model {
    debye_job own;
    pool memory;
    array_model arrays;
};

void resident_release(struct resident_model *resident) {
    if (!resident)
        return;
    array_model_release(&resident->arrays);
    job_forget(&resident->own);
    pool_release(&resident->memory);
    free(resident);
}

debye_status arrays_check_rows(size_t members, size_t rows, size_t given, debye_error *error) {
    if (members * rows == given)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "there are %zu members of %zu rows, and room for %zu numbers", members, rows,
                given);
}

/* The job's members, with 1 for what the arrays will give. */
static debye_status make_members(const debye_job *job, struct resident_model *self,
                                 debye_error *error) {
    const array_model *arrays = &self->arrays;
    double *ones = POOL_ARRAY(&self->memory, double, arrays->points);
    if (!ones)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < arrays->points; i++)
        ones[i] = 1;
    const member_arrays given = {arrays->points, NULL, arrays->has_occupancy ? ones : NULL,
                                 arrays->has_biso ? ones : NULL};
    return memory_batch_repeat(&job->atoms, &given, &self->memory, &self->own.atoms, error);
}

static debye_status read_members(struct resident_model *self, debye_error *error) {
    debye_job *own = &self->own;
    array_model *arrays = &self->arrays;
    TRY(job_begin(own, false, error));
    TRY(job_check_differentiable(own, error));
    const setting_value *of = own->settings.of;
    arrays->calc = &own->work.parts->calc;
    arrays->xyz_scale = of[STRUCTURE_SCALE].number;
    arrays->checks_unit =
        !setting_was_given(&of[STRUCTURE_SCALE]) && of[RADIATION].choice != RADIATION_UNIT;
    TRY(array_model_open(arrays, error));
    arrays->is_possible &=
        !(arrays->has_occupancy && setting_was_given(&of[STRUCTURE_OCCUPANCY])) &&
        !setting_was_given(&of[OUTPUT_FRAMES]);
    const frame_batch *batch = own->work.batch;
    while (arrays->is_possible && arrays->added < arrays->members) {
        TRY(job_read_for_gradient(own, error));
        arrays->is_possible = batch->count > 0;
        for (size_t i = 0; i < batch->count; i++)
            TRY(calculator_admit(arrays->calc, &batch->frame[i], error));
        TRY(calculator_prepare(arrays->calc, batch->frame, batch->count, error));
        for (size_t i = 0; i < batch->count; i++) {
            TRY(frame_failure(&batch->frame[i], error));
            TRY(array_model_add(arrays, &batch->frame[i], error));
        }
    }
    return arrays->is_possible ? species_check_used(arrays->calc->species->book, error) : DEBYE_OK;
}

/* Bad input is left for the host to report, since the job's own positions may be its cause. So are
   the warnings, unless the model will be used. */
static debye_status make_resident(debye_job *job, curve_kind which, const debye_arrays *atoms,
                                  debye_error *error) {
    resident_release(job->resident);
    struct resident_model *self = job->resident = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    job_borrow(job, which, &self->own);
    self->own.receiver = (listener){0};
    self->arrays = (array_model){.which = which,
                                 .has_occupancy = atoms->occupancy != NULL,
                                 .has_biso = atoms->biso != NULL,
                                 .members = job->atoms.count,
                                 .points = memory_batch_atoms(&job->atoms)};
    debye_status status = make_members(job, self, error);
    if (status == DEBYE_OK)
        status = read_members(self, error);
    self->arrays.is_possible &= status == DEBYE_OK;
    for (span rest = span_of(text_string(&self->own.work.warnings));
         self->arrays.is_possible && job->receiver.note && !span_is_empty(rest);) {
        const span line = span_cut(&rest, '\n');
        tell(&job->receiver, DEBYE_WARNING, "%.*s", (int)span_length(line), line.at);
    }
    if (status == DEBYE_OK || status == DEBYE_BAD_INPUT)
        return DEBYE_OK;
    resident_release(self);
    job->resident = NULL;
    return status;
}

debye_status resident_run(debye_job *job, sum_batch *gpu, curve_kind which,
                          const debye_arrays *atoms, void *rows, size_t row_count,
                          const debye_array_derivatives *into, bool *is_done, debye_error *error) {
    const setting_value *device = &job->settings.of[COMPUTE_DEVICE];
    *is_done = false;
    if (device->choice == SUM_DEVICE_CPU || (device->names_gpu && device->number != atoms->gpu))
        return DEBYE_OK;
    const array_model *held = job->resident ? &job->resident->arrays : NULL;
    if (!held || held->which != which || held->has_occupancy != (atoms->occupancy != NULL) ||
        held->has_biso != (atoms->biso != NULL))
        TRY(make_resident(job, which, atoms, error));
    struct resident_model *self = job->resident;
    array_model *arrays = &self->arrays;
    if (!arrays->is_possible)
        return DEBYE_OK;
    self->own.receiver = job->receiver;
    self->own.caller.progress = job->caller.progress;
    self->own.caller.progress_context = job->caller.progress_context;
    TRY(arrays_check_rows(atoms->count / arrays->points * arrays->members,
                          request_rows(&arrays->calc->view.request, which), row_count, error));
    return array_model_run(arrays, gpu, atoms, rows, into, is_done, error);
}
