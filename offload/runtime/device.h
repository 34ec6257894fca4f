/* One device, and the workspace and copies that every kind of kernel needs. All are recorded in the
 * context's ledger. */
#ifndef TALLY_OFFLOAD_RUNTIME_DEVICE_H
#define TALLY_OFFLOAD_RUNTIME_DEVICE_H

#include "jobs/backend.h"
#include "offload/interface/module.h"

typedef struct tally_device {
  const tally_module *module;
  int number; /* OpenMP's */
  tally_probe shape;
  tally_ledger *ledger;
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

/* `wanted` bytes, or one of this many `parts` of the workspace limit if that is less. It ignores
 * what is in use, so that the shape of a call, and with it the bits of its result, do not depend on
 * earlier calls. */
int64_t tally_device_allowance(const tally_device *device, int64_t wanted, int64_t parts);

tally_status tally_device_copy_in(const tally_device *device, void *target, const void *host,
                                  int64_t bytes, tally_error *error);
tally_status tally_device_copy_out(const tally_device *device, void *host, const void *target,
                                   int64_t bytes, tally_error *error);

#endif
