/* The value of each kind of lookup in ops/arrays.h. Each is safe for any operands, and
 * reads nothing but the array's entries. */
#ifndef TALLY_OPS_LOOKUPS_H
#define TALLY_OPS_LOOKUPS_H

#include "ops/arrays.h"
#include "ops/columns.h"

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

TALLY_INLINE double tally_entry_real(tally_type type, const char *address) {
  const tally_word entry = tally_entry_read(type, address);
  if (tally_type_is_real(type)) return entry.real;
  return type == TALLY_U64 ? (double)(uint64_t)entry.integer : (double)entry.integer;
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

/* One dimension of a spline. */
typedef struct tally_spline_axis {
  int64_t stride;
  double t;
} tally_spline_axis;

/* A spline that is inside its array. The array's dimensions are the last `ndims` of the three. */
typedef struct tally_spline {
  const char *first;
  int ndims;
  bool f32;
  tally_spline_axis outer, middle, inner;
} tally_spline;

/* Returns the axis, but keeps a GPU's compiler from computing its weights and the multiples of its
 * stride ahead of a loop. They would take 16 registers more, and the general kernels would spill.
 */
TALLY_INLINE tally_spline_axis tally_axis_anew(tally_spline_axis axis) {
#if defined(__NVPTX__)
  __asm__ volatile("" : "+l"(axis.stride), "+d"(axis.t));
#elif defined(__AMDGPU__)
  __asm__ volatile("" : "+v"(axis.stride), "+v"(axis.t));
#endif
  return axis;
}

TALLY_INLINE double tally_spline_row(int order, tally_type type, const char *at, int64_t stride,
                                     const double *weights) {
  double sum = -0.0;
  TALLY_UNROLL
  for (int k = 0; k <= order; k++, at += stride)
    sum += weights[k] * tally_entry_read(type, at).real;
  return sum;
}

/* This order of the additions defines the bits, whatever the strides are. Each sum starts from -0,
 * to which adding anything changes nothing. `order` is a constant. */
TALLY_INLINE double tally_spline_sum(int order, tally_spline s) {
  double weights[TALLY_MAX_SPLINE_ORDER + 1];
  TALLY_UNROLL
  for (int k = 0; k <= order; k++) weights[k] = tally_spline_weight(order, k, s.inner.t);
  /* A `return` from within these loops would keep registers in use throughout a GPU's kernel. */
  const int planes = s.ndims > 2 ? order + 1 : 1, rows = s.ndims > 1 ? order + 1 : 1;
  double total = -0.0;
  TALLY_ROLLED
  for (int i = 0; i < planes; i++) {
    double plane = -0.0;
    TALLY_ROLLED
    for (int j = 0; j < rows; j++, s.first += s.middle.stride) {
      s.inner.stride = tally_axis_anew((tally_spline_axis){s.inner.stride}).stride;
      const double row = s.f32
                             ? tally_spline_row(order, TALLY_F32, s.first, s.inner.stride, weights)
                             : tally_spline_row(order, TALLY_F64, s.first, s.inner.stride, weights);
      s.middle = tally_axis_anew(s.middle);
      plane += rows > 1 ? tally_spline_weight(order, j, s.middle.t) * row : row;
    }
    s.outer = tally_axis_anew(s.outer);
    total += planes > 1 ? tally_spline_weight(order, i, s.outer.t) * plane : plane;
    s.first += s.outer.stride - (order + 1) * s.middle.stride;
  }
  return total;
}

TALLY_INLINE tally_word tally_spline_lookup(int kind, tally_array_words array, double a, double b,
                                            double c) {
  const int order = tally_lookup_order(kind);
  const int64_t declared = tally_array_word(array, TALLY_ARRAY_TYPE);
  const tally_type type = tally_entry_type(declared);
  tally_spline s = {tally_array_data(array), tally_array_ndims(declared), type == TALLY_F32};
  bool inside = true;
  TALLY_ROLLED
  for (int d = 0; d < s.ndims; d++) {
    const tally_spline_place place =
        tally_place_spline(order, tally_spline_range_of(array, order, d), a);
    a = b;
    b = c;
    inside &= place.inside;
    s.outer = s.middle;
    s.middle = s.inner;
    s.inner.stride = tally_array_word(array, TALLY_ARRAY_STRIDE + d);
    s.inner.t = place.t;
    if (inside) s.first += (int64_t)place.steps * s.inner.stride;
  }
  if (tally_lookup_is_outside(kind)) return tally_word_integer(!inside);
  if (!inside) return tally_no_entry(type);
  switch (order) {
  case 0: return tally_entry_read(type, s.first);
  case 1: return tally_word_real(tally_spline_sum(1, s));
  case 2: return tally_word_real(tally_spline_sum(2, s));
  default: return tally_word_real(tally_spline_sum(3, s));
  }
}

/* ---- Tables of one dimension ---- */

TALLY_INLINE const char *tally_table_address(tally_array_words array, int64_t n) {
  return tally_array_data(array) + n * tally_array_word(array, TALLY_ARRAY_STRIDE);
}

TALLY_INLINE tally_word tally_nearest_entry(tally_array_words array, tally_type type, double n) {
  const int64_t last = tally_array_word(array, TALLY_ARRAY_EXTENT) - 1;
  if (last < 0) return tally_no_entry(type);
  const int64_t nearest = n >= (double)last ? last : n > 0 ? (int64_t)n : 0;
  return tally_entry_read(type, tally_table_address(array, nearest));
}

/* A bisection whose number of steps depends on the extent alone. The count is from `count` to
 * `count + left` before each step. */
TALLY_INLINE double tally_count_entries(tally_array_words array, tally_type type, double x) {
  int64_t count = 0;
  TALLY_ROLLED
  for (int64_t left = tally_array_word(array, TALLY_ARRAY_EXTENT); left > 0; left /= 2) {
    const int64_t step = left - left / 2;
    count += tally_entry_real(type, tally_table_address(array, count + step - 1)) <= x ? step : 0;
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
