/* The one way to own memory: every block belongs to a pool, and they are all released together.
   A zeroed pool is empty. A pool is not to be used by two threads at once. */
#ifndef DEBYE_BASE_POOL_H
#define DEBYE_BASE_POOL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pool {
    struct pool_block *blocks;
} pool;

/* Zeroed room for `count` items, aligned as by malloc. NULL only when there is no such room. */
void *pool_take(pool *owner, size_t count, size_t size);

/* The same, but not zeroed: for an array in a hot path that is at once written in full. */
void *pool_take_unset(pool *owner, size_t count, size_t size);

/* Resizes a block of this pool (or takes one, given NULL). Added room is not zeroed. On failure
   returns NULL and leaves the block as it was. */
void *pool_resize(pool *owner, void *block, size_t count, size_t size);

/* Makes room for one item after the `count` that a block holds, by doubling `*capacity` when it is
   full. Gives the block, which on failure is still full. Use it through POOL_GROW. */
void *pool_grow(pool *owner, void *block, size_t count, size_t *capacity, size_t size);

/* Takes over every block of another pool, which is left empty. */
void pool_adopt(pool *owner, pool *other);

/* Frees every block and leaves the pool empty. */
void pool_release(pool *owner);

#ifdef __cplusplus
}
#endif

#define POOL_ARRAY(owner, type, count) ((type *)pool_take((owner), (count), sizeof(type)))
#define POOL_UNSET(owner, type, count) ((type *)pool_take_unset((owner), (count), sizeof(type)))

/* Whether there is now room for array[count]. */
#define POOL_GROW(owner, array, count, capacity)                                                   \
    ((array) = pool_grow((owner), (array), (count), &(capacity), sizeof *(array)),                 \
     (count) < (capacity))

#endif
