/* The strategy `partitioned`: one table, of which each thread owns some cells.
 *
 * In each round, every thread evaluates some of its elements and sorts them by owner. Then every
 * owner takes its part of each thread's, in the order of the threads. No two threads write the same
 * cell, and the order of additions is fixed. */
#include "host/calls/keys/call.h"

#include <string.h>

/* Cells are dealt to their owners by a hash, 2^6 at a time. So nearby keys, which are often busy
 * together, have different owners, and yet no two owners share a cache line. */
enum { DEALT_BITS = 6 };

/* A round should be long beside the cost of its two parallel regions, and yet stay in L2. */
enum { LONGEST_ROUND = 32768 };

int64_t tally_choose_round(const tally_keyed_call *call) {
  const int64_t tile = call->tiling.tile;
  const int64_t tile_bytes =
      2 * tile * (tally_tile_columns(call->job->plan) + 1) * (int64_t)sizeof(tally_word);
  const int64_t tiles = tally_min(call->team.host->cpu.l2_bytes / tile_bytes,
                                  tally_min(LONGEST_ROUND, call->job->blocks->elements / 8) / tile);
  return tally_max(tiles, 2) * tile;
}

static void list_column(tally_sorted_round *outgoing, int32_t column) {
  for (int32_t c = 0; c < outgoing->ncolumns; c++)
    if (outgoing->columns[c] == column) return;
  outgoing->columns[outgoing->ncolumns++] = column;
}

static void list_columns(const tally_keyed_call *call, tally_sorted_round *outgoing) {
  const tally_plan *plan = call->job->plan;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    for (int32_t i = 0; i < TALLY_EXTRAS + accumulator->form.nextras; i++)
      if (accumulator->operands[i] != TALLY_NONE)
        list_column(outgoing, plan->slot_of[accumulator->operands[i]]);
  }
  for (int w = 0; call->has_positions && w <= plan->ndims; w++)
    list_column(outgoing, tally_position_column(plan, w));
}

void tally_round_open(tally_sorted_round *outgoing, tally_suballocator *memory,
                      const tally_keyed_call *call) {
  const int64_t width = tally_tile_columns(call->job->plan);
  outgoing->columns = tally_suballocate(memory, width, sizeof(int32_t));
  outgoing->ends = tally_suballocate(memory, call->team.size + 1, sizeof(int32_t));
  outgoing->owners = tally_suballocate(memory, call->round, sizeof(int32_t));
  outgoing->order = tally_suballocate(memory, call->round, sizeof(int32_t));
  outgoing->staged = tally_suballocate(memory, (width + 1) * call->round, sizeof(tally_word));
  outgoing->sorted = tally_suballocate(memory, (width + 1) * call->round, sizeof(tally_word));
  outgoing->ncolumns = 0;
  outgoing->more = false;
  if (memory->base) list_columns(call, outgoing);
}

/* An element without a cell goes to the owner after the last, which is nobody. */
static int32_t owner_of(int64_t cell, int64_t ncells, int32_t nthreads) {
  const uint32_t hash = (uint32_t)(cell >> DEALT_BITS) * 0x9e3779b9U; /* the golden ratio */
  return !tally_key_in_range(cell, ncells) ? nthreads
                                           : (int32_t)((uint64_t)hash * (uint32_t)nthreads >> 32);
}

/* Evaluates a round's tiles, and copies their columns and cells together. Returns their count. */
static int64_t stage(const tally_keyed_call *call, tally_keyed_thread *thread) {
  tally_sorted_round *outgoing = &thread->outgoing;
  int64_t count = 0;
  tally_keyed_tile tile;
  while (count + call->tiling.tile <= call->round &&
         (outgoing->more = tally_next_keyed_tile(call, thread, &tile))) {
    for (int32_t c = 0; c <= outgoing->ncolumns; c++)
      memcpy(outgoing->staged + c * call->round + count,
             c < outgoing->ncolumns ? tile.columns[outgoing->columns[c]] : tile.cells,
             tile.count * sizeof(tally_word));
    count += tile.count;
    if (thread->table.kernels->any_outside(tile.cells, tile.count, thread->table.ncells))
      tally_check_keys(call, thread);
  }
  return count;
}

/* Sorts the thread's next elements by owner, with a stable counting sort. */
static void send(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const int32_t nthreads = call->team.size;
  tally_keyed_thread *thread = tally_team_memory(&call->team, number);
  const int64_t ncells = thread->table.ncells;
  const int64_t count = stage(call, thread);
  const tally_sorted_round outgoing = thread->outgoing;
  const tally_word *cells = outgoing.staged + outgoing.ncolumns * call->round;
  memset(outgoing.ends, 0, (nthreads + 1) * sizeof *outgoing.ends);
  for (int64_t i = 0; i < count; i++)
    outgoing.ends[outgoing.owners[i] = owner_of(cells[i].integer, ncells, nthreads)]++;
  for (int32_t owner = 0, start = 0; owner <= nthreads; owner++) {
    const int32_t length = outgoing.ends[owner];
    outgoing.ends[owner] = start;
    start += length;
  }
  for (int32_t i = 0; i < count; i++) outgoing.order[outgoing.ends[outgoing.owners[i]]++] = i;
  for (int32_t c = 0; c <= outgoing.ncolumns; c++)
    thread->table.kernels->take(outgoing.sorted + c * call->round,
                                outgoing.staged + c * call->round, outgoing.order,
                                outgoing.ends[nthreads - 1]);
}

static const tally_sorted_round *round_of(const tally_keyed_call *call, int32_t number) {
  const tally_keyed_thread *thread = tally_team_memory(&call->team, number);
  return &thread->outgoing;
}

/* Adds the elements that this thread owns to the table. */
static void receive(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  tally_keyed_thread *thread = tally_team_memory(&call->team, number);
  tally_keyed_tile tile = {.columns = thread->columns};
  for (int32_t sender = 0; sender < call->team.size; sender++) {
    const tally_sorted_round *outgoing = round_of(call, sender);
    const int64_t end = outgoing->ends[number];
    for (int64_t first = number ? outgoing->ends[number - 1] : 0; first < end;
         first += tile.count) {
      for (int32_t c = 0; c < outgoing->ncolumns; c++)
        tile.columns[outgoing->columns[c]] = outgoing->sorted + c * call->round + first;
      tile.count = tally_min(end - first, call->tiling.tile);
      tile.cells = outgoing->sorted + outgoing->ncolumns * call->round + first;
      tally_keyed_table_add(&thread->table, &tile);
    }
  }
}

static void start(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const tally_plan *plan = call->job->plan;
  const tally_share cells = tally_share_of(call->job->grid->cells, number, call->team.size);
  tally_word *states = tally_keyed_thread_start(call, number)->table.states;
  tally_states_empty(plan, states + cells.first * plan->state_words, cells.end - cells.first);
}

void tally_fill_partitioned(tally_keyed_call *call) {
  tally_team_run(&call->team, start, call);
  for (bool more = true; more;) {
    tally_team_run(&call->team, send, call);
    tally_team_run(&call->team, receive, call);
    more = false;
    for (int32_t t = 0; t < call->team.size; t++) more |= round_of(call, t)->more;
  }
}
