/* What `-m` says of balance. */
#ifndef STOA_APP_PLAN_H
#define STOA_APP_PLAN_H

#include "app/config.h"

/** Not collective. Prints the rows that `stoa/plan/cycles` asks for, and writes them if the deck
 *  names a report. `first` is the mesh of config_first_mesh(). */
Status plan_show(Config *config, const Mesh *first, int ranks, int max_blocks, Error *error);

#endif
