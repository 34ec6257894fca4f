/* What the reduction kernel is given: one pass of a plan over one table of blocks. */
#ifndef TALLY_OFFLOAD_LAUNCH_H
#define TALLY_OFFLOAD_LAUNCH_H

#include "offload/bank.h"
#include "offload/record.h"

enum {
  /* Two teams of this size fill a multiprocessor's 65,536 registers at 128 each. */
  TALLY_TEAM_THREADS = 256,
  TALLY_RESIDENT_TEAMS = 2,
  /* A tile has one strip for each warp, and a pass at most one sink. */
  TALLY_TEAM_WARPS = 8,
  /* For slots: 44 KiB, which leaves the runtime its share of the 48 KiB that a kernel may declare.
   */
  TALLY_TEAM_WORDS = 5632
};

/* Copies a column's elements, as they are, to the first bytes of a slot's words. */
typedef struct tally_load {
  _Alignas(16) int32_t slot;
  int32_t view;
  int32_t size; /* of an element; 0 for a global index, which is computed instead */
} tally_load;

/* An operation of the table, or LOAD, which widens a loaded slot in place (arg[0] is its type). */
typedef struct tally_device_step {
  _Alignas(16) tally_op op;
  int32_t out;
  int32_t arg[3];
} tally_device_step;

/* An operand is a slot if it is not negative, and otherwise one of these. */
TALLY_INLINE int32_t tally_uniform_operand(int32_t number, bool per_block) {
  return ~(2 * number + per_block);
}
TALLY_INLINE int32_t tally_uniform_number(int32_t operand) { return ~operand >> 1; }
TALLY_INLINE bool tally_uniform_is_per_block(int32_t operand) { return ~operand & 1; }

/* Written by the team that finishes last. */
typedef struct tally_outcome {
  int32_t on_device, teams, threads; /* as the kernel saw them */
  tally_bank banks[TALLY_TEAM_WARPS];
} tally_outcome;

/* Every pointer is to device memory, except the outcome's, which is pinned. */
typedef struct tally_launch {
  const tally_load *loads;
  const tally_device_step *steps;
  const tally_sink *sinks;
  const tally_word *values; /* per call */
  int32_t ncolumns, nloads; /* the loads of columns come before those of indices */
  int32_t nsteps, nsinks, nslots;

  const void *table;
  int32_t nrecords;
  int64_t nstrips;
  tally_record_layout layout;
  int32_t strip; /* elements; a power of two */

  uint32_t *finished;   /* counts teams; 0 between launches */
  tally_bank *partials; /* TALLY_TEAM_WARPS for each team */
  tally_word *spill;    /* each team's slots, if team memory is too small; or NULL */
  tally_outcome *outcome;

  int32_t teams, threads; /* the most that it may use */
  bool general;           /* it has a spill area or one of TALLY_LIBRARY_OPS */
} tally_launch;

#endif
