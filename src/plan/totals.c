/* Converts between plain and extended states, and merges extended ones. plan/totals.h describes
 * them. */
#include "plan/totals.h"

#include <string.h>

enum { MIDDLE, TOP };

/* The top limb of a lost sum. No call can move it back below the limit. */
#define LOST (TALLY_TOP_LIMB_LIMIT + TALLY_TOP_LIMB_LIMIT / 2)

/* A loop in which `total` points to each of the plan's totals in turn. */
#define EACH_TOTAL(plan)                                                                           \
  for (const tally_total *total = (plan)->totals->list;                                            \
       total < (plan)->totals->list + (plan)->totals->count; total++)

static bool is_lost(const tally_word *upper) {
  return tally_size_of_integer(upper[TOP].integer) >= TALLY_TOP_LIMB_LIMIT;
}

void tally_total_extend(const tally_total *total, int64_t low, tally_word *upper) {
  const tally_product product = tally_product_of((double)low);
  upper[0].integer = total->product ? product.significand : low >> TALLY_TOTAL_SHIFT;
  upper[1].integer = total->product ? product.exponent : low >> 2 * TALLY_TOTAL_SHIFT;
}

void tally_totals_extend(const tally_plan *plan, const tally_word *plain, tally_word *extended) {
  memmove(extended, plain, plan->state_words * sizeof *plain);
  EACH_TOTAL(plan) {
    tally_total_extend(total, extended[total->low].integer, extended + total->upper);
  }
}

/* Adds the carry to `limb`, which is the sum of the terms of `below` shifted right. The bits that
 * the shift dropped add up to below - (limb << 22), even though both words have wrapped. */
static int64_t with_carry(int64_t limb, int64_t below) {
  const int64_t dropped = tally_wrap_sub(below, tally_shift_left(limb, TALLY_TOTAL_SHIFT));
  return tally_wrap_add(limb, dropped >> TALLY_TOTAL_SHIFT);
}

void tally_totals_settle(const tally_plan *plan, tally_word *extended) {
  EACH_TOTAL(plan) {
    if (total->product) continue;
    tally_word *upper = extended + total->upper;
    upper[MIDDLE].integer = with_carry(upper[MIDDLE].integer, extended[total->low].integer);
    if (!is_lost(upper)) upper[TOP].integer = with_carry(upper[TOP].integer, upper[MIDDLE].integer);
    if (is_lost(upper)) upper[TOP].integer = LOST;
  }
}

void tally_totals_merge(const tally_plan *plan, tally_word *into, const tally_word *from) {
  EACH_TOTAL(plan) {
    if (!total->product && (is_lost(into + total->upper) || is_lost(from + total->upper)))
      into[total->upper + TOP].integer = tally_wrap_sub(LOST, from[total->upper + TOP].integer);
  }
  tally_state_merge(tally_extended(plan), into, from);
  tally_totals_settle(plan, into);
}

bool tally_totals_fit(const tally_plan *plan, const tally_word *extended) {
  EACH_TOTAL(plan) {
    tally_word upper[TALLY_UPPER_LIMBS];
    tally_total_extend(total, extended[total->low].integer, upper);
    for (int w = 0; w < TALLY_UPPER_LIMBS; w++)
      if (upper[w].integer != extended[total->upper + w].integer) return false;
  }
  return true;
}

int64_t tally_totals_size(const tally_plan *plan, const tally_word *plain) {
  int64_t size = 0;
  EACH_TOTAL(plan) { size = tally_max(size, tally_size_of_integer(plain[total->low].integer)); }
  return size;
}
