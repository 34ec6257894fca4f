/* Offsets after a name, as in u[1, 0, 0]. */
#ifndef TALLY_LANGUAGE_NEIGHBOURS_H
#define TALLY_LANGUAGE_NEIGHBOURS_H

#include "language/term.h"

/* The value of `named` at the offsets that follow it in `subscript`. `terms` has those of the
 * subscript's operands. */
tally_term tally_bind_neighbour(tally_graph *graph, tally_term named,
                                const tally_expression *subscript, const tally_term *terms);

#endif
