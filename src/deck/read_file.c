/* The bytes of a deck, from a file or a pipe. */
#include "base/alloc.h"
#include "deck/deck.h"

#include <errno.h>
#include <string.h>

Status deck_read_file(const char *path, char **bytes, size_t *size, Error *error) {
  *bytes = NULL;
  *size = 0;
  FILE *file = fopen(path, "rb");
  if (!file)
    return error_set(error, STATUS_BAD_INPUT, "%s: cannot open the deck: %s", path,
                     strerror(errno));
  /* A pipe has no size to ask for. Pages that the file does not fill are never touched. */
  char *data = NEW(char, DECK_MAX_BYTES + 1);
  const size_t count = fread(data, 1, DECK_MAX_BYTES + 1, file);
  const char *cause = ferror(file) ? strerror(errno) : NULL;
  fclose(file);
  if (!cause && count <= DECK_MAX_BYTES) {
    *bytes = alloc_resize(data, count + 1, 1);
    *size = count;
    return STATUS_OK;
  }
  free(data);
  if (cause) return error_set(error, STATUS_BAD_INPUT, "%s: cannot read the deck: %s", path, cause);
  return error_set(error, STATUS_BAD_INPUT, "%s: a deck may have at most %d bytes (%d MiB)", path,
                   DECK_MAX_BYTES, DECK_MAX_BYTES >> 20);
}
