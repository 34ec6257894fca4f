/* One device, with its buffers and the copies to and from it. The context counts both. */
#ifndef TALLY_OFFLOAD_RUNTIME_DEVICE_H
#define TALLY_OFFLOAD_RUNTIME_DEVICE_H

#include "jobs/backend.h"
#include "offload/interface/module.h"
#include "ops/integers.h"

typedef struct tally_device {
  const tally_module *module;
  int number; /* OpenMP's */
  tally_launch_shape shape;
  tally_context_common *common;
  const char *target; /* for messages */
} tally_device;

/* A piece of workspace. All zero is an empty one. */
typedef struct tally_buffer {
  void *data; /* aligned to 16 bytes */
  int64_t bytes;
  tally_space space;
} tally_buffer;

/* Makes the buffer at least this large. If it must grow, its contents are lost, and it is left
 * empty on failure. */
tally_status tally_buffer_reserve(const tally_device *device, tally_buffer *buffer,
                                  tally_space space, int64_t bytes, tally_error *error);
void tally_buffer_free(const tally_device *device, tally_buffer *buffer);

/* How many bytes a call may plan to use for one purpose: `wanted`, or the workspace limit divided
 * by `parts` if that is less. It ignores what is in use, so that a call's strategy, and with it the
 * bits of its result, do not depend on earlier calls. */
int64_t tally_device_allowance(const tally_device *device, int64_t wanted, int64_t parts);

/* How many things of `each` bytes fit such an allowance: at least 1, and at most `wanted`. */
static inline int64_t tally_device_fit(const tally_device *device, int64_t wanted, int64_t each,
                                       int64_t bytes, int64_t parts) {
  return tally_max(1, tally_min(wanted, tally_device_allowance(device, bytes, parts) / each));
}

tally_status tally_device_copy_in(const tally_device *device, void *target, const void *host,
                                  int64_t bytes, tally_error *error);
tally_status tally_device_copy_out(const tally_device *device, void *host, const void *target,
                                   int64_t bytes, tally_error *error);

#endif
