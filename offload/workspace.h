/* The memory that a device's calls share and keep between them, and the launch of a kernel. */
#ifndef TALLY_OFFLOAD_WORKSPACE_H
#define TALLY_OFFLOAD_WORKSPACE_H

#include "offload/cache.h"
#include "offload/stream.h"

enum { TALLY_SCRATCH_BUFFERS = 6 };

/* All zero is a new one. */
typedef struct tally_workspace {
  tally_cache cache;
  tally_stream_buffers stream;
  tally_buffer global_slots, launch_buffer, counter, sums;
  tally_buffer scratch[TALLY_SPACE_HOST + 1][TALLY_SCRATCH_BUFFERS];
} tally_workspace;

/* Where a call runs. If it fails with TALLY_ERROR_MEMORY, the back end releases all workspace and
 * makes it once more. So a call reserves all that it needs before it changes anything. */
typedef struct tally_device_context {
  const tally_device *device;
  const tally_guard *guard;
  tally_workspace *workspace;
} tally_device_context;

/* Points `*pointer` at `bytes` of the buffer with this space and number. All calls use the same
 * buffers, so they hold nothing from one call to the next. */
tally_status tally_device_scratch(const tally_device_context *context, tally_space space,
                                  int number, int64_t bytes, void *pointer, tally_error *error);

/* A word on the device with which teams count themselves. The last one sets it back to 0. */
tally_status tally_team_counter(const tally_device_context *context, uint32_t **counter,
                                tally_error *error);

/* The same for the total of a pass's exact sums. */
tally_status tally_exact_total(const tally_device_context *context, tally_pass_sums **sums,
                               tally_error *error);

/* Runs a kernel made with kernels/posted.h, and returns when it is done. Only a context's first
 * launch can run out of memory, and not even that once a traversal is open. */
tally_status tally_launch_kernel(const tally_device_context *context, tally_kernel kernel,
                                 const void *launch, size_t bytes, int64_t teams,
                                 tally_error *error);

/* The last such launch, as its kernel saw it. */
static inline tally_launch_report tally_last_launch(const tally_device_context *context) {
  return ((const tally_launch_buffer *)context->workspace->launch_buffer.data)->report;
}

tally_status tally_launch_reserve(const tally_device_context *context, tally_error *error);

/* Counts a launch in the statistics, and fails if it did not run on the device. */
tally_status tally_launch_note(const tally_device_context *context, tally_launch_report report,
                               tally_error *error);

/* Gives all memory back. The workspace can still be used. */
void tally_workspace_release(const tally_device *device, tally_workspace *workspace);

#endif
