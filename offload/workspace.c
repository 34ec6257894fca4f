/* Hands out and frees the workspace's buffers. */
#include "offload/workspace.h"

#include "base/error.h"

#include <string.h>

tally_status tally_workspace_begin(const tally_device_context *context, tally_error *error) {
  tally_workspace *workspace = context->workspace;
  memset(workspace->taken, 0, sizeof workspace->taken);
  context->device->common->statistics.teams = 0;
  return tally_buffer_reserve(context->device, &workspace->launch, TALLY_SPACE_PINNED,
                              sizeof(tally_launch_buffer), error);
}

tally_status tally_device_scratch(const tally_device_context *context, tally_space space,
                                  int64_t bytes, void *pointer, tally_error *error) {
  tally_workspace *workspace = context->workspace;
  assert(workspace->taken[space] < TALLY_SCRATCH_BUFFERS);
  tally_buffer *buffer = &workspace->scratch[space][workspace->taken[space]++];
  TALLY_TRY(tally_buffer_reserve(context->device, buffer, space, tally_max(bytes, 1), error));
  memcpy(pointer, (const void *)&buffer->data, sizeof buffer->data);
  return TALLY_OK;
}

tally_status tally_workspace_zeros(const tally_device_context *context, int64_t bytes,
                                   tally_error *error) {
  static const char zeros[8192];
  assert(bytes <= (int64_t)sizeof zeros);
  tally_buffer *buffer = &context->workspace->zeros;
  if (bytes <= buffer->bytes) return TALLY_OK;
  TALLY_TRY(tally_buffer_reserve(context->device, buffer, TALLY_SPACE_DEVICE, bytes, error));
  const tally_status status =
      tally_device_copy_in(context->device, buffer->data, zeros, bytes, error);
  if (status) tally_buffer_free(context->device, buffer);
  return status;
}

void tally_workspace_release(const tally_device *device, tally_workspace *workspace) {
  tally_cache_clear(device, &workspace->cache);
  tally_buffer_free(device, &workspace->stream.host);
  tally_buffer_free(device, &workspace->stream.device);
  tally_buffer_free(device, &workspace->launch);
  tally_buffer_free(device, &workspace->zeros);
  tally_buffer_free(device, &workspace->look_back.buffer);
  for (int space = 0; space < TALLY_NSPACES; space++)
    for (int i = 0; i < TALLY_SCRATCH_BUFFERS; i++)
      tally_buffer_free(device, &workspace->scratch[space][i]);
}
