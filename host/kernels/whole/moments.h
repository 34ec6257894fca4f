/* The kernels of moments. Each sums one panel of shifted products in registers, like the
 * micro-kernel of a matrix product. ops/moments.h explains the shifts.
 *
 * An accumulator's first panel leads: it also weighs the tile, and so learns whether the shifts
 * still serve. If they do not, it has committed nothing yet, and starts again with new ones. */
#ifndef TALLY_HOST_KERNELS_WHOLE_MOMENTS_H
#define TALLY_HOST_KERNELS_WHOLE_MOMENTS_H

#include "host/kernels/whole/vectors.h"

enum { SIDE = TALLY_PANEL_SIDE };

/* What a kernel is compiled for. */
typedef struct variant {
  tally_panel_shape shape;
  int na, nb;
  bool leads, weighted, masked;
} variant;

typedef struct columns {
  const tally_word *mask, *weight, *a[SIDE], *b[SIDE];
} columns;

typedef struct registers {
  reals weight, lightest;
  reals sums[SIDE], products[SIDE][SIDE];
} registers;

TALLY_INLINE bool multiplies(variant k, int i, int j) {
  return k.shape == TALLY_PANEL_RECTANGLE || i == j || (k.shape == TALLY_PANEL_TRIANGLE && i < j);
}

/* Short of registers, compilers hoist the loads of the shifts out of the loop and spill the sums.
 * Hiding the address from them keeps the shifts as memory operands. */
TALLY_INLINE const reals *shifts_in(const reals *lanes, variant k) {
  if (REGISTERS < 32 && k.na * k.nb > 2 * SIDE) __asm__ volatile("" : "+r"(lanes));
  return lanes;
}

/* Takes one vector of elements, from element `e` on. */
TALLY_INLINE void accumulate(registers *r, const columns *in, const reals *lanes, int64_t e,
                             variant k) {
  const bool rectangle = k.shape == TALLY_PANEL_RECTANGLE;
  const reals *shifts = shifts_in(lanes, k);
  const integers excluded = excluded_at(in->mask, e, k.masked);
  const reals weight = zero_where(excluded, k.weighted ? load(in->weight + e) : splat(1));
  if (k.leads && (k.weighted || k.masked)) r->weight += weight;
  if (k.leads && k.weighted) r->lightest = lesser(weight, r->lightest);

  reals db[SIDE];
  TALLY_UNROLL
  for (int j = 0; j < k.nb; j++)
    db[j] = zero_where(excluded, load(in->b[j] + e) - shifts[TALLY_LANES_SHIFT_B + j]);
  TALLY_UNROLL
  for (int i = 0; i < k.na; i++) {
    reals da = rectangle
                   ? zero_where(excluded, load(in->a[i] + e) - shifts[TALLY_LANES_SHIFT_A + i])
                   : db[i];
    if (k.weighted) da *= weight;
    if (!rectangle) r->sums[i] += da;
    TALLY_UNROLL
    for (int j = 0; j < k.nb; j++)
      if (multiplies(k, i, j)) r->products[i][j] = multiply_add(da, db[j], r->products[i][j]);
  }
}

TALLY_INLINE void commit(reals *lanes, const registers *r, variant k) {
  TALLY_UNROLL
  for (int i = 0; i < k.na; i++) {
    if (k.shape != TALLY_PANEL_RECTANGLE) lanes[TALLY_LANES_SUMS + i] += r->sums[i];
    TALLY_UNROLL
    for (int j = 0; j < k.nb; j++)
      if (multiplies(k, i, j)) lanes[TALLY_LANES_PRODUCTS + i * SIDE + j] += r->products[i][j];
  }
}

/* Adds the tile about new shifts. */
static __attribute__((noinline)) void start_again(const tally_task *task,
                                                  const tally_word *const *at, int64_t count,
                                                  const reals *weight) {
  const reals tile = *weight;
  double total = 0;
  for (int l = 0; l < LANES; l++) total += fabs(tile[l]);
  tally_moments_reshift(task, at, count, total);
  *lanes_of(task, TALLY_LANES_WEIGHT - TALLY_WEIGHT_VECTORS) += tile;
}

/* The greatest selected weight in each lane of a tile, or 0. It shows weights of both signs, and is
 * found apart, only where one is negative, because panels have no register left for it. */
