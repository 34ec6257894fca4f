/* The tile loader and evaluator: how every kind of call gets from a plan's inputs to its sink.
 *
 * Each thread has one evaluator. A call opens it and binds the plan's program to tasks. Then for
 * each tile it makes the loads available, and runs the tasks:
 *
 *   tally_evaluator_enter        once for each block
 *   tally_evaluator_place        if the plan needs the elements' indices
 *   tally_load_column            for each load that cannot be read in place
 *   tally_evaluator_run
 *
 * The call chooses the shapes of its tiles. One that can take them in the order of memory leaves
 * all of this to a sweep (sweep.h). */
#ifndef TALLY_HOST_EVALUATE_EVALUATOR_H
#define TALLY_HOST_EVALUATE_EVALUATOR_H

#include "base/suballocator.h"
#include "host/kernels/chains/kernels.h"
#include "host/team/team.h"
#include "host/tile/cursor.h"
#include "host/tile/tiling.h"
#include "plan/program.h"

/* How one load of the program turns its column into words. */
typedef struct tally_loader {
  const tally_column *column;
  int32_t input;
  tally_gather gather; /* NULL for a computed column */
  bool converts;       /* integers to reals */
  bool is_word;        /* the column holds the very words, so kernels may read it in place */
} tally_loader;

typedef struct tally_task_list {
  tally_task *tasks;
  tally_chain_op *chain_ops; /* of all its chains */
  tally_chain_input *chain_inputs;
  int32_t count;
} tally_task_list;

/* A task of the call's own, which follows those of the program and may read any slot. */
typedef struct tally_last_task {
  tally_task_kernel run;
  void *sink;
  int32_t cost;
} tally_last_task;

typedef struct tally_evaluator {
  tally_thread_error error; /* first, for tally_team_status */
  const tally_plan *plan;
  const tally_kernels *kernels;
  tally_watch *watch;
  int64_t tile; /* the most elements in one */
  tally_loader *loaders;
  tally_task_list program;
  const tally_last_task *last_tasks; /* until it is bound */
  int32_t nlast_tasks;

  /* An operand is a slot, or a uniform: a value that is the same for the whole tile. Load k is
   * operand k. The last operand, `ones`, stands in where a task has no mask or no weight. */
  const tally_word **at; /* per operand: where its values are */
  int32_t ones;
  tally_chain_memory chains; /* its `slots` are followed by a group for each uniform */
  tally_word *padding; /* a tile of ones and then a group of zeros; `at[ones]` points into it */
  tally_word *values;  /* per node that is not per element */

  /* For primitives that need positions: a tile of the indices in each dimension, and then one of
   * the block's id. tally_load_positions fills them. */
  tally_word *positions;
  const tally_word **extras; /* room to list those of one accumulator */

  /* The tile at hand. */
  tally_tile_place place;
  tally_rows rows;
  tally_lookahead lookahead;
  tally_indexed_block indexed; /* set by tally_evaluator_place, with this origin */
  int64_t origin[TALLY_MAX_DIMS];
} tally_evaluator;

/* ---- evaluator.c: memory and uniforms ---- */

static inline tally_tiling tally_host_tiling(const tally_host *host, const tally_plan *plan,
                                             int64_t elements) {
  return tally_choose_tiling(&host->cpu, plan, elements, host->asked_tile);
}

/* What an evaluator is opened for. */
typedef struct tally_evaluation {
  const tally_host *host;
  const tally_plan *plan;
  int64_t tile;
  bool positions; /* tally_load_positions will be called */
  const tally_last_task *last_tasks;
  int32_t nlast_tasks;
} tally_evaluation;

/* Suballocates the evaluator's memory. If the suballocator is only adding up sizes, it does nothing
 * else. The same holds for each `open` that is built on this one. */
void tally_evaluator_open(tally_evaluator *evaluator, tally_suballocator *memory,
                          const tally_evaluation *what);

/* Starts a call, whose per-call values are in `values`. */
void tally_evaluator_begin(tally_evaluator *evaluator, const tally_word *values);

/* Evaluates the per-block nodes for a block, into the evaluator's values and its uniforms. */
void tally_evaluator_enter(tally_evaluator *evaluator, const tally_block_info *block);

/* Sets the uniforms of one level from values that are kept elsewhere. */
void tally_evaluator_set_uniforms(const tally_evaluator *evaluator, const tally_word *values,
                                  tally_level level);

static inline tally_word *tally_slot(const tally_evaluator *evaluator, int32_t slot) {
  return evaluator->chains.slots + slot * evaluator->chains.slot_pitch;
}

static inline bool tally_is_uniform(const tally_evaluator *evaluator, int32_t operand) {
  return operand >= evaluator->plan->program->nslots;
}

static inline bool tally_evaluator_failed(const tally_evaluator *evaluator) {
  return evaluator->error.column != NULL;
}

/* ---- bind.c: from instructions to tasks ---- */

