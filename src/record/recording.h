/* One rank's file, FOLDER/RANK.traffic: a Header, its texts, then Rows. The counts are kept in the
 * file itself, through a shared mapping, so a rank that is killed loses none. docs/traffic.md has
 * the format. Not thread-safe, and not collective. */
#ifndef STOA_RECORD_RECORDING_H
#define STOA_RECORD_RECORDING_H

#include <stdbool.h>
#include <stdint.h>

#define FOLDER_VARIABLE "STOA_RECORD_FOLDER"

/** Beyond this many rows, new sizes are rounded, so that the file stops growing. */
enum { MOST_EXACT_ROWS = 1 << 15 };

/** Times are in nanoseconds. */
typedef struct {
  char magic[16];
  int64_t rank, ranks;
  int64_t started;   /* since 1970 */
  int64_t elapsed;   /* from MPI_Init's return to that of the latest call */
  int64_t finalized; /* 1 once the rank has come through MPI_Finalize */
  int64_t requests_max;
  int64_t addresses_forgotten;
  int64_t text_bytes; /* host, library, command and NAME=VALUEs, each ended by NUL */
  int64_t rows;
  uint64_t checksum; /* once finalized: makes the file's 64-bit words add up to 0 */
} Header;

typedef enum { ROW_CALL, ROW_MESSAGE, ROW_COLLECTIVE } RowKind;

typedef struct {
  char call[32]; /* less "MPI_" */
  int32_t kind;
  int32_t peer;   /* a message: its rank in MPI_COMM_WORLD, or -1; a collective: its group's id */
  int32_t ranks;  /* of a collective's group; 0 for an intercommunicator */
  int32_t inside; /* threads that are in the call now */
  int64_t size;   /* bytes of each; or if rounded, minus the power of two that they do not exceed */
  int64_t count, bytes;
  int64_t fresh;            /* messages, or calls, that used an address for the first time */
  int64_t renewed;          /* messages that were the first of a persistent request */
  int64_t gapped;           /* messages whose datatype has gaps */
  int64_t time, fresh_time; /* in the calls, and in the fresh ones */
} Row;

/** Replaces this rank's file, and on rank 0 removes those of an earlier run on more ranks. Returns
 *  NULL, with errno set, if it cannot. */
Header *recording_open(const char *folder, int rank, int ranks, const char *library);
/** Appends a copy, which never moves. Returns NULL, with errno set, if the file cannot grow. */
Row *recording_add(const Row *row);
/** Marks the file as whole. No row may change afterwards. */
void recording_close(void);

#endif
