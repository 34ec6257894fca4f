/* Brings a job's array parameters within the device's reach. */
#ifndef TALLY_OFFLOAD_ARRAYS_H
#define TALLY_OFFLOAD_ARRAYS_H

#include "offload/workspace.h"

/* Checks the addresses of the call's arrays that are used in place, and copies host arrays to
 * scratch memory, once for consecutive blocks that share one. It then replaces `values` and
 * `blocks` with copies that refer to those, and last until the next call begins. */
tally_status tally_send_arrays(const tally_device_context *context, const tally_plan *plan,
                               tally_word **values, const tally_blocks **blocks,
                               tally_error *error);

#endif
