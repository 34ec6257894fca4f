/* Finds out which GPU holds a call's arrays, and waits for the caller's work on them. */
#include "api/locations.h"

#include "api/fallback.h"
#include "base/error.h"

void tally_locations_add(tally_array_locations *locations, tally_memory memory, const void *data) {
  if (memory == TALLY_HOST) return;
  locations->on_device = true;
  if (memory == TALLY_SHARED) locations->shared = true;
  tally_backend *backend = locations->backend;
  const tally_fallback *fallback = backend->common->fallback;
  if (fallback && data && memory == TALLY_DEVICE && !tally_fallback_holds(fallback, data))
    locations->unreadable = true;
  if (!data || !backend->several_gpus || locations->owner.exclusive) return;
  /* Every GPU can read managed memory, so a GPU's own memory decides if there is any. */
  const tally_owner owner = backend->table->locate(backend, data);
  if (!owner.exclusive) locations->shared = true;
  if (owner.exclusive || locations->owner.gpu == TALLY_NONE) locations->owner = owner;
}

void tally_locations_add_blocks(tally_array_locations *locations, const tally_blocks *blocks,
                                const tally_plan *plan) {
  if (blocks->memory == TALLY_HOST || !blocks->count) return;
  const int32_t count = plan ? plan->ninputs : blocks->schema.ncolumns;
  for (int64_t b = 0; b < tally_locations_blocks_to_add(locations, blocks); b++) {
    const tally_block_info block = tally_blocks_info(blocks, b);
    for (int32_t i = 0; i < count; i++) {
      const int32_t column = plan ? plan->inputs[i].column : i;
      tally_locations_add(locations, blocks->memory,
                          tally_block_data(&block, blocks->schema.ndims, column));
    }
  }
}

tally_status tally_locations_prepare(const tally_array_locations *locations, tally_error *error) {
  tally_backend *backend = locations->backend;
  if (locations->unreadable)
    return tally_refuse_device_memory("arrays", backend->common->fallback->reason, error);
  if (locations->shared) TALLY_TRY(tally_wait_for_gpus(backend->common->pending, error));
  if (!backend->table->prepare) return TALLY_OK;
  return backend->table->prepare(backend, locations->owner.gpu,
                                 locations->on_device && !locations->shared, error);
}
