/* A keyed reduction of any plan on the CPU.
 *
 * Each thread reads a share of the elements, works out their cells (cells.c), and adds them to a
 * table (table.h). The strategies differ in whose table that is. Nothing reaches the caller until
 * every element has been seen (deliver.c). */
#ifndef TALLY_HOST_KEYS_CALL_H
#define TALLY_HOST_KEYS_CALL_H

#include "host/host.h"
#include "host/keys/table.h"
#include "host/worker.h"

/* A thread's elements, sorted by the threads that own their cells. */
typedef struct tally_outbox {
  int32_t *columns, ncolumns;  /* those of a batch that the accumulators read */
  tally_word *staged, *sorted; /* `round` words for each of them, and then for the cells */
  int32_t *owners, *order;
  int32_t *ends; /* per owner */
  bool more;     /* the thread's share has not ended */
} tally_outbox;

typedef struct tally_keyed_thread {
  tally_worker *worker;
  tally_keyed_table table;
  tally_outbox outbox;
  const tally_word **columns;      /* of a batch */
  tally_word *cells, *uniform_key; /* a tile each */
  tally_word *places;              /* a tile for each dimension, and one for the block's id */
  tally_word *values;              /* like the job's */
  int64_t block;                   /* whose per-block values are among them, or TALLY_NONE */
  tally_bad_key bad;               /* the first in its share; `block` is INT64_MAX if none */
} tally_keyed_thread;

typedef struct tally_keyed_call {
  tally_host *host;
  const tally_table_job *job;
  tally_strategy strategy;
  bool forced;
  int32_t nthreads, ndeliverers;
  bool has_positions;
  tally_division division;
  tally_tiling tiling;
  int64_t round; /* the elements that a thread partitions at a time */
  int64_t thread_bytes;
} tally_keyed_call;

static inline tally_keyed_thread *tally_keyed_thread_at(const tally_keyed_call *call,
                                                        int32_t number) {
  return (tally_keyed_thread *)(call->host->workspace + number * call->thread_bytes);
}

static inline int64_t tally_keyed_table_bytes(const tally_table_job *job) {
  return job->grid->cells * job->plan->state_words * (int64_t)sizeof(tally_word);
}

/* What the threads' workers run. */
static inline const tally_plan *tally_keyed_pass(const tally_keyed_call *call) {
  const tally_plan *plan = call->job->plan;
  return call->strategy == TALLY_STRATEGY_BLOCKS ? plan : plan->evaluation;
}

/* ---- choice.c ---- */

/* The threads worth starting for this much work, in the unit of a plan's cost. */
int32_t tally_keyed_threads(const tally_host *host, int64_t elements, int64_t cost, bool forced);

/* Sets the threads too. `by_block` says whether the strategy `blocks` can run the job. */
void tally_choose_keyed_strategy(tally_keyed_call *call, bool by_block);
tally_tiling tally_choose_keyed_tiling(const tally_keyed_call *call);

/* ---- run.c ---- */

/* Whether one of the strategies that can run any job is forced. */
static inline bool tally_general_is_forced(const tally_backend *backend) {
  return tally_forced(backend, TALLY_STRATEGY_CACHED) ||
         tally_forced(backend, TALLY_STRATEGY_PRIVATE) ||
         tally_forced(backend, TALLY_STRATEGY_PARTITIONED);
}

/* The most workspace that the context's limit allows. */
static inline int64_t tally_keyed_room(const tally_host *host) {
  return tally_ledger_room(host->backend.ledger) + host->workspace_bytes;
}

/* Records a pass in the statistics. */
void tally_keyed_count(tally_host *host, int32_t nthreads, int64_t tile);

/* Lays a thread out, with an empty table if that is its own, and its worker at its share. */
tally_keyed_thread *tally_keyed_thread_start(const tally_keyed_call *call, int32_t number);

/* ---- cells.c ---- */

/* Evaluates the thread's next tile. Returns false at the end of its share, or if a callback fails.
 * After a bad key it only looks for an earlier one, and returns no more batches. */
bool tally_next_batch(const tally_keyed_call *call, tally_keyed_thread *thread, tally_batch *batch);

/* To be called if some cell of that batch may be outside the table: its key may be bad. */
void tally_check_batch(const tally_keyed_call *call, tally_keyed_thread *thread);

/* Keeps the earlier of the two in `first`. */
void tally_note_bad_key(tally_bad_key *first, const tally_bad_key *bad, int ndims);

/* ---- The strategies ---- */

bool tally_block_keys_are_good(const tally_table_job *job);
void tally_fill_by_block(tally_keyed_call *call);
void tally_fill_private(tally_keyed_call *call);
void tally_fill_partitioned(tally_keyed_call *call);

int64_t tally_choose_round(const tally_keyed_call *call);
void tally_outbox_lay_out(tally_carver *memory, const tally_keyed_call *call, tally_outbox *outbox);

/* ---- deliver.c ---- */

/* Merges the threads' tables in order, into the job's states or arrays. */
void tally_keyed_deliver(tally_keyed_call *call);

/* Whether an output is a sum as it stands, which needs no evaluation. Sets its accumulator. */
bool tally_output_is_sum(const tally_plan *plan, int32_t output, int32_t *accumulator);

/* Stores `count` such sums, `pitch` words apart, along one dimension of a destination. */
void tally_store_sums(const tally_host *host, const tally_destination *destination, char *address,
                      int dimension, const tally_word *sums, int64_t pitch, int64_t count);

#endif
