/* The strategies that TALLY_STRATEGY can force, for tests and measurements. It is read when a
 * context is created, and holds names with commas between. One that cannot run a call is passed
 * over. */
#ifndef TALLY_JOBS_STRATEGY_H
#define TALLY_JOBS_STRATEGY_H

#include "tally.h"

/* X(the end of its constant, its name) */
// clang-format off
#define TALLY_STRATEGIES(X)                                                                        \
  /* Whole reductions on any target (portable/kernel.h) */                                         \
  X(PORTABLE, "portable")                                                                          \
  /* Any reduction on the CPU, without the tuned kernels of its primitives (docs/cpu.md) */        \
  X(PLAIN, "plain")                                                                                \
  /* Axes on the CPU (docs/cpu.md) */                                                              \
  X(RUNS, "runs") X(ALONG, "along") X(ACROSS, "across") X(FOLDED, "folded") X(CELLS, "cells")      \
  X(SPLIT, "split")                                                                                \
  /* Keys on the CPU (docs/cpu.md) */                                                              \
  X(BLOCKS, "blocks") X(CACHED, "cached") X(PRIVATE, "private") X(PARTITIONED, "partitioned")      \
  X(PANELS, "panels") X(SORTED, "sorted")                                                          \
  /* Axes and keys on a device (docs/targets.md) */                                                \
  X(BY_LINE, "by_line") X(ALONG_LINES, "along_lines") X(ACROSS_LINES, "across_lines")              \
  X(CUT_LINES, "cut_lines") X(JOINED, "joined") X(SCATTERED, "scattered") X(GLOBAL, "global")      \
  X(ONE_COPY, "one_copy") X(COPIES, "copies") X(LOCKED, "locked") /* the same as "sorted" */
// clang-format on

typedef enum tally_strategy {
#define TALLY_STRATEGY_CONSTANT(constant, name) TALLY_STRATEGY_##constant,
  TALLY_STRATEGIES(TALLY_STRATEGY_CONSTANT)
#undef TALLY_STRATEGY_CONSTANT
      TALLY_NSTRATEGIES
} tally_strategy;

/* Sets a bit for each strategy that the variable names. */
tally_status tally_read_strategies(uint64_t *forced, tally_error *error);

#endif
