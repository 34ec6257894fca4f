#include "offload/workspace.h"

#include "base/error.h"

#include <string.h>

tally_status tally_device_scratch(const tally_device_context *context, tally_space space,
                                  int number, int64_t bytes, void *pointer, tally_error *error) {
  tally_buffer *buffer = &context->workspace->scratch[space][number];
  TALLY_TRY(tally_buffer_reserve(context->device, buffer, space, bytes, error));
  memcpy(pointer, (const void *)&buffer->data, sizeof buffer->data);
  return TALLY_OK;
}

/* Only a new buffer is cleared, since kernels leave it as they found it. */
static tally_status reserve_zeros(const tally_device *device, tally_buffer *buffer, int64_t bytes,
                                  tally_error *error) {
  static const tally_pass_sums zeros;
  if (buffer->data) return TALLY_OK;
  TALLY_TRY(tally_buffer_reserve(device, buffer, TALLY_SPACE_DEVICE, bytes, error));
  const tally_status status = tally_device_copy_in(device, buffer->data, &zeros, bytes, error);
  if (status) tally_buffer_free(device, buffer);
  return status;
}

tally_status tally_team_counter(const tally_device_context *context, uint32_t **counter,
                                tally_error *error) {
  TALLY_TRY(reserve_zeros(context->device, &context->workspace->counter, sizeof **counter, error));
  *counter = context->workspace->counter.data;
  return TALLY_OK;
}

tally_status tally_exact_total(const tally_device_context *context, tally_pass_sums **sums,
                               tally_error *error) {
  TALLY_TRY(reserve_zeros(context->device, &context->workspace->sums, sizeof **sums, error));
  *sums = context->workspace->sums.data;
  return TALLY_OK;
}

tally_status tally_launch_reserve(const tally_device_context *context, tally_error *error) {
  return tally_buffer_reserve(context->device, &context->workspace->launch_buffer,
                              TALLY_SPACE_PINNED, sizeof(tally_launch_buffer), error);
}

tally_status tally_launch_note(const tally_device_context *context, tally_launch_report report,
                               tally_error *error) {
  tally_statistics *statistics = &context->device->ledger->statistics;
  statistics->launches++;
  if (!report.on_device)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the OpenMP runtime did not run the kernel on %s",
                      context->device->target);
  statistics->teams = tally_max(statistics->teams, report.teams);
  statistics->threads = report.threads;
  return TALLY_OK;
}

tally_status tally_launch_kernel(const tally_device_context *context, tally_kernel kernel,
                                 const void *launch, size_t bytes, int64_t teams,
                                 tally_error *error) {
  const tally_device *device = context->device;
  TALLY_TRY(tally_launch_reserve(context, error));
  tally_launch_buffer *launch_buffer = context->workspace->launch_buffer.data;
  memcpy(launch_buffer->args, launch, bytes);
  launch_buffer->report.on_device = false;
  device->module->launch(device->number, kernel, launch_buffer,
                         (int)tally_max(1, tally_min(teams, device->shape.teams)),
                         device->shape.threads);
  return tally_launch_note(context, launch_buffer->report, error);
}

void tally_workspace_release(const tally_device *device, tally_workspace *workspace) {
  tally_cache_clear(device, &workspace->cache);
  tally_buffer *buffers[] = {&workspace->stream.host,  &workspace->stream.device,
                             &workspace->global_slots, &workspace->launch_buffer,
                             &workspace->counter,      &workspace->sums};
  for (size_t i = 0; i < sizeof buffers / sizeof(tally_buffer *); i++)
    tally_buffer_free(device, buffers[i]);
  for (int space = 0; space <= TALLY_SPACE_HOST; space++)
    for (int i = 0; i < TALLY_SCRATCH_BUFFERS; i++)
      tally_buffer_free(device, &workspace->scratch[space][i]);
}
