/* Sums one column along a line, for a plan with no expression and no filter. Going through slots
 * would cost more instructions than a GPU can spend on 4 bytes, so elements go straight to
 * registers. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_PLAIN_H
#define TALLY_OFFLOAD_KERNELS_TABLES_PLAIN_H

#include "offload/kernels/tile/tile.h"
#include "ops/store.h"
#include "ops/sum.h"

/* In flight for each thread: 32 KiB of f32 for a multiprocessor, which covers its latency. */
enum { PLAIN_LOADS = 16 };

/* `count` aligned elements, `stride` bytes apart. */
typedef struct plain_run {
  uint64_t address, stride;
  int64_t count;
  uint64_t term_limit;
} plain_run;

/* `size` and `real` are constants that select f32, f64 or i64. Zero bits pad the last loads.
 * Returns the OR of each integer plus the limit. */
TALLY_INLINE uint64_t add_plain_run(plain_run run, int size, bool real, tally_word *state) {
  tally_sum reals = {0, 0};
  int64_t integers = 0;
  uint64_t bits = 0;
  TALLY_ROLLED
  for (int64_t left = run.count; left > 0; left -= PLAIN_LOADS) {
    const int32_t present = left < PLAIN_LOADS ? (int32_t)left : PLAIN_LOADS;
    tally_stored loaded[PLAIN_LOADS];
    TALLY_UNROLL
    for (int b = 0; b < PLAIN_LOADS; b++, run.address += run.stride) {
      loaded[b].i64 = 0;
      if (b < present) copy_aligned(&loaded[b], as_pointer(run.address), size);
    }
    double sum = 0;
    TALLY_UNROLL
    for (int b = 0; b < PLAIN_LOADS; b++) {
      if (real) sum += size == 8 ? loaded[b].f64 : loaded[b].f32;
      if (!real) integers = tally_wrap_add(integers, loaded[b].i64);
      if (!real) bits |= (uint64_t)loaded[b].i64 + run.term_limit;
    }
    if (real) reals = tally_sum_add(reals, sum);
  }
  if (real)
    *(tally_sum *)state = tally_sum_merge(tally_sum_at(state), reals);
  else
    state->integer = tally_wrap_add(state->integer, integers);
  return bits;
}

TALLY_INLINE uint64_t add_plain(plain_run run, int size, bool real, tally_word *state) {
  if (!real) return add_plain_run(run, 8, false, state);
  return size == 8 ? add_plain_run(run, 8, true, state) : add_plain_run(run, 4, true, state);
}

#endif
