/* The sinks of a whole reduction. A sink is as much of a plan's accumulators as one thread can hold
 * in registers, and a partial is one thread's, or one team's, result for a sink.
 *
 * A sink has at most one large part, of the sink's `kind`, at the start of its partial. Scalars
 * such as sums and ranges fill the partial from its end. */
#ifndef TALLY_OFFLOAD_INTERFACE_SINKS_H
#define TALLY_OFFLOAD_INTERFACE_SINKS_H

#include "offload/interface/tuning.h"
#include "ops/slices.h"
#include "tally.h"

enum {
  TALLY_PARTIAL_WORDS = 23, /* as many as the largest panel has */
  TALLY_SCALARS = 6         /* the most in a sink */
};

/* Kernels index `word` with constants only. One run-time index would move it all to memory. */
typedef struct tally_partial {
  /* With one unused, so that the partials of a team fill whole cache lines of 128 bytes. */
  tally_word word[TALLY_PARTIAL_WORDS + 1];
} tally_partial;

/* Where the state of a sink's scalar starts. They are numbered from 1. In a range of reals, a NaN
 * shows only in the minimum or only in the maximum, as its sign decides. */
TALLY_INLINE int tally_partial_scalar(int number) {
  return TALLY_PARTIAL_WORDS - number * TALLY_SCALAR_WORDS;
}

/* A panel holds sums about a shift, as ops/moments.h describes. Each panel keeps its own weight and
 * shifts, so that no warp waits for another. A rectangular panel has the columns of side a and then
 * those of side b; a triangular one has only side a, and the products with i <= j. */
enum {
  TALLY_PANEL_COLUMNS = 2 * TALLY_PANEL_SIDE,
  TALLY_PARTIAL_WEIGHT = 0,
  TALLY_PARTIAL_REACH = 1, /* the weight at which the shifts must move */
  TALLY_PARTIAL_SHIFTS = 2
};
_Static_assert(TALLY_PARTIAL_SHIFTS + 2 * TALLY_PANEL_COLUMNS + TALLY_PANEL_PRODUCTS <=
                   TALLY_PARTIAL_WORDS,
               "a panel must fit a partial");

TALLY_INLINE int tally_panel_columns(bool rectangle) {
  return rectangle ? TALLY_PANEL_COLUMNS : TALLY_PANEL_SIDE;
}

TALLY_INLINE int tally_partial_sum(bool rectangle, int column) {
  return TALLY_PARTIAL_SHIFTS + tally_panel_columns(rectangle) + column;
}

TALLY_INLINE int tally_partial_product(bool rectangle, int i, int j) {
  return tally_partial_sum(rectangle, tally_panel_columns(rectangle)) + i * TALLY_PANEL_SIDE + j -
         (rectangle ? 0 : i * (i + 1) / 2);
}

TALLY_INLINE int tally_panel_words(bool rectangle) {
  return tally_partial_product(rectangle, TALLY_PANEL_SIDE - 1, TALLY_PANEL_SIDE - 1) + 1;
}

/* Higher moments start as a triangular panel does, up to its shifts. Then each column has the sums
 * of the powers of its deviations. */
enum {
  TALLY_POWERS = 4,
  TALLY_POWERS_WORDS = TALLY_PARTIAL_SHIFTS + TALLY_PANEL_SIDE * (1 + TALLY_POWERS)
};
_Static_assert(TALLY_PARTIAL_WORDS - TALLY_POWERS_WORDS >= 0, "they must fit a partial");

TALLY_INLINE int tally_partial_power(int column, int exponent) {
  return TALLY_PARTIAL_SHIFTS + TALLY_PANEL_SIDE + column * TALLY_POWERS + exponent - 1;
}

TALLY_INLINE tally_powers tally_partial_powers(const tally_partial *partial, int column) {
  const tally_word *sums = &partial->word[tally_partial_power(column, 1)];
  return (tally_powers){partial->word[TALLY_PARTIAL_WEIGHT].real, sums[0].real, sums[1].real,
                        sums[2].real, sums[3].real};
}

/* A position holds its order code, the numbers of its record and its element, and its `at` values
 * (payloads). One with many of those takes several sinks, which must all pick the same element,
 * even if two blocks have the same id and indices. So the record's number breaks the last tie.
 */
enum {
  TALLY_PARTIAL_RECORD = TALLY_POSITION_CODE + 1,
  TALLY_PARTIAL_ELEMENT,
  TALLY_PARTIAL_PAYLOADS
};
enum { TALLY_PAYLOADS = 7 };
_Static_assert(TALLY_PARTIAL_PAYLOADS + TALLY_PAYLOADS + TALLY_SCALARS * TALLY_SCALAR_WORDS <=
                   TALLY_PARTIAL_WORDS,
               "a position must fit a partial, beside any scalars");

/* An exact sum holds its first slice's anchor, which is 0 until there is one, and then two slices
 * for each term. */
enum { TALLY_PARTIAL_ANCHOR, TALLY_PARTIAL_SLICES };
_Static_assert(TALLY_PARTIAL_SLICES + 2 * TALLY_MOST_TERMS + TALLY_SCALARS * TALLY_SCALAR_WORDS <=
                   TALLY_PARTIAL_WORDS,
               "slices must fit a partial, beside any scalars");

/* What one accumulator reads. */
typedef struct tally_sink_input {
  _Alignas(16) tally_primitive primitive;
  int32_t real;
  int32_t mask; /* a slot; negative if there is no filter */
  /* A slot; negative if there is no weight. If the input is fed from registers, this is instead the
   * number of instructions after which its value is there. */
  int32_t value;
  int32_t accumulator; /* its number in the plan, for the host */
} tally_sink_input;

/* A pass's only sink is fed from registers: its scalars, from the last to the first, and then its
 * large part if tally_sink_takes_groups. */
typedef struct tally_whole_sink {
  tally_sink_input input[1 + TALLY_SCALARS]; /* of the large part, and then of each scalar */
  int32_t nscalars;

  /* The large part. */
  tally_sink_kind kind;          /* TALLY_SINK_NONE if there is none */
  int32_t extra[TALLY_PAYLOADS]; /* the slots of moments' columns, payloads or further factors */
  int32_t rectangle;             /* whether a panel is one */
  int32_t count;                 /* of payloads, factors or columns of powers */
  int32_t index, ndims;          /* of a position: the first of the views with global indices */
  int32_t part; /* the number of the panel, first payload or column, or exact sink in its pass */
} tally_whole_sink;

/* Whether the large part takes one value of each element, and so a whole group at a time. */
TALLY_INLINE bool tally_sink_takes_groups(const tally_whole_sink *sink) {
  return sink->kind == TALLY_SINK_POSITION || (sink->kind == TALLY_SINK_EXACT && sink->count == 1);
}

#endif
