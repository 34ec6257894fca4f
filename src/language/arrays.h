/* Array parameters in a plan's text, and the lookups that read them (ops/arrays.h). In the graph,
 * an array is the first of the nodes that hold its words. */
#ifndef TALLY_LANGUAGE_ARRAYS_H
#define TALLY_LANGUAGE_ARRAYS_H

#include "language/term.h"

/* The term for an array parameter. `op` is PARAM or BLOCK_PARAM. */
tally_term tally_array_term(tally_graph *graph, tally_op op, int32_t param);

/* The array of a function's argument, which must be one with `ndims` dimensions. */
int32_t tally_array_argument(const tally_application *call, int argument, int ndims);

/* For an array of one dimension: its entry `number`, counted from 0, or that at the nearer end; and
 * how many of its entries, which are sorted, are at most `x`. All these nodes are reals. */
int32_t tally_nearest_real(tally_graph *graph, int32_t array, int32_t number);
int32_t tally_count_at_most(tally_graph *graph, int32_t array, int32_t x);

/* array[i, j, k], with the subscripts as the call's arguments. */
tally_term tally_apply_subscripts(const tally_application *call, tally_term array);
tally_term tally_apply_interp(const tally_application *call);
tally_term tally_apply_lookup(const tally_application *call);

#endif
