/* The arguments of the kernels for axis and keyed reductions. A cell's state has the same layout as
 * in a result. Pointers are to device memory, unless they are said to be pinned. */
#ifndef TALLY_OFFLOAD_INTERFACE_TABLES_H
#define TALLY_OFFLOAD_INTERFACE_TABLES_H

#include "offload/interface/lines.h"
#include "offload/interface/outputs.h"
#include "offload/interface/tuning.h"
#include "ops/deposits.h"

/* One accumulator. */
typedef struct tally_cell_accumulator {
  tally_form form;
  int32_t offset;        /* of its state in a cell's */
  int32_t mask, value;   /* slots, or TALLY_NONE */
  int32_t extras, pairs; /* where its extras' slots, and its pairs, start in `lists` */
} tally_cell_accumulator;

/* One per-result node, which is computed from a finished state. Its operands are nodes too. */
typedef struct tally_result_instruction {
  tally_op op;
  int32_t real;
  int32_t arg[3];
  tally_reading reading; /* if the operation is READING */
} tally_result_instruction;

/* The plan as these kernels read it: how a cell's state is added to, merged and finished. */
typedef struct tally_cell_plan {
  const tally_cell_accumulator *accumulators;
  const tally_result_instruction *instructions;
  const int32_t *lists;
  int32_t naccumulators, ninstructions;
  int32_t first_node; /* that of the first instruction */
  int32_t words;      /* of a state */

  /* If some accumulator needs its elements' positions. */
  int32_t index_view;  /* the first of the records' views of global indices */
  tally_word *indices; /* scratch: a word for each dimension and each thread of a launch */
} tally_cell_plan;

/* ---- Axes ------------------------------------------------------------------------------------ */

/* Team memory for the workers' states, or for a cached table. It leaves 4,096 words for slots. */
enum { TALLY_STATE_WORDS = 1536 };

/* Where a task leaves the state of each of its lines. */
typedef enum tally_axes_ending {
  TALLY_END_FROM_SLOTS, /* the same as the next, by kernels/tables/short_lines.h */
  TALLY_END_IN_ARRAYS,  /* every output is a plain reading, and a task has whole lines */
  TALLY_END_BY_LINE,    /* partial state: part * pitch + line - first_line */
  TALLY_END_BY_TASK     /* partial state: (task - first_task) * pitch + the line in the task */
} tally_axes_ending;

typedef struct tally_axes_args {
  tally_pass_args pass;
  tally_cell_plan plan;
  int32_t cell_view;
  int32_t workers;     /* the most that a task uses; each has one state */
  tally_word *states;  /* those of every team, or NULL if they are in team memory */
  int32_t plain_bytes; /* of an element, if the plan only sums one column; or 0 */

  /* Unless `term_limit` is 0, a term of an integer sum outside the range that jobs/watch.h gives
   * it sets `exceeded`, which is pinned. */
  uint64_t term_limit;
  int32_t *exceeded;

  int64_t first_task, end_task;
  const tally_word *carry; /* the first line's state from earlier batches, or NULL */

  tally_axes_ending ending;
  tally_word *partials;
  int64_t pitch, first_line;
  tally_output_arrays arrays;
} tally_axes_args;

/* ---- Keys ------------------------------------------------------------------------------------ */

/* A key that is a bin() with the same bounds for all elements is found in registers. That spares
 * the slots of its intermediate values, and so leaves room for a larger tile. */
typedef enum tally_key_source {
  TALLY_KEY_IN_SLOT,
  TALLY_KEY_BINS,     /* the slot has the real to be binned */
  TALLY_KEY_BINS_F32, /* the same, for TALLY_OP_CAP_F32 */
  TALLY_KEY_SPREAD    /* it is taken as 0; kernels/tables/deposit.h adds the offsets of its cells */
} tally_key_source;

/* The other operands of the operations in ops/bins.h. */
typedef struct tally_even_bins {
  double last_edge, hi, lo, per_unit, step;
} tally_even_bins;

typedef struct tally_cell_key {
  int64_t count;
  int32_t slot;
  int16_t source; /* a tally_key_source */
  int16_t binned;
  tally_even_bins bins;
} tally_cell_key;

/* A spread key of a `deposit` plan (plan/compound.h). */
typedef struct tally_spread_key {
  double lo, hi, per_unit;
  int32_t slot; /* of the positions */
  int32_t order, bins;
  int32_t pitch; /* cells */
  tally_ends ends;
} tally_spread_key;

