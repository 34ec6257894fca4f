/* Turns a condition into marks, and marks into the elements that they select. */
#ifndef TALLY_HOST_STEPS_KERNELS_MARKS_H
#define TALLY_HOST_STEPS_KERNELS_MARKS_H

#include "host/kernels/simd.h"
#include "host/steps/kernels.h"

TALLY_INLINE uint64_t mark_groups(const tally_word *mask, int groups) {
  wrapping bits;
  wrapping marks = {0};
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) bits[l] = UINT64_C(1) << l;
  for (int i = 0; i < groups * TALLY_GROUP; i += LANES, bits <<= LANES)
    marks |= bits & ~(wrapping)excluded_at(mask, i, true);
  uint64_t word = 0;
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) word |= marks[l];
  return word;
}

static void mark(uint64_t *marks, const tally_word *mask, int64_t count) {
  for (; count >= TALLY_MARK_BITS; count -= TALLY_MARK_BITS, mask += TALLY_MARK_BITS)
    *marks++ = mark_groups(mask, TALLY_MARK_BITS / TALLY_GROUP);
  if (count)
    *marks = mark_groups(mask, (int)(count + TALLY_GROUP - 1) / TALLY_GROUP) &
             ((UINT64_C(1) << count) - 1);
}

/* Eight bytes at a time: each that is not zero gets its top bit set, and a product gathers those.
 */
static void mark_bytes(uint64_t *marks, const char *bytes, int64_t count) {
  _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte must be the lowest");
  const uint64_t low = UINT64_C(0x7F7F7F7F7F7F7F7F);
  for (int64_t i = 0; i < count; i += TALLY_MARK_BITS) {
    uint64_t word = 0;
    TALLY_UNROLL
    for (int j = 0; j < TALLY_MARK_BITS; j += 8) {
      uint64_t eight;
      memcpy(&eight, bytes + i + j, sizeof eight);
      const uint64_t tops = (((eight & low) + low) | eight) & ~low;
      word |= tops * UINT64_C(0x0002040810204081) >> 56 << j;
    }
    *marks++ = word;
  }
}

static int64_t count_marks(tally_marked span) {
  const int64_t head = tally_op_IMIN(-span.first & (TALLY_MARK_BITS - 1), span.count, 0);
  int64_t count =
      head ? __builtin_popcountll(tally_marks_at((tally_marked){span.marks, span.first, head}, 0))
           : 0;
  const uint64_t *words = span.marks + (span.first + head) / TALLY_MARK_BITS;
  const int64_t nwords = (span.count - head) / TALLY_MARK_BITS;
  for (int64_t w = 0; w < nwords; w++) count += __builtin_popcountll(words[w]);
  const int64_t done = head + nwords * TALLY_MARK_BITS;
  if (done < span.count) count += __builtin_popcountll(tally_marks_at(span, done));
  return count;
}

/* With fewer marks in a word, taking them one by one is faster than four elements at a time. */
enum { DENSE = 8, NIBBLE = 4 };

/* For each four marks, X(the places of those that are set) and how many they are. */
// clang-format off
#define NIBBLES(X)                                                                                 \
  X(0, 0, 0, 0) X(0, 0, 0, 0) X(1, 0, 0, 0) X(0, 1, 0, 0) X(2, 0, 0, 0) X(0, 2, 0, 0)              \
  X(1, 2, 0, 0) X(0, 1, 2, 0) X(3, 0, 0, 0) X(0, 3, 0, 0) X(1, 3, 0, 0) X(0, 1, 3, 0)              \
  X(2, 3, 0, 0) X(0, 2, 3, 0) X(1, 2, 3, 0) X(0, 1, 2, 3)
// clang-format on
static const uint8_t nibble_counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

#define PLACES(a, b, c, d) {a, b, c, d},
#define HALF_PLACES(a, b, c, d)                                                                    \
  {2 * (a), 2 * (a) + 1, 2 * (b), 2 * (b) + 1, 2 * (c), 2 * (c) + 1, 2 * (d), 2 * (d) + 1},

