/* Checks that the arrays which a plan bisects are sorted: the `xs` of each lookup(x, xs, ys). */
#ifndef TALLY_API_SORTED_H
#define TALLY_API_SORTED_H

#include "api/guard.h"

/* It reads the arrays, so the call's parameters must have been checked, and its locations prepared.
 */
tally_status tally_check_sorted(const tally_guarded *call, const tally_plan *plan,
                                tally_error *error);

#endif
