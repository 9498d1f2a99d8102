#include "comm/comm.h"

#include <string.h>

#define BLOCK "stoa/comm"

const Key comm_keys[] = {
    {BLOCK, "preset", KEY_WORD, "tuned", "tuned legacy parthenon",
     "Sets the defaults of this block: the least work, Parthenon's of January 2022, or 24.08's."},
    {BLOCK, "transport", KEY_WORD, "(by preset)", "persistent isend alltoallv neighbor rma",
     "The MPI calls that move ghosts and fluxes."},
    {BLOCK, "messages", KEY_WORD, "(by preset)", "per_rank per_boundary per_variable",
     "One message for each peer, for each pair of touching blocks, or for each variable of a "
     "pair."},
    {BLOCK, "sizes", KEY_WORD, "(by preset)", "used whole",
     "Send the cells that are used, or whole buffers and whole blocks as Parthenon does."},
    {BLOCK, "buffers", KEY_WORD, "(by preset)", "pooled per_block fresh per_size",
     "Message buffers that outlive rebuilds, belong to a block, are all made anew, or come from a "
     "pool for each size."},
    {BLOCK, "blocks", KEY_WORD, "(by preset)", "pooled per_block",
     "Block storage from a pool, or allocated by each new or moved block."},
    {BLOCK, "requests", KEY_WORD, "(by preset)", "reuse recreate",
     "Whether a rebuild keeps the persistent requests that still fit."},
    {BLOCK, "completion", KEY_WORD, "(by preset)", "wait poll",
     "Wait for receives, or poll them with MPI_Iprobe and MPI_Test."},
    {BLOCK, "fences", KEY_WORD, "(by preset)", "needed always",
     "Sync the device only where needed, or also before each receive's start and send's wait."},
    {BLOCK, "refill", KEY_WORD, "(by preset)", "needed all",
     "Plan, send and fill only the ghosts that are outdated and will be read, or all of them."},
    {BLOCK, "flags", KEY_WORD, "(by preset)", "new any always",
     "Share the refinement flags by one MPI_Allreduce when one is new, or when there is any; or by "
     "Parthenon's all-gathers in every cycle."},
    {BLOCK, "signals", KEY_WORD, "(by preset)", "merged separate",
     "One MPI_Allreduce in a quiet cycle, or a second as Parthenon has for signals."},
    {BLOCK, "self", KEY_WORD, "(by preset)", "copy mpi buffers",
     "Copy between blocks of one rank directly, send to self, or pack and unpack with no MPI "
     "call."},
    {BLOCK, "packing", KEY_WORD, "kernel", "kernel datatype",
     "Pack messages with a kernel, or give MPI indexed datatypes on the blocks themselves."},
    {BLOCK, "memory", KEY_WORD, "auto", "auto device host",
     "Give MPI device buffers, or stage through pinned host memory."},
    {BLOCK, "stage_below", KEY_INT, "0", "[0, inf)",
     "Messages of fewer bytes go through pinned host memory."},
    {BLOCK, "discovery", KEY_WORD, "local", "local allreduce",
     "Read a rank's partners off the mesh, or find them with MPI_Allreduce in each rebuild."},
    {BLOCK, "rma_fence_every", KEY_INT, "0", "[0, 2147483647]",
     "Calls of MPI_Get between fences under `transport = rma`; 0 for one epoch."},
    {BLOCK, "verify", KEY_BOOL, "false", NULL,
     "Poison the buffers before each exchange, and check a sum over each message."},
    {BLOCK, "overlap", KEY_BOOL, "false", NULL,
     "Compute the inner blocks while the messages of the others travel."},
    {BLOCK, "timeout", KEY_REAL, "600", "[0, 1e9]",
     "Seconds without progress after which a rank ends the run; 0 for never."},
    {"parthenon/mesh", "do_coalesced_comms", KEY_BOOL, "false", NULL,
     "Under `stoa/comm/preset = parthenon`, one message for each peer. Otherwise ignored."},
    {"stoa/limits", "max_tag", KEY_INT, "(MPI_TAG_UB)", "[0, 2147483647]",
     "The highest MPI tag to use."},
    {"stoa/model", "first_use_us", KEY_REAL, "0", "[0, 1e8]",
     "A modelled delay, in microseconds, when an allocation is first handed to MPI."},
    {0}};

