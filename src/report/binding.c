#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "report/binding.h"

#include "base/alloc.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROWS = 32 };

const Key binding_keys[] = {
    {"parthenon/mesh", "num_threads", KEY_INT, "1", "[1, 1024]",
     "OpenMP threads on each rank of a CPU build."},
    {"stoa/device", "map", KEY_REALS, "(GPU i for the host's rank i, wrapping round)", "[0, 1023]",
     "The GPU for each rank of a host, such as `3, 2, 1, 0`; the list wraps round."},
    {"stoa/device", "stage_team", KEY_WORD, "128", "64 128 256",
     "The most threads in a GPU's team for a stage; each takes a column of cells."},
    {"stoa/device", "tile_width", KEY_INT, "16", "[1, 32]",
     "The most cells along x that such a team takes, in 2D and 3D."},
    {"stoa/device", "tile_planes", KEY_INT, "32", "[1, 1024]",
     "The most cells along z that such a team takes."},
    {"stoa/device", "survey_team", KEY_WORD, "256", "64 128 256",
     "The most threads in a GPU's team for tagging and the time step."},
    {"stoa/limits", "max_memory_mb", KEY_REAL, "(the rank's share of the device)", "(0, 1e12]",
     "The most that one rank may allocate for blocks, buffers and tables, in units of 2^20 bytes."},
    {0}};

/* Ranks that are not bound see all the host's cores, and share them. */
static int count_own_cores(int node_ranks) {
  const int share = (int)GREATER(1, sysconf(_SC_NPROCESSORS_ONLN) / node_ranks);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? LESSER(share, CPU_COUNT(&cores)) : share;
}

static int read_threads(Deck *deck, int node_ranks, World world) {
  const int threads = (int)deck_int(deck, "parthenon/mesh", "num_threads");
  if (threads == 1) return 1;
  int cores = count_own_cores(node_ranks), level = MPI_THREAD_SINGLE;
  COLLECTIVE(world.perf, MPI_Allreduce(MPI_IN_PLACE, &cores, 1, MPI_INT, MPI_MIN, world.mpi));
  MPI_Query_thread(&level);
  if (!device_has_threads() || level < MPI_THREAD_FUNNELED) {
    deck_disregard(
        deck, "parthenon/mesh", "num_threads",
        "has no effect: it needs a CPU build with OpenMP, and an MPI library that allows threads");
    return 1;
  }
  if (threads > cores)
    deck_warn(deck, "parthenon/mesh", "num_threads",
              "a rank has only %d core(s), so its threads will wait for one another; give it more "
              "with `mpirun --map-by slot:pe=%d` or `srun -c %d`",
              cores, threads, threads);
  return threads;
}

static int mapped_gpu(Deck *deck, int node_rank) {
  if (!deck_has(deck, "stoa/device", "map")) return -1;
  int count = 0;
  const double *map = deck_reals(deck, "stoa/device", "map", &count);
  for (int i = 0; i < count; i++)
    if (map[i] != floor(map[i])) deck_reject(deck, "stoa/device", "map", "not a list of integers");
  return count > 0 ? (int)map[node_rank % count] : -1;
}

/* Slurm's comes last, as another launcher's ranks inherit it from their job. */
static int launcher_node_rank(void) {
  static const char *const names[] = {
      "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
      "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *text = getenv(names[i]);
    if (text) return (int)(strtoul(text, NULL, 10) % INT32_MAX);
  }
  return 0;
}

void binding_before_mpi(Deck *deck) {
  const int node_rank = launcher_node_rank();
  device_preselect(
      &(DeviceRequest){.node_rank = node_rank, .ordinal = mapped_gpu(deck, node_rank)});
}

TeamShapes binding_shapes(Deck *deck) {
  return (TeamShapes){
      .stage_team = (int)strtol(deck_text(deck, "stoa/device", "stage_team"), NULL, 10),
      .survey_team = (int)strtol(deck_text(deck, "stoa/device", "survey_team"), NULL, 10),
      .tile_width = (int)deck_int(deck, "stoa/device", "tile_width"),
      .tile_planes = (int)deck_int(deck, "stoa/device", "tile_planes")};
}

