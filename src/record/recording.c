#include "record/recording.h"

#include "base/alloc.h"
#include "base/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 28 /* of address space only */, GROWTH = 1 << 14 };

extern char **environ;

static struct {
  int descriptor;
  char *bytes;
  size_t used, reserved;
} file;

/* The blocks are reserved first: on a full disk, a store into a hole would kill the program. */
static void *append(const void *data, size_t size) {
  for (; file.used + size > file.reserved; file.reserved += GROWTH) {
    errno = EFBIG;
    if (file.reserved == MOST_BYTES) return NULL;
    errno = posix_fallocate(file.descriptor, (off_t)file.reserved, GROWTH);
    if (errno) return NULL;
  }
  file.used += size;
  return memcpy(file.bytes + file.used - size, data, size);
}

static bool append_text(const char *text) { return append(text, strlen(text) + 1); }

static bool append_texts(const char *library) {
  char host[256] = "", command[4096] = "";
  gethostname(host, sizeof host - 1);
  FILE *words = fopen("/proc/self/cmdline", "r");
  const size_t length = words ? fread(command, 1, sizeof command - 1, words) : 0;
  if (words) fclose(words);
  for (size_t i = 0; i + 1 < length; i++)
    if (!command[i]) command[i] = '\x1f'; /* ASCII's separator, between the words */
  bool fits = append_text(host) && append_text(library) && append_text(command);
  for (char **entry = environ; *entry && fits; entry++) {
    char *name = alloc_format("%.*s", (int)strcspn(*entry, "="), *entry);
    if (is_tuning_variable(name, *entry + strlen(name))) fits = append_text(*entry);
    free(name);
  }
  return fits && append(&(int64_t){0}, -file.used % 8);
}

/* Not truncated in place, which would kill a job that still has the old file mapped. */
static int replace_file(const char *folder, int rank, bool create) {
  char *path = alloc_format("%s/%d.traffic", folder, rank);
  int result = unlink(path);
  if (create) result = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  free(path);
  return result;
}

Header *recording_open(const char *folder, int rank, int ranks, const char *library) {
  for (int stale = ranks; rank == 0 && replace_file(folder, stale, false) == 0;) stale++;
  file.descriptor = replace_file(folder, rank, true);
  if (file.descriptor < 0) return NULL;
  file.bytes = mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
  if (file.bytes == MAP_FAILED) return NULL;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const Header first = {"stoa-record 1\n", rank, ranks,
                        .started = now.tv_sec * 1000000000 + now.tv_nsec};
  Header *header = append(&first, sizeof first);
  if (!header || !append_texts(library)) return NULL;
  header->text_bytes = (int64_t)(file.used - sizeof *header);
  return header;
}

Row *recording_add(const Row *row) {
  Row *added = append(row, sizeof *row);
  if (added) ((Header *)file.bytes)->rows++;
  return added;
}

void recording_close(void) {
  Header *header = (Header *)file.bytes;
  uint64_t sum = 1; /* for `finalized`, which is set last */
  for (size_t at = 0; at < file.used; at += sizeof sum) {
    uint64_t word = 0;
    memcpy(&word, file.bytes + at, sizeof word);
    sum += word;
  }
  header->checksum = -sum;
  __atomic_store_n(&header->finalized, 1, __ATOMIC_RELEASE);
  msync(file.bytes, file.used, MS_SYNC);
  close(file.descriptor);
}
