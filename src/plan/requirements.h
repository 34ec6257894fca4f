/* What a plan requires of the parameters of a call and of its blocks. Each requirement is a node,
 * whose `source` is one of these. They are checked before anything is read or written. */
#ifndef TALLY_PLAN_REQUIREMENTS_H
#define TALLY_PLAN_REQUIREMENTS_H

#include "layout/blocks.h"
#include "plan/plan.h"

typedef enum tally_requirement {
  TALLY_INTEGER_FITS,
  TALLY_BOUNDS_FINITE,
  TALLY_BOUNDS_ORDERED,
  TALLY_BINS_POSITIVE,
  TALLY_BINS_DISTINCT,
  TALLY_TABLE_COMPLETE,
  TALLY_AUTOMATIC_BOUNDS,
  TALLY_PROBABILITY,
  TALLY_BOUNDS_GEOMETRIC,
  TALLY_AUTOMATIC_GEOMETRIC,
  TALLY_EDGES_COUNTED,
  TALLY_EDGES_INCREASING,
  TALLY_PERIOD_FINITE
} tally_requirement;

/* The message for a requirement that is not met: its cause and its remedy. */
const char *tally_requirement_text(tally_requirement requirement);

/* Fails if the call or one of its blocks does not meet a requirement. `values` must have the
 * per-call nodes set, and its per-block nodes may be overwritten. */
tally_status tally_check_requirements(const tally_plan *plan, const tally_blocks *blocks,
                                      tally_word *values, tally_error *error);

#endif
