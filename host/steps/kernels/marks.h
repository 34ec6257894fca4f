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

static int64_t count_marks(tally_marked span) {
  int64_t count = 0;
  for (int64_t i = 0; i < span.count; i += TALLY_MARK_BITS)
    count += __builtin_popcountll(tally_marks_at(span, i));
  return count;
}

/* Where all of a word's elements are kept, as most are at an aperture, they move as one. */
TALLY_INLINE char *pack(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                        tally_marked span, int64_t size) {
  const bool packed = to_stride == size && from_stride == size;
  for (int64_t i = 0; i < span.count; i += TALLY_MARK_BITS) {
    const char *first = from + i * from_stride;
    uint64_t marks = tally_marks_at(span, i);
    if (marks == UINT64_MAX && packed) {
      if (to != first) memmove(to, first, TALLY_MARK_BITS * size);
      to += TALLY_MARK_BITS * size;
      continue;
    }
    for (; marks; marks &= marks - 1, to += to_stride)
      memmove(to, first + __builtin_ctzll(marks) * from_stride, size);
  }
  return to;
}

#define PACK_KERNEL(size)                                                                          \
  static char *pack_##size(char *to, int64_t to_stride, const char *from, int64_t from_stride,     \
                           tally_marked span) {                                                    \
    return pack(to, to_stride, from, from_stride, span, size);                                     \
  }
PACK_KERNEL(1)
PACK_KERNEL(2)
PACK_KERNEL(4)
PACK_KERNEL(8)

/* Writes four numbers for every four marks, of which the next write keeps those that were set. */
TALLY_INLINE int64_t *list_densely(int64_t *to, int64_t first, uint64_t marks) {
  typedef int64_t four __attribute__((vector_size(32), aligned(1)));
  static const four places[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                  {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                  {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
  static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  four firsts = (four){0} + first;
  TALLY_UNROLL
  for (int i = 0; i < TALLY_MARK_BITS; i += 4, marks >>= 4, firsts += 4) {
    *(four *)to = firsts + places[marks % 16];
    to += counts[marks % 16];
  }
  return to;
}

static int64_t *list(int64_t *to, const int64_t *end, tally_marked span) {
  enum { DENSE = 8 }; /* with fewer marks in a word, taking them one by one is faster */
  for (int64_t i = 0; i < span.count; i += TALLY_MARK_BITS) {
    uint64_t marks = tally_marks_at(span, i);
    if (end - to >= TALLY_MARK_BITS && __builtin_popcountll(marks) >= DENSE)
      to = list_densely(to, span.first + i, marks);
    else
      for (; marks; marks &= marks - 1) *to++ = span.first + i + __builtin_ctzll(marks);
  }
  return to;
}

#define MARKS_ENTRIES                                                                              \
  .mark = mark, .count = count_marks, .pack = {pack_1, pack_2, pack_4, pack_8}, .list = list

#endif
