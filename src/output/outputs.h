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
  Schedule start; /* as it stands when the run begins */
  bool at_end;
  const char *data_format; /* of a history */
  DumpFormat format;       /* of an HDF5 file, as is the rest */
  int number_width;
  bool final_label, xdmf;
} Output;

/** Borrows the deck, and owns the list. */
typedef struct {
  const Deck *deck;
  const char *base_name;
  ARRAY(Output) list;
  bool has_ghosts;            /* whether any writes them */
  bool has_hdf5, has_restart; /* whether any output is of the kind; a restart file is both */
} Outputs;

/** How far a run has come with one output. */
typedef struct {
  const Output *output;
  Schedule schedule;
  Schedule before;  /* as it was before this cycle's outputs */
  int64_t last_row; /* a history's last cycle; negative before the first */
  bool wrote_now;   /* so the file of that name is this run's own */
} OutputState;

/** Borrows the outputs. The caller frees `states`. */
typedef struct {
  const Outputs *outputs;
  OutputState *states;
  int64_t resumed_cycle; /* negative in a run that is not a restart */
  int64_t served_cycle;  /* the last whose due outputs are written; or negative */
  bool met_other_run;    /* on rank 0: a numbered file in the folder held another state */
  LastWords last_words;
} Writer;

typedef enum { OUTPUTS_DUE, OUTPUTS_NOW, OUTPUTS_FINAL } Occasion;

/** Where a run stands, as its files record it. Borrows the grid. */
typedef struct {
  Grid *grid;
  Moment moment;
  Bookmark bookmark;
} Progress;

extern const Key output_keys[];

/** Not collective. Errors stay in the deck. The caller frees the list's items. */
Outputs outputs_read(Deck *deck, const Package *package, Moment start, double time_limit);
/** Not collective. A history's name has no `label`. The caller frees the result. */
char *outputs_path(const Outputs *outputs, const Output *output, const char *label);

/** Not collective. */
Writer outputs_start(const Outputs *outputs, LastWords last_words);
/** Collective. Takes up the schedule where a restart file left it.
 *  Rank 0 cuts the histories back to there, and so only it can fail. */
void outputs_resume(Writer *writer, const Progress *progress, Error *error);
/** Collective; every rank gets the same status. If one of the outputs that are due fails, all of
 *  them stay due. */
Status outputs_write(Writer *writer, const Progress *progress, Occasion occasion, Error *error);
/** Collective. For a sound state whose run failed with `error` on every rank: writes a restart
 *  file, whether or not the deck asks for any, and adds the outcome to the message. */
void outputs_rescue(Writer *writer, const Progress *progress, Error *error);

#endif
