/* What the kernel for keys needs in order to run a `deposit` plan (kernels/tables/deposit.h). */
#include "offload/calls/calls.h"
#include "offload/calls/tables/call.h"

/* The kernel adds atomically, numbers cells in 32 bits, and has the bounds among its arguments. */
bool tally_offload_can_deposit(const tally_backend *backend, const tally_table_job *job) {
  const tally_plan *plan = job->plan;
  int nspread = 0;
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++) {
    if (!key->order) continue;
    nspread++;
    if (plan->nodes[key->bin.bins_per_unit].level != TALLY_PER_CALL) return false;
  }
  return nspread <= TALLY_MOST_SPREAD_KEYS && job->grid->cells > 0 &&
         job->grid->cells <= INT32_MAX / 2 && !tally_forced(backend, TALLY_STRATEGY_SORTED) &&
         !tally_forced(backend, TALLY_STRATEGY_LOCKED);
}

void tally_describe_spread_keys(const tally_table_job *job, tally_keys_args *args) {
  const tally_word *values = job->values;
  tally_spread_key *spread = args->spread;
  for (int32_t k = job->plan->nkeys - 1; k >= 0; k--) {
    const tally_plan_key *key = &job->plan->keys[k];
    if (!tally_is_deposit_key(key)) continue;
    *spread++ =
        (tally_spread_key){.lo = values[key->bin.lo].real,
                           .hi = key->ends == TALLY_ENDS_WRAP ? values[key->bin.hi].real : 0,
                           .per_unit = values[key->bin.bins_per_unit].real,
                           .slot = args->keys[k].slot,
                           .order = key->order,
                           .bins = (int32_t)key->bin.bins,
                           .pitch = (int32_t)job->grid->pitch[job->grid->naxes + k],
                           .ends = key->ends};
  }
}
