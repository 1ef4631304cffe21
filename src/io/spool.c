/* Keeps bytes in a file that is removed at once, so that nothing is left however the run ends. */
#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum { BUFFER_BYTES = 1 << 19 };

static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static debye_status refuse(debye_error *error) {
    return FAIL(error, DEBYE_FAILED,
                "%s: cannot use a temporary file: %s; set TMPDIR to a folder that has room",
                folder(), strerror(errno));
}

static bool create(spool *file) {
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/debye-XXXXXX", folder());
    const int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    (void)unlink(name);
    (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
    file->stream = fdopen(descriptor, "w");
    if (!file->stream)
        (void)close(descriptor);
    /* With the usual buffer, each small frame's curves would take two system calls. */
    file->buffer = file->stream ? malloc(BUFFER_BYTES) : NULL;
    if (file->buffer)
        (void)setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_BYTES);
    return file->stream != NULL;
}

debye_status spool_write(spool *file, const void *bytes, size_t size, debye_error *error) {
    if ((!file->stream && !create(file)) || fwrite(bytes, 1, size, file->stream) != size)
        return refuse(error);
    return DEBYE_OK;
}

debye_status spool_finish(spool *file, debye_error *error) {
    return (file->stream || create(file)) && fflush(file->stream) == 0 ? DEBYE_OK : refuse(error);
}

debye_status spool_read(const spool *file, size_t offset, void *bytes, size_t size,
                        debye_error *error) {
    const ssize_t got = pread(fileno(file->stream), bytes, size, (off_t)offset);
    return got == (ssize_t)size ? DEBYE_OK : refuse(error);
}

void spool_close(spool *file) {
    if (file->stream)
        (void)fclose(file->stream);
    free(file->buffer);
    *file = (spool){0};
}
