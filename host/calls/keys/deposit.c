/* Sums by spread keys in one pass: the `deposit` plans of plan/compound.h.
 *
 * Each thread adds to pending sums, in a table of its own that is laid out for the kernel. The
 * spread keys are its fastest dimensions, and have margins that take the points beyond their ends.
 * Folding moves pending sums into the thread's states, where the ends say that they belong. */
#include "base/error.h"
#include "host/calls/calls.h"
#include "host/calls/keys/call.h"

#include <string.h>

/* Pending sums are not compensated. So once in this many elements, the points of one that is picked
 * at random are folded. However the elements crowd, a cell then has about this many pending. */
enum { ELEMENTS_PER_FOLD = 2048 };

/* A further table must be emptied and merged, so its thread should have this many elements for each
 * cell. Each point costs about this many simple operations. */
enum { ELEMENTS_PER_CELL = 4, POINT_COST = 2 };

typedef struct deposit_call {
  tally_keyed_call keyed; /* of the job `padded` */
  const tally_table_job *job;
  tally_table_job padded; /* the same, with this grid of the pending sums */
  tally_grid grid;
  int order, nspread;
  int dimensions[TALLY_MAX_DIMS]; /* of that grid, from the fastest */
} deposit_call;

typedef struct deposit_thread {
  tally_keyed_thread keyed;
  double *pending; /* a table for each accumulator */
} deposit_thread;

/* The key of a dimension if it is spread, or else NULL. */
static const tally_plan_key *spread_key(const tally_table_job *job, int t) {
  const int k = t - job->grid->naxes;
  return k >= 0 && job->plan->keys[k].order ? &job->plan->keys[k] : NULL;
}

/* Returns false if the kernels cannot take these keys. */
static bool lay_out(deposit_call *call) {
  tally_grid *grid = &call->grid;
  int placed = 0;
  for (int t = grid->ndims - 1; t >= 0; t--) {
    const tally_plan_key *key = spread_key(call->job, t);
    if (!key) continue;
    if (placed == TALLY_MOST_SPREAD_KEYS || (placed && key->order != call->order)) return false;
    call->order = key->order;
    call->dimensions[placed++] = t;
    grid->extent[t] = key->bin.bins + INT64_C(2) * key->order + 1;
  }
  call->nspread = placed;
  for (int t = grid->ndims - 1; t >= 0; t--)
    if (!spread_key(call->job, t)) call->dimensions[placed++] = t;
  grid->cells = 1;
  for (int d = 0; d < grid->ndims; d++) {
    grid->pitch[call->dimensions[d]] = grid->cells;
    grid->cells *= grid->extent[call->dimensions[d]];
  }
  return grid->cells > 0 && grid->cells <= INT32_MAX;
}

/* ---- Folding ---- */

/* Where a pending sum belongs along one dimension of the job's grid, or -1 if nowhere. */
static int64_t home_of(const tally_plan_key *key, int64_t index) {
  if (!key) return index;
  return tally_deposit_cell(key->ends, (int32_t)key->bin.bins, (int32_t)index - key->order);
}

/* Some pending sums: those from `first` up to `end` in each dimension, from the fastest. */
typedef struct box {
  int64_t first[TALLY_MAX_DIMS], end[TALLY_MAX_DIMS];
} box;