/* Writes four elements of 4 or 8 bytes, of which the marked ones come first. That takes a shuffle
 * chosen at run time. */
#ifdef __AVX2__
enum { HAVE_SHUFFLES = true };

TALLY_INLINE void pack_four(void *to, const void *from, uint64_t nibble, int64_t size) {
  static const __v4si places[] = {NIBBLES(PLACES)};
  static const __v8si halves[] = {NIBBLES(HALF_PLACES)};
  if (size == 4)
    _mm_storeu_ps(to, _mm_permutevar_ps(_mm_loadu_ps(from), (__m128i)places[nibble]));
  else
    _mm256_storeu_ps(to, _mm256_permutevar8x32_ps(_mm256_loadu_ps(from), (__m256i)halves[nibble]));
}
#else
enum { HAVE_SHUFFLES = false };

TALLY_INLINE void pack_four(void *to, const void *from, uint64_t nibble, int64_t size) {
  (void)to, (void)from, (void)nibble, (void)size;
}
#endif

/* Where all of a word's elements are kept, as most are at an aperture, they move as one. */
TALLY_INLINE void pack(char *to, int64_t room, int64_t to_stride, const char *from,
                       int64_t from_stride, tally_marked span, int64_t size) {
  const bool packed = to_stride == size && from_stride == size;
  for (int64_t i = 0; i < span.count; i += TALLY_MARK_BITS) {
    const char *first = from + i * from_stride;
    uint64_t marks = tally_marks_at(span, i);
    const int count = __builtin_popcountll(marks);
    room -= count;
    if (packed) tally_prefetch_ahead(to, count * size);
    if (packed && count == TALLY_MARK_BITS) {
      if (to != first) memmove(to, first, TALLY_MARK_BITS * size);
      to += TALLY_MARK_BITS * size;
    } else if (HAVE_SHUFFLES && size >= 4 && packed && count >= DENSE && room >= NIBBLE &&
               span.count - i >= TALLY_MARK_BITS) {
      TALLY_UNROLL
      for (int j = 0; j < TALLY_MARK_BITS; j += NIBBLE, marks >>= NIBBLE) {
        pack_four(to, first + j * size, marks % 16, size);
        to += nibble_counts[marks % 16] * size;
      }
    } else {
      for (; marks; marks &= marks - 1, to += to_stride)
        memmove(to, first + __builtin_ctzll(marks) * from_stride, size);
    }
  }
}

#define PACK_KERNEL(size)                                                                          \
  static void pack_##size(char *to, int64_t room, int64_t to_stride, const char *from,             \
                          int64_t from_stride, tally_marked span) {                                \
    pack(to, room, to_stride, from, from_stride, span, size);                                      \
  }
PACK_KERNEL(1)
PACK_KERNEL(2)
PACK_KERNEL(4)
PACK_KERNEL(8)

static void list(int64_t *to, int64_t room, tally_marked span) {
  typedef int64_t four __attribute__((vector_size(32), aligned(8)));
  static const four places[] = {NIBBLES(PLACES)};
  for (int64_t i = 0; i < span.count; i += TALLY_MARK_BITS) {
    uint64_t marks = tally_marks_at(span, i);
    const int count = __builtin_popcountll(marks);
    room -= count;
    if (count < DENSE || room < NIBBLE) {
      for (; marks; marks &= marks - 1) *to++ = span.first + i + __builtin_ctzll(marks);
      continue;
    }
    tally_prefetch_ahead(to, sizeof *to * TALLY_MARK_BITS);
    four firsts = (four){0} + (span.first + i);
    TALLY_UNROLL
    for (int j = 0; j < TALLY_MARK_BITS; j += NIBBLE, marks >>= NIBBLE, firsts += NIBBLE) {
      *(four *)to = firsts + places[marks % 16];
      to += nibble_counts[marks % 16];
    }
  }
}

#define MARKS_ENTRIES                                                                              \
  .mark = mark, .mark_bytes = mark_bytes, .count = count_marks,                                    \
  .pack = {pack_1, pack_2, pack_4, pack_8}, .list = list

#endif
