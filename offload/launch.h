/* Launches a kernel. kernels/region.h is the other half of this. */
#ifndef TALLY_OFFLOAD_LAUNCH_H
#define TALLY_OFFLOAD_LAUNCH_H

#include "offload/workspace.h"

/* Runs the kernel with a copy of `args`, its own struct from interface/, and returns when it is
 * done. It gets at most `teams` teams, and no more than fill the device. This allocates nothing. */
tally_status tally_launch_kernel(const tally_device_context *context, tally_kernel kernel,
                                 const void *args, size_t bytes, int64_t teams, tally_error *error);

/* The same, with at most `threads` threads in each team. */
tally_status tally_launch_small_teams(const tally_device_context *context, tally_kernel kernel,
                                      const void *args, size_t bytes, int64_t teams,
                                      int32_t threads, tally_error *error);

/* Counts a launch in the statistics, and fails if it did not run on the device. The functions above
 * call it; the portable kernel, which OpenMP launches with its own clauses, must too. */
tally_status tally_launch_note(const tally_device_context *context, tally_launch_report report,
                               tally_error *error);

/* What the last kernel reported. The runtime may give it fewer teams than were asked for. */
static inline tally_launch_report tally_last_launch(const tally_device_context *context) {
  return ((const tally_launch_buffer *)context->workspace->launch.data)->report;
}

#endif
