/* Turns a condition into marks, and marks into the elements that they select. */
#ifndef TALLY_HOST_KERNELS_STEPS_MARKS_H
#define TALLY_HOST_KERNELS_STEPS_MARKS_H

#include "host/kernels/simd.h"
#include "host/kernels/steps/kernels.h"

/* The comparisons of ops/elementwise.h, as vectors of 0 and -1. */
// clang-format off
#define COMPARISONS(X)                                                                             \
  X(LT, load, <) X(LE, load, <=) X(EQ, load, ==) X(NE, load, !=)                                   \
  X(ILT, load_integers, <) X(ILE, load_integers, <=)                                               \
  X(IEQ, load_integers, ==) X(INE, load_integers, !=)
// clang-format on

typedef integers comparison(const tally_word *a, const tally_word *b);

/* A word of marks from the next groups. */
TALLY_INLINE uint64_t mark_groups(tally_comparison *test, comparison *holds, int groups,
                                  tally_lookahead *ahead) {
  wrapping bits;
  wrapping marks = {0};
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) bits[l] = UINT64_C(1) << l;
#pragma GCC unroll 4
  for (int g = 0; g < groups; g++, test->a += test->a_advance, test->b += test->b_advance) {
    tally_prefetch_next(ahead);
    TALLY_UNROLL
    for (int i = 0; i < TALLY_GROUP; i += LANES, bits <<= LANES)
      marks |= bits & (wrapping)holds(test->a + i, test->b + i);
  }
  uint64_t word = 0;
  TALLY_UNROLL
  for (int l = 0; l < LANES; l++) word |= marks[l];
  return word;
}

TALLY_INLINE void mark(uint64_t *marks, tally_comparison test, comparison *holds) {
  for (; test.count >= TALLY_MARK_BITS; test.count -= TALLY_MARK_BITS)
    *marks++ = mark_groups(&test, holds, TALLY_MARK_BITS / TALLY_GROUP, &test.ahead);
  if (test.count)
    *marks =
        mark_groups(&test, holds, (int)(test.count + TALLY_GROUP - 1) / TALLY_GROUP, &test.ahead) &
        ((UINT64_C(1) << test.count) - 1);
  tally_prefetch_rest(&test.ahead);
}

#define MARK_KERNEL(name, load, sign)                                                              \
  TALLY_INLINE integers holds_##name(const tally_word *a, const tally_word *b) {                   \
    return (integers)(load(a) sign load(b));                                                       \
  }                                                                                                \
  static void mark_##name(uint64_t *marks, const tally_comparison *test) {                         \
    mark(marks, *test, holds_##name);                                                              \
  }
COMPARISONS(MARK_KERNEL)

/* Eight bytes at a time: each that is not zero gets its top bit set, and a product joins those. */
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

static int64_t count_marks(tally_marked marked) {
  const int64_t head = tally_min(-marked.first & (TALLY_MARK_BITS - 1), marked.count);
  int64_t count = head ? __builtin_popcountll(
                             tally_marks_at((tally_marked){marked.marks, marked.first, head}, 0))
                       : 0;
  const uint64_t *words = marked.marks + (marked.first + head) / TALLY_MARK_BITS;
  const int64_t nwords = (marked.count - head) / TALLY_MARK_BITS;
  for (int64_t w = 0; w < nwords; w++) count += __builtin_popcountll(words[w]);
  const int64_t done = head + nwords * TALLY_MARK_BITS;
  if (done < marked.count) count += __builtin_popcountll(tally_marks_at(marked, done));
  return count;
}

/* With fewer marks in a word, taking them one by one is faster than four elements at a time. */
enum { DENSE = 8, NIBBLE = 4 };

/* For each pattern of four marks: the places of those that are set, and below, their number. */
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

/* A word's worth of packed elements. Each line that it reads or writes has one prefetched. */
TALLY_INLINE char *pack_word(char *to, const char *from, uint64_t marks, int64_t size) {
  TALLY_UNROLL
  for (int j = 0; j < TALLY_MARK_BITS; j += NIBBLE, marks >>= NIBBLE) {
    if (j * size % TALLY_LINE_BYTES == 0) {
      tally_prefetch(from + j * size, TALLY_AHEAD_BYTES / 2);
      tally_prefetch(to, TALLY_AHEAD_BYTES);
    }
    pack_four(to, from + j * size, marks % 16, size);
    to += nibble_counts[marks % 16] * size;
  }
  return to;
}

/* Where all of a word's elements are kept, as most are at an aperture, they move as one. */
TALLY_INLINE void pack(tally_packing p, int64_t size) {
  const bool packed = p.to_stride == size && p.from_stride == size;
  for (int64_t i = 0; i < p.marked.count; i += TALLY_MARK_BITS) {
    const char *first = p.from + i * p.from_stride;
    uint64_t marks = tally_marks_at(p.marked, i);
    const int count = __builtin_popcountll(marks);
    p.room -= count;
    if (packed && count == TALLY_MARK_BITS) {
      tally_prefetch_ahead(p.to, TALLY_MARK_BITS * size);
      if (p.to != first) memmove(p.to, first, TALLY_MARK_BITS * size);
      p.to += TALLY_MARK_BITS * size;
    } else if (HAVE_SHUFFLES && size >= 4 && packed && count >= DENSE && p.room >= NIBBLE &&
               p.marked.count - i >= TALLY_MARK_BITS) {
      p.to = pack_word(p.to, first, marks, size);
    } else {
      if (packed) tally_prefetch(p.to, TALLY_AHEAD_BYTES);
      for (; marks; marks &= marks - 1, p.to += p.to_stride)
        memmove(p.to, first + __builtin_ctzll(marks) * p.from_stride, size);
    }
  }
}

#define PACK_KERNEL(size)                                                                          \
  static void pack_##size(const tally_packing *packing) { pack(*packing, size); }
PACK_KERNEL(1)
PACK_KERNEL(2)
PACK_KERNEL(4)
PACK_KERNEL(8)

static void list(int64_t *to, int64_t room, tally_marked marked) {
  typedef int64_t four __attribute__((vector_size(32), aligned(8)));
  static const four places[] = {NIBBLES(PLACES)};
  for (int64_t i = 0; i < marked.count; i += TALLY_MARK_BITS) {
    uint64_t marks = tally_marks_at(marked, i);
    const int count = __builtin_popcountll(marks);
    room -= count;
    if (count < DENSE || room < NIBBLE) {
      for (; marks; marks &= marks - 1) *to++ = marked.first + i + __builtin_ctzll(marks);
      continue;
    }
    tally_prefetch_ahead(to, sizeof *to * TALLY_MARK_BITS);
    four firsts = (four){0} + (marked.first + i);
    TALLY_UNROLL
    for (int j = 0; j < TALLY_MARK_BITS; j += NIBBLE, marks >>= NIBBLE, firsts += NIBBLE) {
      *(four *)to = firsts + places[marks % 16];
      to += nibble_counts[marks % 16];
    }
  }
}

#define MARK_ENTRY(name, ...) [TALLY_OP_##name] = mark_##name,
#define MARKS_ENTRIES                                                                              \
  .mark = {COMPARISONS(MARK_ENTRY)}, .mark_bytes = mark_bytes, .count = count_marks,               \
  .pack = {pack_1, pack_2, pack_4, pack_8}, .list = list

#endif
