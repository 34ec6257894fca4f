/* A plan's reach: reporting it, and checking it before a call reads anything. */
#include "api/meshes/reach.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

static tally_status refuse(const tally_input *input, int d, int64_t block, int32_t width,
                           tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "block %" PRId64 ": the plan reads column '%s' at an offset of %d in dimension "
                    "%d, and it has %d ghost cells %s the block; give it at least %d",
                    block, input->declared.name, input->offset[d], d, width,
                    input->offset[d] < 0 ? "below" : "above", abs(input->offset[d]));
}

/* A callback is given the indices of the neighbours. */
static tally_status check_indices(const tally_input *input, const tally_blocks *blocks, int d,
                                  tally_error *error) {
  for (int64_t b = 0; b < blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(blocks, b);
    int64_t index = block.origin[d] + (input->offset[d] < 0 ? 0 : block.extent[d] - 1);
    if (__builtin_add_overflow(index, input->offset[d], &index))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "block %" PRId64 ": the index of a neighbour overflows 64 bits",
                        block.number);
  }
  return TALLY_OK;
}

tally_status tally_check_reach(const tally_input *input, const tally_blocks *blocks,
                               tally_error *error) {
  const tally_mesh_summary *mesh = &blocks->mesh;
  for (int d = 0; blocks->count && d < blocks->schema.ndims; d++) {
    const int32_t offset = input->offset[d];
    if (!offset) continue;
    if (mesh->first_without_ghosts >= 0)
      return refuse(input, d, mesh->first_without_ghosts, 0, error);
    const tally_least_ghosts *least = &mesh->ghosts[input->column];
    if (-offset > least->widths.below[d])
      return refuse(input, d, least->block_below[d], least->widths.below[d], error);
    if (offset > least->widths.above[d])
      return refuse(input, d, least->block_above[d], least->widths.above[d], error);
    if (input->declared.fill) TALLY_TRY(check_indices(input, blocks, d, error));
  }
  return TALLY_OK;
}

static void extend_reach(tally_ghosts *reach, const tally_plan *plan, int32_t column) {
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++)
    for (int d = 0; (column == TALLY_NONE || column == input->column) && d < plan->ndims; d++) {
      if (-input->offset[d] > reach->below[d]) reach->below[d] = -input->offset[d];
      if (input->offset[d] > reach->above[d]) reach->above[d] = input->offset[d];
    }
}

tally_status tally_plan_reach(const tally_plan *plan, int32_t column, tally_ghosts *reach,
                              tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(reach, error);
  if (column < TALLY_NONE || column >= plan->ncolumns)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "there is no column %d: the schema has %d",
                      column, plan->ncolumns);
  *reach = (tally_ghosts){0};
  extend_reach(reach, plan, column);
  return TALLY_OK;
}
