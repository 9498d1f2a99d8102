#include "field/launcher.h"

void launcher_run(Launcher launcher, const WorkList *list, Kernel *kernel, LaunchShape each,
                  Batch *args) {
  const size_t pack = (size_t)launcher.pack_size;
  for (size_t block = 0; block < list->starts.count; block += pack) {
    const size_t first = worklist_start(list, block);
    const int count = (int)(worklist_start(list, block + pack) - first);
    if (count == 0) continue;
    *args = (Batch){(const char *)list->copy.data + first * list->item_bytes, count};
    kernel(launcher.device, launch_shape(count * each.groups, each.threads, each.shared_doubles),
           args);
  }
}
