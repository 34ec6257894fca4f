/* A sweep evaluates a range of the blocks' elements in the order of memory. It loads each tile that
 * its walkers cut, and runs every task over it while the next is prefetched. */
#ifndef TALLY_HOST_EVALUATE_SWEEP_H
#define TALLY_HOST_EVALUATE_SWEEP_H

#include "host/evaluate/evaluator.h"
#include "host/tile/rounds.h"

typedef struct tally_sweep {
  tally_evaluator evaluator;
  tally_walk_settings settings;
  bool *listed;             /* per load: whether the settings prefetch it */
  bool *only_chained;       /* per load: nothing but chains reads it */
  int64_t entered;          /* the block whose uniforms are in the slots, or TALLY_NONE */
  const tally_word *values; /* of the per-call nodes, and of that block's per-block nodes */
  bool follows, handed;     /* see tally_sweep_hand_over; and its tile has not been taken yet */
  tally_rounds rounds;
} tally_sweep;

void tally_sweep_open(tally_sweep *sweep, tally_suballocator *memory, const tally_evaluation *what);

/* Binds the evaluator's program, and works out from the tasks what to prefetch. */
void tally_sweep_bind(tally_sweep *sweep, const tally_sink_binder *binder);

/* Starts a call on these blocks, with these per-call values. */
void tally_sweep_begin(tally_sweep *sweep, const tally_blocks *blocks, const tally_word *values,
                       const tally_tiling *tiling);

/* For a sweep whose one block is a piece of `whole`: takes the per-block values from `whole`. */
static inline void tally_sweep_enter_piece(tally_sweep *sweep, const tally_block_info *whole) {
  tally_evaluator_enter(&sweep->evaluator, whole);
  sweep->entered = 0;
}

/* Sets out through the elements from `start` up to `end`. */
static inline void tally_sweep_start(tally_sweep *sweep, tally_boundary start, tally_boundary end) {
  tally_rounds_start(&sweep->rounds, &sweep->settings, start, end);
}

/* Evaluates up to `most` further tiles, and returns how many. There are fewer at the end of the
 * range, or if a callback fails. The last one stays the evaluator's tile at hand. */
int32_t tally_sweep_run(tally_sweep *sweep, int32_t most);

/* Makes a sweep follow another, whose program computes all that its own would. It then loads and
 * evaluates nothing, and its range is just the leader's tile at hand. `slots` gives the leader's
 * slot for each of its own, or TALLY_NONE. */
void tally_sweep_hand_over(tally_sweep *sweep, const tally_sweep *leader, const int32_t *slots);

/* The number of the block that the tile at hand is in. */
static inline int64_t tally_sweep_block(const tally_sweep *sweep) {
  return sweep->rounds.walkers[sweep->rounds.turn].now.block->number;
}

#endif
