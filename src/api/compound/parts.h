/* The result of a compound plan (plan/compound.h). It holds an ordinary result for each part, and
 * computes its outputs from those when they are read. */
#ifndef TALLY_API_COMPOUND_PARTS_H
#define TALLY_API_COMPOUND_PARTS_H

#include "api/chunks.h"
#include "api/guard.h"
#include "api/result.h"
#include "plan/compound.h"
#include "tally/exchange.h"

/* One quantile in one cell. Only the first two words outlast the search. */
typedef struct tally_quantile {
  tally_word value;
  int64_t found;
  /* It lies from `lo` to `hi`, which are in the order of search.c. `below` is the weight of the
   * elements before `lo`. */
  uint64_t lo, hi;
  tally_sum below;
  double total;
} tally_quantile;

typedef struct tally_part_result {
  tally_result *result;
  /* The rest is for a search. */
  tally_quantile *quantiles; /* for each cell, each of the search's */
  int64_t cells;
  int64_t prefixes; /* where they start in the `tables` */
  int32_t bits;     /* of a value, that a round looks at */
  int32_t shift;    /* the number of bits below those, in the current round */
  bool searching;   /* it needs another round */
} tally_part_result;

typedef struct tally_parts {
  tally_part_result *list;
  int64_t bytes;       /* of the whole result */
  tally_value *params; /* the caller's, and then the hidden ones */
  /* What parts fetch: the intermediates, each from its offset, and the searches' prefixes. */
  tally_word *tables;
  int64_t *offsets, table_words;
  double *edge_caches;
  /* The parts that an exchange merges. Their states lie end to end. */
  int32_t first_exchanged, end_exchanged;
  bool between_passes; /* tally_reduce_together is waiting for such an exchange */
} tally_parts;

static inline const tally_part *tally_part_of(const tally_result *result, int32_t number) {
  return &result->plain->compound->parts[number];
}

/* The part that finds an output which is a position, or NULL in an ordinary plan. */
static inline const tally_part *tally_part_of_position(const tally_plan *plan,
                                                       const tally_named_output *output) {
  return plan->compound ? &plan->compound->parts[plan->compound->links[output->node].part] : NULL;
}

static inline int tally_dimensions_of_position(const tally_plan *plan,
                                               const tally_named_output *output) {
  return plan->compound ? tally_part_of_position(plan, output)->plan.ndims : plan->ndims;
}

static inline tally_value tally_value_of(tally_word word, bool real) {
  return real ? (tally_value){.real = word.real} : (tally_value){.integer = word.integer};
}

/* Sets the two hidden parameters by which a part fetches from a table. */
static inline void tally_point_at_table(tally_value *params, const tally_word *table,
                                        int64_t words) {
  params[0] = (tally_value){.integer = (intptr_t)table};
  params[1] = (tally_value){.integer = tally_max(words - 1, 0)};
}

/* ---- parts.c ---- */

/* As tally_result_open, for a compound plan. `axes` is the grid of its single values. */
tally_result *tally_compound_open(tally_suballocator *memory, const tally_plan *plan,
                                  const tally_grid *axes);

void tally_parts_reset(const tally_result *result);

/* Merges the parts of results that are known to match. */
tally_status tally_parts_merge(const tally_result *into, const tally_result *from,
                               tally_error *error);

/* Refuses to add to the result of a staged plan, or to merge it. */
tally_status tally_refuse_staged(tally_error *error);

/* ---- cells.c ---- */

/* A cell of some table: its number among the kept axes, and along each of that table's keys. */
typedef struct tally_cell {
  int64_t axes;
  int64_t key[TALLY_MAX_KEYS];
} tally_cell;

/* Sets the cell with this number in a table, whose kept axes are counted too. */
void tally_cell_at(const tally_compound *compound, int32_t table, int64_t number, tally_cell *cell);

/* Computes the `count` nodes in the result's `needed` for a cell, into its `values`. The parts that
 * they read must be complete and extended. */
void tally_evaluate_cell(const tally_result *result, int32_t count, const tally_cell *cell);

/* The state of the part that a READING node comes from, for a cell. */
const tally_word *tally_state_of_reading(const tally_result *result, int32_t node,
                                         const tally_cell *cell);

/* Makes a part ready to be read. One of elements must have run; one of cells is run now. */
void tally_complete_part(const tally_result *result, int32_t number);

/* Binds the remembered parameters and completes every part, unless the result is `finished`. */
void tally_finish_parts(tally_result *result);

/* ---- search.c ---- */

/* The bits that each round of a search looks at, given the size of one bin's state. */
int32_t tally_search_bits(const tally_search *search, int64_t cells, int64_t state_words);

void tally_search_begin(const tally_result *result, int32_t number);

/* Sets the parameters and the prefixes of the next round. */
void tally_search_aim(const tally_result *result, int32_t number);

/* Tells the part where it will find the result's `tables`. */
void tally_search_locate(const tally_result *result, int32_t number, const tally_word *tables);

/* Takes the round's histogram from the part, and clears `searching` if it was the last. */
void tally_search_narrow(const tally_result *result, int32_t number);

/* ---- run.c ---- */

/* How the passes of a call are merged with those of other processes. `merge` may be NULL. */
typedef struct tally_merging {
  tally_merger merge;
  void *user;
  tally_chunks *chunks; /* what each pass reads in place of the call's blocks, or NULL */
} tally_merging;

/* Runs every stage. The result's `incoming_params` are set and bound, and the call's locations
 * prepared. With `merging`, the last thing that it does is to call that. */
tally_status tally_run_stages(const tally_guarded *call, tally_result *result,
                              tally_merging merging, tally_error *error);

/* After that, makes every intermediate ready for an elementwise plan, in the parts' `params`. */
tally_status tally_supply_intermediates(const tally_guarded *call, tally_result *result,
                                        tally_error *error);

/* ---- pass.c ---- */

/* Adds the call's elements to the parts from `first` up to `end`, except for searches that have
 * ended. After a failure, some of them may have changed. */
tally_status tally_reduce_parts(const tally_guarded *call, const tally_result *result,
                                int32_t first, int32_t end, tally_error *error);

/* ---- spread.c ---- */

/* Sets the offsets of all spread keys to 0, which is how tally_add_to_part needs and leaves them.
 */
void tally_clear_offsets(const tally_result *result);

/* As tally_result_add_call, for a part that has taken the call. If it has spread keys, it is added
 * to at each combination of their offsets. The call's `params` must be those of the result's parts.
 */
tally_status tally_add_to_part(const tally_guarded *call, const tally_result *result,
                               int32_t number, tally_error *error);

/* ---- temporary.c ---- */

/* Runs a compound plan into a result in the context's workspace, which lasts until the next call.
 * `spare` receives that many further bytes. The call's locations must have been prepared. */
tally_status tally_reduce_temporarily(const tally_guarded *call, const tally_plan *plan,
                                      const tally_grid *axes, int64_t spare_bytes, void **spare,
                                      tally_result **result, tally_error *error);

/* tally_reduce_into, for a job that has passed its checks. */
tally_status tally_compound_into(const tally_guarded *call, const tally_table_job *job,
                                 tally_error *error);

#endif
