/* Integer sums and products whose value may outgrow 64 bits, here called totals.
 *
 * Back ends keep only a total's low 64 bits. So a plan with totals is compiled a second time, as an
 * extended plan, with further accumulators from which its outputs recover the rest:
 *
 *   sum(x)    has the sums of x >> 22 and of x >> 44. Each shows how often the sum below it has
 *             wrapped, as long as the bits that its shift drops add up to less than 2^63.
 *   prod(x)   has the same product of reals.
 *
 * An extended state is the plain one followed by those accumulators. A call runs the plain plan
 * whenever it can tell that no total overflows; see api/totals.h. */
#ifndef TALLY_PLAN_TOTALS_H
#define TALLY_PLAN_TOTALS_H

#include "plan/plan.h"

/* A sum is extended by two upper limbs, the sums of x >> 22 and of x >> 44. These numbers are part
 * of the format of packed results. */
enum { TALLY_TOTAL_SHIFT = 22, TALLY_UPPER_LIMBS = 2 };

/* The most elements in one call of an extended plan, so that the bits which a limb drops add up to
 * less than 2^62. */
#define TALLY_MOST_EXTENDED_ELEMENTS (INT64_C(1) << (62 - TALLY_TOTAL_SHIFT))

/* A sum whose top limb reaches this magnitude is 2^106 or more. It is lost: it reads as NaN,
 * whatever is added later. */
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
  /* A plan that measures the terms: its outputs are the least and the greatest term of each sum in
   * turn. It has no nodes if calls must always run the extended plan. */
  tally_plan extremes;
  /* The largest magnitude that the column types allow, at most INT64_MAX. */
  int64_t largest_term;
  bool any_unsigned; /* some terms are u64, so a negative one is very large */
} tally_totals;

static inline const tally_plan *tally_extended(const tally_plan *plan) {
  return plan->totals ? &plan->totals->extended : plan;
}

/* The functions below take the plain plan, and the states of one cell. */

/* Writes the upper words of a total that fits 64 bits and has the value `low`. */
void tally_total_extend(const tally_total *total, int64_t low, tally_word *upper);

/* Converts a plain state to an extended one. The two may overlap. */
void tally_totals_extend(const tally_plan *plan, const tally_word *plain, tally_word *extended);

/* Propagates the carries between the limbs. A state that is settled in this way has room for
 * another call, and equal sums have equal bytes. */
void tally_totals_settle(const tally_plan *plan, tally_word *extended);

/* Merges settled extended states into a settled one. */
void tally_totals_merge(const tally_plan *plan, tally_word *into, const tally_word *from);

/* Whether every total of a settled state fits 64 bits, so that the plain part of the state is
 * enough. */
bool tally_totals_fit(const tally_plan *plan, const tally_word *extended);

/* The largest size of any total in a plain state, or INT64_MAX for INT64_MIN. */
int64_t tally_totals_size(const tally_plan *plan, const tally_word *plain);

static inline int64_t tally_size_of_integer(int64_t x) {
  return x < 0 ? -tally_max(x, -INT64_MAX) : x;
}

#endif
