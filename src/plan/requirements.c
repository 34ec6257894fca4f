/* Checks a plan's requirements before a call, and words the error for one that is not met. */
#include "plan/requirements.h"

#include "base/error.h"
#include "plan/evaluate.h"

#include <inttypes.h>

const char *tally_requirement_text(tally_requirement requirement) {
  switch (requirement) {
  case TALLY_INTEGER_FITS:
    return "this integer overflows 64 bits, has no value, is a u64 below 0, or is int() of NaN; "
           "make it real, as "
           "in 1.0 * a * b or floor(x), keep its low bits with &, or leave the value out with "
           "`where` or if()";
  case TALLY_BOUNDS_FINITE:
    return "bin(x, lo, hi, n) needs finite bounds, but lo, hi or hi - lo is infinite or NaN";
  case TALLY_BOUNDS_ORDERED: return "bin(x, lo, hi, n) needs lo < hi";
  case TALLY_BINS_POSITIVE: return "the number of bins must be a positive integer";
  case TALLY_BINS_DISTINCT:
    return "the bins are too narrow for doubles to tell their edges apart; use fewer, or subtract "
           "lo from x and from the bounds";
  case TALLY_TABLE_COMPLETE: return "lookup(x, xs, ys) needs as many ys as xs, and at least one";
  case TALLY_AUTOMATIC_BOUNDS:
    return "the bounds that the data gave these bins are not finite, not in order, or too close; "
           "leave such values out, as in min(x where isfinite(x)), or give fixed bounds";
  case TALLY_PROBABILITY:
    return "the probability of a quantile must be from 0 to 1, not a percentage";
  case TALLY_BOUNDS_GEOMETRIC:
    return "logbin(x, lo, hi, n) needs finite bounds with 0 < lo < hi, and bins that are wider "
           "than 2^-36 of their edges";
  case TALLY_AUTOMATIC_GEOMETRIC:
    return "the bounds that the data gave logbin() are not positive, not finite, not in order, or "
           "too close; leave such values out, as in min(x where x > 0), or give fixed bounds";
  case TALLY_EDGES_COUNTED:
    return "the array of edges must have one more entry than there are bins; the count after "
           "`into` also includes the two cells of `overflow`";
  case TALLY_EDGES_INCREASING: return "each edge must be greater than the one before, and not NaN";
  case TALLY_PERIOD_FINITE: return "`wrap` needs a finite period, from the first edge to the last";
  }
  TALLY_UNREACHABLE();
}

/* The first of the requirements from `first` up to `end` that is not met, or NULL. */
static const tally_plan_requirement *first_unmet(const tally_plan *plan, const tally_word *values,
                                                 int32_t first, int32_t end) {
  for (int32_t r = first; r < end; r++)
    if (!values[plan->nodes[plan->requirements[r].node].arg[1]].integer)
      return &plan->requirements[r];
  return NULL;
}

static const char *text_of(const tally_plan *plan, const tally_plan_requirement *unmet) {
  return tally_requirement_text((tally_requirement)plan->nodes[unmet->node].source);
}

static tally_status status_of(const tally_plan *plan, const tally_plan_requirement *unmet) {
  return plan->nodes[unmet->node].source == TALLY_INTEGER_FITS ? TALLY_ERROR_RANGE
                                                               : TALLY_ERROR_ARGUMENT;
}

tally_status tally_check_requirements(const tally_plan *plan, const tally_blocks *blocks,
                                      tally_word *values, tally_error *error) {
  if (!plan->nrequirements) return TALLY_OK;
  int32_t per_call = 0;
  while (per_call < plan->nrequirements &&
         plan->requirements[per_call].node < plan->first[TALLY_PER_BLOCK])
    per_call++;
  const tally_plan_requirement *unmet = first_unmet(plan, values, 0, per_call);
  if (unmet)
    return TALLY_FAIL(error, status_of(plan, unmet),
                      "line %d, column %d, with the parameters of this call: %s", unmet->line,
                      unmet->column, text_of(plan, unmet));
  for (int64_t b = 0; per_call < plan->nrequirements && b < blocks->count; b++) {
    const tally_block_info block = tally_blocks_info(blocks, b);
    tally_evaluate_block(plan, &block, values);
    unmet = first_unmet(plan, values, per_call, plan->nrequirements);
    if (unmet)
      return TALLY_FAIL(error, status_of(plan, unmet),
                        "line %d, column %d, in the block with id %" PRId64 ": %s", unmet->line,
                        unmet->column, block.id, text_of(plan, unmet));
  }
  return TALLY_OK;
}
