/* What the one rank that has the files does with each step's result. */
#ifndef TALLY_RECORDER_WRITER_H
#define TALLY_RECORDER_WRITER_H

#include "failure.h"

typedef struct tally_row_writer tally_row_writer;

/* A step, and its place in the schedule. */
typedef struct tally_moment {
  int64_t step;
  double time;
  int64_t earliest; /* the first step that the next row averages */
  bool due, has_row;
} tally_moment;

/* Close it after a failure too. */
tally_status tally_row_writer_open(const tally_plan *plan, const tally_result *result,
                                   const char *folder, const tally_recorder_options *options,
                                   tally_row_writer **writer, tally_error *error);
void tally_row_writer_close(tally_row_writer *writer);

/* Takes the run's first step, and each that is due. Only for those does it read `result`. */
tally_status tally_row_writer_record(tally_row_writer *writer, tally_result *result,
                                     tally_moment moment, tally_error *error);

tally_status tally_row_writer_checkpoint(tally_row_writer *writer, tally_error *error);

#endif
