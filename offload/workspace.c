#include "offload/workspace.h"

#include "base/error.h"

#include <string.h>

tally_status tally_site_scratch(const tally_site *site, tally_space space, int number,
                                int64_t bytes, void *pointer, tally_error *error) {
  tally_buffer *buffer = &site->workspace->scratch[space][number];
  TALLY_TRY(tally_buffer_reserve(site->device, buffer, space, bytes, error));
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

tally_status tally_site_counter(const tally_site *site, uint32_t **counter, tally_error *error) {
  TALLY_TRY(reserve_zeros(site->device, &site->workspace->counter, sizeof **counter, error));
  *counter = site->workspace->counter.data;
  return TALLY_OK;
}

tally_status tally_site_sums(const tally_site *site, tally_pass_sums **sums, tally_error *error) {
  TALLY_TRY(reserve_zeros(site->device, &site->workspace->sums, sizeof **sums, error));
  *sums = site->workspace->sums.data;
  return TALLY_OK;
}

tally_status tally_site_reserve_envelope(const tally_site *site, tally_error *error) {
  return tally_buffer_reserve(site->device, &site->workspace->envelope, TALLY_SPACE_PINNED,
                              sizeof(tally_envelope), error);
}

tally_status tally_site_note_launch(const tally_site *site, tally_sighting seen,
                                    tally_error *error) {
  tally_statistics *statistics = &site->device->ledger->statistics;
  statistics->launches++;
  if (!seen.on_device)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the OpenMP runtime did not run the kernel on %s",
                      site->device->target);
  statistics->teams = tally_max(statistics->teams, seen.teams);
  statistics->threads = seen.threads;
  return TALLY_OK;
}

tally_status tally_site_launch(const tally_site *site, tally_kernel kernel, const void *launch,
                               size_t bytes, int64_t teams, tally_error *error) {
  const tally_device *device = site->device;
  TALLY_TRY(tally_site_reserve_envelope(site, error));
  tally_envelope *envelope = site->workspace->envelope.data;
  memcpy(envelope->letter, launch, bytes);
  envelope->seen.on_device = false;
  device->module->launch(device->number, kernel, envelope,
                         (int)tally_max(1, tally_min(teams, device->shape.teams)),
                         device->shape.threads);
  return tally_site_note_launch(site, envelope->seen, error);
}

void tally_workspace_release(const tally_device *device, tally_workspace *workspace) {
  tally_cache_clear(device, &workspace->cache);
  tally_buffer *buffers[] = {&workspace->stream.host, &workspace->stream.device, &workspace->spill,
                             &workspace->envelope,    &workspace->counter,       &workspace->sums};
  for (size_t i = 0; i < sizeof buffers / sizeof(tally_buffer *); i++)
    tally_buffer_free(device, buffers[i]);
  for (int space = 0; space <= TALLY_SPACE_HOST; space++)
    for (int i = 0; i < TALLY_SCRATCH_BUFFERS; i++)
      tally_buffer_free(device, &workspace->scratch[space][i]);
}
