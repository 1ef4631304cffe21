/* Writes a checkpoint to its file, and reads it back. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "io/output.h"
#include "parallel/checkpoint.h"
#include "parallel/pack.h"
#include "sum/delegate.h"

enum { COPIED_BYTES = 1 << 16 };

typedef struct {
    char magic[8];
    uint64_t format, input, settings;
} file_head;

static file_head head_of(const checkpoint *self) {
    return (file_head){{'d', 'e', 'b', 'y', 'e', 'C', 'K', 'P'},
                       CHECKPOINT_FORMAT,
                       self->input,
                       digest_add(0, self->settings, strlen(self->settings))};
}

/* An archive inside the file's. */
static void pack_archive(archive *file, archive *part) {
    const size_t size = archive_whole(file, part->size);
    const void *bytes = file->reading ? archive_read(file, size) : part->bytes;
    if (bytes)
        archive_write(file->reading ? part : file, bytes, size);
    file->failed |= part->failed;
}

static void pack_record(archive *file, sum_record *record) {
    pack_plan(file, &record->plan);
    pack_archive(file, &record->result);
    record->pass = (int)archive_whole(file, (uint64_t)record->pass);
    record->units = archive_whole(file, record->units);
    units_pack(file, &record->done, record->units);
    tally *total = &record->total;
    total->count = archive_whole(file, total->count);
    if (file->reading) {
        const bool fits = total->count <= file->size / sizeof(wide);
        total->word = fits ? POOL_ARRAY(&record->memory, wide, total->count) : NULL;
        file->failed |= !total->word;
    }
    if (total->word)
        archive_bytes(file, total->word, total->count * sizeof(wide));
}

static void pack_progress(archive *file, checkpoint *self) {
    resume_point *last = &self->last;
    last->frames = archive_whole(file, last->frames);
    last->done = archive_real(file, last->done);
    last->share = archive_real(file, last->share);
    const uint64_t sums = archive_whole(file, checkpoint_equal_sums(self));
    last->sums = file->reading ? sums : last->sums;
    last->row_bytes = archive_whole(file, last->row_bytes);
    pack_archive(file, &self->state);
}

typedef struct {
    FILE *stream;
    uint64_t digest;
    int fault; /* the errno of the first write that failed */
} file_sink;

static void write_to(const void *bytes, size_t size, void *context) {
    file_sink *sink = context;
    sink->digest = digest_add(sink->digest, bytes, size);
    if (!sink->fault && fwrite(bytes, 1, size, sink->stream) != size)
        sink->fault = errno;
}

static debye_status write_all(checkpoint *self, output_file *out, debye_error *error) {
    file_sink sink = {.stream = out->stream};
    archive file = {.sink = write_to, .context = &sink};
    const file_head head = head_of(self);
    archive_write(&file, &head, sizeof head);
    (void)archive_text(&file, self->settings);
    (void)archive_text(&file, debye_version());
    (void)archive_whole(&file, self->instructions);
    pack_progress(&file, self);
    for (size_t at = 0; at < self->last.row_bytes && !sink.fault; at += COPIED_BYTES) {
        char bytes[COPIED_BYTES];
        const size_t size = fewer(COPIED_BYTES, self->last.row_bytes - at);
        TRY(spool_read(self->rows, at, bytes, size, error));
        archive_write(&file, bytes, size);
    }
    for (sum_record *record = self->records; record; record = record->next) {
        if (record->result.size == 0 && record->done.units == 0)
            continue;
        (void)archive_whole(&file, true);
        archive_write(&file, &record->key, sizeof record->key);
        pack_record(&file, record);
    }
    (void)archive_whole(&file, false);
    (void)archive_whole(&file, sink.digest);
    if (sink.fault)
        return FAIL(error, DEBYE_FAILED, "%s: cannot write: %s", self->path, strerror(sink.fault));
    return file.failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
}

/* As when the jobs of an array, started together, were all given one checkpoint.file. */
static bool is_anothers(const checkpoint *self) {
    const file_head own = head_of(self);
    file_head found;
    FILE *file = fopen(self->path, "rbe");
    if (!file)
        return false;
    const bool differs =
        fread(&found, sizeof found, 1, file) == 1 && memcmp(&found, &own, sizeof own) != 0;
    (void)fclose(file);
    return differs;
}

debye_status checkpoint_save(checkpoint *self, debye_error *error) {
    output_file out = {0};
    debye_status status =
        is_anothers(self) ? FAIL(error, DEBYE_FAILED,
                                 "%s: cannot write: another job has put its checkpoint there; give "
                                 "each job a checkpoint.file of its own",
                                 self->path)
                          : output_open_again(&out, self->path, error);
    if (status == DEBYE_OK)
        status = write_all(self, &out, error);
    if (status == DEBYE_OK)
        status = output_finish(&out, error);
    if (status == DEBYE_OK)
        status = output_commit(&out, error);
    if (status == DEBYE_OK)
        output_settle(&out);
    output_close(&out);
    self->is_on_disk |= status == DEBYE_OK;
    self->has_news &= status != DEBYE_OK;
    self->due = hardware_clock() + self->every;
    return status == DEBYE_OK ? DEBYE_OK : DEBYE_FAILED;
}

void checkpoint_remove(checkpoint *self, const listener *caller) {
    debye_error cause;
    if (!is_anothers(self) && output_remove(self->path, &cause) != DEBYE_OK)
        tell(caller, DEBYE_WARNING, "%s", cause.message);
    self->is_on_disk = self->has_news = false;
}

