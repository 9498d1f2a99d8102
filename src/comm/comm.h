/* The `stoa/comm` switches, and what every exchange on a rank shares. */
#ifndef STOA_COMM_COMM_H
#define STOA_COMM_COMM_H

#include "deck/deck.h"
#include "field/pool.h"
#include "perf/world.h"

/* Each in the order of its key's choices. */
typedef enum {
  TRANSPORT_PERSISTENT,
  TRANSPORT_ISEND,
  TRANSPORT_ALLTOALLV,
  TRANSPORT_NEIGHBOR,
  TRANSPORT_RMA
} TransportKind;
typedef enum { MESSAGES_PER_RANK, MESSAGES_PER_BOUNDARY, MESSAGES_PER_VARIABLE } MessagePolicy;
typedef enum { BUFFERS_POOLED, BUFFERS_PER_BLOCK, BUFFERS_FRESH, BUFFERS_PER_SIZE } BufferPolicy;
typedef enum { SIZES_USED, SIZES_WHOLE } SizePolicy;
typedef enum { REQUESTS_REUSE, REQUESTS_RECREATE } RequestPolicy;
typedef enum { COMPLETION_WAIT, COMPLETION_POLL } Completion;
typedef enum { FENCES_NEEDED, FENCES_ALWAYS } FencePolicy;
typedef enum { REFILL_NEEDED, REFILL_ALL } RefillPolicy;
typedef enum { FLAGS_NEW, FLAGS_ANY, FLAGS_ALWAYS } FlagPolicy;
typedef enum { SIGNALS_MERGED, SIGNALS_SEPARATE } SignalPolicy;
typedef enum { SELF_COPY, SELF_MPI, SELF_BUFFERS } SelfPolicy;
typedef enum { PACKING_KERNEL, PACKING_DATATYPE } Packing;
typedef enum { DISCOVERY_LOCAL, DISCOVERY_ALLREDUCE } Discovery;
typedef enum { COMM_MEMORY_AUTO, COMM_MEMORY_DEVICE, COMM_MEMORY_HOST } CommMemory;

typedef struct {
  TransportKind transport;
  MessagePolicy messages;
  SizePolicy sizes;
  BufferPolicy buffers;
  BlockPolicy blocks;
  RequestPolicy requests;
  Completion completion;
  FencePolicy fences;
  RefillPolicy refill;
  FlagPolicy flags;
  SignalPolicy signals;
  SelfPolicy self;
  Packing packing;
  CommMemory memory;         /* never `auto` once read */
  CommMemory one_off_memory; /* likewise, for migration, which is always point to point */
  size_t stage_below;
  Discovery discovery;
  int rma_fence_every;
  bool verify, overlap;
  int max_tag;
  double timeout;
  double first_use_seconds;
} CommConfig;

/** Borrows everything. */
typedef struct {
  MPI_Comm mpi;
  int rank, ranks;
  CommConfig config;
  Device *device;
  Perf *perf;
  Error *error; /* takes what goes wrong in an exchange, for the next agreement */
} Comm;

static inline World comm_world(const Comm *comm) {
  return (World){comm->mpi, comm->rank, comm->ranks, comm->perf};
}

extern const Key comm_keys[];

/** Not collective, but MPI must be running. Errors stay in the deck. */
CommConfig comm_config_read(Deck *deck);
/** Not collective, but MPI must be running. What `memory = auto` means for a transport. */
CommMemory comm_auto_memory(TransportKind transport);
/** A phrase for the log, such as "persistent, per_rank messages, pooled buffers in device memory".
 *  The caller frees it. */
char *comm_config_describe(Deck *deck, const CommConfig *config, int ranks);

/** Whether `isend` stands in for `rma`: Open MPI 4.1 cannot make a window on one rank. */
static inline bool comm_lacks_window(const CommConfig *config, int ranks) {
  return config->transport == TRANSPORT_RMA && ranks == 1;
}

/** Whether data for `peer` are copied directly, without a message. */
static inline bool comm_is_direct(const Comm *comm, int peer) {
  return peer == comm->rank && comm->config.self == SELF_COPY;
}

#endif
