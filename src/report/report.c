#include "report/report.h"

#include "base/file.h"
#include "base/simulator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void write_state(Json *json, const RunFigures *run) {
  json_object(json, "sums");
  for (int s = 0; run->package->sum_names[s]; s++)
    json_real(json, run->package->sum_names[s], run->has_state ? run->sums[s] : NAN);
  json_end(json);
  char hash[17];
  snprintf(hash, sizeof hash, "%016" PRIx64, run->state_hash);
  json_string(json, "state_hash", run->has_state ? hash : NULL);
}

static void write_resident(Json *json, const char *name, int64_t bytes) {
  json_real(json, name, bytes > 0 ? (double)bytes : NAN);
}

static void write_run(Json *json, const RunFigures *run, const Summary *summary) {
  json_object(json, "run");
  json_string(json, "status", run->status);
  char started[32];
  strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&run->started, &(struct tm){0}));
  json_string(json, "started", started);
  json_string(json, "command", run->command);
  json_int(json, "ranks", run->ranks);
  json_string(json, "backend", device_backend());
  json_int(json, "threads", run->threads);
  json_string(json, "package", run->package->name);
  json_int(json, "cycles", run->moment.cycle);
  json_real(json, "time", run->moment.time);
  json_int(json, "blocks", run->blocks);
  json_int(json, "rebuilds", (int64_t)summary->rebuild_total);
  json_int(json, "zone_cycles", run->zone_cycles);
  json_real(json, "wsec_setup", run->wsec_setup);
  json_real(json, "wsec_warmup", run->wsec_warmup);
  json_real(json, "wsec_total", run->wsec_total);
  json_real(json, "wsec_amr", run->wsec_amr);
  const double rate = run->zone_cycles > 0 ? (double)run->zone_cycles / run->wsec_total : 0;
  json_real(json, "zone_cycles_per_wsec", run->failed ? NAN : rate);
  json_int(json, "used_bytes", summary->gauges.used_bytes);
  json_int(json, "reserved_bytes", summary->gauges.reserved_bytes);
  json_int(json, "peak_bytes", summary->gauges.peak_bytes);
  json_object(json, "resident_bytes");
  write_resident(json, "first", summary->gauges.first_resident_bytes);
  write_resident(json, "last", summary->gauges.last_resident_bytes);
  json_end(json);
  json_int(json, "driver_free_bytes", summary->driver_free_bytes);
  json_int(json, "driver_drift_bytes", summary->gauges.driver_drift_bytes);
  json_int(json, "peak_requests", summary->counters[COUNT_REQUESTS_LIVE_MAX]);
  json_int(json, "live_comm_allocations", summary->gauges.live_comm_allocations);
  json_bool(json, "simulated", SIMULATED);
  json_bool(json, "modelled", run->modelled);
  json_real(json, "imbalance", run->has_state ? run->imbalance : NAN);
  write_state(json, run);
  json_end(json);
}

typedef struct {
  Json *json;
  const char *block; /* the one that is open */
} ConfigWriter;

static void write_entry(const DeckEntry *entry, void *context) {
  ConfigWriter *writer = context;
  if (!writer->block || strcmp(writer->block, entry->block) != 0) {
    if (writer->block) json_end(writer->json);
    json_object(writer->json, entry->block);
    writer->block = entry->block;
  }
  json_string(writer->json, entry->name, entry->value);
}

static void write_config(Json *json, const Deck *deck) {
  ConfigWriter writer = {json, NULL};
  json_object(json, "config");
  deck_visit(deck, write_entry, &writer);
  if (writer.block) json_end(json);
  json_end(json);
}

static void write_phases(Json *json, const char *name, const Spread *phases, Phase first) {
  json_object(json, name);
  for (Phase p = first; p < PHASE_COUNT; p++) {
    const Spread *phase = &phases[p - first];
    json_object(json, phase_name(p));
    json_int(json, "calls", phase->calls);
    json_real(json, "min", phase->min);
    json_real(json, "mean", phase->mean);
    json_real(json, "max", phase->max);
    json_int(json, "slowest_rank", phase->slowest_rank);
    json_end(json);
  }
  json_end(json);
}

