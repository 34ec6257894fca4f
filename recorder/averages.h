/* Means of finished outputs over steps, and the files that carry their sums across a restart. */
#ifndef TALLY_RECORDER_AVERAGES_H
#define TALLY_RECORDER_AVERAGES_H

#include "series.h"

/* The first and the last step in the series' totals. `last` is -1 if there is none. */
typedef struct tally_window {
  int64_t first, last;
} tally_window;

/* What a step does to the totals. */
typedef enum tally_sampling {
  TALLY_FIRST_SAMPLE,  /* starts them again */
  TALLY_LATER_SAMPLE,  /* is added to them */
  TALLY_COUNTED_SAMPLE /* is in them already, from before a restart */
} tally_sampling;

/* Sets the series' `next` totals from its `totals` and `reals`, and its `reals` to their means. */
void tally_average(tally_series *series, tally_sampling sampling);

/* The file is in the machine's byte order. */
tally_status tally_save_averages(const tally_folder *folder, const tally_series *list,
                                 int32_t count, tally_window window, tally_error *error);

/* Sets the totals for a run that restarts at `step`, from the latest file that its checkpoint can
 * have saved, if that has no step before `earliest`. A series whose name or shape is not in the
 * file has no samples. It removes the files of later checkpoints. */
tally_status tally_restore_averages(const tally_folder *folder, tally_series *list, int32_t count,
                                    int64_t step, int64_t earliest, tally_window *window,
                                    tally_error *error);

#endif
