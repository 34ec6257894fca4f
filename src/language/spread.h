/* Spread keys, which share each element among neighbouring bins.
 *
 * A spread key is lowered for one offset at a time, which is a hidden parameter from 0 to its
 * order. The key is then the element's cell at that offset, and every weight is multiplied by its
 * share there. So a part with spread keys is an ordinary plan, which a call runs once for each
 * combination of offsets (api/compound/spread.c), on any back end and with any primitive. */
#ifndef TALLY_LANGUAGE_SPREAD_H
#define TALLY_LANGUAGE_SPREAD_H

#include "language/mixing.h"

/* Its term is that of its bin, with an `order`. Only a key makes anything of that. */
tally_term tally_apply_spread(const tally_application *call);

/* As tally_bind_key, for such a term. */
tally_staged_key tally_bind_spread_key(tally_graph *graph, const tally_syntax *syntax,
                                       const tally_statement *statement, tally_term key,
                                       const tally_term *count);

/* The term, as a real, times the call's `share`. */
tally_term tally_times_share(const tally_application *call, tally_term term);

/* Gives a reduction of elements its share, if its table has spread keys: as `share`, which is set
 * to `room`, or as a factor of its weight. It refuses one that can take neither. */
void tally_apply_share(tally_application *call, const tally_function *reduction, tally_term *room);

/* Gives a part its `deposit` plan if it can have one. `outputs` and `renumbered` are those of its
 * own plan, which was assembled when the graph had `count` nodes. */
void tally_add_deposit(tally_graph *graph, tally_outputs outputs, const int32_t *renumbered,
                       int32_t count, tally_part *part);

#endif
