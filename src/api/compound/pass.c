/* Adds a call's elements to the parts of one pass. */
#include "api/compound/parts.h"
#include "base/error.h"

tally_status tally_reduce_parts(const tally_guarded *call, const tally_result *result,
                                int32_t first, int32_t end, tally_error *error) {
  for (int32_t p = first; p < end; p++) {
    const tally_part_result *own = &result->parts->list[p];
    if (tally_part_of(result, p)->search && !own->searching) continue;
    TALLY_TRY(tally_result_take_call(call, own->result, error));
    TALLY_TRY(tally_result_add_call(call, own->result, error));
  }
  return TALLY_OK;
}
