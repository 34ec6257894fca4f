/* Tables along axes of blocks that differ in refinement.
 *
 * Each level is reduced into a table at its own refinement, which reads every element once. Each
 * cell of that table is then merged into all the cells of the caller's that it overlaps. If those
 * are several, the plan must have weighted its elements by share(), which is 1 over their number.
 */
#include "api/meshes/levels.h"

#include "api/workspace.h"
#include "base/error.h"
#include "plan/compound.h"

#include <inttypes.h>
#include <string.h>

/* ---- Axes without a refinement ---- */

/* Whether a key or a condition is the same throughout each block, as `by level` and `where level ==
 * 1` are. Such a plan keeps the levels apart by itself. */
static bool selects_blocks(const tally_plan *plan) {
  for (int32_t k = 0; k < plan->nkeys; k++)
    if (plan->nodes[plan->keys[k].node].level == TALLY_PER_BLOCK) return true;
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++) {
    const tally_node *node = &plan->nodes[n];
    if (node->real || (node->op != TALLY_OP_COPY && node->op != TALLY_OP_AND)) continue;
    for (int i = 0; i < 3 && node->arg[i] != TALLY_NONE; i++) {
      const tally_node *operand = &plan->nodes[node->arg[i]];
      if (operand->level == TALLY_PER_BLOCK && operand->op == TALLY_OP_IEQ) return true;
    }
  }
  return false;
}

static tally_status check_alike(const tally_table_job *job, int axis, tally_error *error) {
  const tally_mesh_summary *mesh = &job->blocks->mesh;
  const tally_refinement *first = mesh->refinements;
  const int d = job->grid->dimension[axis];
  for (int32_t r = 1; r < mesh->nrefinements; r++)
    if (mesh->refinements[r].along[d] != first->along[d] && !selects_blocks(job->plan))
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "blocks %" PRId64 " and %" PRId64 " are of different levels, so keeping "
                        "dimension %d would mix their indices; give the blocks and the axes a "
                        "`refinement`, or reduce one level at a time",
                        first->block, mesh->refinements[r].block, d);
  /* Another call, or another rank, may add blocks of another level to a result. */
  if (job->states && first->along[d] > 0 && !selects_blocks(job->plan))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "block %" PRId64
                      " has a `refinement` of %d in dimension %d, and the result's "
                      "axes have none; give them the one that their indices are of",
                      first->block, first->along[d], d);
  return TALLY_OK;
}

/* ---- One level ---- */

typedef struct level {
  const tally_refinement *refinement;
  tally_blocks blocks;
  tally_grid grid;
} level;

static double share_of(const tally_grid *grid, const tally_refinement *refinement) {
  double cells = 1;
  for (int a = 0; a < grid->naxes; a++) {
    const int32_t own = refinement->along[grid->dimension[a]];
    if (grid->refinement[a] && grid->refinement[a] > own)
      cells *= (double)grid->refinement[a] / own;
  }
  return 1 / cells;
}

static bool is_of_level(const tally_blocks *blocks, int64_t block, int32_t number) {
  return tally_blocks_refinement(blocks, block) == &blocks->mesh.refinements[number];
}

/* The smallest table that holds the blocks of one level, in that level's own indices. */
static tally_status grid_of(const tally_table_job *job, int32_t number, tally_grid *grid,
                            tally_error *error) {
  const tally_grid *whole = job->grid;
  tally_axes axes = {whole->naxes};
  for (int a = 0; a < axes.count; a++) {
    const int d = axes.dimension[a] = whole->dimension[a];
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (int64_t b = 0; b < job->blocks->count; b++) {
      if (!is_of_level(job->blocks, b, number)) continue;
      const tally_block_info block = tally_blocks_info(job->blocks, b);
      first = tally_min(first, block.origin[d]);
      last = tally_max(last, block.origin[d] + (block.extent[d] - 1));
    }
    axes.origin[a] = first;
    if (__builtin_sub_overflow(last, first, &last) || last == INT64_MAX) last = INT64_MAX - 1;
    axes.extent[a] = last + 1;
  }
  return tally_grid_make(job->plan, &axes, whole->extent + whole->naxes, grid, error);
}

