/* Checks that the arrays which a plan bisects are sorted: the `xs` of each lookup(x, xs, ys). */
#ifndef TALLY_API_SORTED_H
#define TALLY_API_SORTED_H

#include "jobs/backend.h"

/* `values` has the plan's per-call nodes. The call's locations must have been prepared, since this
 * reads the arrays. */
tally_status tally_check_sorted(tally_backend *backend, const tally_plan *plan,
                                const tally_blocks *blocks, const tally_word *values,
                                tally_error *error);

#endif
