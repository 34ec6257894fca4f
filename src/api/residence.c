/* Finds out which GPU holds a call's arrays, and waits for the caller's work on them. */
#include "api/residence.h"

#include "api/fallback.h"
#include "base/error.h"

void tally_residence_add(tally_residence *residence, tally_memory memory, const void *data) {
  if (memory == TALLY_HOST) return;
  residence->on_device = true;
  if (memory == TALLY_SHARED) residence->shared = true;
  tally_backend *backend = residence->backend;
  const tally_fallback *fallback = backend->ledger->fallback;
  if (fallback && data && memory == TALLY_DEVICE && !tally_fallback_holds(fallback, data))
    residence->unreadable = true;
  if (!data || !backend->several_gpus || residence->owner.exclusive) return;
  /* Every GPU can read managed memory, so a GPU's own memory decides if there is any. */
  const tally_owner owner = backend->table->locate(backend, data);
  if (!owner.exclusive) residence->shared = true;
  if (owner.exclusive || residence->owner.gpu == TALLY_NONE) residence->owner = owner;
}

void tally_residence_add_blocks(tally_residence *residence, const tally_blocks *blocks,
                                const tally_plan *plan) {
  if (blocks->memory == TALLY_HOST || !blocks->count) return;
  const int32_t count = plan ? plan->ninputs : blocks->schema.ncolumns;
  /* A device back end checks every block's addresses later. The CPU does not, so after a fallback
   * all blocks are checked here. */
  const int64_t nblocks = residence->backend->ledger->fallback ? blocks->count : 1;
  for (int64_t b = 0; b < nblocks; b++) {
    const tally_box box = tally_blocks_box(blocks, b);
    for (int32_t i = 0; i < count; i++) {
      const int32_t column = plan ? plan->inputs[i].column : i;
      tally_residence_add(residence, blocks->memory,
                          tally_box_data(&box, blocks->schema.ndims, column));
    }
  }
}

tally_status tally_residence_settle(const tally_residence *residence, tally_error *error) {
  tally_backend *backend = residence->backend;
  if (residence->unreadable)
    return tally_refuse_device_memory("arrays", backend->ledger->fallback->reason, error);
  if (residence->shared) TALLY_TRY(tally_wait_for_gpus(backend->ledger->pending, error));
  if (!backend->table->prepare) return TALLY_OK;
  return backend->table->prepare(backend, residence->owner.gpu,
                                 residence->on_device && !residence->shared, error);
}
