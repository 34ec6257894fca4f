/* How a plan describes an array parameter, and the lookups that read one. ops/lookups.h computes
 * them. */
#ifndef TALLY_OPS_ARRAYS_H
#define TALLY_OPS_ARRAYS_H

#include "ops/splines.h"
#include "tally.h"

/* The integers that describe an array. In a plan they are consecutive nodes, all per call or all
 * per block. A dimension that the array lacks has an extent of 1. */
enum {
  TALLY_ARRAY_ADDRESS = 0, /* of the entry at the origin */
  TALLY_ARRAY_TYPE = 1,    /* as declared, so with the number of dimensions */
  TALLY_ARRAY_MEMORY = 2,
  TALLY_ARRAY_ORIGIN = 3,
  TALLY_ARRAY_EXTENT = TALLY_ARRAY_ORIGIN + TALLY_MAX_ARRAY_DIMS,
  TALLY_ARRAY_STRIDE = TALLY_ARRAY_EXTENT + TALLY_MAX_ARRAY_DIMS, /* bytes */
  TALLY_ARRAY_WORDS = TALLY_ARRAY_STRIDE + TALLY_MAX_ARRAY_DIMS,
  /* An array of edges has further words, which the host reads and a result remembers: the number
   * of its entries, and then each of them as a real. */
  TALLY_ARRAY_LENGTH = TALLY_ARRAY_WORDS,
  TALLY_ARRAY_ENTRIES = TALLY_ARRAY_LENGTH + 1
};

/* An array's indices and byte offsets are below this in size, so kernels can use doubles for them.
 */
#define TALLY_ARRAY_LIMIT (INT64_C(1) << 50)

/* Of a parameter's declared type: its dimensions, which are 0 for a number, and its entries' type.
 */
TALLY_INLINE int tally_array_ndims(int64_t type) { return (int)((uint32_t)type / TALLY_ARRAY_1D); }
TALLY_INLINE tally_type tally_entry_type(int64_t type) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the schema has been checked
  return (tally_type)(type & (TALLY_ARRAY_1D - 1));
}

/* The operands of a lookup are reals, one for each dimension of its array. */
typedef enum tally_lookup {
  /* Plus an order: the entries, weighted by that spline. Order 0 gives one entry as it is, and
   * takes any type. Where the spline leaves the array it is NaN, or the integer 0. */
  TALLY_LOOKUP_SPLINE = 0,
  /* Plus an order: 1 where that spline leaves the array, and otherwise 0. */
  TALLY_LOOKUP_OUTSIDE = TALLY_MAX_SPLINE_ORDER + 1,
  /* The rest take one dimension, and count from its first entry. This is the entry with the given
   * whole number, or that at the nearer end. */
  TALLY_LOOKUP_NEAREST = 2 * TALLY_LOOKUP_OUTSIDE,
  /* How many entries of a sorted array are at most the operand, as a real. It is 0 for NaN. */
  TALLY_LOOKUP_COUNT = TALLY_LOOKUP_NEAREST + 1,
  TALLY_LOOKUP_KINDS = 16
} tally_lookup;

/* The `source` of a LOOKUP has its kind, and where the words of its array start: at a node, or in a
 * program at an operand. */
TALLY_INLINE int32_t tally_lookup_source(int32_t array, int kind) {
  return array * TALLY_LOOKUP_KINDS + kind;
}

TALLY_INLINE int32_t tally_lookup_array(int64_t source) {
  return (int32_t)(source / TALLY_LOOKUP_KINDS);
}

TALLY_INLINE int tally_lookup_kind(int64_t source) { return (int)(source % TALLY_LOOKUP_KINDS); }
TALLY_INLINE int tally_lookup_order(int kind) { return kind & TALLY_MAX_SPLINE_ORDER; }

/* A gather is a spline of an order above 0. */
TALLY_INLINE bool tally_lookup_is_gather(int kind) {
  return kind > TALLY_LOOKUP_SPLINE && kind < TALLY_LOOKUP_OUTSIDE;
}

TALLY_INLINE bool tally_lookup_is_outside(int kind) {
  return kind - tally_lookup_order(kind) == TALLY_LOOKUP_OUTSIDE;
}

/* The cost, in the unit of ops/elementwise.h, if the array has this many dimensions. */
TALLY_INLINE int tally_lookup_cost(int kind, int ndims) {
  if (kind >= TALLY_LOOKUP_OUTSIDE) return kind == TALLY_LOOKUP_COUNT ? 100 : 4;
  int entries = 1;
  for (int d = 0; d < ndims; d++) entries *= kind + 1;
  return 3 * ndims + 2 * entries;
}

#endif
