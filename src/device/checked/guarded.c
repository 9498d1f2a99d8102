#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create
#include "device/checked/guarded.h"

#include "base/alloc.h"
#include "device/backend.h"
#include "device/checked/poison.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, GUARD_BYTES = 256 };

typedef struct {
  size_t offset, bytes; /* a guard follows */
} Allocation;

static struct {
  char *front, *alias;
  size_t size, used;
  size_t reach;           /* the end of the highest allocation so far */
  ARRAY(Allocation) live; /* by offset */
  const char *kernel;
  struct sigaction former_handler;
} guarded;

static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0) _exit(STATUS_FAILED);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)context;
  if (guarded.kernel) {
    say("stoa: error: checked back end: an illegal address in kernel ");
    say(guarded.kernel);
    say("\n");
  } else if (guarded_contains(info->si_addr)) {
    say("stoa: error: checked back end: host code touched device memory\n");
  } else {
    sigaction(number, &guarded.former_handler, NULL); /* it gets the fault when this returns */
    return;
  }
  _exit(STATUS_FAILED);
}

Status guarded_create(size_t capacity, Error *error) {
  if (guarded.front)
    return error_set(error, STATUS_FAILED, "the checked back end has one device per process");
  const size_t size = 2 * capacity; /* only addresses: room for the gaps between allocations */
  const int file = memfd_create("stoa-device", MFD_CLOEXEC);
  void *front = MAP_FAILED, *back = MAP_FAILED;
  if (file >= 0 && ftruncate(file, (off_t)size) == 0)
    front = mmap(NULL, size, PROT_NONE, MAP_SHARED, file, 0);
  if (front != MAP_FAILED) back = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int cause = errno;
  if (file >= 0) close(file);
  if (back == MAP_FAILED) {
    if (front != MAP_FAILED) munmap(front, size);
    return error_set(error, STATUS_FAILED, "cannot map the checked back end's memory: %s",
                     strerror(cause));
  }
  guarded.front = front;
  guarded.alias = back;
  guarded.size = size;
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, &guarded.former_handler);
  return STATUS_OK;
}

void guarded_destroy(void) {
  sigaction(SIGSEGV, &guarded.former_handler, NULL);
  munmap(guarded.front, guarded.size);
  munmap(guarded.alias, guarded.size);
  free(guarded.live.items);
  memset(&guarded, 0, sizeof guarded);
}

static size_t aligned(size_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

static size_t footprint(size_t bytes) { return aligned(bytes) + GUARD_BYTES; }

void *guarded_alloc(size_t bytes) {
  const size_t needed = footprint(bytes);
  size_t offset = 0, i = 0;
  for (; i < guarded.live.count && guarded.live.items[i].offset - offset < needed; i++)
    offset = guarded.live.items[i].offset + footprint(guarded.live.items[i].bytes);
  if (needed > guarded.size - offset) return NULL;
  ARRAY_PUSH(&guarded.live, (Allocation){0});
  Allocation *place = &guarded.live.items[i];
  memmove(place + 1, place, (guarded.live.count - 1 - i) * sizeof *place);
  *place = (Allocation){offset, bytes};
  guarded.used += needed;
  guarded.reach = GREATER(guarded.reach, offset + needed);
  poison(guarded.alias + offset, needed);
  return guarded.front + offset;
}

static int compare_address(const void *address, const void *allocation) {
  const Allocation *place = allocation;
  const char *byte = address, *start = guarded.front + place->offset;
  return byte < start ? -1 : byte >= start + place->bytes;
}

static Allocation *allocation_at(const void *address) {
  if (!guarded_contains(address) || guarded.live.count == 0) return NULL;
  return bsearch(address, guarded.live.items, guarded.live.count, sizeof(Allocation),
                 compare_address);
}

void guarded_free(void *data) {
  Allocation *place = allocation_at(data);
  if (!place || guarded.front + place->offset != data)
    device_abort("freed device memory that is not allocated");
  char *bytes = guarded.alias + place->offset;
  const size_t end = (place->bytes + 7) / 8 * 8, taken = footprint(place->bytes);
  if (!is_poisoned(bytes + end, taken - end))
    device_abort("something wrote past the end of %zu bytes of device memory", place->bytes);
  poison(bytes, taken);
  guarded.used -= taken;
  const Allocation *last = &guarded.live.items[--guarded.live.count];
  memmove(place, place + 1, (size_t)(last - place) * sizeof *place);
}

size_t guarded_free_bytes(void) {
  return guarded.size / 2 - LESSER(guarded.used, guarded.size / 2);
}

void guarded_admit(const char *kernel) {
  if (!kernel != !guarded.kernel &&
      mprotect(guarded.front, guarded.reach, kernel ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
    device_abort("mprotect failed: %s", strerror(errno));
  guarded.kernel = kernel;
}

bool guarded_contains(const void *address) {
  return (uintptr_t)address - (uintptr_t)guarded.front < guarded.size;
}

bool guarded_holds(const void *data, size_t bytes) {
  const Allocation *place = allocation_at(data);
  return place && (const char *)data + bytes <= guarded.front + place->offset + place->bytes;
}

ptrdiff_t guarded_alias(void) { return (intptr_t)guarded.alias - (intptr_t)guarded.front; }
