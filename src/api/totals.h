/* Chooses between the plain and the extended plan of plan/totals.h, for one call. The plain plan
 * runs if the number of elements times the largest term cannot make a sum overflow. That term is
 * known from the first of these that applies:
 *
 *   1. The types of the columns.
 *   2. The kernels, which watch the terms as they add them. If one is too large, the call is
 *      done again. So this is only for calls without keys that can be repeated safely,
 *      and on a device only along axes.
 *   3. For any other table, a pass that measures the terms, unless that would run a callback.
 */
#ifndef TALLY_API_TOTALS_H
#define TALLY_API_TOTALS_H

#include "api/guard.h"
#include "plan/totals.h"

typedef struct tally_totals_call {
  const tally_guarded *call;
  const tally_plan *plan; /* the plain one, which has totals */
  bool table;
  bool repeatable; /* a second run would leave no trace of the first */
  /* How much may still be added to any sum without overflow, or -1 if one has overflowed. Choosing
   * the plain plan subtracts the most that this call can add. */
  int64_t room;
} tally_totals_call;

/* Whether the types of the columns are enough to choose the plain plan. */
bool tally_totals_surely_fit(const tally_plan *plan, int64_t elements, int64_t room);

/* Chooses the plan for a call. This may read the blocks, and overwrite the memory from
 * tally_call_values. */
tally_status tally_totals_choose(tally_totals_call *totals, const tally_plan **chosen,
                                 tally_error *error);

/* Follows every run of a chosen plan, even one that fails. If the kernels saw too large a term, it
 * chooses again and returns true, and the call must be run with that plan. */
bool tally_totals_choose_again(tally_totals_call *totals, const tally_plan **chosen,
                               tally_status *status, tally_error *error);

#endif