/* The blocks of one level, as a list whose records are copied to `records`. */
static tally_blocks blocks_of(const tally_table_job *job, int32_t number, int64_t *records) {
  const tally_blocks *all = job->blocks;
  tally_blocks own = *all;
  own.records = records;
  own.count = own.elements = 0;
  own.share = share_of(job->grid, &all->mesh.refinements[number]);
  tally_hash_add(&own.contents, number);
  tally_hash_add(&own.contents, tally_bits(own.share));
  for (int64_t b = 0; b < all->count; b++) {
    if (!is_of_level(all, b, number)) continue;
    int64_t *record = records + own.count++ * all->record_words;
    memcpy(record, all->records + b * all->record_words, all->record_words * sizeof *record);
    record[TALLY_RECORD_START] = own.elements;
    own.elements += record[TALLY_RECORD_COUNT];
  }
  return own;
}

/* Moves `at` to the next index of a box, with the last axis fastest. Returns false at the end. */
static bool next_index(int64_t *at, const tally_index_span *box, int naxes) {
  for (int a = naxes - 1; a >= 0; a--) {
    if (at[a] < box[a].last) return ++at[a], true;
    at[a] = box[a].first;
  }
  return false;
}

/* Merges the states of one index of the level, one for each key, wherever they belong in `total`.
 */
static void spread_states(const tally_table_job *job, const level *from, const int64_t *index,
                          const tally_word *states, tally_word *total) {
  const tally_grid *grid = job->grid;
  const int64_t words = job->plan->state_words;
  tally_index_span covered[TALLY_MAX_DIMS] = {0};
  int64_t at[TALLY_MAX_DIMS] = {0};
  for (int a = 0; a < grid->naxes; a++) {
    covered[a] = (tally_index_span){index[a], index[a]};
    tally_grid_rescale(grid, a, from->refinement, &covered[a]);
    at[a] = covered[a].first;
  }
  do {
    int64_t cell = 0;
    for (int a = 0; a < grid->naxes; a++) cell += (at[a] - grid->origin[a]) * grid->pitch[a];
    for (int64_t key = 0; key < grid->pitch[grid->naxes - 1]; key++)
      tally_state_merge(job->plan, total + (cell + key) * words, states + key * words);
  } while (next_index(at, covered, grid->naxes));
}

static tally_status add_level(tally_backend *backend, const tally_table_job *job, const level *own,
                              tally_word *states, tally_word *total, tally_error *error) {
  const tally_grid *grid = &own->grid;
  tally_states_empty(job->plan, states, grid->cells);
  const tally_table_job part = {job->plan, &own->blocks, job->values, grid, states};
  TALLY_TRY(backend->table->reduce_table(backend, &part, error));

  tally_index_span box[TALLY_MAX_DIMS] = {0};
  int64_t at[TALLY_MAX_DIMS] = {0};
  for (int a = 0; a < grid->naxes; a++) {
    at[a] = grid->origin[a];
    box[a] = (tally_index_span){at[a], at[a] + (grid->extent[a] - 1)};
  }
  do {
    spread_states(job, own, at, states, total);
    states += grid->pitch[grid->naxes - 1] * job->plan->state_words;
  } while (next_index(at, box, grid->naxes));
  return TALLY_OK;
}

/* ---- All levels ---- */

static tally_status check_levels(const tally_table_job *job, tally_error *error) {
  const tally_mesh_summary *mesh = &job->blocks->mesh;
  for (int32_t r = 0; r < mesh->nrefinements; r++)
    if (share_of(job->grid, &mesh->refinements[r]) < 1 && !job->plan->weighs_by_share)
      return TALLY_FAIL(
          error, TALLY_ERROR_MISMATCH,
          "block %" PRId64 " is coarser than the table, so each of its elements is "
          "shared among several cells; make share() a factor of every sum and weight, "
          "as in sum(rho * dv * share()) and mean(rho, dv * share()), and count with "
          "sum(share())",
          mesh->refinements[r].block);
  for (int32_t o = 0; !job->states && o < job->plan->noutputs; o++)
    if (job->arrays[o].memory == TALLY_DEVICE || job->plan->outputs[o].kind == TALLY_POSITION)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "output '%s' is a position or goes to device memory, and the blocks' "
                        "refinement is not the table's; reduce into a result",
                        job->plan->outputs[o].name);
  return TALLY_OK;
}

