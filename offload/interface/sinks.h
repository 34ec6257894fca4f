/* The sinks of a whole reduction. A sink is as much of a plan's accumulators as one thread can hold
 * in registers, and a partial is one thread's, or one team's, result for a sink. */
#ifndef TALLY_OFFLOAD_INTERFACE_SINKS_H
#define TALLY_OFFLOAD_INTERFACE_SINKS_H

#include "offload/interface/tuning.h"
#include "tally.h"

/* A partial of scalars holds the states of up to this many accumulators, one after another. */
enum { TALLY_SCALARS = 4 };

/* A partial of a panel holds sums about a shift, as ops/moments.h describes. Each panel keeps its
 * own weight and shifts, so that no warp waits for another. A rectangular panel has the columns of
 * side a and then those of side b; a triangular one has only side a. */
enum {
  TALLY_PANEL_COLUMNS = 2 * TALLY_PANEL_SIDE,
  TALLY_PARTIAL_WEIGHT = 0,
  TALLY_PARTIAL_REACH = 1, /* the weight at which the shifts must move */
  TALLY_PARTIAL_SHIFTS = 2,
  TALLY_PARTIAL_SUMS = TALLY_PARTIAL_SHIFTS + TALLY_PANEL_COLUMNS,
  TALLY_PARTIAL_PRODUCTS = TALLY_PARTIAL_SUMS + TALLY_PANEL_COLUMNS,
  TALLY_PANEL_WORDS = TALLY_PARTIAL_PRODUCTS + TALLY_PANEL_PRODUCTS
};

/* A partial of a position holds the state of ops/extreme.h, padded to TALLY_MAX_DIMS. A position
 * with many `at` values (payloads) takes several sinks, which must all pick the same element, even
 * if two blocks have the same id and indices. So the record's number breaks the last tie. */
enum {
  TALLY_PARTIAL_BLOCK_ID = TALLY_POSITION_INDEX + TALLY_MAX_DIMS,
  TALLY_PARTIAL_RECORD = TALLY_PARTIAL_BLOCK_ID + 1,
  TALLY_PARTIAL_PAYLOADS = TALLY_PARTIAL_RECORD + 1,
  TALLY_PAYLOADS = 8,
  TALLY_POSITION_WORDS = TALLY_PARTIAL_PAYLOADS + TALLY_PAYLOADS
};

/* Even, so that the partials of a team fill whole cache lines of 128 bytes. */
enum { TALLY_PARTIAL_WORDS = 24 };
_Static_assert(TALLY_PARTIAL_WORDS - TALLY_PANEL_WORDS >= 0, "a panel must fit a partial");
_Static_assert(TALLY_PARTIAL_WORDS - TALLY_POSITION_WORDS >= 0, "a position must fit a partial");

/* Kernels index `word` with constants only. One run-time index would move it all to memory. */
typedef struct tally_partial {
  tally_word word[TALLY_PARTIAL_WORDS];
} tally_partial;

/* What one accumulator reads. */
typedef struct tally_accumulator_slots {
  _Alignas(16) tally_primitive primitive;
  int32_t real;
  int32_t mask, value; /* slots; negative if there is no filter, or no weight */
} tally_accumulator_slots;

typedef struct tally_whole_sink {
  tally_accumulator_slots input[TALLY_SCALARS]; /* only scalars have more than one */
  int32_t extra[TALLY_PAYLOADS]; /* the slots of a panel's columns, payloads or further factors */
  tally_sink_kind kind;
  int32_t rectangle;    /* whether a panel is one */
  int32_t count;        /* of scalars, payloads or factors */
  int32_t index, ndims; /* of a position: the first of the slots with global indices */
  int32_t accumulator[TALLY_SCALARS]; /* each input's number in the plan, for the host */
  int32_t part; /* the number of the panel, of the first payload, or of an exact sink in its pass */
} tally_whole_sink;

#endif
