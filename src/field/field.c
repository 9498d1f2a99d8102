#include "field/field.h"

#include "device/staging.h"

#include <string.h>

enum { PAGE_BYTES = 4096 };

void field_init(Field *field, const BlockShape *shape, BlockPolicy policy, int pack_size,
                Device *device, Perf *perf) {
  *field = (Field){.device = device,
                   .shape = *shape,
                   .pool = {.device = device,
                            .perf = perf,
                            .policy = policy,
                            .slot_bytes = shape->bytes,
                            .noun = "block"},
                   .launcher = {.device = device, .pack_size = pack_size}};
}

void field_free(Field *field) {
  for (int b = 0; b < field->count; b++) field_release(field, &field->blocks[b]);
  pool_free(&field->pool);
  worklist_free(&field->all, field->device);
  table_free(&field->by_slot, field->device);
  free(field->spare_slots.items);
  free(field->blocks);
  free(field->mirror);
}

Status field_provide(Field *field, BlockRef *blocks, int count, Error *error) {
  size_t wanted = 0;
  for (int b = 0; b < count; b++) wanted += !blocks[b].data;
  for (int b = 0; b < count; b++) {
    if (blocks[b].data) continue;
    TRY(pool_take(&field->pool, wanted--, &blocks[b].data, error));
    blocks[b].slot = field->spare_slots.count > 0
                         ? field->spare_slots.items[--field->spare_slots.count]
                         : field->slot_count++;
  }
  return STATUS_OK;
}

void field_release(Field *field, BlockRef *block) {
  if (!block->data) return;
  pool_give(&field->pool, block->data);
  ARRAY_PUSH(&field->spare_slots, block->slot);
  block->data = NULL;
}

void field_replace(Field *field, BlockRef *blocks, int count) {
  field->blocks = blocks;
  field->count = count;
}

Status field_publish(Field *field, const int *previous, Error *error) {
  worklist_clear(&field->all);
  int slots = 0;
  for (int b = 0; b < field->count; b++) {
    const BlockRef *block = &field->blocks[b];
    if (!previous || previous[b] < 0) *TABLE_EDIT(&field->by_slot, block->slot, BlockRef) = *block;
    blockset_add(&field->all, block);
    slots = GREATER(slots, block->slot + 1);
  }
  TRY(table_upload(&field->by_slot, (size_t)slots * sizeof(BlockRef), field->device, error));
  return worklist_upload(&field->all, field->device, error);
}

typedef struct {
  const Field *field;
  const int *previous;
} Arrivals;

static void touch_pages(void *context, int thread, int first, int end) {
  (void)thread;
  const Arrivals *arrivals = context;
  const BlockShape *shape = &arrivals->field->shape;
  for (int b = first; b < end; b++) {
    volatile char *bytes = (char *)arrivals->field->blocks[b].data;
    for (size_t at = 0; arrivals->previous[b] < 0 && at < shape->bytes; at += PAGE_BYTES) {
      const char kept = bytes[at]; /* a block that leaves may not have been packed yet */
      bytes[at] = kept;
    }
  }
}

void field_first_touch(const Field *field, const int *previous) {
  if (device_threads(field->device) > 1)
    device_share_out(field->device, field->count, touch_pages, &(Arrivals){field, previous});
}

Pass field_pass(const Field *field, const BlockSet *set) {
  const double *width = field->shape.root_width;
  return (Pass){.launcher = field->launcher,
                .set = set,
                .blocks = field->by_slot.copy.data,
                .layout = field->shape.fine,
                .offset = field_register_offset(field, field->current),
                .root_width = {width[0], width[1], width[2]}};
}

static double *current_register(const Field *field, int block) {
  return field->blocks[block].data + field_register_offset(field, field->current);
}

static size_t register_bytes(const Field *field) {
  return (size_t)field->shape.register_stride * sizeof(double);
}

/* Copies a register on the host to an array without gaps, or the other way if `spread`. */
static void copy_rows(const BlockShape *shape, bool with_ghosts, bool spread, const double *from,
                      double *to) {
  Layout layout = shape->fine;
  if (!with_ghosts) memset(layout.ghosts, 0, sizeof layout.ghosts);
  for (ptrdiff_t v = 0; v < layout.nvar; v++)
    for (int s = 0; s < SECTORS; s++) {
      const Region region = layout_sector(&layout, s);
      const int *at = region.at, *size = region.size;
      for (int k = at[2]; k < at[2] + size[2] && size[0] > 0; k++)
        for (int j = at[1]; j < at[1] + size[1]; j++) {
          const ptrdiff_t row =
              v * layout.var_stride + sector_offset(&shape->own.sectors[s], at[0], j, k);
          const ptrdiff_t dense =
              v * layout_all_cells(&layout) + padded_offset(&layout, at[0], j, k);
          memcpy(to + (spread ? row : dense), from + (spread ? dense : row),
                 (size_t)size[0] * sizeof *to);
        }
    }
}

/* Made late, so that a block which is too large is refused first. */
static double *mirror(Field *field) {
  if (!field->mirror) field->mirror = NEW(double, field->shape.register_stride);
  return field->mirror;
}

void field_write(Field *field, int block, bool with_ghosts, const double *values) {
  copy_rows(&field->shape, with_ghosts, true, values, mirror(field));
  staging_upload(field->device, current_register(field, block), field->mirror,
                 register_bytes(field));
  field->ahead.next = GREATER(field->ahead.next, block + 1);
}

/* A block's current register on the host. Those after it come along if there is room. */
static const double *download(Field *field, int block) {
  const DeviceStats *stats = device_stats(field->device);
  const ptrdiff_t stride = field->shape.register_stride;
  ReadAhead *ahead = &field->ahead;
  if (block >= ahead->next && block < ahead->end && ahead->launches == stats->launches &&
      ahead->syncs == stats->syncs)
    return ahead->registers + (block - ahead->first) * stride;
  const int wanted = LESSER(field->count - block, (int)(STAGING_BYTES / register_bytes(field)));
  double *inbox = staging_inbox(field->device, (size_t)wanted * register_bytes(field));
  const int fit = inbox ? wanted : 0;
  double *to = fit > 0 ? inbox : mirror(field);
  for (int b = block; b < block + GREATER(fit, 1); b++)
    device_download(field->device, to + (b - block) * stride, current_register(field, b),
                    register_bytes(field));
  device_sync(field->device);
  *ahead = (ReadAhead){to, block, block, block + fit, stats->launches, stats->syncs};
  return to;
}

void field_read(Field *field, int block, bool with_ghosts, double *values) {
  copy_rows(&field->shape, with_ghosts, false, download(field, block), values);
}
