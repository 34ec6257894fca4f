/* The two ways to run a whole reduction on a device. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_WHOLE_H
#define TALLY_OFFLOAD_CALLS_WHOLE_WHOLE_H

#include "offload/workspace.h"

/* Whether tally_whole_tuned runs accumulators of this form. It leaves any others' states empty. */
bool tally_whole_is_tuned(const tally_form *form);
bool tally_whole_is_all_tuned(const tally_plan *plan);

tally_status tally_whole_tuned(const tally_device_context *context, const tally_job *job,
                               tally_error *error);

/* Sets the state of each accumulator that `skips`, which may be NULL, does not name. The device
 * must be able to read the blocks in place. */
tally_status tally_whole_portable(const tally_device_context *context, const tally_job *job,
                                  bool (*skips)(const tally_form *form), tally_error *error);

#endif
