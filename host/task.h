/* A task is one step of a plan, bound to a kernel and to one thread's memory. The kernels are
 * compiled once per instruction set, and reached through a table. */
#ifndef TALLY_HOST_TASK_H
#define TALLY_HOST_TASK_H

#include "host/hausdorff/kernels.h"
#include "host/prefetch.h"
#include "ops/columns.h"
#include "plan/plan.h"

/* Kernels take elements in groups: two of the widest vectors. A tile whose length is no multiple is
 * ragged: its slots are padded, and every accumulator takes it with a mask that excludes that. */
enum { TALLY_GROUP = 16 };

/* Where a tile's groups lie within each operand that is no uniform. Mostly they are one row. If a
 * plan has only tasks that follow this, they are also given several rows of the caller's arrays. */
typedef struct tally_rows {
  int64_t length, pitch, end; /* in words: rows start at the multiples of `pitch` below `end` */
} tally_rows;

typedef struct tally_task tally_task;

/* `at[operand]` is where the tile's values of that operand are: in a slot, or still in the caller's
 * array. */
typedef void (*tally_kernel)(const tally_task *task, const tally_word *const *at, int64_t count);

/* A task has at most the operands of a rectangle: mask, weight and two sides. */
enum { TALLY_SIDE_A = TALLY_EXTRAS, TALLY_SIDE_B = TALLY_SIDE_A + TALLY_PANEL_SIDE };
enum { TALLY_TASK_OPERANDS = TALLY_SIDE_B + TALLY_PANEL_SIDE };

struct tally_task {
  tally_kernel run;
  tally_kernel run_ragged; /* an accumulator's masked kernel; otherwise NULL */
  tally_word *out;         /* a slot, or an accumulator's lanes */
  int32_t operand[TALLY_TASK_OPERANDS];
  int32_t advance[3]; /* an operation's operands move by a group at a time, or uniforms by 0 */
  int32_t dimension;  /* of index() */
  int32_t progress;   /* the share of a tile's work that is done after it, of TALLY_ALL_DONE */
  tally_lookahead *lookahead; /* if the kernel prefetches for itself; otherwise NULL */
  const tally_rows *rows;     /* if the kernel follows them; otherwise NULL */
  struct tally_sink *sink;    /* of an accumulator */
  struct tally_worker *worker;
};

enum { TALLY_ALL_DONE = 1024 };

/* Between tiles an accumulator lives in lanes: a few vectors, named here, that are folded into its
 * state now and then. A sum, a product or a position has one vector. Those of a bundle's riders lie
 * just before its own, whether or not it has any. */
enum { TALLY_LANES_MIN, TALLY_LANES_MAX, TALLY_LANES_SEEN, TALLY_RANGE_VECTORS };
/* Bits of TALLY_LANES_SEEN: the reals that SIMD minima and maxima do not order. */
enum { TALLY_SEEN_NAN = 1, TALLY_SEEN_PLUS_ZERO = 2, TALLY_SEEN_MINUS_ZERO = 4 };
/* Moments have these, followed by the vectors of each panel. */
enum { TALLY_LANES_WEIGHT, TALLY_LANES_REACH, TALLY_WEIGHT_VECTORS };
enum {
  TALLY_LANES_SHIFT_A = 0,
  TALLY_LANES_SHIFT_B = TALLY_LANES_SHIFT_A + TALLY_PANEL_SIDE,
  TALLY_LANES_SUMS = TALLY_LANES_SHIFT_B + TALLY_PANEL_SIDE,
  TALLY_LANES_PRODUCTS = TALLY_LANES_SUMS + TALLY_PANEL_SIDE,
  TALLY_PANEL_VECTORS = TALLY_LANES_PRODUCTS + TALLY_PANEL_PRODUCTS
};

/* Rows of one column, in the caller's memory. */
typedef struct tally_patch {
  const char *start;
  int64_t length, stride;
  int64_t rows, row_stride;
} tally_patch;

typedef void (*tally_gather)(tally_word *out, const tally_patch *patch);

/* Only the first rows of ops/elementwise.h, the common ones on reals, are fused. */
enum { TALLY_FUSABLE_OPS = TALLY_OP_SQRT + 1 };

/* The last index of each accumulator's kernels says whether it has a mask. */
typedef struct tally_kernels {
  const char *name;
  int32_t lanes;
  tally_gather gather[TALLY_NTYPES][2]; /* [type][as real] */
  tally_kernel operation[TALLY_NOPS];
  /* The outer operation takes the inner one's value as its first or second operand, and the task's
   * third as the other. NULL where a pair has no kernel. */
  tally_kernel pair[TALLY_FUSABLE_OPS][TALLY_FUSABLE_OPS][2]; /* [outer][inner][second] */
  tally_kernel add_of[TALLY_NOPS][2];    /* a sum of an operation's values, or NULL */
  tally_kernel add[2][2], product[2][2]; /* [real] */
  tally_kernel integer_range[2], range_with_riders[2];
  tally_kernel real_ranges[TALLY_BUNDLE_SIZE][2]; /* [count - 1] */
  tally_kernel position[2][2][2];                 /* [maximum][real] */
  /* [shape][na - 1][nb - 1][leads][weighted] */
  tally_kernel panel[TALLY_PANEL_RECTANGLE + 1][TALLY_PANEL_SIDE][TALLY_PANEL_SIDE][2][2][2];
  tally_hausdorff_kernels hausdorff[TALLY_MAX_POINT_DIMS]; /* [ndims - 1] */
  /* Each is compiled apart, and named with TALLY_FOR_ISA. */
  const struct tally_axes_kernels *axes;
  const struct tally_keys_kernels *keys;
  const struct tally_steps_kernels *steps;
  const struct tally_exact_kernels *exact;
} tally_kernels;

/* In a source of kernels: `name` with the instruction set that it is being compiled for. */
#define TALLY_JOIN(name, isa) name##_##isa
#define TALLY_EXPAND_AND_JOIN(name, isa) TALLY_JOIN(name, isa)
#define TALLY_FOR_ISA(name) TALLY_EXPAND_AND_JOIN(name, TALLY_ISA)

/* The rare paths, which kernels call and which are compiled once. */

/* The tile holds `key`, which may win. */
void tally_position_offer(const tally_task *task, const tally_word *const *at, int64_t key);

/* The tile, whose weight has the size `weight`, is beyond the reach of the present shifts. Chooses
 * new ones, and adds the sums of the leading panel, whose task this is. */
void tally_moments_reshift(const tally_task *task, const tally_word *const *at, int64_t count,
                           double weight);

/* Takes the instruction set that is named, or else TALLY_ISA's, or else the widest. */
tally_status tally_kernels_choose(const char *name, const tally_kernels **kernels,
                                  tally_error *error);

#endif
