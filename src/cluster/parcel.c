/* Writes and reads parcels. */
#include "cluster/parcel.h"

#include <string.h>

#include "base/bytes.h"

enum { WORD = 8 };

static uint64_t digest_word(uint64_t digest, const char *word) {
    digest = ((digest ^ bytes_load(word)) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ (digest >> 32);
}

uint64_t digest_add(uint64_t digest, const void *bytes, size_t size) {
    const char *at = bytes;
    for (; size >= WORD; at += WORD, size -= WORD)
        digest = digest_word(digest, at);
    if (size == 0)
        return digest;
    char last[WORD] = {0};
    memcpy(last, at, size);
    return digest_word(digest, last);
}

static void fold(const void *bytes, size_t size, void *context) {
    uint64_t *digest = context;
    *digest = digest_add(*digest, bytes, size);
}

parcel parcel_digester(uint64_t *digest) {
    *digest = 0;
    return (parcel){.sink = fold, .context = digest};
}

parcel parcel_reader(const void *bytes, size_t size) {
    return (parcel){.bytes = (unsigned char *)bytes, .size = size, .reading = true};
}

static void write_words(parcel *self, const void *bytes, size_t size) {
    if (size == 0 || self->failed)
        return;
    if (!self->sink && size > self->capacity - self->size) {
        const size_t capacity = self->size + size + self->size / 2 + 4096;
        unsigned char *larger = pool_resize(&self->memory, self->bytes, capacity, 1);
        self->failed = !larger;
        if (!larger)
            return;
        self->bytes = larger;
        self->capacity = capacity;
    }
    if (self->sink)
        self->sink(bytes, size, self->context);
    else
        memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
}

void parcel_write(parcel *self, const void *bytes, size_t size) {
    const size_t rest = size % WORD;
    write_words(self, bytes, size - rest);
    if (rest == 0)
        return;
    char last[WORD] = {0};
    memcpy(last, (const char *)bytes + size - rest, rest);
    write_words(self, last, WORD);
}

const void *parcel_read(parcel *self, size_t size) {
    self->failed |= size > (self->size - self->at) / WORD * WORD;
    if (self->failed)
        return NULL;
    const unsigned char *found = self->bytes + self->at;
    self->at += (size + WORD - 1) / WORD * WORD;
    return found;
}

void parcel_bytes(parcel *self, void *bytes, size_t size) {
    if (!self->reading) {
        parcel_write(self, bytes, size);
        return;
    }
    const void *found = parcel_read(self, size);
    if (found && size)
        memcpy(bytes, found, size);
    else if (size)
        memset(bytes, 0, size);
}

uint64_t parcel_whole(parcel *self, uint64_t value) {
    parcel_bytes(self, &value, sizeof value);
    return value;
}

double parcel_real(parcel *self, double value) {
    parcel_bytes(self, &value, sizeof value);
    return value;
}

const void *parcel_array(parcel *self, const void *items, size_t count, size_t size) {
    if (!parcel_whole(self, items != NULL))
        return NULL;
    if (!self->reading) {
        if (items)
            parcel_write(self, items, count * size);
        return items;
    }
    self->failed |= size > 0 && count > SIZE_MAX / size;
    const void *found = parcel_read(self, count * size);
    if (!found || !self->keeper)
        return found;
    void *copy = pool_take(self->keeper, count, size);
    self->failed = !copy;
    return copy ? memcpy(copy, found, count * size) : NULL;
}

const char *parcel_text(parcel *self, const char *text) {
    const size_t size = parcel_whole(self, text ? strlen(text) + 1 : 0);
    if (size == 0)
        return "";
    if (!self->reading && text) {
        parcel_write(self, text, size);
        return text;
    }
    const char *found = parcel_read(self, size);
    self->failed |= found && found[size - 1] != '\0';
    return self->failed ? "" : found;
}

void parcel_clear(parcel *self) {
    *self = (parcel){.memory = self->memory, .bytes = self->bytes, .capacity = self->capacity};
}

void parcel_release(parcel *self) {
    pool_release(&self->memory);
    *self = (parcel){0};
}
