/* The kernels that add a tile to one state, as a whole reduction does.
 *
 * Between tiles an accumulator lives in a few SIMD vectors, its lanes. accumulate/lanes.c folds
 * those into the state now and then. */
#ifndef TALLY_HOST_KERNELS_WHOLE_KERNELS_H
#define TALLY_HOST_KERNELS_WHOLE_KERNELS_H

#include "host/kernels/kernels.h"

/* The vectors of a range. A sum, a product or a position has just one. The vectors of a bundle's
 * byproducts (plan/plan.h) lie just before the bundle's own, whether or not it has any byproducts.
 */
enum { TALLY_LANES_MIN, TALLY_LANES_MAX, TALLY_LANES_SEEN, TALLY_RANGE_VECTORS };

/* Bits of TALLY_LANES_SEEN: the reals that SIMD minima and maxima do not order. */
enum { TALLY_SEEN_NAN = 1, TALLY_SEEN_PLUS_ZERO = 2, TALLY_SEEN_MINUS_ZERO = 4 };

/* Moments start with the weight since the last fold, and the weight that the shifts are good for
 * (their reach). The vectors of each panel follow. */
enum { TALLY_LANES_WEIGHT, TALLY_LANES_REACH, TALLY_WEIGHT_VECTORS };
enum {
  TALLY_LANES_SHIFT_A = 0,
  TALLY_LANES_SHIFT_B = TALLY_LANES_SHIFT_A + TALLY_PANEL_SIDE,
  TALLY_LANES_SUMS = TALLY_LANES_SHIFT_B + TALLY_PANEL_SIDE,
  TALLY_LANES_PRODUCTS = TALLY_LANES_SUMS + TALLY_PANEL_SIDE,
  TALLY_PANEL_VECTORS = TALLY_LANES_PRODUCTS + TALLY_PANEL_PRODUCTS
};

/* Higher moments have the lowest and the highest weight so far, then a weight and a reach as above,
 * and then the vectors of each column: its shift, and the sums of the powers of its deviations. */
// clang-format off
enum { TALLY_HIGHER_LOWEST, TALLY_HIGHER_HIGHEST, TALLY_HIGHER_WEIGHT, TALLY_HIGHER_REACH,
       TALLY_HIGHER_VECTORS };
enum { TALLY_COLUMN_SHIFT, TALLY_COLUMN_FIRST, TALLY_COLUMN_SECOND, TALLY_COLUMN_THIRD,
       TALLY_COLUMN_FOURTH, TALLY_COLUMN_VECTORS };
// clang-format on

static inline int64_t tally_column_vector(int64_t column) {
  return TALLY_HIGHER_VECTORS + column * TALLY_COLUMN_VECTORS;
}

/* An accumulator, as one thread holds it. It is the `sink` of the accumulator's tasks. */
typedef struct tally_lane_sink {
  const tally_accumulator *accumulator;
  const struct tally_lane_methods *methods;
  tally_operand_slots slots;
  tally_word *state; /* its part of the state that is being added to */
  tally_word *lanes;
  int32_t width;     /* lanes in each vector */
  int32_t stretches; /* of higher moments: how many the lanes hold */
  double *shifts;    /* of moments, per column */
  tally_sum *spare;  /* of moments: room for one state */
  /* Of a position: elements, numbered among all blocks', that are known to lose a tie with it. */
  int64_t losers_first, losers_end;
} tally_lane_sink;

/* The last index of every entry says whether the kernel takes a mask. */
typedef struct tally_whole_kernels {
  /* For an accumulator that has a loop to itself. NULL where a primitive has no such kernel. */
  tally_task_kernel add[TALLY_NPRIMITIVES][2][2]; /* [primitive][real] */
  tally_task_kernel sum_of[TALLY_NOPS][2];        /* of an operation's values, or NULL */
  tally_task_kernel ranges[TALLY_BUNDLE_SIZE][2]; /* [count - 1] real ones in one loop */
  tally_task_kernel range_with_byproducts[2];
  /* [shape][na - 1][nb - 1][leads][weighted] */
  tally_task_kernel panel[TALLY_PANEL_RECTANGLE + 1][TALLY_PANEL_SIDE][TALLY_PANEL_SIDE][2][2][2];
  tally_task_kernel higher_moments[2][2]; /* [weighted] */
  /* Sets the state of a range to that of some packed elements. Only narrow types have one. */
  void (*narrow_range[TALLY_NTYPES])(tally_word *range, const char *start, int64_t count);
} tally_whole_kernels;

/* Kernels call these on their rare paths. They are compiled once, in accumulate/. */

/* Finds the first element of the tile with this key, and keeps it if it beats the state's. */
void tally_position_offer(const tally_task *task, const tally_word *const *at, int64_t key);

/* The tile, whose weight has the magnitude `weight`, is beyond the reach of the present shifts.
 * Chooses new shifts, and then adds the tile to the leading panel, whose task this is. */
void tally_moments_reshift(const tally_task *task, const tally_word *const *at, int64_t count,
                           double weight);

/* The same for higher moments and a stretch of the tile, which the kernel then adds itself. */
void tally_higher_reshift(const tally_task *task, const tally_word *const *at, int64_t first,
                          int64_t end, double weight);

#endif
