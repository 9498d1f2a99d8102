#include "field/launcher.h"

void launcher_run(Launcher launcher, const WorkList *list, Kernel *kernel, LaunchShape each,
                  Batch *args) {
  const size_t *starts = list->starts.items, blocks = list->starts.count;
  for (size_t block = 0, next = 0; block < blocks; block = next) {
    next = block + (size_t)launcher.pack_size;
    const int count = (int)((next < blocks ? starts[next] : list->count) - starts[block]);
    if (count == 0) continue;
    *args = (Batch){(const char *)list->copy.data + starts[block] * list->item_bytes, count};
    kernel(launcher.device, launch_shape(count * each.groups, each.threads, each.shared_doubles),
           args);
  }
}
