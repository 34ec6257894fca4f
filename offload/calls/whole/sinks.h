/* Deals a plan's accumulators into sinks, and turns the sinks' partials back into their states. */
#ifndef TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H
#define TALLY_OFFLOAD_CALLS_WHOLE_SINKS_H

#include "offload/interface/whole.h"
#include "offload/schedule.h"

/* Its sinks are an array of tally_whole_sink. Each TALLY_TEAM_WARPS in turn make a pass. */
extern const tally_schedule_spec tally_whole_spec;

/* Writes the sink's part of a whole state of the plan. `sums` is read for exact sinks. */
void tally_collect_partial(const tally_plan *plan, const tally_whole_sink *sink,
                           const tally_partial *partial, const tally_pass_sums *sums,
                           tally_word *state);

#endif
