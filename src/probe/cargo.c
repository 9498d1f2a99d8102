#include "probe/cargo.h"

#include "bvals/topology.h"
#include "field/box.h"

#include <string.h>

/* Payload bytes are below 128, so they differ from both. */
enum { POISON = 0xff, SENDER_GAP = 0xfe };
enum { LONGEST_RUN = 64, VERSE = 2 * LONGEST_RUN, COPY_DOUBLES = 4096 };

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

static void add_message(const Cargo *cargo, MessageList *messages, int peer, int tag) {
  const size_t doubles = (span(cargo->what) + 63) / 64 * 8;
  ARRAY_PUSH(messages, (Message){.peer = peer,
                                 .tag = tag,
                                 .count = doubles,
                                 .capacity = doubles,
                                 .staged = !cargo->what.on_device});
}

/* The ranks form a periodic grid. A message's tag is the direction that it travels in. */
static void add_halo(Cargo *cargo) {
  int extent[3] = {0, 0, 0};
  MPI_Dims_create(cargo->comm->ranks, 3, extent);
  for (int direction = 0; direction < 27; direction++) {
    int8_t offset[3];
    direction_offset(direction, offset);
    if (direction_order(offset) == 0) continue;
    int peer = 0;
    for (int d = 0, stride = 1; d < 3; stride *= extent[d++])
      peer += (cargo->comm->rank / stride + extent[d] + offset[d]) % extent[d] * stride;
    add_message(cargo, &cargo->sends, peer, direction);
    add_message(cargo, &cargo->receives, peer, 26 - direction);
  }
}

static int compare_messages(const void *left, const void *right) {
  const Message *a = left, *b = right;
  return a->peer != b->peer ? a->peer - b->peer : a->tag - b->tag;
}

void cargo_init(Cargo *cargo, const Comm *comm, Case what) {
  *cargo = (Cargo){.comm = comm,
                   .what = what,
                   .buffers = {.comm = comm, .policy = BUFFERS_FRESH, .one_buffer = true},
                   .indexed_type = what.indexed ? make_indexed_type(what) : MPI_DATATYPE_NULL};
  if (what.pattern == PATTERN_HALO) {
    add_halo(cargo);
    qsort(cargo->sends.items, cargo->sends.count, sizeof(Message), compare_messages);
    qsort(cargo->receives.items, cargo->receives.count, sizeof(Message), compare_messages);
  } else if (what.pattern == PATTERN_ALLTOALL) {
    for (int peer = 0; peer < comm->ranks; peer++) add_message(cargo, &cargo->sends, peer, 0);
    for (int i = 0; i < comm->ranks * (1 + what.spare_slots); i++)
      add_message(cargo, &cargo->receives, i % comm->ranks, 0);
  } else {
    add_message(cargo, &cargo->sends, (comm->rank + 1) % comm->ranks, 0);
    add_message(cargo, &cargo->receives, (comm->rank + comm->ranks - 1) % comm->ranks, 0);
  }
}

void cargo_free(Cargo *cargo) {
  buffers_free(&cargo->buffers);
  if (cargo->what.indexed) MPI_Type_free(&cargo->indexed_type);
  free(cargo->receives.items);
  free(cargo->sends.items);
}

static void lay_wires(const Cargo *cargo, MessageList *messages) {
  const Case what = cargo->what;
  const int count = what.indexed ? 1 : (int)what.bytes;
  for (size_t i = 0; i < messages->count; i++)
    messages->items[i].wire = (Wire){(char *)message_data(messages->items) + i * span(what),
                                     what.indexed ? cargo->indexed_type : MPI_BYTE, count, count};
}

static size_t total_bytes(const Cargo *cargo, const MessageList *messages) {
  return messages->count * span(cargo->what);
}

/* The bytes of one direction, where the host can touch them. Pair it with put_back(). */
static uint8_t *take_out(const Cargo *cargo, const MessageList *messages, bool to_read) {
  if (!cargo->what.on_device) return messages->items->wire.data;
  uint8_t *copy = alloc_resize(NULL, total_bytes(cargo, messages), 1);
  if (to_read) {
    device_download(cargo->comm->device, copy, messages->items->wire.data,
                    total_bytes(cargo, messages));
    device_sync(cargo->comm->device);
  }
  return copy;
}

static void put_back(const Cargo *cargo, const MessageList *messages, uint8_t *bytes) {
  if (!cargo->what.on_device) return;
  device_upload(cargo->comm->device, messages->items->wire.data, bytes,
                total_bytes(cargo, messages));
  device_sync(cargo->comm->device);
  free(bytes);
}

/* What one message holds. */
typedef struct {
  uint32_t seed;
  uint8_t run, gap;
} Payload;

