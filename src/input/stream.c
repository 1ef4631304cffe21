/* Walks through the files and their frames, and says what each file holds. */
#include "input/stream.h"

debye_status batch_open(frame_batch *batch, pool *memory, debye_error *error) {
    *batch = (frame_batch){.frame = POOL_ARRAY(memory, calc_frame, BATCH_FRAMES)};
    return batch->frame ? DEBYE_OK : OUT_OF_MEMORY(error);
}

void batch_release(frame_batch *batch) {
    /* The places are used from the first on, and most runs touch only that. */
    for (size_t i = 0; batch->frame && i < BATCH_FRAMES && batch->frame[i].is_used; i++) {
        frame_release(&batch->frame[i]);
        structure_release(&batch->frame[i].read);
    }
}

static void relay_note(debye_note_kind kind, const char *message, void *context) {
    frame_stream *stream = context;
    if (stream->is_ahead)
        text_add(&stream->deferred, "%c%s\n", kind == DEBYE_NOTE ? 'N' : 'W', message);
    else
        stream->caller->note(kind, message, stream->caller->note_context);
}

static bool relay_progress(double fraction, void *context) {
    const frame_stream *stream = context;
    const listener *caller = stream->caller;
    if (stream->is_ahead)
        return !stream->stopping;
    return !caller->progress || caller->progress(fraction, caller->progress_context);
}

static debye_status open_file(frame_stream *stream, calc_frame *frame, debye_error *error) {
    const setting_value *of = stream->config->settings.of;
    stream->voice = (listener){relay_note, stream, relay_progress, stream};
    stream->source = (frame_source){.of = of,
                                    .caller = &stream->voice,
                                    .in_memory = stream->config->atoms,
                                    .phase = stream->config->model.phases,
                                    .takes_b = stream->config->model.phases->takes_b,
                                    .atoms = &frame->read,
                                    .checks_all = stream->describing,
                                    .counts_all = stream->describing || of[OUTPUT_REPORT].text};
    stream->is_open = true;
    return frames_open(&stream->source,
                       stream->config->file_count ? stream->config->files[stream->file] : "atoms",
                       error);
}

static void close_file(frame_stream *stream) {
    stream->summary->frames += stream->source.total;
    stream->summary->frames_chosen +=
        stream->describing ? stream->source.chosen : stream->source.taken;
    frames_close(&stream->source);
    stream->is_open = false;
    stream->ended = ++stream->file >= stream->config->file_count;
}

static debye_status introduce(const frame_stream *stream, debye_error *error) {
    if (stream->source.taken == 1)
        TRY(input_tell(&stream->source, stream->summary, error));
    if (stream->describing && stream->file > 0)
        return DEBYE_OK;
    debye_error cause;
    return pass_on_failure(stream->describing ? stream->caller : NULL,
                           input_check(&stream->source, stream->max_q, &cause), &cause, error);
}

static debye_status take_frame(frame_stream *stream, calc_frame *frame, debye_error *error) {
    const frame_source *source = &stream->source;
    const double files = fmax(1, (double)stream->config->file_count);
    frame->atoms = &frame->read;
    frame->is_to_be_cut = setting_was_given(&stream->config->settings.of[PARTICLE_SHAPE]);
    frame->source = source->name;
    frame->label.frame = source->index;
    frame->is_revised = source->is_revised;
    frame->is_member = memory_has_members(source->in_memory);
    frame->depends_on_positions = frame_depends_on_positions(source);
    frame->is_one_of_several = files > 1 || frames_are_several(source);
    frame->share = 1 / (files * (double)(source->chosen ? source->chosen : 1));
    frame->share_done = (double)stream->file / files +
                        (source->chosen ? (double)(source->taken - 1) * frame->share : 0);
    frame->is_refused = *source->reader.refusal.message;
    return frame_is_first(source) ? introduce(stream, error) : DEBYE_OK;
}

/* Takes the next frame of the current file, or finds its end. */
static debye_status read_on(frame_stream *stream, calc_frame *frame, bool *found,
                            debye_error *error) {
    frame_source *source = &stream->source;
    frame->read.most_bytes = stream->config->file_count == 0 ? 0
                             : stream->describing
                                 ? sum_memory_given()
                                 : stream->config->settings.of[COMPUTE_MEMORY].number;
    if (!stream->is_open)
        TRY(open_file(stream, frame, error));
    source->atoms = &frame->read;
    if (!stream->describing || source->taken == 0)
        TRY(frames_next(source, found, error));
    return *found ? DEBYE_OK : frames_finish(source, error);
}

/* The checks of a frame are no part of the time for reading it. */
static debye_status step(frame_stream *stream, calc_frame *frame, bool *found, debye_error *error) {
    const double start = seconds_now();
    const debye_status status = read_on(stream, frame, found, error);
    stream->summary->seconds += seconds_now() - start;
    return status == DEBYE_OK && *found ? take_frame(stream, frame, error) : status;
}

/* False when there is no frame, not even a failed one. */
static bool next_frame(frame_stream *stream, calc_frame *frame) {
    while (!stream->ended) {
        bool found = false;
        const size_t file = stream->file;
        const debye_status status = step(stream, frame, &found, &frame->cause);
        if (status != DEBYE_OK || !found)
            close_file(stream);
        if (status == DEBYE_OK && !found)
            continue;
        frame->label.file = file;
        frame->status = status;
        stream->ended |=
            status != DEBYE_OK && (stream->describing || !stream_goes_on(stream->config, status));
        return true;
    }
    return false;
}

void stream_fill(frame_stream *stream, frame_batch *batch) {
    batch->count = 0;
    for (bool full = false; !full;) {
        calc_frame *frame = &batch->frame[batch->count];
        frame->is_used = true;
        /* Otherwise every slot of a batch could end up holding the memory of a large frame. */
        if (batch->count > 0 && frame->read.capacity > 4 * (size_t)MOST_ATOMS_OF_SMALL_FRAME)
            structure_release(&frame->read);
        if (!next_frame(stream, frame))
            break;
        full = ++batch->count == BATCH_FRAMES || stream->describing || !frame_is_small(frame);
    }
}

static void *fill_ahead(void *argument) {
    frame_stream *stream = argument;
    stream_fill(stream, stream->filling);
    return NULL;
}

bool stream_start_filling(frame_stream *stream, frame_batch *batch) {
    const frame_source *source = &stream->source;
    /* A thread that waits for a pipe could not be stopped. */
    if (stream->ended || (stream->is_open && !source->reader.lines.is_file))
        return false;
    if (stream->is_open && source->taken == source->chosen &&
        stream->file + 1 >= stream->config->file_count)
        return false;
    stream->filling = batch;
    stream->is_ahead = true;
    if (pthread_create(&stream->thread, NULL, fill_ahead, stream) == 0)
        return true;
    stream->is_ahead = false;
    return false;
}

void stream_wait(frame_stream *stream, bool wanted) {
    stream->stopping = !wanted;
    (void)pthread_join(stream->thread, NULL);
    stream->is_ahead = false;
    for (span rest = span_of(text_string(&stream->deferred)); wanted && !span_is_empty(rest);) {
        const span line = span_cut(&rest, '\n');
        tell(stream->caller, *line.at == 'N' ? DEBYE_NOTE : DEBYE_WARNING, "%.*s",
             (int)span_length(line) - 1, line.at + 1);
    }
    text_clear(&stream->deferred);
}

void stream_close(frame_stream *stream) {
    if (stream->is_open)
        close_file(stream);
    text_release(&stream->deferred);
}
