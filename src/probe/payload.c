#include "probe/payload.h"

#include "bvals/topology.h"
#include "field/box.h"

#include <string.h>

/* Contents bytes are below 128, so they differ from both. */
enum { POISON = 0xff, SENDER_GAP = 0xfe };
enum { LONGEST_RUN = 64, SEGMENT = 2 * LONGEST_RUN, COPY_DOUBLES = 4096 };

int case_messages(Case what, int ranks) {
  if (case_is_alltoall(what)) return ranks;
  return what.pattern == PATTERN_HALO ? 26 : what.pattern == PATTERN_GETS ? what.gets : 1;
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
    int8_t offset[3];
    direction_offset(direction, offset);
    if (direction_order(offset) == 0) continue;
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

static void lay_wires(const Payload *payload, MessageList *messages) {
  const Case what = payload->what;
  const int count = what.indexed ? 1 : (int)what.bytes;
  for (size_t i = 0; i < messages->count; i++)
    messages->items[i].wire = (Wire){(char *)message_data(messages->items) + i * span(what),
                                     what.indexed ? payload->indexed_type : MPI_BYTE, count, count};
}

static size_t total_bytes(const Payload *payload, const MessageList *messages) {
  return messages->count * span(payload->what);
}

/* The bytes of one direction, where the host can touch them. Pair it with put_back(). */
static uint8_t *take_out(const Payload *payload, const MessageList *messages, bool to_read) {
  if (!payload->what.on_device) return messages->items->wire.data;
  uint8_t *copy = alloc_resize(NULL, total_bytes(payload, messages), 1);
  if (to_read) {
    device_download(payload->comm->device, copy, messages->items->wire.data,
                    total_bytes(payload, messages));
    device_sync(payload->comm->device);
  }
  return copy;
}

static void put_back(const Payload *payload, const MessageList *messages, uint8_t *bytes) {
  if (!payload->what.on_device) return;
  device_upload(payload->comm->device, messages->items->wire.data, bytes,
                total_bytes(payload, messages));
  device_sync(payload->comm->device);
  free(bytes);
}

/* What one message holds. */
typedef struct {
  uint32_t seed;
  uint8_t run, gap;
} Contents;

static Contents contents_of(const Payload *payload, const Message *message, bool sending) {
  const int rank = payload->comm->rank;
  const int parts[] = {sending ? rank : message->peer, sending ? message->peer : rank,
                       message->tag};
  uint32_t seed = payload->seed;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    seed = ((seed ^ seed >> 15) + (uint32_t)parts[i] + 1) * 0x85ebca6bU;
  return (Contents){seed, (uint8_t)run_bytes(payload->what), sending ? SENDER_GAP : POISON};
}

/* Byte `i` of the segment that starts at `start`. Within a segment the arithmetic is on bytes, so
 * that a check is soon over: a long pause between samples lets the buffers fall out of the cache.
 */
static inline uint8_t segment_byte(Contents of, uint32_t start, uint8_t i) {
  const uint8_t first = (uint8_t)((of.seed + start / SEGMENT * 0x9e3779b1U) >> 25);
  return i & of.run ? of.gap : (first + i) & 0x7f;
}

static inline uint8_t content_byte(Contents of, uint32_t place) {
  return segment_byte(of, place / SEGMENT * SEGMENT, place % SEGMENT);
}

Status payload_load(Payload *payload, uint32_t seed, Error *error) {
  TRY(buffers_place(&payload->buffers, &payload->receives, &payload->sends, (BlockHistory){0}, 0,
                    error));
  lay_wires(payload, &payload->receives);
  lay_wires(payload, &payload->sends);
  payload->seed = seed;
  payload_fill(payload);
  return STATUS_OK;
}

void payload_fill(const Payload *payload) {
  const uint32_t length = (uint32_t)span(payload->what);
  uint8_t *sent = take_out(payload, &payload->sends, false);
  for (size_t m = 0; m < payload->sends.count; m++) {
    const Contents own = contents_of(payload, &payload->sends.items[m], true);
    uint8_t *bytes = sent + m * length;
    for (uint32_t i = 0; i < length; i++) bytes[i] = content_byte(own, i);
  }
  put_back(payload, &payload->sends, sent);
  uint8_t *received = take_out(payload, &payload->receives, false);
  memset(received, POISON, total_bytes(payload, &payload->receives));
  put_back(payload, &payload->receives, received);
}

static bool segment_is_right(Contents expected, uint32_t start, const uint8_t *bytes) {
  uint8_t differences = 0; /* without an early exit, the loop is vectorised */
  for (int i = 0; i < SEGMENT; i++)
    differences |= bytes[i] ^ segment_byte(expected, start, (uint8_t)i);
  return !differences;
}

/* Poisons as it goes, while the bytes are at hand. */
static void check_message(const Payload *payload, const Message *message, uint8_t *bytes,
                          Error *error) {
  const Contents expected = contents_of(payload, message, false);
  const uint32_t length = (uint32_t)span(payload->what);
  uint32_t i = 0;
  for (; i + SEGMENT <= length && segment_is_right(expected, i, bytes + i); i += SEGMENT)
    memset(bytes + i, POISON, SEGMENT);
  for (; i < length && bytes[i] == content_byte(expected, i); i++) bytes[i] = POISON;
  if (i == length) return;
  error_set(error, STATUS_FAILED,
            "wrong payload in %s, %zu bytes: rank %d has 0x%02x for 0x%02x at byte %u of the "
            "message from peer rank %d (tag %d)",
            case_name(payload->what).text, payload->what.bytes, payload->comm->rank, bytes[i],
            content_byte(expected, i), i, message->peer, message->tag);
}

void payload_check(const Payload *payload, int slots, Error *error) {
  const MessageList filled = {payload->receives.items, (size_t)slots * payload->sends.count, 0};
  uint8_t *received = take_out(payload, &filled, true);
  for (size_t m = 0; m < filled.count; m++)
    check_message(payload, &filled.items[m], received + m * span(payload->what), error);
  put_back(payload, &filled, received);
}

Status payload_copy_plan(PayloadCopy *copy, const Payload *from, const Payload *to, bool sends,
                         Error *error) {
  double *source = message_data(sends ? from->sends.items : from->receives.items);
  double *target = message_data(sends ? to->sends.items : to->receives.items);
  *copy = (PayloadCopy){
      .owner = from, .to = target, .from = source, .bytes = total_bytes(from, &from->sends)};
  if (!from->what.on_device) return STATUS_OK;
  const size_t doubles = (copy->bytes + sizeof(double) - 1) / sizeof(double);
  for (size_t at = 0; at < doubles; at += COPY_DOUBLES) {
    const int size[3] = {(int)LESSER(doubles - at, COPY_DOUBLES), 1, 1};
    *WORKLIST_ADD(&copy->ops, 0, BoxOp) =
        box_transfer(box_dense(source + at, size), box_dense(target + at, size), size, 0);
  }
  TRY(worklist_upload(&copy->ops, from->comm->device, error));
  device_sync(from->comm->device);
  return STATUS_OK;
}

void payload_copy_run(const PayloadCopy *copy) {
  if (!copy->owner->what.on_device) {
    memcpy(copy->to, copy->from, copy->bytes);
    return;
  }
  box_run((Launcher){.device = copy->owner->comm->device, .pack_size = 1}, &copy->ops, 1, 0, 0);
  device_sync(copy->owner->comm->device);
}

void payload_copy_free(PayloadCopy *copy) {
  if (copy->owner) worklist_free(&copy->ops, copy->owner->comm->device);
}