static Payload payload(const Cargo *cargo, const Message *message, bool sending) {
  const int rank = cargo->comm->rank;
  const int parts[] = {sending ? rank : message->peer, sending ? message->peer : rank,
                       message->tag};
  uint32_t seed = cargo->seed;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    seed = ((seed ^ seed >> 15) + (uint32_t)parts[i] + 1) * 0x85ebca6bU;
  return (Payload){seed, (uint8_t)run_bytes(cargo->what), sending ? SENDER_GAP : POISON};
}

/* Byte `i` of the verse that starts at `start`. Within a verse the arithmetic is on bytes, so that
 * a check is soon over: a long pause between samples lets the buffers fall out of the cache. */
static inline uint8_t verse_byte(Payload of, uint32_t start, uint8_t i) {
  const uint8_t first = (uint8_t)((of.seed + start / VERSE * 0x9e3779b1U) >> 25);
  return i & of.run ? of.gap : (first + i) & 0x7f;
}

static inline uint8_t payload_byte(Payload of, uint32_t place) {
  return verse_byte(of, place / VERSE * VERSE, place % VERSE);
}

Status cargo_load(Cargo *cargo, uint32_t seed, Error *error) {
  TRY(buffers_place(&cargo->buffers, &cargo->receives, &cargo->sends, (BlockHistory){0}, 0, error));
  lay_wires(cargo, &cargo->receives);
  lay_wires(cargo, &cargo->sends);
  cargo->seed = seed;
  const uint32_t length = (uint32_t)span(cargo->what);
  uint8_t *sent = take_out(cargo, &cargo->sends, false);
  for (size_t m = 0; m < cargo->sends.count; m++) {
    const Payload own = payload(cargo, &cargo->sends.items[m], true);
    uint8_t *bytes = sent + m * length;
    for (uint32_t i = 0; i < length; i++) bytes[i] = payload_byte(own, i);
  }
  put_back(cargo, &cargo->sends, sent);
  uint8_t *received = take_out(cargo, &cargo->receives, false);
  memset(received, POISON, total_bytes(cargo, &cargo->receives));
  put_back(cargo, &cargo->receives, received);
  return STATUS_OK;
}

static bool verse_is_right(Payload expected, uint32_t start, const uint8_t *bytes) {
  uint8_t differences = 0; /* without an early exit, the loop is vectorised */
  for (int i = 0; i < VERSE; i++) differences |= bytes[i] ^ verse_byte(expected, start, (uint8_t)i);
  return !differences;
}

/* Poisons as it goes, while the bytes are at hand. */
static void check_message(const Cargo *cargo, const Message *message, uint8_t *bytes,
                          Error *error) {
  const Payload expected = payload(cargo, message, false);
  const uint32_t length = (uint32_t)span(cargo->what);
  uint32_t i = 0;
  for (; i + VERSE <= length && verse_is_right(expected, i, bytes + i); i += VERSE)
    memset(bytes + i, POISON, VERSE);
  for (; i < length && bytes[i] == payload_byte(expected, i); i++) bytes[i] = POISON;
  if (i == length) return;
  error_set(error, STATUS_FAILED,
            "wrong payload in %s, %zu bytes: rank %d has 0x%02x for 0x%02x at byte %u of the "
            "message from peer rank %d (tag %d)",
            case_name(cargo->what).text, cargo->what.bytes, cargo->comm->rank, bytes[i],
            payload_byte(expected, i), i, message->peer, message->tag);
}

void cargo_check(const Cargo *cargo, int slots, Error *error) {
  const MessageList filled = {cargo->receives.items, (size_t)slots * cargo->sends.count, 0};
  uint8_t *received = take_out(cargo, &filled, true);
  for (size_t m = 0; m < filled.count; m++)
    check_message(cargo, &filled.items[m], received + m * span(cargo->what), error);
  put_back(cargo, &filled, received);
}

Status cargo_copy_plan(CargoCopy *copy, const Cargo *from, const Cargo *to, bool sends,
                       Error *error) {
  double *source = message_data(sends ? from->sends.items : from->receives.items);
  double *target = message_data(sends ? to->sends.items : to->receives.items);
  *copy = (CargoCopy){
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

void cargo_copy_run(const CargoCopy *copy) {
  if (!copy->owner->what.on_device) {
    memcpy(copy->to, copy->from, copy->bytes);
    return;
  }
  box_run(copy->owner->comm->device, &copy->ops, 1, 1, 0);
  device_sync(copy->owner->comm->device);
}

void cargo_copy_free(CargoCopy *copy) {
  if (copy->owner) worklist_free(&copy->ops, copy->owner->comm->device);
}
