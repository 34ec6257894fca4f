/* The arguments of the whole reduction's kernels, which run one pass over a list of records. */
#ifndef TALLY_OFFLOAD_INTERFACE_WHOLE_H
#define TALLY_OFFLOAD_INTERFACE_WHOLE_H

#include "offload/interface/pass.h"
#include "offload/interface/sinks.h"

/* The most scalars in the sink of a direct pass, whose groups need the other registers. */
enum { TALLY_DIRECT_SCALARS = 4 };

/* The states of a pass's exact sums, by sink. They are too large for registers. */
typedef struct tally_pass_sums {
  tally_word of[TALLY_TEAM_WARPS][TALLY_EXACT_WORDS(TALLY_MOST_FACTORS)];
} tally_pass_sums;

/* What all teams update atomically. It is all zero between launches. In this struct and the next,
 * `sums` is allocated only for an exact plan. */
typedef struct tally_whole_shared {
  uint32_t finished; /* teams */
  tally_pass_sums sums;
} tally_whole_shared;

/* The pass's result, which the team that finishes last writes to pinned memory. */
typedef struct tally_whole_outcome {
  tally_partial partials[TALLY_TEAM_WARPS];
  int64_t places[TALLY_TEAM_WARPS][TALLY_MAX_DIMS + 1]; /* of positions: indices, then block id */
  tally_pass_sums sums;
} tally_whole_outcome;

typedef struct tally_whole_args {
  tally_pass_args pass;
  const tally_whole_sink *sinks; /* at most one for each warp */
  int32_t nsinks;
  tally_partial *partials;    /* TALLY_TEAM_WARPS for each team */
  tally_pass_sums *team_sums; /* one for each team, if the plan is exact */
  tally_whole_shared *shared;
  tally_whole_outcome *outcome;
} tally_whole_args;

#endif
