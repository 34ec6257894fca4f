/* Keeps integer overflow in an element from giving a wrong result. The plan's own kernels check
 * nothing. Instead, Tally tries to prove that no element overflows, from each of these in turn:
 *
 *   1. The types of the columns, when the plan is compiled. Such a plan has no guard.
 *   2. The parameters of the call, and the bounds and parameters of its blocks.
 *   3. The least and greatest values of the operands. A whole reduction measures them on its way,
 *      and any other call in a pass before it writes anything.
 *
 * If the proof fails, a pass searches for a selected element that uses an overflowed value as an
 * integer, which fails the call. Then the call runs a careful copy of the plan, which gives the
 * true value wherever one is used as a real. Each pass is an ordinary plan, so back ends know
 * nothing of this.
 *
 * The guard also fails a call in which a selected element's lookup leaves its array. The pass that
 * measures the operands counts such elements, and the same search then finds one. */
#ifndef TALLY_OVERFLOW_GUARD_H
#define TALLY_OVERFLOW_GUARD_H

#include "language/bind.h"

/* A lookup that is checked, for messages. */
typedef struct tally_guarded_lookup {
  tally_place place;
  int32_t array; /* the guarded plan's node of its first word */
  int32_t order;
} tally_guarded_lookup;

/* The further plans that guard one plan. Any that is not needed has no nodes. */
typedef struct tally_guard {
  /* These measure the operands: their first outputs are the least and the greatest value of each
   * `measured` node of the guarded plan. If it has `lookups`, the next counts the elements at which
   * they may be at fault. `extremes` does nothing else. `fused` also does the guarded plan's
   * reduction, and its state starts with that plan's. */
  tally_plan extremes, fused;
  int32_t *measured, nmeasured; /* in order */
  tally_guarded_lookup *lookups;
  int32_t nlookups;
  bool may_overflow;
  /* Searches for an element whose fault matters. Its one accumulator is that element's position,
   * and its output is the fault; see faults.h. */
  tally_plan search;
  tally_plan careful; /* it has the same state and outputs as the guarded plan */
} tally_guard;

/* Gives the plan a guard if it needs one. `renumbered` is from tally_assemble. */
void tally_guard_create(tally_graph *graph, const tally_outputs *outputs, const int32_t *renumbered,
                        tally_plan *plan);
void tally_guard_free(tally_guard *guard);

#endif
