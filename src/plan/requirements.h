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
  TALLY_BINS_DISTINCT
} tally_requirement;

/* The cause and the remedy, if it is not met. */
const char *tally_requirement_text(tally_requirement requirement);

/* `values` has the per-call nodes set. Its per-block ones may be overwritten. */
tally_status tally_check_requirements(const tally_plan *plan, const tally_blocks *blocks,
                                      tally_word *values, tally_error *error);

#endif
