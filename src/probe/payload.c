#include "probe/payload.h"

#include <string.h>

/* The bytes of a message are below 128, so they differ from both. */
enum { POISON = 0xff, SENDER_GAP = 0xfe };
enum { LONGEST_RUN = 64, SEGMENT = 2 * LONGEST_RUN };

int case_messages(Case what, int ranks) {
  if (case_is_alltoall(what)) return ranks;
  return what.pattern == PATTERN_HALO ? 26 : GREATER(what.messages, 1);
}

const char *case_pattern(Case what) {
  return what.pattern == PATTERN_RING ? "ring" : pattern_names[what.pattern];
}

CaseName case_name(Case what) {
  CaseName name;
  snprintf(name.text, sizeof name.text, "%s, %s, %s", case_pattern(what),
           memory_names[what.on_device], layout_names[what.indexed]);
  return name;
}

/* The bytes from one message to the next. */
static size_t span(Case what) { return what.indexed ? 2 * what.bytes : what.bytes; }

/* A power of two: the places that have this bit set are gaps. */
static uint32_t run_bytes(Case what) {
  return what.indexed ? (uint32_t)LESSER(GREATER(what.bytes / 2, 1), LONGEST_RUN) : 0;
}

static MPI_Datatype make_indexed_type(Case what) {
  const int run = (int)run_bytes(what), runs = (int)what.bytes / run;
  int *lengths = NEW(int, runs), *starts = NEW(int, runs);
  for (int i = 0; i < runs; i++) {
    lengths[i] = run;
    starts[i] = 2 * i * run;
  }
  MPI_Datatype indexed = MPI_DATATYPE_NULL, type = MPI_DATATYPE_NULL;
  MPI_Type_indexed(runs, lengths, starts, MPI_BYTE, &indexed);
  MPI_Type_create_resized(indexed, 0, (MPI_Aint)span(what), &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&indexed);
  free(lengths);
  free(starts);
  return type;
}

static void add_message(const Payload *payload, MessageList *messages, int peer, int tag) {
  const size_t doubles = (span(payload->what) + 63) / 64 * 8;
  ARRAY_PUSH(messages, (Message){.peer = peer,
                                 .tag = tag,
                                 .count = doubles,
                                 .capacity = doubles,
                                 .staged = !payload->what.on_device});
}

