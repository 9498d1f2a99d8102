/* Counts what each MPI call did, in this rank's recording. Nothing here is collective. A wrapper
 * calls visit_begin(), MPI, visit_returned(), any tally_*() and visit_end(); the last three run
 * under one lock. */
#ifndef STOA_RECORD_TALLY_H
#define STOA_RECORD_TALLY_H

#include "record/members.h"
#include "record/recording.h"

typedef struct Persistent Persistent;

/** One call in progress. */
typedef struct {
  Row *call;
  int64_t time;           /* when it began; once it has returned, how long it took */
  bool fresh;             /* whether it used an address for the first time */
  Persistent *persistent; /* borrowed: set if the call only describes what MPI_Start will do */
} Visit;

/** Before MPI_Init: ends the process if its MPI is not the kind that this library was built for. */
void tally_check_library(void);
/** After MPI_Init. */
void tally_open(void);
/** Calls made within `finalize` count: libraries clean up there, through callbacks. */
int tally_finalize(int (*finalize)(void));
/** MPI_Pcontrol. Requests and addresses are still followed during a pause. */
void tally_pause(bool paused);

/** `row` caches the call's row. Returns false if the call is not to be counted: outside MPI_Init
 *  and MPI_Finalize, or when the library makes it within another. */
bool visit_begin(Visit *visit, Row **row, const char *name);
void visit_returned(Visit *visit);
void visit_end(Visit *visit);

int64_t tally_bytes(MPI_Count count, MPI_Datatype type);
/** `peer` is a world rank. `data` is NULL for a part of a collective call. */
void tally_message(Visit *visit, int peer, const void *const *data, MPI_Count count,
                   MPI_Datatype type);
void tally_collective(Visit *visit, MPI_Comm comm, int64_t bytes);
/** Adds to the requests that are alive. */
void tally_requests(int change);
/** What the visit tallies after this is counted at each tally_start() of the request instead. */
void tally_persistent(Visit *visit, MPI_Request request);
void tally_start(Visit *visit, MPI_Request request);
/** Before MPI frees the request, since another thread may then get its handle. Takes the lock. */
void tally_free(MPI_Request request);

#endif
