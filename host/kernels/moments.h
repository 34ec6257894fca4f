/* Moments: one kernel weighs the tile, and then one per panel sums its shifted products in
 * registers, like the micro-kernel of a matrix product. ops/moments.h explains the shifts. */
#ifndef TALLY_HOST_KERNELS_MOMENTS_H
#define TALLY_HOST_KERNELS_MOMENTS_H

#include "host/kernels/simd.h"

enum { SIDE = TALLY_PANEL_SIDE };

TALLY_INLINE void weigh(const tally_task *task, const tally_word *const *at, int64_t count,
                        bool weighted, bool masked) {
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *w = at[task->operand[TALLY_VALUE]];
  reals sums[GROUP_VECTORS] = {0};
  reals lightest[GROUP_VECTORS] = {0};
  if (!weighted && !masked) sums[0] = splat((double)count / LANES);
  for (int64_t i = 0; (weighted || masked) && i < count; i += TALLY_GROUP) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      const reals weight = zero_where(excluded_at(mask, i + v * LANES, masked),
                                      weighted ? load(w + i + v * LANES) : splat(1));
      sums[v] += weight;
      if (weighted) lightest[v] = lesser(weight, lightest[v]);
    }
  }
  TALLY_UNROLL
  for (int v = 1; v < GROUP_VECTORS; v++) {
    sums[0] += sums[v];
    lightest[0] = lesser(lightest[v], lightest[0]);
  }
  const reals tile = nan_where((integers)(lightest[0] < 0), sums[0]);

  reals *pending = lanes_of(task, TALLY_LANES_WEIGHT);
  if (any((integers)(*pending + tile > *lanes_of(task, TALLY_LANES_REACH)))) {
    double weight = 0;
    for (int l = 0; l < LANES; l++) weight += tile[l];
    tally_moments_reshift(task, at, count, weight);
  }
  *pending += tile;
}

TALLY_INLINE bool multiplies(tally_panel_shape shape, int i, int j) {
  return shape == TALLY_PANEL_RECTANGLE || i == j || (shape == TALLY_PANEL_TRIANGLE && i < j);
}

TALLY_INLINE void panel(const tally_task *task, const tally_word *const *at, int64_t count,
                        tally_panel_shape shape, int na, int nb, bool weighted, bool masked) {
  const bool rectangle = shape == TALLY_PANEL_RECTANGLE;
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *w = at[task->operand[TALLY_VALUE]];
  const tally_word *a[SIDE];
  const tally_word *b[SIDE];
  TALLY_UNROLL
  for (int i = 0; i < SIDE; i++) {
    a[i] = at[task->operand[TALLY_SIDE_A + i]];
    b[i] = at[task->operand[TALLY_SIDE_B + i]];
  }
  reals *lanes = lanes_of(task, 0);
  reals sums[SIDE] = {0};
  reals products[SIDE][SIDE] = {0};

#pragma GCC unroll 2
  for (int64_t e = 0; e < count; e += LANES) {
    const integers excluded = excluded_at(mask, e, masked);
    const reals weight = weighted ? zero_where(excluded, load(w + e)) : splat(1);
    reals db[SIDE];
    TALLY_UNROLL
    for (int j = 0; j < nb; j++)
      db[j] = zero_where(excluded, load(b[j] + e) - lanes[TALLY_LANES_SHIFT_B + j]);
    TALLY_UNROLL
    for (int i = 0; i < na; i++) {
      reals da =
          rectangle ? zero_where(excluded, load(a[i] + e) - lanes[TALLY_LANES_SHIFT_A + i]) : db[i];
      if (weighted) da *= weight;
      if (!rectangle) sums[i] += da;
      TALLY_UNROLL
      for (int j = 0; j < nb; j++)
        if (multiplies(shape, i, j)) products[i][j] = multiply_add(da, db[j], products[i][j]);
    }
  }

  TALLY_UNROLL
  for (int i = 0; i < na; i++) {
    if (!rectangle) lanes[TALLY_LANES_SUMS + i] += sums[i];
    TALLY_UNROLL
    for (int j = 0; j < nb; j++)
      if (multiplies(shape, i, j)) lanes[TALLY_LANES_PRODUCTS + i * SIDE + j] += products[i][j];
  }
}

// clang-format off
#define PANELS(X)                                                                                  \
  X(DIAGONAL, 1, 1)  X(DIAGONAL, 2, 2)  X(DIAGONAL, 3, 3)                                          \
                     X(TRIANGLE, 2, 2)  X(TRIANGLE, 3, 3)                                          \
  X(RECTANGLE, 1, 1) X(RECTANGLE, 1, 2) X(RECTANGLE, 1, 3)                                         \
  X(RECTANGLE, 2, 1) X(RECTANGLE, 2, 2) X(RECTANGLE, 2, 3)                                         \
  X(RECTANGLE, 3, 1) X(RECTANGLE, 3, 2) X(RECTANGLE, 3, 3)
// clang-format on

#define PANEL_KERNELS(shape, na, nb)                                                               \
  KERNELS(shape##_##na##nb, panel, TALLY_PANEL_##shape, na, nb, false)                             \
  KERNELS(weighted_##shape##_##na##nb, panel, TALLY_PANEL_##shape, na, nb, true)
PANELS(PANEL_KERNELS)
KERNELS(weigh_ones, weigh, false)
KERNELS(weigh_weights, weigh, true)

#define PANEL_ENTRY(shape, na, nb)                                                                 \
  [TALLY_PANEL_##                                                                                  \
      shape][(na) - 1][(nb) - 1] = {BOTH(shape##_##na##nb), BOTH(weighted_##shape##_##na##nb)},
#define MOMENTS_ENTRIES                                                                            \
  .weigh = {BOTH(weigh_ones), BOTH(weigh_weights)}, .panel = {PANELS(PANEL_ENTRY)}

#endif
