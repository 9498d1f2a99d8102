/* Requests to stop at the end of the cycle. Nothing here is collective. */
#ifndef STOA_APP_SIGNALS_H
#define STOA_APP_SIGNALS_H

/** Makes a write to a closed pipe, or past the file size limit, fail like any other. */
void signals_survive_writes(void);
/** Turns each signal that is sent to end a process into a request to stop. */
void signals_catch(void);
/** The number of the last one, or 0. */
int signals_received(void);
/** As the log names it; NULL for 0. */
const char *signal_name(int number);

#endif
