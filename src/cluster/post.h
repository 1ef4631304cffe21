/* Messages of any size between ranks, over the caller's transport. */
#ifndef DEBYE_CLUSTER_POST_H
#define DEBYE_CLUSTER_POST_H

#include "cluster/parcel.h"
#include "debye.h"

/* A message is its size, and then pieces of up to this many bytes. */
enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    debye_transport by;
    unsigned char *piece; /* [PIECE_BYTES] */
} post;

/* A parcel that failed arrives as one that failed. */
void post_send(const post *self, int to, const parcel *message);

/* Leaves the message ready to be read. With no memory for it, it is dropped and `failed` is set, so
   the sender is never left waiting. */
void post_receive(const post *self, int from, parcel *message);

/* From rank 0 to all others. `write` is called twice, and no copy is made of what it writes. */
void post_to_all(const post *self, void (*write)(parcel *message, void *context), void *context);
void post_receive_with_all(const post *self, parcel *message);

/* Sleeps for a little, and for longer the longer that nothing has happened `since`. */
void post_nap(double since);

#endif
