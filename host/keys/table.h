/* A table of states, as one thread adds elements to it. */
#ifndef TALLY_HOST_KEYS_TABLE_H
#define TALLY_HOST_KEYS_TABLE_H

#include "base/carver.h"
#include "host/keys/kernels.h"
#include "plan/program.h"

/* At most a tile of elements. Its columns are the slots of the plan's evaluation and then, if the
 * plan has positions, the elements' indices and their block's id. */
typedef struct tally_batch {
  int64_t count;
  const tally_word *cells; /* an element whose cell is not in the table is left out */
  const tally_word **columns;
} tally_batch;

static inline int32_t tally_place_column(const tally_plan *plan, int word) {
  return plan->evaluation->program->nslots + word;
}

static inline int32_t tally_batch_width(const tally_plan *plan) {
  return tally_place_column(plan, plan->ndims + 1);
}

static inline bool tally_is_position(const tally_form *form) {
  return form->primitive == TALLY_ARGMIN || form->primitive == TALLY_ARGMAX;
}

/* What one accumulator takes from a batch: the elements that its mask selects. */
typedef struct tally_selected {
  const tally_accumulator *accumulator;
  int64_t count;
  const tally_word *cells;
  const tally_word *const *operands; /* the value is NULL for moments without a weight */
  const tally_word *const *places;   /* of a position: the indices and the block's id */
  tally_word *states;                /* the accumulator's, in cell 0 */
  int64_t pitch;                     /* words from cell to cell */
} tally_selected;

typedef struct tally_keyed_table {
  const tally_plan *plan;
  const tally_keys_kernels *kernels;
  const struct tally_exact_kernels *exact;
  int64_t ncells, tile;
  tally_word *states; /* set by the caller */

  /* Per accumulator: plain sums that have yet to join the states, or NULL if it keeps none. */
  tally_word **pending;
  int64_t pending_elements, most_pending;
  bool pending_used, replicated; /* there are some; and beyond the first replica */

  /* Room for the elements that a mask selects. */
  int32_t *picks;
  tally_word *masked, *run_cells, *run_totals; /* a tile each */
  tally_word *selected;                        /* a tile for each column, and one for the cells */
  int64_t *selected_for;                       /* per column: the selection that it holds */
  int64_t selections;
  const tally_word **operands;
  tally_sum *spare; /* one state */
} tally_keyed_table;

/* ---- table.c ---- */

/* The bytes of pending sums that a cached table has for each cell, without replicas. */
int64_t tally_pending_bytes(const tally_plan *plan);

/* `table` has its first five fields set. If there is memory, the pending sums are emptied. */
void tally_keyed_table_lay_out(tally_carver *memory, tally_keyed_table *table, bool cached);

/* Returns false only if every cell was in the table. */
bool tally_keyed_table_add(tally_keyed_table *table, const tally_batch *batch);

/* Moves all pending sums into the states, for good. */
void tally_keyed_table_close(tally_keyed_table *table);

/* ---- scatter.c ---- */

/* Any accumulator but a sum, element by element. */
void tally_scatter_elements(const tally_selected *feed);

/* ---- moments.c ---- */

int64_t tally_pending_moments_words(const tally_form *form);
void tally_scatter_moments(const tally_selected *feed, tally_word *pending, tally_sum *spare);
void tally_fold_pending_moments(const tally_accumulator *accumulator, tally_word *state,
                                const tally_word *pending, tally_sum *spare);

#endif
