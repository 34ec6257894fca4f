/* The lookups: the operations that read an array parameter. Each is safe for any operands, and
 * reads nothing but the array's entries. */
#ifndef TALLY_OPS_LOOKUPS_H
#define TALLY_OPS_LOOKUPS_H

#include "ops/columns.h"
#include "ops/splines.h"

/* The integers that describe an array. In a plan they are consecutive nodes, all per call or all
 * per block. A dimension that the array lacks has an extent of 1. */
enum {
  TALLY_ARRAY_ADDRESS, /* of the entry at the origin */
  TALLY_ARRAY_TYPE,    /* as declared, so with the number of dimensions */
  TALLY_ARRAY_MEMORY,
  TALLY_ARRAY_ORIGIN,
  TALLY_ARRAY_EXTENT = TALLY_ARRAY_ORIGIN + TALLY_MAX_ARRAY_DIMS,
  TALLY_ARRAY_STRIDE = TALLY_ARRAY_EXTENT + TALLY_MAX_ARRAY_DIMS, /* bytes */
  TALLY_ARRAY_WORDS = TALLY_ARRAY_STRIDE + TALLY_MAX_ARRAY_DIMS
};

/* An array's indices and byte offsets are below this in size, so kernels can use doubles for them.
 */
#define TALLY_ARRAY_LIMIT (INT64_C(1) << 50)

/* Of a parameter's declared type: its dimensions, which are 0 for a number, and its entries' type.
 */
TALLY_INLINE int tally_array_ndims(int64_t type) { return (int)(type / TALLY_ARRAY_1D); }
TALLY_INLINE tally_type tally_entry_type(int64_t type) {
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
  TALLY_LOOKUP_COUNT,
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

/* The words of an array, which lie `pitch` apart. */
typedef struct tally_array_words {
  const tally_word *first;
  int64_t pitch;
} tally_array_words;

TALLY_INLINE int64_t tally_array_word(tally_array_words array, int word) {
  return array.first[word * array.pitch].integer;
}

TALLY_INLINE const char *tally_array_data(tally_array_words array) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nodes hold addresses as words
  return (const char *)(uintptr_t)tally_array_word(array, TALLY_ARRAY_ADDRESS);
}

/* As tally_column_read, for an aligned entry. A GPU reads that with one instruction. */
TALLY_INLINE tally_word tally_entry_read(tally_type type, const char *address) {
#define TALLY_ENTRY_CASE(name, ctype, field)                                                       \
  case name: return tally_column_read(name, __builtin_assume_aligned(address, sizeof(ctype)));
  switch (type) { TALLY_COLUMN_TYPES(TALLY_ENTRY_CASE) }
#undef TALLY_ENTRY_CASE
  TALLY_UNREACHABLE();
}

TALLY_INLINE tally_word tally_no_entry(tally_type type) {
  return tally_type_is_real(type) ? tally_word_real(__builtin_nan("")) : tally_word_integer(0);
}

/* ---- Splines ---- */

/* The indices at which a spline may start along one dimension. If none will do, `last` is NaN. */
typedef struct tally_spline_range {
  double origin, last;
} tally_spline_range;

TALLY_INLINE tally_spline_range tally_spline_range_of(tally_array_words array, int order, int d) {
  const int64_t origin = tally_array_word(array, TALLY_ARRAY_ORIGIN + d);
  const int64_t spare = tally_array_word(array, TALLY_ARRAY_EXTENT + d) - (order + 1);
  return (tally_spline_range){(double)origin,
                              spare < 0 ? __builtin_nan("") : (double)(origin + spare)};
}

/* Where a spline lies along one dimension. */
typedef struct tally_spline_place {
  double steps; /* from the origin to its first entry */
  double t;     /* see ops/splines.h */
  bool inside;
} tally_spline_place;

/* The range is closed at both ends, so that order 1 can be taken at the last entry itself. */
TALLY_INLINE tally_spline_place tally_place_spline(int order, tally_spline_range range, double x) {
  const double start = tally_spline_start(order, x);
  const double below = __builtin_floor(start);
  const double first = below < range.last ? below : range.last;
  return (tally_spline_place){first - range.origin, start - first,
                              (start >= range.origin) & (start <= range.last + 1)};
}

/* One dimension of a spline. One that the array lacks has order 0, and so the weight 1. */
typedef struct tally_spline_axis {
  int order;
  int64_t stride;
  double t;
} tally_spline_axis;

TALLY_INLINE double tally_spline_entry(bool f32, const char *address) {
  return f32 ? tally_entry_read(TALLY_F32, address).real
             : tally_entry_read(TALLY_F64, address).real;
}

