/* The kernel that finds the logarithmic bins of values, and adds them to the values' cells. As in
 * bins.h it trusts an estimate, here from a rough logarithm, unless that is too near an edge. */
#ifndef TALLY_HOST_KERNELS_KEYS_LOG_BINS_H
#define TALLY_HOST_KERNELS_KEYS_LOG_BINS_H

#include "host/kernels/keys/bins.h"

/* The first term that rough_log2 leaves out is at most 1.25e-6, as a natural logarithm. */
static const double rough_log_error = 1.5e-6;

/* log2(x) times `scale`, plus `offset`. x is 2^e m, with m from 1 / sqrt(2) to sqrt(2), and the
 * logarithm of m is a short series in s = (m - 1) / (m + 1). For a number below DBL_MIN, or NaN,
 * it is no more than that of DBL_MIN. */
TALLY_INLINE reals rough_log2(reals x, double scale, double offset) {
  const uint64_t one = (uint64_t)tally_bits(1), least = (uint64_t)tally_bits(M_SQRT1_2);
  const wrapping shifted = (wrapping)greater(x, splat(0)) + (one - least);
  const reals e = (reals)(shifted >> 52 | (wrapping)splat(0x1p52)) - (0x1p52 + 1023);
  const reals m = (reals)((shifted & ((UINT64_C(1) << 52) - 1)) + least);
  const reals s = (m - 1) / (m + 1), square = s * s;
  const double first = 2 * M_LOG2E * scale;
  const reals series =
      multiply_add(multiply_add(square, splat(first / 5), splat(first / 3)), square, splat(first));
  return multiply_add(s, series, multiply_add(e, splat(scale), splat(offset)));
}

static estimator log_estimator_of(const tally_bins *bins, int64_t pitch) {
  const double error = 3 + (rough_log_error + (bins->f32 ? 0x1p-23 : 0)) * bins->bins_per_unit *
                               (1 << FRACTION_BITS);
  if (!(error < 1 << FRACTION_BITS) || pitch > UINT32_MAX || (bins->f32 && *bins->edges < FLT_MIN))
    return (estimator){0};
  const int outer = tally_outer_cells(bins->ends);
  return estimator_within(error, outer - bins->lo * bins->bins_per_unit,
                          bins->count - 1 + INT64_C(2) * outer);
}

/* The cell of one value, or -1, by the operations that language/uneven.c lowers it to. */
static int64_t compare_with_edges(const tally_bins *bins, double x) {
  const bool clamps = bins->ends == TALLY_ENDS_CLAMP;
  const int outer = tally_outer_cells(bins->ends);
  const double lo = bins->f32 ? (float)*bins->edges : *bins->edges;
  if (__builtin_isnan(x)) return -1;
  if (clamps && x < lo) x = lo;
  if (x > bins->hi) return outer ? bins->count + 1 : clamps ? bins->count - 1 : -1;
  if (bins->f32) x = tally_f32_reach(x);
  const double nearest = tally_nearest_edge(__builtin_log(x), bins->lo, bins->bins_per_unit);
  const int64_t k = tally_min((int64_t)nearest, bins->count - 1);
  return k + outer - !(x >= bins->edges[k]);
}

static void add_log_bin(tally_word *cells, const tally_word *x, int64_t count,
                        const tally_bins *bins, int64_t pitch, bool first) {
  const estimator e = log_estimator_of(bins, pitch);
  const double scale = bins->bins_per_unit * M_LN2;
  const bool keeps = bins->ends == TALLY_ENDS_CLAMP || bins->ends == TALLY_ENDS_OVERFLOW;
  /* A value beyond the ends is moved to the middle of the outermost cell, or of one past that. */
  const reals lowest = splat(fixed_point + (keeps ? 0.5 : -0.5));
  const reals highest = splat(fixed_point + (double)e.last + (keeps ? 0.5 : 1.5));
  for (const tally_word *end = x + count; x < end; x += TALLY_GROUP, cells += TALLY_GROUP) {
    integers offsets[GROUP_VECTORS];
    wrapping doubts = {0};
    for (int i = 0; i < TALLY_GROUP; i += LINE_WORDS) prefetch_column(x + i);
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const reals value = load(x + v * LANES);
      const reals sum = lesser(greater(rough_log2(value, scale, e.offset), lowest), highest);
      offsets[v] = offsets_of(sum, e, pitch, &doubts) | is_nan(value);
    }
    if (__builtin_expect(any((integers)doubts >> 63), 0)) {
      tally_word compared[TALLY_GROUP];
      for (int i = 0; i < TALLY_GROUP; i++)
        compared[i].integer = tally_max(compare_with_edges(bins, x[i].real) * pitch, -1);
      TALLY_UNROLL
      for (int64_t v = 0; v < GROUP_VECTORS; v++) offsets[v] = load_integers(compared + v * LANES);
    }
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) add_offsets(cells + v * LANES, offsets[v], first);
  }
}

#define LOG_BINS_ENTRIES .add_log_bin = add_log_bin

#endif
