/* The SIMD kernels of keyed reductions. Unless it says so, none reads or writes beyond the count
 * that it is given. */
#ifndef TALLY_HOST_KERNELS_KEYS_KERNELS_H
#define TALLY_HOST_KERNELS_KEYS_KERNELS_H

#include "host/kernels/kernels.h"
#include "ops/deposits.h"
#include "ops/splines.h"

/* An addition to memory must wait about 12 cycles for the last one to the same place. Where keys
 * repeat, neighbouring elements therefore go to different replicas of a table. */
enum { TALLY_REPLICAS = 4 };

/* How a tile is added depends on a sample of its first cells: on how many of those equal the next.
 * Replicas pay from TALLY_FREQUENT_REPEATS, which up to about 16 random keys reach. */
enum { TALLY_SAMPLED_CELLS = 32, TALLY_FREQUENT_REPEATS = 2 };

/* The values of a tally_bin_operands that are the same throughout a tile, and what its key adds. */
typedef struct tally_bins {
  double lo, hi, step, bins_per_unit, last_edge;
  const double *edges;
  int64_t count;
  tally_ends ends;
  int order;
  bool f32;
} tally_bins;

/* Values to be shared among the sums about their cells. Key 0 has a pitch of 1. */
typedef struct tally_deposit {
  const tally_word *cells; /* each element's first, or -1 */
  const tally_word *values;
  const tally_word *fractions[TALLY_MOST_SPREAD_KEYS]; /* the `t` of ops/splines.h */
  int64_t pitch[TALLY_MOST_SPREAD_KEYS];
  int64_t count;
  double *sums;
} tally_deposit;

/* A key's dimension of the table. */
typedef struct tally_key_range {
  int64_t limit, pitch;
  bool binned;
} tally_key_range;

/* Values, and the cells that they are added to. */
typedef struct tally_cell_values {
  const tally_word *cells, *values;
  int64_t count, limit; /* cells outside 0 to limit - 1 are passed over */
  tally_word *sums;     /* of cell 0 */
  int64_t pitch;        /* words from cell to cell */
  bool checked;         /* every cell outside is -1 */
} tally_cell_values;

/* The pending words of a cell's moments are three rows of reals, which are added to as vectors:
 *
 *   shifts     the reach, then a shift for each column
 *   sums       the weight, then each column's sum of weight * (value - shift)
 *   products   the number of terms, then each pair's sum of weighted products
 *
 * The reach is the weight up to which the shifts may be kept. The words start as zeros, so the
 * first element with a weight exceeds it. */
typedef struct tally_moment_rows {
  int32_t sums, products; /* where those rows start */
  int32_t words;          /* of all three */
} tally_moment_rows;

/* Rows are padded to fours, but the two short ones of a lone column share a vector. */
TALLY_INLINE tally_moment_rows tally_moment_rows_of(int32_t ncolumns, int32_t npairs) {
  const int32_t width = (ncolumns + 4) & -4;
  if (ncolumns == 1) return (tally_moment_rows){4, 6, 8};
  return (tally_moment_rows){width, 2 * width, 2 * width + ((npairs + 4) & -4)};
}

/* Pending moments have at most this many terms; see TALLY_SHIFT_REACH. */
enum { TALLY_MOST_MOMENT_TERMS = 1024 };

/* Elements, and the moments that they are added to. */
typedef struct tally_cell_moments {
  const tally_accumulator *accumulator;
  const tally_word *cells;
  const tally_word *weights; /* or NULL */
  const tally_word *const *columns;
  int64_t count, limit; /* only pending moments pass over cells outside the limit */
  double *moments;      /* of cell 0: its pending words, or its state */
  int64_t pitch;        /* words from cell to cell */
  double *spare;        /* a group of words for each column */
  bool far;             /* pending words that do not fit the cache */
} tally_cell_moments;

/* Part of a matrix: `count` lines of `width` values, each line with one cell and one weight.
 * Strides are in bytes. */
typedef struct tally_lines {
  const char *values;
  int64_t count, line_stride;
  int64_t width, value_stride;
  const tally_word *cells;
  const tally_word *weights; /* or NULL */
} tally_lines;

/* Where a matrix's lines are its columns in memory, this many rows are transposed together, so that
 * a key's sums lie side by side. */
enum { TALLY_TRANSPOSED_ROWS = 8 };

enum { TALLY_SQUARE_SIDE = 4 };

/* Sums to be transposed into an output array. `nkeys` and `width` are multiples of the side. */
typedef struct tally_squares {
  const tally_word *sums;
  int64_t nkeys, pitch, width;
  char *rows; /* one for each of a key's sums */
  int64_t row_stride;
} tally_squares;

/* One line of a matrix, in a list. Kernels prefetch the line this many entries further on. */
typedef struct tally_listed_line {
  const char *values;
  double weight;
} tally_listed_line;

enum { TALLY_ENTRIES_AHEAD = 8 };

