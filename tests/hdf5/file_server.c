/* Preloaded, this adds a byte to the file `looks` after each look for `output_now`. With
 * FULL_FOR_JOINERS, a rank that joins in writing an XDMF file finds the disk full. */
#undef _FILE_OFFSET_BITS
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for fopen64()
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int access(const char *path, int mode) {
  const int result = faccessat(AT_FDCWD, path, mode, 0), cause = errno;
  FILE *looks = strcmp(path, "output_now") == 0 ? fopen("looks", "a") : NULL;
  if (looks) {
    fputc('.', looks);
    fclose(looks);
  }
  errno = cause;
  return result;
}

FILE *fopen64(const char *path, const char *mode) {
  const int full = getenv("FULL_FOR_JOINERS") && strstr(path, ".xdmf.") && strcmp(mode, "r+") == 0;
  return fopen(full ? "/dev/full" : path, mode);
}
