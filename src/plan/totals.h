/* Integer sums and products whose value may outgrow 64 bits, here called totals.
 *
 * Back ends keep only a total's low 64 bits. So a plan with totals is compiled a second time, as an
 * extended plan, with further accumulators from which its outputs recover the rest:
 *
 *   sum(x)    has the sums of x >> 22 and of x >> 44. Each tells the one below it how often that
 *             has wrapped, as long as the bits that it drops add up to less than 2^63.
 *   prod(x)   has the same product of reals.
 *
 * An extended state is the plain one followed by those accumulators. A call runs the plain plan
 * whenever it can tell that no total overflows; see api/totals.h. */
#ifndef TALLY_PLAN_TOTALS_H
#define TALLY_PLAN_TOTALS_H

#include "plan/plan.h"

/* Packed results depend on these. The sums that extend a sum are its upper limbs. */
enum { TALLY_TOTAL_SHIFT = 22, TALLY_UPPER_LIMBS = 2 };

/* The dropped bits of this many elements stay below 2^62. */
#define TALLY_MOST_EXTENDED_ELEMENTS (INT64_C(1) << (62 - TALLY_TOTAL_SHIFT))

/* A sum whose top limb reaches this size, so 2^106 or more, is lost for good and reads as NaN. */
#define TALLY_TOP_LIMB_LIMIT (INT64_C(1) << 62)

typedef struct tally_total {
  int32_t low,
      upper; /* offsets in an extended state; at `upper` lie two limbs or a tally_product */
  bool product;
} tally_total;

typedef struct tally_totals {
  tally_total *list;
  int32_t count;
  tally_plan extended;
  /* Its outputs are the least and the greatest term of each sum in turn. It has no nodes if only
   * the extended plan can run. */
  tally_plan extremes;
  int64_t largest_term; /* in size, that the types of the columns allow; at most INT64_MAX */
  bool any_unsigned;    /* some terms are u64, so a negative one is very large */
} tally_totals;

static inline const tally_plan *tally_extended(const tally_plan *plan) {
  return plan->totals ? &plan->totals->extended : plan;
}

/* These take the plain plan, and states of one cell. */

/* The accumulators that extend a total whose value is `low`, in their settled form. */
void tally_total_extend(const tally_total *total, int64_t low, tally_word *upper);

/* `plain` may overlap `extended`. */
void tally_totals_extend(const tally_plan *plan, const tally_word *plain, tally_word *extended);

/* Carries between the limbs, which makes room for another call and leaves one form for each value.
 */
void tally_totals_settle(const tally_plan *plan, tally_word *extended);

/* Merges settled extended states into a settled one. */
void tally_totals_merge(const tally_plan *plan, tally_word *into, const tally_word *from);

/* Whether the plain part of a settled state says all. */
bool tally_totals_fit(const tally_plan *plan, const tally_word *extended);

/* The largest size of any total in a plain state, or INT64_MAX for INT64_MIN. */
int64_t tally_totals_size(const tally_plan *plan, const tally_word *plain);

static inline int64_t tally_size_of_integer(int64_t x) {
  return x < 0 ? -tally_max(x, -INT64_MAX) : x;
}

#endif
