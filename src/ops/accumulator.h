/* The primitive accumulators that every reduction is lowered to: their states, identities and
 * merges. Back ends know only these. */
#ifndef TALLY_OPS_ACCUMULATOR_H
#define TALLY_OPS_ACCUMULATOR_H

#include "ops/elementwise.h"
#include "ops/exact.h"
#include "ops/extreme.h"
#include "ops/moments.h"
#include "ops/product.h"

typedef enum tally_primitive {
  TALLY_ADD,     /* a tally_sum, or one wrapping integer; also counts, any and all */
  TALLY_PRODUCT, /* a tally_product, or one wrapping integer */
  TALLY_RANGE,   /* the keys of the minimum and the maximum */
  TALLY_ARGMIN,  /* a position */
  TALLY_ARGMAX,  /* a position */
  TALLY_MOMENTS, /* a weight, means and centred products */
  TALLY_EXACT    /* the unrounded sum of the value times its extras; see ops/exact.h */
} tally_primitive;

/* All that an accumulator's state depends on. It has no pointers, so it can be sent to a device. */
typedef struct tally_form {
  tally_primitive primitive;
  int32_t real;    /* whether the value is real, and not an integer */
  int32_t ndims;   /* of a position */
  int32_t nextras; /* the values kept with a position, the columns of moments, or further factors */
  int32_t npairs;  /* of moments */
} tally_form;

TALLY_INLINE int tally_form_factors(const tally_form *form) { return 1 + form->nextras; }

TALLY_INLINE int tally_form_words(const tally_form *form) {
  switch (form->primitive) {
  case TALLY_ADD:
  case TALLY_PRODUCT: return form->real ? 2 : 1;
  case TALLY_RANGE: return TALLY_RANGE_WORDS;
  case TALLY_MOMENTS: return 2 * tally_moments_product(form->nextras, form->npairs);
  case TALLY_EXACT: return TALLY_EXACT_WORDS(tally_form_factors(form));
  default: return tally_place_payload(form->ndims) + form->nextras;
  }
}

/* The value of every word of the empty state. */
TALLY_INLINE tally_word tally_form_identity(const tally_form *form) {
  if (form->primitive == TALLY_RANGE) return tally_word_integer(tally_key_empty(form->real));
  return tally_word_integer(form->primitive == TALLY_PRODUCT && !form->real);
}

/* `pairs` is read for moments only. */
TALLY_INLINE void tally_form_merge(const tally_form *form, const tally_pair *pairs,
                                   tally_word *into, const tally_word *from) {
  switch (form->primitive) {
  case TALLY_ADD:
    if (form->real)
      *(tally_sum *)into = tally_sum_merge(tally_sum_at(into), tally_sum_at(from));
    else
      into->integer = tally_wrap_add(into->integer, from->integer);
    break;
  case TALLY_PRODUCT:
    if (form->real)
      *(tally_product *)into = tally_product_merge(tally_product_at(into), tally_product_at(from));
    else
      into->integer = tally_wrap_mul(into->integer, from->integer);
    break;
  case TALLY_RANGE:
    for (int i = 0; i < TALLY_RANGE_WORDS; i++)
      into[i].integer = tally_key_merge(into[i].integer, from[i].integer);
    break;
  case TALLY_MOMENTS:
    tally_moments_merge((tally_sum *)into, (const tally_sum *)from, form->nextras, form->npairs,
                        pairs);
    break;
  case TALLY_EXACT: tally_exact_merge(into, from, tally_form_factors(form)); break;
  default:
    if (tally_place_beats(from, into, form->ndims))
      for (int i = 0; i < tally_form_words(form); i++) into[i] = from[i];
  }
}

#endif
