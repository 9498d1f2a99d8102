#include "base/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static Status cannot_write(const char *path, int cause, Error *error) {
  return error_set(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(cause));
}

/* Returns whether every write succeeded. */
static bool close_stream(FILE *stream) {
  const bool written = !ferror(stream);
  return fclose(stream) == 0 && written;
}

uint32_t draft_tag(void) {
  uint32_t tag = 0;
  return getentropy(&tag, sizeof tag) == 0 ? tag : (uint32_t)getpid();
}

char *draft_path(const char *path, uint32_t tag) {
  return alloc_format("%s.%08" PRIx32 ".part", path, tag);
}

static bool is_written_in_place(const char *path) {
  struct stat existing;
  /* Not stat(): renaming over a link, such as /dev/stdout, would replace the link itself. */
  return lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode);
}

/* Creates a file that is not there, even behind a link, and removes it. Returns 0 or an errno. */
static int try_creating(const char *path) {
  FILE *file = fopen(path, "a");
  if (!file) return errno;
  fclose(file);
  char *created = realpath(path, NULL);
  if (created) unlink(created);
  free(created);
  return 0;
}

/* Returns 0 or an errno. What exists is not opened: a pipe's reader would see an end. */
static int try_in_place(const char *path) {
  if (access(path, W_OK) == 0) return 0;
  return errno == ENOENT ? try_creating(path) : errno;
}

Status whole_file_check(const char *path, Error *error) {
  struct stat existing;
  if (stat(path, &existing) == 0 && S_ISDIR(existing.st_mode))
    return error_set(error, STATUS_BAD_INPUT, "cannot write %s: it is a folder", path);
  char *draft = draft_path(path, draft_tag());
  const int cause = is_written_in_place(path) ? try_in_place(path) : try_creating(draft);
  free(draft);
  if (cause == 0) return STATUS_OK;
  char folder[512] = "";
  const bool relative = path[0] != '/' && getcwd(folder, sizeof folder);
  return error_set(error, STATUS_BAD_INPUT, "cannot write %s%s%s: %s", folder, relative ? "/" : "",
                   path, strerror(cause));
}

Status whole_file_open(WholeFile *file, const char *path, Error *error) {
  *file = (WholeFile){.path = path, .tag = draft_tag()};
  if (!is_written_in_place(path)) file->draft = draft_path(path, file->tag);
  file->stream = fopen(file->draft ? file->draft : path, "w");
  if (file->stream) return STATUS_OK;
  const Status status = cannot_write(path, errno, error);
  free(file->draft);
  return status;
}

Status whole_file_join(WholeFile *file, const char *path, uint32_t tag, Error *error) {
  char *draft = draft_path(path, tag);
  *file = (WholeFile){.stream = fopen(draft, "r+"), .path = path};
  const Status status = file->stream ? STATUS_OK : cannot_write(path, errno, error);
  free(draft);
  return status;
}

Status whole_file_close(WholeFile *file, Error *error) {
  bool written = close_stream(file->stream);
  if (written && file->draft) written = rename(file->draft, file->path) == 0;
  const int cause = errno;
  if (!written && file->draft) unlink(file->draft);
  free(file->draft);
  return written ? STATUS_OK : cannot_write(file->path, cause, error);
}

void whole_file_discard(WholeFile *file) {
  fclose(file->stream);
  if (file->draft) unlink(file->draft);
  free(file->draft);
}

Status growing_file_open(GrowingFile *file, const char *path, Error *error) {
  *file = (GrowingFile){.stream = fopen(path, "a"), .path = path};
  if (!file->stream) return cannot_write(path, errno, error);
  file->length = fseek(file->stream, 0, SEEK_END) == 0 ? ftello(file->stream) : -1;
  return STATUS_OK;
}

Status growing_file_close(GrowingFile *file, Error *error) {
  if (close_stream(file->stream)) return STATUS_OK;
  const Status status = cannot_write(file->path, errno, error);
  if (truncate(file->path, file->length) != 0 && errno != EINVAL) /* which is for a device */
    error_append(error, "; its last line may be unfinished");
  return status;
}

char *backup_path(const char *path) {
  for (int number = 1;; number++) {
    char *backup = alloc_format("%s.%d", path, number);
    if (lstat(backup, &(struct stat){0}) != 0) return backup;
    free(backup);
  }
}

Status make_directories(const char *path, Error *error) {
  Status status = STATUS_OK;
  for (size_t end = 1; end <= strlen(path) && status == STATUS_OK; end++) {
    if (path[end] != '/' && path[end] != '\0') continue;
    char *prefix = alloc_format("%.*s", (int)end, path);
    if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
      status = error_set(error, STATUS_BAD_INPUT, "cannot create %s: %s", prefix, strerror(errno));
    free(prefix);
  }
  return status;
}
