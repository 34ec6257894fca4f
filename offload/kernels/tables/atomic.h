/* Adds elements to states that other threads are adding to, for the primitives that
 * interface/tuning.h marks as atomic. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_ATOMIC_H
#define TALLY_OFFLOAD_KERNELS_TABLES_ATOMIC_H

#include "offload/kernels/tables/operands.h"
#include "offload/kernels/tile/group.h"

/* The element that a thread has after element i. */
TALLY_INLINE int32_t next_element(thread_elements mine, int32_t i) {
  return (i + 1) % UNIT ? i + 1 : i + 1 - UNIT + mine.step;
}

/* One thread's copy of a table: cell c is at states + c * pitch. */
typedef struct table_copy {
  tally_word *states;
  int64_t pitch;
} table_copy;

/* The same, for the accumulator at this offset in each state. */
TALLY_INLINE table_copy part_of(table_copy table, int32_t offset) {
  return (table_copy){table.states + offset, table.pitch};
}

/* An atomic addition returns the old total, so its rounding error can be found, and kept with a
 * second one. That is done only once the total is this many times the term. Until then the errors
 * add up to no more than those of a plain sum of this many terms. */
enum { UNCOMPENSATED_TERMS = 256 };

TALLY_INLINE void add_real_atomically(tally_word *state, double term) {
  const double before = __atomic_fetch_add(&state[0].real, term, __ATOMIC_RELAXED);
  if (!(__builtin_fabs(before) > UNCOMPENSATED_TERMS * __builtin_fabs(term))) return;
  const double error = tally_sum_of(before, term).low;
  if (error != 0) __atomic_fetch_add(&state[1].real, error, __ATOMIC_RELAXED);
}

/* An atomic minimum. Few elements improve on an extreme, and a read is cheaper than an atomic
 * operation. */
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it
TALLY_INLINE void lower_atomically(int64_t *held, int64_t key) {
  if (key < __atomic_load_n(held, __ATOMIC_RELAXED))
    __atomic_fetch_min(held, key, __ATOMIC_RELAXED);
}

/* Merges a thread's own total of a run into a shared state. `run` has the form's layout, except
 * that a real sum has no low part. */
TALLY_INLINE void merge_atomically(tally_form form, tally_word *state, const tally_word *run) {
  if (form.primitive == TALLY_RANGE) {
    lower_atomically(&state[TALLY_RANGE_MIN].integer, run[TALLY_RANGE_MIN].integer);
    lower_atomically(&state[TALLY_RANGE_MAX].integer, run[TALLY_RANGE_MAX].integer);
  } else if (form.primitive == TALLY_ADD && form.real) {
    add_real_atomically(state, run->real);
  } else if (form.primitive == TALLY_ADD) {
    __atomic_fetch_add(&state->integer, run->integer, __ATOMIC_RELAXED);
  } else {
    TALLY_UNREACHABLE();
  }
}

/* A thread first combines its consecutive elements of one cell, a run, so that sorted keys need few
 * atomic operations. The form is a constant. */
TALLY_INLINE void scatter_runs(tally_form form, const operand_slots *from, const tally_word *cells,
                               table_copy table) {
  const tally_word identity = tally_form_identity(&form);
  const thread_elements mine = from->list.turns;
  tally_word run[2] = {identity, identity};
  bool open = false;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i = next_element(mine, i)) {
    const int64_t cell = cells[i].integer;
    if (cell >= 0 && is_selected(from->mask, i)) {
      open = true;
      if (form.primitive == TALLY_ADD && form.real)
        run->real += from->values.words[i].real;
      else
        tally_form_add(&form, NULL, run, tally_word_at(from->values.words + i), (tally_element){0});
    }
    const int32_t next = next_element(mine, i);
    if (!open || (next < mine.end && cells[next].integer == cell)) continue;
    merge_atomically(form, table.states + cell * table.pitch, run);
    run[0] = run[1] = identity;
    open = false;
  }
}

TALLY_INLINE void scatter_scalar(tally_form form, const operand_slots *from,
                                 const tally_word *cells, table_copy table) {
#define SCATTER_ROW(name, sink, atomic)                                                            \
  if ((sink) == TALLY_SINK_SCALARS && (atomic) && form.primitive == (name)) {                      \
    if (form.real) scatter_runs((tally_form){name, true}, from, cells, table);                     \
    if (!form.real) scatter_runs((tally_form){name, false}, from, cells, table);                   \
    return;                                                                                        \
  }
  TALLY_TUNED_PRIMITIVES(SCATTER_ROW)
#undef SCATTER_ROW
  TALLY_UNREACHABLE();
}

TALLY_INLINE void scatter_exact(const tally_form *form, const operand_slots *from,
                                const tally_word *cells, table_copy table) {
  const thread_elements mine = from->list.turns;
  TALLY_ROLLED
  for (int32_t i = mine.first; i < mine.end; i = next_element(mine, i))
    if (cells[i].integer >= 0 && is_selected(from->mask, i))
      tally_exact_add_element(form, table.states + cells[i].integer * table.pitch, true,
                              from->values.words[i].real, element_at(from, i));
}

#endif
