#include "report/trace.h"

#include "base/clock.h"
#include "base/file.h"

/* The last event only ends the one before it. */
static void print_rank(FILE *file, int rank, const TraceEvent *events, size_t count) {
  fprintf(file,
          "%s\n{\"ph\":\"M\",\"pid\":%d,\"tid\":0,\"name\":\"process_name\",\"args\":{\"name\":"
          "\"rank %d\"}}",
          rank > 0 ? "," : "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", rank, rank);
  for (size_t i = 0; i + 1 < count; i++) {
    /* Whole nanoseconds, so that rounding cannot make neighbouring slices overlap. */
    const long long start = (long long)(1e9 * events[i].start);
    const long long length = (long long)(1e9 * events[i + 1].start) - start;
    fprintf(file,
            ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":0,\"name\":\"%s\",\"ts\":%lld.%03lld,\"dur\":%lld."
            "%03lld}",
            rank, phase_name(events[i].phase), start / 1000, start % 1000, length / 1000,
            length % 1000);
  }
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

/* The sends are synchronous, so rank 0 holds one rank's events at a time. */
void trace_write(World world, const char *path, Error *error) {
  Perf *perf = world.perf;
  perf->tracing = false;
  align(perf, world.mpi);
  const int own_bytes = (int)(perf->trace.count * sizeof(TraceEvent));
  int *bytes = NEW(int, world.rank == 0 ? world.ranks : 0);
  MPI_Gather(&own_bytes, 1, MPI_INT, bytes, 1, MPI_INT, 0, world.mpi);
  if (world.rank > 0) MPI_Ssend(perf->trace.items, own_bytes, MPI_BYTE, 0, 0, world.mpi);
  WholeFile file;
  const bool writes = world.rank == 0 && whole_file_open(&file, path, error) == STATUS_OK;
  if (writes) print_rank(file.stream, 0, perf->trace.items, perf->trace.count);
  for (int source = 1; world.rank == 0 && source < world.ranks; source++) {
    const size_t count = (size_t)bytes[source] / sizeof(TraceEvent);
    TraceEvent *events = NEW(TraceEvent, count);
    MPI_Recv(events, bytes[source], MPI_BYTE, source, 0, world.mpi, MPI_STATUS_IGNORE);
    if (writes) print_rank(file.stream, source, events, count);
    free(events);
  }
  free(bytes);
  if (!writes) return;
  fputs("\n]}\n", file.stream);
  whole_file_close(&file, error);
}
