/* What goes into one HDF5 file, apart from how it is written. Nothing here is collective. */
#ifndef STOA_OUTPUT_DUMP_H
#define STOA_OUTPUT_DUMP_H

#include "amr/state.h"
#include "output/snapshot.h"
#include "perf/watchdog.h"

typedef struct {
  bool fields[FIELD_KINDS];
  bool ghosts, single_precision;
  int compression;
} DumpFormat;

/** Called by a rank that has to end the job alone. */
typedef struct {
  WatchdogLastWords *say;
  void *context;
} LastWords;

/** Borrows everything. With `format.ghosts`, the state's ghosts must be filled. */
typedef struct {
  const char *path, *deck;
  DumpFormat format;
  const State *state;
  Moment moment;
  Bookmark bookmark;
  LastWords last_words;
  uint64_t checksum;  /* from checksum_blocks() */
  bool frozen_ghosts; /* whether they are written */
  uint64_t frozen_checksum;
  bool keeps_old; /* on rank 0: whether the file now at `path` is to be set aside */
} Dump;

/** As in Parthenon, a derived field of one component has no axis for them. */
static inline bool dump_is_scalar(const Dump *dump, FieldKind field) {
  return field == FIELD_DERIVED && dump->state->physics->derived_components == 1;
}

/** Cells of a block along one direction, as written. */
static inline int dump_cells(const Dump *dump, int direction) {
  const Layout *layout = &dump->state->field->shape.fine;
  return layout->cells[direction] + (dump->format.ghosts ? 2 * layout->ghosts[direction] : 0);
}

#endif
