/* Requests to stop at the end of the cycle. Nothing here is collective. */
#ifndef STOA_APP_SIGNALS_H
#define STOA_APP_SIGNALS_H

/** A signal's request is STOP_WALL_LIMIT plus its number. */
typedef int Stop;
enum { STOP_NONE, STOP_WALL_LIMIT };

/** Makes a write to a closed pipe, or past the file size limit, fail like any other. */
void signals_survive_writes(void);
/** Turns each signal that is sent to end a process into a request to stop. */
void signals_catch(void);
Stop signals_received(void);
/** As the log names it; NULL for STOP_NONE. */
const char *stop_name(Stop stop);

#endif