/* Folds the box's row whose other indices are `at`. The states are left loose. */
static void fold_row(const deposit_call *call, deposit_thread *thread, const box *sums,
                     const int64_t *at) {
  const tally_plan *plan = call->job->plan;
  const int64_t *pitch = call->job->grid->pitch;
  int64_t row = 0, cell = 0;
  for (int d = 1; d < call->grid.ndims; d++) {
    const int t = call->dimensions[d];
    const int64_t home = home_of(spread_key(call->job, t), at[d]);
    if (home < 0) return;
    row += at[d] * call->grid.pitch[t];
    cell += home * pitch[t];
  }
  const int t = call->dimensions[0];
  const tally_plan_key *key = spread_key(call->job, t);
  const int64_t inner_end = tally_min(sums->end[0], key->order + key->bin.bins);
  for (int64_t i = sums->first[0], length = 0; i < sums->end[0]; i += length) {
    const int64_t home = home_of(key, i);
    length = i >= key->order && i < inner_end ? inner_end - i : 1;
    for (int32_t a = 0; home >= 0 && a < plan->naccumulators; a++)
      thread->keyed.table.kernels->drain_to_states[true](
          thread->keyed.table.states + (cell + home * pitch[t]) * plan->state_words +
              plan->accumulators[a].offset,
          pitch[t] * plan->state_words,
          (tally_word *)thread->pending + a * call->grid.cells + row + i, length);
  }
}

static void fold(const deposit_call *call, deposit_thread *thread, const box *sums) {
  int64_t at[TALLY_MAX_DIMS];
  memcpy(at, sums->first, sizeof at);
  for (int d = 0; d < call->grid.ndims;) {
    fold_row(call, thread, sums, at);
    for (d = 1; d < call->grid.ndims && ++at[d] == sums->end[d]; d++) at[d] = sums->first[d];
  }
}

static void fold_points(const deposit_call *call, deposit_thread *thread, int64_t corner) {
  box points = {0};
  for (int d = 0; d < call->grid.ndims; d++) {
    const int64_t extent = call->grid.extent[call->dimensions[d]];
    points.first[d] = corner % extent;
    points.end[d] = points.first[d] + 1 + (d < call->nspread ? call->order : 0);
    corner /= extent;
  }
  fold(call, thread, &points);
}

/* ---- The threads ---- */

/* Returns the bytes of a thread's memory. If `base` is not NULL, it also prepares that memory. */
static int64_t open_thread(deposit_thread *thread, void *base, const deposit_call *call) {
  const tally_plan *plan = call->job->plan;
  const tally_host *host = call->keyed.team.host;
  const int64_t tile = call->keyed.tiling.tile;
  tally_keyed_thread *keyed = &thread->keyed;
  tally_suballocator memory = {base};
  tally_suballocate(&memory, 1, sizeof *thread);
  tally_reducer_open(&keyed->reducer, &memory, (tally_evaluation){host, plan->evaluation, tile});
  keyed->bad = (tally_bad_key){INT64_MAX};
  keyed->columns = tally_suballocate(&memory, tally_tile_columns(plan), sizeof(tally_word *));
  keyed->cells = tally_suballocate(&memory, tile, sizeof(tally_word));
  keyed->uniform_key = tally_suballocate(&memory, tile, sizeof(tally_word));
  keyed->fractions = tally_suballocate(&memory, plan->nkeys * tile, sizeof(tally_word));
  keyed->table = (tally_keyed_table){.kernels = host->kernels->keys};
  keyed->table.masked = tally_suballocate(&memory, tile, sizeof(tally_word));
  keyed->table.states = tally_suballocate(&memory, tally_table_bytes(call->job), 1);
  /* The kernel of order 2 adds a zero to the word after each row. */
  const int64_t words = plan->naccumulators * call->grid.cells + 1;
  thread->pending = tally_suballocate(&memory, words, sizeof(double));
  if (base) memset(thread->pending, 0, words * sizeof(double));
  if (base) memset(keyed->table.states, 0, tally_table_bytes(call->job));
  return memory.used;
}

