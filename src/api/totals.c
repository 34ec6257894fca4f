/* Decides for each call whether an integer sum could overflow, and so whether the extended plan
 * must run. */
#include "api/totals.h"

#include "api/call.h"
#include "base/error.h"
#include "jobs/inputs.h"
#include "plan/evaluate.h"

#include <inttypes.h>

static bool terms_fit(int64_t largest, int64_t elements, int64_t room) {
  int64_t most = 0;
  return !__builtin_mul_overflow(largest, elements, &most) && most < room;
}

bool tally_totals_surely_fit(const tally_plan *plan, int64_t elements, int64_t room) {
  return plan->totals->extremes.nodes && terms_fit(plan->totals->largest_term, elements, room);
}

/* Finds the largest size of any selected term. */
static tally_status measure(const tally_totals_call *totals, int64_t *largest, tally_error *error) {
  const tally_guarded *call = totals->call;
  const tally_plan *pass = &totals->plan->totals->extremes;
  tally_word *values = NULL;
  TALLY_TRY(tally_call_values(call->context, pass, call->params, &values, error));
  const tally_job job = {pass, call->blocks, values, values + pass->first[TALLY_NLEVELS]};
  TALLY_TRY(tally_call_extra_pass(call->backend, &job, NULL, error));
  *largest = 0;
  for (int32_t o = 0; o < pass->noutputs; o += 2) {
    const int64_t least = values[pass->outputs[o].node].integer;
    const int64_t greatest = values[pass->outputs[o + 1].node].integer;
    if (least < 0 && totals->plan->totals->any_unsigned) *largest = INT64_MAX;
    *largest = tally_max(*largest, tally_max(greatest, tally_size_of_integer(tally_min(least, 0))));
  }
  return TALLY_OK;
}

static tally_status choose_extended(const tally_totals_call *totals, const tally_plan **chosen,
                                    tally_error *error) {
  *chosen = tally_extended(totals->plan);
  const int64_t elements = totals->call->blocks->elements;
  if (elements <= TALLY_MOST_EXTENDED_ELEMENTS) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                    "a call whose integer sums may pass 2^63 takes at most 2^40 elements, and this "
                    "one has %" PRId64 "; reduce the blocks into one result in several calls",
                    elements);
}

/* Whether the kernels can check the terms as they add them. Only the tuned kernels of axis
 * reductions do, and on the CPU those of whole ones. Exact tables may not use them. */
static bool may_watch(const tally_totals_call *totals) {
  const tally_plan *plan = totals->plan;
  const tally_backend *backend = totals->call->backend;
  return totals->repeatable && !plan->totals->any_unsigned &&
         (totals->table || backend == totals->call->context->host) && !plan->nkeys &&
         !tally_forced(backend, TALLY_STRATEGY_PLAIN) &&
         !(totals->table ? plan->exact : tally_forced(backend, TALLY_STRATEGY_PORTABLE));
}

tally_status tally_totals_choose(tally_totals_call *totals, const tally_plan **chosen,
                                 tally_error *error) {
  const tally_plan *plan = *chosen = totals->plan;
  const int64_t elements = totals->call->blocks->elements;
  int64_t largest = plan->totals->largest_term;
  if (!plan->totals->extremes.nodes) return choose_extended(totals, chosen, error);
  if (!terms_fit(largest, elements, totals->room) && totals->room > elements) {
    if (may_watch(totals)) {
      const int64_t most =
          tally_min((totals->room - 1) / elements, INT64_C(1) << (63 - TALLY_WATCH_SPARE_BITS));
      largest = INT64_C(1) << (63 - __builtin_clzll(most));
      totals->call->context->common.watch = (tally_watch){largest};
    } else if (totals->table && !tally_inputs_computed(&plan->totals->extremes)) {
      TALLY_TRY(measure(totals, &largest, error));
    }
  }
  if (!terms_fit(largest, elements, totals->room)) return choose_extended(totals, chosen, error);
  totals->room -= largest * elements;
  return TALLY_OK;
}

bool tally_totals_choose_again(tally_totals_call *totals, const tally_plan **chosen,
                               tally_status *status, tally_error *error) {
  tally_watch *watch = &totals->call->context->common.watch;
  const bool exceeded = watch->exceeded;
  *watch = (tally_watch){0};
  if (!exceeded || (*status && *status != TALLY_ERROR_RANGE)) return false;
  *status = choose_extended(totals, chosen, error);
  return !*status;
}
