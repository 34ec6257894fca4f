/* Checks what blocks say about their ghost cells and refinement, and sums it up for their list. */
#include "api/meshes/describe.h"

#include "base/error.h"
#include "ops/columns.h"

#include <inttypes.h>
#include <string.h>

static tally_status check_ghosts(const tally_blocks *blocks, const tally_ghosts *ghosts,
                                 tally_error *error) {
  for (int32_t c = 0; c < blocks->schema.ncolumns; c++)
    for (int d = 0; d < blocks->schema.ndims; d++)
      if (ghosts[c].below[d] < 0 || ghosts[c].above[d] < 0)
        return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                          "block %" PRId64 ": column '%s' has a negative number of ghost cells in "
                          "dimension %d",
                          blocks->added, blocks->schema.columns[c].name, d);
  return TALLY_OK;
}

static tally_status find_refinement(tally_blocks *blocks, const tally_mesh *mesh, int64_t *number,
                                    tally_error *error) {
  tally_mesh_summary *summary = &blocks->mesh;
  const int ndims = blocks->schema.ndims;
  tally_refinement own = {.block = blocks->added};
  for (int d = 0; d < ndims; d++) {
    if (mesh->refinement[d] < 0 || mesh->level < 0)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "block %" PRId64 ": its `refinement` or `level` is negative",
                        blocks->added);
    own.along[d] = mesh->refinement[d] ? mesh->refinement[d] : -mesh->level;
  }
  for (*number = summary->nrefinements - 1; *number >= 0; --*number)
    if (!memcmp(summary->refinements[*number].along, own.along, sizeof own.along)) return TALLY_OK;
  if (summary->nrefinements == TALLY_MAX_LEVELS)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                      "block %" PRId64 ": the blocks have more levels than the limit of %d",
                      blocks->added, TALLY_MAX_LEVELS);
  if (summary->nrefinements == summary->room) {
    tally_refinement *all = TALLY_NEW(&blocks->arena, tally_refinement, TALLY_MAX_LEVELS);
    if (!all) return TALLY_OUT_OF_MEMORY(error, "the list of blocks");
    *all = *summary->refinements;
    summary->refinements = all;
    summary->room = TALLY_MAX_LEVELS;
  }
  *number = summary->nrefinements++;
  summary->refinements[*number] = own;
  return TALLY_OK;
}

tally_status tally_mesh_enter(tally_blocks *blocks, const tally_mesh *mesh, int64_t *refinement,
                              tally_error *error) {
  static const tally_mesh none = {0};
  if (!mesh) return find_refinement(blocks, &none, refinement, error);
  TALLY_TRY(tally_check_reserved(mesh->reserved, sizeof mesh->reserved, "a block's mesh", error));
  if (mesh->ghosts) {
    TALLY_TRY(check_ghosts(blocks, mesh->ghosts, error));
    if (!blocks->mesh.ghosts)
      blocks->mesh.ghosts = TALLY_NEW(&blocks->arena, tally_least_ghosts, blocks->schema.ncolumns);
    if (!blocks->mesh.ghosts) return TALLY_OUT_OF_MEMORY(error, "the list of blocks");
  }
  return find_refinement(blocks, mesh, refinement, error);
}

bool tally_mesh_strides(const tally_schema *schema, const tally_block *block, int32_t column,
                        int64_t *strides) {
  const int size = tally_type_size(schema->columns[column].type);
  const tally_view *view = &block->views[column];
  if (!block->mesh || !block->mesh->ghosts)
    return tally_view_strides(view, block->extent, schema->ndims, size, strides);

  const tally_ghosts *ghosts = &block->mesh->ghosts[column];
  int64_t grown[TALLY_MAX_DIMS];
  for (int d = 0; d < schema->ndims; d++)
    if (__builtin_add_overflow(block->extent[d], (int64_t)ghosts->below[d] + ghosts->above[d],
                               &grown[d]))
      return false;
  /* This finds the strides, and shows that no distance within the grown view overflows. */
  const tally_view anywhere = {(const void *)INTPTR_MAX, view->strides}; // NOLINT: never read
  if (!tally_view_strides(&anywhere, grown, schema->ndims, size, strides)) return false;
  uintptr_t corner = (uintptr_t)view->data;
  for (int d = 0; d < schema->ndims; d++)
    if (__builtin_sub_overflow(corner, ghosts->below[d] * strides[d], &corner)) return false;
  const tally_view whole = {(const void *)corner, view->strides}; // NOLINT: from a pointer
  return tally_view_strides(&whole, grown, schema->ndims, size, strides);
}

void tally_mesh_note_ghosts(tally_blocks *blocks, const tally_mesh *mesh, int64_t number) {
  tally_mesh_summary *summary = &blocks->mesh;
  if (!mesh || !mesh->ghosts) {
    if (summary->first_without_ghosts < 0) summary->first_without_ghosts = number;
    return;
  }
  const bool first = summary->with_ghosts++ == 0;
  for (int32_t c = 0; c < blocks->schema.ncolumns; c++) {
    tally_least_ghosts *least = &summary->ghosts[c];
    const tally_ghosts *own = &mesh->ghosts[c];
    for (int d = 0; d < blocks->schema.ndims; d++) {
      if (first || own->below[d] < least->widths.below[d]) {
        least->widths.below[d] = own->below[d];
        least->block_below[d] = number;
      }
      if (first || own->above[d] < least->widths.above[d]) {
        least->widths.above[d] = own->above[d];
        least->block_above[d] = number;
      }
    }
  }
}
