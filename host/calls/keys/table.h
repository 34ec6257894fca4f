/* A table of states, as one thread adds tiles of keyed elements to it. */
#ifndef TALLY_HOST_CALLS_KEYS_TABLE_H
#define TALLY_HOST_CALLS_KEYS_TABLE_H

#include "host/accumulate/plain.h"
#include "host/kernels/keys/kernels.h"

/* Elements with their cells. The columns are the slots of the plan's evaluation and then, if the
 * plan has positions, the evaluator's positions, which lie evenly spaced. */
typedef struct tally_keyed_tile {
  int64_t count;
  const tally_word *cells; /* an element whose cell is not in the table is left out */
  const tally_word **columns;
  bool checked; /* every such cell is -1, and none has a bad key */
} tally_keyed_tile;

static inline int32_t tally_position_column(const tally_plan *plan, int word) {
  return plan->evaluation->program->nslots + word;
}

static inline int32_t tally_tile_columns(const tally_plan *plan) {
  return tally_position_column(plan, plan->ndims + 1);
}

typedef struct tally_keyed_table tally_keyed_table;

/* How a primitive is tuned for scattered cells. `a` is the number of an accumulator. Each member
 * may be NULL, and a primitive with neither way of adding takes the plain path. */
typedef struct tally_keyed_methods {
  /* Adds a whole tile, and passes over the elements whose `cells` are outside the table. Returns
   * whether there were any. */
  bool (*add_tile)(tally_keyed_table *table, int32_t a, const tally_keyed_tile *tile,
                   const tally_word *cells);
  /* Or else adds one row of elements that have no mask. They all have cells, unless the
   * accumulator has pending words: it must then pass over the few that do not. */
  void (*add_selected)(const tally_keyed_table *table, int32_t a, const tally_elements *elements);

  /* With the strategy `cached`, a cell may gather its elements in pending words, which are cheaper
   * to add to than its state. These give the words of one cell, and those of a whole table. */
  int64_t (*pending_words)(const tally_form *form);
  int64_t (*table_words)(const tally_form *form, int64_t ncells);
  /* Moves what is pending into the states, at the end. Sums do that by tally_keyed_sums_carry. */
  void (*close)(tally_keyed_table *table, int32_t a);
} tally_keyed_methods;

struct tally_keyed_table {
  const tally_host *host;
  const tally_plan *plan;
  const tally_keys_kernels *kernels;
  int64_t ncells, tile;
  int64_t elements; /* about how many it will be given */
  bool shared;      /* other threads add to other cells of the same states */
  /* Set by the caller. Unless they are shared, a cell -1 takes elements that are left out. */
  tally_word *states;
  /* Set by the caller, or NULL if it has emptied all the states. Otherwise it has a bit for each
   * cell, and a state is emptied as its first element arrives. */
  uint64_t *touched;

  const tally_keyed_methods *methods; /* per primitive */
  tally_word **pending;               /* per accumulator, or NULL if it keeps no pending words */
  bool reads_products;                /* whether any output needs the products of moments */
  tally_sum *spare; /* for moments: room for one state, or for a group of words for each column */

  /* For sums (sums.c). */
  int64_t pending_elements, most_pending; /* since their pending words were last carried */
  bool pending_used, replicated; /* whether any are pending; and any beyond the first replica */
  tally_word *run_cells, *run_totals; /* a tile each: the cell and the total of each run */

  /* For a tile in which few elements have a cell: a copy with only those. */
  bool left_out;   /* some element of the last tile had no cell */
  tally_word *few; /* a tile for each column, and one for the cells */
  const tally_word **few_columns;

  /* For the elements that a mask selects. */
  tally_word *masked;    /* a tile of cells */
  int32_t *picks;        /* a tile: the numbers of the selected elements */
  tally_word *selected;  /* a tile for each column, and one for the cells */
  int64_t *selected_for; /* per column: which of the `selections` it holds */
  int64_t selections;
  const tally_word **extras; /* of one accumulator */
};

/* ---- table.c ---- */

/* Takes the table's buffers from `memory`, and empties its pending words unless `memory` is only
 * measuring. The caller has set the fields from `host` to `shared`. */
void tally_keyed_table_open(tally_keyed_table *table, tally_suballocator *memory, bool cached);

/* Returns false only if every cell was in the table. */
bool tally_keyed_table_add(tally_keyed_table *table, const tally_keyed_tile *tile);

/* Moves all pending words into the states. Nothing may be added afterwards. */
void tally_keyed_table_close(tally_keyed_table *table);

/* ---- primitives.c ---- */

/* Indexed by primitive. */
const tally_keyed_methods *tally_keyed_methods_of(const tally_host *host);

/* ---- sums.c and moments.c: their methods. The loops of sums are in kernels/keys/sums.h. ---- */

bool tally_keyed_sums_add(tally_keyed_table *table, int32_t a, const tally_keyed_tile *tile,
                          const tally_word *cells);
int64_t tally_keyed_sums_words(const tally_form *form, int64_t ncells);

/* The most elements that sums may leave pending. */
int64_t tally_most_pending(int64_t ncells);

/* Carries the pending words of every sum into the states. The `last` time, those that are pending
 * within loose states stay there. */
void tally_keyed_sums_carry(tally_keyed_table *table, bool last);

void tally_keyed_moments_add(const tally_keyed_table *table, int32_t a,
                             const tally_elements *elements);
int64_t tally_keyed_moments_words(const tally_form *form);
void tally_keyed_moments_close(tally_keyed_table *table, int32_t a);

/* ---- higher_moments.c ---- */

void tally_keyed_higher_add(const tally_keyed_table *table, int32_t a,
                            const tally_elements *elements);
int64_t tally_keyed_higher_words(const tally_form *form);
void tally_keyed_higher_close(tally_keyed_table *table, int32_t a);

#endif
