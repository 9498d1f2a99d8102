/* What `-n` and `-m` print. Neither is collective, and neither needs a device. */
#ifndef STOA_APP_INSPECT_H
#define STOA_APP_INSPECT_H

#include "app/config.h"

void inspect_deck(const Config *config);
/** For the mesh of a restart file, the largest of a replay, or else the deck's static regions and
 *  its first sphere. */
Status inspect_mesh(Config *config, int ranks, Error *error);

#endif
