/* What the reduction kernel is given: one pass of a plan over one table of blocks. */
#ifndef TALLY_OFFLOAD_INTERFACE_WHOLE_H
#define TALLY_OFFLOAD_INTERFACE_WHOLE_H

#include "offload/interface/sinks.h"
#include "offload/interface/pass.h"

/* The states of a pass's exact sums, by sink. */
typedef struct tally_pass_sums {
  tally_word of[TALLY_TEAM_WARPS][TALLY_EXACT_WORDS(TALLY_MOST_FACTORS)];
} tally_pass_sums;

/* Written by the team that finishes last. */
typedef struct tally_outcome {
  tally_sighting seen;
  tally_bank banks[TALLY_TEAM_WARPS];
} tally_outcome;

/* Every pointer is to device memory, except the outcome's, which is pinned. */
typedef struct tally_launch {
  tally_source source;
  const tally_sink *sinks; /* at most one for each warp */
  int32_t nsinks;

  uint32_t *finished;   /* counts teams; 0 between launches */
  tally_bank *partials; /* TALLY_TEAM_WARPS for each team */
  tally_outcome *outcome;

  int32_t teams, threads; /* the most that it may use */
} tally_launch;

#endif
