/* Allocates and copies through the module, and keeps the statistics. */
#include "offload/runtime/device.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

tally_status tally_buffer_reserve(const tally_device *device, tally_buffer *buffer,
                                  tally_space space, int64_t bytes, tally_error *error) {
  if (bytes <= buffer->bytes) return TALLY_OK;
  tally_buffer_free(device, buffer);
  TALLY_TRY(tally_account_workspace(device->common, 0, bytes, error));
  void *data = space == TALLY_SPACE_HOST ? malloc(bytes)
                                         : device->module->allocate(device->number, space, bytes);
  if (!data) {
    tally_account_workspace(device->common, bytes, 0, NULL);
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY,
                      "out of memory on %s for %" PRId64 " bytes of workspace",
                      space == TALLY_SPACE_DEVICE ? device->target : "the host", bytes);
  }
  *buffer = (tally_buffer){data, bytes, space};
  return TALLY_OK;
}

void tally_buffer_free(const tally_device *device, tally_buffer *buffer) {
  if (!buffer->data) return;
  if (buffer->space == TALLY_SPACE_HOST)
    free(buffer->data);
  else
    device->module->release(device->number, buffer->space, buffer->data);
  tally_account_workspace(device->common, buffer->bytes, 0, NULL);
  *buffer = (tally_buffer){0};
}

int64_t tally_device_allowance(const tally_device *device, int64_t wanted, int64_t parts) {
  return tally_min(wanted, device->common->workspace_limit / parts);
}

tally_status tally_device_copy_in(const tally_device *device, void *target, const void *host,
                                  int64_t bytes, tally_error *error) {
  if (!device->module->copy_in(device->number, target, host, bytes))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "copying %" PRId64 " bytes to %s failed", bytes,
                      device->target);
  device->common->statistics.copies_to_device++;
  device->common->statistics.bytes_to_device += bytes;
  return TALLY_OK;
}

tally_status tally_device_copy_out(const tally_device *device, void *host, const void *target,
                                   int64_t bytes, tally_error *error) {
  if (!device->module->copy_out(device->number, host, target, bytes))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "copying %" PRId64 " bytes from %s failed", bytes,
                      device->target);
  device->common->statistics.copies_to_host++;
  device->common->statistics.bytes_to_host += bytes;
  return TALLY_OK;
}
