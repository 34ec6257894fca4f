/* What the kernels of a band need beyond host/kernels/simd.h. */
#ifndef TALLY_HOST_KERNELS_AXES_VECTORS_H
#define TALLY_HOST_KERNELS_AXES_VECTORS_H

#include "host/kernels/axes/kernels.h"
#include "host/kernels/pairs.h"

/* A kernel walks down the rows with this many vectors side by side, in registers. */
enum {
  REGISTER_VECTORS = GROUP_VECTORS < 4 ? GROUP_VECTORS : 4,
  REGISTER_LANES = REGISTER_VECTORS * LANES
};

#define EACH_VECTOR(v) TALLY_UNROLL for (int64_t v = 0; (v) < REGISTER_VECTORS; (v)++)

/* `i` is the element of each row in turn, from `first` on. */
#define EACH_ROW(i, first, tile)                                                                   \
  for (int64_t i = (first), rows_left = (tile).rows; rows_left; rows_left--, (i) += (tile).pitch)

/* Where GCC 12 has to split a vector, it compares integers that were cast from reals as reals. This
 * hides their origin. */
TALLY_INLINE integers opaque(integers x) {
#if !defined(__clang__) && !defined(__AVX2__) && !defined(__aarch64__)
  __asm__("" : "+m"(x));
#endif
  return x;
}

TALLY_INLINE integers below(integers a, integers b) { return (integers)(opaque(a) < opaque(b)); }
TALLY_INLINE integers same_bits(integers a, integers b) { return (integers)(opaque(a) == b); }

/* The first lane in which a comparison holds. There must be one. */
TALLY_INLINE int first_lane(integers holds) {
#if defined(X86) && TALLY_LANES < 8
  return __builtin_ctz(X86(movemask_pd)((reals)holds));
#else
  int l = 0;
  while (!holds[l]) l++;
  return l;
#endif
}

/* What the lanes hold, or `empty` if this is their first tile. */
TALLY_INLINE integers held(const tally_band_tile *tile, const tally_word *state, int64_t empty) {
  return tile->fresh ? splat_integer(empty) : load_integers(state);
}

TALLY_INLINE const tally_word *operand_of(const tally_band_sink *sink, const tally_band_tile *tile,
                                          int k) {
  return tile->at[sink->operand[k]];
}

/* A word of the accumulator, from the tile's first lane on. */
TALLY_INLINE tally_word *word_of(const tally_band_sink *sink, const tally_band_tile *tile,
                                 int64_t word) {
  return tally_band_word(sink->state, word) + tile->lane;
}

/* A row that starts within a cache line has one line more than its bytes would fill. So each piece
 * asks for the lines in which it ends, and the first also for that in which it starts. */
TALLY_INLINE void prefetch_piece(const char *at, int64_t ahead, int bytes, bool first) {
  if (first) tally_prefetch(at, ahead);
  TALLY_UNROLL
  for (int last = bytes - 1; last >= 0; last -= TALLY_LINE_BYTES) tally_prefetch(at + last, ahead);
}

/* Floats that fill a whole vector. */
enum { FULL_FLOATS = 2 * LANES };
typedef float full_floats __attribute__((vector_size(sizeof(reals))));

/* As `lesser`. */
TALLY_INLINE full_floats lesser_floats(full_floats x, full_floats best) {
#ifdef X86
  return X86(min_ps)(x, best);
#else
  return (full_floats)choose((integers)(x < best), (integers)x, (integers)best);
#endif
}

/* A sink's operands in one tile: its mask, and its value or the two operands of that. */
typedef struct operands {
  const tally_word *mask;
  const char *a, *b;
  int size; /* of their elements */
  bool masked;
  bool prefetches;
  int64_t ahead, lag; /* see distance_at */
} operands;

/* `length` is that of the tile in the direction in which it is consecutive. */
TALLY_INLINE operands operands_of(const tally_band_sink *sink, const tally_band_tile *tile,
                                  int64_t length, tally_band_input input) {
  const int size = input == TALLY_FROM_FLOATS ? sizeof(float) : sizeof(tally_word);
  return (operands){operand_of(sink, tile, TALLY_MASK),
                    (const char *)operand_of(sink, tile, TALLY_VALUE),
                    (const char *)operand_of(sink, tile, TALLY_EXTRAS),
                    size,
                    input == TALLY_FROM_MASKED_WORDS,
                    tile->ahead != 0,
                    tally_wrap_add(tile->ahead, length * size * sink->share_start >> 8),
                    (int64_t)size * (256 - sink->share)};
}

/* How many bytes ahead to prefetch, when the kernel is `k` elements into that length. While it
 * reads the whole length, its prefetches cover only the sink's share, so the distance shrinks as it
 * goes. */
TALLY_INLINE int64_t distance_at(const operands *in, int64_t k) {
  return tally_wrap_sub(in->ahead, k * in->lag >> 8);
}

TALLY_INLINE integers values_at(const operands *in, int64_t i) {
  return load_column(in->a + i * in->size, in->size);
}

TALLY_INLINE integers excluded_from(const operands *in, int64_t i) {
  return excluded_at(in->mask, i, in->masked);
}

TALLY_INLINE void look_ahead(const operands *in, int64_t i, int64_t lane) {
  if (in->prefetches)
    prefetch_piece(in->a + i * in->size, distance_at(in, lane), REGISTER_LANES * in->size,
                   lane == 0);
}

/* Define the kernels of a sink, which pass constant arguments and an input on to an inline
 * function, and list them for the table. */
#define BAND_KERNEL(name, body, ...)                                                               \
  static void name(const tally_band_sink *sink, const tally_band_tile *tile) {                     \
    body(sink, tile, __VA_ARGS__);                                                                 \
  }
#define WORD_KERNELS(name, body, ...)                                                              \
  BAND_KERNEL(name, body, __VA_ARGS__, TALLY_FROM_WORDS)                                           \
  BAND_KERNEL(name##_masked, body, __VA_ARGS__, TALLY_FROM_MASKED_WORDS)
#define INTEGER_KERNELS(name, body, ...)                                                           \
  WORD_KERNELS(name, body##_across, __VA_ARGS__)                                                   \
  WORD_KERNELS(name##_along, body##_along, __VA_ARGS__)
#define REAL_KERNELS(name, body, ...)                                                              \
  INTEGER_KERNELS(name, body, __VA_ARGS__)                                                         \
  BAND_KERNEL(name##_floats, body##_across, __VA_ARGS__, TALLY_FROM_FLOATS)                        \
  BAND_KERNEL(name##_along_floats, body##_along, __VA_ARGS__, TALLY_FROM_FLOATS)
// clang-format off
#define WORD_ENTRY(name) {{BOTH(name)}}
#define INTEGER_ENTRY(name) {{BOTH(name), BOTH(name##_along)}}
#define REAL_ENTRY(name)                                                                           \
  {{{name, name##_masked, name##_floats}, {name##_along, name##_along_masked, name##_along_floats}}}
// clang-format on

#endif
