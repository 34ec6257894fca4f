/* Exposes a result's states, so that a library such as the MPI layer can send and merge them in
 * place. */
#include "tally/exchange.h"

#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"

#include <string.h>

/* Lays out the parts that are exchanged, and makes their states the exchange's one cell. Outside
 * tally_reduce_together they are all the parts of elements, which then have one stage. */
static void offer_parts(const tally_result *result, tally_exchange *exchange) {
  tally_parts *parts = result->parts;
  if (!parts->between_passes) {
    parts->first_exchanged = 0;
    parts->end_exchanged = result->plain->compound->nparts;
  }
  exchange->cells = 1;
  for (int32_t p = parts->first_exchanged; p < parts->end_exchanged; p++) {
    if (tally_part_of(result, p)->domain.over) continue;
    tally_result *own = parts->list[p].result;
    tally_result_extend(own);
    if (!exchange->cell_words) exchange->words = &own->state->integer;
    exchange->cell_words += tally_result_words(own);
  }
  if (parts->between_passes) exchange->param_words = 0; /* every process has them */
}

tally_status tally_exchange_begin(tally_result *result, tally_exchange *exchange,
                                  tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(exchange, error);
  if (tally_is_staged(result->plain) && !result->parts->between_passes)
    return tally_refuse_staged(error);
  const tally_fpstate callers = tally_fpstate_enter();
  tally_result_extend(result);
  const tally_plan *plan = result->plan;
  tally_hash identity = result->plain->signature;
  tally_hash_add(&identity, (int64_t)tally_grid_hash(&result->grid).a);
  tally_hash params = {0};
  tally_hash output_params = {0};
  bool lacks_bounds = false;
  for (int32_t b = 0; b < plan->nbindings; b++) {
    const tally_word value = result->incoming_params[b] = result->params[b];
    tally_hash_add(&params, value.integer);
    if (plan->bindings[b].in_outputs) tally_hash_add(&output_params, value.integer);
    if (tally_is_unknown_param(&plan->bindings[b], value)) lacks_bounds = true;
  }
  *exchange = (tally_exchange){{identity.a, identity.b}, result->started,   params.a,
                               result->grid.cells,       plan->state_words, plan->nbindings,
                               &result->state->integer,  lacks_bounds,      output_params.a};
  if (result->parts) offer_parts(result, exchange);
  tally_fpstate_leave(&callers);
  return TALLY_OK;
}

static __attribute__((noinline)) void merge(tally_result *result, const int64_t *earlier,
                                            int64_t *later, int64_t cells) {
  const tally_plan *plan = result->plan;
  const size_t bytes = plan->state_words * sizeof(tally_word);
  for (int64_t w = 0; w < cells * plan->state_words; w += plan->state_words) {
    memcpy(result->incoming_state, later + w, bytes);
    memcpy(later + w, earlier + w, bytes);
    tally_result_merge_cell(result, (tally_word *)(later + w), result->incoming_state);
  }
}

static void merge_parts(const tally_result *result, const int64_t *earlier, int64_t *later) {
  for (int32_t p = result->parts->first_exchanged; p < result->parts->end_exchanged; p++) {
    if (tally_part_of(result, p)->domain.over) continue;
    tally_result *own = result->parts->list[p].result;
    merge(own, earlier, later, own->grid.cells);
    earlier += tally_result_words(own);
    later += tally_result_words(own);
  }
}

void tally_exchange_merge(tally_result *result, const int64_t *earlier, int64_t *later,
                          int64_t cells) {
  if (!result || !earlier || !later) return;
  const tally_fpstate callers = tally_fpstate_enter();
  if (!result->parts)
    merge(result, earlier, later, cells);
  else if (cells)
    merge_parts(result, earlier, later);
  tally_fpstate_leave(&callers);
}

void tally_exchange_end(tally_result *result) {
  if (!result) return;
  tally_result_start(result, result->incoming_params);
  const tally_parts *parts = result->parts;
  for (int32_t p = parts ? parts->first_exchanged : 0; parts && p < parts->end_exchanged; p++)
    if (!tally_part_of(result, p)->domain.over)
      tally_result_start(parts->list[p].result, parts->list[p].result->params);
}