DeviceRequest binding_request(Deck *deck, World world) {
  DeviceRequest request = {0};
  MPI_Comm node = MPI_COMM_NULL;
  COLLECTIVE(world.perf,
             MPI_Comm_split_type(world.mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  MPI_Comm_rank(node, &request.node_rank);
  MPI_Comm_size(node, &request.node_ranks);
  MPI_Comm_free(&node);
  request.threads = read_threads(deck, request.node_ranks, world);
  request.ordinal = mapped_gpu(deck, request.node_rank);
  if (deck_has(deck, "stoa/limits", "max_memory_mb"))
    request.memory_limit =
        (size_t)ceil(deck_real(deck, "stoa/limits", "max_memory_mb") * (1 << 20));
  request.shapes = binding_shapes(deck);
  return request;
}

static void describe_cores(char *text, size_t size) {
  snprintf(text, size, "?");
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  size_t length = 0;
  for (int core = 0; core < CPU_SETSIZE && length < size; core++) {
    if (!CPU_ISSET(core, &cores)) continue;
    const int first = core;
    while (core + 1 < CPU_SETSIZE && CPU_ISSET(core + 1, &cores)) core++;
    length += (size_t)snprintf(text + length, size - length, "%s%d", length ? "," : "", first);
    if (core > first && length < size)
      length += (size_t)snprintf(text + length, size - length, "-%d", core);
  }
}

Bindings bindings_gather(const Device *device, World world) {
  Binding own = {.rank = world.rank};
  gethostname(own.host, sizeof own.host - 1);
  describe_cores(own.cores, sizeof own.cores);
  if (device) own.device = *device_info(device);
  const int count = world.rank == 0 ? world.ranks : 1;
  const Bindings bindings = {NEW(Binding, count), count};
  bindings.ranks[0] = own;
  COLLECTIVE(world.perf, MPI_Gather(&own, sizeof own, MPI_BYTE, bindings.ranks, sizeof own,
                                    MPI_BYTE, 0, world.mpi));
  return bindings;
}

static int compare_bindings(const void *left, const void *right) {
  const Binding *a = left, *b = right;
  const int by_host = strcmp(a->host, b->host);
  return by_host ? by_host : strcmp(a->device.bus_id, b->device.bus_id);
}

/* With per-task binding every rank calls its GPU number 0, so GPUs are told apart by PCI id. */
static void warn_of_sharing(const Bindings *bindings, FILE *warnings) {
  Binding *sorted = NEW(Binding, bindings->count);
  memcpy(sorted, bindings->ranks, (size_t)bindings->count * sizeof *sorted);
  qsort(sorted, (size_t)bindings->count, sizeof *sorted, compare_bindings);
  for (int first = 0, end = 0; first < bindings->count; first = end) {
    int used = 0, present = 0;
    for (; end < bindings->count && strcmp(sorted[end].host, sorted[first].host) == 0; end++) {
      used += end == first || compare_bindings(&sorted[end - 1], &sorted[end]) != 0;
      present = GREATER(present, sorted[end].device.visible);
    }
    if (used == end - first || used >= present) continue;
    fprintf(warnings,
            "stoa: warning: on %s, %d ranks share %d of %d GPUs and leave the rest idle; check the "
            "launcher's binding and stoa/device/map\n",
            sorted[first].host, end - first, used, present);
    break;
  }
  free(sorted);
}

void bindings_print(const Bindings *bindings, FILE *out, FILE *warnings) {
  fprintf(out, "# %-6s %-24s %-14s %-14s %s\n", "rank", "host", "cores", "PCI id", "device");
  for (int rank = 0; rank < LESSER(bindings->count, MOST_ROWS); rank++) {
    const Binding *binding = &bindings->ranks[rank];
    fprintf(out, "# %-6d %-24s %-14s %-14s %s\n", rank, binding->host, binding->cores,
            binding->device.bus_id[0] ? binding->device.bus_id : "-", binding->device.name);
  }
  if (bindings->count > MOST_ROWS)
    fprintf(out, "# and %d more ranks, listed in the report\n", bindings->count - MOST_ROWS);
  warn_of_sharing(bindings, warnings);
}
