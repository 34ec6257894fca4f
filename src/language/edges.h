/* What the files that lower bins share. bins.c and uneven.c find an element's bin, and edges.c
 * describes the bins. */
#ifndef TALLY_LANGUAGE_EDGES_H
#define TALLY_LANGUAGE_EDGES_H

#include "language/mixing.h"

/* ---- edges.c ---- */

/* If a bound of a bin is finished, replaces both with ones that are apart, and returns true. */
bool tally_widen_bounds(tally_application *call, tally_spacing spacing);

/* Fills in the `edges` of a binning, unless its bounds are data. */
void tally_note_edges(const tally_application *call, tally_spacing spacing, tally_binning *binning);

/* The node that computes edge `number` on the host. */
int32_t tally_edge_of_cell(tally_graph *graph, const tally_binning *binning, int32_t number);

tally_term tally_apply_centre(const tally_application *call);
tally_term tally_apply_width(const tally_application *call);

/* ---- bins.c ---- */

/* The nodes of tally_wrap_between, of ops/bins.h. */
int32_t tally_graph_wrap(tally_graph *graph, int32_t x, int32_t lo, int32_t hi);

/* Sets the binning's `operands.value` to its `x`, with the ends treated, and returns that value
 * capped as in ops/bins.h. `lo` and `hi` are the outer edges. */
int32_t tally_value_to_bin(tally_graph *graph, tally_binning *binning, int32_t lo, int32_t hi,
                           int32_t last_edge);

/* Notes the binning, and returns its term. The capped `value` is in one of the two bins that meet
 * at `edge`, whose `number` is a real. */
tally_term tally_conclude_bin(tally_graph *graph, tally_binning *binning, int32_t value,
                              int32_t edge, int32_t number);

/* Edge `number`, counted from `lo`, for an element of linear bins. */
int32_t tally_linear_edge(tally_graph *graph, const tally_binning *binning, int32_t number);

/* ---- uneven.c ---- */

tally_term tally_apply_logbin(const tally_application *call);

/* bin() with a list or an array of edges. */
tally_term tally_apply_listed_bin(const tally_application *call);

/* Edge `number` of such bins. An element fetches it from a table. */
int32_t tally_uneven_edge(tally_graph *graph, const tally_binning *binning, int32_t number);

#endif
