/* What the host does with the states of an exact plan. `state` is one cell's whole state. */
#ifndef TALLY_PLAN_EXACT_H
#define TALLY_PLAN_EXACT_H

#include "plan/plan.h"

/* A total or a moment of exact sums, correctly rounded. A skew is the root of such a number. */
double tally_exact_read(const tally_plan *plan, const tally_reading *reading,
                        const tally_word *state);

/* Puts the state in canonical form, so that all states of the same elements have the same bytes. */
void tally_exact_settle(const tally_plan *plan, tally_word *state);

#endif
