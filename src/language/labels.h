/* Gives a plan the segments of plan/segments.h. */
#ifndef TALLY_LANGUAGE_LABELS_H
#define TALLY_LANGUAGE_LABELS_H

#include "planner/assemble.h"

/* The plan must be complete and signed. `schema` is the caller's. */
void tally_label_states(tally_compiler *compiler, tally_plan *plan, const tally_schema *schema);

#endif
