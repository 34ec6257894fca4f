/* A reducer adds a range of the blocks' elements to one state. It is a sweep whose program ends in
 * the plan's accumulators. A whole reduction uses it for each unit, and a table for each cell that
 * has many elements together. */
#ifndef TALLY_HOST_ACCUMULATE_REDUCER_H
#define TALLY_HOST_ACCUMULATE_REDUCER_H

#include "host/evaluate/sweep.h"
#include "host/kernels/whole/kernels.h"

typedef struct tally_reducer {
  tally_sweep sweep;
  tally_lane_sink *sinks; /* per accumulator */
} tally_reducer;

/* Also binds the plan. The sweep must then be begun for each call. */
void tally_reducer_open(tally_reducer *reducer, tally_suballocator *memory, tally_evaluation what);

/* Adds the elements from `start` up to `end` to `state`, unless a callback fails. */
void tally_reducer_add(tally_reducer *reducer, tally_boundary start, tally_boundary end,
                       tally_word *state);

#endif
