/* The deck's output blocks, and when each is due. */
#ifndef STOA_OUTPUT_OUTPUTS_H
#define STOA_OUTPUT_OUTPUTS_H

#include "amr/grid.h"
#include "output/dump.h"
#include "output/schedule.h"

typedef enum { OUTPUT_HISTORY, OUTPUT_HDF5, OUTPUT_RESTART, OUTPUT_TYPES } OutputType;

/** The strings are borrowed from the deck. */
typedef struct {
  OutputType type;
  const char *block, *id;
  Schedule schedule;
  Schedule before; /* as it was before this cycle's outputs */
  bool at_end;
  /* A history. */
  const char *data_format;
  int64_t last_row; /* its cycle; negative before the first */
  /* An HDF5 file. */
  DumpFormat format;
  int number_width;
  bool final_label, xdmf;
  bool wrote_now; /* so the file of that name is this run's own */
} Output;

/** Borrows the deck, and owns the list. */
typedef struct {
  const Deck *deck;
  const char *base_name;
  ARRAY(Output) list;
  bool has_hdf5, has_restart; /* whether any output is of the kind; a restart file is both */
  int64_t resumed_cycle;      /* negative in a run that is not a restart */
  int64_t served_cycle;       /* the last whose due outputs are written; or negative */
  bool met_other_run;         /* on rank 0: a numbered file in the folder held another state */
  LastWords last_words;
} Outputs;

typedef enum { OUTPUTS_DUE, OUTPUTS_NOW, OUTPUTS_FINAL } Occasion;

/** Where a run stands, as its files record it. Borrows the grid. */
typedef struct {
  Grid *grid;
  Moment moment;
  Bookmark bookmark;
} Progress;

extern const Key output_keys[];

/** Not collective. Errors stay in the deck. Free the result. */
Outputs outputs_read(Deck *deck, const Package *package, Moment start, double time_limit);
/** Not collective. */
void outputs_free(Outputs *outputs);
/** Not collective. A history's name has no `label`. The caller frees the result. */
char *outputs_path(const Outputs *outputs, const Output *output, const char *label);

/** Collective. Takes up the schedule where a restart file left it.
 *  Rank 0 cuts the histories back to there, and so only it can fail. */
void outputs_resume(Outputs *outputs, const Progress *progress, Error *error);
/** Collective; every rank gets the same status. If one of the outputs that are due fails, all of
 *  them stay due. */
Status outputs_write(Outputs *outputs, const Progress *progress, Occasion occasion, Error *error);
/** Collective. For a sound state whose run failed with `error` on every rank: writes a restart
 *  file, whether or not the deck asks for any, and adds the outcome to the message. */
void outputs_rescue(Outputs *outputs, const Progress *progress, Error *error);

#endif
