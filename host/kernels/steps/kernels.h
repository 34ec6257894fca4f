/* The kernels that take a tile's values on to the outputs of a step. */
#ifndef TALLY_HOST_KERNELS_STEPS_KERNELS_H
#define TALLY_HOST_KERNELS_STEPS_KERNELS_H

#include "host/kernels/prefetch.h"
#include "jobs/steps/running.h"
#include "ops/columns.h"
#include "ops/elementwise.h"

/* Rows of elements to copy. The two sides are the same elements, or else share none. */
typedef struct tally_transfer {
  char *to;
  const char *from;
  int64_t length, rows;
  int64_t to_stride, to_row_stride;
  int64_t from_stride, from_row_stride;
  const tally_word *mask; /* a word for each element, row after row; NULL takes them all */
} tally_transfer;

/* A tile of a scan: `planes` of `length` rows of `width` values. Each column of each plane is a run
 * of one line, and has a carry. */
typedef struct tally_scan_tile {
  const tally_word *in;
  tally_word *out; /* the inclusive totals, which may be `in` */
  int64_t width, length, planes;
  int64_t in_pitch,
      out_pitch; /* elements from row to row; only a scan of one wide plane has gaps */
  bool from_floats, to_floats; /* instead of words; only for real sums */
  bool short_lines;            /* each plane is a whole line, and the first carry starts them all */
  tally_running *carries;      /* they take in the tile */
  tally_lookahead *ahead;      /* which the kernel issues as it goes */
  bool *wrapped;               /* is set if tally_running_wraps holds for any element */
} tally_scan_tile;

typedef void (*tally_scan_kernel)(const tally_scan_tile *tile);

/* One bit for each element of a call, set if it meets the condition. */
enum { TALLY_MARK_BITS = 64 };

/* The two sides of a comparison. Each advances by a group at a time, or by 0 if it is uniform. */
typedef struct tally_comparison {
  const tally_word *a, *b;
  int64_t a_advance, b_advance;
  int64_t count;
  tally_lookahead ahead;
} tally_comparison;

typedef void (*tally_mark_kernel)(uint64_t *marks, const tally_comparison *test);

/* The marks of some consecutive elements. */
typedef struct tally_marked {
  const uint64_t *marks;
  int64_t first, count; /* elements */
} tally_marked;

/* The marks of up to a word's worth of these elements, from element `skipped` of them on. There is
 * always a spare word after the last mark. */
TALLY_INLINE uint64_t tally_marks_at(tally_marked marked, int64_t skipped) {
  const uint64_t bit = marked.first + skipped;
  const uint64_t *word = marked.marks + bit / TALLY_MARK_BITS;
  const int shift = (int)(bit % TALLY_MARK_BITS);
  const uint64_t marks = shift ? word[0] >> shift | word[1] << (TALLY_MARK_BITS - shift) : word[0];
  const int64_t left = marked.count - skipped;
  return left < TALLY_MARK_BITS ? marks & ((UINT64_C(1) << left) - 1) : marks;
}

/* One row to compact. `to` may lie earlier in the same row, for a compaction in place. */
typedef struct tally_packing {
  char *to;
  const char *from;
  int64_t to_stride, from_stride, room;
  tally_marked marked;
} tally_packing;

enum { TALLY_AHEAD_BYTES = 2048 };

/* Asks for the memory that comes some way after these bytes, if a walk goes on upwards. */
TALLY_INLINE void tally_prefetch_ahead(const void *start, int64_t bytes) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < bytes; at += TALLY_LINE_BYTES)
    tally_prefetch(start, TALLY_AHEAD_BYTES + at);
}

enum { TALLY_NSIZES = 4 };

TALLY_INLINE int tally_size_class(tally_type type) { return __builtin_ctz(tally_type_size(type)); }

typedef struct tally_steps_kernels {
  /* To packed elements, at any alignment. */
  void (*narrow[TALLY_NTYPES][2])(void *out, const tally_word *in, int64_t count); /* [real] */
  void (*copy[TALLY_NSIZES])(const tally_transfer *transfer);

  tally_scan_kernel scan[TALLY_NRUNNING_KINDS];
  /* Gives the same totals, from those of a scan with empty carries. It leaves the carries alone.
   * Products have none. */
  tally_scan_kernel join[TALLY_NRUNNING_KINDS];
  void (*exclude)(tally_word *out, const tally_word *in, const tally_word *mask,
                  tally_word identity, int64_t count);

  /* Marks where a comparison holds, from the first bit on. It reads whole groups. Other operations
   * have NULL. */
  tally_mark_kernel mark[TALLY_NOPS];
  void (*mark_bytes)(uint64_t *marks, const char *bytes, int64_t count); /* whole words of marks */
  int64_t (*count)(tally_marked marked);
  /* These write the marked elements, or their numbers. They may also write beyond the last, within
   * `room` elements. */
  void (*pack[TALLY_NSIZES])(const tally_packing *packing);
  void (*list)(int64_t *to, int64_t room, tally_marked marked);
} tally_steps_kernels;

#endif
