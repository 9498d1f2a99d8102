/* Everything that the command line and the deck ask for. */
#ifndef STOA_APP_CONFIG_H
#define STOA_APP_CONFIG_H

#include "amr/balancer.h"
#include "amr/criteria.h"
#include "comm/comm.h"
#include "deck/cli.h"
#include "output/outputs.h"
#include "output/restart.h"
#include "step/integrator.h"

/** Owns what it points to, but for `options`. Must not be moved, and no run changes it. */
typedef struct {
  const Options *options;
  Deck *deck;
  Restart restart;
  Domain domain;
  Physics physics;
  const Integrator *integrator;
  Integrator own_integrator; /* for a package that sets the stages */
  int registers;             /* of a block */
  MeshSeries series;
  Criteria criteria; /* without the place in a replay: see config_criteria() */
  BalanceConfig balance;
  int64_t plan_cycles;
  CommConfig comm;
  DeviceRequest device;
  Timeline timeline; /* as it stands when the run begins */
  Outputs outputs;
  int max_blocks;
  char *report_path, *trace_path; /* NULL if off */
  char *hang_path;                /* for the roll call after a timeout */
  char *like_fields;              /* of stoa/mimic/like, on rank 0; or NULL */
  size_t max_rebuilds;            /* 0 for all */
  bool sync_timers;
  const char *archive; /* static: the name of the deck's copy, for strftime(); or NULL */
} Config;

/** The rows of every module. */
KeyTables config_key_tables(void);

/** Before MPI_Init. Sets what MPI reads then: the current GPU, and its own variables. */
void config_before_mpi(const Options *options);
/** Collective; every rank gets the same status. Rank 0 reads the deck, and prints its warnings.
 *  Meanwhile a watchdog keeps the command line's timeout, or the default.
 *  Call config_free() whatever the status. */
Status config_load(Config *config, const Options *options, World world, Error *error);
/** Not collective. The mesh of the restart file, or the first of a replay, or else
 *  the deck's. More than `max_blocks` is bad input. The caller frees any `mesh` that is made. */
Status config_first_mesh(const Config *config, int max_blocks, Mesh *mesh, Error *error);
/** Not collective. The criteria, at their first place in any replay. Free its `target_mesh`. */
Criteria config_criteria(const Config *config);
/** Not collective. */
void config_free(Config *config);

#endif
