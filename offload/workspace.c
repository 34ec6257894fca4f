#include "offload/workspace.h"

#include "error.h"

#include <string.h>

tally_status tally_site_scratch(const tally_site *site, tally_space space, int number,
                                int64_t bytes, void *pointer, tally_error *error) {
  tally_buffer *buffer = &site->workspace->scratch[space][number];
  TALLY_TRY(tally_buffer_reserve(site->device, buffer, space, bytes, error));
  memcpy(pointer, (const void *)&buffer->data, sizeof buffer->data);
  return TALLY_OK;
}

tally_status tally_site_counter(const tally_site *site, uint32_t **counter, tally_error *error) {
  const uint32_t zero = 0;
  tally_buffer *buffer = &site->workspace->counter;
  tally_status status = TALLY_OK;
  if (!buffer->data) {
    TALLY_TRY(tally_buffer_reserve(site->device, buffer, TALLY_SPACE_DEVICE, sizeof zero, error));
    status = tally_device_copy_in(site->device, buffer->data, &zero, sizeof zero, error);
    if (status) tally_buffer_free(site->device, buffer);
  }
  *counter = buffer->data;
  return status;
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
  statistics->teams = tally_most(statistics->teams, seen.teams);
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
                         (int)tally_most(1, tally_least(teams, device->shape.teams)),
                         device->shape.threads);
  return tally_site_note_launch(site, envelope->seen, error);
}

void tally_workspace_release(const tally_device *device, tally_workspace *workspace) {
  tally_cache_clear(device, &workspace->cache);
  tally_buffer *buffers[] = {&workspace->stream.host, &workspace->stream.device, &workspace->spill,
                             &workspace->envelope, &workspace->counter};
  for (size_t i = 0; i < sizeof buffers / sizeof(tally_buffer *); i++)
    tally_buffer_free(device, buffers[i]);
  for (int space = 0; space <= TALLY_SPACE_HOST; space++)
    for (int i = 0; i < TALLY_SCRATCH_BUFFERS; i++)
      tally_buffer_free(device, &workspace->scratch[space][i]);
}
