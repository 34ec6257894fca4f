/* The values that are finished from an accumulator's state. */
#ifndef TALLY_OPS_READING_H
#define TALLY_OPS_READING_H

#include "ops/accumulator.h"

typedef enum tally_reading_kind {
  TALLY_READ_TOTAL, /* of a sum or a product */
  TALLY_READ_MIN,
  TALLY_READ_MAX,
  TALLY_READ_POSITION,   /* its value is the offset of the position's state */
  TALLY_READ_PAYLOAD,    /* item: an extra */
  TALLY_READ_MEAN,       /* item: an extra; of the exact sum of w a, none */
  TALLY_READ_COVARIANCE, /* item: a pair; of the exact sum of w a b, the accumulator of w b */
  TALLY_READ_FOUND,      /* whether a position has an element */
} tally_reading_kind;

typedef struct tally_reading {
  tally_reading_kind kind;
  int32_t accumulator, item;
} tally_reading;

/* Any reading but a position, or one of an exact sum. `real` is the kind of its value. */
TALLY_INLINE tally_word tally_form_read(const tally_form *form, const tally_pair *pairs,
                                        const tally_reading *reading, bool real,
                                        const tally_word *state) {
  const tally_sum *sums = (const tally_sum *)state;
  switch (reading->kind) {
  case TALLY_READ_TOTAL:
    if (!form->real) return *state;
    return tally_word_real(form->primitive == TALLY_ADD
                               ? tally_sum_finish(tally_sum_at(sums))
                               : tally_product_finish(tally_product_at(state)));
  case TALLY_READ_MIN: return tally_key_value(state[TALLY_RANGE_MIN].integer, form->real, false);
  case TALLY_READ_MAX: return tally_key_value(state[TALLY_RANGE_MAX].integer, form->real, true);
  case TALLY_READ_PAYLOAD:
    if (!state[TALLY_PLACE_FOUND].integer && real) return tally_word_real(__builtin_nan(""));
    return state[tally_place_payload(form->ndims) + reading->item];
  case TALLY_READ_FOUND: return state[TALLY_PLACE_FOUND];
  case TALLY_READ_MEAN: return tally_word_real(tally_moments_finish_mean(sums, reading->item));
  default:
    return tally_word_real(
        tally_moments_finish_covariance(sums, form->nextras, pairs, reading->item));
  }
}

#endif
