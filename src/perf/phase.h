/* The phases that time is charged to, and the events that are counted. Scripts rely on the names.
 */
#ifndef STOA_PERF_PHASE_H
#define STOA_PERF_PHASE_H

#define PHASES(X)                                                                                  \
  X(SETUP_MPI_INIT, "setup/mpi_init")                                                              \
  X(SETUP_DECK, "setup/deck")                                                                      \
  X(SETUP_DEVICE, "setup/device")                                                                  \
  X(SETUP_MESH, "setup/mesh")                                                                      \
  X(SETUP_PROBLEM, "setup/problem")                                                                \
  X(SETUP_RESTART_READ, "setup/restart_read")                                                      \
  X(STEP_HYDRO, "step/hydro")                                                                      \
  X(STEP_PACK, "step/pack")                                                                        \
  X(STEP_START, "step/start")                                                                      \
  X(STEP_LOCAL_COPY, "step/local_copy")                                                            \
  X(STEP_WAIT, "step/wait")                                                                        \
  X(STEP_UNPACK, "step/unpack")                                                                    \
  X(STEP_PROLONG, "step/prolong")                                                                  \
  X(STEP_FLUX_CORRECTION, "step/flux_correction")                                                  \
  X(STEP_TAG, "step/tag")                                                                          \
  X(STEP_DT, "step/dt")                                                                            \
  X(STEP_OUTPUT, "step/output")                                                                    \
  X(STEP_OTHER, "step/other")                                                                      \
  X(REBUILD_FLAGS, "rebuild/flags")                                                                \
  X(REBUILD_TREE, "rebuild/tree")                                                                  \
  X(REBUILD_PARTITION, "rebuild/partition")                                                        \
  X(REBUILD_MIGRATE, "rebuild/migrate")                                                            \
  X(REBUILD_INTERPOLATE, "rebuild/interpolate")                                                    \
  X(REBUILD_NEIGHBORS, "rebuild/neighbors")                                                        \
  X(REBUILD_ALLOCATE, "rebuild/allocate")                                                          \
  X(REBUILD_REQUESTS, "rebuild/requests")                                                          \
  X(REBUILD_FIRST_START, "rebuild/first_start")                                                    \
  X(REBUILD_FIRST_WAIT, "rebuild/first_wait")                                                      \
  X(REBUILD_GHOST_FILL, "rebuild/ghost_fill")                                                      \
  X(REBUILD_DT, "rebuild/dt")                                                                      \
  X(REBUILD_OTHER, "rebuild/other")

#define COUNTERS(X)                                                                                \
  X(COUNT_COMM_ALLOCATIONS, "comm_allocations")                                                    \
  X(COUNT_BLOCK_ALLOCATIONS, "block_allocations")                                                  \
  X(COUNT_REQUESTS_CREATED, "requests_created")                                                    \
  X(COUNT_MESSAGES_SENT, "messages_sent")                                                          \
  X(COUNT_BYTES_SENT, "bytes_sent")                                                                \
  X(COUNT_BLOCKS_MIGRATED, "blocks_migrated")                                                      \
  X(COUNT_KERNEL_LAUNCHES, "kernel_launches")                                                      \
  X(COUNT_DEVICE_SYNCS, "device_syncs")                                                            \
  X(COUNT_BYTES_ALLOCATED, "bytes_allocated")                                                      \
  X(COUNT_COLLECTIVES, "collectives")                                                              \
  X(COUNT_BYTES_UPLOADED, "bytes_uploaded")                                                        \
  X(COUNT_BYTES_DOWNLOADED, "bytes_downloaded")                                                    \
  X(COUNT_REQUESTS_LIVE_MAX, "requests_live_max")

#define ENUMERATOR(id, name) id,
typedef enum { PHASES(ENUMERATOR) PHASE_COUNT } Phase;
typedef enum { COUNTERS(ENUMERATOR) COUNTER_COUNT } Counter;
#undef ENUMERATOR

#define FIRST_REBUILD_PHASE REBUILD_FLAGS
enum { REBUILD_PHASE_COUNT = PHASE_COUNT - FIRST_REBUILD_PHASE };

const char *phase_name(Phase phase);
const char *counter_name(Counter counter);

#endif
