/* Builds the expression that says whether overflow makes an element's contribution wrong. Its value
 * is a fault: 0, or the line of the operation that overflowed times 2^32, plus its column. */
#ifndef TALLY_LANGUAGE_OVERFLOW_FAULTS_H
#define TALLY_LANGUAGE_OVERFLOW_FAULTS_H

#include "language/overflow/careful.h"

/* `outputs` are the original ones. Returns TALLY_NONE if no overflow can be a fault. */
int32_t tally_element_fault(tally_graph *graph, const tally_outputs *outputs,
                            const tally_careful *careful);

static inline int64_t tally_fault_at(tally_place place) {
  return (int64_t)place.line << 32 | place.column;
}

static inline tally_place tally_place_of_fault(int64_t fault) {
  return (tally_place){(int32_t)(fault >> 32), (int32_t)(fault & INT32_MAX)};
}

#endif
