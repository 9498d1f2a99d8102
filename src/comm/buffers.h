/* The buffer policies: where an exchange's messages live. Nothing here is collective. */
#ifndef STOA_COMM_BUFFERS_H
#define STOA_COMM_BUFFERS_H

#include "comm/comm.h"
#include "comm/message.h"

/** Fill in the first four members and zero the rest. Owns its buffers; borrows `comm`. */
typedef struct {
  const Comm *comm;
  BufferPolicy policy;
  bool one_buffer;      /* under BUFFERS_FRESH too, all messages share an allocation */
  size_t block_doubles; /* under BUFFERS_PER_BLOCK, the most that one block's messages take */
  ARRAY(Buffer *) live, retired;
} BufferSet;

/** This rank's blocks, and the index that each had before the rebuild, or -1. */
typedef struct {
  int count;
  const int *previous;
} BlockHistory;

/** Gives every message its buffer, offset and wire. A pool is made to hold at least
 *  `pool_doubles`. Buffers that drop out are only retired, since MPI may still know them. */
Status buffers_place(BufferSet *set, MessageList *receives, MessageList *sends, BlockHistory blocks,
                     size_t pool_doubles, Error *error);
/** Call it before MPI is handed these messages. Counts the buffers that are new to MPI, and adds
 *  the modelled delay for each. */
void buffers_mark_used(BufferSet *set, const MessageList *messages);
/** Takes the messages' room back. Under BUFFERS_FRESH, that retires the buffers. */
void buffers_release(BufferSet *set);
/** Those held, but not part of any message. */
size_t buffers_idle_bytes(const BufferSet *set);
void buffers_free_retired(BufferSet *set);
void buffers_free(BufferSet *set);

#endif