/* This order of the additions defines the bits, whatever the strides are. Each sum starts from -0,
 * to which adding anything changes nothing. */
TALLY_INLINE double tally_spline_sum(bool f32, const char *first, tally_spline_axis outer,
                                     tally_spline_axis middle, tally_spline_axis inner) {
  double weights[TALLY_MAX_SPLINE_ORDER + 1];
  TALLY_UNROLL
  for (int k = 0; k <= TALLY_MAX_SPLINE_ORDER; k++)
    weights[k] = tally_spline_weight(inner.order, k, inner.t);
  double total = -0.0;
  TALLY_ROLLED
  for (int i = 0; i <= outer.order; i++) {
    double plane = -0.0;
    TALLY_ROLLED
    for (int j = 0; j <= middle.order; j++) {
      const char *at = first + i * outer.stride + j * middle.stride;
      double row = -0.0;
      TALLY_UNROLL
      for (int k = 0; k <= TALLY_MAX_SPLINE_ORDER; k++)
        if (k <= inner.order) row += weights[k] * tally_spline_entry(f32, at + k * inner.stride);
      plane += tally_spline_weight(middle.order, j, middle.t) * row;
    }
    total += tally_spline_weight(outer.order, i, outer.t) * plane;
  }
  return total;
}

TALLY_INLINE tally_word tally_spline_lookup(int kind, tally_array_words array, double a, double b,
                                            double c) {
  const int order = tally_lookup_order(kind);
  const int64_t declared = tally_array_word(array, TALLY_ARRAY_TYPE);
  const tally_type type = tally_entry_type(declared);
  const char *first = tally_array_data(array);
  tally_spline_axis outer = {0}, middle = {0}, inner = {0};
  TALLY_ROLLED
  for (int d = 0; d < tally_array_ndims(declared); d++, a = b, b = c) {
    const tally_spline_place place =
        tally_place_spline(order, tally_spline_range_of(array, order, d), a);
    if (!place.inside) return kind == order ? tally_no_entry(type) : tally_word_integer(1);
    outer = middle;
    middle = inner;
    inner = (tally_spline_axis){order, tally_array_word(array, TALLY_ARRAY_STRIDE + d), place.t};
    first += (int64_t)place.steps * inner.stride;
  }
  if (kind != order) return tally_word_integer(0);
  if (order == 0) return tally_entry_read(type, first);
  return tally_word_real(tally_spline_sum(type == TALLY_F32, first, outer, middle, inner));
}

/* ---- Tables of one dimension ---- */

TALLY_INLINE tally_word tally_table_entry(tally_array_words array, tally_type type, int64_t n) {
  return tally_entry_read(type, tally_array_data(array) +
                                    n * tally_array_word(array, TALLY_ARRAY_STRIDE));
}

TALLY_INLINE tally_word tally_nearest_entry(tally_array_words array, tally_type type, double n) {
  const int64_t last = tally_array_word(array, TALLY_ARRAY_EXTENT) - 1;
  if (last < 0) return tally_no_entry(type);
  return tally_table_entry(array, type, n >= (double)last ? last : n > 0 ? (int64_t)n : 0);
}

TALLY_INLINE bool tally_entry_is_at_most(tally_array_words array, tally_type type, int64_t n,
                                         double x) {
  const tally_word entry = tally_table_entry(array, type, n);
  if (tally_type_is_real(type)) return entry.real <= x;
  return (type == TALLY_U64 ? (double)(uint64_t)entry.integer : (double)entry.integer) <= x;
}

/* A bisection whose number of steps depends on the extent alone. The count is from `count` to
 * `count + left` before each step. */
TALLY_INLINE double tally_count_entries(tally_array_words array, tally_type type, double x) {
  int64_t count = 0;
  TALLY_ROLLED
  for (int64_t left = tally_array_word(array, TALLY_ARRAY_EXTENT); left > 0; left /= 2) {
    const int64_t step = left - left / 2;
    count += tally_entry_is_at_most(array, type, count + step - 1, x) ? step : 0;
  }
  return (double)count;
}

/* Applies a lookup to one element. Operands beyond the array's dimensions are ignored. */
TALLY_INLINE tally_word tally_lookup_apply(int kind, tally_array_words array, double a, double b,
                                           double c) {
  if (kind < TALLY_LOOKUP_NEAREST) return tally_spline_lookup(kind, array, a, b, c);
  const tally_type type = tally_entry_type(tally_array_word(array, TALLY_ARRAY_TYPE));
  if (kind == TALLY_LOOKUP_NEAREST) return tally_nearest_entry(array, type, a);
  return tally_word_real(tally_count_entries(array, type, a));
}

#endif
