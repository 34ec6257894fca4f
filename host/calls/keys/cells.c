/* Works out the cell of each element of a tile, and finds the keys that are bad (ops/keys.h). */
#include "host/calls/keys/call.h"

#include <string.h>

static void fill_line(tally_word *out, int64_t count, int64_t first, int64_t step) {
  for (int64_t i = 0; i < count; i++) out[i].integer = first + i * step;
}

/* Numbers the elements' cells as if every key were 0. */
static void fill_axes(const tally_grid *grid, const tally_evaluator *evaluator, tally_word *cells) {
  for (tally_runs runs = tally_tile_runs(evaluator); tally_runs_next(&runs);) {
    int64_t first = 0;
    int64_t step = 0;
    for (int a = 0; a < grid->naxes; a++) {
      const int d = grid->dimension[a];
      first += (runs.run.index[d] - grid->origin[a]) * grid->pitch[a];
      if (d == runs.run.dimension) step = grid->pitch[a];
    }
    fill_line(cells + runs.offset, runs.run.count, first, step);
  }
}

/* The condition of the `where` lines for each element. Without any it is a tile of ones. */
static const tally_word *filter_of(const tally_evaluator *evaluator) {
  const int32_t filter = evaluator->plan->filter;
  return filter == TALLY_NONE ? evaluator->padding : tally_tile_values(evaluator, filter);
}

static bool has_bin_operands(const tally_plan_key *key) { return key->bin.value != TALLY_NONE; }

/* Computes each element's cell, which is negative if a key is out of range. Returns whether some
 * key may be bad. */
static bool fill_cells(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_plan *plan = call->job->plan;
  const tally_grid *grid = call->job->grid;
  const tally_sweep *sweep = &thread->reducer.sweep;
  const tally_evaluator *evaluator = &sweep->evaluator;
  const int64_t count = evaluator->place.count;
  const tally_keys_kernels *kernels = thread->table.kernels;
  bool suspect = false;
  if (grid->naxes)
    fill_axes(grid, evaluator, thread->cells);
  else if (!has_bin_operands(plan->keys))
    memset(thread->cells, 0, count * sizeof(tally_word));
  for (int32_t k = 0; k < plan->nkeys; k++) {
    const tally_plan_key *key = &plan->keys[k];
    const int t = grid->naxes + k;
    if (has_bin_operands(key)) {
      tally_word *fractions = key->order ? thread->fractions + k * evaluator->tile : NULL;
      tally_add_bins(sweep, key,
                     (tally_binned_values){thread->cells, fractions,
                                           tally_tile_values(evaluator, key->bin.value), count,
                                           grid->pitch[t], t == 0});
      continue;
    }
    const int32_t node = key->node;
    const tally_word *keys = thread->uniform_key;
    if (tally_is_per_element(plan, node))
      keys = tally_tile_values(evaluator, node);
    else
      fill_line(thread->uniform_key, count, sweep->values[node].integer, 0);
    suspect |= kernels->add_key(thread->cells, keys, filter_of(evaluator), count,
                                (tally_key_range){grid->extent[t], grid->pitch[t], key->binned});
  }
  return suspect && !plan->drop_keys;
}

static bool comes_before(const tally_bad_key *a, const tally_bad_key *b, int ndims) {
  if (a->block != b->block) return a->block < b->block;
  for (int d = 0; d < ndims; d++)
    if (a->index[d] != b->index[d]) return a->index[d] < b->index[d];
  return false;
}

void tally_note_bad_key(tally_bad_key *first, const tally_bad_key *bad, int ndims) {
  if (comes_before(bad, first, ndims)) *first = *bad;
}

static int64_t key_of(const tally_sweep *sweep, const tally_plan_key *key, int64_t i) {
  const tally_evaluator *evaluator = &sweep->evaluator;
  if (!tally_is_per_element(evaluator->plan, key->node)) return sweep->values[key->node].integer;
  if (!has_bin_operands(key)) return tally_tile_values(evaluator, key->node)[i].integer;
  tally_word group[TALLY_GROUP], fractions[TALLY_GROUP];
  const tally_word *values = tally_tile_values(evaluator, key->bin.value) + (i & -TALLY_GROUP);
  tally_add_bins(sweep, key, (tally_binned_values){group, fractions, values, TALLY_GROUP, 1, true});
  return group[i % TALLY_GROUP].integer;
}

