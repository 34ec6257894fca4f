/* Checks a call's axes, and lays out the cells of its table. */
#include "jobs/tables/grid.h"

#include "base/error.h"
#include "plan/totals.h"

#include <inttypes.h>
#include <string.h>

static tally_status check_axes(const tally_plan *plan, const tally_axes *axes, tally_error *error) {
  if (axes->count < 0 || axes->count > plan->ndims)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the axes' `count` is %d, and the schema's `ndims` is %d", axes->count,
                      plan->ndims);
  const int32_t nkeys = plan->compound ? plan->compound->most_keys : plan->nkeys;
  if (axes->count + nkeys > TALLY_MAX_DIMS)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                      "%d axes and %d keys make a table with more dimensions than the limit of %d",
                      axes->count, nkeys, TALLY_MAX_DIMS);
  unsigned seen = 0;
  for (int a = 0; a < axes->count; a++) {
    const int32_t d = axes->dimension[a];
    int64_t last = 0;
    if (d < 0 || d >= plan->ndims)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "axis %d is dimension %d, and the blocks have 0 to %d", a, d,
                        plan->ndims - 1);
    if (seen & 1U << d)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the axes name dimension %d twice", d);
    seen |= 1U << d;
    if (axes->extent[a] < 0)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the extent of axis %d is negative (%" PRId64 ")", a, axes->extent[a]);
    TALLY_TRY(tally_check_not_negative(axes->refinement[a], "refinement", error));
    if (axes->extent[a] && __builtin_add_overflow(axes->origin[a], axes->extent[a] - 1, &last))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "origin + extent overflows 64 bits on axis %d",
                        a);
  }
  return TALLY_OK;
}

/* Array by array: GCC zeroes the whole struct with `rep stos`, which is slow to start. */
static void clear(tally_grid *grid) {
  memset(grid->dimension, 0, sizeof grid->dimension);
  memset(grid->origin, 0, sizeof grid->origin);
  memset(grid->refinement, 0, sizeof grid->refinement);
  memset(grid->extent, 0, sizeof grid->extent);
  memset(grid->pitch, 0, sizeof grid->pitch);
}

tally_status tally_grid_make(const tally_plan *plan, const tally_axes *axes,
                             const int64_t *key_counts, tally_grid *grid, tally_error *error) {
  static const tally_axes none = {0};
  if (plan->elementwise)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the plan was made with the option `elementwise`, so it has no reductions");
  if (!axes) axes = &none;
  TALLY_TRY(check_axes(plan, axes, error));
  clear(grid);
  grid->naxes = axes->count;
  grid->ndims = axes->count + plan->nkeys;
  grid->cells = 1;
  for (int a = 0; a < axes->count; a++) {
    grid->dimension[a] = axes->dimension[a];
    grid->origin[a] = axes->origin[a];
    grid->refinement[a] = axes->refinement[a];
    grid->extent[a] = axes->extent[a];
  }
  for (int k = 0; k < plan->nkeys; k++)
    grid->extent[grid->naxes + k] = key_counts ? key_counts[k] : plan->keys[k].count;

  const int64_t cell_room =
      16 * ((int64_t)tally_extended(plan)->state_words + 1); /* twice its bytes */
  for (int t = grid->ndims - 1; t >= 0; t--) {
    grid->pitch[t] = grid->cells;
    int64_t room = 0;
    if (__builtin_mul_overflow(grid->cells, grid->extent[t], &grid->cells) ||
        __builtin_mul_overflow(grid->cells, cell_room, &room))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the size of the table overflows");
  }
  if (plan->compound && grid->cells > TALLY_MAX_CELLS / plan->compound->cells)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                      "with these axes, the plan's tables have more cells than the limit of %d",
                      TALLY_MAX_CELLS);
  return TALLY_OK;
}

static int64_t floor_divided(int64_t index, int64_t ratio) {
  return index / ratio - (index % ratio < 0);
}

