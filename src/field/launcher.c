#include "field/launcher.h"

/* The end of the pack that item `first` is in. */
static size_t pack_end(const WorkList *list, size_t first, int pack_size) {
  const int start = list->blocks[first] / pack_size * pack_size;
  if (list->blocks[list->count - 1] - start < pack_size) return list->count;
  size_t end = first + 1;
  while (list->blocks[end] - start < pack_size) end++;
  return end;
}

void launcher_run(Launcher launcher, const WorkList *list, Kernel *kernel, LaunchShape each,
                  Batch *args) {
  for (size_t first = 0, end = 0; first < list->count; first = end) {
    if (first > 0 && launcher.between) launcher.between(launcher.context);
    end = pack_end(list, first, launcher.pack_size);
    const int count = (int)(end - first);
    *args = (Batch){(const char *)list->copy.data + first * list->item_bytes, count};
    kernel(launcher.device, launch_shape(count * each.groups, each.threads, each.shared_doubles),
           args);
  }
}