/* `replica` is the words from one replica to the next, or 0 to use the first alone. */
typedef void (*tally_add_lines)(tally_word *sums, int64_t pitch, int64_t replica,
                                const tally_lines *lines);

typedef struct tally_keys_kernels {
  bool (*any_outside)(const tally_word *cells, int64_t count, int64_t limit);
  bool (*any_beyond)(const tally_word *cells, int64_t count, int64_t limit); /* and not negative */
  int64_t (*count_outside)(const tally_word *cells, int64_t count, int64_t limit);
  int32_t (*count_repeats)(const tally_word *cells, int64_t count); /* in the sample */
  /* Adds each key times its pitch to its cell. A cell is, and stays, negative once a key is outside
   * its limit. Returns whether this one is, for an element that the filter keeps; a negative bin
   * does not count. */
  bool (*add_key)(tally_word *cells, const tally_word *keys, const tally_word *filter,
                  int64_t count, tally_key_range range);
  /* The same for the bins of values, in whole groups: [f32][the cells start from zero]. */
  void (*add_bin[2][2])(tally_word *cells, const tally_word *values, int64_t count,
                        const tally_bins *bins, int64_t pitch);
  /* Likewise for logarithmic bins, and for the first cell of a spread key's spline. */
  void (*add_log_bin)(tally_word *cells, const tally_word *values, int64_t count,
                      const tally_bins *bins, int64_t pitch, bool first);
  void (*add_spread)(tally_word *cells, tally_word *fractions, const tally_word *values,
                     int64_t count, const tally_bins *bins, int64_t pitch, bool first);
  /* [order - 1][spread keys - 1]. It reads whole groups. */
  void (*deposit[TALLY_MAX_SPLINE_ORDER][TALLY_MOST_SPREAD_KEYS])(const tally_deposit *deposit);
  /* Makes the cells negative where the mask is zero. */
  void (*apply_mask)(tally_word *out, const tally_word *cells, const tally_word *mask,
                     int64_t count);
  /* Lists the elements whose cells are within the limit. The second is faster if they are few. */
  int64_t (*pick)(int32_t *picks, const tally_word *cells, int64_t count, int64_t limit);
  int64_t (*pick_few)(int32_t *picks, const tally_word *cells, int64_t count, int64_t limit);
  void (*take)(tally_word *out, const tally_word *values, const int32_t *picks, int64_t count);

  /* From here on, the index is whether the sums are real. These two return whether any element was
   * left out, or may do so if the cells are `checked`. Pending sums have a cell -1 for those
   * elements, and replicas only at a pitch of 1. A real state is left loose: its `low` grows, and
   * its `high` is no longer the double nearest to the total. */
  bool (*add_pending[2])(const tally_cell_values *scatter, int64_t replica);
  bool (*add_to_states[2])(const tally_cell_values *scatter);
  /* Lists each run of equal cells, with its total, and returns their number. */
  int64_t (*total_runs[2])(const tally_cell_values *scatter, tally_word *cells, tally_word *totals);
  void (*add_all[2])(tally_word *into, const tally_word *from, int64_t count);
  /* Add `from` to pending sums or to states, and set it to zero. */
  void (*drain[2])(tally_word *into, tally_word *from, int64_t count);
  void (*drain_to_states[2])(tally_word *states, int64_t pitch, tally_word *from, int64_t count);
  /* Adds partial sums to totals, and leaves in `from` what rounding lost. The next partial sums
   * start from that, so the error does not grow with their number. */
  void (*carry[2])(tally_word *totals, tally_word *from, int64_t count);

  /* Makes `high` the double nearest to the total again, in loose real states. */
  void (*renormalise)(tally_word *states, int64_t pitch, int64_t count);

  /* Adds the elements from `first` on to pending moments, up to one that its cell cannot take as it
   * stands. Returns the number of that one, or the count. */
  int64_t (*add_pending_moments)(const tally_cell_moments *scatter, int64_t first);
  /* Adds all the elements to states. Of their products, it need only update the first `npairs`. */
  void (*add_to_moments)(const tally_cell_moments *scatter, int32_t npairs);

  /* The index is whether the values are floats. For `add_transposed` the lines are neighbours
   * in memory, and the pitch is TALLY_TRANSPOSED_ROWS, or half of that for a narrow matrix. */
  tally_add_lines add_lines[2], add_transposed[2];
  tally_add_lines add_integer_lines; /* of packed words */
  /* Adds `width` packed values of each entry, from `offset` bytes into it. */
  void (*add_entries[2])(tally_word *sums, int64_t offset, int64_t width,
                         const tally_listed_line *entries, int64_t count);
  /* Transposes whole squares of sums, whose keys are `pitch` words apart, into packed rows of
   * reals: [floats][combine]. The sums are finished as by ops/store.h. */
  void (*store_squares[2][2])(const tally_squares *squares);
} tally_keys_kernels;

#endif
