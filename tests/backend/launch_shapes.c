/* Prints the launches of the default stages and of the survey, for .ci/occupancy.py: a block's
 * side, the kernel, its threads and its bytes of shared memory. The linker's --wrap sends launches
 * here, so no GPU is needed. */
#include "device/backend.h"
#include "device/gpu/queue.h"
#include "physics/euler/gas.h"
#include "report/binding.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name
__typeof__(gpu_launch) __wrap_gpu_launch;

void __wrap_gpu_launch(Device *device, const void *kernel, const char *name, LaunchShape shape,
                       const void *args) {
  (void)device, (void)kernel;
  printf("%d %s %d %zu\n", ((const Pass *)args)->layout.cells[0], name, shape.threads,
         shape.shared_doubles * sizeof(double));
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void) {
  Deck *deck = deck_create((const Key *const[]){binding_keys, NULL});
  Device device = {.shapes = binding_shapes(deck)};
  BlockSet set = {0};
  blockset_add(&set, &(BlockRef){0});
  const PackageKernels kernels = euler_kernels();
  const Eos eos = {0};
  for (int side = 8; side <= 32; side *= 2) {
    const Layout layout = {3, GAS_VARS, {side, side, side}, {2, 2, 2}, {1, side, side * side}, 0};
    const Pass pass = {
        .launcher = {.device = &device, .pack_size = 1}, .set = &set, .layout = layout};
    kernels.stage(pass, &eos, &(Stage){.scheme = {RIEMANN_HLLE, RECONSTRUCT_DC}});
    kernels.stage(pass, &eos, &(Stage){.scheme = {RIEMANN_HLLE, RECONSTRUCT_PLM}});
    kernels.survey(pass, &eos, &(SurveyTask){0});
  }
  worklist_free(&set, &device);
  deck_destroy(deck);
  return 0;
}
