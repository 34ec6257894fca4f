/* The kernels of sums and products. Each tile is totalled on its own before it joins the lanes,
 * which keeps the rounding error of a sum that of a blocked one. */
#ifndef TALLY_HOST_KERNELS_WHOLE_TOTALS_H
#define TALLY_HOST_KERNELS_WHOLE_TOTALS_H

#include "host/kernels/products.h"
#include "host/kernels/whole/vectors.h"

/* The primitive is a sum, or a product of integers. */
TALLY_INLINE integers combine(integers a, integers b, tally_form form) {
  if (form.primitive == TALLY_ADD) return plus(a, b, form.real);
  assert(form.primitive == TALLY_PRODUCT && !form.real);
  return (integers)((wrapping)a * (wrapping)b);
}

/* `op` is COPY, or makes the values from operands a and b, as for 1-norms and dot products. */
TALLY_INLINE void total_tile(const tally_task *task, const tally_word *const *at, int64_t count,
                             tally_form form, tally_op op, bool masked, bool prefetches,
                             bool watches) {
  const integers identity = splat_integer(tally_form_identity(&form).integer);
  const tally_word *mask = at[task->operand[TALLY_MASK]];
  const tally_word *a = at[task->operand[TALLY_VALUE]];
  const tally_word *b = at[task->operand[TALLY_EXTRAS]];
  const int64_t b_moves = task->advance[0] ? -1 : 0;
  const tally_rows rows = *task->rows;
  integers totals[GROUP_VECTORS];
  watched_sums watched = {0};
  if (watches) watched = watch_sums(task->watch, count / TALLY_GROUP);
  TALLY_UNROLL
  for (int v = 0; v < GROUP_VECTORS; v++) totals[v] = watches ? watched.bias : identity;
  tally_lookahead ahead = *task->lookahead;
  FOR_EACH_GROUP(i, rows) {
    TALLY_UNROLL
    for (int64_t v = 0; v < GROUP_VECTORS; v++) {
      if (prefetches) prefetch_at(&ahead, v);
      const integers excluded = excluded_at(mask, i + v * LANES, masked);
      const integers value = term_of(op, load_integers(a + i + v * LANES),
                                     load_integers(b + (i & b_moves) + v * LANES));
      const integers term = choose(excluded, identity, value);
      totals[v] = combine(totals[v], term, form);
      if (watches) watched.bits |= totals[v];
    }
  }
  task->lookahead->next = ahead.next;
  if (watches) note_sums(task->watch, &watched);
  TALLY_UNROLL
  for (int v = 0; v < GROUP_VECTORS; v++) totals[v] = minus(totals[v], watched.bias);
  TALLY_UNROLL
  for (int v = 1; v < GROUP_VECTORS; v++) totals[0] = combine(totals[0], totals[v], form);
  *lanes_of(task, 0) = (reals)combine((integers)*lanes_of(task, 0), totals[0], form);
}

/* The loop is compiled with and without prefetches. For data in L1, just testing for them made a
 * sum take a third longer. */
TALLY_INLINE void total(const tally_task *task, const tally_word *const *at, int64_t count,
                        tally_primitive primitive, bool real, tally_op op, bool masked) {
  const tally_form form = {primitive, real};
  if (primitive == TALLY_ADD && !real && task->watch->limit)
    total_tile(task, at, count, form, op, masked, true, true);
  else if (task->lookahead->next < task->lookahead->end)
    total_tile(task, at, count, form, op, masked, true, false);
  else
    total_tile(task, at, count, form, op, masked, false, false);
}

/* The first two lanes hold a tally_product. */
TALLY_INLINE void real_product(const tally_task *task, const tally_word *const *at, int64_t count,
                               bool masked) {
  scaled_products products;
  multiply_rows(&products,
                (factors){(const char *)at[task->operand[TALLY_VALUE]],
                          at[task->operand[TALLY_MASK]], tally_whole_groups(count) / TALLY_GROUP,
                          TALLY_GROUP, sizeof(tally_word), masked});
  tally_product *product = (tally_product *)task->out;
#pragma GCC unroll 1
  for (int i = 0; i < TALLY_GROUP; i++) *product = times_product(*product, &products, i);
}

KERNELS(add_integers, total, TALLY_ADD, false, TALLY_OP_COPY)
KERNELS(add_reals, total, TALLY_ADD, true, TALLY_OP_COPY)
KERNELS(add_integer_sums, total, TALLY_ADD, false, TALLY_OP_IADD)
KERNELS(add_sums, total, TALLY_ADD, true, TALLY_OP_ADD)
KERNELS(add_magnitudes, total, TALLY_ADD, true, TALLY_OP_ABS)
KERNELS(add_products, total, TALLY_ADD, true, TALLY_OP_MUL)
KERNELS(multiply_integers, total, TALLY_PRODUCT, false, TALLY_OP_COPY)
KERNEL(multiply_reals, real_product, false)
KERNEL(multiply_reals_masked, real_product, true)

#define TOTALS_ENTRIES                                                                             \
  .add[TALLY_ADD] = {BOTH(add_integers), BOTH(add_reals)},                                         \
  .sum_of = {[TALLY_OP_ADD] = BOTH(add_sums),                                                      \
             [TALLY_OP_IADD] = BOTH(add_integer_sums),                                             \
             [TALLY_OP_ABS] = BOTH(add_magnitudes),                                                \
             [TALLY_OP_MUL] = BOTH(add_products)},                                                 \
  .add[TALLY_PRODUCT] = {BOTH(multiply_integers), BOTH(multiply_reals)}

#endif
