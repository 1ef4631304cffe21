/* Values as bytes, for messages, checkpoints and digests. Everything is padded to words of 8 bytes.

   The same calls write and read: each takes a value and gives it back, or gives what it read. So a
   layout is stated once. A fault sets `failed`, to be looked at when the parcel is complete. */
#ifndef DEBYE_CLUSTER_PARCEL_H
#define DEBYE_CLUSTER_PARCEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"

/* A zeroed parcel is empty, and gathers what is written in its own memory. */
typedef struct {
    pool memory;
    unsigned char *bytes;
    size_t size, capacity;
    bool failed;

    bool reading;
    size_t at;
    pool *keeper; /* takes copies of the arrays that are read; with none, they stay in `bytes` */

    /* Takes what is written, in whole words, in place of the memory. */
    void (*sink)(const void *bytes, size_t size, void *context);
    void *context;
} parcel;

/* Reads bytes that stay the caller's, and are aligned for a double. */
parcel parcel_reader(const void *bytes, size_t size);

/* Keeps nothing, and folds what is written into a digest that starts at 0. */
parcel parcel_digester(uint64_t *digest);

/* Copies bytes in or out. */
void parcel_bytes(parcel *self, void *bytes, size_t size);
void parcel_write(parcel *self, const void *bytes, size_t size);

/* The next bytes where they lie, or NULL. */
const void *parcel_read(parcel *self, size_t size);

uint64_t parcel_whole(parcel *self, uint64_t value);
double parcel_real(parcel *self, double value);

/* An array whose length both sides know, or NULL. */
const void *parcel_array(parcel *self, const void *items, size_t count, size_t size);

/* Never NULL. */
const char *parcel_text(parcel *self, const char *text);

/* Empties the parcel for writing, and keeps its room. */
void parcel_clear(parcel *self);

void parcel_release(parcel *self);

/* A last part of a word counts as padded with zeros. Any change of one word changes the digest. */
uint64_t digest_add(uint64_t digest, const void *bytes, size_t size);

#endif