/* The ranks form a periodic grid. A message's tag is the direction that it travels in. */
static void add_halo(Payload *payload) {
  int extent[3] = {0, 0, 0};
  MPI_Dims_create(payload->comm->ranks, 3, extent);
  for (int direction = 0; direction < 27; direction++) {
    const int offset[3] = {direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
    if (!offset[0] && !offset[1] && !offset[2]) continue;
    int peer = 0;
    for (int d = 0, stride = 1; d < 3; stride *= extent[d++])
      peer += (payload->comm->rank / stride + extent[d] + offset[d]) % extent[d] * stride;
    add_message(payload, &payload->sends, peer, direction);
    add_message(payload, &payload->receives, peer, 26 - direction);
  }
}

static int compare_messages(const void *left, const void *right) {
  const Message *a = left, *b = right;
  return a->peer != b->peer ? a->peer - b->peer : a->tag - b->tag;
}

void payload_init(Payload *payload, const Comm *comm, Case what) {
  *payload = (Payload){.comm = comm,
                       .what = what,
                       .buffers = {.comm = comm, .policy = BUFFERS_FRESH, .one_buffer = true},
                       .indexed_type = what.indexed ? make_indexed_type(what) : MPI_DATATYPE_NULL};
  if (what.pattern == PATTERN_HALO) {
    add_halo(payload);
    qsort(payload->sends.items, payload->sends.count, sizeof(Message), compare_messages);
    qsort(payload->receives.items, payload->receives.count, sizeof(Message), compare_messages);
  } else if (case_is_alltoall(what)) {
    for (int peer = 0; peer < comm->ranks; peer++) add_message(payload, &payload->sends, peer, 0);
    for (int i = 0; i < comm->ranks * (1 + what.spare_slots); i++)
      add_message(payload, &payload->receives, i % comm->ranks, 0);
  } else {
    for (int tag = 0; tag < case_messages(what, comm->ranks); tag++) {
      add_message(payload, &payload->sends, (comm->rank + 1) % comm->ranks, tag);
      add_message(payload, &payload->receives, (comm->rank + comm->ranks - 1) % comm->ranks, tag);
    }
  }
}

void payload_free(Payload *payload) {
  buffers_free(&payload->buffers);
  if (payload->what.indexed) MPI_Type_free(&payload->indexed_type);
  free(payload->receives.items);
  free(payload->sends.items);
}

static void set_wires(const Payload *payload, MessageList *messages) {
  const Case what = payload->what;
  const int count = what.indexed ? 1 : (int)what.bytes;
  for (size_t i = 0; i < messages->count; i++)
    messages->items[i].wire = (Wire){(char *)message_data(messages->items) + i * span(what),
                                     what.indexed ? payload->indexed_type : MPI_BYTE, count, count};
}

size_t payload_bytes(const Payload *payload, const MessageList *messages) {
  return messages->count * span(payload->what);
}

/* The bytes of one direction, where the host can touch them. Pair it with write_back(). */
static uint8_t *host_view(const Payload *payload, const MessageList *messages, bool to_read) {
  if (!payload->what.on_device) return messages->items->wire.data;
  uint8_t *copy = alloc_resize(NULL, payload_bytes(payload, messages), 1);
  if (to_read) {
    device_download(payload->comm->device, copy, messages->items->wire.data,
                    payload_bytes(payload, messages));
    device_sync(payload->comm->device);
  }
  return copy;
}

static void write_back(const Payload *payload, const MessageList *messages, uint8_t *bytes) {
  if (!payload->what.on_device) return;
  device_upload(payload->comm->device, messages->items->wire.data, bytes,
                payload_bytes(payload, messages));
  device_sync(payload->comm->device);
  free(bytes);
}

/* The bytes of a message from `start` on, as its sender writes or its receiver should find them.
 * The loop is on bytes, and so vectorised: a slow check lets the buffers fall out of the cache. */
static void make_segment(const Payload *payload, const Message *message, bool sending,
                         uint32_t start, uint8_t bytes[SEGMENT]) {
  const int rank = payload->comm->rank;
  const int parts[] = {sending ? rank : message->peer, sending ? message->peer : rank, message->tag,
                       (int)(start / SEGMENT)};
  uint32_t seed = payload->seed;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    seed = ((seed ^ seed >> 15) + (uint32_t)parts[i] + 1) * 0x85ebca6bU;
  const uint8_t first = (uint8_t)(seed >> 25), run = (uint8_t)run_bytes(payload->what);
  const uint8_t gap = sending ? SENDER_GAP : POISON;
  for (int i = 0; i < SEGMENT; i++) bytes[i] = i & run ? gap : (first + i) & 0x7f;
}

Status payload_load(Payload *payload, uint32_t seed, Error *error) {
  TRY(buffers_place(&payload->buffers, &payload->receives, &payload->sends, (BlockHistory){0}, 0,
                    error));
  set_wires(payload, &payload->receives);
  set_wires(payload, &payload->sends);
  payload->seed = seed;
  payload_fill(payload);
  return STATUS_OK;
}

void payload_fill(const Payload *payload) {
  const uint32_t length = (uint32_t)span(payload->what);
  uint8_t *sent = host_view(payload, &payload->sends, false), segment[SEGMENT];
  for (size_t m = 0; m < payload->sends.count; m++)
    for (uint32_t at = 0; at < length; at += SEGMENT) {
      make_segment(payload, &payload->sends.items[m], true, at, segment);
      memcpy(sent + m * length + at, segment, LESSER(length, SEGMENT));
    }
  write_back(payload, &payload->sends, sent);
  uint8_t *received = host_view(payload, &payload->receives, false);
  memset(received, POISON, payload_bytes(payload, &payload->receives));
  write_back(payload, &payload->receives, received);
}

/* Poisons as it goes, while the bytes are in the cache. */
static void check_message(const Payload *payload, const Message *message, uint8_t *bytes,
                          Error *error) {
  const uint32_t length = (uint32_t)span(payload->what), step = LESSER(length, SEGMENT);
  uint8_t expected[SEGMENT];
  uint32_t at = 0, i = 0;
  for (; at < length; at += step) {
    make_segment(payload, message, false, at, expected);
    if (memcmp(bytes + at, expected, step) != 0) break;
    memset(bytes + at, POISON, step);
  }
  if (at == length) return;
  while (bytes[at + i] == expected[i]) i++;
  error_set(error, STATUS_FAILED,
            "wrong payload in %s, %zu bytes: rank %d has 0x%02x for 0x%02x at byte %u of the "
            "message from peer rank %d (tag %d)",
            case_name(payload->what).text, payload->what.bytes, payload->comm->rank, bytes[at + i],
            expected[i], at + i, message->peer, message->tag);
}

void payload_check(const Payload *payload, int slots, Error *error) {
  const MessageList filled = {payload->receives.items, (size_t)slots * payload->sends.count, 0};
  uint8_t *received = host_view(payload, &filled, true);
  for (size_t m = 0; m < filled.count; m++)
    check_message(payload, &filled.items[m], received + m * span(payload->what), error);
  write_back(payload, &filled, received);
}
