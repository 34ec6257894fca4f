/* The kernel that finds the bins of values, and adds them to the values' cells.
 *
 * One multiply-add estimates where a value lies, in bins from the lowest edge. The estimate's whole
 * part is the bin, unless it is within rounding of an edge. A group with such a value is compared
 * with the edges themselves, as ops/bins.h defines. */
#ifndef TALLY_HOST_KERNELS_KEYS_BINS_H
#define TALLY_HOST_KERNELS_KEYS_BINS_H

#include "host/kernels/keys/cells.h"

#include <float.h>

/* Added to `fixed_point`, a number below 2^31 is left in the low bits, with this many after the
 * point. */
enum { FRACTION_BITS = 20 };
static const double fixed_point = 0x1.8p32;

typedef struct estimator {
  double offset;     /* added to the value times the bins per unit */
  int64_t last;      /* the number of the last bin */
  uint64_t decisive; /* the estimate is trusted if any of these bits of its fraction is set */
} estimator;

/* An estimate within a margin of a whole number may be in the wrong bin. The margin is a power of
 * two above the `error`, in units of the fraction's last bit. The offset includes the margin, so a
 * doubtful estimate has a fraction below twice the margin, which one mask detects. */
TALLY_INLINE estimator estimator_within(double error, double offset, int64_t last) {
  const uint64_t margin = UINT64_C(2) << (63 - __builtin_clzll((uint64_t)error));
  return (estimator){fixed_point + (double)margin / (1 << FRACTION_BITS) + offset, last,
                     ((1 << FRACTION_BITS) - 1) & -(2 * margin)};
}

/* The error is two roundings of the fraction, plus a dozen roundings of the largest edge as a
 * double, or one as an f32. Bins that are too narrow get an estimator that is never trusted. */
TALLY_INLINE estimator estimator_of(tally_bins bins, int64_t pitch, bool f32) {
  const double top = __builtin_fabs(bins.last_edge) + bins.step + FLT_MIN * (double)f32;
  const double largest = (__builtin_fabs(bins.lo) + top) * bins.bins_per_unit;
  const double error = 2 + largest * (f32 ? 0x1p-23 : 0x1p-48) * (1 << FRACTION_BITS);
  const double last = tally_nearest_edge(bins.last_edge, bins.lo, bins.bins_per_unit);
  if (!(error < 1 << FRACTION_BITS) || last >= INT32_MAX || pitch > UINT32_MAX)
    return (estimator){0};
  return estimator_within(error, -bins.lo * bins.bins_per_unit, (int64_t)last);
}

/* The product of the low 32 bits of each lane of `a`, and `b`, which has no more. */
TALLY_INLINE wrapping times(wrapping a, int64_t b) {
#ifdef X86
  typedef long long operand __attribute__((vector_size(sizeof a)));
  return (wrapping)X86(mul_epu32)((operand)a, (operand)splat_integer(b));
#else
  return a * (uint64_t)b;
#endif
}

/* The bins of some estimates times the pitch, or -1. Those that cannot be trusted set the sign of
 * `doubts`. */
TALLY_INLINE integers offsets_of(reals sum, estimator e, int64_t pitch, wrapping *doubts) {
  const wrapping bin = ((wrapping)sum - (wrapping)splat(fixed_point)) >> FRACTION_BITS;
  *doubts |= ((wrapping)sum & e.decisive) - 1;
  return (integers)times(bin, pitch) | (e.last - (integers)bin) >> 63;
}

/* A cell becomes, or stays, -1 if either is negative. The `first` key's cells start from zero. */
TALLY_INLINE void add_offsets(tally_word *cells, integers offsets, bool first) {
  const integers held = first ? (integers){0} : load_integers(cells);
  store(cells, first ? offsets : plus(held, offsets, false) | (held | offsets) >> 63);
}

/* Estimates each value's bin times the pitch, or -1, and returns whether all can be trusted. */
TALLY_INLINE bool estimate_group(integers *offsets, const tally_word *x, tally_bins bins,
                                 estimator e, int64_t pitch) {
  wrapping doubts = {0};
  TALLY_UNROLL
  for (int64_t v = 0; v < GROUP_VECTORS; v++) {
    const reals sum = multiply_add(load(x + v * LANES), splat(bins.bins_per_unit), splat(e.offset));
    offsets[v] = offsets_of(sum, e, pitch, &doubts);
  }
  return !any((integers)doubts >> 63);
}

/* Computes the same offsets exactly, by comparing each value with its nearest edge. This is
 * ops/bins.h in vectors: left to the compiler, it takes half as many instructions again. */
TALLY_INLINE void compare_group(integers *offsets, const tally_word *x, tally_bins bins,
                                int64_t pitch, bool f32) {
  const reals whole = splat(0x1p52);
  double reaches[TALLY_GROUP];
  GROUP_LOOP
  for (int i = 0; i < TALLY_GROUP; i++)
    reaches[i] = f32 ? tally_f32_reach((&x->real)[i]) : (&x->real)[i];
  TALLY_UNROLL
  for (int64_t v = 0; v < GROUP_VECTORS; v++) {
    const reals reach = load((f32 ? (tally_word *)reaches : x) + v * LANES);
    const reals capped = lesser(reach, splat(bins.last_edge));
    const reals nearest = multiply_add(capped - bins.lo, splat(bins.bins_per_unit), whole) - whole;
    const integers below = (integers)(capped < nearest * bins.step + bins.lo);
    const wrapping offset = (wrapping)multiply_add(nearest, splat((double)pitch), whole) -
                            (wrapping)whole - (wrapping)(below & pitch);
    offsets[v] = (integers)offset |
                 ~((integers)(reach >= bins.lo) & (integers)(load(x + v * LANES) <= bins.hi));
  }
}

TALLY_INLINE void bin_groups(tally_word *cells, const tally_word *x, int64_t count, tally_bins bins,
                             int64_t pitch, bool f32, bool first) {
  const estimator e = estimator_of(bins, pitch, f32);
  for (const tally_word *end = x + count; x < end; x += TALLY_GROUP, cells += TALLY_GROUP) {
    integers offsets[GROUP_VECTORS];
    for (int i = 0; i < TALLY_GROUP; i += LINE_WORDS) prefetch_column(x + i);
    if (__builtin_expect(!estimate_group(offsets, x, bins, e, pitch), 0))
      compare_group(offsets, x, bins, pitch, f32);
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) add_offsets(cells + v * LANES, offsets[v], first);
  }
}

#define BIN_KERNEL(name, f32, first)                                                               \
  static void name(tally_word *cells, const tally_word *values, int64_t count,                     \
                   const tally_bins *bins, int64_t pitch) {                                        \
    bin_groups(cells, values, count, *bins, pitch, f32, first);                                    \
  }
BIN_KERNEL(add_bin, false, false)
BIN_KERNEL(first_bin, false, true)
BIN_KERNEL(add_f32_bin, true, false)
BIN_KERNEL(first_f32_bin, true, true)

#define BINS_ENTRIES .add_bin = {{add_bin, first_bin}, {add_f32_bin, first_f32_bin}}

#endif
