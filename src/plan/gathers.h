/* Orders a program so that the components of a field are gathered one after another. The CPU then
 * finds the shape factors along each coordinate once (host/evaluate/lookups.c). */
#ifndef TALLY_PLAN_GATHERS_H
#define TALLY_PLAN_GATHERS_H

#include "plan/plan.h"

/* `order` lists `count` per-element nodes, each after its operands, and sinks as negative numbers.
 * The gathers that have a coordinate in common move forward, with all that they need. The loads and
 * sinks at the start stay there. Returns false if memory runs out. */
bool tally_bring_gathers_together(const tally_plan *plan, int32_t *order, int32_t count);

#endif
