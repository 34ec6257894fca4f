/* Builds the expression that says whether an element's contribution is wrong, because an integer
 * overflows or a lookup leaves its array. Its value is a fault: 0; the line of the operation that
 * overflowed times 2^32, plus its column; or tally_fault_of_lookup. */
#ifndef TALLY_LANGUAGE_OVERFLOW_FAULTS_H
#define TALLY_LANGUAGE_OVERFLOW_FAULTS_H

#include "language/overflow/careful.h"

/* What the expression says. The last two are cheaper: they are 0 or 1, and take it that nothing
 * overflows. */
typedef enum tally_fault_test {
  TALLY_WHICH_FAULT,
  TALLY_ANY_OUTSIDE, /* whether a lookup is at fault */
  /* The same for a pass that computes the lookups anyway. A lookup of reals is NaN outside its
   * array, so that is all it tests, and an entry that is NaN gives 1 too. */
  TALLY_ANY_MISSING
} tally_fault_test;

/* `outputs` are the original ones. Returns TALLY_NONE if nothing can be a fault. */
int32_t tally_element_fault(tally_graph *graph, const tally_outputs *outputs,
                            const tally_careful *careful, bool drop_keys, tally_fault_test test);

/* The fault of a plan's checked lookup with this number, and the reverse. The greatest fault is the
 * one reported, so that is the first lookup's, whose NaN may have caused the others. */
static inline int64_t tally_fault_of_lookup(int64_t number) { return INT64_MAX - number; }

static inline int64_t tally_fault_at(tally_place place) {
  return (int64_t)place.line << 32 | place.column;
}

static inline tally_place tally_place_of_fault(int64_t fault) {
  return (tally_place){(int32_t)(fault >> 32), (int32_t)(fault & INT32_MAX)};
}

#endif
