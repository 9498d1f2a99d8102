/* Writing files so that no failure goes unnoticed. Nothing here is collective. */
#ifndef STOA_BASE_FILE_H
#define STOA_BASE_FILE_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/** A random number that tells one draft of a file from another. A process id would not: nodes
 *  that share a folder repeat them. */
uint32_t draft_tag(void);
/** Where a file is written until it is whole. The caller frees it. */
char *draft_path(const char *path, uint32_t tag);

/** A file that appears whole or not at all: it is written beside its final name. Borrows `path`. */
typedef struct {
  FILE *stream;
  const char *path;
  char *draft; /* NULL if joined, or written in place, as a link, a device or a pipe is */
  uint32_t tag;
} WholeFile;

/** Whether whole_file_open() would work; bad input if not. Leaves everything as it was. */
Status whole_file_check(const char *path, Error *error);
/** On success, write to `file->stream` and then call whole_file_close(). */
Status whole_file_open(WholeFile *file, const char *path, Error *error);
/** Gives the file its name if every write succeeded, and removes it otherwise. */
Status whole_file_close(WholeFile *file, Error *error);

/** Like whole_file_open(), for another process's draft. That process must close it last, and alone
 *  gives it its name. */
Status whole_file_join(WholeFile *file, const char *path, uint32_t tag, Error *error);
/** In place of whole_file_close(): removes the draft. */
void whole_file_discard(WholeFile *file);

/** A file that is added to at its end. Borrows `path`. */
typedef struct {
  FILE *stream;
  const char *path;
  off_t length; /* when it was opened; negative for a pipe */
} GrowingFile;

/** On success, write to `file->stream` and then call growing_file_close(). */
Status growing_file_open(GrowingFile *file, const char *path, Error *error);
/** Fails if any write did, and then takes back all that was added. */
Status growing_file_close(GrowingFile *file, Error *error);

/** The first of `path.1`, `path.2` and so on that is not taken. The caller frees it. */
char *backup_path(const char *path);
/** Creates a directory and its parents, if they are missing; bad input if it cannot. */
Status make_directories(const char *path, Error *error);

#endif
