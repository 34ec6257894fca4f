/* The kernel of a chain's task, which takes its tile a strip at a time. */
#ifndef TALLY_HOST_KERNELS_CHAINS_RUN_H
#define TALLY_HOST_KERNELS_CHAINS_RUN_H

#include "host/kernels/chains/strip.h"
#include "host/kernels/pairs.h"

TALLY_INLINE void gather_strip(tally_word *to, const char *from, int64_t stride, bool floats) {
  EACH_VECTOR(k) {
    integers x = {0};
    TALLY_UNROLL
    for (int l = 0; l < LANES; l++, from += stride)
      x[l] = load_element(from, floats ? sizeof(float) : sizeof(double));
    store(to + k * LANES, x);
  }
}

/* Gathers two neighbouring fields of an array of structs, with one load for each struct. */
TALLY_INLINE void gather_pairs(tally_word *first, tally_word *second, const char *from,
                               int64_t stride) {
  EACH_VECTOR(k) {
    const integers even = load_pairs(from, 2 * stride, sizeof(double));
    const integers odd = load_pairs(from + stride, 2 * stride, sizeof(double));
    store(first + k * LANES, firsts(even, odd));
    store(second + k * LANES, seconds(even, odd));
    from += LANES * stride;
  }
}

TALLY_INLINE void load_strip(const tally_strip_load *column, int64_t i) {
  const char *from = column->start + (int64_t)((uint64_t)i / sizeof(tally_word)) * column->stride;
  tally_word *to = past(column->slot, i);
  if (column->floats && column->stride == sizeof(float)) {
    EACH_VECTOR(k)
    store(to + k * LANES, load_column(from + k * sizeof(float_lanes), sizeof(float)));
  } else if (column->next_slot) {
    gather_pairs(to, past(column->next_slot, i), from, column->stride);
  } else if (column->floats) {
    gather_strip(to, from, column->stride, true);
  } else {
    gather_strip(to, from, column->stride, false);
  }
}

static void prepare_strip(CHAIN_PARAMETERS) {
  const tally_chain_memory *memory = op->memory;
  tally_lookahead ahead = *memory->lookahead;
  for (int32_t p = memory->pieces; p > 0; p--) tally_prefetch_next(&ahead);
  memory->lookahead->next = ahead.next;
  for (const tally_strip_load *column = memory->loads, *end = column + memory->nstrip_loads;
       column < end; column++)
    load_strip(column, i);
  call(op + 1, (place){op, i, bytes}, (strip){{v0, v1, v2, v3, v4, v5, v6, v7}});
}

static void repeat_chain(CHAIN_PARAMETERS) {
  i += STRIP_BYTES;
  const place p = {op, i, bytes};
  const strip x = {{v0, v1, v2, v3, v4, v5, v6, v7}};
  if (i + STRIP_BYTES <= bytes) call(op->start, p, x);
}

/* A build that does not turn a chain's calls into jumps, such as a debug build, uses up to 3 KiB of
 * stack for each. So a chain returns to run_chain before it has made this many. */
enum { MOST_NESTED_CALLS = 256 };
_Static_assert(2 * TALLY_LONGEST_CHAIN <= MOST_NESTED_CALLS, "a chain must get through one strip");

/* Runs a chain over the bytes of its tile from `first` up to `bytes`, which are whole strips. */
TALLY_INLINE void run_whole_strips(const tally_task *task, int64_t first, int64_t bytes) {
  const tally_chain_op *start = task->repeat->start;
  const int log_calls = 64 - __builtin_clzll(task->repeat - start); /* for a strip, rounded up */
  const int64_t step = (int64_t)STRIP_BYTES * MOST_NESTED_CALLS >> log_calls;
  for (int64_t i = first; i < bytes; i += step)
    call(start, (place){start, i, tally_min(i + step, bytes)}, (strip){0});
}

/* The same, a row at a time. Between rows it moves each load past its ghost cells. */
TALLY_INLINE void run_rows(const tally_task *task, int64_t bytes) {
  const tally_chain_memory *memory = task->chain->memory;
  const int64_t row = memory->row_length * (int64_t)sizeof(tally_word), *gaps = memory->gaps;
  for (int64_t i = 0;; i += row) {
    run_whole_strips(task, i, i + row);
    if (i + row == bytes) return;
    for (const tally_chain_input *input = task->inputs, *end = task->inputs_end; input < end;
         input++)
      *(tally_address *)input->at += gaps[input->load];
  }
}

/* A last strip that the tile does not fill would read past the end of a column that is read in
 * place. So this copies the rest of each such column to its slot, and has the chain read that. */
static void copy_last_strip(const tally_task *task, int64_t i, int64_t count) {
  const tally_chain_memory *memory = task->chain->memory;
  for (const tally_chain_input *input = task->inputs; input < task->inputs_end; input++) {
    tally_word *slot = memory->slots + input->load * memory->slot_pitch;
    if (*input->at != slot) memcpy(slot + i, *input->at + i, (count - i) * sizeof *slot);
    *input->at = slot;
  }
}

static void run_chain(const tally_task *task, const tally_word *const *at, int64_t count) {
  tally_chain_memory *memory = task->chain->memory;
  const tally_lookahead *ahead = memory->lookahead;
  const int64_t whole = count & -STRIP, bytes = count * (int64_t)sizeof(tally_word);
  const int32_t pieces = ahead->next < ahead->end ? (int32_t)(ahead->end - ahead->next) : 0;
  memory->pieces = pieces ? (pieces * STRIP - 1) / (int32_t)count + 1 : 0;
  const tally_chain_op *start = task->repeat->start =
      task->chain + !(memory->pieces || memory->nstrip_loads);
  for (const tally_chain_input *input = task->inputs; input < task->inputs_end; input++)
    *input->at = at[input->load];
  if (memory->row_length)
    run_rows(task, bytes);
  else
    run_whole_strips(task, 0, whole * (int64_t)sizeof(tally_word));
  if (whole < count) {
    copy_last_strip(task, whole, count);
    call(start, (place){start, whole * (int64_t)sizeof(tally_word), bytes}, (strip){0});
  }
  if (task->repeat[1].is_sum) call(task->repeat + 1, (place){0}, (strip){0});
  memory->nstrip_loads = 0;
#ifdef __AVX__
  /* SSE code stalls unless the upper halves of the vector registers are clear, which made a tile
   * take a third longer. Compilers do not clear them in functions that take vector arguments. */
  _mm256_zeroupper();
#endif
}

static void end_chain(CHAIN_PARAMETERS) {
  (void)op, (void)i, (void)bytes, (void)v0, (void)v1, (void)v2, (void)v3, (void)v4, (void)v5,
      (void)v6, (void)v7;
}

#define RUN_ENTRIES                                                                                \
  .run = run_chain, .prepare = CODE(prepare_strip), .repeat = CODE(repeat_chain),                  \
  .end = CODE(end_chain)

#endif
