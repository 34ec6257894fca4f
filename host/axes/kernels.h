/* Kernels that give each SIMD lane a cell of its own.
 *
 * A strip is some neighbouring cells, whose accumulators lie side by side: word by word, not cell
 * by cell. A tile has rows, each with one element for each of some of the strip's lanes. Its slots
 * are padded to whole groups, and the lanes of the padding are computed and then ignored. */
#ifndef TALLY_HOST_AXES_KERNELS_H
#define TALLY_HOST_AXES_KERNELS_H

#include "host/task.h"

/* One accumulator's words. */
typedef struct tally_strip_state {
  tally_word *words;
  int64_t room; /* lanes */
} tally_strip_state;

static inline tally_word *tally_strip_word(tally_strip_state state, int64_t word) {
  return state.words + word * state.room;
}

/* A real sum adds plainly to its first word, which is carried to the others now and then. */
enum { TALLY_SUM_PENDING, TALLY_SUM_HIGH, TALLY_SUM_LOW, TALLY_SUM_WORDS };

/* A position knows its element by rank: its number among the block's reduced dimensions, with the
 * last fastest. */
enum { TALLY_BEST_KEY, TALLY_BEST_RANK, TALLY_BEST_PAYLOAD };
#define TALLY_NO_RANK INT64_MAX

/* A range holds values, not keys, and its maximum with the order reversed by this mask. Products
 * and moments have the words of their states. */
TALLY_INLINE int64_t tally_reversal(bool real) { return real ? INT64_MIN : -1; }

/* The accuracy of moments sets this limit. */
enum { TALLY_MOST_ROWS = 32 };

/* A sum along rows in place takes this many lanes at once. */
enum { TALLY_LANES_TOGETHER = 4 };

/* One column of a tile, in the caller's memory. */
typedef struct tally_sheet {
  const char *start;
  int64_t lanes, lane_stride;
  int64_t rows, row_stride;
  int64_t ahead; /* bytes from each element to the one that is prefetched with it */
} tally_sheet;

typedef struct tally_strip_tile {
  const tally_word *const *at; /* per operand, as for a task */
  int64_t lane;                /* its first, within the strip */
  int64_t pitch, rows;
  int64_t rank, rank_step; /* of its first row, and from row to row */
  bool fresh;              /* its lanes hold nothing yet, not even an identity */
} tally_strip_tile;

typedef struct tally_feed tally_feed;
typedef void (*tally_feed_kernel)(const tally_feed *feed, const tally_strip_tile *tile);

/* An accumulator, bound to its kernel and its operands. */
struct tally_feed {
  tally_feed_kernel run;
  const tally_accumulator *accumulator;
  tally_strip_state state;
  /* The mask and the value; for a sum of an operation, the mask and the operation's operands. */
  int32_t operand[TALLY_EXTRAS + 1];
  bool uniform;    /* the last of them is */
  bool magnitudes; /* it sums those of its value */
  const int32_t *extras;
  tally_word *scratch; /* of moments: a group for each word, of zeros at first */
};

typedef void (*tally_sheet_kernel)(tally_word *out, int64_t pitch, const tally_sheet *sheet);
typedef void (*tally_in_place_kernel)(tally_word *state, const tally_sheet *sheet, bool fresh);
typedef void (*tally_write_kernel)(char *to, const tally_word *values, int64_t count);

/* The last index of each feed's kernels says whether it has a mask. Entries that are indexed by a
 * type, an operation or a combiner may be NULL. */
typedef struct tally_axes_kernels {
  tally_sheet_kernel copy[TALLY_NTYPES];
  tally_in_place_kernel add_in_place[TALLY_NTYPES][2];     /* [type][along rows] */
  tally_feed_kernel add[2][2], product[2][2], range[2][2]; /* [real] */
  tally_feed_kernel add_of[TALLY_NOPS][2], add_uniform;
  tally_feed_kernel position[2][2][2]; /* [maximum][real] */
  tally_feed_kernel moments[2][2];     /* [weighted] */
  void (*carry)(tally_strip_state state, int64_t count, bool first);
  /* Finishes a reading that is not simply one of the state's words. */
  void (*read)(tally_word *values, const tally_accumulator *accumulator, tally_reading reading,
               bool real, tally_strip_state state, int64_t count);
  /* To consecutive elements. */
  tally_write_kernel write[2][TALLY_NTYPES][TALLY_COMBINE_ALL + 1]; /* [real value] */
} tally_axes_kernels;

#endif