static debye_status refuse(const checkpoint *self, const char *why, debye_error *error) {
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s: %s; remove it to start again, or set checkpoint.file to another name",
                self->path, why);
}

/* The first line of `lines` that `others` lacks. */
static span line_not_in(const char *lines, const char *others) {
    for (span rest = span_of(lines); !span_is_empty(rest);) {
        const span line = span_cut(&rest, '\n');
        bool found = false;
        for (span other = span_of(others); !found && !span_is_empty(other);) {
            const span theirs = span_cut(&other, '\n');
            found = span_length(theirs) == span_length(line) &&
                    memcmp(theirs.at, line.at, span_length(line)) == 0;
        }
        if (!found)
            return line;
    }
    return span_of("");
}

static debye_status check_belongs(const checkpoint *self, const file_head *head, archive *file,
                                  debye_error *error) {
    const char *settings = archive_text(file, NULL);
    /* The version that wrote it does not matter: the format says what its numbers mean. */
    (void)archive_text(file, NULL);
    const span had = line_not_in(settings, self->settings);
    const span has = line_not_in(self->settings, settings);
    const span shown = span_is_empty(had) ? has : had;
    debye_error why;
    if (!span_is_empty(shown))
        error_format(&why, "the checkpoint is from another job, which %s %.*s",
                     span_is_empty(had) ? "did not have" : "had",
                     (int)fewer(span_length(shown), 200), shown.at);
    else if (head->input != self->input)
        error_format(&why, "the checkpoint is from another job, whose input was different");
    else
        return DEBYE_OK;
    return refuse(self, why.message, error);
}

static debye_status read_work(checkpoint *self, archive *file, const listener *caller,
                              debye_error *error) {
    const size_t instructions = archive_whole(file, 0);
    if (instructions > self->instructions)
        tell(caller, DEBYE_WARNING,
             "%s: the run began with wider vector instructions than the %s here, so its last "
             "digits may differ from those of a run that was not stopped",
             self->path, hardware_instructions(self->instructions));
    self->instructions = fewer(instructions, self->instructions);
    pack_progress(file, self);
    const void *rows = archive_read(file, self->last.row_bytes);
    if (rows && self->last.row_bytes)
        TRY(spool_write(self->rows, rows, self->last.row_bytes, error));
    while (archive_whole(file, 0)) {
        sum_key key;
        archive_bytes(file, &key, sizeof key);
        sum_record *record = checkpoint_add_record(self, key);
        if (!record)
            return OUT_OF_MEMORY(error);
        pack_record(file, record);
        self->result_bytes += record->result.size;
    }
    if (file->failed)
        return FAIL(error, DEBYE_FAILED, "%s: there is not enough memory to load the checkpoint",
                    self->path);
    self->is_on_disk = true;
    self->has_found_records = self->records != NULL;
    self->resumed = checkpoint_fraction(self);
    tell(caller, DEBYE_NOTE, "resuming from %s, with %.1f%% of the work done", self->path,
         100 * self->resumed);
    return DEBYE_OK;
}

static debye_status read_all(checkpoint *self, const char *bytes, size_t size,
                             const listener *caller, debye_error *error) {
    const file_head own = head_of(self);
    file_head head;
    uint64_t digest = 0;
    if (memcmp(bytes, own.magic, fewer(size, sizeof own.magic)) != 0)
        return refuse(self, "this is not a checkpoint, or it is damaged", error);
    if (size < sizeof head + sizeof digest)
        return refuse(self, "the checkpoint is damaged: it is cut short", error);
    archive file = archive_reader(bytes, size - sizeof digest);
    archive_bytes(&file, &head, sizeof head);
    memcpy(&digest, bytes + file.size, sizeof digest);
    if (digest != digest_add(0, bytes, file.size) || size % sizeof digest)
        return refuse(self, "the checkpoint is damaged: its checksum is wrong", error);
    if (head.format != own.format) {
        debye_error why;
        error_format(&why, "the checkpoint has format %llu, and this debye reads format %d",
                     (unsigned long long)head.format, CHECKPOINT_FORMAT);
        return refuse(self, why.message, error);
    }
    TRY(check_belongs(self, &head, &file, error));
    return read_work(self, &file, caller, error);
}

debye_status checkpoint_load(checkpoint *self, const listener *caller, debye_error *error) {
    self->due = hardware_clock() + self->every;
    struct stat found;
    if (stat(self->path, &found) != 0 && errno == ENOENT)
        return DEBYE_OK;
    const int descriptor = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool opened = descriptor >= 0 && fstat(descriptor, &found) == 0;
    const bool has_bytes = opened && S_ISREG(found.st_mode) && found.st_size > 0;
    const size_t size = has_bytes ? (size_t)found.st_size : 0;
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    debye_status status = DEBYE_OK;
    if (bytes != MAP_FAILED) {
        status = read_all(self, bytes, size, caller, error);
        (void)munmap(bytes, size);
    } else if (opened && !has_bytes) {
        status = S_ISREG(found.st_mode)
                     ? refuse(self, "this is an empty file, not a checkpoint", error)
                     : FAIL(error, DEBYE_BAD_INPUT, "%s: checkpoint.file must be a plain file",
                            self->path);
    } else {
        status = FAIL(error, DEBYE_BAD_INPUT, "%s: cannot read: %s", self->path, strerror(errno));
    }
    if (descriptor >= 0)
        (void)close(descriptor);
    return status;
}
