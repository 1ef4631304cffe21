/* Gathers the curves of the frames into their mean, and into blocks that wait on disk. */
#include <math.h>

#include "job/curves/solution.h"

static debye_status add_block(job_outcome *outcome, block_label label, const curve_sheet *sheet,
                              debye_error *error) {
    frame_totals *all = &outcome->totals;
    if (!POOL_GROW(&outcome->memory, all->blocks, all->block_count, all->block_capacity))
        return OUT_OF_MEMORY(error);
    const block_place *before = all->block_count ? &all->blocks[all->block_count - 1] : NULL;
    all->blocks[all->block_count++] = (block_place){
        label, before ? before->offset + before->size : 0, sheet->size, sheet->columns};
    return sheet->size
               ? spool_write(&all->spooled, sheet->value, sheet->size * sizeof *sheet->value, error)
               : DEBYE_OK;
}

debye_status totals_add(job_outcome *outcome, const job_frame *frame, size_t frames,
                        debye_error *error) {
    frame_totals *all = &outcome->totals;
    TRY(sheet_widen(&all->sheet, &outcome->request, outcome->roster.count, error));
    if (job_keeps_each(outcome))
        TRY(add_block(outcome, frame->label, &frame->curves.sheet, error));
    sheet_add(&all->sheet, &frame->curves.sheet, (double)frames);
    if (outcome->parameters.water.is_there) {
        const curve_model model = job_model(outcome, frame);
        TRY(solution_add_guinier(&model, &all->sheet, error));
    }
    doubts_join(&all->doubts, &frame->curves.doubts);
    all->frames += frames;
    all->seconds += frame->seconds;
    all->worst_error = fmax(all->worst_error, frame->error_estimate);
    return DEBYE_OK;
}

debye_status totals_add_failure(debye_job *job, const job_frame *frame, debye_error *error) {
    job_outcome *outcome = &job->outcome;
    const size_t file = frame->label.file;
    const bool none_done = file + 1 == outcome->file_count && outcome->totals.frames == 0;
    if (!job_goes_on(outcome, frame->status) || none_done)
        return FAIL(error, frame->status, "%s", frame->cause.message);
    tell(&job->caller, DEBYE_WARNING, "%s", frame->cause.message);
    outcome->files_failed++;
    outcome->last_failed = file;
    return add_block(outcome, (block_label){file, NO_FRAME}, &(curve_sheet){0}, error);
}

/* Each frame is within its estimate times max(I, self), and the mean of that may be twice the
   mean's own max(I, self). Where the intensity is at hand, it says how much it is. */
static double error_of_mean(const job_outcome *outcome) {
    const curve_request *request = &outcome->request;
    const curve_sheet *sheet = &outcome->totals.sheet;
    if (!request->wants[CURVE_INTENSITY] || request->wants[CURVE_PDF])
        return 2 * outcome->totals.worst_error;
    const double *intensity = sheet_curve(sheet, request, 0, CURVE_INTENSITY);
    double worst = 0;
    for (size_t k = 0; k < request->shown.count; k++)
        if (!isnan(intensity[k]))
            worst = fmax(worst,
                         sheet_error(sheet, request)[k] / fmax(intensity[k], sheet_self(sheet)[k]));
    return worst;
}

static debye_status make_table(const job_outcome *outcome, const curve_sheet *sheet,
                               curve_kind which, pool *memory, debye_table *table,
                               debye_error *error) {
    return sheet_table(sheet, &outcome->request, outcome->parameters.machine.two_theta,
                       &outcome->roster, which, memory, table, error);
}

debye_status totals_finish(job_outcome *outcome, debye_error *error) {
    frame_totals *all = &outcome->totals;
    if (job_keeps_each(outcome))
        TRY(spool_finish(&all->spooled, error));
    else if (all->frames > 1)
        all->worst_error = error_of_mean(outcome);
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        if (outcome->request.wants[which])
            TRY(make_table(outcome, &all->sheet, which, &outcome->memory, &all->mean[which],
                           error));
    return DEBYE_OK;
}

debye_status totals_read_block(job_outcome *outcome, size_t index, curve_kind which,
                               debye_error *error) {
    frame_totals *all = &outcome->totals;
    const block_place *place = &all->blocks[index];
    curve_sheet sheet = {.size = place->size, .columns = place->columns};
    pool_release(&all->block_memory);
    if (sheet.size) {
        sheet.value = POOL_ARRAY(&all->block_memory, double, sheet.size);
        if (!sheet.value)
            return OUT_OF_MEMORY(error);
        TRY(spool_read(&all->spooled, place->offset * sizeof *sheet.value, sheet.value,
                       sheet.size * sizeof *sheet.value, error));
    }
    return make_table(outcome, &sheet, which, &all->block_memory, &all->block, error);
}

void totals_release(frame_totals *totals) {
    sheet_release(&totals->sheet);
    spool_close(&totals->spooled);
    pool_release(&totals->block_memory);
}
