/* Pools of memory, kept as a list with a link in front of each block. */
#include "base/pool.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct pool_block {
    _Alignas(max_align_t) struct pool_block *next;
};

static bool fits(size_t count, size_t size) {
    return size == 0 || count <= (PTRDIFF_MAX - sizeof(struct pool_block)) / size;
}

static void *add_block(pool *owner, struct pool_block *block) {
    if (!block)
        return NULL;
    block->next = owner->blocks;
    owner->blocks = block;
    return block + 1;
}

void *pool_take(pool *owner, size_t count, size_t size) {
    return fits(count, size) ? add_block(owner, calloc(1, sizeof(struct pool_block) + count * size))
                             : NULL;
}

void *pool_take_unset(pool *owner, size_t count, size_t size) {
    return fits(count, size) ? add_block(owner, malloc(sizeof(struct pool_block) + count * size))
                             : NULL;
}

void *pool_resize(pool *owner, void *block, size_t count, size_t size) {
    if (!block)
        return pool_take(owner, count, size);
    struct pool_block **link = &owner->blocks;
    while (*link + 1 != block)
        link = &(*link)->next;
    struct pool_block *moved =
        fits(count, size) ? realloc(*link, sizeof *moved + count * size) : NULL;
    if (!moved)
        return NULL;
    *link = moved;
    return moved + 1;
}

void *pool_grow(pool *owner, void *block, size_t count, size_t *capacity, size_t size) {
    void *larger = count < *capacity ? NULL : pool_resize(owner, block, 2 * count + 8, size);
    if (larger)
        *capacity = 2 * count + 8;
    return larger ? larger : block;
}

void pool_adopt(pool *owner, pool *other) {
    struct pool_block **link = &owner->blocks;
    while (*link)
        link = &(*link)->next;
    *link = other->blocks;
    other->blocks = NULL;
}

void pool_release(pool *owner) {
    while (owner->blocks) {
        struct pool_block *next = owner->blocks->next;
        free(owner->blocks);
        owner->blocks = next;
    }
}