bool tally_grid_rescale(const tally_grid *grid, int axis, const tally_refinement *refinement,
                        tally_index_span *indices) {
  const int32_t table = grid->refinement[axis];
  if (!table) return true;
  const int32_t own = refinement->along[grid->dimension[axis]];
  if (own >= table) {
    *indices = (tally_index_span){floor_divided(indices->first, own / table),
                                  floor_divided(indices->last, own / table)};
    return true;
  }
  const int64_t ratio = table / own;
  return !__builtin_mul_overflow(indices->first, ratio, &indices->first) &&
         !__builtin_mul_overflow(indices->last, ratio, &indices->last) &&
         !__builtin_add_overflow(indices->last, ratio - 1, &indices->last);
}

static tally_status check_refinement(const tally_grid *grid, int axis,
                                     const tally_mesh_summary *mesh, tally_error *error) {
  const int32_t table = grid->refinement[axis];
  const int d = grid->dimension[axis];
  for (int32_t r = 0; r < mesh->nrefinements; r++) {
    const int32_t own = mesh->refinements[r].along[d];
    if (own <= 0)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "block %" PRId64 ": the table has a `refinement` in dimension %d, and the "
                        "block has none; give it its own",
                        mesh->refinements[r].block, d);
    if (own % table && table % own)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "block %" PRId64 ": its `refinement` in dimension %d is %d and the table's "
                        "is %d; one must be a multiple of the other",
                        mesh->refinements[r].block, d, own, table);
  }
  return TALLY_OK;
}

tally_status tally_grid_check_blocks(const tally_grid *grid, const tally_blocks *blocks,
                                     tally_error *error) {
  for (int a = 0; a < grid->naxes; a++)
    if (grid->refinement[a]) TALLY_TRY(check_refinement(grid, a, &blocks->mesh, error));
  for (int64_t b = 0; grid->naxes && b < blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(blocks, b);
    for (int a = 0; a < grid->naxes; a++) {
      const int d = grid->dimension[a];
      const int64_t last = block.origin[d] + (block.extent[d] - 1);
      tally_index_span cells = {block.origin[d], last};
      if (tally_grid_rescale(grid, a, tally_blocks_refinement(blocks, b), &cells) &&
          cells.first >= grid->origin[a] &&
          (uint64_t)cells.last - (uint64_t)grid->origin[a] < (uint64_t)grid->extent[a])
        continue;
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "block %" PRId64 ": its indices %" PRId64 " to %" PRId64 " in dimension %d "
                        "leave the table, whose origin there is %" PRId64 " and extent %" PRId64
                        "%s",
                        block.number, block.origin[d], last, d, grid->origin[a], grid->extent[a],
                        grid->refinement[a] ? ", at its own refinement" : "");
    }
  }
  return TALLY_OK;
}

tally_shape tally_grid_shape(const tally_grid *grid) {
  tally_shape shape = {.ndims = grid->ndims, .cells = grid->cells};
  for (int t = 0; t < grid->ndims; t++) shape.extent[t] = grid->extent[t];
  return shape;
}

tally_hash tally_grid_hash(const tally_grid *grid) {
  tally_hash hash = {0};
  for (int t = 0; t < grid->ndims; t++) {
    tally_hash_add(&hash, t < grid->naxes ? grid->dimension[t] : TALLY_NONE);
    tally_hash_add(&hash, grid->origin[t]);
    tally_hash_add(&hash, grid->extent[t]);
    if (grid->refinement[t]) tally_hash_add(&hash, grid->refinement[t]);
  }
  return hash;
}

void tally_grid_add_key(tally_grid *grid, int64_t count) {
  for (int t = 0; t < grid->ndims; t++) grid->pitch[t] *= count;
  grid->extent[grid->ndims] = count;
  grid->pitch[grid->ndims++] = 1;
  grid->cells *= count;
}

tally_grid tally_grid_of_table(const tally_compound *compound, const tally_grid *axes,
                               int32_t table) {
  tally_grid grid = *axes;
  for (int32_t k = 0; k < compound->tables[table].nkeys; k++)
    tally_grid_add_key(&grid, compound->keys[compound->tables[table].keys[k]].count);
  return grid;
}
