/* What a Parthenon HDF5 file says about itself, as plain data, and the checks that it must pass.
 * Nothing here is collective, and nothing calls HDF5. */
#ifndef STOA_OUTPUT_SNAPSHOT_H
#define STOA_OUTPUT_SNAPSHOT_H

#include "base/alloc.h"
#include "base/reals.h"
#include "mesh/mesh.h"
#include "step/moment.h"

enum { STOA_FORMAT_VERSION = 1, PARTHENON_FORMAT_VERSION = 4, OLDEST_PARTHENON_FORMAT = 3 };

/** What Stoa's files add to Parthenon's, so that a restart is exact. */
typedef struct {
  double unclipped_dt;             /* the next step, had there been no `tlim` */
  int64_t short_steps, long_steps; /* in a row, past `dt_min` and `dt_max` */
  int64_t replay_target, replay_waited;
  int64_t outputs_pending; /* 1 if this cycle's numbered outputs have yet to be written */
  int64_t rebuild_pending; /* 1 if this cycle's rebuild was abandoned: no next step is chosen yet */
} Bookmark;

/** As read: trust none of it before snapshot_check(). */
typedef struct {
  int64_t parthenon_version, stoa_version; /* the second is 0 in another code's file */
  int64_t ndim, blocks, nghost, includes_ghost;
  int64_t root_cells[3], block_cells[3];
  double extent[3][3];     /* [direction][min, max, ratio] */
  Boundary boundary[3][2]; /* outflow for a kind that Stoa lacks */
  Moment moment;
  /* For restarts only. */
  int64_t created, destroyed;
  int64_t package; /* by the name of its state: an index of `packages` */
  int64_t state_shape[5], real_bytes, has_frozen_ghosts;
  Bookmark bookmark;
} SnapshotHeader;

/** An output block's state, which Parthenon has kept outside the deck since 2025. */
typedef struct {
  char block[48];
  double file_number, time, cycle;
} LastOutput;

typedef ARRAY(LastOutput) LastOutputs;

/** Owns its arrays. */
typedef struct {
  SnapshotHeader header;
  Domain domain; /* from snapshot_check() */
  Mesh mesh;     /* from snapshot_set_mesh(); it has no domain */
  int finest_level;
  /* For restarts only. */
  char *deck;
  LastOutputs last_outputs;
} Snapshot;

typedef enum { FOR_REPLAY, FOR_RESTART } SnapshotUse;

/** A key that sets a domain's geometry, with its value as a deck holds it. */
typedef struct {
  const char *block, *name; /* NULL at the end of a list */
  RealText value;
} GeometryKey;

typedef struct {
  GeometryKey items[19];
} GeometryKeys;

/* The messages of these checks leave it to the caller to name the file. */

Status snapshot_check_versions(const SnapshotHeader *header, Error *error);
/** Fills in the file's domain, as deep as its keys allow. */
Status snapshot_check(const SnapshotHeader *header, SnapshotUse use, Domain *domain, Error *error);
/** After snapshot_check(). The tables are as read: one level and three indices for each block. */
Status snapshot_set_mesh(Snapshot *snapshot, const int64_t *levels, const int64_t *indices,
                         Error *error);
GeometryKeys geometry_keys(const Domain *domain);
/** The first of a file's that differs in another domain; without a name if none does. */
GeometryKey geometry_difference(const Domain *file, const Domain *other);
/** Blanks, in place, the lines of a stored deck whose keys have no row. They are the writer's own,
 *  or were warned of in the first run. */
void snapshot_drop_unknown_keys(char *deck, KeyTables tables);
void snapshot_free(Snapshot *snapshot);

#endif
