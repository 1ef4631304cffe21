/* Fits the frames of each batch side by side, and keeps the best. The clusters of one crystal take
   the place of frames. */
#include "job/screening.h"

#include <omp.h>
#include <stdlib.h>

#include "calc/clusters.h"
#include "job/refine.h"
#include "job/resume.h"

typedef struct {
    job_work *work;
    screening_rows *rows;
    size_t known, best_known; /* rows from a checkpoint, and the best of those */
    double seconds, worst_error;
    atomic_bool stopping;
    size_t clusters_begun;
} screening;

static size_t free_count(const screening *self) {
    return self->work->joint.count;
}

static void write_row(const screening *self, const fit_candidate *candidate, double *row) {
    const calc_frame *frame = candidate->parts->frames[0];
    const size_t count = free_count(self);
    for (size_t column = 0; column < self->rows->width; column++)
        row[column] = NAN;
    row[ROW_FILE] = (double)frame->label.file;
    row[ROW_STATUS] = FIT_FAILED;
    if (frame->status != DEBYE_OK)
        return;
    row[ROW_FRAME] = (double)frame->label.frame;
    row[ROW_STATUS] = candidate->found.solution.converged ? FIT_CONVERGED : FIT_UNCONVERGED;
    row[ROW_CHI2] = candidate->found.solution.chi2;
    row[ROW_RW] = candidate->found.solution.rw;
    row[ROW_VALUES + 2 * count] = 0;
    for (size_t i = 0; i < count; i++) {
        row[ROW_VALUES + i] = candidate->found.estimates[i].value;
        row[ROW_VALUES + count + i] = candidate->found.estimates[i].sigma;
        row[ROW_VALUES + 2 * count] += candidate->found.estimates[i].at_bound;
    }
}

/* Brings rows whose sigmas lack their factors up to date. One that a default or a bound of today
   may have changed is marked as failed, and so is fitted again. */
static void migrate_rows(const screening *self) {
    const parameter_table *table = &self->work->parts->config->model.parameters;
    const measurement *data = self->work->parts->config->model.experiments->data;
    bool all_differ = data->follows_header;
    for (size_t j = 0; j < table->free_count; j++) {
        const parameter *row = &table->rows[table->free[j]];
        all_differ |= row->search.kind == FIT_DISCRETE || row->id == PARAM_SMALL_ANGLE ||
                      row->id == PARAM_DELTA1 || row->id == PARAM_DELTA2;
    }
    if (all_differ)
        tell(self->work->caller, DEBYE_NOTE,
             "%s: its rows were fitted under other defaults, and are fitted again",
             self->work->saved->path);
    for (size_t index = 0; index < self->known; index++) {
        double *row = screening_row(self->rows, index);
        for (size_t i = 0; i < table->free_count; i++)
            row[ROW_VALUES + table->free_count + i] *=
                fit_chi2_factor(&data->points, row[ROW_CHI2]) *
                fit_oversampling_factor(&data->points);
        if (all_differ || row[self->rows->width - 1] > 0)
            row[ROW_STATUS] = FIT_FAILED;
    }
}

static debye_status recall_rows(screening *self, debye_error *error) {
    job_work *work = self->work;
    screening_state state = {self->rows, &self->worst_error, false};
    self->best_known = SIZE_MAX;
    if (!work->saved || work->saved->last.frames == 0)
        return DEBYE_OK;
    TRY(resume_recall_rows(work->saved, &state, &work->memory, &self->known, error));
    if (state.lacks_factors) {
        migrate_rows(self);
        TRY(resume_rewrite_rows(&work->saved, &state, self->known, error));
    }
    double lowest = INFINITY;
    for (size_t index = 0; index < self->known; index++) {
        const double *row = screening_row(self->rows, index);
        if (row[ROW_STATUS] != FIT_FAILED && row[ROW_CHI2] < lowest) {
            self->best_known = index;
            lowest = row[ROW_CHI2];
        }
    }
    return DEBYE_OK;
}

/* Whether a row is taken from a checkpoint. The best is fitted again, for its curve, and those that
   failed are, for their causes. */
static bool is_known(const screening *self, size_t index) {
    return index < self->known && index != self->best_known &&
           screening_row(self->rows, index)[ROW_STATUS] != FIT_FAILED;
}

