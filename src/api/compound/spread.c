/* Adds a call's elements to a part with spread keys (language/spread.h). */
#include "api/call.h"
#include "api/compound/parts.h"
#include "api/meshes/levels.h"
#include "base/error.h"

/* Offers the part's `deposit` plan to the back end, which needs one pass for all offsets. */
static tally_status deposit(const tally_guarded *call, const tally_part *part, tally_result *own,
                            bool *done, tally_error *error) {
  tally_backend *backend = call->backend;
  tally_table_job job = {&part->plan, call->blocks, .grid = &own->grid, .states = own->state};
  if (!part->deposit.nkeys || !call->blocks->count || !tally_is_of_one_level(&job)) return TALLY_OK;
  job.plan = &part->deposit;
  TALLY_TRY(tally_call_values(call->context, job.plan, call->params, &job.values, error));
  TALLY_TRY(tally_guard_ahead(call, &job.plan, &job.values, error));
  if (job.plan == &part->deposit) TALLY_TRY(backend->table->deposit(backend, &job, done, error));
  if (*done) tally_result_start(own, own->incoming_params);
  return TALLY_OK;
}

/* Steps to the next combination of offsets. After the last it returns false, and all are 0 again.
 */
static bool next_offsets(const tally_plan *plan, tally_value *params) {
  for (const tally_plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++) {
    if (!key->order) continue;
    double *offset = &params[key->offset_param].real;
    *offset = *offset < key->order ? *offset + 1 : 0;
    if (*offset > 0) return true;
  }
  return false;
}

void tally_clear_offsets(const tally_result *result) {
  const tally_compound *c = result->plain->compound;
  for (const tally_part *part = c->parts; part < c->parts + c->nparts; part++)
    for (int32_t k = 0; k < part->plan.nkeys; k++)
      if (part->plan.keys[k].order)
        result->parts->params[part->plan.keys[k].offset_param] = (tally_value){.real = 0};
}

tally_status tally_add_to_part(const tally_guarded *call, const tally_result *result,
                               int32_t number, tally_error *error) {
  const tally_part *part = tally_part_of(result, number);
  tally_result *own = result->parts->list[number].result;
  bool done = false;
  TALLY_TRY(deposit(call, part, own, &done, error));
  if (done) return TALLY_OK;
  TALLY_TRY(tally_result_add_call(call, own, error));
  while (next_offsets(&part->plan, result->parts->params)) {
    TALLY_TRY(tally_result_take_call(call, own, error));
    TALLY_TRY(tally_result_add_call(call, own, error));
  }
  return TALLY_OK;
}
