/* Fuzzes the plan language. Any text is refused with a message, or gives a plan that runs on the
 * CPU and whose result survives packing. The first byte chooses the options. */
#include "jobs/tables/grid.h"
#include "sample.h"

#include <stdlib.h>
#include <string.h>

static void run_elementwise(const tally_plan *plan) {
  tally_position position;
  tally_error error = {0};
  require(!tally_find_first(sample_context(), plan, sample_blocks(), sample_params, &position,
                            &error) ||
          *error.message);
}

/* A table that is no output may be large too, so this looks inside the plan. */
static bool is_small(const tally_plan *plan, const tally_axes *axes) {
  tally_grid grid;
  return !tally_grid_make(plan, axes, NULL, &grid, NULL) &&
         grid.cells * (plan->compound ? plan->compound->cells : 1) <= SAMPLE_CELLS;
}

static void run_reduction(const tally_plan *plan, const tally_axes *axes) {
  tally_result *result = NULL;
  if (!is_small(plan, axes)) return;
  require(!tally_result_create_table(plan, axes, &result, NULL));
  tally_error error = {0};
  const tally_status status =
      tally_reduce(sample_context(), sample_blocks(), sample_params, result, &error);
  require(status == TALLY_OK || status == TALLY_ERROR_KEY || status == TALLY_ERROR_RANGE ||
          (status == TALLY_ERROR_ARGUMENT && strstr(error.message, "line ")));
  use_result(plan, result);
  tally_result_destroy(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  const tally_plan_options options = {
      .exact = data[0] & 1, .drop_keys = data[0] & 2, .elementwise = data[0] & 4};
  char *text = strndup((const char *)data + 1, size - 1);
  tally_plan *plan = NULL;
  tally_error error = {0};
  const tally_status status = tally_plan_create(&sample_schema, text, &options, &plan, &error);
  free(text);
  if (status)
    require((status == TALLY_ERROR_PLAN || status == TALLY_ERROR_LIMIT) && *error.message &&
            error.line >= 1 && error.column >= 1 && !plan);
  else if (options.elementwise)
    run_elementwise(plan);
  else
    run_reduction(plan, data[0] & 8 ? &sample_axes : NULL);
  tally_plan_destroy(plan);
  return 0;
}
