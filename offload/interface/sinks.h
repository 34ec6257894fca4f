/* Sinks and their partials. A sink is the share of a plan's accumulators that one warp feeds, and a
 * partial is the fixed set of registers in which each of its threads accumulates. */
#ifndef TALLY_OFFLOAD_INTERFACE_SINKS_H
#define TALLY_OFFLOAD_INTERFACE_SINKS_H

#include "ops/primitives.h"
#include "tally.h"

typedef enum tally_sink_kind {
  TALLY_SINK_SCALARS,   /* a few sums, products and ranges */
  TALLY_SINK_TRIANGLE,  /* a diagonal or triangular panel of moments */
  TALLY_SINK_RECTANGLE, /* a rectangular one */
  TALLY_SINK_POSITION,  /* a position, and a few of the values kept with it */
  TALLY_SINK_EXACT      /* an exact sum; see exact/sink.h */
} tally_sink_kind;

/* Scalars: the state of each accumulator in turn. */
enum { TALLY_SCALARS = 4, TALLY_SCALAR_WORDS = 2 };

/* Panels: sums about a shift, as ops/moments.h describes. Each panel keeps its own weight and
 * shifts, so that no warp waits for another. Side b follows side a, in rectangles only. */
enum {
  TALLY_PANEL_COLUMNS = 2 * TALLY_PANEL_SIDE,
  TALLY_PARTIAL_WEIGHT = 0,
  TALLY_PARTIAL_REACH = 1, /* the weight at which the shifts must move */
  TALLY_PARTIAL_SHIFTS = 2,
  TALLY_PARTIAL_SUMS = TALLY_PARTIAL_SHIFTS + TALLY_PANEL_COLUMNS,
  TALLY_PARTIAL_PRODUCTS = TALLY_PARTIAL_SUMS + TALLY_PANEL_COLUMNS,
  TALLY_PANEL_WORDS = TALLY_PARTIAL_PRODUCTS + TALLY_PANEL_PRODUCTS
};

/* Positions: the state of ops/extreme.h, padded to TALLY_MAX_DIMS. The record's number follows the
 * block's id as a last tie-breaker, so that sinks which share a position agree on it even if two
 * blocks have the same id and indices. */
enum {
  TALLY_PARTIAL_BLOCK_ID = TALLY_PLACE_INDEX + TALLY_MAX_DIMS,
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

/* One accumulator's input. Structs that kernels read are aligned for 16-byte loads. */
typedef struct tally_sink_input {
  _Alignas(16) tally_primitive primitive;
  int32_t real;
  int32_t mask, value; /* slots; negative if there is no mask, or no weight */
} tally_sink_input;

typedef struct tally_whole_sink {
  tally_sink_input input[TALLY_SCALARS]; /* only scalars have more than one */
  int32_t extra[TALLY_PAYLOADS]; /* the slots of a panel's columns, payloads or further factors */
  tally_sink_kind kind;
  int32_t count;        /* of scalars, payloads or factors */
  int32_t index, ndims; /* of a position: the first of the slots with global indices */
  int32_t accumulator[TALLY_SCALARS]; /* for the host */
  int32_t part; /* the panel's number, the first payload's, or an exact sink's own in its pass */
} tally_whole_sink;

#endif