/* An accumulator, and where it finds its operands. */
typedef struct tally_accumulator_slots {
  int32_t accumulator;
  tally_operand_slots slots;
} tally_accumulator_slots;

/* How a call adds the tasks of its accumulators to the list that is being bound. */
typedef struct tally_sink_binder {
  void *self;
  /* `inputs` has the bundle's own accumulators, and then its byproducts. */
  void (*bundle)(void *self, const tally_bundle *bundle, const tally_accumulator_slots *inputs,
                 int count);
  /* Offers to add up `op`(the sum's value, `second`) in one task, with no slot between. Only
   * `second` may be a uniform, unless `op` has one operand. Returns false if no kernel does it. */
  bool (*sum_of)(void *self, const tally_accumulator_slots *sum, tally_op op, int32_t second);
  /* The TALLY_SUM_VECTORS vectors that a chain may add a sum of reals to, or NULL. The function may
   * be NULL too. */
  tally_word *(*lanes_of)(void *self, int32_t accumulator);
} tally_sink_binder;

/* Suballocates room for the tasks of a plan, and for `more`. */
tally_task_list tally_suballocate_tasks(tally_suballocator *memory, const tally_plan *plan,
                                        int32_t more);

/* Fills a list with the tasks of the program. `binder` may be NULL if it has no accumulators. */
void tally_bind_program(tally_evaluator *evaluator, tally_task_list *list,
                        const tally_sink_binder *binder);

/* Appends a task whose operands are all `ones`. `cost` is in the unit of a plan's. */
tally_task *tally_add_task(tally_evaluator *evaluator, tally_task_list *list, int32_t cost);

/* The operand that holds a slot, or `ones` for TALLY_NONE. */
static inline int32_t tally_slot_or_ones(const tally_evaluator *evaluator, int32_t slot) {
  return slot == TALLY_NONE ? evaluator->ones : slot;
}

/* ---- lookups.c ---- */

/* Appends the task of a lookup, and of any after it that can run with it. Returns their number. */
int tally_bind_lookups(tally_evaluator *evaluator, tally_task_list *list,
                       const tally_instruction *first);

/* ---- load.c: the tile at hand ---- */

/* Says which elements the tile holds: all those of `nest`, which is not merged, from the element
 * with these offsets in the block. See tally_indexed_block for the last two arguments. */
void tally_evaluator_place(tally_evaluator *evaluator, const tally_block_info *block,
                           const int64_t *offsets, const tally_nest *nest, int64_t row_step,
                           int64_t padding);

static inline tally_runs tally_tile_runs(const tally_evaluator *evaluator) {
  return tally_runs_of(&evaluator->place, evaluator->plan->ndims);
}

/* Has a computed column's callback fill its slot, unless a callback has already failed. */
void tally_load_computed(tally_evaluator *evaluator, int32_t load);

/* Copies a patch of a load's column to its slot, from word `offset` on, and points the operand at
 * the slot. A computed column is filled for the whole tile when `offset` is 0. */
static inline void tally_load_column(tally_evaluator *evaluator, int32_t load, int64_t offset,
                                     const tally_patch *patch) {
  const tally_gather gather = evaluator->loaders[load].gather;
  tally_word *slot = tally_slot(evaluator, load);
  evaluator->at[load] = slot;
  if (gather)
    gather(slot + offset, patch);
  else if (offset == 0)
    tally_load_computed(evaluator, load);
}

/* Leaves the loading of one row of reals, the whole tile, to the first task. It then overlaps with
 * the arithmetic. Returns false if that task is no chain, or cannot load this row. */
bool tally_load_in_strips(tally_evaluator *evaluator, int32_t load, const tally_patch *row);

void tally_load_positions(const tally_evaluator *evaluator);

/* The kernel of index(d). */
void tally_fill_index(const tally_task *task, const tally_word *const *at, int64_t count);

/* Runs the program over `count` elements. It issues `npieces` prefetches from `lookahead.next` on,
 * spread over the tasks by their cost. */
TALLY_INLINE void tally_evaluator_run(tally_evaluator *evaluator, int64_t count,
                                      const tally_prefetch_piece *pieces, uint64_t npieces) {
  tally_lookahead *ahead = &evaluator->lookahead;
  const tally_task *task = evaluator->program.tasks;
  for (const tally_task *end = task + evaluator->program.count; task < end; task++) {
    ahead->end = pieces + npieces * task->progress / TALLY_ALL_DONE;
    if (!task->lookahead) tally_prefetch_rest(ahead);
    task->run(task, evaluator->at, count);
  }
  ahead->end = pieces + npieces;
  tally_prefetch_rest(ahead);
}

/* After that, for a plan's `evaluation`: the tile's values of a node that has a slot. */
static inline const tally_word *tally_tile_values(const tally_evaluator *evaluator, int32_t node) {
  return evaluator->at[evaluator->plan->slot_of[node]];
}

#endif
