/* `-m`: what a job would hold and send, worked out on one process without cells or a device. */
#ifndef STOA_APP_PLAN_H
#define STOA_APP_PLAN_H

#include "app/config.h"

/** Not collective. Prints the plan, and writes it too if the deck names a report. */
Status plan_show(const Config *config, Error *error);

#endif
