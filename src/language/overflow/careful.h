/* Makes the careful copy of a plan (see guard.h), in which a per-element integer that has
 * overflowed still converts to the right real. As in language/integers.c, each such integer is
 * computed a second time on reals. */
#ifndef TALLY_OVERFLOW_CAREFUL_H
#define TALLY_OVERFLOW_CAREFUL_H

#include "language/bind.h"
#include "language/term.h"

typedef struct tally_careful {
  int32_t count;             /* of the original nodes */
  const int32_t *renumbered; /* per original node: TALLY_NONE if the plan does not need it */
  tally_term *terms;         /* per original node that it needs: the copy, with its estimate */
  tally_outputs outputs;
  bool differs; /* whether the plan converts any integer that may overflow */
} tally_careful;

tally_careful tally_careful_copy(tally_graph *graph, const tally_outputs *outputs,
                                 const int32_t *renumbered, int32_t count);

#endif
