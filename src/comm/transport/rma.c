/* MPI_Win_create on the buffer that a rank packs into; its peers fetch their messages with MPI_Get
 * between fences. Needs at least two ranks. Many libraries and networks cannot do this, so a call
 * that fails is an error of the run, for the next agreement, and does not abort it. */
#include "comm/transport/transport.h"

#include <string.h>

typedef struct {
  MPI_Win handle;
  const void *base; /* of the memory that it exposes; NULL for none */
  int fences;       /* between the first and the last: the same on every rank */
} Window;

typedef struct {
  Window windows[2]; /* by whether their messages are staged */
  int64_t *places;   /* of each receive, in bytes from the start of its sender's window */
} Windows;

static const DeviceMemory *exposed_memory(const Message *message) {
  return message->staged ? &message->buffer->host : &message->buffer->device;
}

/* Returns whether the call succeeded. */
static bool check(const Transport *transport, const char *call, int code) {
  if (code == MPI_SUCCESS) return true;
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, cause, &length);
  error_set(transport->comm->error, STATUS_FAILED,
            "stoa/comm/transport = rma: %s failed on rank %d (%.*s); choose another transport, "
            "such as persistent, or enable one-sided calls in the MPI library",
            call, transport->comm->rank, (int)strcspn(cause, "\n"), cause);
  return false;
}

/* Null on all ranks if any fails. The windows that were made then leak: freeing is collective. */
static MPI_Win create_window(const Transport *transport, DeviceMemory memory) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Comm_set_errhandler(transport->mpi, MPI_ERRORS_RETURN);
  int code = MPI_SUCCESS;
  COLLECTIVE(transport->comm->perf, code = MPI_Win_create(memory.data, (MPI_Aint)memory.bytes, 1,
                                                          MPI_INFO_NULL, transport->mpi, &window));
  int created = check(transport, "MPI_Win_create", code);
  MPI_Comm_set_errhandler(transport->mpi, MPI_ERRORS_ARE_FATAL);
  COLLECTIVE(transport->comm->perf,
             MPI_Allreduce(MPI_IN_PLACE, &created, 1, MPI_INT, MPI_LAND, transport->mpi));
  if (!created) return MPI_WIN_NULL;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  return window;
}

static void renew_window(const Transport *transport, Window *window, bool staged) {
  DeviceMemory memory = {0};
  for (size_t i = 0; i < transport->sends->count && !memory.data; i++)
    if (transport->sends->items[i].staged == staged)
      memory = *exposed_memory(&transport->sends->items[i]);
  const bool exists = window->handle != MPI_WIN_NULL;
  if (!transport_must_renew(transport, exists && window->base == memory.data)) return;
  if (exists)
    COLLECTIVE(transport->comm->perf,
               check(transport, "MPI_Win_free", MPI_Win_free(&window->handle)));
  window->handle = create_window(transport, memory);
  window->base = memory.data;
}

/* Fences are collective, so all ranks make as many as the one with the most gets needs. */
static int count_fences(const Transport *transport, bool staged) {
  const int every = transport->comm->config.rma_fence_every;
  if (every == 0) return 0;
  int gets = 0;
  for (size_t i = 0; i < transport->receives->count; i++)
    gets += transport->receives->items[i].staged == staged;
  COLLECTIVE(transport->comm->perf,
             MPI_Allreduce(MPI_IN_PLACE, &gets, 1, MPI_INT, MPI_MAX, transport->mpi));
  return gets > 0 ? (gets - 1) / every : 0;
}

/* How many messages from `first` on have its peer. */
static size_t peer_run(const MessageList *messages, size_t first) {
  size_t end = first;
  while (end < messages->count && messages->items[end].peer == messages->items[first].peer) end++;
  return end - first;
}

/* Each rank tells its peers where their messages lie. */
static void learn_places(const Transport *transport, int64_t *places) {
  const MessageList *receives = transport->receives, *sends = transport->sends;
  int64_t *own = NEW(int64_t, sends->count);
  for (size_t i = 0; i < sends->count; i++)
    own[i] = (char *)sends->items[i].wire.data - (char *)exposed_memory(&sends->items[i])->data;
  MPI_Request *requests = NEW(MPI_Request, receives->count + sends->count);
  int count = 0;
  for (size_t i = 0; i < receives->count; i += peer_run(receives, i))
    MPI_Irecv(&places[i], (int)peer_run(receives, i), MPI_INT64_T, receives->items[i].peer, 0,
              transport->mpi, &requests[count++]);
  for (size_t i = 0; i < sends->count; i += peer_run(sends, i))
    transport_send_ints(transport->comm, &own[i], peer_run(sends, i), sends->items[i].peer,
                        transport->mpi, &requests[count++]);
  perf_hold_requests(transport->comm->perf, count);
  transport_await_all(transport);
  for (int i = 0; i < count; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  perf_hold_requests(transport->comm->perf, -count);
  free(requests);
  free(own);
}

static void connect_windows(Transport *transport) {
  Windows *state = transport->state;
  if (!state) {
    transport->state = state = NEW(Windows, 1);
    state->windows[0].handle = state->windows[1].handle = MPI_WIN_NULL;
  }
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    renew_window(transport, &state->windows[staged], staged);
    state->windows[staged].fences = count_fences(transport, staged);
  }
  state->places = alloc_resize(state->places, transport->receives->count, sizeof *state->places);
  learn_places(transport, state->places);
}

static void fence(const Transport *transport, const Window *window, int assertion) {
  transport_await_all(transport);
  perf_count(transport->comm->perf, COUNT_COLLECTIVES, 1);
  check(transport, "MPI_Win_fence", MPI_Win_fence(assertion, window->handle));
}

static void fetch(const Transport *transport, bool staged) {
  const Windows *state = transport->state;
  const Window *window = &state->windows[staged];
  const int every = transport->comm->config.rma_fence_every;
  fence(transport, window, MPI_MODE_NOPRECEDE);
  int gets = 0, fences = 0;
  for (size_t i = 0; i < transport->receives->count; i++) {
    const Message *message = &transport->receives->items[i];
    if (message->staged != staged) continue;
    if (every > 0 && gets / every > fences) {
      fence(transport, window, 0);
      fences++;
    }
    const Wire *wire = &message->wire;
    check(transport, "MPI_Get",
          MPI_Get(wire->data, wire->count, wire->type, message->peer, (MPI_Aint)state->places[i],
                  wire->count, wire->type, window->handle));
    gets++;
  }
  for (; fences < window->fences; fences++) fence(transport, window, 0);
}

static void start(Transport *transport) {
  const Windows *state = transport->state;
  for (int staged = 0; staged < 2; staged++)
    if (state->windows[staged].handle != MPI_WIN_NULL) fetch(transport, staged);
}

/* The last fence also tells this rank that its peers are done with its buffer. */
static void receive(Transport *transport) {
  const Windows *state = transport->state;
  for (int staged = 0; staged < 2; staged++)
    if (state->windows[staged].handle != MPI_WIN_NULL)
      fence(transport, &state->windows[staged], MPI_MODE_NOSUCCEED);
}

static void close_windows(Transport *transport) {
  Windows *state = transport->state;
  if (!state) return;
  for (int staged = 0; staged < 2; staged++)
    if (state->windows[staged].handle != MPI_WIN_NULL) MPI_Win_free(&state->windows[staged].handle);
  free(state->places);
  free(state);
}

const TransportOps rma_transport = {.connect = connect_windows,
                                    .post = transport_fence,
                                    .start = start,
                                    .receive = receive,
                                    .finish = transport_fence,
                                    .close = close_windows};
