/* The compiler's part in quantiles. */
#ifndef TALLY_LANGUAGE_COMPOUND_QUANTILES_H
#define TALLY_LANGUAGE_COMPOUND_QUANTILES_H

#include "language/mixing.h"

tally_term tally_apply_quantile(const tally_application *call);
tally_term tally_apply_median(const tally_application *call);

/* Adds the last key and the outputs of the part that runs a search. `search` has its quantiles, and
 * this fills in the rest. */
void tally_add_histogram(tally_graph *graph, int32_t accumulator, tally_search *search,
                         tally_outputs *outputs);

#endif
