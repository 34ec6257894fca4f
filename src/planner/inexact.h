/* Keeps operations that are not reproducible out of exact plans. */
#ifndef TALLY_PLANNER_INEXACT_H
#define TALLY_PLANNER_INEXACT_H

#include "planner/graph.h"

/* Rejects a node that an exact plan's accumulators need, if its bits may differ between machines or
 * orders. */
void tally_refuse_inexact(const tally_graph *graph, int32_t node);

#endif
