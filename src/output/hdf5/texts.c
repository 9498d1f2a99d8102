/* The layout is that of "Global Heap" in the HDF5 File Format Specification. */
#include "output/hdf5/texts.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_BYTES = 16 }; /* of a heap, and of each object in it */

/* What the attribute itself holds. */
typedef struct {
  unsigned char length[4], heap[8], index[4];
} Reference;

static uint64_t little_endian(const unsigned char *bytes, int count) {
  uint64_t value = 0;
  while (count-- > 0) value = value << 8 | bytes[count];
  return value;
}

/* A conversion that leaves the bytes as the file has them. */
static herr_t keep_bytes(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                         size_t spare_stride, void *bytes, void *spare, hid_t transfer) {
  (void)from, (void)to, (void)state, (void)count, (void)stride;
  (void)spare_stride, (void)bytes, (void)spare, (void)transfer;
  return 0;
}

static bool read_references(hid_t attribute, int count, Reference *references) {
  const hid_t text = library_text_type(), raw = H5Tcreate(H5T_OPAQUE, sizeof(Reference));
  H5Tregister(H5T_PERS_SOFT, "stoa", text, raw, keep_bytes);
  const bool read = H5Aget_storage_size(attribute) == (hsize_t)count * sizeof(Reference) &&
                    H5Aread(attribute, raw, references) >= 0;
  H5Tunregister(H5T_PERS_SOFT, "stoa", H5I_INVALID_HID, H5I_INVALID_HID, keep_bytes);
  H5Tclose(raw);
  H5Tclose(text);
  return read;
}

/* NULL if the heap has no such text. */
static char *read_text(int descriptor, const Reference *reference) {
  const uint64_t length = little_endian(reference->length, 4);
  const uint64_t end = (uint64_t)lseek(descriptor, 0, SEEK_END);
  uint64_t at = little_endian(reference->heap, 8) + HEAD_BYTES;
  unsigned char head[HEAD_BYTES];
  while (pread(descriptor, head, sizeof head, (off_t)at) == sizeof head) {
    const uint64_t index = little_endian(head, 2), size = little_endian(head + 8, 8);
    at += HEAD_BYTES;
    if (index == 0 || size > end - at) break;
    if (index == little_endian(reference->index, 4) && size == length) {
      char *text = NEW(char, length + 1);
      if (pread(descriptor, text, length, (off_t)at) == (ssize_t)length) return text;
      free(text);
    }
    at += (size + 7) / 8 * 8;
  }
  return NULL;
}

bool texts_read(const char *path, hid_t attribute, int count, char **texts) {
  Reference *references = NEW(Reference, count);
  const int descriptor = open(path, O_RDONLY);
  bool read = descriptor >= 0 && read_references(attribute, count, references);
  for (int i = 0; i < count; i++) {
    texts[i] = read ? read_text(descriptor, &references[i]) : NULL;
    read = texts[i] != NULL;
    if (!read) texts[i] = NEW(char, 1);
  }
  if (descriptor >= 0) close(descriptor);
  free(references);
  return read;
}