/* Notes element `i` of a run, which has no cell, if that is because of a bad key. */
static void check_element(const tally_keyed_call *call, tally_keyed_thread *thread,
                          const tally_runs *runs, int64_t i) {
  const tally_plan *plan = call->job->plan;
  const tally_sweep *sweep = &thread->reducer.sweep;
  int64_t keys[TALLY_MAX_DIMS] = {0};
  for (int32_t k = 0; k < plan->nkeys; k++)
    keys[k] = key_of(sweep, &plan->keys[k], runs->offset + i);
  tally_bad_key bad = {tally_sweep_block(sweep)};
  if (tally_cell_of_keys(call->job, keys, &bad.key) != TALLY_BAD_KEY) return;
  bad.value = keys[bad.key];
  memcpy(bad.index, runs->run.index, sizeof bad.index);
  bad.index[runs->run.dimension] += i;
  tally_note_bad_key(&thread->bad, &bad, plan->ndims);
}

/* Fills the thread's cells, and notes any bad key that may be the first. */
static void fill_and_check_cells(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_sweep *sweep = &thread->reducer.sweep;
  if (!fill_cells(call, thread) || tally_sweep_block(sweep) > thread->bad.block) return;
  const tally_word *filter = filter_of(&sweep->evaluator);
  for (tally_runs runs = tally_tile_runs(&sweep->evaluator); tally_runs_next(&runs);)
    for (int64_t i = 0; i < runs.run.count; i++)
      if (thread->cells[runs.offset + i].integer < 0 && filter[runs.offset + i].integer)
        check_element(call, thread, &runs, i);
}

/* Whether the one key is the cell as it stands, so that cells need not be computed. */
static bool has_lone_key(const tally_table_job *job) {
  return job->plan->nkeys == 1 && job->grid->cells == job->grid->extent[job->grid->naxes] &&
         tally_is_per_element(job->plan, job->plan->keys[0].node) &&
         !has_bin_operands(job->plan->keys);
}

/* Other keys were checked as their cells were computed. For a lone key, it is mostly a filter or a
 * bin's bounds that left elements out, and one SIMD pass over the keys shows that. */
void tally_check_keys(const tally_keyed_call *call, tally_keyed_thread *thread) {
  const tally_table_job *job = call->job;
  if (!has_lone_key(job) || job->plan->drop_keys) return;
  const tally_keys_kernels *kernels = thread->table.kernels;
  const tally_evaluator *evaluator = &thread->reducer.sweep.evaluator;
  const tally_plan_key *key = job->plan->keys;
  if ((key->binned ? kernels->any_beyond : kernels->any_outside)(
          tally_tile_values(evaluator, key->node), evaluator->place.count, job->grid->cells))
    fill_and_check_cells(call, thread);
}

bool tally_next_keyed_tile(const tally_keyed_call *call, tally_keyed_thread *thread,
                           tally_keyed_tile *tile) {
  const tally_plan *plan = call->job->plan;
  const tally_evaluator *evaluator = &thread->reducer.sweep.evaluator;
  const bool lone = has_lone_key(call->job);
  do {
    if (!tally_sweep_run(&thread->reducer.sweep, 1)) return false;
    if (!lone || thread->bad.block != INT64_MAX) fill_and_check_cells(call, thread);
  } while (thread->bad.block != INT64_MAX);

  tile->count = evaluator->place.count;
  tile->cells = lone ? tally_tile_values(evaluator, plan->keys[0].node) : thread->cells;
  tile->checked = !lone;
  tile->columns = thread->columns;
  for (int32_t s = 0; s < tally_position_column(plan, 0); s++) tile->columns[s] = evaluator->at[s];
  if (!call->has_positions) return true;
  tally_load_positions(evaluator);
  for (int w = 0; w <= plan->ndims; w++)
    tile->columns[tally_position_column(plan, w)] = evaluator->positions + w * evaluator->tile;
  return true;
}
