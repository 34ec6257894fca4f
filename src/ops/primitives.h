/* The table of primitives: the accumulators that the planner turns every reduction into.
 *
 * A row here and its functions are all that a primitive needs in order to run in whole, axis and
 * keyed reductions on every target. A back end may have tuned kernels for it besides. */
#ifndef TALLY_OPS_PRIMITIVES_H
#define TALLY_OPS_PRIMITIVES_H

#include "ops/exact.h"
#include "ops/extreme.h"
#include "ops/higher_moments.h"
#include "ops/moments.h"
#include "ops/norm.h"
#include "ops/product.h"
#include "ops/sum.h"

/* X(name, needs the element's position, words, identity, add, merge, read). The last five are
 * functions with the arguments and the meaning of tally_form_words and the others below. */
// clang-format off
#define TALLY_PRIMITIVES(X)                                                                        \
  /* sum, count, any and all */                                                                    \
  X(ADD, false, tally_sum_words, tally_zero_identity,                                              \
    tally_sum_state_add, tally_sum_state_merge, tally_sum_state_read)                              \
  /* prod */                                                                                       \
  X(PRODUCT, false, tally_product_words, tally_product_identity,                                   \
    tally_product_state_add, tally_product_state_merge, tally_product_state_read)                  \
  /* min and max together */                                                                       \
  X(RANGE, false, tally_range_words, tally_range_identity,                                         \
    tally_range_state_add, tally_range_state_merge, tally_range_state_read)                        \
  /* argmin and argmax, each with every `at` that refers to it */                                  \
  X(ARGMIN, true, tally_position_words, tally_zero_identity,                                          \
    tally_argmin_state_add, tally_position_state_merge, tally_position_state_read)                       \
  X(ARGMAX, true, tally_position_words, tally_zero_identity,                                          \
    tally_argmax_state_add, tally_position_state_merge, tally_position_state_read)                       \
  /* every mean, var, std and cov with one weight and one filter; the value is the weight */       \
  X(MOMENTS, false, tally_moments_words, tally_zero_identity,                                      \
    tally_moments_state_add, tally_moments_state_merge, tally_moments_state_read)                  \
  /* in exact mode, the unrounded sum of the value times its extras */                             \
  X(EXACT, false, tally_exact_words, tally_zero_identity,                                          \
    tally_exact_state_add, tally_exact_state_merge, tally_exact_state_read)                        \
  /* every norm and rms with one weight and one filter; the value is the weight */                 \
  X(NORM, false, tally_norm_words, tally_zero_identity,                                            \
    tally_norm_state_add, tally_norm_state_merge, tally_norm_state_read)                           \
  /* every third and fourth moment with one weight and one filter; the value is the weight */      \
  X(HIGHER_MOMENTS, false, tally_higher_words, tally_zero_identity,                                \
    tally_higher_state_add, tally_higher_state_merge, tally_higher_state_read)                     \
  /* as EXACT, with the four or five factors that those moments need in exact mode */              \
  X(LONG_EXACT, false, tally_exact_words, tally_zero_identity,                                     \
    tally_long_exact_state_add, tally_exact_state_merge, tally_exact_state_read)
// clang-format on

typedef enum tally_primitive {
#define TALLY_ROW(name, ...) TALLY_##name,
  TALLY_PRIMITIVES(TALLY_ROW)
#undef TALLY_ROW
      TALLY_NPRIMITIVES
} tally_primitive;

TALLY_INLINE bool tally_is_exact_sum(const tally_form *form) {
  return form->primitive == TALLY_EXACT || form->primitive == TALLY_LONG_EXACT;
}

/* Each function below is a switch with a case for every row. Devices have no cheap indirect calls,
 * and a kernel that passes a constant primitive gets only that case. */
#define TALLY_DISPATCH(form)                                                                       \
  switch ((form)->primitive) {                                                                     \
    TALLY_PRIMITIVES(TALLY_ROW)                                                                    \
  default: TALLY_UNREACHABLE();                                                                    \
  }

/* Whether tally_form_add needs the element's index and block id. */
TALLY_INLINE bool tally_form_needs_position(const tally_form *form) {
#define TALLY_ROW(name, position, ...) | (position) << TALLY_##name
  return (0 TALLY_PRIMITIVES(TALLY_ROW)) >> form->primitive & 1;
#undef TALLY_ROW
}

/* The size of the state. */
TALLY_INLINE int tally_form_words(const tally_form *form) {
#define TALLY_ROW(name, position, words, ...)                                                      \
  case TALLY_##name: return words(form);
  TALLY_DISPATCH(form); // NOLINT(bugprone-branch-clone): rows may share functions
#undef TALLY_ROW
}

/* The value of every word of the empty state. */
TALLY_INLINE tally_word tally_form_identity(const tally_form *form) {
#define TALLY_ROW(name, position, words, identity, ...)                                            \
  case TALLY_##name: return identity(form);
  TALLY_DISPATCH(form); // NOLINT(bugprone-branch-clone)
#undef TALLY_ROW
}

/* Adds one selected element. An accumulator without a value is passed the real number 1. */
TALLY_INLINE void tally_form_add(const tally_form *form, const tally_pair *pairs, tally_word *state,
                                 tally_word value, tally_element element) {
#define TALLY_ROW(name, position, words, identity, add, ...)                                       \
  case TALLY_##name: add(form, pairs, state, value, element); return;
  TALLY_DISPATCH(form);
#undef TALLY_ROW
}

/* Makes `into` the state of the elements of both. */
TALLY_INLINE void tally_form_merge(const tally_form *form, const tally_pair *pairs,
                                   tally_word *into, const tally_word *from) {
#define TALLY_ROW(name, position, words, identity, add, merge, ...)                                \
  case TALLY_##name: merge(form, pairs, into, from); return;
  TALLY_DISPATCH(form); // NOLINT(bugprone-branch-clone)
#undef TALLY_ROW
}

/* Any reading but TALLY_READ_POSITION. `real` says whether its value is real. */
TALLY_INLINE tally_word tally_form_read(const tally_form *form, const tally_pair *pairs,
                                        const tally_reading *reading, bool real,
                                        const tally_word *state) {
#define TALLY_ROW(name, position, words, identity, add, merge, read)                               \
  case TALLY_##name: return read(form, pairs, reading, real, state);
  TALLY_DISPATCH(form); // NOLINT(bugprone-branch-clone)
#undef TALLY_ROW
}

#undef TALLY_DISPATCH

#endif
