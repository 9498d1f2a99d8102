#include "report/trace.h"

#include "base/agree.h"
#include "base/clock.h"
#include "base/file.h"

#define OPENING "{\"displayTimeUnit\":\"ms\",\"traceEvents\":["
#define CLOSING "\n]}\n"

/* Each rank's part is padded to whole pages, which NFS cannot share between writers. */
enum { PAGE_BYTES = 4096 };

typedef struct {
  int rank, ranks;
  const TraceEvent *events;
  size_t count;
} Part;

/* Returns the bytes, and with no `file` only counts them. */
PRINTF_LIKE(2) static int64_t put(FILE *file, const char *format, ...) {
  char text[256];
  va_list args;
  va_start(args, format);
  const int length = vsnprintf(text, sizeof text, format, args);
  va_end(args);
  if (file) fputs(text, file);
  return length;
}

/* Likewise. The last event only ends the one before it. */
static int64_t print_part(FILE *file, Part part) {
  int64_t bytes =
      put(file,
          "%s\n{\"ph\":\"M\",\"pid\":%d,\"tid\":0,\"name\":\"process_name\",\"args\":{\"name\":"
          "\"rank %d\"}}",
          part.rank > 0 ? "," : OPENING, part.rank, part.rank);
  for (size_t i = 0; i + 1 < part.count; i++) {
    /* Whole nanoseconds, so that rounding cannot make neighbouring slices overlap. */
    const long long start = (long long)(1e9 * part.events[i].start);
    const long long length = (long long)(1e9 * part.events[i + 1].start) - start;
    bytes +=
        put(file,
            ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":0,\"name\":\"%s\",\"ts\":%lld.%03lld,\"dur\":%lld."
            "%03lld}",
            part.rank, phase_name(part.events[i].phase), start / 1000, start % 1000, length / 1000,
            length % 1000);
  }
  if (part.rank == part.ranks - 1) return bytes + put(file, CLOSING);
  while (bytes % PAGE_BYTES != 0) bytes += put(file, " ");
  return bytes;
}

/* Ranks start at different moments and may not share a clock, so their timelines are lined up on
 * a barrier. */
static void align(Perf *perf, MPI_Comm comm) {
  MPI_Barrier(comm);
  const double now = wall_clock() - perf->started;
  double longest = now;
  MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_DOUBLE, MPI_MAX, comm);
  if (perf->trace.count < TRACE_MAX_EVENTS) ARRAY_PUSH(&perf->trace, (TraceEvent){now, STEP_OTHER});
  for (size_t i = 0; i < perf->trace.count; i++) perf->trace.items[i].start += longest - now;
}

/* Each rank but 0 writes its part into rank 0's draft. Returns whether all could. */
static bool write_in_parallel(const WholeFile *root, const char *path, Part own, MPI_Comm comm) {
  uint32_t draft[] = {root->draft != NULL, root->tag};
  MPI_Bcast(draft, 2, MPI_UINT32_T, 0, comm);
  if (!draft[0]) return false;
  const int64_t own_bytes = print_part(NULL, own);
  int64_t *bytes = NEW(int64_t, own.ranks), offset = 0;
  MPI_Allgather(&own_bytes, 1, MPI_INT64_T, bytes, 1, MPI_INT64_T, comm);
  for (int rank = 0; rank < own.rank; rank++) offset += bytes[rank];
  free(bytes);
  Error error = {0};
  WholeFile file;
  if (own.rank > 0 && whole_file_join(&file, path, draft[1], offset, &error) == STATUS_OK) {
    print_part(file.stream, own);
    whole_file_leave(&file, &error);
  }
  return error_agree(&error, comm) == STATUS_OK;
}

/* For a pipe, or a folder that only rank 0 sees. Synchronous, so it holds one part at a time. */
static void write_through_root(FILE *file, Part own, MPI_Comm comm) {
  const int own_bytes = (int)(own.count * sizeof(TraceEvent));
  int *bytes = NEW(int, own.rank == 0 ? own.ranks : 0);
  MPI_Gather(&own_bytes, 1, MPI_INT, bytes, 1, MPI_INT, 0, comm);
  if (own.rank > 0) MPI_Ssend(own.events, own_bytes, MPI_BYTE, 0, 0, comm);
  for (int source = 1; own.rank == 0 && source < own.ranks; source++) {
    const size_t count = (size_t)bytes[source] / sizeof(TraceEvent);
    TraceEvent *events = NEW(TraceEvent, count);
    MPI_Recv(events, bytes[source], MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
    print_part(file, (Part){source, own.ranks, events, count});
    free(events);
  }
  free(bytes);
}

void trace_write(Perf *perf, const char *path, MPI_Comm comm, Error *error) {
  perf->tracing = false;
  align(perf, comm);
  Part own = {.events = perf->trace.items, .count = perf->trace.count};
  MPI_Comm_rank(comm, &own.rank);
  MPI_Comm_size(comm, &own.ranks);
  WholeFile file = {0};
  if (own.rank == 0 && whole_file_open(&file, path, error) != STATUS_OK) file = (WholeFile){0};
  if (file.stream) print_part(file.stream, own);
  if (!write_in_parallel(&file, path, own, comm)) write_through_root(file.stream, own, comm);
  if (file.stream) whole_file_close(&file, error);
}
