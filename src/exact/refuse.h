#ifndef TALLY_EXACT_REFUSE_H
#define TALLY_EXACT_REFUSE_H

#include "planner/graph.h"

/* Rejects a node that an exact plan's accumulators need, if its bits may differ between machines or
 * orders. */
void tally_refuse_inexact(const tally_graph *graph, int32_t node);

#endif
