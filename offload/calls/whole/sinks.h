/* Assigns a plan's accumulators to sinks, and turns the sinks' results back into states. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H
#define TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H

#include "offload/calls/whole/stencils.h"
#include "offload/interface/whole.h"
#include "offload/schedule.h"

/* The schedule's sinks are an array of tally_whole_sink, with TALLY_TEAM_WARPS to a pass. */
tally_schedule_spec tally_whole_spec(const tally_stencil *stencil);

/* Writes the result of a pass's sink with this number into its place in a state of the plan. */
void tally_collect_sink(const tally_plan *plan, const tally_whole_sink *sink,
                        const tally_whole_outcome *outcome, int32_t number, tally_word *state);

#endif
