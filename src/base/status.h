/* How a call failed, and why. Nothing here is collective: see agree.h. */
#ifndef STOA_BASE_STATUS_H
#define STOA_BASE_STATUS_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/** The values are the program's exit codes. */
typedef enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2 } Status;

/** Start it zeroed. The message is one line for the user, without a final newline. */
typedef struct {
  Status status;
  char message[1024];
} Error;

/** Records a failure unless one is recorded already. Returns the recorded status. */
Status error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);
/** Adds to the message of a recorded failure, as far as there is room. */
void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

/** Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    const Status try_status = (call);                                                              \
    if (try_status != STATUS_OK) return try_status;                                                \
  } while (0)

#endif