static __attribute__((noinline)) void find_highest(const tally_task *task,
                                                   const tally_word *const *at, int64_t count,
                                                   bool masked, reals *found) {
  const tally_word *mask = at[task->operand[TALLY_MASK]], *w = at[task->operand[TALLY_VALUE]];
  reals highest[GROUP_VECTORS] = {0};
  for (int64_t e = 0; e < count; e += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0, i = e; v < GROUP_VECTORS; v++, i += LANES)
      highest[v] = greater(zero_where(excluded_at(mask, i, masked), load(w + i)), highest[v]);
  }
  for (int v = 1; v < GROUP_VECTORS; v++) highest[0] = greater(highest[v], highest[0]);
  *found = highest[0];
}

/* Adds the tile's weight to the lanes. Returns false if that exceeded the reach of the shifts: the
 * tile has then been added about new ones. The weight's vectors lie just before the leader's. */
TALLY_INLINE bool weigh(const tally_task *task, const tally_word *const *at, int64_t count,
                        const registers *r, variant k) {
  reals *lanes = lanes_of(task, -TALLY_WEIGHT_VECTORS);
  reals tile = k.weighted || k.masked ? r->weight : splat((double)count / LANES);
  if (k.weighted) {
    *byproduct_of(lanes, TALLY_BYPRODUCT_SUM) += tile;
    tile = nan_where(opposite(tile, lanes[TALLY_LANES_WEIGHT]), tile);
    if (__builtin_expect(any((integers)(r->lightest < 0)), 0)) {
      reals highest;
      find_highest(task, at, count, k.masked, &highest);
      tile = nan_where(opposite(r->lightest, highest), tile);
    }
  }
  const reals pending = lanes[TALLY_LANES_WEIGHT] + tile;
  const reals size = k.weighted ? magnitude(pending) : pending;
  if (__builtin_expect(any((integers)(size > lanes[TALLY_LANES_REACH])), 0)) {
    const reals copy = tile;
    start_again(task, at, count, &copy);
    return false;
  }
  lanes[TALLY_LANES_WEIGHT] = pending;
  return true;
}

TALLY_INLINE void panel(const tally_task *task, const tally_word *const *at, int64_t count,
                        tally_panel_shape shape, int na, int nb, bool leads, bool weighted,
                        bool masked) {
  const variant k = {shape, na, nb, leads, weighted, masked};
  columns in = {at[task->operand[TALLY_MASK]], at[task->operand[TALLY_VALUE]]};
  TALLY_UNROLL
  for (int i = 0; i < SIDE; i++) {
    in.a[i] = at[task->operand[TALLY_SIDE_A + i]];
    in.b[i] = at[task->operand[TALLY_SIDE_B + i]];
  }
  reals *lanes = lanes_of(task, 0);
  registers r = {0};
  tally_lookahead ahead = *task->lookahead;
  for (int64_t e = 0; e < count; e += TALLY_GROUP) {
#ifndef TALLY_SANITIZED
#pragma GCC unroll 4
#endif
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      prefetch_at(&ahead, v);
      accumulate(&r, &in, lanes, e + v * LANES, k);
    }
  }
  task->lookahead->next = ahead.next;
  if (!leads || weigh(task, at, count, &r, k)) commit(lanes, &r, k);
}

// clang-format off
#define SQUARE_PANELS(X, leads)                                                                    \
  X(DIAGONAL, 1, 1, leads) X(DIAGONAL, 2, 2, leads) X(DIAGONAL, 3, 3, leads)                       \
                           X(TRIANGLE, 2, 2, leads) X(TRIANGLE, 3, 3, leads)
#define PANELS(X)                                                                                  \
  SQUARE_PANELS(X, 0) SQUARE_PANELS(X, 1)                                                          \
  X(RECTANGLE, 1, 1, 0) X(RECTANGLE, 1, 2, 0) X(RECTANGLE, 1, 3, 0)                                \
  X(RECTANGLE, 2, 1, 0) X(RECTANGLE, 2, 2, 0) X(RECTANGLE, 2, 3, 0)                                \
  X(RECTANGLE, 3, 1, 0) X(RECTANGLE, 3, 2, 0) X(RECTANGLE, 3, 3, 0)
// clang-format on

#define PANEL_KERNELS(shape, na, nb, leads)                                                        \
  KERNELS(shape##_##na##nb##leads, panel, TALLY_PANEL_##shape, na, nb, leads, false)               \
  KERNELS(weighted_##shape##_##na##nb##leads, panel, TALLY_PANEL_##shape, na, nb, leads, true)
PANELS(PANEL_KERNELS)

#define PANEL_ENTRY(shape, na, nb, leads)                                                          \
  [TALLY_PANEL_##shape][(na) - 1][(nb) - 1][leads] = {BOTH(shape##_##na##nb##leads),               \
                                                      BOTH(weighted_##shape##_##na##nb##leads)},
#define MOMENTS_ENTRIES .panel = {PANELS(PANEL_ENTRY)}

#endif
