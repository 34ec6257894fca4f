/* The kernel of a chain's task, which takes its tile a strip at a time. */
#ifndef TALLY_HOST_KERNELS_CHAINS_RUN_H
#define TALLY_HOST_KERNELS_CHAINS_RUN_H

#include "host/kernels/chains/strip.h"
#include "host/kernels/quads.h"

TALLY_INLINE void gather_strip(tally_word *to, const char *from, int64_t stride, bool floats) {
  EACH_VECTOR(k) {
    reals x = {0};
    TALLY_UNROLL
    for (int l = 0; l < LANES; l++, from += stride) x[l] = value_at(from, floats);
    store(to + k * LANES, (integers)x);
  }
}

TALLY_INLINE void load_strip(const tally_strip_load *column, int64_t i) {
  const char *from = column->start + i * column->stride;
  tally_word *to = column->slot + i;
  if (!column->floats) {
    gather_strip(to, from, column->stride, false);
  } else if (column->stride != sizeof(float)) {
    gather_strip(to, from, column->stride, true);
  } else {
    EACH_VECTOR(k) store(to + k * LANES, load_column(from + k * sizeof(float_lanes), sizeof(float)));
  }
}

/* A column that is read in place ends with the tile, so the last strip takes it from its slot. */
static const tally_word *const *copy_last_strip(const tally_chain_memory *memory,
                                                const tally_word *const *at, int64_t i,
                                                int64_t count) {
  memcpy((void *)memory->last_at, (const void *)at, memory->noperands * sizeof *at);
  for (int32_t k = 0; k < memory->nloads; k++) {
    tally_word *slot = memory->slots + k * memory->slot_pitch;
    if (at[k] != slot) memcpy(slot + i, at[k] + i, (count - i) * sizeof *slot);
    memory->last_at[k] = slot;
  }
  return memory->last_at;
}

static void run_chain(const tally_task *task, const tally_word *const *at, int64_t count) {
  tally_chain_memory *memory = task->chain_memory;
  const tally_strip_load *loads = memory->loads, *loads_end = loads + memory->nstrip_loads;
  tally_lookahead ahead = *task->lookahead;
  const int64_t pieces = ahead.next < ahead.end ? (ahead.end - ahead.next) * STRIP / count + 1 : 0;
  for (int64_t i = 0; i < count; i += STRIP) {
    for (int64_t p = 0; p < pieces; p++) tally_prefetch_next(&ahead);
    for (const tally_strip_load *column = loads; column < loads_end; column++)
      load_strip(column, i);
    if (count - i < STRIP) at = copy_last_strip(memory, at, i, count);
    call(task->chain, (place){NULL, at, i, count}, (strip){0});
  }
  task->lookahead->next = ahead.next;
  memory->nstrip_loads = 0;
#ifdef __AVX__
  /* Compilers take it that a function has done this, but a chain's cannot. The caller's SSE code
   * would then stall, which made a tile take a third longer. */
  _mm256_zeroupper();
#endif
}

static void end_chain(void) {}

#endif
