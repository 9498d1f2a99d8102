#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT and dladdr
#include "record/tally.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "record/map.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ADDRESSES = 1 << 17 }; /* then all are forgotten, so that memory stays bounded */

/** A message, or a collective call. */
typedef struct {
  const Row *call;
  RowKind kind;
  int peer, ranks;
  int64_t bytes;
  uintptr_t address; /* 0 for none */
  bool gapped, renewed;
} Event;

struct Persistent {
  ARRAY(Event) events;
};

/* The interface of PMPI has no room for a context, so this library alone has global state. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool in_call;
static _Atomic bool recording;
static struct {
  Header *header;
  bool paused;
  int64_t opened, requests;
  Map rows, addresses, persistent;
} tally;

static int64_t now(void) { return (int64_t)(1e9 * wall_clock()); }

/* Open MPI's handles are pointers, and those of MPICH and its relatives are ints. */
void tally_check_library(void) {
#ifdef OPEN_MPI
  const char *own = "Open MPI", *foreign_symbol = "MPIR_Dup_fn";
#else
  const char *own = "MPICH", *foreign_symbol = "ompi_mpi_init";
#endif
  Dl_info foreign = {0};
  if (!dladdr(dlsym(RTLD_NEXT, foreign_symbol), &foreign)) return;
  fprintf(stderr,
          "stoa-record: error: it was built for %s, but the program uses %s; build Stoa with the "
          "program's MPI\n",
          own, foreign.dli_fname);
  exit(STATUS_BAD_INPUT);
}

/* The program goes on, and the recording stays unfinished. */
static void give_up(void) {
  if (!recording) return;
  recording = false;
  fprintf(stderr, "stoa-record: error: cannot record in %s: %s\n", getenv(FOLDER_VARIABLE),
          strerror(errno));
}

void tally_open(void) {
  const char *folder = getenv(FOLDER_VARIABLE);
  MPI_Comm parent = MPI_COMM_NULL;
  PMPI_Comm_get_parent(&parent); /* a spawned world would replace the files of the first */
  if (!folder || parent != MPI_COMM_NULL || tally.opened) return;
  char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int rank = 0, length = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Get_library_version(library, &length);
  library[strcspn(library, "\n")] = '\0';
  tally.header = recording_open(folder, rank, members_count(MPI_COMM_WORLD), library);
  tally.opened = now();
  recording = true;
  if (!tally.header) give_up();
}

void tally_pause(bool paused) {
  pthread_mutex_lock(&lock);
  tally.paused = paused;
  pthread_mutex_unlock(&lock);
}

static Row *add_row(Row row, const char *call) {
  static Row lost;
  snprintf(row.call, sizeof row.call, "%s", call);
  Row *added = recording_add(&row);
  if (!added) give_up();
  return added ? added : &lost;
}

int tally_finalize(int (*finalize)(void)) {
  static Row *call; /* a PMPI tool makes the call a second time */
  if (recording && !call) call = add_row((Row){.kind = ROW_CALL, .inside = 1}, "Finalize");
  const int result = finalize();
  if (!recording || !call) return result;
  call->inside = 0;
  recording = false;
  recording_close();
  return result;
}

bool visit_begin(Visit *visit, Row **row, const char *name) {
  if (in_call || !recording) return false;
  in_call = true;
  pthread_mutex_lock(&lock);
  if (!*row) *row = add_row((Row){.kind = ROW_CALL}, name);
  (*row)->inside++;
  *visit = (Visit){.call = *row};
  pthread_mutex_unlock(&lock);
  visit->time = now();
  return true;
}

void visit_returned(Visit *visit) {
  const int64_t returned = now();
  visit->time = returned - visit->time;
  pthread_mutex_lock(&lock);
  tally.header->elapsed = returned - tally.opened;
}

void visit_end(Visit *visit) {
  Row *call = visit->call;
  call->inside--;
  if (!tally.paused) {
    call->count++;
    call->time += visit->time;
    call->fresh += visit->fresh;
    call->fresh_time += visit->fresh * visit->time;
  }
  pthread_mutex_unlock(&lock);
  in_call = false;
}

