/* A keyed reduction of any plan on the CPU.
 *
 * Each thread evaluates a share of the elements, works out their cells (cells.c), and adds them to
 * a table (table.h). The strategies differ in whose table that is. Nothing reaches the caller until
 * every element has been seen, so a bad key changes nothing. Start at tally_host_keys in run.c. */
#ifndef TALLY_HOST_CALLS_KEYS_CALL_H
#define TALLY_HOST_CALLS_KEYS_CALL_H

#include "host/accumulate/reducer.h"
#include "host/calls/keys/table.h"
#include "host/deliver/deliver.h"

/* For `partitioned`: a thread's elements of one round, sorted by the owners of their cells. */
typedef struct tally_sorted_round {
  int32_t *columns, ncolumns;  /* those of a tile that the accumulators read */
  tally_word *staged, *sorted; /* `round` words for each of them, and then for the cells */
  int32_t *owners, *order;     /* per element */
  int32_t *ends;               /* per owner: where its elements end in `sorted` */
  bool more;                   /* the thread's share has not ended */
} tally_sorted_round;

typedef struct tally_keyed_thread {
  /* Only the strategy `blocks` reduces with this. The others use just its sweep, which loads and
   * evaluates their tiles. It comes first because the team looks there for a thread's error. */
  tally_reducer reducer;
  tally_keyed_table table;
  tally_sorted_round outgoing;
  const tally_word **columns; /* of a tile */
  tally_word *cells;          /* the cell of each element of a tile */
  tally_word *uniform_key;    /* a tile, to spread a key that is the same throughout a block */
  tally_word *fractions;      /* for deposit.c: a tile for each key */
  tally_bad_key bad;          /* the first in its share; `block` is INT64_MAX if none */
} tally_keyed_thread;

typedef struct tally_keyed_call {
  tally_team team;
  const tally_table_job *job;
  tally_strategy strategy;
  bool has_positions;
  bool sparse; /* see tally_table_is_sparse */
  tally_units units;
  tally_tiling tiling;
  int64_t round; /* the elements that a thread partitions at a time */
} tally_keyed_call;

/* The plan whose program the threads run. Only `blocks` accumulates within that program. */
static inline const tally_plan *tally_evaluated_plan(const tally_keyed_call *call) {
  const tally_plan *plan = call->job->plan;
  return call->strategy == TALLY_STRATEGY_BLOCKS ? plan : plan->evaluation;
}

/* ---- choose.c ---- */

/* Sets the strategy and the size of the team. `by_block` says whether `blocks` can run the job. */
void tally_choose_keyed_strategy(tally_keyed_call *call, bool by_block);
/* For a team whose size is settled: sets a strategy in which each thread has a table of its own, or
 * returns false if the job should rather run with another. */
bool tally_choose_own_tables(tally_keyed_call *call);
/* Whether the call has one table, too large to empty and read for the few cells that it reaches. */
bool tally_table_is_sparse(const tally_keyed_call *call);
tally_tiling tally_choose_keyed_tiling(const tally_keyed_call *call);

/* ---- run.c ---- */

/* Prepares a thread's memory, with an empty table if that is its own, and starts its sweep. */
tally_keyed_thread *tally_keyed_thread_start(const tally_keyed_call *call, int32_t number);
int64_t tally_keyed_thread_bytes(const tally_keyed_call *call);

/* Adds the tiles that are left in the thread's sweep to its own table. */
void tally_fill_table(const tally_keyed_call *call, tally_keyed_thread *thread);

/* Reports the first bad key, or else delivers the threads' tables. */
tally_status tally_deliver_keys(const tally_keyed_call *call, tally_error *error);

/* Whether each element of a job must find its own cell, there being no faster way to run it. */
bool tally_keys_are_scattered(tally_host *host, const tally_table_job *job);

/* ---- cells.c ---- */

/* Evaluates the thread's next tile. Returns false at the end of its share, or if a callback fails.
 * After a bad key it returns no more tiles, and only looks for an earlier bad key. */
bool tally_next_keyed_tile(const tally_keyed_call *call, tally_keyed_thread *thread,
                           tally_keyed_tile *tile);

/* Looks for bad keys in the tile that was evaluated last. It must be called if any of that tile's
 * cells is outside the table. */
void tally_check_keys(const tally_keyed_call *call, tally_keyed_thread *thread);

/* Keeps the earlier of the two in `first`. */
void tally_note_bad_key(tally_bad_key *first, const tally_bad_key *bad, int ndims);

/* ---- bins.c ---- */

/* Values whose bins, times the pitch, are added to their cells. */
typedef struct tally_binned_values {
  tally_word *cells, *fractions; /* only a spread key writes the latter */
  const tally_word *values;
  int64_t count, pitch;
  bool first; /* the cells start from zero */
} tally_binned_values;

void tally_add_bins(const tally_sweep *sweep, const tally_plan_key *key, tally_binned_values run);

/* ---- blocks.c ---- */

/* Whether every key is the same throughout each block, and none is bad. */
bool tally_block_keys_are_good(const tally_table_job *job);
void tally_fill_by_block(void *data, int32_t number);

/* ---- partitioned.c ---- */

int64_t tally_choose_round(const tally_keyed_call *call);
void tally_round_open(tally_sorted_round *outgoing, tally_suballocator *memory,
                      const tally_keyed_call *call);
void tally_fill_partitioned(tally_keyed_call *call);

#endif