/* The scratch holds the table of all levels so far, the table of one level, and its records. */
static tally_status reduce_each(const tally_guarded *call, const tally_table_job *job,
                                tally_error *error) {
  const tally_blocks *all = job->blocks;
  const int64_t words = job->plan->state_words;
  level own;
  int64_t most_cells = 0;
  for (int32_t r = 0; r < all->mesh.nrefinements; r++) {
    TALLY_TRY(grid_of(job, r, &own.grid, error));
    most_cells = tally_max(most_cells, own.grid.cells);
  }
  int64_t bytes = (job->grid->cells + most_cells) * words + all->count * all->record_words;
  if (__builtin_mul_overflow(bytes, sizeof(tally_word), &bytes))
    return TALLY_OUT_OF_MEMORY(error, "the tables of the levels");
  TALLY_TRY(tally_scratch_reserve(call->context, &call->context->views, bytes, error));
  tally_word *total = call->context->views.data;
  tally_word *states = total + job->grid->cells * words;
  int64_t *records = &states[most_cells * words].integer;

  tally_states_empty(job->plan, total, job->grid->cells);
  for (int32_t r = 0; r < all->mesh.nrefinements; r++) {
    own.refinement = &all->mesh.refinements[r];
    own.blocks = blocks_of(job, r, records);
    TALLY_TRY(grid_of(job, r, &own.grid, error));
    TALLY_TRY(add_level(call->backend, job, &own, states, total, error));
  }
  tally_table_deliver(job, job->values, 0, job->grid->cells, total);
  return TALLY_OK;
}

/* A refinement of the blocks that is not the table's, or NULL. */
static const tally_refinement *other_level(const tally_grid *grid, const tally_blocks *blocks) {
  for (int a = 0; a < grid->naxes; a++)
    for (int32_t r = 0; grid->refinement[a] && r < blocks->mesh.nrefinements; r++)
      if (blocks->mesh.refinements[r].along[grid->dimension[a]] != grid->refinement[a])
        return &blocks->mesh.refinements[r];
  return NULL;
}

tally_status tally_check_staged_levels(const tally_plan *plan, const tally_grid *grid,
                                       const tally_blocks *blocks, tally_error *error) {
  const tally_refinement *other = other_level(grid, blocks);
  if (!other || plan->compound->axis_params == TALLY_NONE) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                    "block %" PRId64 " is not of the table's refinement, and the plan has a "
                    "quantile or a reduction inside another, which needs each element's one cell; "
                    "in place of the axis, use a key such as bin((index(0) + 0.5) * dx, lo, hi, n)",
                    other->block);
}

bool tally_is_of_one_level(const tally_table_job *job) {
  for (int a = 0; a < job->grid->naxes; a++)
    if (!job->grid->refinement[a] && check_alike(job, a, NULL)) return false;
  return !other_level(job->grid, job->blocks);
}

tally_status tally_reduce_levels(const tally_guarded *call, const tally_table_job *job,
                                 tally_error *error) {
  for (int a = 0; job->blocks->count && a < job->grid->naxes; a++)
    if (!job->grid->refinement[a]) TALLY_TRY(check_alike(job, a, error));
  if (!other_level(job->grid, job->blocks))
    return call->backend->table->reduce_table(call->backend, job, error);

  TALLY_TRY(check_levels(job, error));
  int64_t *device_calls = &call->context->common.statistics.device_calls;
  const int64_t before = *device_calls;
  const tally_status status = reduce_each(call, job, error);
  *device_calls = before + (!status && *device_calls > before); /* the levels are one call */
  tally_scratch_finish(call->context, &call->context->views);
  return status;
}
