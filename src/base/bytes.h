/* Many characters at a time, for the loops that reading waits for. */
#ifndef DEBYE_BASE_BYTES_H
#define DEBYE_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The first character is the lowest byte. */
static inline uint64_t bytes_load(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

typedef unsigned char sixteen_bytes __attribute__((vector_size(16)));

static inline size_t bytes_count(const char *at, size_t length, char wanted) {
    enum { STEP = sizeof(sixteen_bytes) };
    size_t count = 0;
    while (length >= STEP) {
        sixteen_bytes counts = {0}, text;
        for (int i = 0; i < UINT8_MAX && length >= STEP; i++, at += STEP, length -= STEP) {
            memcpy(&text, at, STEP);
            counts -= (sixteen_bytes)(text == (unsigned char)wanted);
        }
        for (int i = 0; i < STEP; i++)
            count += counts[i];
    }
    while (length > 0)
        count += at[--length] == wanted;
    return count;
}

/* A bit for each of sixteen characters, the first lowest, set where it is white space. */
static inline uint64_t bytes_find_spaces(const char *at) {
    sixteen_bytes text;
    memcpy(&text, at, sizeof text);
    sixteen_bytes marks =
        (sixteen_bytes)((text == ' ') | ((sixteen_bytes)(text - '\t') <= '\r' - '\t'));
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)marks);
#else
    marks &= 1;
    /* The product gathers the low bit of every byte into the top byte. */
    const uint64_t gather = UINT64_C(0x0102040810204080);
    return bytes_load((const char *)&marks) * gather >> 56 |
           bytes_load((const char *)&marks + 8) * gather >> 56 << 8;
#endif
}

#endif
