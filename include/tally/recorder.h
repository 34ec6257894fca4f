/* The recorder: from a plan in a file to time series in CSV files (docs/recorder.md). For several
 * ranks, open it with tally_mpi_recorder_open. A failure to read or write is TALLY_ERROR_FILE. */
#ifndef TALLY_RECORDER_H
#define TALLY_RECORDER_H

#include "tally/core.h"
#include "tally/tables.h"

TALLY_BEGIN_DECLARATIONS

/* ---- Plans in files -------------------------------------------------------------------------- */

/* Where a plan is in its file. All zero means the whole file. */
typedef struct tally_excerpt {
  /* The plan starts after `begin`, which must be the first thing on a line, and stops before the
   * next `end`. Either may be NULL, for the file's own start or end. */
  const char *begin, *end;
  /* Or the application has read the plan itself, and found it at this line and column, from 1. The
   * file is then only named in errors. */
  const char *text;
  int32_t line, column;
  /* The application's own statements, such as a `where` line, which follow the user's. */
  const char *appended;
  int64_t reserved[4];
} tally_excerpt;

/* Like tally_plan_create. An error in the plan reads "file:line:column: cause", and its `line` and
 * `column` are the file's. `excerpt` may be NULL. */
tally_status tally_plan_load(const tally_schema *schema, const char *file,
                             const tally_excerpt *excerpt, const tally_plan_options *options,
                             tally_plan **plan, tally_error *error);

/* ---- Recording ------------------------------------------------------------------------------- */

typedef struct tally_recorder tally_recorder;

/* What to do with a folder that has been recorded into. All three start an empty or missing one. */
typedef enum tally_start {
  TALLY_NEW_RUN = 0, /* refuse it */
  TALLY_RESTART =
      1, /* continue it: the first tally_recorder_record removes the rows from its step on */
  TALLY_REPLACE = 2 /* remove what was recorded there */
} tally_start;

typedef struct tally_recorder_options {
  int64_t every; /* steps that are multiples of this get a row; default: all */
  /* A row has the mean of the outputs of this many steps, which end with its own. It is at most
   * `every`. The default is that step's outputs alone. */
  int64_t average;
  tally_start start;
  const char *run; /* a name for the run; a restart refuses a folder that has another */
  tally_excerpt excerpt;
  const tally_plan_options *plan;
  const tally_axes *axes;
  tally_context *context; /* must outlive the recorder; default: its own, on "auto" */
  int64_t reserved[8];
} tally_recorder_options;

/* Compiles the plan in `file`, and prepares `folder`, making it if need be. `options` may be NULL.
 * A recorder has one caller at a time, and a folder one recorder. */
tally_status tally_recorder_open(const tally_schema *schema, const char *file, const char *folder,
                                 const tally_recorder_options *options, tally_recorder **recorder,
                                 tally_error *error);
void tally_recorder_close(tally_recorder *recorder);

/* Call this once a step, with steps that increase from 0 or more. It reduces `blocks` if the step
 * is due, and writes the step's rows if it has any. They are with the operating system when it
 * returns. A call that fails leaves no rows, and may be repeated or followed by the next step. */
tally_status tally_recorder_record(tally_recorder *recorder, const tally_blocks *blocks,
                                   const tally_value *params, int64_t step, double time,
                                   tally_error *error);

/* Nonzero if tally_recorder_record would reduce at this step. If not, its `blocks` may be NULL. */
int32_t tally_recorder_due(const tally_recorder *recorder, int64_t step);

/* Call this when the application writes a checkpoint. It flushes the rows to the disk, and saves
 * the averages in progress for a restart from that checkpoint. */
tally_status tally_recorder_checkpoint(tally_recorder *recorder, tally_error *error);

/* The outputs of the last step that was due, not averaged. The result is the recorder's. */
tally_result *tally_recorder_result(tally_recorder *recorder);

TALLY_END_DECLARATIONS

#endif
