/* Copies a plan's nodes within its graph, so that an integer of an element that has overflowed
 * still converts to the right real. It applies the rule of language/integers.c. */
#ifndef TALLY_OVERFLOW_CAREFUL_H
#define TALLY_OVERFLOW_CAREFUL_H

#include "language/bind.h"
#include "language/term.h"

typedef struct tally_careful {
  int32_t count;             /* of the original nodes */
  const int32_t *renumbered; /* per original node: TALLY_NONE if the plan does not need it */
  tally_term *terms;         /* per original node that it needs: the copy, with its estimate */
  tally_outputs outputs;
  bool differs; /* some integer that may overflow is converted */
} tally_careful;

tally_careful tally_careful_copy(tally_graph *graph, const tally_outputs *outputs,
                                 const int32_t *renumbered, int32_t count);

#endif