/* Leaves in `*candidate` the one that is to be released. */
static debye_status add_row(screening *self, fit_candidate **candidate, int workers,
                            debye_error *error) {
    job_work *work = self->work;
    screening_rows *rows = self->rows;
    fit_candidate *own = *candidate;
    const calc_frame *frame = own->parts->frames[0];
    if (!stream_goes_on(work->parts->config, frame->status))
        TRY(frame_failure(frame, error));
    if (is_known(self, rows->count)) {
        const double *row = screening_row(rows, rows->count++);
        const bool same = frame->status == DEBYE_OK && row[ROW_FILE] == (double)frame->label.file &&
                          row[ROW_FRAME] == (double)frame->label.frame;
        return same ? DEBYE_OK : resume_refuse_other_frames(work->saved, error);
    }
    /* Without the best of the known rows, a worse one would be taken for the best of all. */
    if (frame->status != DEBYE_OK && rows->count == self->best_known)
        return resume_refuse_other_frames(work->saved, error);
    rows->values = pool_grow(&work->memory, rows->values, rows->count, &rows->capacity,
                             rows->width * sizeof(double));
    if (rows->count == rows->capacity)
        return OUT_OF_MEMORY(error);
    write_row(self, own, screening_row(rows, rows->count++));
    if (frame->status != DEBYE_OK) {
        failed_files *failed = &work->results->failed;
        tell(work->caller, DEBYE_WARNING, "%s", frame->cause.message);
        failed->count += !failed->count || failed->last != frame->label.file;
        failed->last = frame->label.file;
        return DEBYE_OK;
    }
    self->seconds += own->parts->members->model.calc.totals.seconds / workers;
    self->worst_error = fmax(self->worst_error, own->parts->members->model.calc.totals.worst_error);
    if (!work->best || own->found.solution.chi2 < work->best->found.solution.chi2) {
        *candidate = work->best;
        work->best = own;
        rows->best = rows->count - 1;
    }
    return DEBYE_OK;
}

static void screen_one(screening *self, fit_candidate *candidate, const sum_options *options,
                       bool on_callers_thread) {
    const job_work *work = self->work;
    calc_frame *frame = candidate->parts->frames[0];
    if (frame->status != DEBYE_OK)
        return;
    debye_error cause;
    const progress_span progress = {work->caller, &self->stopping, on_callers_thread,
                                    frame->share_done, frame->share};
    frame->status = candidate_refine(candidate, *options, progress,
                                     work->parts->config->max_iterations, &cause);
    if (frame->status != DEBYE_OK)
        error_format(&frame->cause, "%s: %s", frame->source, cause.message);
    /* Only its row is wanted now, and the next fit can use its memory while that is in cache. */
    else if (work->best && candidate->found.solution.chi2 > work->best->found.solution.chi2)
        ensemble_retire(&candidate->parts->members->model);
}

/* ---- The clusters of one crystal ---- */

