/* Finds where a call's array parameters lie. */
#include "api/arrays.h"

#include "jobs/inputs.h"
#include "layout/arrays.h"

tally_status tally_choose_call_backend(tally_context *context, const tally_plan *plan,
                                       const tally_blocks *blocks, const tally_value *params,
                                       tally_backend **backend, tally_error *error) {
  for (int32_t a = 0; params && a < plan->narrays; a++) {
    if (plan->arrays[a].per_block) continue;
    const tally_array_param *array = tally_array_of_value(params[plan->arrays[a].param]);
    if (array && array->memory == TALLY_DEVICE)
      return tally_choose_backend(context, TALLY_DEVICE, "array parameters", backend, error);
  }
  return tally_choose_backend(context, blocks->memory, "blocks", backend, error);
}

static void add_of_blocks(tally_array_locations *locations, const tally_plan *plan,
                          const tally_plan_array *array, const tally_blocks *blocks) {
  for (int64_t b = 0; b < tally_locations_blocks_to_add(locations, blocks); b++) {
    const int64_t *words = tally_block_array(plan, array, blocks, b);
    if (tally_array_entries(words))
      tally_locations_add(locations, blocks->memory, tally_array_address(words));
  }
}

void tally_locations_add_arrays(tally_array_locations *locations, const tally_plan *plan,
                                const tally_blocks *blocks, const tally_value *params) {
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++) {
    if (a->per_block) {
      add_of_blocks(locations, plan, a, blocks);
      continue;
    }
    const tally_array_param *array = tally_array_of_value(params[a->param]);
    tally_locations_add(locations, array->memory, array->data);
  }
}
