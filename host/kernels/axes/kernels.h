/* The kernels that reduce many cells at once, for reductions along axes.
 *
 * A band is some neighbouring cells, each in a lane of its own. Their accumulators lie side by
 * side: first word 0 of every lane, then word 1, and so on. A tile has rows, each with one element
 * for each of some of the lanes. It lies in slots or in the caller's memory, in one of two ways:
 *
 *   across   A row's elements are consecutive, so a vector holds one element of several cells. Rows
 *            are padded to whole groups, and the padding is computed and then ignored.
 *   along    A lane's elements are consecutive, so a vector holds several elements of one cell.
 *
 * A lane's result must not depend on its place in the tile, which changes with the thread count. */
#ifndef TALLY_HOST_KERNELS_AXES_KERNELS_H
#define TALLY_HOST_KERNELS_AXES_KERNELS_H

#include "host/kernels/kernels.h"

/* One accumulator, in every lane of a band. */
typedef struct tally_band_state {
  tally_word *words;
  int64_t lanes; /* that there is room for */
} tally_band_state;

static inline tally_word *tally_band_word(tally_band_state state, int64_t word) {
  return state.words + word * state.lanes;
}

/* A real sum adds to its first word without compensation. That word is carried into the other two,
 * a tally_sum, now and then. */
enum { TALLY_SUM_PENDING, TALLY_SUM_HIGH, TALLY_SUM_LOW, TALLY_SUM_WORDS };

/* An exact sum of one factor is its first two words, unless the third is other than 0 or -0. */
enum { TALLY_EXACT_HIGH, TALLY_EXACT_LOW, TALLY_EXACT_LOST, TALLY_EXACT_LANE_WORDS };

/* A position knows its element by rank: its number among the block's reduced dimensions, with the
 * last fastest. */
enum { TALLY_BEST_KEY, TALLY_BEST_RANK, TALLY_BEST_PAYLOAD };
#define TALLY_NO_RANK INT64_MAX

/* A range holds values, not keys. Its maximum is XORed with this mask, which reverses the order, so
 * that both words are minima. Products and moments have the words of their states. */
TALLY_INLINE int64_t tally_reversal(bool real) { return real ? INT64_MIN : -1; }

/* The most rows in a tile that goes across. The accuracy of moments sets it: see moments.h. */
enum { TALLY_MOST_ROWS = 32 };

/* The rows of a wide tile, each a stream from memory. */
enum { TALLY_STREAM_ROWS = 8 };

/* Kernels that go along take this many lanes at once. */
enum { TALLY_LANES_TOGETHER = 4 };

/* Along fewer rows than this, down to two, sums without a mask put several lanes in a vector. */
enum { TALLY_PAIRED_ROWS = 16 };

typedef struct tally_band_tile {
  const tally_word *const *at; /* per operand, as for a task */
  int64_t lane;                /* its first, within the band */
  int64_t lanes, rows;
  int64_t pitch;           /* elements from row to row, or along, from lane to lane */
  int64_t ahead;           /* as in a patch; 0 if the tile is in slots */
  int64_t rank, rank_step; /* of its first row, and from row to row */
  bool fresh;              /* its lanes hold nothing yet, not even an identity */
} tally_band_tile;

typedef struct tally_band_sink tally_band_sink;
typedef void (*tally_band_kernel)(const tally_band_sink *sink, const tally_band_tile *tile);

/* What a kernel reads: 8-byte values, those and a mask, or floats in the caller's memory. */
typedef enum tally_band_input {
  TALLY_FROM_WORDS,
  TALLY_FROM_MASKED_WORDS,
  TALLY_FROM_FLOATS,
  TALLY_NBAND_INPUTS
} tally_band_input;

/* The kernels of one accumulator. Those that go along, and those for floats, may be NULL. */
typedef struct tally_band_kernels {
  tally_band_kernel of[2][TALLY_NBAND_INPUTS]; /* [along] */
} tally_band_kernels;

/* The sums that the kernel of norms produces beside its range. */
enum { TALLY_NORM_SUM, TALLY_NORM_MAGNITUDES, TALLY_NORM_SQUARES, TALLY_NORM_SUMS };

/* An accumulator, bound to its kernels and its operands. */
struct tally_band_sink {
  const tally_band_kernels *kernels;
  const tally_accumulator *accumulator;
  tally_band_state state;
  tally_operand_slots slots;
  /* The mask and the value; for a sum of an operation, the mask and the operation's operands. */
  int32_t operand[TALLY_EXTRAS + 1];
  bool uniform; /* the last of them is */
  bool masked;
  /* Sinks with the same value share its prefetching, so that memory never idles. This one
   * prefetches `share` 256ths of every row, from `share_start` on. */
  int32_t share_start, share;
  tally_word *sums[TALLY_NORM_SUMS]; /* of norms: the pending word of each sum, or NULL */
  tally_watch *watch;
  tally_word *scratch; /* of moments: a group for each word, of zeros at first */
};

/* Computes a reading for `count` lanes. `real` says whether its value is. */
typedef void (*tally_band_reader)(tally_word *values, const tally_accumulator *accumulator,
                                  tally_reading reading, bool real, tally_band_state state,
                                  int64_t count);

/* Entries that are indexed by a type, a primitive or an operation may be NULL. */
typedef struct tally_axes_kernels {
  /* Like a gather, but it prefetches, and puts rows `pitch` words apart. */
  void (*copy[TALLY_NTYPES])(tally_word *out, int64_t pitch, const tally_patch *patch);
  tally_band_kernels add[TALLY_NPRIMITIVES][2]; /* [has a real value, which moments may lack] */
  tally_band_reader read[TALLY_NPRIMITIVES];    /* sums need none */
  tally_band_kernels sum_of[TALLY_NOPS];        /* of an operation's values */
  tally_band_kernels sum_of_uniform;            /* of an integer, as in count() */
  tally_band_kernels norms;
  /* Moves real sums from their pending words into the others, which it empties `first`. */
  void (*carry)(tally_band_state state, int64_t count, bool first);
} tally_axes_kernels;

#endif