/* The crystal stays in the job's other batch. */
static debye_status find_clusters(screening *self, debye_error *error) {
    job_work *work = self->work;
    const model_view *view = &work->parts->calc.view;
    if (!view->phase->particle.clusters.shapes)
        return DEBYE_OK;
    stream_fill(&work->parts->stream, &work->batch[1]);
    const calc_frame *crystal = work->batch[1].frame;
    TRY(frame_failure(crystal, error));
    stream_fill(&work->parts->stream, &work->batch[0]);
    if (work->batch[0].count > 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.atoms screens the clusters of one crystal, but there are several "
                    "frames or files; choose one",
                    view->phase->particle.size_where);
    debye_error cause;
    const debye_status status =
        clusters_find(view, &crystal->read, &work->memory, &self->rows->clusters, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s: %s", crystal->source, cause.message);
    tell(work->caller, DEBYE_NOTE, "particle: %zu clusters to fit", self->rows->clusters.count);
    return DEBYE_OK;
}

/* The frame of a cluster borrows the atoms of the crystal. */
static void fill(screening *self, frame_batch *batch) {
    const size_t count = self->rows->clusters.count;
    if (count == 0) {
        stream_fill(&self->work->parts->stream, batch);
        return;
    }
    for (batch->count = 0; batch->count < BATCH_FRAMES && self->clusters_begun < count;) {
        calc_frame *frame = &batch->frame[batch->count++];
        structure_release(&frame->read);
        *frame = *self->work->batch[1].frame;
        frame->read.memory = (pool){0};
        frame->is_one_of_several = false;
        frame->label.frame = self->clusters_begun++;
        frame->share = 1 / (double)count;
        frame->share_done = (double)frame->label.frame * frame->share;
        if (self->rows->clusters.of[frame->label.frame].atoms > MOST_ATOMS_OF_SMALL_FRAME)
            break;
    }
}

/* A cluster is admitted by a calculator of its own, whose phase has it for its particle. */
static debye_status take_cluster(const screening *self, fit_candidate *candidate, calc_frame *frame,
                                 bool *is_small, debye_error *error) {
    const particle_cluster *cluster = &self->rows->clusters.of[frame->label.frame];
    calculator *calc = POOL_ARRAY(&candidate->memory, calculator, 1);
    phase *own = POOL_ARRAY(&candidate->memory, phase, 1);
    if (!calc || !own)
        return OUT_OF_MEMORY(error);
    calculator_copy(calc, &self->work->parts->calc);
    calc->view = cluster_view(&calc->view, &cluster->recipe, own);
    calc->has_told_of_b = frame->label.frame > 0;
    *is_small = cluster->atoms <= MOST_ATOMS_OF_SMALL_FRAME;
    const debye_status status = candidate_take(candidate, 0, calc, frame, error);
    pool_adopt(&candidate->memory, &calc->memory);
    pool_adopt(&candidate->memory, &calc->grid.memory);
    return status;
}

static int compare_rows(const void *a, const void *b) {
    const double *left = a, *right = b;
    const int column = left[ROW_CHI2] != right[ROW_CHI2] ? ROW_CHI2 : ROW_FRAME;
    return (left[column] > right[column]) - (left[column] < right[column]);
}

/* ---- The batches ---- */

static debye_status take(const screening *self, fit_candidate *candidate, calc_frame *frame,
                         bool *is_small, debye_error *error) {
    if (self->rows->clusters.count > 0)
        return take_cluster(self, candidate, frame, is_small, error);
    TRY(candidate_take(candidate, 0, &self->work->parts->calc, frame, error));
    const calc_frame *taken = candidate->parts->frames[0];
    *is_small = taken->is_one_of_several && frame_is_small(taken);
    return DEBYE_OK;
}

/* With a GPU named, the frames that it has not counted together go to it one at a time. */
static debye_status count_ahead(const screening *self, fit_candidate **all, size_t count,
                                sum_options whole, bool *is_small, debye_error *error) {
    calc_frame *frames[BATCH_FRAMES];
    size_t listed = 0;
    for (size_t i = 0; i < count && self->rows->clusters.count == 0; i++) {
        calc_frame *frame = all[i]->parts->frames[0];
        if (is_small[i] && frame->status == DEBYE_OK && !is_known(self, self->rows->count + i))
            frames[listed++] = frame;
    }
    whole.delegate = NULL;
    TRY(ensembles_count_ahead(&self->work->parts->calc, &whole, frames, listed, error));
    for (size_t i = 0; i < count && whole.device == SUM_DEVICE_GPU; i++)
        is_small[i] &= all[i]->parts->frames[0]->counted.distances != NULL;
    return DEBYE_OK;
}

/* A small frame gets one thread however many there are, so that no row depends on their number.
   It leaves the next frames in the batch. */
static debye_status screen_batch(screening *self, frame_batch *batch, fit_candidate **all,
                                 debye_error *error) {
    job_work *work = self->work;
    const size_t count = batch->count;
    sum_options whole = work->parts->calc.with.options, single = whole;
    whole.repeats = nearbyint(1 / fmax(batch->frame->share, 1e-9));
    single.threads = 1;
    single.device = SUM_DEVICE_CPU;
    single.memory /= whole.threads;
    single.delegate = NULL;
    bool is_small[BATCH_FRAMES];
    for (size_t i = 0; i < count; i++) {
        all[i] = candidate_make(&work->joint);
        if (!all[i])
            return OUT_OF_MEMORY(error);
        TRY(take(self, all[i], &batch->frame[i], &is_small[i], error));
    }
    TRY(count_ahead(self, all, count, whole, is_small, error));
    int small = 0;
    for (size_t i = 0; i < count; i++)
        small += is_small[i];
    const int workers = small < whole.threads ? small + !small : whole.threads;
    /* The candidates have taken their frames. Where those are small, the caller's thread reads on
       while the others start to fit. */
    const bool reads_ahead = count == BATCH_FRAMES && small == BATCH_FRAMES;
#pragma omp parallel num_threads(workers)
    {
        if (reads_ahead && omp_get_thread_num() == 0)
            fill(self, batch);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < count; i++)
            if (is_small[i] && !is_known(self, self->rows->count + i))
                screen_one(self, all[i], &single, omp_get_thread_num() == 0);
    }
    for (size_t i = 0; i < count; i++) {
        const calc_frame *frame = all[i]->parts->frames[0];
        if (!is_small[i] && !is_known(self, self->rows->count))
            screen_one(self, all[i], &whole, true);
        TRY(add_row(self, &all[i], is_small[i] ? workers : 1, error));
        if (work->saved && self->rows->count > self->known)
            TRY(resume_remember_row(&work->saved,
                                    &(screening_state){self->rows, &self->worst_error, false},
                                    frame, work->caller, error));
        candidate_release(all[i]);
        all[i] = NULL;
    }
    if (!reads_ahead)
        fill(self, batch);
    return DEBYE_OK;
}

debye_status screen_frames(job_work *work, screening_rows *rows, debye_error *error) {
    screening self = {.work = work, .rows = rows};
    frame_batch *batch = &work->batch[0];
    rows->width = ROW_VALUES + 2 * free_count(&self) + 1;
    TRY(recall_rows(&self, error));
    TRY(find_clusters(&self, error));
    for (fill(&self, batch); batch->count > 0;) {
        fit_candidate *all[BATCH_FRAMES] = {0};
        const debye_status status = screen_batch(&self, batch, all, error);
        for (size_t i = 0; i < BATCH_FRAMES; i++)
            candidate_release(all[i]);
        TRY(status);
    }
    if (rows->count < self.known)
        return resume_refuse_other_frames(work->saved, error);
    if (!work->best)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "none of the %zu files could be fitted; the warnings say why",
                    work->parts->config->file_count);
    if (rows->clusters.count > 0) {
        qsort(rows->values, rows->count, rows->width * sizeof(double), compare_rows);
        rows->best = 0;
    }
    work->best->parts->members->model.calc.totals.seconds = self.seconds;
    work->best->parts->members->model.calc.totals.worst_error = self.worst_error;
    return species_check_used(work->parts->calc.species->book, error);
}
