#include "app/plan.h"

#include "base/file.h"
#include "report/log.h"
#include "report/report.h"

/* Where a run would put it. The caller frees it. */
static char *report_path(const Config *config, Error *error) {
  const char *folder = config->options->directory, *name = config->report_path;
  if (!name || !deck_has(config->deck, "stoa/report", "file")) return NULL;
  if (folder && make_directories(folder, error) != STATUS_OK) error->status = STATUS_BAD_INPUT;
  char *path =
      folder && *name != '/' ? alloc_format("%s/%s", folder, name) : alloc_format("%s", name);
  whole_file_check(path, error);
  return path;
}

Status plan_show(Config *config, const Mesh *first, int ranks, int max_blocks, Error *error) {
  const ForecastSetup setup = {.criteria = &config->criteria,
                               .balance = &config->balance,
                               .ranks = ranks,
                               .max_blocks = max_blocks,
                               .first_cycle = config->timeline.now.cycle,
                               .cycles = config->plan_cycles,
                               .settles = !config->restart.name};
  char *path = report_path(config, error);
  const bool shown = setup.cycles > 0 || config->balance.load.pattern != PATTERN_NONE;
  Forecast forecast = {0};
  if (error->status == STATUS_OK && (shown || path)) forecast_make(&setup, first, &forecast, error);
  if (shown && forecast.count > 0) {
    log_forecast(&forecast, deck_text(config->deck, "stoa/balance", "policy"));
    if (config->balance.measured)
      puts("\nWithout cells nothing is timed: these are modelled costs.");
  }
  if (path && error->status == STATUS_OK) report_write_plan(path, config->deck, &forecast, error);
  free(forecast.items);
  free(path);
  return error->status;
}
