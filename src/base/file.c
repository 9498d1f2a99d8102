#include "base/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>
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

Status whole_file_open(WholeFile *file, const char *path, Error *error) {
  struct stat existing;
  /* Not stat(): renaming over a link, such as /dev/stdout, would replace the link itself. */
  const bool in_place = lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode);
  *file = (WholeFile){.path = path};
  if (!in_place) file->draft = alloc_format("%s.%ld.part", path, (long)getpid());
  file->stream = fopen(in_place ? path : file->draft, "w");
  if (file->stream) return STATUS_OK;
  const int cause = errno;
  free(file->draft);
  return cannot_write(path, cause, error);
}

Status whole_file_close(WholeFile *file, Error *error) {
  bool written = close_stream(file->stream);
  if (written && file->draft) written = rename(file->draft, file->path) == 0;
  const int cause = errno;
  if (!written && file->draft) unlink(file->draft);
  free(file->draft);
  return written ? STATUS_OK : cannot_write(file->path, cause, error);
}

Status growing_file_open(GrowingFile *file, const char *path, Error *error) {
  *file = (GrowingFile){.stream = fopen(path, "a"), .path = path};
  if (!file->stream) return cannot_write(path, errno, error);
  file->was_empty = fseek(file->stream, 0, SEEK_END) == 0 && ftell(file->stream) == 0;
  return STATUS_OK;
}

Status growing_file_close(GrowingFile *file, Error *error) {
  return close_stream(file->stream) ? STATUS_OK : cannot_write(file->path, errno, error);
}

Status make_directories(const char *path, Error *error) {
  Status status = STATUS_OK;
  for (size_t end = 1; end <= strlen(path) && status == STATUS_OK; end++) {
    if (path[end] != '/' && path[end] != '\0') continue;
    char *prefix = alloc_format("%.*s", (int)end, path);
    if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
      status = error_set(error, STATUS_FAILED, "cannot create %s: %s", prefix, strerror(errno));
    free(prefix);
  }
  return status;
}
