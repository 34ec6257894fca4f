/* Deals a plan's accumulators into sinks, and turns the sinks' banks back into their states. */
#ifndef TALLY_OFFLOAD_SINKS_H
#define TALLY_OFFLOAD_SINKS_H

#include "offload/launch.h"
#include "plan.h"

/* Each TALLY_TEAM_WARPS in turn make a pass. Where a sink has slots, it is given the nodes that
 * they will hold, or TALLY_NONE. Returns NULL if memory runs out. */
tally_sink *tally_deal_sinks(const tally_plan *plan, int32_t *count, tally_arena *arena);

/* Writes the sink's part of a whole state of the plan. */
void tally_collect_bank(const tally_plan *plan, const tally_sink *sink, const tally_bank *bank,
                        tally_word *state);

#endif