static void apply_preset(Deck *deck) {
  enum { TUNED, LEGACY, PARTHENON, COALESCED, PRESETS };
  static const struct {
    const char *key, *value[PRESETS];
  } presets[] = {
      {"transport", {"persistent", "persistent", "isend", "isend"}},
      {"messages", {"per_rank", "per_boundary", "per_variable", "per_rank"}},
      {"sizes", {"used", "used", "whole", "whole"}},
      {"buffers", {"pooled", "per_block", "per_size", "pooled"}},
      {"blocks", {"pooled", "per_block", "per_block", "per_block"}},
      {"requests", {"reuse", "recreate", "recreate", "recreate"}},
      {"completion", {"wait", "poll", "poll", "poll"}},
      {"fences", {"needed", "always", "needed", "needed"}},
      {"refill", {"needed", "all", "all", "all"}},
      {"flags", {"new", "always", "always", "always"}},
      {"signals", {"merged", "merged", "separate", "separate"}},
      {"self", {"copy", "buffers", "buffers", "buffers"}},
  };
  int preset = deck_choice(deck, BLOCK, "preset");
  if (deck_bool(deck, "parthenon/mesh", "do_coalesced_comms") && preset == PARTHENON)
    preset = COALESCED;
  for (size_t i = 0; i < COUNT_OF(presets); i++)
    deck_default(deck, BLOCK, presets[i].key, "%s", presets[i].value[preset]);
}

static int read_max_tag(Deck *deck) {
  int *bound = NULL, found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
  const int tag_ub = found ? *bound : 32767;
  deck_default(deck, "stoa/limits", "max_tag", "%d", tag_ub);
  const int wanted = (int)deck_int(deck, "stoa/limits", "max_tag");
  return LESSER(wanted, tag_ub);
}

static bool is_two_sided(TransportKind transport) {
  return transport == TRANSPORT_PERSISTENT || transport == TRANSPORT_ISEND;
}

/* A library that calls itself GPU-aware promises point-to-point calls and blocking collectives.
 * Only Cray's is known to take device memory in windows and non-blocking collectives too. */
static bool every_call_takes_device_memory(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(version, &length);
  return strcmp(device_backend(), "cpu") == 0 || strstr(version, "CRAY MPICH");
}

CommMemory comm_auto_memory(TransportKind transport) {
  const bool promised = is_two_sided(transport) || transport == TRANSPORT_ALLTOALLV;
  const bool direct = device_mpi_aware() && (promised || every_call_takes_device_memory());
  return direct ? COMM_MEMORY_DEVICE : COMM_MEMORY_HOST;
}

static CommMemory read_memory(Deck *deck, TransportKind transport) {
  const CommMemory memory = deck_choice(deck, BLOCK, "memory");
  if (memory == COMM_MEMORY_DEVICE && !device_mpi_aware())
    deck_reject(
        deck, BLOCK, "memory",
        "this MPI library does not accept %s device memory; use memory = host, or a "
        "GPU-aware MPI (Cray MPICH needs MPICH_GPU_SUPPORT_ENABLED=1); STOA_GPU_AWARE_MPI=1 "
        "declares one that cannot say, such as Open MPI 4",
        device_backend());
  return memory == COMM_MEMORY_AUTO ? comm_auto_memory(transport) : memory;
}

/* Says that the value of `key` needs another of `other`, at the line of one that the user gave. */
static void refuse(Deck *deck, const char *key, const char *other, const char *needed) {
  const char *given = deck_has(deck, BLOCK, key) ? key : other, *unset = given == key ? other : key;
  const char *preset = deck_text(deck, BLOCK, "preset");
  const bool by_preset = !deck_has(deck, BLOCK, unset) && strcmp(preset, "tuned") != 0;
  char *cause =
      alloc_format(" (preset = %s sets %s = %s)", preset, unset, deck_text(deck, BLOCK, unset));
  deck_reject(deck, BLOCK, given, "%s = %s needs %s = %s%s", key, deck_text(deck, BLOCK, key),
              other, needed, by_preset ? cause : "");
  free(cause);
}