static void write_counters(Json *json, const int64_t counters[COUNTER_COUNT]) {
  json_object(json, "counters");
  for (int c = 0; c < COUNTER_COUNT; c++) json_int(json, counter_name(c), counters[c]);
  json_end(json);
}

static void write_rebuilds(Json *json, const Summary *summary) {
  json_array(json, "rebuilds");
  for (size_t r = 0; r < summary->rebuild_count; r++) {
    const RebuildSummary *rebuild = &summary->rebuilds[r];
    json_object(json, NULL);
    json_int(json, "cycle", rebuild->record->cycle);
    json_int(json, "blocks_before", rebuild->record->blocks_before);
    json_int(json, "blocks_after", rebuild->record->blocks_after);
    json_real(json, "wsec", rebuild->wsec);
    json_real(json, "aftershock_wsec", rebuild->aftershock);
    write_resident(json, "resident_bytes", rebuild->resident_bytes);
    write_phases(json, "phases", rebuild->phases, FIRST_REBUILD_PHASE);
    write_counters(json, rebuild->counters);
    json_end(json);
  }
  json_end(json);
}

static void write_cycles(Json *json, const Perf *perf) {
  static const char *const columns[] = {"cycle", "blocks", "wsec_step", "wsec_amr"};
  json_object(json, "cycles");
  for (size_t c = 0; c < COUNT_OF(columns); c++) {
    json_array(json, columns[c]);
    for (size_t i = 0; i < perf->cycles.count; i++) {
      const CycleRecord *record = &perf->cycles.items[i];
      const double row[] = {(double)record->cycle, record->blocks, record->wsec_step,
                            record->wsec_amr};
      json_real(json, NULL, row[c]);
    }
    json_end(json);
  }
  json_end(json);
}

Status report_write(const char *path, const RunFigures *run, const Deck *deck,
                    const Environment *environment, const Perf *perf, const Summary *summary,
                    Error *error) {
  WholeFile file;
  TRY(whole_file_open(&file, path, error));
  Json json = {.file = file.stream};
  json_object(&json, NULL);
  json_int(&json, "schema", REPORT_SCHEMA);
  write_run(&json, run, summary);
  write_config(&json, deck);
  environment_write(environment, &json);
  write_phases(&json, "phases", summary->phases, 0);
  if (summary->has_device_times) write_phases(&json, "device", summary->device, 0);
  write_counters(&json, summary->counters);
  write_rebuilds(&json, summary);
  write_cycles(&json, perf);
  json_end(&json);
  return whole_file_close(&file, error);
}

Status report_write_plan(const char *path, const Deck *deck, const Census *rows, size_t count,
                         const Outlook *outlook, Error *error) {
  WholeFile file;
  TRY(whole_file_open(&file, path, error));
  Json json = {.file = file.stream};
  json_object(&json, NULL);
  json_int(&json, "schema", REPORT_SCHEMA);
  write_config(&json, deck);
  json_object(&json, "outlook");
  json_int(&json, "last_cycle", outlook->last_cycle);
  json_bool(&json, "whole_run", outlook->is_whole);
  json_int(&json, "peak_bytes", (int64_t)outlook->peak_bytes);
  json_int(&json, "requests_live_max", (int64_t)outlook->requests_live_max);
  json_int(&json, "blocks_max", outlook->most_blocks);
  json_int(&json, "idle_ranks", outlook->idle_ranks);
  if (outlook->has_limit) json_bool(&json, "fits", outlook->fullness <= 1);
  if (outlook->has_limit)
    json_real(&json, "fewest_ranks",
              outlook->fewest_ranks > 0 ? (double)outlook->fewest_ranks : NAN);
  json_end(&json);
  json_array(&json, "plan");
  for (const Census *row = rows; row < rows + count; row++) {
    json_object(&json, NULL);
    json_int(&json, "cycle", row->cycle);
    json_int(&json, "blocks", row->blocks);
    json_int(&json, "blocks_migrated", row->blocks_migrated);
    json_real(&json, "imbalance", row->imbalance);
    json_int(&json, "peers_max", row->peers_max);
    json_real(&json, "wsec_policy", row->wsec);
    json_end(&json);
  }
  json_end(&json);
  json_end(&json);
  return whole_file_close(&file, error);
}
