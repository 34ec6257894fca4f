/* The strategy `partitioned`: one table, of which each thread owns some cells.
 *
 * In each round, every thread evaluates some of its elements and sorts them by owner. Then every
 * owner takes its part of each thread's, in the order of the threads. No two threads write the same
 * cell, and the order of additions is fixed. */
#include "host/keys/call.h"

#include <string.h>

/* Stretches of this many cells are dealt out by a hash, so that neighbouring keys, which are often
 * busy together, have different owners. A stretch is a whole number of cache lines. */
enum { STRETCH_BITS = 6 };

/* A round's two parallel regions should be small beside it, and it should stay in L2. */
enum { LONGEST_ROUND = 32768 };

int64_t tally_choose_round(const tally_keyed_call *call) {
  const int64_t tile = call->tiling.tile;
  const int64_t tile_bytes =
      2 * tile * (tally_batch_width(call->job->plan) + 1) * (int64_t)sizeof(tally_word);
  const int64_t tiles = tally_min(call->host->machine.l2_bytes / tile_bytes,
                                  tally_min(LONGEST_ROUND, call->job->blocks->elements / 8) / tile);
  return tally_max(tiles, 2) * tile;
}

static void list_column(tally_outbox *outbox, int32_t column) {
  for (int32_t c = 0; c < outbox->ncolumns; c++)
    if (outbox->columns[c] == column) return;
  outbox->columns[outbox->ncolumns++] = column;
}

static void list_columns(const tally_keyed_call *call, tally_outbox *outbox) {
  const tally_plan *plan = call->job->plan;
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_accumulator *accumulator = &plan->accumulators[a];
    for (int32_t i = 0; i < TALLY_EXTRAS + accumulator->form.nextras; i++)
      if (accumulator->operands[i] != TALLY_NONE)
        list_column(outbox, plan->slot_of[accumulator->operands[i]]);
  }
  for (int w = 0; call->has_positions && w <= plan->ndims; w++)
    list_column(outbox, tally_place_column(plan, w));
}

void tally_outbox_lay_out(tally_carver *memory, const tally_keyed_call *call,
                          tally_outbox *outbox) {
  const int64_t width = tally_batch_width(call->job->plan);
  outbox->columns = tally_carve(memory, width, sizeof(int32_t));
  outbox->ends = tally_carve(memory, call->nthreads + 1, sizeof(int32_t));
  outbox->owners = tally_carve(memory, call->round, sizeof(int32_t));
  outbox->order = tally_carve(memory, call->round, sizeof(int32_t));
  outbox->staged = tally_carve(memory, (width + 1) * call->round, sizeof(tally_word));
  outbox->sorted = tally_carve(memory, (width + 1) * call->round, sizeof(tally_word));
  if (memory->base) list_columns(call, outbox);
}

/* An element without a cell goes to the owner after the last, which is nobody. */
static int32_t owner_of(uint64_t cell, uint64_t ncells, int32_t nthreads) {
  const uint32_t hash = (uint32_t)(cell >> STRETCH_BITS) * 0x9e3779b9U; /* the golden ratio */
  return cell >= ncells ? nthreads : (int32_t)((uint64_t)hash * (uint32_t)nthreads >> 32);
}

static int64_t stage(const tally_keyed_call *call, tally_keyed_thread *thread) {
  tally_outbox *outbox = &thread->outbox;
  int64_t count = 0;
  tally_batch batch;
  while (count + call->tiling.tile <= call->round &&
         (outbox->more = tally_next_batch(call, thread, &batch))) {
    for (int32_t c = 0; c <= outbox->ncolumns; c++)
      memcpy(outbox->staged + c * call->round + count,
             c < outbox->ncolumns ? batch.columns[outbox->columns[c]] : batch.cells,
             batch.count * sizeof(tally_word));
    count += batch.count;
    if (thread->table.kernels->any_outside(batch.cells, batch.count, thread->table.ncells))
      tally_check_batch(call, thread);
  }
  return count;
}

/* A stable counting sort. */
static void send(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const int32_t nthreads = call->nthreads;
  tally_keyed_thread *thread = tally_keyed_thread_at(call, number);
  const int64_t ncells = thread->table.ncells;
  const int64_t count = stage(call, thread);
  const tally_outbox outbox = thread->outbox;
  const tally_word *cells = outbox.staged + outbox.ncolumns * call->round;
  memset(outbox.ends, 0, (nthreads + 1) * sizeof *outbox.ends);
  for (int64_t i = 0; i < count; i++)
    outbox.ends[outbox.owners[i] = owner_of(cells[i].integer, ncells, nthreads)]++;
  for (int32_t owner = 0, start = 0; owner <= nthreads; owner++) {
    const int32_t length = outbox.ends[owner];
    outbox.ends[owner] = start;
    start += length;
  }
  for (int32_t i = 0; i < count; i++) outbox.order[outbox.ends[outbox.owners[i]]++] = i;
  for (int32_t c = 0; c <= outbox.ncolumns; c++)
    call->host->kernels->keys->take(outbox.sorted + c * call->round,
                                    outbox.staged + c * call->round, outbox.order,
                                    outbox.ends[nthreads - 1]);
}

static void receive(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  tally_keyed_thread *thread = tally_keyed_thread_at(call, number);
  tally_batch batch = {.columns = thread->columns};
  for (int32_t sender = 0; sender < call->nthreads; sender++) {
    const tally_outbox *outbox = &tally_keyed_thread_at(call, sender)->outbox;
    const int64_t end = outbox->ends[number];
    for (int64_t first = number ? outbox->ends[number - 1] : 0; first < end; first += batch.count) {
      for (int32_t c = 0; c < outbox->ncolumns; c++)
        batch.columns[outbox->columns[c]] = outbox->sorted + c * call->round + first;
      batch.count = tally_min(end - first, call->tiling.tile);
      batch.cells = outbox->sorted + outbox->ncolumns * call->round + first;
      tally_keyed_table_add(&thread->table, &batch);
    }
  }
}

static void start(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  const tally_plan *plan = call->job->plan;
  const int64_t ncells = call->job->grid->cells;
  const int64_t first = tally_share(ncells, number, call->nthreads);
  tally_states_empty(
      plan, tally_keyed_thread_start(call, number)->table.states + first * plan->state_words,
      tally_share(ncells, number + 1, call->nthreads) - first);
}

void tally_fill_partitioned(tally_keyed_call *call) {
  tally_host_spread(call->host, call->nthreads, start, call);
  for (bool more = true; more;) {
    tally_host_spread(call->host, call->nthreads, send, call);
    tally_host_spread(call->host, call->nthreads, receive, call);
    more = false;
    for (int32_t t = 0; t < call->nthreads; t++)
      more |= tally_keyed_thread_at(call, t)->outbox.more;
  }
}