/* A key that is out of range: which of the plan's keys it is, and its value. */
typedef struct tally_key_report {
  int64_t key, value;
} tally_key_report;

/* The spare states that a team has for the segments of full buckets (kernels/tables/sort.h), and
 * the states that each worker has in the pool of kernels/tables/handles.h. */
enum { TALLY_SPARE_STATES = 64, TALLY_WORKER_STATES = 2 };

/* How a team sorts a tile by cell (kernels/tables/sort.h). A cached table has a bucket for each
 * state. Any other has two for each element of the tile, into which its cells are `hashed`. */
typedef struct tally_sort_layout {
  int32_t buckets; /* 0 if threads add atomically instead */
  int32_t hashed;
  int32_t segment_bits; /* a cell's elements are cut into segments of at most 2 to this power */
  int32_t nspares;
  int32_t counts, tags, filled, order, spares; /* the word of team memory where each starts */
} tally_sort_layout;

typedef struct tally_keys_args {
  tally_pass_args pass;
  tally_cell_plan plan;
  tally_cell_key keys[TALLY_MAX_DIMS];
  int32_t nkeys;
  tally_spread_key spread[TALLY_MOST_SPREAD_KEYS]; /* from the fastest; the unused have order 0 */
  /* Slots. `corner` has the cell that each element would have if all its keys were 0, and is
   * negative if that is always 0. The kernel writes each element's cell to `cell`, which
   * reuses either that slot or the first key's. */
  int32_t filter, corner, cell;

  /* Keys out of range. Elements are numbered through all blocks, and the pointers are pinned. */
  int32_t element_view;        /* generates those numbers; TALLY_NONE if such keys are dropped */
  int64_t *first_bad_elements; /* each team's first with such a key, or INT64_MAX */
  int64_t element_to_report;   /* the one whose key goes to `report`, or TALLY_NONE */
  tally_key_report *report;

  /* Copies of the table, one after another. If tables are cached, each team has one, and only the
   * first `written` hold anything. Otherwise all have been cleared. */
  tally_word *tables;
  int64_t cells;
  int32_t written;
  int32_t cached_at; /* the word of team memory where a team's copies start, or TALLY_NONE */
  int32_t copies;    /* for threads to spread over, cached or else in `tables`; a power of two */

  /* A sorted tile is added to the team's cached copies, to its own one of `tables`, or to the one
   * table that has `handles` (kernels/tables/handles.h). `tables` is then the pool. */
  tally_sort_layout sort;
  int32_t workers;    /* the most threads of a team that add to states */
  tally_word *spares; /* those of every team, or NULL if they are in team memory */
  int64_t *handles;   /* those of the cells, and then of every worker; or NULL */
} tally_keys_args;

/* ---- Work on finished states ----------------------------------------------------------------- */

typedef enum tally_cells_phase {
  TALLY_CELLS_CLEAR,  /* empties `count` states, and sets any handles */
  TALLY_CELLS_JOIN,   /* merges the partial states of some tasks into the copies of a table */
  TALLY_CELLS_FINISH, /* merges the copies of each state, and writes or stages the outputs */
  TALLY_CELLS_STORE   /* writes outputs that the host has staged */
} tally_cells_phase;

typedef struct tally_cells_args {
  tally_cells_phase phase;
  tally_cell_plan plan;
  tally_pass_args pass; /* only its records are used */
  int32_t cell_view;

  /* Copy c of item i is at states + i * item_pitch + c * copy_pitch. */
  tally_word *states;
  int64_t count, item_pitch, copy_pitch;
  int32_t copies;
  int32_t width;    /* items that a team takes at a time */
  int64_t *handles; /* by cell, if the states are a pool, with one copy; or NULL */

  /* To join. */
  const tally_word *partials;
  int64_t first_task, end_task, task_pitch;
  bool fresh; /* the states hold nothing yet */

  /* To finish. Item i is cell first + i, or else that line of the only record. */
  bool by_line;
  bool unnormalised; /* a real sum's high word may not be the double nearest its total */
  int64_t first;
  tally_word *carry;             /* receives the last item, which is not complete; or NULL */
  const tally_word *call_values; /* by node; NULL if every output is a plain reading */
  tally_word *node_values;       /* `width` for each instruction and team */
  tally_output_arrays arrays;

  /* Pinned, for each item; NULL unless the host needs them. */
  int64_t *staged_cells;
  tally_word *staged_states;
  tally_word *staged_values; /* `count` for each output in turn */
} tally_cells_args;

#endif
