/* What bins.c, which finds an element's bin, and edges.c, which describes the bins, share. */
#ifndef TALLY_LANGUAGE_EDGES_H
#define TALLY_LANGUAGE_EDGES_H

#include "language/mixing.h"

/* ---- edges.c ---- */

/* If a bound of bin() is finished, replaces both with ones that are apart, and returns true. */
bool tally_widen_bounds(tally_application *call);

/* Fills in the `edges` of a binning, unless its bounds are data. */
void tally_note_edges(const tally_application *call, tally_binning *binning);

tally_term tally_apply_centre(const tally_application *call);
tally_term tally_apply_width(const tally_application *call);

/* ---- bins.c ---- */

/* The lower edge of bin `number`, for each element. */
int32_t tally_edge_of_element(tally_graph *graph, const tally_binning *binning, int32_t number);

#endif
