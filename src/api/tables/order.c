/* Sorts the caller's arrays into the order of the plan's outputs, by their names. */
#include "api/tables/order.h"

#include "base/error.h"

#include <string.h>

static tally_status sort_by_name(const tally_plan *plan, const tally_array *given,
                                 tally_array *sorted, tally_error *error) {
  memset(sorted, 0, plan->noutputs * sizeof *sorted);
  for (int32_t a = 0; a < plan->noutputs; a++) {
    int32_t o = 0;
    if (!given[a].name)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "array %d has no `name`, and others have; name all of them or none", a);
    TALLY_TRY(tally_find_output(&plan->output_names, given[a].name, &o, error));
    if (sorted[o].name)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "two arrays have the `name` '%s'; give each output one", given[a].name);
    sorted[o] = given[a];
  }
  return TALLY_OK;
}

tally_status tally_order_arrays(tally_context *context, const tally_plan *plan,
                                const tally_array **arrays, tally_error *error) {
  const tally_array *given = *arrays;
  int32_t named = 0;
  int32_t in_place = 0;
  for (int32_t o = 0; o < plan->noutputs; o++) {
    named += given[o].name != NULL;
    in_place += given[o].name && strcmp(given[o].name, plan->outputs[o].name) == 0;
  }
  if (!named && plan->reordered)
    return TALLY_FAIL(
        error, TALLY_ERROR_ARGUMENT,
        "the option `outputs` is not in the order of the text, so it is unclear which "
        "array takes which output; give each array its `name`, or follow the text");
  if (!named || in_place == plan->noutputs) return TALLY_OK;
  TALLY_TRY(tally_scratch_reserve(context, &context->writes,
                                  plan->noutputs * (int64_t)sizeof *given, error));
  *arrays = context->writes.data;
  return sort_by_name(plan, given, context->writes.data, error);
}