static void add_tile(const deposit_call *call, deposit_thread *thread,
                     const tally_keyed_tile *tile) {
  const tally_plan *plan = call->job->plan;
  const tally_keyed_table *table = &thread->keyed.table;
  tally_deposit deposit = {.count = tile->count};
  for (int d = 0; d < call->nspread; d++) {
    const int t = call->dimensions[d];
    deposit.fractions[d] =
        thread->keyed.fractions + (t - call->grid.naxes) * call->keyed.tiling.tile;
    deposit.pitch[d] = call->grid.pitch[t];
  }
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const int32_t *operands = plan->accumulators[a].operands;
    deposit.cells = operands[TALLY_MASK] == TALLY_NONE ? tile->cells : table->masked;
    if (operands[TALLY_MASK] != TALLY_NONE)
      table->kernels->apply_mask(table->masked, tile->cells,
                                 tile->columns[plan->slot_of[operands[TALLY_MASK]]], tile->count);
    deposit.values = tile->columns[plan->slot_of[operands[TALLY_VALUE]]];
    deposit.sums = thread->pending + a * call->grid.cells;
    table->kernels->deposit[call->order - 1][call->nspread - 1](&deposit);
  }
}

static void fill_table(void *data, int32_t number) {
  const deposit_call *call = data;
  const tally_keyed_call *keyed = &call->keyed;
  deposit_thread *thread = tally_team_memory(&keyed->team, number);
  tally_sweep *sweep = &thread->keyed.reducer.sweep;
  open_thread(thread, thread, call);
  tally_sweep_begin(sweep, call->job->blocks, call->job->values, &keyed->tiling);
  tally_sweep_start(sweep, tally_part_start(&keyed->units, number, keyed->team.size),
                    tally_part_start(&keyed->units, number + 1, keyed->team.size));
  int64_t pick = ELEMENTS_PER_FOLD; /* counted from the next tile's first element */
  uint64_t picks = 0;
  for (tally_keyed_tile tile; tally_next_keyed_tile(keyed, &thread->keyed, &tile);) {
    add_tile(call, thread, &tile);
    for (; pick < tile.count;
         pick += (int64_t)(tally_scramble(++picks) % (UINT64_C(2) * ELEMENTS_PER_FOLD)))
      if (tile.cells[pick].integer >= 0) fold_points(call, thread, tile.cells[pick].integer);
    pick -= tile.count;
  }
  box all = {0};
  for (int d = 0; d < call->grid.ndims; d++) all.end[d] = call->grid.extent[call->dimensions[d]];
  fold(call, thread, &all);
}

tally_status tally_host_deposit(tally_backend *self, const tally_table_job *job, bool *done,
                                tally_error *error) {
  tally_host *host = (tally_host *)self;
  deposit_call call = {{{host}, .strategy = TALLY_STRATEGY_PRIVATE}, job, *job, *job->grid};
  if (!tally_host_is_tuned(host) || !lay_out(&call)) return TALLY_OK;
  tally_keyed_call *keyed = &call.keyed;
  call.padded.grid = &call.grid;
  keyed->job = &call.padded;
  int64_t cost = POINT_COST * (int64_t)job->plan->naccumulators;
  for (int d = 0; d < call.nspread; d++) cost *= call.order + 1;
  keyed->units = tally_units_of(job->blocks, job->plan->cost + cost);
  keyed->tiling = tally_choose_keyed_tiling(keyed);

  const int64_t elements = job->blocks->elements;
  const int64_t threads =
      tally_forced(self, TALLY_STRATEGY_PRIVATE)
          ? tally_host_threads(host)
          : tally_min(tally_threads_worth(host, elements, job->plan->cost + cost),
                      1 + elements / (ELEMENTS_PER_CELL * call.grid.cells));
  deposit_thread sizing;
  keyed->team = tally_team_fit(host, threads, open_thread(&sizing, NULL, &call), 0);
  if (tally_team_spare_bytes(&keyed->team) < 0) return TALLY_OK;
  TALLY_TRY(tally_team_reserve(&keyed->team, error));
  tally_team_run(&keyed->team, fill_table, &call);
  TALLY_TRY(tally_team_status(&keyed->team, error));
  keyed->job = job;
  TALLY_TRY(tally_deliver_keys(keyed, error));
  tally_team_count_pass(&keyed->team, keyed->tiling.tile);
  *done = true;
  return TALLY_OK;
}
