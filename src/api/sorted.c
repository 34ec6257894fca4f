/* The host reads every entry. Those on a device are copied back, a piece at a time. */
#include "api/sorted.h"

#include "base/error.h"
#include "jobs/inputs.h"
#include "layout/arrays.h"
#include "ops/lookups.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_WORDS = 4096 };

typedef struct checked_array {
  const char *name;
  const int64_t *words;
  tally_memory memory;
  const tally_block_info *block; /* NULL for an array of the call */
} checked_array;

static tally_status refuse(const checked_array *array, int64_t number, double entry, double before,
                           tally_error *error) {
  char place[64] = "", fault[96] = "NaN";
  if (array->block)
    (void)snprintf(place, sizeof place, " of the block with id %" PRId64, array->block->id);
  if (!isnan(entry)) (void)snprintf(fault, sizeof fault, "%.17g, after %.17g", entry, before);
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "lookup(x, xs, ys) needs xs in increasing order, but entry %" PRId64
                    " of '%.100s'%s is %s; sort xs, and ys with it",
                    array->words[TALLY_ARRAY_ORIGIN] + number, array->name, place, fault);
}

static tally_status check_array(tally_backend *backend, const checked_array *array,
                                tally_error *error) {
  const int64_t *words = array->words;
  const tally_type type = tally_entry_type(words[TALLY_ARRAY_TYPE]);
  const int64_t stride = words[TALLY_ARRAY_STRIDE], size = tally_array_entry_size(words);
  const int64_t extent = stride ? words[TALLY_ARRAY_EXTENT] : words[TALLY_ARRAY_EXTENT] > 0;
  tally_word piece[PIECE_WORDS];
  const int64_t most = 1 + ((int64_t)sizeof piece - size) / tally_max(llabs(stride), 1);
  double before = -INFINITY;
  for (int64_t first = 0; first < extent; first += most) {
    const int64_t count = tally_min(most, extent - first), reach = (count - 1) * stride;
    const char *entries = tally_array_address(words) + first * stride;
    if (array->memory == TALLY_DEVICE) {
      const int64_t lowest = tally_min(reach, 0);
      TALLY_TRY(
          backend->table->copy_out(backend, piece, entries + lowest, llabs(reach) + size, error));
      entries = (const char *)piece - lowest;
    }
    for (int64_t n = 0; n < count; n++) {
      const double entry = tally_entry_real(type, entries + n * stride);
      if (!(before <= entry)) return refuse(array, first + n, entry, before, error);
      before = entry;
    }
  }
  return TALLY_OK;
}

/* Neighbouring blocks often have the same array, which is read once. */
static tally_status check_of_blocks(tally_backend *backend, const tally_plan *plan,
                                    const tally_plan_array *array, const tally_blocks *blocks,
                                    tally_error *error) {
  for (int64_t b = 0; b < blocks->count; b++) {
    const int64_t *words = tally_block_array(plan, array, blocks, b);
    if (b && !memcmp(words, words - blocks->record_words, TALLY_ARRAY_WORDS * sizeof *words))
      continue;
    const tally_block_info block = tally_blocks_info(blocks, b);
    TALLY_TRY(check_array(
        backend, &(checked_array){array->declared.name, words, blocks->memory, &block}, error));
  }
  return TALLY_OK;
}

tally_status tally_check_sorted(tally_backend *backend, const tally_plan *plan,
                                const tally_blocks *blocks, const tally_word *values,
                                tally_error *error) {
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++) {
    if (!a->bisected) continue;
    if (a->per_block) {
      TALLY_TRY(check_of_blocks(backend, plan, a, blocks, error));
      continue;
    }
    const int64_t *words = &values[a->node].integer;
    const checked_array array = {a->declared.name, words, (tally_memory)words[TALLY_ARRAY_MEMORY]};
    TALLY_TRY(check_array(backend, &array, error));
  }
  return TALLY_OK;
}
