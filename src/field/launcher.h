/* The one way to run a kernel over blocks, or over a table that is grouped by block. Nothing here
 * is collective. Valid in kernel files. */
#ifndef STOA_FIELD_LAUNCHER_H
#define STOA_FIELD_LAUNCHER_H

#include "device/launch_shape.h"
#include "device/worklist.h"
#include "field/layout.h"

typedef struct {
  Device *device;                 /* borrowed */
  int pack_size;                  /* blocks to a launch */
  void (*between)(void *context); /* NULL, or called between two launches */
  void *context;
} Launcher;

/** The items of one launch, in device memory. A kernel's arguments start with one. */
typedef struct {
  const void *items;
  int count;
} Batch;

/** Queues one launch for each pack that has items. `each` is the shape for one item. */
void launcher_run(Launcher launcher, const WorkList *list, Kernel *kernel, LaunchShape each,
                  Batch *args);

/** A block, as a set holds it. */
typedef struct {
  int slot, local;
} Member;

/** Some of a rank's blocks: a list of Member. */
typedef WorkList BlockSet;

static inline void blockset_add(BlockSet *set, const BlockRef *block) {
  const Member member = {block->slot, block->local};
  *WORKLIST_ADD(set, block->local, Member) = member;
}

/** A kernel's view of one register of a set of blocks. Borrows everything. */
typedef struct {
  Batch batch;
  Launcher launcher;
  const BlockSet *set;
  const BlockRef *blocks; /* device memory, by slot; their `local` is out of date */
  Layout layout;
  ptrdiff_t offset; /* of the register */
  double root_width[3];
} Pass;

/** `args` is the first member of the kernel's arguments. */
static inline void pass_run(Pass *args, Kernel *kernel, LaunchShape each) {
  launcher_run(args->launcher, args->set, kernel, each, &args->batch);
}

KERNEL_FN const Member *pass_member(const Pass *pass, int index) {
  return (const Member *)pass->batch.items + index;
}

KERNEL_FN BlockRef pass_block(const Pass *pass, int index) {
  const Member member = *pass_member(pass, index);
  BlockRef block = pass->blocks[member.slot];
  block.local = member.local;
  return block;
}

#endif
