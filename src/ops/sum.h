/* A running total held in two doubles, so that any number of merges loses no digits. */
#ifndef TALLY_OPS_SUM_H
#define TALLY_OPS_SUM_H

#include "ops/form.h"

/* `high` is the double nearest to the total. All zero is the empty sum. */
typedef struct __attribute__((may_alias)) tally_sum {
  double high, low;
} tally_sum;

/* Copies a sum out of a state. tally_word_at explains why GPUs need the copy. */
TALLY_INLINE tally_sum tally_sum_at(const void *state) { return *(const tally_sum *)state; }

/* a + b, and its rounding error (Knuth's two-sum). */
TALLY_INLINE tally_sum tally_sum_of(double a, double b) {
  const double high = a + b;
  const double b_part = high - a;
  const double low = (a - (high - b_part)) + (b - b_part);
  return (tally_sum){high, tally_is_finite(low) ? low : 0};
}

TALLY_INLINE tally_sum tally_sum_add(tally_sum a, double b) {
  const tally_sum sum = tally_sum_of(a.high, b);
  return tally_sum_of(sum.high, sum.low + a.low);
}

TALLY_INLINE tally_sum tally_sum_merge(tally_sum a, tally_sum b) {
  const tally_sum sum = tally_sum_of(a.high, b.high);
  return tally_sum_of(sum.high, sum.low + (a.low + b.low));
}

/* A zero sum is +0. */
TALLY_INLINE double tally_sum_finish(tally_sum a) { return a.high + 0.0; }

/* The primitive TALLY_ADD. Its state is a tally_sum, or one integer that wraps. */

TALLY_INLINE int tally_sum_words(const tally_form *form) { return form->real ? 2 : 1; }

TALLY_INLINE void tally_sum_state_add(const tally_form *form, const tally_pair *pairs,
                                      tally_word *state, tally_word value, tally_element element) {
  (void)pairs, (void)element;
  if (form->real)
    *(tally_sum *)state = tally_sum_add(tally_sum_at(state), value.real);
  else
    state->integer = tally_wrap_add(state->integer, value.integer);
}

TALLY_INLINE void tally_sum_state_merge(const tally_form *form, const tally_pair *pairs,
                                        tally_word *into, const tally_word *from) {
  (void)pairs;
  if (form->real)
    *(tally_sum *)into = tally_sum_merge(tally_sum_at(into), tally_sum_at(from));
  else
    into->integer = tally_wrap_add(into->integer, from->integer);
}

TALLY_INLINE tally_word tally_sum_state_read(const tally_form *form, const tally_pair *pairs,
                                             const tally_reading *reading, bool real,
                                             const tally_word *state) {
  (void)pairs, (void)reading, (void)real;
  return form->real ? tally_word_real(tally_sum_finish(tally_sum_at(state))) : *state;
}

#endif
