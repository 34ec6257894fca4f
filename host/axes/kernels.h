/* Kernels that reduce many cells at once.
 *
 * A strip is some neighbouring cells, its lanes, whose accumulators lie side by side: word by word,
 * not cell by cell. A tile has rows, each with one element for each of some of the lanes. It lies
 * in slots or in the caller's memory, in one of two ways:
 *
 *   across   A row's elements are consecutive, and each has a SIMD lane. Rows are padded to whole
 *            groups, and the lanes of the padding are computed and then ignored.
 *   along    A lane's elements are consecutive.
 *
 * A lane's result must not depend on its place in the tile, which changes with the thread count. */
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

/* The rows of a wide tile, each a stream from memory. */
enum { TALLY_STREAM_ROWS = 8 };

/* Kernels that go along take this many lanes at once. Sums without a mask can go along as few as
 * two rows, and below this many they put several lanes in a vector. */
enum { TALLY_LANES_TOGETHER = 4, TALLY_PAIRED_ROWS = 16 };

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
  int64_t lanes, rows;
  int64_t pitch;           /* elements from row to row, or along, from lane to lane */
  int64_t ahead;           /* as in a sheet; 0 if it is in slots */
  int64_t rank, rank_step; /* of its first row, and from row to row */
  bool fresh;              /* its lanes hold nothing yet, not even an identity */
} tally_strip_tile;

typedef struct tally_feed tally_feed;
typedef void (*tally_feed_kernel)(const tally_feed *feed, const tally_strip_tile *tile);

/* What a kernel reads: 8-byte values, those and a mask, or floats in the caller's memory. */
typedef enum tally_diet { TALLY_WORDS, TALLY_MASKED_WORDS, TALLY_FLOATS, TALLY_NDIETS } tally_diet;

/* Those for going along, and for floats, may be NULL. */
typedef struct tally_feed_kernels {
  tally_feed_kernel of[2][TALLY_NDIETS]; /* [along] */
} tally_feed_kernels;

/* The sums that the kernel of norms produces beside its range. */
enum { TALLY_NORM_SUM, TALLY_NORM_MAGNITUDES, TALLY_NORM_SQUARES, TALLY_NORM_SUMS };

/* An accumulator, bound to its kernels and its operands. */
struct tally_feed {
  const tally_feed_kernels *kernels;
  const tally_accumulator *accumulator;
  tally_strip_state state;
  /* The mask and the value; for a sum of an operation, the mask and the operation's operands. */
  int32_t operand[TALLY_EXTRAS + 1];
  bool uniform; /* the last of them is */
  bool masked;
  bool magnitudes; /* it sums those of its value */
  /* The feeds with the same value share its prefetching, so that memory never idles. Each takes a
   * part of every row, in 256ths. */
  int32_t share_start, share;
  const int32_t *extras;
  tally_word *sums[TALLY_NORM_SUMS]; /* of norms: their pending words, or NULL */
  tally_word *scratch;               /* of moments: a group for each word, of zeros at first */
};

typedef void (*tally_sheet_kernel)(tally_word *out, int64_t pitch, const tally_sheet *sheet);
/* Returns whether every value fitted. `exact` is that of the store's form. */
typedef bool (*tally_write_kernel)(char *to, const tally_word *values, int64_t count, bool exact);

/* Entries that are indexed by a type, an operation or a combiner may be NULL. */
typedef struct tally_axes_kernels {
  tally_sheet_kernel copy[TALLY_NTYPES];
  tally_feed_kernels add[2], product[2], range[2]; /* [real] */
  tally_feed_kernels add_of[TALLY_NOPS], add_uniform, norms;
  tally_feed_kernels position[2][2]; /* [maximum][real] */
  tally_feed_kernels moments[2];     /* [weighted] */
  void (*carry)(tally_strip_state state, int64_t count, bool first);
  /* Finishes a reading that is not simply one of the state's words. */
  void (*read)(tally_word *values, const tally_accumulator *accumulator, tally_reading reading,
               bool real, tally_strip_state state, int64_t count);
  /* To consecutive elements. */
  tally_write_kernel write[2][TALLY_NTYPES][TALLY_COMBINE_ALL + 1]; /* [real value] */
} tally_axes_kernels;

/* NULL if the store must go an element at a time. */
static inline tally_write_kernel tally_write_kernel_for(const tally_axes_kernels *kernels,
                                                        tally_store_form form, int64_t stride) {
  if (stride != tally_type_size(form.type) || (form.real && form.exact) || form.flags) return NULL;
  return kernels->write[form.real][form.type][form.combiner];
}

#endif
