/* Divides the graph of a compound plan among its parts. */
#ifndef TALLY_LANGUAGE_COMPOUND_PARTS_H
#define TALLY_LANGUAGE_COMPOUND_PARTS_H

#include "planner/assemble.h"

/* Fills in `plan`, whose `drop_keys` is set. For an elementwise graph, it gets no outputs, and only
 * computes the intermediates that `outputs` need. */
void tally_assemble_compound(tally_graph *graph, tally_outputs outputs, tally_plan *plan);

/* Frees what the parts hold. */
void tally_parts_free(const struct tally_compound *compound);

#endif