static bool is_first_use(uintptr_t address) {
  if (!address || map_get(&tally.addresses, address, 0)) return false;
  if (tally.addresses.count == MOST_ADDRESSES) {
    map_clear(&tally.addresses);
    tally.header->addresses_forgotten += MOST_ADDRESSES;
  }
  map_add(&tally.addresses, address, 0, 1);
  return true;
}

static Row *row_of(const Event *event) {
  const uint64_t call = (uint64_t)((const char *)event->call - (const char *)tally.header);
  const uint64_t key = call << 35 | (uint64_t)event->kind << 33 | (uint64_t)!event->ranks << 32 |
                       (uint32_t)event->peer;
  int64_t size = event->bytes;
  uint64_t row = map_get(&tally.rows, key, (uint64_t)size);
  if (!row && tally.rows.count >= MOST_EXACT_ROWS) {
    for (size = -1; - size < event->bytes;) size *= 2;
    row = map_get(&tally.rows, key, (uint64_t)size);
  }
  if (!row) {
    const Row first = {
        .kind = (int32_t)event->kind, .peer = event->peer, .ranks = event->ranks, .size = size};
    row = (uintptr_t)add_row(first, event->call->call);
    map_add(&tally.rows, key, (uint64_t)size, row);
  }
  return (Row *)(uintptr_t)row; // NOLINT(performance-no-int-to-ptr)
}

static void count_event(Visit *visit, Event *event) {
  if (visit->persistent) {
    event->renewed = true;
    ARRAY_PUSH(&visit->persistent->events, *event);
    return;
  }
  const bool fresh = is_first_use(event->address), renewed = event->renewed;
  event->renewed = false;
  if (tally.paused) return;
  Row *row = row_of(event);
  row->count++;
  row->bytes += event->bytes;
  row->fresh += fresh;
  row->renewed += renewed;
  row->gapped += event->gapped;
  visit->fresh |= fresh;
}

int64_t tally_bytes(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

void tally_message(Visit *visit, int peer, const void *const *data, MPI_Count count,
                   MPI_Datatype type) {
  Event event = {visit->call, ROW_MESSAGE, peer, .bytes = tally_bytes(count, type)};
  if (!data && event.bytes == 0) return;
  if (data && event.bytes > 0) {
    MPI_Count first = 0, span = 0, unused = 0, stride = 0;
    PMPI_Type_get_true_extent_x(type, &first, &span);
    PMPI_Type_get_extent_x(type, &unused, &stride);
    event.address = (uintptr_t)*data + (uintptr_t)first;
    event.gapped = span + (count - 1) * stride != event.bytes;
  }
  count_event(visit, &event);
}

void tally_collective(Visit *visit, MPI_Comm comm, int64_t bytes) {
  const Group group = members_group(comm);
  count_event(visit, &(Event){visit->call, ROW_COLLECTIVE, group.id, group.ranks, .bytes = bytes});
}

/* It stays at 0 or above, though a call that is not wrapped may have made a request. */
void tally_requests(int change) {
  tally.requests = GREATER(tally.requests + change, 0);
  if (!tally.paused)
    tally.header->requests_max = GREATER(tally.header->requests_max, tally.requests);
}

static Persistent *as_persistent(uint64_t value) {
  return (Persistent *)(uintptr_t)value; // NOLINT(performance-no-int-to-ptr)
}

void tally_persistent(Visit *visit, MPI_Request request) {
  visit->persistent = NEW(Persistent, 1);
  map_add(&tally.persistent, (uintptr_t)request, 0, (uintptr_t)visit->persistent);
}

void tally_start(Visit *visit, MPI_Request request) {
  Persistent *made = as_persistent(map_get(&tally.persistent, (uintptr_t)request, 0));
  for (size_t i = 0; made && i < made->events.count; i++)
    count_event(visit, &made->events.items[i]);
}

void tally_free(MPI_Request request) {
  pthread_mutex_lock(&lock);
  Persistent *made = as_persistent(map_take(&tally.persistent, (uintptr_t)request, 0));
  pthread_mutex_unlock(&lock);
  if (made) free(made->events.items);
  free(made);
}
