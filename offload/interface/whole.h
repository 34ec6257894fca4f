/* What the reduction kernel is given: one pass of a plan over one table of blocks. */
#ifndef TALLY_OFFLOAD_INTERFACE_WHOLE_H
#define TALLY_OFFLOAD_INTERFACE_WHOLE_H

#include "offload/interface/pass.h"
#include "offload/interface/sinks.h"

/* The states of a pass's exact sums, by sink. */
typedef struct tally_pass_sums {
  tally_word of[TALLY_TEAM_WARPS][TALLY_EXACT_WORDS(TALLY_MOST_FACTORS)];
} tally_pass_sums;

/* Written by the team that finishes last. */
typedef struct tally_whole_outcome {
  tally_launch_report report;
  tally_partial partials[TALLY_TEAM_WARPS];
} tally_whole_outcome;

/* Every pointer is to device memory, except the outcome's, which is pinned. */
typedef struct tally_whole_args {
  tally_pass_args pass;
  const tally_whole_sink *sinks; /* at most one for each warp */
  int32_t nsinks;

  uint32_t *finished;      /* counts teams; 0 between launches */
  tally_partial *partials; /* TALLY_TEAM_WARPS for each team */
  tally_whole_outcome *outcome;

  int32_t teams, threads; /* the most that it may use */
} tally_whole_args;

#endif
