/* Launches a kernel through the module, counts it, and checks that it ran on the device. */
#include "offload/launch.h"

#include "base/error.h"
#include "offload/runtime/libraries.h"

#include <string.h>

tally_status tally_launch_kernel(const tally_device_context *context, tally_kernel kernel,
                                 const void *args, size_t bytes, int64_t teams,
                                 tally_error *error) {
  return tally_launch_small_teams(context, kernel, args, bytes, teams, INT32_MAX, error);
}

tally_status tally_launch_small_teams(const tally_device_context *context, tally_kernel kernel,
                                      const void *args, size_t bytes, int64_t teams,
                                      int32_t threads, tally_error *error) {
  const tally_device *device = context->device;
  tally_launch_buffer *buffer = context->workspace->launch.data;
  assert(bytes <= sizeof buffer->args);
  memcpy(buffer->args, args, bytes);
  buffer->report.on_device = false;
  device->module->kernels[kernel](device->number, buffer,
                                  (int)tally_max(1, tally_min(teams, device->shape.teams)),
                                  (int)tally_min(threads, device->shape.threads));
  return tally_launch_note(context, buffer->report, error);
}

tally_status tally_launch_note(const tally_device_context *context, tally_launch_report report,
                               tally_error *error) {
  tally_statistics *statistics = &context->device->common->statistics;
  if (!statistics->launches++ && context->device->shape.vendor == TALLY_VENDOR_HOST)
    tally_remove_image_files(); /* the first launch has loaded the kernels */
  if (!report.on_device)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the OpenMP runtime did not run the kernel on %s",
                      context->device->target);
  statistics->teams = tally_max(statistics->teams, report.teams);
  statistics->threads = report.threads;
  return TALLY_OK;
}