static void refuse_in_simulation(Deck *deck, const CommConfig *config) {
  if (config->transport == TRANSPORT_NEIGHBOR)
    deck_reject(deck, BLOCK, "transport", "SimGrid cannot simulate neighbourhood collectives");
  if (config->packing == PACKING_DATATYPE && config->transport == TRANSPORT_PERSISTENT)
    deck_reject(deck, BLOCK, "packing",
                "SimGrid cannot simulate datatypes in persistent requests; use transport = isend");
  if (deck_has(deck, BLOCK, "timeout") && config->timeout > 0)
    deck_disregard(deck, BLOCK, "timeout",
                   "has no effect on simulated ranks, which have no watchdog");
}

static void refuse_combinations(Deck *deck, const CommConfig *config) {
  const bool two_sided = is_two_sided(config->transport);
  const bool per_rank = config->messages == MESSAGES_PER_RANK;
  if (!two_sided && config->transport != TRANSPORT_RMA && !per_rank)
    refuse(deck, "transport", "messages", "per_rank");
  if (config->buffers == BUFFERS_PER_BLOCK && config->sizes == SIZES_WHOLE)
    refuse(deck, "buffers", "sizes", "used");
  if (config->buffers == BUFFERS_PER_BLOCK || config->buffers == BUFFERS_PER_SIZE) {
    if (!two_sided) refuse(deck, "buffers", "transport", "persistent or isend");
    if (per_rank) refuse(deck, "buffers", "messages", "per_boundary or per_variable");
  }
  if (config->packing != PACKING_DATATYPE) return;
  if (!two_sided) refuse(deck, "packing", "transport", "persistent or isend");
  if (config->memory == COMM_MEMORY_HOST)
    refuse(deck, "packing", "memory", "device, and an MPI library that accepts device memory");
  if (config->sizes == SIZES_WHOLE) refuse(deck, "packing", "sizes", "used");
  if (config->stage_below > 0) refuse(deck, "packing", "stage_below", "0");
  if (config->verify) refuse(deck, "packing", "verify", "false");
}

CommConfig comm_config_read(Deck *deck) {
  apply_preset(deck);
  CommConfig config;
  config.transport = deck_choice(deck, BLOCK, "transport");
  config.messages = deck_choice(deck, BLOCK, "messages");
  config.sizes = deck_choice(deck, BLOCK, "sizes");
  config.buffers = deck_choice(deck, BLOCK, "buffers");
  config.blocks = deck_choice(deck, BLOCK, "blocks");
  config.requests = deck_choice(deck, BLOCK, "requests");
  config.completion = deck_choice(deck, BLOCK, "completion");
  config.fences = deck_choice(deck, BLOCK, "fences");
  config.refill = deck_choice(deck, BLOCK, "refill");
  config.flags = deck_choice(deck, BLOCK, "flags");
  config.signals = deck_choice(deck, BLOCK, "signals");
  config.self = deck_choice(deck, BLOCK, "self");
  config.packing = deck_choice(deck, BLOCK, "packing");
  config.memory = read_memory(deck, config.transport);
  config.one_off_memory = read_memory(deck, TRANSPORT_ISEND);
  config.stage_below = (size_t)deck_int(deck, BLOCK, "stage_below");
  config.discovery = deck_choice(deck, BLOCK, "discovery");
  config.rma_fence_every = (int)deck_int(deck, BLOCK, "rma_fence_every");
  config.verify = deck_bool(deck, BLOCK, "verify");
  config.overlap = deck_bool(deck, BLOCK, "overlap");
  config.timeout = deck_real(deck, BLOCK, "timeout");
  config.max_tag = read_max_tag(deck);
  config.first_use_seconds = 1e-6 * deck_real(deck, "stoa/model", "first_use_us");
  refuse_combinations(deck, &config);
  if (SIMULATED) refuse_in_simulation(deck, &config);
  return config;
}

char *comm_config_describe(Deck *deck, const CommConfig *config, int ranks) {
  return alloc_format("preset %s; %s transport%s, %s messages, %s buffers %s%s%s%s",
                      deck_text(deck, BLOCK, "preset"), deck_text(deck, BLOCK, "transport"),
                      comm_lacks_window(config, ranks) ? " (isend on one rank)" : "",
                      deck_text(deck, BLOCK, "messages"), deck_text(deck, BLOCK, "buffers"),
                      config->memory == COMM_MEMORY_HOST ? "staged through host memory"
                                                         : "in device memory",
                      config->packing == PACKING_DATATYPE ? ", datatypes" : "",
                      config->verify ? ", verified" : "", config->overlap ? ", overlapped" : "");
}
