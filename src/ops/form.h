/* The arguments of a primitive's functions. ops/primitives.h lists the primitives. */
#ifndef TALLY_OPS_FORM_H
#define TALLY_OPS_FORM_H

#include "ops/integers.h"

/* All that the layout of an accumulator's state depends on. It has no pointers, so it can be copied
 * to a device. */
typedef struct tally_form {
  int32_t primitive; /* a tally_primitive */
  int32_t real;      /* whether the value is real, and not an integer */
  int32_t ndims;     /* of the blocks, and so of a position */
  /* The operands besides the value: the expressions of `at`, the columns of moments, or further
   * factors. */
  int32_t nextras;
  int32_t npairs; /* the covariances of moments */
} tally_form;

/* Two extras whose covariance is wanted. Only moments have pairs; the others are passed NULL. */
typedef struct tally_pair {
  int32_t a, b;
} tally_pair;

/* What a primitive may ask about element `i` of a tile, besides its value. */
typedef struct tally_element {
  /* Extra e is `extras[e][i]`. If `tile` is set, as on a device, it is word `i` of slot `slots[e]`,
   * and slots are `slot_words` apart. */
  const tally_word *const *extras;
  int64_t i;
  const tally_word *tile;
  const int32_t *slots;
  int32_t slot_words;

  /* Only for primitives that need the position. The global index in dimension d is
   * `index[d * index_pitch]`. */
  const tally_word *index;
  int32_t index_pitch;
  int64_t block_id;
} tally_element;

TALLY_INLINE tally_word tally_element_extra(tally_element element, int extra) {
  if (!element.tile) return element.extras[extra][element.i];
  const int32_t first = element.slots[extra] * element.slot_words;
  return element.tile[first + element.i];
}

TALLY_INLINE int64_t tally_element_index(tally_element element, int dimension) {
  const int32_t at = dimension * element.index_pitch;
  return element.index[at].integer;
}

typedef enum tally_reading_kind {
  TALLY_READ_TOTAL, /* of a sum or a product */
  TALLY_READ_MIN,
  TALLY_READ_MAX,
  TALLY_READ_POSITION, /* its value is the offset of the position's state */
  TALLY_READ_PAYLOAD,  /* the value of an at(); `item` is its extra */
  /* `item` is an extra. In exact mode the accumulator is the sum of w a, and there is no item. */
  TALLY_READ_MEAN,
  /* `item` is a pair. In exact mode the accumulator is the sum of w a b, and `item` is the
   * accumulator of w b. */
  TALLY_READ_COVARIANCE,
  TALLY_READ_FOUND, /* whether a position has an element */
  TALLY_READ_NORM,  /* item: an extra */
  TALLY_READ_RMS,   /* item: an extra */
  /* `item` is an extra. In exact mode the accumulator is the sum of w a^3 or w a^4. */
  TALLY_READ_THIRD_MOMENT,
  TALLY_READ_FOURTH_MOMENT,
  TALLY_READ_SKEW,
  TALLY_READ_KURTOSIS,
} tally_reading_kind;

/* A value that is computed from an accumulator's final state. */
typedef struct tally_reading {
  tally_reading_kind kind;
  int32_t accumulator, item;
} tally_reading;

/* The identity of a primitive whose empty state is all zero. */
TALLY_INLINE tally_word tally_zero_identity(const tally_form *form) {
  (void)form;
  return tally_word_integer(0);
}

#endif
