/* Deals a plan's accumulators into sinks, and turns the sinks' banks back into their states. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H
#define TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H

#include "offload/interface/whole.h"
#include "offload/schedule.h"

/* Its sinks are an array of tally_sink. Each TALLY_TEAM_WARPS in turn make a pass. */
extern const tally_recipe tally_whole_recipe;

/* Writes the sink's part of a whole state of the plan. `sums` is read for exact sinks. */
void tally_collect_bank(const tally_plan *plan, const tally_sink *sink, const tally_bank *bank,
                        const tally_pass_sums *sums, tally_word *state);

#endif
